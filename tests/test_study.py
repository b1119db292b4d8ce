"""Common random numbers, and the statistics of studies."""

import json
import math
import statistics
import struct
from collections import defaultdict
from typing import NamedTuple
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from pytest import approx

import simreel as api
from simreel import _kernel
from simreel.engines import ENGINES
from simreel.portable.errors import InputError
from simreel.portable.spec import Limits
from tests.helpers import DESK, FACTORY, histories, model_from, record, simreel
from tests.random_models import continuous_times, models, refused_by, seeds
from tests.test_queueing_theory import erlang_c_wait

BANK = (
    DESK.replace("clerks = 2", "clerks = 3\nservice = 10")
    .replace("= 8 ", '= "service" ')
    .replace("600", "20000")
)


class Visit(NamedTuple):
    """The times of a visit to the desk. One that the run did not reach is None."""

    joined: float
    started: float | None = None
    left: float | None = None


def desk_visits(log):
    times = defaultdict(list)
    for event in log.events:
        times[event["id"]].append(event["t"])
    return [Visit(*own) for own in times.values()]


@pytest.mark.parametrize("engine", ["simpy", "salabim"])
def test_keyed_streams_give_each_item_the_same_history(engine):
    @settings(max_examples=100)
    @given(models(refused_by(engine), continuous_times, streams="keyed"), seeds)
    def check(model, seed):
        ours = histories(record("rust", model, seed))
        theirs = histories(record(engine, model, seed))
        assert theirs == {item: approx(history, abs=1.5e-6) for item, history in ours.items()}

    check()


def test_another_server_changes_no_arrival_and_no_service_time():
    def arrival_and_service_times(clerks):
        log = record("rust", model_from('streams = "keyed"\n' + DESK, clerks=clerks))
        return [
            time for visit in desk_visits(log)[:50] for time in (visit.joined, visit.left - visit.started)
        ]

    assert arrival_and_service_times(2) == approx(arrival_and_service_times(5), abs=2e-6)


def test_intervals_cover_erlang_c_about_95_times_in_100():
    model = model_from(BANK)
    answer = erlang_c_wait(3, 5, 10)
    studies = (api.study(model, replications=20, warmup=500, seed=20 * n) for n in range(400))
    waits = [study.metrics["stations.desk.wait"] for study in studies]
    covering = [wait for wait in waits if wait.low <= answer <= wait.high]
    assert 0.92 <= len(covering) / len(waits) <= 0.98


def test_common_random_numbers_narrow_the_interval_on_a_small_change():
    result = api.compare(model_from(BANK), {"faster": {"service": 9.9}}, replications=100, warmup=500)
    before = result.baseline.metrics["stations.desk.wait"]
    after = result.scenarios["faster"].metrics["stations.desk.wait"]
    paired = result.scenarios["faster"].difference["stations.desk.wait"]
    assert paired.half_width < math.hypot(before.half_width, after.half_width) / 10
    assert paired.mean == approx(
        erlang_c_wait(3, 5, 9.9) - erlang_c_wait(3, 5, 10), abs=2 * paired.half_width
    )


@pytest.mark.parametrize("engine", ["rust", "ts", "simpy"])
def test_a_study_against_the_logs_of_its_runs(engine):
    model = model_from(DESK)
    warmup = 100
    rows = defaultdict(list)
    for seed in range(1000, 1005):
        visits = desk_visits(record(engine, model, seed))
        started = [visit for visit in visits if visit.started is not None]
        finished = [visit for visit in visits if visit.left is not None]
        waits = sorted(visit.started - visit.joined for visit in started if visit.started >= warmup)
        times_in_system = sorted(visit.left - visit.joined for visit in finished if visit.left >= warmup)
        busy = sum(max(0, (visit.left or 600) - max(visit.started, warmup)) for visit in started)
        rows["throughput"].append(len(times_in_system) / 500 * 60)
        rows["unfinished"].append(len(visits) - len(finished))
        rows["stations.desk.utilisation"].append(busy / 1000)
        for name, times in (("stations.desk.wait", waits), ("time_in_system", times_in_system)):
            rows[name].append(statistics.mean(times))
            rows[f"{name}_median"].append(statistics.median_low(times))
            rows[f"{name}_p95"].append(times[math.ceil(len(times) * 95 / 100) - 1])
    study = api.study(model, engine=engine, replications=5, warmup=warmup)
    for name, values in rows.items():
        found = study.metrics[name]
        close = 0.008 if name.endswith(("median", "p95")) else 1e-9
        assert (found.n, found.mean) == (5, approx(statistics.mean(values), rel=close))
        assert found.sd == approx(statistics.stdev(values), rel=10 * close)
        half_width = 2.776445 * found.sd / math.sqrt(5)
        assert (found.low, found.high) == approx(
            (max(0, found.mean - half_width), found.mean + half_width), abs=1e-4
        )


@given(models(refused=()), seeds)
def test_a_run_without_a_log_measures_what_its_log_does(model, seed):
    options = _kernel.MeasureOptions(warmup=0.5, points=7)
    row = ENGINES["rust"].sample(model.spec(), [seed], options, Limits())
    log = record("rust", model, seed)
    assert row == _kernel.sample_log(log.text, options)
    assert len(row) == 8 * len(_kernel.metrics(model.spec().header_json(), options))
    assert struct.unpack("<d", row[-8:]) == (log.stats.in_system,)


def test_run_until_a_precision():
    wait = "stations.desk.wait"
    study = api.study(model_from(BANK), replications=5, precision=0.02, metric=wait)
    assert 0.012 < study.metrics[wait].half_width / study.metrics[wait].mean <= 0.02
    assert study.metrics == api.study(model_from(BANK), replications=study.replications).metrics


def test_runs_that_all_give_zero_are_not_precise():
    study = api.study(model_from(DESK, clerks=50), replications=2, precision=0.1, metric="stations.desk.wait")
    assert (study.precise, study.replications) == (False, 1000)


def test_a_stable_model_levels_off_on_any_seeds_and_short_runs_are_flagged():
    for seed in range(1000, 3400, 200):
        study = api.study(model_from(DESK), seed=seed, warmup=150)
        assert study.suggested_warmup is not None
        assert "lengthen the horizon" in study.warnings[-1]


def test_a_study_says_what_to_distrust():
    overloaded = api.study(FACTORY)
    steady = api.study(FACTORY, params={"reviewers": 2})
    assert overloaded.warnings[0].startswith("No steady state: Review is overloaded")
    assert "are unfinished at the horizon" in overloaded.warnings[1]
    assert overloaded.suggested_warmup is None
    assert steady.warnings == []
    assert 0 < steady.suggested_warmup < 5000


def test_the_commands(tmp_path):
    said = simreel(
        "study", FACTORY, "--engine", "simpy", "-n", 4, "--warmup", 99, "--plot", tmp_path / "w.svg"
    ).stdout
    assert "4 replications on simpy from seed 1000, after a warm-up of 99 min" in said
    assert ElementTree.parse(tmp_path / "w.svg").find(".//{*}polyline").get("points").count(",") == 81
    arguments = ("--scenario", "agents=6", "--scenario", "two: reviewers=2", "--scenario", "horizonMin=600")
    found = json.loads(simreel("compare", FACTORY, *arguments, "--json").stdout)["scenarios"]
    assert abs(found["agents=6"]["difference"]["throughput"]["mean"]) < 0.3
    assert found["two"]["metrics"]["throughput"]["mean"] == approx(57.6, abs=1)
    assert found["horizonMin=600"]["metrics"]["throughput"]["mean"] > 24, "still counted by the day"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["study", "--warmup", "20160"], "below the horizon of 20,160"),
        (["study", "-n", "1"], "replications must be from 2"),
        (["study", "--precision", "0.1", "--metric", "thruput"], "did you mean `throughput`?"),
        (["study", "--seed", "999999999"], "leave the range"),
        (["compare", "--scenario", "agents=0"], "`servers` must be a whole number"),
        (["compare", "--scenario", "agents=4", "--engine", "ts"], "does not support `streams`"),
        (["sweep", "--grid", "agents=4:1"], "write FROM:TO:STEP, rising"),
        (["compare", "--scenario", "agents=4", "--metrics", "througput"], "did you mean `throughput`"),
        (["sweep", "--grid", "agents=2-5"], "write a range with a colon"),
        (["compare", "--scenario", "agents=4,agents=5"], "sets one parameter twice"),
        (["sweep", "--grid", "agents=a"], "`a` is not a number"),
    ],
)
def test_bad_input(arguments, expected):
    assert expected in simreel(*arguments, FACTORY, status=2).stderr


def test_no_scenario_is_an_error():
    with pytest.raises(InputError, match="no scenario"):
        api.compare(FACTORY, {})
