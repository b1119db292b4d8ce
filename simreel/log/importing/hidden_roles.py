"""Columns whose headings say nothing, and whose cells show that they hold a case or a transition."""

import re
from collections.abc import Collection

import polars as pl

from simreel.log.importing import lifecycle
from simreel.log.importing.findings import Findings
from simreel.log.importing.headings import A_PERSON, matches, plain, ranks
from simreel.log.importing.rows import Rows
from simreel.portable.errors import InputError, Problem
from simreel.portable.wording import listed
from simreel.tables.table import words

_ROWS_LOOKED_AT = 20_000
_MOST_COLUMNS = 30
_SAYS_AN_ID = re.compile(r"\b(id|no|nr|n|num|number|key|ref)\b|nummer|n[uú]mero|номер|番号|编号|번호")
_DESCRIBES = re.compile(
    r"\b(priority|severity|acuity|type|class|category|status|outcome|age|sex|gender|amount|price|quantity"
    r"|day|weekday|week|month|hour|shift|counter|desk|teller|room|bed|doctor|nurse)\b"
)


def ask_for_case(rows: Rows, untimed: Collection[int]) -> None:
    """Raise InputError if one of these columns may join rows that would each be taken for a case.

    It may if its values repeat, and another column tells the rows of each value apart, as their steps would.
    A postcode can do that by chance, so it must also be headed as an id or show two signs of one.
    """
    table = rows.table
    cells = {index: table.columns[index].head(_ROWS_LOOKED_AT) for index in list(untimed)[:_MOST_COLUMNS]}
    repeating = {
        index: column
        for index, column in cells.items()
        if 1 < column.drop_nulls().n_unique() <= 0.9 * len(column)
        and not column.str.contains(r"^-?\d*[.,]\d*[1-9]\d*$").any()
        and not _DESCRIBES.search(words(table.header[index]))
    }
    steps = {
        index: column
        for index, column in cells.items()
        if index in repeating or plain(table.header[index]) in ("status", "type")
    }
    likely = []
    for index, ids in repeating.items():
        heading = table.header[index]
        if index in rows.columns.values() or ranks(heading).keys() - {"case"}:
            continue
        routes = [column for other, column in steps.items() if other != index and _are_steps(column, ids)]
        signs = [index == min(cells), _are_together(ids), any(_start_alike(route, ids) for route in routes)]
        if routes and (sum(signs) > 1 or _SAYS_AN_ID.search(words(heading))):
            likely.append(f"`{heading}`")
    if likely:
        message = f"the values of {listed(likely[:4])} repeat, so several rows may be of one case"
        hint = "name its column with --case, or give --case none if each row is a case"
        raise InputError(message, kind="ambiguous", file=table.name, value="case", hint=hint)


def note_shared_cases(rows: Rows, findings: Findings) -> None:
    """Warn if the cases have several people each, as when each patient's visits are numbered from 1."""
    for heading, people in zip(rows.table.header, rows.table.columns, strict=True):
        if "case" not in rows.columns or not matches(A_PERSON, heading):
            continue
        ids = rows.cells("case").head(_ROWS_LOOKED_AT)
        if people.head(_ROWS_LOOKED_AT).drop_nulls().n_unique() > 2 * ids.n_unique():
            message = f"rows with one `{rows.heading('case')}` are one case, though their `{heading}` differs"
            hint = "name another column with --case, or make one that joins the two"
            findings.warnings.append(Problem("unclear", message, value=heading, hint=hint))
            return


def note_reused_ids(frame: pl.DataFrame, rows: Rows, day: float, findings: Findings) -> None:
    """Warn if most cases begin again on a later day, as when tickets are numbered from 1 each morning."""
    time = pl.coalesce("time", "queued", "start", "end")
    steps = frame.head(_ROWS_LOOKED_AT).select("case", "activity", t=time).sort("t", maintain_order=True)
    is_after_a_night = pl.col("t").diff() > day / 3
    begins_again = (is_after_a_night & (pl.col("activity") == pl.col("activity").first())).any()
    again = steps.group_by("case").agg(begins_again.alias("again"))["again"]
    if len(again) > 1 and 2 * again.sum() > len(again):
        heading = rows.heading("case")
        message = f"most cases begin again on a later day, so each `{heading}` may be several cases"
        hint = f'if so, make a column that joins the day and the id; if not, give --case "{heading}"'
        findings.warnings.append(Problem("unclear", message, value=heading, hint=hint))


def _are_together(ids: pl.Series) -> bool:
    """Return whether the rows of each value are near each other, as in a file sorted by case or by time."""
    places = ids.to_frame("id").with_row_index("row").drop_nulls().group_by("id")
    spans = places.agg(span=pl.col("row").max() - pl.col("row").min(), count=pl.len())
    is_near = (pl.col("span") < pl.col("count")) | (pl.col("span") < len(ids) / 10)
    return bool(spans.select(is_near.filter(pl.col("count") > 1).mean().fill_null(0) > 0.7).item())


def _start_alike(steps: pl.Series, ids: pl.Series) -> bool:
    """Return whether most ids that have several rows have the same step in the first of them."""
    rows = pl.DataFrame({"id": ids, "step": steps}).filter(pl.col("id").is_duplicated())
    firsts = rows.unique("id", keep="first")["step"]
    return len(firsts) > 1 and bool((firsts.unique_counts() > 0.8 * len(firsts)).any())


def _are_steps(steps: pl.Series, ids: pl.Series) -> bool:
    """Return whether a column has a few values, which mostly differ among the rows of one id."""
    pairs = pl.DataFrame({"id": ids.forward_fill(), "step": steps}).n_unique()
    cases, count = ids.drop_nulls().n_unique(), steps.n_unique()
    are_few = count <= cases or (2 * count <= len(steps) and not steps.str.contains(r"^[\d.,]+$").all())
    return are_few and 2 * (pairs - cases) > len(ids) - cases


def find_transitions(rows: Rows, untimed: Collection[int]) -> int | None:
    """Return the one of these columns that has a start and an end for each activity of a case, if any has.

    Raises InputError if one pairs the rows so, but in words that are not known.
    """
    visits = pl.DataFrame({role: rows.cells(role).head(_ROWS_LOOKED_AT) for role in ("case", "activity")})
    for index in untimed:
        marks = rows.table.columns[index].head(_ROWS_LOOKED_AT)
        if not 1 < marks.n_unique() <= 20:
            continue
        values = lifecycle.plain_values(marks)
        phases = {lifecycle.PHASES.get(value) for value in values.unique()}
        is_known = None not in phases and {lifecycle.Phase.START, lifecycle.Phase.END} <= phases
        if not is_known and (values.n_unique() != 2 or marks.has_nulls()):
            continue
        by_visit = visits.with_columns(mark=values).group_by("case", "activity")
        is_paired = by_visit.agg(pl.col("mark").n_unique() > 1)["mark"]
        if is_known and is_paired.any():
            return index
        if not is_known and is_paired.sum() > 0.8 * len(is_paired):
            heading = rows.table.header[index]
            message = f"`{heading}` may say whether each row is the start or the end of its activity"
            hint = f'give --lifecycle "{heading}" if so, and otherwise --lifecycle none'
            raise InputError(message, kind="ambiguous", file=rows.table.name, value="lifecycle", hint=hint)
    return None
