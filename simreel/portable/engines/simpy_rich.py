"""Priorities, finite queues, patience, retry limits, shifts, keyed streams and crashes, in SimPy."""

from collections import deque
from collections.abc import Generator
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

import simpy
from simpy.resources.resource import PriorityRequest, Request

from simreel.portable.canonical import LogWriter
from simreel.portable.engines.streams import Luck, Streams
from simreel.portable.plan import Plan, Rates, Route, Shifts, Station

Process = Generator[simpy.Event, Any, None]


class Visit(PriorityRequest):
    """An item's request for a server."""

    resource: "Servers"

    def __init__(self, servers: "Servers", item: "Item", priority: float, patient: bool = False) -> None:
        self.item, self.patient = item, patient
        super().__init__(servers, int(priority))


class Blocked(NamedTuple):
    item: "Item"
    way: Route
    admitted: simpy.Event


class Servers(simpy.PriorityResource):
    """A start is logged as its request is granted: before the process resumes, a shift could end."""

    def __init__(self, station: Station, run: "Run") -> None:
        super().__init__(run.env)
        self._capacity = float("inf") if station.servers is None else station.servers
        self.station, self.run = station, run
        self.blocked: deque[Blocked] = deque()
        self._staffed, self._down = station.servers or 0, False

    def _do_put(self, event: Request) -> None:
        super()._do_put(event)
        if event.triggered and isinstance(event, Visit) and not self.run.plain:
            event.item.emit(self.station.start)

    def grant(self) -> None:
        while self.queue and self.count < self.capacity:
            self._trigger_put(None)

    def has_room(self, holding: Visit | None) -> bool:
        """An item that is about to free a server here may count on that."""
        limit = self.station.queue_limit
        free = self.capacity - self.count + (holding is not None and holding.resource is self)
        return limit is None or len(self.queue) < limit + max(0, free)

    def follow(self, shifts: Shifts) -> Process:
        for start, servers in shifts:
            yield self._env.timeout(max(0, start - self._env.now))
            self.staff(servers)

    def staff(self, servers: int) -> None:
        """A station that is down gets these servers when it is restored."""
        self._staffed = servers
        if not self._down:
            self._set_capacity(servers)
            self.grant()
            _admit_blocked(self)

    def _set_capacity(self, servers: int) -> None:
        self._capacity = servers
        self.run.log.emit(0, self._env.now, f"{self.station.name}_servers", servers)

    def crash(self) -> None:
        if self._down:
            return
        self._down = True
        self._set_capacity(0)
        for visit in self.users[::-1]:
            assert isinstance(visit, Visit)
            visit.item.interrupt(visit)
        for ahead in self.run.stations.values():
            ahead.blocked = deque(it for it in ahead.blocked if it.item.visit and it.item.visit.triggered)
        for ahead in self.run.stations.values():
            _admit_blocked(ahead)

    def restore(self) -> None:
        if self._down:
            self._down = False
            self.staff(self._staffed)


def _admit_blocked(first: Servers | None) -> None:
    """Each item let in frees a server upstream, which may make room there in turn."""
    loosened = deque([first])
    while loosened:
        servers = loosened.popleft()
        while servers and servers.blocked and servers.has_room(servers.blocked[0].item.visit):
            item, way, admitted = servers.blocked.popleft()
            loosened.append(item.move(way))
            admitted.succeed()


class Item:
    def __init__(self, run: "Run", number: int, luck: Luck) -> None:
        self.run, self.number, self.luck = run, number, luck
        self.visit: Visit | None = None
        self.process = run.env.process(self.life())

    def emit(self, event: str, origin: str | None = None) -> None:
        self.run.log.emit(self.number, self.run.env.now, event, origin)

    def move(self, way: Route, origin: str | None = None) -> Servers | None:
        """Give up the server, if it has one, and go. Returns the station where that may have made room."""
        run, before = self.run, self.visit
        if before:
            before.resource.release(before)
        if way.event:
            self.emit(way.event, origin)
        self.visit = None
        if servers := run.stations.get(way.to):
            self.luck.visits[way.to] += 1
            self.visit = Visit(servers, self, self.luck.source.priority)
        if before and not run.plain:
            before.resource.grant()
        return before.resource if before else None

    def interrupt(self, visit: Visit) -> None:
        """Lose the server, and go to the head of its queue."""
        visit.resource.release(visit)
        self.emit(f"{visit.resource.station.name}_interrupted")
        self.visit = Visit(visit.resource, self, next(self.run.ahead_of_all), patient=True)
        self.process.interrupt()

    def divert(self, origin: str, way: Route) -> Route:
        """The way that the item really takes, in place of one of the routes from `origin`."""
        run = self.run
        way = run.unbound.get((origin, way.to), way)
        return self.luck.divert(run.plan, way, lambda it: run.stations[it.name].has_room(self.visit))

    def life(self) -> Process:
        source = self.luck.source
        self.move(self.divert(source.name, self.luck.first_route()), self.run.plan.origin(source))
        while self.visit:
            with suppress(simpy.Interrupt):
                yield from self.stay(self.visit)

    def stay(self, visit: Visit) -> Process:
        """An action can replace `servers.station` during any wait."""
        run, env, luck, servers = self.run, self.run.env, self.luck, visit.resource
        name, way_out = servers.station.name, servers.station.on_timeout
        if way_out and not visit.triggered and not visit.patient:
            yield visit | env.timeout(luck.patience(servers.station))
            if not visit.triggered:
                visit.cancel()
                self.visit = None
                self.move(self.divert("", way_out))
                _admit_blocked(servers)
                return
        if not (run.plain and servers.station.servers is None):
            yield visit
        if run.plain:
            self.emit(servers.station.start)
        yield env.timeout(luck.service(servers.station))
        way = self.divert(name, luck.route(servers.station))
        if (ahead := run.stations.get(way.to)) and not ahead.has_room(visit):
            self.emit(f"{name}_blocked")
            ahead.blocked.append(Blocked(self, way, admitted := env.event()))
            yield admitted
        else:
            _admit_blocked(self.move(way))


class Run:
    def __init__(
        self, plan: Plan, streams: Streams, env: simpy.Environment, log: LogWriter, plain: bool
    ) -> None:
        """A `plain` run keeps the order of `simpy_engine`'s own, so that an action cannot change its past."""
        self.streams, self.env, self.log, self.plain = streams, env, log, plain
        self.stations = {name: Servers(station, self) for name, station in plan.stations.items()}
        self.numbers = count(1)
        self.ahead_of_all = count(min(int(source.priority) for source in plan.sources) - 1, -1)
        self.unbound: dict[tuple[str, str], Route] = {}
        self.become(plan)
        for servers in self.stations.values():
            if servers.station.shifts:
                env.process(servers.follow(servers.station.shifts))
        for source in plan.sources:
            env.process(self._arrivals(source.name))

    def become(self, plan: Plan) -> None:
        """Make every later draw by this plan."""
        self.plan, self._sources = plan, {source.name: source for source in plan.sources}
        for name, station in plan.stations.items():
            self.stations[name].station = station

    def admit(self, source: str, number: int) -> None:
        Item(self, next(self.numbers), Luck(self.streams, self._sources[source], number))

    def _arrivals(self, name: str) -> Process:
        source = self._sources[name]
        gap = self.streams.gaps(source)
        for made in count(1):
            if source is not self._sources[name] and not isinstance(source.arrivals, Rates):
                gap = self.streams.gaps(source := self._sources[name])
            yield self.env.timeout(gap(made, self.env.now))
            self.admit(name, made)
