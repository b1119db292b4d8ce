"""Choosing a distribution for a sample of times. Whichever is chosen has the sample's mean."""

from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from itertools import accumulate, pairwise
from math import gamma, log, sqrt
from typing import Any, NamedTuple

from simreel.fitting.history import INSTANT
from simreel.fitting.samples import deviation, mean

_CLOSE_ENOUGH = 0.03
"""A curve that is within this of the data's is taken, however large the sample."""
_CHANCE = 1.0
"""Over the root of a sample's size, about the gap that chance gives a fitted curve one time in twenty."""
_SPREAD_TOLERANCE = 0.15
_QUANTILE_COUNTS = (20, 50)


class Distribution(NamedTuple):
    """A distribution of the model language, and why it was chosen."""

    kind: str
    args: Sequence[float]
    evidence: str


def has_scipy() -> bool:
    """Return whether there are curves to choose among."""
    return find_spec("scipy") is not None


def choose(times: Sequence[float], noun: str, resolution: float = 0) -> Distribution:
    """Return the curve that fits some times, or else their own quantiles.

    `noun` is what the comment calls them, and `resolution` is the step to which they were rounded.
    """
    ordered, centre, spread = sorted(times), mean(times), deviation(times)
    size = f"{len(ordered):,} {noun}"
    if spread <= max(INSTANT, 0.01 * centre):
        return Distribution("fixed", [centre], f"{size}, all alike.")
    if not has_scipy():
        return _quantiles(ordered, f"{size}. These are their own quantiles, since scipy is not installed.")
    limit = max(_CLOSE_ENOUGH, _CHANCE / sqrt(len(ordered)))
    fits = [(_gap(ordered, curve, resolution), kind, args, curve) for kind, args, curve in _curves(ordered)]
    # Queues grow with the spread, so a curve that is close in the middle and wrong in the tail will not do.
    tolerance = _SPREAD_TOLERANCE + 2 / sqrt(len(ordered))
    good = [fit for fit in fits if fit[0] <= limit and abs(fit[3].std() / spread - 1) <= tolerance]
    if not good:
        gap, kind, *_ = min(fits, key=lambda fit: fit[0])
        nearest = f"the nearest, {kind}, has a Kolmogorov-Smirnov distance of {gap:.3f}"
        return _quantiles(ordered, f"{size}. No curve fits ({nearest}), so these are their own quantiles.")
    # The exponential has one argument fewer, and wins unless another is clearly closer.
    gap, kind, args, _ = min(good, key=lambda fit: fit[0] - (fit[1] == "exponential") * limit / 2)
    return Distribution(
        kind, args, f"{size}; Kolmogorov-Smirnov distance {gap:.3f}, where {limit:.3f} would do."
    )


def _curves(ordered: Sequence[float]) -> Iterator[tuple[str, list[float], Any]]:
    """Yield each kind of curve that can have the sample's mean and spread, with its arguments."""
    from scipy import optimize, stats

    centre, spread = mean(ordered), deviation(ordered)
    variation = spread / centre
    yield "exponential", [centre], stats.expon(scale=centre)
    yield "gamma", [centre, spread], stats.gamma(variation**-2, scale=spread * variation)
    sigma = sqrt(log(1 + variation**2))
    yield "lognormal", [centre, spread], stats.lognorm(sigma, scale=centre / sqrt(1 + variation**2))
    if variation < 0.4:
        yield "normal", [centre, spread], stats.norm(centre, spread)
    if 0.02 < variation < 10:
        shape = optimize.brentq(
            lambda k: gamma(1 + 2 / k) / gamma(1 + 1 / k) ** 2 - 1 - variation**2, 0.1, 100
        )
        scale = centre / gamma(1 + 1 / shape)
        yield "weibull", [shape, scale], stats.weibull_min(shape, scale=scale)
    reach = min(centre, sqrt(3) * spread)
    yield "uniform", [centre - reach, centre + reach], stats.uniform(centre - reach, 2 * reach)
    low, high = ordered[0], ordered[-1]
    if low <= (mode := 3 * centre - low - high) <= high:
        yield "triangular", [low, mode, high], stats.triang((mode - low) / (high - low), low, high - low)


def _gap(ordered: Sequence[float], curve: Any, resolution: float) -> float:
    """Return the largest difference between a curve's cumulative shares and the sample's."""
    counts = Counter(round(time, 5) for time in ordered)
    shares = [total / len(ordered) for total in accumulate(counts.values(), initial=0)]
    below = curve.cdf([time - resolution / 2 for time in counts]) - shares[:-1]
    above = curve.cdf([time + resolution / 2 for time in counts]) - shares[1:]
    return float(max(abs(below).max(), abs(above).max()))


def _quantiles(ordered: Sequence[float], evidence: str) -> Distribution:
    """Each value is the mean of an equal share of the sample. There are more if few would lose its tail."""
    totals = list(accumulate(ordered, initial=0.0))

    def total_up_to(share: float) -> float:
        whole, part = divmod(share * len(ordered), 1)
        return totals[int(whole)] + (part * ordered[int(whole)] if part else 0)

    for wanted in _QUANTILE_COUNTS:
        count = min(wanted, len(ordered))
        edges = [total_up_to(step / count) for step in range(count + 1)]
        values = [max(0, high - low) * count / len(ordered) for low, high in pairwise(edges)]
        if deviation(values) >= 0.9 * deviation(ordered):
            break
    return Distribution("empirical", values, evidence)
