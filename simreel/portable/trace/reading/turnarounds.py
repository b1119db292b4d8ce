"""Servers that an item leaves for another process to free, as a table is left to be cleared."""

import math
from collections import defaultdict

from simreel.portable.trace import journal as entry
from simreel.portable.trace.journal import Actor, Claim, Entry, Journal
from simreel.portable.trace.reading.roles import Roles


def mark_turnarounds(journal: Journal, roles: Roles) -> set[str]:
    """Return the kinds of process that free such servers. For downtime, write down when each was left."""
    children = {
        actor
        for actor in journal.actors
        if actor.parent
        and actor.parent.is_item
        and not actor.is_part
        and (actor.is_downtime or _end_of(actor) > _end_of(actor.parent))
    }
    if not children:
        return set()
    held_at_start, freed_at = _holdings(journal, roles, children)
    left = {
        child: [claim for claim in claims if _frees(child, freed_at.get(claim, math.inf))]
        for child, claims in held_at_start.items()
    }
    # Of those that outlive an item, a timer does so by chance. One that frees a server nearly always does.
    counts = defaultdict[str, int](int)
    for child, claims in left.items():
        if child.is_downtime:
            counts[child.kind] += len(claims)
        elif child.ended_at is not None:
            counts[child.kind] += 1 if claims else -1
    kinds = {kind for kind, count in counts.items() if count > 0}
    entries: list[Entry] = []
    for t, kind, subject in journal.entries:
        entries.append((t, kind, subject))
        if kind == entry.SPAWN and subject.is_downtime and subject.kind in kinds:
            entries += [(t, entry.LEFT_BEHIND, claim) for claim in left.get(subject, ())]
    journal.entries.replace(entries)
    return kinds


def _end_of(actor: Actor) -> float:
    return math.inf if actor.ended_at is None else actor.ended_at


def _frees(child: Actor, freed_at: float) -> bool:
    """Return whether a server that a process held when it started this one is this one's to free."""
    parents_end = _end_of(child.parent or child)
    return parents_end < freed_at <= _end_of(child) or freed_at == child.ended_at != parents_end


def _holdings(
    journal: Journal, roles: Roles, children: set[Actor]
) -> tuple[dict[Actor, list[Claim]], dict[Claim, float]]:
    """Return the servers that each child's parent held as it started, and when each server was freed."""
    taken = {claim for pool in roles.pools.values() for claim in pool.taken}
    returns = {claim: back for pool in roles.pools.values() for claim, back in pool.returns.items()}
    held = defaultdict[Actor | None, list[Claim]](list)
    held_at_start: dict[Actor, list[Claim]] = {}
    freed_at: dict[Claim, float] = {}
    for t, kind, subject in journal.entries:
        is_done = kind in (entry.GOT, entry.STORED)
        if kind == entry.GRANT or (is_done and subject in taken):
            held[subject.actor].append(subject)
        elif kind in (entry.RELEASE, entry.PREEMPT):
            freed_at[subject] = t
        elif is_done and subject in returns:
            freed_at |= dict.fromkeys(returns[subject], t)
        elif kind == entry.SPAWN and subject in children:
            claims = [claim for claim in held[subject.parent] if claim not in freed_at]
            held[subject.parent], held_at_start[subject] = list(claims), claims
    return held_at_start, freed_at
