"""How many of a pool's servers are on duty in each slot of the week.

The surest sign is a handover: a case that waits, and starts as another ends, shows that all were busy.
Where there are none, it goes by who was seen at work.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from simreel.fitting.hours import Hours
from simreel.fitting.jobs import Job
from simreel.fitting.samples import mean, quantile
from simreel.fitting.week import SLOTS, SLOTS_IN_A_DAY, SLOTS_IN_AN_HOUR, Week

_FEWEST_HANDOVERS = 8
_LONGEST_BREAK = 5
"""In hours. Someone who starts nothing for longer has gone home."""
_NEARBY_HOURS = 2
_CLEARLY_FEWER = 0.7
_SHORTEST_PEAK = 3
"""In hours."""


class Staffing(NamedTuple):
    """A pool's servers in each slot of the week."""

    levels: list[int]
    was_seen_full: bool
    """Whether cases were seen to wait until one of its servers came free."""

    @property
    def size(self) -> int:
        """The most that it ever has."""
        return max(self.levels)


def find_staffing(jobs: Sequence[Job], hours: Hours, week: Week, has_cycles: bool) -> Staffing:
    """Return the staffing that a pool's jobs show. Without `has_cycles` it is the same at all times."""
    slots = dict(zip(jobs, week.slots_of(job.start for job in jobs), strict=True))
    presence = _presence(jobs, week)
    full = _level_when_full(jobs, 3)
    levels = [full or max(_peak(jobs), _present(presence, range(7)))] * SLOTS
    for days in _kinds_of_day(slots) if has_cycles else ():
        own = [job for job in jobs if slots[job] // SLOTS_IN_A_DAY % 7 in days]
        usual = _level_when_full(own, _FEWEST_HANDOVERS) or max(_peak(own), _present(presence, days))
        if not jobs[0].visits[0].staff and not _level_when_full(own, _FEWEST_HANDOVERS):
            usual = max(usual, levels[0])
        by_hour = _by_hour({job: slots[job] // SLOTS_IN_AN_HOUR for job in own}, usual)
        for day in days:
            for slot in range(SLOTS_IN_A_DAY):
                levels[day * SLOTS_IN_A_DAY + slot] = by_hour[slot // SLOTS_IN_AN_HOUR]
    on_duty = [level if is_open else 0 for level, is_open in zip(levels, hours.is_open, strict=True)]
    return Staffing(
        on_duty, full is not None or (any(job.is_handover for job in jobs) and len(set(levels)) > 1)
    )


def _peak(jobs: Sequence[Job]) -> int:
    """Return the most that were busy at once, leaving out a rare crowd."""
    busy = sorted(job.busy for job in jobs)
    return busy[max(0, len(busy) - 3 - len(busy) // 200)] if busy else 1


def _level_when_full(jobs: Sequence[Job], fewest: int) -> int | None:
    """Return how many were busy at handovers, unless those are so few that they could be coincidences."""
    handovers = [job.busy for job in jobs if job.is_handover]
    # Coarse times make some handovers by accident, and those would give too low a level.
    guard = 0.7 if 2 * len(handovers) > len(jobs) else 0.9
    level = int(max(quantile(handovers, 0.5), quantile((job.busy for job in jobs), guard)))
    filling = [job.is_handover for job in jobs if job.busy >= level]
    is_often_passed = sum(job.busy > level for job in jobs) > 0.5 * sum(filling)
    return level if sum(filling) >= fewest and mean(filling) >= 0.1 and not is_often_passed else None


def _presence(jobs: Sequence[Job], week: Week) -> Counter[int]:
    """Return how many people were between their first and last jobs of a shift, in each hour of the log."""
    by_person = defaultdict[str, list[Job]](list)
    for job in jobs:
        if job.visits[0].staff:
            by_person[job.visits[0].staff].append(job)
    presence = Counter[int]()
    for own in by_person.values():
        hours = sorted({slot // SLOTS_IN_AN_HOUR for slot in week.slots_of(job.start for job in own)})
        for hour, following in zip(hours, [*hours[1:], None], strict=True):
            is_same_shift = following is not None and following - hour <= _LONGEST_BREAK
            presence.update(range(hour, following) if following and is_same_shift else [hour])
    return presence


def _present(presence: Counter[int], days: Sequence[int]) -> int:
    """Return how many are at work at the fullest hour of a fairly full day."""
    by_hour = defaultdict[int, list[int]](list)
    for hour, count in presence.items():
        if hour // 24 % 7 in days:
            by_hour[hour % 24].append(count)
    most_days = max(map(len, by_hour.values()), default=0)
    counts = [quantile(own, 0.75) for own in by_hour.values() if 2 * len(own) >= most_days]
    # In the hour of a change of shift, both shifts are seen.
    return int(quantile(counts, 0.7))


def _kinds_of_day(slots: dict[Job, int]) -> Iterator[list[int]]:
    """Yield groups of weekdays, by how many people work on them. The weekend is always apart."""
    people = defaultdict[int, set[str | None]](set)
    for job, slot in slots.items():
        people[slot // SLOTS_IN_A_DAY].add(job.visits[0].staff)
    kinds = defaultdict[tuple[bool, float], list[int]](list)
    for weekday in range(7):
        counts = [len(seen) for day, seen in people.items() if day % 7 == weekday]
        if counts:
            kinds[weekday > 4, quantile(counts, 0.75) if len(counts) >= 3 else 0].append(weekday)
    yield from kinds.values()


def _by_hour(hours: dict[Job, int], usual: int) -> list[int]:
    """Return the level in each hour of the day, from jobs with the hour of the log in which each started."""
    jobs = defaultdict[int, list[Job]](list)
    people = defaultdict[int, set[str]](set)
    for job, hour in hours.items():
        jobs[hour % 24].append(job)
        if staff := job.visits[0].staff:
            people[hour].add(staff)
    days = sorted({hour // 24 for hour in hours.values()})
    nearby = range(-_NEARBY_HOURS, _NEARBY_HOURS + 1)

    when_full = [_level_when_full(jobs[hour], _FEWEST_HANDOVERS) for hour in range(24)]

    def level(hour: int) -> int:
        if full := when_full[hour]:
            return full
        crews = (set().union(*(people.get(24 * day + hour + step, ()) for step in nearby)) for day in days)
        seen = int(quantile(map(len, crews), 0.75))
        starts = sum(len(jobs[(hour + step) % 24]) for step in nearby) / len(days)
        likely = max(when_full[hour - 1] or 0, when_full[(hour + 1) % 24] or 0) or usual
        is_thin = 0 < seen <= _CLEARLY_FEWER * likely and starts >= 3 * seen
        return max(_peak(jobs[hour]), seen if is_thin else likely)

    levels = [level(hour) for hour in range(24)]
    # At a change of shift, those who stay to finish a case make a peak that is on no rota.
    windows = [[levels[(first + step) % 24] for step in range(_SHORTEST_PEAK)] for first in range(24)]
    return [max(min(windows[hour - step]) for step in range(_SHORTEST_PEAK)) for hour in range(24)]
