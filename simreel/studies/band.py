"""The band: the range of throughput that replications on one engine allow the others."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from simreel.engines import Engine
from simreel.portable.spec import Spec

FIRST_SEED = 1000
_WIDTH = 3


def replication_seeds(engine: Engine, spec: Spec, count: int) -> range:
    """Return the seeds of an engine's first independent replications."""
    step = engine.seed_spacing(spec)
    return range(FIRST_SEED, FIRST_SEED + count * step, step)


@dataclass(frozen=True)
class Band:
    """The mean of n runs, give or take three sample standard deviations."""

    n: int
    mean: float
    sd: float
    low: float
    high: float

    @classmethod
    def of(cls, throughputs: Sequence[float]) -> Self:
        """Return the band of at least two runs."""
        mean = statistics.mean(throughputs)
        sd = statistics.stdev(throughputs)
        return cls(len(throughputs), mean, sd, mean - _WIDTH * sd, mean + _WIDTH * sd)

    def holds(self, throughput: float, slack: float = 0) -> bool:
        """Return whether a throughput is in the band, or within `slack` of it."""
        return self.low - slack <= throughput <= self.high + slack
