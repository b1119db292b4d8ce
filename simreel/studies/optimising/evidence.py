"""What the runs so far say of each setting: whether it qualifies, and whether it beats another."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import NormalDist, fmean
from typing import NamedTuple, Self

_SAME = 1e-9
"""Numbers this close, relatively, differ only by rounding."""

Position = tuple[int, ...]
"""The index of a setting's value on each axis of the grid."""


class Summary(NamedTuple):
    """The mean of some values, and its standard error."""

    n: int
    mean: float
    error: float

    @classmethod
    def of(cls, values: Iterable[float]) -> Self:
        """Return that of the values which are numbers."""
        known = [value for value in values if not math.isnan(value)]
        if len(known) < 2:
            return cls(len(known), known[0] if known else math.nan, math.inf)
        if min(known) == max(known):
            return cls(len(known), known[0], 0)
        mean = fmean(known)
        return cls(
            len(known), mean, math.sqrt(sum((x - mean) ** 2 for x in known) / len(known) / (len(known) - 1))
        )

    def chance_below_zero(self, tolerance: float = 0) -> float:
        """Return the chance that the true mean is negative, by Student's distribution."""
        if self.error <= tolerance:
            return float(self.mean < -tolerance)
        if self.n < 2:
            return 0.5
        # This is Wallace's normal approximation (1959), which is good from a few degrees of freedom on.
        freedom, t = self.n - 1, self.mean / self.error
        z = (8 * freedom + 1) / (8 * freedom + 3) * math.sqrt(freedom * math.log1p(t * t / freedom))
        return NormalDist().cdf(-math.copysign(z, t))


_NOTHING = Summary.of([])


@dataclass(eq=False)
class Evidence:
    """The runs of one setting."""

    position: Position
    scales: Sequence[float]
    """For each requirement, a size against which to judge a margin."""
    runs: dict[int, Sequence[float]] = field(default_factory=dict)
    """By a replication's number, its cost and then its margin on each requirement."""
    searched: int = 0
    """How many of them were not to confirm a choice."""
    cost: Summary = _NOTHING
    chance_to_fail: float = 1
    """That it does not meet every requirement."""
    _chance_to_qualify: float = 0
    least_margin: float = -math.inf
    shortfall: float = math.inf
    is_refuted: bool = False
    """Whether it has failed a requirement on fresh runs, and so may not be chosen."""

    def add(self, runs: Iterable[tuple[int, Sequence[float]]]) -> None:
        """Take more runs into account. A metric that no run could measure meets no requirement."""
        self.runs.update(runs)
        self.cost, *margins = map(Summary.of, zip(*self.runs.values(), strict=True))
        if not all(summary.n for summary in (self.cost, *margins)):
            return
        pairs = list(zip(margins, self.scales, strict=True))
        failures = [margin.chance_below_zero(_SAME * scale) for margin, scale in pairs]
        self.chance_to_fail = min(1, sum(failures))
        relative = [margin.mean / scale + _SAME for margin, scale in pairs]
        self.least_margin = min(relative, default=0)
        self.shortfall = sum(max(0, -margin) for margin in relative)
        self._chance_to_qualify = 1 - max(failures, default=0)

    def confirm(self, fresh: range) -> None:
        """Judge it by some of its runs alone."""
        alone = Evidence(self.position, self.scales)
        alone.add((number, self.runs[number]) for number in fresh)
        self.is_refuted = not alone.qualifies

    @property
    def qualifies(self) -> bool:
        """Whether its means meet every requirement, and did on any fresh runs that were to confirm it."""
        return self.shortfall == 0 and not self.is_refuted

    @property
    def rank(self) -> tuple[float, float, float]:
        """The best setting has the least. Of two that cost the same, the one with more to spare is better."""
        cost = float(f"{self.cost.mean:.10g}") if self.cost.n else math.inf
        return self.shortfall + _SAME * self.is_refuted, cost, -self.least_margin

    def threat_to(self, leader: "Evidence") -> float:
        """Return at most the chance that this setting qualifies and is better than the leader."""
        if not leader.qualifies or not self._chance_to_qualify:
            return self._chance_to_qualify
        own, theirs = self.cost, leader.cost
        tolerance = _SAME * abs(theirs.mean)
        difference = Summary(
            min(own.n, theirs.n), own.mean - theirs.mean, math.hypot(own.error, theirs.error)
        )
        if difference.error > tolerance:
            shared = self.runs.keys() & leader.runs.keys()
            paired = Summary.of(self.runs[number][0] - leader.runs[number][0] for number in shared)
            # A few runs may differ by the same amount only because a rare cost has not yet come up.
            if paired.error > tolerance or paired.n >= leader.searched:
                difference = paired
        return min(self._chance_to_qualify, difference.chance_below_zero(tolerance))
