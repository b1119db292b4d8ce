"""Keeping up with one of SimPy's resources, stores or containers."""

import math
import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any

from simreel.portable.trace.journal import (
    CANCEL,
    CAPACITY,
    GOT,
    GRANT,
    LEVEL,
    NOTHING,
    STORED,
    WITHDRAW,
    Actor,
    Claim,
    Facility,
)
from simreel.portable.trace.script_objects import identity


def is_being_closed() -> bool:
    """When Python closes a finished run's processes they release their servers, and that is no event."""
    return isinstance(sys.exception(), GeneratorExit)


class State:
    """What was last seen of one of SimPy's objects."""

    __slots__ = (
        "capacity_entry",
        "counted",
        "facility",
        "fields",
        "getting",
        "is_plain_store",
        "is_resource",
        "is_store",
        "looker",
        "putting",
        "start",
        "things",
        "users",
    )

    def __init__(self, facility: Facility) -> None:
        self.facility = facility
        # The hooks read these for every event.
        self.fields = facility.journal.entries.fields
        self.start = facility.journal.start
        """It is nearly always 0, and subtracting that would make a new number for the journal to keep."""
        self.is_resource = facility.kind == "resource"
        self.is_store = facility.kind == "store"
        self.is_plain_store = self.is_store and not facility.is_greedy
        self.putting: dict[Any, Claim] = {}
        """The requests or the puts that wait, in order."""
        self.getting: dict[Any, Claim] = {}
        self.users: dict[Any, Claim | None] = {}
        self.capacity_entry: int | None = None
        """The index of the entry for a change of capacity that SimPy has yet to act on."""
        self.looker: Actor | None = None
        """Who last reached into it, and so made any change that SimPy did not."""
        self.things: dict[int, list[Any]] = {}
        """What a store held, by identity, after the first `counted` of its fulfilled claims."""
        self.counted = 0

    def note_users(self, now: float, users: Sequence[Any], ending: int) -> None:
        """Write down who has lost a server, and then who has gained one."""
        entries = self.facility.journal.entries
        before = self.users
        self.users = {request: before.get(request) for request in users}
        entries.extend(
            (now, ending, claim) for request, claim in before.items() if claim and request not in self.users
        )
        for request in users:
            if request in self.putting:
                claim = self.users[request] = self.putting.pop(request)
                entries.append((now, GRANT, claim))

    def note_capacity(self, now: float, capacity: float, is_acted_on: bool) -> None:
        """Write down a capacity as it is set. If SimPy acts on it in that instant, the entry moves there."""
        facility = self.facility
        entries = facility.journal.entries
        if math.inf in (capacity, facility.latest_capacity):
            return
        if self.capacity_entry is not None and entries[self.capacity_entry][0] == now:
            entries[self.capacity_entry] = (now, NOTHING, None)
        self.capacity_entry = None if is_acted_on else len(entries)
        entries.append((now, CAPACITY, (facility, capacity, is_acted_on)))
        if is_acted_on:
            facility.latest_capacity = capacity

    def note_done(self, now: float, claim: Claim, resource: Any) -> None:
        """Write down a get or a put that has just been done, with the level that it leaves."""
        facility = self.facility
        entries = facility.journal.entries
        if facility.kind == "container":
            level = resource._level
        else:
            items = resource.items
            level = len(items)
            if level != facility.level + (1 if claim.is_put else -1):
                self._note_surprise(now, claim, items)
                return
        # All that a container or a filter store does at one go makes one change of level.
        if facility.is_greedy and entries[-1][1] == (STORED if claim.is_put else GOT):
            latest = entries[-1][2]
            if latest.facility is facility and latest.done_at == now:
                latest.level_after = None
        claim.done_at = now
        claim.level_after = facility.level = level
        facility.fulfilled.append(claim)
        entries.append((now, STORED if claim.is_put else GOT, claim))

    def _note_surprise(self, now: float, claim: Claim, items: list[object]) -> None:
        """A store has been changed by hand since its last get or put, or has rules of its own."""
        before = [*items, claim.thing]
        if claim.is_put:
            before = list(items)
            positions = [index for index, thing in enumerate(items) if thing is claim.thing]
            if positions:
                del before[positions[-1]]
        self.note_things(now, before)
        claim.done_at = now
        self.facility.fulfilled.append(claim)
        self.facility.journal.entries.append((now, STORED if claim.is_put else GOT, claim))
        self.note_things(now, items)
        self.note_level(now, len(items))

    def note_level(self, now: float, level: float) -> None:
        """Write down a new level."""
        self.facility.level = level
        self.facility.journal.entries.append((now, LEVEL, (self.facility, level)))

    def note_cancelled(self, now: float, event: Any) -> None:
        """Write down that a request, a get or a put has stopped waiting, unless that is known."""
        claim = self.putting.pop(event, None) or self.getting.pop(event, None)
        if claim and not is_being_closed():
            self.facility.journal.entries.append((now, WITHDRAW if self.is_resource else CANCEL, claim))

    def note_changes_by_hand(self, now: float, attributes: dict[str, Any]) -> None:
        """Some scripts take a request out of a queue themselves, or change a store's list of items."""
        for waiting, queue in (
            (self.putting, attributes["put_queue"]),
            (self.getting, attributes["get_queue"]),
        ):
            if len(waiting) > len(queue):
                remaining = set(queue)
                for event in [event for event in waiting if event not in remaining and not event.triggered]:
                    self.note_cancelled(now, event)
        if self.facility.kind == "store" and len(attributes["items"]) != self.facility.level:
            self.note_things(now, attributes["items"])
            self.note_level(now, len(attributes["items"]))

    def note_things(self, now: float, items: Sequence[object]) -> None:
        """Write down a get for each thing that has left a store unseen, and a put for each that has come."""
        facility, things = self.facility, self.things
        for claim in facility.fulfilled[self.counted :]:
            held = things.setdefault(identity(claim.thing), [claim.thing, 0])
            held[1] += 1 if claim.is_put else -1
            if not held[1]:
                del things[identity(claim.thing)]
        self.counted = len(facility.fulfilled)
        present = Counter(map(identity, items))
        for key, thing in (
            {key: held[0] for key, held in things.items()} | {identity(it): it for it in items}
        ).items():
            gained = present[key] - (things[key][1] if key in things else 0)
            for _ in range(abs(gained)):
                claim = Claim(self.looker, facility, now, is_put=gained > 0)
                claim.thing = thing
                facility.journal.put_or_get_at_once(claim)
