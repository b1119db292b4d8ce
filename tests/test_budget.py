"""What a build runs by default fits the model's size, and the author can always ask for more."""

import json

import pytest

from simreel.site.build import build
from simreel.site.runs import budget
from tests.helpers import DESK, Listener, model_from, record, write_site

EVENTS = record("rust", model_from(DESK), 42).stats.events


@pytest.fixture
def long_runs(monkeypatch):
    """The allowances shrink, so that the help desk stands for a model with 400,000 events a run."""
    for name in ("_FOR_THE_BAND", "_FOR_AN_ENGINE", "_KERNEL_EVENTS"):
        monkeypatch.setattr(budget, name, getattr(budget, name) * EVENTS // 400_000)


def built(tmp_path, article, config=""):
    progress = Listener()
    site = build(write_site(tmp_path / "src", article, config), tmp_path / "dist", progress)
    return site, progress


def test_the_rule():
    def sizes(events):
        allowed = budget.Budget(events, items_present=5)
        return allowed.band_replications, allowed.kernel_replications, allowed.runs("salabim")

    assert sizes(500) == (200, 200, 120)
    assert sizes(30_000) == (40, 200, 2)
    assert sizes(400_000) == (3, 30, 0)
    assert sizes(10_000_000) == (0, 20, 0)
    assert budget.Budget(10_000, 5000).runs("ciw") < budget.Budget(10_000, 5).runs("ciw") / 10


def test_a_long_run_has_fewer_replications_and_no_slow_engine_and_says_so(tmp_path, long_runs):
    site, progress = built(
        tmp_path, "::: bench\n:::\n\n::: study name=days\n:::\n\n{{ days.replications }} days"
    )
    results = site.results["desk"]
    assert {name for name, obstacle in results.obstacles.items() if obstacle.kind == "too_slow"} >= {
        "salabim",
        "ciw",
    }
    [too_slow] = [problem for problem in progress.problems if problem.kind == "too_slow"]
    assert '`engines = ["rust", ' in too_slow.hint and '"simpy", "salabim", "ciw"]`' in too_slow.hint
    assert [job for job in progress.jobs if "simpy" in job] == ["desk: simpy, each seed twice"]
    assert any("the band is of 30 Rust kernel runs" in note for note in progress.notes)
    page = site.files["index.html"].data.decode()
    assert "30 Rust kernel runs: mean" in page and "SimPy runs" not in page
    assert "salabim is left out: it would take too long" in page and ">30</a> days" in page
    band = json.loads(site.files["manifest.json"].data)["models"]["desk"]["band"]
    assert (band["engine"], band["n"]) == ("rust", 30)


@pytest.mark.parametrize(
    ("article", "config"),
    [
        ("::: replayer\n:::", 'engines = ["rust", "salabim"]'),
        ("::: replayer engine=salabim\n:::", ""),
        ("::: python engine=salabim\n:::", ""),
        ("{{ desk.salabim.throughput }}", ""),
    ],
)
def test_a_slow_engine_runs_when_the_author_names_it(tmp_path, long_runs, article, config):
    site, _ = built(tmp_path, article, config)
    assert "salabim" in site.results["desk"].engines


def test_the_authors_own_numbers_of_replications_are_kept(tmp_path, long_runs):
    config = 'engines = ["rust", "salabim"]\nreplications = 25\nengine_replications = 3'
    site, _ = built(
        tmp_path, "::: study name=days replications=70\n:::\n\n{{ days.replications }} days", config
    )
    results = site.results["desk"]
    assert (results.band_engine.name, results.band.n) == ("simpy", 25)
    assert len(results.engines["salabim"].throughputs) == 3
    assert ">70</a> days" in site.files["index.html"].data.decode()
