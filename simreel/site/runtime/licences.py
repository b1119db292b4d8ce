"""The licences of everything that a site passes on, gathered in one file."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from simreel.files import ASSETS
from simreel.site.output.files import Files

FILE = "licences.txt"
_TEXTS = Path(__file__).with_name("notices")
_LICENCE_IN_WHEEL = re.compile(r"\.dist-info/(.*/)?(LICEN[CS]E|COPYING)[^/]*$", re.I)


def _installed(name: str) -> str:
    """Return an installed package's licence files, or else the licence that it declares."""
    package = distribution(name)
    paths = [path for path in package.files or [] if path.name.upper().startswith(("LICENSE", "COPYING"))]
    declared = package.metadata.get_all("License-Expression") or package.metadata.get_all("License") or ()
    texts = [path.read_text("utf-8") for path in paths] or ["".join(declared)]
    return "\n".join([f"{package.name}\n", *texts])


def _in_wheel(archive: bytes) -> list[str]:
    with zipfile.ZipFile(io.BytesIO(archive)) as wheel:
        names = filter(_LICENCE_IN_WHEEL.search, wheel.namelist())
        return [wheel.read(name).decode(errors="replace") for name in names]


def _sections(files: Files) -> Iterator[str]:
    yield (ASSETS / FILE).read_text("utf-8")
    if "pyodide/pyodide.mjs" in files:
        yield (_TEXTS / "pyodide.txt").read_text("utf-8")
    for name in (Path(path).stem for path in sorted(files) if path.startswith("python/")):
        if name.startswith("script-"):
            continue
        if name == "dejavu":
            yield (_TEXTS / "dejavu.txt").read_text("utf-8")
        elif notices := _in_wheel(files[f"python/{name}.zip"].data):
            # Pillow's own file also covers the image and font libraries that are compiled into it.
            yield "\n".join([f"{name}\n", *notices])
        elif name != "simreel":
            with suppress(PackageNotFoundError):
                yield _installed(name)


def add_licences(files: Files) -> None:
    """Add the file of licences, once all else is among a site's files.

    Raises InputError if the author has a file of that name.
    """
    files.add(FILE, f"\n\n{'=' * 80}\n".join(_sections(files)).encode("utf-8-sig"))
