import json
import os
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil

from simreel.engines import ENGINES
from simreel.model.loading import checked_model
from simreel.model.toml_document import Document
from simreel.portable.spec import Limits
from simreel.progress import Progress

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
"""A script that never ends, like one that calls `env.run()` with no `until`, but that uses no core."""


def model_from(text, **params):
    return checked_model(Document("model.toml", text), params)


def record(engine, model, seed=1, **limits):
    return ENGINES[engine].record(model.spec(seed), Limits(**limits))[0]


def histories(log):
    """Return each item's events by its id, as one flat list of types and times that `approx` can compare."""
    found = defaultdict(list)
    for event in log.events:
        found[event["id"]] += [event["type"], event["t"]]
    found.pop(0, None)
    return found


def simreel(*arguments, status=0, cwd=None, env=None):
    """Run the real command, and check its exit status and that it shows no traceback.

    Returns the finished process, with its output as text, and with stdout as bytes in `data`.
    """
    command = [sys.executable, "-m", "simreel", *map(str, arguments)]
    streams = {"input": b"", "capture_output": True}
    done = subprocess.run(command, **streams, cwd=cwd, env=os.environ | (env or {}))
    done.data = done.stdout
    done.stdout = done.stdout.decode(errors="replace")
    done.stderr = done.stderr.decode(errors="replace")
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
    """Write `files` into `folder` and return it. Text is saved as UTF-8, with its own line ends."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def write_library(folder, name, files, needs=()):
    """Write a library into `folder`, as pip would install it."""
    package = name.replace("-", "_")
    about = f"{package}-1.0.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n" + "".join(
        f"Requires-Dist: {requirement}\n" for requirement in needs
    )
    files = {f"{package}/{path}": text for path, text in files.items()} | {
        f"{about}/METADATA": metadata,
        f"{about}/LICENSE": f"The terms of {name}",
        f"{about}/direct_url.json": json.dumps({"url": folder.as_uri(), "dir_info": {}}),
    }
    write_files(folder, files | {f"{about}/RECORD": "".join(f"{path},,\n" for path in files)})


def shop(before="", after=""):
    """Return a script in which three customers wait 0, 4 and 8 minutes, with other code around it."""
    return f"{before}\n{_SHOP}{after}\n"


def eventually(condition, seconds=90):
    """Wait until `condition` returns something true, and return that."""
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
    """Return the TOML text of a model that is given as a dict."""

    def inline(value):
        if isinstance(value, dict):
            return "{ " + ", ".join(f"{key} = {inline(inner)}" for key, inner in value.items()) + " }"
        if isinstance(value, list):
            return f"[{', '.join(map(inline, value))}]"
        return json.dumps(value)

    return "".join(f"{key} = {inline(value)}\n" for key, value in data.items())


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
    """Serve `folder` as a static host does, and yield its address.

    `headers` go with every reply, and `posted` is a queue for whatever a page sends.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(PlainHost, directory=folder)) as server:
        server.headers = headers or {}
        server.posted = posted
        server.handle_error = lambda *_: None  # A cancelled download is not an error.
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@contextmanager
def serving(folder, *flags):
    """Run the real `simreel serve`, and yield its address and its process id."""
    command = [sys.executable, "-m", "simreel", "serve", folder, "--port", "0", *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[1], server.pid
        finally:
            server.terminate()


class Listener(Progress):
    """Keeps what a job says."""

    def __init__(self):
        self.jobs = []
        self.notes = []
        self.problems = []

    def note(self, message):
        self.notes.append(message)

    def warn(self, problem):
        self.problems.append(problem)

    def track(self, items, what, total):
        self.jobs.append(what)
        yield from items


def kinds(log):
    return [problem.kind for problem in log.problems]


def waits(log):
    return {log.catalog.labels[name]: station.mean_wait for name, station in log.stats.stations.items()}


def exits(log):
    return {name: exit.count for name, exit in log.stats.exits.items()}
