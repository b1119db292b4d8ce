"""The processes that run engines for the API. Each loads them once, and takes one run at a time."""

import asyncio
import gzip
import json
import multiprocessing
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from importlib import import_module
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from time import monotonic

from simreel.engines import ENGINES
from simreel.portable.errors import RunError
from simreel.portable.spec import Limits, Spec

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
        self.status, self.message, self.retry_after = status, message, retry_after


@dataclass(frozen=True)
class Job:
    engine: str
    model: str
    spec: Spec
    may_gzip: bool


@dataclass(frozen=True)
class Reply:
    body: bytes
    gzipped: bool


def _too_long() -> Refusal:
    return Refusal(HTTPStatus.GATEWAY_TIMEOUT, f"the run was stopped after {SECONDS:g} seconds")


def _answer(job: Job) -> Reply:
    """Compressing happens here too, so that a request costs nothing much outside a runner."""
    engine, pieces, deadline = ENGINES[job.engine], list[bytes](), monotonic() + SECONDS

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


def _work(server: Connection) -> None:
    """It ends when the server closes the pipe, however the server came to its own end."""
    import_module("simreel.portable.simpy_engine")
    with suppress(EOFError, OSError):
        server.send(None)
        while True:
            job = server.recv()
            try:
                server.send(_answer(job))
            except Refusal as refusal:
                server.send(refusal)


class _Runner:
    def __init__(self) -> None:
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_work, args=[theirs], daemon=True)
        # A process inherits the mask, so Ctrl-C never reaches it: the server ends it.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        self._process.start()
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        self._ready = False
        theirs.close()

    def wait_until_ready(self) -> None:
        if not self._ready:
            self._receive(_START_SECONDS)
            self._ready = True

    def _receive(self, seconds: float) -> Reply | Refusal:
        if not self._pipe.poll(seconds):
            raise TimeoutError
        outcome: Reply | Refusal = self._pipe.recv()
        return outcome

    def run(self, job: Job) -> Reply | Refusal:
        if not self._process.is_alive():
            self._replace()
        try:
            self.wait_until_ready()
            self._pipe.send(job)
            return self._receive(SECONDS + _GRACE_SECONDS)
        except (EOFError, OSError) as error:
            self._replace()
            if isinstance(error, TimeoutError):
                return _too_long()
            return Refusal(HTTPStatus.INTERNAL_SERVER_ERROR, "the engine’s process ended during the run")

    def _replace(self) -> None:
        self.close()
        self._start()

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()


class Runners:
    def __init__(self, count: int) -> None:
        resource_tracker.ensure_running()  # Starting it later would undo the mask in `_Runner._start`.
        self._all = [_Runner() for _ in range(count)]
        self._idle = asyncio.Queue[_Runner]()
        self._threads = ThreadPoolExecutor(count)
        self._waiting = 0
        for runner in self._all:
            runner.wait_until_ready()
            self._idle.put_nowait(runner)

    async def run(self, job: Job) -> Reply:
        runner = await self._take()
        running = asyncio.get_running_loop().run_in_executor(self._threads, runner.run, job)
        running.add_done_callback(lambda _: self._idle.put_nowait(runner))
        if isinstance(outcome := await asyncio.shield(running), Refusal):
            raise outcome
        return outcome

    async def _take(self) -> _Runner:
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
        self._threads.shutdown()
        for runner in self._all:
            runner.close()
