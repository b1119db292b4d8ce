"""An author's script as something to replicate. It has no program: only running it shows what it does."""

import json
import math
import os
import platform
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from simreel import _kernel
from simreel._kernel import KernelError, MeasureOptions
from simreel.engines.base import Producer
from simreel.log import Log
from simreel.log.measuring import row_of
from simreel.model import Model, load_model
from simreel.model.subject import Subject
from simreel.portable.errors import InputError, no_such
from simreel.portable.spec import TRACE_ID, Json, Script, plain_number
from simreel.portable.trace.notebooks import is_script
from simreel.tracing import Traced, script_at, trace


class _ScriptProducer(Producer):
    def runtime(self) -> str:
        return f"{platform.python_implementation()} {platform.python_version()}"


SCRIPT = _ScriptProducer("script", TRACE_ID, "Python script", in_browser="pyodide")


@dataclass(frozen=True)
class ScriptSpec:
    """A script's simulation function, and the parameters to call it with."""

    script: Script
    params: Mapping[str, float]
    first_header: Json
    """That of the run which showed the places at which all of them are measured."""

    def header(self) -> Json:
        """Return a header with those places and these parameters."""
        return self.first_header | {"params": dict(self.params)}

    def header_json(self) -> str:
        """Return that header as text."""
        return json.dumps(self.header())

    def sample(self, seeds: Sequence[int], options: MeasureOptions) -> bytes:
        """Return a row of a study's metrics for each seed. Raises InputError if the script fails.

        Each run finds its own places and period. A row has those of the first, with NaN for any gap.
        """
        wanted = _kernel.metrics(self.header_json(), options)
        named = wanted[: len(wanted) - options.points]
        options = options._replace(per=options.per or Log.empty(self.header()).stats.per)
        table: list[float] = []
        for run in trace(self.script, seeds, self.params):
            try:
                names, row = row_of(run.log, options)
            except KernelError as error:
                seed = run.log.header["seed"]
                raise InputError(error.problems).inside(f"seed {seed}").in_file(run.log.name) from None
            numbers = struct.unpack(f"<{len(names)}d", row)
            if names == wanted:
                table += numbers
                continue
            metrics = dict(zip(names, numbers, strict=True))
            table += [metrics.get(name, math.nan) for name in named]
            table += numbers[len(numbers) - options.points :]
        return struct.pack(f"<{len(table)}d", *table)


@dataclass(frozen=True)
class ScriptModel(Subject):
    """A script, with the places that one run of it showed."""

    script: Script
    is_function: bool
    first_header: Json = field(repr=False)

    @classmethod
    def of(cls, script: Script, run: Traced) -> Self:
        """Return what a run has shown of a script."""
        header = run.log.header
        places = {key: value for key, value in header["model"].items() if key != "items"}
        return cls(
            title=Path(script.path).name,
            labels=run.log.catalog.labels,
            params=header["params"],
            script=replace(script, sources=header["sources"]),
            is_function=run.is_function,
            first_header=header | {"model": places},
        )

    def spec(self) -> ScriptSpec:
        """Return what a study needs. Raises InputError if the script has no simulation function."""
        if not self.is_function:
            message = "to replicate a script, mark a function with `@simreel.simulation`"
            raise InputError(message, kind="unsupported", file=self.title)
        return ScriptSpec(self.script, self.params, self.first_header)

    def with_params(self, overrides: Mapping[str, float]) -> Self:
        """Return the same script with some parameters changed. Raises InputError for an unknown one."""
        for name in overrides:
            if name not in self.params:
                raise no_such("parameter", name, self.params, file=self.title)
        changes = {name: plain_number(value) for name, value in overrides.items()}
        return replace(self, params={**self.params, **changes})


Replicable = Model | ScriptModel
"""What a study can replicate."""


def load_replicable(
    path: str | os.PathLike[str], params: Mapping[str, float] | None = None, output: Path | None = None
) -> Replicable:
    """Return a model file, or a script, which is run once to learn its places. Raises InputError."""
    if not is_script(str(path)):
        return load_model(path, params)
    script = script_at(Path(path), output=output)
    [run] = trace(script, [None], params or {})
    return ScriptModel.of(script, run)
