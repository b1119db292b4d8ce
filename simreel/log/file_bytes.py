"""A log's file as the bytes that were written to it, whatever a shell's `>` has made of them.

Windows PowerShell saves a command's output as UTF-16, and later versions still add a line end.
"""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from simreel.files import read_bytes
from simreel.portable.errors import InputError

MOST_BYTES = 500_000_000
"""For a log that must be held whole. Measuring and hashing a file need no such limit."""
_PIECE = 1 << 18
_LINE_ENDS = b"\r\n"


@contextmanager
def _errors(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise InputError(f"{path}: not a log: it is not Unicode text") from None
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None


def read_whole(path: Path) -> bytes:
    data = read_bytes(path, MOST_BYTES)
    with _errors(path):
        return data.decode(json.detect_encoding(data)).encode().rstrip(_LINE_ENDS)


class LogStream:
    """What `read_whole` gives, a piece at a time. Close it afterwards."""

    def __init__(self, path: Path) -> None:
        self._path, self._ahead = path, io.BytesIO()
        with _errors(path):
            file = path.open("rb")
            self._text = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)), newline="")

    def read(self, most: int, /) -> bytes:
        """At most this many bytes, with any line ends that close the file."""
        if not (piece := self._ahead.read(most)):
            with _errors(self._path):
                self._ahead = io.BytesIO(self._text.read(_PIECE).encode())
            piece = self._ahead.read(most)
        return piece

    def rewind(self) -> None:
        self._text.seek(0)
        self._ahead = io.BytesIO()

    def pieces(self) -> Iterator[bytes]:
        line_ends = b""
        while piece := self.read(_PIECE):
            if text := piece.rstrip(_LINE_ENDS):
                yield line_ends + text
                line_ends = b""
            line_ends += piece[len(text) :]

    def close(self) -> None:
        self._text.close()
