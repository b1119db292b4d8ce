"""Choosing how the kernel is reached: natively if the accelerator is installed, and otherwise as wasm."""

import atexit
import json
import os
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import NamedTuple, Protocol

from simreel.files import ASSETS
from simreel.portable.errors import InputError
from simreel.portable.spec import Sink


class Stream(Protocol):
    """Input that need not fit in memory."""

    def read(self, most: int, /) -> bytes:
        """Return at most this many bytes, and none only at the end."""

    def rewind(self) -> None:
        """Go back to the start."""


Call = Callable[[str, bytes | Stream, Sink | None], bytes | str]
"""Takes a request and its input. The answer is returned, or else given in pieces to the sink.

A refusal is returned as text, which is the JSON of a problem.
"""


class Face(NamedTuple):
    """One way to reach the kernel."""

    description: str
    call: Call


@cache
def face() -> Face:
    """Return the kernel to use. Raises InputError if `SIMREEL_KERNEL` insists on one that cannot be had."""
    wanted = os.environ.get("SIMREEL_KERNEL", "").lower()
    if wanted not in ("", "native", "wasm"):
        raise InputError(
            f"SIMREEL_KERNEL must be `native` or `wasm`, not `{wanted}`", kind="bad_value", value=wanted
        )
    description = "wasm kernel"
    if wanted != "wasm":
        try:
            native: Call = import_module("simreel_native").call
        except ImportError:
            obstacle = "the accelerator is not installed"
        else:
            if fingerprint(native) == json.loads((ASSETS / "generated.json").read_bytes())["kernel"]:
                return Face("native kernel", native)
            obstacle = "the accelerator was built for another version of simreel"
            description += f"; {obstacle}"
        if wanted == "native":
            raise InputError(f"SIMREEL_KERNEL is `native`, but {obstacle}", kind="not_installed")
    from simreel._kernel.wasm import WasmKernel

    # wasmtime cannot free its objects once Python has begun to take its modules apart.
    atexit.register(face.cache_clear)
    return Face(description, WasmKernel(ASSETS / "tools-kernel.wasm").call)


def fingerprint(call: Call) -> str:
    """Return a digest of the source that a kernel was built from."""
    return str(json.loads(call('{"fingerprint": {}}', b"", None)))
