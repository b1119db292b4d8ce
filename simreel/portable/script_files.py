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
_PACKAGE = Path(__file__).parent.parent
_DEVICES = ("/dev", "/proc", "/sys")
_SYSTEM = ("/etc", "/lib", "/nix", "/opt", "/usr", "/var/cache", "/Library", "/System", "/private/etc")
_SYSTEM_VARIABLES = ("SYSTEMROOT", "PROGRAMFILES", "PROGRAMDATA", "APPDATA", "MPLCONFIGDIR", "XDG_CACHE_HOME")
_PASS_THROUGH = ("pathlib", "codecs", "io")
"""Modules that open a file only when their caller names it."""


def with_unix_line_ends(data: bytes) -> bytes:
    """As git does, it takes a file with no NUL byte for text."""
    return data if b"\0" in data else data.replace(b"\r\n", b"\n")


def sources_hash(hashes: Mapping[str, str]) -> str:
    """One hash for the hashes of some files, by their names."""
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
        self._search_path = list(sys.path)
        if not Reading._hooked:
            sys.addaudithook(Reading._audit)
            Reading._hooked = True

    @property
    def sources(self) -> str:
        """The hash of all that was read from the folder, whichever line ends a checkout has given it."""
        return sources_hash(self._text_hashes)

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

    @staticmethod
    def _audit(event: str, args: tuple[Any, ...]) -> None:
        reading = Reading.current
        if event not in ("open", "sqlite3.connect") or reading is None:
            return
        if not isinstance(args[0], str | bytes | os.PathLike):
            return
        file, flags = os.fsdecode(args[0]), args[2] if event == "open" else os.O_CREAT
        if flags & (os.O_WRONLY | os.O_TRUNC):
            reading._written.add(_absolute(file))
        elif event == "open" and reading.relative(file):
            reading.note(file)
        else:
            with suppress(OSError, ValueError):
                reading._note_elsewhere(_absolute(file), bool(flags & os.O_CREAT), sys._getframe(1))

    def _note_elsewhere(self, path: Path, may_create: bool, frame: FrameType) -> None:
        if path in self._written or "__pycache__" in path.parts or _is_under(path, *_DEVICES):
            return
        if not path.is_file():
            if may_create and not self.relative(str(path)):
                self._written.add(path)
            return
        opener = next(it for it in _callers(frame) if _module_of(it) not in _PASS_THROUGH)
        if _module_of(opener) in ("importlib", "zipimport", "_frozen_importlib_external"):
            added = (it for it in sys.path if it not in self._search_path and _absolute(it) != self.folder)
            is_authors = _is_under(path, *added)
        else:
            named_by_script = bool(self.relative(opener.f_code.co_filename))
            is_authors = named_by_script or not _is_a_librarys(path)
        if is_authors and not (_NOT_THEIRS | {"zoneinfo"}) & set(path.parts):
            places = ((self.relative(it.f_code.co_filename), it.f_lineno) for it in _callers(frame))
            if line := next((f"{name}:{number}" for name, number in places if name), None):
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
