"""An unedited SimPy script, with a module and data beside it."""

import random
from pathlib import Path

import simpy
from vehicles import car

random.seed(3)
jobs = [float(line) for line in Path("jobs.txt").read_text().splitlines()]
env = simpy.Environment()
ramp = simpy.PriorityResource(env, capacity=2)
oil = simpy.Container(env, capacity=500, init=500)


def forecourt():
    while True:
        yield env.timeout(random.expovariate(1 / 6))
        env.process(car(env, ramp, oil, random.choice(jobs)))


env.process(forecourt())
env.run(until=480)
