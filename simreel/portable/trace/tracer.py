"""Choosing which of a script's environments to trace, and keeping its journal."""

from collections.abc import Collection, Iterable, Iterator
from itertools import count, islice
from types import FrameType
from typing import Literal

from simreel.portable.errors import InputError, Problem
from simreel.portable.trace.authors_code import AuthorsCode
from simreel.portable.trace.journal import (
    FIRST_USE,
    LEVEL,
    LOOK,
    LOOP_TEST,
    Actor,
    Claim,
    Facility,
    Journal,
    Look,
    Site,
)
from simreel.portable.trace.resource_names import NameClues
from simreel.portable.wording import listed

_MOST_FACILITIES = 200
_TOO_MANY_FACILITIES = Problem(
    "not_traced", f"only the first {_MOST_FACILITIES} resources to be used are traced", value=_MOST_FACILITIES
)


class Tracer:
    """What the hooks into every library share."""

    def __init__(self, wanted: int | None, downtime: Collection[str], code: AuthorsCode) -> None:
        """`wanted` numbers an environment from 1. By default it is the first that uses a resource.

        `downtime` names the processes that only take servers away.
        """
        self.downtime = frozenset(downtime)
        self.code = code
        self._wanted = wanted
        self._journals: list[Journal] = []
        self._chosen: Journal | None = None
        self._numbers = count(1)
        self._sites: dict[tuple[object, ...], tuple[Site, bool]] = {}
        """Each place that looks, and whether it is the test of a loop."""
        self._loop_tested_at: dict[tuple[Actor, Site], float] = {}

    @property
    def saw_use(self) -> bool:
        """Whether any environment has used a resource."""
        return any(journal.is_used for journal in self._journals)

    def new_journal(self, start: float) -> Journal:
        """Return the journal of an environment that has just been made."""
        number = len(self._journals) + 1
        is_kept = number == self._wanted if self._wanted else self._chosen is None
        self._journals.append(Journal(number, start, is_kept))
        return self._journals[-1]

    def new_facility(
        self,
        kind: Literal["resource", "store", "container", "queue"],
        original: object,
        journal: Journal,
        now: float,
        capacity: float,
    ) -> Facility:
        """Return what is known of one of the library's objects. Call this while that is being made."""
        clues = NameClues.gather(original, self.code.has) if journal.is_kept else NameClues("")
        return Facility(kind, next(self._numbers), journal, clues, now, capacity, latest_capacity=capacity)

    def note_use(self, journal: Journal) -> bool:
        """Note that an environment is in use, and return whether it is the one to trace."""
        journal.is_used = True
        if journal.is_kept and journal is not self._chosen:
            self._chosen = journal
            for later in self._journals[journal.number :]:
                _drop(later)
        return journal.is_kept

    def begin(
        self, facility: Facility, original: object, level: float, things: Iterable[object] = ()
    ) -> bool:
        """Start tracing a facility at its first use, and return whether it can be traced."""
        journal = facility.journal
        facility.is_ignored = not self.note_use(journal) or len(journal.facilities) >= _MOST_FACILITIES
        if facility.is_ignored:
            journal.warnings[_TOO_MANY_FACILITIES] = None
            facility.clues = NameClues("")
            return False
        # A wrapper fills its store before the script has put it anywhere, so its name is looked for last.
        if facility.clues.wrapper is None:
            facility.clues = facility.clues.settle(original)
        facility.entries = journal.entries
        journal.facilities.append(facility)
        journal.entries.append((0.0, FIRST_USE, facility))
        if facility.kind != "resource":
            facility.level = facility.first_level = level
            journal.entries.append((0.0, LEVEL, (facility, level)))
        for thing in things:
            claim = Claim(None, facility, facility.created_at, is_put=True)
            claim.thing = thing
            journal.put_or_get_at_once(claim)
        return True

    def note_look(
        self,
        now: float,
        actor: Actor,
        facility: Facility,
        frame: FrameType,
        content: float,
        waiting: int,
        pause: float,
    ) -> None:
        """Write down that the author's code in `frame` has read a facility's state."""
        caller = frame.f_back
        key = (frame.f_code, frame.f_lasti, caller and caller.f_lineno)
        if key not in self._sites:
            # Python may move a call to another instruction as it warms up, but not to another position.
            position = next(islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
            called_from = key[2] if caller and self.code.has(caller.f_code.co_filename) else None
            site = Site(frame.f_code.co_filename, position, called_from)
            self._sites[key] = site, self.code.is_loop_test(frame)
        site, is_loop_test = self._sites[key]
        journal = facility.journal
        # One who keeps looking until there is room is waiting, and will not balk.
        if not is_loop_test:
            journal.has_looks = True
            journal.entries.append((now, LOOK, Look(actor, facility, site, content, waiting, pause)))
        elif facility.kind in ("store", "queue"):
            # Looking again says nothing new, until there has been another get or put.
            before = self._loop_tested_at.get((actor, site))
            if before is None or (journal.claims and before <= journal.claims[-1].asked_at):
                self._loop_tested_at[actor, site] = now
                journal.has_loop_tests = True
                journal.entries.append((now, LOOP_TEST, Look(actor, facility, site, content, waiting, pause)))

    def chosen(self) -> Journal:
        """Return the journal to make a log of. Raises InputError if there is none that has anything in it."""
        if not self._journals:
            message = "it made no SimPy environment, salabim environment or Ciw simulation in its own process"
            raise InputError(message, kind="missing", hint="does it only define functions?")
        used = self._used()
        if not used:
            message = "it used no SimPy resource, store or container, nor salabim’s: there is nothing to show"
            hint = "a queue that is a plain list cannot be seen, so keep its things in a `Store`"
            raise InputError(message, kind="missing", hint=hint)
        if self._chosen is None or not (self._chosen.facilities or self._chosen.own_records):
            number = self._wanted or used[0]
            message = f"environment {number} has nothing to trace"
            raise InputError(message, kind="bad_value", value=number, hint=f"choose from {_numbers(used)}")
        for facility in self._chosen.facilities:
            if facility.clues.wrapper is not None:
                facility.clues = facility.clues.settle(facility.clues.wrapper)
        return self._chosen

    def warnings(self) -> Iterator[Problem]:
        """Yield what a user should know of the choice of environment."""
        journal, used = self.chosen(), self._used()
        if len(used) > 1 and not self._wanted:
            message = f"this is environment {journal.number} of {len(used):,}, numbered {_numbers(used)}"
            yield Problem("several_environments", message, value=journal.number, hint="choose one with --env")
        if journal.start:
            message = f"the clock started at {journal.start}, and the log counts from there"
            yield Problem.of("not_traced", message, value=journal.start)

    def _used(self) -> list[int]:
        return [journal.number for journal in self._journals if journal.is_used]


def _drop(journal: Journal) -> None:
    """Stop keeping a journal, and let go of its environment."""
    journal.is_kept = False
    for facility in journal.facilities:
        facility.entries = None
        facility.is_ignored = True
    journal.now = float
    journal.own_records = None
    journal.entries.replace([])
    journal.actors, journal.facilities, journal.claims = [], [], []


def _numbers(environments: list[int]) -> str:
    if len(environments) > 6:
        return f"{environments[0]} to {environments[-1]}"
    return listed(map(str, environments))
