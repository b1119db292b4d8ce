"""The folder that a build writes. It replaces the previous one whole, or not at all."""

import gzip
import hashlib
import json
import os
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from simreel.cache import Cache
from simreel.portable.errors import InputError
from simreel.site.swap import replacing_folder

MANIFEST = "manifest.json"


@dataclass(frozen=True)
class File:
    """A file of the site."""

    path: str
    data: bytes
    cache: Cache

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @cached_property
    def gzipped(self) -> int:
        """What a host that compresses would send."""

        def measure() -> int:
            return len(gzip.compress(self.data, compresslevel=6))

        return (
            int(self.cache.fetch_json(["gzip", self.sha256], measure)) if len(self.data) > 3e4 else measure()
        )

    @property
    def url(self) -> str:
        """It changes with the content, so that a page never meets a cached file of another build."""
        return f"{self.path}?v={self.sha256[:10]}"


class Files(dict[str, File]):
    def __init__(self, cache: Cache) -> None:
        self.cache = cache

    def add(self, path: str, data: bytes) -> File:
        file = self.setdefault(path, File(path, data, self.cache))
        if file.data != data:
            raise InputError(f"two files of the site would be named {path}; rename yours")
        return file

    def contents(self) -> dict[str, bytes]:
        return {path: file.data for path, file in self.items()}


def files_we_wrote(folder: Path) -> set[str]:
    """What an earlier build put in `folder`. Refuses a folder that is someone else's."""
    if not folder.exists():
        return set()
    if not folder.is_dir():
        raise InputError(f"{folder}: this is a file, so the site cannot go there")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["generator"] == "simreel":
            return {MANIFEST, *manifest["files"]}
    except (OSError, ValueError, LookupError, TypeError):
        pass
    if any(folder.iterdir()):
        raise InputError(f"{folder}: this folder is not empty and simreel did not write it; choose another")
    return set()


def publish(files: Files, folder: Path) -> None:
    """Put a site in place. Files that someone else added to the previous one stay."""
    target = folder.resolve()
    try:
        with replacing_folder(target) as draft:
            ours = files_we_wrote(folder)
            for file in files.values():
                (draft / file.path).parent.mkdir(parents=True, exist_ok=True)
                (draft / file.path).write_bytes(file.data)
            _carry_over(target, draft, ours)
    except OSError as error:
        raise InputError(f"{folder}: cannot write the site: {error.strerror}") from None


def _carry_over(target: Path, draft: Path, ours: set[str]) -> None:
    our_folders = {str(parent) for path in ours for parent in Path(path).parents}
    for root, folders, names in os.walk(target):
        for path in (Path(root, name) for name in [*folders, *names]):
            relative = path.relative_to(target)
            if path.is_dir() and not path.is_symlink():
                if str(relative) not in our_folders:
                    (draft / relative).mkdir(parents=True, exist_ok=True)
            elif relative.as_posix() not in ours:
                if (draft / relative).exists():
                    raise InputError(f"{path}: simreel did not write this file and would replace it; move it")
                (draft / relative).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(path, draft / relative, follow_symlinks=False)
