"""A study of one model: every metric with its interval, and what to distrust about them."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel

from simreel.engines.script import Replicable
from simreel.model import Model, closed_form
from simreel.portable import wording
from simreel.portable.errors import InputError, Problem
from simreel.portable.spec import Json
from simreel.progress import Progress
from simreel.studies import warnings
from simreel.studies.replications import (
    Design,
    Estimate,
    by_metric,
    empty_run,
    estimates,
    known_metric,
    tables,
)
from simreel.studies.workers import Workers

POINTS = 80
_SHORT_RUNS = 0.2
"""When the runs' mean times vary by more than this share, a run is too short to stand for the long run."""
_STEADY = 0.15
"""In a steady state the mean number of items varies over time by less than this share."""
_LEAST_FOR_PRECISION = 30
_MOST_FOR_PRECISION = 100_000
_MOST_WITH_NO_SIGNAL = 1000


class Report(BaseModel, frozen=True):
    """What the results of a study, a comparison, a sweep and an optimisation have in common."""

    engine: str
    replications: int
    first_seed: int
    warmup: float
    confidence: float
    time_unit: str
    per: str
    warnings: list[str]
    """The message of each of its `problems`."""
    problems: list[Problem] = []

    @property
    def method(self) -> str:
        """A phrase that says how it was run."""
        warmup = f", after a warm-up of {wording.exact(self.warmup)} {self.time_unit}" if self.warmup else ""
        return f"{self.replications:,} replications on {self.engine} from seed {self.first_seed}{warmup}"


class Study(Report, frozen=True):
    """What the replications of one setting say."""

    metrics: dict[str, Estimate]
    trajectory: list[tuple[float, float]]
    """Times, and the mean number of items in the system at each. Choose the warm-up where it levels off."""
    suggested_warmup: float | None
    """None when it does not level off: it climbs, swings through the day, or empties."""
    precise: bool = True
    """False when a precision was asked for and not reached."""


def report_fields(model: Replicable, design: Design, problems: list[Problem]) -> Json:
    """Return the fields of a `Report`."""
    run = empty_run(model.spec())
    return warnings.as_fields(problems) | {
        "engine": design.suited_to(model.spec()).engine,
        "replications": design.replications,
        "first_seed": design.seed,
        "warmup": design.warmup,
        "confidence": design.confidence,
        "time_unit": run.time_unit,
        "per": run.per,
    }


def run_study(
    model: Replicable,
    design: Design,
    workers: Workers,
    progress: Progress,
    precision: float | None = None,
    metric: str = "throughput",
) -> Study:
    """Return a study of a model. Raises InputError for a bad option, and RunError if a run fails.

    With a `precision`, it goes on until the half-width of `metric` is within that share of its mean.
    """
    if precision is not None and not 0 < precision < 1:
        message = f"the precision is a share of the mean, such as 0.01, not {precision}"
        raise InputError(message, kind="bad_value", value=precision)
    spec = model.spec()
    design = design.suited_to(spec)
    options = model.goals.options(design.warmup)._replace(points=POINTS)
    names = design.metrics(spec, options)
    column = names.index(known_metric(metric, names[:-POINTS]))
    table = b""
    done = 0
    wanted = max(design.replications, _LEAST_FOR_PRECISION if precision else 0)
    while wanted > done:
        what = f"replications {done + 1:,} to {wanted:,}"
        with model.placing_errors():
            table += b"".join(tables([spec], design, options, workers, progress, what, range(done, wanted)))
        done = wanted
        found = estimates(table, names, design.confidence)
        shortfall = _shortfall(found[column], precision)
        if shortfall > 1:
            # The width falls with the root of n. Few runs give a poor guess of it, so grow by steps.
            most = _MOST_FOR_PRECISION if found[column].mean else _MOST_WITH_NO_SIGNAL
            wanted = min(math.ceil(done * min(4, 1.05 * shortfall * shortfall)), most)

    metrics = by_metric(names[:-POINTS], found)
    horizon = empty_run(spec).horizon
    levels = [estimate.mean or 0 for estimate in found[-POINTS:]]
    # A run that stops when it is empty has no steady state to wait for.
    stops = "run_length" in metrics
    settled = None if stops else _settled_after(levels)
    problems = warnings.of_table(model, spec, design, names, table, metrics)
    is_stuck = any(problem.kind == "deadlock" for problem in problems) or _is_overloaded(model)
    is_steady = settled is not None and not is_stuck and not _swings(found[-POINTS // 2 :])
    if settled is None and not stops and not is_stuck:
        message = "The number of items in the system does not level off, so these depend on the horizon."
        problems.append(Problem("unsettled", message))
    times = metrics["time_in_system"]
    if design.warmup and not stops and times.sd and times.mean and times.sd > _SHORT_RUNS * times.mean:
        message = (
            "The runs differ widely, so the times, and above all the percentiles, describe a run of this "
            "length. For the long run, lengthen the horizon."
        )
        problems.append(Problem("short_runs", message, value=times.sd / times.mean))
    if shortfall > 1:
        message = f"`{metric}` did not reach the precision asked for in {done:,} replications."
        problems.append(Problem("imprecise", message, value=metric))
    return Study(
        **report_fields(model, replace(design, replications=done), model.goals.unaccepted(problems)),
        metrics=metrics,
        trajectory=[(horizon * point / POINTS, level) for point, level in enumerate([0, *levels])],
        suggested_warmup=horizon * settled / POINTS if settled and is_steady else None,
        precise=shortfall <= 1,
    )


def _shortfall(estimate: Estimate, precision: float | None) -> float:
    """Return how many times too wide an interval is."""
    if precision is None:
        return 0
    if estimate.half_width is None or not estimate.mean:
        # A mean of 0 may only show that the event is rare, so it never counts as precise.
        return math.inf
    return estimate.half_width / abs(estimate.mean) / precision


def _is_overloaded(model: Replicable) -> bool:
    return isinstance(model, Model) and closed_form(model.spec()).holds_back


def _swings(late: Sequence[Estimate]) -> bool:
    """Return whether the items in the system late in a run come and go by more than chance, or are none."""
    levels = [estimate.mean or 0 for estimate in late]
    chance = statistics.mean((estimate.sd or 0) ** 2 / max(1, estimate.n) for estimate in late)
    beyond_chance = statistics.variance(levels) - 3 * chance
    return not any(levels[len(levels) // 2 :]) or beyond_chance > (_STEADY * statistics.mean(levels)) ** 2


def _settled_after(levels: list[float]) -> int | None:
    """Return how many points to drop, by the marginal standard error rule, or None if they still climb."""
    half = len(levels) // 2
    late = levels[half:]
    steps = range(len(late))
    # The rule would settle on a slow climb too. Noise makes small trends, so only a large one counts.
    rise = statistics.linear_regression(steps, late).slope * len(late)
    if rise > 0.2 * statistics.mean(late) and statistics.correlation(steps, late) ** 2 > 0.6:
        return None
    return 1 + min(range(half), key=lambda drop: statistics.pvariance(levels[drop:]) / (len(levels) - drop))
