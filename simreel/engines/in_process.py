"""The engines that run inside this process."""

import math
import platform
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from time import perf_counter

from pydantic import TypeAdapter

from simreel import _kernel
from simreel.engines.base import Engine, kernel_errors
from simreel.engines.support import beyond_ciw
from simreel.log import Stats
from simreel.portable.spec import Limits, Sink, Spec
from simreel.processes import core_count

_MOST_IN_A_BATCH = 1024
_MANY_STATS = TypeAdapter(list[Stats])


class RustEngine(Engine):
    def runtime(self) -> str:
        """The same whether the kernel is native or wasm, since a site's manifest holds it."""
        return f"compiled code, {platform.machine()}"

    def _write(self, spec: Spec, sink: Sink, limits: Limits) -> float:
        start = perf_counter()
        with kernel_errors():
            _kernel.run(spec.header_json(self.id), sink, limits.max_events)
        return perf_counter() - start

    def replicate(self, spec: Spec, seeds: Sequence[int], limits: Limits) -> Iterator[Stats]:
        """Keeps no log, and uses every core."""
        header, cores = spec.header_json(self.id), core_count()
        size = max(1, min(_MOST_IN_A_BATCH, math.ceil(len(seeds) / cores)))

        def replicate_from(start: int) -> bytes:
            with self._running(spec, limits), kernel_errors():
                return _kernel.replicate(header, seeds[start : start + size], limits.max_events)

        with ThreadPoolExecutor(cores) as threads:
            for batch in threads.map(replicate_from, range(0, len(seeds), size)):
                yield from _MANY_STATS.validate_json(batch)

    def sample(self, spec: Spec, seeds: Sequence[int], gauge: str, limits: Limits) -> bytes:
        with self._running(spec, limits), kernel_errors():
            return _kernel.sample(spec.header_json(self.id), seeds, gauge, limits.max_events)


class PythonEngine(Engine):
    """A Python library, through its adapter in `simreel.portable`."""

    def runtime(self) -> str:
        return f"{platform.python_implementation()} {platform.python_version()}"

    def _write(self, spec: Spec, sink: Sink, limits: Limits) -> float:
        adapter = import_module(f"simreel.portable.engines.{self.name}_engine")
        start = perf_counter()
        adapter.run(spec, sink, limits)
        return perf_counter() - start


class CiwEngine(PythonEngine):
    def missing(self) -> str | None:
        wanted = self.id.removeprefix("ciw-")
        return None if find_spec("ciw") and version("ciw") == wanted else f"`pip install ciw=={wanted}`"

    def refusal(self, spec: Spec) -> str | None:
        return super().refusal(spec) or beyond_ciw(spec)
