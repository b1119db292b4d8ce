"""What an engine is asked to run, and its header in a log."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

from simreel.portable.errors import InputError

Json = dict[str, Any]
Sink = Callable[[bytes], object]
"""Takes the canonical text of a log, a piece at a time."""

SCHEMA = 1
MAX_SEED = 999_999_999
TRACE_ID = "trace-1"


@cache
def implied_model() -> Json:
    """The model of a header that names none."""
    model: Json = json.loads(Path(__file__).with_name("factory.json").read_bytes())
    return model


@dataclass(frozen=True)
class Limits:
    """When a run is stopped with an error."""

    max_events: int = 20_000_000


@dataclass(frozen=True)
class Script:
    """An author's script, and how to trace it."""

    path: str
    environment: int | None = None
    time_unit: str | None = None
    args: tuple[str, ...] = ()
    sources: str = ""
    """The hash of the files that it read, once it has run."""
    output: str | None = None
    """A file that the command is to replace, and that no run may therefore turn out to read."""


@dataclass(frozen=True)
class Spec:
    """A model in its header form, its parameters, a seed and actions: all that a run depends on."""

    model: Json
    params: Mapping[str, float]
    seed: int
    actions: tuple[Json, ...] = ()
    script: Script | None = None
    """With a script, the model is only what one run of it showed."""

    def __post_init__(self) -> None:
        if type(self.seed) is not int or not 0 <= self.seed <= MAX_SEED:
            raise InputError(f"the seed must be a whole number from 0 to {MAX_SEED:,}, not {self.seed!r}")

    @classmethod
    def from_header(cls, header: Json) -> Self:
        model, actions = header.get("model") or implied_model(), tuple(header.get("actions", ()))
        return cls(model, header["params"], header.get("seed") or 0, actions)

    def with_seed(self, seed: int) -> Self:
        return replace(self, seed=seed)

    def header(self, engine_id: str = "") -> Json:
        header = {"engine": engine_id, "params": dict(self.params), "schema": SCHEMA, "seed": self.seed}
        if self.model != implied_model():
            header["model"] = self.model
        if self.script:
            header |= {"origin": "traced", "sources": self.script.sources}
        if self.actions:
            header["actions"] = list(self.actions)
        return header

    def header_json(self, engine_id: str = "") -> str:
        """The header for an engine in another language, which writes it canonically itself."""
        return json.dumps(self.header(engine_id))
