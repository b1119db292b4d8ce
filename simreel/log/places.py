"""All that a view knows of a log's model: its places, and the effect of each event type."""

from dataclasses import dataclass
from typing import NamedTuple

from simreel.portable.plan import DETOURS, Plan
from simreel.portable.spec import Json, Spec
from simreel.portable.trace.assembly import KINDS


class Meaning(NamedTuple):
    effect: str
    place: str
    keeps: bool = False
    why: str | None = None
    at: str | None = None


class Station(NamedTuple):
    servers: int | str | None
    """At the start: a number, `unlimited`, or None when it is not known."""
    queue_limit: int | None = None


@dataclass(frozen=True)
class Places:
    time_unit: str
    horizon: float
    sources: list[str]
    stations: dict[str, Station]
    exits: list[str]
    levels: dict[str, Json]
    events: dict[str, Meaning]
    labels: dict[str, str]
    """Only a traced or imported log has its own."""

    @classmethod
    def of(cls, header: Json) -> "Places":
        return (
            cls._observed(header["model"]) if "origin" in header else cls._planned(Spec.from_header(header))
        )

    @classmethod
    def _observed(cls, form: Json) -> "Places":
        sources, stations, exits, levels = ({it["name"]: it for it in form.get(kind) or ()} for kind in KINDS)
        return cls(
            form["time_unit"],
            form["horizon"],
            list(sources),
            {name: Station(it.get("servers")) for name, it in stations.items()},
            list(exits),
            levels,
            {
                name: Meaning(
                    it["effect"],
                    it["place"],
                    it.get("keeps") is True,
                    it.get("why"),
                    it.get("why") and it["at"],
                )
                for name, it in form["events"].items()
            },
            {name: it.get("label") or name for name, it in (sources | stations | exits | levels).items()},
        )

    @classmethod
    def _planned(cls, spec: Spec) -> "Places":
        plan = Plan(spec)
        events = {name: Meaning(*it) for name, it in plan.effects().items()}
        for name, station in plan.stations.items():
            for key, why in DETOURS.items():
                if route := getattr(station, key):
                    events[route.event] = events[route.event]._replace(why=why, at=name)
        for origin, _, place in (it["args"] for it in spec.actions if it["action"] == "unbind"):
            events[f"{origin}_unbound_to_{place}"] = Meaning("exit", place, why="unbound", at=origin)
        stations = {
            name: Station("unlimited" if it.servers is None else it.servers, it.queue_limit)
            for name, it in plan.stations.items()
        }
        return cls(
            plan.time_unit,
            plan.horizon,
            [it.name for it in plan.sources],
            stations,
            plan.exits,
            {},
            events,
            {},
        )
