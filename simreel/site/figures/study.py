"""`::: study`: a model's metrics with their intervals, and the plot by which to choose a warm-up."""

import math

from pydantic import Field
from typing_extensions import override

from simreel.portable import wording
from simreel.portable.spec import Json
from simreel.site.context import Site
from simreel.site.figures.axis import Axis, round_step
from simreel.site.figures.base import Drawing
from simreel.site.figures.line_chart import Line, LineChart, look_of
from simreel.site.figures.replicated import Replicated, method_notes
from simreel.site.pages.markdown_twin import plain, table
from simreel.site.pages.references import Origin
from simreel.site.pages.templating import templates
from simreel.site.runs.results import Results
from simreel.studies.metric_wording import estimate_text, readers_label
from simreel.studies.replications import Design
from simreel.studies.study import Study, run_study
from simreel.studies.workers import Workers

_MOST_ROWS = 50


class StudyFigure(Replicated):
    """A table of estimates, beside a plot of the items in the system."""

    precision: float | None = Field(default=None, gt=0, lt=1)
    """Of the first metric."""

    def _study(self, results: Results, site: Site) -> Study:
        def run(design: Design, workers: Workers) -> Study:
            return run_study(
                results.replicable, design, workers, site.progress, self.precision, self.metric_names[0]
            )

        return self.cached(results, site, Study, run)

    @override
    def quotable(self, results: Results, site: Site) -> tuple[Json, Origin]:
        study = self._study(results, site)
        values = study.model_dump(include={"replications", "warmup", "suggested_warmup"})
        return values | study.model_dump()["metrics"], self.origin(results, site, study)

    @override
    def draw(self, results: Results, site: Site) -> Drawing:
        study = self._study(results, site)
        shown = self.shown(results, study, list(study.metrics))
        rows = [[label, *estimate_text(name, study.metrics[name]).values()] for name, label in shown.items()]
        labels = (readers_label(name, results.model, study.per) for name in shown)
        texts = (estimate_text(name, study.metrics[name], time_unit=study.time_unit) for name in shown)
        still = _plot(study) | method_notes(study, study.problems, results.model)
        still |= {
            "report": study,
            "file": self.origin(results, site, study).file,
            "chart": _chart(study, results, site),
        }
        still["rows"] = [[label, *text.values()] for label, text in zip(labels, texts, strict=True)]
        summary = table(["Metric", "Mean", "sd", "95% interval", "n"], rows)
        return Drawing(still, {}, "\n\n".join([f"{study.method}.", summary, *map(plain, study.warnings)]))


def _chart(study: Study, results: Results, site: Site) -> LineChart:
    plot, clock = _plot(study), site.scenery(results).clock(results.log, study.trajectory[-1][0])
    x, y = plot["x"], plot["y"]
    label = f"Mean of {study.replications:,} runs"
    every = math.ceil(len(study.trajectory) / _MOST_ROWS)
    return LineChart(
        title=f"{wording.capitalised(results.model.presentation.item.many)} in the system",
        x_title="Time",
        x_ticks=[(round(share * 100, 2), text) for share, text in clock.ticks()],
        y_ticks=[(y.down(value), text) for value, text in y.ticks],
        lines=[Line(label, look_of(0), [(x.at(t), y.down(level)) for t, level in study.trajectory])],
        headings=[label],
        rows=[
            (x.at(t), clock.text(t), [wording.rate(level, 1)])
            for t, level in study.trajectory[::-every][::-1]
        ],
    )


def _plot(study: Study) -> Json:
    horizon = study.trajectory[-1][0]
    x = Axis(0, horizon, round_step(horizon, 6))
    y = Axis.around([0, *(level for _, level in study.trajectory)], 4)
    return {"x": x, "y": y, "line": " ".join(f"{x.at(t)},{y.down(level)}" for t, level in study.trajectory)}


def warmup_svg(study: Study) -> str:
    """Return that plot as an SVG file's text."""
    return templates().get_template("warmup.svg").render(_plot(study), report=study)
