"""How two logs differ."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from pydantic import BaseModel

from simreel.log.reading import Log
from simreel.portable.canonical import time_text
from simreel.portable.spec import Json, implied_model

_DETAILS = ("class", "order", "units", "unit", "at")


class EventDifference(BaseModel, frozen=True):
    """The first events in which two logs differ. An event of None is the end of its log."""

    number: int
    """The first event is number 1."""
    left: Json | None
    right: Json | None


def first_difference(left: Log, right: Log) -> EventDifference | None:
    """Return the first events that differ, or None if the two logs have the same events."""
    for number, (left_event, right_event) in enumerate(zip_longest(left.events, right.events), start=1):
        if left_event != right_event:
            return EventDifference(number=number, left=left_event, right=right_event)
    return None


def event_text(event: Json | None) -> str:
    """Return an event in words. None is the end of a log."""
    if event is None:
        return "the end of the log"
    if "value" in event:
        return f"{event['type']} {event['value']} at {time_text(event['t'])}"
    copy = f"copy {event['copy']} of " if "copy" in event else ""
    subject = f" of {copy}item {event['id']}" if event["id"] else ""
    details = ", ".join(f"{key} {event[key]}" for key in _DETAILS if key in event)
    return f"{event['type']}{subject} at {time_text(event['t'])}" + (f" ({details})" if details else "")


class Difference(BaseModel, frozen=True):
    """All that differs between two logs. Each pair has the left value and then the right."""

    identical: bool
    """Whether the two are the same bytes."""
    first_event: EventDifference | None
    header: dict[str, tuple[Any, Any]]
    """What differs, by its dotted name."""
    stats: dict[str, tuple[Any, Any]]


def compare_logs(left: Log, right: Log) -> Difference:
    """Return how two logs differ in their events, their headers and their statistics."""
    return Difference(
        identical=left.text == right.text,
        first_event=first_difference(left, right),
        header=_changes(_comparable(left.header), _comparable(right.header)),
        stats=_changes(left.stats.model_dump(), right.stats.model_dump()),
    )


def _comparable(header: Json) -> Json:
    """Return a header without its items' labels, which would bury every other difference."""
    model = header.get("model") or implied_model()
    return header | {"model": {key: value for key, value in model.items() if key != "items"}}


def _changes(left: Json, right: Json) -> dict[str, tuple[Any, Any]]:
    left_values = dict(_leaves(left))
    right_values = dict(_leaves(right))
    return {
        name: (left_values.get(name), right_values.get(name))
        for name in left_values | right_values
        if left_values.get(name) != right_values.get(name)
    }


def _leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the dotted name and the value of each leaf. A list's entry goes by its `name`, if it has one."""
    if isinstance(value, list):
        value = {
            entry.get("name", index) if isinstance(entry, dict) else index: entry
            for index, entry in enumerate(value)
        }
    if not isinstance(value, dict):
        yield path.lstrip("."), value
        return
    for key, inner in value.items():
        yield from _leaves(inner, f"{path}.{key}")
