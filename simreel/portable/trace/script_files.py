"""Which files a script reads: those of its own folder, which a site can carry, and any others."""

import hashlib
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import Any

from simreel.portable.canonical import json_text

_NOT_THEIRS = {"site-packages", "dist-packages", "__pycache__"}
_EVENTS = {"open", "os.listdir", "os.scandir", "os.mkdir", "sqlite3.connect"}
_PACKAGE = Path(__file__).parents[2]
_DEVICES = ("/dev", "/proc", "/sys")
_SYSTEM = ("/etc", "/lib", "/nix", "/opt", "/usr", "/var/cache", "/Library", "/System", "/private/etc")
_SYSTEM_VARIABLES = ("SYSTEMROOT", "PROGRAMFILES", "PROGRAMDATA", "APPDATA", "MPLCONFIGDIR", "XDG_CACHE_HOME")
_PASS_THROUGH = ("pathlib", "codecs", "io")
"""Modules that open a file only when their caller names it."""


def with_unix_line_ends(data: bytes) -> bytes:
    """As git does, it takes a file with no NUL byte for text."""
    return data if b"\0" in data else data.replace(b"\r\n", b"\n")


def _hash_of_hashes(hashes: Mapping[str, str]) -> str:
    return hashlib.sha256(json_text(dict(hashes))).hexdigest()


class Reading:
    """Watches one run. An audit hook cannot be removed, so one serves all, and tells `current`."""

    current: "Reading | None" = None
    _hooked = False

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.hashes: dict[str, str] = {}
        """Of the files read from the folder, by their path from it."""
        self._text_hashes: dict[str, str] = {}
        self._written: set[Path] = set()
        self._elsewhere: dict[Path, str] = {}
        self._made: set[Path] = set()
        self._databases: dict[Path, tuple[int, str | None]] = {}
        """Each with the time of its last change when it was opened, and the line that opened it."""
        self.folders: set[str] = set()
        """The folders in its own that it lists or writes into, and so needs even when they are empty."""
        self._search_path = list(sys.path)
        if not Reading._hooked:
            sys.addaudithook(Reading._audit)
            Reading._hooked = True

    @property
    def sources(self) -> str:
        """The hash of all that was read from the folder, whichever line ends a checkout has given it."""
        return _hash_of_hashes(self._text_hashes)

    @property
    def first_release_sources(self) -> str:
        """What version 0.1.0 gave for `sources`. It took line ends as they were, and saw no database."""
        return _hash_of_hashes(
            {k: v for k, v in self.hashes.items() if self.folder / k not in self._databases}
        )

    @property
    def elsewhere(self) -> dict[str, str]:
        """The author's other files that were read, each with the line of the script that led to it."""
        return {str(path): line for path, line in self._elsewhere.items()}

    def relative(self, file: str) -> str | None:
        """A file's path from the script's folder, if it is there and is the author's own."""
        path = _absolute(file)
        if file.startswith("<") or not path.is_relative_to(self.folder) or path.is_relative_to(_PACKAGE):
            return None
        inside = path.relative_to(self.folder)
        library = Path(os.__file__).parent
        is_library = library.is_relative_to(self.folder) and path.is_relative_to(library)
        return None if is_library or _NOT_THEIRS & set(inside.parts) else inside.as_posix()

    def note(self, file: str) -> None:
        """Count a file of the folder as read."""
        name = self.relative(file)
        if name is None or name in self.hashes or self.folder / name in self._written:
            return
        was, Reading.current = Reading.current, None
        with suppress(OSError):
            if (self.folder / name).is_file():
                data = (self.folder / name).read_bytes()
                self.hashes[name] = hashlib.sha256(data).hexdigest()
                self._text_hashes[name] = hashlib.sha256(with_unix_line_ends(data)).hexdigest()
        Reading.current = was

    def finish(self) -> None:
        """A database is opened alike to read and to write, and only one that has not changed was input."""
        for path, (changed, line) in self._databases.items():
            if path.is_file() and path.stat().st_mtime_ns == changed:
                self.note(str(path))
                if line and not self.relative(str(path)) and not _is_a_librarys(path):
                    self._elsewhere.setdefault(path, line)

    @staticmethod
    def _audit(event: str, args: tuple[Any, ...]) -> None:
        if event in _EVENTS and Reading.current and isinstance(args[0], str | bytes | os.PathLike):
            with suppress(OSError, ValueError):
                Reading.current._observe(event, os.fsdecode(args[0]), args, sys._getframe(1))

    def _observe(self, event: str, file: str, args: tuple[Any, ...], frame: FrameType) -> None:
        path = _absolute(file)
        if event == "sqlite3.connect":
            path = _absolute(file.removeprefix("file:").partition("?")[0])
            self._note_folder(path.parent)
            self._databases.setdefault(path, (path.stat().st_mtime_ns, self._line_of(frame)))
        elif event == "os.mkdir":
            self._made.add(path)
            self._note_folder(path.parent)
        elif event != "open":
            self._note_folder(path)
        elif args[2] & (os.O_WRONLY | os.O_TRUNC):
            self._written.add(path)
            self._note_folder(path.parent)
        elif self.relative(file):
            self.note(file)
        else:
            self._note_elsewhere(path, bool(args[2] & os.O_CREAT), frame)

    def _note_folder(self, path: Path) -> None:
        if (name := self.relative(str(path))) and name != "." and path not in self._made:
            self.folders.add(name)

    def _line_of(self, frame: FrameType) -> str | None:
        """The line of the script that led to a call."""
        places = ((self.relative(it.f_code.co_filename), it.f_lineno) for it in _callers(frame))
        return next((f"{name}:{number}" for name, number in places if name), None)

    def _note_elsewhere(self, path: Path, may_create: bool, frame: FrameType) -> None:
        if path in self._written or "__pycache__" in path.parts or _is_under(path, *_DEVICES):
            return
        if not path.is_file():
            if may_create:
                self._written.add(path)
            return
        opener = next(it for it in _callers(frame) if _module_of(it) not in _PASS_THROUGH)
        if _module_of(opener) in ("importlib", "zipimport", "_frozen_importlib_external"):
            added = (it for it in sys.path if it not in self._search_path and _absolute(it) != self.folder)
            is_authors = _is_under(path, *added)
        else:
            named_by_script = bool(self.relative(opener.f_code.co_filename))
            is_authors = named_by_script or not _is_a_librarys(path)
        is_shared = (_NOT_THEIRS | {"zoneinfo"}) & set(path.parts)
        if is_authors and not is_shared and (line := self._line_of(frame)):
            self._elsewhere.setdefault(path, line)


def _absolute(file: str) -> Path:
    return Path(os.path.normpath(Path.cwd() / file))


def _is_under(path: Path, *folders: str | Path) -> bool:
    return any(path.is_relative_to(_absolute(str(folder))) for folder in folders)


def _callers(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _is_a_librarys(path: Path) -> bool:
    """Whether a library might open it unasked: its own data, a font, its settings or its cache."""
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 (it does not raise when there is no home)
    settings = (
        ".cache",
        ".config",
        ".fonts",
        ".local/share",
        ".matplotlib",
        "Library",
        "AppData/Local/Microsoft",
    )
    named = (os.environ[name] for name in _SYSTEM_VARIABLES if os.environ.get(name))
    if _is_under(path, Path(os.__file__).parent, *_SYSTEM, *named, *(home / name for name in settings)):
        return True
    files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    packages = (Path(it).parent for it in files if isinstance(it, str) and it.endswith("__init__.py"))
    return _is_under(path, Path(sys.prefix, "share"), *packages)
