"""From a file as someone saved it to a header and rows."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from simreel.files import read_bytes
from simreel.portable.errors import InputError, Kind
from simreel.tables.cells import unguarded

MOST_BYTES = 200_000_000
_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_ARCHIVE_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")
"""These start a zip or .xlsx file, an old Excel workbook, and a gzip file."""
_TITLE_ROWS = 60
_LAST_LINE = "end of file"
"""This is added to the text. If it does not come out as a row of its own, a quotation has swallowed it."""


@dataclass(frozen=True)
class Table:
    """The cells of a CSV file, without its title, its comments and its empty rows."""

    name: str
    header: list[str]
    rows: list[list[str]]
    """Each row is as long as the header."""
    lines: list[int]
    """The line of the file on which each row starts."""
    delimiter: str
    how: str
    """How it was read, in words."""

    def error(
        self, row: int, message: str, *, kind: Kind, value: object = None, hint: str | None = None
    ) -> InputError:
        """Return an error at the line of the row with this index."""
        return InputError(message, kind=kind, file=self.name, line=self.lines[row], value=value, hint=hint)


class _Decoded(NamedTuple):
    text: str
    encoding: str


class _Record(NamedTuple):
    line: int
    cells: list[str]


class _Header(NamedTuple):
    """A row that may be the header, if the file has this delimiter."""

    line: int
    cells: list[str]
    delimiter: str

    @property
    def width(self) -> int:
        return len([cell for cell in self.cells if cell])


def read_table(
    path: Path, encoding: str | None, score: Callable[[list[str]], int], least_columns: int = 2
) -> Table:
    """Return a file's table. The header is the row, among the first, to which `score` gives most.

    Raises InputError if the file cannot be read, is not CSV, or has no rows.
    """
    name = str(path)
    text, encoding = _decode(read_bytes(path, MOST_BYTES), name, encoding)
    if re.match(r'\s*(\{\s*"|<\?xml)', text):
        raise InputError("this is JSON or XML, not CSV", kind="unsupported", file=name)
    header = _find_header(text, name, score, least_columns)
    *records, last = _records(f"{text}\n{_LAST_LINE}", header.delimiter, name)
    if last.cells != [_LAST_LINE]:
        message = "a quotation mark in this row is never closed"
        raise InputError(message, kind="syntax", file=name, line=last.line)
    records = [record for record in records if _is_data(record, header)]
    if not records:
        message = f"there are no rows under its header on line {header.line}"
        raise InputError(message, kind="missing", file=name)
    rows = [_fitted(record, len(header.cells), name) for record in records]
    encoding_name = "Windows-1252" if encoding == "cp1252" else encoding.upper()
    how = f"{encoding_name} with {_DELIMITERS[header.delimiter]}, header on line {header.line}"
    return Table(name, header.cells, rows, [record.line for record in records], header.delimiter, how)


def _decode(data: bytes, name: str, chosen: str | None) -> _Decoded:
    if data.startswith(_ARCHIVE_SIGNATURES):
        hint = "save the log from it as CSV"
        raise InputError("this is a workbook or an archive", kind="unsupported", file=name, hint=hint)
    known = chosen or _wide_encoding(data)
    for encoding in [known] if known else ["utf-8", "cp1252"]:
        try:
            return _Decoded(data.decode(encoding).removeprefix("\ufeff"), encoding)
        except LookupError:
            option = f"--encoding {encoding}"
            message = "there is no such encoding"
            raise InputError(message, kind="unknown_name", within=option, value=encoding) from None
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
    message = f"this is not {chosen or 'UTF-8'} text"
    raise InputError(message, kind="syntax", file=name, line=line, hint="name its encoding with --encoding")


def _wide_encoding(data: bytes) -> str | None:
    """Return the UTF-16 or UTF-32 that a byte order mark shows, or else a zero in every other byte."""
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return encoding
    even_zeros = data[0:400:2].count(0)
    odd_zeros = data[1:400:2].count(0)
    if max(even_zeros, odd_zeros) <= 5:
        return None
    return "utf-16-be" if even_zeros > odd_zeros else "utf-16-le"


def _records(text: str, delimiter: str, name: str) -> Iterator[_Record]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=delimiter != "\t"
    )
    line = 1
    try:
        for cells in reader:
            yield _Record(line, [unguarded(cell.replace("\0", "").strip()) for cell in cells])
            line = reader.line_num + 1
    except csv.Error:
        hint = "is a quotation mark never closed?"
        raise InputError(
            "a cell is over 128 KB long", kind="limit", file=name, line=line, hint=hint
        ) from None


def _find_header(text: str, name: str, score: Callable[[list[str]], int], least_columns: int) -> _Header:
    """Return the row with the best score. A tie goes to the widest, and then to the first."""
    candidates = [
        _Header(record.line, record.cells, delimiter)
        for delimiter in _DELIMITERS
        for record in islice(_records(text[:100_000], delimiter, name), _TITLE_ROWS)
    ]
    header = max(candidates, key=lambda row: (score(row.cells), row.width, -row.line), default=None)
    if header is None or header.width < least_columns:
        message = f"there is no row of column names in its first {_TITLE_ROWS} lines"
        raise InputError(message, kind="missing", file=name)
    # With one column nothing is separated, so a comma can only be a decimal mark.
    return header._replace(delimiter=";") if len(header.cells) == 1 and "," in text else header


def _is_data(record: _Record, header: _Header) -> bool:
    """Return whether a row is under the header, and is not empty, a comment or the header again."""
    if record.line <= header.line or not any(record.cells) or record.cells == header.cells:
        return False
    is_comment = record.cells[0].startswith("#") and not any(record.cells[1:])
    return not is_comment


def _fitted(record: _Record, width: int, name: str) -> list[str]:
    """Return a row's cells, padded or cut to `width`. Only empty cells may be cut."""
    count = len(record.cells)
    if any(record.cells[width:]):
        message = f"this row has {count} cells and the header {width}"
        raise InputError(
            message, kind="syntax", file=name, line=record.line, value=count, hint="are quotes missing?"
        )
    return record.cells if count == width else record.cells[:width] + [""] * (width - count)
