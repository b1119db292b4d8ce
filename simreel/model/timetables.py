"""A source's `at`, when it names a column of a table."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

from simreel.portable.errors import InputError, no_such
from simreel.portable.spec import plain_number
from simreel.portable.wording import SECONDS
from simreel.tables.reading import Table, read_table
from simreel.tables.times import read_times

MOST_TIMES = 100_000
_PLAIN_TIMES = "write the times as plain numbers like 90.5, as times of day, or like 2026-03-31 14:05"


def read_timetable(path: Path, column: str, time_unit: str) -> list[float]:
    """Return the times in a column, in order. Dates count from midnight on the first. Raises InputError."""
    wanted = _plain(column)
    table = read_table(path, None, lambda cells: wanted in map(_plain, cells), least_columns=1)
    names = [_plain(cell) for cell in table.header]
    if wanted not in names:
        raise no_such("column", column, table.header, file=path)
    if names.count(wanted) > 1:
        raise InputError(f"two columns are named `{column}`", kind="ambiguous", file=path, value=column)
    if len(table.rows) > MOST_TIMES:
        message = f"a timetable has at most {MOST_TIMES:,} times, and this has {len(table.rows):,}"
        raise InputError(message, kind="limit", file=path, value=len(table.rows))
    cells = [row[names.index(wanted)] for row in table.rows]
    values = _values(table, cells, time_unit)
    return sorted(plain_number(values[cell]) for cell in cells)


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())


def _values(table: Table, cells: list[str], time_unit: str) -> dict[str, float]:
    first_rows: dict[str, int] = {}
    for row, cell in enumerate(cells):
        if not cell or cell.startswith("-"):
            cause = f"the time `{cell[:60]}` is negative" if cell else "this row has no time"
            raise table.error(row, cause, kind="bad_value", value=cell[:60])
        first_rows.setdefault(cell, row)
    try:
        times = read_times(table, first_rows, time_unit, decimal=None, order=None, zone=None)
    except InputError as error:
        # The importer's hints name options that a model does not have.
        raise InputError([replace(problem, hint=_PLAIN_TIMES) for problem in error.problems]) from None
    if times.start is None:
        return times.values
    first = datetime.fromisoformat(times.start)
    since_midnight = (first - datetime(first.year, first.month, first.day)).total_seconds()
    return {cell: value + since_midnight / SECONDS[time_unit] for cell, value in times.values.items()}
