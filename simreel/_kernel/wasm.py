"""The committed wasm kernel, run by wasmtime. rust-kernel/src/faces/wasm.rs is the other end."""

import ctypes
import hashlib
import io
import queue
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import wasmtime

from simreel._kernel.faces import Stream
from simreel.cache import Cache
from simreel.files import cache_folder
from simreel.portable.errors import RunError
from simreel.portable.spec import Sink

_FRAME = struct.Struct("<5I")
_LEAST_ROOM = 1 << 16
_MOST_KEPT_BYTES = 1 << 26
"""A wasm memory never shrinks, so an instance that has grown past this is not used again."""
_STOP = -1


def _compiled(engine: wasmtime.Engine, wasm: bytes) -> wasmtime.Module:
    """Compiling takes a second or so, and loading what was compiled before takes milliseconds."""
    key = hashlib.sha256(wasm).hexdigest()
    with closing(Cache(cache_folder() / "kernel", for_any_version=True)) as cache:
        if stored := cache.get(key):
            # It is refused if another wasmtime, or another kind of processor, compiled it.
            with suppress(wasmtime.WasmtimeError):
                return wasmtime.Module.deserialize(engine, stored[0])
        module = wasmtime.Module(engine, wasm)
        cache.put(key, [bytes(module.serialize())])
        return module


class _Instance:
    """One copy of the kernel with its own memory, for one call at a time."""

    def __init__(self, engine: wasmtime.Engine, module: wasmtime.Module) -> None:
        self._store = store = wasmtime.Store(engine)
        self._host = _Host()
        linker, word = wasmtime.Linker(engine), wasmtime.ValType.i32()
        for name, count in (("write", 2), ("read", 2), ("rewind", 0)):
            kind = wasmtime.FuncType([word] * count, [word])
            linker.define_func("host", f"host_{name}", kind, getattr(self._host, name), access_caller=True)
        exports = linker.instantiate(store, module).exports(store)
        self._functions = {name: it for name, it in exports.items() if isinstance(it, wasmtime.Func)}
        [self._memory] = (it for it in exports.values() if isinstance(it, wasmtime.Memory))
        self._room, self._room_size = 0, 0

    @property
    def size(self) -> int:
        return self._memory.data_len(self._store)

    def answer(self, request: bytes, data: bytes, function: str = "answer") -> bytes | ValueError:
        question = _FRAME.pack(len(request), len(data), 0, 0, 0) + request
        if (length := len(question) + len(data)) > self._room_size:
            self._room_size = max(length, _LEAST_ROOM)
            self._room = self._functions["reserve"](self._store, self._room_size) % 2**32
        start = _start_of(self._memory, self._store)
        ctypes.memmove(start + self._room, question, len(question))
        ctypes.memmove(start + self._room + len(question), data, len(data))
        self._functions[function](self._store)
        start = _start_of(self._memory, self._store)
        *_, failed, address, length = _FRAME.unpack(ctypes.string_at(start + self._room, _FRAME.size))
        answer = ctypes.string_at(start + address, length)
        return ValueError(answer.decode()) if failed else answer

    def answer_streaming(self, request: bytes, stream: Stream, sink: Sink) -> bytes | ValueError:
        self._host.stream, self._host.sink, self._host.failure = stream, sink, None
        outcome = self.answer(request, b"", "answer_streaming")
        if self._host.failure:
            raise self._host.failure
        return outcome


def _start_of(memory: wasmtime.Memory, store: wasmtime.Store | wasmtime.Caller) -> int:
    """Where a wasm memory now lies in this process's own. It may move as it grows."""
    return ctypes.addressof(memory.data_ptr(store).contents)


class _Host:
    """What the kernel calls as it streams. wasmtime would share a raised exception among all threads."""

    stream: Stream
    sink: Sink
    failure: BaseException | None = None

    def write(self, caller: wasmtime.Caller, address: int, length: int) -> int:
        def give() -> int:
            self.sink(ctypes.string_at(self._place(caller, address), length))
            return length

        return self._guarded(give)

    def read(self, caller: wasmtime.Caller, address: int, length: int) -> int:
        def take() -> int:
            piece = self.stream.read(length)[:length]
            ctypes.memmove(self._place(caller, address), piece, len(piece))
            return len(piece)

        return self._guarded(take)

    def rewind(self, _: wasmtime.Caller) -> int:
        return self._guarded(self.stream.rewind)

    def _guarded(self, job: Callable[[], int | None]) -> int:
        try:
            return job() or 0
        except BaseException as error:
            self.failure = error
            return _STOP

    @staticmethod
    def _place(caller: wasmtime.Caller, address: int) -> int:
        """An address in the upper half of a wasm memory reaches Python as a negative number."""
        memory = caller["memory"]
        assert isinstance(memory, wasmtime.Memory)
        return _start_of(memory, caller) + address % 2**32


class _Bytes(io.BytesIO):
    def rewind(self) -> None:
        self.seek(0)


class _Relay:
    """Runs a streaming call on a thread of its own, and passes its pieces back to the caller's.

    Python handles Ctrl-C in the main thread as soon as that runs any Python. Were that on the way into one
    of the kernel's callbacks, ctypes would swallow the exception, and the piece with it.
    """

    def __init__(self, stream: Stream) -> None:
        self._stream, self._abandoned = stream, False
        self._pieces: queue.Queue[bytes | BaseException | None] = queue.Queue(maxsize=4)

    def read(self, most: int, /) -> bytes:
        self._go_on()
        return self._stream.read(most)

    def rewind(self) -> None:
        self._stream.rewind()

    def _go_on(self) -> None:
        if self._abandoned:
            raise InterruptedError

    def _pass_on(self, piece: bytes | BaseException | None) -> None:
        while True:
            self._go_on()
            with suppress(queue.Full):
                return self._pieces.put(piece, timeout=0.1)

    def run(self, job: Callable[[Stream, Sink], object], sink: Sink) -> None:
        def work() -> None:
            with suppress(InterruptedError):
                try:
                    job(self, self._pass_on)
                except BaseException as error:
                    self._pass_on(error)
                else:
                    self._pass_on(None)

        threading.Thread(target=work).start()
        try:
            while (piece := self._next_piece()) is not None:
                if isinstance(piece, BaseException):
                    raise piece
                sink(piece)
        finally:
            self._abandoned = True

    def _next_piece(self) -> bytes | BaseException | None:
        # On Windows, Ctrl-C does not end a wait that has no time limit.
        while True:
            with suppress(queue.Empty):
                return self._pieces.get(timeout=0.1)


class WasmKernel:
    """Any number of threads may call it at once, and none holds Python's lock while the kernel works."""

    def __init__(self, path: Path) -> None:
        self._engine = wasmtime.Engine()
        self._module = _compiled(self._engine, path.read_bytes())
        self._idle: list[_Instance] = []

    def call(self, request: str, data: bytes | Stream, sink: Sink | None) -> bytes:
        if isinstance(data, bytes) and sink is None:
            return self._ask(lambda instance: instance.answer(request.encode(), data))

        def job(stream: Stream, give: Sink) -> None:
            self._ask(lambda instance: instance.answer_streaming(request.encode(), stream, give))

        pieces: list[bytes] = []
        _Relay(_Bytes(data) if isinstance(data, bytes) else data).run(job, sink or pieces.append)
        return b"".join(pieces)

    def _ask(self, question: Callable[[_Instance], bytes | ValueError]) -> bytes:
        with self._instance() as instance:
            outcome = question(instance)
        if isinstance(outcome, ValueError):
            raise outcome
        return outcome

    @contextmanager
    def _instance(self) -> Iterator[_Instance]:
        """One that is interrupted or fails is not used again."""
        try:
            instance = self._idle.pop()
        except IndexError:
            instance = _Instance(self._engine, self._module)
        try:
            yield instance
        except wasmtime.Trap:
            raise RunError("the kernel stopped, perhaps at the wasm's limit of 4 GB of memory") from None
        if instance.size <= _MOST_KEPT_BYTES:
            self._idle.append(instance)
