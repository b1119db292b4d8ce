"""A function that writes its own log."""

import random

import simreel


@simreel.simulation(gap=5, work=4)
def kiosk(params, seed, log):
    rng, now, free = random.Random(seed), 0, 0
    log.horizon = 240
    log.station("hatch", servers=1)
    for number in range(30):
        now += rng.expovariate(1 / params["gap"])
        log.queue(now, f"order {number}", "hatch")
        log.start(max(now, free), f"order {number}", "hatch")
        free = max(now, free) + rng.expovariate(1 / params["work"])
        log.finish(free, f"order {number}", "hatch")
        log.leave(free, f"order {number}")
