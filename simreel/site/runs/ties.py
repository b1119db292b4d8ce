"""Ties: unrelated things that happen in one instant, which each engine orders in its own way."""

import random
from dataclasses import replace
from typing import Any

from simreel.portable.program import Distribution, Program
from simreel.portable.spec import Json, Spec

_DISTRIBUTION_KEYS = ("every", "service", "patience")
_NUDGE = 1e-9
"""As a share of the horizon, this is too little to move a figure and enough to move the clock."""
_EMPIRICAL_VALUES = 1000


def can_have_ties(program: Program) -> bool:
    """Return whether any of a program's times can come up twice."""
    distributions = [source.arrivals.gap for source in program.sources if source.arrivals.kind == "every"]
    distributions += [work.service for step in program.steps for work in step.work]
    distributions += [step.reneging.patience for step in program.steps if step.reneging]
    return any(map(_can_repeat_a_time, distributions))


def _can_repeat_a_time(distribution: Distribution) -> bool:
    """It can if it has only some values, or often gives times too short to move the clock."""
    first, last = distribution.args[0], distribution.args[-1]
    match distribution.kind:
        case "exponential":
            return False
        case "uniform" | "triangular":
            return first == last
        case "normal":
            return last == 0
        case "lognormal":
            return not 0 < last <= 10 * first
        case "gamma":
            return not 0 < last <= first
        case "weibull":
            return first < 1
        case _:
            return True


def without_ties(spec: Spec, horizon: float) -> Spec:
    """Return the same model with a tiny random time added to each time that is fixed or from a list."""
    nudge = horizon * _NUDGE
    generator = random.Random(0)

    def nudged(written: Json) -> Json:
        [(kind, arguments)] = written.items()
        listed = arguments if isinstance(arguments, list) else [arguments]
        values = [spec.params.get(argument, argument) for argument in listed]
        if kind == "empirical":
            copies = max(1, _EMPIRICAL_VALUES // len(values))
            return {kind: [value + nudge * generator.random() for value in values * copies]}
        has_no_spread = kind in ("normal", "lognormal", "gamma") and values[1] == 0
        has_no_range = kind in ("fixed", "uniform", "triangular") and values[0] == values[-1]
        return {"uniform": [values[0], values[0] + nudge]} if has_no_spread or has_no_range else written

    def changed(form: Any, parent: str = "") -> Any:
        if isinstance(form, list):
            return [changed(entry) for entry in form]
        if not isinstance(form, dict):
            return form
        # The keys of `by_source` are the author's own names.
        return {
            key: nudged(inner) if key in _DISTRIBUTION_KEYS and parent != "by_source" else changed(inner, key)
            for key, inner in form.items()
        }

    return replace(spec, model=changed(spec.model))
