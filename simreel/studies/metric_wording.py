"""Metrics and estimates in words."""

import math
from typing import Literal

from simreel.model.subject import Subject, default_label
from simreel.portable import wording
from simreel.studies.replications import Estimate

_WORDS = {
    "time_in_system": "time in system",
    "wait": "wait",
    "queue": "queue length",
    "in_service": "items in service",
    "completed": "items completed",
    "unfinished": "items unfinished",
    "lost": "items lost",
    "level": "mean level",
    "at_end": "final level",
    "arrived": "items arrived",
    "count": "items",
    "started": "services started",
    "in_use": "units in use",
    "run_length": "length of a run",
}
_TIMES = ("time_in_system", "wait", "interruption", "run_length")
_SHARES = ("utilisation", "downtime", "targets")
_UNWANTED = ("queue", "lost", "unfinished", "downtime", "deadlocked")
_SLIGHT = 0.02
"""A change of under this share of the baseline is barely one."""
_STATISTICS = {"": "mean", "_median": "median", "_p95": "95th percentile of"}


def metric_label(metric: str, model: Subject, time_unit: str, per: str) -> str:
    """Return a metric's name in words, with its place and its unit."""
    *place, last = metric.split(".")
    if _is_a_goal(metric):
        return _goal_label(metric, model)
    base = last.removesuffix("_median").removesuffix("_p95")
    words = _WORDS.get(base, base)
    if base in _TIMES:
        words = f"{last.removeprefix(base).lstrip('_') or 'mean'} {words} ({time_unit})"
    elif base == "throughput":
        words += f" {wording.per(per)}"
    if not place:
        return wording.capitalised(words)
    return f"{default_label(place[1]) if place[0] == 'classes' else model.labels[place[1]]}: {words}"


def readers_label(metric: str, model: Subject, per: str) -> str:
    """Return a metric's name in its author's words. A time's unit is left to each value."""
    if _is_a_goal(metric):
        return _goal_label(metric, model)
    *place, last = metric.split(".")
    shown = model.presentation
    base = last.removesuffix("_median").removesuffix("_p95")
    words = _WORDS.get(base, base).replace("items", shown.item.many)
    if base in _TIMES:
        words = f"{_STATISTICS[last.removeprefix(base)]} {words}"
    elif base == "throughput":
        words = f"{shown.item.many} completed {wording.per(per)}"
    elif base == "in_use" and place[1] in shown.servers:
        words = f"{shown.servers[place[1]].many} in use"
    if not place:
        return wording.capitalised(words)
    is_class = place[0] == "classes"
    label = shown.class_labels.get(place[1], default_label(place[1])) if is_class else model.labels[place[1]]
    return f"{label}: {words}"


def _is_a_goal(metric: str) -> bool:
    return metric.startswith(("targets.", "measures."))


def _goal_label(metric: str, model: Subject) -> str:
    name = metric.partition(".")[2]
    if target := model.goals.target(metric):
        return target.label or default_label(name)
    measure = model.goals.measures[name]
    unit = "1 is 100%" if measure.unit == "%" else measure.unit
    return (measure.label or default_label(name)) + (f" ({unit})" if unit else "")


def _last_word(metric: str) -> str:
    """A target's or a measure's own name says nothing of what sort of metric it is."""
    return metric.partition(".")[0] if _is_a_goal(metric) else metric.rpartition(".")[2]


def kind_of(metric: str) -> Literal["time", "share", "number"]:
    """Return what sort of quantity a metric is."""
    last = _last_word(metric)
    return "time" if last.startswith(_TIMES) else "share" if last in _SHARES else "number"


def better_when(metric: str) -> Literal["lower", "higher"] | None:
    """Return which way a metric is better. Some, such as a utilisation, are neither good nor bad."""
    last = _last_word(metric)
    if last in ("throughput", "completed", "targets"):
        return "higher"
    return "lower" if kind_of(metric) == "time" or last in _UNWANTED else None


def judgement(metric: str, difference: Estimate, baseline: Estimate) -> str:
    """Return whether a change is good, as `web/figures/whatif/results.ts` does.

    It is clear only if its interval leaves out zero.
    """
    if difference.low is None or difference.high is None or difference.low <= 0 <= difference.high:
        return "no change" if difference.low == difference.high == 0 else "no clear change"
    word = direction = "higher" if difference.low > 0 else "lower"
    if better_when(metric):
        word = "better" if direction == better_when(metric) else "worse"
    return f"barely {word}" if abs(difference.mean or 0) < _SLIGHT * abs(baseline.mean or 0) else word


def unit_of(metric: str, time_unit: str, per: str) -> str:
    """Return a metric's unit, for a column of a CSV."""
    last = _last_word(metric)
    if last.startswith(_TIMES):
        return time_unit
    others = {"throughput": f"items/{per}", "in_use": "units", "measures": ""}
    return "share" if last in _SHARES else others.get(last, "items")


def estimate_text(
    metric: str, estimate: Estimate, signed: bool = False, time_unit: str | None = None, beside: float = 0
) -> dict[str, str]:
    """Return its figures, with the digits that its interval can bear, as `web/ui/estimate-text.ts` does.

    Given the model's `time_unit`, a time is written in a unit that suits its size, or that of a larger one
    that it stands `beside`.
    """
    scale, sign_after, unit = (100.0, "%", "") if kind_of(metric) == "share" else (1.0, "", "")
    if time_unit and signed and sign_after:
        # A difference of two shares is in percentage points.
        sign_after = " pt"
    if time_unit and kind_of(metric) == "time":
        scale, name = wording.readable_unit(
            max(abs(estimate.mean or 0), estimate.half_width or 0, beside), time_unit
        )
        unit = f" {name}"
    width = (estimate.half_width or abs(estimate.mean or 0) / 100) * scale
    digits = min(6, max(0, 1 - math.floor(math.log10(width)))) if width > 1e-9 else 0

    def text(value: float | None, sign: bool = signed, unit: str = unit, digits: int = digits) -> str:
        if value is None:
            return "–"
        plus = "+" if sign and round(value * scale, digits) > 0 else ""
        return plus + wording.decimal(value * scale, digits).replace("-", "−") + sign_after + unit

    interval = f"{text(estimate.low, unit='')} to {text(estimate.high)}" if estimate.n > 1 else "–"
    if estimate.half_width == 0:
        interval = "in every run"
    # A reader has no use for a fourth digit of a time or of a share.
    size = max(abs(estimate.mean or 0), beside if unit else 0) * scale
    fewer = min(digits, 2 - (size >= 10) - (size >= 100)) if unit else digits
    if time_unit and sign_after and 0.1 <= size < 99.9:
        fewer = min(digits, 1)
    return {
        "mean": text(estimate.mean, digits=fewer),
        "sd": text(estimate.sd, False),
        "interval": interval,
        "n": f"{estimate.n:,}",
    }


def printed_name(metric: str) -> str:
    """Return a metric's name, or the expression that an optimisation has made a measure of."""
    return metric.removeprefix("measures.(")[:-1] if metric.startswith("measures.(") else metric


def value_text(metric: str, value: float, time_unit: str) -> str:
    """Return a value of a metric that is known exactly, such as a bound on it."""
    if kind_of(metric) == "time":
        return wording.duration(value, time_unit)
    return f"{wording.exact(100 * value)}%" if kind_of(metric) == "share" else wording.exact(value)
