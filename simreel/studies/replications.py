"""Tables of replications, and estimates from them. The arithmetic is the Rust kernel's, as on the page."""

import json
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from pydantic import BaseModel, TypeAdapter

from simreel import _kernel
from simreel.engines import get_engine
from simreel.engines.script import SCRIPT
from simreel.log import Log, Stats
from simreel.model import closed_form
from simreel.portable.errors import InputError, RunError, suggest
from simreel.portable.spec import MAX_SEED, Spec
from simreel.portable.wording import SECONDS, exact
from simreel.progress import Progress
from simreel.studies.band import FIRST_SEED
from simreel.studies.workers import Batch, Workers

MOST_REPLICATIONS = 1_000_000
_SERVICES_IN_A_BATCH = {"rust": 150_000}
_SCRIPT_BATCH = 25
_DOUBLE = 8


class Estimate(BaseModel, frozen=True):
    """A mean over replications, with its confidence interval. `n` counts those that had a value."""

    n: int
    mean: float | None
    sd: float | None
    low: float | None
    high: float | None

    @property
    def half_width(self) -> float | None:
        return None if self.low is None or self.high is None else (self.high - self.low) / 2


_ESTIMATES = TypeAdapter(list[Estimate])


@dataclass(frozen=True)
class Design:
    """How a model is replicated."""

    engine: str = "rust"
    replications: int = 200
    seed: int = FIRST_SEED
    """The first; the rest follow it."""
    warmup: float = 0
    confidence: float = 0.95

    def __post_init__(self) -> None:
        get_engine(self.engine)
        if not 2 <= self.replications <= MOST_REPLICATIONS:
            raise InputError(f"replications must be from 2 to {MOST_REPLICATIONS:,}, not {self.replications}")
        if not 0.5 <= self.confidence <= 0.9999:
            raise InputError(f"the confidence must be from 0.5 to 0.9999, not {self.confidence}")

    def suited_to(self, spec: Spec) -> "Design":
        """A script is its own engine."""
        if spec.script and self.engine not in (Design.engine, SCRIPT.name):
            raise InputError(f"a script runs itself, so it cannot run on engine {self.engine}")
        return replace(self, engine=SCRIPT.name) if spec.script else self

    def gauge(self, points: int = 0, quantiles: bool = True) -> str:
        return json.dumps({"warmup": self.warmup, "quantiles": quantiles, "points": points})

    def metrics(self, spec: Spec, gauge: str) -> list[str]:
        """The names of a row's numbers. Raises if this design cannot run this model."""
        horizon, engine = empty_run(spec).horizon, get_engine(self.engine)
        if not 0 <= self.warmup < horizon - 1e-6:
            raise InputError(f"the warm-up must be from 0 to below the horizon of {exact(horizon)}")
        if obstacle := engine.obstacle(spec):
            raise RunError(f"engine {engine.name} {obstacle}")
        return _kernel.metrics(spec.header_json(), gauge)

    def batches(self, spec: Spec, gauge: str, first: int, count: int) -> Iterator[Batch]:
        """Their size follows from the model alone, so that a resumed job asks for the same ones."""
        step = get_engine(self.engine).seed_spacing(spec)
        seeds = range(self.seed + first * step, self.seed + (first + count) * step, step)
        if seeds[0] < 0 or seeds[-1] > MAX_SEED:
            raise InputError(
                f"the seeds from {seeds[0]:,} to {seeds[-1]:,} leave the range 0 to {MAX_SEED:,}"
            )
        size = _SCRIPT_BATCH if spec.script else self._batch_size(spec)
        return (
            Batch(self.engine, spec, seeds[start : start + size], gauge) for start in range(0, count, size)
        )

    def _batch_size(self, spec: Spec) -> int:
        solved, run = closed_form(spec), empty_run(spec)
        items = solved.arrivals * run.horizon * SECONDS[run.time_unit] / SECONDS[solved.per]
        services = 1 + items * (1 + sum(it.visits or 0 for it in solved.stations.values()))
        return max(1, min(1000, int(_SERVICES_IN_A_BATCH.get(self.engine, 20_000) / services)))


def empty_run(spec: Spec) -> Stats:
    """For its horizon, and the period over which its rates are quoted."""
    return Log.empty(spec.header()).stats


def tables(
    specs: Sequence[Spec],
    design: Design,
    gauge: str,
    workers: Workers,
    progress: Progress,
    what: str,
    span: range,
) -> Iterator[bytes]:
    """For each spec in turn, the rows of the replications numbered in `span`."""
    batches = (batch for spec in specs for batch in design.batches(spec, gauge, span.start, len(span)))

    def rows() -> Iterator[bytes]:
        for batch, table in workers.run(batches):
            width = len(table) // len(batch.seeds)
            yield from (table[start : start + width] for start in range(0, len(table), width))

    tracked = progress.track(rows(), what, len(specs) * len(span))
    for index in range(len(specs)):
        # Taking all that is left lets the progress bar finish.
        yield b"".join(tracked if index == len(specs) - 1 else islice(tracked, len(span)))


def estimates(table: bytes, width: int, confidence: float, baseline: bytes | None = None) -> list[Estimate]:
    """One for each column; with a `baseline`, of the differences from it, seed by seed."""
    return _ESTIMATES.validate_json(_kernel.estimate(table, baseline, width, confidence))


def in_period(table: bytes, width: int, own: str, wanted: str) -> bytes:
    """A table whose throughput, its first column, is over another period. A change of horizon can need it."""
    if own == wanted:
        return table
    rows = bytearray(table)
    for at in range(0, len(rows), width * _DOUBLE):
        struct.pack_into(
            "<d", rows, at, struct.unpack_from("<d", rows, at)[0] * SECONDS[wanted] / SECONDS[own]
        )
    return bytes(rows)


def known_metric(name: str, names: Sequence[str]) -> str:
    if name not in names:
        raise InputError(f"there is no metric `{name}`{suggest(name, names)}")
    return name
