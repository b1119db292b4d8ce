"""Processes that loop for ever and keep coming back to one resource, as machines do for repair."""

from collections import Counter, defaultdict

from simreel.portable.errors import Problem
from simreel.portable.trace import journal as entry
from simreel.portable.trace.journal import Actor, Claim, Entry, Facility, Journal
from simreel.portable.trace.reading.roles import Roles


def split_into_visits(journal: Journal, roles: Roles) -> None:
    """Where a script has no items but such processes, make each of their visits an item in its place.

    Beside items that come and go they are more likely to be downtime, and their visits would be mixed into
    the time in the system. Where one goes to several stations, nothing shows where its round begins.
    """
    if not set(roles.of.values()) <= {"resource", "level"}:
        return
    loopers: set[Actor] = set()
    for actor in journal.actors:
        if actor.is_item and not actor.is_downtime:
            if actor.ended_at is not None:
                return
            loopers.add(actor)
    if not loopers or not _keep_coming_to_one_place(journal, loopers):
        return
    journal.differs_from_first_tracer = True
    kinds = dict.fromkeys(actor.kind for actor in journal.actors if actor in loopers)
    for kind in kinds:
        message = f"`{kind}` never ends, so each of its visits to a resource is an item"
        journal.warnings[Problem("assumed", message, value=kind)] = None
    journal.actors = [actor for actor in journal.actors if actor.kind not in kinds]
    _start_a_process_for_each_visit(journal, loopers)


def _keep_coming_to_one_place(journal: Journal, loopers: set[Actor]) -> bool:
    """Return whether each makes one request at a time of one resource, and some of each kind come again."""
    places: dict[Actor, Facility] = {}
    open_requests: dict[Actor, Claim] = {}
    visits = Counter[Actor]()
    for _, kind, claim in journal.entries:
        if kind == entry.REQUEST and (actor := claim.actor) in loopers:
            if actor in open_requests or places.setdefault(actor, claim.facility) is not claim.facility:
                return False
            open_requests[actor] = claim
            visits[actor] += 1
        elif kind in entry.ENDINGS:
            open_requests.pop(claim.actor, None)
    starts = defaultdict[str, set[float]](set)
    for actor in loopers:
        starts[actor.kind].add(actor.started_at)
    returning = {actor.kind for actor, count in visits.items() if count > 1}
    return all(kind in returning and len(times) == 1 for kind, times in starts.items())


def _start_a_process_for_each_visit(journal: Journal, loopers: set[Actor]) -> None:
    """A visit that is cut off goes on as the same item, if the process asks again at once."""
    resumed = _resumed_requests(journal)
    visits: dict[Actor, Actor] = {}
    owners: dict[Claim, Actor] = {}
    entries: list[Entry] = []
    for t, kind, claim in journal.entries:
        entries.append((t, kind, claim))
        if kind == entry.REQUEST and (looper := claim.actor) in loopers:
            if looper not in visits:
                visit = visits[looper] = Actor(looper.kind, None, t, is_downtime=False)
                visit.is_item = True
                journal.actors.append(visit)
            owners[claim], claim.actor = looper, visits[looper]
        elif kind in entry.ENDINGS and claim in owners and claim not in resumed:
            visit = visits.pop(owners.pop(claim))
            visit.ended_at = t
            entries.append((t, entry.END, visit))
    journal.entries.replace(entries)


def _resumed_requests(journal: Journal) -> set[Claim]:
    """Return the requests that were pre-empted, and made again in that instant."""
    cut_off: dict[tuple[Actor | None, float], Claim] = {}
    resumed = set()
    for t, kind, claim in journal.entries:
        if kind == entry.PREEMPT:
            cut_off[claim.actor, t] = claim
        elif kind == entry.REQUEST and (claim.actor, t) in cut_off:
            resumed.add(cut_off.pop((claim.actor, t)))
    return resumed
