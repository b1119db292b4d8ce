"""What the figures that replicate a model have in common."""

import hashlib
from collections.abc import Callable
from typing import ClassVar, TypeVar

from pydantic import Field

from simreel.site.context import Site
from simreel.site.figures.base import Quotable
from simreel.site.pages.references import Origin
from simreel.site.runs.results import Results
from simreel.studies.metric_wording import metric_label
from simreel.studies.replications import MOST_REPLICATIONS, Design, known_metric
from simreel.studies.study import Report
from simreel.studies.workers import Workers

Kind = TypeVar("Kind", bound=Report)


class Replicated(Quotable):
    suffixes: ClassVar[tuple[str, ...]] = (".toml", ".py")

    replications: int = Field(default=200, ge=2, le=MOST_REPLICATIONS)
    warmup: float = Field(default=0, ge=0)
    metrics: str = "throughput, time_in_system"

    @property
    def design(self) -> Design:
        return Design(replications=self.replications, warmup=self.warmup)

    @property
    def metric_names(self) -> list[str]:
        return self.metrics.replace(",", " ").split() or ["throughput"]

    def shown(self, results: Results, report: Report, known: list[str]) -> dict[str, str]:
        """The metrics to show, with their labels."""
        names = (known_metric(name, known) for name in self.metric_names)
        return {
            name: metric_label(name, results.model.labels, report.time_unit, report.per) for name in names
        }

    def cached(self, results: Results, site: Site, kind: type[Kind], run: Callable[[Workers], Kind]) -> Kind:
        def make() -> list[bytes]:
            with Workers() as workers:
                return [run(workers).model_dump_json().encode()]

        options = self.model_dump(exclude={"name", "metrics"}) | {"first": self.metric_names[0]}
        key = [type(self).__name__, options, results.model.spec().header(), dict(results.model.labels)]
        return kind.model_validate_json(site.fetch(key, make)[0])

    def file(self, results: Results, site: Site, text: str, suffix: str) -> str:
        """Put the full results in the site."""
        digest = hashlib.sha256(text.encode()).hexdigest()[:8]
        return site.files.add(f"studies/{results.name}-{digest}{suffix}", text.encode()).path

    def origin(self, results: Results, site: Site, report: Report) -> Origin:
        file = self.file(results, site, report.model_dump_json(indent=1), ".json")
        return Origin(f"origin-{self.name}", results.model.title, report.method, file=file)
