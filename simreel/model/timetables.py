"""A source's `at`, when it names a column of a table."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypeVar

from simreel.portable.clock_text import ClockFace
from simreel.portable.spec import plain_number
from simreel.portable.wording import SECONDS

MOST_TIMES = 100_000
_Key = TypeVar("_Key")


@dataclass(frozen=True)
class Timetable:
    """A column's times, in order. Dates count from `start`, and times of day from midnight."""

    times: list[float]
    start: datetime | None
    is_on_the_clock: bool
    """False for plain numbers, which count from the start of the run."""
    first: str
    """The earliest, as it is written."""
    cycle: float | None
    """The time after which a clock shows its times again, if they have no dates and no numbered days."""
    first_weekday: int | None
    """The weekday from whose midnight its times count, if they are on weekdays. Monday is 0."""


def on_one_clock(timetables: Mapping[_Key, Timetable], clock: ClockFace) -> dict[_Key, list[float]]:
    """Return the times of a model's timetables, from the start of its run. One before that is below 0.

    If the clock has no date, the run starts on the first day in any of them.
    """
    first = min((each.start for each in timetables.values() if each.start), default=datetime.min)
    midnight = datetime(first.year, first.month, first.day)
    days, seconds = divmod(clock.start.seconds if clock.start else 0, SECONDS["day"])
    if clock.start and clock.start.has_date:
        midnight = datetime(1970, 1, 1) + timedelta(days=days)
    weekday = midnight.weekday()
    if first == datetime.min and not (clock.start and clock.start.has_date):
        weekday = min(
            (each.first_weekday for each in timetables.values() if each.first_weekday is not None), default=0
        )

    def times(timetable: Timetable) -> list[float]:
        own = timetable.times
        if timetable.first_weekday is not None:
            later = (timetable.first_weekday - weekday) % 7 * SECONDS["day"] / SECONDS[clock.unit]
            own = sorted((time + later) % (timetable.cycle or math.inf) for time in own)
        offset = ((timetable.start or midnight) - midnight).total_seconds()
        offset -= seconds if timetable.is_on_the_clock else 0
        moved = (time + offset / SECONDS[clock.unit] for time in own)
        # Rounding must not put an arrival at the start before it.
        return [0 if abs(time) < 1e-9 else plain_number(time) for time in moved]

    return {key: times(timetable) for key, timetable in timetables.items()}
