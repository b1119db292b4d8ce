"""Warnings and intervals say no more, and no less, than is so."""

import pytest

import simreel as api
from tests.helpers import model_from, toml
from tests.queue_models import CALLS

RANDOM = {"exponential": 1}


def desk(source=None, others=(), horizon=480, top=None, **station):
    own = {"name": "desk", "servers": 1, "service": RANDOM, "next": "out"} | station
    arrivals = {"name": "door", "next": "desk"} | (source or {"every": RANDOM})
    data = {
        "horizon": horizon,
        **(top or {}),
        "source": [arrivals],
        "station": [own, *others],
        "exit": [{"name": "out"}],
    }
    return model_from(toml(data))


def kinds(model, **options):
    return [problem.kind for problem in api.study(model, replications=30, **options).problems]


def test_a_rare_event_has_an_interval_that_holds_its_mean():
    """By Erlang's formula, 8 servers lose 0.0044 of 480 arrivals."""
    model = desk(
        servers=8, queue_limit=0, when_full="out", top={"targets": {"kept": {"wait": 0, "at": "desk"}}}
    )
    studies = [api.study(model, seed=1000 * seed, workers=1).metrics for seed in range(30)]
    assert all(0 <= each["lost"].low < each["lost"].high for each in studies)
    assert sum(each["lost"].low < 0.0044 < each["lost"].high for each in studies) >= 28
    assert {each["lost"].mean == 0 for each in studies} == {True, False}
    assert all(each["targets.kept"].low < each["targets.kept"].high <= 1 for each in studies)


@pytest.mark.parametrize(
    "model",
    [
        desk({"rates": {"step": 480, "arrivals": [100, 2000]}}),
        desk({"every": {"fixed": 1}}, service={"fixed": 1}),
        desk(
            {"every": {"exponential": 25}},
            horizon=20_000,
            service={"fixed": 20},
            servers={"shifts": [[0, 1], [10, 0]], "cycle": 20},
        ),
        desk(servers={"shifts": [[0, 2], [480, 0]], "cycle": 1440}),
    ],
    ids=[
        "a rate beyond the horizon",
        "exactly full and never random",
        "overtime",
        "a shift beyond the horizon",
    ],
)
def test_no_overload_is_claimed_where_the_runs_keep_up(model):
    study = api.study(model, replications=30)
    assert study.metrics["unfinished"].mean < 6 and not api.check(model).holds_back
    assert "overloaded" not in [problem.kind for problem in study.problems]


def test_overtime_does_not_excuse_a_real_overload():
    assert api.check(desk(horizon=5000, servers={"shifts": [[0, 1], [480, 0]], "cycle": 1440})).holds_back


@pytest.mark.parametrize(("room", "load"), [(0, 0.8 * 1.3), (1, 16 / 21 * 1.3)])
def test_overflow_counts_towards_the_station_that_takes_it(room, load):
    spare = {"name": "spare", "servers": 1, "service": {"exponential": 1.3}, "next": "out"}
    model = desk(
        others=[spare], horizon=10_000, service={"exponential": 4}, queue_limit=room, when_full="spare"
    )
    flow = api.check(model).stations["spare"]
    assert (flow.load, flow.unstable) == (pytest.approx(load), load > 1)
    busy = api.study(model, replications=30).metrics["stations.spare.utilisation"].mean
    assert busy == pytest.approx(min(1, load), abs=0.02)


@pytest.mark.parametrize(
    "model",
    [
        desk({"every": RANDOM, "until": 200}, servers=2),
        desk({"rates": {"step": 120, "arrivals": [20, 200, 200, 20]}}, servers=3),
        desk(service={"exponential": 1.02}, horizon=100),
    ],
    ids=["empties", "swings", "overloaded"],
)
def test_no_warm_up_is_suggested_without_a_steady_state(model):
    assert api.study(model).suggested_warmup is None
    assert api.study(desk(servers=2)).suggested_warmup is not None


def test_the_unfinished_share_counts_lost_items_and_a_visit_limit_ends_a_loop():
    again = {
        "name": "again",
        "servers": 4,
        "service": RANDOM,
        "max_visits": 1,
        "on_max_visits": "out",
        "next": "desk",
    }
    assert kinds(desk(others=[again], horizon=5000, servers=4, next="again")) == []


def test_an_author_can_accept_a_warning():
    assert kinds(desk(service={"fixed": 2})) == ["overloaded", "unfinished"]
    assert kinds(desk(service={"fixed": 2}, top={"accept": ["overloaded"]})) == ["unfinished"]


def test_a_scenario_whose_times_improve_by_losing_more_is_warned_of():
    busy = desk(queue_limit="room", when_full="out", top={"params": {"room": 8}})
    compared = api.compare(busy, {"tight": {"room": 1}, "roomy": {"room": 12}}, replications=30)
    found = {name: [problem.kind for problem in each.problems] for name, each in compared.scenarios.items()}
    assert found == {"tight": ["lost"], "roomy": []}
    assert compared.warnings == [
        "For tight, more items are lost, and the times look better partly because they leave those out."
    ]


def test_a_model_that_was_fitted_with_doubts_says_so_in_a_comparison():
    model = model_from('fitted = { log = "0", until = 1, trusted = false }\n' + CALLS)
    comparison = api.compare(model, {"more": {"agents": 13}}, replications=5)
    assert "unreliable" in [problem.kind for problem in comparison.problems]
