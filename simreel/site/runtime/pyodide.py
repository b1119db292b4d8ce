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
from simreel.portable.errors import CheckFailed, InputError, Kind, Problem, RunError, suggestion
from simreel.portable.spec import Json
from simreel.progress import Progress

VERSION = "314.0.3"
PYTHON_VERSION = "3.14.2"
CDN = f"https://cdn.jsdelivr.net/pyodide/v{VERSION}/full/"


class Pin(NamedTuple):
    """A file of Pyodide's, with the hash that it must have."""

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

_NPM = "npm"
"""This stands for the origin of the files that npm has fetched."""

Supply = Callable[[str], bytes | None]
"""Returns a file by its name, or None if it has none."""


def folder() -> Path:
    """Return the folder of the user's cache where this version's files are kept."""
    return cache_folder() / f"pyodide-{VERSION}"


def cached(pin: Pin) -> bytes | None:
    """Return a file from the cache, or None if it is not there or has another hash."""
    path = folder() / pin.name
    data = path.read_bytes() if path.is_file() else b""
    return data if hashlib.sha256(data).hexdigest() == pin.sha256 else None


def _keep(pin: Pin, data: bytes, origin: str) -> None:
    found = hashlib.sha256(data).hexdigest()
    if found != pin.sha256:
        message = f"{pin.name} is refused: its SHA-256 is {found}, not {pin.sha256}"
        raise CheckFailed([_problem_at(origin, "mismatch", message, pin)])
    with replacing(folder() / pin.name) as file:
        file.write(data)


def fetch_core_with_npm() -> None:
    """Put the core in the cache from Pyodide's npm package, which has no wheels.

    Raises RunError when npm cannot get it, and CheckFailed if a file has another hash.
    """
    missing = [pin for pin in CORE if not cached(pin)]
    if not missing:
        return
    npm = shutil.which("npm")
    if npm is None:
        raise RunError("npm is not installed", kind="not_installed", value="npm")
    with tempfile.TemporaryDirectory() as scratch:
        command = [npm, "pack", "--silent", "--fetch-retries=0", f"pyodide@{VERSION}"]
        if subprocess.run(command, cwd=scratch, capture_output=True).returncode:
            raise RunError(f"`npm pack pyodide@{VERSION}` failed", kind="failed")
        with _supply(str(next(Path(scratch).glob("*.tgz")))) as supply:
            for pin in missing:
                _keep(pin, supply(pin.name) or b"", _NPM)


def fetch(packages: Iterable[str], origin: str, progress: Progress) -> list[Pin]:
    """Put the core, and these packages with all they need, in the cache. Return their pins.

    `origin` is a folder, a zip or tar archive, or an address. What the cache has need not be there. Raises
    InputError for an unknown package or a missing file, RunError if a download fails, and CheckFailed if a
    file has another hash.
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
                    raise InputError([_problem_at(origin, "missing", f"{pin.name} is not there", pin)])

        take(list(CORE), "Pyodide's core")
        wheels = wheels_for(packages)
        take(wheels, "wheels")
    return [*CORE, *wheels]


def _core_from_npm_instead(origin: str, pin: Pin) -> None:
    try:
        fetch_core_with_npm()
    except RunError as error:
        message = f"{pin.name} is not there, and {error}"
        raise InputError([_problem_at(origin, "missing", message, pin)]) from None


@cache
def _packages() -> Json:
    packages: Json = json.loads((ASSETS / "pyodide-index.json").read_bytes())
    return packages


def has_package(name: str) -> bool:
    """Return whether Pyodide has a package with this canonical name."""
    return name in _packages()


def package_with(module: str) -> str | None:
    """Return the name of Pyodide's package that provides a module, or None if it has none."""
    return next((name for name, package in _packages().items() if module in package["imports"]), None)


def _with_dependencies(packages: Iterable[str]) -> dict[str, Json]:
    known = _packages()
    found = {}
    pending = list(packages)
    while pending:
        name = str(canonicalize_name(pending.pop(0)))
        if name not in known:
            message = f"Pyodide {VERSION} has no package `{name}`"
            raise InputError(message, kind="unknown_name", value=name, hint=suggestion(name, known))
        if name not in found:
            found[name] = known[name]
            pending += known[name]["depends"]
    return found


def wheels_for(packages: Iterable[str]) -> list[Pin]:
    """Return the official wheels of some packages and their dependencies.

    Raises InputError for a package that Pyodide does not have.
    """
    entries = _with_dependencies(packages).values()
    return [Pin(entry["file_name"], entry["sha256"], *entry["sizes"]) for entry in entries]


def versions(packages: Iterable[str]) -> dict[str, str]:
    """Return Pyodide's version of some packages and their dependencies.

    Raises InputError for a package that Pyodide does not have.
    """
    return {name: entry["version"] for name, entry in _with_dependencies(packages).items()}


def _is_address(origin: str) -> bool:
    return origin.startswith(("https://", "http://"))


def _problem_at(origin: str, kind: Kind, message: str, pin: Pin | None = None) -> Problem:
    """Return a problem that is placed at an origin. Only a folder or an archive counts as a file."""
    problem = Problem(kind, message, value=pin.name if pin else None)
    return problem.inside(origin) if origin == _NPM or _is_address(origin) else problem.in_file(origin)


@contextmanager
def _supply(origin: str) -> Iterator[Supply]:
    """Files are found by name at any depth, and nothing is ever unpacked onto the disk."""
    path = Path(origin)
    try:
        if _is_address(origin):
            yield lambda name: _download(f"{origin.rstrip('/')}/{name}")
        elif path.is_dir():
            yield lambda name: next((found.read_bytes() for found in path.rglob(name)), None)
        elif path.suffix == ".whl" and "wasm32" in path.name:
            yield lambda name: path.read_bytes() if name == path.name else None
        elif not tarfile.is_tarfile(path):
            # This is asked first, because a tar that ends with a wheel passes for a zip.
            with zipfile.ZipFile(path) as zipped:
                names = {PurePosixPath(name).name: name for name in zipped.namelist()}
                yield lambda name: zipped.read(names[name]) if name in names else None
        else:
            with tarfile.open(path) as tar:
                members = {PurePosixPath(member.name).name: member for member in tar if member.isfile()}
                yield lambda name: _extract(tar, members[name]) if name in members else None
    except (tarfile.TarError, zipfile.BadZipFile, EOFError):
        raise InputError(
            "this is not a folder, nor a whole zip or tar archive", kind="file", file=origin
        ) from None
    except OSError as error:
        raise InputError(
            [_problem_at(origin, "file", f"cannot read it: {error.strerror or error}")]
        ) from None


def _extract(tar: tarfile.TarFile, member: tarfile.TarInfo) -> bytes | None:
    file = tar.extractfile(member)
    return file.read() if file else None


def _download(url: str) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            return bytes(response.read())
    except (OSError, HTTPException, ValueError) as error:
        reason = getattr(error, "reason", error)
        raise RunError(f"cannot download it: {reason}", kind="failed", within=url) from None
