"""A program as salabim components and resources."""

import threading
from collections.abc import Generator, Iterator
from itertools import count
from typing import Any

import salabim as sim

from simreel.portable.canonical import LogWriter
from simreel.portable.engines import source_tag
from simreel.portable.engines.limits import follow_limits
from simreel.portable.engines.streams import ItemStreams, Streams
from simreel.portable.program import Move, Program

# An empty seed leaves Python's global generator alone; we draw from one of our own.
ENVIRONMENT = {"yieldless": False, "random_seed": "", "set_numpy_random_seed": False, "blind_animation": True}
ONE_AT_A_TIME = threading.Lock()
"""salabim keeps the latest environment in a global, so two threads would spoil each other's runs."""


class Item(sim.Component):
    """One item, from its source to an exit."""

    def setup(self, simulation: "Simulation", number: int, source: int, streams: ItemStreams) -> None:
        """Take the arguments that salabim passes on from the constructor."""
        self.simulation = simulation
        self.number = number
        self.source = source
        self.streams = streams
        self.rank = simulation.program.sources[source].rank

    def process(self) -> Iterator[Any]:
        """Yield what it waits for at each station on its way."""
        simulation = self.simulation
        visits = self.streams.visits
        simulation.totals[self.source] += 1
        move = self._divert(simulation.first_routes[self.source](self.streams))
        simulation.emit(self, move.event, source_tag(simulation.program, self.source))
        while move.step is not None:
            visits[move.place] = visits.get(move.place, 0) + 1
            move = yield from self._visit(move.step)
            simulation.emit(self, move.event)
        simulation.totals[move.place] += 1

    def _divert(self, wanted: Move) -> Move:
        return follow_limits(wanted, self.simulation.program.steps, self.streams.visits, lambda step: True)

    def _visit(self, index: int) -> Generator[Any, None, Move]:
        """Queue and be served at a step, and return the move on from it."""
        simulation, program = self.simulation, self.simulation.program
        step, draws = program.steps[index], simulation.draws[index][self.source]
        servers, is_unlimited = (
            simulation.resources[step.resource],
            program.resources[step.resource].units is None,
        )
        if is_unlimited:
            self.enter(servers.claimers())
        elif self not in servers.claimers():
            deadline = self.env.now() + draws.patience(self.streams) if draws.patience else sim.inf
            fail_at = deadline if deadline < program.horizon else sim.inf
            yield self.request((servers, 1, self.rank), fail_at=fail_at)
            if step.reneging and self.failed():
                return self._divert(step.reneging.leave)
        simulation.emit(self, step.start_event)
        yield simulation.hold(self, draws.service(self.streams))
        onward, first = self._divert(draws.route(self.streams)), servers.requesters().head()
        if is_unlimited:
            self.leave(servers.claimers())
        # A release hands the server on at once, so an item that comes straight back ahead of all keeps it.
        elif not (onward.step == index and first and self.rank < first.rank):
            self.release(servers)
        return onward


class Arrivals(sim.Component):
    """The process that makes one source's items."""

    def process(self, simulation: "Simulation", source: int) -> Iterator[Any]:
        """Yield each gap between arrivals, and make an item after it."""
        gap = simulation.streams.gaps(simulation.program.sources[source])
        for made in count(1):
            yield simulation.hold(self, gap(made, self.env.now()))
            streams, number = simulation.streams.for_item(source, made), next(simulation.numbers)
            simulation.item_class(
                simulation=simulation, number=number, source=source, streams=streams, env=self.env
            )


class Simulation:
    """A program set up in an environment. The film draws these very objects."""

    def __init__(
        self, program: Program, seed: int, log: LogWriter, env: sim.Environment, item_class: type[Item] = Item
    ) -> None:
        self.program, self.log, self.env, self.item_class = program, log, env, item_class
        self.streams, self.numbers = Streams(program, seed), count(1)
        self.first_routes = [self.streams.route(source.routes) for source in program.sources]
        self.draws = [self.streams.step(step) for step in program.steps]
        self.resources = [
            sim.Resource(resource.name, resource.units or sim.inf, monitor=False, env=env)
            for resource in program.resources
        ]
        sources, first_exit = len(program.sources), len(program.sources) + len(program.steps)
        self.totals = dict.fromkeys([*range(sources), *range(first_exit, len(program.places))], 0)
        """The items made by each source and taken by each exit, by its place."""
        for source in range(sources):
            Arrivals(simulation=self, source=source, env=env)

    def emit(self, item: Item, event: int | None, source: str | None = None) -> None:
        """Log an item's event now, unless its move is a silent one."""
        if event is not None:
            self.log.emit(item.number, self.env.now(), self.program.events[event], source)

    def hold(self, component: sim.Component, duration: float) -> Any:
        """Return what a component yields to wait. salabim runs up to its end, and a log stops before it."""
        if self.env.now() + duration < self.program.horizon:
            return component.hold(duration)
        return component.passivate()


def run(program: Program, seed: int, log: LogWriter) -> None:
    """Run a program to its horizon. Raises RunError past the log's limits."""
    with ONE_AT_A_TIME:
        env = sim.Environment(**ENVIRONMENT)
        Simulation(program, seed, log, env)
        env.run(till=program.horizon)
