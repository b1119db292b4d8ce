"""The engines that run inside this process."""

import math
import platform
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from importlib.util import find_spec
from time import perf_counter

from pydantic import TypeAdapter

from simreel import _kernel
from simreel._kernel import MeasureOptions
from simreel.engines.base import Engine
from simreel.engines.support import beyond_ciw
from simreel.log import Stats
from simreel.model.program import program_of
from simreel.portable.engines import load_library
from simreel.portable.spec import Limits, Sink, Spec
from simreel.processes import core_count

_MOST_IN_A_BATCH = 1024
_MANY_STATS = TypeAdapter(list[Stats])


class RustEngine(Engine):
    """The kernel, whether it is native or wasm."""

    def runtime(self) -> str:
        """Return the same for either, since a site's manifest holds it."""
        return f"compiled code, {platform.machine()}"

    def _write(self, spec: Spec, sink: Sink, limits: Limits) -> float:
        start = perf_counter()
        _kernel.run(spec.header_json(self.id), sink, limits.max_events)
        return perf_counter() - start

    def replicate(self, spec: Spec, seeds: Sequence[int], limits: Limits) -> Iterator[Stats]:
        """Yield the statistics of one run for each seed. It keeps no log, and uses every core."""
        header = spec.header_json(self.id)
        cores = core_count()
        size = max(1, min(_MOST_IN_A_BATCH, math.ceil(len(seeds) / cores)))

        def replicate_from(start: int) -> bytes:
            with self._running(spec, limits):
                return _kernel.replicate(header, seeds[start : start + size], limits.max_events)

        with ThreadPoolExecutor(cores) as threads:
            for batch in threads.map(replicate_from, range(0, len(seeds), size)):
                yield from _MANY_STATS.validate_json(batch)

    def sample(self, spec: Spec, seeds: Sequence[int], options: MeasureOptions, limits: Limits) -> bytes:
        """Return a row of a study's metrics for each seed. It keeps no log."""
        with self._running(spec, limits):
            return _kernel.sample(spec.header_json(self.id), seeds, options, limits.max_events)


class PythonEngine(Engine):
    """A Python library, through its adapter in `simreel.portable.engines`."""

    def runtime(self) -> str:
        """Return this Python's name and version."""
        return f"{platform.python_implementation()} {platform.python_version()}"

    def _write(self, spec: Spec, sink: Sink, limits: Limits) -> float:
        write_log = load_library(self.name)
        start = perf_counter()
        write_log(program_of(spec), spec.header(self.id), sink, limits)
        return perf_counter() - start


class CiwEngine(PythonEngine):
    """Ciw, which is an optional extra."""

    def missing(self) -> str | None:
        """Return the command that installs it, unless that version is installed."""
        wanted = self.id.removeprefix("ciw-")
        return None if find_spec("ciw") and version("ciw") == wanted else f"`pip install ciw=={wanted}`"

    def refusal(self, spec: Spec) -> str | None:
        """Return a phrase for what it does not support, which includes some shapes of model."""
        return super().refusal(spec) or beyond_ciw(program_of(spec))
