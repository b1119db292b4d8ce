"""What a model must mean. The checks run on whatever is sound, so that all problems come together."""

from collections.abc import Iterator, Mapping
from typing import Any

from simreel.model import number_checks
from simreel.model.flow_checks import Flow
from simreel.model.header_form import route_event
from simreel.model.schema import as_routes
from simreel.model.toml_document import Document, Key, shown
from simreel.portable.errors import suggest
from simreel.portable.plan import DETOURS
from simreel.portable.spec import Json

_TOLERANCE = 1e-9
_MOST_PLACES, _MOST_SOURCES, _MOST_PAIRS = 1000, 100, 10_000
_LIMITS = {"when_full": "queue_limit", "on_timeout": "patience", "on_max_visits": "max_visits"}


def check(document: Document, data: Json, params: Mapping[str, float | None] | None) -> None:
    """Complain to `document`. In `data`, None stands for a value that is already known to be wrong."""
    _Checks(document, data, params).run()


class _Checks:
    def __init__(self, document: Document, data: Json, params: Mapping[str, float | None] | None) -> None:
        self.data = data
        self.complain = document.complain
        self.line = document.line
        self.numbers = number_checks.Numbers(document, params)
        self.named: dict[str, Key] = {}
        self.meanings: dict[str, str] = {}
        self.flow = Flow()
        self.unlimited = {it["name"] for _, it in self.places("station") if it["servers"] == "unlimited"}
        tables = [data.get(kind, []) or [None] for kind in ("source", "exit")] + [data.get("station") or []]
        self.all_named = None not in data.values() and all(
            place and place["name"] for table in tables for place in table
        )

    def places(self, *kinds: str) -> Iterator[tuple[Key, Json]]:
        for kind in kinds:
            for index, place in enumerate(self.data.get(kind) or []):
                if place:
                    yield (kind, index), place

    def run(self) -> None:
        self.numbers.value(("horizon",), self.data["horizon"], "`horizon`", number_checks.HORIZON)
        if self.is_too_large():
            return
        for key, place in self.places("source", "station", "exit"):
            self.name(key, place["name"])
        stations = [(key, station) for key, station in self.places("station") if station["name"]]
        self.flow.blocking = {
            it["name"] for _, it in stations if "queue_limit" in it and "when_full" not in it
        }
        for key, station in stations:
            self.own_events(key, station)
        for key, source in self.places("source"):
            self.source(key, source)
        for key, station in self.places("station"):
            self.station(key, station)
        for name, part, message in self.flow.problems():
            self.complain((*self.named[name], part), message)

    def is_too_large(self) -> bool:
        sources, stations, exits = (len(self.data.get(kind) or []) for kind in ("source", "station", "exit"))
        for what, count, most in (
            ("places", sources + stations + exits, _MOST_PLACES),
            ("sources", sources, _MOST_SOURCES),
            ("pairs of a source and a station", sources * stations, _MOST_PAIRS),
        ):
            if count > most:
                self.complain((), f"a model has at most {most} {what}, and this has {count}")
                return True
        return False

    def own_events(self, key: Key, station: Json) -> None:
        endings = {
            "start": True,
            "blocked": self.flow.blocking,
            "servers": isinstance(station["servers"], dict),
        }
        for ending, used in (endings | {ending: key in station for key, ending in DETOURS.items()}).items():
            if used:
                self.event(key, f"{station['name']}_{ending}", f"the {ending} event of `{station['name']}`")

    def name(self, key: Key, name: str | None) -> None:
        if name and (first := self.named.setdefault(name, key)) != key:
            self.complain((*key, "name"), f"`{name}` already names the {first[0]} on line {self.line(first)}")

    def event(self, key: Key, event: str, meaning: str) -> None:
        if (first := self.meanings.setdefault(event, meaning)) != meaning:
            self.complain(key, f"the event `{event}` would mean both {first} and {meaning}; rename one")

    def source(self, key: Key, source: Json) -> None:
        gap = self.numbers.distribution((*key, "every"), source.get("every"))
        if gap is not None and not any(gap):
            self.complain((*key, "every"), "the gap between arrivals must have a mean above 0")
        if source.get("rates"):
            self.numbers.rates((*key, "rates"), source["rates"])
        if ("every" in source) == ("rates" in source) and None not in source.values():
            self.complain(key, "a source needs either `every` or `rates`, and not both")
        self.numbers.key(key, source, "priority", number_checks.WHOLE)
        self.flow.entries[source["name"]] = self.routes((*key, "next"), source["next"], source["name"], set())

    def station(self, key: Key, station: Json) -> None:
        if isinstance(station["servers"], dict):
            self.numbers.shifts((*key, "servers"), station["servers"])
        elif station["servers"] != "unlimited":
            self.numbers.key(key, station, "servers", number_checks.COUNT)
        self.numbers.distribution((*key, "service"), station["service"])
        self.limits(key, station)
        name, sources = station["name"], self.flow.entries
        ends = dict.fromkeys(sources, self.routes((*key, "next"), station["next"], name, self.unlimited))
        for source, own in (station.get("by_source") or {}).items():
            at = (*key, "by_source", source)
            if source not in sources and self.all_named:
                self.complain(at, f"there is no source `{source}`{suggest(source, sources)}")
            self.numbers.distribution((*at, "service"), (own and own.get("service")) or None)
            if own and "next" in own:
                ends[source] = self.routes((*at, "next"), own["next"], name, self.unlimited)
        for source in sources if name else ():
            self.flow.routes[source][name] = ends[source]

    def limits(self, key: Key, station: Json) -> None:
        self.numbers.key(key, station, "queue_limit", number_checks.COUNT_OR_NONE)
        self.numbers.key(key, station, "max_visits", number_checks.COUNT)
        self.numbers.distribution((*key, "patience"), station.get("patience"))
        sound = None not in station.values()
        for way, limit in _LIMITS.items():
            if limit in station and station["servers"] == "unlimited" and limit != "max_visits":
                self.complain(
                    (*key, limit), f"nothing waits at an unlimited station, so `{limit}` cannot apply"
                )
            elif way in station and limit not in station and sound:
                self.complain((*key, way), f"`{way}` means nothing without `{limit}`")
            elif limit in station and way not in station and way != "when_full" and sound:
                self.complain((*key, limit), f"`{limit}` needs `{way}`, to say where the item goes")
            if way in station:
                ways = self.flow.timeouts if way == "on_timeout" else self.flow.turned_away
                ways[station["name"] or ""].add(self.destination((*key, way), station[way]))
        if not sound:
            self.flow.blocking.discard(station["name"])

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

    def routes(self, key: Key, written: Any, origin: str | None, silent_into: set[str]) -> set[str | None]:
        """Check a `next`, and return where it leads."""
        routes = as_routes(written)
        if routes is None or None in routes:
            return {None}
        self.shares(key, routes)
        ends = [self.destination((*key, index, "to"), route["to"]) for index, route in enumerate(routes)]
        for index, (route, end) in enumerate(zip(routes, ends, strict=True)):
            if end and origin and (event := route_event(route, origin, silent_into)):
                self.event((*key, index), event, f"going to `{end}`")
        return set(ends)

    def shares(self, key: Key, routes: list[Json]) -> None:
        total: float | None = 0.0
        for index, route in enumerate(routes):
            if "p" in route:
                p = self.numbers.value((*key, index, "p"), route["p"], "`p`", number_checks.PROBABILITY)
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
