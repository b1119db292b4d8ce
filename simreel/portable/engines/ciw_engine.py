"""A program as a Ciw network: a customer class for each source, and a node for each station."""

from functools import partial
from typing import Any

import ciw

from simreel.portable.canonical import LogWriter
from simreel.portable.engines import source_tag
from simreel.portable.engines.ciw_randomness import own_generator
from simreel.portable.engines.sampling import choose, log_moments, shape_and_scale
from simreel.portable.program import Distribution, Move, Program, Source


def _distribution(time: Distribution) -> Any:
    # JSON writes a whole number without a point, and Ciw tells its times by their type.
    match time.kind, [float(argument) for argument in time.args]:
        case "fixed", (value,):
            return ciw.dists.Deterministic(value)
        case "exponential", (mean,):
            return ciw.dists.Exponential(1 / mean)
        case "uniform" | "triangular", (low, *_, high) if low == high:
            return ciw.dists.Deterministic(low)
        case "lognormal", (mean, sd):
            return ciw.dists.Lognormal(*log_moments(mean, sd))
        case "gamma", (mean, sd):
            return ciw.dists.Gamma(*shape_and_scale(mean, sd))
        case "weibull", (shape, scale):
            return ciw.dists.Weibull(scale, shape)
        case "empirical", values:
            return ciw.dists.Empirical(list(values))
        case kind, args:
            return getattr(ciw.dists, kind.title())(*args)


def _arrivals(source: Source, horizon: float) -> Any:
    if source.arrivals.kind == "every":
        return _distribution(source.arrivals.gap)
    assert source.arrivals.kind == "rates"
    rates = source.arrivals.rates
    ends = [rates.step * (index + 1) for index in range(len(rates.arrivals))]
    return ciw.dists.PoissonIntervals([expected / rates.step for expected in rates.arrivals], ends, horizon)


def _send(simulation: Any, customer: Any, move: Move) -> Any:
    """Return the node that a move leads to, past any full queues.

    The customer keeps the move, for the log.
    """
    while move.step is not None:
        node = simulation.transitive_nodes[move.step]
        if not node.step.balking or node.number_of_individuals < node.node_capacity:
            customer.move = move
            return node
        move = node.step.balking
    customer.move = move
    return simulation.nodes[-1]


def _emit(simulation: Any, customer: Any, event: int, source: str | None = None) -> None:
    name = simulation.program.events[event]
    simulation.log.emit(customer.id_number, float(simulation.current_time), name, source)


class _Router(ciw.routing.NodeRouting):
    def next_node(self, customer: Any) -> Any:
        routes = self.node.step.work[self.simulation.source_of_class[customer.customer_class]].routes
        return _send(self.simulation, customer, choose(routes, self.simulation.uniform))

    def next_node_for_jockeying(self, customer: Any) -> Any:
        node = _send(self.simulation, customer, self.node.step.reneging.leave)
        _emit(self.simulation, customer, customer.move.event)
        return node


class _Entrance(ciw.ArrivalNode):
    """Every class arrives at the first node in name, and takes its source's route from here."""

    def release_individual(self, _: Any, customer: Any) -> None:
        simulation = self.simulation
        source = simulation.source_of_class[customer.customer_class]
        node = _send(
            simulation, customer, choose(simulation.program.sources[source].routes, simulation.uniform)
        )
        _emit(simulation, customer, customer.move.event, source_tag(simulation.program, source))
        self.send_individual(node, customer)


class _Node(ciw.Node):
    def __init__(self, program: Program, number: int, simulation: Any) -> None:
        super().__init__(number, simulation)
        self.step = program.steps[number - 1]

    def get_service_time(self, customer: Any) -> Any:
        if customer.move.event is not None:
            _emit(self.simulation, customer, self.step.start_event)
        return super().get_service_time(customer)

    def block_individual(self, customer: Any, next_node: Any) -> None:
        assert self.step.blocked_event is not None
        _emit(self.simulation, customer, self.step.blocked_event)
        super().block_individual(customer, next_node)

    def release(self, customer: Any, next_node: Any, reroute: bool = False) -> None:
        # Ciw refills this server before the customer gets there, so a silent route's start is logged now.
        is_silent = customer.move.event is None
        _emit(self.simulation, customer, next_node.step.start_event if is_silent else customer.move.event)
        super().release(customer, next_node, reroute)


def _network(program: Program) -> Any:
    steps, endless = program.steps, float("inf")
    no_arrivals = [None] * (len(steps) - 1)
    names = [source.name for source in program.sources]
    return ciw.create_network(
        arrival_distributions={
            source.name: [_arrivals(source, program.horizon), *no_arrivals] for source in program.sources
        },
        service_distributions={
            name: [_distribution(step.work[index].service) for step in steps]
            for index, name in enumerate(names)
        },
        reneging_time_distributions={
            name: [_distribution(step.reneging.patience) if step.reneging else None for step in steps]
            for name in names
        },
        routing={name: ciw.routing.NetworkRouting([_Router() for _ in steps]) for name in names},
        priority_classes={source.name: source.rank for source in program.sources},
        number_of_servers=[program.resources[step.resource].units or endless for step in steps],
        queue_capacities=[endless if step.queue_limit is None else step.queue_limit for step in steps],
    )


def run(program: Program, seed: int, log: LogWriter) -> None:
    """Run a program to its horizon. Raises RunError past the log's limits."""
    with own_generator(seed) as generator:
        simulation = ciw.Simulation(
            _network(program), node_class=partial(_Node, program), arrival_node_class=_Entrance
        )
        simulation.program, simulation.log, simulation.uniform = program, log, generator.random
        simulation.source_of_class = {source.name: index for index, source in enumerate(program.sources)}
        simulation.simulate_until_max_time(program.horizon)
