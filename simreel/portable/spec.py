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
TRACE_ID = "trace-2"
FIRST_TRACE_ID = "trace-1"
"""A log has this id if the first tracer would have written the same, so that it keeps its hash."""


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
    downtime: tuple[str, ...] = ()
    """The names of the processes that only take servers away."""


def check_seed(seed: object) -> None:
    """Raise InputError unless this is a seed that every engine takes."""
    if type(seed) is not int or not 0 <= seed <= MAX_SEED:
        raise InputError(
            f"the seed must be a whole number from 0 to {MAX_SEED:,}, not {seed!r}",
            kind="bad_value",
            value=seed,
        )


def plain_number(number: float) -> float:
    """Return a number as a header holds it: a whole one is an `int`, where that is exact."""
    return int(number) if number % 1 == 0 and abs(number) < 2**53 else float(number)


@dataclass(frozen=True)
class Spec:
    """A model as a header writes it, its parameters, a seed and actions: all that a run depends on."""

    model: Json
    params: Mapping[str, float]
    seed: int
    actions: tuple[Json, ...] = ()

    def __post_init__(self) -> None:
        check_seed(self.seed)

    @classmethod
    def from_header(cls, header: Json) -> Self:
        """Return what an engine's log was run from."""
        model, actions = header.get("model") or implied_model(), tuple(header.get("actions", ()))
        return cls(model, header["params"], header.get("seed") or 0, actions)

    def with_seed(self, seed: int) -> Self:
        """Return the same run on another seed. Raises InputError if that is out of range."""
        return replace(self, seed=seed)

    def header(self, engine_id: str = "") -> Json:
        """Return the header for an engine with this id.

        In the process language, the engine sets the schema and adds the catalog.
        """
        header = {"engine": engine_id, "params": dict(self.params), "schema": SCHEMA, "seed": self.seed}
        if self.model != implied_model():
            header["model"] = self.model
        if self.actions:
            header["actions"] = list(self.actions)
        return header

    def header_json(self, engine_id: str = "") -> str:
        """Return the header for an engine in another language, which writes it canonically itself."""
        return json.dumps(self.header(engine_id))
