"""Putting together a traced or imported log, whose model is only what its events show. See docs/logs.md."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from simreel.portable.canonical import LogWriter, time_text
from simreel.portable.errors import InputError
from simreel.portable.garbage_collector import collector_paused
from simreel.portable.spec import Json, Limits, Sink
from simreel.portable.visits import continued_visit

PLACE_KINDS = ("source", "station", "exit", "level")
MOST_EVENTS = 5_000_000
_MOST_PLACES = 1000
_MOST_SOURCES = 100
_LONGEST_HORIZON = 1e12
_HOLDS_A_SERVER = ("serve", "hold")


@dataclass(eq=False)
class Place:
    """A source, a station, an exit or a level. Two places are equal only if they are the same object."""

    kind: str
    label: str
    """The label may be any text. The name is made from it when the log is written."""
    servers: int | str | None = None
    """The servers at the start are a number, `unlimited`, or None when they are not known."""
    capacity: float | None = None
    name: str = ""
    """A name that is given here is kept, if no other place has it."""
    most: float = 0
    """The most that it was seen to have in service, or to hold."""


class EventType(NamedTuple):
    """What an event means. docs/logs.md explains the fields, which the header lists under `events`."""

    effect: str
    place: Place
    keeps: bool = False
    why: str | None = None
    at: Place | None = None
    name: str = ""
    """Without a name, one is made from the other fields."""


class OpenVisit(NamedTuple):
    """An item's visit to a station that it has not left, as its latest event there describes it."""

    effect: str
    place: Place


class _Event(NamedTuple):
    item: int
    """An event that sets a value has item 0."""
    t: float
    type: EventType
    source: Place | None = None
    """Only an item's first event has a source."""
    value: float | None = None


class _Route(NamedTuple):
    origin: Place
    destination: Place
    why: str | None


@dataclass
class _Item:
    number: int
    visits: list[OpenVisit] = field(default_factory=list)


class Assembly:
    """Takes events in order of time, and writes them as a log with the model that they imply."""

    def __init__(self, places: list[Place]) -> None:
        self.places = places
        self._items: dict[Hashable, _Item] = {}
        self._events: list[_Event] = []
        self._route_counts = Counter[_Route]()
        self._in_service = Counter[Place]()

    def set_value(self, t: float, event_type: EventType, value: float) -> None:
        """Add an event that sets a level, or the number of a station's servers."""
        event_type.place.most = max(event_type.place.most, value)
        self._events.append(_Event(0, t, event_type, value=value))

    def move(self, t: float, key: Hashable, source: Place, event_type: EventType) -> None:
        """Add an event of the item that is known by `key` and came from `source`."""
        is_new = key not in self._items
        if is_new:
            self._items[key] = _Item(len(self._items) + 1)
        item = self._items[key]
        self._events.append(_Event(item.number, t, event_type, source if is_new else None))
        continued = continued_visit(item.visits, event_type.effect, event_type.place, event_type.why)
        if continued is not None:
            self._close_visit(item, continued)
        else:
            self._route_counts[_route_taken(item, source, event_type)] += 1
            if item.visits and not event_type.keeps:
                self._close_visit(item, 0)
        if event_type.effect not in ("release", "exit"):
            self._open_visit(item, OpenVisit(event_type.effect, event_type.place))

    def _open_visit(self, item: _Item, visit: OpenVisit) -> None:
        item.visits.append(visit)
        if visit.effect in _HOLDS_A_SERVER:
            self._in_service[visit.place] += 1
            visit.place.most = max(visit.place.most, self._in_service[visit.place])

    def _close_visit(self, item: _Item, index: int) -> None:
        visit = item.visits.pop(index)
        if visit.effect in _HOLDS_A_SERVER:
            self._in_service[visit.place] -= 1

    @collector_paused()
    def write(
        self, sink: Sink, header: Json, horizon: float, time_unit: str, name_items: bool = False
    ) -> None:
        """Write the log to `sink`, adding the model to `header`.

        With `name_items`, the model lists the items' keys. Raises InputError if the horizon is out of range,
        or there are too many places, and RunError if there are too many events.
        """
        horizon = _checked_horizon(horizon, time_unit)
        sources = [place for place in self.places if place.kind == "source"]
        _check_count("places", len(self.places), _MOST_PLACES)
        _check_count("sources", len(sources), _MOST_SOURCES)
        self._name_places()
        type_names = self._name_event_types()
        log = LogWriter(sink, Limits(MOST_EVENTS), stalls=False)
        for item, t, event_type, source, value in self._events:
            source_or_value = source.name if source and len(sources) > 1 else value
            log.emit(item, t, type_names[event_type], source_or_value)
        model = self._model(type_names, name_items) | {"horizon": horizon, "time_unit": time_unit}
        log.finish(header | {"model": model})

    def _name_places(self) -> None:
        """Give each place a name of its own. Those that already have one choose first."""
        taken: set[str] = set()
        for place in sorted(self.places, key=lambda place: not place.name):
            place.name = _unique(place.name or slug(place.label) or place.kind, taken)

    def _name_event_types(self) -> dict[EventType, str]:
        taken: set[str] = set()
        used = dict.fromkeys(event.type for event in self._events)
        return {event_type: _unique(_type_name(event_type), taken) for event_type in used}

    def _model(self, type_names: dict[EventType, str], name_items: bool) -> Json:
        lists: Json = {
            kind: [_place_entry(place) for place in self.places if place.kind == kind] for kind in PLACE_KINDS
        }
        lists["routes"] = self._main_routes()
        labels = [str(key) for key in self._items]
        if name_items and labels != [str(item.number) for item in self._items.values()]:
            lists["items"] = labels
        events = {name: _event_entry(event_type) for event_type, name in type_names.items()}
        return {key: entries for key, entries in lists.items() if entries} | {"events": events}

    def _main_routes(self) -> list[Json]:
        """Return the busiest routes, since a picture of every rare move would be a tangle.

        Each place keeps at least its busiest way in and its busiest way out.
        """
        ordinary_departures = Counter[Place]()
        for route, count in self._route_counts.items():
            if route.why is None:
                ordinary_departures[route.origin] += count
        always_kept = max(12, 2 * len(self.places))
        with_way_out: set[Place] = set()
        with_way_in: set[Place] = set()
        kept: list[Json] = []
        for rank, (route, count) in enumerate(self._route_counts.most_common()):
            if rank >= always_kept and route.origin in with_way_out and route.destination in with_way_in:
                continue
            with_way_out.add(route.origin)
            with_way_in.add(route.destination)
            entry: Json = {"from": route.origin.name, "to": route.destination.name}
            if route.why:
                entry["why"] = route.why
            else:
                entry["share"] = round(count / ordinary_departures[route.origin], 3)
            kept.append(entry)
        return kept


def _route_taken(item: _Item, source: Place, event_type: EventType) -> _Route:
    origin = item.visits[-1].place if item.visits else source
    if event_type.keeps and item.visits:
        return _Route(origin, event_type.place, "also")
    return _Route(origin, event_type.place, event_type.why if event_type.at is origin else None)


def _checked_horizon(horizon: float, time_unit: str) -> float:
    """Return the horizon with the precision that a log has."""
    rounded = float(time_text(horizon)) if 0 <= horizon <= _LONGEST_HORIZON else 0
    if not rounded:
        message = f"the run must last from 0.000001 to {_LONGEST_HORIZON:,.0f} {time_unit}"
        raise InputError(message, kind="bad_value", value=horizon)
    return rounded


def _check_count(what: str, count: int, most: int) -> None:
    if count > most:
        message = f"a log has at most {most:,} {what}, and this would have {count:,}"
        raise InputError(message, kind="limit", value=count)


def slug(label: str) -> str:
    """Return a label as a name that a model allows. It is empty if the label has no Latin letter."""
    plain = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode()
    return re.sub(r"^[^A-Za-z]+|_+$", "", re.sub(r"[^A-Za-z0-9_-]+", "_", plain))[:60]


def _unique(name: str, taken: set[str]) -> str:
    """Return `name`, with a number after it if it is taken, and add that to `taken`."""
    free = name
    number = 1
    while free in taken:
        number += 1
        free = f"{name}_{number}"
    taken.add(free)
    return free


def _type_name(event_type: EventType) -> str:
    if event_type.name:
        return event_type.name
    effect = event_type.effect
    place = event_type.place.name
    if event_type.at and event_type.why:
        cause = f"{event_type.at.name}_{event_type.why}"
        name = cause if effect == "release" else f"{cause}_to_{place}"
    elif effect == "exit":
        name = f"to_{place}"
    else:
        ending = {"serve": "start", "capacity": "servers"}.get(effect, effect)
        name = f"{place}_{ending}"
    return f"{name}_too" if event_type.keeps else name


def _event_entry(event_type: EventType) -> Json:
    """Return what the header says of a type of event."""
    entry: Json = {"effect": event_type.effect, "place": event_type.place.name}
    if event_type.keeps:
        entry["keeps"] = True
    if event_type.why:
        entry["why"] = event_type.why
    if event_type.at:
        entry["at"] = event_type.at.name
    return entry


def _place_entry(place: Place) -> Json:
    """Return what the header says of a place. Where its size is not known, it gives the most seen."""
    entry: Json = {"name": place.name, "label": place.label}
    if place.servers is not None:
        entry["servers"] = place.servers
    elif place.kind == "station":
        entry["most"] = place.most
    if place.capacity is not None:
        entry["capacity"] = place.capacity
    elif place.kind == "level":
        entry["most"] = place.most
    return entry
