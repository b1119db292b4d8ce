import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from simreel.engines import ENGINES
from simreel.model.document import Document
from simreel.model.loading import checked_model
from simreel.portable.spec import Limits

ROOT = Path(__file__).parent.parent
FACTORY = ROOT / "site_src" / "models" / "factory.toml"
PUBLISHED = json.loads((ROOT / "tests" / "vectors" / "factory.json").read_text())

DESK = """\
title = "Help desk"
horizon = 600

[params]
clerks = 2

[[source]]
name = "door"
every = { exponential = 5 }
next = "desk"

[[station]]
name = "desk"
servers = "clerks"
service = { exponential = 8 }
next = "done"

[[exit]]
name = "done"
"""


def model_from(text, **params):
    return checked_model(Document("model.toml", text), params)


def record(engine, model, seed=1, **limits):
    return ENGINES[engine].record(model.spec(seed), Limits(**limits))[0]


def simreel(*arguments, status=0, cwd=None, env=None):
    """Run the real command, and check its exit status and that it shows no traceback."""
    command = [sys.executable, "-m", "simreel", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=os.environ | (env or {}))
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr + done.stdout
    return done


def write_site(folder, article, config='engines = ["rust"]\nreplications = 20\n', **models):
    (folder / "models").mkdir(parents=True, exist_ok=True)
    (folder / "index.md").write_text(article)
    (folder / "simreel.toml").write_text(config)
    for name, text in (models or {"desk": DESK}).items():
        (folder / "models" / f"{name}.toml").write_text(text)
    return folder


def tree(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def toml(data):
    """A model given as a dict, as TOML text."""

    def value(it):
        if isinstance(it, dict):
            return "{ " + ", ".join(f"{key} = {value(inner)}" for key, inner in it.items()) + " }"
        return f"[{', '.join(map(value, it))}]" if isinstance(it, list) else json.dumps(it)

    return "".join(f"{key} = {value(it)}\n" for key, it in data.items())


class PlainHost(SimpleHTTPRequestHandler):
    def end_headers(self):
        for header in self.server.headers.items():
            self.send_header(*header)
        super().end_headers()

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.server.posted:
            self.server.posted.put(body)
        self.send_response(204 if self.server.posted else 501)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def hosted(folder, headers=None, posted=None):
    """`headers` go with every reply, and `posted` is a queue for whatever a page sends."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(PlainHost, directory=folder)) as server:
        server.headers, server.posted = headers or {}, posted
        server.handle_error = lambda *_: None  # A cancelled download.
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@contextmanager
def serving(folder, *flags):
    """The address and the process id of the real `simreel serve`."""
    command = [sys.executable, "-m", "simreel", "serve", folder, "--port", "0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[1], server.pid
        finally:
            server.terminate()
