"""Simulated times as a clock or an axis shows them. `web/ui/clock-text.ts` writes them the same way."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from simreel.portable.wording import SECONDS, decimal, exact

_DAY = 86400
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_STEPS = (
    *(0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30),
    *(60 * minutes for minutes in (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720)),
    *(_DAY * days for days in (1, 2, 4, 7, 14, 28, 56, 91, 182, 364)),
)
"""The seconds that may lie between ticks."""
_MOST_TICKS = 5
_LAST_DATE = 253_402_214_400
"""The seconds from 1970 to the last day of the calendar."""


class ClockStart(NamedTuple):
    """What the clock shows at time 0."""

    seconds: float
    """They count from midnight or, with a date, from the start of 1970."""
    has_date: bool
    zone: str = ""
    """What follows each time, such as " UTC+2". A clock keeps one offset, though summer time may not."""


@dataclass(frozen=True)
class ClockFace:
    """The clock of one run."""

    unit: str
    end: float
    start: ClockStart | None = None

    @property
    def _length(self) -> float:
        return self.end * SECONDS[self.unit]

    @property
    def _offset(self) -> float:
        return self.start.seconds if self.start else 0

    @property
    def _has_date(self) -> bool:
        return bool(self.start and self.start.has_date and self._offset + self._length < _LAST_DATE)

    def text(self, t: float) -> str:
        """Return a time, as precisely as a run of this length needs."""
        # The small addition keeps a whole second from being shown as the one before it.
        seconds = self._offset + t * SECONDS[self.unit] + (1e-5 if self.start else 1e-7)
        if self._length <= 60 and not self.start:
            return f"{decimal(seconds, 3)} s"
        time = _time_of_day(seconds, self._length <= (3 * 3600 if self.start else _DAY))
        if self.start and self._has_date:
            date = _date(seconds)
            day = f"{WEEKDAYS[date.weekday()]} {date.day} {_MONTHS[date.month - 1]} {date.year}"
            return f"{day}, {time}{self.start.zone}"
        if self._offset + self._length > _DAY:
            return f"{self._day(seconds)}, {time}"
        return f"24{time[2:]}" if seconds >= _DAY else time

    def from_time(self, t: float) -> "ClockFace":
        """Return the clock of the part of its run from a time on."""
        start = self.start or ClockStart(0, False)
        return ClockFace(
            self.unit, self.end - t, start._replace(seconds=start.seconds + t * SECONDS[self.unit])
        )

    def shift_start(self, t: float, cycle: float | None) -> str:
        """Return when a shift starts. One that comes every day or every week has no date."""
        seconds, days = self._offset + t * SECONDS[self.unit] + 1e-5, (cycle or 0) * SECONDS[self.unit] / _DAY
        if math.isclose(days, 7) and self._has_date:
            return f"{WEEKDAYS[_date(seconds).weekday()]} {_time_of_day(seconds, False)}"
        return _time_of_day(seconds, False) if math.isclose(days, 1) else self.text(t)

    def _day(self, seconds: float) -> str:
        return f"Day {int(seconds // _DAY - self._offset // _DAY) + 1:,}"

    def ticks(self) -> list[tuple[float, str]]:
        """Return a few round times for an axis: each one's share of the run, and its text."""
        step = next((step for step in _STEPS if self._length / step <= _MOST_TICKS), None)
        step = step or _STEPS[-1] * math.ceil(self._length / _MOST_TICKS / _STEPS[-1])
        zero = math.ceil(self._offset / min(step, _DAY) - 1e-9) * min(step, _DAY)
        count = math.floor((self._offset + self._length - zero) / step + 1e-6) + 1
        times = (zero + number * step for number in range(count))
        return [
            ((seconds - self._offset) / self._length, self._tick_text(seconds, step)) for seconds in times
        ]

    def _tick_text(self, seconds: float, step: float) -> str:
        if step < 1 or (self._length <= 60 and not self.start):
            return f"{exact(round(seconds - self._offset, 3))} s"
        is_one_day = self._offset + self._length <= _DAY and not self._has_date
        if is_one_day and seconds == _DAY:
            return "24:00"
        if seconds % _DAY or is_one_day:
            return _time_of_day(seconds, step < 60)
        if not self._has_date:
            return self._day(seconds)
        date = _date(seconds)
        month = _MONTHS[date.month - 1]
        return f"{month} {date.year}" if step >= 91 * _DAY else f"{date.day} {month}"


def _time_of_day(seconds: float, with_seconds: bool) -> str:
    minutes, second = divmod(math.floor(seconds) % _DAY, 60)
    return f"{minutes // 60:02}:{minutes % 60:02}" + (f":{second:02}" if with_seconds else "")


def _date(seconds: float) -> datetime:
    return datetime(1970, 1, 1) + timedelta(days=seconds // _DAY)
