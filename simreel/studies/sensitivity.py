"""Which parameters matter most: a metric with each of them lower and then higher, one at a time."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from simreel.engines.script import Replicable
from simreel.model import Model
from simreel.model.header_form import parameters_in
from simreel.portable.errors import InputError
from simreel.portable.spec import plain_number
from simreel.studies.scenarios import Comparison, Scenario, setting_text

USUAL_CHANGE = 0.1


class Swing(NamedTuple):
    """One parameter, with a scenario for each of its values."""

    param: str
    scenarios: dict[float, Scenario]
    size: float
    """How far the metric ranges over those and the baseline."""


def usual_parameters(model: Replicable) -> list[str]:
    """Return the parameters that are inputs to the process: not 0, a choice or the length of the run."""
    fixed = parameters_in({"horizon": model.form["horizon"]}) if isinstance(model, Model) else set()
    return [
        name
        for name, value in model.params.items()
        if value and name not in fixed and not _choices(model, name)
    ]


def _choices(model: Replicable, name: str) -> list[float]:
    return sorted({*model.presentation.param_choices(name).values()}) if isinstance(model, Model) else []


def values_around(model: Replicable, name: str, change: float = USUAL_CHANGE) -> list[float]:
    """Return a lower and a higher value of a parameter, as far as the model allows them.

    A number that must be whole changes by at least 1. In a script, any integer is taken to be one. A
    parameter with choices moves to the next of them.
    """
    own = model.params[name]
    if choices := _choices(model, name):
        at = choices.index(own)
        return [
            value for value in choices[max(0, at - 1) : at + 2] if value != own and allows(model, name, value)
        ]
    step = abs(own) * change
    is_whole = own == int(own) and not (
        isinstance(model, Model) and allows(model, name, own + min(0.4, step / 3 or 0.4))
    )
    step = max(1, round(step)) if is_whole else step
    values = (plain_number(float(f"{own + sign * step:.10g}")) for sign in (-1, 1))
    # A script has no checks to say that it needs at least one server.
    return [
        value
        for value in values
        if value != own and allows(model, name, value) and (value or isinstance(model, Model))
    ]


def allows(model: Replicable, name: str, value: float) -> bool:
    """Return whether a model passes its checks with this value of a parameter."""
    with suppress(InputError):
        model.with_params({name: value})
        return True
    return False


def scenarios_of(values: Mapping[str, Iterable[float]]) -> dict[str, dict[str, float]]:
    """Return a scenario for each value of each parameter."""
    return {setting_text({name: value}): {name: value} for name, own in values.items() for value in own}


def swings(comparison: Comparison, metric: str) -> Sequence[Swing]:
    """Return each parameter of such a comparison, those that move a metric most first."""
    by_param: dict[str, dict[float, Scenario]] = {}
    for scenario in comparison.scenarios.values():
        [(name, value)] = scenario.params.items()
        by_param.setdefault(name, {})[value] = scenario

    def swing(name: str) -> Swing:
        changes = [0, *(each.difference[metric].mean or 0 for each in by_param[name].values())]
        return Swing(name, by_param[name], max(changes) - min(changes))

    return sorted(map(swing, by_param), key=lambda each: each.size, reverse=True)
