"""The form of a model that goes into a log's header."""

from simreel.model.schema import as_routes
from simreel.portable.spec import Json


def route_event(route: Json, origin: str, silent_into: set[str]) -> str | None:
    """The event that a route emits. One without its own is silent into the stations named."""
    event: str | None = route.get("event")
    return event or (None if route["to"] in silent_into else f"{origin}_to_{route['to']}")


def header_form(data: Json) -> Json:
    """A checked model without its display text and parameters, and with its defaults filled in."""
    stations = data.get("station", [])
    unlimited = {station["name"] for station in stations if station["servers"] == "unlimited"}

    def filled(table: Json, name: str, silent_into: set[str]) -> Json:
        if "next" not in table:
            return table
        routes = as_routes(table["next"])
        events = (route_event(route, name, silent_into) for route in routes)
        return table | {"next": [r | {"event": e} if e else r for r, e in zip(routes, events, strict=True)]}

    def place(written: Json, silent_into: set[str]) -> Json:
        name = written["name"]
        form = filled(
            {key: it for key, it in written.items() if key not in ("label", "by_source")}, name, silent_into
        )
        if form.get("priority") == 0:
            del form["priority"]
        own = {
            source: filled(it, name, silent_into) for source, it in written.get("by_source", {}).items() if it
        }
        return form | {"by_source": own} if own else form

    form = {
        "time_unit": data.get("time_unit", "min"),
        "horizon": data["horizon"],
        "streams": data.get("streams"),
        "source": [place(source, set()) for source in data["source"]],
        "station": [place(station, unlimited) for station in stations],
        "exit": [place(written, set()) for written in data["exit"]],
    }
    return {key: value for key, value in form.items() if value}
