"""Today's results against those of the release, which are in tests/pinned."""

import json
import shutil
import zipfile

import pytest

import simreel
from simreel.engines import ENGINES
from simreel.engines.node import NodeEngine
from tests.pinned import HERE, PINS, jobs

EXPECTED, JOBS = json.loads(PINS.read_bytes()), jobs()


def test_every_input_has_a_pin_and_no_engine_has_dropped_one():
    assert JOBS.keys() == EXPECTED.keys()


def case(name):
    is_on_node = isinstance(ENGINES.get(name.rpartition("/")[2]), NodeEngine)
    return pytest.param(name, marks=[pytest.mark.needs_node] if is_on_node else [])


@pytest.mark.parametrize("name", [case(name) for name in EXPECTED])
def test_pin(name):
    assert JOBS[name]() == EXPECTED[name]


def test_stored_logs_are_regenerated():
    assert simreel.verify(HERE / "stored/acted_upon.json").ok
    assert simreel.verify(HERE / "stored/traced.json", script=HERE / "scripts/garage.py").ok


def test_a_stored_log_of_a_script_with_windows_line_ends_is_regenerated(tmp_path):
    for name in ("garage.py", "vehicles.py", "jobs.txt"):
        (tmp_path / name).write_bytes((HERE / "scripts" / name).read_bytes().replace(b"\n", b"\r\n"))
    assert simreel.verify(HERE / "stored/traced_crlf.json", script=tmp_path / "garage.py").ok


@pytest.mark.parametrize("only", [None, "figures/stage.html", "figures/replayer.html"])
def test_the_releases_templates_still_draw_a_site(tmp_path, only):
    """An author may have copied any of them, to be used with today's others."""
    source = shutil.copytree(HERE / "site", tmp_path / "src")
    usual = simreel.build(source, tmp_path / "usual")
    with zipfile.ZipFile(HERE / "stored/templates.zip") as templates:
        templates.extractall(source / "templates", [only] if only else None)
    built = simreel.build(source, tmp_path / "built")
    for page in ("index.html", "more/others.html"):
        old, new = ((site / page).read_text("utf-8") for site in (built, usual))
        for mark in ("<figure", 'class="item queue', 'class="item serve', 'class="seat', " waiting<"):
            assert old.count(mark) == new.count(mark), mark
        assert 'class="item serve' in old
