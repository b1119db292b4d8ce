"""What a running SimPy process was last waiting for. Until it next yields, that is still its `_target`."""

import math
from typing import Any

from simpy.events import Condition, Event, Timeout
from simpy.resources.base import Get
from simpy.resources.resource import Request

from simreel.portable.trace.journal import ASLEEP, Claim, Facility, FirstGet


def latest_pause(process: Any) -> float:
    """Return the length of the timeout that a process has just sat out, or else `ASLEEP` or 0."""
    target = process._target
    if type(target) is Timeout and target.callbacks is None:
        return target._delay
    return ASLEEP if type(target) is Event else 0


def note_get_after_pause(process: Any, store: Facility) -> None:
    """Write down where a process is in its code, as it makes its first get straight after a pause."""
    if frame := getattr(process._generator, "gi_frame", None):
        process._simreel.get_after_pause = FirstGet(frame.f_code.co_filename, frame.f_lineno, store)


def is_cut_off(process: Any) -> bool:
    """Return whether a process has just been interrupted, in a wait that would have ended by itself."""
    target = process._target
    if target.callbacks is None or type(target) is Event:
        return False
    return not (isinstance(target, Timeout) and target._delay == math.inf)


def note_choice(now: float, process: Any, given_up: Any) -> None:
    """Write down that a request or a get is given up, if the process was waiting for any one of several."""
    asked = _rivals(process._target)
    if given_up not in asked:
        return
    state = given_up.resource._simreel
    journal = state.facility.journal
    if given_up in state.getting:
        if any(event.triggered for event in asked):
            journal.void_claims.add(state.getting[given_up])
        return
    states = [(event, event.resource._simreel) for event in asked]
    claims = [each.putting.get(event) or each.users.get(event) for event, each in states]
    journal.choices.append((now, [claim for claim in claims if claim]))


def note_giving_back(now: float, process: Any, put: Claim) -> None:
    """Write down a put that only undoes one of several gets, any one of which the process was waiting for."""
    rivals = _rivals(process._target)
    if rivals and sum(event.triggered for event in rivals) > 1:
        for get in reversed(put.facility.fulfilled):
            if get.done_at != now:
                break
            if get.actor is put.actor and not get.is_put:
                put.facility.journal.undone += [get, put]
                break


def _rivals(target: Any) -> list[Any]:
    """Return the requests and the gets of which a process waits for any one, if there are several."""
    events = getattr(target, "_events", ())
    # This spares the usual case, which is one request and a timeout.
    if not events or (len(events) == 2 and type(events[1]) is Timeout and not hasattr(events[0], "_events")):
        return []
    asked = [event for event in _alternatives(target) if isinstance(event, (Request, Get))]
    return asked if len(asked) > 1 else []


def _alternatives(event: Any) -> list[Any]:
    if isinstance(event, Condition) and event._evaluate is Condition.any_events:
        return [inner for each in event._events for inner in _alternatives(each)]
    return [event]
