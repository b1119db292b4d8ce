"""A program as SimPy processes and resources. docs/engines.md has the order of its steps."""

from collections import Counter, deque
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple, assert_never

import simpy
from simpy.resources.resource import Release

from simreel.portable.canonical import LogWriter
from simreel.portable.engines import process_language, source_tag
from simreel.portable.engines.limits import follow_limits
from simreel.portable.engines.simpy_resources import Pool, UnitRequest
from simreel.portable.engines.streams import FIRST_PUBLISHED, ItemStreams, StepDraws, Streams
from simreel.portable.errors import RunError
from simreel.portable.program import Change, Move, Program, Shifts, Source, Step

Process = Generator[simpy.Event, Any, None]

_NEED_STARTS_ON_GRANT = {"queue_limit", "patience", "max_visits", "shifts", "priority", "streams"}
"""With any of these, a start is logged as its request is granted: before the process resumes, a shift could
end.

Without them it is logged as the process resumes, as a SimPy user would write it.
"""


def run(program: Program, seed: int, log: LogWriter) -> None:
    """Run a program to its horizon. Raises RunError past the log's limits."""
    try:
        (process_language.run if program.schema > 1 else _run)(program, seed, log)
    except RunError as error:
        # SimPy raises a copy of what a process has raised, made from its text alone.
        raise (error.__cause__ if isinstance(error.__cause__, RunError) else error) from None


def _run(program: Program, seed: int, log: LogWriter) -> None:
    simulation = Simulation(program, seed, log)
    env = simulation.env
    for action in program.actions:
        env.timeout(action.at)  # Made at time 0, it brings the clock to exactly that time.
    for action in program.actions:
        # An action waits until nothing else is left to happen at its instant.
        while env.peek() <= action.at:
            env.step()
        for change in action.changes:
            simulation.apply(change)
    env.run(until=program.horizon)


class BlockedItem(NamedTuple):
    """An item that keeps its server until there is room in a queue."""

    item: "Item"
    onward: Move
    admitted: simpy.Event


@dataclass(slots=True)
class Station:
    """A step during a run. An action can replace its `step` and its `draws` during any wait."""

    step: Step
    draws: list[StepDraws]
    pool: "Pool[Item]"
    takes_requests: bool
    blocked: deque[BlockedItem] = field(default_factory=deque)
    """The items that wait upstream for room here."""

    def has_room(self, item: "Item") -> bool:
        """Return whether an item can join its queue. One about to free a unit here may count on that."""
        if self.step.queue_limit is None:
            return True
        free = self.pool.capacity - self.pool.count
        if item.request is not None and item.request.resource is self.pool:
            free += 1
        return len(self.pool.queue) < self.step.queue_limit + max(0, free)


class Item:
    """One item, and the process that takes it from its source to an exit."""

    __slots__ = ("id", "process", "rank", "request", "simulation", "source", "station", "streams")

    def __init__(self, simulation: "Simulation", source: int, streams: ItemStreams) -> None:
        self.simulation = simulation
        self.source = source
        self.streams = streams
        self.id = next(simulation.ids)
        self.rank = simulation.sources[source].rank
        self.station: Station | None = None
        self.request: UnitRequest[Item] | None = None
        self.process = simulation.env.process(self._life())

    def _life(self) -> Process:
        # This loop is most of a run, so what it uses is kept in local names.
        simulation = self.simulation
        source = self.source
        streams = self.streams
        env = simulation.env
        timeout = env.timeout
        emit = simulation.log.emit
        names = simulation.event_names
        first = self._divert(simulation.first_routes[source](streams), origin=source)
        self.move(first, source_tag(simulation.program, source))
        while station := self.station:
            try:
                if request := self.request:
                    if station.step.reneging and (yield from self._reneges(station, request)):
                        continue
                    yield request
                if not simulation.starts_on_grant:
                    emit(self.id, env.now, names[station.step.start_event])
                yield timeout(station.draws[source].service(streams))
                onward = station.draws[source].route(streams)
                if simulation.can_divert:
                    yield from self._move_when_there_is_room(station, onward)
                else:
                    self.move(onward)
            except simpy.Interrupt:
                pass  # A crash has put it back in the queue.

    def move(self, onward: Move, source: str | None = None) -> None:
        """Give up its unit, if it has one, and go on."""
        simulation, held = self.simulation, self.request
        if held:
            # This is what `release` does, without the slow binding that SimPy gives a subclass.
            Release(held.resource, held)
        if onward.event is not None:
            simulation.log.emit(self.id, simulation.env.now, simulation.event_names[onward.event], source)
        if onward.step is None:
            self.station = self.request = None
        else:
            station = self.station = simulation.stations[onward.step]
            if simulation.counts_visits:
                visits = self.streams.visits
                visits[onward.place] = visits.get(onward.place, 0) + 1
            self.request = station.pool.request_for(self, self.rank) if station.takes_requests else None
        if held and simulation.starts_on_grant:
            held.resource.grant()

    def emit(self, event: int) -> None:
        """Log one of its events, now."""
        self.simulation.log.emit(self.id, self.simulation.env.now, self.simulation.event_names[event])

    def log_start(self) -> None:
        """Log the start of its service where it is."""
        assert self.station
        self.emit(self.station.step.start_event)

    def interrupt(self) -> None:
        """Lose its unit, and go to the head of the queue."""
        assert self.request and self.station and self.station.step.interrupted_event is not None
        pool = self.request.resource
        pool.release(self.request)
        self.emit(self.station.step.interrupted_event)
        self.request = pool.request_for(self, next(self.simulation.ranks_ahead_of_all))
        self.process.interrupt()

    def _reneges(self, station: Station, request: "UnitRequest[Item]") -> Generator[simpy.Event, Any, bool]:
        """Wait while its patience lasts, and return whether it then left. One interrupted never does."""
        patience, reneging = station.draws[self.source].patience, station.step.reneging
        if request.triggered or request.rank < 0 or not (patience and reneging):
            return False
        yield request | self.simulation.env.timeout(patience(self.streams))
        if request.triggered:
            return False
        request.cancel()
        self.request = None
        self.move(self._divert(reneging.leave))
        self.simulation.admit_blocked(station)
        return True

    def _move_when_there_is_room(self, station: Station, wanted: Move) -> Process:
        onward = self._divert(wanted, origin=station.step.work[self.source].routes.origin)
        ahead = None if onward.step is None else self.simulation.stations[onward.step]
        if ahead and not ahead.has_room(self):
            assert station.step.blocked_event is not None
            self.emit(station.step.blocked_event)
            admitted = self.simulation.env.event()
            ahead.blocked.append(BlockedItem(self, onward, admitted))
            yield admitted
        else:
            self.move(onward)
            self.simulation.admit_blocked(station)

    def _divert(self, wanted: Move, origin: int | None = None) -> Move:
        """Return the move that it really makes. `origin` is the place whose route it drew, if it drew one."""
        simulation = self.simulation
        if not simulation.can_divert:
            return wanted
        wanted = simulation.unbound.get((origin, wanted.place)) or wanted
        return follow_limits(
            wanted,
            simulation.steps,
            self.streams.visits,
            lambda step: simulation.stations[step].has_room(self),
        )


class Simulation:
    """A program set up in an environment, at time 0."""

    def __init__(self, program: Program, seed: int, log: LogWriter) -> None:
        self.program = program
        self.log = log
        self.event_names = program.events
        self.env = simpy.Environment()
        self.streams = Streams(program, seed)
        self.ids = count(1)
        self.starts_on_grant = not _NEED_STARTS_ON_GRANT.isdisjoint(program.features)
        self.can_divert = not {"actions", "max_visits", "queue_limit"}.isdisjoint(program.features)
        self.counts_visits = program.keyed_streams or "max_visits" in program.features
        self.ranks_ahead_of_all = count(-1, -1)
        self.unbound: dict[tuple[int | None, int], Move | None] = {}
        """Where items go instead, by the two places of each route that has been unbound."""
        self._published = Counter[int]()

        has_ranks = bool(program.actions) or any(source.rank for source in program.sources)
        on_grant = Item.log_start if self.starts_on_grant else None
        self.pools = [Pool(self.env, resource, has_ranks, on_grant) for resource in program.resources]
        self.stations = [self._station(step) for step in program.steps]
        self._follow(program.sources, program.steps)
        for index, resource in enumerate(program.resources):
            if resource.shifts:
                self.env.process(self._shifts(index, resource.shifts))
        for index in range(len(program.sources)):
            self.env.process(self._arrivals(index))

    def _station(self, step: Step) -> Station:
        is_limited = self.program.resources[step.resource].units is not None
        return Station(step, [], self.pools[step.resource], takes_requests=is_limited or self.starts_on_grant)

    def _follow(self, sources: Sequence[Source], steps: Sequence[Step]) -> None:
        """Make every later draw by these sources and steps."""
        self.sources, self.steps = sources, steps
        self.first_routes = [self.streams.route(source.routes) for source in sources]
        for station, step in zip(self.stations, steps, strict=True):
            station.step, station.draws = step, self.streams.step(step)

    def _arrivals(self, index: int) -> Process:
        source = self.sources[index]
        gap = self.streams.gaps(source)
        for number in count(1):
            # A table of rates cannot change, and must keep its place in time.
            if source is not self.sources[index] and source.arrivals.kind == "every":
                source = self.sources[index]
                gap = self.streams.gaps(source)
            yield self.env.timeout(gap(number, self.env.now))
            Item(self, index, self.streams.for_item(index, number))

    def _shifts(self, resource: int, shifts: Shifts) -> Process:
        for cycles in count() if shifts.cycle else [0]:
            for shift in shifts.changes:
                start = cycles * (shifts.cycle or 0) + shift.start
                yield self.env.timeout(max(0, start - self.env.now))
                self._plan_units(resource, shifts.capacity_event, shift.units)

    def admit_blocked(self, first: Station) -> None:
        """Let in those who wait for room here.

        Each frees a unit upstream, which may make room there in turn.
        """
        may_have_room = deque([first])
        while may_have_room:
            station = may_have_room.popleft()
            while station.blocked and station.has_room(station.blocked[0].item):
                item, onward, admitted = station.blocked.popleft()
                assert item.station
                may_have_room.append(item.station)
                item.move(onward)
                admitted.succeed()

    def apply(self, change: Change) -> None:
        """Make one of an action's changes, now."""
        if change.kind == "set_param":
            self._follow(change.sources, change.steps)
        elif change.kind == "publish":
            for _ in range(change.count):
                self._published[change.source] += 1
                number = FIRST_PUBLISHED + self._published[change.source]
                Item(self, change.source, self.streams.for_item(change.source, number))
        elif change.kind == "reroute":
            self.unbound[change.origin, change.destination] = change.instead
        elif change.kind == "set_units":
            self._plan_units(change.resource, change.capacity_event, change.units)
        elif change.kind == "crash":
            self._crash(self.pools[change.resource], change.capacity_event)
        elif change.kind == "restore":
            if (pool := self.pools[change.resource]).is_down:
                pool.is_down = False
                self._plan_units(change.resource, change.capacity_event, pool.planned_units)
        else:
            assert_never(change)

    def _plan_units(self, resource: int, capacity_event: int, units: int) -> None:
        """Give a resource these units now or, if it is down, when it is restored."""
        pool = self.pools[resource]
        pool.planned_units = units
        if not pool.is_down:
            self._set_units(pool, capacity_event, units)
            pool.grant()
            for step in self.program.resources[resource].steps:
                self.admit_blocked(self.stations[step])

    def _set_units(self, pool: Pool[Item], capacity_event: int, units: int) -> None:
        pool.set_capacity(units)
        self.log.emit(0, self.env.now, self.event_names[capacity_event], units)

    def _crash(self, pool: Pool[Item], capacity_event: int) -> None:
        if pool.is_down:
            return
        pool.is_down = True
        self._set_units(pool, capacity_event, 0)
        for request in pool.users[::-1]:
            request.owner.interrupt()
        for station in self.stations:
            station.blocked = deque(
                blocked
                for blocked in station.blocked
                if blocked.item.request and blocked.item.request.triggered
            )
        for station in self.stations:
            self.admit_blocked(station)
