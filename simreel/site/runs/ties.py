"""Ties: unrelated things that happen in one instant, which each engine orders in its own way."""

import copy
import random
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from simreel.model.expressions import evaluate
from simreel.model.header_form import tree_of
from simreel.model.program import program_of
from simreel.model.schema import Distribution
from simreel.portable.spec import Json, Spec

_NUDGE = 1e-9
"""As a share of the horizon, this is too little to move a figure and enough to move the clock."""
_EMPIRICAL_VALUES = 1000


def can_have_ties(spec: Spec) -> bool:
    """Return whether any of a model's times can come up twice, and be ordered in two ways."""
    if program_of(spec).schema > 1:
        return False  # In the process language, both engines break every tie in the same way.
    return any(_can_repeat_a_time(*_kind_and_values(table, spec)) for table in _distributions(spec.model))


def without_ties(spec: Spec, horizon: float) -> Spec:
    """Return the same model with a tiny random time added to each time that is fixed or from a list."""
    nudge = horizon * _NUDGE
    generator = random.Random(0)
    model = copy.deepcopy(spec.model)
    for table in list(_distributions(model)):
        kind, values = _kind_and_values(table, spec)
        if kind == "empirical":
            copies = max(1, _EMPIRICAL_VALUES // len(values))
            table[kind] = [value + nudge * generator.random() for value in values * copies]
        elif _is_constant(kind, values):
            del table[kind]
            table["uniform"] = [values[0], values[0] + nudge]
    return replace(spec, model=model)


def _distributions(form: Any) -> Iterator[Json]:
    """Yield each table that names a distribution, whichever key it is under."""
    if isinstance(form, list):
        for entry in form:
            yield from _distributions(entry)
    elif isinstance(form, dict):
        # A source may be called `fixed`, but what stands under its name is then a table of work.
        if any(
            key in Distribution.model_fields and (not isinstance(inner, dict) or "expression" in inner)
            for key, inner in form.items()
        ):
            yield form
        else:
            yield from _distributions(list(form.values()))


def _kind_and_values(table: Json, spec: Spec) -> tuple[str, list[float]]:
    [(kind, arguments)] = table.items()
    written = arguments if isinstance(arguments, list) else [arguments]
    return kind, [evaluate(tree_of(argument), spec.params) for argument in written]


def _is_constant(kind: str, values: list[float]) -> bool:
    if kind in ("normal", "lognormal", "gamma"):
        mean, sd = values
        return sd <= mean * 1e-9
    return kind in ("fixed", "uniform", "triangular") and values[0] == values[-1]


def _can_repeat_a_time(kind: str, values: list[float]) -> bool:
    """It can if it has only some values, or often gives times too short to move the clock."""
    match kind, values:
        case "empirical", _:
            return True
        case "lognormal", [mean, sd] if sd > 10 * mean:
            return True
        case "gamma", [mean, sd] if sd > mean:
            return True
        case "weibull", [shape, _]:
            return shape < 1
    return _is_constant(kind, values)
