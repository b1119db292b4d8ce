"""From a recorder's records to a log's events.

Leaving one place and reaching the next in one instant are two records, and one event, as in an engine's log.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from simreel.portable.errors import InputError
from simreel.portable.trace.log_assembly import Assembly, EventType, OpenVisit, Place
from simreel.portable.visits import continued_visit

_SETS_A_VALUE = ("capacity", "level")
_WHY_VISIT_ENDS = {"finish": None, "renege": "timeout", "interrupt": "interrupted"}
"""For each record that ends a visit, the `why` of the event that follows."""
_DEFAULT_EXITS = {None: "done", "timeout": "gave up", "interrupted": "interrupted"}
"""For each `why`, the label of the exit that an item takes if its record names none."""

PlaceFinder = Callable[[str, Hashable], Place]
"""Returns the place of a kind that is known by a key, making it if it is new."""


class Record(NamedTuple):
    """One call of a recorder's method."""

    t: float
    what: str
    """This is `arrive`, `queue`, `serve`, `finish`, `renege`, `interrupt`, `exit`, `capacity` or `level`."""
    item: Hashable
    place: Place | None
    value: float


def make_events(records: list[Record], find_place: PlaceFinder) -> Assembly:
    """Return the events of some records, which are in order of time. The caller adds the places.

    Raises InputError if an item arrives twice, acts after it has left, or leaves a station where it is not.
    """
    maker = _EventMaker(records, find_place)
    for index in range(len(records)):
        maker.take(index)
    return maker.assembly


@dataclass
class _ItemState:
    source: Place
    visits: list[OpenVisit] = field(default_factory=list)
    has_left: bool = False


def _next_record_of_item(records: list[Record]) -> dict[int, int]:
    """Return, for the index of each record of an item, the index of that item's next."""
    following = {}
    latest: dict[Hashable, int] = {}
    for index, record in enumerate(records):
        if record.what not in _SETS_A_VALUE:
            if record.item in latest:
                following[latest[record.item]] = index
            latest[record.item] = index
    return following


class _EventMaker:
    def __init__(self, records: list[Record], find_place: PlaceFinder) -> None:
        self.assembly = Assembly([])
        self._records = records
        self._find_place = find_place
        self._items: dict[Hashable, _ItemState] = {}
        self._following = _next_record_of_item(records)
        self._taken_early: set[int] = set()
        """The records that became one event with the record before them."""

    def take(self, index: int, why: str | None = None, at: Place | None = None) -> None:
        """Make the events of one record. If the item has just left a station, `at` and `why` explain."""
        if index in self._taken_early:
            self._taken_early.remove(index)
            return
        record = self._records[index]
        if record.place and record.what in _SETS_A_VALUE:
            self.assembly.set_value(record.t, EventType(record.what, record.place), record.value)
            return
        self._admit(record)
        if record.what == "exit":
            exit_place = record.place or self._find_place("exit", _DEFAULT_EXITS[why])
            self._leave(record, EventType("exit", exit_place, why=why, at=at))
            return
        assert record.place
        if record.what == "arrive":
            self._move_on(index, record.place, None)
        elif record.what in _WHY_VISIT_ENDS:
            self._end_visit(index, record.place, _WHY_VISIT_ENDS[record.what])
        else:
            self._queue_or_serve(record, record.place, why, at)

    def _admit(self, record: Record) -> None:
        """Start following the record's item if it is new, and otherwise check that it may still act."""
        item = self._items.get(record.item)
        if item is None:
            named_source = record.place if record.what == "arrive" else None
            self._items[record.item] = _ItemState(named_source or self._find_place("source", "arrivals"))
        elif item.has_left or record.what == "arrive":
            done = "left" if item.has_left else "arrived"
            message = f"item {record.item} has already {done} at time {record.t:g}"
            raise InputError(message, kind="impossible_event", value=record.item)

    def _queue_or_serve(self, record: Record, station: Place, why: str | None, at: Place | None) -> None:
        visits = self._items[record.item].visits
        continued = continued_visit(visits, record.what, station, None)
        if continued is not None:
            del visits[continued]
            self._join(record, EventType(record.what, station, why=why, at=at))
        elif record.what == "serve" and station.servers != "unlimited":
            # Where servers are limited, every service follows a wait, even one that takes no time.
            self._emit(record, EventType("queue", station, keeps=bool(visits), why=why, at=at))
            self._join(record, EventType("serve", station))
        else:
            self._join(record, EventType(record.what, station, keeps=bool(visits), why=why, at=at))

    def _emit(self, record: Record, event_type: EventType) -> None:
        self.assembly.move(record.t, record.item, self._items[record.item].source, event_type)

    def _join(self, record: Record, event_type: EventType) -> None:
        self._items[record.item].visits.append(OpenVisit(event_type.effect, event_type.place))
        self._emit(record, event_type)

    def _leave(self, record: Record, event_type: EventType) -> None:
        """The exit itself ends the item's oldest visit. Any others are released first, the newest first."""
        item = self._items[record.item]
        for visit in reversed(item.visits[1:]):
            self._emit(record, EventType("release", visit.place))
        item.has_left = True
        self._emit(record, event_type)

    def _end_visit(self, index: int, station: Place, why: str | None) -> None:
        record = self._records[index]
        visits = self._items[record.item].visits
        ended = continued_visit(visits, "release", station, why)
        if ended is None:
            expected = "waiting at" if why == "timeout" else "at"
            message = f"item {record.item} is not {expected} `{station.label}` at time {record.t:g}"
            raise InputError(message, kind="impossible_event", value=record.item)
        del visits[ended]
        if visits:
            self._emit(record, EventType("release", station, why=why, at=station if why else None))
        else:
            self._move_on(index, station, why)

    def _move_on(self, index: int, left: Place, why: str | None) -> None:
        """The item is at no station. Unless it reaches one in this instant, it goes to the gap."""
        record = self._records[index]
        at = left if why else None
        following = self._following.get(index)
        if following is not None and self._records[following].t == record.t:
            self.take(following, why, at)
            self._taken_early.add(following)
            return
        gap = self._find_place("station", left)
        gap.label = f"new {left.label}" if left.kind == "source" else f"after {left.label}"
        gap.servers = "unlimited"
        self._emit(record, EventType("serve", gap, why=why, at=at))
