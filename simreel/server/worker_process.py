"""A process that takes one job at a time, and that can be ended in the middle of one."""

import os
import signal
from collections.abc import Callable
from concurrent.futures import Future
from multiprocessing import get_context
from typing import TypeVar

from pebble import ProcessPool

from simreel.processes import become_worker, end_tree
from simreel.standard_streams import prepare_streams

Result = TypeVar("Result")


def _start(parent: int, prepare: Callable[[], object]) -> None:
    become_worker(parent)
    # The pool's own handler would have to wait for a turn of Python.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    prepare_streams()
    prepare()


class WorkerProcess:
    """A pool of one, so that a process that hangs holds up no other's jobs."""

    def __init__(self, prepare: Callable[[], object]) -> None:
        """Start a process. `prepare` is called in it, and in each one that replaces it."""
        self._prepare = prepare
        self._open()

    def _open(self) -> None:
        arguments = [os.getpid(), self._prepare]
        self._pool = ProcessPool(1, initializer=_start, initargs=arguments, context=get_context("spawn"))
        self._pid = self._pool.schedule(os.getpid)

    def wait_until_ready(self, seconds: float) -> None:
        """Wait until the process can take a job. One that has ended while idle is first replaced.

        Raises TimeoutError if that takes longer than `seconds`.
        """
        if not self._pool.active:
            self.replace()
        self._pid.result(seconds)

    def submit(self, job: Callable[..., Result], *args: object) -> "Future[Result]":
        """Return a job's future, which raises ProcessExpired or BrokenProcessPool if the process ends."""
        if not self._pool.active:
            self.replace()
        return self._pool.schedule(job, args)

    def replace(self) -> None:
        """End the process, with any job and any process of its own, and start another."""
        self.close()
        self._open()

    def close(self) -> None:
        """End the process, with any job and any process of its own."""
        has_process = self._pool.active and self._pid.done()
        self._pool.stop()  # type: ignore[no-untyped-call]
        if has_process:
            end_tree(self._pid.result())
        self._pool.join()
