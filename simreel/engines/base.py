"""What every engine offers."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

from simreel import _kernel
from simreel._kernel import KernelError, MeasureOptions
from simreel.log import Log, Stats
from simreel.log.catalog import Catalog
from simreel.log.deadlock import deadlock_problems
from simreel.model.program import program_of
from simreel.portable.errors import CheckFailed, InputError, Kind, Problem, RunError
from simreel.portable.spec import Limits, Sink, Spec
from simreel.portable.wording import listed


class Obstacle(NamedTuple):
    """Why an engine does not run a model."""

    kind: Kind
    reason: str
    """A phrase that follows the engine's name, such as "does not support `shifts`"."""


@dataclass(frozen=True)
class Producer(ABC):
    """Where some logs came from: an engine, an author's script or a file."""

    name: str
    """What `--engine` calls it."""
    id: str
    """What a log's header calls it. It changes only when the same input would give another log."""
    label: str
    in_browser: str | None
    """What reruns it on the page: a script of that name, or Pyodide."""

    @abstractmethod
    def runtime(self) -> str:
        """Return what it runs on here, with the version."""


@dataclass(frozen=True)
class Engine(Producer):
    """Something that runs a model's program. Each way of running raises RunError if it cannot finish."""

    supports: frozenset[str] | None
    """The features that it can run. The kernel has no list, and runs them all."""

    @abstractmethod
    def _write(self, spec: Spec, sink: Sink, limits: Limits) -> float: ...

    def missing(self) -> str | None:
        """Return what must be installed before it can run, if anything."""
        return None

    def refusal(self, spec: Spec) -> str | None:
        """Return a phrase for what it does not support in this model, if there is anything."""
        if self.supports is None:
            return None
        refused = [feature for feature in program_of(spec).features if feature not in self.supports]
        return listed(f"`{feature}`" for feature in refused) if refused else None

    def obstacle(self, spec: Spec) -> Obstacle | None:
        """Return why it cannot run this model here, or None if it can."""
        if refusal := self.refusal(spec):
            return Obstacle("unsupported", f"does not support {refusal}")
        if missing := self.missing():
            return Obstacle("not_installed", f"needs {missing}")
        return None

    def check_can_run(self, spec: Spec) -> None:
        """Raise RunError if there is an obstacle."""
        if obstacle := self.obstacle(spec):
            raise RunError(f"engine {self.name} {obstacle.reason}", kind=obstacle.kind, value=self.name)

    def seed_spacing(self, spec: Spec) -> int:
        """Return how far apart the seeds of independent replications must be."""
        return 1

    def run(self, spec: Spec, sink: Sink, limits: Limits) -> float:
        """Write the canonical log to `sink`, and return the seconds that the engine took."""
        with self._running(spec, limits):
            return self._write(spec, sink, limits)

    def record(self, spec: Spec, limits: Limits) -> tuple[Log, float]:
        """Return a run's log and the seconds that it took.

        Raises CheckFailed if the model forbids that log.
        """
        pieces: list[bytes] = []
        seconds = self.run(spec, pieces.append, limits)
        return self._checked(b"".join(pieces)), seconds

    def replicate(self, spec: Spec, seeds: Sequence[int], limits: Limits) -> Iterator[Stats]:
        """Yield the statistics of one run for each seed, in order."""
        return (log.stats for log in self._logs(spec, seeds, limits))

    def sample(self, spec: Spec, seeds: Sequence[int], options: MeasureOptions, limits: Limits) -> bytes:
        """Return a table with a row of a study's metrics for each seed."""
        return b"".join(_kernel.sample_log(log.text, options) for log in self._logs(spec, seeds, limits))

    def deadlock(self, spec: Spec, limits: Limits) -> list[Problem]:
        """Return a warning if a run ends in deadlock. One that could is run again, since no log is kept."""
        if not Catalog.of(spec.header()).can_deadlock:
            return []
        if program_of(spec).schema > 1:
            # Every engine gives the same events, and the kernel is the quickest.
            [written] = json.loads(_kernel.replicate(spec.header_json(), [spec.seed], limits.max_events))
            return deadlock_problems(Stats.model_validate(written))
        [run] = self.replicate(spec, [spec.seed], limits)
        return deadlock_problems(run)

    def _logs(self, spec: Spec, seeds: Sequence[int], limits: Limits) -> Iterator[Log]:
        return (self.record(spec.with_seed(seed), limits)[0] for seed in seeds)

    def _checked(self, text: bytes) -> Log:
        try:
            return Log(text, f"engine {self.name}")
        except InputError as error:
            # The log is in no file, so its name is only a part of the place.
            raise CheckFailed(
                [replace(problem, file=None, within=problem.place) for problem in error.problems]
            ) from None

    @contextmanager
    def _running(self, spec: Spec, limits: Limits) -> Iterator[None]:
        """Refuse what this engine cannot do, and put its name on what goes wrong."""
        self.check_can_run(spec)
        try:
            _kernel.check(spec.header_json(), limits.max_events)
            yield
        except (KernelError, RunError) as error:
            raise RunError(error.problems).inside(f"engine {self.name}") from None
