"""Sources that keep a buffer full, and so stand for raw material that never runs out."""

from collections import defaultdict, deque
from itertools import pairwise

from simreel.portable.errors import Problem
from simreel.portable.trace import journal as entry
from simreel.portable.trace.journal import Actor, Claim, Entry, Facility, Journal
from simreel.portable.trace.reading.roles import Roles
from simreel.portable.trace.script_objects import identity

_FEWEST_WAITS = 3


def delay_endless_supplies(journal: Journal, roles: Roles) -> None:
    """Move each put of such a source to the moment when its thing is taken, and warn of near cases.

    How long a thing lies in a buffer that is always refilled says only how large that buffer is.
    """
    supplied: set[Claim] = set()
    for (source, _), puts in _puts_by_source(roles).items():
        waits = sum(put.done_at != put.asked_at for put in puts)
        if waits < _FEWEST_WAITS or not _are_one_at_a_time(puts):
            continue
        kind = source.kind
        never_pauses = all(put.asked_at == before.done_at for before, put in pairwise(puts))
        if never_pauses and source.ended_at is None:
            supplied.update(puts)
            message = (
                f"`{kind}` refills its buffer as soon as there is room, so it counts as an endless supply,"
                " and each item arrives when a worker takes it"
            )
            journal.warnings[Problem("assumed", message, value=kind)] = None
        elif never_pauses or 4 * waits > 3 * len(puts):
            message = (
                f"`{kind}` keeps waiting for room in its buffer, and the time in the system includes both"
                " that wait and the one in the buffer"
            )
            hint = "if it stands for an endless supply, let it put for ever, with no pause"
            journal.warnings[Problem("not_traced", message, value=kind, hint=hint)] = None
    if supplied:
        _move_to_their_gets(journal, supplied)


def _puts_by_source(roles: Roles) -> dict[tuple[Actor, Facility], list[Claim]]:
    puts = defaultdict[tuple[Actor, Facility], list[Claim]](list)
    for put in roles.source_puts:
        if put.actor:
            puts[put.actor, put.facility].append(put)
    return puts


def _are_one_at_a_time(puts: list[Claim]) -> bool:
    """Return whether a source waits for each put to be done before it makes the next."""
    return all(
        before.done_at is not None and before.done_at <= put.asked_at for before, put in pairwise(puts)
    )


def _move_to_their_gets(journal: Journal, supplied: set[Claim]) -> None:
    buffers = {put.facility for put in supplied}
    stored = defaultdict[tuple[Facility, int], deque[Claim]](deque)
    entries: list[Entry] = []
    for t, kind, claim in journal.entries:
        if entry.GET <= kind <= entry.CANCEL and claim.facility in buffers:
            key = claim.facility, identity(claim.thing)
            if kind == entry.STORED:
                stored[key].append(claim)
            elif kind == entry.GOT and stored.get(key) and (put := stored[key].popleft()) in supplied:
                entries += [(t, entry.PUT, put), (t, entry.STORED, put)]
            if claim in supplied:
                continue
        entries.append((t, kind, claim))
    journal.entries.replace(entries)
