"""The Python that a page loads into Pyodide: the very files that ran at build time."""

import hashlib
import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import PackagePath, distribution
from pathlib import Path
from typing import NamedTuple

import simreel
from simreel.cache import Cache
from simreel.portable.errors import Problem, RunError
from simreel.portable.spec import Json
from simreel.portable.wording import listed, size
from simreel.progress import Progress
from simreel.site.output.files import File, Files
from simreel.site.runs.results import Results
from simreel.site.runtime import pyodide
from simreel.site.runtime.script_libraries import Libraries, libraries_of

_LIBRARIES = {
    "simpy": ("rfc8785", "simpy"),
    "salabim": ("rfc8785", "salabim"),
    "film": ("rfc8785", "salabim"),
}
_INSTALLERS_RECORDS = ("RECORD", "INSTALLER", "REQUESTED", "direct_url.json", "uv_cache.json")
_FONT = "salabim/DejaVuSansMono.ttf"


class Download(NamedTuple):
    """A file that a reader's browser fetches."""

    url: str
    sha256: str
    size: int
    gzipped: int

    @classmethod
    def of(cls, file: File) -> "Download":
        """Return the download of a file that the site hosts."""
        return cls(file.url, file.sha256, len(file.data), file.gzipped)

    @property
    def elsewhere(self) -> bool:
        """Whether it comes from Pyodide's CDN, and not from the site."""
        return self.url.startswith(pyodide.CDN)

    @property
    def library(self) -> str:
        """The name of a wheel's library, which starts the name of its file."""
        return self.url.rpartition("/")[2].partition("-")[0]


def stated_size(files: list[Download]) -> str:
    """Return the gzipped size of some downloads, in words. It is a lower bound if one is not known."""
    total = size(sum(file.gzipped for file in files))
    return total if all(file.size for file in files) else f"over {total}"


def script_folder(model: str) -> str:
    """Return the folder, among the packages, where a script's files are unpacked."""
    return f"simreel-scripts/{model}"


def _zip(members: Mapping[str, bytes], cache: Cache) -> bytes:
    key = ["zip", {name: hashlib.sha256(data).hexdigest() for name, data in sorted(members.items())}]
    return cache.fetch(key, lambda: [_compressed(members)])[0]


def _compressed(members: Mapping[str, bytes]) -> bytes:
    """Return a zip archive. The same members always give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(members):
            member = zipfile.ZipInfo(name)
            member.create_system = 3  # This says Unix, as it would not by default on Windows.
            archive.writestr(member, members[name], zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _own_code() -> dict[str, bytes]:
    package = Path(simreel.__file__).parent
    paths = [package / "__init__.py", *package.glob("portable/**/*.py"), *package.glob("portable/*.json")]
    return {path.relative_to(package.parent).as_posix(): path.read_bytes() for path in paths}


def _is_for_passing_on(file: PackagePath) -> bool:
    """Commands, compiled modules and pip's own records hold paths of this machine."""
    is_record = file.parts[0].endswith(".dist-info") and file.name in _INSTALLERS_RECORDS
    is_installed = file.parts[0] != ".." and Path(file.locate()).is_file()
    return is_installed and not is_record and file.suffix not in (".pyc", ".pth")


def _library(name: str) -> dict[str, bytes]:
    """Return a library's installed files, but of an engine only the Python.

    salabim's Calibri is not ours to pass on.
    """
    is_engine = any(name in names for names in _LIBRARIES.values())
    code = {
        file.as_posix(): file.read_binary()
        for file in distribution(name).files or []
        if (file.suffix == ".py" if is_engine else _is_for_passing_on(file))
    }
    if name == "salabim":
        # Its source holds a part of that font too, among its fallbacks. The film uses none of them.
        code["salabim/salabim.py"] = re.sub(rb'"AAEAAAA[A-Za-z0-9+/=]+"', b'""', code["salabim/salabim.py"])
    return code


@dataclass
class Python:
    """Adds to a site what its figures need of Pyodide, on first asking."""

    files: Files
    progress: Progress
    runtime: list[Download] = field(default_factory=list)
    packages: dict[str, list[Download]] = field(default_factory=dict)
    scripts: dict[str, Libraries] = field(default_factory=dict)
    """What each script that a figure reruns needs."""

    def download(self, bundle: str) -> list[Download]:
        """Return every file that a reader needs for `bundle`: an engine's name, `film`, or a script's."""
        self._need_runtime()
        if bundle not in self.packages:
            self.packages[bundle] = [self._archive(name) for name in ("simreel", *_LIBRARIES[bundle])]
            if bundle == "film":
                self.packages[bundle] += self._film_packages()
        return [*self.runtime, *self.packages[bundle]]

    def _film_packages(self) -> list[Download]:
        font = self._archive("dejavu")
        pillow = self._pinned(pyodide.PILLOW)
        if pillow.elsewhere:
            self._warn_of_cdn("Pillow")
        return [font, pillow]

    def _need_runtime(self) -> None:
        if not self.runtime:
            try:
                pyodide.fetch_core_with_npm()
            except RunError as error:
                self._warn_of_cdn(f"Pyodide ({error})")
            self.runtime = [self._pinned(pin) for pin in pyodide.CORE]

    def script_bundle(self, results: Results) -> str | None:
        """Return the name of a script's bundle, or None if Pyodide cannot have something that it imports."""
        model = results.name
        bundle = f"script-{model}"
        if model not in self.scripts:
            libraries = libraries_of(results.files, results.modules)
            self.scripts[model] = libraries
            if libraries.missing:
                cause = f"Pyodide has no {listed(libraries.missing)}, and only pure Python can be passed on"
                message = f"readers cannot rerun it, because {cause}"
                self.progress.warn(
                    Problem.of("unsupported", message, within=model, value=libraries.missing[0])
                )
            else:
                self.packages[bundle] = self._script_packages(results, libraries)
        return bundle if bundle in self.packages else None

    def _script_packages(self, results: Results, libraries: Libraries) -> list[Download]:
        self._need_runtime()
        files = results.files | {f"{folder}/": b"" for folder in results.folders}
        members = {f"{script_folder(results.name)}/{name}": data for name, data in files.items()}
        script = self.files.add(f"python/script-{results.name}.zip", _zip(members, self.files.cache))
        archives = [*map(self._archive, ("simreel", *_LIBRARIES["simpy"], *libraries.pure))]
        wheels = [*map(self._pinned, pyodide.wheels_for(libraries.from_pyodide))]
        elsewhere = [wheel.library for wheel in wheels if wheel.elsewhere]
        if elsewhere:
            self._warn_of_cdn(listed(elsewhere), libraries.from_pyodide)
        return [*archives, Download.of(script), *wheels]

    def _warn_of_cdn(self, what: str, packages: Sequence[str] = ()) -> None:
        message = f"readers who opt in will get {what} from Pyodide's CDN"
        command = " ".join(["simreel fetch", *packages])
        self.progress.warn(Problem("not_installed", message, hint=f"`{command}` hosts it"))

    def _archive(self, name: str) -> Download:
        path = f"python/{name}.zip"
        if path not in self.files:
            if name == "dejavu":
                members = {_FONT: Path(str(distribution("salabim").locate_file(_FONT))).read_bytes()}
            else:
                members = _own_code() if name == "simreel" else _library(name)
            self.files.add(path, _zip(members, self.files.cache))
        return Download.of(self.files[path])

    def _pinned(self, pin: pyodide.Pin) -> Download:
        data = pyodide.cached(pin)
        if data is None:
            return Download(pyodide.CDN + pin.name, pin.sha256, pin.size, pin.gzipped)
        # Some company networks block anything named .whl.
        path = (
            f"python/{pin.name.partition('-')[0]}.zip" if pin.name.endswith(".whl") else f"pyodide/{pin.name}"
        )
        return Download.of(self.files.add(path, data))

    def for_page(self, root: str) -> Json | None:
        """Return the downloads as a page's script reads them, or None if no figure needs Python.

        `root` leads from the page to the top of the site.
        """

        def entry(file: Download) -> Json:
            url = file.url if file.elsewhere else root + file.url
            return {"url": url, "bytes": file.size, "sha256": file.sha256}

        if not self.runtime:
            return None
        return {
            "runtime": [entry(file) for file in self.runtime],
            "packages": {bundle: [entry(file) for file in files] for bundle, files in self.packages.items()},
        }
