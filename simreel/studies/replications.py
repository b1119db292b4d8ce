"""Tables of replications, and estimates from them. The arithmetic is the Rust kernel's, as on the page."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

from pydantic import TypeAdapter

from simreel import _kernel
from simreel._kernel import KernelError, MeasureOptions, answer_types
from simreel.engines import get_engine
from simreel.engines.script import SCRIPT, ScriptSpec
from simreel.log import Log, Stats
from simreel.model import closed_form
from simreel.model.program import program_of
from simreel.portable.engines import header_of_log
from simreel.portable.errors import InputError, no_such
from simreel.portable.spec import MAX_SEED, Spec
from simreel.portable.wording import SECONDS, exact
from simreel.progress import Progress
from simreel.studies.band import FIRST_SEED
from simreel.studies.workers import AnySpec, Batch, Workers

MOST_REPLICATIONS = 1_000_000
DEADLOCKED = "deadlocked"
"""This last column of a table says which runs ended in deadlock. It gives a warning, and is no metric."""
_SERVICES_IN_A_KERNEL_BATCH = 150_000
_SERVICES_IN_A_BATCH = 20_000
_EVENTS_IN_A_SERVICE = 3
_LONG_RUN = _SERVICES_IN_A_KERNEL_BATCH * _EVENTS_IN_A_SERVICE
_SCRIPT_BATCH = 25


class Estimate(answer_types.Estimate):
    """A mean over replications, with its confidence interval. `n` counts those that had a value."""

    @property
    def half_width(self) -> float | None:
        """Half the length of its interval, if it has one."""
        return None if self.low is None or self.high is None else (self.high - self.low) / 2


_ESTIMATES = TypeAdapter(list[Estimate])


@dataclass(frozen=True)
class Design:
    """How a model is replicated. Making one raises InputError if a field is out of its range."""

    engine: str = "rust"
    replications: int = 200
    seed: int = FIRST_SEED
    """The first; the rest follow it."""
    warmup: float = 0
    confidence: float = 0.95

    def __post_init__(self) -> None:
        if self.engine != SCRIPT.name:
            get_engine(self.engine)
        if not 2 <= self.replications <= MOST_REPLICATIONS:
            message = f"replications must be from 2 to {MOST_REPLICATIONS:,}, not {self.replications}"
            raise InputError(message, kind="bad_value", value=self.replications)
        if not 0.5 <= self.confidence <= 0.9999:
            message = f"the confidence must be from 0.5 to 0.9999, not {self.confidence}"
            raise InputError(message, kind="bad_value", value=self.confidence)

    def suited_to(self, spec: AnySpec) -> "Design":
        """Return the design for this spec, since a script is its own engine. Raises InputError."""
        if isinstance(spec, Spec):
            return self
        if self.engine not in (Design.engine, SCRIPT.name):
            message = f"a script runs itself, so it cannot run on engine {self.engine}"
            raise InputError(message, kind="unsupported", value=self.engine)
        return replace(self, engine=SCRIPT.name)

    def metrics(self, spec: AnySpec, options: MeasureOptions) -> list[str]:
        """Return the names of a row's numbers. Raises InputError or RunError if it cannot run this model."""
        horizon = empty_run(spec).horizon
        if not 0 <= self.warmup < horizon - 1e-6:
            message = f"the warm-up must be from 0 to below the horizon of {exact(horizon)}"
            raise InputError(message, kind="bad_value", value=self.warmup)
        if isinstance(spec, Spec):
            get_engine(self.engine).check_can_run(spec)
        return _kernel.metrics(spec.header_json(), options)

    def seeds(self, spec: AnySpec, span: range) -> range:
        """Return the seeds of the replications numbered in `span`."""
        step = 1 if isinstance(spec, ScriptSpec) else get_engine(self.engine).seed_spacing(spec)
        return range(self.seed + span.start * step, self.seed + span.stop * step, step)

    def batches(self, spec: AnySpec, options: MeasureOptions, span: range) -> Iterator[Batch]:
        """Yield the batches of the replications numbered in `span`. Raises InputError if seeds run out.

        Their size follows from the model alone, so that a resumed job asks for the same ones.
        """
        seeds = self.seeds(spec, span)
        if seeds[0] < 0 or seeds[-1] > MAX_SEED:
            message = f"the seeds from {seeds[0]:,} to {seeds[-1]:,} leave the range 0 to {MAX_SEED:,}"
            raise InputError(message, kind="bad_value", value=self.seed)
        size = _SCRIPT_BATCH if isinstance(spec, ScriptSpec) else self._batch_size(spec)
        return (
            Batch(self.engine, spec, seeds[start : start + size], options)
            for start in range(0, len(span), size)
        )

    def _batch_size(self, spec: Spec) -> int:
        solved = closed_form(spec)
        run = empty_run(spec)
        if solved.arrivals is None:
            return self._batch_of(_events_in_a_run(spec) / _EVENTS_IN_A_SERVICE)
        items = solved.arrivals * run.horizon * SECONDS[run.time_unit] / SECONDS[solved.per]
        return self._batch_of(items * (1 + sum(station.visits or 0 for station in solved.stations.values())))

    def _batch_of(self, services_in_a_run: float) -> int:
        wanted = _SERVICES_IN_A_KERNEL_BATCH if self.engine == "rust" else _SERVICES_IN_A_BATCH
        return max(1, min(1000, int(wanted / (1 + services_in_a_run))))


def _events_in_a_run(spec: Spec) -> int:
    """Return the size of the kernel's first run, or any large number if it is long or fails."""
    try:
        [run] = json.loads(_kernel.replicate(spec.header_json(), [FIRST_SEED], _LONG_RUN))
    except KernelError:
        return _LONG_RUN
    return int(run["events"])


def empty_run(spec: AnySpec) -> Stats:
    """Return the statistics of no events, for the horizon and the period over which rates are quoted."""
    header = spec.header()
    return Log.empty(header_of_log(program_of(spec), header) if isinstance(spec, Spec) else header).stats


def tables(
    specs: Sequence[AnySpec],
    design: Design,
    options: MeasureOptions,
    workers: Workers,
    progress: Progress,
    what: str,
    span: range,
) -> Iterator[bytes]:
    """Yield for each spec the rows of the replications numbered in `span`. Raises as `Workers.run` does."""
    batches = (batch for spec in specs for batch in design.batches(spec, options, span))

    def rows() -> Iterator[bytes]:
        for batch, table in workers.run(batches):
            width = len(table) // len(batch.seeds)
            yield from (table[start : start + width] for start in range(0, len(table), width))

    tracked = progress.track(rows(), what, len(specs) * len(span))
    for index in range(len(specs)):
        # Taking all that is left lets the progress bar finish.
        yield b"".join(tracked if index == len(specs) - 1 else islice(tracked, len(span)))


def quantity_of(metric: str) -> Literal["signed", "amount", "count", "share"]:
    """Return what sort of value a metric has, which says where its interval may reach."""
    group = metric.partition(".")[0]
    if group in ("lost", "completed", "arrived", "unfinished", "exits"):
        return "count"
    return "share" if group == "targets" else "signed" if group in ("levels", "measures") else "amount"


def estimates(
    table: bytes, names: Sequence[str], confidence: float, baseline: bytes | None = None
) -> list[Estimate]:
    """Return one for each named column; with a `baseline`, of the differences from it, seed by seed."""
    return _ESTIMATES.validate_json(_kernel.estimate(table, baseline, [*map(quantity_of, names)], confidence))


def by_metric(names: Sequence[str], found: Sequence[Estimate]) -> dict[str, Estimate]:
    """Return the estimates of a table's first columns, by their names."""
    return {name: estimate for name, estimate in zip(names, found, strict=False) if name != DEADLOCKED}


def known_metric(name: str, names: Sequence[str]) -> str:
    """Return `name`. Raises InputError unless it is among `names`."""
    choices = [choice for choice in names if choice != DEADLOCKED]
    if name not in choices:
        raise no_such("metric", name, choices)
    return name
