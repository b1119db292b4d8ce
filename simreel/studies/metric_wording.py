"""Metrics and estimates in words."""

import math
from collections.abc import Mapping

from simreel.model.subject import default_label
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
_SHARES = ("utilisation", "downtime")


def metric_label(metric: str, labels: Mapping[str, str], time_unit: str, per: str) -> str:
    """Return a metric's name in words, with its place and its unit."""
    *place, last = metric.split(".")
    base = last.removesuffix("_median").removesuffix("_p95")
    words = _WORDS.get(base, base)
    if base in _TIMES:
        words = f"{last.removeprefix(base).lstrip('_') or 'mean'} {words} ({time_unit})"
    elif base == "throughput":
        words += f" {wording.per(per)}"
    if not place:
        return words[0].upper() + words[1:]
    return f"{default_label(place[1]) if place[0] == 'classes' else labels[place[1]]}: {words}"


def unit_of(metric: str, time_unit: str, per: str) -> str:
    """Return a metric's unit, for a column of a CSV."""
    last = metric.rpartition(".")[2]
    if last.startswith(_TIMES):
        return time_unit
    return (
        "share" if last in _SHARES else {"throughput": f"items/{per}", "in_use": "units"}.get(last, "items")
    )


def estimate_text(metric: str, estimate: Estimate, signed: bool = False) -> dict[str, str]:
    """Return its figures, with the digits that its interval can bear, as `web/ui/estimate-text.ts` does."""
    scale, unit = (100, "%") if metric.rpartition(".")[2] in _SHARES else (1, "")
    width = (estimate.half_width or abs(estimate.mean or 0) / 100) * scale
    digits = min(6, max(0, 1 - math.floor(math.log10(width)))) if width > 1e-9 else 0

    def text(value: float | None, sign: bool = signed) -> str:
        if value is None:
            return "–"
        plus = "+" if sign and round(value * scale, digits) > 0 else ""
        return plus + wording.decimal(value * scale, digits).replace("-", "−") + unit

    interval = f"{text(estimate.low)} to {text(estimate.high)}" if estimate.n > 1 else "–"
    return {
        "mean": text(estimate.mean),
        "sd": text(estimate.sd, False),
        "interval": interval,
        "n": f"{estimate.n:,}",
    }
