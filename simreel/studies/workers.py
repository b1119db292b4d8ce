"""Running batches of replications: on this machine's cores, or on a Dask cluster.

A batch's numbers depend only on the batch, and they come back in order, so the workers change nothing.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

from simreel._kernel import MeasureOptions
from simreel.cache import Cache
from simreel.engines import ENGINES, get_engine
from simreel.engines.in_process import PythonEngine
from simreel.engines.script import SCRIPT, ScriptSpec
from simreel.portable.errors import InputError, RunError
from simreel.portable.spec import Limits, Spec
from simreel.processes import become_worker, core_count

_AHEAD = 4
"""Batches in flight for each worker. Results wait here for their turn, so this bounds the memory."""


AnySpec = Spec | ScriptSpec


@dataclass(frozen=True)
class Batch:
    """Some replications of one setting, which one worker runs."""

    engine: str
    spec: AnySpec
    seeds: range
    options: MeasureOptions

    @property
    def key(self) -> list[Any]:
        """All that its numbers depend on, for the cache."""
        producer = SCRIPT if isinstance(self.spec, ScriptSpec) else get_engine(self.engine)
        output = self.spec.script.output if isinstance(self.spec, ScriptSpec) else None
        return [
            "batch",
            producer.name,
            producer.id,
            producer.runtime(),
            self.spec.header(),
            repr(self.seeds),
            self.options,
            output,
        ]


def run_batch(batch: Batch) -> bytes:
    """Return a row of doubles for each seed. Raises InputError or RunError if a run fails."""
    if isinstance(batch.spec, ScriptSpec):
        return batch.spec.sample(batch.seeds, batch.options)
    return get_engine(batch.engine).sample(batch.spec, batch.seeds, batch.options, Limits())


class _Pending(NamedTuple):
    batch: Batch
    future: Any
    is_from_cache: bool


class Workers:
    """A context manager. Nothing is started until a batch needs it."""

    def __init__(
        self, count: int | None = None, scheduler: str | None = None, cache: Cache | None = None
    ) -> None:
        if count is not None and count < 1:
            raise InputError(f"there must be at least 1 worker, not {count}", kind="bad_value", value=count)
        self._count = count or core_count()
        self._scheduler = scheduler
        self._cache = cache or Cache(None)
        self._pools: dict[object, Callable[..., Any]] = {}
        """How to submit to each pool, by the method that started it."""
        self._stack = ExitStack()
        self.reused = 0
        """How many replications came from the cache."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
        self._cache.close()

    def run(self, batches: Iterable[Batch]) -> Iterator[tuple[Batch, bytes]]:
        """Yield each batch with its rows, in order. Raises InputError or RunError if one fails."""
        pending: deque[_Pending] = deque()
        for batch in batches:
            if stored := self._cache.get(batch.key):
                self.reused += len(batch.seeds)
                pending.append(_Pending(batch, _finished(stored[0]), is_from_cache=True))
            else:
                pending.append(_Pending(batch, self._submit(batch), is_from_cache=False))
            while pending and (len(pending) > _AHEAD * self._count or pending[0].future.done()):
                yield self._collect(pending.popleft())
        while pending:
            yield self._collect(pending.popleft())

    def _collect(self, pending: _Pending) -> tuple[Batch, bytes]:
        try:
            rows: bytes = pending.future.result()
        except (InputError, RunError):
            raise
        except Exception as error:  # Each pool has errors of its own for a lost worker or scheduler.
            where = f"the cluster at {self._scheduler}" if self._scheduler else "a worker"
            raise RunError(
                f"{where} failed: {type(error).__name__}: {error}", value=self._scheduler
            ) from None
        if not pending.is_from_cache:
            self._cache.put(pending.batch.key, [rows])
        return pending.batch, rows

    def _submit(self, batch: Batch) -> Any:
        if self._scheduler:
            start = self._start_cluster
        elif isinstance(ENGINES.get(batch.engine), PythonEngine):
            # These hold Python's lock while they run, and have global state.
            start = self._start_processes
        else:
            start = self._start_threads
        if start not in self._pools:
            self._pools[start] = start()
        return self._pools[start](run_batch, batch)

    def _start_threads(self) -> Callable[..., Any]:
        pool = ThreadPoolExecutor(self._count)
        self._stack.callback(pool.shutdown, cancel_futures=True)
        return pool.submit

    def _start_processes(self) -> Callable[..., Any]:
        # Unlike the standard pool, loky's does not run the caller's script again in each worker.
        from loky import ProcessPoolExecutor

        pool = ProcessPoolExecutor(self._count, initializer=become_worker, initargs=[os.getpid()])
        self._stack.callback(pool.shutdown, kill_workers=True)
        return partial(pool.submit)

    def _start_cluster(self) -> Callable[..., Any]:
        try:
            from distributed import Client
        except ImportError:
            raise RunError(
                "a scheduler needs simreel's `dask` extra: `pip install distributed`", kind="not_installed"
            ) from None
        try:
            client = self._stack.enter_context(Client(self._scheduler, timeout=10, set_as_default=False))
        except (OSError, ValueError) as error:
            raise RunError(
                f"cannot reach a Dask scheduler at {self._scheduler}: {error}", value=self._scheduler
            ) from None
        self._count = max(self._count, sum(client.nthreads().values()))
        return partial(client.submit, pure=False)


def _finished(rows: bytes) -> Future[bytes]:
    future: Future[bytes] = Future()
    future.set_result(rows)
    return future
