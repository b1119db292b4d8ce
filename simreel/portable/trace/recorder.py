"""From what happened to each item, to events. The tracer, the importer and authors' own functions use it."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from operator import itemgetter

from simreel.portable.errors import InputError, RunError
from simreel.portable.trace.assembly import MOST_EVENTS, Assembly, Kind, Place, claim_index

_WHY = {"finish": None, "give_up": "timeout", "interrupt": "interrupted"}
_LOST = {None: "done", "timeout": "gave up", "interrupted": "interrupted"}

_Deed = tuple[float, str, Hashable, Place | None, float]


class Recorder:
    """What a simulation function is given as `log`.

    An item is any name or number. Calls may come in any order of time; those of one time keep their order.
    An item that is at no station for a while is shown at one that stands for the gap.
    """

    def __init__(self) -> None:
        self.horizon: float | None = None
        """By default the time of the last event. Later events are left out."""
        self.time_unit = "min"
        self._places: dict[tuple[str, Hashable], Place] = {}
        self._deeds: list[_Deed] = []

    def __len__(self) -> int:
        return len(self._deeds)

    def place(self, kind: str, key: Hashable) -> Place:
        if (kind, key) not in self._places:
            self._places[kind, key] = Place(kind, str(key))
        return self._places[kind, key]

    def rename(self, labels: Mapping[int, str]) -> None:
        """Give their labels to the places that were known by these numbers."""
        for (_, key), place in self._places.items():
            place.label = labels[key] if isinstance(key, int) else place.label

    def station(self, station: Hashable, servers: float | None = None) -> None:
        """Declare a station. With its `servers` it has a utilisation; `math.inf` is unlimited."""
        count = "unlimited" if servers == math.inf else None if servers is None else _whole(servers)
        self.place("station", station).servers = count

    def arrive(self, t: float, item: Hashable, source: Hashable = "arrivals") -> None:
        """Optional: otherwise an item arrives with its first event."""
        self._add(t, "arrive", item, self.place("source", source))

    def queue(self, t: float, item: Hashable, station: Hashable) -> None:
        self._add(t, "queue", item, self.place("station", station))

    def start(self, t: float, item: Hashable, station: Hashable) -> None:
        """An item keeps any other server that it has."""
        self._add(t, "serve", item, self.place("station", station))

    def finish(self, t: float, item: Hashable, station: Hashable) -> None:
        self._add(t, "finish", item, self.place("station", station))

    def give_up(self, t: float, item: Hashable, station: Hashable) -> None:
        """It leaves the queue unserved."""
        self._add(t, "give_up", item, self.place("station", station))

    def interrupt(self, t: float, item: Hashable, station: Hashable) -> None:
        """It loses its server."""
        self._add(t, "interrupt", item, self.place("station", station))

    def leave(self, t: float, item: Hashable, exit: Hashable | None = None) -> None:
        """It also leaves any station where it still is."""
        self._add(t, "exit", item, None if exit is None else self.place("exit", exit))

    def servers(self, t: float, station: Hashable, servers: float) -> None:
        self._add(t, "capacity", None, self.place("station", station), _whole(servers))

    def level(self, t: float, name: Hashable, value: float) -> None:
        if not (isinstance(value, Real) and abs(value) < 1e200):
            raise InputError(f"the level of `{name}` must be a number, not {value!r}")
        self._add(t, "level", None, self.place("level", name), round(float(value), 6))

    def _add(self, t: float, what: str, item: Hashable, place: Place | None, value: float = 0) -> None:
        if not (isinstance(t, Real) and 0 <= t < math.inf):
            raise InputError(f"a time must be a number from 0 up, not {t!r}")
        if len(self._deeds) >= MOST_EVENTS:
            raise RunError(f"the run passed the limit of {MOST_EVENTS:,} events")
        self._deeds.append((float(t), what, item, place, value))

    def assemble(self) -> tuple[Assembly, float]:
        """The events, and the horizon."""
        last = max((deed[0] for deed in self._deeds), default=0)
        horizon = (last or 1) if self.horizon is None else self.horizon
        deeds = sorted((deed for deed in self._deeds if deed[0] <= horizon), key=itemgetter(0))
        walk = _Walk(self, deeds)
        for index in range(len(deeds)):
            walk.take(index)
        walk.assembly.places += self._places.values()
        return walk.assembly, horizon


def _whole(servers: float) -> int:
    if not (isinstance(servers, Real) and 0 <= servers < 1e15):
        raise InputError(f"servers must be a number from 0 up, not {servers!r}")
    return math.ceil(servers)


@dataclass
class _Whereabouts:
    source: Place
    claims: list[tuple[str, Hashable]] = field(default_factory=list)
    gone: bool = False


class _Walk:
    """Leaving one place and reaching the next in one instant is one event, as in an engine's log."""

    def __init__(self, recorder: Recorder, deeds: list[_Deed]) -> None:
        self.recorder, self.deeds, self.assembly = recorder, deeds, Assembly([])
        self.items: dict[Hashable, _Whereabouts] = {}
        self.following: dict[int, int] = {}
        self.taken: set[int] = set()
        latest: dict[Hashable, int] = {}
        for index, (_, what, key, _, _) in enumerate(deeds):
            if what not in ("capacity", "level"):
                self.following[latest.get(key, -1)], latest[key] = index, index

    def take(self, index: int, why: str | None = None, at: Place | None = None) -> None:
        if index in self.taken:
            return self.taken.remove(index)
        t, what, key, place, value = self.deeds[index]
        if place and what in ("capacity", "level"):
            return self.assembly.set_value(t, Kind(what, place), value)
        is_new = key not in self.items
        if is_new:
            source = place if place and what == "arrive" else self.recorder.place("source", "arrivals")
            self.items[key] = _Whereabouts(source)
        item = self.items[key]
        if item.gone or (what == "arrive" and not is_new):
            raise InputError(f"item {key} has already {'left' if item.gone else 'arrived'} at time {t:g}")
        if what == "exit":
            return self.leave(
                t, key, Kind("exit", place or self.recorder.place("exit", _LOST[why]), False, why, at)
            )
        assert place
        if what == "arrive":
            return self.go_on(index, place, None)
        if what in _WHY:
            return self.release(index, place, _WHY[what])
        own = claim_index(item.claims, what, place, None)
        if what == "serve" and own is None and place.servers != "unlimited":
            self.join(t, key, Kind("queue", place, bool(item.claims), why, at))
            own, why, at = len(item.claims) - 1, None, None
        if own is not None:
            del item.claims[own]
        return self.join(t, key, Kind(what, place, own is None and bool(item.claims), why, at))

    def emit(self, t: float, key: Hashable, kind: Kind) -> None:
        self.assembly.move(t, key, self.items[key].source, kind)

    def join(self, t: float, key: Hashable, kind: Kind) -> None:
        self.items[key].claims.append((kind.effect, kind.place))
        self.emit(t, key, kind)

    def leave(self, t: float, key: Hashable, kind: Kind) -> None:
        for _, place in self.items[key].claims[:0:-1]:
            assert isinstance(place, Place)
            self.emit(t, key, Kind("release", place))
        self.items[key].gone = True
        self.emit(t, key, kind)

    def release(self, index: int, place: Place, why: str | None) -> None:
        t, _, key, _, _ = self.deeds[index]
        claims = self.items[key].claims
        if (own := claim_index(claims, "release", place, why)) is None:
            raise InputError(
                f"item {key} is not {'waiting ' * (why == 'timeout')}at `{place.label}` at time {t:g}"
            )
        del claims[own]
        if claims:
            return self.emit(t, key, Kind("release", place, False, why, place if why else None))
        return self.go_on(index, place, why)

    def go_on(self, index: int, left: Place, why: str | None) -> None:
        """The item is at no station. Unless it reaches one in this instant, it goes to the gap."""
        t, _, key, _, _ = self.deeds[index]
        after, at = self.following.get(index), left if why else None
        if after is not None and self.deeds[after][0] == t:
            self.take(after, why, at)
            self.taken.add(after)
            return
        gap = self.recorder.place("station", left)
        gap.label = f"new {left.label}" if left.kind == "source" else f"after {left.label}"
        gap.servers = "unlimited"
        self.emit(t, key, Kind("serve", gap, False, why, at))
