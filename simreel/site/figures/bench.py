"""`::: bench`: every execution path, beside the replications and the closed form."""

from collections import Counter
from itertools import pairwise

from simreel.engines import ENGINES, ON_SERVER
from simreel.portable.errors import InputError, suggest
from simreel.portable.spec import Json
from simreel.portable.wording import per, rate
from simreel.site.context import Site
from simreel.site.figures.axis import Axis
from simreel.site.figures.base import Drawing, Figure
from simreel.site.pages.markdown_twin import table
from simreel.site.pages.references import log_file
from simreel.site.runs.results import Results

_BARS = 36
_WHERE = {"wasm": "WebAssembly", "pyodide": "Python, in Pyodide", None: "at build time only"}


class Bench(Figure):
    station: str | None = None
    """The station whose utilisation and queue are shown; by default the constraint."""

    def draw(self, results: Results, site: Site) -> Drawing:
        solved, band = results.closed_form, results.band
        if self.station is not None and self.station not in solved.stations:
            raise InputError(f"there is no station `{self.station}`{suggest(self.station, solved.stations)}")
        station = self.station or next(iter(solved.constraint), None)
        rows = [
            {
                "name": name,
                "results": it,
                "where": _WHERE.get(it.engine.in_browser if site.download(it.engine) else None, "JavaScript"),
                "file": log_file(results.name, name, results.seed),
                "log": it.logs[results.seed],
                "station": it.logs[results.seed].stats.stations.get(station or ""),
                "payload": site.payload(it.engine),
            }
            for name, it in results.paths.items()
        ]
        runs = (log.stats.throughput for it in results.paths.values() for log in it.logs.values())
        axis = Axis.around([max(0, band.low), band.high, solved.throughput, *results.throughputs, *runs], 8)
        left_out = {ENGINES[name].label: why for name, why in results.left_out.items() if name != "wasm"}
        if site.single_file and any(it.engine.in_browser == "pyodide" for it in results.paths.values()):
            site.leave_out_python()
        by_id = {it.engine.id: row for it, row in zip(results.paths.values(), rows, strict=True)}
        still = {
            "rows": rows,
            "on_server": {
                it: by_id[ENGINES[it].id] for it in ON_SERVER if site.api and ENGINES[it].id in by_id
            },
            "left_out": left_out,
            "station": station,
            "axis": axis,
            "bars": _bars(results.throughputs, axis),
        }
        return Drawing(
            still, {"station": station, "seed": results.seed, "axis": [axis.low, axis.high]}, _text(results)
        )


def _text(results: Results) -> str:
    band, period = results.band, per(results.closed_form.per)
    logs = {it.engine.label: it.logs[results.seed] for it in results.paths.values()}
    rows = ([label, rate(log.stats.throughput), log.sha256] for label, log in logs.items())
    return (
        f"{band.n} SimPy runs give a throughput of {rate(band.mean)} {period} (sd {rate(band.sd)}), "
        f"and a band from {rate(band.low)} to {rate(band.high)}. With seed {results.seed}:\n\n"
        + table(["Engine", f"Throughput {period}", "SHA-256"], rows)
    )


def _bars(values: list[float], axis: Axis) -> list[Json]:
    """A histogram. Throughput counts whole items, so each bar spans a whole number of its steps."""
    width = (axis.high - axis.low) / _BARS
    grain = min((b - a for a, b in pairwise(sorted(set(values)))), default=width)
    if grain < 3 * width:
        width = grain * max(1, round(width / grain))
    start = min(values) - min(grain, width) / 2
    counts = Counter(int((value - start) / width) for value in values)
    return [
        {
            "x": axis.at(start + (index + 0.06) * width),
            "width": axis.at(axis.low + 0.88 * width),
            "share": count / max(counts.values()),
        }
        for index, count in sorted(counts.items())
    ]
