"""What items did at pools, buffers and stocks."""

from collections import defaultdict, deque
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from simreel.portable.errors import Problem
from simreel.portable.trace import journal as entry
from simreel.portable.trace.journal import Actor, Claim, Facility, Journal, Look
from simreel.portable.trace.reading.batches import tops_up_a_batch
from simreel.portable.trace.reading.buffers import Buffer, name_early_exits
from simreel.portable.trace.reading.levels import level_warnings
from simreel.portable.trace.reading.moves import Findings, Handler, Item, Reader
from simreel.portable.trace.reading.polling import find_polls, unseen_sleep_warnings
from simreel.portable.trace.reading.rests import REST_HINT, Rests
from simreel.portable.trace.recorder import Recorder
from simreel.portable.trace.records_to_events import Action
from simreel.portable.trace.script_objects import identity
from simreel.portable.wording import listed

_SLACK = 1e-12
"""The share of a time by which adding and subtracting may have moved it."""
_ASSEMBLY_HINT = "to count only the products, keep the other parts in a `Container`"
_MERGE_HINT = "they leave by a `merged at` exit and count as lost, so that only products are completed"


class _Lingering(NamedTuple):
    """An item whose process ended some time after its last service."""

    item: Item
    served_at: float
    started_at: float
    ended_at: float


class StoreReader(Reader):
    """Reads gets and puts too. A worker's `loads` are the gets whose items it is serving."""

    def __init__(self, journal: Journal, findings: Findings) -> None:
        super().__init__(journal, findings)
        roles = findings.roles
        workers = {worker for crew in roles.workers.values() for worker in crew}
        for worker in workers:
            worker.loads = []
        self._worker_kinds = {worker.kind for worker in workers}
        self._item_kinds = {actor.kind for actor in journal.actors if actor.is_item} if workers else set()
        for facility, role in roles.of.items():
            if role in ("buffer", "waiting place"):
                facility.buffer = Buffer(roles.workers.get(facility))
        self._passed_from: dict[Claim, Claim] = {}
        """For a worker's put that is not yet done, the get whose item it passes on."""
        self._returns = {
            claim: taken for pool in roles.pools.values() for claim, taken in pool.returns.items()
        }
        self._lingering = defaultdict[str, list[_Lingering]](list)
        self._timer_kinds: set[str] = set()
        self._polls = find_polls(journal, workers)
        self._rests = Rests(workers, self.assumptions)
        self._first_pauses = self._rests.first_pauses
        self._supplied_at: dict[Actor | None, float] = {}
        """When each worker last had something else that it had asked for."""
        self._woken_with_loads: list[Claim] = []
        """The gets that workers made on waking, before they were seen to finish with their last items."""
        self._saw_more_at: dict[Actor, float] = {}
        """When each worker ended a service by looking, and saw things waiting. It should get one at once."""
        self._tops_up = cache(tops_up_a_batch)
        self._topping_up_at: dict[Actor, float] = {}
        """When each worker last began to add to the things that it holds, which it has not finished with."""
        self._handed_on: dict[Actor, Claim] = {}
        """The load that each worker last gave to a new process."""
        self._merges: dict[str, Action] = {}
        """The exits of things that became parts of others, by their names."""

    def handlers(self) -> dict[int, Handler]:
        """Return the method that takes each kind of entry."""
        handlers = super().handlers() | {
            entry.GET: self._get,
            entry.GOT: self._got,
            entry.PUT: self._put,
            entry.STORED: self._store,
            entry.CANCEL: self._cancel,
        }
        if not self._worker_kinds:
            return handlers
        return handlers | {
            entry.SPAWN: self._spawn_with_load,
            entry.END: self._end_with_loads,
            entry.REST: self._finish_loads,
            entry.NEXT: lambda t, subject: self._go_on_to_next(t, *subject),
            entry.GRANT: self._grant_with_load,
            entry.LOOK: self._look,
            entry.LOOP_TEST: self._look,
            entry.WAKE: self._wake,
            entry.DROPPED: self._drop,
        }

    def read(self) -> Recorder:
        """Return the records.

        A process that puts itself in a buffer may go on after its service, either to do more or because it is
        only a timer for its patience. Timers show themselves by ending during a service, or all at one age.
        """
        log = super().read()
        # The run may end in the pause of a worker that never takes time over a thing.
        for worker in self._rests.only_resting():
            if worker.loads and worker not in self._supplied_at:
                self._finish_loads(worker.loads[-1].done_at, worker)
        self.assumptions.update(name_early_exits(log, self.labels))
        for kind, ends in self._lingering.items():
            ages = {round(end.ended_at - end.started_at, 6) for end in ends}
            delays = {round(end.ended_at - end.served_at, 6) for end in ends}
            is_timer = kind in self._timer_kinds or len(ages) == 1 < len(delays)
            for end in ends:
                self.records.append(
                    (end.served_at if is_timer else end.ended_at, end.item.number, end.item.ending)
                )
        return log

    def warnings(self) -> Iterator[Problem]:
        """Yield what was assumed, and what could not be shown."""
        yield from level_warnings(self.journal, self.roles, self.labels)
        yield from unseen_sleep_warnings(self.journal, self._woken_with_loads)
        yield from super().warnings()

    def _takes_a_server(self, claim: Claim) -> bool:
        if pool := self.roles.pools.get(claim.facility):
            is_itself = claim.actor and claim.passenger is claim.actor
            return claim.is_put == pool.takes_by_putting and not is_itself
        return not claim.is_put and self.roles.of[claim.facility] == "counter"

    def _get(self, t: float, claim: Claim) -> None:
        if claim.facility.buffer is None:
            if self._takes_a_server(claim):
                self.request(t, claim)
        elif (actor := claim.actor) is not None and actor.loads is not None:
            if self._topping_up_at and self._topping_up_at.get(actor) == t:
                return
            if actor.loads and claim in self.roles.batch_starts:
                self._finish_loads(t, actor)
            elif actor.loads:
                if actor.loads[-1].facility is not claim.facility:
                    self._check_for_assembly(t, actor, claim.facility)
                if claim in self.journal.cut_off:
                    message = (
                        f"an item counts as completed when `{actor.kind}` is interrupted and gets the next"
                    )
                    self.warn(message, actor.kind, REST_HINT)
                if claim.pause == entry.ASLEEP:
                    self._woken_with_loads.append(claim)
            if self._saw_more_at and self._saw_more_at.pop(actor, t) != t:
                message = f"`{actor.kind}` has finished with an item as soon as it looks at its buffer again"
                self.assume(message, actor.kind, REST_HINT)
            if actor.loads or actor not in self._first_pauses:
                self._go_on_to_next(t, actor, claim.pause, claim.facility)

    def _check_for_assembly(self, t: float, worker: Actor, buffer: Facility) -> None:
        load = worker.loads[-1]
        if load.done_at == t and self._handed_on.get(worker) is not load:
            names = listed(sorted(f"`{self.labels[each]}`" for each in (load.facility, buffer)))
            message = f"`{worker.kind}` takes from both {names} for one job, and each thing counts as an item"
            self.warn(message, worker.kind, _ASSEMBLY_HINT)

    def _got(self, t: float, claim: Claim) -> None:
        buffer = claim.facility.buffer
        if buffer is None:
            self._fulfil(t, claim)
            return
        key = identity(claim.thing)
        item = buffer.contents.get(key)
        if type(item) is Item:
            del buffer.contents[key]
        else:
            item = self._take_out(t, claim)
        station = self.stations[claim.facility]
        if buffer.workers is None:
            self.records.append((t, item.number, station.serve))
            self.records.append((t, item.number, station.finish))
            self.let_go(t, item)
        elif (actor := claim.actor) is not None and actor in buffer.workers:
            self.records.append((t, item.number, station.serve))
            claim.item = item
            item.load = claim
            actor.loads.append(claim)
        else:
            self.records.append((t, item.number, station.renege))
            self.let_go(t, item)

    def _take_out(self, t: float, get: Claim) -> Item:
        contents: dict[int, Item | deque[Item]] = get.facility.buffer.contents
        key = identity(get.thing)
        if key not in contents:
            # A store of the author's own may give out something other than what went in.
            if not contents:
                item = self.new_item(t, self.labels[get.facility])
                item.holds += 1
                self.records.append((t, item.number, self.stations[get.facility].queue))
                return item
            key = next(iter(contents))
        held = contents[key]
        if isinstance(held, Item):
            del contents[key]
            return held
        if len(held) == 1:
            del contents[key]
        return held.popleft()

    def _fulfil(self, t: float, claim: Claim) -> None:
        """Take a get or a put that has been done at a pool, a counter or a level."""
        facility = claim.facility
        if claim.actor and claim.actor.loads:
            self._supplied_at[claim.actor] = t
        if claim.level_after is not None:
            self.set_level(t, (facility, claim.level_after))
        if claim in self._returns:
            for taken in self._returns[claim]:
                (self.preempt if claim in self.journal.cut_off else self.release)(t, taken)
                if taken.facility is not facility:
                    self._resize(t, taken.facility, -taken.amount)
        elif self._takes_a_server(claim):
            self.grant(t, claim)
            if facility not in self.roles.pools:
                self.release(t, claim)
        elif facility in self.roles.pools and t > facility.created_at:
            self._resize(t, facility, claim.amount)
        elif claim in self._passed_from:
            load = self._passed_from.pop(claim)
            if load.item.holds == 1 and load.item.ending is self._leaving:
                load.item.ending = load.facility.buffer.endings[facility]
            self._end_service(t, load)

    def _resize(self, t: float, pool: Facility, change: float) -> None:
        station = self.stations[pool]
        if station.size is not None:
            station.size += change
            station.note_servers(t)

    def _put(self, t: float, claim: Claim) -> None:
        actor = claim.actor
        if claim.facility.buffer is not None:
            may_pass_on = claim.passenger is not None or (actor is not None and actor.loads)
            load = (_same_load(claim) or self._load_made_into(t, claim)) if may_pass_on else None
            if load is None:
                item = claim.item = self._item_for(t, claim)
                item.holds += 1
                item.served_at = None
                return
        elif self._takes_a_server(claim):
            self.request(t, claim)
            return
        elif self.roles.of[claim.facility] == "pool" or not (load := _same_load(claim)):
            return
        item = claim.item = load.item
        _unload(load)
        self._passed_from[claim] = load
        if actor is not None:
            actor.latest_put = claim
        if claim.done_at != t:
            self.records.append((t, item.number, self.stations[load.facility].hold))

    def _load_made_into(self, t: float, put: Claim) -> Claim | None:
        """Return the load that a new thing stands for. What is made of several goes on as the first."""
        actor = put.actor
        if not (actor and actor.loads) or (put.passenger and put.passenger.item):
            return None
        first: Claim = actor.loads[0]
        for used_up in actor.loads[1:]:
            self._use_up(t, actor, used_up, first.item)
        if put.passenger:
            self.bind(put.passenger, first.item)
        return first

    def _use_up(self, t: float, worker: Actor, load: Claim, product: Item) -> None:
        """Take the end of a thing that has become part of another. It leaves by an exit of its own."""
        if load.item is not product:
            name = f"merged at {self.labels[load.facility]}"
            if name not in self._merges:
                exit = self.log.place("exit", name)
                exit.used_up_at = self.stations[load.facility].place
                self._merges[name] = self.log.action("exit", exit)
            if load.item.holds == 1 and load.item.ending is self._leaving:
                load.item.ending = self._merges[name]
        message = (
            f"where `{worker.kind}` makes one thing of several, the first goes on and the rest are used up"
        )
        self.warn(message, worker.kind, _MERGE_HINT)
        self._finish(t, load)

    def _item_for(self, t: float, put: Claim) -> Item:
        """Return the item that a put stands for, when no worker passes it on."""
        actor = put.actor
        if put.passenger:
            return self.item_of(t, put.passenger)
        if actor is None:
            return self.new_item(t, "there at the start")
        if (actor.kind, put.facility) in self.roles.putting_themselves:
            return self.item_of(t, actor)
        before, actor.latest_put = actor.latest_put, put
        if before is not None and (before.asked_at == t or before.done_at == t):
            return self._item_put_again(actor, before, put) or self.new_item(t, actor.kind)
        return self.new_item(t, actor.kind)

    def _item_put_again(self, actor: Actor, before: Claim, put: Claim) -> Item | None:
        """Return the item of the put that an actor has only just made, if this one is for that item too."""
        kind, is_a_worker = actor.kind, actor.loads is not None
        item: Item = before.item
        if put.facility is not before.facility and put.thing is before.thing and item.holds:
            # Two words or numbers may be the same object by chance, but a worker has only the one item.
            if is_a_worker or not isinstance(put.thing, str | int | float | None):
                self.assume(f"a thing that `{kind}` puts in several stores at once is one item", kind)
                return item
            self.assume(f"a value that `{kind}` puts in several stores at once is an item in each", kind)
        elif is_a_worker:
            self.assume(f"where `{kind}` makes several things of one, all but the first are new items", kind)
        return None

    def _store(self, t: float, claim: Claim) -> None:
        if claim.facility.buffer is None:
            self._fulfil(t, claim)
            return
        item = claim.item
        if claim in self._passed_from:
            origin = self._passed_from.pop(claim).facility
            origin.buffer.passes_to.add(claim.facility)
            self.records.append((t, item.number, self.stations[origin].finish))
        self.records.append((t, item.number, self.stations[claim.facility].queue))
        contents, key = claim.facility.buffer.contents, identity(claim.thing)
        if key not in contents:
            contents[key] = item
        elif isinstance(held := contents[key], Item):
            contents[key] = deque([held, item])
        else:
            held.append(item)

    def _cancel(self, t: float, claim: Claim) -> None:
        if (load := self._passed_from.pop(claim, None)) and load.actor:
            load.actor.loads.append(load)
            load.item.load = load
        elif claim.facility.buffer is None:
            self.withdraw(t, claim)
        elif claim.is_put:
            claim.item.ending = self.stations[claim.facility].balk
            self.let_go(t, claim.item)

    def _finish(self, t: float, load: Claim) -> None:
        _unload(load)
        self._end_service(t, load)

    def _end_service(self, t: float, load: Claim) -> None:
        item = load.item
        self.records.append((t, item.number, self.stations[load.facility].finish))
        item.served_at = t
        item.has_been_served = True
        self.let_go(t, item)

    def _finish_loads(self, t: float, actor: Actor) -> None:
        """Take a worker's finishing with the things that it has not put anywhere."""
        while actor.loads:
            load = actor.loads[0]
            item, buffer = load.item, load.facility.buffer
            if item.holds > 1:
                if self._handed_on.get(actor) is load:
                    buffer.passes_to.add(None)
            elif item.ending is self._leaving:
                item.ending = buffer.endings[None]
            _unload(load)
            self._end_service(t, load)

    def _grant_with_load(self, t: float, claim: Claim) -> None:
        if claim.actor and claim.actor.loads:
            self._supplied_at[claim.actor] = t
        self.grant(t, claim)

    def _look(self, t: float, look: Look) -> None:
        actor = look.actor
        if actor.loads and look.site not in self._polls and self._tops_up(look.site):
            self._topping_up_at[actor] = t
        if look.site not in self._polls or (actor.loads and actor.loads[-1].done_at == t):
            return
        if actor.loads and look.content and look.facility is actor.loads[-1].facility:
            self._saw_more_at[actor] = t
        self._go_on_to_next(t, actor, look.pause, look)

    def _go_on_to_next(
        self, t: float, actor: Actor, pause: float, turn: Facility | Look | None = None
    ) -> None:
        """Take a worker's turning to its buffer, or its look at it, after a pause of this length."""
        if not actor.loads:
            if actor.loads is not None and actor not in self._first_pauses:
                self._rests.note_first_turn(t, actor, pause)
            return
        got_at = actor.loads[-1].done_at
        if got_at == t and actor.kind in self.roles.gathering_kinds:
            return
        began_at = t - pause - _SLACK * t
        follows_work = began_at > got_at and began_at > self._supplied_at.get(actor, 0)
        may_be_rest = pause > 0 and (follows_work or actor in self._rests.early_pausers)
        if may_be_rest and self._rests.is_rest(actor, pause, turn, follows_work):
            t = t - pause if follows_work else max(got_at, self._supplied_at.get(actor, 0))
        self._finish_loads(t, actor)

    def _spawn_with_load(self, t: float, actor: Actor) -> None:
        """A worker may hand its item to a new process, and it may do nothing else."""
        parent = actor.parent
        if parent and parent.loads and actor.kind not in self._worker_kinds and not actor.is_downtime:
            if _is_a_step_or_a_product(actor, parent):
                return
            if actor.kind in self._item_kinds or parent.kind not in self.roles.working_kinds:
                self.bind(actor, parent.loads[-1].item)
                self._handed_on[parent] = parent.loads[-1]
        else:
            self.spawn(t, actor)

    def _end_with_loads(self, t: float, actor: Actor) -> None:
        self._finish_loads(t, actor)
        item = actor.item
        if item and not actor.is_gone and not (actor.parent and actor.parent.loads is not None):
            if item.load and item.load.done_at != t:
                self._timer_kinds.add(actor.kind)
            if item.holds == 1 and item.served_at is not None and item.served_at < t:
                item.holds, actor.is_gone = 0, True
                # Its process may have held another server until after that service.
                served_at = max(item.served_at, item.let_go_at)
                self._lingering[actor.kind].append(_Lingering(item, served_at, actor.started_at, t))
        self.end(t, actor)

    def _wake(self, t: float, actor: Actor) -> None:
        """A salabim component is woken when its service ends, or else as it starts, to stop its waiting."""
        if actor.item and (load := actor.item.load) and load.done_at != t:
            self._finish(t, load)

    def _drop(self, t: float, subject: tuple[Actor, Facility]) -> None:
        actor, facility = subject
        for load in actor.loads or ():
            load.item.ending = self.station(t, facility).balk


def _is_a_step_or_a_product(actor: Actor, worker: Actor) -> bool:
    """Return whether a worker only waits for what it starts, or makes it of several salabim components."""
    if actor.is_part:
        return True
    loads: list[Claim] = worker.loads
    return len(loads) > 1 and loads[0].passenger is not None and actor.ended_at == actor.started_at


def _unload(load: Claim) -> None:
    """Take an item from one worker. Others may have it too, if it was put in several buffers."""
    assert load.actor
    load.actor.loads.remove(load)
    if load.item.load is load:
        load.item.load = None


def _same_load(put: Claim) -> Claim | None:
    """Return the load that is the very thing being put."""
    carrier = put.actor
    if put.passenger and (item := put.passenger.item):
        carrier = item.load and item.load.actor
    if carrier and carrier.loads and put.facility.kind != "container":
        loads: list[Claim] = carrier.loads
        for load in loads:
            if load.thing is put.thing:
                return load
    return None
