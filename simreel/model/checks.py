"""What a model must mean. The checks run on whatever is sound, so that all problems come together."""

from collections.abc import Iterator, Mapping

from simreel.model import numbers
from simreel.model.document import Document, Key, shown
from simreel.model.form import route_event
from simreel.model.schema import as_routes
from simreel.portable.errors import suggest
from simreel.portable.spec import Json

_TOLERANCE = 1e-9


def check(document: Document, data: Json, params: Mapping[str, float | None] | None) -> None:
    """Complain to `document`. In `data`, None stands for a value that is already known to be wrong."""
    _Checks(document, data, params).run()


class _Checks:
    def __init__(self, document: Document, data: Json, params: Mapping[str, float | None] | None) -> None:
        self.data = data
        self.complain = document.complain
        self.line = document.line
        self.numbers = numbers.Numbers(document, params)
        self.named: dict[str, Key] = {}
        self.meanings: dict[str, str] = {}
        self.ways_on: dict[str, set[str | None]] = {}
        """Where each station leads. None is a way that could not be read."""
        self.unlimited = {it["name"] for _, it in self.places("station") if it["servers"] == "unlimited"}
        tables = [data.get(kind, []) or [None] for kind in ("source", "exit")] + [data.get("station") or []]
        self.all_named = data.get("station", []) is not None and all(
            place and place["name"] for table in tables for place in table
        )

    def places(self, *kinds: str) -> Iterator[tuple[Key, Json]]:
        for kind in kinds:
            for index, place in enumerate(self.data.get(kind) or []):
                if place:
                    yield (kind, index), place

    def run(self) -> None:
        self.numbers.value(("horizon",), self.data["horizon"], "`horizon`", numbers.HORIZON)
        for key, place in self.places("source", "station", "exit"):
            self.name(key, place["name"])
        for key, station in self.places("station"):
            if station["name"]:
                self.event(key, f"{station['name']}_start", f"starting service at `{station['name']}`")
        for key, source in self.places("source"):
            self.source(key, source)
        for key, station in self.places("station"):
            self.station(key, station)
        self.dead_ends()

    def name(self, key: Key, name: str | None) -> None:
        if name and (first := self.named.setdefault(name, key)) != key:
            self.complain((*key, "name"), f"`{name}` already names the {first[0]} on line {self.line(first)}")

    def event(self, key: Key, event: str, meaning: str) -> None:
        if (first := self.meanings.setdefault(event, meaning)) != meaning:
            self.complain(key, f"the event `{event}` would mean both {first} and {meaning}; rename one")

    def source(self, key: Key, source: Json) -> None:
        gap = self.numbers.distribution((*key, "every"), source["every"])
        if gap is not None and not any(gap):
            self.complain((*key, "every"), "the gap between arrivals must have a mean above 0")
        self.routes((*key, "next"), source, set())

    def station(self, key: Key, station: Json) -> None:
        if station["servers"] != "unlimited":
            self.numbers.value((*key, "servers"), station["servers"], "`servers`", numbers.COUNT)
        self.numbers.distribution((*key, "service"), station["service"])
        self.ways_on[station["name"]] = self.routes((*key, "next"), station, self.unlimited)

    def destination(self, key: Key, name: str | None) -> str | None:
        """`name`, if an item can go there."""
        options = [option for option, at in self.named.items() if at[0] != "source"]
        if name is None or name in options:
            return name
        if name in self.named:
            self.complain(key, f"`{name}` is a source; an item can go only to a station or an exit")
        elif self.all_named:
            self.complain(key, f"there is no station or exit `{name}`{suggest(name, options)}")
        return None

    def routes(self, key: Key, place: Json, silent_into: set[str]) -> set[str | None]:
        """Check a `next`, and return where it leads."""
        routes = as_routes(place["next"])
        if routes is None or None in routes:
            return {None}
        self.shares(key, routes)
        ends = [self.destination((*key, index, "to"), route["to"]) for index, route in enumerate(routes)]
        for index, (route, end) in enumerate(zip(routes, ends, strict=True)):
            if end and place["name"] and (event := route_event(route, place["name"], silent_into)):
                self.event((*key, index), event, f"going to `{end}`")
        return set(ends)

    def shares(self, key: Key, routes: list[Json]) -> None:
        total: float | None = 0.0
        for index, route in enumerate(routes):
            if "p" in route:
                p = self.numbers.value((*key, index, "p"), route["p"], "`p`", numbers.PROBABILITY)
                total = None if p is None or total is None else total + p
            elif index < len(routes) - 1:
                if None not in route.values():
                    self.complain((*key, index), "`p` is missing; only the last route may omit it")
                total = None
        if total is None:
            return
        if total - 1 > _TOLERANCE:
            self.complain(key, f"the routes' `p` total {shown(total)}, which is more than 1")
        elif 1 - total > _TOLERANCE and "p" in routes[-1]:
            hint = "omit the last `p` and that route takes the remainder"
            self.complain(key, f"the routes' `p` total {shown(total)}, not 1; {hint}")

    def dead_ends(self) -> None:
        stuck = set(self.ways_on)
        while free := {name for name in stuck if not self.ways_on[name] <= stuck}:
            stuck -= free
        for name in sorted(stuck - {None}):
            message = f"there is no way out of `{name}`; add a route from it that leads to an exit"
            self.complain((*self.named[name], "next"), message)
