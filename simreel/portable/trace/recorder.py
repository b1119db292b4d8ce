"""Noting what happened to each item. The tracer, the importer and authors' own functions all use it."""

import math
from bisect import bisect_right
from collections.abc import Hashable
from numbers import Real
from operator import itemgetter
from typing import NamedTuple

from simreel.portable.errors import InputError, too_many_events
from simreel.portable.garbage_collector import collector_paused, emptying
from simreel.portable.trace.log_assembly import MOST_EVENTS, Assembly
from simreel.portable.trace.records_to_events import Action, Record, make_events
from simreel.portable.trace.steps import Place


class Assembled(NamedTuple):
    """A recording that is ready to be written as a log."""

    assembly: Assembly
    horizon: float


class Recorder:
    """What a simulation function is given as `log`.

    An item is any name or number. Calls may come in any order of time; those of one time keep their order.
    An item that is at no station for a while is shown at one that stands for the gap.

    Each method that takes a time raises InputError unless that is a number from 0 up, and RunError once the
    run has too many events.
    """

    def __init__(self) -> None:
        self.horizon: float | None = None
        """By default this is the time of the last event. Later events are left out."""
        self.time_unit = "min"
        self._places: dict[tuple[str, Hashable], Place] = {}
        self._actions: dict[tuple[str, Place | None], Action] = {}
        self.records: list[Record] = []
        """The tracer adds to these directly, since it has nothing to check."""

    def __len__(self) -> int:
        return len(self.records)

    def place(self, kind: str, key: Hashable) -> Place:
        """Return the place of this kind that is known by `key`, making it if it is new."""
        if (kind, key) not in self._places:
            self._places[kind, key] = Place(kind, str(key))
        return self._places[kind, key]

    def action(self, what: str, place: Place | None) -> Action:
        """Return the action for a record, making it if it is new."""
        if (what, place) not in self._actions:
            self._actions[what, place] = Action(what, place)
        return self._actions[what, place]

    def station(self, station: Hashable, servers: float | None = None) -> None:
        """Declare a station. With its `servers` it has a utilisation; `math.inf` is unlimited.

        Raises InputError if `servers` is not a number from 0 up.
        """
        self.place("station", station).servers = servers_from(servers)

    def arrive(self, t: float, item: Hashable, source: Hashable = "arrivals") -> None:
        """Record an item's arrival. Without this call, it arrives with its first event."""
        self._add(t, "arrive", item, self.place("source", source))

    def queue(self, t: float, item: Hashable, station: Hashable) -> None:
        """Record that an item joins a station's queue."""
        self._add(t, "queue", item, self.place("station", station))

    def start(self, t: float, item: Hashable, station: Hashable) -> None:
        """Record that an item starts its service. It keeps any other server that it has."""
        self._add(t, "serve", item, self.place("station", station))

    def finish(self, t: float, item: Hashable, station: Hashable) -> None:
        """Record that an item ends its service and frees its server."""
        self._add(t, "finish", item, self.place("station", station))

    def give_up(self, t: float, item: Hashable, station: Hashable) -> None:
        """Record that an item reneges: it leaves the queue unserved."""
        self._add(t, "renege", item, self.place("station", station))

    def interrupt(self, t: float, item: Hashable, station: Hashable) -> None:
        """Record that an item loses its server before its service has ended."""
        self._add(t, "interrupt", item, self.place("station", station))

    def block(self, t: float, item: Hashable, station: Hashable) -> None:
        """Record that an item's service has ended, and that it keeps its server until `finish`."""
        self._add(t, "hold", item, self.place("station", station))

    def suspend(self, t: float, item: Hashable, station: Hashable) -> None:
        """Record that an item's service stops and frees its server, until `resume`."""
        self._add(t, "preempt", item, self.place("station", station))

    def resume(self, t: float, item: Hashable, station: Hashable) -> None:
        """Record that an item's suspended service goes on."""
        self._add(t, "resume", item, self.place("station", station))

    def balk(self, t: float, item: Hashable, station: Hashable) -> None:
        """Record that an item does not join a station's queue, and leaves the system as lost."""
        self._add(t, "balk", item, self.place("station", station))

    def leave(self, t: float, item: Hashable, exit: Hashable | None = None) -> None:
        """Record that an item leaves the system, and with it any station where it still is."""
        self._add(t, "exit", item, None if exit is None else self.place("exit", exit))

    def servers(self, t: float, station: Hashable, servers: float) -> None:
        """Record a station's new number of servers. Raises InputError unless it is a number from 0 up."""
        self._add(t, "capacity", _whole_servers(servers), self.place("station", station))

    def level(self, t: float, name: Hashable, value: float) -> None:
        """Record the new value of a level, such as a stock. Raises InputError unless it is a number."""
        if not (isinstance(value, Real) and abs(value) < 1e200):
            message = f"the level of `{name}` must be a number, not {value!r}"
            raise InputError(message, kind="bad_value", value=value)
        self._add(t, "level", round(float(value), 6), self.place("level", name))

    def _add(self, t: float, what: str, subject: Hashable, place: Place | None) -> None:
        # Testing for `Real` is slow, so the usual types come first.
        if not (isinstance(t, (float, int, Real)) and 0 <= t < math.inf):
            raise InputError(f"a time must be a number from 0 up, not {t!r}", kind="bad_value", value=t)
        if len(self.records) >= MOST_EVENTS:
            raise too_many_events(MOST_EVENTS)
        self.records.append((float(t), subject, self.action(what, place)))

    @collector_paused()
    def assemble(self) -> Assembled:
        """Return the events up to the horizon, and forget the records.

        Raises InputError if an item does something impossible.
        """
        time = itemgetter(0)
        records = self.records
        records.sort(key=time)
        horizon = self.horizon
        if horizon is None:
            horizon = (records[-1][0] if records else 0) or 1
        del records[bisect_right(records, horizon, key=time) :]
        return Assembled(make_events(emptying(records), self._places), horizon)


def servers_from(servers: float | None) -> int | str | None:
    """Return a number of servers as a header has it. Raises InputError unless it is a number from 0 up."""
    if servers is None:
        return None
    return "unlimited" if servers == math.inf else _whole_servers(servers)


def _whole_servers(servers: float) -> int:
    if not (isinstance(servers, Real) and 0 <= servers < 1e15):
        message = f"servers must be a number from 0 up, not {servers!r}"
        raise InputError(message, kind="bad_value", value=servers)
    return math.ceil(servers)
