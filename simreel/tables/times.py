"""Reading a table's times, all in one manner. Where two manners fit and disagree, it asks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

import polars as pl

from simreel.portable.errors import InputError
from simreel.portable.wording import SECONDS, counted
from simreel.tables.dates import CLOCK, COMPACT, DATE, DAY_MICROSECONDS, YEAR_LAST, read_dates, times_of_day
from simreel.tables.numbers import NUMBER, read_numbers
from simreel.tables.table import Table
from simreel.tables.written import Written

UNIT_SECONDS = {"ms": 0.001, **SECONDS}
"""The units that a table's numbers may be in. A log of milliseconds is written in seconds."""
_SPREADSHEET_1970 = 25569
"""The number that a spreadsheet gives to 1 January 1970."""
_SINCE_1970 = {"seconds": 1, "milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}
_NO_DATE = r"^(0000\D00\D00|00\D00\D0000|0001\D01\D01|0?1\D0?1\D0001|9999\D|\d\d?\D\d\d?\D9999)"
_NO_NUMBER = r"9{4,}|2958465|2534022\d{5}(\d{3})?|2147483647"
"""These are nines, the year 9999 as a spreadsheet or Unix counts it, and the largest of 32 bits."""
_STAND_IN_DAYS = (
    "1753-01-01",
    "1899-12-30",
    "1899-12-31",
    "1900-01-01",
    "1970-01-01",
    "2099-01-01",
    "2099-12-31",
    "2100-01-01",
    "2262-04-11",
    "2999-01-01",
    "2999-12-31",
    "3000-01-01",
    "4712-12-31",
    "9999-01-01",
    "9999-09-09",
    "9999-12-31",
)
"""What databases put where a date is missing."""

Form = Literal["date", "time of day", "number"]
FORMS: dict[Form, str] = {
    "date": f"(?:{DATE})|(?:{COMPACT})|(?:{YEAR_LAST})",
    "number": NUMBER,
    "time of day": CLOCK,
}
NUMBER_FORMS = ("%H%M", "%H%M%S", "%H.%M")
"""The formats of times of day that look like numbers."""
_DOTTED_CLOCK = r"^([01]?\d|2[0-4])[.,][0-5]\d(\.[0-5]\d)?$"


class TimeChoices(NamedTuple):
    """What the user has said of the times."""

    unit: str | None = None
    decimal: str | None = None
    order: str | None = None
    zone: str | None = None
    format: str | None = None


@dataclass(frozen=True)
class Times:
    """A table's times, as numbers."""

    columns: list[pl.Series]
    """The values in each column, counted from time zero."""
    unit: str
    form: Form
    how: str
    """How they were read, in words."""
    start: str | None = None
    """The date and time of time zero, if it has one."""
    utc_offset: int = 0
    """The minutes by which the table's own clock was ahead of that."""


def form_of(texts: pl.Series) -> Form | None:
    """Return what some cells all look like, or None if they are not all times of one form."""
    filled = texts.drop_nulls()
    return next(
        (form for form, pattern in FORMS.items() if len(filled) and filled.str.contains(pattern).all()), None
    )


def read_times(
    table: Table, columns: Sequence[pl.Series], choices: TimeChoices, allows_gaps: bool = True
) -> Times:
    """Return the times in some columns, read in the manner of the first. Without a unit, they are in minutes.

    With `allows_gaps`, a value that stands for a missing time, such as 9999-12-31, is read as none. Raises
    InputError if a time cannot be read, or if two readings fit and no choice settles which is meant.
    """
    written = Written.of(table, columns)
    unit = "s" if choices.unit == "ms" else choices.unit or "min"
    filled = written.texts.count()
    if (
        allows_gaps
        and (is_gap := written.texts.str.contains(_NO_DATE)).any()
        and form_of(written.texts.filter(is_gap)) == "date"
    ):
        written = replace(written, texts=written.texts.set(is_gap.fill_null(False), None))
    first = written.first()
    if first is None:
        return Times(written.split(written.texts.cast(pl.Float64)), unit, "number", how="")
    form = form_of(written.texts[first : first + 1])
    if choices.format:
        form = "date" if re.search("%-?[deFDjsx+]", choices.format) else "time of day"
    if form == "number" and is_dotted_clock(written.texts):
        written, form = replace(written, texts=written.texts.str.replace(",", ".")), "time of day"
    if form == "number" and not _is_hours_and_minutes(written.texts):
        times = _numbers(written, choices, unit, allows_gaps)
    elif form in ("number", "time of day"):
        values = _times_of_day(written, choices.format, is_digits=form == "number") / 1e6 / SECONDS[unit]
        times = Times(written.split(values), unit, "time of day", "times of day")
    else:
        microseconds, how, utc_offset = read_dates(written, choices.order, choices.zone, choices.format)
        times = _from_first(
            written, _without_stand_ins(microseconds) if allows_gaps else microseconds, unit, how
        )
        times = replace(times, utc_offset=utc_offset)
    if gaps := filled - sum(column.count() for column in times.columns):
        return replace(times, how=f"{times.how}; {counted(gaps, 'stand-in')} for a missing time")
    return times


def _is_hours_and_minutes(texts: pl.Series) -> bool:
    """Return whether some numbers are times of day, as the zero in 0950 shows."""
    return texts.str.contains(r"^([01]\d|2[0-3])[0-5]\d$").all() and texts.str.starts_with("0").any()


def is_dotted_clock(texts: pl.Series) -> bool:
    """Return whether some numbers are times of day, as the zero in 08.50 or the points in 9.50.30 show."""
    return texts.str.contains(_DOTTED_CLOCK).all() and texts.str.contains(r"^0\d|\..*\.").any()


def may_be_dotted_clock(texts: pl.Series, values: pl.Series) -> bool:
    """Return whether numbers such as 9.50 all stop short of .60. A spreadsheet may have made that 9.5."""
    if not texts.str.contains(r"^(1?\d|2[0-3])([.,][0-5]\d?)?$").all():
        return False
    numbers = values.drop_nulls().unique()
    has_minutes = texts.str.contains(r"[.,]\d\d$")
    are_telling = (numbers % 0.25 != 0).sum() >= 8 or (has_minutes.all() and (numbers >= 5).all())
    return has_minutes.any() and (numbers % 0.5 != 0).any() and (numbers // 1).n_unique() > 1 and are_telling


def may_be_hours_and_minutes(values: pl.Series) -> bool:
    """By chance three in five whole numbers end in what could be minutes, so it takes several, or a day's."""
    if not ((values >= 100) & (values < 2400) & (values % 1 == 0) & (values % 100 < 60)).all():
        return False
    numbers = values.drop_nulls().unique()
    return (numbers // 100).n_unique() > 1 and (len(numbers) >= 8 or (numbers >= 500).all())


def may_be_fractions_of_a_day(values: pl.Series) -> bool:
    """Return whether numbers are all whole seconds of one day, as a spreadsheet keeps its times of day."""
    if not values.is_between(0, 1).all():
        return False
    seconds, thousandths = values * SECONDS["day"], values * 1000
    has_many_decimals = ((thousandths - thousandths.round()).abs() > 1e-6).any()
    return has_many_decimals and ((seconds - seconds.round()).abs() < 0.05).all()


def with_colons(texts: pl.Series, form: str) -> pl.Series:
    """Return times of day that are in one of the `NUMBER_FORMS` as they are usually written."""
    if form == "%H.%M":
        # A spreadsheet drops the zeros from 9.50 and 9.00.
        padded = texts.str.replace(r"^(\d+)$", "${1}.00").str.replace(r"[.,](\d)$", ".${1}0")
        return padded.str.replace_all(r"[.,]", ":")
    # A spreadsheet drops the zero from 0950.
    padded = texts.str.replace_all(r"[.,]0$|\s", "").str.zfill(6 if form == "%H%M%S" else 4)
    return padded.str.replace(r"^(\d\d)(\d\d)(\d\d)$", "$1:$2:$3").str.replace(r"^(\d\d)(\d\d)$", "$1:$2")


def _times_of_day(written: Written, form: str | None, is_digits: bool) -> pl.Series:
    texts = written.texts
    if is_digits or form in NUMBER_FORMS:
        texts = with_colons(texts, form or "%H%M")
    elif form:
        dated = replace(written, texts="1970-01-01 " + texts)
        return read_dates(dated, None, None, f"%Y-%m-%d {form}").microseconds
    microseconds = times_of_day(texts)
    written.check(microseconds, "{} is not a time of day, as the times above it are")
    return microseconds


def _without_stand_ins(microseconds: pl.Series) -> pl.Series:
    """A stand-in is on one of the usual days, and ten years or more from every other date."""
    days = microseconds // DAY_MICROSECONDS
    stand_ins = pl.Series(_STAND_IN_DAYS).str.to_date().cast(pl.Int64)
    # A time zone may have moved one to the day before or after.
    is_stand_in = days.is_in([day + shift for day in stand_ins for shift in (-1, 0, 1)])
    if not is_stand_in.any() or is_stand_in.all():
        return microseconds
    first, last = span(days.filter(~is_stand_in))
    is_far = (days < first - 3650) | (days > last + 3650)
    return microseconds.set((is_stand_in & is_far).fill_null(False), None)


def _without_stand_in_numbers(values: pl.Series) -> pl.Series:
    """A stand-in is a lone -1, a 0 among times since 1970, or a usual one that is far beyond the rest."""
    if values.n_unique() - values.has_nulls() < 3:
        return values
    distinct = values.drop_nulls().unique()
    [least, second], [greatest, runner_up] = (
        distinct.bottom_k(2).sort(),
        distinct.top_k(2).sort(descending=True),
    )
    gaps = [greatest] if re.fullmatch(_NO_NUMBER, str(int(greatest))) and greatest > 10 * runner_up else []
    if (least == -1 and second >= 0) or (least == 0 and second >= 1e9):
        gaps.append(least)
    return values.replace(dict.fromkeys(gaps)) if gaps else values


def _numbers(written: Written, choices: TimeChoices, unit: str, allows_gaps: bool) -> Times:
    values, mark = read_numbers(written, choices.decimal)
    # In a table with one time in each row, no time can be missing.
    if allows_gaps and len(values) > len(written.table):
        values = _without_stand_in_numbers(values)
    if choices.unit is None and may_be_hours_and_minutes(values):
        hint = "give --date-format %H%M if so, and otherwise the --time-unit that it is in"
        raise written.error(written.first() or 0, "{} may be hours and minutes", kind="ambiguous", hint=hint)
    if choices.unit is None and may_be_dotted_clock(written.texts, values):
        hint = "give --date-format %H.%M if so, and otherwise the --time-unit that it is in"
        raise written.error(written.first() or 0, "{} may be hours and minutes", kind="ambiguous", hint=hint)
    if may_be_fractions_of_a_day(values):
        if choices.unit is None:
            hint = "give --time-unit day if so, and otherwise the unit that it is in"
            raise written.error(
                written.first() or 0, "{} may be a spreadsheet’s time of day", kind="ambiguous", hint=hint
            )
        if unit == "day":
            whole_seconds = (values * SECONDS["day"]).round() / SECONDS["day"]
            return Times(written.split(whole_seconds), unit, "time of day", "a spreadsheet’s times of day")
    least, greatest = span(values)
    if 30_000 < least <= greatest < 60_000:
        if choices.unit is None:
            hint = "give --time-unit day if so, and otherwise the unit that it is in"
            raise written.error(
                written.first() or 0, "{} may be a spreadsheet’s date", kind="ambiguous", hint=hint
            )
        if unit == "day":
            seconds = ((values - _SPREADSHEET_1970) * 86400).round().cast(pl.Int64)
            return _from_first(written, seconds * 1_000_000, unit, "a spreadsheet’s dates")
    for name, per_second in _SINCE_1970.items():
        if 1e9 <= least / per_second <= greatest / per_second < 1e11 and least / per_second < 4e9:
            microseconds = (values * (1e6 / per_second)).round().cast(pl.Int64)
            return _from_first(written, microseconds, unit, f"{name} since 1970")
    how = f"numbers with a decimal {'point' if mark == '.' else 'comma'}, taken as {unit}"
    values -= min(0, least)
    if choices.unit == "ms":
        values, how = values / 1000, f"{how.removesuffix(unit)}milliseconds and written in s"
    return Times(written.split(values), unit, "number", how)


def span(values: pl.Series) -> tuple[float, float]:
    """Return the least and the greatest of some numbers, which are 0 if there are none."""
    least, greatest = pl.select(least=pl.lit(values).min(), greatest=pl.lit(values).max()).row(0)
    return least or 0, greatest or 0


def _from_first(written: Written, microseconds: pl.Series, unit: str, how: str) -> Times:
    """Return times that count from the earliest, given the microseconds since 1970 of each."""
    zero, _ = span(microseconds)
    start = _moved(datetime(1970, 1, 1), zero, written.table)
    values = (microseconds - zero) / 1e6 / SECONDS[unit]
    return Times(written.split(values), unit, "date", f"{how}, in {unit} from {start}", start)


def earlier_by(start: str, seconds: float, table: Table) -> str:
    """Return a date and time some seconds before another. Raises InputError if it is not in the calendar."""
    return _moved(datetime.fromisoformat(start), -seconds * 1e6, table)


def _moved(moment: datetime, microseconds: float, table: Table) -> str:
    try:
        return (moment + timedelta(microseconds=microseconds)).isoformat()
    except OverflowError:
        raise InputError("its first date is not in the calendar", kind="bad_value", file=table.name) from None
