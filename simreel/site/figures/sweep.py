"""`::: sweep`: metrics over a grid of one or two parameters."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from typing_extensions import override

from simreel.model.subject import Subject
from simreel.portable.errors import InputError
from simreel.portable.spec import Json
from simreel.site.context import Site
from simreel.site.figures.axis import Axis, round_step
from simreel.site.figures.base import Drawing
from simreel.site.figures.line_chart import Line, LineChart, look_of, value_axis
from simreel.site.figures.replicated import Replicated, method_notes
from simreel.site.pages.markdown_twin import plain, table
from simreel.site.pages.references import Origin
from simreel.site.runs.results import Results
from simreel.studies import scenario_syntax, warnings
from simreel.studies.metric_wording import estimate_text, readers_label
from simreel.studies.replications import Estimate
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
        charts = [_chart(sweep, param, metric, results.model) for metric in shown]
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
        settings = {
            f"“{results.model.presentation.setting(point.params)}”": point.problems for point in sweep.points
        }
        notes = method_notes(sweep, warnings.summary(settings, results.model), results.model)
        return Drawing({"report": sweep, "charts": charts, "param": param, "file": file} | notes, {}, text)


def _chart(sweep: Sweep, param: str, metric: str, model: Subject) -> Json:
    shown = model.presentation
    series: dict[str, dict[float, Estimate]] = defaultdict(dict)
    others = [name for name in sweep.points[0].params if name != param]
    short_labels: dict[str, str] = {}
    for point in sorted(sweep.points, key=lambda point: point.params[param]):
        name = shown.setting({key: value for key, value in point.params.items() if key != param})
        series[name][point.params[param]] = point.metrics[metric]
        if others:
            short_labels[name] = shown.param_value(others[0], point.params[others[0]])
    values = sorted({point.params[param] for point in sweep.points})
    step = round_step(values[-1] - values[0], 5)
    x = Axis(values[0], values[-1], max(1, step) if all(value % 1 == 0 for value in values) else step)
    spans = {name: [*_spans(estimates)] for name, estimates in series.items()}
    y, y_ticks = value_axis(
        metric,
        (end for line in spans.values() for _, mean, _, high in line for end in (mean, high)),
        sweep.time_unit,
    )
    lines = {
        name: [(x.at(at), *(min(100, y.down(height)) for height in ys)) for at, *ys in line]
        for name, line in spans.items()
    }

    def cell(estimate: Estimate) -> str:
        return "{mean} ({interval})".format(**estimate_text(metric, estimate, time_unit=sweep.time_unit))

    label = readers_label(metric, model, sweep.per)
    chart = LineChart(
        title=label,
        subtitle=f"{shown.param_label(others[0])}: a line for each" if short_labels else "",
        x_title=shown.param_label(param),
        x_ticks=[(x.at(value), shown.param_value(param, value)) for value, _ in x.ticks],
        y_ticks=[(y.down(value), text) for value, text in y_ticks],
        lines=[
            Line(
                short_labels.get(name, name),
                look_of(number),
                [(point[0], point[1]) for point in line],
                [(point[2], point[3]) for point in line],
            )
            for number, (name, line) in enumerate(lines.items())
        ],
        headings=[name or label for name in series],
        rows=[
            (x.at(value), shown.param_value(param, value), [cell(line[value]) for line in series.values()])
            for value in values
        ],
    )
    # Authors' own templates know the chart by these other names.
    return {"chart": chart, "label": label, "x": x, "y": y, "lines": lines}


def _spans(estimates: Mapping[float, Estimate]) -> Iterator[tuple[float, float, float, float]]:
    """Yield each setting that has a mean, with that mean and the ends of its interval."""
    for value, estimate in estimates.items():
        if estimate.mean is not None:
            low, high = (estimate.mean if end is None else end for end in (estimate.low, estimate.high))
            yield value, estimate.mean, low, high
