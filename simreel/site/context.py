"""What a build has gathered, for figures and pages to draw on."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from simreel import _kernel
from simreel.engines import Engine
from simreel.files import ASSETS
from simreel.model import Model
from simreel.portable.spec import Json
from simreel.site.config import Config
from simreel.site.output import File, Files
from simreel.site.python_bundles import Python
from simreel.site.results import Results

TIMINGS = "timings.json"
_NOT_FOR_PAGES = {"node-runner.js", "package.json", "generated.json"}


def layouts(model: Model) -> Json:
    drawn: Json = json.loads(_kernel.layout(model.spec().header_json(), dict(model.labels)))
    return drawn


@dataclass
class Site:
    source: Path
    config: Config
    files: Files
    python: Python
    results: dict[str, Results]
    assets: dict[str, File] = field(init=False)

    def __post_init__(self) -> None:
        paths = sorted(
            path for path in ASSETS.iterdir() if path.is_file() and path.name not in _NOT_FOR_PAGES
        )
        self.assets = {path.name: self.files.add(f"assets/{path.name}", path.read_bytes()) for path in paths}

    def download(self, engine: Engine) -> list[File] | None:
        """What a reader fetches to run an engine; None when a page cannot."""
        if engine.in_browser == "pyodide":
            files = self.python.download(engine.name)
            return files and [self.assets["pyodide-worker.js"], *files]
        if engine.in_browser is None:
            return None
        names = [f"engine-{engine.in_browser}.js", *(["kernel.wasm"] if engine.in_browser == "wasm" else [])]
        return [self.assets[name] for name in names]

    def payload(self, engine: Engine) -> int | None:
        """The size of that download, gzipped."""
        files = self.download(engine)
        return sum(file.gzipped for file in files) if files else None
