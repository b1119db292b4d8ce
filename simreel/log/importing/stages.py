"""Tables with a row for each case, and columns for the times of each of its stages."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from simreel.log.importing.findings import Findings
from simreel.log.importing.headings import (
    CLOSED,
    RESOLVED,
    is_a_plan,
    is_bookkeeping,
    matches,
    ranks,
    subject,
    unit_in,
)
from simreel.log.importing.rows import Rows
from simreel.portable.errors import InputError, Problem
from simreel.tables.table import without_blanks
from simreel.tables.times import Form

_PHASE_WORDS = {
    "queued": {"queued", "queue", "arrival", "arrive", "arrived", "ready"},
    "start": {"start", "started", "starts", "begin", "begins", "began", "in"},
    "end": {"end", "ended", "ends", "finish", "finished", "complete", "completed", "done", "out"},
}
_FILLERS = {"time", "date", "timestamp", "datetime", "at", "ts", "dt", "actual"}
_CALLED_OFF = ".*(cancell?ed|rejected|withdrawn|abandoned).*"


def as_stages(rows: Rows, forms: Mapping[int, Form | None]) -> Rows | None:
    """Return a row for each case and stage, or None if the times are those of just one activity.

    Raises InputError if a ticket has two ends.
    """
    header = rows.table.header
    timed = [
        index
        for index, form in forms.items()
        if form
        and not (is_a_plan(header[index]) or is_bookkeeping(header[index]))
        and not re.search("birth|dob", subject(header[index]))
    ]
    stages = defaultdict[str, dict[str, int]](dict)
    for index in timed:
        words = [word for word in subject(header[index]).split() if word not in _FILLERS]
        for phase, phase_words in _PHASE_WORDS.items():
            if phase_words & set(words) and (
                name := " ".join(word for word in words if word not in phase_words)
            ):
                stages[name].setdefault(phase, index)
    activities = {
        name: phases
        for name, phases in stages.items()
        if {"start", "end"} <= phases.keys() and name not in ("wait", "queue")
    }
    if len(activities) > 1:
        used = {index for phases in activities.values() for index in phases.values()}
        arrivals = [index for index in timed if index not in used and "queued" in ranks(header[index])]
        return _stacked(rows, activities, arrivals[0] if arrivals else None)
    # Where no column is a start, each marks the moment of something.
    timed = [index for index in timed if not ranks(header[index]).keys() & {"duration", "wait"}]
    # Beside dates, what looks like a time of day is a length.
    form = "date" if any(forms[index] == "date" for index in timed) else "time of day"
    moments = {header[index]: {"time": index} for index in timed if forms[index] == form}
    if len(moments) < 3 or "start" in rows.columns:
        return None
    ends = [name for name in moments if matches(f"{RESOLVED}|{CLOSED}", name)]
    if len(moments) == 3 and len(ends) == 2:
        message = f"`{ends[0]}` and `{ends[1]}` may each be when a case ended"
        raise InputError(
            message, kind="ambiguous", file=rows.table.name, value="end", hint="name it with --end"
        )
    return replace(_stacked(rows, moments, None), milestones=tuple(moments))


def closing_milestones(rows: Rows) -> list[str]:
    """Return the milestones that end a ticket. Without one it is open, however long it is silent."""
    ends = [name for name in rows.milestones if matches(f"{RESOLVED}|{CLOSED}", name)]
    return ends and [*ends, *(name for name in rows.milestones if matches(_CALLED_OFF, name))]


def note_hidden_service(rows: Rows, findings: Findings) -> None:
    """Warn if three milestones may be an arrival, a start and an end. `Ordered` and `Shipped` are not."""
    if len(rows.milestones) != 3:
        return
    first, second, third = rows.milestones
    are_events = any(re.search(r"ed\b", subject(name)) for name in rows.milestones)
    if matches(".*(arriv|queue|check in|checked in).*", first) or not are_events:
        message = f"the time from `{second}` to `{third}` counts as a wait, though it may be a service"
        hint = f'if it is, give --queued "{first}" --start "{second}" --end "{third}"'
        findings.warnings.append(Problem("unclear", message, value=second, hint=hint))


def _stacked(rows: Rows, stages: Mapping[str, Mapping[str, int]], arrival: int | None) -> Rows:
    table = rows.table
    roles = [
        role
        for role in ("time", "queued", "start", "end")
        if any(role in phases for phases in stages.values())
    ]
    count = len(table)
    cases = (
        rows.cells("case")
        if "case" in rows.columns
        else pl.int_range(1, count + 1, eager=True).cast(pl.String)
    )
    for_every_stage = {role: rows.cells(role) for role in ("run", "scenario") if role in rows.columns}
    if arrival is not None:
        for_every_stage["case_start"] = table.columns[arrival]
    frames = [
        pl.DataFrame(
            {"line": table.lines, "case": cases, "activity": pl.repeat(name, count, eager=True)}
            | {
                role: without_blanks(table.columns[phases[role]]) if role in phases else rows.cells("none")
                for role in roles
            }
            | for_every_stage
        )
        for name, phases in stages.items()
    ]
    frame = (
        pl.concat(frames)
        .filter(pl.any_horizontal(pl.col(roles).is_not_null()))
        .sort("line", maintain_order=True)
    )
    lines = frame.drop_in_place("line")
    unit = next(
        filter(
            None, (unit_in(table.header[index]) for phases in stages.values() for index in phases.values())
        ),
        None,
    )
    header = [f"{role} ({unit})" if unit and role in roles else role for role in frame.columns]
    stacked = replace(table, header=header, columns=frame.get_columns(), lines=lines)
    used = {index for phases in stages.values() for index in phases.values()}
    used |= {rows.columns.get(role, -1) for role in ("case", "run", "scenario")}
    left_out = (name for index, name in enumerate(table.header) if name and index not in (*used, arrival))
    columns = {role: index for index, role in enumerate(frame.columns)}
    return replace(rows, table=stacked, columns=columns, layout="stages", left_out=tuple(left_out))
