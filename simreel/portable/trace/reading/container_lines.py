"""Lines whose buffers are containers. Their units can be followed only if each goes through on its own."""

from collections import defaultdict

from simreel.portable.errors import Problem
from simreel.portable.trace import journal as entry
from simreel.portable.trace.journal import Actor, Claim, Entry, Facility, Journal
from simreel.portable.trace.reading.roles import Roles


def find_container_buffers(journal: Journal, roles: Roles) -> set[Facility]:
    """Return the containers that are buffers, where a script has nothing else to show but levels.

    Their workers each take one unit, and put one in another container, over and over. Anything else that
    workers do with amounts may split or merge them, and then there are no items to follow.
    """
    if set(roles.of.values()) != {"level"}:
        return set()
    claims = defaultdict[Actor | None, list[Claim]](list)
    for claim in journal.claims:
        claims[claim.actor].append(claim)
    workers = {actor for actor, own in claims.items() if actor and _moves_single_units(own)}
    buffers = {claim.facility for worker in workers for claim in claims[worker] if not claim.is_put}
    filled = {claim.facility for worker in workers for claim in claims[worker] if claim.is_put}
    stocks = {buffer for buffer in buffers if buffer.first_level}
    takers = {claim.actor for claim in journal.claims if not claim.is_put}
    for claim in journal.claims:
        if claim.facility in buffers and claim.actor not in workers:
            if claim.actor in takers:
                return set()
            if claim.amount != 1:
                stocks.add(claim.facility)
    if not buffers or stocks & filled:
        return set()
    for kind in dict.fromkeys(actor.kind for actor in claims if actor and actor in workers):
        message = f"each unit that `{kind}` moves from one `Container` to another is an item"
        if any(claims[worker][0].facility in stocks for worker in workers if worker.kind == kind):
            message += ", which arrives when it is taken from the stock"
        journal.warnings[Problem("assumed", message, value=kind)] = None
    _keep_levels(journal, buffers, stocks)
    return buffers


def _moves_single_units(claims: list[Claim]) -> bool:
    gets, puts = claims[::2], claims[1::2]
    return (
        len(gets) > 1
        and all(claim.facility.kind == "container" and claim.amount == 1 for claim in claims)
        and not any(get.is_put for get in gets)
        and all(put.is_put and put.facility is not get.facility for get, put in zip(gets, puts, strict=False))
    )


def _keep_levels(journal: Journal, buffers: set[Facility], stocks: set[Facility]) -> None:
    """Write down each change of a buffer's level, and leave no more than that of a delivery to a stock."""
    entries: list[Entry] = []
    for t, kind, claim in journal.entries:
        is_at_a_buffer = entry.GET <= kind <= entry.CANCEL and claim.facility in buffers
        if not (is_at_a_buffer and claim.is_put and claim.facility in stocks):
            entries.append((t, kind, claim))
        if is_at_a_buffer and kind in (entry.GOT, entry.STORED) and claim.level_after is not None:
            entries.append((t, entry.LEVEL, (claim.facility, claim.level_after)))
    journal.entries.replace(entries)
    journal.claims = [claim for claim in journal.claims if not (claim.is_put and claim.facility in stocks)]
