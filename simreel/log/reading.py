"""A log: its bytes, and all that follows from them."""

import codecs
import hashlib
import json
import os
from functools import cached_property
from pathlib import Path

from simreel import _kernel
from simreel.files import read_bytes, replacing
from simreel.log.places import Places
from simreel.log.stats import Stats
from simreel.portable.errors import InputError
from simreel.portable.spec import Json, Spec


class Log:
    """An event log that has been checked against the model in its header."""

    def __init__(self, text: bytes, name: str = "log") -> None:
        """Raises InputError, naming the first event that the model does not allow."""
        self.text = text
        self.name = name
        try:
            self.stats = Stats.model_validate_json(_kernel.measure(text.removeprefix(codecs.BOM_UTF8)))
        except ValueError as error:
            raise InputError(f"{name}: {error}") from None

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.text).hexdigest()

    @cached_property
    def _json(self) -> Json:
        parsed: Json = json.loads(self.text)
        return parsed

    @property
    def header(self) -> Json:
        header: Json = self._json["header"]
        return header

    @property
    def events(self) -> list[Json]:
        events: list[Json] = self._json["events"]
        return events

    @classmethod
    def empty(cls, header: Json, name: str = "log") -> "Log":
        """Checks a header alone."""
        return Log(json.dumps({"events": [], "header": header}).encode(), name)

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
    return Log(read_bytes(Path(path)), str(path))
