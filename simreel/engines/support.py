"""What each engine cannot do. A model that needs it is refused by name; nothing is ever ignored."""

from simreel.portable.plan import Plan, Route
from simreel.portable.spec import Spec

OPTIONAL = ("by_source", "priority", "rates", "queue_limit", "patience", "max_visits", "shifts", "streams")

TS = frozenset({*OPTIONAL, "actions"})
SIMSCRIPT = frozenset({*OPTIONAL, "weibull", "actions"} - {"priority"})
SALABIM = frozenset({"queue_limit", "shifts", "actions"})
CIW = frozenset({"max_visits", "shifts", "streams", "actions"})


def beyond_ciw(spec: Spec) -> str | None:
    """Ciw counts a customer against the queue that it is leaving, and would block it on itself for ever."""
    stations = Plan(spec).stations

    def reaches(way: Route | None, name: str) -> bool:
        return way is not None and (
            way.to == name or (way.to in stations and reaches(stations[way.to].when_full, name))
        )

    for name, station in stations.items():
        ways = [station.on_timeout, *(route for work in station.work.values() for route in work.next)]
        if station.queue_limit is not None and any(reaches(way, name) for way in ways):
            return f"`queue_limit` on `{name}`, which leads back to itself"
    return None if stations else "a model with no station"
