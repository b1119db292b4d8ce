"""Any model as salabim components and resources."""

from collections.abc import Callable, Iterator
from itertools import count
from random import Random
from typing import Any

import salabim as sim

from simreel.portable.canonical import LogWriter
from simreel.portable.plan import Plan, Route, Source, Station
from simreel.portable.sampling import chooser, sampler
from simreel.portable.spec import Limits, Sink, Spec

ENGINE_ID = "salabim-26.0.8"

# An empty seed leaves Python's global generator alone; we draw from one of our own.
ENVIRONMENT = {"yieldless": False, "random_seed": "", "set_numpy_random_seed": False, "blind_animation": True}


class Servers:
    def __init__(self, station: Station, random: Random, env: sim.Environment) -> None:
        self.station = station
        self.resource = sim.Resource(station.name, station.servers or sim.inf, monitor=False, env=env)
        self.service = sampler(station.service, random)
        self.next_route = chooser(station.next, random)


class Item(sim.Component):
    def setup(self, run: "Run", number: int, source: Source, first_route: Callable[[], Route]) -> None:
        self.run, self.number, self.source, self.first_route = run, number, source, first_route

    def process(self) -> Iterator[Any]:
        run, route = self.run, self.first_route()
        run.passed[self.source.name] += 1
        run.emit(self, route.event, self.source.name if len(run.plan.sources) > 1 else None)
        while at := run.stations.get(route.to):
            if at.station.servers:
                yield self.request(at.resource)
            else:
                self.enter(at.resource.claimers())
            run.emit(self, at.station.start)
            yield run.hold(self, at.service())
            if at.station.servers:
                self.release(at.resource)
            else:
                self.leave(at.resource.claimers())
            route = at.next_route()
            run.emit(self, route.event)
        run.passed[route.to] += 1


class Arrivals(sim.Component):
    def process(self, run: "Run", source: Source) -> Iterator[Any]:
        gap, first_route = sampler(source.every, run.random), chooser(source.next, run.random)
        while True:
            yield run.hold(self, gap())
            run.item_class(
                run=run, number=next(run.numbers), source=source, first_route=first_route, env=self.env
            )


class Run:
    """A model set up in an environment. The film draws these very objects."""

    def __init__(
        self, spec: Spec, log: LogWriter, env: sim.Environment, item_class: type[Item] = Item
    ) -> None:
        self.plan, self.log, self.env, self.item_class = Plan(spec), log, env, item_class
        self.random = Random(spec.seed)
        self.numbers = count(1)
        self.stations = {name: Servers(it, self.random, env) for name, it in self.plan.stations.items()}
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
    env = sim.Environment(**ENVIRONMENT)
    env.run(till=Run(spec, log, env).plan.horizon)
    log.finish(spec.header(ENGINE_ID))
