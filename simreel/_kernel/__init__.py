"""The Rust kernel. Headers, gauges and results are JSON text, and a table is little-endian doubles.

Each function makes one request of rust-kernel/src/interface.rs. A bad header or log raises ValueError.
"""

import json
from collections.abc import Mapping, Sequence

from simreel._kernel.faces import Stream, face
from simreel.portable.spec import Json, Sink


def _ask(name: str, data: bytes | Stream = b"", sink: Sink | None = None, /, **arguments: object) -> bytes:
    return face().call(json.dumps({name: arguments}), data, sink)


def run(header: str, sink: Sink, max_events: int) -> None:
    """Write the canonical log to `sink`, a piece at a time."""
    _ask("run", b"", sink, header=header, max_events=max_events)


def check(header: str, max_events: int) -> None:
    """Refuse a header that `run` would not begin on."""
    _ask("check", header=header, max_events=max_events)


def replicate(header: str, seeds: Sequence[int], max_events: int) -> bytes:
    """The statistics of one run for each seed."""
    return _ask("replicate", header=header, seeds=list(seeds), max_events=max_events)


def read(log: bytes | Stream) -> tuple[Json, Json]:
    """Check a log, and return its header and its statistics."""
    header, stats = json.loads(_ask("read", log))
    return header, stats


def closed_form(header: str) -> bytes:
    return _ask("closed_form", header=header)


def layout(header: str, labels: Mapping[str, str]) -> bytes:
    return _ask("layout", header=header, labels=dict(labels))


def toml_lines(text: str) -> dict[str, int]:
    """The line of each value, by a path such as `station/0/servers`."""
    return dict(json.loads(_ask("toml_lines", text.encode())))


def metrics(header: str, gauge: str) -> list[str]:
    """The names of the numbers in a row of a table."""
    return list(json.loads(_ask("metrics", header=header, gauge=json.loads(gauge))))


def sample(header: str, seeds: Sequence[int], gauge: str, max_events: int) -> bytes:
    """A table with a row for each seed."""
    return _ask("sample", header=header, seeds=list(seeds), gauge=json.loads(gauge), max_events=max_events)


def sample_log(log: bytes, gauge: str) -> bytes:
    """The row that `sample` would give for the run in a log."""
    return _ask("sample_log", log, gauge=json.loads(gauge))


def estimate(table: bytes, baseline: bytes | None, width: int, confidence: float) -> bytes:
    """An estimate for each column: of its differences from the baseline, if there is one."""
    paired = baseline is not None
    return _ask("estimate", table + (baseline or b""), width=width, confidence=confidence, paired=paired)
