"""What each facility is to a reader: a station, or only a level."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter
from typing import Literal

from simreel.portable.trace.journal import Actor, Claim, Facility, Journal
from simreel.portable.trace.reading.batches import find_batchers
from simreel.portable.trace.reading.pools import Pool, as_pool
from simreel.portable.trace.script_objects import identity

Role = Literal["resource", "pool", "buffer", "waiting place", "counter", "level"]
"""Workers take items from a buffer. Items leave a waiting place by themselves, or are collected from it. A
counter is a stock that items come to for nothing else.
"""


@dataclass
class Roles:
    """The role of each facility, and the processes that work at buffers."""

    of: dict[Facility, Role] = field(default_factory=dict)
    pools: dict[Facility, Pool] = field(default_factory=dict)
    workers: dict[Facility, set[Actor]] = field(default_factory=dict)
    working_kinds: set[str] = field(default_factory=set)
    """The kinds of worker that take time over what they get."""
    gathering_kinds: set[str] = field(default_factory=set)
    """The kinds of worker that get several things for one piece of work."""
    batch_starts: set[Claim] = field(default_factory=set)
    """The first get of each batch, for the workers that gather things and take no time over them."""
    putting_themselves: set[tuple[str, Facility]] = field(default_factory=set)
    """The kinds of process that are each one item, with the buffer that they put it in."""
    source_puts: list[Claim] = field(default_factory=list)
    """The puts into buffers of a limited size, by processes that are neither workers nor items."""

    def servers_at(self, buffer: Facility) -> int | None:
        """Return how many work at a buffer, or None if they are not its own servers, one item at a time."""
        workers = self.workers[buffer]
        kinds = {worker.kind for worker in workers}
        others = [crew for other, crew in self.workers.items() if other is not buffer]
        is_shared = any(not workers.isdisjoint(crew) for crew in others)
        if is_shared or kinds & self.gathering_kinds or not kinds <= self.working_kinds:
            return None
        if buffer.journal.has_idle_workers and not any(
            worker.kind in kinds for crew in others for worker in crew
        ):
            workers = {actor for actor in buffer.journal.actors if actor.kind in kinds}
        return len(workers) if len({worker.started_at for worker in workers}) == 1 else None


class _Use:
    """A facility's gets and puts, with how many each actor has made."""

    def __init__(self, facility: Facility, gets: list[Claim], puts: list[Claim]) -> None:
        self.gets, self.puts = gets, puts
        self.getters: Counter[Actor | None] = Counter(map(attrgetter("actor"), gets))
        self.putters: Counter[Actor | None] = Counter(map(attrgetter("actor"), puts))
        self.with_passengers = (
            list(filter(attrgetter("passenger"), chain(gets, puts))) if facility.has_passengers else []
        )


def find_roles(journal: Journal, container_buffers: Collection[Facility] = ()) -> Roles:
    """Return the roles, and mark each actor that they make an item."""
    roles = Roles()
    claims: dict[Facility, tuple[list[Claim], list[Claim]]] = {
        facility: ([], []) for facility in journal.facilities
    }
    for claim in journal.claims:
        claims[claim.facility][claim.is_put].append(claim)
    uses = {facility: _Use(facility, *claims[facility]) for facility in journal.facilities}
    workers = {facility: _workers(use) for facility, use in uses.items()}
    for facility in journal.facilities:
        if facility.kind == "resource":
            roles.of[facility] = "resource"
        elif facility in container_buffers:
            roles.of[facility] = "buffer"
            workers[facility] = set(filter(None, uses[facility].getters))
        elif not workers[facility] and _is_collected_from(facility):
            roles.of[facility] = "waiting place"
        elif pool := _pool(journal, facility, uses[facility], bool(workers[facility])):
            roles.of[facility], roles.pools[facility] = "pool", pool
            _mark_items(uses[facility].putters if pool.takes_by_putting else uses[facility].getters)
    tokens = {
        identity(claim.thing)
        for facility, pool in roles.pools.items()
        if facility.kind != "container"
        for claim in pool.returns
        if claim.facility is not facility
    }
    all_workers = {worker for crew in workers.values() for worker in crew}
    for facility in journal.facilities:
        if facility not in roles.of:
            holds_servers = any(
                identity(claim.thing) in tokens or claim.passenger in all_workers
                for claim in facility.fulfilled[:1]
            )
            roles.of[facility] = (
                "level" if holds_servers else _role(facility, uses[facility], workers[facility])
            )
        if roles.of[facility] == "buffer":
            roles.workers[facility] = workers[facility]
        if roles.of[facility] in ("buffer", "waiting place"):
            _find_who_puts_themselves(facility, uses[facility], all_workers, roles)
    for facility, role in roles.of.items():
        if role == "counter":
            _mark_items(uses[facility].getters)
    for buffer in roles.workers:
        if buffer.capacity < math.inf and not buffer.has_passengers:
            roles.source_puts += _source_puts(uses[buffer], all_workers)
    if roles.workers:
        _find_ways_of_working(journal, roles)
    return roles


def _mark_items(actors: Iterable[Actor | None]) -> None:
    for actor in filter(None, actors):
        actor.is_item = True


def _source_puts(use: _Use, workers: set[Actor]) -> list[Claim]:
    sources = {actor for actor in use.putters if actor and not actor.is_item and actor not in workers}
    return [put for put in use.puts if put.actor in sources] if sources else []


def _workers(use: _Use) -> set[Actor]:
    """Return the processes that loop, getting one thing after another."""
    leavers = (
        claim.actor for claim in use.with_passengers if not claim.is_put and claim.passenger is claim.actor
    )
    gets = use.getters - Counter(leavers)
    by_kind = defaultdict[str, list[Actor]](list)
    for actor in gets:
        if actor:
            by_kind[actor.kind].append(actor)
    workers = set()
    for actors in by_kind.values():
        each = sum(gets[actor] for actor in actors) / len(actors)
        never_end = 2 * sum(actor.ended_at is None for actor in actors) > len(actors)
        start_together = len({actor.started_at for actor in actors}) == 1
        if each >= 5 or (each > 1 and (never_end or start_together)):
            workers.update(actors)
    return workers


def _is_collected_from(store: Facility) -> bool:
    """Return whether processes put themselves in a store and stay until others come, as to a platform."""
    if store.kind != "store":
        return False
    puts = defaultdict[int, deque[Claim]](deque)
    waiters: set[Actor] = set()
    gets = []
    has_waited = False
    for claim in store.fulfilled:
        actor = claim.actor
        if actor is None or actor in waiters or claim.passenger:
            return False
        if claim.is_put:
            waiters.add(actor)
            puts[identity(claim.thing)].append(claim)
            continue
        put = puts[identity(claim.thing)].popleft() if puts[identity(claim.thing)] else None
        if put is None or put.actor is None or actor.parent is put.actor or actor.kind == put.actor.kind:
            return False
        if put.actor.ended_at is not None and put.actor.ended_at < (claim.done_at or 0):
            return False
        has_waited |= put.done_at != claim.done_at
        gets.append(claim)
    # Where both sides wait for each other, the items are those that go to stations too.
    are_items = all(waiter.is_item for waiter in waiters)
    return has_waited and (
        are_items or (len(waiters) > 1 and all(get.done_at == get.asked_at for get in gets))
    )


def _pool(journal: Journal, facility: Facility, use: _Use, is_worked: bool) -> Pool | None:
    if is_worked and not (use.getters.keys() & use.putters and _may_come_back(facility)):
        return None
    pool = as_pool(facility, is_worked)
    has_few_things = 2 * len({identity(claim.thing) for claim in facility.fulfilled}) < len(
        facility.fulfilled
    )
    if pool is None and facility.kind == "store" and not is_worked and has_few_things:
        onward = (
            claim
            for claim in journal.claims
            if claim.is_put
            and claim.facility.kind == "store"
            and claim.facility is not facility
            and claim.done_at is not None
        )
        return as_pool(facility, is_worked, onward)
    return pool


def _may_come_back(facility: Facility) -> bool:
    """Return whether any process both gets and puts here. Where none does, the slower test is spared."""
    getters = {claim.actor for claim in facility.fulfilled if not claim.is_put}
    return any(claim.actor in getters for claim in facility.fulfilled if claim.is_put)


def _role(facility: Facility, use: _Use, workers: set[Actor]) -> Role:
    if facility.kind != "container" and workers:
        return "buffer"
    if facility.kind == "queue":
        return "waiting place" if use.gets and not facility.is_a_register else "level"
    getters = set(filter(None, use.getters)) - workers
    kinds_of_item = {actor.kind for actor in facility.journal.actors if actor.is_item} if getters else set()
    customers = Counter(
        actor.kind for actor in getters if actor not in use.putters and actor.kind not in kinds_of_item
    )
    return "counter" if not workers and any(count > 1 for count in customers.values()) else "level"


def _find_who_puts_themselves(facility: Facility, use: _Use, workers: set[Actor], roles: Roles) -> None:
    puts = use.putters - Counter(claim.actor for claim in use.with_passengers if claim.is_put)
    putters = [actor for actor in puts if actor and actor not in workers]
    kind_counts = Counter(actor.kind for actor in putters)
    # A process that puts twice makes items, unless it is one of many and puts the same thing again.
    things = (
        Counter(actor for actor, _ in {(claim.actor, identity(claim.thing)) for claim in use.puts})
        if len(putters) > 2
        else puts
    )
    makers = {actor.kind for actor in putters if things[actor] > 1 or puts[actor] > 5}
    for actor in putters:
        if actor.kind not in makers and (
            kind_counts[actor.kind] > 1 or actor.is_item or actor.parent in workers
        ):
            roles.putting_themselves.add((actor.kind, facility))
            actor.is_item = True
    _mark_items(claim.passenger for claim in use.with_passengers)


def _find_ways_of_working(journal: Journal, roles: Roles) -> None:
    """A worker that gets again at once has not yet begun its work, if that usually takes time."""
    got_at: dict[Actor | None, float | None] = {}
    at_once: list[Actor | None] = []
    later: list[Actor | None] = []
    buffers = roles.workers
    for claim in journal.claims:
        actor = claim.actor
        if claim.is_put:
            if actor in got_at and (before := got_at.pop(actor)) is not None:
                if claim.asked_at > before:
                    later.append(actor)
                elif claim.passenger is actor:
                    # It has only joined a queue of those who are busy, and its work is still to come.
                    got_at[actor] = before
        elif claim.facility in buffers:
            if actor in got_at and (before := got_at[actor]) is not None:
                (later if claim.asked_at > before else at_once).append(actor)
            got_at[actor] = claim.done_at
    times_later, times_at_once = _by_kind(later), _by_kind(at_once)
    roles.working_kinds = set(times_later)
    roles.gathering_kinds = {kind for kind, count in times_later.items() if 2 * times_at_once[kind] >= count}
    if instant_kinds := times_at_once.keys() - times_later.keys():
        for kind, first_gets in find_batchers(journal.claims, instant_kinds, buffers).items():
            roles.gathering_kinds.add(kind)
            roles.batch_starts.update(first_gets)


def _by_kind(actors: list[Actor | None]) -> Counter[str]:
    counts = Counter[str]()
    for actor, count in Counter(actors).items():
        if actor:
            counts[actor.kind] += count
    return counts
