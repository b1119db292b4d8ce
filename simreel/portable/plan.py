"""A checked model, ready to run: numbers stand in place of parameters."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any, Literal

from simreel.portable.spec import Json, Spec

Effect = Literal["queue", "requeue", "serve", "hold", "exit", "capacity"]

DETOURS = {"when_full": "full", "on_timeout": "timeout", "on_max_visits": "gave_up"}
"""The keys that name where a station sends an item that it turns away, and their events' endings."""


@dataclass(frozen=True)
class Distribution:
    kind: str
    args: tuple[float, ...]


@dataclass(frozen=True)
class Route:
    to: str
    cumulative: float
    """The `p` of this route and those before it."""
    event: str | None
    """None on a silent route into an unlimited station."""


@dataclass(frozen=True)
class Rates:
    step: float
    arrivals: tuple[float, ...]


@dataclass(frozen=True)
class Source:
    name: str
    arrivals: Distribution | Rates
    priority: float
    next: tuple[Route, ...]


@dataclass(frozen=True)
class Work:
    service: Distribution
    next: tuple[Route, ...]


@dataclass(frozen=True)
class Shifts:
    changes: tuple[tuple[float, int], ...]
    cycle: float | None

    def __iter__(self) -> Iterator[tuple[float, int]]:
        """From each time on, that many servers."""
        for cycles in count() if self.cycle else [0]:
            yield from ((cycles * (self.cycle or 0) + start, servers) for start, servers in self.changes)


@dataclass(frozen=True)
class Station:
    name: str
    servers: int | None
    """At the start of a run. None is unlimited."""
    shifts: Shifts | None
    work: Mapping[str, Work]
    """For the items of each source."""
    queue_limit: int | None
    patience: Distribution | None
    max_visits: int | None
    when_full: Route | None
    on_timeout: Route | None
    on_max_visits: Route | None

    @property
    def start(self) -> str:
        return f"{self.name}_start"


def features(model: Json) -> set[str]:
    """The distributions and the optional keys that a model in its header form uses."""
    stations = model.get("station", [])
    tables = [
        model,
        *model["source"],
        *stations,
        *(own for it in stations for own in it.get("by_source", {}).values()),
    ]
    optional = ("streams", "rates", "priority", "by_source", "queue_limit", "patience", "max_visits")
    used = {key for table in tables for key in optional if key in table}
    used |= {
        kind for table in tables for key in ("every", "service", "patience") for kind in table.get(key, ())
    }
    return used | {"shifts" for station in stations if isinstance(station["servers"], dict)}


class Plan:
    """The places of a model, in file order."""

    def __init__(self, spec: Spec) -> None:
        self._params: Mapping[str, float] = spec.params
        self._actions = spec.actions
        model = spec.model
        self.time_unit: str = model["time_unit"]
        self.horizon = self._number(model["horizon"])
        self.keyed = "streams" in model
        self.sources = [self._source(source) for source in model["source"]]
        self.stations = {station["name"]: self._station(station) for station in model.get("station", [])}
        self.exits: list[str] = [place["name"] for place in model["exit"]]

    def origin(self, source: Source) -> str | None:
        """What an item's first event says of its source."""
        return source.name if len(self.sources) > 1 else None

    def _route_lists(self) -> Iterator[tuple[str, tuple[Route, ...]]]:
        yield from ((source.name, source.next) for source in self.sources)
        yield from ((name, work.next) for name, it in self.stations.items() for work in it.work.values())

    def destinations(self) -> dict[str, list[str]]:
        """Where the routes of each source and station lead."""
        table: dict[str, list[str]] = {}
        for origin, routes in self._route_lists():
            table[origin] = list(dict.fromkeys([*table.get(origin, ()), *(route.to for route in routes)]))
        return table

    def routes(self) -> list[Route]:
        """Every way from one place to another, detours included."""
        detours = (getattr(station, key) for station in self.stations.values() for key in DETOURS)
        return [*(route for _, routes in self._route_lists() for route in routes), *filter(None, detours)]

    def effects(self) -> dict[str, tuple[Effect, str]]:
        """What each event type does, and where."""
        table: dict[str, tuple[Effect, str]] = {}
        for name, station in self.stations.items():
            table[station.start] = "serve", name
            table[f"{name}_blocked"] = "hold", name
            table[f"{name}_interrupted"] = "requeue", name
            table[f"{name}_servers"] = "capacity", name
        for origin, _, place in (it["args"] for it in self._actions if it["action"] == "unbind"):
            table[f"{origin}_unbound_to_{place}"] = "exit", place
        for route in self.routes():
            if route.event:
                table[route.event] = "queue" if route.to in self.stations else "exit", route.to
        return table

    def _number(self, value: Any) -> float:
        return float(self._params[value] if isinstance(value, str) else value)

    def _count(self, value: Any) -> int | None:
        return None if value is None else int(self._number(value))

    def _distribution(self, form: Json) -> Distribution:
        [(kind, written)] = form.items()
        args = tuple(map(self._number, written if isinstance(written, list) else [written]))
        if kind in ("normal", "lognormal", "gamma") and args[1] <= args[0] * 1e-9:
            return Distribution("fixed", args[:1])
        return Distribution(kind, args)

    def _routes(self, forms: list[Json]) -> tuple[Route, ...]:
        routes, cumulative = [], 0.0
        for form in forms:
            cumulative = cumulative + self._number(form["p"]) if "p" in form else 1.0
            routes.append(Route(form["to"], cumulative, form.get("event")))
        return tuple(routes)

    def _source(self, form: Json) -> Source:
        arrivals: Distribution | Rates
        if rates := form.get("rates"):
            arrivals = Rates(self._number(rates["step"]), tuple(map(self._number, rates["arrivals"])))
        else:
            arrivals = self._distribution(form["every"])
        return Source(
            form["name"], arrivals, self._number(form.get("priority", 0)), self._routes(form["next"])
        )

    def _shifts(self, form: Json) -> Shifts:
        changes = tuple(
            (self._number(start), int(self._number(servers))) for start, servers in form["shifts"]
        )
        return Shifts(changes, self._number(form["cycle"]) if "cycle" in form else None)

    def _station(self, form: Json) -> Station:
        name, servers = form["name"], form["servers"]
        shifts = self._shifts(servers) if isinstance(servers, dict) else None
        own = {it.name: form | form.get("by_source", {}).get(it.name, {}) for it in self.sources}
        detours = {
            key: Route(form[key], 1, f"{name}_{end}") if key in form else None for key, end in DETOURS.items()
        }
        return Station(
            name,
            shifts.changes[0][1] if shifts else None if servers == "unlimited" else self._count(servers),
            shifts,
            {
                key: Work(self._distribution(it["service"]), self._routes(it["next"]))
                for key, it in own.items()
            },
            self._count(form.get("queue_limit")),
            self._distribution(form["patience"]) if "patience" in form else None,
            self._count(form.get("max_visits")),
            **detours,
        )
