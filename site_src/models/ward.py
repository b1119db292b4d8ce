"""A night on a ward, as anyone might write it in SimPy. Nothing in it knows of simreel."""

import random

import simpy


class Ward:
    def __init__(self, env):
        self.beds = simpy.Resource(env, capacity=6)
        self.doctor = simpy.PriorityResource(env, capacity=1)
        self.linen = simpy.Container(env, capacity=20, init=20)


def patient(env, ward):
    with ward.beds.request() as bed:
        if bed not in (yield bed | env.timeout(random.uniform(30, 90))):
            return
        yield ward.linen.get(1)
        yield env.process(examination(env, ward))
        yield env.timeout(random.expovariate(1 / 45))


def examination(env, ward):
    with ward.doctor.request(priority=random.choice([0, 1, 1])) as turn:
        yield turn
        yield env.timeout(random.triangular(5, 25, 10))


def arrivals(env, ward):
    while True:
        yield env.timeout(random.expovariate(1 / 13))
        env.process(patient(env, ward))


def laundry(env, ward):
    while True:
        yield env.timeout(180)
        ward.linen.put(max(1, 20 - ward.linen.level))


random.seed(7)
env = simpy.Environment()
ward = Ward(env)
env.process(arrivals(env, ward))
env.process(laundry(env, ward))
env.run(until=720)
print(f"{ward.beds.count} beds are taken in the morning")
