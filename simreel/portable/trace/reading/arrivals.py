"""Processes whose life is longer than an item's stay: they wait to arrive, or they come again and again."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise

from simreel.portable.errors import Problem
from simreel.portable.trace import journal as entry
from simreel.portable.trace.journal import Actor, Facility, Journal

_SMALLEST_BATCH = 3
_MANY_VISITS = 5


ItemsByKind = Mapping[str, list[Actor]]


def items_by_kind(journal: Journal) -> ItemsByKind:
    """Return the processes that are items."""
    items = defaultdict[str, list[Actor]](list)
    for actor in journal.actors:
        if actor.is_item and not actor.is_downtime:
            items[actor.kind].append(actor)
    return items


def find_bookings(journal: Journal, items: ItemsByKind) -> set[str]:
    """Return the kinds of item that are all started at once, and each wait for their own time to arrive.

    Where such batches come again and again they may be groups that arrive together, so those get a warning.
    """
    batches = _batches(items)
    if not batches:
        return set()
    asked_at: dict[Actor | None, float] = {}
    visits = Counter[tuple[str, Facility]]()
    for t, kind, claim in journal.entries:
        if kind in (entry.REQUEST, entry.GET, entry.PUT):
            asked_at.setdefault(claim.passenger or claim.actor, t)
            if claim.actor and not claim.is_put:
                visits[claim.actor.kind, claim.facility] += 1
    booked = set()
    for name, by_start in batches.items():
        times = {
            start: [asked_at.get(actor, start) for actor in batch]
            for start, batch in sorted(by_start.items())
        }
        if not any(len(set(each)) >= _SMALLEST_BATCH for each in times.values()):
            continue
        # Those that keep coming back, as machines do for repair, were there all along.
        most = max((count for (visitor, _), count in visits.items() if visitor == name), default=0)
        if most >= _MANY_VISITS * sum(map(len, times.values())):
            continue
        if len(times) == 1:
            booked.add(name)
            journal.differs_from_first_tracer = True
            message = f"every `{name}` is started at once, so each arrives with its first request"
            journal.warnings[Problem("assumed", message, value=name)] = None
        elif _fill_the_gaps(times):
            message = f"each `{name}` is in the system from its batch’s start, long before any request"
            hint = "if it only waits for its time to arrive, start its process at that time"
            journal.warnings[Problem("not_traced", message, value=name, hint=hint)] = None
    return booked


def _batches(items: ItemsByKind) -> dict[str, dict[float, list[Actor]]]:
    """Return the items by their kinds and starts, for each kind that processes start several at a time."""
    batches = {}
    for kind, of_kind in items.items():
        actors = [actor for actor in of_kind if actor.parent]
        is_batched = _SMALLEST_BATCH * len({actor.started_at for actor in actors}) <= len(actors)
        if is_batched and any(actor.ended_at is not None for actor in actors):
            by_start = batches[kind] = defaultdict[float, list[Actor]](list)
            for actor in actors:
                by_start[actor.started_at].append(actor)
    return dict(batches)


def _fill_the_gaps(times: Mapping[float, list[float]]) -> bool:
    """Return whether most batches' first requests are spread over much of the time to the next batch."""
    spreads = [
        4 * (max(times[start]) - min(times[start])) > later - start for start, later in pairwise(times)
    ]
    return 2 * sum(spreads) > len(spreads)


def repeat_visit_warnings(items: ItemsByKind, users: Mapping[str, Mapping[str, int]]) -> Iterator[Problem]:
    """Yield a warning for each kind of item that is a fixed population, whose members keep coming back.

    `users` has, for each station's label, how many visits each kind of item made.
    """
    for kind, members in items.items() if users else ():
        label = max(users, key=lambda label: users[label].get(kind, 0))
        visits = users[label].get(kind, 0)
        if visits < 2 * len(members) or any(actor.loads is not None for actor in members):
            continue
        if all(actor.ended_at is None for actor in members):
            message = (
                f"each `{kind}` is one item that never leaves, so its rounds count at the stations, but not"
                " as completed or in the time in the system"
            )
            hint = "if each round is an item, start it as a process that nothing waits for"
            yield Problem("not_traced", message, value=kind, hint=hint)
        elif visits >= _MANY_VISITS * len(members) and len({actor.started_at for actor in members}) == 1:
            message = f"each `{kind}` is one item, whose time in the system spans all its visits to `{label}`"
            hint = "if each visit is an item, start it as a process that nothing waits for"
            yield Problem("not_traced", message, value=kind, hint=hint)
