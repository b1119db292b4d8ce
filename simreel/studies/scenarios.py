"""Several settings of one model, on keyed streams so that they share their luck."""

import csv
import io
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

from pydantic import BaseModel

from simreel.model import Model
from simreel.portable.errors import InputError
from simreel.portable.spec import Spec
from simreel.portable.wording import counted, listed
from simreel.progress import Progress
from simreel.studies.metric_wording import unit_of
from simreel.studies.replications import Design, Estimate, empty_run, estimates, in_period, tables
from simreel.studies.study import Report, cautions, heading
from simreel.studies.workers import Workers

MOST_POINTS = 100_000


class Outcome(BaseModel, frozen=True):
    params: dict[str, int | float]
    """What it changes."""
    metrics: dict[str, Estimate]
    warnings: list[str]


class Scenario(Outcome, frozen=True):
    difference: dict[str, Estimate]
    """From the baseline, paired seed by seed."""


class Comparison(Report, frozen=True):
    baseline: Outcome
    scenarios: dict[str, Scenario]


class Sweep(Report, frozen=True):
    points: list[Outcome]

    def rows(self) -> list[dict[str, object]]:
        """One for each point and metric. A parameter named like another column gets `params.` before it."""
        taken = {"metric", "unit", "warning", *Estimate.model_fields}
        return [
            {f"params.{key}" if key in taken else key: value for key, value in point.params.items()}
            | {"metric": name, **estimate.model_dump()}
            | {"unit": unit_of(name, self.time_unit, self.per), "warning": " ".join(point.warnings)}
            for point in self.points
            for name, estimate in point.metrics.items()
        ]

    def csv(self) -> str:
        rows, text = self.rows(), io.StringIO()
        writer = csv.DictWriter(text, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        return text.getvalue()


def keyed(spec: Spec) -> Spec:
    return spec if spec.script else replace(spec, model=spec.model | {"streams": "keyed"})


def _outcomes(
    model: Model, changes: Sequence[Mapping[str, float]], design: Design, workers: Workers, progress: Progress
) -> Iterator[tuple[Outcome, bytes]]:
    """Every setting is checked before the first is run."""
    design = design.suited_to(model.spec())
    models, gauge = [model.with_params(it) for it in changes], design.gauge()
    specs, per = [keyed(it.spec()) for it in models], empty_run(model.spec()).per
    [names] = {tuple(design.metrics(spec, gauge)) for spec in specs}
    what = f"{design.replications:,} replications of {counted(len(specs), 'setting')}"
    sampled = tables(specs, design, gauge, workers, progress, what, range(design.replications))
    for params, variant, own in zip(changes, models, sampled, strict=True):
        table = in_period(own, len(names), empty_run(variant.spec()).per, per)
        metrics = dict(zip(names, estimates(table, len(names), design.confidence), strict=True))
        changed = {name: variant.params[name] for name in params}
        yield Outcome(params=changed, metrics=metrics, warnings=cautions(variant, metrics)), table


def run_comparison(
    model: Model,
    scenarios: Mapping[str, Mapping[str, float]],
    design: Design,
    workers: Workers,
    progress: Progress,
) -> Comparison:
    if not scenarios:
        raise InputError("there is no scenario to compare with the baseline")
    (baseline, base), *others = _outcomes(model, [{}, *scenarios.values()], design, workers, progress)
    compared = {}
    for name, (outcome, table) in zip(scenarios, others, strict=True):
        differences = estimates(table, len(outcome.metrics), design.confidence, base)
        compared[name] = Scenario(
            **dict(outcome), difference=dict(zip(outcome.metrics, differences, strict=True))
        )
    warnings = _summary({"the baseline": baseline, **compared})
    fields = {"warnings": warnings, "baseline": baseline, "scenarios": compared}
    return Comparison.model_validate(heading(model, design) | fields)


def run_sweep(
    model: Model, grid: Mapping[str, Sequence[float]], design: Design, workers: Workers, progress: Progress
) -> Sweep:
    if not grid or not 0 < math.prod(map(len, grid.values())) <= MOST_POINTS:
        raise InputError(f"a grid must have from 1 to {MOST_POINTS:,} points")
    changes = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    points = [outcome for outcome, _ in _outcomes(model, changes, design, workers, progress)]
    warnings = _summary({setting_text(point.params): point for point in points})
    return Sweep.model_validate(heading(model, design) | {"warnings": warnings, "points": points})


def setting_text(params: Mapping[str, float]) -> str:
    return ",".join(f"{name}={value:.12g}" for name, value in params.items())


def _summary(outcomes: Mapping[str, Outcome]) -> list[str]:
    """One line for each cause. Every outcome keeps its own warnings in full."""
    causes = {
        "overloaded": "a station is overloaded, so the times depend on the horizon",
        "unfinished": "many items are unfinished at the horizon, so the times are too low",
        "No run had": "the script has other stations than at first, and those are not measured",
    }
    lines, named = [], set()
    for word, cause in causes.items():
        names = [name for name, it in outcomes.items() if name not in named and word in " ".join(it.warnings)]
        named.update(names)
        where = listed(names if len(names) <= 2 else [names[0], f"{len(names) - 1} other settings"])
        lines += [f"For {where}, {cause}."] if names else []
    return lines
