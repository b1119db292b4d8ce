"""Reading a timetable's column. Only a model that has one needs this, and polars takes a while to import."""

import re
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import polars as pl

from simreel.model.timetables import MOST_TIMES, Timetable
from simreel.portable.errors import InputError, no_such
from simreel.portable.wording import SECONDS
from simreel.tables.reading import FileChoices, read_table
from simreel.tables.table import Table
from simreel.tables.times import TimeChoices, Times, may_be_dotted_clock, may_be_hours_and_minutes, read_times

_OFFSET = (
    r"(?i)(?P<clock>\d:\d\d(?:[.,]\d+)?(?: ?[ap]m)?) ?"
    r"(?P<offset>(?:utc|gmt)? ?(?P<hours>[-+]\d\d?)(?::?\d\d)?|z|utc|gmt)$"
)
_PLAIN_TIMES = "write the times as plain numbers like 90.5, as times of day, or like 2026-03-31 14:05"


def read_timetable(path: Path, column: str, time_unit: str) -> Timetable:
    """Return the times in a column. Raises InputError."""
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
    texts = _on_their_own_clock(table, table.columns[names.index(wanted)])
    read = _times(table, texts, time_unit)
    cells, times = texts.to_list(), read.columns[0].to_list()
    if read.form == "time of day":
        _refuse_an_afternoon(table, cells, [time * SECONDS[time_unit] / SECONDS["h"] for time in times])
        _refuse_a_night(table, cells, times, SECONDS["day"] / SECONDS[time_unit])
    elif read.start is None and _may_be_spreadsheet_dates(times, time_unit):
        message = f"`{cells[0]}` may be a spreadsheet’s date"
        hint = "format the column as dates, or else list the times in the model, as `at = [...]`"
        raise table.error(0, message, kind="ambiguous", value=cells[0], hint=hint)
    elif read.start is None:
        _refuse_times_of_day_as_numbers(table, texts, read.columns[0])
    start = datetime.fromisoformat(read.start) if read.start else None
    _, first = min(zip(times, cells, strict=True), default=(0, ""))
    return Timetable(sorted(times), start, bool(start) or read.form == "time of day", first)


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
    if may_be_dotted_clock(texts, numbers) or (is_whole and may_be_hours_and_minutes(numbers)):
        number = texts[0] + ("0" if not texts[0].isdigit() else ".000")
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


def _refuse_a_night(table: Table, cells: list[str], times: list[float], day: float) -> None:
    """Times of day that are in order but for a step back across midnight may be those of one night."""
    steps_back = [(row, ahead - time) for row, (ahead, time) in enumerate(pairwise(times), 1) if time < ahead]
    if len(steps_back) == 1 and steps_back[0][1] > day / 2 and times[-1] < times[0]:
        row = steps_back[0][0]
        message = f"`{cells[row]}` comes after `{cells[row - 1]}`, and so may be on the next day"
        hint = "write 24:30 for 00:30 on the next day, or give dates; for one day, put the rows in order"
        raise table.error(row, message, kind="ambiguous", value=cells[row], hint=hint)


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())


def _times(table: Table, texts: pl.Series, time_unit: str) -> Times:
    for row, cell in enumerate(texts.fill_null("")):
        if not cell or cell.startswith("-"):
            cause = f"the time `{cell[:60]}` is negative" if cell else "this row has no time"
            raise table.error(row, cause, kind="bad_value", value=cell[:60])
    try:
        return read_times(table, [texts], TimeChoices(time_unit), allows_gaps=False)
    except InputError as error:
        # The importer's hints name options that a model does not have.
        raise InputError([replace(problem, hint=_PLAIN_TIMES) for problem in error.problems]) from None
