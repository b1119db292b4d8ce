"""Holidays and days off sick: working days on which someone who is usually there does nothing."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from simreel.fitting.jobs import Job
from simreel.fitting.samples import mean
from simreel.fitting.week import SLOTS_IN_A_DAY, Week

_REGULAR = 0.7
"""Someone usually works on a weekday if they are seen on this share of them."""
_FEWEST_JOBS_IN_A_DAY = 4
"""Someone with fewer may be there with nothing to do."""
_WORTH_SAYING = 0.03
_FEWEST = 3


class Absences(NamedTuple):
    """The mean time from one of a person's absences to the next, and the mean length of one."""

    between: float
    length: float
    share: float
    """Of the working days."""
    number_seen: int


def find_absences(jobs: Sequence[Job], size: int, week: Week) -> Absences | None:
    """Return the absences of a pool whose size is that of its whole staff, if they matter."""
    days = defaultdict[str | None, Counter[int]](Counter)
    for job, slot in zip(jobs, week.slots_of(job.start for job in jobs), strict=True):
        days[job.visits[0].staff][slot // SLOTS_IN_A_DAY] += 1
    if None in days or len(days) != size:
        return None
    # On a public holiday the whole pool is away, and usually no work comes either.
    open_days = {day for seen in days.values() for day in seen}
    spells, usual_days, tenure = list[list[int]](), 0, 0
    for seen in days.values():
        if seen.total() < _FEWEST_JOBS_IN_A_DAY * len(seen):
            return None
        span = range(min(seen), max(seen) + 1)
        attendance = [mean([day in seen for day in span if day % 7 == weekday]) for weekday in range(7)]
        usual = [day for day in span if attendance[day % 7] >= _REGULAR and day in open_days]
        spells += [list(run) for was_there, run in groupby(usual, seen.__contains__) if not was_there]
        usual_days, tenure = usual_days + len(usual), tenure + len(span)
    share = sum(map(len, spells)) / max(1, usual_days)
    if share < _WORTH_SAYING or len(spells) < _FEWEST:
        return None
    # A model's absences fall on any day, so they take that share of all time.
    cycle = 24 * week.hour * tenure / len(spells)
    return Absences(cycle * (1 - share), cycle * share, share, len(spells))
