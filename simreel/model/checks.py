"""What a model must mean. The checks run on whatever is sound, so that all problems come together."""

from collections.abc import Iterator, Mapping
from typing import Any

from simreel.model import number_checks
from simreel.model.flow_checks import Flow
from simreel.model.schema import as_routes
from simreel.model.table_validation import Key, shown
from simreel.model.toml_document import Document
from simreel.portable.errors import suggestion
from simreel.portable.spec import Json

_TOLERANCE = 1e-9
_MOST_PLACES = 1000
_MOST_SOURCES = 100
_MOST_PAIRS = 10_000
_LIMITS = {"when_full": "queue_limit", "on_timeout": "patience", "on_max_visits": "max_visits"}
"""Each key that says where an item goes instead, with the limit that sends it there."""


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
        self.flow = Flow()
        tables = [data.get(kind, []) or [None] for kind in ("source", "exit")] + [data.get("station") or []]
        # While a place has no readable name, a name that seems unknown may be that one's.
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
        self.flow.blocking = {
            station["name"]
            for _, station in self.places("station")
            if station["name"] and "queue_limit" in station and "when_full" not in station
        }
        for key, source in self.places("source"):
            self.source(key, source)
        for key, station in self.places("station"):
            self.station(key, station)
        for name, part, problem in self.flow.problems():
            self.complain(
                (*self.named[name], part), problem.kind, problem.message, problem.value or name, problem.hint
            )

    def is_too_large(self) -> bool:
        sources, stations, exits = (len(self.data.get(kind) or []) for kind in ("source", "station", "exit"))
        for what, count, most in (
            ("places", sources + stations + exits, _MOST_PLACES),
            ("sources", sources, _MOST_SOURCES),
            ("pairs of a source and a station", sources * stations, _MOST_PAIRS),
        ):
            if count > most:
                self.complain((), "limit", f"a model has at most {most} {what}, and this has {count}", count)
                return True
        return False

    def name(self, key: Key, name: str | None) -> None:
        if not name:
            return
        first = self.named.setdefault(name, key)
        if first != key:
            message = f"`{name}` already names the {first[0]} on line {self.line(first)}"
            self.complain((*key, "name"), "conflict", message, name)

    def source(self, key: Key, source: Json) -> None:
        gap = self.numbers.distribution((*key, "every"), source.get("every"))
        if gap is not None and not any(gap):
            self.complain(
                (*key, "every"), "bad_value", "the gap between arrivals must have a mean above 0", 0
            )
        if source.get("rates"):
            self.numbers.rates((*key, "rates"), source["rates"])
        if ("every" in source) == ("rates" in source) and None not in source.values():
            message = "a source needs either `every` or `rates`, and not both"
            self.complain(key, "conflict" if "every" in source else "missing", message, source["name"])
        self.numbers.key(key, source, "priority", number_checks.WHOLE)
        self.flow.entries[source["name"]] = self.routes((*key, "next"), source["next"])

    def station(self, key: Key, station: Json) -> None:
        if isinstance(station["servers"], dict):
            self.numbers.shifts((*key, "servers"), station["servers"])
        elif station["servers"] != "unlimited":
            self.numbers.key(key, station, "servers", number_checks.COUNT)
        self.numbers.distribution((*key, "service"), station["service"])
        self.limits(key, station)
        sources = self.flow.entries
        ends = dict.fromkeys(sources, self.routes((*key, "next"), station["next"]))
        for source, work in (station.get("by_source") or {}).items():
            work_key = (*key, "by_source", source)
            if source not in sources and self.all_named:
                hint = suggestion(source, sources)
                self.complain(work_key, "unknown_name", f"there is no source `{source}`", source, hint)
            if work:
                self.numbers.distribution((*work_key, "service"), work.get("service") or None)
            if work and "next" in work:
                ends[source] = self.routes((*work_key, "next"), work["next"])
        if station["name"]:
            for source in sources:
                self.flow.routes[source][station["name"]] = ends[source]

    def limits(self, key: Key, station: Json) -> None:
        self.numbers.key(key, station, "queue_limit", number_checks.COUNT_OR_NONE)
        self.numbers.key(key, station, "max_visits", number_checks.COUNT)
        self.numbers.distribution((*key, "patience"), station.get("patience"))
        is_sound = None not in station.values()
        for way, limit in _LIMITS.items():
            if limit in station and station["servers"] == "unlimited" and limit != "max_visits":
                message = f"nothing waits at an unlimited station, so `{limit}` cannot apply"
                self.complain((*key, limit), "conflict", message, limit)
            elif way in station and limit not in station and is_sound:
                self.complain((*key, way), "missing", f"`{way}` means nothing without `{limit}`", limit)
            elif limit in station and way not in station and way != "when_full" and is_sound:
                self.complain(
                    (*key, limit), "missing", f"`{limit}` needs `{way}`, to say where the item goes", way
                )
            if way in station:
                ways = self.flow.reneging if way == "on_timeout" else self.flow.turned_away
                ways[station["name"] or ""].add(self.destination((*key, way), station[way]))
        if not is_sound:
            self.flow.blocking.discard(station["name"])

    def destination(self, key: Key, name: str | None) -> str | None:
        """Return `name` if an item can go there."""
        if name is None or (name in self.named and self.named[name][0] != "source"):
            return name
        if name in self.named:
            self.complain(
                key, "bad_value", f"`{name}` is a source", name, "an item can go only to a station or an exit"
            )
        elif self.all_named:
            choices = [choice for choice, (kind, _) in self.named.items() if kind != "source"]
            self.complain(
                key, "unknown_name", f"there is no station or exit `{name}`", name, suggestion(name, choices)
            )
        return None

    def routes(self, key: Key, written: Any) -> set[str | None]:
        """Check a `next`, and return where it leads."""
        routes = as_routes(written)
        if routes is None or None in routes:
            return {None}
        self.shares(key, routes)
        return {self.destination((*key, index, "to"), route["to"]) for index, route in enumerate(routes)}

    def shares(self, key: Key, routes: list[Json]) -> None:
        total: float | None = 0.0
        for index, route in enumerate(routes):
            if "p" in route:
                share = self.numbers.value((*key, index, "p"), route["p"], "`p`", number_checks.PROBABILITY)
                total = None if share is None or total is None else total + share
            elif index < len(routes) - 1:
                if None not in route.values():
                    self.complain(
                        (*key, index), "missing", "`p` is missing", "p", "only the last route may omit it"
                    )
                total = None
        if total is None:
            return
        if total - 1 > _TOLERANCE:
            self.complain(
                key, "bad_value", f"the routes' `p` total {shown(total)}, which is more than 1", total
            )
        elif 1 - total > _TOLERANCE and "p" in routes[-1]:
            hint = "omit the last `p` and that route takes the remainder"
            self.complain(key, "bad_value", f"the routes' `p` total {shown(total)}, not 1", total, hint)
