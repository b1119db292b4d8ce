"""Any model as salabim components and resources."""

import threading
from collections.abc import Generator, Iterator
from itertools import count
from typing import Any

import salabim as sim

from simreel.portable.canonical import LogWriter
from simreel.portable.engines.streams import Luck, Streams
from simreel.portable.plan import Plan, Route, Source, Station
from simreel.portable.spec import Limits, Sink, Spec

ENGINE_ID = "salabim-26.0.8"

# An empty seed leaves Python's global generator alone; we draw from one of our own.
ENVIRONMENT = {"yieldless": False, "random_seed": "", "set_numpy_random_seed": False, "blind_animation": True}
ONE_AT_A_TIME = threading.Lock()
"""salabim keeps the latest environment in a global, so two threads would spoil each other's runs."""


class Item(sim.Component):
    def setup(self, run: "Run", number: int, luck: Luck) -> None:
        self.run, self.number, self.luck = run, number, luck

    def process(self) -> Iterator[Any]:
        run, luck = self.run, self.luck
        run.passed[luck.source.name] += 1
        way = luck.divert(run.plan, luck.first_route())
        run.emit(self, way.event, run.plan.origin(luck.source))
        while station := run.plan.stations.get(way.to):
            luck.visits[way.to] += 1
            way = yield from self.visit(station, run.resources[way.to])
            run.emit(self, way.event)
        run.passed[way.to] += 1

    def visit(self, station: Station, servers: sim.Resource) -> Generator[Any, None, Route]:
        """Returns the way on."""
        run, luck = self.run, self.luck
        if not station.servers:
            self.enter(servers.claimers())
        elif self not in servers.claimers():
            deadline = self.env.now() + luck.patience(station) if station.patience else sim.inf
            fail_at = deadline if deadline < run.plan.horizon else sim.inf
            yield self.request((servers, 1, luck.source.priority), fail_at=fail_at)
            if station.on_timeout and self.failed():
                return luck.divert(run.plan, station.on_timeout)
        run.emit(self, station.start)
        yield run.hold(self, luck.service(station))
        way, first = luck.divert(run.plan, luck.route(station)), servers.requesters().head()
        if not station.servers:
            self.leave(servers.claimers())
        # A release hands the server on at once, so an item that comes straight back ahead of all keeps it.
        elif not (way.to == station.name and first and luck.source.priority < first.luck.source.priority):
            self.release(servers)
        return way


class Arrivals(sim.Component):
    def process(self, run: "Run", source: Source) -> Iterator[Any]:
        gap = run.streams.gaps(source)
        for made in count(1):
            yield run.hold(self, gap(made, self.env.now()))
            run.item_class(
                run=run, number=next(run.numbers), luck=Luck(run.streams, source, made), env=self.env
            )


class Run:
    """A model set up in an environment. The film draws these very objects."""

    def __init__(
        self, spec: Spec, log: LogWriter, env: sim.Environment, item_class: type[Item] = Item
    ) -> None:
        self.plan, self.log, self.env, self.item_class = Plan(spec), log, env, item_class
        self.streams = Streams(self.plan, spec.seed)
        self.numbers = count(1)
        self.resources = {
            name: sim.Resource(name, it.servers or sim.inf, monitor=False, env=env)
            for name, it in self.plan.stations.items()
        }
        self.passed = dict.fromkeys([*(it.name for it in self.plan.sources), *self.plan.exits], 0)
        """Items made by each source and taken by each exit."""
        for source in self.plan.sources:
            Arrivals(run=self, source=source, env=env)

    def emit(self, item: Item, event: str | None, source: str | None = None) -> None:
        if event:
            self.log.emit(item.number, self.env.now(), event, source)

    def hold(self, component: sim.Component, duration: float) -> Any:
        """salabim runs up to and including its end, and a log stops short of the horizon."""
        if self.env.now() + duration < self.plan.horizon:
            return component.hold(duration)
        return component.passivate()


def run(spec: Spec, sink: Sink, limits: Limits) -> None:
    log = LogWriter(sink, limits)
    with ONE_AT_A_TIME:
        env = sim.Environment(**ENVIRONMENT)
        env.run(till=Run(spec, log, env).plan.horizon)
    log.finish(spec.header(ENGINE_ID))
