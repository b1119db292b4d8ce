"""What the figures that replicate a model have in common."""

import hashlib
import re
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, TypeVar

from pydantic import Field
from typing_extensions import override

from simreel.engines import ENGINES
from simreel.model.subject import Subject
from simreel.portable import wording
from simreel.portable.errors import Problem
from simreel.portable.spec import Json
from simreel.portable.trace.notebooks import SCRIPT_SUFFIXES
from simreel.site.context import Site
from simreel.site.figures.base import Quotable
from simreel.site.figures.cautions import caution
from simreel.site.pages.references import Origin
from simreel.site.runs.budget import USUAL_REPLICATIONS, Budget
from simreel.site.runs.results import Results
from simreel.studies.metric_wording import metric_label
from simreel.studies.replications import MOST_REPLICATIONS, Design, known_metric
from simreel.studies.study import Report
from simreel.studies.workers import Workers

AnyReport = TypeVar("AnyReport", bound=Report)

_LATER_METRIC = re.compile(r"arrived|exits\..*|levels\..*\.at_end")
_PROBLEMS: Json = {
    "problems": True,
    "baseline": {"problems"},
    "scenarios": {"__all__": {"problems"}},
    "points": {"__all__": {"problems"}},
}
"""A published report has only its warnings' text.

Its address is a hash of it, and links to that must last.
"""


class FromRuns(Quotable):
    """A figure that is drawn from many runs."""

    suffixes: ClassVar[tuple[str, ...]] = (".toml", *SCRIPT_SUFFIXES)

    replications: int | None = Field(default=None, ge=2, le=MOST_REPLICATIONS)
    """By default 200, or fewer if the model's runs are long."""
    warmup: float = Field(default=0, ge=0)

    def design(self, results: Results) -> Design:
        """Return how it replicates its model."""
        budget = Budget.of(results.log.stats)
        affordable = budget.script_replications if results.kind == "script" else budget.kernel_replications
        return Design(replications=self.replications or affordable, warmup=self.warmup)

    def what_it_runs(self) -> Json:
        """Return those of its options on which its runs depend."""
        return self.model_dump(exclude={"name"})

    def cached(
        self, results: Results, site: Site, kind: type[AnyReport], run: Callable[[Design, Workers], AnyReport]
    ) -> AnyReport:
        """Return what `run` does, from the cache if it is there."""
        design = self.design(results)

        if self.replications is None and design.replications < USUAL_REPLICATIONS:
            site.note_once(
                f"{results.name}: the runs are long, so each figure has {design.replications} replications; "
                f"for more, add `replications={USUAL_REPLICATIONS}` to a figure's `:::` line"
            )

        def make() -> list[bytes]:
            with Workers() as workers:
                return [run(design, workers).model_dump_json().encode()]

        options = self.what_it_runs() | {"replications": design.replications}
        key = [kind.__name__, options, results.replicable.spec().header(), dict(results.model.labels)]
        shown = results.model.presentation
        key += [shown.item.many, shown.params, repr(results.model.goals)]
        return kind.model_validate_json(site.fetch(key, make)[0])

    def file(
        self,
        results: Results,
        site: Site,
        report: AnyReport,
        text_of: Callable[[AnyReport], str],
        suffix: str,
    ) -> str:
        """Put the full results in the site, and return their path there."""
        text = text_of(report).encode()

        def address() -> str:
            first_release = type(report).model_validate(_without_later_metrics(report.model_dump()))
            return hashlib.sha256(text_of(first_release).encode()).hexdigest()[:8]

        digest = site.fetch_json(["address", hashlib.sha256(text).hexdigest()], address)
        return site.files.add(f"studies/{results.name}-{digest}{suffix}", text).path

    def origin(self, results: Results, site: Site, report: Report) -> Origin:
        """Put a report in the site as JSON, and return it as the origin of some numbers."""
        file = self.file(
            results, site, report, lambda each: each.model_dump_json(indent=1, exclude=_PROBLEMS), ".json"
        )
        return Origin(
            f"origin-{self.name}", results.model.title, report.method, runs_in_words(report), file=file
        )


class Replicated(FromRuns):
    """One whose author lists the metrics to show."""

    metrics: str = "throughput, time_in_system"

    @property
    def metric_names(self) -> list[str]:
        """Those in its `metrics`."""
        return self.metrics.replace(",", " ").split() or ["throughput"]

    def shown(self, results: Results, report: Report, known: list[str]) -> dict[str, str]:
        """Return the metrics to show, with their labels for a Markdown twin.

        Raises InputError for one that is not known.
        """
        names = (known_metric(name, known) for name in self.metric_names)
        return {name: metric_label(name, results.model, report.time_unit, report.per) for name in names}

    @override
    def what_it_runs(self) -> Json:
        return self.model_dump(exclude={"name", "metrics"}) | {
            "figure": type(self).__name__,
            "first": self.metric_names[0],
        }


def runs_in_words(report: Report) -> str:
    """Return how a report was run, with no engine and no seed."""
    warmup = f", leaving out the first {wording.duration(report.warmup, report.time_unit)} of each"
    return f"{report.replications:,} runs{warmup if report.warmup else ''}"


def method_notes(report: Report, problems: Iterable[Problem], model: Subject) -> Json:
    """Return what the foot of a figure says of a report."""
    return {
        "runs": runs_in_words(report),
        "engine": ENGINES[report.engine].label if report.engine in ENGINES else "the script",
        "cautions": [caution(problem, model) for problem in problems],
    }


def _without_later_metrics(dumped: Any) -> Any:
    """A report's address is a hash of the metrics that the first release had, so that links to it last."""
    if isinstance(dumped, list):
        return [_without_later_metrics(entry) for entry in dumped]
    if not isinstance(dumped, dict):
        return dumped
    return {
        name: _without_later_metrics(inner)
        for name, inner in dumped.items()
        if not (_LATER_METRIC.fullmatch(name) and isinstance(inner, dict) and "mean" in inner)
    }
