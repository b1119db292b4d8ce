"""Workers that take a server first, and only then the item that it is for."""

from collections import defaultdict

from simreel.portable.trace import journal as entry
from simreel.portable.trace.journal import Actor, Claim, Entry, Journal
from simreel.portable.trace.reading.roles import Roles


def delay_early_requests(journal: Journal, roles: Roles) -> bool:
    """Move each such request to the moment when its item is taken, and return whether there were any.

    Until then the server has nothing to do, and the item's wait for it is its wait in the buffer.
    """
    workers = {worker for crew in roles.workers.values() for worker in crew if worker.is_item}
    if not workers:
        return False
    requests_for = _early_requests(journal, roles, workers)
    early = {request for requests in requests_for.values() for request in requests}
    if not early:
        return False
    entries: list[Entry] = []
    in_use: set[Claim] = set()
    granted: set[Claim] = set()
    for t, kind, subject in journal.entries:
        if entry.REQUEST <= kind <= entry.WITHDRAW and subject in early and subject not in in_use:
            if kind == entry.REQUEST:
                entries.append((t, entry.NEXT, (subject.actor, 0)))
            elif kind == entry.GRANT:
                granted.add(subject)
            continue
        entries.append((t, kind, subject))
        if kind == entry.GOT:
            for request in requests_for.get(subject, ()):
                subject.asked_at = min(subject.asked_at, request.asked_at)
                in_use.add(request)
                entries.append((t, entry.REQUEST, request))
                if request in granted:
                    entries.append((t, entry.GRANT, request))
    journal.entries.replace(entries)
    return True


def _early_requests(journal: Journal, roles: Roles, workers: set[Actor]) -> dict[Claim | None, list[Claim]]:
    """Return the requests that were made for each get. Those that no item came for are under None."""
    # Each worker has the requests that it has made, and not ended, since it last got something.
    pending = defaultdict[Actor, list[Claim]](list)
    held_for: dict[Claim, list[Claim]] = {}
    unused: list[Claim] = []
    without_a_server: set[str] = set()
    for _, kind, claim in journal.entries:
        if not entry.REQUEST <= kind <= entry.GOT or claim.actor not in workers:
            continue
        requests = pending[claim.actor]
        if kind == entry.REQUEST:
            requests.append(claim)
        elif kind in entry.ENDINGS and claim in requests:
            requests.remove(claim)
        elif kind == entry.GOT and claim.facility in roles.workers:
            held_for[claim] = pending.pop(claim.actor)
            is_in_a_batch = claim.actor.kind in roles.gathering_kinds
            if not requests and not is_in_a_batch:
                without_a_server.add(claim.actor.kind)
    kinds = _holding_at_first(held_for) - without_a_server
    for worker, requests in pending.items():
        if worker.kind in kinds:
            unused += requests
    return {None: unused} | {
        get: held for get, held in held_for.items() if get.actor and get.actor.kind in kinds
    }


def _holding_at_first(held_for: dict[Claim, list[Claim]]) -> set[str]:
    """Return the kinds of worker that have a server when they get their very first item."""
    firsts = {get.actor: requests for get, requests in reversed(held_for.items())}
    return {worker.kind for worker, requests in firsts.items() if worker and requests}
