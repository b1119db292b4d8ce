"""Checks on a model's numbers and distributions, once parameters have their values."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from simreel.model.document import Document, Key, shown
from simreel.model.schema import Distribution
from simreel.portable.errors import suggest
from simreel.portable.spec import Json


class Rule(NamedTuple):
    holds: Callable[[float], bool]
    wording: str


POSITIVE = Rule(lambda x: x > 0, "above 0")
TIME = Rule(lambda x: x >= 0, "0 or more")
PROBABILITY = Rule(lambda x: 0 <= x <= 1, "from 0 to 1")
HORIZON = Rule(lambda x: 0 < x <= 1e12, "above 0 and at most 1e12")
COUNT = Rule(lambda x: x >= 1 and x % 1 == 0, "a whole number of at least 1")

_ARGUMENTS = {"fixed": {"time": TIME}, "exponential": {"mean": POSITIVE}}


class Numbers:
    """Each check returns None for a value that is wrong, or that an earlier check blanked."""

    def __init__(self, document: Document, params: Mapping[str, float | None] | None) -> None:
        self._document = document
        self._params = params

    def value(self, key: Key, written: Any, what: str, rule: Rule) -> float | None:
        value, told = written, shown(written)
        if isinstance(written, str):
            if self._params is None:
                return None
            if written not in self._params:
                hint = suggest(written, [*self._params, *(["unlimited"] if key[-1] == "servers" else [])])
                self._document.complain(key, f"there is no parameter `{written}`{hint}")
                return None
            value = self._params[written]
            told = f"{shown(value)} (the parameter `{written}`)"
        if value is None:
            return None
        if not rule.holds(value):
            self._document.complain(key, f"{what} must be {rule.wording}, not {told}")
            return None
        return float(value)

    def distribution(self, key: Key, written: Json | None) -> list[float] | None:
        """The values of a distribution's arguments."""
        if written is None or None in written.values():
            return None
        if len(written) != 1:
            kinds = ", ".join(Distribution.model_fields)
            self._document.complain(key, f"`{key[-1]}` must name exactly one distribution ({kinds})")
            return None
        [(kind, argument)] = written.items()
        [(name, rule)] = _ARGUMENTS[kind].items()
        value = self.value((*key, kind), argument, f"the {name} of `{kind}`", rule)
        return None if value is None else [value]
