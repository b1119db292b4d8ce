"""The processes that run engines for the API. Each loads them once, and takes one run at a time."""

import asyncio
import gzip
import json
from concurrent.futures import ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from http import HTTPStatus
from importlib import import_module
from time import monotonic

from pebble import ProcessExpired

from simreel._kernel.native_or_wasm import face
from simreel.engines import ENGINES
from simreel.portable.errors import RunError
from simreel.portable.spec import Limits, Spec
from simreel.server.worker_process import WorkerProcess

SECONDS = 2.0
MOST_EVENTS = 1_000_000
SMALLEST_GZIPPED = 1024
_GRACE_SECONDS = 0.3
"""How long after its time a run may take to stop by itself, before its process is ended."""
_START_SECONDS = 30
_WAIT_SECONDS = 0.25


class Refusal(Exception):
    """Why a request gets no log."""

    def __init__(self, status: HTTPStatus, message: str, retry_after: int | None = None) -> None:
        super().__init__(status, message, retry_after)
        self.status = status
        self.message = message
        self.retry_after = retry_after


@dataclass(frozen=True)
class Job:
    """One run that a request has asked for."""

    engine: str
    model: str
    spec: Spec
    may_gzip: bool


@dataclass(frozen=True)
class Reply:
    """The JSON that answers a request, perhaps compressed."""

    body: bytes
    gzipped: bool


def _too_long() -> Refusal:
    return Refusal(HTTPStatus.GATEWAY_TIMEOUT, f"the run was stopped after {SECONDS:g} seconds")


def _answer(job: Job) -> Reply:
    """Return the reply to a job. It is compressed here, so that a request costs little outside a runner."""
    engine = ENGINES[job.engine]
    pieces: list[bytes] = []
    deadline = monotonic() + SECONDS

    def sink(piece: bytes) -> None:
        if monotonic() > deadline:
            raise _too_long()
        pieces.append(piece)

    try:
        seconds = engine.run(job.spec, sink, Limits(MOST_EVENTS))
    except RunError as error:
        raise Refusal(HTTPStatus.UNPROCESSABLE_ENTITY, str(error)) from None
    identity = {"engine": engine.id, "model": job.model, "seed": job.spec.seed, "runtime": engine.runtime()}
    body = json.dumps(identity | {"seconds": seconds, "log": b"".join(pieces).decode()}).encode()
    if job.may_gzip and len(body) > SMALLEST_GZIPPED:
        return Reply(gzip.compress(body, compresslevel=1), gzipped=True)
    return Reply(body, gzipped=False)


def _load_engines() -> None:
    import_module("simreel.portable.engines.simpy_engine")
    face()


def _run_on(runner: WorkerProcess, job: Job) -> Reply:
    try:
        # The time that a new process takes to start is not the run's.
        runner.wait_until_ready(_START_SECONDS)
        return runner.submit(_answer, job).result(SECONDS + _GRACE_SECONDS)
    except TimeoutError:
        runner.replace()
        raise _too_long() from None
    except (ProcessExpired, BrokenProcessPool):
        runner.replace()
        raise Refusal(HTTPStatus.INTERNAL_SERVER_ERROR, "the engine’s process ended during the run") from None


class Runners:
    """A fixed number of processes, each of which takes one job at a time. Close them afterwards."""

    def __init__(self, count: int) -> None:
        """Start the processes, and wait for them. Raises TimeoutError if one is not ready in time."""
        self._all = [WorkerProcess(_load_engines) for _ in range(count)]
        self._idle = asyncio.Queue[WorkerProcess]()
        self._threads = ThreadPoolExecutor(count)
        self._waiting = 0
        try:
            for runner in self._all:
                runner.wait_until_ready(_START_SECONDS)
                self._idle.put_nowait(runner)
        except BaseException:
            self.close()
            raise

    async def run(self, job: Job) -> Reply:
        """Return the reply to a job. Raises Refusal if all are busy, or the run fails or is too slow."""
        runner = await self._take()
        running = asyncio.get_running_loop().run_in_executor(self._threads, _run_on, runner, job)
        running.add_done_callback(lambda _: self._idle.put_nowait(runner))
        return await asyncio.shield(running)

    async def _take(self) -> WorkerProcess:
        """A few requests may wait a moment. The rest are refused at once."""
        if self._waiting < 4 * len(self._all):
            self._waiting += 1
            try:
                async with asyncio.timeout(_WAIT_SECONDS):
                    return await self._idle.get()
            except TimeoutError:
                pass
            finally:
                self._waiting -= 1
        raise Refusal(
            HTTPStatus.SERVICE_UNAVAILABLE, "every engine is busy; try again shortly", retry_after=1
        )

    def close(self) -> None:
        """Wait for the jobs in hand, and then end the processes."""
        self._threads.shutdown()
        for runner in self._all:
            runner.close()
