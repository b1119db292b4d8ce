"""Any model as SimPy processes and resources."""

from collections.abc import Callable, Generator
from itertools import count
from random import Random
from typing import Any

import simpy

from simreel.portable.canonical import LogWriter
from simreel.portable.plan import Plan, Route, Source
from simreel.portable.sampling import chooser, sampler
from simreel.portable.spec import Limits, Sink, Spec

ENGINE_ID = "simpy-4.1.2"

Process = Generator[simpy.Event, Any, None]


def run(spec: Spec, sink: Sink, limits: Limits) -> None:
    plan = Plan(spec)
    log = LogWriter(sink, limits)
    env = simpy.Environment()
    random = Random(spec.seed)
    emit, ids = log.emit, count(1)
    stations = {
        name: (
            simpy.Resource(env, station.servers) if station.servers else None,
            station.start,
            sampler(station.service, random),
            chooser(station.next, random),
        )
        for name, station in plan.stations.items()
    }

    def item(number: int, first_route: Callable[[], Route], origin: str | None) -> Process:
        route = first_route()
        emit(number, env.now, route.event or "", origin)
        while route.to in stations:
            servers, start, service, next_route = stations[route.to]
            if servers:
                request = servers.request()
                yield request
            emit(number, env.now, start)
            yield env.timeout(service())
            if servers:
                servers.release(request)
            route = next_route()
            if route.event:
                emit(number, env.now, route.event)

    def arrivals(source: Source) -> Process:
        gap, first_route = sampler(source.every, random), chooser(source.next, random)
        origin = source.name if len(plan.sources) > 1 else None
        while True:
            yield env.timeout(gap())
            env.process(item(next(ids), first_route, origin))

    for source in plan.sources:
        env.process(arrivals(source))
    env.run(until=plan.horizon)
    log.finish(spec.header(ENGINE_ID))
