"""From a file as someone saved it to a header and rows."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from simreel.files import read_bytes
from simreel.log.csv_cells import unguarded
from simreel.portable.errors import InputError

MOST_BYTES = 200_000_000
_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_MARKS = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_TITLE_ROWS = 60
_END = "end of file"


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str]
    rows: list[list[str]]
    """Each as long as the header."""
    lines: list[int]
    delimiter: str
    how: str
    """How it was read, in words."""

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.name}:{self.lines[row]}: {message}")


def _decode(data: bytes, name: str, encoding: str | None) -> tuple[str, str]:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise InputError(f"{name}: this is a workbook or an archive; save the log from it as CSV")
    marked = next((it for mark, it in _MARKS.items() if data.startswith(mark)), None)
    zeros = [data[start:400:2].count(0) for start in (0, 1)]
    wide = ("utf-16-be" if zeros[0] > zeros[1] else "utf-16-le") if max(zeros) > 5 else None
    for codec in [it] if (it := encoding or marked or wide) else ["utf-8", "cp1252"]:
        try:
            return data.decode(codec).removeprefix("\ufeff"), codec
        except LookupError:
            raise InputError(f"--encoding {codec}: there is no such encoding") from None
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
    raise InputError(
        f"{name}:{line}: this is not {encoding or 'UTF-8'} text; name its encoding with --encoding"
    )


def _records(text: str, delimiter: str, name: str) -> Iterator[tuple[int, list[str]]]:
    reader, line = (
        csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=delimiter != "\t"),
        1,
    )
    try:
        for cells in reader:
            yield line, [unguarded(it.replace("\0", "").strip()) for it in cells]
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{name}:{line}: a cell is over 128 KB long; is a quotation mark never closed?"
        ) from None


def read_table(path: Path, encoding: str | None, score: Callable[[list[str]], int]) -> Table:
    """The header is the row, among the first, to which `score` gives most."""
    name = str(path)
    text, codec = _decode(read_bytes(path, MOST_BYTES), name, encoding)
    if re.match(r'\s*(\{\s*"|<\?xml)', text):
        raise InputError(f"{name}: this is JSON or XML, not CSV")
    candidates = [
        (score(cells), sum(map(bool, cells)), -line, delimiter, cells)
        for delimiter in _DELIMITERS
        for line, cells in islice(_records(text[:100_000], delimiter, name), _TITLE_ROWS)
    ]
    _, width, first, delimiter, header = max(candidates, key=lambda it: it[:3], default=(0, 0, 0, "", []))
    if width < 2:
        raise InputError(f"{name}: there is no row of column names in its first {_TITLE_ROWS} lines")
    codec = "Windows-1252" if codec == "cp1252" else codec.upper()
    how = f"{codec} with {_DELIMITERS[delimiter]}, header on line {-first}"
    table = Table(name, header, [], [], delimiter, how)
    *records, (line, last) = _records(f"{text}\n{_END}", delimiter, name)
    if last != [_END]:
        raise InputError(f"{name}:{line}: a quotation mark in this row is never closed")
    for line, cells in records:
        if (
            line > -first
            and any(cells)
            and cells != header
            and not (cells[0].startswith("#") and not any(cells[1:]))
        ):
            table.rows.append(cells[: len(header)] + [""] * (len(header) - len(cells)))
            table.lines.append(line)
            if any(cells[len(header) :]):
                raise table.error(
                    -1,
                    f"this row has {len(cells)} cells and the header {len(header)}; are quotes missing?",
                )
    if not table.rows:
        raise InputError(f"{name}: there are no rows under its header on line {-first}")
    return table
