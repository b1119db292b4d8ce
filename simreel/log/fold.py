"""The state of a run at chosen times, from its log alone."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from simreel.log.catalog import Meaning
from simreel.log.reading import Log
from simreel.portable.spec import Json
from simreel.portable.visits import continued_visit

Census = Counter[tuple[str, str]]
"""How many items have each effect at each place; a requeued one counts as queued. `("source", name)`
counts what a source has made. `("capacity", name)` and `("level", name)` are the present values."""

State = tuple[str, str]
"""The effect and the place of a visit's latest event. An item starts in `("source", name)`."""


class Occupant(NamedTuple):
    """An item at a station."""

    item: int
    source: str
    is_blocked: bool = False


class Occupancy(NamedTuple):
    """Who is at a station."""

    queue: list[Occupant]
    """In the order in which they will be served."""
    seats: dict[int, Occupant]
    """Those on a server. Each took the lowest seat that was free, counted from 0."""


def transitions(log: Log) -> Iterator[tuple[Json, Meaning, State | None]]:
    """Yield each event, with its meaning and the state that it ends, if it ends one."""
    catalog = log.catalog
    meanings = catalog.meanings
    open_visits: dict[int, list[State]] = {}
    for event in log.events:
        meaning = meanings[event["type"]]
        if "value" in event:
            yield event, meaning, None
            continue
        item = event["id"]
        visits = open_visits.get(item)
        ended: State | None
        if not visits:
            visits = open_visits[item] = []
            ended = ("source", catalog.source_of(event))
        elif len(visits) == 1 and not meaning.keeps:
            ended = visits.pop()
        else:
            index = continued_visit(visits, meaning.effect, meaning.place, meaning.why)
            ended = None if index is None and meaning.keeps else visits.pop(index or 0)
        yield event, meaning, ended
        if meaning.effect == "exit":
            del open_visits[item]
        elif meaning.effect != "release":
            visits.append((meaning.effect, meaning.place))


def censuses(log: Log, times: Iterable[float]) -> Iterator[Census]:
    """Yield the counts after all events up to each of `times`, which must not decrease."""
    census = Census()
    for name, station in log.catalog.stations.items():
        if station.servers is not None:
            census["capacity", name] = station.servers
    pending = transitions(log)
    upcoming = next(pending, None)
    for time in times:
        while upcoming and upcoming[0]["t"] <= time:
            event, meaning, ended = upcoming
            key = ("queue" if meaning.effect == "requeue" else meaning.effect, meaning.place)
            census[key] = event["value"] if "value" in event else census[key] + 1
            if ended and ended[0] == "source":
                census[ended] += 1
            elif ended:
                census[("queue", ended[1]) if ended[0] == "requeue" else ended] -= 1
            upcoming = next(pending, None)
        yield census.copy()


def occupancies(log: Log, time: float, most_seats: int) -> dict[str, Occupancy]:
    """Return who is at each station after all events up to a time, with only the first seats."""
    stations = {name: _Station(most_seats) for name in log.catalog.stations}
    sources: dict[int, str] = {}
    for event, meaning, ended in transitions(log):
        if event["t"] > time:
            break
        item = event["id"]
        seat = None
        if ended and ended[0] == "source":
            sources[item] = ended[1]
        elif ended:
            seat = stations[ended[1]].remove(item, ended[0])
        if meaning.effect in ("queue", "requeue"):
            stations[meaning.place].waiting[meaning.effect].add(item)
        elif meaning.effect == "serve":
            stations[meaning.place].seat(Occupant(item, sources[item]))
        elif meaning.effect == "hold" and seat is not None:
            stations[meaning.place].seats[seat] = Occupant(item, sources[item], is_blocked=True)

    def priority(item: int) -> float:
        return log.catalog.sources[sources[item]].priority

    found = {}
    for name, station in stations.items():
        # Interrupted items go back to the head of the queue.
        queue = [
            *reversed(station.waiting["requeue"].items()),
            *sorted(station.waiting["queue"].items(), key=priority),
        ]
        found[name] = Occupancy([Occupant(item, sources[item]) for item in queue], station.seats)
    return found


class _Line:
    """Items in order of joining. One of a traced or imported log may stand in it more than once."""

    def __init__(self) -> None:
        self._items: dict[int, int] = {}
        self._tickets: dict[int, list[int]] = {}
        self._joined = 0

    def add(self, item: int) -> None:
        self._joined += 1
        self._items[self._joined] = item
        self._tickets.setdefault(item, []).append(self._joined)

    def remove(self, item: int) -> None:
        del self._items[self._tickets[item].pop(0)]

    def items(self) -> list[int]:
        return list(self._items.values())


class _Station:
    def __init__(self, most_seats: int) -> None:
        self._most_seats = most_seats
        self.waiting = {"queue": _Line(), "requeue": _Line()}
        self.seats: dict[int, Occupant] = {}

    def seat(self, occupant: Occupant) -> None:
        free = next((seat for seat in range(self._most_seats) if seat not in self.seats), None)
        if free is not None:
            self.seats[free] = occupant

    def remove(self, item: int, effect: str) -> int | None:
        """Return the seat that it had, if any."""
        if effect in self.waiting:
            self.waiting[effect].remove(item)
            return None
        seat = next((seat for seat, occupant in self.seats.items() if occupant.item == item), None)
        if seat is not None:
            del self.seats[seat]
        return seat
