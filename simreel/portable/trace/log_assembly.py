"""Putting together a traced or imported log, whose model is only what its events show. See docs/logs.md."""

import re
import unicodedata
from array import array
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property

from simreel.portable.canonical import json_text, time_text
from simreel.portable.errors import InputError, too_many_events
from simreel.portable.garbage_collector import collector_paused
from simreel.portable.spec import Json
from simreel.portable.trace.compact_log import CompactLog, Template, item_template, value_template
from simreel.portable.trace.steps import PLACE_KINDS, EventType, Place, Route, Step, Steps, Whereabouts

MOST_EVENTS = 5_000_000
MOST_PLACES = 1000
_MOST_SOURCES = 100
_LONGEST_HORIZON = 1e12
_ENDINGS = {
    "serve": "start",
    "capacity": "servers",
    "hold": "blocked",
    "preempt": "preempted",
    "resume": "resumed",
}
"""How the name of a type of event ends, where that is not with its effect."""


class Assembly:
    """Takes events in order of time, and makes them a log with the model that they imply."""

    def __init__(self, places: list[Place]) -> None:
        self.places = places
        self.known_steps = Steps()
        self.steps: list[Step] = []
        self.times: list[float] = []
        """The time of each step."""
        self.subjects: list[float] = []
        """The number of each step's item, or else the value that it sets."""
        self.items: Sequence[Hashable] = ()
        """What each item is known by, in order of arrival."""
        self.staff: Sequence[str] = ()
        """The names of those who did the work."""
        self._moved: dict[Hashable, tuple[int, Whereabouts]] = {}
        self._moves: dict[tuple[Whereabouts, EventType, int], tuple[Step, Whereabouts]] = {}

    @cached_property
    def step_counts(self) -> Counter[Step]:
        """How often each step is taken, in order of first use. Read this only when all have been added."""
        return Counter(self.steps)

    def set_value(self, t: float, event_type: EventType, value: float) -> None:
        """Add an event that sets a level, or the number of a station's servers."""
        event_type.place.most = max(event_type.place.most, value)
        self._add(t, value, self.known_steps.setting(event_type))

    def move(self, t: float, key: Hashable, source: Place, event_type: EventType, staff: int = 0) -> None:
        """Add an event of the item that is known by `key` and came from `source`."""
        number, where = self._moved.get(key) or (len(self._moved) + 1, Whereabouts(source))
        move = (where, event_type, staff)
        if move not in self._moves:
            self._moves[move] = self.known_steps.moving(where, [event_type], staff)
        step, where = self._moves[move]
        self._moved[key] = number, where
        self._add(t, number, step)

    def _add(self, t: float, subject: float, step: Step) -> None:
        self.times.append(t)
        self.subjects.append(subject)
        self.steps.append(step)

    @collector_paused()
    def finish(self, header: Json, horizon: float, time_unit: str, name_items: bool = False) -> CompactLog:
        """Return the log, adding the model to `header`.

        With `name_items`, the model lists the items' keys and the staff. Raises InputError if the horizon is
        out of range, or there are too many places, and RunError if there are too many events.
        """
        horizon = _checked_horizon(horizon, time_unit)
        sources = [place for place in self.places if place.kind == "source"]
        _check_count("places", len(self.places), MOST_PLACES)
        _check_count("sources", len(sources), _MOST_SOURCES)
        counts = self.step_counts
        if sum(len(step.events) * count for step, count in counts.items()) > MOST_EVENTS:
            raise too_many_events(MOST_EVENTS)
        self._name_places()
        self._find_most_in_service(counts)
        type_names = _name_event_types(counts)

        def template(step: Step) -> Template:
            names = [type_names[event_type] for event_type in step.events]
            if step.events[0].effect in ("capacity", "level"):
                return value_template(names[0])
            return item_template(names, step.source.name if step.source and sources[1:] else None, step.staff)

        indexes = {step: index for index, step in enumerate(counts)}
        model = self._model(counts, type_names, name_items) | {"horizon": horizon, "time_unit": time_unit}
        return CompactLog(
            array("d", self.times),
            array("d", self.subjects),
            array("I", list(map(indexes.__getitem__, self.steps))),
            [template(step) for step in counts],
            b'],"header":' + json_text(header | {"model": model}) + b"}",
        )

    def _find_most_in_service(self, distinct_steps: Iterable[Step]) -> None:
        """A station whose servers are not known is drawn with room for the most that it had in service."""
        changes = {
            step: [(place, change) for place, change in step.in_service if place.servers is None]
            for step in distinct_steps
        }
        if not any(changes.values()):
            return
        in_service = dict.fromkeys(self.places, 0)
        for step_changes in filter(None, map(changes.__getitem__, self.steps)):
            for place, change in step_changes:
                in_service[place] = count = in_service[place] + change
                if count > place.most:
                    place.most = count

    def _name_places(self) -> None:
        """Give each place a name of its own. Those that already have one choose first."""
        taken: set[str] = set()
        for place in sorted(self.places, key=lambda place: not place.name):
            place.name = _unique(place.name or slug(place.label) or place.kind, taken)

    def _model(self, counts: Mapping[Step, int], type_names: dict[EventType, str], name_items: bool) -> Json:
        lists: Json = {
            kind: [_place_entry(place) for place in self.places if place.kind == kind] for kind in PLACE_KINDS
        }
        lists["routes"] = self._main_routes(counts)
        if name_items:
            labels = [str(key) for key in self.items or self._moved]
            is_numbering = all(label == str(number) for number, label in enumerate(labels, 1))
            lists |= {"items": [] if is_numbering else labels, "staff": list(self.staff)}
        events = {name: _event_entry(event_type) for event_type, name in type_names.items()}
        return {key: entries for key, entries in lists.items() if entries} | {"events": events}

    def _main_routes(self, counts: Mapping[Step, int]) -> list[Json]:
        """Return the busiest routes, since a picture of every rare move would be a tangle.

        Each place keeps at least its busiest way in and its busiest way out.
        """
        route_counts = Counter[Route]()
        for step, count in counts.items():
            for route in step.routes:
                route_counts[route] += count
        ordinary_departures = Counter[Place]()
        for route, count in route_counts.items():
            if route.why is None:
                ordinary_departures[route.origin] += count
        always_kept = max(12, 2 * len(self.places))
        with_way_out: set[Place] = set()
        with_way_in: set[Place] = set()
        kept: list[Json] = []
        for rank, (route, count) in enumerate(route_counts.most_common()):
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


def _name_event_types(distinct_steps: Iterable[Step]) -> dict[EventType, str]:
    taken: set[str] = set()
    used = dict.fromkeys(event_type for step in distinct_steps for event_type in step.events)
    return {event_type: _unique(_type_name(event_type), taken) for event_type in used}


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
        ending = _ENDINGS.get(effect, effect)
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
