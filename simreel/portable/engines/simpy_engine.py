"""Any model as SimPy processes and resources.

A model of plain stations needs only `simpy.Resource`, and is run here unless it is acted upon.
`simpy_rich` runs the rest.
"""

from collections.abc import Callable, Generator
from functools import partial
from itertools import count, repeat
from typing import Any

import simpy

from simreel.portable.canonical import CHUNK, LogWriter
from simreel.portable.engines import simpy_actions, simpy_rich
from simreel.portable.engines.sampling import choose, sample
from simreel.portable.engines.streams import Streams
from simreel.portable.plan import Distribution, Plan, Route, Source, features
from simreel.portable.spec import Limits, Sink, Spec

ENGINE_ID = "simpy-4.1.2"
_RICH = {"queue_limit", "patience", "max_visits", "shifts", "priority", "streams"}

Process = Generator[simpy.Event, Any, None]


def run(spec: Spec, sink: Sink, limits: Limits) -> None:
    plan, log, env = Plan(spec), LogWriter(sink, limits), simpy.Environment()
    streams, plain = Streams(plan, spec.seed), not features(spec.model) & _RICH
    if plain and not spec.actions:
        _set_up(plan, streams, env, log)
    else:
        simpy_actions.play(spec, simpy_rich.Run(plan, streams, env, log, plain))
    env.run(until=plan.horizon)
    log.finish(spec.header(ENGINE_ID))


def _set_up(plan: Plan, streams: Streams, env: simpy.Environment, log: LogWriter) -> None:
    pending, note, ids, random = log.pending, log.pending.append, count(1), streams.random
    resources = {name: simpy.Resource(env, it.servers) for name, it in plan.stations.items() if it.servers}

    def sampler(time: Distribution) -> Callable[[], float]:
        if time.kind == "exponential":
            return partial(random.expovariate, 1 / time.args[0])
        return repeat(time.args[0]).__next__ if time.kind == "fixed" else partial(sample, time, random.random)

    def chooser(routes: tuple[Route, ...]) -> Callable[[], Route]:
        return repeat(routes[0]).__next__ if len(routes) == 1 else partial(choose, routes, random.random)

    def arrivals(source: Source) -> Process:
        gap, first_route, origin = streams.gaps(source), chooser(source.next), plan.origin(source)
        stations = {
            name: (
                resources.get(name),
                it.start,
                sampler((work := it.work[source.name]).service),
                chooser(work.next),
            )
            for name, it in plan.stations.items()
        }

        def item(number: int) -> Process:
            route = first_route()
            log.emit(number, env.now, route.event or "", origin)
            while route.to in stations:
                servers, start, service, next_route = stations[route.to]
                if servers:
                    request = servers.request()
                    yield request
                note((number, env.now, start, None))
                yield env.timeout(service())
                if servers:
                    servers.release(request)
                route = next_route()
                if route.event:
                    note((number, env.now, route.event, None))
                if len(pending) >= CHUNK:
                    log.flush()

        for made in count(1):
            yield env.timeout(gap(made, env.now))
            env.process(item(next(ids)))

    for source in plan.sources:
        env.process(arrivals(source))
