"""A log: its bytes, and all that follows from them."""

import codecs
import hashlib
import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from threading import Event
from typing import Self

from simreel import _kernel
from simreel._kernel.answer_types import Stats
from simreel.files import replacing
from simreel.log.catalog import Catalog
from simreel.log.file_bytes import LogStream, read_whole
from simreel.portable.errors import InputError
from simreel.portable.spec import Json, Spec

_STREAMED_ABOVE = 16_000_000
_HOW_TO_MAKE_A_LOG = {
    **dict.fromkeys((".csv", ".tsv"), "`simreel import` makes a log of a table"),
    **dict.fromkeys((".py", ".ipynb"), "`simreel trace` makes a log of a script"),
    ".toml": "`simreel run MODEL -o LOG` makes a log of a model",
}


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _hash_of_file(path: Path, is_unwanted: Event) -> str:
    digest = hashlib.sha256()
    with closing(LogStream(path)) as stream:
        for piece in takewhile(lambda _: not is_unwanted.is_set(), stream.pieces()):
            digest.update(piece)
    return digest.hexdigest()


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
            self.header, stats = _kernel.read(log, "" if isinstance(log, bytes) else log.ending())
        except _kernel.KernelError as error:
            [problem] = error.problems
            if problem.kind == "syntax" and (hint := _HOW_TO_MAKE_A_LOG.get(Path(name).suffix.lower())):
                problem = replace(problem, hint=hint)
            raise InputError([problem]).in_file(name) from None
        self.stats = Stats.model_validate(stats)

    @classmethod
    def open(cls, path: Path) -> Self:
        """Return the log in a file. Raises InputError if that cannot be read, or is not a sound log.

        A large file is checked as it streams by, and read whole only for its text or its events.
        """
        if not (path.is_file() and path.stat().st_size > _STREAMED_ABOVE):
            return cls(read_whole(path), str(path))
        log = cls.__new__(cls)
        log._path = path.absolute()
        log._checked = _stamp(path)
        # Its hash is nearly always wanted, and another core can work that out meanwhile.
        with ThreadPoolExecutor(1) as pool, closing(LogStream(path)) as stream:
            has_failed = Event()
            hashing = pool.submit(_hash_of_file, path, has_failed)
            try:
                log._check(str(path), stream)
            except BaseException:
                has_failed.set()
                raise
            log.sha256 = hashing.result()
        return log

    @classmethod
    def empty(cls, header: Json, name: str = "log") -> "Log":
        """Return a log with this header and no events. Raises InputError if the header is not sound."""
        return Log(json.dumps({"events": [], "header": header}).encode(), name)

    def _file(self) -> Path:
        assert self._path
        if not self._path.is_file() or _stamp(self._path) != self._checked:
            raise InputError(
                "it has changed since it was read", kind="file", file=self.name, hint="read it again"
            )
        return self._path

    @cached_property
    def text(self) -> bytes:
        """Its bytes. Raises InputError if a large file has changed since it was checked."""
        return read_whole(self._file())

    @cached_property
    def sha256(self) -> str:
        """The hash of its bytes, in hexadecimal."""
        return hashlib.sha256(self.text).hexdigest()

    @cached_property
    def events(self) -> list[Json]:
        """Its events, in order."""
        events: list[Json] = json.loads(self.text)["events"]
        return events

    @cached_property
    def catalog(self) -> Catalog:
        """Its places, and what each type of event means."""
        return Catalog.of(self.header)

    def stats_after(self, warmup: float) -> Stats:
        """Return its statistics from the end of a warm-up. Raises InputError unless that is in the run."""
        if not 0 <= warmup < self.stats.horizon:
            message = f"the warm-up must be from 0 to below the horizon of {self.stats.horizon:g}"
            raise InputError(message, kind="bad_value", file=self.name, value=warmup)
        return Stats.model_validate_json(_kernel.stats_after(self.text.removeprefix(codecs.BOM_UTF8), warmup))

    @property
    def spec(self) -> Spec:
        """What it was run from. Raises InputError for a traced or imported log."""
        if origin := self.header.get("origin"):
            raise InputError(
                f"this log was {origin}, so it has no model to run", kind="unsupported", file=self.name
            )
        return Spec.from_header(self.header)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it to a file. Raises InputError if that cannot be written."""
        with replacing(Path(path)) as file:
            file.write(self.text)

    def __repr__(self) -> str:
        return f"<Log of {self.stats.events} events, sha256 {self.sha256[:12]}>"


def read_log(path: str | os.PathLike[str]) -> Log:
    """Return the log in a file. Raises InputError if that cannot be read, or is not a sound log."""
    return Log.open(Path(path))
