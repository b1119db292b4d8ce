"""Every engine against the invariants, on random models."""

import random
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import pytest
from hypothesis import assume, given, settings

import simreel as api
from simreel.engines import ENGINES
from simreel.engines.node import NodeEngine
from simreel.portable.errors import RunError
from simreel.portable.spec import Limits
from simreel.studies.band import replication_seeds
from tests.helpers import DESK, model_from, record
from tests.oracle import Oracle
from tests.random_models import models, refused_by, seeds


@pytest.mark.parametrize("engine", ENGINES)
def test_invariants_and_statistics(engine):
    @settings(max_examples=50 if isinstance(ENGINES[engine], NodeEngine) or engine == "salabim" else 200)
    @given(models(refused_by(engine)), seeds)
    def check(model, seed):
        assume(not ENGINES[engine].refusal(model.spec()))
        log = record(engine, model, seed)
        Oracle(log.text, model.form).check_stats(log.stats)

    check()


@settings(max_examples=30)
@given(models(refused=()), seeds)
def test_native_and_wasm_write_the_same_bytes(model, seed):
    assert record("rust", model, seed).text == record("wasm", model, seed).text


@given(models(refused=()), seeds)
def test_replications_without_a_log_measure_the_same(model, seed):
    [stats] = ENGINES["rust"].replicate(model.spec(), [seed], Limits())
    assert stats == record("rust", model, seed).stats


@pytest.mark.parametrize("engine", ENGINES)
def test_replications_are_the_single_runs(engine):
    model = model_from(DESK)
    runs = list(ENGINES[engine].replicate(model.spec(), [3, 90], Limits()))
    assert runs == [record(engine, model, seed).stats for seed in (3, 90)]
    assert runs[0] != runs[1]


def test_simscript_replications_share_no_stream(factory):
    streams = 4  # The gap, two service times and one list of routes have one each.
    assert replication_seeds(ENGINES["simscript"], factory.spec(), 2).step >= streams


@pytest.mark.parametrize("engine", ENGINES)
def test_the_event_limit_is_exact(engine):
    model = model_from(DESK)
    events = record(engine, model).stats.events
    assert record(engine, model, max_events=events).stats.events == events
    with pytest.raises(RunError, match=f"engine {engine}: the run passed the limit of {events - 1} events"):
        record(engine, model, max_events=events - 1)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_loop_that_takes_no_time_is_stopped(engine):
    loop = DESK.replace("exponential = 8", "fixed = 0")
    loop = loop.replace('next = "done"', 'next = [{ to = "desk", p = 1 }, { to = "done" }]')
    with pytest.raises(RunError, match="a loop takes no time"):
        ENGINES[engine].run(model_from(loop).spec(1), lambda piece: None, Limits())


@pytest.mark.parametrize("name", ["simpy", "salabim", "ciw"])
def test_the_id_names_the_library_that_is_installed(name):
    assert record(name, model_from(DESK)).header["engine"] == ENGINES[name].id == f"{name}-{version(name)}"


@pytest.mark.parametrize("engine", ["ciw", "salabim", "simpy"])
def test_engines_are_right_among_threads_that_use_the_global_generator(factory, engine):
    model = factory.with_params({"horizonMin": 3000})
    interval = sys.getswitchinterval()
    alone = [api.run(model, engine=engine, seed=seed).sha256 for seed in range(8)]
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as threads:
            runs = [threads.submit(api.run, model, engine=engine, seed=seed) for seed in range(8)]
            random.seed(1)
            drawn = []
            while not all(run.done() for run in runs):
                drawn.append(random.random())
    finally:
        sys.setswitchinterval(interval)
    assert [run.result().sha256 for run in runs] == alone
    own = random.Random(1)
    assert drawn == [own.random() for _ in drawn]
