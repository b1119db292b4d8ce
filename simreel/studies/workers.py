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
from typing import Any, Self

from simreel.cache import Cache
from simreel.engines import get_engine
from simreel.engines.in_process import PythonEngine
from simreel.portable.errors import InputError, RunError
from simreel.portable.spec import Limits, Spec
from simreel.processes import become_worker, core_count

_AHEAD = 4
"""Batches in flight for each worker. Results wait here for their turn, so this bounds the memory."""


@dataclass(frozen=True)
class Batch:
    engine: str
    spec: Spec
    seeds: range
    gauge: str

    @property
    def key(self) -> list[Any]:
        engine = get_engine(self.engine)
        return [
            "batch",
            engine.name,
            engine.runtime(),
            self.spec.header(engine.id),
            repr(self.seeds),
            self.gauge,
            self.spec.script and self.spec.script.output,
        ]


def run_batch(batch: Batch) -> bytes:
    """A row of doubles for each seed."""
    return get_engine(batch.engine).sample(batch.spec, batch.seeds, batch.gauge, Limits())


class Workers:
    """A context manager. Nothing is started until a batch needs it."""

    def __init__(
        self, count: int | None = None, scheduler: str | None = None, cache: Cache | None = None
    ) -> None:
        if count is not None and count < 1:
            raise InputError(f"there must be at least 1 worker, not {count}")
        self._count, self._scheduler, self._cache = count or core_count(), scheduler, cache or Cache(None)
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
        pending: deque[tuple[Batch, Any, bool]] = deque()
        for batch in batches:
            if stored := self._cache.get(batch.key):
                self.reused += len(batch.seeds)
                pending.append((batch, _finished(stored[0]), False))
            else:
                pending.append((batch, self._submit(batch), True))
            while pending and (len(pending) > _AHEAD * self._count or pending[0][1].done()):
                yield self._collect(*pending.popleft())
        while pending:
            yield self._collect(*pending.popleft())

    def _collect(self, batch: Batch, future: Any, fresh: bool) -> tuple[Batch, bytes]:
        try:
            rows: bytes = future.result()
        except (InputError, RunError):
            raise
        except Exception as error:  # Each pool has errors of its own for a lost worker or scheduler.
            where = f"the cluster at {self._scheduler}" if self._scheduler else "a worker"
            raise RunError(f"{where} failed: {type(error).__name__}: {error}") from None
        if fresh:
            self._cache.put(batch.key, [rows])
        return batch, rows

    def _submit(self, batch: Batch) -> Any:
        # The others leave Python's lock free. The libraries need processes, and have global state.
        own_process = isinstance(get_engine(batch.engine), PythonEngine)
        local = self._start_processes if own_process else self._start_threads
        start = self._start_cluster if self._scheduler else local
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
            raise RunError("a scheduler needs simreel's `dask` extra: `pip install distributed`") from None
        try:
            client = self._stack.enter_context(Client(self._scheduler, timeout=10, set_as_default=False))
        except (OSError, ValueError) as error:
            raise RunError(f"cannot reach a Dask scheduler at {self._scheduler}: {error}") from None
        self._count = max(self._count, sum(client.nthreads().values()))
        return partial(client.submit, pure=False)


def _finished(rows: bytes) -> Future[bytes]:
    future: Future[bytes] = Future()
    future.set_result(rows)
    return future
