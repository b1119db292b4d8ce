"""Columns that give the day of a table's times of day: as a date, a weekday or a number."""

import calendar
import re
from typing import NamedTuple

import polars as pl

from simreel.tables.table import Table, without_blanks, words

TIME_OF_DAY = r"(?i)^\d\d?:\d\d(:\d\d([.,]\d+)?)?(\s?[ap]\.?m\.?)?$"
_MIDNIGHT = r"[ T]00:00(:00(\.0+)?)?$"
"""A workbook gives a day as its midnight."""
_DATE = rf"^(\d{{1,4}}[-/. ]\w{{1,9}}[-/. ]\d{{1,4}}|[A-Za-z]{{3,9}} \d\d?,? \d{{4}})($|{_MIDNIGHT})"
_WEEKDAYS = {
    name.lower()[:length]: number for number, name in enumerate(calendar.day_name) for length in range(3, 10)
}
WEEKDAY = rf"(?:{'|'.join(_WEEKDAYS)})\.?"
_SHORTEST_MONTH = 28


class Days(NamedTuple):
    """A column of weekdays, or of days' numbers."""

    column: int
    """Its index."""
    since_first: pl.Series
    """For each row, the days from the earliest."""
    first: int
    """The number of that day. Monday's is 0."""
    are_weekdays: bool


def all_match(column: pl.Series, pattern: str) -> bool:
    """Return whether a column has cells, and they all match a pattern."""
    if not without_blanks(column.head(20)).str.contains(pattern).all():
        return False
    texts = without_blanks(column)
    return bool(texts.count()) and texts.str.contains(pattern).all()


def is_a_birthday(heading: str) -> bool:
    """Return whether a heading is that of dates which say nothing of when anything was done."""
    return not {"birth", "dob"}.isdisjoint(words(heading).split())


def date_columns(table: Table) -> list[int]:
    """Return the columns that hold dates with no times."""
    return [index for index, column in enumerate(table.columns) if all_match(column, _DATE)]


def date_column_of(table: Table, clock: int, dates: list[int]) -> int | None:
    """Return the column of dates that goes with one of times, as `Start Date` does with `Start Time`."""

    def subject(index: int) -> set[str]:
        return set(words(table.header[index]).split()) - {"date", "day", "time"}

    fitting = [index for index in dates if subject(index) == subject(clock)] or [
        index for index in dates if not subject(index)
    ]
    if fitting:
        return fitting[0]
    return dates[0] if len(dates) == 1 and not is_a_birthday(table.header[dates[0]]) else None


def on_dates(dates: pl.Series, times: pl.Series) -> pl.Series:
    """Return each time of day with its date before it."""
    return dates.str.replace(_MIDNIGHT, "").fill_null("") + " " + without_blanks(times)


def undated_days(table: Table) -> Days | None:
    """Return the first column that numbers the days, or else the first of weekdays, if there is either.

    An empty cell has the day above it. Raises InputError if the days may be of several weeks or months, or
    if they cannot be read.
    """
    for index, heading in enumerate(table.header):
        is_headed_so = re.fullmatch(r"day( (no|nr|num|number))?", words(heading))
        if all_match(table.columns[index], rf"(?i)^(day ?){'?' if is_headed_so else ''}\d{{1,4}}([.,]0)?$"):
            numbers = filled_down(table, index).str.extract(r"(\d+)").cast(pl.Int64)
            first, last = numbers.sort().gather([0, -1])
            if _SHORTEST_MONTH <= last <= 31 and not numbers.is_sorted():
                _refuse_a_step_back(table, index, numbers, "months")
            return Days(index, numbers - first, first, are_weekdays=False)
    for index, column in enumerate(table.columns):
        if all_match(column, rf"(?i)^{WEEKDAY}$"):
            names = filled_down(table, index).str.to_lowercase().str.strip_suffix(".")
            numbers = names.replace_strict(_WEEKDAYS, return_dtype=pl.Int64)
            since_first = (numbers - numbers[0] + 7) % 7
            if not since_first.is_sorted():
                _refuse_a_step_back(table, index, since_first, "weeks")
            return Days(index, since_first, numbers[0], are_weekdays=True)
    _refuse_other_days(table)
    return None


def _refuse_other_days(table: Table) -> None:
    """Without them, the times of several days would all be taken for those of one."""
    for heading, column in zip(table.header, table.columns, strict=True):
        if re.fullmatch(r"date|(week ?)?day( of( the)? week)?", words(heading)):
            cells = without_blanks(column)
            if cells.drop_nulls().n_unique() > 1:
                is_plain = cells.str.contains(rf"(?i)^({WEEKDAY}|\d{{1,4}})$|{_DATE}")
                row = (~is_plain).arg_max() or 0
                message = f"the times of day need their days, and `{heading}` has `{(cells[row] or '')[:60]}`"
                hint = "write them all like 2026-03-02, all like Mon, or all as numbers from 1"
                raise table.error(row, message, kind="bad_value", value=heading, hint=hint)


def filled_down(table: Table, index: int) -> pl.Series:
    """Return a column's cells, with the one above for each that is empty. Raises InputError."""
    cells = without_blanks(table.columns[index]).forward_fill()
    if cells[0] is None:
        raise table.error(0, f"this row has no `{table.header[index]}`", kind="missing")
    return cells


def _refuse_a_step_back(table: Table, index: int, days: pl.Series, periods: str) -> None:
    row = (days.diff() < 0).arg_true()[0]
    day = table.columns[index][row]
    message = f"`{table.header[index]}` goes back to `{day}`, so the rows may be of several {periods}"
    hint = "if they are, give dates; if not, put them in order of day"
    raise table.error(row, message, kind="ambiguous", value=day, hint=hint)
