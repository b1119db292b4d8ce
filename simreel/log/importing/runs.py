"""Choosing one run's rows, from a table that may hold several replications or scenarios."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from simreel.portable.errors import InputError, list_choices
from simreel.portable.wording import listed
from simreel.tables.reading import Table

_BLANK = {"", "na", "n/a", "nan", "nat", "null", "none", "-"}

Guesses = dict[str, str]
"""What the importer has guessed so far, in words, by its subject. It is shown to the user in this order."""


@dataclass(frozen=True)
class Run:
    """Some rows of a table, with the role of each column."""

    table: Table
    columns: Mapping[str, int]
    """The index of the column that has each role."""
    rows: list[int]

    def cell(self, row: int, role: str) -> str:
        """Return a cell's text. It is empty if no column has the role, or if it says something like `n/a`."""
        if role not in self.columns:
            return ""
        text = self.table.rows[row][self.columns[role]]
        is_free_text = role in ("case", "activity")
        return "" if not is_free_text and text.casefold() in _BLANK else text

    def split(self) -> dict[str, Self]:
        """Return the rows of each scenario and run, by a name such as `baseline/2`."""
        rows_by_name = defaultdict(list)
        for row in self.rows:
            # A spreadsheet may have saved run 2 as 2.0.
            number = re.sub(r"[.,]0+$", "", self.cell(row, "run"))
            rows_by_name["/".join(filter(None, [self.cell(row, "scenario"), number]))].append(row)
        return {name: replace(self, rows=rows) for name, rows in rows_by_name.items()}


def choose_run(table: Table, columns: Mapping[str, int], wanted: str | None, guesses: Guesses) -> Run:
    """Return the run that is wanted, which by default is the first. Raises InputError if it is not there."""
    runs = Run(table, columns, list(range(len(table.rows)))).split()
    names = sorted(runs, key=lambda name: (not name, natural_order(name)))
    chosen = names[0] if wanted is None else wanted
    if chosen not in runs:
        message = f"there is no run `{chosen}`"
        hint = list_choices(filter(None, names))
        raise InputError(message, kind="unknown_name", file=table.name, value=chosen, hint=hint)
    if len(names) > 1:
        choices = listed(names if len(names) < 9 else [*names[:3], "…", names[-1]])
        guesses["runs"] = f"only run {chosen} of {len(names):,} is imported; choose from {choices} with --run"
    return runs[chosen]


def natural_order(text: str) -> list[tuple[int, str]]:
    """Return a sort key that puts `car 9` before `car 10`."""
    return [(len(part) if part.isdigit() else 0, part) for part in re.split(r"(\d+)", text)]
