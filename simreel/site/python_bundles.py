"""The Python that a page loads into Pyodide: the very files that ran at build time."""

import hashlib
import io
import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

import simreel
from simreel.cache import Cache
from simreel.portable.errors import RunError
from simreel.portable.spec import Json
from simreel.portable.wording import listed
from simreel.progress import Progress
from simreel.site import pyodide
from simreel.site.brought import libraries
from simreel.site.output import File, Files

_LIBRARIES = {
    "simpy": ("rfc8785", "simpy"),
    "salabim": ("rfc8785", "salabim"),
    "film": ("rfc8785", "salabim"),
}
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
            archive.writestr(zipfile.ZipInfo(name), members[name], zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _own_code() -> dict[str, bytes]:
    package = Path(simreel.__file__).parent
    paths = [package / "__init__.py", *package.glob("portable/*.py"), *package.glob("portable/*.json")]
    return {path.relative_to(package.parent).as_posix(): path.read_bytes() for path in paths}


def _library(name: str) -> dict[str, bytes]:
    """Only its Python. salabim comes with Calibri, which is not ours to pass on."""
    code = {it.as_posix(): it.read_binary() for it in distribution(name).files or [] if it.suffix == ".py"}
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
    refused: dict[str, str] = field(default_factory=dict)
    """For a script that cannot run there, what it lacks."""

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

    def script_bundle(self, model: str, files: dict[str, bytes]) -> str | None:
        """The name of a script's bundle; None when Pyodide lacks something that it imports."""
        bundle = f"script-{model}"
        if bundle not in self.packages and bundle not in self.refused:
            self._need_runtime()
            wheels, missing = pyodide.wheels_that_provide(libraries(files))
            if missing:
                self.refused[bundle] = listed(missing)
                self.progress.note(
                    f"{model}: readers cannot rerun it, because Pyodide has no {listed(missing)}"
                )
                return None
            archive = self.files.add(
                f"python/{bundle}.zip",
                _zip({f"{script_folder(model)}/{k}": v for k, v in files.items()}, self.files.cache),
            )
            pinned = [*map(self._pinned, wheels)]
            self.packages[bundle] = [
                *map(self._archive, ("simreel", *_LIBRARIES["simpy"])),
                Download.of(archive),
                *pinned,
            ]
            if elsewhere := [
                pin.name.partition("-")[0] for pin, it in zip(wheels, pinned, strict=True) if it.elsewhere
            ]:
                self._note_cdn(listed(elsewhere), " ".join(["", *elsewhere]))
        return None if bundle in self.refused else bundle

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
