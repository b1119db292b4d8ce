"""Checks on a model's numbers and distributions, once parameters have their values."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from simreel.model.schema import Distribution
from simreel.model.table_validation import Key, shown
from simreel.model.toml_document import Document
from simreel.portable.errors import suggestion
from simreel.portable.spec import Json


class Rule(NamedTuple):
    """What a number must be, as a test and in words."""

    holds: Callable[[float], bool]
    wording: str


_LARGEST = 1e15

POSITIVE = Rule(lambda x: x > 0, "above 0")
TIME = Rule(lambda x: x >= 0, "0 or more")
PROBABILITY = Rule(lambda x: 0 <= x <= 1, "from 0 to 1")
HORIZON = Rule(lambda x: 0 < x <= 1e12, "above 0 and at most 1e12")
COUNT = Rule(lambda x: x >= 1 and x % 1 == 0, "a whole number of at least 1")
COUNT_OR_NONE = Rule(lambda x: x >= 0 and x % 1 == 0, "a whole number, 0 or more")
WHOLE = Rule(lambda x: x % 1 == 0, "a whole number")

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


class Numbers:
    """Each check returns None for a value that is wrong, or that an earlier check blanked."""

    def __init__(self, document: Document, params: Mapping[str, float | None] | None) -> None:
        self._complain = document.complain
        self._params = params

    def _refuse(self, key: Key, message: str, value: object, hint: str | None = None) -> None:
        self._complain(key, "bad_value", message, value, hint)

    def value(self, key: Key, written: Any, what: str, rule: Rule) -> float | None:
        """Return the value of a number or of a parameter's name."""
        value = written
        described = shown(written)
        if isinstance(written, str):
            if self._params is None:
                return None
            if written not in self._params:
                choices = [*self._params, "unlimited"] if key[-1] == "servers" else self._params
                message = f"there is no parameter `{written}`"
                self._complain(key, "unknown_name", message, written, suggestion(written, choices))
                return None
            value = self._params[written]
            described = f"{shown(value)} (the parameter `{written}`)"
        if value is None:
            return None
        if not rule.holds(value):
            self._refuse(key, f"{what} must be {rule.wording}, not {described}", value)
        elif value and not 1 / _LARGEST <= abs(value) <= _LARGEST and rule is not PROBABILITY:
            self._refuse(key, f"{what} must be from 1e-15 to 1e15 in size, not {described}", value)
        else:
            return float(value)
        return None

    def key(self, key: Key, table: Json, name: str, rule: Rule) -> float | None:
        """Return the value of a table's key, if it has one."""
        return self.value((*key, name), table.get(name), f"`{name}`", rule)

    def _all(self, key: Key, written: list[Any], rules: list[tuple[str, Rule]]) -> list[float] | None:
        values = [
            self.value((*key, index), entry, *rule)
            for index, (entry, rule) in enumerate(zip(written, rules, strict=True))
        ]
        return None if None in values else [value for value in values if value is not None]

    def distribution(self, key: Key, written: Json | None) -> list[float] | None:
        """Return the values of a distribution's arguments."""
        if written is None or None in written.values():
            return None
        if len(written) != 1:
            kinds = ", ".join(Distribution.model_fields)
            self._refuse(key, f"`{key[-1]}` must name exactly one distribution ({kinds})", shown(written))
            return None
        [(kind, arguments)] = written.items()
        arguments = arguments if isinstance(arguments, list) else [arguments]
        rules = list(_ARGUMENTS[kind].items()) if kind in _ARGUMENTS else [("values", TIME)] * len(arguments)
        shape = f"[{', '.join(name for name, _ in rules)}]"
        if len(arguments) != len(rules):
            self._refuse(key, f"`{kind}` takes {shape}, not {shown(arguments)}", shown(arguments))
            return None
        values = self._all(
            (*key, kind), arguments, [(f"the {name} of `{kind}`", rule) for name, rule in rules]
        )
        if values and kind in ("uniform", "triangular") and values != sorted(values):
            self._refuse(
                key, f"`{kind}` takes {shape} in rising order, not {shown(arguments)}", shown(arguments)
            )
            return None
        return values

    def rates(self, key: Key, written: Json) -> None:
        """Check a source's table of arrival rates."""
        self.key(key, written, "step", POSITIVE)
        arrivals = written["arrivals"] or []
        values = self._all((*key, "arrivals"), arrivals, [("expected arrivals", TIME)] * len(arrivals))
        if values and not any(values):
            self._refuse(key, "`arrivals` must have a step with more than 0", shown(arrivals))

    def shifts(self, key: Key, written: Json) -> None:
        """Check a station's shifts."""
        cycle = self.key(key, written, "cycle", POSITIVE)
        rules = [("a shift's start", TIME), ("a shift's servers", COUNT_OR_NONE)]
        key = (*key, "shifts")
        pairs = written["shifts"] or []
        shifts = [self._all((*key, index), pair or [None, None], rules) for index, pair in enumerate(pairs)]
        if not shifts or None in shifts:
            return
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
        elif not any(servers):
            self._refuse(key, "no shift has a server", 0)
