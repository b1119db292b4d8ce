"""Small sites to measure, and browsers to look at them."""

import json
import queue
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

import simreel
from bench.timing import FACTORY

# Whatever Firefox would fetch for itself goes to the site's own server, which has none of it.
FIREFOX_PREFERENCES = """
user_pref("network.proxy.type", 1);
user_pref("network.proxy.http", "127.0.0.1"); user_pref("network.proxy.http_port", PORT);
user_pref("network.proxy.ssl", "127.0.0.1"); user_pref("network.proxy.ssl_port", PORT);
user_pref("network.proxy.failover_direct", false); user_pref("network.proxy.allow_bypass", false);
user_pref("network.dns.disabled", true); user_pref("network.trr.mode", 5);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.captive-portal-service.enabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("termsofuse.bypassNotification", true);
"""
_FIREFOX_PAGE = """<script type="module">
const answer = await (FUNCTION)().then((value) => ({ value }), (error) => ({ error: String(error) }));
await fetch("/answer", { method: "POST", body: JSON.stringify(answer) });
</script>"""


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


def evaluate_in_firefox(site: Path, function: str) -> Any:
    """Return what an async JavaScript function gives in Firefox, on a page that is added to the site.

    Playwright can drive only its own Firefox, so the page posts its answer.
    """
    answers = queue.Queue[bytes]()

    class Host(_QuietHost):
        def do_POST(self) -> None:
            if self.path == "/answer":
                answers.put(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(204)
            self.end_headers()

    firefox = shutil.which("firefox-esr") or "firefox"
    (site / "firefox.html").write_text(_FIREFOX_PAGE.replace("FUNCTION", function))
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), partial(Host, directory=str(site))) as server,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        Path(profile, "user.js").write_text(FIREFOX_PREFERENCES.replace("PORT", str(server.server_port)))
        address = f"http://127.0.0.1:{server.server_port}/firefox.html"
        command = [firefox, "--headless", "--no-remote", "--profile", profile, address]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as browser:
            try:
                answer = json.loads(answers.get(timeout=300))
            finally:
                browser.terminate()
                server.shutdown()
    if "error" in answer:
        raise RuntimeError(f"in Firefox: {answer['error']}")
    return answer["value"]
