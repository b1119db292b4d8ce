"""A site that rebuilds when its source is saved, and pages that then reload."""

import json
import mimetypes
import threading
import time
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from simreel.cache import Cache
from simreel.portable.errors import SimreelError
from simreel.portable.spec import Spec
from simreel.progress import Progress
from simreel.server.static import Handler
from simreel.site.build import render_site
from simreel.site.sources import source_files

_SCRIPT = Path(__file__).with_name("reload.js")
_POLL_SECONDS, _WAIT_SECONDS = 0.2, 25
_BLANK = b'<!doctype html><html lang="en"><meta charset="utf-8"><title>simreel</title><body></body></html>'


class Preview:
    """The last good build, in memory, and the error of a later one."""

    def __init__(self, source: Path, progress: Progress, cache: Cache, api: str | None = None) -> None:
        self._source, self._progress, self._cache, self._api = source, progress, cache, api
        self._seen: object = None
        self._changed = threading.Condition()
        self.files: dict[str, bytes] = {}
        self.models: dict[str, Spec] = {}
        self.state: dict[str, Any] = {"attempt": 0, "build": 0, "error": None}

    def refresh(self) -> None:
        """Rebuild if any source has changed."""
        try:
            stamps = [
                (path, (it := path.stat()).st_mtime_ns, it.st_size)
                for path in source_files(self._source)
                if path.exists()
            ]
        except OSError:  # An editor is in the middle of saving.
            return
        if stamps == self._seen:
            return
        self._seen, attempt = stamps, time.time_ns() // 1000
        try:
            site = render_site(self._source, self._progress, self._cache, api=self._api)
            self.files = site.files.contents()
            self.models = {
                name: it.model.spec() for name, it in site.results.items() if it.kind == "model file"
            }
            state: dict[str, Any] = {"build": attempt, "error": None}
        except SimreelError as error:
            state = {"error": str(error)}
            self._progress.note(f"the build failed:\n{error}")
        with self._changed:
            self.state = self.state | state | {"attempt": attempt}
            self._changed.notify_all()

    def watch(self) -> None:
        while True:
            time.sleep(_POLL_SECONDS)
            self.refresh()

    def respond(self, path: str, query: str, patience: float = _WAIT_SECONDS) -> tuple[bytes, str] | None:
        """A file and its type. Asked for the state, it first waits a while for news."""
        path += "index.html" if path == "" or path.endswith("/") else ""
        build, files = self.state["build"], self.files
        if path == "__simreel/state":
            with self._changed:
                self._changed.wait_for(lambda: str(self.state["attempt"]) != query, patience)
                return json.dumps(self.state).encode(), "application/json"
        if path == "__simreel/reload.js":
            return _SCRIPT.read_bytes(), "text/javascript"
        if path.endswith(".html") and (path in files or not files):
            script = f'<script src="/__simreel/reload.js" data-build="{build}"></script>'
            return files.get(path, _BLANK) + script.encode(), "text/html; charset=utf-8"
        if path not in files:
            return None
        kind = Handler.extensions_map.get(Path(path).suffix) or mimetypes.guess_type(path)[0]
        return files[path], kind or "application/octet-stream"


class PreviewHandler(Handler):
    def __init__(self, *args: Any, preview: Preview) -> None:
        self.preview = preview
        super().__init__(*args)

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        found = self.preview.respond(unquote(address.path).lstrip("/"), address.query)
        return self._send(*found) if found else self.send_error(HTTPStatus.NOT_FOUND)

    do_HEAD = do_GET

    def _send(self, body: bytes, kind: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)
