"""A study of one model: every metric with its interval, and what to distrust about them."""

import math
import statistics
from collections.abc import Mapping

from pydantic import BaseModel

from simreel.model import Model, closed_form
from simreel.portable import wording
from simreel.portable.errors import InputError
from simreel.progress import Progress
from simreel.studies.replications import Design, Estimate, empty_run, estimates, known_metric, tables
from simreel.studies.workers import Workers

POINTS = 80
_MANY_UNFINISHED = 0.05
_SHORT_RUNS = 0.2
"""When the runs' mean times vary by more than this share, a run is too short to stand for the long run."""
_LEAST_FOR_PRECISION, _MOST_FOR_PRECISION, _MOST_WITH_NO_SIGNAL = 30, 100_000, 1000


class Report(BaseModel, frozen=True):
    """What the results of a study, a comparison and a sweep have in common."""

    engine: str
    replications: int
    first_seed: int
    warmup: float
    confidence: float
    time_unit: str
    per: str
    warnings: list[str]

    @property
    def method(self) -> str:
        warmup = f", after a warm-up of {wording.exact(self.warmup)} {self.time_unit}" if self.warmup else ""
        return f"{self.replications:,} replications on {self.engine} from seed {self.first_seed}{warmup}"


class Study(Report, frozen=True):
    metrics: dict[str, Estimate]
    trajectory: list[tuple[float, float]]
    """Times, and the mean number of items in the system at each. Choose the warm-up where it levels off."""
    suggested_warmup: float | None
    """None when it does not level off."""
    precise: bool = True
    """False when a precision was asked for and not reached."""


def heading(model: Model, design: Design) -> dict[str, object]:
    """The fields of a `Report` but its warnings."""
    design = design.suited_to(model.spec())
    fields = {name: getattr(design, name) for name in ("engine", "replications", "warmup", "confidence")}
    per = empty_run(model.spec()).per
    return fields | {"first_seed": design.seed, "time_unit": model.form["time_unit"], "per": per}


def _overloads(model: Model) -> list[str]:
    if model.spec().script:
        return []
    solved = closed_form(model.spec())
    return ["No steady state: " * solved.exact + it for it in solved.warnings(model.labels)]


def cautions(model: Model, metrics: Mapping[str, Estimate]) -> list[str]:
    """Why the times may mislead."""
    found = _overloads(model)
    if absent := [name.split(".")[1] for name, it in metrics.items() if name.endswith(".queue") and not it.n]:
        found.append(
            f"No run had {wording.listed(absent)}. A script is measured at the places of its first setting."
        )
    unfinished, completed = metrics["unfinished"].mean or 0, metrics["completed"].mean or 0
    if unfinished > _MANY_UNFINISHED * (unfinished + completed):
        share = wording.percent(unfinished / (unfinished + completed), 0)
        found.append(
            f"{wording.rounded(unfinished)} items a run ({share}) are unfinished at the horizon. "
            "The times leave them out, and so are too low."
        )
    return found


def run_study(
    model: Model,
    design: Design,
    workers: Workers,
    progress: Progress,
    precision: float | None = None,
    metric: str = "throughput",
) -> Study:
    """With a `precision`, go on until the half-width of `metric` is within that share of its mean."""
    if precision is not None and not 0 < precision < 1:
        raise InputError(f"the precision is a share of the mean, such as 0.01, not {precision}")
    design = design.suited_to(model.spec())
    spec, gauge = model.spec(), design.gauge(POINTS)
    names = design.metrics(spec, gauge)
    column = names.index(known_metric(metric, names[:-POINTS]))
    table, done, wanted = b"", 0, max(design.replications, _LEAST_FOR_PRECISION if precision else 0)
    while wanted > done:
        what = f"replications {done + 1:,} to {wanted:,}"
        table += b"".join(tables([spec], design, gauge, workers, progress, what, range(done, wanted)))
        found, done = estimates(table, len(names), design.confidence), wanted
        short = _shortfall(found[column], precision)
        if short > 1:
            # The width falls with the root of n. Few runs give a poor guess of it, so grow by steps.
            most = _MOST_FOR_PRECISION if found[column].mean else _MOST_WITH_NO_SIGNAL
            wanted = min(math.ceil(done * min(4, 1.05 * short * short)), most)

    metrics = dict(zip(names[:-POINTS], found, strict=False))
    horizon, levels = empty_run(spec).horizon, [it.mean or 0 for it in found[-POINTS:]]
    settled = _settled_after(levels)
    warnings = cautions(model, metrics)
    if settled is None and not _overloads(model):
        warnings.append(
            "The number of items in the system does not level off, so these depend on the horizon."
        )
    stay = metrics["time_in_system"]
    if design.warmup and stay.sd and stay.mean and stay.sd > _SHORT_RUNS * stay.mean:
        warnings.append(
            "The runs differ widely, so the times, and above all the percentiles, describe a run of this "
            "length. For the long run, lengthen the horizon."
        )
    if short > 1:
        warnings.append(f"`{metric}` did not reach the precision asked for in {done:,} replications.")
    return Study.model_validate(
        heading(model, design)
        | {
            "replications": done,
            "warnings": warnings,
            "metrics": metrics,
            "trajectory": [(horizon * n / POINTS, level) for n, level in enumerate([0, *levels])],
            "suggested_warmup": None if settled is None else horizon * settled / POINTS,
            "precise": short <= 1,
        }
    )


def _shortfall(estimate: Estimate, precision: float | None) -> float:
    """How many times too wide an interval is."""
    if precision is None:
        return 0
    if estimate.half_width is None or not estimate.mean:
        return math.inf  # No share of nothing is a precision: the event may only be rare.
    return estimate.half_width / abs(estimate.mean) / precision


def _settled_after(levels: list[float]) -> int | None:
    """How many points to drop, by the marginal standard error rule; None while it still climbs."""
    half = len(levels) // 2
    late = levels[half:]
    steps = range(len(late))
    # The rule would settle on a slow climb too. Noise makes small trends, so only a large one counts.
    rise = statistics.linear_regression(steps, late).slope * len(late)
    if rise > 0.2 * statistics.mean(late) and statistics.correlation(steps, late) ** 2 > 0.6:
        return None
    return 1 + min(range(half), key=lambda drop: statistics.pvariance(levels[drop:]) / (len(levels) - drop))
