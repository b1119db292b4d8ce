"""Workers that collect several things, to work on them or send them on together."""

import ast
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from simreel.portable.trace.journal import Actor, Claim, Facility, Site
from simreel.portable.trace.reading.syntax import (
    LOOPS,
    function_at,
    is_on,
    statements_around,
    statements_before,
    tree_of,
)


def find_batchers(
    claims: Iterable[Claim], kinds: Collection[str], buffers: Collection[Facility]
) -> dict[str, list[Claim]]:
    """Return those of these kinds that make batches, each with the gets that begin them.

    A worker that drops some things also gets several for each put, but it puts the one that it got last.
    """
    held = defaultdict[Actor, list[Claim]](list)
    first_gets = defaultdict[str, list[Claim]](list)
    rounds, batches = Counter[str](), Counter[str]()
    for claim in claims:
        actor = claim.actor
        if actor is None or actor.kind not in kinds or claim.passenger is actor:
            continue
        gets = held[actor]
        if not claim.is_put and claim.facility in buffers:
            if not gets:
                first_gets[actor.kind].append(claim)
            gets.append(claim)
        elif claim.is_put and gets:
            rounds[actor.kind] += 1
            batches[actor.kind] += len(gets) > 1 and claim.thing is not gets[-1].thing
            gets.clear()
    return {kind: first_gets[kind] for kind, count in rounds.items() if 4 * batches[kind] > 3 * count}


def tops_up_a_batch(site: Site) -> bool:
    """Return whether a look heads a loop that only gets, after an earlier get in the loop around it."""
    line = site.position[0]
    function = function_at(tree_of(site.file), line)
    for loop in ast.walk(function) if function else ():
        if (
            function
            and isinstance(loop, LOOPS)
            and is_on(line, loop.test if isinstance(loop, ast.While) else loop.iter)
        ):
            outer = [each for each in statements_around(loop, function)[1:] if isinstance(each, LOOPS)]
            earlier = statements_before(loop, outer[0]) if outer else []
            return set(_waits_are_gets(loop)) == {True} and any(
                any(_waits_are_gets(each)) for each in earlier
            )
    return False


def _waits_are_gets(statement: ast.stmt) -> list[bool]:
    """Return, for each `yield` in a statement, whether it is of a `get`."""
    waits = [node.value for node in ast.walk(statement) if isinstance(node, ast.Yield | ast.YieldFrom)]
    return [isinstance(wait, ast.Call) and getattr(wait.func, "attr", None) == "get" for wait in waits]
