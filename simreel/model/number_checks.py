"""Checks on a model's numbers and distributions, once parameters have their values."""

import math
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from simreel.model import expressions
from simreel.model.expressions import Tree
from simreel.model.names import Names
from simreel.model.schema import Distribution
from simreel.model.state_checks import Reach, StateChecks
from simreel.model.table_validation import Key, shown
from simreel.model.toml_document import Document
from simreel.portable.arithmetic import Undefined
from simreel.portable.errors import InputError, nearest
from simreel.portable.spec import Json, plain_number


class Rule(NamedTuple):
    """What a number must be, as a test and in words."""

    holds: Callable[[float], bool]
    wording: str


_LARGEST = 1e15
TOLERANCE = 1e-9
"""How far from 1 some shares may total."""

POSITIVE = Rule(lambda x: x > 0, "above 0")
TIME = Rule(lambda x: x >= 0, "0 or more")
SPREAD = Rule(lambda x: 0 <= x <= 10, "from 0 to 10")
PROBABILITY = Rule(lambda x: 0 <= x <= 1, "from 0 to 1")
HORIZON = Rule(lambda x: 0 < x <= 1e12, "above 0 and at most 1e12")
COUNT = Rule(lambda x: x >= 1 and x % 1 == 0, "a whole number of at least 1")
COUNT_OR_NONE = Rule(lambda x: x >= 0 and x % 1 == 0, "a whole number, 0 or more")
WHOLE = Rule(lambda x: x % 1 == 0, "a whole number")
ANY = Rule(lambda x: True, "a number")
MOST_AT_ONCE = 100_000
ITEMS_AT_ONCE = Rule(lambda x: 0 <= x <= MOST_AT_ONCE and x % 1 == 0, "a whole number from 0 to 100,000")

_MEAN_AND_SD = {"mean": POSITIVE, "sd": TIME}
_ARGUMENTS = {
    "fixed": {"time": TIME},
    "exponential": {"mean": POSITIVE},
    "uniform": {"low": TIME, "high": TIME},
    "triangular": {"low": TIME, "mode": TIME, "high": TIME},
    "normal": _MEAN_AND_SD,
    "lognormal": _MEAN_AND_SD,
    "gamma": _MEAN_AND_SD,
    "weibull": {"shape": Rule(lambda x: x >= 0.01, "at least 0.01"), "scale": POSITIVE},
}
_SIGNED_KINDS = ("fixed", "uniform", "triangular", "empirical", "normal")
"""In an assignment, these may go below 0."""


class Numbers:
    """Each check returns None for a value that is wrong, or that an earlier check blanked.

    One that reads the state is NaN.
    """

    def __init__(self, document: Document, params: Mapping[str, float | None] | None, names: Names) -> None:
        self._document = document
        self._params = params
        self._names = names
        self.state = StateChecks(document, names)

    def _refuse(self, key: Key, message: str, value: object, hint: str | None = None) -> None:
        self._document.complain(key, "bad_value", message, value, hint)

    def tree(self, key: Key, written: Any) -> Tree | None:
        """Return the tree of a number, a name or an expression, if its parameters are all sound."""
        if not isinstance(written, str):
            return written
        if self._params is None:
            return None
        try:
            tree = expressions.parse(written, self._params, self._names.variables)
        except InputError as error:
            [problem] = error.problems
            hint = self._better_hint(key, str(problem.value)) if problem.kind == "unknown_name" else None
            self._document.complain(key, problem.kind, problem.message, problem.value, hint or problem.hint)
            return None
        return None if any(self._params[name] is None for name in expressions.parameters_in(tree)) else tree

    def _better_hint(self, key: Key, name: str) -> str | None:
        if any(known.startswith(f"{name}-") for known in self._params or ()):
            return None
        if name in self.state.item_names:
            return f"did you mean `item.{name}`?"
        if self._names.kind(name) in ("station", "resource"):
            return f"did you mean `busy('{name}')` or `free('{name}')`?"
        if (
            key[-1] in ("servers", "units")
            and nearest(name, [*(self._params or ()), "unlimited"]) == "unlimited"
        ):
            return "did you mean `unlimited`?"
        return f"write `{name.title()}`" if name in ("true", "false") else None

    def evaluate(self, tree: Tree, read: Callable[[list[str]], float]) -> float:
        """Return the value of a tree that `tree` gave. Raises Undefined."""
        params = {name: (self._params or {})[name] or 0 for name in expressions.parameters_in(tree)}
        return expressions.evaluate(tree, params, read)

    def value(
        self, key: Key, written: Any, what: str, rule: Rule, reach: Reach = "parameters"
    ) -> float | None:
        """Return the value of a number, of a parameter's name or of an expression."""
        tree = self.tree(key, written)
        if tree is None:
            return None
        if any(expressions.readings(tree)):
            return math.nan if self.state.check(key, tree, what, reach) else None
        try:
            value = self.evaluate(tree, lambda _: math.nan)
        except Undefined as error:
            self._refuse(key, f"{what} {error}: {shown(written)}", written)
            return None
        described = shown(written)
        if isinstance(written, str):
            described = f"{shown(value)} (the {'parameter' if tree == written else 'value of'} `{written}`)"
        if not rule.holds(value):
            is_fraction = isinstance(tree, list) and rule.holds(round(value))
            hint = (
                "round it with `ceil(...)` or `floor(...)`"
                if is_fraction and "whole" in rule.wording
                else None
            )
            self._refuse(key, f"{what} must be {rule.wording}, not {described}", plain_number(value), hint)
        elif value and not 1 / _LARGEST <= abs(value) <= _LARGEST and rule is not PROBABILITY:
            self._refuse(key, f"{what} must be from 1e-15 to 1e15 in size, not {described}", value)
        else:
            return value
        return None

    def key(self, key: Key, table: Json, name: str, rule: Rule, reach: Reach = "parameters") -> float | None:
        """Return the value of a table's key, if it has one."""
        return self.value((*key, name), table.get(name), f"`{name}`", rule, reach)

    def _all(
        self, key: Key, written: list[Any], rules: list[tuple[str, Rule]], reach: Reach = "parameters"
    ) -> list[float] | None:
        values = [
            self.value((*key, index), entry, *rule, reach)
            for index, (entry, rule) in enumerate(zip(written, rules, strict=True))
        ]
        return None if None in values else [value for value in values if value is not None]

    def times(self, key: Key, written: list[Any], what: str) -> list[float] | None:
        """Return the values of a list of numbers that are not negative."""
        return self._all(key, written, [(what, TIME)] * len(written))

    def distribution(
        self, key: Key, written: Json | None, reach: Reach, is_signed: bool = False
    ) -> list[float] | None:
        """Return the values of a distribution's arguments. With `is_signed`, it is of an assignment."""
        if written is None or None in written.values():
            return None
        if len(written) != 1:
            kinds = ", ".join(Distribution.model_fields)
            self._refuse(key, f"`{key[-1]}` must name exactly one distribution ({kinds})", shown(written))
            return None
        [(kind, arguments)] = written.items()
        arguments = arguments if isinstance(arguments, list) else [arguments]
        rules = list(_ARGUMENTS[kind].items()) if kind in _ARGUMENTS else [("values", TIME)] * len(arguments)
        if is_signed and kind in _SIGNED_KINDS:
            rules = [(name, rule if name == "sd" else ANY) for name, rule in rules]
        shape = f"[{', '.join(name for name, _ in rules)}]"
        if len(arguments) != len(rules):
            self._refuse(key, f"`{kind}` takes {shape}, not {shown(arguments)}", shown(arguments))
            return None
        described = [(f"the {name} of `{kind}`", rule) for name, rule in rules]
        values = self._all((*key, kind), arguments, described, reach)
        known = [value for value in values or () if not math.isnan(value)]
        if kind in ("uniform", "triangular") and known != sorted(known):
            self._refuse(
                key, f"`{kind}` takes {shape} in rising order, not {shown(arguments)}", shown(arguments)
            )
            return None
        return values

    def lasting_time(self, key: Key, written: Json | None, what: str) -> None:
        """Check a distribution that is drawn again and again for no item, and so must not always be 0."""
        values = self.distribution(key, written, "run")
        if values is not None and not any(values):
            self._refuse(key, f"{what} must have a mean above 0", 0)

    def assignments(self, key: Key, table: Json | None, reach: Reach) -> None:
        """Check the values of a table of assignments."""
        for name, value in (table or {}).items():
            if isinstance(value, dict):
                self.distribution((*key, name), value, reach, is_signed=True)
            else:
                self.value((*key, name), value, f"`{name}`", ANY, reach)

    def rates(self, key: Key, written: Json) -> None:
        """Check a source's table of arrival rates."""
        self.key(key, written, "step", POSITIVE)
        arrivals = written["arrivals"] or []
        self.key(key, written, "scale", POSITIVE)
        self.key(key, written, "spread", SPREAD)
        values = self.times((*key, "arrivals"), arrivals, "expected arrivals")
        if values and not any(values):
            self._refuse(key, "`arrivals` must have a step with more than 0", shown(arrivals))

    def shifts(self, key: Key, written: Json) -> float | None:
        """Return the most servers or units that any of some shifts has."""
        cycle = self.key(key, written, "cycle", POSITIVE)
        rules = [("a shift's start", TIME), ("a shift's servers", COUNT_OR_NONE)]
        key = (*key, "shifts")
        pairs = written["shifts"] or []
        shifts = [self._all((*key, index), pair or [None, None], rules) for index, pair in enumerate(pairs)]
        if not shifts or None in shifts:
            return None
        starts, servers = zip(*filter(None, shifts), strict=True)
        if starts[0] != 0:
            message = f"the first shift must start at 0, not {shown(starts[0])}"
            self._refuse(key, message, starts[0], "begin with [0, 0]")
        elif any(earlier >= later for earlier, later in pairwise(starts)):
            listed = ", ".join(map(shown, starts))
            self._refuse(key, f"the shifts must start in rising order, not {listed}", listed)
        elif cycle and starts[-1] >= cycle:
            message = f"the shift at {shown(starts[-1])} must start within the cycle of {shown(cycle)}"
            self._refuse(key, message, starts[-1])
        elif not any(servers) and key[0] == "station":
            self._refuse(key, "no shift has a server", 0)
        else:
            return float(max(servers))
        return None
