"""A table with the role of each column, and the choice of one run's rows."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self

import polars as pl

from simreel.log.importing.findings import Findings
from simreel.portable.errors import InputError, list_choices
from simreel.portable.wording import listed
from simreel.tables.table import Table, without_blanks

_NO_ID = r"^(NA|N/A|n/a|NaN|nan|NULL|null|None|#N/A|#[A-Z/0]+[!?])$"
"""An id may be any text, so only the spellings of programs mean that there is none."""

Layout = Literal["vidigi", "simmer", "Ciw", "Jira", "CI jobs", "stages", "simreel"]


@dataclass(frozen=True)
class Rows:
    """Some rows of a table, with the role of each column."""

    table: Table
    columns: Mapping[str, int]
    """The index of the column that has each role."""
    layout: Layout | None = None
    """Whose layout it is, if that is one that is known."""
    shares_days: bool = False
    """Whether a row's times of day were all given the day in one column."""
    days: tuple[str, ...] = ()
    """The headings of the columns that gave times of day their days."""
    doubtful_day: str = ""
    """One of those that may be about something else."""
    milestones: tuple[str, ...] = ()
    """The headings of the moments that were made into rows, if any were."""
    left_out: tuple[str, ...] = ()
    """The headings of the columns that were dropped when stages were made into rows."""

    def cells(self, role: str) -> pl.Series:
        """Return a role's cells, which are all empty if no column has it."""
        if role not in self.columns:
            return pl.repeat(None, len(self.table), dtype=pl.String, eager=True)
        texts = self.table.columns[self.columns[role]]
        if role == "case" and "horizon" not in self.columns:
            return texts.set(texts.str.contains(_NO_ID).fill_null(False), None)
        return texts if role in ("case", "activity") else without_blanks(texts)

    def heading(self, role: str) -> str:
        """Return the heading of a role's column, which is empty if it has none."""
        return self.table.header[self.columns[role]] if role in self.columns else ""

    def where(self, is_kept: pl.Series) -> Self:
        """Return only some of the rows. Raises InputError if none is left."""
        if not is_kept.any():
            raise InputError(
                "none of its rows is of something that happened", kind="missing", file=self.table.name
            )
        return replace(self, table=self.table.where(is_kept))


def choose_run(rows: Rows, wanted: str | None, findings: Findings) -> Rows:
    """Return the run that is wanted, which by default is the first. Raises InputError if it is not there.

    A run has a name such as `2`, or with its scenario `baseline/2`.
    """
    if not (wanted or {"run", "scenario"} & rows.columns.keys()):
        return rows
    # A spreadsheet may have saved run 2 as 2.0.
    parts = [rows.cells("scenario"), rows.cells("run").str.replace(r"[.,]0+$", "")]
    runs = pl.select(pl.concat_str(parts, separator="/", ignore_nulls=True)).to_series()
    names = sorted(runs.unique(), key=lambda name: (not name, _natural_order(name)))
    chosen = names[0] if wanted is None else wanted
    if chosen not in names:
        hint = list_choices(filter(None, names))
        raise InputError(
            f"there is no run `{chosen}`", kind="unknown_name", file=rows.table.name, value=chosen, hint=hint
        )
    if len(names) > 1:
        choices = listed(names if len(names) < 9 else [*names[:3], "…", names[-1]])
        findings.guesses["runs"] = (
            f"only run {chosen} of {len(names):,} is imported; choose from {choices} with --run"
        )
    return rows.where(runs == chosen)


def _natural_order(text: str) -> list[tuple[int, str]]:
    """Return a sort key that puts `run 9` before `run 10`."""
    return [(len(part) if part.isdigit() else 0, part) for part in re.split(r"(\d+)", text)]
