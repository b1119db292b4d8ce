"""How two logs differ."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from pydantic import BaseModel

from simreel.log.reading import Log
from simreel.portable.canonical import time_text
from simreel.portable.spec import Json, implied_model


class EventDifference(BaseModel, frozen=True):
    """None is the end of a log."""

    number: int
    """Counted from 1."""
    left: Json | None
    right: Json | None


def first_difference(left: Log, right: Log) -> EventDifference | None:
    for number, (ours, theirs) in enumerate(zip_longest(left.events, right.events), start=1):
        if ours != theirs:
            return EventDifference(number=number, left=ours, right=theirs)
    return None


def event_text(event: Json | None) -> str:
    if event is None:
        return "the end of the log"
    if "value" in event:
        return f"{event['type']} {event['value']} at {time_text(event['t'])}"
    return f"{event['type']} of item {event['id']} at {time_text(event['t'])}"


class Difference(BaseModel, frozen=True):
    identical: bool
    """Whether the two are the same bytes."""
    first_event: EventDifference | None
    header: dict[str, tuple[Any, Any]]
    """What differs, by its dotted name."""
    stats: dict[str, tuple[Any, Any]]


def compare_logs(left: Log, right: Log) -> Difference:
    ours, theirs = (_comparable(log.header) for log in (left, right))
    return Difference(
        identical=left.text == right.text,
        first_event=first_difference(left, right),
        header=_changes(ours, theirs),
        stats=_changes(left.stats.model_dump(), right.stats.model_dump()),
    )


def _comparable(header: Json) -> Json:
    """A list of item labels would bury every other difference."""
    model = header.get("model") or implied_model()
    return header | {"model": {key: it for key, it in model.items() if key != "items"}}


def _changes(left: Json, right: Json) -> dict[str, tuple[Any, Any]]:
    ours, theirs = dict(_leaves(left)), dict(_leaves(right))
    return {
        key: (ours.get(key), theirs.get(key)) for key in ours | theirs if ours.get(key) != theirs.get(key)
    }


def _leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, list):
        value = {it["name"] if isinstance(it, dict) and "name" in it else n: it for n, it in enumerate(value)}
    if not isinstance(value, dict):
        yield path.lstrip("."), value
        return
    for key, inner in value.items():
        yield from _leaves(inner, f"{path}.{key}")
