"""Draws from Python's own generator, for the engines that are Python libraries."""

from collections.abc import Callable
from functools import partial
from itertools import repeat
from random import Random

from simreel.portable.plan import Distribution, Route


def sampler(distribution: Distribution, random: Random) -> Callable[[], float]:
    match distribution.kind, distribution.args:
        case "fixed", (time,):
            return repeat(time).__next__
        case "exponential", (mean,):
            return partial(random.expovariate, 1 / mean)
    raise ValueError(f"unknown distribution {distribution}")


def chooser(routes: tuple[Route, ...], random: Random) -> Callable[[], Route]:
    """Takes a route. With only one, it draws nothing."""
    if len(routes) == 1:
        return repeat(routes[0]).__next__

    def choose() -> Route:
        u = random.random()
        for route in routes:
            if route.cumulative > u:
                break
        return route

    return choose
