"""What a model must mean. The checks run on whatever is sound, so that all problems come together."""

from collections.abc import Mapping
from pathlib import Path

from simreel.model import number_checks
from simreel.model.clock_checks import ClockChecks
from simreel.model.flow_checks import Flow
from simreel.model.names import KINDS_OF_PLACE, ItemType, Names
from simreel.model.resource_checks import ResourceChecks
from simreel.model.route_checks import CheckedRoute, RouteChecks
from simreel.model.state_checks import Reach
from simreel.model.table_validation import Key, shown
from simreel.model.timetables import Timetable, on_one_clock
from simreel.model.toml_document import Document
from simreel.portable.clock_text import ClockFace, ClockStart
from simreel.portable.errors import InputError, suggestion
from simreel.portable.spec import Json

_MOST_PLACES = 1000
_MOST_SOURCES = 100
_MOST_PAIRS = 10_000
_KINDS_OF_ARRIVAL = ("every", "rates", "at", "initial")
_LIMITS = {"when_full": "queue_limit", "on_timeout": "patience", "on_max_visits": "max_visits"}
"""Each key that says where an item goes instead, with the limit that sends it there."""


def check(
    document: Document, data: Json, params: Mapping[str, float | None] | None, start: ClockStart | None
) -> None:
    """Complain to `document`. In `data`, None stands for a value that is already known to be wrong.

    Each time on the clock in `data` becomes a number, counted from `start`.
    """
    if not _is_too_large(document, data):
        _Checks(document, data, params).run(start)


def _is_too_large(document: Document, data: Json) -> bool:
    places = sum(len(data.get(kind) or []) for kind in (*KINDS_OF_PLACE, "variables"))
    sources = sum(len((source or {}).get("classes") or [None]) for source in data.get("source") or [])
    what = "sources" if sources == len(data.get("source") or []) else "sources and classes"
    for kind, count, most in (
        ("places", places, _MOST_PLACES),
        (what, sources, _MOST_SOURCES),
        ("pairs of a source or class and a station", sources * len(data.get("station") or []), _MOST_PAIRS),
    ):
        if count > most:
            document.complain((), "limit", f"a model has at most {most} {kind}, and this has {count}", count)
            return True
    return False


class _Checks:
    def __init__(self, document: Document, data: Json, params: Mapping[str, float | None] | None) -> None:
        self.document = document
        self.data = data
        self.params = params
        self.complain = document.complain
        self.names = Names(document, data)
        self.numbers = number_checks.Numbers(document, params, self.names)
        self.flow = Flow()
        self.routes = RouteChecks(document, self.names, self.numbers, self.flow)
        self.resources = ResourceChecks(document, self.names, self.numbers)
        self.time_unit = data.get("time_unit") or "min"
        self.clock = ClockFace(self.time_unit, 0)
        self.timetables: dict[tuple[str, str], Timetable] = {}
        self.timetable_keys: dict[tuple[str, str], Key] = {}

    def run(self, start: ClockStart | None) -> None:
        names = self.names
        horizon = self.numbers.key((), self.data, "horizon", number_checks.HORIZON)
        clock = self.clock = ClockFace(self.time_unit, horizon or 0, start)
        clock_checks = ClockChecks(self.document, self.numbers, clock)
        self.numbers.assignments(("variables",), self.data.get("variables"), "parameters")
        for key, pool in names.places("resource", "station"):
            size_key = "units" if key[0] == "resource" else "servers"
            if isinstance(pool.get(size_key), dict):
                clock_checks.shifts((*key, size_key), pool[size_key])
            self.resources.pool(key, pool, size_key)
        for key, pool in names.places("resource", "station"):
            self.resources.failures(key, pool)
        for key, source in names.places("source"):
            clock_checks.source(key, source)
            self.source(key, source)
        self.place_timetables()
        for key, station in names.places("station"):
            self.station(key, station)
        self.numbers.state.check_assigned_names(self.params or ())
        self.resources.releases(self.flow)
        for name, part, problem in self.flow.problems():
            self.complain(
                (*names.keys[name], part), problem.kind, problem.message, problem.value or name, problem.hint
            )

    def source(self, key: Key, source: Json) -> None:
        self.arrivals(key, source)
        self.numbers.key(key, source, "priority", number_checks.WHOLE)
        self.numbers.assignments((*key, "set"), source.get("set"), "item")
        classes = source.get("classes") or {}
        shares = [
            self.numbers.key((*key, "classes"), classes, name, number_checks.PROBABILITY) for name in classes
        ]
        if (
            shares
            and None not in shares
            and abs((total := sum(filter(None, shares))) - 1) > number_checks.TOLERANCE
        ):
            self.complain(
                (*key, "classes"), "bad_value", f"the classes' shares total {shown(total)}, not 1", total
            )
        routes = self.routes.routes((*key, "next"), source["name"], source["next"], "item")
        for name in classes or [None]:
            item_type = ItemType(source["name"], name)
            self.flow.entries[item_type] = self.routes.ends_for(routes, item_type)

    def arrivals(self, key: Key, source: Json) -> None:
        kinds = [kind for kind in _KINDS_OF_ARRIVAL if kind in source]
        if len(kinds) != 1 and None not in source.values():
            message = "a source needs one of `every`, `rates`, `at` and `initial`"
            if kinds:
                message = f"a source has either `{kinds[0]}` or `{kinds[1]}`, and not both"
            self.complain(key, "conflict" if kinds else "missing", message, source["name"])
        if "at" in source or "initial" in source:
            self.flow.closed_sources.add(source["name"])
        self.numbers.lasting_time((*key, "every"), source.get("every"), "the gap between arrivals")
        if source.get("rates"):
            self.numbers.rates((*key, "rates"), source["rates"])
        if isinstance(source.get("at"), dict):
            self.timetable((*key, "at"), source["at"])
        elif source.get("at"):
            self.numbers.times((*key, "at"), source["at"], "a time")
        self.numbers.key(key, source, "initial", number_checks.ITEMS_AT_ONCE)
        self.numbers.key(key, source, "first", number_checks.TIME)
        if "first" in source and kinds and "every" not in kinds:
            self.complain((*key, "first"), "conflict", "`first` means nothing without `every`", "first")
        self.numbers.key(key, source, "until", number_checks.TIME)
        self.numbers.key(key, source, "limit", number_checks.COUNT_OR_NONE)
        if isinstance(source.get("group"), dict):
            self.numbers.lasting_time((*key, "group"), source["group"], "a group")
        else:
            self.numbers.key(key, source, "group", number_checks.ITEMS_AT_ONCE, "run")

    def timetable(self, key: Key, at: Json) -> None:
        column = (at["file"], at["column"])
        if None in column or column in self.document.columns or column in self.timetables:
            return
        path = Path(self.document.name).parent / at["file"].replace("\\", "/")
        try:
            from simreel.model.timetable_files import read_timetable

            self.timetables[column] = read_timetable(path, at["column"], self.clock)
            self.timetable_keys[column] = key
        except InputError as error:
            self.document.complain_of(key, error)

    def place_timetables(self) -> None:
        for column, times in on_one_clock(self.timetables, self.clock).items():
            first, cycle = self.timetables[column].first, self.timetables[column].cycle
            if times and times[0] < 0:
                message = f"the first time in {column[0]}, `{first}`, is before the model's `start`"
                hint = "make `start` earlier; a time of day on the next day is written like 24:30"
                self.complain(self.timetable_keys[column], "bad_value", message, first, hint)
            elif cycle and times[0] + cycle < self.clock.end and not self.data.get("stop"):
                message = f"`{first}` in {column[0]} comes round again in this run, and is not repeated"
                hint = "give each arrival a row, with its date or its day's number in a column `Day`"
                self.complain(self.timetable_keys[column], "ambiguous", message, first, hint)
            else:
                self.document.columns[column] = times

    def station(self, key: Key, station: Json) -> None:
        is_sound = None not in station.values()
        if is_sound and station.keys().isdisjoint(("servers", "needs", "seize")):
            hint = 'write a number or "unlimited", or what it `needs`'
            self.complain(key, "missing", "`servers` is missing", "servers", hint)
        reach: Reach = "batch" if "batch" in station else "item"
        self.resources.station(key, station, self.batch(key, station))
        self.numbers.key(key, station, "order", number_checks.ANY, "item")
        if self.numbers.key(key, station, "wait_until", number_checks.ANY, "item") is not None:
            condition = self.numbers.tree(key, station["wait_until"])
            self.numbers.state.check_foreseeable((*key, "wait_until"), condition)
        for part in ("on_start", "on_end"):
            self.numbers.assignments((*key, part), station.get(part), reach)
        self.limits(key, station)
        self.work(key, station, reach)
        if station.get("join") and station["name"]:
            self.flow.joins.append(station["name"])
        if is_sound and "queue_limit" in station and "when_full" not in station:
            self.flow.blocking.add(station["name"])

    def batch(self, key: Key, station: Json) -> float:
        """Return the fewest items that a service starts with."""
        batch = station.get("batch") or {}
        size = self.numbers.key((*key, "batch"), batch, "size", number_checks.COUNT) or 1
        self.numbers.key((*key, "batch"), batch, "max_wait", number_checks.TIME)
        limit = self.numbers.key(key, station, "queue_limit", number_checks.COUNT_OR_NONE)
        least = 1 if "max_wait" in batch else size
        if limit is not None and limit + 1 < least:
            message = f"a batch of {shown(size)} could never gather in a queue of {shown(limit)}"
            self.complain(
                (*key, "queue_limit"), "conflict", message, limit, "raise it, or give the batch a `max_wait`"
            )
        return least

    def work(self, key: Key, station: Json, reach: Reach) -> None:
        """Check each `service`, `next` and `priority`, and add where each type of item can go to the flow."""
        tables: dict[tuple[str, ...], Json] = {(): station}
        for part, choices in (("by_source", self.names.of_kinds("source")), ("by_class", self.names.classes)):
            for name, work in (station.get(part) or {}).items():
                tables[part, name] = work if work is not None else {"service": None, "next": None}
                if name not in choices and self.names.are_all_known:
                    what = part.removeprefix("by_")
                    hint = suggestion(name, choices) if choices else "give a source some `classes`"
                    self.complain(
                        (*key, part, name), "unknown_name", f"there is no {what} `{name}`", name, hint
                    )
        routes: dict[tuple[str, ...], list[CheckedRoute]] = {}
        for path, table in tables.items():
            self.numbers.distribution((*key, *path, "service"), table.get("service"), reach)
            self.numbers.key((*key, *path), table, "priority", number_checks.WHOLE)
            if "next" in table:
                routes[path] = self.routes.routes(
                    (*key, *path, "next"), station["name"], table["next"], reach
                )
        absent = [part for part in ("service", "next") if not any(part in table for table in tables.values())]
        if None not in station.values():
            for part in absent:
                self.complain(key, "missing", f"`{part}` is missing", part)
        for item_type in self.flow.entries if station["name"] else ():
            paths = [("by_class", item_type.class_name or ""), ("by_source", item_type.source), ()]
            own = next((routes[path] for path in paths if path in routes), [CheckedRoute({None})])
            self.flow.routes[item_type][station["name"]] = self.routes.ends_for(own, item_type)
            for part in ("next", "service"):
                if not absent and not any(part in tables.get(path, ()) for path in paths):
                    self.flow.not_given[station["name"], item_type] = part

    def limits(self, key: Key, station: Json) -> None:
        self.numbers.key(key, station, "max_visits", number_checks.COUNT)
        self.numbers.distribution((*key, "patience"), station.get("patience"), "item")
        is_sound = None not in station.values()
        never_waits = station.get("servers") == "unlimited" and station.keys().isdisjoint(
            ("needs", "seize", "wait_until", "batch")
        )
        for limit in ("queue_limit", "patience", "order"):
            if limit in station and never_waits:
                message = f"nothing waits at an unlimited station, so `{limit}` cannot apply"
                self.complain((*key, limit), "conflict", message, limit)
        needs_a_way = ("on_max_visits",) if never_waits else ("on_max_visits", "on_timeout")
        for way, limit in _LIMITS.items():
            if way in station and limit not in station and is_sound:
                self.complain((*key, way), "missing", f"`{way}` means nothing without `{limit}`", limit)
            elif limit in station and way not in station and way in needs_a_way and is_sound:
                message = f"`{limit}` needs `{way}`, to say where the item goes"
                self.complain((*key, limit), "missing", message, way)
            if way in station:
                ways = self.flow.reneging if way == "on_timeout" else self.flow.turned_away
                ways[station["name"] or ""].add(self.routes.destination((*key, way), station[way]))
        if "on_crash" in station:
            destination = self.routes.destination((*key, "on_crash"), station["on_crash"])
            self.flow.reneging[station["name"] or ""].add(destination)
            if station.get("servers", "unlimited") == "unlimited" or "batch" in station:
                message = "`on_crash` is for a station with a number of `servers`, and no `batch`"
                self.complain((*key, "on_crash"), "conflict", message, "on_crash")
