"""Tables that have the day in one column, and times of day in others."""

from collections.abc import Set
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from simreel.log.importing.headings import ranks
from simreel.portable.errors import InputError
from simreel.tables import days
from simreel.tables.dates import DAY_MICROSECONDS, times_of_day
from simreel.tables.table import Table, without_blanks, words
from simreel.tables.times import NUMBER_FORMS, form_of, is_dotted_clock, with_colons

_FOUR_DIGITS = r"^([01]\d|2[0-3])[0-5]\d$"
_ROWS_LOOKED_AT = 20


class Joined(NamedTuple):
    """A table whose times of day have been given their days."""

    table: Table
    day_columns: Set[int] = frozenset()
    shares_days: bool = False
    """Whether one column gave the day to all of a row's times, or to several."""
    doubtful_day: str = ""
    """The heading of a column that gave the days only for want of any other."""


def join_days(table: Table, chosen: int | None, form: str | None) -> Joined:
    """Give each time of day its day, where days have a column of their own. Raises InputError.

    `chosen` is the column of days, and `form` that of the times, if the user has said.
    """
    dates = [index for index in days.date_columns(table) if chosen in (None, index)]
    has_dates = chosen is None and any(
        form_of(without_blanks(column.head(_ROWS_LOOKED_AT))) == "date" and not days.is_another_day(heading)
        for heading, column in zip(table.header, table.columns, strict=True)
    )
    clocks = _clocks(table, form) if dates or not has_dates else {}
    columns, used = list(table.columns), []
    for index, times in clocks.items():
        date = chosen if chosen in dates else days.date_column_of(table, index, dates)
        if date is not None:
            used.append(date)
            columns[index] = days.on_dates(table, date, index, times)
    day_columns = set(used)
    headings = [table.header[index] for index in clocks]
    if clocks and not (used or has_dates) and (undated := _undated_days(table, headings, chosen)):
        day_columns = {undated.column} if undated.weeks is None else {undated.column, undated.weeks}
        for index, times in clocks.items():
            used.append(undated.column)
            columns[index] = _days_later(times, undated.since_first)
    doubtful = (
        table.header[index]
        for index in used
        if chosen is None and not days.is_plainly_the_day(table.header[index], *headings)
    )
    shares_days = len(used) == 1 or len(used) > len(set(used))
    return Joined(replace(table, columns=columns), day_columns, shares_days, next(doubtful, ""))


def _undated_days(table: Table, clocks: list[str], chosen: int | None) -> days.Days | None:
    try:
        return days.undated_days(table, clocks, chosen)
    except InputError as error:
        [problem] = error.problems
        hint = "; ".join(filter(None, [problem.hint, "--day none takes all the times for those of one day"]))
        raise InputError([replace(problem, hint=hint)]) from None


def _clocks(table: Table, form: str | None) -> dict[int, pl.Series]:
    """Return the columns that hold times of day, each with colons."""
    clocks = {}
    for index, column in enumerate(table.columns):
        roles = ranks(table.header[index]).keys()
        if roles & {"time", "queued", "start", "end"} and words(table.header[index]) not in ("date", "day"):
            if form and form in NUMBER_FORMS and days.all_match(column, r"^\d{1,6}([.,]\d\d?)?$"):
                column = with_colons(without_blanks(column), form)
            elif days.all_match(column, _FOUR_DIGITS):
                column = with_colons(without_blanks(column), "%H%M")
            elif is_dotted_clock(without_blanks(column)):
                column = column.str.replace_all(r"[.,]", ":")
        if days.all_match(column, days.TIME_OF_DAY) and not roles & {"duration", "wait"}:
            clocks[index] = column
    return clocks


def _days_later(times: pl.Series, later: pl.Series) -> pl.Series:
    """Return times whose hours run on past 24. One that cannot be read is left to be refused."""
    microseconds = pl.lit(times_of_day(without_blanks(times)) + later * DAY_MICROSECONDS).cast(pl.Int64)

    def part(size: int, limit: int, width: int) -> pl.Expr:
        return (microseconds // size % limit).cast(pl.String).str.zfill(width)

    hour, minute, second = 3_600_000_000, 60_000_000, 1_000_000
    text = pl.format(
        "{}:{}:{}.{}", microseconds // hour, part(minute, 60, 2), part(second, 60, 2), part(1, second, 6)
    )
    return pl.select(pl.coalesce(text, pl.lit(times))).to_series()
