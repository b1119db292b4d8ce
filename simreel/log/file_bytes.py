"""A log's file as the bytes that were written to it, whatever a shell's `>` has made of them.

Windows PowerShell saves a command's output as UTF-16, and later versions still add a line end.
"""

import codecs
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from simreel.files import read_bytes
from simreel.portable.errors import InputError

MOST_BYTES = 500_000_000
"""This limits a log that must be held whole. Measuring and hashing a file need no such limit."""
_PIECE = 1 << 18
_LONGEST_ENDING = 1 << 22
_LINE_ENDS = b"\r\n"


@contextmanager
def _as_input_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise InputError("not a log: it is not Unicode text", kind="syntax", file=path) from None
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", kind="file", file=path) from None


def read_whole(path: Path) -> bytes:
    """Return a file as UTF-8, without any line ends that close it.

    Raises InputError if it cannot be read, is too large, or is not Unicode text.
    """
    data = read_bytes(path, MOST_BYTES)
    with _as_input_errors(path):
        return data.decode(json.detect_encoding(data)).encode().rstrip(_LINE_ENDS)


class LogStream:
    """Gives what `read_whole` does, a piece at a time. Close it afterwards."""

    def __init__(self, path: Path) -> None:
        """Open a file. Raises InputError if that fails."""
        self._path = path
        self._ahead = io.BytesIO()
        self._checker = codecs.getincrementaldecoder("utf-8")()
        with _as_input_errors(path):
            self._file = path.open("rb")
            self._text = io.TextIOWrapper(self._file, json.detect_encoding(self._file.peek(4)), newline="")

    def read(self, most: int, /) -> bytes:
        """Return at most this many bytes, and none at the end. Line ends that close the file are included.

        Raises InputError if the file cannot be read, or is not Unicode text.
        """
        if self._text.encoding == "utf-8":
            # These bytes are passed on as they are, and decoded only to check them.
            with _as_input_errors(self._path):
                piece = self._file.read(most)
                # A piece of ASCII is sound if its first byte may follow what came before.
                self._checker.decode(piece[:1] if piece.isascii() else piece, final=not piece)
                return piece
        piece = self._ahead.read(most)
        if not piece:
            with _as_input_errors(self._path):
                self._ahead = io.BytesIO(self._text.read(_PIECE).encode())
            piece = self._ahead.read(most)
        return piece

    def ending(self) -> str:
        """Return the text from the bracket that closes the events, or nothing if that is not near the end."""
        with _as_input_errors(self._path), self._path.open("rb") as file:
            file.seek(max(0, file.seek(0, io.SEEK_END) - _LONGEST_ENDING))
            _, opening, header = file.read().rpartition(b'],"header":')
        return (opening + header).decode(errors="replace") if opening else ""

    def rewind(self) -> None:
        """Go back to the start of the file."""
        self._text.seek(0)
        self._checker.reset()
        self._ahead = io.BytesIO()

    def pieces(self) -> Iterator[bytes]:
        """Yield the rest of the file, without any line ends that close it.

        Raises InputError as `read` does.
        """
        line_ends = b""
        while piece := self.read(_PIECE):
            if text := piece.rstrip(_LINE_ENDS):
                yield line_ends + text
                line_ends = b""
            line_ends += piece[len(text) :]

    def close(self) -> None:
        """Close the file."""
        self._text.close()
