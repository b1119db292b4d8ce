"""The engine API's limits, against the real server."""

import gzip
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from http.client import HTTPConnection
from itertools import count
from urllib.parse import urlsplit

import psutil
import pytest

import simreel as api
from simreel.server.limiter import MOST_CLIENTS, Limiter, client_of
from tests.helpers import DESK, eventually, model_from, serving, simreel, write_site

FRIEND = "https://friend.example"
clients = (f"10.1.{n // 250}.{n % 250}" for n in count())


class Server:
    def __init__(self, address, pid):
        self.address = urlsplit(address).netloc
        self.pid = pid

    def ask(self, path="run/rust", body=None, method="POST", **headers):
        """Each request is from a new client, unless it says otherwise."""
        body = {"seed": 1, "model": "desk"} if body is None else body
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers.setdefault("X-Forwarded-For", next(clients))
        connection = HTTPConnection(self.address, timeout=30)
        connection.request(
            method, f"/api/{path}", json.dumps(body) if isinstance(body, dict) else body, headers
        )
        response = connection.getresponse()
        text = response.read()
        assert response.headers["Cache-Control"] == "no-store"
        text = gzip.decompress(text) if response.headers["Content-Encoding"] else text
        response.json = json.loads(text) if response.headers["Content-Type"] == "application/json" else None
        return response

    def runners(self):
        children = psutil.Process(self.pid).children()
        return {child for child in children if "spawn_main" in " ".join(child.cmdline())}


def seconds_used(process):
    return sum(process.cpu_times()[:2])


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """The logs of `long` get their horizon after the build, which would take too long over it."""
    folder = tmp_path_factory.mktemp("api")
    article = "::: bench model=desk\n:::\n::: bench model=long\n:::\n"
    built = api.build(write_site(folder / "src", article, desk=DESK, long=DESK, unused=DESK), folder / "dist")
    for log in built.glob("logs/long/*.json"):
        log.write_bytes(log.read_bytes().replace(b'"horizon":600', b'"horizon":50000000'))
    return built


@pytest.fixture(scope="module")
def server(dist):
    flags = ("--api", "--workers=1", "--trust-proxy=127.0.0.0/8", f"--allow-origin={FRIEND}/")
    with serving(dist, *flags) as running:
        yield Server(*running)


@pytest.mark.parametrize("engine", ["rust", "simpy"])
def test_a_reply_holds_the_canonical_log_and_starts_no_process(server, engine):
    before = server.runners()
    reply = server.ask(f"run/{engine}", {"seed": 999_999_999, "model": "desk"}).json
    log = api.run(model_from(DESK), engine=engine, seed=999_999_999)
    assert (reply["log"].encode(), reply["engine"]) == (log.text, log.header["engine"])
    assert 0 < reply["seconds"] < 2
    health = server.ask("health", "", "GET").json
    assert (health["models"], health["engines"][engine]["runtime"]) == (["desk", "long"], reply["runtime"])
    assert server.runners() == before != set()


@pytest.mark.parametrize("seed", [-1, 10**9, 1.5, 1.0, "1", True, None, [1], float("nan")])
def test_a_bad_seed(server, seed):
    response = server.ask(body={"seed": seed, "model": "desk"})
    assert response.status == 422
    assert "whole number from 0 to 999,999,999" in response.json["error"]


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("run/ts", None, 404, "choose from `rust`, `simpy`"),
        ("run", None, 404, "the routes are"),
        ("health", None, 405, "the routes are"),
        ("run/rust", {"seed": 1, "model": "unused"}, 404, "choose from `desk`, `long`"),
        ("run/rust", {"seed": 1, "model": {"horizon": 1}}, 404, "no model"),
        ("run/rust", {"seed": 1}, 422, "say which `model`"),
        ("run/rust", {"seed": 1, "params": {}}, 422, 'unknown key "params"'),
        ("run/rust", "[]", 422, "there is no seed"),
        ("run/rust", "seed=1", 400, "not JSON"),
        ("run/rust", "[" * 1024, 400, "not JSON"),
        ("run/rust", " " * 1025, 413, "over 1024 bytes"),
        ("run/rust", [b" " * 600] * 2, 413, "over 1024 bytes"),
        ("run/rust", {"seed": 1, "model": "long"}, 422, "limit of 1000000 events"),
    ],
)
def test_a_bad_request(server, path, body, status, words):
    response = server.ask(path, body)
    assert response.status == status, response.json
    assert words in response.json["error"]


def test_a_body_that_never_comes(server):
    with socket.create_connection(("127.0.0.1", int(server.address.split(":")[1]))) as connection:
        connection.sendall(b"POST /api/run/rust HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 408")


def test_thirty_runs_a_minute_for_each_client(server):
    responses = [server.ask(X_Forwarded_For=f"192.0.2.{n}, 198.51.100.7") for n in range(31)]
    assert [response.status for response in responses] == [200] * 30 + [429]
    assert 1 <= int(responses[-1].headers["Retry-After"]) <= 60
    assert server.ask().status == 200


def test_a_forwarded_address_counts_only_from_a_declared_proxy_and_one_model_needs_no_name(tmp_path):
    with serving(write_site(tmp_path, "::: bench\n:::\n"), "--api", "--workers=1") as running:
        server = Server(*running)
        assert [server.ask(body={"seed": 1}).status for _ in range(31)] == [200] * 30 + [429]


def test_the_limiter_slides_and_is_bounded():
    now = 0
    limiter = Limiter(lambda: now)
    assert [limiter.take("a") for _ in range(31)] == [0] * 30 + [60]
    now = 59.5
    assert limiter.take("a") == 1
    now = 60
    assert limiter.take("a") == 0
    for number in range(2 * MOST_CLIENTS):
        limiter.take(str(number))
    assert len(limiter) == MOST_CLIENTS
    assert client_of("2001:db8::1") == client_of("2001:db8::ffff:2") != client_of("2001:db8:0:1::1")
    assert client_of("::ffff:192.0.2.1") == "192.0.2.1"


def test_a_long_run_is_stopped_and_others_are_refused_meanwhile(server):
    """Of two long runs that are asked for together, whichever comes second finds the engine busy."""
    with ThreadPoolExecutor(2) as threads:
        asked = [threads.submit(server.ask, "run/simpy", {"seed": 1, "model": "long"}) for _ in range(2)]
        busy, slow = (each.result() for each in as_completed(asked))
    assert (busy.status, busy.headers["Retry-After"]) == (503, "1")
    assert (slow.status, slow.json["error"]) == (504, "the run was stopped after 2 seconds")
    assert server.ask().status == 200
    [runner] = server.runners()
    time.sleep(0.2)
    before = seconds_used(runner)
    time.sleep(0.3)
    assert seconds_used(runner) - before < 0.05


def test_a_runner_that_does_not_stop_is_ended_and_replaced(server):
    [runner] = server.runners()
    runner.suspend()
    assert server.ask().status == 504
    assert not runner.is_running()
    assert server.ask().status == 200


def test_a_runner_that_dies_while_idle_is_replaced(server):
    [runner] = server.runners()
    runner.kill()
    eventually(lambda: server.ask().status == 200)
    assert len(server.runners() - {runner}) == 1


def test_gzip_above_a_kilobyte(server):
    assert server.ask(Accept_Encoding="gzip").headers["Content-Encoding"] == "gzip"
    assert server.ask(Accept_Encoding="gzip;q=0").headers["Content-Encoding"] is None
    assert server.ask("health", "", "GET", Accept_Encoding="gzip").headers["Content-Encoding"] is None


def test_only_configured_origins(server):
    allowed = "Access-Control-Allow-Origin"
    assert server.ask(Origin=FRIEND).headers[allowed] == FRIEND
    assert server.ask(Origin=f"http://{server.address}").status == 200
    for origin, status in ((FRIEND, 200), ("https://stranger.example", 400)):
        assert (
            server.ask(method="OPTIONS", Origin=origin, Access_Control_Request_Method="POST").status == status
        )
    stranger = server.ask(Origin="https://stranger.example")
    assert (stranger.status, stranger.headers[allowed]) == (403, None)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--api", "--allow-origin=*"], "write one origin"),
        (["--api", "--trust-proxy=proxy"], "write an IP address"),
        (["--workers=2"], "need --api"),
    ],
)
def test_bad_options(dist, flags, words):
    assert words in simreel("serve", dist, "--port=0", *flags, status=2).stderr
