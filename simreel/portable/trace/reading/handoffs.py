"""Finding the processes that carry on an item, which another process started as its last act."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from simreel.portable.errors import Problem
from simreel.portable.trace.journal import Actor, Journal
from simreel.portable.trace.reading.downtime import sounds_like_upkeep


def find_handoffs(journal: Journal) -> set[Actor]:
    """Return the actors that take over their parent's item, if it has one."""
    last_started = defaultdict[Actor, list[Actor]](list)
    for actor in journal.actors:
        if actor.parent and actor.parent.ended_at == actor.started_at and not actor.is_part:
            last_started[actor.parent].append(actor)
    if not any(parent.is_item for parent in last_started):
        return set()
    helpers = _helpers(journal, last_started)
    for parent, children in list(last_started.items()) if helpers else ():
        children[:] = [child for child in children if (parent.kind, child.kind) not in helpers]
        if not children:
            del last_started[parent]
    next_kinds = defaultdict[str, set[str]](set)
    for parent, children in last_started.items():
        next_kinds[parent.kind].update(child.kind for child in children)
    excluded = {actor.kind for actor in journal.actors if actor.is_downtime}
    excluded |= {kind for kinds in next_kinds.values() for kind in kinds if sounds_like_upkeep(kind)}
    stages = _leading_to({actor.kind for actor in journal.actors if actor.is_item}, next_kinds) - excluded
    successors = {}
    for parent, children in last_started.items():
        candidates = [child for child in children if child.kind in stages] or children
        if len(candidates) == 1 and candidates[0].kind not in excluded:
            successors[parent] = candidates[0]

    # Where processes only ever start one another, each is a new item that replaces the last.
    ending = {
        actor.kind for actor in journal.actors if actor.ended_at is not None and actor not in successors
    }
    finite = _leading_to(
        ending | ({child.kind for child in successors.values()} - set(next_kinds)), next_kinds
    )
    # A last stage that goes to no station belongs to the item only if every item has it, and it does no more.
    using_stocks = {claim.actor.kind for claim in journal.claims if claim.actor}
    return {
        child
        for parent, child in successors.items()
        if child.kind in finite
        and (child.kind in stages or not (parent.kind in ending or child.kind in using_stocks))
    }


def _helpers(journal: Journal, last_started: Mapping[Actor, list[Actor]]) -> set[tuple[str, str]]:
    """Return each kind of parent and of child where one starts several, and leaves them to run beside it.

    An item can go on as only one process, so the last of those is no more its next stage than the others.
    """
    last_kinds = {(parent, child.kind) for parent, children in last_started.items() for child in children}
    counts = Counter(
        (actor.parent, actor.kind)
        for actor in journal.actors
        if actor.parent and not actor.is_part and (actor.parent, actor.kind) in last_kinds
    )
    helpers = {(parent.kind, kind) for (parent, kind), count in counts.items() if count > 1}
    for parent, children in last_started.items() if helpers else ():
        for child in children:
            if parent.is_item and (parent.kind, child.kind) in helpers and _is_unseen(child):
                message = f"a `{parent.kind}` starts `{child.kind}` several times, and leaves before it ends"
                journal.warnings[Problem("assumed", message, value=child.kind)] = None
    return helpers


def _is_unseen(helper: Actor) -> bool:
    """Return whether a process takes time, and is in the log neither as an item nor as downtime."""
    return not (helper.is_item or helper.is_downtime or helper.ended_at == helper.started_at)


def _leading_to(kinds: set[str], next_kinds: Mapping[str, set[str]]) -> set[str]:
    """Return these kinds, with each kind that starts one of them, however indirectly."""
    while more := {kind for kind, following in next_kinds.items() if following & kinds} - kinds:
        kinds = kinds | more
    return kinds
