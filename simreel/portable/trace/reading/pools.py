"""Telling whether a store or a container is a pool: one whose users give back what they take."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from simreel.portable.trace.journal import Actor, Claim, Facility
from simreel.portable.trace.script_objects import identity

_PLAIN_VALUES = (str, int, float, tuple, type(None))
"""Two of these may be the same object by chance."""


@dataclass
class Pool:
    """How a pool's claims fit together."""

    takes_by_putting: bool
    """In some, such as a waiting room, a put takes a place and a get frees it."""
    returns: dict[Claim, list[Claim]] = field(default_factory=dict)
    """For each claim that gives something back, the claims that took it."""
    supplies: list[Claim] = field(default_factory=list)
    """The claims that add to the pool."""
    taken: list[Claim] = field(default_factory=list)


def as_pool(facility: Facility, is_worked: bool, onward_puts: Iterable[Claim] = ()) -> Pool | None:
    """Return how a facility is a pool, or None if it is not one.

    `is_worked` says that looping processes get from it. `onward_puts` are puts into other stores, by which a
    user may pass on what it took, as a patient leaves a bed to be cleaned.
    """
    has_places = facility.capacity < math.inf and not is_worked
    for takes_by_putting in (False, True) if has_places else (False,):
        pool = _paired(facility, takes_by_putting)
        if not takes_by_putting:
            _add_onward_returns(pool, onward_puts)
        if pool.taken and _is_given_back(facility, pool, is_worked):
            return pool
    return None


def _paired(facility: Facility, takes_by_putting: bool) -> Pool:
    pool = Pool(takes_by_putting)
    is_store = facility.kind != "container"
    takers = {claim.actor for claim in facility.fulfilled if claim.is_put == takes_by_putting}
    # Each claim that is out is listed under every key by which it may come back.
    out = defaultdict[Hashable, list[Claim]](list)
    returned: set[Claim] = set()

    def latest(key: Hashable) -> list[Claim]:
        claims = out.get(key, [])
        while claims and claims[-1] in returned:
            claims.pop()
        return claims[-1:]

    for claim in facility.fulfilled:
        actor, what = claim.actor, identity(claim.thing) if is_store else claim.amount
        if actor and claim.passenger is actor:
            continue
        if claim.is_put == takes_by_putting:
            pool.taken.append(claim)
            for key in ((actor, what), actor, what):
                out[key].append(claim)
            continue
        given_back = latest((actor, what)) or (
            latest(actor) if is_store else _adding_up(claim, out, returned)
        )
        if not given_back and actor and actor not in takers:
            # Another may give it back, such as a process that the taker started.
            is_unique = is_store and not isinstance(claim.thing, _PLAIN_VALUES)
            given_back = (actor.parent and latest((actor.parent, what))) or (
                latest(what) if is_unique else []
            )
        if given_back:
            pool.returns[claim] = given_back
            returned.update(given_back)
        else:
            pool.supplies.append(claim)
    return pool


def _adding_up(claim: Claim, out: dict[Hashable, list[Claim]], returned: set[Claim]) -> list[Claim]:
    """Return the last few amounts that an actor took from a container, if it gives them back in one."""
    held = [taken for taken in out.get(claim.actor, [])[-8:] if taken not in returned]
    return held if math.isclose(sum(taken.amount for taken in held), claim.amount) else []


def _add_onward_returns(pool: Pool, onward_puts: Iterable[Claim]) -> None:
    returned = {taken for claims in pool.returns.values() for taken in claims}
    out = {(claim.actor, identity(claim.thing)): claim for claim in pool.taken if claim not in returned}
    order: dict[Claim, int] = {}
    for put in onward_puts:
        key = put.actor, identity(put.thing)
        if taken := out.get(key):
            order = order or {claim: index for index, claim in enumerate(put.facility.journal.claims)}
            # What a process put before it took anything gives nothing back.
            if order[taken] < order[put] and (taken.done_at or 0) <= put.asked_at:
                pool.returns[put] = [out.pop(key)]


def _is_given_back(facility: Facility, pool: Pool, is_worked: bool) -> bool:
    returned = {taken for claims in pool.returns.values() for taken in claims}
    first_taken = pool.taken[0].done_at or 0
    known = {identity(claim.thing) for claim in pool.taken} if facility.kind != "container" else ()
    late = sum(
        (claim.done_at or 0) > first_taken and identity(claim.thing) not in known for claim in pool.supplies
    )
    kept = _kept(facility, pool, returned)
    if not returned:
        # The run may have ended before anything came back.
        is_restocked = any((claim.done_at or 0) > first_taken for claim in pool.supplies)
        return facility.kind == "store" and not (is_worked or kept or is_restocked or pool.takes_by_putting)
    if is_worked or facility.kind == "container":
        return not kept and 4 * late <= len(returned)
    return 4 * kept <= len(returned)


def _kept(facility: Facility, pool: Pool, returned: set[Claim]) -> int:
    """Return how many of the claims that took something will plainly never give it back."""
    out = [claim for claim in pool.taken if claim not in returned]
    out_counts = Counter(claim.actor for claim in out)
    latest_returned = {claim.actor: claim.asked_at for claim in pool.taken if claim in returned}
    may_return = {actor.parent for actor in facility.journal.actors if actor.ended_at is None}

    def is_kept(actor: Actor | None, claim: Claim) -> bool:
        if actor is None or (actor.ended_at is not None and actor not in may_return):
            return True
        return out_counts[actor] > 3 or latest_returned.get(actor, -1) > claim.asked_at

    return sum(is_kept(claim.actor, claim) for claim in out if not (claim.actor and claim.actor.is_downtime))
