"""Reading a file's times, all in one manner. Where two manners fit and disagree, it asks."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import partial
from zoneinfo import ZoneInfo

from simreel.portable.errors import InputError
from simreel.portable.wording import SECONDS
from simreel.tables.reading import Table

_NUMBER = re.compile(r"[-+]?(\d[\d.,' \u00a0\u202f’]*|[.,]\d+)(e[-+]?\d{1,3})?", re.I)
_CLOCK = r"(?P<h>\d{1,6})[:.](?P<m>\d\d)(?:[:.](?P<s>\d\d(?:[.,]\d+)?))?\s*(?P<half>[ap])?(?:\.?m\.?)?"
_ZONE = r"(?P<zone>(?:z|utc|gmt)?\s*(?:[-+]\d\d?:?(?:\d\d)?)?)"
_DATE = re.compile(
    rf"(?:[a-z]+day,?\s+|(?:mon|tue|wed|thu|fri|sat|sun),?\s+)?"
    rf"(\d{{1,4}}|[a-z]{{3,9}})[-/. ]+(\d\d?|[a-z]{{3,9}})(?:st|nd|rd|th)?[-/., ]+(\d{{1,4}})\.?"
    rf"(?:(?:[t_]|,?\s+(?:at\s+)?){_CLOCK})?\s*{_ZONE}",
    re.I,
)
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_COMPACT = re.compile(r"(19|20)\d\d(0[1-9]|1[012])[0-3]\d(\d{4}|\d{6})?")
_SPREADSHEET_1970 = 25569
"""The number that a spreadsheet gives to 1 January 1970."""
ORDERS = ("dmy", "mdy", "ymd")

Written = Mapping[str, int]
"""Each distinct text, with the first row that has it."""


@dataclass(frozen=True)
class Times:
    """A file's times, as numbers."""

    values: dict[str, float]
    """The value of each text, counted from time zero in the time unit."""
    how: str
    """How they were read, in words."""
    start: str | None = None
    """The date and time of time zero, if it has one."""


def read_times(
    table: Table, written: Written, unit: str | None, decimal: str | None, order: str | None, zone: str | None
) -> Times:
    """Return the times, read in the manner of the first. Without a `unit`, they are in minutes.

    Raises InputError if one cannot be read so, or if two readings fit and no choice settles which is meant.
    """
    first = next(iter(written))
    if _NUMBER.fullmatch(first) and not (_DATE.fullmatch(first) or _COMPACT.fullmatch(first)):
        return _numbers(table, written, unit, decimal)
    unit = unit or "min"
    if re.fullmatch(_CLOCK, first, re.I):
        seconds = _read_all(table, written, _time_of_day, "a time of day")
        values = {text: count / SECONDS[unit] for text, count in seconds.items()}
        return Times(values, "times of day, counted from midnight")
    return _dates(table, written, unit, order, zone)


def _read_all(table: Table, written: Written, read: Callable[[str], float], what: str) -> dict[str, float]:
    values = {}
    for text, row in written.items():
        try:
            values[text] = read(text)
        except (ValueError, OverflowError):
            message = f"`{text[:60]}` is not {what}, as the times above it are"
            raise table.error(row, message, kind="bad_value", value=text[:60]) from None
    return values


def _number(text: str, decimal: str) -> float:
    """Return a number that has this decimal mark, and perhaps groups of thousands. Raises ValueError."""
    group = r"[,' \u00a0\u202f’]" if decimal == "." else r"[.' \u00a0\u202f’]"
    pattern = rf"[-+]?(\d*|[1-9]\d{{0,2}}({group}\d{{3}})+)([{decimal}]\d*)?(e[-+]?\d\d?)?"
    if not re.fullmatch(pattern, text, re.I):
        raise ValueError
    return float(re.sub(group, "", text).replace(",", "."))


def _readings_by_mark(table: Table, written: Written, marks: str) -> dict[str, dict[str, float]]:
    """Return the numbers as read with each of the decimal marks that fits them all."""
    readings = {}
    failures = []
    for mark in marks:
        try:
            readings[mark] = _read_all(table, written, partial(_number, decimal=mark), "a number")
        except InputError as error:
            failures.append(error)
    if not readings:
        # The mark that got furthest down the file is likeliest to be the right one.
        raise max(failures, key=lambda error: error.problems[0].line or 0)
    return readings


def _numbers(table: Table, written: Written, unit: str | None, decimal: str | None) -> Times:
    readings = _readings_by_mark(table, written, decimal or ".,")
    mark, values = next(iter(readings.items()))
    with_comma = readings.get(",", values)
    unsure = next((text for text in written if with_comma[text] != values[text]), None)
    # In a file of commas, points are decimal points. Elsewhere 1.234 may be over a thousand.
    if unsure and (table.delimiter != "," or "," in unsure):
        message = f"`{unsure}` may have decimals or thousands"
        hint = "give the mark with --decimal . or --decimal ,"
        raise table.error(written[unsure], message, kind="ambiguous", value=unsure, hint=hint)
    least = min(values.values())
    may_be_spreadsheet_dates = 30_000 < least <= max(values.values()) < 60_000
    if may_be_spreadsheet_dates and unit is None:
        first = next(iter(written))
        hint = "give --time-unit day if so, and otherwise the unit that it is in"
        raise table.error(
            0, f"`{first}` may be a spreadsheet’s date", kind="ambiguous", value=first, hint=hint
        )
    if may_be_spreadsheet_dates and unit == "day":
        seconds = {text: round((days - _SPREADSHEET_1970) * 86400) for text, days in values.items()}
        return _from_first(seconds, unit, "a spreadsheet’s dates")
    unit = unit or "min"
    if 1e9 <= least < 4e9:
        return _from_first(values, unit, "seconds since 1970")
    if 1e12 <= least < 4e12:
        return _from_first(
            {text: count / 1000 for text, count in values.items()}, unit, "milliseconds since 1970"
        )
    how = f"numbers with a decimal {'point' if mark == '.' else 'comma'}, taken as {unit}"
    return Times({text: value - min(0, least) for text, value in values.items()}, how)


def _from_first(seconds: Mapping[str, float], unit: str, how: str) -> Times:
    """Return times that count from the earliest, given the seconds since 1970 of each."""
    zero = min(seconds.values())
    start = (datetime(1970, 1, 1) + timedelta(seconds=zero)).isoformat()
    values = {text: round(count - zero, 6) / SECONDS[unit] for text, count in seconds.items()}
    return Times(values, f"{how}, in {unit} from {start}", start)


def _time_of_day(text: str) -> float:
    found = re.fullmatch(_CLOCK, text, re.I)
    if found is None:
        raise ValueError
    return _seconds_from_midnight(found)


def _seconds_from_midnight(clock: re.Match[str]) -> float:
    hour = int(clock["h"] or 0)
    minute = int(clock["m"] or 0)
    if minute > 59 or (clock["half"] and hour > 12):
        raise ValueError
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"].lower() == "p" else 0)
    return hour * 3600 + minute * 60 + float((clock["s"] or "0").replace(",", "."))


def _moment(text: str, order: str) -> datetime:
    """Return a date and time. `order` counts unless the year is plainly first. Raises ValueError."""
    if _COMPACT.fullmatch(text):
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
    if text[4:5] == "-":
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    found = _DATE.fullmatch(text)
    if found is None:
        raise ValueError
    is_year_first = len(found[1]) == 4 and found[1].isdigit()
    parts = dict(zip("ymd" if is_year_first else order, found.groups(), strict=False))
    if len(parts["y"]) not in (2, 4) or len(parts["d"]) > 2 or int(found["h"] or 0) > 24:
        raise ValueError
    day = datetime(
        _year(parts["y"]), _month(parts["m"]), int(parts["d"]), tzinfo=_written_zone(found["zone"])
    )
    return day + timedelta(seconds=_seconds_from_midnight(found))


def _year(text: str) -> int:
    year = int(text)
    if len(text) == 2:
        year += 2000 if year < 70 else 1900
    return year


def _month(text: str) -> int:
    """Return the number of a month that is written as one, or as the start of its name."""
    if text.isdigit():
        return int(text)
    return [name[: len(text)] for name in _MONTHS].index(text.lower()) + 1


def _written_zone(text: str) -> tzinfo | None:
    found = re.search(r"([-+])(\d\d?):?(\d\d)?$", text)
    if found is None:
        return UTC if text else None
    sign, hours, minutes = found.groups()
    offset = timedelta(hours=int(hours), minutes=int(minutes or 0))
    return timezone(-offset if sign == "-" else offset)


def _named_zone(name: str | None) -> tzinfo:
    try:
        return ZoneInfo(name) if name and name.upper() != "UTC" else UTC
    except (KeyError, ValueError, OSError):
        raise InputError(
            "there is no such zone",
            kind="unknown_name",
            within=f"--time-zone {name}",
            value=name,
            hint="write one like Europe/Paris",
        ) from None


def _readings_by_order(
    table: Table, written: Written, orders: Sequence[str]
) -> dict[str, dict[str, datetime]]:
    """Return the dates as read in each of the orders that fits them all."""
    readings: dict[str, dict[str, datetime]] = {order: {} for order in orders}
    for order, moments in readings.items():
        with suppress(ValueError, OverflowError):
            for text in written:
                moments[text] = _moment(text, order)
    fitting = {order: moments for order, moments in readings.items() if len(moments) == len(written)}
    if fitting:
        return fitting
    furthest = max(map(len, readings.values()))
    text = list(written)[furthest]
    manner = "in the manner of the times above it" if furthest else "that can be read"
    hint = None if furthest else "write it like 2024-03-31 14:05:00"
    message = f"`{text[:60]}` is not a date or time {manner}"
    raise table.error(written[text], message, kind="bad_value", value=text[:60], hint=hint)


def _dates(table: Table, written: Written, unit: str, chosen_order: str | None, zone: str | None) -> Times:
    readings = _readings_by_order(table, written, [chosen_order] if chosen_order else ORDERS)
    order, moments = next(iter(readings.items()))
    disputed = next(
        (text for other in readings.values() for text in written if other[text] != moments[text]), None
    )
    if disputed:
        options = (f"--date-order {name} ({other[disputed].date()})" for name, other in readings.items())
        message = f"the order of day, month and year in `{disputed}` is ambiguous"
        hint = f"give {' or '.join(options)}"
        raise table.error(written[disputed], message, kind="ambiguous", value=disputed, hint=hint)
    has_zones = any(moment.tzinfo for moment in moments.values())
    local = next((text for text, moment in moments.items() if not moment.tzinfo), None)
    if local and has_zones and not zone:
        message = f"`{local}` has no time zone, and other times have"
        raise table.error(
            written[local], message, kind="ambiguous", value=local, hint="give it one with --time-zone"
        )
    local_zone = _named_zone(zone)
    epoch = datetime(1970, 1, 1, tzinfo=UTC)
    seconds = {
        text: (moment.replace(tzinfo=moment.tzinfo or local_zone) - epoch).total_seconds()
        for text, moment in moments.items()
    }
    what = f"dates in the order {order}" if len(readings) == 1 else "dates"
    how = f"{what} in UTC" if has_zones or zone else f"{what} with no time zone"
    try:
        return _from_first(seconds, unit, how)
    except OverflowError:
        message = "its first date is before the calendar starts"
        raise InputError(message, kind="bad_value", file=table.name) from None
