"""What the figures that take either a study or one log have in common."""

import math
from array import array
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from pydantic import Field
from typing_extensions import override

from simreel.engines.script import ScriptModel
from simreel.log.measuring import row_of
from simreel.log.suspicions import sentence
from simreel.model.goals import Span
from simreel.model.subject import Subject, default_label
from simreel.portable import wording
from simreel.portable.errors import InputError, Kind
from simreel.portable.spec import Json
from simreel.site.context import Site
from simreel.site.figures.replicated import FromRuns, method_notes
from simreel.site.pages.references import Origin, log_file
from simreel.site.runs.results import Results
from simreel.studies.replications import MOST_REPLICATIONS, Design, Estimate, by_metric, estimates, tables
from simreel.studies.study import Study, run_study
from simreel.studies.workers import Workers

_MOST_NUMBERS = 20_000_000


class Rows(NamedTuple):
    """A row of numbers for each run."""

    names: Sequence[str]
    numbers: Sequence[float]

    def column(self, index: int) -> list[float]:
        """Return a column's values in the runs that have one."""
        return [value for value in self.numbers[index :: len(self.names)] if not math.isnan(value)]

    def total(self, name: str) -> float:
        """Return a named column's sum over the runs."""
        return sum(self.column(self.names.index(name)))

    def pairs(self, group: int) -> list[tuple[float, float]]:
        """Return the two numbers of one of a detail's groups, in each run whose second is above 0."""
        first, second = (self.numbers[2 * group + offset :: len(self.names)] for offset in (0, 1))
        return [pair for pair in zip(first, second, strict=True) if pair[1] > 0 and not math.isnan(pair[0])]


class Measured(FromRuns):
    """A figure of a study or, for a stored log or a plain script, of the one log that there is."""

    suffixes: ClassVar[tuple[str, ...]] = (*FromRuns.suffixes, ".json")
    evident: ClassVar[tuple[Kind, ...]] = ()
    """The kinds of warning that it leaves out, since it shows the very thing that they warn of."""

    replications: int | None = Field(default=None, ge=1, le=MOST_REPLICATIONS)
    """With 1, it is of the run that a replayer shows."""

    def is_of_one_log(self, results: Results) -> bool:
        """Return whether it has no study. Raises InputError if it asks for one that cannot be run."""
        model = results.model
        has_only_one = results.kind == "log" or (isinstance(model, ScriptModel) and not model.is_function)
        if has_only_one and (self.replications or 1) > 1:
            message = f"`{results.name}` has only one run, so it cannot be replicated"
            hint = "mark a function with `@simreel.simulation`" if results.kind == "script" else None
            raise InputError(message, kind="unsupported", value="replications", hint=hint)
        return has_only_one or self.replications == 1

    def _study(self, results: Results, site: Site) -> Study:
        def run(design: Design, workers: Workers) -> Study:
            return run_study(results.replicable, design, workers, site.progress)

        return self.cached(results, site, Study, run)

    @override
    def what_it_runs(self) -> Json:
        """Figures of every kind that have the same runs share one study."""
        return {"warmup": self.warmup}

    def metrics_of(self, results: Results, site: Site) -> dict[str, Estimate]:
        """Return every metric. Those of one log have no interval."""
        if not self.is_of_one_log(results):
            return self._study(results, site).metrics
        names, numbers = self.rows(results, site, None)
        return by_metric(names, estimates(array("d", numbers).tobytes(), names, Design.confidence))

    def rows(self, results: Results, site: Site, detail: Json | None) -> Rows:
        """Return one of the kernel's details for each run. Raises InputError if they would be too many."""
        options = results.model.goals.options(self.warmup)._replace(detail=detail, quantiles=detail is None)
        if self.is_of_one_log(results):

            def measure() -> list[bytes]:
                names, row = row_of(results.log, options)
                return ["\n".join(names).encode(), row]

            listed, row = site.fetch(["row", results.log.sha256, options], measure)
            return Rows(listed.decode().split("\n"), memoryview(row).cast("d"))
        spec = results.replicable.spec()
        design = self.design(results).suited_to(spec)
        names = design.metrics(spec, options)
        if len(names) * design.replications > _MOST_NUMBERS:
            message = f"this figure would keep more than {_MOST_NUMBERS:,} numbers"
            raise InputError(message, kind="limit", value=len(names), hint="give it fewer `replications`")

        def run() -> list[bytes]:
            what = f"{results.name}: {design.replications:,} replications"
            with Workers() as workers, results.model.placing_errors():
                return list(
                    tables([spec], design, options, workers, site.progress, what, range(design.replications))
                )

        [table] = site.fetch(["rows", spec.header(), design.replications, options], run)
        return Rows(names, memoryview(table).cast("d"))

    def footing(self, results: Results, site: Site) -> Json:
        """Return what the foot of the figure says of its runs."""
        if self.is_of_one_log(results):
            return {
                "report": None,
                "runs": self._one_log(results),
                "cautions": [*map(sentence, results.warnings)],
            }
        study = self._study(results, site)
        problems = [problem for problem in study.problems if problem.kind not in self.evident]
        notes = method_notes(study, problems, results.model)
        return {"report": study, "file": self.origin(results, site, study).file} | notes

    def _one_log(self, results: Results) -> str:
        warmup = f", leaving out the first {wording.duration(self.warmup, results.log.catalog.time_unit)}"
        return ("the log" if results.kind == "log" else "one run") + (warmup if self.warmup else "")

    def own_origin(self, results: Results, site: Site) -> Origin:
        """Return where its numbers come from."""
        if not self.is_of_one_log(results):
            return self.origin(results, site, self._study(results, site))
        words, file = self._one_log(results), log_file(results.name, results.path(None), results.seed)
        return Origin(f"origin-{self.name}", results.model.title, words, words, results.log.sha256, file)


def span_of(metric: str, model: Subject) -> Span | None:
    """Return the stretch of an item's time that a metric is the mean of, or a target for."""
    if target := model.goals.target(metric):
        return target.span
    match metric.split("."):
        case ["time_in_system"]:
            return Span()
        case ["stations", station, "wait"]:
            return Span(at=station)
        case ["classes" | "sources", name, "time_in_system"]:
            return Span(of=name)
    return None


def span_words(span: Span, model: Subject) -> str:
    """Return a span's name, as a title."""
    what = f"Wait at {model.labels[span.at]}" if span.at else "Time in system"
    if span.of is None:
        return what
    labels = {**model.labels, **model.presentation.class_labels}
    return f"{what}: {labels.get(span.of) or default_label(span.of)}"
