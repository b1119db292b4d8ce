"""The Rust kernel. Each function makes one request of rust-kernel/src/interface.rs.

A header is JSON text, and a table is little-endian doubles. Every function raises KernelError for a bad
header or log, or a run that passes a limit.
"""

import io
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from simreel._kernel.native_or_wasm import Stream, face
from simreel.portable.errors import InputError, Problem
from simreel.portable.spec import Json, Sink, plain_number

if TYPE_CHECKING:
    from simreel._kernel.layout_types import Activity, Arrangement, Layouts
    from simreel.portable.trace.compact_log import CompactLog


class KernelError(InputError):
    """The kernel refused a request."""


class MeasureOptions(NamedTuple):
    """How runs are measured."""

    warmup: float = 0
    quantiles: bool = True
    """Whether to take medians and 95th percentiles."""
    points: int = 0
    """At how many evenly spaced times to count the items in the system."""
    per: str | None = None
    """The period of the throughput, if it is not to follow from each run's horizon."""
    targets: Sequence[Json] = ()
    measures: Sequence[Json] = ()
    detail: Json | None = None
    """Sums for a figure, in place of the metrics. rust-kernel/src/stats/options.rs has the forms of these."""


def problem_from(text: str | bytes) -> Problem:
    """Return the problem in the kernel's JSON. That has every value as text, and a limit or a time is a
    number.
    """
    problem = Problem.from_json(json.loads(text))
    if problem.kind in ("limit", "stalled") and problem.value is not None:
        return replace(problem, value=plain_number(float(problem.value)))
    return problem


def _ask(name: str, data: bytes | Stream = b"", sink: Sink | None = None, /, **arguments: object) -> bytes:
    answer = face().call(json.dumps({name: arguments}), data, sink)
    if isinstance(answer, str):
        raise KernelError([problem_from(answer)])
    return answer


def program(header: str) -> bytes:
    """Return the JSON of the program that a header compiles to."""
    return _ask("program", header=header)


def catalog(header: str) -> bytes:
    """Return the JSON of the catalog in the header of any log."""
    return _ask("catalog", header=header)


def run(header: str, sink: Sink, max_events: int) -> None:
    """Write the canonical log to `sink`, a piece at a time."""
    _ask("run", b"", sink, header=header, max_events=max_events)


def log_text(log: "CompactLog") -> bytes:
    """Return the canonical text of a traced or imported log, as its own `write` would far more slowly."""
    text = io.BytesIO()
    text.write(b'{"events":[')
    _ask("events_text", b"".join([log.times, log.subjects, log.steps]), text.write, templates=log.templates)
    text.write(log.ending)
    return text.getvalue()


def check(header: str, max_events: int) -> None:
    """Refuse a header that `run` would not begin on."""
    _ask("check", header=header, max_events=max_events)


def replicate(header: str, seeds: Sequence[int], max_events: int) -> bytes:
    """Return the JSON of the statistics of one run for each seed."""
    return _ask("replicate", header=header, seeds=list(seeds), max_events=max_events)


def read(log: bytes | Stream, ending: str = "") -> tuple[Json, Json]:
    """Check a log, and return its header and its statistics. A stream's `ending` saves time."""
    header, stats = json.loads(_ask("read", log, ending=ending))
    return header, stats


def stats_after(log: bytes, warmup: float) -> bytes:
    """Return the JSON of a log's statistics from the end of a warm-up."""
    return _ask("stats_after", log, warmup=warmup)


def closed_form(header: str) -> bytes:
    """Return the JSON of what the traffic equations say."""
    return _ask("closed_form", header=header)


def activity(log: bytes) -> "Activity":
    """Return how busy the routes and the queues of a sound log are."""
    found: Activity = json.loads(_ask("activity", log))
    return found


def layout(
    header: str, look: Json, runs: Sequence["Activity"], like: Sequence["Arrangement | None"] = ()
) -> "Layouts":
    """Return the stage of any log, for each kind of screen. It shows the first of `runs`.

    `like` is the `arrangements` of an earlier stage of the same model.
    """
    layouts: Layouts = json.loads(_ask("layout", header=header, look=look, runs=list(runs), like=list(like)))
    return layouts


def route_labels(header: str, look: Json) -> dict[str, str]:
    """Return each route's label, by the names at its ends with a space between."""
    return dict(json.loads(_ask("route_labels", header=header, look=look)))


def toml_lines(text: str) -> dict[str, int]:
    """Return the line of each value, by a path such as `station/0/servers`."""
    return dict(json.loads(_ask("toml_lines", text.encode())))


def metrics(header: str, options: MeasureOptions) -> list[str]:
    """Return the names of the numbers in a row of a table."""
    return list(json.loads(_ask("metrics", header=header, options=options._asdict())))


def sample(header: str, seeds: Sequence[int], options: MeasureOptions, max_events: int) -> bytes:
    """Return a table with a row for each seed."""
    return _ask("sample", header=header, seeds=list(seeds), options=options._asdict(), max_events=max_events)


def sample_log(log: bytes, options: MeasureOptions) -> bytes:
    """Return the row that `sample` would give for the run in a log."""
    return _ask("sample_log", log, options=options._asdict())


def estimate(table: bytes, baseline: bytes | None, quantities: Sequence[str], confidence: float) -> bytes:
    """Return the JSON of an estimate for each column, or for its differences from a baseline.

    `quantities` say what sort of value each column holds.
    """
    shape = {"width": len(quantities), "quantities": quantities, "paired": baseline is not None}
    return _ask("estimate", table + (baseline or b""), confidence=confidence, **shape)
