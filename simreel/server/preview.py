"""A site that rebuilds when its source is saved, and pages that then reload."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from markupsafe import Markup

from simreel.files import ASSETS
from simreel.portable.errors import Problem
from simreel.portable.spec import Spec
from simreel.progress import Progress
from simreel.server.content_types import content_type
from simreel.server.rebuilding import Built, Failed, Rebuilder

_SCRIPT = Path(__file__).with_name("reload.js")
_FIRST_BUILD_SECONDS = 10
_NO_PAGE = Markup("""<!doctype html><html lang="en"><meta charset="utf-8"><title>simreel</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="stylesheet" href="/__simreel/page.css"><body><main>{}</main></body></html>""")


class Reply(NamedTuple):
    """The answer to a request for a file."""

    status: HTTPStatus
    body: bytes
    content_type: str


class Preview:
    """The last good build, in memory, and what has become of any later one."""

    def __init__(self, source: Path, progress: Progress, api: str | None = None) -> None:
        self._rebuilder = Rebuilder(source, progress, api, self._started, self._ended)
        self._progress = progress
        self._lock = threading.RLock()
        self._site = Built(files={}, models={}, warnings=[], figure_editions={}, report="")
        self.state: dict[str, Any] = {"news": 0, "build": 0, "building": True, "error": None, "warnings": []}
        """What reload.js shows. Its `news` changes whenever anything else does."""

    @property
    def models(self) -> dict[str, Spec]:
        """What the engine API may run: the model files of the last good build, by name."""
        return self._site.models

    @contextmanager
    def running(self) -> Iterator[None]:
        """Watch the source during the block, which begins once the first build has ended or proved slow."""
        stop = threading.Event()
        watcher = threading.Thread(target=self._watch, args=[stop])
        watcher.start()
        try:
            deadline = time.monotonic() + _FIRST_BUILD_SECONDS
            while self.state["building"] and time.monotonic() < deadline:
                time.sleep(0.02)
            yield
        finally:
            stop.set()
            watcher.join()

    def _watch(self, stop: threading.Event) -> None:
        try:
            self._rebuilder.watch(stop)
        except OSError as error:
            message = f"cannot watch it for changes: {error}"
            hint = "set WATCHFILES_FORCE_POLLING=1 and start again"
            self._ended(Failed([Problem.of("file", message, file=self._rebuilder.source, hint=hint)]))

    def _started(self) -> None:
        self._tell(building=True)

    def _ended(self, outcome: Built | Failed) -> None:
        if isinstance(outcome, Failed):
            error = "\n".join(map(str, outcome.problems))
            self._progress.note(f"the build failed:\n{error}")
            self._tell(building=False, error=error)
            return
        if outcome.report and outcome.report != self._site.report:
            self._progress.note(outcome.report)
        warnings = [str(warning) for warning in outcome.warnings]
        with self._lock:
            self._site = outcome
            self._tell(building=False, error=None, warnings=warnings, build=time.time_ns() // 1000)

    def _tell(self, **changes: object) -> None:
        with self._lock:
            news = max(self.state["news"] + 1, time.time_ns() // 1000)
            self.state = self.state | changes | {"news": news}

    def respond(self, path: str) -> Reply:
        """Return the file at a path of the site, or one of the preview's own."""
        if path == "" or path.endswith("/"):
            path += "index.html"
        with self._lock:
            build = self.state["build"]
            site = self._site
        if path.endswith(".html"):
            return _page(path, site, build)
        own = {"__simreel/reload.js": _SCRIPT, "__simreel/page.css": ASSETS / "page.css"}
        own |= {f"__simreel/{font.name}": font for font in ASSETS.glob("*.woff2")}
        body = own[path].read_bytes() if path in own else site.files.get(path)
        if body is None:
            return Reply(HTTPStatus.NOT_FOUND, b"There is no such file.", "text/plain")
        return Reply(HTTPStatus.OK, body, content_type(path))


def _page(path: str, site: Built, build: int) -> Reply:
    """Return a page with the preview's script.

    Even a page that is not there has the script, to show errors and to reload when it comes.
    """
    script = Markup('<script src="/__simreel/reload.js" data-build="{}" data-figures="{}"></script>').format(
        build, json.dumps(site.figure_editions.get(path))
    )
    status = HTTPStatus.OK
    body = site.files.get(path)
    if not site.files:
        body = _NO_PAGE.format(Markup("<h1>Not built yet</h1><p>The page will appear here.</p>")).encode()
    elif body is None:
        link = Markup('<li><a href="/{}">{}</a></li>')
        links = (link.format(quote(page), page) for page in site.figure_editions)
        text = Markup(
            "<h1>No such page</h1><p>There is no {}. If it was renamed, it is one of these:</p><ul>{}</ul>"
        )
        status = HTTPStatus.NOT_FOUND
        body = _NO_PAGE.format(text.format(path, Markup().join(links))).encode()
    return Reply(status, body + script.encode(), "text/html; charset=utf-8")
