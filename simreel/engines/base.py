"""What every engine offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from simreel import _kernel
from simreel.log import Log, Stats
from simreel.portable.errors import CheckFailed, InputError, RunError
from simreel.portable.plan import features
from simreel.portable.spec import Limits, Sink, Spec
from simreel.portable.wording import listed


@contextmanager
def kernel_errors() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise RunError(str(error)) from None


@dataclass(frozen=True)
class Engine(ABC):
    name: str
    """What `--engine` calls it."""
    id: str
    """What a log's header calls it. It changes only when the same input would give another log."""
    label: str
    in_browser: str | None
    """What reruns it on the page: a script of that name, or Pyodide."""
    refuses: frozenset[str] = frozenset()
    """The keys and distributions that it cannot honour, and `actions` if it takes none."""

    @abstractmethod
    def runtime(self) -> str:
        """What it runs on here, with the version."""

    @abstractmethod
    def _write(self, spec: Spec, sink: Sink, limits: Limits) -> float: ...

    def missing(self) -> str | None:
        """What must be installed before it can run, if anything."""
        return None

    def refusal(self, spec: Spec) -> str | None:
        """What it cannot honour in this model, if anything."""
        refused = sorted(self.refuses & {*features(spec.model), *["actions"] * bool(spec.actions)})
        return listed(f"`{name}`" for name in refused) if refused else None

    def obstacle(self, spec: Spec) -> str | None:
        """Why it cannot run this here, to follow its name."""
        if refusal := self.refusal(spec):
            return f"does not support {refusal}"
        return f"needs {missing}" if (missing := self.missing()) else None

    def seed_spacing(self, spec: Spec) -> int:
        """How far apart the seeds of independent replications must be."""
        return 1

    def run(self, spec: Spec, sink: Sink, limits: Limits) -> float:
        """Write the canonical log to `sink` and return the seconds that the engine took."""
        with self._running(spec, limits):
            return self._write(spec, sink, limits)

    def record(self, spec: Spec, limits: Limits) -> tuple[Log, float]:
        """Run, and return the checked log with the seconds that the engine took."""
        pieces: list[bytes] = []
        seconds = self.run(spec, pieces.append, limits)
        return self._checked(b"".join(pieces)), seconds

    def replicate(self, spec: Spec, seeds: Sequence[int], limits: Limits) -> Iterator[Stats]:
        """The statistics of one run for each seed, in order."""
        return (log.stats for log in self._logs(spec, seeds, limits))

    def sample(self, spec: Spec, seeds: Sequence[int], gauge: str, limits: Limits) -> bytes:
        """A row of a study's numbers for each seed."""
        return b"".join(_kernel.sample_log(log.text, gauge) for log in self._logs(spec, seeds, limits))

    def _logs(self, spec: Spec, seeds: Sequence[int], limits: Limits) -> Iterator[Log]:
        return (self.record(spec.with_seed(seed), limits)[0] for seed in seeds)

    def _checked(self, text: bytes) -> Log:
        try:
            return Log(text, f"engine {self.name}")
        except InputError as error:
            raise CheckFailed(str(error)) from None

    @contextmanager
    def _running(self, spec: Spec, limits: Limits) -> Iterator[None]:
        """Refuse what this engine cannot do, and put its name on what goes wrong."""
        if obstacle := self.obstacle(spec):
            raise RunError(f"engine {self.name} {obstacle}")
        try:
            with kernel_errors():
                _kernel.check(spec.header_json(), limits.max_events)
            yield
        except RunError as error:
            raise RunError(f"engine {self.name}: {error}") from None
