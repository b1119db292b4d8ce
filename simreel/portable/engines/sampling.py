"""Distributions, over any stream of uniform draws. The Rust kernel uses the same methods, draw for draw."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from math import fmod, sqrt
from typing import NamedTuple

from simreel.portable.program import Distribution, Move, Rates, Routes

Uniform = Callable[[], float]
"""Draws in [0, 1)."""


class Maths(NamedTuple):
    """The functions that turn draws into times."""

    log: Callable[[float], float]
    exp: Callable[[float], float]


PLATFORM = Maths(math.log, math.exp)


def sample(distribution: Distribution, u: Uniform) -> float:
    """Return one draw from a distribution."""
    return sample_of(distribution.kind, distribution.args, u, PLATFORM)


def sample_of(kind: str, args: Sequence[float], u: Uniform, maths: Maths) -> float:
    """Return one draw from the distribution with this name and these arguments."""
    log, exp = maths
    match kind, args:
        case "fixed", [time]:
            return time
        case "exponential", (mean,):
            return -mean * log(1 - u())
        case "uniform", (low, high):
            return low + (high - low) * u()
        case "triangular", (low, mode, high):
            share, span = u(), high - low
            if share * span < mode - low:
                return low + sqrt(share * span * (mode - low))
            return max(low, high - sqrt((1 - share) * span * (high - mode)))
        case "normal", (mean, sd):
            while (x := mean + sd * standard_normal(u, maths)) < 0:
                pass
            return x
        case "lognormal", (mean, sd):
            mu, sigma = log_moments(mean, sd, maths)
            return exp(mu + sigma * standard_normal(u, maths))
        case "gamma", (mean, sd):
            shape, scale = shape_and_scale(mean, sd)
            if shape < 1:
                return _gamma(shape + 1, u, maths) * exp(log(1 - u()) / shape) * scale
            return _gamma(shape, u, maths) * scale
        case "weibull", (shape, scale):
            return scale * exp(log(x) / shape) if (x := -log(1 - u())) else 0.0
        case _, values:
            return values[int(u() * len(values)) % len(values)]


def log_moments(mean: float, sd: float, maths: Maths = PLATFORM) -> tuple[float, float]:
    """The mean and deviation of a lognormal variable's logarithm."""
    variance = maths.log(1 + (sd / mean) * (sd / mean))
    return maths.log(mean) - variance / 2, sqrt(variance)


def shape_and_scale(mean: float, sd: float) -> tuple[float, float]:
    """Return the parameters of the gamma distribution with this mean and standard deviation."""
    return (mean / sd) * (mean / sd), sd * (sd / mean)


def standard_normal(u: Uniform, maths: Maths) -> float:
    """Return a draw by Marsaglia's polar method, keeping one of its pair."""
    while True:
        x, y = 2 * u() - 1, 2 * u() - 1
        if 0 < (s := x * x + y * y) < 1:
            return x * sqrt(-2 * maths.log(s) / s)


def _gamma(shape: float, u: Uniform, maths: Maths) -> float:
    """Marsaglia and Tsang's method, for a shape of at least 1."""
    d = shape - 1 / 3
    while True:
        z = standard_normal(u, maths)
        root = 1 + z / sqrt(9 * d)
        v = root * root * root
        if v > 0 and maths.log(1 - u()) < z * z / 2 + d * (1 - v + maths.log(v)):
            return d * v


def choose(routes: Routes, u: Uniform) -> Move:
    """Draw a route, and return its move. With only one, nothing is drawn."""
    if len(routes.options) > 1:
        share = u()
        for route in routes.options:
            if route.cumulative > share:
                return route.to
    return routes.options[-1].to


class RateClock:
    """Arrivals under a table of rates: gaps with a mean of 1, put through the table's inverse."""

    def __init__(self, rates: Rates, maths: Maths = PLATFORM) -> None:
        self._maths = maths
        self._spread = rates.spread
        self._step = rates.step
        self._before = [0.0, *accumulate(rates.arrivals)]
        self._expected = 0.0

    def _gap(self, u: Uniform) -> float:
        if self._spread is None:
            return -self._maths.log(1 - u())
        return sample_of("gamma", (1, self._spread), u, self._maths) if self._spread > 1e-9 else 1

    def next_time(self, u: Uniform) -> float:
        """Return the time of the next arrival."""
        before, steps = self._before, len(self._before) - 1
        self._expected += self._gap(u)
        rest = fmod(self._expected, before[-1])
        cycles = round((self._expected - rest) / before[-1])
        index = bisect_right(before, rest, 1, steps) - 1
        return (
            cycles * steps + index + (rest - before[index]) / (before[index + 1] - before[index])
        ) * self._step
