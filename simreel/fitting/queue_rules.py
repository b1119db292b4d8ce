"""What else a queue shows: that cases give up, that it has a limit, or that it is served in batches."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from math import inf, log
from typing import NamedTuple

from simreel.fitting.distributions import Distribution
from simreel.fitting.history import INSTANT, Case, Visit
from simreel.fitting.jobs import Job
from simreel.fitting.samples import deviation, mean, quantile

_FEWEST = 5
_SHAPES = tuple(2 ** (step / 8) for step in range(-16, 29))
_CLEARLY_LIKELIER = 4
"""What a Weibull curve must add to the exponential's log-likelihood."""


class Batch(NamedTuple):
    """How a station gathers cases."""

    size: int
    max_wait: float | None
    number_seen: int


def find_patience(visits: Sequence[Visit], end: float) -> Distribution | None:
    """Return how long cases will wait at a station, if enough gave up to tell.

    One that was served would have waited at least as long as it did, and that counts too.
    """
    gave_up = [max(INSTANT, visit.last_time - visit.ready) for visit in visits if visit.was_given_up]
    if len(gave_up) < _FEWEST:
        return None
    waits = [
        min(visit.last_time, end if visit.start is None else visit.start) - visit.ready for visit in visits
    ]
    evidence = f"{len(gave_up):,} of {len(visits):,} gave up waiting"
    if deviation(gave_up) <= 0.02 * mean(gave_up):
        return Distribution("fixed", [mean(gave_up)], f"{evidence}, all after the same time.")
    unit, log_total = max(*waits, *gave_up), sum(map(log, gave_up))
    counts = Counter(float(f"{wait / unit:.3g}") for wait in waits if wait > 0) or Counter([1.0])

    def scale(shape: float) -> float:
        exposure = sum(count * wait**shape for wait, count in counts.items())
        return float(unit * (exposure / len(gave_up)) ** (1 / shape))

    def likelihood(shape: float) -> float:
        return len(gave_up) * (log(shape) - shape * log(scale(shape))) + (shape - 1) * log_total

    shape = max(_SHAPES, key=likelihood)
    evidence += ". This is the likeliest curve, allowing for those who were served first."
    if likelihood(shape) - likelihood(1) < _CLEARLY_LIKELIER:
        return Distribution("exponential", [scale(1)], evidence)
    return Distribution("weibull", [shape, scale(shape)], evidence)


def find_queue_limit(visits: Sequence[Visit], turned_away: Sequence[Case]) -> int | None:
    """Return the length of queue that turns cases away, if nearly all of them found the same."""
    joined = sorted(visit.first_time for visit in visits)
    left = sorted(next((t for t in (visit.start, visit.end) if t is not None), inf) for visit in visits)
    moments = (case.departure + INSTANT for case in turned_away if case.departure is not None)
    lengths = Counter(bisect_left(joined, moment) - bisect_right(left, moment) for moment in moments)
    [(length, count)] = lengths.most_common(1) or [(0, 0)]
    return max(0, length) if count >= max(_FEWEST, 0.9 * lengths.total()) else None


def find_batch(jobs: Sequence[Job]) -> Batch:
    """Return the size of a full batch, and how long a free server lets a smaller one wait."""
    size = int(quantile((len(job.visits) for job in jobs), 0.98))
    partial = [job for job in jobs if len(job.visits) < size]
    waits = [job.start - job.ready for job in partial if not job.is_handover]
    return Batch(size, quantile(waits, 0.5) if 20 * len(partial) > len(jobs) else None, len(jobs))
