"""How two logs differ."""

from itertools import zip_longest

from pydantic import BaseModel

from simreel.log.reading import Log
from simreel.portable.canonical import time_text
from simreel.portable.spec import Json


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
