"""Any model as a Ciw network: a customer class for each source, and a node for each station."""

from functools import partial
from typing import Any

import ciw

from simreel.portable.canonical import LogWriter
from simreel.portable.engines.ciw_randomness import own_generator
from simreel.portable.engines.sampling import choose, log_moments, shape_and_scale
from simreel.portable.plan import Distribution, Plan, Rates, Route, Source, Station
from simreel.portable.spec import Limits, Sink, Spec

ENGINE_ID = "ciw-3.2.7"


def _distribution(time: Distribution) -> Any:
    match time.kind, time.args:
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
    if not isinstance(rates := source.arrivals, Rates):
        return _distribution(rates)
    ends = [rates.step * (index + 1) for index in range(len(rates.arrivals))]
    return ciw.dists.PoissonIntervals([expected / rates.step for expected in rates.arrivals], ends, horizon)


def _send(simulation: Any, customer: Any, way: Route) -> Any:
    """The node that a way leads to, past any full queues. The customer keeps the way, for the log."""
    while (node := simulation.named.get(way.to)) and node.station.when_full:
        if node.number_of_individuals < node.node_capacity:
            break
        way = node.station.when_full
    customer.way = way
    return node or simulation.nodes[-1]


def _emit(simulation: Any, customer: Any, event: str, origin: str | None = None) -> None:
    simulation.log.emit(customer.id_number, float(simulation.current_time), event, origin)


class _Router(ciw.routing.NodeRouting):
    def next_node(self, customer: Any) -> Any:
        routes = self.node.station.work[customer.customer_class].next
        return _send(self.simulation, customer, choose(routes, self.simulation.uniform))

    def next_node_for_jockeying(self, customer: Any) -> Any:
        node = _send(self.simulation, customer, self.node.station.on_timeout)
        _emit(self.simulation, customer, customer.way.event)
        return node


class _Entrance(ciw.ArrivalNode):
    """Every class arrives at the first node in name, and takes its source's route from here."""

    def release_individual(self, _: Any, customer: Any) -> None:
        simulation = self.simulation
        source = next(it for it in simulation.plan.sources if it.name == customer.customer_class)
        node = _send(simulation, customer, choose(source.next, simulation.uniform))
        _emit(simulation, customer, customer.way.event, simulation.plan.origin(source))
        self.send_individual(node, customer)


class _Node(ciw.Node):
    def __init__(self, stations: list[Station], number: int, simulation: Any) -> None:
        super().__init__(number, simulation)
        self.station = stations[number - 1]

    def get_service_time(self, customer: Any) -> Any:
        if customer.way.event:
            _emit(self.simulation, customer, self.station.start)
        return super().get_service_time(customer)

    def block_individual(self, customer: Any, next_node: Any) -> None:
        _emit(self.simulation, customer, f"{self.station.name}_blocked")
        super().block_individual(customer, next_node)

    def release(self, customer: Any, next_node: Any, reroute: bool = False) -> None:
        # Ciw refills this server before the customer gets there, so a silent route's start is logged now.
        _emit(self.simulation, customer, customer.way.event or next_node.station.start)
        super().release(customer, next_node, reroute)


def _network(plan: Plan) -> Any:
    stations, endless = list(plan.stations.values()), float("inf")
    ranks = sorted({source.priority for source in plan.sources})
    others = [None] * (len(stations) - 1)
    names = [source.name for source in plan.sources]
    return ciw.create_network(
        arrival_distributions={it.name: [_arrivals(it, plan.horizon), *others] for it in plan.sources},
        service_distributions={
            name: [_distribution(it.work[name].service) for it in stations] for name in names
        },
        reneging_time_distributions={
            name: [it.patience and _distribution(it.patience) for it in stations] for name in names
        },
        routing={name: ciw.routing.NetworkRouting([_Router() for _ in stations]) for name in names},
        priority_classes={source.name: ranks.index(source.priority) for source in plan.sources},
        number_of_servers=[it.servers or endless for it in stations],
        queue_capacities=[endless if it.queue_limit is None else it.queue_limit for it in stations],
    )


def run(spec: Spec, sink: Sink, limits: Limits) -> None:
    plan, log = Plan(spec), LogWriter(sink, limits)
    with own_generator(spec.seed) as generator:
        node = partial(_Node, list(plan.stations.values()))
        simulation = ciw.Simulation(_network(plan), node_class=node, arrival_node_class=_Entrance)
        simulation.plan, simulation.log, simulation.uniform = plan, log, generator.random
        simulation.named = dict(zip(plan.stations, simulation.transitive_nodes, strict=True))
        simulation.simulate_until_max_time(plan.horizon)
    log.finish(spec.header(ENGINE_ID))
