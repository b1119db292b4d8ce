"""`::: sweep`: metrics over a grid of one or two parameters."""

from collections import defaultdict

from typing_extensions import override

from simreel.portable import wording
from simreel.portable.errors import InputError
from simreel.portable.spec import Json
from simreel.site.context import Site
from simreel.site.figures.axis import Axis, round_step
from simreel.site.figures.base import Drawing
from simreel.site.figures.replicated import Replicated
from simreel.site.pages.markdown_twin import plain, table
from simreel.site.pages.references import Origin
from simreel.site.runs.results import Results
from simreel.studies import scenario_syntax
from simreel.studies.metric_wording import estimate_text
from simreel.studies.scenarios import Sweep, run_sweep, setting_text

_MOST_LINES = 6


class SweepFigure(Replicated):
    """A chart of each metric against the first parameter."""

    grid: str
    """One or two axes, as `--grid` takes them, with a semicolon between. The second gives the lines."""

    def _sweep(self, results: Results, site: Site) -> Sweep:
        grid = scenario_syntax.grid(self.grid.split(";"))
        sizes = [len(values) for values in grid.values()]
        if not 1 <= len(sizes) <= 2 or sizes[0] < 2 or max(sizes[1:], default=1) > _MOST_LINES:
            raise InputError(
                f"a chart takes a parameter with several values, and another with up to {_MOST_LINES}",
                kind="bad_value",
                value=self.grid,
            )
        return self.cached(
            results,
            site,
            Sweep,
            lambda design, workers: run_sweep(results.replicable, grid, design, workers, site.progress),
        )

    @override
    def quotable(self, results: Results, site: Site) -> tuple[Json, Origin]:
        sweep = self._sweep(results, site)
        values = {setting_text(point.params): point.model_dump()["metrics"] for point in sweep.points}
        return {"replications": sweep.replications, **values}, self.origin(results, site, sweep)

    @override
    def draw(self, results: Results, site: Site) -> Drawing:
        sweep = self._sweep(results, site)
        shown = self.shown(results, sweep, list(sweep.points[0].metrics))
        param = next(iter(sweep.points[0].params))
        charts = [{"label": label} | _chart(sweep, param, metric) for metric, label in shown.items()]
        file = self.file(results, site, sweep, Sweep.csv, ".csv")
        rows = (
            [
                setting_text(point.params),
                *("{mean} ({interval})".format(**estimate_text(name, point.metrics[name])) for name in shown),
            ]
            for point in sweep.points
        )
        text = "\n\n".join(
            [f"{sweep.method}.", table(["Setting", *shown.values()], rows), *map(plain, sweep.warnings)]
        )
        return Drawing({"report": sweep, "charts": charts, "param": param, "file": file}, {}, text)


def _chart(sweep: Sweep, param: str, metric: str) -> Json:
    series: dict[str, list[tuple[float, float, float, float]]] = defaultdict(list)
    for point in sorted(sweep.points, key=lambda point: point.params[param]):
        name = " ".join(
            f"{key} = {wording.exact(value)}" for key, value in point.params.items() if key != param
        )
        mean = point.metrics[metric].mean
        if mean is not None:
            half_width = point.metrics[metric].half_width or 0
            series[name].append((point.params[param], mean, mean - half_width, mean + half_width))
    values = [point.params[param] for point in sweep.points]
    step = round_step(max(values) - min(values), 6)
    x = Axis(min(values), max(values), max(1, step) if all(value % 1 == 0 for value in values) else step)
    y = Axis.around([0, *(high for line in series.values() for *_, high in line)], 4)
    lines = {name: [(x.at(at), *map(y.down, ys)) for at, *ys in line] for name, line in series.items()}
    return {"x": x, "y": y, "lines": lines}
