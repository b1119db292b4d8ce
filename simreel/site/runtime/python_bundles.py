"""The Python that a page loads into Pyodide: the very files that ran at build time."""

import hashlib
import io
import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import PackagePath, distribution
from pathlib import Path
from typing import NamedTuple

import simreel
from simreel.cache import Cache
from simreel.portable.errors import RunError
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
        return cls(file.url, file.sha256, len(file.data), file.gzipped)

    @property
    def elsewhere(self) -> bool:
        return self.url.startswith(pyodide.CDN)

    @property
    def library(self) -> str:
        """The start of a wheel's name."""
        return self.url.rpartition("/")[2].partition("-")[0]


def stated_size(files: list[Download]) -> str:
    """Of a download, gzipped. The size of a wheel that is not here may not be known."""
    total = size(sum(file.gzipped for file in files))
    return total if all(file.size for file in files) else f"over {total}"


def script_folder(model: str) -> str:
    """Where a script's files are unpacked, among the packages."""
    return f"simreel-scripts/{model}"


def _zip(members: Mapping[str, bytes], cache: Cache) -> bytes:
    key = ["zip", {name: hashlib.sha256(data).hexdigest() for name, data in sorted(members.items())}]
    return cache.fetch(key, lambda: [_compressed(members)])[0]


def _compressed(members: Mapping[str, bytes]) -> bytes:
    """The same members always give the same bytes."""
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
    """Its installed files. Of an engine only the Python: salabim's Calibri is not ours to pass on."""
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
        """Every file that a reader needs for `bundle`: an engine's name, `film`, or a script's bundle."""
        self._need_runtime()
        if bundle not in self.packages:
            self.packages[bundle] = [self._archive(name) for name in ("simreel", *_LIBRARIES[bundle])]
            if bundle == "film":
                self.packages[bundle] += [self._archive("dejavu"), pillow := self._pinned(pyodide.PILLOW)]
                if pillow.elsewhere:
                    self._note_cdn("Pillow")
        return [*self.runtime, *self.packages[bundle]]

    def _need_runtime(self) -> None:
        if not self.runtime:
            try:
                pyodide.fetch_core_with_npm()
            except RunError as error:
                self._note_cdn(f"Pyodide ({error})")
            self.runtime = [self._pinned(pin) for pin in pyodide.CORE]

    def script_bundle(self, results: Results) -> str | None:
        """The name of a script's bundle; None when Pyodide cannot have something that it imports."""
        model, bundle = results.name, f"script-{results.name}"
        if model not in self.scripts:
            self.scripts[model] = libraries = libraries_of(results.files, results.modules)
            if libraries.missing:
                cause = f"Pyodide has no {listed(libraries.missing)}, and only pure Python can be passed on"
                self.progress.note(f"{model}: readers cannot rerun it, because {cause}")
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
        if elsewhere := [wheel.library for wheel in wheels if wheel.elsewhere]:
            self._note_cdn(listed(elsewhere), " ".join(["", *libraries.from_pyodide]))
        return [*archives, Download.of(script), *wheels]

    def _note_cdn(self, what: str, packages: str = "") -> None:
        self.progress.note(
            f"readers who opt in will get {what} from Pyodide's CDN; `simreel fetch{packages}` hosts it"
        )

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
        if (data := pyodide.cached(pin)) is None:
            return Download(pyodide.CDN + pin.name, pin.sha256, pin.size, pin.gzipped)
        # Some company networks block anything named .whl.
        path = (
            f"python/{pin.name.partition('-')[0]}.zip" if pin.name.endswith(".whl") else f"pyodide/{pin.name}"
        )
        return Download.of(self.files.add(path, data))

    def for_page(self, root: str) -> Json | None:
        def entries(files: list[Download]) -> list[Json]:
            return [
                {"url": root * (not it.elsewhere) + it.url, "bytes": it.size, "sha256": it.sha256}
                for it in files
            ]

        if not self.runtime:
            return None
        return {
            "runtime": entries(self.runtime),
            "packages": {k: entries(v) for k, v in self.packages.items()},
        }
