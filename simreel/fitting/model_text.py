"""Writing what was found as a model file that a person can read and edit."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta
from math import ceil

from simreel.fitting.arrivals import Arrivals, RateTable
from simreel.fitting.calendar_text import arrival_lines, days_in_cycle, staffing_lines
from simreel.fitting.findings import Findings
from simreel.fitting.keeping import release_of
from simreel.fitting.places import Place, Places
from simreel.fitting.pools import Pool
from simreel.fitting.routes import Node
from simreel.fitting.toml_text import Names, comment, distribution_lines, number, quoted
from simreel.model.subject import default_label
from simreel.portable.trace.log_assembly import slug
from simreel.portable.wording import capitalised, listed


@dataclass
class Setting:
    """What a model's file says beyond its places."""

    title: str
    has_cases: bool
    """Whether its items are the cases of a table."""
    length: float
    """For how long a run should go on, from the log's time 0."""
    last_arrival: float | None
    """It is given if the log is of one run, whose arrivals stopped."""
    fitted: tuple[str, float] | None
    """The log's digest and the time up to which it was used, if the rest was kept aside."""


class ModelText:
    """The lines of a fitted model."""

    def __init__(self, found: Findings, arrivals: Mapping[str, Arrivals], setting: Setting) -> None:
        self._found, self._arrivals, self._setting = found, arrivals, setting
        self._labels = found.history.labels
        self._names = names = Names(self._labels)
        self._changeover_names: dict[str, tuple[str, str]] = {}
        self._places = Places(found, (Node("source", name) for name in arrivals), names)
        self.stations = [
            str(node.key) for node, is_delay in self._places.all if node.kind == "station" and not is_delay
        ]
        """Those of the log that it has."""
        pools = dict.fromkeys(pool for name in self.stations for pool in found.stations[name].pools)
        roles = Counter(pool.role for pool in pools)
        self._pool_labels = {pool: self._pool_label(pool, roles[pool.role] == 1) for pool in pools}
        self.params = {
            pool: names.new(label.replace(":", ""), "staff") for pool, label in self._pool_labels.items()
        }
        """The name of each pool's parameter, which a shared pool has too."""

    def _pool_label(self, pool: Pool, has_own_role: bool) -> str:
        """No person's own name is used."""
        if pool.role and has_own_role and slug(pool.role).lower() not in map(str.lower, self._labels):
            return capitalised(pool.role.replace("_", " "))
        return f"{capitalised(self._labels[pool.stations[0]])}: {'staff' if pool.staff else 'servers'}"

    def _is_a_resource(self, pool: Pool) -> bool:
        """Otherwise it is simply its one station's servers."""
        [station, *others] = pool.stations
        is_shared = others or self._found.stations[station].pools[1:] or self._found.pools[pool].changeover
        return bool(is_shared) or station in self._found.keepers

    def lines(self, is_trusted: bool = True) -> Iterator[str]:
        """Yield all but the opening comment."""
        yield from self._top()
        if not is_trusted:
            yield from [
                "# While this is here, every study and page of the model has a warning.",
                "fitted.trusted = false",
            ]
        yield from ["", "[params]", 'demand = { value = 1, label = "Demand", unit = "%" }']
        for pool, name in self.params.items():
            size, label = self._found.pools[pool].staffing.size, quoted(self._pool_labels[pool])
            yield f"{name} = {{ value = {size}, label = {label} }}"
        for kind in ("source", "resource", "station", "exit"):
            if kind == "resource":
                yield from (
                    line for pool in self.params if self._is_a_resource(pool) for line in self._resource(pool)
                )
            for place in self._places.all:
                if kind == (
                    place.node.kind
                    if place.node.kind in ("source", "exit") and not place.is_delay
                    else "station"
                ):
                    name, label = self._places.name(place), self._places.label(place)
                    yield from ["", f"[[{kind}]]", f'name = "{name}"']
                    yield from (
                        [f"label = {quoted(label)}"] if capitalised(label) != default_label(name) else ()
                    )
                    yield from self._keys(place)

    def _top(self) -> Iterator[str]:
        week, setting = self._found.week, self._setting
        periods = [
            each.timing.period for each in self._arrivals.values() if isinstance(each.timing, RateTable)
        ]
        cycles = [days_in_cycle(self._found.pools[pool].staffing.levels) for pool in self.params]
        cycle = (
            24 * week.hour * max([0, *cycles, *({"day": 1, "week": 7}.get(period, 0) for period in periods)])
        )
        lead = -week.monday % cycle if cycle else 0
        yield f"title = {quoted(setting.title)}"
        yield f'time_unit = "{self._found.history.time_unit}"'
        horizon = ceil((lead + setting.length) / cycle - 0.01) * cycle if cycle else setting.length
        yield f"horizon = {number(horizon, 9 if cycle else 3)}"
        if setting.last_arrival is not None:
            yield 'stop = "empty"'
        if week.start:
            start = week.start - timedelta(hours=lead / week.hour, seconds=-0.5)
            yield f'start = "{start.isoformat(" ", "minutes")}"'
        elif week.first_hour:
            minutes = int((week.first_hour - lead / week.hour) * 60 + 0.01)
            yield f'start = "{minutes // 60:02}:{minutes % 60:02}"'
        if setting.has_cases:
            yield 'words.item = ["case", "cases"]'
        if setting.fitted:
            yield "# On the same log, `simreel validate` tests only what came after this."
            yield from [
                f'fitted.log = "{setting.fitted[0]}"',
                f"fitted.until = {number(setting.fitted[1], 7)}",
            ]

    def _staffing(self, pool: Pool, key: str) -> Iterator[str]:
        found = self._found.pools[pool]
        size, jobs = found.staffing.size, f"{len(found.jobs):,} jobs"
        if found.is_stated:
            evidence = "The log gives this number."
        elif pool.staff:
            work = listed(self._labels[station] for station in pool.stations)
            evidence = f"{len(pool.staff):,} {'people' if pool.staff[1:] else 'person'} did {jobs} of {work}"
            if size == len(pool.staff):
                evidence += "."
            else:
                evidence += f", with up to {size} " + (
                    "on duty." if size < len(pool.staff) else "in hand at once."
                )
        else:
            evidence = f"The log does not say who did the work. This is inferred from how {jobs} overlap."
        yield from comment(evidence)
        yield from staffing_lines(key, self.params[pool], found.staffing.levels, self._found.week)
        if away := found.absences:
            yield f"# Staff missed {away.share:.0%} of their usual days, in {away.number_seen} absences."
            up, down = number(away.between), number(away.length)
            yield f"failures = {{ up = {{ exponential = {up} }}, down = {{ fixed = {down} }} }}"
        if found.hours.pauses:
            yield from ["# Work in hand at closing time waits for the next opening.", 'off_shift = "pause"']

    def _resource(self, pool: Pool) -> Iterator[str]:
        yield from [
            "",
            "[[resource]]",
            f'name = "{self.params[pool]}"',
            f"label = {quoted(self._pool_labels[pool])}",
        ]
        yield from self._staffing(pool, "units")

    def _keys(self, place: Place) -> Iterator[str]:
        node = place.node
        if place in self._places.joins:
            yield 'join = "all"'
        if place.is_delay:
            yield "# No queue and no closing time explains this wait, so more staff do not shorten it."
            yield 'servers = "unlimited"'
            yield from distribution_lines("service", self._found.delays[node].length)
        elif node.kind == "exit":
            ends = [case.is_lost for case in self._found.history.cases if case.exit == node.key]
            yield from ["lost = true"] if 2 * sum(ends) > len(ends) else ()
            return
        elif node.kind == "source":
            yield from arrival_lines(self._arrivals[str(node.key)], self._found.week)
            if self._setting.last_arrival is not None:
                yield f"until = {number(self._setting.last_arrival)}"
        elif node.kind == "station":
            yield from self._station(str(node.key))
            yield from self._changeover(str(node.key))
        else:
            yield from ['servers = "unlimited"', "service = { fixed = 0 }"]
        yield from self._places.next_lines(place)

    def _changeover(self, name: str) -> Iterator[str]:
        """Yield the two stations by which a case goes on at once, while a copy keeps the server busy."""
        pools = self._found.stations[name].pools
        length = self._found.pools[pools[0]].changeover if pools else None
        if length is None or name in self._found.keepers or self._found.stations[name].batch:
            return
        if name not in self._changeover_names:
            new = self._names.new
            self._changeover_names[name] = (
                new(f"changeover {name}", "changeover"),
                new(f"{name} done", "done"),
            )
        changeover, done = self._changeover_names[name]
        yield "# Staff take a while after each case. It goes on at once, and a copy of it takes up that time."
        yield from [
            f'next = {{ fork = ["{changeover}", "{done}"] }}',
            "",
            "[[station]]",
            f'name = "{changeover}"',
        ]
        yield from [f"label = {quoted(f'{self._labels[name]}: changeover')}", f"needs = {self._need(name)}"]
        yield from ["priority = -1", *distribution_lines("service", length), f'next = "{done}"']
        yield from ["", "[[station]]", f'name = "{done}"', f"label = {quoted(f'{self._labels[name]}: done')}"]
        yield from ['join = "first"', 'servers = "unlimited"', "service = { fixed = 0 }"]

    def _need(self, station: str) -> str:
        names = [f'"{self.params[pool]}"' for pool in self._found.stations[station].pools]
        return f"{{ any = [{', '.join(names)}] }}" if names[1:] else names[0]

    def _station(self, name: str) -> Iterator[str]:
        found, station = self._found, self._found.stations[name]
        kept = next((each for each in found.keepers if release_of(each) == name), None)
        if not station.pools:
            if not kept and name not in found.stated_servers:
                yield "# Nothing was seen to wait for a server here."
            yield 'servers = "unlimited"'
            yield from [f"release = {self._need(kept)}"] if kept in self.stations and kept else ()
        elif name in found.keepers:
            yield from [
                "# A case keeps this while it goes on to the next stations.",
                f"seize = {self._need(name)}",
            ]
        elif self._is_a_resource(station.pools[0]):
            yield f"needs = {self._need(name)}"
        else:
            yield from self._staffing(station.pools[0], "servers")
        if station.batch:
            size, max_wait, count = station.batch
            yield f"# Cases started and ended together, in {count:,} batches."
            longest = "" if max_wait is None else f", max_wait = {number(max_wait)}"
            yield f"batch = {{ size = {size}{longest} }}"
        yield from distribution_lines("service", station.service)
        if name in found.queue_limits:
            limit, exit = found.queue_limits[name]
            yield "# Cases were turned away when this many were waiting."
            yield from [f"queue_limit = {limit}", f'when_full = "{exit}"']
        if station.patience and (onward := self._places.after_giving_up(Node("station", name))):
            yield from [*distribution_lines("patience", station.patience), f'on_timeout = "{onward}"']
