"""Cutting a run into hours or days, and gathering those that have the same name."""

import math
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from simreel.portable.clock_text import WEEKDAYS, ClockFace
from simreel.portable.errors import InputError
from simreel.portable.wording import SECONDS

By = Literal["hour", "weekday", "day", "period"]

_HOUR, _DAY = 3600, 86400
_MOST_PERIODS = 100_000
_MOST_DAYS = 1000
_EQUAL_PERIODS = 24


class Periods(NamedTuple):
    """The periods of a run, and the slots of a chart that they fall in."""

    edges: list[float]
    """The times at which one period ends and the next begins."""
    length: float
    """That of a whole period."""
    slots: list[int]
    """One for each period."""
    names: list[str]
    """One for each slot."""
    axis_title: str
    each: str
    """The words that follow a count in one period."""


def periods_of(by: By | None, clock: ClockFace, warmup: float) -> Periods:
    """Return the periods from a warm-up to the clock's end. Raises InputError if `by` does not suit it."""
    second, offset = 1 / SECONDS[clock.unit], clock.start.seconds if clock.start else 0
    start, end = offset + warmup / second, offset + clock.end / second
    if by is None:
        by = "period" if end - start < 3 * _HOUR else "hour"
    if by == "period":
        length = (clock.end - warmup) / _EQUAL_PERIODS
        starts = [warmup + number * length for number in range(_EQUAL_PERIODS)]
        return Periods(
            starts[1:], length, [*range(_EQUAL_PERIODS)], [*map(clock.text, starts)], "Time", "in a period"
        )
    step = _HOUR if by == "hour" else _DAY
    numbers = range(math.floor(start / step + 1e-9), math.ceil(end / step - 1e-9))
    most = _MOST_DAYS if by == "day" else _MOST_PERIODS
    if not 2 <= len(numbers) <= most:
        message = f"by {by}, a run must have from 2 to {most:,} periods, and this has {len(numbers):,}"
        raise InputError(message, kind="limit", value=len(numbers), hint="`by=period` suits any run")
    has_date = bool(clock.start and clock.start.has_date)
    if by == "hour":
        # A run of one day or less keeps its own order, though it may cross midnight.
        hours = [number % 24 for number in numbers] if len(numbers) <= 24 else [*range(24)]
        slots, names = [hours.index(number % 24) for number in numbers], [f"{hour:02}:00" for hour in hours]
    elif by == "weekday":
        if not has_date:
            raise InputError(
                "weekdays need a date", kind="missing", value="start", hint='add `start = "2026-03-02"`'
            )
        # The first day of 1970 was a Thursday.
        slots, names = [(number + 3) % 7 for number in numbers], [*WEEKDAYS]
    else:
        slots = [*range(len(numbers))]
        days = (datetime(1970, 1, 1) + timedelta(days=number) for number in numbers)
        names = (
            [f"{day.day} {day:%b} {day.year}" for day in days]
            if has_date
            else [f"Day {n + 1}" for n in numbers]
        )
    edges = [(number * step - offset) * second for number in numbers[1:]]
    title = {
        "hour": f"Hour of the day{clock.start.zone if clock.start else ''}",
        "weekday": "Day of the week",
        "day": "Day",
    }
    return Periods(edges, step * second, slots, names, title[by], "an hour" if by == "hour" else "a day")
