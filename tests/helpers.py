import json
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil

from simreel.engines import ENGINES
from simreel.model.loading import checked_model
from simreel.model.toml_document import Document
from simreel.portable.spec import Limits

ROOT = Path(__file__).parent.parent
FACTORY = ROOT / "site_src" / "models" / "factory.toml"
PUBLISHED = json.loads((ROOT / "tests" / "vectors" / "factory.json").read_text("utf-8"))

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

_SHOP = """\
import simpy

def customer(env, till):
    with till.request() as turn:
        yield turn
        yield env.timeout(4)

env = simpy.Environment()
till = simpy.Resource(env)
for _ in range(3):
    env.process(customer(env, till))
env.run(until=20)
"""
ENDLESS = "import time\nwhile True:\n    time.sleep(0.05)\n"
"""What `env.run()` with no `until` comes to, without its use of a core."""


def model_from(text, **params):
    return checked_model(Document("model.toml", text), params)


def record(engine, model, seed=1, **limits):
    return ENGINES[engine].record(model.spec(seed), Limits(**limits))[0]


def simreel(*arguments, status=0, cwd=None, env=None):
    """Run the real command, and check its exit status and that it shows no traceback.

    Its `data` is stdout as bytes.
    """
    command = [sys.executable, "-m", "simreel", *map(str, arguments)]
    streams = {"input": b"", "capture_output": True}
    done = subprocess.run(command, **streams, cwd=cwd, env=os.environ | (env or {}))
    done.data = done.stdout
    done.stdout, done.stderr = (it.decode(errors="replace") for it in (done.stdout, done.stderr))
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr + done.stdout
    return done


def write_site(folder, article, config='engines = ["rust"]\nreplications = 20\n', **models):
    (folder / "models").mkdir(parents=True, exist_ok=True)
    (folder / "index.md").write_text(article, "utf-8")
    (folder / "simreel.toml").write_text(config)
    for name, text in (models or {"desk": DESK}).items():
        (folder / "models" / f"{name}.toml").write_text(text, "utf-8")
    return folder


def write_files(folder, files):
    """Each is bytes, or text to save as UTF-8 with the line ends that it has."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def write_library(folder, name, files, needs=()):
    """A library as pip would install it into `folder`."""
    package, about = name.replace("-", "_"), f"{name.replace('-', '_')}-1.0.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n" + "".join(
        f"Requires-Dist: {it}\n" for it in needs
    )
    files = {f"{package}/{path}": text for path, text in files.items()} | {
        f"{about}/METADATA": metadata,
        f"{about}/LICENSE": f"The terms of {name}",
        f"{about}/direct_url.json": json.dumps({"url": folder.as_uri(), "dir_info": {}}),
    }
    write_files(folder, files | {f"{about}/RECORD": "".join(f"{path},,\n" for path in files)})


def shop(before="", after=""):
    """A script in which three customers wait 0, 4 and 8 minutes, with other code around it."""
    return f"{before}\n{_SHOP}{after}\n"


def eventually(condition, seconds=90):
    """What `condition` returns once that is true."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.05)
    return found


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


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
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[1], server.pid
        finally:
            server.terminate()
