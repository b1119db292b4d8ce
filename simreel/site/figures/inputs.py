"""`::: inputs`: what went into the runs, with units and sources, as the STRESS-DES guideline asks."""

from collections.abc import Iterator
from typing import Any, ClassVar

from typing_extensions import override

from simreel.model import Model
from simreel.model.expressions import evaluate
from simreel.model.header_form import parameters_in, tree_of
from simreel.model.subject import default_label
from simreel.portable import wording
from simreel.portable.clock_text import ClockFace
from simreel.portable.spec import Json
from simreel.portable.trace.notebooks import SCRIPT_SUFFIXES
from simreel.site.context import Site
from simreel.site.figures.base import Drawing, Figure
from simreel.site.figures.expression_words import in_words
from simreel.site.figures.measured import span_words
from simreel.site.pages.markdown_twin import table
from simreel.site.runs.results import Results

_DISTRIBUTIONS = {
    "fixed": "{0}",
    "exponential": "exponential, mean {0}",
    "uniform": "uniform, {0} to {1}",
    "triangular": "triangular, {0} to {2}, most often {1}",
    "normal": "normal, mean {0}, sd {1}",
    "lognormal": "lognormal, mean {0}, sd {1}",
    "gamma": "gamma, mean {0}, sd {1}",
}
_RULES = {
    ("preempt", "resume"): "more urgent work displaces less urgent, which later goes on",
    ("preempt", "restart"): "more urgent work displaces less urgent, which later begins again",
    ("off_shift", "pause"): "work pauses when its shift ends",
    ("join", "all"): "joins parallel branches when the last comes",
    ("join", "first"): "joins parallel branches when the first comes",
}
_HOLDS = {"needs": "needs", "seize": "takes and keeps", "release": "gives back"}
_DETOURS = {
    "when_full": "when full",
    "on_timeout": "on giving up",
    "on_max_visits": "after too many visits",
    "on_crash": "on a crash",
}


class Inputs(Figure):
    """Tables of the parameters, of the process and of the run."""

    suffixes: ClassVar[tuple[str, ...]] = (".toml", *SCRIPT_SUFFIXES, ".json")

    @override
    def draw(self, results: Results, site: Site) -> Drawing:
        model, shown = results.model, results.model.presentation
        params = [
            [
                shown.param_label(name),
                shown.param_value(name, value),
                shown.params.get(name, {}).get("source") or "Not stated",
            ]
            for name, value in model.params.items()
        ]
        parts = [(["Parameter", "Value", "Source"], params)]
        if isinstance(model, Model):
            clock = site.scenery(results).clock(results.log, results.log.catalog.horizon)
            parts.append((["Process", "As modelled", "Set by"], list(_Process(model, clock).rows())))
        parts.append((["Measured", "As", ""], list(_goals(results))))
        parts.append((["Run", "Is", ""], list(_run(results, site))))
        parts = [(headings, rows) for headings, rows in parts if rows]
        return Drawing({"parts": parts}, {}, "\n\n".join(["The inputs.", *(table(*part) for part in parts)]))


def _goals(results: Results) -> Iterator[list[str]]:
    model = results.model
    for name, target in model.goals.targets.items():
        within = wording.duration(evaluate(target.within, model.params), results.log.catalog.time_unit)
        share = f", for {wording.exact(100 * target.share)}%" if target.share else ""
        yield [
            target.label or default_label(name),
            f"{span_words(target.span, model)} within {within}{share}",
            "",
        ]
    for name, measure in model.goals.measures.items():
        yield [
            measure.label or default_label(name),
            measure.text + (f", in {measure.unit}" if measure.unit else ""),
            "",
        ]


def _run(results: Results, site: Site) -> Iterator[list[str]]:
    log = results.log
    clock = site.scenery(results).clock(log, log.catalog.horizon)
    start = f", from {clock.text(0)}" if clock.start else ""
    yield ["Length", wording.readable_duration(log.catalog.horizon, log.catalog.time_unit) + start, ""]
    if results.kind == "model file":
        ends = (
            "when it is empty, or at that length" if "stop" in results.model_file.form else "at that length"
        )
        yield ["Start and end", f"It starts with every queue empty, and ends {ends}", ""]
    else:
        counts = f"{log.stats.arrived:,}, of which {log.stats.in_system:,} are unfinished"
        yield [wording.capitalised(results.model.presentation.item.many), counts, ""]
    yield ["File", results.model.title if results.kind != "model file" else f"{results.name}.toml", ""]


class _Process:
    """A model's arrivals, times and staff in words."""

    def __init__(self, model: Model, clock: ClockFace) -> None:
        self._model, self._clock = model, clock
        self._unit = model.form["time_unit"].replace("day", "days")
        self._which_way = " (the lowest goes first, and 0 is usual)"

    def rows(self) -> Iterator[list[str]]:
        describers = {"source": self._source, "resource": self._resource, "station": self._station}
        for kind, describe in describers.items():
            for place in self._model.form.get(kind, ()):
                used, label = parameters_in({kind: [place]}), self._model.labels[place["name"]]
                params = (
                    self._model.presentation.param_label(name).removeprefix(f"{label}: ")
                    for name in self._model.params
                    if name in used
                )
                words = wording.capitalised("; ".join(filter(None, describe(place))))
                yield [label, words, ", ".join(params)]
        for place in self._model.form.get("exit", ()):
            if place.get("lost"):
                yield [self._model.labels[place["name"]], "An exit; those who take it count as lost", ""]
        for variable in self._model.form.get("variables", ()):
            yield [self._model.labels[variable["name"]], f"Starts at {self._number(variable['value'])}", ""]

    def _value(self, written: Any) -> float:
        return evaluate(tree_of(written), self._model.params)

    def _number(self, written: Any) -> str:
        words = in_words(written, self._model)
        return f"({words})" if " " in words else words

    def _moment(self, written: Any) -> str:
        if self._clock.start:
            return self._clock.text(self._value(written))
        return f"{self._number(written)} {self._unit}"

    def _time(self, distribution: Json) -> str:
        return self._drawn(distribution, f" {self._unit}")

    def _drawn(self, distribution: Json, unit: str) -> str:
        [(kind, written)] = distribution.items()
        values = [*map(self._number, written if isinstance(written, list) else [written])]
        if kind == "empirical":
            return f"one of {len(values):,} listed values"
        if kind == "weibull":
            return f"Weibull, shape {values[0]}, scale {values[1]}{unit}"
        return _DISTRIBUTIONS[kind].format(*(value + unit for value in values))

    def _units(self, written: Any) -> str:
        if isinstance(written, dict) and "shifts" in written:
            cycle = self._value(written["cycle"]) if "cycle" in written else None
            pairs = written["shifts"]
            # The shift at the start of the run may be only the rest of the last one.
            if cycle and len(pairs) > 2 and pairs[0][1] == pairs[-1][1]:
                pairs = pairs[1:]
            shifts = (
                f"{self._number(units)} from {self._clock.shift_start(self._value(start), cycle)}"
                for start, units in pairs
            )
            repeats = f", repeating every {wording.duration(cycle, self._clock.unit)}" if cycle else ""
            return wording.listed(shifts) + repeats
        return "unlimited" if written == "unlimited" else self._number(written)

    def _source(self, source: Json) -> Iterator[str]:
        if "every" in source:
            yield f"gap between arrivals: {self._time(source['every'])}"
        if rates := source.get("rates"):
            counts = ", ".join(map(self._number, rates["arrivals"][:24])) + (
                "…" if len(rates["arrivals"]) > 24 else ""
            )
            scale = f", times {self._number(rates.get('scale', 1))}".removesuffix(", times 1")
            step = f"{self._number(rates['step'])} {self._unit}"
            gaps = f", and gaps with a spread of {self._number(rates['spread'])}" if "spread" in rates else ""
            yield f"at random, with means of {counts} in each {step}{scale}{gaps}"
        if "at" in source:
            yield f"a timetable of {len(source['at']):,} arrivals"
        if "initial" in source:
            yield f"{self._number(source['initial'])} at the start"
        yield f"the first at {self._moment(source['first'])}" if "first" in source else ""
        yield f"until {self._moment(source['until'])}" if "until" in source else ""
        yield f"at most {self._number(source['limit'])}" if "limit" in source else ""
        yield f"group size: {self._drawn(source['group'], '')}" if "group" in source else ""
        shares = (f"{each['name']} {self._number(each['value'])}" for each in source.get("classes", ()))
        yield f"shares of classes: {wording.listed(shares)}" if "classes" in source else ""
        for each in source.get("set", ()):
            yield f"{each['name']}: {self._drawn(each['value'], '')}"
        yield self._priority(source) if "priority" in source else ""
        yield self._routes(source)

    def _needs(self, needs: list[Json]) -> str:
        def words(need: Json) -> str:
            names = " or ".join(self._model.labels[name] for name in need.get("any") or [need["resource"]])
            return f"{self._number(need['units'])} of {names}" if "units" in need else names

        return wording.listed(map(words, needs))

    def _pool(self, place: Json) -> Iterator[str]:
        """Yield the rules that a resource and a station may both have."""
        if failures := place.get("failures"):
            repair = f", and a repair needs {self._needs(failures['needs'])}" if "needs" in failures else ""
            yield f"up for {self._time(failures['up'])}, down for {self._time(failures['down'])}{repair}"
        yield from (words for (key, value), words in _RULES.items() if place.get(key) == value)

    def _priority(self, table: Json) -> str:
        # Only the first needs to say which way priorities go.
        which_way, self._which_way = self._which_way, ""
        return f"priority {self._number(table['priority'])}{which_way}"

    def _resource(self, resource: Json) -> Iterator[str]:
        yield f"shared: {self._units(resource['units'])}"
        yield from self._pool(resource)

    def _station(self, station: Json) -> Iterator[str]:
        labels, nouns = self._model.labels, self._model.presentation.servers
        noun = nouns.get(station["name"]) or nouns.get("")
        special = [
            (labels.get(name, name), own)
            for key in ("by_source", "by_class")
            for name, own in station.get(key, {}).items()
        ]
        if station["servers"] != "unlimited":
            yield f"{noun.many if noun else 'servers'}: {self._units(station['servers'])}"
        yield from (f"{verb} {self._needs(station[key])}" for key, verb in _HOLDS.items() if key in station)
        yield f"service: {self._time(station['service'])}" if "service" in station else ""
        yield from (f"for {name}: {self._time(own['service'])}" for name, own in special if "service" in own)
        if batch := station.get("batch"):
            sooner = (
                f", or fewer after {self._number(batch['max_wait'])} {self._unit}"
                if "max_wait" in batch
                else ""
            )
            yield f"batches of {self._number(batch['size'])}{sooner}"
        yield f"room for {self._number(station['queue_limit'])} to wait" if "queue_limit" in station else ""
        yield f"patience: {self._time(station['patience'])}" if "patience" in station else ""
        yield f"visits: at most {self._number(station['max_visits'])}" if "max_visits" in station else ""
        yield from self._pool(station)
        yield self._priority(station) if "priority" in station else ""
        yield from (f"for {name}, {self._priority(own)}" for name, own in special if "priority" in own)
        if "wait_until" in station:
            yield f"starts only when {in_words(station['wait_until'], self._model)}"
        yield f"served by lowest {self._number(station['order'])}" if "order" in station else ""
        for key, when in (("on_start", "starting"), ("on_end", "ending")):
            for each in station.get(key, ()):
                yield f"on {when}, {each['name']} becomes {self._drawn(each['value'], '')}"
        for key, words in _DETOURS.items():
            yield f"{words}, to {labels[station[key]]}" if key in station else ""
        yield self._routes(station)
        yield from (f"for {name}, {self._routes(own)}" for name, own in special if "next" in own)

    def _routes(self, place: Json) -> str:
        labels = self._model.labels

        def words(route: Json) -> str:
            where = labels[route["to"]] if "to" in route else ""
            if "fork" in route:
                where = f"{wording.listed(labels[name] for name in route['fork'])} side by side"
            where += (
                f"the emptiest of {wording.listed(labels[name] for name in route['shortest'])}"
                if "shortest" in route
                else ""
            )
            if "p" in route:
                return f"{where} (share {self._number(route['p'])})"
            return f"{where} (if {in_words(route['when'], self._model)})" if "when" in route else where

        return f"then {' or '.join(map(words, place['next']))}" if place.get("next") else ""
