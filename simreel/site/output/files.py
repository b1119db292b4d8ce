"""The files of a built site, in memory."""

import gzip
import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from simreel.cache import Cache
from simreel.portable.errors import InputError

MANIFEST = "manifest.json"
HOST_FILES = {
    # GitHub Pages would otherwise run Jekyll, which rewrites the Markdown twins and drops some files.
    ".nojekyll": b"",
    # git would otherwise change the line ends of a committed site, and with them its hashes.
    ".gitattributes": b"* -text\n",
}
"""A site has these unless the author has their own. It works without them."""
_SHORT_HASH = 10
_MOST_MEASURED_AFRESH = 30_000
"""Compressing a file of up to this many bytes is quicker than asking the cache."""


@dataclass(frozen=True)
class File:
    """A file of the site."""

    path: str
    data: bytes
    cache: Cache
    is_named_by_content: bool = False

    @cached_property
    def sha256(self) -> str:
        """The hash of its content, in hexadecimal."""
        return hashlib.sha256(self.data).hexdigest()

    @cached_property
    def gzipped(self) -> int:
        """The number of bytes that a host that compresses would send."""

        def measure() -> int:
            return len(gzip.compress(self.data, compresslevel=6))

        if len(self.data) <= _MOST_MEASURED_AFRESH:
            return measure()
        return int(self.cache.fetch_json(["gzip", self.sha256], measure))

    @property
    def url(self) -> str:
        """Its address, which changes with its content so that no browser's cache serves another build's."""
        return self.path if self.is_named_by_content else f"{self.path}?v={self.sha256[:_SHORT_HASH]}"


class Files(dict[str, File]):
    """The files of a site, by their paths in it."""

    def __init__(self, cache: Cache) -> None:
        self.cache = cache

    def add(self, path: str, data: bytes) -> File:
        """Add a file and return it. Raises InputError if another with that path has other content."""
        file = self.setdefault(path, File(path, data, self.cache))
        if file.data != data:
            message = f"two files of the site would be named {path}"
            raise InputError(message, kind="conflict", value=path, hint="rename yours")
        return file

    def add_named_by_content(self, path: str, data: bytes) -> File:
        """Add a file with its hash in its name, and return it. A static host ignores an address's `?v=`."""
        plain = PurePosixPath(path)
        digest = hashlib.sha256(data).hexdigest()[:_SHORT_HASH]
        named = str(plain.with_suffix(f".{digest}{plain.suffix}"))
        return self.setdefault(named, File(named, data, self.cache, is_named_by_content=True))

    def contents(self) -> dict[str, bytes]:
        """Return the bytes of each file, by its path."""
        return {path: file.data for path, file in self.items()}
