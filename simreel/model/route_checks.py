"""Checks on a `next`, and where it can take each type of item."""

import math
from typing import Any, NamedTuple

from simreel.model import number_checks
from simreel.model.expressions import Tree
from simreel.model.flow_checks import Ends, Flow
from simreel.model.names import ItemType, Names
from simreel.model.number_checks import Numbers
from simreel.model.schema_values import as_routes
from simreel.model.state_checks import Reach
from simreel.model.table_validation import Key, shown
from simreel.model.toml_document import Document
from simreel.portable.arithmetic import Undefined
from simreel.portable.spec import Json

_KINDS = ("to", "shortest", "fork")


class CheckedRoute(NamedTuple):
    """Where one route leads, and its `when` if it has a sound one."""

    ends: Ends
    condition: Tree | None = None


class RouteChecks:
    """It adds each list of routes to a flow."""

    def __init__(self, document: Document, names: Names, numbers: Numbers, flow: Flow) -> None:
        self._complain = document.complain
        self._names = names
        self._numbers = numbers
        self._flow = flow

    def destination(self, key: Key, name: str | None) -> str | None:
        """Return `name` if an item can go there."""
        return self._names.find(
            key, name, "station", "exit", hint="an item can go only to a station or an exit"
        )

    def routes(self, key: Key, origin: str, written: Any, reach: Reach) -> list[CheckedRoute]:
        """Check a `next`, and return its routes."""
        routes = as_routes(written)
        if routes is None or not all(isinstance(route, dict) for route in routes):
            checked = [CheckedRoute({None})]
        else:
            self._shares(key, routes, reach)
            checked = [self._route((*key, index), origin, route, reach) for index, route in enumerate(routes)]
        self._flow.written[origin].update(end for route in checked for end in route.ends)
        return checked

    def ends_for(self, routes: list[CheckedRoute], item_type: ItemType) -> Ends:
        """Return where some routes can take one type of item, for which a `when` may be known beforehand."""

        def read(reading: list[str]) -> float:
            word, name = reading[0], reading[-1]
            if word == "item" and (name in self._names.classes or self._names.kind(name) == "source"):
                return float(name in item_type)
            raise Undefined

        ends: Ends = set()
        for route in sorted(routes, key=lambda route: route.condition is None):
            try:
                if route.condition is not None and self._numbers.evaluate(route.condition, read):
                    return ends | route.ends
                if route.condition is None:
                    ends |= route.ends
            except Undefined:
                ends |= route.ends
        return ends or {None}

    def _route(self, key: Key, origin: str, route: Json, reach: Reach) -> CheckedRoute:
        kinds = [kind for kind in _KINDS if kind in route]
        if len(kinds) != 1 or route[kinds[0]] is None:
            if not kinds and None not in route.values():
                self._complain(key, "missing", "`to` is missing", "to")
            elif len(kinds) > 1:
                self._complain(
                    key, "conflict", f"a route has `{kinds[0]}` or `{kinds[1]}`, and not both", kinds[1]
                )
            return CheckedRoute({None})
        [kind] = kinds
        if kind != "to" and "event" in route:
            self._complain((*key, "event"), "conflict", f"a `{kind}` has an event for each place", "event")
        if kind == "shortest":
            ends = [self._names.find((*key, kind), name, "station") for name in route[kind]]
        else:
            ends = [
                self.destination((*key, kind), name)
                for name in (route[kind] if kind == "fork" else [route[kind]])
            ]
        if kind == "fork":
            self._flow.forks.append((origin, ends))
        is_sound = self._numbers.key(key, route, "when", number_checks.ANY, reach) is not None
        return CheckedRoute(set(ends), self._numbers.tree(key, route["when"]) if is_sound else None)

    def _shares(self, key: Key, routes: list[Json], reach: Reach) -> None:
        by_chance = {index: route for index, route in enumerate(routes) if "when" not in route}
        for index, route in enumerate(routes):
            if "when" in route and "p" in route:
                hint = "the routes without `when` share the rest by `p`"
                self._complain(
                    (*key, index, "p"), "conflict", "a route has `when` or `p`, and not both", "p", hint
                )
        if not by_chance:
            return
        last = max(by_chance)
        total = 0.0
        for index, route in by_chance.items():
            if "p" in route:
                share = self._numbers.key((*key, index), route, "p", number_checks.PROBABILITY, reach)
                total += math.nan if share is None else share
            elif index < last:
                if None not in route.values():
                    self._complain(
                        (*key, index), "missing", "`p` is missing", "p", "only the last route may omit it"
                    )
                total = math.nan
        if total - 1 > number_checks.TOLERANCE:
            self._complain(
                key, "bad_value", f"the routes' `p` total {shown(total)}, which is more than 1", total
            )
        elif 1 - total > number_checks.TOLERANCE and "p" in routes[last]:
            hint = "omit the last `p` and that route takes the remainder"
            self._complain(key, "bad_value", f"the routes' `p` total {shown(total)}, not 1", total, hint)
