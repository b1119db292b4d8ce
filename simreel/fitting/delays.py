"""The part of a wait that no queue and no closing time explains, such as waiting for a customer.

A case that had joined the queue would have started as soon as a server was free. So its delay lasted at least
until the last moment that one was, and at most until it started.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from math import inf
from typing import NamedTuple

from simreel.fitting.history import INSTANT
from simreel.fitting.hours import Hours
from simreel.fitting.jobs import Job
from simreel.fitting.samples import quantile
from simreel.fitting.week import SLOTS, SLOTS_IN_A_DAY, Week, has_cycles

_GRACE = 0.5
"""In hours. People drift in after opening time, and start nothing new just before closing time."""
_GOLDEN_STEP = 0.6180339887


class Bounds(NamedTuple):
    """The least and the most that a delay can have been."""

    least: float
    most: float


class FreeTime:
    """The spells in which a pool had a server on duty with nothing to do."""

    def __init__(self, jobs: Sequence[Job], levels: list[int], hours: Hours, week: Week, end: float) -> None:
        spells = list(_free_spells(jobs, _on_duty(jobs, levels, hours, week, end), end))
        self._starts, self._ends = [start for start, _ in spells], [stop for _, stop in spells]
        self._before = list(accumulate((stop - start for start, stop in spells), initial=0.0))
        self._hours = hours
        self._usual_share = self._before[-1] / max(INSTANT, end - hours.time_off(0, end))

    def _free_until(self, time: float) -> float:
        index = bisect_right(self._starts, time)
        return self._before[index] - max(0, self._ends[index - 1] - time) if index else 0

    def last_free(self, ready: float, start: float) -> float:
        """Return the last moment of a wait at which a server was free, or `ready` if there was none.

        A short break during a long wait does not count.
        """
        free = self._free_until(start) - self._free_until(ready)
        if free <= max(INSTANT, self._usual_share / 3 * (start - ready - self._hours.time_off(ready, start))):
            return ready
        return min(start, self._ends[bisect_left(self._starts, start - INSTANT) - 1])


def _on_duty(
    jobs: Sequence[Job], levels: list[int], hours: Hours, week: Week, end: float
) -> Iterator[tuple[float, int]]:
    """Yield each change in how many could take up work. Someone who is not seen all day is absent."""
    if not has_cycles(end, week):
        yield 0, levels[0]
        return
    seen = defaultdict[int, Counter[str | None]](Counter)
    for job, slot in zip(jobs, week.slots_of(job.start for job in jobs), strict=True):
        seen[slot // SLOTS_IN_A_DAY][job.visits[0].staff] += 1
    is_one_each = (
        quantile(map(len, seen.values()), 0.5) >= max(levels) and jobs[0].visits[0].staff is not None
    )
    grace = round(_GRACE * week.hour / week.slot_length)
    ready = [min(levels[(slot + step) % SLOTS] for step in range(-grace, grace + 1)) for slot in range(SLOTS)]
    changes = [
        [
            (slot, ready[slot])
            for slot in range(first, first + SLOTS_IN_A_DAY)
            if slot == first or ready[slot] != ready[slot - 1]
        ]
        for first in range(0, SLOTS, SLOTS_IN_A_DAY)
    ]
    if not is_one_each and len(set(levels)) == 1:
        yield 0, levels[0]
        return
    for day in range(week.slots_of([end])[0] // SLOTS_IN_A_DAY + 1):
        present = max(1, len(seen.get(day, ()))) if is_one_each else inf
        for slot, level in changes[day % 7]:
            yield week.time_of(day // 7 * SLOTS + slot), int(min(level, present))


def _free_spells(
    jobs: Sequence[Job], on_duty: Iterator[tuple[float, int]], end: float
) -> Iterator[tuple[float, float]]:
    changes = [(time, change) for job in jobs for time, change in ((job.start, -1), (min(job.end, end), 1))]
    level = 0
    for time, new_level in on_duty:
        changes.append((max(0, time), new_level - level))
        level = new_level
    free, free_from = 0, None
    for time, together in groupby(sorted(changes), lambda change: change[0]):
        free += sum(change for _, change in together)
        if free > 0 and free_from is None:
            free_from = time
        elif free <= 0 and free_from is not None:
            if time > free_from + INSTANT:
                yield free_from, time
            free_from = None
    if free_from is not None:
        yield free_from, max(end, free_from)


def likely_delays(bounds: Sequence[Bounds]) -> list[float]:
    """Return a delay within each of some bounds.

    Some ended while a server was free, and so are known exactly. Each other takes one of those that fits.
    """
    known = sorted(most for least, most in bounds if most - least <= INSTANT)
    delays = []
    for number, (least, most) in enumerate(bounds):
        first, last = bisect_left(known, least - INSTANT), bisect_right(known, most + INSTANT)
        # These steps spread the picks evenly, and the same log always gives the same model.
        delays.append(
            known[first + int(number * _GOLDEN_STEP % 1 * (last - first))] if last > first else least
        )
    return delays
