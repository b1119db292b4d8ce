"""Small sums over samples."""

from collections.abc import Iterable, Sequence
from math import sqrt


def quantile(values: Iterable[float], share: float) -> float:
    """Return the value that this share of the others lie below, or 0 if there is none."""
    ordered = sorted(values)
    return ordered[min(len(ordered) - 1, int(share * len(ordered)))] if ordered else 0


def mean(values: Sequence[float]) -> float:
    """Return the mean, or 0 if there is no value."""
    return sum(values) / len(values) if values else 0


def deviation(values: Sequence[float]) -> float:
    """Return the standard deviation, or 0 if there is no value."""
    centre = mean(values)
    return sqrt(mean([(value - centre) ** 2 for value in values]))


def differ(counts: Sequence[float], weights: Sequence[float]) -> bool:
    """Return whether some counts are out of proportion to their weights, by far more than chance gives.

    This is Pearson's chi-squared test, at four standard deviations.
    """
    pairs = [(count, weight) for count, weight in zip(counts, weights, strict=True) if weight > 0]
    total, freedom = sum(count for count, _ in pairs), len(pairs) - 1
    if not total or freedom < 1:
        return False
    scale = total / sum(weight for _, weight in pairs)
    statistic = sum((count - weight * scale) ** 2 / (weight * scale) for count, weight in pairs)
    return statistic > freedom + 4 * sqrt(2 * freedom) + 2
