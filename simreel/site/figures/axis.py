"""Chart axes. Positions are percentages, so that a chart stretches while its text does not."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from simreel.portable import wording


def round_step(span: float, count: int) -> float:
    """Return the least of 1, 2 or 5 times a power of ten that covers `span` in `count` steps."""
    rough = span / count
    power = 10.0 ** math.floor(math.log10(rough))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough * (1 - 1e-9))


@dataclass(frozen=True)
class Axis:
    """A range of values, with a tick at each `step`."""

    low: float
    high: float
    step: float

    @classmethod
    def around(cls, values: Iterable[float], ticks: int = 6) -> Self:
        """Return an axis from one round number to another that holds all `values`."""
        ordered = sorted(values)
        low, high = ordered[0], ordered[-1]
        if high - low <= 1e-9 * abs(high):
            low, high = low - (abs(low) / 10), high + (abs(high) / 10 or 1)
        step = round_step(high - low, ticks)
        return cls(math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step, step)

    def at(self, value: float) -> float:
        """Return a value's position from the left."""
        return round((value - self.low) / (self.high - self.low) * 100, 2)

    def down(self, value: float) -> float:
        """Return a value's position from the top."""
        return round(100 - self.at(value), 2)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Each tick's value and text."""
        first, last = math.ceil(self.low / self.step - 1e-9), math.floor(self.high / self.step + 1e-9)
        return [(n * self.step, wording.exact(n * self.step)) for n in range(first, last + 1)]
