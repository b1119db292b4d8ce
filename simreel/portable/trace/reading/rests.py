"""Telling the pause that a worker takes before each get from its work on the last thing that it got.

To the journal, a pause between two gets is the same either way. What tells them apart is whether the worker
also pauses before its first get, and where that pause is in its code.
"""

import ast
import math
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import Literal

from simreel.portable.errors import Problem
from simreel.portable.trace.journal import Actor, Facility, Look
from simreel.portable.trace.reading.syntax import (
    LOOPS,
    contains,
    function_at,
    is_on,
    statements_around,
    statements_before,
    tree_of,
)

REST_HINT = "to show when a service ends, put the finished thing in a `Store`"

_Placing = int | Literal["once", "unknown"]
"""The line of a pause that comes before a get every time, or else that it comes only at the start."""


class Rests:
    """Works out which of the workers' pauses are no work, and says what it has assumed."""

    def __init__(self, workers: Iterable[Actor], assumptions: Counter[Problem]) -> None:
        self._assumptions = assumptions
        self._noted: set[tuple[str, str]] = set()
        self.first_pauses: dict[Actor, float] = {}
        """How long each worker paused before it first went to its buffer."""
        self._placings: dict[Actor, _Placing] = {}
        by_line: dict[tuple[str, int], _Placing] = {}
        for worker in workers:
            if get := worker.get_after_pause:
                if (get.file, get.line) not in by_line:
                    by_line[get.file, get.line] = _placing_of_pause(get.file, get.line)
                self._placings[worker] = by_line[get.file, get.line]
        self.early_pausers = {worker for worker, placing in self._placings.items() if placing != "once"}
        """The workers for which even a single pause between two gets may be no work."""
        self._has_worked: dict[Actor, bool] = {}
        """For those that pause before each get, whether they were ever seen to take time over a thing."""

    def note_first_turn(self, t: float, worker: Actor, pause: float) -> None:
        """Take a worker's first turning to its buffer, after a pause of this length."""
        is_its_first = pause > 0 and math.isclose(t, worker.started_at + pause)
        self.first_pauses[worker] = pause if is_its_first else 0
        if is_its_first and worker not in self._placings:
            self.early_pausers.add(worker)

    def only_resting(self) -> list[Actor]:
        """Return the workers that pause before each get, and never take time over a thing.

        One that has yet to come back for its second thing is taken to be like the others of its kind.
        """
        seen = {worker.kind for worker in self._has_worked}
        idle_kinds = seen - {worker.kind for worker, has_worked in self._has_worked.items() if has_worked}
        return [
            worker
            for worker, placing in self._placings.items()
            if isinstance(placing, int) and not self._has_worked.get(worker, worker.kind not in idle_kinds)
        ]

    def is_rest(self, worker: Actor, pause: float, turn: Facility | Look | None, follows_work: bool) -> bool:
        """Return whether the pause was no work, after which a worker turns to a buffer or looks at one."""
        kind, placing = worker.kind, self._placings.get(worker, "unknown")
        first_pause = self.first_pauses.get(worker, 0)
        if isinstance(placing, int) and _follows_pause(worker, placing, turn):
            self._has_worked[worker] = follows_work or self._has_worked.get(worker, False)
            is_rest = True
        else:
            is_rest = follows_work and math.isclose(pause, first_pause)
        verdict = "rest" if is_rest else "several" if follows_work else "doubt"
        is_clear = verdict == "doubt" and (placing != "unknown" or not first_pause)
        if not is_clear and (kind, verdict) not in self._noted:
            self._noted.add((kind, verdict))
            self._assumptions[_note(kind, verdict)] += 1
        return is_rest


def _note(kind: str, verdict: str) -> Problem:
    if verdict == "rest":
        message = f"the pause that `{kind}` takes before each get counts as no service"
        return Problem("assumed", message, value=kind)
    if verdict == "several":
        message = f"`{kind}` pauses more than once for an item, and all of it counts as service"
        return Problem("assumed", message, value=kind, hint=REST_HINT)
    message = f"`{kind}` pauses before its first get too, yet each later pause counts as service"
    return Problem("not_traced", message, value=kind, hint=REST_HINT)


def _follows_pause(worker: Actor, pause_line: int, turn: Facility | Look | None) -> bool:
    """Return whether a worker is at the get that its pause comes before, or at a look between the two."""
    get = worker.get_after_pause
    assert get
    if isinstance(turn, Look):
        lines = (turn.site.position[0], turn.site.called_from)
        return any(line and pause_line < line <= get.line for line in lines)
    return turn is get.store


def _placing_of_pause(file: str, line: int) -> _Placing:
    """Return where the pause is that a worker took just before its first get, which is on this line."""
    function = function_at(tree_of(file), line)
    get = function and _only_such_get(line, function)
    around = statements_around(get, function) if function and get else []
    loops = [statement for statement in around if isinstance(statement, LOOPS)]
    if not loops:
        return "unknown"
    for statement, outer in pairwise(around[: around.index(loops[0]) + 1]):
        for earlier in reversed(statements_before(statement, outer)):
            if contains(earlier, ast.Yield, ast.YieldFrom):
                is_plain = isinstance(earlier, ast.Expr) and isinstance(earlier.value, ast.Yield)
                return earlier.lineno if is_plain else "unknown"
    # A worker that empties its buffer in an inner loop is seen to finish, by the test of that loop.
    is_emptying = isinstance(loops[0], ast.While) and ".items" in ast.unparse(loops[0].test)
    return "once" if len(loops) == 1 or is_emptying else "unknown"


def _only_such_get(line: int, function: ast.stmt) -> ast.expr | None:
    """Return the `get` that a function calls on this line, if it calls that same store's nowhere else."""
    gets = [node for node in ast.walk(function) if isinstance(node, ast.Attribute) and node.attr == "get"]
    counts = Counter(map(ast.unparse, gets))
    first = min((get for get in gets if is_on(line, get)), key=lambda get: get.col_offset, default=None)
    return first if first and counts[ast.unparse(first)] == 1 else None
