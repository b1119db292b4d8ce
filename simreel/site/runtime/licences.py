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


def _installed(name: str) -> str:
    package = distribution(name)
    paths = [it for it in package.files or [] if it.name.upper().startswith(("LICENSE", "COPYING"))]
    declared = "".join(
        package.metadata.get_all("License-Expression") or package.metadata.get_all("License") or ()
    )
    return "\n".join([f"{package.name}\n", *([path.read_text("utf-8") for path in paths] or [declared])])


def _in_wheel(archive: bytes) -> list[str]:
    with zipfile.ZipFile(io.BytesIO(archive)) as wheel:
        names = (
            it
            for it in wheel.namelist()
            if re.search(r"\.dist-info/(.*/)?(LICEN[CS]E|COPYING)[^/]*$", it, re.I)
        )
        return [wheel.read(it).decode(errors="replace") for it in names]


def _sections(files: Files) -> Iterator[str]:
    yield (ASSETS / FILE).read_text("utf-8")
    if "pyodide/pyodide.mjs" in files:
        yield (_TEXTS / "pyodide.txt").read_text("utf-8")
    for name in (Path(path).stem for path in sorted(files) if path.startswith("python/")):
        if name == "dejavu":
            yield (_TEXTS / "dejavu.txt").read_text("utf-8")
        elif not name.startswith("script-") and (notices := _in_wheel(files[f"python/{name}.zip"].data)):
            # Pillow's own file also covers the image and font libraries that are compiled into it.
            yield "\n".join([f"{name}\n", *notices])
        elif name != "simreel" and not name.startswith("script-"):
            with suppress(PackageNotFoundError):
                yield _installed(name)


def add_licences(files: Files) -> None:
    files.add(FILE, f"\n\n{'=' * 80}\n".join(_sections(files)).encode("utf-8-sig"))
