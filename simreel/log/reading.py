"""A log: its bytes, and all that follows from them."""

import codecs
import hashlib
import json
import os
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Self

from simreel import _kernel
from simreel.files import replacing
from simreel.log.file_bytes import LogStream, read_whole
from simreel.log.places import Places
from simreel.log.stats import Stats
from simreel.portable.errors import InputError
from simreel.portable.spec import Json, Spec

_STREAMED_ABOVE = 16_000_000


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


class Log:
    """An event log that has been checked against the model in its header."""

    header: Json
    stats: Stats
    _path: Path | None = None
    _checked: tuple[int, ...] = ()

    def __init__(self, text: bytes, name: str = "log") -> None:
        """Raises InputError, naming the first event that the model does not allow."""
        self.text = text
        self._check(name, text.removeprefix(codecs.BOM_UTF8))

    def _check(self, name: str, log: bytes | LogStream) -> None:
        self.name = name
        try:
            self.header, stats = _kernel.read(log)
        except ValueError as error:
            raise InputError(f"{name}: {error}") from None
        self.stats = Stats.model_validate(stats)

    @classmethod
    def open(cls, path: Path) -> Self:
        """A large file is checked as it streams by, and read whole only for its text or its events."""
        if not (path.is_file() and path.stat().st_size > _STREAMED_ABOVE):
            return cls(read_whole(path), str(path))
        log = cls.__new__(cls)
        log._path, log._checked = path.absolute(), _stamp(path)
        with closing(LogStream(path)) as stream:
            log._check(str(path), stream)
        return log

    @classmethod
    def empty(cls, header: Json, name: str = "log") -> "Log":
        """Checks a header alone."""
        return Log(json.dumps({"events": [], "header": header}).encode(), name)

    def _file(self) -> Path:
        assert self._path
        if not self._path.is_file() or _stamp(self._path) != self._checked:
            raise InputError(f"{self.name}: it has changed since it was read; read it again")
        return self._path

    @cached_property
    def text(self) -> bytes:
        return read_whole(self._file())

    @cached_property
    def sha256(self) -> str:
        if "text" in vars(self):
            return hashlib.sha256(self.text).hexdigest()
        digest = hashlib.sha256()
        with closing(LogStream(self._file())) as stream:
            for piece in stream.pieces():
                digest.update(piece)
        return digest.hexdigest()

    @cached_property
    def events(self) -> list[Json]:
        events: list[Json] = json.loads(self.text)["events"]
        return events

    @cached_property
    def places(self) -> Places:
        return Places.of(self.header)

    @property
    def spec(self) -> Spec:
        if origin := self.header.get("origin"):
            raise InputError(f"{self.name}: this log was {origin}, so it has no model to run")
        return Spec.from_header(self.header)

    def save(self, path: str | os.PathLike[str]) -> None:
        with replacing(Path(path)) as file:
            file.write(self.text)

    def __repr__(self) -> str:
        return f"<Log of {self.stats.events} events, sha256 {self.sha256[:12]}>"


def read_log(path: str | os.PathLike[str]) -> Log:
    return Log.open(Path(path))
