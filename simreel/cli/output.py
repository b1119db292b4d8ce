"""Where a command's data goes: to a file, or to stdout for `-o -` or no `-o`. Both get the same bytes."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from simreel.files import refuse_to_replace, replacing

STDOUT = Path("-")


def output_file(output: Path | None, *inputs: Path | None) -> Path | None:
    """The file that an option names, or None for stdout. Ask before the work, to be refused before it."""
    if output is None or output == STDOUT:
        return None
    refuse_to_replace(output, *inputs)
    return output


@contextmanager
def writing(file: Path | None) -> Iterator[BinaryIO]:
    if file:
        with replacing(file) as opened:
            yield opened
    else:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()


def write(data: bytes, file: Path | None = None) -> None:
    with writing(file) as opened:
        opened.write(data)


def print_json(text: str) -> None:
    """Characters beyond ASCII are escaped, so that no shell or code page can change them."""
    print("".join(it if it.isascii() else json.dumps(it)[1:-1] for it in text))
