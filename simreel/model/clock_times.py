"""Times that an author writes as a clock shows them, such as "09:00" or "Day 2, 17:30"."""

import calendar
import re
from contextlib import suppress
from datetime import date, datetime, time
from typing import Any, Literal, NamedTuple

from simreel.portable.clock_text import ClockFace, ClockStart
from simreel.portable.errors import InputError
from simreel.portable.spec import plain_number
from simreel.portable.wording import SECONDS

DAY = SECONDS["day"]
_FIRST_MONDAY = 4 * DAY
"""The seconds from the start of 1970 to its first Monday."""
_CLOCK_TIME = re.compile(
    r"(?P<day>.*?)(?:^|[ ,]+|(?<=\d)t)"
    r"(?P<hour>\d\d?)(?=[:.]| ?[ap])(?:[:.](?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?)? ?(?P<half>[ap]m)?"
)
_MEANT_FOR_THE_CLOCK = re.compile(
    r"\d:\d|^(12 )?(noon|midnight)$|(^|\s)[\d.]+ ?[ap]\.?m\.?$|^\d{4}-\d\d-\d\d$"
    r"|^(day|mon|tue|wed|thu|fri|sat|sun)[a-z]*(-[a-z]+)?,? (\d|noon|midn)"
)
_OTHER_WORDS = {"12 noon": "12:00", "noon": "12:00", "a.m.": "am", "p.m.": "pm", "–": "-"}
_LONGEST = 40
_EARLIEST_MORNING = 6
"""A time like 5:00 more likely lacks its `pm`."""
_EXAMPLES = 'write it like "09:00", "Day 2, 09:00", "Mon 09:00" or "2026-03-02 09:00"'


class ClockTime(NamedTuple):
    """A time of day, and what was said of its day."""

    text: str
    day: Literal["any", "weekday", "numbered", "date"]
    seconds: float
    """They count from midnight: of its day, of Monday, of the first day, or at the start of 1970."""
    days: int = 1
    """On how many weekdays in a row it comes."""
    may_be_afternoon: bool = False
    """Whether its hour has one digit, and no `am` or `pm`."""

    @property
    def cycle(self) -> float | None:
        """The seconds after which a clock shows it again, if it ever does."""
        return {"any": DAY, "weekday": 7 * DAY}.get(self.day)

    def seconds_after(self, start: ClockStart | None) -> float:
        """Return how long after the start it is, on the first day if it names none. That may be below 0.

        Raises InputError if it names a date or a weekday, and the start has no date.
        """
        zero = start.seconds if start else 0
        if self.day in ("any", "numbered"):
            return self.seconds - zero % DAY
        if not (start and start.has_date):
            message = f"`{self.text}` needs a clock with a date"
            raise InputError(message, kind="missing", value="start", hint='add `start = "2026-03-02"`')
        return (
            self.seconds - zero if self.day == "date" else (self.seconds + _FIRST_MONDAY - zero) % (7 * DAY)
        )


def is_clock_time(written: Any) -> bool:
    """Return whether a value is meant as a time on the clock. No number or expression looks like one."""
    if isinstance(written, str):
        return bool(_MEANT_FOR_THE_CLOCK.search(written.strip().lower()))
    return isinstance(written, date | time)


def read_clock_time(written: str | date | time) -> ClockTime:
    """Return what a time on the clock says. Raises InputError if it cannot be read, or may lack its `pm`."""
    text = " ".join(str(written).split())
    plain = re.sub(r"^(\d{4}-\d\d-\d\d)$", r"\1 00:00", text.lower())
    for word, same in _OTHER_WORDS.items():
        plain = plain.replace(word, same)
    if len(plain) <= _LONGEST and (parts := _CLOCK_TIME.fullmatch(plain)):
        hour, minute, second = (int(parts[name] or 0) for name in ("hour", "minute", "second"))
        is_an_hour = 1 <= hour <= 12 if parts["half"] else hour < 48
        if parts["half"]:
            hour = hour % 12 + 12 * (parts["half"] == "pm")
        if is_an_hour and (day := _read_day(parts["day"])):
            moment = day._replace(
                text=text,
                seconds=day.seconds + 3600 * hour + 60 * minute + second,
                may_be_afternoon=not parts["half"] and parts["hour"] in [*"123456789"],
            )
            if moment.may_be_afternoon and hour < _EARLIEST_MORNING:
                raise afternoon_doubt(moment)
            return moment
    raise InputError(
        f"`{text[:60]}` is not a time on the clock", kind="syntax", value=text[:60], hint=_EXAMPLES
    )


def _read_day(text: str) -> ClockTime | None:
    """Return the midnight at which a day begins."""
    if not text:
        return ClockTime(text, "any", 0)
    if numbered := re.fullmatch(r"day ?([1-9]\d*)", text):
        return ClockTime(text, "numbered", (int(numbered[1]) - 1) * DAY)
    weekdays = [
        number
        for word in re.split(r" ?- ?| to ", text)
        for number, name in enumerate(calendar.day_name)
        if len(word) >= 3 and name.lower().startswith(word)
    ]
    if re.fullmatch(r"[a-z]+" if len(weekdays) == 1 else r"[a-z]+( ?- ?| to )[a-z]+", text) and weekdays:
        return ClockTime(text, "weekday", weekdays[0] * DAY, days=(weekdays[-1] - weekdays[0]) % 7 + 1)
    for form in ("%Y-%m-%d", "%a %d %b %Y", "%d %b %Y"):
        with suppress(ValueError):
            return ClockTime(
                text, "date", (datetime.strptime(text, form) - datetime(1970, 1, 1)).total_seconds()
            )
    return None


def in_units(seconds: float, time_unit: str) -> float:
    """Return some seconds as a number of a model's unit."""
    return plain_number(seconds / SECONDS[time_unit])


def afternoon_doubt(moment: ClockTime) -> InputError:
    """Return the error for a time that may lack its `pm`."""
    hint = "write its hour with two digits, on a 24-hour clock, or add `am` or `pm`"
    message = f"`{moment.text}` may be in the morning or in the afternoon"
    return InputError(message, kind="ambiguous", value=moment.text, hint=hint)


def time_in_run(moment: ClockTime, clock: ClockFace) -> float:
    """Return the time from the start of a run. Raises InputError for one before it."""
    if moment.days > 1:
        message = f"`{moment.text}` is on several days, which only a shift can be"
        raise InputError(message, kind="bad_value", value=moment.text)
    seconds = moment.seconds_after(clock.start)
    if moment.may_be_afternoon and seconds < 0:
        raise afternoon_doubt(moment)
    if seconds < 0:
        hint = f'for the next day, write "Day 2, {moment.text}"' if moment.day == "any" else None
        message = f"`{moment.text}` is before the start, at {clock.shift_start(0, in_units(DAY, clock.unit))}"
        if moment.day == "date":
            message = f"`{moment.text}` is before the start, on {clock.text(0)}"
        raise InputError(message, kind="bad_value", value=moment.text, hint=hint)
    return in_units(seconds, clock.unit)
