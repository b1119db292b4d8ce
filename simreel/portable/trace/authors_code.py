"""Which code is the author's own, and what its text says."""

import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FrameType

from simreel.portable.trace.notebooks import python_source


class AuthorsCode:
    """The script, and the modules of its folder that it has imported."""

    def __init__(self, script: str, relative: Callable[[str], str | None]) -> None:
        """`relative` gives a file's path from the script's folder, or None if it is not the author's."""
        self._script = script
        self._folder = str(Path(script).parent)
        self._relative = relative
        self._is_authors: dict[str, bool] = {}
        self._lines: dict[str, list[bytes]] = {}
        self._modules_seen = 0
        self._text = b""

    def has(self, file: str) -> bool:
        """Return whether a source file is the author's."""
        if file not in self._is_authors:
            self._is_authors[file] = bool(self._relative(file))
        return self._is_authors[file]

    def has_grown(self) -> bool:
        """Read any modules that have been imported since the last call, and return whether there were any."""
        if len(sys.modules) == self._modules_seen:
            return False
        self._modules_seen = len(sys.modules)
        files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
        own = [
            file
            for file in files
            if isinstance(file, str) and file.startswith(self._folder) and self.has(file)
        ]
        before = self._text
        self._text = b"\n".join(line for file in {self._script, *own} for line in self._lines_of(file))
        return len(self._text) != len(before)

    def mentions(self, pattern: str) -> bool:
        """Return whether a regular expression is anywhere in the code that `has_grown` last read."""
        return bool(re.search(pattern.encode(), self._text))

    def is_loop_test(self, frame: FrameType) -> bool:
        """Return whether a frame of the author's is at the test of a `while`."""
        line = self._lines_of(frame.f_code.co_filename)[frame.f_lineno - 1 : frame.f_lineno]
        return bool(line and re.match(rb"\s*while\b", line[0]))

    def _lines_of(self, file: str) -> list[bytes]:
        if file not in self._lines:
            self._lines[file] = []
            with suppress(OSError):
                self._lines[file] = python_source(file, Path(file).read_bytes()).splitlines()
        return self._lines[file]
