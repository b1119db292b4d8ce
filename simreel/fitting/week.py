"""Where a log's times fall in the week."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from math import floor, sqrt
from typing import Self

from simreel.fitting.history import INSTANT, History
from simreel.portable.clock_text import ClockStart
from simreel.portable.wording import SECONDS

SLOTS_IN_AN_HOUR = 4
SLOTS_IN_A_DAY = 24 * SLOTS_IN_AN_HOUR
SLOTS = 7 * SLOTS_IN_A_DAY
DAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS_OF_CLOCK_CHANGES = ((3, 4), (9, 10, 11))
_DAYS_COMPARED = 28


@dataclass(frozen=True)
class Week:
    """Counts quarters of an hour from the Monday midnight before a log, or without dates from its first."""

    hour: float
    """The length of an hour, in the log's unit."""
    start: datetime | None
    """The date and time of the log's time 0."""
    first_hour: float = 0
    """Without a date, the hours from midnight to the log's time 0."""

    @classmethod
    def of(cls, hour: float, start: ClockStart | None) -> Self:
        """Return the week of a log whose clock shows `start` at time 0."""
        if start and start.has_date:
            return cls(hour, datetime(1970, 1, 1) + timedelta(seconds=start.seconds))
        return cls(hour, None, start.seconds / SECONDS["h"] if start else 0)

    @property
    def monday(self) -> float:
        """The time of that midnight, which is not above 0."""
        if self.start is None:
            return -self.first_hour * self.hour
        midnight = datetime.combine(self.start.date(), datetime.min.time())
        return -((self.start - midnight) / timedelta(hours=1) + 24 * self.start.weekday()) * self.hour

    @property
    def slot_length(self) -> float:
        """The length of a slot, in the log's unit."""
        return self.hour / SLOTS_IN_AN_HOUR

    def slots_of(self, times: Iterable[float]) -> list[int]:
        """Return the slot of each time. The count goes on from one week into the next."""
        origin, length = self.monday - INSTANT, self.slot_length
        return [floor((time - origin) / length) for time in times]

    def time_of(self, slot: int) -> float:
        """Return the time at which a slot begins."""
        return self.monday + slot * self.slot_length

    def counts(self, times: Iterable[float]) -> list[int]:
        """Return how many of some times fall in each slot of the week."""
        found = Counter(slot % SLOTS for slot in self.slots_of(times))
        return [found[slot] for slot in range(SLOTS)]

    def coverage(self, end: float) -> list[float]:
        """Return how often each slot of the week comes between time 0 and `end`."""

        def passed(time: float, slot: int) -> float:
            weeks, rest = divmod((time - self.monday) / self.slot_length, SLOTS)
            return weeks + min(1, max(0, rest - slot))

        return [passed(end, slot) - passed(0, slot) for slot in range(SLOTS)]

    def slot_text(self, slot: int) -> str:
        """Return the time of day at which a slot begins."""
        hours, quarters = divmod(slot % SLOTS_IN_A_DAY, SLOTS_IN_AN_HOUR)
        return f"{hours:02}:{quarters * 60 // SLOTS_IN_AN_HOUR:02}"

    def day_text(self, day: int) -> str:
        """Return the name of a day of the week, from 0."""
        return DAY_NAMES[day] if self.start else f"Day {day + 1}"


def has_cycles(end: float, week: Week) -> bool:
    """Return whether a log is long enough to show one day repeating another, and not absurdly so."""
    return 36 <= end / week.hour <= 1_000_000


def daily(values: list[float] | list[int], days: Iterable[int] = range(7)) -> list[float]:
    """Return the total over some days of each slot of the day, from a value for each slot of the week."""
    rows = [values[day * SLOTS_IN_A_DAY : (day + 1) * SLOTS_IN_A_DAY] for day in days]
    return [sum(column) for column in zip(*rows, strict=True)]


def follow_clock_changes(history: History, week: Week) -> list[date]:
    """Put every time on the local clock, and return the days on which that was changed.

    A file in UTC shows summer time as a working day that moves by an hour, from one Sunday on.
    """
    if week.start is None:
        return []
    starts = sorted(week.slots_of(visit.start for visit in history.visits() if visit.start is not None))
    first_monday = week.start.date() - timedelta(days=week.start.weekday())
    best: dict[tuple[int, tuple[int, ...]], tuple[float, int, int]] = {}
    for sunday in sorted({slot // SLOTS * 7 + 6 for slot in starts}):
        day = first_monday + timedelta(days=sunday)
        for months in _MONTHS_OF_CLOCK_CHANGES:
            if day.month in months and (move := _move_at(starts, sunday * SLOTS_IN_A_DAY)):
                best[day.year, months] = max(best.get((day.year, months), (0, 0, 0)), (*move, sunday))
    changes = sorted((sunday, hours) for _, hours, sunday in best.values())
    for sunday, hours in reversed(changes):
        _move_times(history, week.time_of(sunday * SLOTS_IN_A_DAY + 2 * SLOTS_IN_AN_HOUR), -hours * week.hour)
    return [first_monday + timedelta(days=sunday) for sunday, _ in changes]


def _move_at(starts: list[int], moment: int) -> tuple[float, int] | None:
    """Return how clearly the day's work moves at a moment, and by how many hours, if it does."""
    reach = _DAYS_COMPARED * SLOTS_IN_A_DAY
    first, middle, last = (bisect_right(starts, moment + offset) for offset in (-reach, 0, reach))
    if min(middle - first, last - middle) < 100:
        return None
    before, after = (
        Counter(slot // SLOTS_IN_AN_HOUR % 24 for slot in part)
        for part in (starts[first:middle], starts[middle:last])
    )

    def distance(hours: int) -> float:
        shares = (
            (before[hour] / before.total(), after[(hour + hours) % 24] / after.total()) for hour in range(24)
        )
        return sum((sqrt(one) - sqrt(other)) ** 2 for one, other in shares)

    hours = min((-1, 1), key=distance)
    gain = distance(0) - distance(hours)
    return (gain, hours) if gain > 2 * distance(hours) and gain > 0.05 else None


def _move_times(history: History, moment: float, change: float) -> None:
    def moved(time: float) -> float:
        return time if time < moment else max(moment, time + change)

    history.end = moved(history.end)
    for case in history.cases:
        case.arrival, case.departure = moved(case.arrival), case.departure and moved(case.departure)
        for visit in case.visits:
            visit.queued, visit.start = (
                visit.queued and moved(visit.queued),
                visit.start and moved(visit.start),
            )
            visit.end = visit.end and moved(visit.end)
