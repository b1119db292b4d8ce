"""What an author measures beyond the usual metrics. None of it is part of a log or its hash."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from simreel._kernel import MeasureOptions
from simreel.model.expressions import Tree
from simreel.portable.errors import Kind, Problem
from simreel.portable.spec import Json


class Span(NamedTuple):
    """A stretch of an item's time: its wait at a station, or else its whole stay."""

    at: str | None = None
    of: str | None = None
    """The class or the source whose items count, or for a stay their exit."""


class Target(NamedTuple):
    """A time for a span to keep within."""

    span: Span
    within: Tree
    share: float | None = None
    label: str | None = None


class Measure(NamedTuple):
    """A metric that is worked out from parameters and other metrics."""

    tree: Tree
    label: str | None = None
    unit: str | None = None
    text: str = ""
    """The expression as it was written."""


@dataclass(frozen=True)
class Goals:
    """A subject's targets and measures, each by its own name, and the warnings that it need not be given."""

    targets: Mapping[str, Target] = field(default_factory=dict)
    measures: Mapping[str, Measure] = field(default_factory=dict)
    accepted: tuple[Kind, ...] = ()

    def options(self, warmup: float = 0) -> MeasureOptions:
        """Return the options with which the kernel measures them."""
        targets: list[Json] = [
            {"name": name, "span": target.span._asdict(), "within": target.within}
            for name, target in self.targets.items()
        ]
        measures: list[Json] = [{"name": name, "tree": each.tree} for name, each in self.measures.items()]
        return MeasureOptions(warmup, targets=targets, measures=measures)

    def target(self, metric: str) -> Target | None:
        """Return the target whose share a metric is, if it is one."""
        return self.targets.get(metric.removeprefix("targets.")) if metric.startswith("targets.") else None

    def share(self, metric: str) -> float | None:
        """Return the value that a metric should reach, if it is a target that says."""
        target = self.target(metric)
        return target.share if target else None

    def unaccepted(self, problems: Iterable[Problem]) -> list[Problem]:
        """Return those of some warnings that the author has not accepted."""
        return [problem for problem in problems if problem.kind not in self.accepted]
