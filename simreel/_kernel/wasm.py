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
from typing import NamedTuple

import wasmtime

from simreel._kernel.native_or_wasm import Stream
from simreel.cache import Cache
from simreel.files import cache_folder
from simreel.portable.errors import RunError
from simreel.portable.spec import Sink

_FRAME = struct.Struct("<5I")
_LEAST_ROOM = 1 << 16
_MOST_KEPT_BYTES = 1 << 26
"""A wasm memory never shrinks, so an instance that has grown past this is not used again."""
_STOP = -1


class _Frame(NamedTuple):
    """The words before a request in the kernel's memory. The kernel fills in the last three."""

    request_length: int
    data_length: int
    is_refusal: int = 0
    answer_address: int = 0
    answer_length: int = 0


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
        self._store = wasmtime.Store(engine)
        self._host = _Host()
        linker = wasmtime.Linker(engine)
        word = wasmtime.ValType.i32()
        for name, arguments in {"write": [word, word], "read": [word, word], "rewind": []}.items():
            signature = wasmtime.FuncType(arguments, [word])
            linker.define_func(
                "host", f"host_{name}", signature, getattr(self._host, name), access_caller=True
            )
        exports = linker.instantiate(self._store, module).exports(self._store)
        self._functions = {
            name: export for name, export in exports.items() if isinstance(export, wasmtime.Func)
        }
        [self._memory] = (export for export in exports.values() if isinstance(export, wasmtime.Memory))
        self._room = 0
        """The address of the part of the kernel's memory that is reserved for requests."""
        self._room_size = 0

    @property
    def size(self) -> int:
        return self._memory.data_len(self._store)

    def answer(self, request: bytes, data: bytes, function: str = "answer") -> bytes | str:
        question = _FRAME.pack(*_Frame(len(request), len(data))) + request
        length = len(question) + len(data)
        if length > self._room_size:
            self._room_size = max(length, _LEAST_ROOM)
            self._room = self._functions["reserve"](self._store, self._room_size) % 2**32
        start = _start_of(self._memory, self._store)
        ctypes.memmove(start + self._room, question, len(question))
        ctypes.memmove(start + self._room + len(question), data, len(data))
        self._functions[function](self._store)
        start = _start_of(self._memory, self._store)
        frame = _Frame(*_FRAME.unpack(ctypes.string_at(start + self._room, _FRAME.size)))
        answer = ctypes.string_at(start + frame.answer_address, frame.answer_length)
        return answer.decode() if frame.is_refusal else answer

    def answer_streaming(self, request: bytes, stream: Stream, sink: Sink) -> bytes | str:
        self._host.stream = stream
        self._host.sink = sink
        self._host.failure = None
        outcome = self.answer(request, b"", "answer_streaming")
        if self._host.failure:
            raise self._host.failure
        return outcome


def _start_of(memory: wasmtime.Memory, store: wasmtime.Store | wasmtime.Caller) -> int:
    """Return where a wasm memory now lies in this process's own. It may move as it grows."""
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
        self._stream = stream
        self._abandoned = False
        self._pieces: queue.Queue[bytes | BaseException | None] = queue.Queue(maxsize=4)

    def read(self, most: int, /) -> bytes:
        self._stop_if_abandoned()
        return self._stream.read(most)

    def rewind(self) -> None:
        self._stream.rewind()

    def _stop_if_abandoned(self) -> None:
        if self._abandoned:
            raise InterruptedError

    def _pass_on(self, piece: bytes | BaseException | None) -> None:
        while True:
            self._stop_if_abandoned()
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
    """The kernel as wasm.

    Any number of threads may call it at once, and none holds Python's lock while the kernel works.
    """

    def __init__(self, path: Path) -> None:
        self._engine = wasmtime.Engine()
        self._module = _compiled(self._engine, path.read_bytes())
        self._idle: list[_Instance] = []

    def call(self, request: str, data: bytes | Stream, sink: Sink | None) -> bytes | str:
        """Return the kernel's answer as bytes, or its refusal as text. With a sink, the answer goes there.

        Raises RunError if the kernel runs out of memory, and whatever the stream or the sink raises.
        """
        if isinstance(data, bytes) and sink is None:
            with self._instance() as instance:
                return instance.answer(request.encode(), data)

        refusal = None

        def job(stream: Stream, give: Sink) -> None:
            nonlocal refusal
            with self._instance() as instance:
                refusal = instance.answer_streaming(request.encode(), stream, give)

        pieces: list[bytes] = []
        _Relay(_Bytes(data) if isinstance(data, bytes) else data).run(job, sink or pieces.append)
        return refusal or b"".join(pieces)

    @contextmanager
    def _instance(self) -> Iterator[_Instance]:
        """Yield an idle instance, or a new one. One that is interrupted or fails is not used again."""
        try:
            instance = self._idle.pop()
        except IndexError:
            instance = _Instance(self._engine, self._module)
        try:
            yield instance
        except wasmtime.Trap:
            message = "the kernel stopped, perhaps at the wasm's limit of 4 GB of memory"
            raise RunError(message, kind="limit") from None
        if instance.size <= _MOST_KEPT_BYTES:
            self._idle.append(instance)
