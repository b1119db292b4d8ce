"""`@simreel.simulation`: a script's own function of parameters and a seed. See docs/scripts.md."""

import ast
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from types import ModuleType
from typing import TypeVar

from simreel.portable.errors import InputError, no_such
from simreel.portable.spec import plain_number
from simreel.portable.trace.recorder import Recorder

Function = Callable[[Mapping[str, float], int, Recorder], object]
Decorated = TypeVar("Decorated", bound=Function)


@dataclass(frozen=True)
class Simulation:
    """A marked function, with the defaults of its parameters."""

    function: Function
    params: Mapping[str, float]

    def params_with(self, changes: Mapping[str, float]) -> dict[str, float]:
        """Return its parameters with some changed, and whole ones as integers.

        Raises InputError if a change names no parameter.
        """
        for name in changes:
            if name not in self.params:
                raise no_such("parameter", name, self.params)
        return {name: plain_number(value) for name, value in {**self.params, **changes}.items()}


def simulation(*misplaced: object, **params: float) -> Callable[[Decorated], Decorated]:
    """Return the decorator that marks a script's `function(params, seed, log)`.

    The keywords are its parameters, with their defaults. Raises InputError if one is not a number, or if the
    decorator is written without brackets.
    """
    if misplaced:
        message = "write `@simreel.simulation()` with brackets, and any parameters in them as NAME=VALUE"
        raise InputError(message, kind="syntax")
    for name, value in params.items():
        if not (isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)):
            message = f"the parameter `{name}` must be a number, not {value!r}"
            raise InputError(message, kind="bad_value", value=value)

    def mark(function: Decorated) -> Decorated:
        vars(function)["simreel"] = Simulation(function, params)
        return function

    return mark


def declares_simulation(tree: ast.Module) -> bool:
    """Return whether a script's source marks a function, without running it."""
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    decorators = [ast.unparse(decorator) for function in functions for decorator in function.decorator_list]
    last_names = [decorator.partition("(")[0].rpartition(".")[2] for decorator in decorators]
    return "simulation" in last_names and "simreel" in ast.dump(tree)


def marked_simulation(module: ModuleType) -> Simulation:
    """Return the function that a script has marked. Raises InputError unless there is exactly one."""
    functions = filter(callable, vars(module).values())
    marks = (getattr(function, "__dict__", {}).get("simreel") for function in functions)
    found = [mark for mark in marks if isinstance(mark, Simulation)]
    if len(found) != 1:
        message = f"mark exactly one function with `@simreel.simulation`, not {len(found)}"
        raise InputError(message, kind="ambiguous" if found else "missing", value=len(found))
    return found[0]
