"""Results kept by the content of all that they depend on, so that a prose edit reruns nothing."""

import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import diskcache

from simreel.files import ASSETS, cache_folder

_MOST_BYTES = 500_000_000
_SEAL_BYTES = 32
_RELEASE_ENTRIES = "[0-9a-f]" * 64 + ".run"
"""How version 0.1.0 named the files of its cache."""


@cache
def _fingerprint() -> str:
    """Return the hash of simreel's code, so that any change to it leaves the old results unused."""
    package = Path(__file__).parent
    code = [*package.glob("**/*.py"), *package.glob("portable/*.json"), ASSETS / "generated.json"]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(code))).hexdigest()


class _BytesOnly(diskcache.Disk):  # type: ignore[misc]
    """Never unpickles, so that a cache cannot hold code to run."""

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        is_bytes = mode in (diskcache.core.MODE_RAW, diskcache.core.MODE_BINARY)
        return super().fetch(mode, filename, value, read) if is_bytes else None


class Cache:
    """A store of results on disk. No fault of the store raises an error.

    An entry that is missing, damaged or unwritable only costs the time to make it again. A key is any JSON
    that says all that the result depends on.
    """

    def __init__(self, folder: Path | None, for_any_version: bool = False) -> None:
        """With no folder it keeps nothing. Unless `for_any_version`, an entry serves only this simreel."""
        self._folder = folder
        self._for_any_version = for_any_version
        self._store: diskcache.Cache | None = None

    @classmethod
    def default(cls) -> "Cache":
        """Return the user's cache of runs. `SIMREEL_RUN_CACHE` moves it."""
        return cls(Path(os.environ.get("SIMREEL_RUN_CACHE") or cache_folder() / "runs"))

    def fetch(self, key: Any, make: Callable[[], list[bytes]]) -> list[bytes]:
        """Return the parts that are kept under `key`, or else make them and keep them."""
        parts = self.get(key)
        if parts is None:
            parts = make()
            self.put(key, parts)
        return parts

    def fetch_json(self, key: Any, make: Callable[[], Any]) -> Any:
        """Return the JSON value that is kept under `key`, or else make it and keep it."""
        return json.loads(self.fetch(key, lambda: [json.dumps(make()).encode()])[0])

    def get(self, key: Any) -> list[bytes] | None:
        """Return the parts that are kept under `key`, or None if there are none or they are damaged."""
        if not self._folder:
            return None
        stored = None
        with self._surviving_faults(self._folder):
            name = self._name(key)
            stored = self._opened(self._folder).get(name)
        if not isinstance(stored, bytes) or _seal(name, stored[_SEAL_BYTES:]) != stored[:_SEAL_BYTES]:
            return None
        lengths, _, joined = zlib.decompress(stored[_SEAL_BYTES:]).partition(b"\n")
        return [joined[start:end] for start, end in pairwise(accumulate(json.loads(lengths), initial=0))]

    def put(self, key: Any, parts: list[bytes]) -> None:
        """Keep some parts under `key`, if the folder can be written."""
        if self._folder:
            name = self._name(key)
            lengths = json.dumps([len(part) for part in parts]).encode()
            body = zlib.compress(b"".join([lengths, b"\n", *parts]), 1)
            with self._surviving_faults(self._folder):
                self._opened(self._folder).set(name, _seal(name, body) + body)

    def close(self) -> None:
        """Let go of its files, which Windows could not otherwise remove. Using it opens them again."""
        if self._store is not None:
            self._store.close()
            self._store = None

    def _name(self, key: Any) -> str:
        version = None if self._for_any_version else _fingerprint()
        return hashlib.sha256(json.dumps([version, key]).encode()).hexdigest()

    def _opened(self, folder: Path) -> diskcache.Cache:
        if self._store is None:
            if not _own_part(folder).exists():
                for path in folder.glob(_RELEASE_ENTRIES):
                    path.unlink(missing_ok=True)
            self._store = diskcache.Cache(
                _own_part(folder),
                timeout=5,
                disk=_BytesOnly,
                size_limit=_MOST_BYTES,
                eviction_policy="least-recently-used",
                sqlite_mmap_size=0,
            )
        return self._store

    @contextmanager
    def _surviving_faults(self, folder: Path) -> Iterator[None]:
        try:
            yield
        except (OSError, diskcache.Timeout, sqlite3.OperationalError):
            # The folder is full, read-only or busy, and asking again would only add to the wait.
            self.close()
            self._folder = None
        except sqlite3.DatabaseError:
            # Its index is damaged, so it starts afresh.
            self.close()
            for path in [*_own_part(folder).glob("cache.db*"), *_own_part(folder).glob("*/*/*.val")]:
                with suppress(OSError):
                    path.unlink()


def _own_part(folder: Path) -> Path:
    """Return the cache's own folder, since `folder` may be one in which the user keeps other things."""
    return folder / "simreel-cache"


def _seal(name: str, body: bytes) -> bytes:
    """Return the hash that is stored before an entry's body, and shows whether it is whole."""
    return hashlib.sha256(name.encode() + body).digest()
