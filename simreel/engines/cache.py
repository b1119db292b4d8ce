"""Results kept by the content of all that they depend on, so that a prose edit reruns nothing."""

import hashlib
import json
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import simreel
from simreel.files import ASSETS, cache_folder, replacing
from simreel.portable.errors import InputError

_MOST_BYTES = 500_000_000
_DIGEST = 32


@cache
def _fingerprint() -> str:
    """Of the code that makes results: any change to simreel leaves the old ones unused."""
    package = Path(simreel.__file__).parent
    patterns = ("**/*.py", "portable/*.json", "_kernel*.so", "_kernel*.pyd")
    code = [
        *(path for it in patterns for path in package.glob(it)),
        *ASSETS.glob("engine-*"),
        ASSETS / "kernel.wasm",
    ]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(code))).hexdigest()


class Cache:
    """An entry that is missing, damaged or unwritable only costs the time to make it again."""

    def __init__(self, folder: Path | None) -> None:
        """With no folder it keeps nothing."""
        self._folder = folder
        self._grew = False

    @classmethod
    def default(cls) -> "Cache":
        return cls(Path(os.environ.get("SIMREEL_RUN_CACHE") or cache_folder() / "runs"))

    def fetch(self, key: Any, make: Callable[[], list[bytes]]) -> list[bytes]:
        """`key` is any JSON that says all that the result depends on."""
        if (parts := self.get(key)) is None:
            self.put(key, parts := make())
        return parts

    def _path(self, key: Any) -> Path | None:
        if self._folder is None:
            return None
        return self._folder / f"{hashlib.sha256(json.dumps([_fingerprint(), key]).encode()).hexdigest()}.run"

    def get(self, key: Any) -> list[bytes] | None:
        return _read(path) if (path := self._path(key)) else None

    def put(self, key: Any, parts: list[bytes]) -> None:
        if path := self._path(key):
            body = zlib.compress(
                b"\n".join([json.dumps([len(it) for it in parts]).encode(), b"".join(parts)]), 1
            )
            with suppress(InputError), replacing(path) as file:
                file.write(hashlib.sha256(path.name.encode() + body).digest() + body)
            self._grew = True

    def fetch_json(self, key: Any, make: Callable[[], Any]) -> Any:
        return json.loads(self.fetch(key, lambda: [json.dumps(make()).encode()])[0])

    def prune(self) -> None:
        """Drop the entries that were used longest ago, down to the limit."""
        if not (self._folder and self._grew):
            return
        with suppress(OSError):
            entries = ((path.stat(), path) for path in self._folder.glob("[0-9a-f]" * 64 + ".run"))
            total = 0
            for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
                if (total := total + status.st_size) > _MOST_BYTES:
                    path.unlink()


def _read(path: Path) -> list[bytes] | None:
    try:
        stored = path.read_bytes()
        os.utime(path)
    except OSError:
        return None
    if hashlib.sha256(path.name.encode() + stored[_DIGEST:]).digest() != stored[:_DIGEST]:
        return None
    lengths, _, joined = zlib.decompress(stored[_DIGEST:]).partition(b"\n")
    parts, start = [], 0
    for length in json.loads(lengths):
        parts.append(joined[start : start + length])
        start += length
    return parts
