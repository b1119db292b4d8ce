"""Pyodide's files. A site hosts them itself when it can, because company networks block CDNs.

Whatever a file comes from, it is used only when its SHA-256 is the pinned one.
"""

import hashlib
import json
import shutil
import subprocess
import tarfile
import tempfile
import urllib.request
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from packaging.utils import canonicalize_name

from simreel.files import ASSETS, cache_folder, replacing
from simreel.portable.errors import CheckFailed, InputError, RunError, suggest
from simreel.portable.spec import Json
from simreel.progress import Progress

VERSION, PYTHON_VERSION = "314.0.3", "3.14.2"
CDN = f"https://cdn.jsdelivr.net/pyodide/v{VERSION}/full/"


class Pin(NamedTuple):
    name: str
    sha256: str
    size: int = 0
    gzipped: int = 0
    """The sizes let a page state its download when the file is not here to measure. 0 is not known."""


CORE = (
    Pin(
        "pyodide-lock.json",
        "c963d22858f6bcb8f41586a2142f03905ab370c88ea22a86a2736e95fac2a8f3",
        113_804,
        26_295,
    ),
    Pin("pyodide.mjs", "5cfc46f5dcbaf2a16f26e2363f441873eb424762609cc03db00d6a2ace4d00e5", 17_880, 7_142),
    Pin(
        "pyodide.asm.mjs",
        "1a9775427ef6e8abaa7db88ece0515422d1886915ae5c9093776410c865dfd8d",
        1_249_447,
        259_804,
    ),
    Pin(
        "pyodide.asm.wasm",
        "e7f8fac36f8bf11085309cbc5c829b3ec3057c18bf1d73b05a6741612d63cdbf",
        9_596_462,
        3_545_603,
    ),
    Pin(
        "python_stdlib.zip",
        "444c770dfd75a32097fc0a7d5c1413fd3140601f49c3a1f2e9af0376fcd124b4",
        2_545_106,
        2_502_762,
    ),
)
PILLOW = Pin(
    "pillow-12.2.0-cp314-cp314-pyemscripten_2026_0_wasm32.whl",
    "a50d83a8a76d646768e99e93ed5bf365d0b83563fd8b597e77562e75c8f575a9",
    1_037_798,
    1_029_197,
)

Supply = Callable[[str], bytes | None]
"""Gives a file by its name, if it has one."""


def folder() -> Path:
    return cache_folder() / f"pyodide-{VERSION}"


def cached(pin: Pin) -> bytes | None:
    path = folder() / pin.name
    data = path.read_bytes() if path.is_file() else b""
    return data if hashlib.sha256(data).hexdigest() == pin.sha256 else None


def _keep(pin: Pin, data: bytes, origin: str) -> None:
    if (found := hashlib.sha256(data).hexdigest()) != pin.sha256:
        raise CheckFailed(f"{origin}: {pin.name} is refused: its SHA-256 is {found}, not {pin.sha256}")
    with replacing(folder() / pin.name) as file:
        file.write(data)


def fetch_core_with_npm() -> None:
    """The npm package has the core, but no wheels. Raises RunError when npm cannot get it."""
    missing = [pin for pin in CORE if not cached(pin)]
    if not missing:
        return
    npm = shutil.which("npm")
    if npm is None:
        raise RunError("npm is not installed")
    with tempfile.TemporaryDirectory() as scratch:
        command = [npm, "pack", "--silent", "--fetch-retries=0", f"pyodide@{VERSION}"]
        if subprocess.run(command, cwd=scratch, capture_output=True).returncode:
            raise RunError(f"`npm pack pyodide@{VERSION}` failed")
        with _supply(str(next(Path(scratch).glob("*.tgz")))) as supply:
            for pin in missing:
                _keep(pin, supply(pin.name) or b"", "npm")


def fetch(packages: Iterable[str], origin: str, progress: Progress) -> list[Pin]:
    """Put the core, and these packages with all they need, in the cache.

    `origin` is a folder, a zip or tar archive, or an address. What the cache has need not be there.
    """
    with _supply(origin) as supply:

        def take(pins: list[Pin], what: str) -> None:
            for pin in progress.track(pins, what, len(pins)):
                known = cached(pin)
                data = None if known and _is_address(origin) else supply(pin.name)
                if data is not None:
                    _keep(pin, data, origin)
                elif known is None and pin in CORE:
                    _core_from_npm_instead(origin, pin)
                elif known is None:
                    raise InputError(f"{origin}: {pin.name} is not there")

        take(list(CORE), "Pyodide's core")
        wheels = wheels_for(packages)
        take(wheels, "wheels")
    return [*CORE, *wheels]


def _core_from_npm_instead(origin: str, pin: Pin) -> None:
    try:
        fetch_core_with_npm()
    except RunError as error:
        raise InputError(f"{origin}: {pin.name} is not there, and {error}") from None


@cache
def _packages() -> Json:
    packages: Json = json.loads((ASSETS / "pyodide-index.json").read_bytes())
    return packages


def has_package(name: str) -> bool:
    return name in _packages()


def package_with(module: str) -> str | None:
    return next((name for name, it in _packages().items() if module in it["imports"]), None)


def _with_dependencies(packages: Iterable[str]) -> dict[str, Json]:
    known, found, pending = _packages(), {}, list(packages)
    while pending:
        name = str(canonicalize_name(pending.pop(0)))
        if name not in known:
            raise InputError(f"Pyodide {VERSION} has no package `{name}`{suggest(name, known)}")
        if name not in found:
            found[name] = known[name]
            pending += known[name]["depends"]
    return found


def wheels_for(packages: Iterable[str]) -> list[Pin]:
    """The official wheels of some packages and their dependencies."""
    return [Pin(it["file_name"], it["sha256"], *it["sizes"]) for it in _with_dependencies(packages).values()]


def versions(packages: Iterable[str]) -> dict[str, str]:
    """Of some packages and their dependencies."""
    return {name: it["version"] for name, it in _with_dependencies(packages).items()}


def _is_address(origin: str) -> bool:
    return origin.startswith(("https://", "http://"))


@contextmanager
def _supply(origin: str) -> Iterator[Supply]:
    """Files are found by name at any depth, and nothing is ever unpacked onto the disk."""
    path = Path(origin)
    try:
        if _is_address(origin):
            yield lambda name: _download(f"{origin.rstrip('/')}/{name}")
        elif path.is_dir():
            yield lambda name: next((it.read_bytes() for it in path.rglob(name)), None)
        elif path.suffix == ".whl" and "wasm32" in path.name:
            yield lambda name: path.read_bytes() if name == path.name else None
        elif not tarfile.is_tarfile(path):  # Asked first: a tar that ends with a wheel passes for a zip.
            with zipfile.ZipFile(path) as zipped:
                names = {PurePosixPath(name).name: name for name in zipped.namelist()}
                yield lambda name: zipped.read(names[name]) if name in names else None
        else:
            with tarfile.open(path) as tar:
                files = {PurePosixPath(it.name).name: tar.extractfile(it) for it in tar if it.isfile()}
                yield lambda name: file.read() if (file := files.get(name)) else None
    except (tarfile.TarError, zipfile.BadZipFile, EOFError):
        raise InputError(f"{origin}: this is not a folder, nor a whole zip or tar archive") from None
    except OSError as error:
        raise InputError(f"{origin}: cannot read it: {error.strerror or error}") from None


def _download(url: str) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            return bytes(response.read())
    except (OSError, HTTPException, ValueError) as error:
        raise RunError(f"{url}: cannot download it: {getattr(error, 'reason', error)}") from None
