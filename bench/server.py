"""A bounded load on the engine API, over loopback. Linux only, for its reading of memory."""

import gzip
import hashlib
import json
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from time import perf_counter
from urllib.parse import urlsplit

import simreel
from bench.sites import factory_site
from bench.timing import FACTORY, Row

_SEEDS = 20
_CLIENTS = 6
_WARM_UP = 300
_REQUESTS = 3000


def _megabytes(pid: int) -> float:
    """Return the resident memory of a process and of those that it started."""
    children = (
        child
        for task in Path(f"/proc/{pid}/task").iterdir()
        for child in (task / "children").read_text().split()
    )
    own = int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]) / 1024
    return own + sum(_megabytes(int(child)) for child in children)


def measure() -> Iterator[Row]:
    """Yield one row, for the API's wrong answers and its growth in memory under load."""
    runs = [(engine, seed) for seed in range(_SEEDS) for engine in ("rust", "simpy")]
    hashes = {(engine, seed): simreel.run(FACTORY, engine=engine, seed=seed).sha256 for engine, seed in runs}

    def ask(number: int) -> str:
        """Return "right", "wrong" or "busy". Each request names its own address, which fills the limiter."""
        engine, seed = runs[number % len(runs)]
        connection = HTTPConnection(address)
        headers = {"X-Forwarded-For": f"10.0.{number // 250}.{number % 250}", "Accept-Encoding": "gzip"}
        connection.request("POST", f"/api/run/{engine}", json.dumps({"seed": seed}), headers)
        response = connection.getresponse()
        body = response.read()
        connection.close()
        if response.status != 200:
            return "busy" if response.status == 503 else "wrong"
        log = json.loads(gzip.decompress(body))["log"].encode()
        return "right" if hashlib.sha256(log).hexdigest() == hashes[engine, seed] else "wrong"

    with factory_site("::: bench\n:::\n") as site:
        command = [
            sys.executable,
            "-m",
            "simreel",
            "serve",
            str(site),
            "--api",
            "--port=0",
            "--trust-proxy=127.0.0.1",
        ]
        with (
            subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
            ThreadPoolExecutor(_CLIENTS) as clients,
        ):
            try:
                assert server.stdout
                address = urlsplit(server.stdout.readline().split()[1]).netloc
                outcomes = Counter(clients.map(ask, range(_WARM_UP)))
                before = _megabytes(server.pid)
                start = perf_counter()
                outcomes.update(clients.map(ask, range(_WARM_UP, _REQUESTS)))
                after = _megabytes(server.pid)
                seconds = perf_counter() - start
            finally:
                server.terminate()
    detail = (
        f"{_REQUESTS:,} requests from {_CLIENTS} threads, {(_REQUESTS - _WARM_UP) / seconds:.0f} a second, "
        f"{outcomes['busy']} refused as busy; {after:.0f} MB against {before:.0f} MB after {_WARM_UP}"
    )
    met = not outcomes["wrong"] and outcomes["right"] > _REQUESTS / 2 and after / before <= 1.1
    result = f"{outcomes['wrong']} wrong, {after / before:.2f}× the memory"
    yield Row("The engine API under load", result, "none wrong, 1.1× or less", met, detail)
