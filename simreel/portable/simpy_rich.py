"""Priorities, finite queues, patience, retry limits, shifts and keyed streams, in SimPy."""

from collections import deque
from collections.abc import Generator
from itertools import count
from typing import Any, NamedTuple

import simpy
from simpy.resources.resource import PriorityRequest, Request

from simreel.portable.canonical import LogWriter
from simreel.portable.plan import Plan, Route, Shifts, Source, Station
from simreel.portable.streams import Luck, Streams

Process = Generator[simpy.Event, Any, None]


class Visit(PriorityRequest):
    """An item's request for a server."""

    resource: "Servers"

    def __init__(self, servers: "Servers", number: int, priority: float) -> None:
        self.number = number
        super().__init__(servers, int(priority))


class Blocked(NamedTuple):
    item: "Item"
    way: Route
    admitted: simpy.Event


class Servers(simpy.PriorityResource):
    """A start is logged as its request is granted: before the process resumes, a shift could end."""

    def __init__(self, station: Station, env: simpy.Environment, log: LogWriter) -> None:
        super().__init__(env)
        self._capacity = float("inf") if station.servers is None else station.servers
        self.station, self.log = station, log
        self.blocked: deque[Blocked] = deque()

    def _do_put(self, event: Request) -> None:
        super()._do_put(event)
        if event.triggered and isinstance(event, Visit):
            self.log.emit(event.number, self._env.now, self.station.start)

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
            self._capacity = servers
            self.log.emit(0, self._env.now, f"{self.station.name}_servers", servers)
            self.grant()
            _admit_blocked(self)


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

    def move(self, way: Route, origin: str | None = None) -> Servers | None:
        """Give up the server, if it has one, and go. Returns the station where that may have made room."""
        run, before = self.run, self.visit
        if before:
            before.resource.release(before)
        if way.event:
            run.log.emit(self.number, run.env.now, way.event, origin)
        self.visit = None
        if servers := run.stations.get(way.to):
            self.luck.visits[way.to] += 1
            self.visit = Visit(servers, self.number, self.luck.source.priority)
        if before:
            before.resource.grant()
        return before.resource if before else None

    def divert(self, way: Route) -> Route:
        return self.luck.divert(
            self.run.plan, way, lambda it: self.run.stations[it.name].has_room(self.visit)
        )

    def life(self) -> Process:
        run, env, luck = self.run, self.run.env, self.luck
        self.move(self.divert(luck.first_route()), run.plan.origin(luck.source))
        while visit := self.visit:
            station = visit.resource.station
            if station.on_timeout and not visit.triggered:
                yield visit | env.timeout(luck.patience(station))
                if not visit.triggered:
                    visit.cancel()
                    self.visit = None
                    self.move(self.divert(station.on_timeout))
                    _admit_blocked(visit.resource)
                    continue
            yield visit
            yield env.timeout(luck.service(station))
            way = self.divert(luck.route(station))
            if (ahead := run.stations.get(way.to)) and not ahead.has_room(visit):
                run.log.emit(self.number, env.now, f"{station.name}_blocked")
                ahead.blocked.append(Blocked(self, way, admitted := env.event()))
                yield admitted
            else:
                _admit_blocked(self.move(way))


class Run:
    def __init__(self, plan: Plan, streams: Streams, env: simpy.Environment, log: LogWriter) -> None:
        self.plan, self.streams, self.env, self.log = plan, streams, env, log
        self.stations = {name: Servers(station, env, log) for name, station in plan.stations.items()}
        self.numbers = count(1)

    def arrivals(self, source: Source) -> Process:
        gap = self.streams.gaps(source)
        for made in count(1):
            yield self.env.timeout(gap(made, self.env.now))
            self.env.process(Item(self, next(self.numbers), Luck(self.streams, source, made)).life())


def set_up(plan: Plan, streams: Streams, env: simpy.Environment, log: LogWriter) -> None:
    run = Run(plan, streams, env, log)
    for servers in run.stations.values():
        if servers.station.shifts:
            env.process(servers.follow(servers.station.shifts))
    for source in plan.sources:
        env.process(run.arrivals(source))
