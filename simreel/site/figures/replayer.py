"""`::: replayer`: a log, replayed."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from pydantic import Field

from simreel.log import Log
from simreel.log.fold import censuses
from simreel.portable import wording
from simreel.portable.errors import InputError, suggest
from simreel.portable.spec import Json
from simreel.site.context import Site, layouts
from simreel.site.figures.base import Drawing, EngineName, Figure
from simreel.site.pages.markdown_twin import plain, table
from simreel.site.pages.references import log_file
from simreel.site.runs.results import Results
from simreel.site.runtime.python_bundles import stated_size

_SAMPLES = 120
_EAGER_BYTES = 15_000
"""A larger log waits until the reader scrolls or clicks, to keep the first load small."""


class Replayer(Figure):
    suffixes = (".toml", ".py", ".json")

    engine: EngineName | None = None
    seed: int | None = None
    at: float | None = Field(default=None, ge=0)
    """The time of the still and of the first frame; by default a tenth of the way in."""

    def draw(self, results: Results, site: Site) -> Drawing:
        engine = results.path(self.engine)
        logs = results.paths[engine].logs
        seed = results.seed if self.seed is None else self.seed
        if seed not in logs:
            raise InputError(f"seed {seed} is not among the site's `seeds`{suggest('', map(str, logs))}")
        log = logs[seed]
        places, labels = log.places, {**results.model.labels, **log.places.labels}
        at = places.horizon / 10 if self.at is None else self.at
        if at > places.horizon:
            raise InputError(f"`at` must be within the horizon of {wording.exact(places.horizon)}")
        file = site.files[log_file(results.name, engine, seed)]
        site.opening_logs.add(file.path)
        eager = site.single_file or file.gzipped <= _EAGER_BYTES
        downloads = [
            site.download(it.engine, results)
            for it in results.paths.values()
            if it.engine.in_browser == "pyodide"
        ]
        label, warnings = (
            results.paths[engine].engine.label,
            results.closed_form.warnings(results.model.labels) if results.kind == "model file" else [],
        )
        largest = max(downloads, key=lambda files: sum(file.gzipped for file in files), default=[])
        extras = {"warnings": warnings, "python_size": stated_size(largest)}
        stations = (
            [
                labels[name],
                wording.percent(it.utilisation),
                *map(wording.rounded, (it.mean_wait, it.queue_at_end)),
            ]
            for name, it in log.stats.stations.items()
        )
        summary = table(
            ["Station", "Utilisation", f"Mean wait ({places.time_unit})", "Final queue"], stations
        )
        text = f"A replay of {label}{_seed(log, ', ')}, SHA-256 `{log.sha256}`."
        text = "\n\n".join([text, *map(plain, warnings), summary])
        return Drawing(
            still(log, labels, at, label, site) | extras,
            {"engine": engine, "seed": seed, "at": at, "eager": eager},
            text,
        )


def still(log: Log, labels: Mapping[str, str], at: float, engine: str, site: Site | None = None) -> Json:
    """What the template needs to draw a log at one time."""
    places = log.places

    def fold() -> list[Any]:
        return [list(next(censuses(log, [at])).items()), _queues(log)]

    counts, queues = site.fetch_json(["still", log.sha256, at], fold) if site else fold()
    census = Counter({tuple(key): count for key, count in counts})
    return {
        "layouts": layouts(log.header, labels),
        "census": census,
        "names": labels,
        "stations": places.stations,
        "levels": places.levels,
        "source": f"{engine}{_seed(log, ' · ')} · reference log",
        "log": log,
        "time": wording.clock(at, places.time_unit, places.horizon),
        "ends": [wording.clock(t, places.time_unit, places.horizon) for t in (0, places.horizon)],
        "cursor": round(at / places.horizon * 100, 2),
        "queues": queues,
    }


def _seed(log: Log, joint: str) -> str:
    return f"{joint}seed {log.header['seed']}" if "seed" in log.header else ""


def _queues(log: Log) -> Json:
    """Where nothing can wait, the levels stand in."""
    places = log.places
    waits = [name for name, station in places.stations.items() if station.servers != "unlimited"]
    effect, limited = ("level", list(places.levels)) if places.levels and not waits else ("queue", waits)
    samples = list(censuses(log, (places.horizon * step / _SAMPLES for step in range(_SAMPLES + 1))))
    top = max([1, *(census[effect, name] for census in samples for name in limited)])
    lines = {
        name: " ".join(f"{x},{100 - round(it[effect, name] / top * 100)}" for x, it in enumerate(samples))
        for name in limited
    }
    return {"samples": _SAMPLES, "top": top, "what": f"{effect.title()}s", "lines": lines}
