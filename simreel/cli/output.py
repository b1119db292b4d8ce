"""Where a command's data goes: to a file, or to stdout for `-o -` or no `-o`. Both get the same bytes."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from simreel.files import refuse_to_replace, replacing

STDOUT = Path("-")
_NEVER_WRITTEN = (".xlsx", ".xls", ".ods", ".parquet", ".png", ".jpg", ".jpeg", ".pdf")
"""A program that goes by one of these suffixes cannot open the text that a command writes."""


def output_file(output: Path | None, *inputs: Path | None) -> Path | None:
    """Return the file that an option names, or None for stdout.

    Raises InputError if it is one of the inputs or is read-only, so ask before the work.
    """
    if output is None or output == STDOUT:
        return None
    refuse_to_replace(output, *inputs)
    return output


@contextmanager
def writing(file: Path | None) -> Iterator[BinaryIO]:
    """Open a file to replace, or else stdout. Raises InputError if the file cannot be written."""
    if file:
        with replacing(file) as opened:
            yield opened
        if file.suffix.lower() in _NEVER_WRITTEN:
            hint = "name a table .csv, a plot .svg, a log .json and a model .toml"
            print(f"warning: {file} holds text, and is no {file.suffix} file; {hint}", file=sys.stderr)
    else:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()


def write(data: bytes, file: Path | None = None) -> None:
    """Write some bytes as `writing` does."""
    with writing(file) as opened:
        opened.write(data)


def print_json(text: str) -> None:
    """Print JSON with all beyond ASCII escaped, so that no shell or code page can change it."""
    print("".join(letter if letter.isascii() else json.dumps(letter)[1:-1] for letter in text))
