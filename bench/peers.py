"""The factory and a single queue as a user of each library would write it, with nothing of simreel."""

import random
from collections.abc import Generator
from itertools import count
from typing import Any

import ciw
import simpy

Process = Generator[simpy.Event, Any, None]


def simpy_factory(seed: int) -> list[tuple[int, float, str]]:
    """Return the events of one SimPy run as (item, time, type), neither formatted nor measured."""
    env = simpy.Environment()
    rng = random.Random(seed)
    agents = simpy.Resource(env, 3)
    reviewers = simpy.Resource(env, 1)
    events: list[tuple[int, float, str]] = []

    def change(number: int) -> Process:
        events.append((number, env.now, "arrive"))
        while True:
            with agents.request() as request:
                yield request
                events.append((number, env.now, "code_start"))
                yield env.timeout(rng.expovariate(1 / 45))
            events.append((number, env.now, "ci_start"))
            yield env.timeout(10)
            if rng.random() >= 0.25:
                break
            events.append((number, env.now, "ci_fail"))
        events.append((number, env.now, "ci_pass"))
        with reviewers.request() as request:
            yield request
            events.append((number, env.now, "review_start"))
            yield env.timeout(rng.expovariate(1 / 30))
        events.append((number, env.now, "deploy"))

    def requests() -> Process:
        for number in count(1):
            yield env.timeout(rng.expovariate(1 / 25))
            env.process(change(number))

    env.process(requests())
    env.run(until=20160)
    return events


def simpy_queue(customers: int) -> float:
    """Return the mean time in the system of about this many customers of one server, at a load of 0.9."""
    env = simpy.Environment()
    rng = random.Random(1)
    desk = simpy.Resource(env, 1)
    stays: list[float] = []

    def customer() -> Process:
        arrival = env.now
        with desk.request() as request:
            yield request
            yield env.timeout(rng.expovariate(1 / 0.9))
        stays.append(env.now - arrival)

    def door() -> Process:
        while True:
            yield env.timeout(rng.expovariate(1))
            env.process(customer())

    env.process(door())
    env.run(until=customers)
    return sum(stays) / len(stays)


def ciw_factory(seed: int) -> list[Any]:
    """Return Ciw's own records of one run."""
    network = ciw.create_network(
        arrival_distributions=[ciw.dists.Exponential(1 / 25), None, None],
        service_distributions=[
            ciw.dists.Exponential(1 / 45),
            ciw.dists.Deterministic(10),
            ciw.dists.Exponential(1 / 30),
        ],
        routing=[[0.0, 1.0, 0.0], [0.25, 0.0, 0.75], [0.0, 0.0, 0.0]],
        number_of_servers=[3, float("inf"), 1],
    )
    ciw.seed(seed)
    run = ciw.Simulation(network)
    run.simulate_until_max_time(20160)
    return list(run.get_all_records())
