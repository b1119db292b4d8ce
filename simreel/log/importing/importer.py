"""The stages of an import: the table, its columns, one run, its times, its visits, and then the events."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from simreel import _kernel
from simreel.log.case_ids import case_ids, staff_names
from simreel.log.importing import calls, other_tools, own_export
from simreel.log.importing.choices import Choices
from simreel.log.importing.columns import TIME_ROLES, guess_columns
from simreel.log.importing.findings import Findings
from simreel.log.importing.headings import header_score
from simreel.log.importing.hidden_roles import note_reused_ids, note_shared_cases
from simreel.log.importing.readings import read_rows, times_of
from simreel.log.importing.rows import Rows, choose_run
from simreel.log.importing.servers import find_servers
from simreel.log.importing.stages import note_hidden_service
from simreel.log.importing.untidy_rows import with_cases_filled_down, without_unreadable_rows
from simreel.log.importing.unused import note_unused
from simreel.log.reading import Log
from simreel.log.suspicions import suspicions
from simreel.portable.errors import InputError, Problem, RunError
from simreel.portable.garbage_collector import collector_paused
from simreel.portable.spec import SCHEMA, Json
from simreel.portable.trace.compact_log import CompactLog
from simreel.portable.trace.log_assembly import Assembly
from simreel.portable.wording import SECONDS, counted, listed
from simreel.tables.reading import FileChoices, read_table
from simreel.tables.times import span

IMPORT_ID = "import-1"


class Imported(NamedTuple):
    """A log, what was guessed on the way to it, and what is suspect in it."""

    log: Log
    guesses: dict[str, str]
    warnings: list[Problem]


class _Clock(NamedTuple):
    unit: str
    horizon: float
    start: str | None
    utc_offset: int = 0


@collector_paused()
def import_csv(source: Path | Any, choices: Choices) -> Imported:
    """Return a file or a data frame as a log.

    Raises InputError if it cannot be read as one, or is ambiguous.
    """
    name = str(source) if isinstance(source, Path) else "DataFrame"
    findings = Findings()
    try:
        log = Log(_kernel.log_text(_compact_log(source, choices, findings)), name)
    except (InputError, RunError) as error:
        # A problem that has no place of its own, such as a row or an option, is about the whole file.
        raise InputError(
            [problem if problem.place else problem.in_file(name) for problem in error.problems]
        ) from None
    guesses, stats = findings.guesses, log.stats
    if ids := case_ids(log):
        guesses["case ids"] = (
            f"such as `{ids[0]}` will be public if the log is; --number-cases replaces them with numbers"
        )
    if staff := staff_names(log):
        guesses["staff"] = (
            f"such as `{staff[0]}` will be public if the log is; --number-cases leaves their names out"
        )
    guesses["result"] = (
        f"{counted(stats.arrived, 'case')}, {stats.in_system:,} unfinished, {counted(stats.events, 'event')}"
    )
    return Imported(log, guesses, [*findings.warnings, *suspicions(log)[len(findings.warnings) :]])


def _compact_log(source: Path | Any, choices: Choices, findings: Findings) -> CompactLog:
    assembly, clock = _assemble(source, choices, findings)
    header: Json = {"engine": IMPORT_ID, "origin": "imported", "params": {}, "schema": SCHEMA}
    if clock.start:
        header["start"] = clock.start
    if clock.utc_offset:
        header["utc_offset"] = clock.utc_offset
    if findings.warnings:
        header["warnings"] = [
            {"kind": warning.kind, "message": warning.message} for warning in findings.warnings
        ]
    return assembly.finish(header, clock.horizon or 1, clock.unit, name_items=not choices.number_cases)


def _rows(source: Path | Any, choices: Choices, findings: Findings) -> Rows:
    table = read_table(
        source,
        FileChoices(choices.encoding, choices.sheet, choices.skip_bad_rows),
        lambda cells: header_score(cells, choices.columns),
    )
    own_export.refuse_process_language(table)
    rows = guess_columns(own_export.unfolded(table), choices.columns, choices.date_format)
    findings.guesses["read as"] = table.how
    if rows.layout != "stages":
        findings.guesses |= {
            role.replace("_", " "): f"column `{rows.heading(role)}`" for role in rows.columns
        }
    if rows.days:
        findings.guesses["day"] = listed(f"column `{heading}`" for heading in rows.days)
    if rows.doubtful_day:
        message = f"the times of day are taken to be on the days in `{rows.doubtful_day}`"
        hint = f'give --day "{rows.doubtful_day}" if they are, and otherwise --day none'
        findings.warnings.append(Problem("unclear", message, value=rows.doubtful_day, hint=hint))
    note_unused(rows, findings)
    note_hidden_service(rows, findings)
    if "case" not in choices.columns:
        note_shared_cases(rows, findings)
    rows = with_cases_filled_down(rows, findings)
    if choices.skip_bad_rows:
        rows = without_unreadable_rows(rows, findings)
    return other_tools.without_what_never_happened(choose_run(rows, choices.run, findings), findings)


def _assemble(source: Path | Any, choices: Choices, findings: Findings) -> tuple[Assembly, _Clock]:
    rows = _rows(source, choices, findings)
    if rows.layout == "simreel":
        if choices.last or choices.servers:
            message = "simreel’s own export says who left and how many servers there are"
            raise InputError(message, kind="conflict", hint="edit it instead")
        by_role, times = times_of(rows, choices, findings)
        clock = _Clock(times.unit, _horizon(rows, span(by_role["time"])[1], times.start), times.start)
        return own_export.assemble(rows.table, by_role["time"]), clock
    readings = read_rows(rows, choices, findings)
    if readings.start and "case" not in choices.columns:
        note_reused_ids(readings.frame, rows, SECONDS["day"] / SECONDS[readings.unit], findings)
    first, last = span(pl.concat([readings.frame[role] for role in TIME_ROLES]))
    if first == last and readings.frame.height > 1:
        findings.warnings.append(Problem("frozen_clock", "time never moves: every row has the same"))
    clock = _Clock(readings.unit, _horizon(rows, last, readings.start), readings.start, readings.utc_offset)
    process = other_tools.find_process(rows, readings, choices, clock.horizon, findings)
    servers, cases = find_servers(process, rows, choices.servers, clock.horizon, findings), readings.cases
    # The table's text is the largest thing here, and the events are about to need its memory.
    del rows, readings
    return calls.assemble(process, cases, servers), clock


def _horizon(rows: Rows, last: float, start: str | None) -> float:
    """Return the last time, or any later horizon that the file states. Dates have no stated horizon."""
    stated = rows.cells("horizon")[0] or ""
    if re.fullmatch(r"\d{1,13}([.,]\d+)?", stated) and not start:
        return max(last, own_export.parse_number(stated))
    return last
