"""Several settings of one model, on keyed streams so that they have common random numbers."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

from pydantic import BaseModel

from simreel.engines.script import Replicable
from simreel.portable.errors import InputError, Problem
from simreel.portable.spec import Spec
from simreel.portable.wording import counted
from simreel.progress import Progress
from simreel.studies import warnings
from simreel.studies.metric_wording import unit_of
from simreel.studies.replications import Design, Estimate, by_metric, empty_run, estimates, tables
from simreel.studies.study import Report, report_fields
from simreel.studies.workers import AnySpec, Workers

MOST_POINTS = 100_000


class Outcome(BaseModel, frozen=True):
    """What the replications of one setting say."""

    params: dict[str, int | float]
    """What it changes."""
    metrics: dict[str, Estimate]
    warnings: list[str]
    """The message of each of its `problems`."""
    problems: list[Problem] = []


class Scenario(Outcome, frozen=True):
    """A setting, beside the baseline."""

    difference: dict[str, Estimate]
    """From the baseline, paired seed by seed."""


class Comparison(Report, frozen=True):
    """Some scenarios, each beside the model as it is."""

    baseline: Outcome
    scenarios: dict[str, Scenario]


class Sweep(Report, frozen=True):
    """Every point of a grid."""

    points: list[Outcome]

    def rows(self) -> list[dict[str, object]]:
        """Return a row for each point and metric.

        A parameter named like a column gets `params.` before it.
        """
        taken = {"metric", "unit", "warning", *Estimate.model_fields}
        return [
            {f"params.{key}" if key in taken else key: value for key, value in point.params.items()}
            | {"metric": name, **estimate.model_dump()}
            | {"unit": unit_of(name, self.time_unit, self.per), "warning": " ".join(point.warnings)}
            for point in self.points
            for name, estimate in point.metrics.items()
        ]

    def csv(self) -> str:
        """Return its rows as CSV text."""
        rows = self.rows()
        text = io.StringIO()
        writer = csv.DictWriter(text, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        return text.getvalue()


def with_common_random_numbers(spec: Spec) -> Spec:
    """Return the same model on keyed streams."""
    return replace(spec, model=spec.model | {"streams": "keyed"})


def paired_spec(model: Replicable) -> AnySpec:
    """Return a model's spec with common random numbers. A script draws its own."""
    spec = model.spec()
    return with_common_random_numbers(spec) if isinstance(spec, Spec) else spec


def outcome_of(
    variant: Replicable, changed: Iterable[str], design: Design, names: Sequence[str], table: bytes
) -> Outcome:
    """Return what a table of one setting's replications says."""
    metrics = by_metric(names, estimates(table, names, design.confidence))
    problems = warnings.of_table(variant, paired_spec(variant), design, names, table, metrics)
    params = {name: variant.params[name] for name in changed}
    return Outcome(params=params, metrics=metrics, **warnings.as_fields(problems))


def _outcomes(
    model: Replicable,
    changes: Sequence[Mapping[str, float]],
    design: Design,
    workers: Workers,
    progress: Progress,
) -> Iterator[tuple[Outcome, bytes]]:
    """Yield each setting's outcome and table. Every setting is checked before the first is run."""
    design = design.suited_to(model.spec())
    options = model.goals.options(design.warmup)._replace(per=empty_run(model.spec()).per)
    variants = [model.with_params(params) for params in changes]
    specs = [paired_spec(variant) for variant in variants]
    [names] = {tuple(design.metrics(spec, options)) for spec in specs}
    what = f"{design.replications:,} replications of {counted(len(specs), 'setting')}"
    sampled = tables(specs, design, options, workers, progress, what, range(design.replications))
    for params, variant, table in zip(changes, variants, _placed(model, sampled), strict=True):
        yield outcome_of(variant, params, design, names, table), table


def _placed(model: Replicable, tables: Iterator[bytes]) -> Iterator[bytes]:
    with model.placing_errors():
        yield from tables


def run_comparison(
    model: Replicable,
    scenarios: Mapping[str, Mapping[str, float]],
    design: Design,
    workers: Workers,
    progress: Progress,
) -> Comparison:
    """Return each scenario beside the baseline.

    Raises InputError for a bad one, and RunError if a run fails.
    """
    if not scenarios:
        raise InputError("there is no scenario to compare with the baseline", kind="missing")
    for name, params in scenarios.items():
        try:
            model.with_params(params)
        except InputError as error:
            raise InputError(
                [replace(problem, within=(f"scenario {name}", *problem.within)) for problem in error.problems]
            ) from None
    (baseline, baseline_table), *others = _outcomes(
        model, [{}, *scenarios.values()], design, workers, progress
    )
    compared = {}
    for name, (outcome, table) in zip(scenarios, others, strict=True):
        width = len(memoryview(table).cast("d")) // design.replications
        differences = estimates(table, ["difference"] * width, design.confidence, baseline_table)
        difference = by_metric(list(outcome.metrics), differences)
        problems = [*outcome.problems, *warnings.of_change(model, baseline.metrics, difference)]
        compared[name] = Scenario(**dict(outcome) | warnings.as_fields(problems), difference=difference)
    settings = {"the baseline": baseline, **compared}
    problems = warnings.summary({name: outcome.problems for name, outcome in settings.items()}, model)
    return Comparison(**report_fields(model, design, problems), baseline=baseline, scenarios=compared)


def run_sweep(
    model: Replicable,
    grid: Mapping[str, Sequence[float]],
    design: Design,
    workers: Workers,
    progress: Progress,
) -> Sweep:
    """Return every point of a grid. Raises InputError for a bad one, and RunError if a run fails."""
    count = math.prod(map(len, grid.values())) if grid else 0
    if not 0 < count <= MOST_POINTS:
        raise InputError(f"a grid must have from 1 to {MOST_POINTS:,} points", kind="limit", value=count)
    changes = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    points = [outcome for outcome, _ in _outcomes(model, changes, design, workers, progress)]
    problems = warnings.summary({setting_text(point.params): point.problems for point in points}, model)
    return Sweep(**report_fields(model, design, problems), points=points)


def setting_text(params: Mapping[str, float]) -> str:
    """Return some parameters as `NAME=VALUE,NAME=VALUE`."""
    return ",".join(f"{name}={value:.12g}" for name, value in params.items())
