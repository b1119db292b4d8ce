"""Small sites to measure, and Chromium to look at them."""

import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

import simreel
from bench.timing import FACTORY


class _QuietHost(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def factory_site(article: str, settings: str = 'engines = ["rust"]') -> Iterator[Path]:
    """Build an article about the factory, and yield the site's folder."""
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "source")
        (source / "models").mkdir(parents=True)
        shutil.copy(FACTORY, source / "models")
        (source / "index.md").write_text(article)
        (source / "simreel.toml").write_text(f"replications = 10\n{settings}\n")
        yield simreel.build(source, Path(scratch, "site"))


@contextmanager
def visiting(site: Path, script: str = "") -> Iterator[Page]:
    """Open a site in Chromium, and yield its page. `script` runs before the page's own."""
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHost, directory=str(site))) as server,
        sync_playwright() as playwright,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.add_init_script(script)
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        try:
            yield page
        finally:
            server.shutdown()
