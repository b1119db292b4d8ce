"""Reading a file's times, all in one manner. Where two manners fit and disagree, it asks."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from simreel.log.importing.table import Table
from simreel.portable.errors import InputError
from simreel.portable.wording import SECONDS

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
ORDERS = ("dmy", "mdy", "ymd")

Written = Mapping[str, int]
"""Each distinct text, with the first row that has it."""


@dataclass(frozen=True)
class Times:
    values: dict[str, float]
    """From time zero, in the time unit."""
    how: str
    start: str | None = None
    """The date and time of time zero, if it has one."""


def read_times(
    table: Table, written: Written, unit: str | None, decimal: str | None, order: str | None, zone: str | None
) -> Times:
    """Without a `unit`, it is minutes."""
    first = next(iter(written))
    if _NUMBER.fullmatch(first) and not (_DATE.fullmatch(first) or _COMPACT.fullmatch(first)):
        return _numbers(table, written, unit, decimal)
    unit = unit or "min"
    if re.fullmatch(_CLOCK, first, re.I):
        seconds = _all(
            table, written, lambda text: _seconds(re.fullmatch(_CLOCK, text, re.I)), "a time of day"
        )
        return Times(
            {text: it / SECONDS[unit] for text, it in seconds.items()}, "times of day, counted from midnight"
        )
    return _dates(table, written, unit, order, zone)


def _all(table: Table, written: Written, read: Callable[[str], float], what: str) -> dict[str, float]:
    values = {}
    for text, row in written.items():
        try:
            values[text] = read(text)
        except (ValueError, OverflowError):
            raise table.error(row, f"`{text[:60]}` is not {what}, as the times above it are") from None
    return values


def number(text: str, decimal: str) -> float:
    group = r"[,' \u00a0\u202f’]" if decimal == "." else r"[.' \u00a0\u202f’]"
    if not re.fullmatch(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}({group}\d{{3}})+)([{decimal}]\d*)?(e[-+]?\d\d?)?", text, re.I
    ):
        raise ValueError
    return float(re.sub(group, "", text).replace(",", "."))


def _numbers(table: Table, written: Written, unit: str | None, decimal: str | None) -> Times:
    readings, failures = {}, []
    for mark in decimal or ".,":
        try:
            readings[mark] = _all(table, written, lambda text: number(text, mark), "a number")  # noqa: B023
        except InputError as error:
            failures.append(error)
    if not readings:
        raise max(failures, key=lambda error: int(re.findall(r":(\d+): ", str(error))[0]))
    mark, values = next(iter(readings.items()))
    unsure = next((text for text in written if readings.get(",", values)[text] != values[text]), None)
    # In a file of commas, points are decimal points. Elsewhere 1.234 may be over a thousand.
    if unsure and (table.delimiter != "," or "," in unsure):
        raise table.error(
            written[unsure],
            f"`{unsure}` may have decimals or thousands; give the mark with --decimal . or --decimal ,",
        )
    least = min(values.values())
    if 30_000 < least <= max(values.values()) < 60_000 and unit in (None, "day"):
        if unit is None:
            advice = "give --time-unit day if so, and otherwise the unit that it is in"
            raise table.error(0, f"`{next(iter(written))}` may be a spreadsheet’s date; {advice}")
        seconds = {text: round((it - _SPREADSHEET_1970) * 86400) for text, it in values.items()}
        return _from_first(seconds, unit, "a spreadsheet’s dates")
    unit = unit or "min"
    if 1e9 <= least < 4e9 or 1e12 <= least < 4e12:
        scale, what = (1, "seconds") if least < 4e9 else (1000, "milliseconds")
        return _from_first({text: it / scale for text, it in values.items()}, unit, f"{what} since 1970")
    how = f"numbers with a decimal {'point' if mark == '.' else 'comma'}, taken as {unit}"
    return Times({text: it - min(0, least) for text, it in values.items()}, how)


def _from_first(seconds: Mapping[str, float], unit: str, how: str) -> Times:
    zero = min(seconds.values())
    start = (datetime(1970, 1, 1) + timedelta(seconds=zero)).isoformat()
    values = {text: round(it - zero, 6) / SECONDS[unit] for text, it in seconds.items()}
    return Times(values, f"{how}, in {unit} from {start}", start)


def _seconds(found: re.Match[str] | None) -> float:
    if found is None or int(found["m"] or 0) > 59 or (found["half"] and int(found["h"]) > 12):
        raise ValueError
    hour = (
        int(found["h"]) % 12 + 12 * (found["half"].lower() == "p") if found["half"] else int(found["h"] or 0)
    )
    return hour * 3600 + int(found["m"] or 0) * 60 + float((found["s"] or "0").replace(",", "."))


def _moment(text: str, order: str) -> datetime:
    if _COMPACT.fullmatch(text):
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
    if text[4:5] == "-":
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    if not (found := _DATE.fullmatch(text)):
        raise ValueError
    parts = dict(
        zip("ymd" if len(found[1]) == 4 and found[1].isdigit() else order, found.groups(), strict=False)
    )
    if len(parts["y"]) not in (2, 4) or len(parts["d"]) > 2 or int(found["h"] or 0) > 24:
        raise ValueError
    month = (
        parts["m"]
        if parts["m"].isdigit()
        else [it[: len(parts["m"])] for it in _MONTHS].index(parts["m"].lower()) + 1
    )
    year = int(parts["y"]) + (len(parts["y"]) == 2) * (2000 if int(parts["y"]) < 70 else 1900)
    zone = None
    if offset := re.search(r"([-+])(\d\d?):?(\d\d)?$", found["zone"]):
        zone = timezone(timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)) * int(f"{offset[1]}1"))
    day = datetime(year, int(month), int(parts["d"]), tzinfo=zone or (UTC if found["zone"] else None))
    return day + timedelta(seconds=_seconds(found))


def _zone(name: str | None) -> tzinfo:
    try:
        return ZoneInfo(name) if name and name.upper() != "UTC" else UTC
    except (KeyError, ValueError, OSError):
        raise InputError(f"--time-zone {name}: there is no such zone; write one like Europe/Paris") from None


def _dates(table: Table, written: Written, unit: str, wanted: str | None, zone: str | None) -> Times:
    readings: dict[str, dict[str, datetime]] = {}
    for order in [wanted] if wanted else ORDERS:
        readings[order] = {}
        with suppress(ValueError, OverflowError):
            for text in written:
                readings[order][text] = _moment(text, order)
    whole = {order: it for order, it in readings.items() if len(it) == len(written)}
    if not whole:
        order = max(readings, key=lambda it: len(readings[it]))
        text = list(written)[len(readings[order])]
        manner = (
            "in the manner of the times above it"
            if readings[order]
            else "that can be read; write it like 2024-03-31 14:05:00"
        )
        raise table.error(written[text], f"`{text[:60]}` is not a date or time {manner}")
    order, moments = next(iter(whole.items()))
    for text in (text for other in whole.values() for text in written if other[text] != moments[text]):
        choices = " or ".join(f"--date-order {name} ({it[text].date()})" for name, it in whole.items())
        raise table.error(
            written[text], f"the order of day, month and year in `{text}` is ambiguous; give {choices}"
        )
    local, zoned = (
        [text for text, it in moments.items() if not it.tzinfo],
        any(it.tzinfo for it in moments.values()),
    )
    if local and zoned and not zone:
        raise table.error(
            written[local[0]],
            f"`{local[0]}` has no time zone, and other times have; give it one with --time-zone",
        )
    where = _zone(zone)
    how = (
        "dates"
        + f" in the order {order}" * (len(whole) == 1)
        + (" in UTC" if zoned or zone else " with no time zone")
    )
    epoch = datetime(1970, 1, 1, tzinfo=UTC)
    seconds = {
        text: (it.replace(tzinfo=it.tzinfo or where) - epoch).total_seconds() for text, it in moments.items()
    }
    try:
        return _from_first(seconds, unit, how)
    except OverflowError:
        raise InputError(f"{table.name}: its first date is before the calendar starts") from None
