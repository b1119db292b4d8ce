"""Columns that give the day of a table's times of day: as a date, a weekday or a number."""

import calendar
import re
from typing import NamedTuple, NoReturn

import polars as pl

from simreel.tables.dates import DATE
from simreel.tables.table import Table, without_blanks, words

TIME_OF_DAY = r"(?i)^\d\d?:\d\d(:\d\d([.,]\d+)?)?(\s?[ap]\.?m\.?)?$"
_MIDNIGHT = r"[ T]00:00(:00(\.0+)?)?$"
"""A workbook gives a day as its midnight."""
_COMPACT_DATE = r"^((?:19|20)\d\d)(0[1-9]|1[012])([0-3]\d)$"
_WEEKDAYS = {"weds": 2} | {
    name.lower()[:length]: number for number, name in enumerate(calendar.day_name) for length in range(3, 10)
}
WEEKDAY = rf"(?:{'|'.join(_WEEKDAYS)})\.?"
_NUMBER = r"[0-9]{1,4}([.,]0)?"
_SHORTEST_MONTH = 28
_SAYS_A_DAY = re.compile(r"date|(week ?)?day( of( the)? (week|month)| no| nr| num| number)?")
_OF_THE_WORK = re.compile(
    r"visit|arrival|service|shift|event|call|work|appointment|delivery|activity|transaction|observation"
    r"|of|the|week|weekday|month|no|nr|num|number|datum|fecha|data|jour|d[ií]a|tag"
)
_ANOTHER_DAY = re.compile(r"\b(birth\w*|dob|booked|due|expir\w+|preferred|deadline|updated|referr\w+)\b")


class Days(NamedTuple):
    """A column of weekdays, or of days' numbers."""

    column: int
    """Its index."""
    since_first: pl.Series
    """For each row, the days from the earliest."""
    first: int
    """The number of that day. Monday's is 0."""
    are_weekdays: bool
    weeks: int | None = None
    """The index of a column that numbers their weeks."""


def all_match(column: pl.Series, pattern: str) -> bool:
    """Return whether a column has cells, and they all match a pattern."""
    if not without_blanks(column.head(20)).str.contains(pattern).all():
        return False
    texts = without_blanks(column)
    return bool(texts.count()) and texts.str.contains(pattern).all()


def _subject(heading: str) -> set[str]:
    return set(words(heading).split()) - {"date", "day", "time"}


def is_another_day(heading: str) -> bool:
    """Return whether a heading is that of days, such as birthdays, which are not those of the work."""
    return bool(_ANOTHER_DAY.search(words(heading)))


def is_plainly_the_day(heading: str, *clocks: str) -> bool:
    """Return whether a heading says that its days are those of the work, or of times with these headings."""
    subject = _subject(heading)
    return all(map(_OF_THE_WORK.fullmatch, subject)) or subject in map(_subject, clocks)


def date_columns(table: Table) -> list[int]:
    """Return the columns that hold dates with no times."""

    def are_dates(cells: pl.Series) -> bool:
        dates = without_blanks(cells).str.replace(_MIDNIGHT, "")
        return (dates.str.contains(DATE) & ~dates.str.contains(r":|\s\d\d?\.\d\d$")).all()

    return [
        index
        for index, (heading, column) in enumerate(zip(table.header, table.columns, strict=True))
        if (are_dates(column.head(20)) and without_blanks(column).count() and are_dates(column))
        or (re.search(r"\b(date|day)\b", words(heading)) and all_match(column, _COMPACT_DATE))
    ]


def date_column_of(table: Table, clock: int, dates: list[int]) -> int | None:
    """Return the column of dates that goes with one of times, as `Start Date` does with `Start Time`."""
    header = table.header
    others = [index for index in dates if not is_another_day(header[index])]
    fitting = (
        [index for index in dates if _subject(header[index]) == _subject(header[clock])]
        or [index for index in dates if not _subject(header[index])]
        or (others if len(others) == 1 else [])
    )
    return fitting[0] if fitting else None


def on_dates(table: Table, dates: int, clock: int, times: pl.Series) -> pl.Series:
    """Return each time of day with its date before it. Raises InputError if one has none.

    An empty cell has the date above it, unless its column is for one time alone, as `End Date` is.
    """
    cells, times = without_blanks(table.columns[dates]), without_blanks(times)
    subject = _subject(table.header[dates])
    if is_plainly_the_day(table.header[dates]) or subject != _subject(table.header[clock]):
        cells = cells.forward_fill()
    if len(lacking := (cells.is_null() & times.str.contains(TIME_OF_DAY)).arg_true()):
        raise table.error(lacking[0], f"this row has no `{table.header[dates]}`", kind="missing")
    return cells.str.replace(_MIDNIGHT, "").str.replace(_COMPACT_DATE, "$1-$2-$3").fill_null("") + " " + times


def undated_days(table: Table, clocks: list[str], chosen: int | None = None) -> Days | None:
    """Return the first column that numbers the days, or else the first of weekdays, if there is either.

    `clocks` are the headings of the times. An empty cell has the day above it. Raises InputError if the days
    may be of several weeks or months, if two columns of weekdays differ, or if they cannot be read.
    """
    indices = [index for index, heading in enumerate(table.header) if is_plainly_the_day(heading, *clocks)]
    indices = indices if chosen is None else [chosen]
    named = [
        index for index in indices if index == chosen or _SAYS_A_DAY.fullmatch(words(table.header[index]))
    ]
    for index in indices:
        if all_match(table.columns[index], rf"(?i)^(day ?){'?' if index in named else ''}{_NUMBER}$"):
            return _numbered_days(table, index)
    if weekdays := [index for index in indices if all_match(table.columns[index], rf"(?i)^{WEEKDAY}$")]:
        first, *others = weekdays
        for other in others:
            if len(rows := (table.columns[first] != table.columns[other]).arg_true()):
                message = f"`{table.header[first]}` and `{table.header[other]}` are different weekdays"
                raise table.error(rows[0], message, kind="ambiguous", hint="give dates")
        return _weekdays(table, first)
    for index in named:
        # Without them, the times of several days would all be taken for those of one.
        cells = without_blanks(table.columns[index])
        if cells.drop_nulls().n_unique() > 1:
            row = (~cells.str.contains(rf"(?i)^({WEEKDAY}|{_NUMBER})$|(?:{DATE})")).arg_max() or 0
            cell = (cells[row] or "")[:60]
            message = f"the times of day need their days, and `{table.header[index]}` has `{cell}`"
            hint = "write them all like 2026-03-02, all like Mon, or all as numbers from 1"
            raise table.error(row, message, kind="bad_value", value=table.header[index], hint=hint)
    return None


def _numbered_days(table: Table, index: int) -> Days:
    numbers = _numbers(table, index)
    first, last = numbers.sort().gather([0, -1])
    if last <= 7 and (weeks := _week_column(table)) is not None:
        numbers += 7 * _numbers(table, weeks)
        return Days(index, numbers - numbers.sort()[0], first, False, weeks)
    if not numbers.is_sorted() and "week" in words(table.header[index]):
        _refuse_a_step_back(table, index, numbers, "weeks")
    if not numbers.is_sorted() and _SHORTEST_MONTH <= last <= 31:
        _refuse_a_step_back(table, index, numbers, "months")
    return Days(index, numbers - first, first, are_weekdays=False)


def _weekdays(table: Table, index: int) -> Days:
    names = _filled_down(table, index).str.to_lowercase().str.strip_suffix(".")
    numbers, weeks = names.replace_strict(_WEEKDAYS, return_dtype=pl.Int64), _week_column(table)
    earlier_weeks = 0 if weeks is None else 7 * _numbers(table, weeks)
    # A week may start on a Monday, or on the day that the records do.
    from_monday, from_first = numbers + earlier_weeks, (numbers - numbers[0] + 7) % 7 + earlier_weeks
    days = from_monday if from_monday.is_sorted() else from_first
    if not days.is_sorted():
        _refuse_a_step_back(table, index, days, "weeks")
    return Days(index, days - days[0], numbers[0], True, weeks)


def _week_column(table: Table) -> int | None:
    for index, heading in enumerate(table.header):
        is_headed_so = re.fullmatch(r"(week|wk)( (no|nr|num|number))?", words(heading))
        if is_headed_so and all_match(table.columns[index], rf"(?i)^(week|wk|w)? ?{_NUMBER}$"):
            return index
    return None


def _numbers(table: Table, index: int) -> pl.Series:
    return _filled_down(table, index).str.extract(r"([0-9]+)").cast(pl.Int64)


def _filled_down(table: Table, index: int) -> pl.Series:
    cells = without_blanks(table.columns[index]).forward_fill()
    if cells[0] is None:
        raise table.error(0, f"this row has no `{table.header[index]}`", kind="missing")
    return cells


def _refuse_a_step_back(table: Table, index: int, days: pl.Series, periods: str) -> NoReturn:
    row = (days.diff() < 0).arg_true()[0]
    day = _filled_down(table, index)[row]
    message = f"`{table.header[index]}` goes back to `{day}`, so the rows may be of several {periods}"
    hint = "if they are, give dates; if not, put them in order of day"
    raise table.error(row, message, kind="ambiguous", value=day, hint=hint)
