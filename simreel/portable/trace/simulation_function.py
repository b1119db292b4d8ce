"""`@simreel.simulation`: a script's own function of parameters and a seed. See docs/scripts.md."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import TypeVar

from simreel.portable.errors import InputError
from simreel.portable.trace.recorder import Recorder

Function = Callable[[Mapping[str, float], int, Recorder], object]
Decorated = TypeVar("Decorated", bound=Function)


@dataclass(frozen=True)
class Simulation:
    function: Function
    params: Mapping[str, float]


def simulation(*misplaced: object, **params: float) -> Callable[[Decorated], Decorated]:
    """Mark a script's `function(params, seed, log)`. The keywords are its parameters, with their defaults."""
    if misplaced:
        raise InputError(
            "write `@simreel.simulation()` with brackets, and any parameters in them as NAME=VALUE"
        )
    for name, value in params.items():
        if not (isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)):
            raise InputError(f"the parameter `{name}` must be a number, not {value!r}")

    def mark(function: Decorated) -> Decorated:
        vars(function)["simreel"] = Simulation(function, params)
        return function

    return mark
