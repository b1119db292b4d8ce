"""Each row as numbers: its case, its activity and its times. Here a row is checked for making sense."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import polars as pl

from simreel.log.importing.choices import Choices
from simreel.log.importing.columns import TIME_ROLES
from simreel.log.importing.findings import Findings
from simreel.log.importing.headings import CREATED, JOINS_A_QUEUE, matches, unit_in
from simreel.log.importing.labels import numbered_cases, numbered_labels
from simreel.log.importing.midnight import rolled_over, with_afternoons, with_late_shifts, with_long_nights
from simreel.log.importing.rows import Rows
from simreel.log.importing.untidy_rows import have_unreadable_times
from simreel.portable.errors import InputError, Kind, Problem
from simreel.portable.trace.log_assembly import MOST_PLACES
from simreel.portable.wording import SECONDS, counted
from simreel.tables.durations import read_durations
from simreel.tables.numbers import read_numbers
from simreel.tables.times import (
    NUMBER_FORMS,
    UNIT_SECONDS,
    TimeChoices,
    Times,
    earlier_by,
    form_of,
    read_times,
    span,
)
from simreel.tables.written import Written

_IN_ORDER = ("time", "queued", "start", "blocked", "end")


@dataclass
class Readings:
    """A table's rows, as numbers."""

    frame: pl.DataFrame
    """Its columns are `row`, `case`, `activity`, `staff`, `order` and the time roles.

    The first four are indices.
    """
    cases: list[str]
    activities: list[str]
    staff: list[str]
    unit: str
    start: str | None
    utc_offset: int


def times_of(rows: Rows, choices: Choices, findings: Findings) -> tuple[dict[str, pl.Series], Times]:
    """Return the times of each role that has them, and how they were read. Raises InputError."""
    roles = [role for role in TIME_ROLES if role in rows.columns]
    columns = [rows.cells(role) for role in roles]
    unit, decimal, order = choices.time_unit or _stated_unit(rows, roles), choices.decimal, choices.date_order
    # Times that have been given their days have been rewritten.
    form = None if rows.days and choices.date_format in NUMBER_FORMS else choices.date_format
    if rows.layout == "simreel":
        # We never group thousands, so a comma is one that a spreadsheet has put for a point.
        decimal = decimal or ("," if columns[0].str.contains(",").any() else ".")
    try:
        times = read_times(rows.table, columns, TimeChoices(unit, decimal, order, choices.time_zone, form))
    except InputError as error:
        odd = rows.table.lines.filter(have_unreadable_times(rows))
        if rows.layout == "simreel" or error.problems[0].line not in odd.to_list():
            raise
        hint = f"mend it, or --skip-bad-rows leaves out the {counted(len(odd), 'row')} like this"
        raise InputError([replace(error.problems[0], hint=hint)]) from None
    if times.how:
        findings.guesses["times"] = times.how
    return dict(zip(roles, times.columns, strict=True)), times


def _stated_unit(rows: Rows, roles: list[str]) -> str | None:
    """Return the time unit that the file gives, in a column of its own or in the heading of a time."""
    units = {unit for role in roles if (unit := unit_in(rows.heading(role)))}
    if len(units) > 1:
        message = f"its times are in different units: {' and '.join(sorted(units))}"
        raise InputError(
            message, kind="conflict", hint="put them in one, or give the --time-unit of them all"
        )
    stated = (rows.cells("time_unit")[0] or "").casefold() or next(iter(units), "")
    return stated if stated in UNIT_SECONDS else None


def read_rows(rows: Rows, choices: Choices, findings: Findings) -> Readings:
    """Return the rows as numbers. Raises InputError for one that makes no sense, unless those are skipped."""
    by_role, times = times_of(rows, choices, findings)
    numbers = pl.int_range(len(rows.table), dtype=pl.UInt32, eager=True)
    cases = numbered_cases(rows.cells("case") if "case" in rows.columns else (numbers + 1).cast(pl.String))
    activities = numbered_labels(_activities(rows))
    if len(activities.names) > 5 * MOST_PLACES:
        message = f"it has {len(activities.names):,} activities, and a log’s limit is {MOST_PLACES:,} places"
        raise InputError(
            message, kind="limit", value=len(activities.names), hint="is --activity the right column?"
        )
    staff = numbered_labels(rows.cells("resource"))
    frame = pl.DataFrame(
        {"row": numbers, "case": cases.numbers, "activity": activities.numbers, "staff": staff.numbers}
        | by_role
    )
    frame = frame.with_columns(
        pl.lit(None, pl.Float64).alias(role) for role in TIME_ROLES if role not in by_role
    )
    frame = _with_clock_rolled(frame, rows, times, findings)
    frame = _with_lengths(frame, rows, choices, times, findings)
    frame = _with_queues_settled(frame, rows, choices, findings)
    frame = _sound_rows(
        frame.with_columns(order=_order(frame, rows, choices, findings)), rows, choices, findings
    )
    _note_missing_starts(frame, rows, findings)
    if len({name.casefold() for name in cases.names}) < len(cases.names):
        message = "some case ids differ only in their letter case, and are taken for different cases"
        findings.warnings.append(Problem("similar_ids", message))
    start = times.start
    earliest = span(frame.select(pl.min_horizontal(TIME_ROLES)).to_series())[0]
    if times.form == "time of day":
        frame = frame.with_columns(pl.col(TIME_ROLES) - earliest)
        seconds = round(earliest * SECONDS[times.unit] % SECONDS["day"], 3)
        start = (datetime.min + timedelta(seconds=seconds)).time().isoformat()
        findings.guesses["times"] = f"{times.how}, in {times.unit} from {start}"
    elif earliest < 0 or (start and rows.shares_days and earliest > 0):
        # A time that was worked out from a length may be before the first that the table gives, and what
        # seemed the first may have been after noon or midnight.
        frame = frame.with_columns(pl.col(TIME_ROLES) - earliest)
        start = start and earlier_by(start, -earliest * SECONDS[times.unit], rows.table)
        if start and times.start:
            findings.guesses["times"] = times.how.replace(times.start, start)
    return Readings(frame, cases.names, activities.names, staff.names, times.unit, start, times.utc_offset)


def _with_clock_rolled(frame: pl.DataFrame, rows: Rows, times: Times, findings: Findings) -> pl.DataFrame:
    """Return the rows with each time of day in its own day, and its own half of that."""
    if times.form != "time of day" and not rows.shares_days:
        return frame
    in_order = [role for role in ("case_start", *_IN_ORDER) if role in rows.columns]
    day = SECONDS["day"] / SECONDS[times.unit]
    start = datetime.fromisoformat(times.start or "2000-01-01")
    zero = (start.hour * 3600 + start.minute * 60 + start.second) / SECONDS[times.unit]
    if not any(
        rows.cells(role).str.contains(r"(?i)\d\s*[ap]\.?m?\.?$|(^|\s)0[1-6][:.]").any() for role in in_order
    ):
        frame = with_afternoons(frame, in_order, day, zero, findings)
    if not rows.shares_days:
        return rolled_over(frame, in_order, day, rows.table)
    frame = with_late_shifts(frame, in_order, day, zero, findings)
    return with_long_nights(frame, in_order, day, findings)


def _note_missing_starts(frame: pl.DataFrame, rows: Rows, findings: Findings) -> None:
    """An activity that never has a start takes no time. One that lacks it only at times has lost it."""
    has_only_end = pl.coalesce("queued", "start").is_null() & pl.col("end").is_not_null()
    if frame.select(has_only_end.any()).item():
        lost = frame.filter(has_only_end & pl.col("start").is_not_null().any().over("activity"))["row"]
        if len(lost):
            where = f"{counted(len(lost), 'row')}, from line {rows.table.lines[lost[0]]} on"
            message = f"the start is missing in {where}, so their work counts as taking no time"
            findings.warnings.append(Problem("missing_times", message, value=len(lost)))


def _activities(rows: Rows) -> pl.Series:
    if "activity" not in rows.columns:
        return pl.repeat("open" if rows.layout == "Jira" else "service", len(rows.table), eager=True)
    texts = rows.cells("activity")
    return "node " + texts.str.replace(r"[.,]0$", "") if rows.layout == "Ciw" else texts


def _with_lengths(
    frame: pl.DataFrame, rows: Rows, choices: Choices, times: Times, findings: Findings
) -> pl.DataFrame:
    """Return the rows with the times that follow from their durations and their waits."""
    if not rows.columns.keys() & {"duration", "wait"}:
        return frame
    is_of_numbers = times.form == "number"
    usual_unit = choices.time_unit or (
        _stated_unit(rows, list(_IN_ORDER)) or times.unit if is_of_numbers else None
    )

    def lengths(role: str) -> pl.Series:
        unit = choices.duration_unit or _unit_of_length(rows, role) or usual_unit
        return read_durations(rows.table, rows.cells(role), unit, choices.decimal) / SECONDS[times.unit]

    duration, wait = lengths("duration"), lengths("wait")
    queued, start, end = pl.col("queued"), pl.col("start"), pl.col("end")
    if "time" in rows.columns:
        role = _meaning_of_time(frame, duration, rows)
        findings.guesses["time"] = f"column `{rows.heading('time')}`, as the {role} of each activity"
        frame = frame.with_columns(pl.col("time").alias(role), time=pl.lit(None, pl.Float64))
    if rows.columns.keys() >= {"start", "wait"} and matches(CREATED, rows.heading("queued")):
        # Its case is there from when an activity is created, but it waits only once it could start.
        findings.guesses["queued"] = f"column `{rows.heading('queued')}`, where no wait is given"
        frame = frame.with_columns(case_start=queued, queued=pl.coalesce(start - wait, queued))
    if "start" not in rows.columns:
        knows_waits = rows.columns.keys() & {"end", "wait"}
        frame = frame.with_columns(
            start=pl.coalesce(start, end - duration, queued + wait if knows_waits else queued)
        )
    frame = frame.with_columns(
        end=pl.coalesce(end, start + duration), queued=pl.coalesce(queued, start - wait)
    )
    if not rows.columns.keys() & {"end", "duration"}:
        frame = frame.with_columns(end=start)
    # A time that has been worked out may miss another by its last digits.
    is_close = (queued - start).abs() < 1e-6 + 1e-12 * start.abs()
    frame = frame.with_columns(start=pl.when(is_close).then(queued).otherwise(start))
    return frame.with_columns(end=pl.when((start - end).abs() < 1e-6).then(start).otherwise(end))


def _unit_of_length(rows: Rows, role: str) -> str | None:
    """Return the unit that a heading gives or implies. That of `mm:ss` is the unit of its first part."""
    heading = rows.heading(role).casefold()
    if rows.layout == "CI jobs":
        return "s"
    if clock := re.search(r"[(\[](h|m)\w?:(mm|ss)[)\]]", heading):
        return "h" if clock[1] == "h" else "min"
    return unit_in(rows.heading(role))


def _meaning_of_time(frame: pl.DataFrame, duration: pl.Series, rows: Rows) -> str:
    """Return `start` or `end`: whichever has the cases do one thing at a time.

    Raises InputError if both do.
    """
    steps = frame.select("case", "time", duration=duration).sort("case", "time")
    room = pl.col("time").diff().over("case") + 1e-6
    overlaps = steps.select(
        start=(pl.col("duration").shift() > room).sum(), end=(pl.col("duration") > room).sum()
    )
    as_start, as_end = overlaps.row(0)
    if min(as_start, as_end) * 4 >= max(as_start, as_end):
        heading = rows.heading("time")
        hint = f'give --start "{heading}" or --end "{heading}", or else --duration none'
        raise InputError(
            f"`{heading}` may be when each activity started, or when it ended",
            kind="ambiguous",
            value=heading,
            hint=hint,
        )
    return "start" if as_start < as_end else "end"


def _with_queues_settled(
    frame: pl.DataFrame, rows: Rows, choices: Choices, findings: Findings
) -> pl.DataFrame:
    """A time of arrival that is the same in all of a case's rows is the case's, and not each wait's."""
    heading = rows.heading("queued")
    if not heading or rows.layout or matches(JOINS_A_QUEUE, heading):
        return frame
    is_repeated = frame["case"].is_duplicated().any()
    if (
        is_repeated
        and frame.drop_nulls("queued")
        .select(pl.col("case").n_unique() == pl.struct("case", "queued").n_unique())
        .item()
    ):
        findings.guesses["queued"] = f"column `{heading}`, as the arrival of each case"
        return frame.with_columns(case_start="queued", queued=pl.lit(None, pl.Float64))
    if "queued" not in choices.columns and 5 * (frame["queued"] > frame["start"]).sum() > frame.height:
        del findings.guesses["queued"]
        message = f"the times in `{heading}` are not used, since many are after their activity’s start"
        findings.warnings.append(Problem("unused_times", message, value=heading))
        return frame.with_columns(queued=pl.lit(None, pl.Float64))
    return frame


def _order(frame: pl.DataFrame, rows: Rows, choices: Choices, findings: Findings) -> pl.Series:
    """Return the order of rows whose times are the same: a column's, and then the file's."""
    in_file = frame["row"].cast(pl.Int64)
    steps = frame.select(
        step=pl.coalesce(_IN_ORDER).diff(), is_in_case=pl.col("case") == pl.col("case").shift()
    )
    telling = steps.filter(pl.col("is_in_case") & (pl.col("step") != 0))["step"]
    if len(telling) and (telling < 0).sum() > 9 * (telling > 0).sum():
        findings.guesses["ties"] = (
            "the newest row comes first, so of rows with one time the last is the earliest"
        )
        in_file = -in_file
    if "order" not in rows.columns:
        return in_file
    stated, _ = read_numbers(Written.of(rows.table, [rows.cells("order")]), choices.decimal)
    return pl.select(pl.struct(stated.alias("stated"), in_file).rank("ordinal").cast(pl.Int64)).to_series()


def _sound_rows(frame: pl.DataFrame, rows: Rows, choices: Choices, findings: Findings) -> pl.DataFrame:
    queued, start, end = pl.col("queued"), pl.col("start"), pl.col("end")
    faults: dict[str, tuple[Kind, pl.Expr]] = {
        "this row has no case": ("missing", pl.col("case").is_null()),
        "this row has no activity": ("missing", pl.col("activity").is_null()),
        "this row has no time": ("missing", pl.coalesce(_IN_ORDER).is_null()),
        "this activity ends before it starts, or starts before it is queued": (
            "impossible_event",
            (end < start) | (start < queued) | (end < queued),
        ),
    }
    found = frame.select(fault.fill_null(False).alias(message) for message, (_, fault) in faults.items())
    is_bad = found.select(pl.any_horizontal(pl.all())).to_series()
    if not is_bad.any():
        return frame
    bad = is_bad.arg_true()
    message = next(message for message in faults if found[message][bad[0]])
    if not choices.skip_bad_rows or is_bad.all():
        kind = faults[message][0]
        activity = rows.cells("activity")[bad[0]] if kind == "impossible_event" else None
        hint = (
            None if is_bad.all() else f"--skip-bad-rows leaves out the {counted(len(bad), 'row')} like this"
        )
        if (
            kind == "impossible_event"
            and hint
            and (rows.shares_days or form_of(rows.cells("end")) == "time of day")
        ):
            hint = f"if it runs past noon or midnight, write its times with their dates; if not, {hint}"
        raise rows.table.error(bad[0], message, kind=kind, value=activity, hint=hint)
    line = rows.table.lines[bad[0]]
    warning = f"{len(bad):,} of {frame.height:,} rows made no sense and are left out, from line {line} on"
    findings.warnings.append(Problem("skipped_rows", warning, value=len(bad)))
    return frame.filter(~is_bad)
