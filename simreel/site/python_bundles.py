"""The Python that a page loads into Pyodide: the very files that ran at build time."""

import io
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import distribution
from pathlib import Path

import simreel
from simreel.portable.errors import RunError
from simreel.portable.spec import Json
from simreel.progress import Progress
from simreel.site import pyodide
from simreel.site.output import File, Files

_LIBRARIES = {"simpy": ("rfc8785", "simpy")}


def _zip(members: Mapping[str, bytes]) -> bytes:
    """The same members always give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(members):
            archive.writestr(zipfile.ZipInfo(name), members[name], zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _own_code() -> dict[str, bytes]:
    package = Path(simreel.__file__).parent
    paths = [package / "__init__.py", *package.glob("portable/*.py"), *package.glob("portable/*.json")]
    return {path.relative_to(package.parent).as_posix(): path.read_bytes() for path in paths}


def _library(name: str) -> dict[str, bytes]:
    paths = distribution(name).files or []
    return {path.as_posix(): path.read_binary() for path in paths if path.suffix == ".py"}


@dataclass
class Python:
    """Adds to a site what its figures need of Pyodide, on first asking."""

    files: Files
    progress: Progress
    runtime: list[File] = field(default_factory=list)
    packages: dict[str, list[File]] = field(default_factory=dict)
    absent: str | None = None
    """Why the site has no Pyodide, once that is known."""

    def download(self, bundle: str) -> list[File] | None:
        """Every file that a reader needs for `bundle`; None when Pyodide is not to be had."""
        if not self.runtime and not self.absent:
            try:
                self.runtime = [self.files.add(f"pyodide/{name}", it) for name, it in pyodide.core().items()]
            except RunError as error:
                self.absent = str(error)
                self.progress.note(f"left out Pyodide, so readers cannot rerun Python: {error}")
        if self.absent:
            return None
        if bundle not in self.packages:
            archives = {"simreel": _own_code()} | {name: _library(name) for name in _LIBRARIES[bundle]}
            self.packages[bundle] = [self.files.add(f"python/{k}.zip", _zip(v)) for k, v in archives.items()]
        return [*self.runtime, *self.packages[bundle]]

    def for_page(self, root: str) -> Json | None:
        def entries(files: list[File]) -> list[Json]:
            return [{"url": root + it.url, "bytes": len(it.data), "sha256": it.sha256} for it in files]

        if not self.runtime:
            return None
        return {
            "runtime": entries(self.runtime),
            "packages": {k: entries(v) for k, v in self.packages.items()},
        }
