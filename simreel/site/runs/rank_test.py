"""Whether two samples can be of one distribution, by the Mann–Whitney rank test.

Waits are too skewed for a t test, whose false alarms would fail sound builds.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, count
from statistics import NormalDist

FALSE_ALARMS = 1e-7
"""The most often that two samples of one distribution are said to differ."""
_MOST_FOR_EXACT = 20


def differ(sample: Sequence[float], reference: Sequence[float]) -> bool:
    """Return whether the values of one sample rank too high or too low among those of the other."""
    ordered = sorted(reference)
    # A tie counts half, which only makes the test more cautious.
    below = sum(bisect_left(ordered, value) + bisect_right(ordered, value) for value in sample) / 2
    above = len(sample) * len(reference) - below
    return min(below, above) < _critical_value(*sorted((len(sample), len(reference))))


def least_sample(reference_size: int) -> int:
    """Return the size of the smallest sample that can be shown to differ from a reference of this size."""
    return next(size for size in count(1) if math.comb(reference_size + size, size) * FALSE_ALARMS >= 2)


@cache
def _critical_value(smaller: int, larger: int) -> float:
    """Return the value that the statistic U is below, by chance, in at most half of `FALSE_ALARMS`."""
    pairs = smaller * larger
    if smaller > _MOST_FOR_EXACT:
        # This far into the tail, the normal approximation errs towards caution.
        sd = math.sqrt(pairs * (smaller + larger + 1) / 12)
        return pairs / 2 + NormalDist().inv_cdf(FALSE_ALARMS / 2) * sd
    # The orderings that give each value of U are counted by the Gaussian binomial coefficient.
    orderings = [1] + [0] * (pairs // 2)
    for step in range(1, smaller + 1):
        for value in reversed(range(larger + step, len(orderings))):
            orderings[value] -= orderings[value - larger - step]
        for value in range(step, len(orderings)):
            orderings[value] += orderings[value - step]
    allowed = math.comb(smaller + larger, smaller) * FALSE_ALARMS / 2
    return bisect_right(list(accumulate(orderings)), allowed)
