"""`::: study`: a model's metrics with their intervals, and the plot by which to choose a warm-up."""

from pydantic import Field
from typing_extensions import override

from simreel.portable.spec import Json
from simreel.site.context import Site
from simreel.site.figures.axis import Axis, round_step
from simreel.site.figures.base import Drawing
from simreel.site.figures.replicated import Replicated
from simreel.site.pages.markdown_twin import plain, table
from simreel.site.pages.references import Origin
from simreel.site.pages.templating import templates
from simreel.site.runs.results import Results
from simreel.studies.metric_wording import estimate_text
from simreel.studies.replications import Design
from simreel.studies.study import Study, run_study
from simreel.studies.workers import Workers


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
        still = {"report": study, "rows": rows, "file": self.origin(results, site, study).file} | _plot(study)
        summary = table(["Metric", "Mean", "sd", "95% interval", "n"], rows)
        return Drawing(still, {}, "\n\n".join([f"{study.method}.", summary, *map(plain, study.warnings)]))


def _plot(study: Study) -> Json:
    horizon = study.trajectory[-1][0]
    x = Axis(0, horizon, round_step(horizon, 6))
    y = Axis.around([0, *(level for _, level in study.trajectory)], 4)
    return {"x": x, "y": y, "line": " ".join(f"{x.at(t)},{y.down(level)}" for t, level in study.trajectory)}


def warmup_svg(study: Study) -> str:
    """Return that plot as an SVG file's text."""
    return templates().get_template("warmup.svg").render(_plot(study), report=study)
