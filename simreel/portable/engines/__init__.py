"""The engines that are Python libraries. Each module's `run` takes a program, a seed and a log to write."""

import json
from collections.abc import Callable
from functools import cache, lru_cache
from importlib import import_module
from typing import cast

from simreel.portable.canonical import LogWriter
from simreel.portable.program import Program
from simreel.portable.spec import Json, Limits, Sink


@lru_cache(maxsize=16)
def read_program(text: str | bytes) -> Program:
    """Return the program in the kernel's JSON. Its parts only have the fields of the generated classes."""
    return cast(Program, json.loads(text, object_hook=_part))


def _part(fields: Json) -> object:
    part: object = _class_with(tuple(fields))()
    for name, value in fields.items():
        setattr(part, name, value)
    return part


@cache
def _class_with(names: tuple[str, ...]) -> type:
    """Engines read these fields at every event, and slots are the quickest to read."""
    return type("Part", (), {"__slots__": names})


def load_library(name: str) -> Callable[[Program, Json, Sink, Limits], None]:
    """Import an engine, and return a function that writes the canonical log of a program and its header."""
    engine = import_module(f"{__name__}.{name}_engine")

    def write_log(program: Program, header: Json, sink: Sink, limits: Limits) -> None:
        log = LogWriter(sink, limits)
        engine.run(program, header["seed"], log)
        log.finish(header_of_log(program, header))

    return write_log


def header_of_log(program: Program, header: Json) -> Json:
    """Return a header with the schema of its program's log, and the catalog that it then carries."""
    if program.written_catalog is None:
        return header
    return header | {"schema": program.schema, "catalog": json.loads(program.written_catalog)}


def source_tag(program: Program, source: int) -> str | None:
    """Return what an item's first event says of its source, which is nothing when there is only one."""
    return program.sources[source].name if len(program.sources) > 1 else None
