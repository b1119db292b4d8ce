"""The form of a model that goes into a log's header. Hashes are of this form, so it never changes."""

from collections.abc import Callable, Collection, Mapping
from types import MappingProxyType
from typing import Any

from simreel.model import expressions
from simreel.model.schema_values import as_needs, as_routes
from simreel.portable.spec import Json

_KEYS_OF_WORDS = (
    *("name", "to", "fork", "shortest", "event", "when_full", "on_timeout", "on_max_visits", "any"),
    "on_crash",
    *("time_unit", "streams", "stop", "preempt", "off_shift", "join", "lost"),
)
"""The keys whose text is never a parameter or an expression. Nor is that of a need's `resource`."""
_KEYED_BY_NAME = ("by_source", "by_class")
_DEFAULTS = {"off_shift": "finish", "lost": False}


def header_form(data: Json, columns: Mapping[tuple[str, str], list[float]] = MappingProxyType({})) -> Json:
    """Return a checked model without its display text and parameters, and with its defaults filled in.

    `columns` has the times of each timetable that is in a file.
    """
    stations = data.get("station", [])
    unlimited = {station["name"] for station in stations if station.get("servers") == "unlimited"}
    form = {
        "time_unit": data.get("time_unit", "min"),
        "horizon": data["horizon"],
        "streams": data.get("streams"),
        "stop": data.get("stop"),
        "variables": _in_order(data.get("variables", {})),
        "resource": [_place_form(resource, ()) for resource in data.get("resource", [])],
        "source": [_source_form(source, columns) for source in data["source"]],
        "station": [{"servers": "unlimited"} | _place_form(station, unlimited) for station in stations],
        "exit": [_place_form(place, ()) for place in data.get("exit", [])],
    }

    def compiled(written: Any) -> Any:
        if isinstance(written, bool):
            return int(written)
        if not isinstance(written, str) or written == "unlimited":
            return written
        tree = expressions.parse(written, data.get("params", {}), data.get("variables", {}))
        return tree if tree == written or not isinstance(tree, list | str) else {"expression": tree}

    with_trees: Json = with_numbers({key: value for key, value in form.items() if value}, compiled)
    return with_trees


def with_numbers(form: Any, change: Callable[[Any], Any]) -> Any:
    """Return a model's form with `change` applied to each number, and to all that stands for one."""
    if isinstance(form, list):
        return [with_numbers(entry, change) for entry in form]
    if not isinstance(form, dict) or "expression" in form:
        return change(form)
    changed = {}
    for key, inner in form.items():
        if key in _KEYED_BY_NAME:
            changed[key] = {name: with_numbers(work, change) for name, work in inner.items()}
        elif key in _KEYS_OF_WORDS or (key == "resource" and isinstance(inner, str)):
            changed[key] = inner
        else:
            changed[key] = with_numbers(inner, change)
    return changed


def tree_of(number: Any) -> expressions.Tree:
    """Return the tree of what a form has for a number."""
    return number["expression"] if isinstance(number, dict) else number


def parameters_in(form: Any) -> set[str]:
    """Return the names of the parameters that a part of a form reads."""
    found: set[str] = set()
    with_numbers(form, lambda number: found.update(expressions.parameters_in(tree_of(number))))
    return found


def _in_order(table: Json) -> list[Json]:
    return [{"name": name, "value": value} for name, value in table.items()]


def _as_distribution(value: Any) -> Json:
    return value if isinstance(value, dict) else {"fixed": value}


def _source_form(written: Json, columns: Mapping[tuple[str, str], list[float]]) -> Json:
    form = _place_form(written, ())
    if form.get("priority") == 0:
        del form["priority"]
    if isinstance(form.get("at"), dict):
        form["at"] = columns[form["at"]["file"], form["at"]["column"]]
    if "group" in form:
        form["group"] = _as_distribution(form["group"])
    if "classes" in form:
        form["classes"] = _in_order(form["classes"])
    return form


def _place_form(written: Json, silent_into: Collection[str]) -> Json:
    name = written["name"]
    form = {}
    for key, value in _with_route_events(written, name, silent_into).items():
        if key in _KEYED_BY_NAME:
            value = {own: _with_route_events(work, name, silent_into) for own, work in value.items() if work}
        elif key in ("set", "on_start", "on_end"):
            value = _in_order({target: _as_distribution(each) for target, each in value.items()})
        elif key in ("needs", "seize", "release"):
            value = as_needs(value)
        elif key == "failures" and "needs" in value:
            value = value | {"needs": as_needs(value["needs"])}
        is_unused = value in ({}, []) and key != "at"
        if key != "label" and not is_unused and value != _DEFAULTS.get(key):
            form[key] = value
    return form


def _with_route_events(table: Json, origin: str, silent_into: Collection[str]) -> Json:
    """A route to one place gets the usual event if it names none, unless that is in `silent_into`."""
    if "next" not in table:
        return table
    routes = [
        route
        if "event" in route or "to" not in route or route["to"] in silent_into
        else route | {"event": f"{origin}_to_{route['to']}"}
        for route in as_routes(table["next"])
    ]
    return table | {"next": routes}
