"""The form of a model that goes into a log's header. Hashes are of this form, so it never changes."""

from collections.abc import Collection

from simreel.model.schema import as_routes
from simreel.portable.spec import Json


def header_form(data: Json) -> Json:
    """Return a checked model without its display text and parameters, and with its defaults filled in."""
    stations = data.get("station", [])
    unlimited = {station["name"] for station in stations if station["servers"] == "unlimited"}
    form = {
        "time_unit": data.get("time_unit", "min"),
        "horizon": data["horizon"],
        "streams": data.get("streams"),
        "source": [_place_form(source, ()) for source in data["source"]],
        "station": [_place_form(station, unlimited) for station in stations],
        "exit": [_place_form(place, ()) for place in data["exit"]],
    }
    return {key: value for key, value in form.items() if value}


def _place_form(written: Json, silent_into: Collection[str]) -> Json:
    name = written["name"]
    kept = {key: value for key, value in written.items() if key not in ("label", "by_source")}
    form = _with_route_events(kept, name, silent_into)
    if form.get("priority") == 0:
        del form["priority"]
    by_source = {
        source: _with_route_events(work, name, silent_into)
        for source, work in written.get("by_source", {}).items()
        if work
    }
    return form | {"by_source": by_source} if by_source else form


def _with_route_events(table: Json, origin: str, silent_into: Collection[str]) -> Json:
    """A route that names no event gets the usual one, unless it leads to one of `silent_into`."""
    if "next" not in table:
        return table
    routes = [
        route
        if "event" in route or route["to"] in silent_into
        else route | {"event": f"{origin}_to_{route['to']}"}
        for route in as_routes(table["next"])
    ]
    return table | {"next": routes}
