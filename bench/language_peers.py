"""Five models of the gallery as a user of SimPy would write them, with nothing of simreel in them.

Each takes a seed, and returns the figures of one run under the names that a study gives them.
"""

import random
from collections.abc import Callable, Generator
from typing import Any

import simpy

Process = Generator[simpy.Event, Any, None]
Figures = dict[str, float]


class Tally:
    """The mean of some observations."""

    def __init__(self) -> None:
        self.count = 0
        self.total = 0.0

    def add(self, value: float) -> None:
        """Count one observation."""
        self.count += 1
        self.total += value

    @property
    def mean(self) -> float:
        """The mean so far."""
        return self.total / self.count


class Level:
    """A number, and its mean over time."""

    def __init__(self, env: simpy.Environment, value: float = 0) -> None:
        self.env = env
        self.value = value
        self.area = 0.0
        self.since = 0.0

    def add(self, change: float) -> None:
        """Change the number now."""
        now = self.env.now
        self.area += self.value * (now - self.since)
        self.since = now
        self.value += change

    @property
    def mean(self) -> float:
        """The mean so far."""
        return (self.area + self.value * (self.env.now - self.since)) / self.env.now


def _gamma(rng: random.Random, mean: float, sd: float) -> float:
    return rng.gammavariate((mean / sd) ** 2, sd * sd / mean)


def _arrivals(env: simpy.Environment, rng: random.Random, gap: float, item: Callable[[], Process]) -> Process:
    while True:
        yield env.timeout(rng.expovariate(1 / gap))
        env.process(item())


class Station:
    """Servers with a queue, and their statistics."""

    def __init__(self, env: simpy.Environment, servers: int) -> None:
        self.env = env
        self.servers = simpy.Resource(env, servers)
        self.busy = Level(env)
        self.wait = Tally()

    def serve(self, time: float) -> Process:
        """Wait for a server, and hold it for this long."""
        joined = self.env.now
        with self.servers.request() as request:
            yield request
            self.wait.add(self.env.now - joined)
            self.busy.add(1)
            yield self.env.timeout(time)
            self.busy.add(-1)

    def figures(self, name: str) -> Figures:
        """Return its mean wait and its utilisation."""
        return {
            f"stations.{name}.wait": self.wait.mean,
            f"stations.{name}.utilisation": self.busy.mean / self.servers.capacity,
        }


def ward(seed: int) -> Figures:
    """Run the ward. SimPy takes one resource at a time, so a patient gets the bed and then the nurse."""
    env = simpy.Environment()
    rng = random.Random(seed)
    beds = simpy.Resource(env, 18)
    nurses = simpy.PriorityResource(env, 3)
    beds_in_use, nurses_in_use = Level(env), Level(env)
    waits = {"admit": Tally(), "care": Tally(), "discharge": Tally()}
    stays = Tally()
    transferred = 0

    def nursing(step: str, joined: float, priority: int, time: float) -> Process:
        with nurses.request(priority) as request:
            yield request
            waits[step].add(env.now - joined)
            nurses_in_use.add(1)
            yield env.timeout(time)
            nurses_in_use.add(-1)

    def patient() -> Process:
        nonlocal transferred
        arrived = env.now
        with beds.request() as bed:
            if bed not in (yield bed | env.timeout(6)):
                transferred += 1
                return
            beds_in_use.add(1)
            yield from nursing("admit", arrived, 0, _gamma(rng, 0.75, 0.25))
            while True:
                yield env.timeout(_gamma(rng, 7, 3))
                if rng.random() < 0.16:
                    break
                yield from nursing("care", env.now, -1, _gamma(rng, 0.6, 0.3))
            yield from nursing("discharge", env.now, 0, _gamma(rng, 1, 0.4))
            beds_in_use.add(-1)
        stays.add(env.now - arrived)

    env.process(_arrivals(env, rng, 3, patient))
    env.run(until=1440)
    return {
        "completed": stays.count,
        "lost": transferred,
        "time_in_system": stays.mean,
        "resources.bed.utilisation": beds_in_use.mean / 18,
        "resources.nurse.utilisation": nurses_in_use.mean / 3,
        **{f"stations.{step}.wait": wait.mean for step, wait in waits.items()},
    }


def machine_shop(seed: int) -> Figures:
    """Run the machine shop. Each machine is a process, which its breakdowns interrupt."""
    env = simpy.Environment()
    rng = random.Random(seed)
    waiting = simpy.Store(env)
    repairer = simpy.PreemptiveResource(env, 1)
    repairing, down = Level(env), Level(env)
    wait, parts, tools = Tally(), Tally(), Tally()

    def repair(machine: simpy.Process) -> Process:
        down.add(1)
        with repairer.request(priority=0) as request:
            yield request
            repairing.add(1)
            yield env.timeout(rng.expovariate(1 / 40))
            repairing.add(-1)
        down.add(-1)
        env.process(breakdown(machine))

    def breakdown(machine: simpy.Process) -> Process:
        yield env.timeout(rng.expovariate(1 / 300))
        machine.interrupt()

    def machine() -> Process:
        this = env.active_process
        assert this is not None
        env.process(breakdown(this))
        while True:
            try:
                with waiting.get() as part:
                    arrived = yield part
            except simpy.Interrupt:
                yield from repair(this)
                continue
            wait.add(env.now - arrived)
            left = _gamma(rng, 33, 8)
            while left:
                started = env.now
                try:
                    yield env.timeout(left)
                    left = 0
                except simpy.Interrupt:
                    left -= env.now - started
                    yield from repair(this)
            parts.add(env.now - arrived)

    def new_parts() -> Process:
        while True:
            yield env.timeout(rng.expovariate(1 / 8))
            waiting.put(env.now)

    def tool() -> Process:
        arrived = env.now
        left = rng.uniform(20, 40)
        while left:
            with repairer.request(priority=1) as request:
                yield request
                started = env.now
                repairing.add(1)
                try:
                    yield env.timeout(left)
                    left = 0
                except simpy.Interrupt:
                    left -= env.now - started
                repairing.add(-1)
        tools.add(env.now - arrived)

    for _ in range(6):
        env.process(machine())
    env.process(new_parts())
    env.process(_arrivals(env, rng, 240, tool))
    env.run(until=9600)
    return {
        "completed": parts.count + tools.count,
        "sources.parts.time_in_system": parts.mean,
        "sources.tools.time_in_system": tools.mean,
        "stations.machining.wait": wait.mean,
        "stations.machining.downtime": down.mean / 6,
        "resources.repairer.utilisation": repairing.mean,
    }


def assembly(seed: int) -> Figures:
    """Run the bicycle assembly. The frame and the wheels are processes, and the order waits for both."""
    env = simpy.Environment()
    rng = random.Random(seed)
    weld, wheels, fit = Station(env, 2), Station(env, 2), Station(env, 2)
    orders = Tally()

    def frame() -> Process:
        yield from weld.serve(_gamma(rng, 48, 15))
        yield env.timeout(rng.uniform(30, 50))

    def order() -> Process:
        arrived = env.now
        yield env.process(frame()) & env.process(wheels.serve(_gamma(rng, 48, 25)))
        yield from fit.serve(rng.triangular(25, 60, 35))
        orders.add(env.now - arrived)

    env.process(_arrivals(env, rng, 30, order))
    env.run(until=14400)
    return {
        "completed": orders.count,
        "time_in_system": orders.mean,
        **weld.figures("weld"),
        **wheels.figures("wheels"),
        **fit.figures("fit"),
    }


def oven(seed: int) -> Figures:
    """Run the curing oven. It is a process that gathers a load, and tells each panel when it is cured."""
    env = simpy.Environment()
    rng = random.Random(seed)
    coat, inspect = Station(env, 1), Station(env, 1)
    rack: list[tuple[float, simpy.Event]] = []
    added = env.event()
    curing = Level(env)
    wait, panels = Tally(), Tally()

    def panel() -> Process:
        nonlocal added
        arrived = env.now
        yield from coat.serve(rng.triangular(4, 13, 7))
        cured = env.event()
        rack.append((env.now, cured))
        if len(rack) in (1, 8):
            added.succeed()
            added = env.event()
        yield cured
        yield from inspect.serve(rng.uniform(2, 6))
        panels.add(env.now - arrived)

    def cure() -> Process:
        while True:
            if not rack:
                yield added
            if len(rack) < 8:
                yield added | env.timeout(max(0, rack[0][0] + 60 - env.now))
            load = rack[:8]
            del rack[:8]
            for joined, _ in load:
                wait.add(env.now - joined)
            curing.add(1)
            yield env.timeout(50)
            curing.add(-1)
            for _, cured in load:
                cured.succeed()

    env.process(_arrivals(env, rng, 15, panel))
    env.process(cure())
    env.run(until=9600)
    return {
        "completed": panels.count,
        "time_in_system": panels.mean,
        "stations.oven.wait": wait.mean,
        "stations.oven.utilisation": curing.mean,
        **coat.figures("coat"),
        **inspect.figures("inspect"),
    }


def inventory(seed: int) -> Figures:
    """Run the (s, S) inventory. The shelf is a container, at which customers wait in turn."""
    env = simpy.Environment()
    rng = random.Random(seed)
    shelf = simpy.Container(env, init=120)
    stock, position = Level(env, 120), Level(env, 120)
    wait = Tally()
    deliveries = 0

    def customer() -> Process:
        arrived = env.now
        units = rng.choice((1, 1, 2, 2, 2, 4))
        position.add(-units)
        yield shelf.get(units)
        stock.add(-units)
        wait.add(env.now - arrived)

    def delivery(units: float) -> Process:
        nonlocal deliveries
        yield env.timeout(rng.uniform(4, 10))
        stock.add(units)
        deliveries += 1
        yield shelf.put(units)

    def reviews() -> Process:
        while True:
            yield env.timeout(7)
            if position.value < 40:
                units = 120 - position.value
                position.add(units)
                env.process(delivery(units))

    env.process(_arrivals(env, rng, 0.4, customer))
    env.process(reviews())
    env.run(until=365)
    return {
        "exits.supplied.count": wait.count,
        "exits.delivered.count": deliveries,
        "stations.counter.wait": wait.mean,
        "levels.stock.level": stock.mean,
        "levels.position.level": position.mean,
    }


PEERS: dict[str, Callable[[int], Figures]] = {
    peer.__name__: peer for peer in (ward, machine_shop, assembly, oven, inventory)
}
