"""This process's standard streams, made able to take any text."""

import io
import os
import sys


def prepare_streams() -> None:
    """Make stdout and stderr take any text.

    A pipe or a file gets UTF-8, where Windows would use a code page that lacks most characters.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            if not (stream.isatty() or os.environ.get("PYTHONIOENCODING")):
                stream.reconfigure(encoding="utf-8", newline="\n")
            stream.reconfigure(errors="replace")


def may_be_recoded() -> bool:
    """Return whether stdout may be Windows PowerShell's pipe, which garbles all but ASCII."""
    return sys.platform == "win32" and not sys.stdout.isatty()


def can_draw(characters: str) -> bool:
    """Return whether these characters will reach the reader of stdout as they are."""
    encoding = "ascii" if may_be_recoded() else sys.stdout.encoding or "utf-8"
    return characters.encode(encoding, "ignore").decode(encoding) == characters
