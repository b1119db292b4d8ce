"""`::: replayer`: a log, replayed."""

import json
from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import Discriminator, Field, Tag
from typing_extensions import override

from simreel._kernel.layout_types import Layouts
from simreel.log import Log
from simreel.log.deadlock import deadlock_problems
from simreel.log.suspicions import sentence
from simreel.model.clock_times import is_clock_time, read_clock_time, time_in_run
from simreel.model.warnings import model_warnings
from simreel.portable import wording
from simreel.portable.errors import InputError, list_choices
from simreel.portable.spec import Json
from simreel.portable.trace.notebooks import SCRIPT_SUFFIXES
from simreel.site.context import Site
from simreel.site.figures import run_chart
from simreel.site.figures.base import Drawing, EngineName, Figure
from simreel.site.figures.cautions import caution
from simreel.site.figures.stage import Moment, measure
from simreel.site.pages.markdown_twin import plain, table
from simreel.site.pages.page_types import ReplayerOptions
from simreel.site.pages.references import Origin, log_file
from simreel.site.runs.results import Results
from simreel.site.runtime.python_bundles import stated_size
from simreel.site.scenery import Scenery

_STILLS: tuple[Literal["wide", "tall"], ...] = ("wide", "tall")
_EAGER_BYTES = 15_000
"""A larger log waits until the reader scrolls or clicks, to keep the first load small."""


_Moment = Annotated[
    Annotated[float, Field(ge=0), Tag("[number]")] | Annotated[str, Tag("[clock]")],
    Discriminator(lambda value: "[clock]" if is_clock_time(value) else "[number]"),
]


class Replayer(Figure):
    """A stage with a clock, a scrubber and a chart of the queues."""

    suffixes = (".toml", *SCRIPT_SUFFIXES, ".json")

    engine: EngineName | None = None
    seed: int | None = None
    at: _Moment | None = None
    """The time of the still and of the first frame; by default a tenth of the way in."""

    @property
    def named_engine(self) -> str | None:
        """Its `engine`."""
        return self.engine

    @override
    def shows(self, origin: Origin, results: Results) -> bool:
        log = results.paths[results.path(self.engine)].logs.get(
            results.seed if self.seed is None else self.seed
        )
        return origin.sha256 in (None, log and log.sha256)

    @override
    def draw(self, results: Results, site: Site) -> Drawing:
        engine = results.path(self.engine)
        logs = results.paths[engine].logs
        seed = results.seed if self.seed is None else self.seed
        if seed not in logs:
            message = f"seed {seed} is not among the site's `seeds`"
            raise InputError(message, kind="bad_value", value=seed, hint=list_choices(map(str, logs)))
        log = logs[seed]
        # Another run of a script may have found other places.
        labels = {**log.catalog.labels, **results.model.labels}
        layouts = site.usual_layouts(results)
        if log.sha256 != results.log.sha256:
            layouts = site.layouts(results, log.header, log, None if log.catalog.is_recorded else layouts)
        horizon = log.catalog.horizon
        clock = site.scenery(results).clock(log, horizon)
        at = end_of(log) / 10 if self.at is None else self.at
        if isinstance(at, str):
            at = float(time_in_run(read_clock_time(at), clock))
        if at > horizon:
            message = f"`at` must be within the horizon of {wording.exact(horizon)}"
            raise InputError(
                message, kind="bad_value", value=self.at, hint=f"the run ends at {clock.text(horizon)}"
            )
        at = min(at, end_of(log))
        file = site.files[log_file(results.name, engine, seed)]
        site.opening_logs.add(file.path)
        engine_label = results.paths[engine].engine.label
        problems = model_warnings(results.model_file) if results.kind == "model file" else []
        problems += deadlock_problems(log.stats, labels.__getitem__, "The run ends in deadlock")
        problems = results.model.goals.unaccepted(problems)
        of_the_log = [*map(sentence, results.warnings)]
        warnings = [*(caution(problem, results.model) for problem in problems), *of_the_log]
        in_own_words = [*(problem.message for problem in problems), *of_the_log]
        extras = {"warnings": warnings, "python_size": _python_size(results, site), "title": results.title}
        is_eager = site.single_file or file.gzipped <= _EAGER_BYTES
        heading = f"A replay of {engine_label}{_seed(log, ', ')}, SHA-256 `{log.sha256}`."
        return Drawing(
            still(log, site.scenery(results), layouts, at, engine_label, site) | extras,
            ReplayerOptions(
                engine=engine, seed=seed, at=at, eager=is_eager, layouts=layouts, sha256=log.sha256
            ),
            "\n\n".join([heading, *map(plain, in_own_words), _station_table(log, labels)]),
        )


def _python_size(results: Results, site: Site) -> str:
    downloads = [
        site.download(path.engine, results)
        for path in results.paths.values()
        if path.engine.in_browser == "pyodide"
    ]
    return stated_size(max(downloads, key=lambda files: sum(file.gzipped for file in files), default=[]))


def _station_table(log: Log, labels: Mapping[str, str]) -> str:
    rows = (
        [
            labels[name],
            wording.percent(station.utilisation),
            wording.rounded(station.mean_wait),
            wording.rounded(station.queue_at_end),
        ]
        for name, station in log.stats.stations.items()
    )
    return table(["Station", "Utilisation", f"Mean wait ({log.stats.time_unit})", "Final queue"], rows)


def end_of(log: Log) -> float:
    """Return the time at which a log's clock ends. It needs some length, even if the run has none."""
    return log.stats.end if 0 < log.stats.end < log.stats.horizon else log.catalog.horizon


def still(
    log: Log, scenery: Scenery, layouts: Layouts, at: float, engine: str, site: Site | None = None
) -> Json:
    """Return what the replayer's template needs to draw a log at one time."""
    catalog, item = log.catalog, scenery.model.presentation.item
    labels = {**catalog.labels, **scenery.model.labels}
    end = max(at, end_of(log))
    clock = scenery.clock(log, end)

    def fold() -> list[Json]:
        return [measure(log, at, scenery.look), run_chart.sample(log, end)]

    measured, sampled = (
        site.fetch_json(["still", log.sha256, at, scenery.look], fold)
        if site
        else json.loads(json.dumps(fold()))
    )
    return {
        # Authors' own templates may ask a layout for a width at which to scroll, and none has one.
        "layouts": {**layouts, **{name: {**layouts[name], "scroll_width": None} for name in _STILLS}},
        "census": Moment(log, measured),
        "names": labels,
        "item": item,
        "stations": catalog.stations,
        "levels": {name: level.model_dump() for name, level in catalog.levels.items()},
        "source": f"{engine}{_seed(log, ' · ')} · reference log",
        "log": log,
        "time": clock.text(at),
        "ends": [clock.text(0), clock.text(end)],
        "cursor": round(at / end * 100, 2),
        "queues": run_chart.chart(sampled, labels, wording.capitalised(item.many), clock),
    }


def _seed(log: Log, joint: str) -> str:
    return f"{joint}seed {log.header['seed']}" if "seed" in log.header else ""
