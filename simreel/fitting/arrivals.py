"""When cases arrive: at a steady rate, by the hour and the weekday, or in one run that has its own shape."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Literal

from simreel.fitting.distributions import Distribution, choose
from simreel.fitting.samples import deviation, differ, mean
from simreel.fitting.week import SLOTS, SLOTS_IN_A_DAY, SLOTS_IN_AN_HOUR, Week, daily, has_cycles

_GROUPED_SHARE = 0.1
_ENOUGH_FOR_OWN_HOURS = 60
_STEPS_IN_A_RUN = 12
_WEEKDAYS = range(5)


@dataclass
class RateTable:
    """The expected arrivals in each step of a day, of a week, or of one run from the log's time 0."""

    period: Literal["day", "week", "run"]
    step: float
    arrivals: list[float]
    spread: float | None = None
    """That of the gaps, unless they are as chance would have them."""


@dataclass
class Arrivals:
    """How one source makes cases."""

    count: int
    """How many times cases came."""
    timing: RateTable | Distribution
    group: Distribution | None


def find_arrivals(times: Sequence[float], end: float, week: Week, resolution: float) -> Arrivals:
    """Return the pattern in the times at which cases came, from time 0 to `end`. There must be several."""
    sizes = Counter(sorted(times))
    # Coarse times put some cases together by chance alone.
    by_chance = min(0.9, 3 * resolution * len(times) / end) if resolution < week.hour else 0
    is_grouped = 1 - len(sizes) / len(times) > _GROUPED_SHARE + by_chance and len(sizes) > 2
    moments = list(sizes) if is_grouped else sorted(times)
    group = _group_sizes(list(sizes.values())) if is_grouped else None
    if table := _by_hour(moments, end, week) if has_cycles(end, week) else _over_the_run(moments, end, week):
        table.spread = _spread(moments, table, week)
        return Arrivals(len(moments), table, group)
    gaps = [later - earlier for earlier, later in pairwise(moments)]
    return Arrivals(len(moments), choose(gaps, "gaps", resolution), group)


def _group_sizes(sizes: list[int]) -> Distribution:
    evidence = f"Cases came together, {mean(sizes):.3g} at a time on average."
    if len(set(sizes)) == 1:
        return Distribution("fixed", sizes[:1], evidence)
    # Rounding the running total keeps the mean, although each size must be whole.
    ordered, count = sorted(sizes), min(20, len(sizes))
    totals = [
        round(sum(ordered[: len(sizes) * step // count]) * count / len(sizes)) for step in range(count + 1)
    ]
    return Distribution("empirical", sorted(high - low for low, high in pairwise(totals)), evidence)


def _over_the_run(moments: Sequence[float], end: float, week: Week) -> RateTable | None:
    hours = end / week.hour
    step = week.hour if 4 <= hours <= 24 else end / _STEPS_IN_A_RUN
    edges = [min(end, step * index) for index in range(int(end / step + 0.75) + 1)]
    counts = [high - low for low, high in pairwise(bisect_left(moments, edge) for edge in edges)]
    lengths = [high - low for low, high in pairwise(edges)]
    if not differ(counts, lengths):
        return None
    return RateTable(
        "run", step, [count * step / length for count, length in zip(counts, lengths, strict=True)]
    )


def _by_hour(moments: Sequence[float], end: float, week: Week) -> RateTable | None:
    counts, coverage = week.counts(moments), week.coverage(end)
    has_a_week = min(coverage) > 0
    if not has_a_week and (week.start or week.first_hour):
        # A weekend in a log of a few days would thin the working day.
        is_idle = [not any(daily(counts, [day])) for day in range(7)]
        coverage = [0 if is_idle[slot // SLOTS_IN_A_DAY] else each for slot, each in enumerate(coverage)]
    width = _slots_in_a_step(daily(counts))

    def in_steps(values: list[float] | list[int], days: Sequence[int]) -> list[float]:
        slots = daily(values, days)
        return [sum(slots[start : start + width]) for start in range(0, SLOTS_IN_A_DAY, width)]

    def profile(days: Sequence[int]) -> list[float]:
        seen, covered = in_steps(counts, days), in_steps(coverage, days)
        if not differ(seen, covered):
            return [width * sum(seen) / sum(covered)] * len(seen)
        return [width * count / slots if slots else 0 for count, slots in zip(seen, covered, strict=True)]

    def total(days: Sequence[int]) -> float:
        return sum(daily(counts, days))

    def expected(rates: list[float], days: Sequence[int]) -> float:
        return sum(rate * slots / width for rate, slots in zip(rates, in_steps(coverage, days), strict=True))

    def days_differ(rates: list[float], days: Sequence[int]) -> bool:
        return differ([total([day]) for day in days], [expected(rates, [day]) for day in days])

    usual, step = profile(range(7)), width * week.slot_length
    if not (has_a_week and days_differ(usual, range(7))):
        return RateTable("day", step, usual) if len(set(usual)) > 1 else None
    table = []
    for days in (_WEEKDAYS, [5], [6]):
        rates = profile(days) if total(days) >= _ENOUGH_FOR_OWN_HOURS else usual
        for day in days:
            like_it = [day] if days_differ(rates, days) else days
            table += [rate * total(like_it) / (expected(rates, like_it) or 1) for rate in rates]
    return RateTable("week", step, table)


def _slots_in_a_step(day: list[float]) -> int:
    """Steps are an hour long, unless the doors open or close on the half hour."""
    half = SLOTS_IN_AN_HOUR // 2
    halves = [sum(day[start : start + half]) for start in range(0, SLOTS_IN_A_DAY, half)]
    hours = zip(halves[::2], halves[1::2], strict=True)
    is_uneven = (sum(hour) >= max(10, sum(day) / 100) and min(hour) < 0.05 * sum(hour) for hour in hours)
    return half if any(is_uneven) else SLOTS_IN_AN_HOUR


def _spread(moments: Sequence[float], table: RateTable, week: Week) -> float | None:
    """Each gap is measured in the arrivals that the table expects in it."""
    before = list(accumulate(table.arrivals, initial=0.0))
    origin = 0 if table.period == "run" else week.time_of(-SLOTS)

    def expected_by(time: float) -> float:
        steps, part = divmod((time - origin) / table.step, 1)
        cycles, index = divmod(int(steps), len(table.arrivals))
        return cycles * before[-1] + before[index] + part * table.arrivals[index]

    # A daily table expects arrivals on a day off too, so a gap across one says nothing of bursts.
    days = [slot // SLOTS_IN_A_DAY for slot in week.slots_of(moments)]
    gaps = [
        later - earlier
        for (earlier, later), (day, next_day) in zip(
            pairwise(map(expected_by, moments)), pairwise(days), strict=True
        )
        if table.period != "day" or next_day - day < 2
    ] or [1.0]
    # A holiday makes one long gap, which is no sign of bursts.
    gaps = sorted(gaps)[: len(gaps) - len(gaps) // 200]
    spread = deviation(gaps) / (mean(gaps) or 1)
    return None if abs(spread - 1) < 0.1 + 3 / len(moments) ** 0.5 else min(3, round(spread, 2))
