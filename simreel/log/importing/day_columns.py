"""Tables that have the day in one column, and times of day in others."""

from dataclasses import replace
from typing import NamedTuple

import polars as pl

from simreel.log.importing.headings import ranks
from simreel.tables import days
from simreel.tables.dates import DAY_MICROSECONDS, times_of_day
from simreel.tables.table import Table, without_blanks
from simreel.tables.times import form_of, is_dotted_clock

_FOUR_DIGITS = r"^([01]\d|2[0-3])[0-5]\d$"
_ROWS_LOOKED_AT = 20


class Joined(NamedTuple):
    """A table whose times of day have been given their days."""

    table: Table
    day_columns: set[int]
    shares_days: bool
    """Whether one column gave the day to several."""


def join_days(table: Table) -> Joined:
    """Give each time of day its day, where days have a column of their own. Raises InputError."""
    dates = days.date_columns(table)
    has_dates = any(
        form_of(without_blanks(column.head(_ROWS_LOOKED_AT))) == "date" and not days.is_a_birthday(heading)
        for heading, column in zip(table.header, table.columns, strict=True)
    )
    clocks = _clocks(table) if dates or not has_dates else {}
    columns, used = list(table.columns), []
    for index, times in clocks.items():
        if (date := days.date_column_of(table, index, dates)) is not None:
            used.append(date)
            columns[index] = days.on_dates(table.columns[date], times)
    if clocks and not (used or has_dates) and (undated := days.undated_days(table)):
        for index, times in clocks.items():
            used.append(undated.column)
            columns[index] = _days_later(times, undated.since_first)
    return Joined(replace(table, columns=columns), set(used), len(used) > len(set(used)))


def _clocks(table: Table) -> dict[int, pl.Series]:
    """Return the columns that hold times of day, each with colons."""
    clocks = {}
    for index, column in enumerate(table.columns):
        roles = ranks(table.header[index]).keys()
        if roles & {"time", "queued", "start", "end"}:
            if days.all_match(column, _FOUR_DIGITS):
                column = column.str.replace(r"^(\d\d)(\d\d)$", "$1:$2")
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
