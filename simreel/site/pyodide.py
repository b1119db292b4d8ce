"""Pyodide's files, which a site hosts itself because company networks block CDNs."""

import hashlib
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from simreel.files import cache_folder, replacing
from simreel.portable.errors import CheckFailed, RunError

VERSION = "314.0.3"

CORE = {
    "pyodide.mjs": "5cfc46f5dcbaf2a16f26e2363f441873eb424762609cc03db00d6a2ace4d00e5",
    "pyodide.asm.mjs": "1a9775427ef6e8abaa7db88ece0515422d1886915ae5c9093776410c865dfd8d",
    "pyodide.asm.wasm": "e7f8fac36f8bf11085309cbc5c829b3ec3057c18bf1d73b05a6741612d63cdbf",
    "python_stdlib.zip": "444c770dfd75a32097fc0a7d5c1413fd3140601f49c3a1f2e9af0376fcd124b4",
    "pyodide-lock.json": "c963d22858f6bcb8f41586a2142f03905ab370c88ea22a86a2736e95fac2a8f3",
}


def _folder() -> Path:
    return cache_folder() / f"pyodide-{VERSION}"


def _cached(name: str) -> bytes | None:
    path = _folder() / name
    data = path.read_bytes() if path.is_file() else b""
    return data if hashlib.sha256(data).hexdigest() == CORE[name] else None


def core() -> dict[str, bytes]:
    """The runtime's files, from the cache or else through npm. Raises RunError if neither has them."""
    files = {name: data for name in CORE if (data := _cached(name))}
    return files if len(files) == len(CORE) else _from_npm()


def _from_npm() -> dict[str, bytes]:
    npm = shutil.which("npm")
    if npm is None:
        raise RunError("npm is not installed")
    files = {}
    with tempfile.TemporaryDirectory() as scratch:
        command = [npm, "pack", "--silent", f"pyodide@{VERSION}"]
        if subprocess.run(command, cwd=scratch, capture_output=True).returncode:
            raise RunError(f"`npm pack pyodide@{VERSION}` failed")
        with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
            for name, pinned in CORE.items():
                member = archive.extractfile(f"package/{name}")
                files[name] = member.read() if member else b""
                if hashlib.sha256(files[name]).hexdigest() != pinned:
                    raise CheckFailed(f"npm's {name} does not have the hash of Pyodide {VERSION}'s")
                with replacing(_folder() / name) as file:
                    file.write(files[name])
    return files
