"""The stages of an import: the table, its columns, one run, its times, and then the events."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from simreel.log.case_ids import case_ids
from simreel.log.importing import other_tools, own_export
from simreel.log.importing.choices import Choices
from simreel.log.importing.columns import TIME_ROLES, guess_columns, header_score, is_own_export, unit_in
from simreel.log.importing.runs import Guesses, Run, choose_run
from simreel.log.reading import Log
from simreel.portable.errors import InputError, RunError
from simreel.portable.garbage_collector import collector_paused
from simreel.portable.spec import SCHEMA, Json
from simreel.portable.wording import SECONDS, counted, listed
from simreel.tables.reading import Table, read_table
from simreel.tables.times import Times, read_times

IMPORT_ID = "import-1"


class Imported(NamedTuple):
    """A log, and what was guessed on the way to it."""

    log: Log
    guesses: Guesses


@collector_paused()
def import_csv(path: Path, choices: Choices) -> Imported:
    """Return a CSV file as a log. Raises InputError if it cannot be read as one, or is ambiguous."""
    table = read_table(path, choices.encoding, lambda cells: header_score(cells, choices.columns))
    own_export.refuse_process_language(table)
    columns = guess_columns(table, choices.columns)
    guesses = _describe(table, columns)
    run = choose_run(table, columns, choices.run, guesses)
    try:
        log = Log(_log_text(run, choices, guesses), str(path))
    except (InputError, RunError) as error:
        # A problem that has no place of its own, such as a row or an option, is about the whole file.
        placed = [problem if problem.place else problem.in_file(path) for problem in error.problems]
        raise InputError(placed) from None
    if ids := case_ids(log):
        guesses["case ids"] = (
            f"such as `{ids[0]}` will be public if the log is; --number-cases replaces them with numbers"
        )
    stats = log.stats
    guesses["result"] = (
        f"{counted(stats.arrived, 'case')}, {stats.in_system:,} unfinished, {counted(stats.events, 'event')}"
    )
    return Imported(log, guesses)


def _describe(table: Table, columns: Mapping[str, int]) -> Guesses:
    guesses = {"read as": table.how}
    guesses |= {role: f"column `{table.header[index]}`" for role, index in columns.items()}
    unused = [name for index, name in enumerate(table.header) if name and index not in columns.values()]
    if unused and not is_own_export(table):
        guesses["unused"] = listed(f"`{heading}`" for heading in unused[:20])
    return guesses


def _log_text(run: Run, choices: Choices, guesses: Guesses) -> bytes:
    unit = choices.time_unit or _stated_unit(run)
    times = _times(run, choices, unit)
    if times.values:
        guesses["times"] = times.how
    if not is_own_export(run.table):
        assembly = other_tools.assemble(run, times.values, choices, guesses)
    elif choices.last or choices.servers:
        message = "simreel’s own export says who left and how many servers there are"
        raise InputError(message, kind="conflict", hint="edit it instead")
    else:
        assembly = own_export.assemble(run.table, run.rows, times.values)
    header: Json = {"engine": IMPORT_ID, "origin": "imported", "params": {}, "schema": SCHEMA}
    if times.start:
        header["start"] = times.start
    pieces: list[bytes] = []
    assembly.write(
        pieces.append, header, _horizon(run, times), unit or "min", name_items=not choices.number_cases
    )
    return b"".join(pieces)


def _stated_unit(run: Run) -> str | None:
    """Return the time unit that the file gives, in a column of its own or in the heading of a time."""
    headings = (run.table.header[run.columns[role]] for role in TIME_ROLES if role in run.columns)
    stated = run.cell(run.rows[0], "time_unit").casefold() or next(filter(None, map(unit_in, headings)), "")
    return stated if stated in SECONDS else None


def _times(run: Run, choices: Choices, unit: str | None) -> Times:
    first_rows: dict[str, int] = {}
    for row in run.rows:
        for role in TIME_ROLES:
            first_rows.setdefault(run.cell(row, role), row)
    first_rows.pop("", None)
    if not first_rows:
        return Times({}, how="")
    decimal = choices.decimal
    if not decimal and is_own_export(run.table):
        # We never group thousands, so a comma is one that a spreadsheet has put for a point.
        decimal = "," if any("," in text for text in first_rows) else "."
    return read_times(run.table, first_rows, unit, decimal, choices.date_order, choices.time_zone)


def _horizon(run: Run, times: Times) -> float:
    """Return the last time, or any later horizon that the file states. Dates have no stated horizon."""
    horizon = max(times.values.values(), default=0)
    stated = run.cell(run.rows[0], "horizon")
    if re.fullmatch(r"\d{1,13}([.,]\d+)?", stated) and not times.start:
        horizon = max(horizon, own_export.parse_number(stated))
    return horizon or 1
