"""A table's cells as text, whatever kind of file they came from."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import polars as pl

from simreel.portable.errors import InputError, Kind
from simreel.tables.cells import unguarded

MOST_ROWS = 5_000_000
TITLE_ROWS = 60
"""The header is among the first this many rows."""
_BLANK = ["na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "–", "<na>", "\\n", "inf"]

Score = Callable[[list[str]], int]
"""Says how much a row looks like the header."""


@dataclass(frozen=True)
class Table:
    """The cells of a table, without its title, its comments and its empty rows."""

    name: str
    header: list[str]
    columns: list[pl.Series]
    """Each is text, with null for an empty cell."""
    lines: pl.Series
    """The line of the file on which each row starts."""
    how: str
    """How it was read, in words."""
    has_decimal_points: bool = True
    """Whether a point in a number is known to be a decimal one, as it is in a file of commas."""
    skipped_lines: Sequence[int] = ()
    """The lines of the rows that were left out for having more cells than the header."""

    def __len__(self) -> int:
        return len(self.lines)

    def error(
        self, row: int, message: str, *, kind: Kind, value: object = None, hint: str | None = None
    ) -> InputError:
        """Return an error at the line of the row with this index."""
        return InputError(message, kind=kind, file=self.name, line=self.lines[row], value=value, hint=hint)

    def where(self, is_kept: pl.Series) -> Self:
        """Return only some of its rows."""
        if is_kept.all(ignore_nulls=False):
            return self
        columns = [column.filter(is_kept) for column in self.columns]
        return replace(self, columns=columns, lines=self.lines.filter(is_kept))


class Header(NamedTuple):
    """A row that may be the header."""

    line: int
    cells: list[str]
    variant: str
    """The delimiter that splits it so, or the sheet that it is on."""

    @property
    def width(self) -> int:
        """How many of its cells are not empty."""
        return len([cell for cell in self.cells if cell])


def best_header(candidates: Iterable[Header], name: str, score: Score, least_columns: int) -> Header:
    """Return the row with the best score.

    A tie goes to the widest, and then to the first. Raises InputError.
    """
    header = max(candidates, key=lambda row: (score(row.cells), row.width, -row.line), default=None)
    if header is None or header.width < least_columns:
        message = f"there is no row of column names in its first {TITLE_ROWS} lines"
        raise InputError(message, kind="missing", file=name)
    return header


def tidy_cell(text: str | None) -> str:
    """Return a cell as `tidy_column` would."""
    return unguarded((text or "").replace("\0", "").strip())


def tidy_column(texts: pl.Series) -> pl.Series:
    """Return cells without the space around them, or a guard against formulas. An empty one is null."""
    if texts.str.contains("\0", literal=True).any():
        texts = texts.str.replace_all("\0", "", literal=True)
    texts = texts.str.strip_chars()
    guarded = texts.filter(texts.str.contains(r"(^|[;\t\r\n])'")).unique()
    return texts.replace({"": None} | {text: unguarded(text) for text in guarded})


def without_blanks(texts: pl.Series) -> pl.Series:
    """Return some cells with null for each that says something like `n/a`."""
    short = texts.filter(texts.str.len_bytes() <= 4).unique()
    blanks = short.filter(short.str.to_lowercase().is_in(_BLANK))
    return texts.replace(dict.fromkeys(blanks)) if len(blanks) else texts


def words(heading: str) -> str:
    """Return a heading's words in lower case, with a space between each. A capital starts a word."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:100])
    return " ".join(re.findall(r"[^\W_]+", spaced)).casefold()


def table_under(header: Header, name: str, columns: Sequence[pl.Series], lines: pl.Series, how: str) -> Table:
    """Return the rows that are under a header and are not empty, a comment or the header again.

    Raises InputError if there are none.
    """
    cells = pl.DataFrame({str(index): column for index, column in enumerate(columns)})
    is_empty = pl.all_horizontal(pl.all().is_null())
    is_comment = pl.nth(0).str.starts_with("#") & (pl.sum_horizontal(pl.all().is_not_null()) == 1)
    is_header = pl.all_horizontal(
        pl.nth(index).eq_missing(cell or None) for index, cell in enumerate(header.cells)
    )
    is_skipped = cells.select(is_empty | is_comment.fill_null(False) | is_header).to_series()
    table = Table(name, header.cells, list(columns), lines, how).where(~is_skipped & (lines > header.line))
    if not len(table):
        raise InputError(
            f"there are no rows under its header on line {header.line}", kind="missing", file=name
        )
    return table


def check_rows(count: int, name: str) -> None:
    """Raise InputError if a table has passed the limit of rows."""
    if count > MOST_ROWS:
        raise InputError(
            f"it has more than the limit of {MOST_ROWS:,} rows", kind="limit", file=name, value=count
        )
