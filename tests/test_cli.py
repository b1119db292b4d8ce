"""The commands `run`, `stats`, `verify` and `serve`, and what they say of bad input."""

import hashlib
import json
import subprocess
import sys
import urllib.request

import pytest

from tests.helpers import DESK, FACTORY, PUBLISHED, simreel, tree, write_site


@pytest.fixture
def log(tmp_path):
    simreel("run", FACTORY, "--engine", "simpy", "-o", tmp_path / "log.json")
    return tmp_path / "log.json"


def test_run_prints_exactly_the_canonical_text():
    [vector] = [vector for vector in PUBLISHED if (vector["engine"], vector["seed"]) == ("rust", 7)]
    printed = simreel("run", FACTORY, "--seed", 7, "--set", "reviewers=2").stdout
    assert hashlib.sha256(printed.encode()).hexdigest() == vector["sha256"]


def test_stats(log):
    assert "46.21 a day" in simreel("stats", log).stdout
    stats = json.loads(simreel("stats", log, "--json").stdout)
    assert stats["sha256"] == hashlib.sha256(log.read_bytes()).hexdigest()
    assert stats["stations"]["review"]["queue_at_end"] == 153


def test_verify_accepts_a_true_log(log):
    assert json.loads(simreel("verify", log, "--json").stdout)["ok"] is True


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("25.501507", "25.501506", "event 1 is arrive of item 1 at 25.501506, but the engine gives"),
        ('"seed":42', '"seed":43', "event 1 is"),
        ('"ci_fail"', '"deploy"', "the model does not allow it: event 8"),
        ("}}", "} }", "the text is not canonical"),
        ('"seed":42}', '"seed":42 }', "the text is not canonical"),
    ],
)
def test_verify_says_how_a_log_differs(log, old, new, expected):
    log.write_text(log.read_text("utf-8").replace(old, new, 1))
    assert expected in simreel("verify", log, status=1).stdout


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["run", "absent.toml"], "absent.toml: cannot read it"),
        (["run", FACTORY, "--engine", "simpi"], "did you mean `simpy`?"),
        (["run", FACTORY, "--seed", "1000000000"], "the seed must be a whole number from 0 to 999,999,999"),
        (["run", FACTORY, "--set", "agents"], "write NAME=VALUE"),
        (["run", FACTORY, "--set", "agents=0"], "factory.toml:24: `servers` must be"),
        (["run", FACTORY, "-o", "."], "cannot write it"),
        (["stats", FACTORY], "`simreel run MODEL -o LOG` makes a log"),
        (["verify", FACTORY], "not a log"),
        (["build", "nowhere"], "there is no index.md"),
    ],
)
def test_bad_input(arguments, expected, tmp_path):
    assert expected in simreel(*arguments, status=2, cwd=tmp_path).stderr


def test_a_suffix_that_promises_another_format_is_warned_of(tmp_path):
    (tmp_path / "m.toml").write_text(DESK)
    assert "holds text" not in simreel("run", "m.toml", "-o", "log.json", cwd=tmp_path).stderr
    assert "day.xlsx holds text" in simreel("export", "log.json", "-o", "day.xlsx", cwd=tmp_path).stderr


def test_a_failed_run_loses_nothing(tmp_path):
    (tmp_path / "log.json").write_text("precious")
    (tmp_path / "m.toml").write_text(DESK)
    before = tree(tmp_path)
    simreel("run", "m.toml", "--max-events", 5, "-o", "log.json", status=2, cwd=tmp_path)
    simreel("run", "m.toml", "-o", "m.toml", status=2, cwd=tmp_path)
    assert tree(tmp_path) == before


def test_serve(tmp_path):
    command = [sys.executable, "-m", "simreel", "serve", write_site(tmp_path, "# Hello"), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[1]
            assert b"Hello</h1>" in urllib.request.urlopen(address).read()
        finally:
            server.terminate()
