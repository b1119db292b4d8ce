"""Requests that were only alternatives: a process asks at several places, and keeps the first free."""

from simreel.portable.trace import journal as entry
from simreel.portable.trace.journal import Claim, Journal
from simreel.portable.trace.reading.roles import Roles


def drop_alternatives(journal: Journal, roles: Roles) -> None:
    """Take out of a journal each request that was given up because another was granted."""
    if journal.choices:
        journal.void_claims |= _not_chosen(journal)
    journal.void_claims.update(claim for claim in journal.undone if claim.facility in roles.pools)
    if void := journal.void_claims:
        journal.differs_from_first_tracer |= any(claim.facility.kind == "resource" for claim in void)
        for index, (t, kind, subject) in enumerate(journal.entries):
            if entry.REQUEST <= kind <= entry.CANCEL and subject in void:
                journal.entries[index] = (t, entry.NOTHING, None)


def _not_chosen(journal: Journal) -> set[Claim]:
    granted_at = {claim: t for t, kind, claim in journal.entries if kind == entry.GRANT}
    ended_at = {claim: t for t, kind, claim in journal.entries if kind in entry.ENDINGS}
    not_chosen: set[Claim] = set()
    for t, claims in journal.choices:
        if any(granted_at.get(claim) == t != ended_at.get(claim) for claim in claims):
            not_chosen.update(claim for claim in claims if ended_at.get(claim) == t)
    return not_chosen
