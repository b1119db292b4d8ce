"""Reading a timetable's column. Only a model that has one needs this, and polars takes a while to import."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import polars as pl

from simreel.model.presentation import clock_start
from simreel.model.timetables import MOST_TIMES, Timetable
from simreel.portable.clock_text import ClockFace
from simreel.portable.errors import InputError, no_such
from simreel.portable.wording import SECONDS, listed
from simreel.tables import days
from simreel.tables.dates import CLOCK, ORDERS
from simreel.tables.reading import FileChoices, read_table
from simreel.tables.table import Table, words
from simreel.tables.times import (
    TimeChoices,
    Times,
    may_be_dotted_clock,
    may_be_fractions_of_a_day,
    may_be_hours_and_minutes,
    read_times,
    span,
)

_OFFSET = (
    r"(?i)(?P<clock>\d:\d\d(?:[.,]\d+)?(?: ?[ap]m)?) ?"
    r"(?P<offset>(?:utc|gmt)? ?(?P<hours>[-+]\d\d?)(?::?\d\d)?|z|utc|gmt)$"
)
_DAY_AND_TIME = rf"(?i)^(?P<day>day ?\d+|{days.WEEKDAY}),?\s+(?P<time>\d.*)$"
_PLAIN_TIMES = "write the times as plain numbers like 90.5, as times of day, or like 2026-03-31 14:05"


def read_timetable(path: Path, column: str, clock: ClockFace) -> Timetable:
    """Return the times in a column, for a run with this clock. Raises InputError."""
    time_unit = clock.unit
    wanted = _plain(column)
    table = read_table(path, FileChoices(), lambda cells: wanted in map(_plain, cells), least_columns=1)
    names = [_plain(cell) for cell in table.header]
    if wanted not in names:
        raise no_such("column", column, table.header, file=path)
    if names.count(wanted) > 1:
        raise InputError(f"two columns are named `{column}`", kind="ambiguous", file=path, value=column)
    if len(table) > MOST_TIMES:
        message = f"a timetable has at most {MOST_TIMES:,} times, and this has {len(table):,}"
        raise InputError(message, kind="limit", file=path, value=len(table))
    index = names.index(wanted)
    table = _with_days_apart(table, index)
    written = _on_their_own_clock(table, _with_minutes(table.columns[index]))
    texts = _with_dates(table, index, written)
    read = _times(table, texts, clock)
    cells, times, day = texts.to_list(), read.columns[0].to_list(), SECONDS["day"] / SECONDS[time_unit]
    cycle = first_weekday = None
    if read.form == "time of day":
        named = days.undated_days(table, [table.header[index]])
        later = (named.since_first + _days_before(table, named)).to_list() if named else [0] * len(times)
        times = [time + count * day for time, count in zip(times, later, strict=True)]
        _refuse_an_afternoon(table, cells, [time / day * 24 for time in times])
        _refuse_a_night(table, cells, times, day, has_days=bool(named))
        if named and named.are_weekdays:
            cycle, first_weekday = 7 * day if named.weeks is None else None, named.first
        elif not named and max(times) < day:
            cycle = day
    elif texts is not written:
        _refuse_a_night(table, cells, times, day, has_days=True)
    elif read.start is None:
        _refuse_a_spreadsheets_numbers(table, cells, read.columns[0], time_unit)
        _refuse_times_of_day_as_numbers(table, texts, read.columns[0])
    start = datetime.fromisoformat(read.start) if read.start else None
    _, first = min(zip(times, cells, strict=True), default=(0, ""))
    is_on_the_clock = bool(start) or read.form == "time of day"
    return Timetable(sorted(times), start, is_on_the_clock, first, cycle, first_weekday)


def _with_days_apart(table: Table, index: int) -> Table:
    """Return the table with the days of times such as `Mon 08:30` in a column of their own."""
    if not table.columns[index].fill_null("").str.contains(_DAY_AND_TIME).all():
        return table
    parts = table.columns[index].str.extract_groups(_DAY_AND_TIME).struct.unnest()
    columns = [parts["time"] if at == index else column for at, column in enumerate(table.columns)]
    return replace(table, header=[*table.header, table.header[index]], columns=[*columns, parts["day"]])


def _with_minutes(texts: pl.Series) -> pl.Series:
    """Return times with `8:00 am` for `8am`, and `12:00` for `noon`."""
    return texts.str.replace(r"(?i)(^|\s)(\d\d?) ?([ap])\.?m\.?$", "${1}${2}:00 ${3}m").str.replace(
        r"(?i)(^|\s)noon$", "${1}12:00"
    )


def _with_dates(table: Table, index: int, texts: pl.Series) -> pl.Series:
    """Return times of day with the dates that another column gives them. An empty one is as above it."""
    headings = [f"`{heading}`" for heading in table.header]
    dates = days.date_columns(table)
    if index in dates:
        for other, column in enumerate(table.columns):
            if days.all_match(column, days.TIME_OF_DAY) and "time" in words(table.header[other]).split():
                message = f"{headings[index]} has only days, and {headings[other]} has times of day"
                hint = f"name {headings[other]} as the column, and each time gets its day"
                raise InputError(message, kind="ambiguous", file=table.name, value="column", hint=hint)
    if texts.has_nulls() or not texts.str.contains(CLOCK).all():
        return texts
    date = days.date_column_of(table, index, dates)
    if date is not None and days.is_plainly_the_day(table.header[date], table.header[index]):
        return days.on_dates(table, date, index, texts)
    if possible := [headings[other] for other in dates if not days.is_another_day(table.header[other])]:
        message = f"{listed(possible)} may {'each ' * (len(possible) > 1)}be the day of {headings[index]}"
        hint = "head the column of its days `Date`, or take out those that are not"
        raise InputError(message, kind="ambiguous", file=table.name, value="column", hint=hint)
    return texts


def _days_before(table: Table, named: days.Days) -> int:
    """Return the days of the run before the first that is named. A bare 5 may be the fifth of a month."""
    if named.are_weekdays:
        return 0
    if named.first > 1 and not table.columns[named.column].str.contains("(?i)day").all():
        message = f"`{table.header[named.column]}` starts at {named.first}, and so may be a day of the month"
        hint = f"give dates, or write `Day {named.first}` for that day of the run"
        raise table.error(0, message, kind="ambiguous", value=named.first, hint=hint)
    return max(0, named.first - 1)


def _refuse_a_spreadsheets_numbers(table: Table, cells: list[str], times: pl.Series, time_unit: str) -> None:
    if _may_be_spreadsheet_dates(times.to_list(), time_unit):
        meant = "date"
    elif time_unit != "day" and may_be_fractions_of_a_day(times):
        meant = "time"
    else:
        return
    message = f"`{cells[0]}` may be a spreadsheet’s {meant}"
    hint = f"format the column as {meant}s, or else list the times in the model, as `at = [...]`"
    raise table.error(0, message, kind="ambiguous", value=cells[0], hint=hint)


def _may_be_spreadsheet_dates(times: list[float], time_unit: str) -> bool:
    """A working day's seconds since midnight are in the same range, but they have few decimals."""
    is_in_range = 30_000 < min(times) <= max(times) < 60_000
    return is_in_range and (time_unit != "s" or any(time != round(time, 3) for time in times))


def _on_their_own_clock(table: Table, texts: pl.Series) -> pl.Series:
    """Return times without their offsets from UTC. Shifts follow the clock on the wall, and so must these."""
    found = texts.str.extract_groups(_OFFSET).struct.unnest()
    hours = found["hours"].cast(pl.Int64).fill_null(0).filter(found["offset"].is_not_null())
    # Summer time moves a clock by an hour.
    if len(hours) and (other := ((hours - hours[0]).abs() > 1).arg_true()).len():
        row = found["offset"].is_not_null().arg_true()[other[0]]
        message = f"`{texts[row]}` is in another time zone than the times above it"
        raise table.error(
            row, message, kind="ambiguous", value=texts[row], hint="write them all in local time"
        )
    return texts.str.replace(_OFFSET, "${clock}")


def _refuse_times_of_day_as_numbers(table: Table, texts: pl.Series, numbers: pl.Series) -> None:
    is_whole = texts.str.contains(r"^\d+$").all()
    # A workbook keeps 9.30 as 9.3.
    are_short = texts.str.contains(r"^([5-9]|1\d|2[0-3])([.,][0-5][05]?)?$").all()
    has_minutes = are_short and (numbers % 0.25 != 0).any() and (numbers // 1).n_unique() > 1
    if has_minutes or may_be_dotted_clock(texts, numbers) or (is_whole and may_be_hours_and_minutes(numbers)):
        number = f"{numbers[0]:.3f}"
        hint = f"write times of day like 09:30; if they are numbers, write this one as {number}"
        raise table.error(
            0, f"`{texts[0]}` may be a time of day", kind="ambiguous", value=texts[0], hint=hint
        )


def _refuse_an_afternoon(table: Table, cells: list[str], hours: list[float]) -> None:
    """Times that are in order if those like 1:15 are after noon may lack their `pm`."""
    is_early = [bool(re.fullmatch(r"[1-6]:[\d:]+", cell)) for cell in cells]
    moved = [hour + 12 * early for hour, early in zip(hours, is_early, strict=True)]
    if hours != sorted(hours) and moved == sorted(moved):
        row = is_early.index(True)
        message = f"`{cells[row]}` may be in the afternoon"
        hint = "write it on a 24-hour clock, with two digits"
        raise table.error(row, message, kind="ambiguous", value=cells[row], hint=hint)


def _refuse_a_night(table: Table, cells: list[str], times: list[float], day: float, has_days: bool) -> None:
    """Times that are in order but for steps back across midnight may be those of late shifts."""
    steps_back = [(row, ahead - time) for row, (ahead, time) in enumerate(pairwise(times), 1) if time < ahead]
    are_nights = steps_back and all(day / 2 < step < day for _, step in steps_back)
    if are_nights and (has_days or (len(steps_back) == 1 and times[-1] < times[0])):
        row = steps_back[0][0]
        message = f"`{cells[row]}` comes after `{cells[row - 1]}`, and so may be on the next day"
        hint = "if it is, give it that day, or write 24:30 for 00:30; if not, put the rows in order"
        raise table.error(row, message, kind="ambiguous", value=cells[row], hint=hint)


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())


def _times(table: Table, texts: pl.Series, clock: ClockFace) -> Times:
    for row, cell in enumerate(texts.fill_null("")):
        if not cell or cell.startswith("-"):
            cause = f"the time `{cell[:60]}` is negative" if cell else "this row has no time"
            raise table.error(row, cause, kind="bad_value", value=cell[:60])
    try:
        return read_times(table, [texts], TimeChoices(clock.unit), allows_gaps=False)
    except InputError as error:
        if (
            error.problems[0].kind == "ambiguous"
            and len(fitting := _within_the_run(table, texts, clock)) == 1
        ):
            return fitting[0]
        # The importer's hints name options that a model does not have.
        raise InputError([replace(problem, hint=_PLAIN_TIMES) for problem in error.problems]) from None


def _within_the_run(table: Table, texts: pl.Series, clock: ClockFace) -> list[Times]:
    """Return the readings of dates such as 02/03/2026 that put them all within a run which has a date."""
    if not (clock.start and clock.start.has_date):
        return []
    fitting = []
    for order in ORDERS:
        with suppress(InputError):
            read = read_times(table, [texts], TimeChoices(clock.unit, order=order), allows_gaps=False)
            first = (
                (clock_start(read.start).seconds - clock.start.seconds) / SECONDS[clock.unit]
                if read.start
                else -1
            )
            if first >= 0 and first + span(read.columns[0])[1] < clock.end:
                fitting.append(read)
    return fitting
