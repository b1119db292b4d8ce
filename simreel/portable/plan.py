"""A checked model, ready to run: numbers stand in place of parameters."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from simreel.portable.spec import Json, Spec

Effect = Literal["queue", "serve", "exit"]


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
class Source:
    name: str
    every: Distribution
    next: tuple[Route, ...]


@dataclass(frozen=True)
class Station:
    name: str
    servers: int | None
    """None is unlimited."""
    service: Distribution
    next: tuple[Route, ...]

    @property
    def start(self) -> str:
        return f"{self.name}_start"


class Plan:
    """The places of a model, in file order."""

    def __init__(self, spec: Spec) -> None:
        self._params: Mapping[str, float] = spec.params
        model = spec.model
        self.time_unit: str = model["time_unit"]
        self.horizon = self._number(model["horizon"])
        self.sources = [self._source(source) for source in model["source"]]
        self.stations = {station["name"]: self._station(station) for station in model.get("station", [])}
        self.exits: list[str] = [place["name"] for place in model["exit"]]

    def effects(self) -> dict[str, tuple[Effect, str]]:
        """What each event type does to its item, and where."""
        return dict(self._effects())

    def _effects(self) -> Iterator[tuple[str, tuple[Effect, str]]]:
        places: list[Source | Station] = [*self.sources, *self.stations.values()]
        for place in places:
            for route in place.next:
                if route.event:
                    yield route.event, ("queue" if route.to in self.stations else "exit", route.to)
        for station in self.stations.values():
            yield station.start, ("serve", station.name)

    def _number(self, value: Any) -> float:
        return float(self._params[value] if isinstance(value, str) else value)

    def _distribution(self, form: Json) -> Distribution:
        [(kind, args)] = form.items()
        return Distribution(kind, tuple(map(self._number, args if isinstance(args, list) else [args])))

    def _routes(self, forms: list[Json]) -> tuple[Route, ...]:
        routes, cumulative = [], 0.0
        for form in forms:
            cumulative = cumulative + self._number(form["p"]) if "p" in form else 1.0
            routes.append(Route(form["to"], cumulative, form.get("event")))
        return tuple(routes)

    def _source(self, form: Json) -> Source:
        return Source(form["name"], self._distribution(form["every"]), self._routes(form["next"]))

    def _station(self, form: Json) -> Station:
        servers = None if form["servers"] == "unlimited" else int(self._number(form["servers"]))
        return Station(form["name"], servers, self._distribution(form["service"]), self._routes(form["next"]))
