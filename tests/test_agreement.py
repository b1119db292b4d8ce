"""The build's check that engines agree must fail for a wrong engine, and only for one."""

import itertools
import random
from dataclasses import replace

import pytest

import simreel as api
from simreel.cache import Cache
from simreel.engines import ENGINES
from simreel.portable.errors import CheckFailed
from simreel.site.config import RunSettings
from simreel.site.runs import agreement, rank_test
from simreel.site.runs.model_files import run_model
from simreel.studies.band import Band
from tests.helpers import DESK, Listener, model_from, record, write_site

KEYED = 'streams = "keyed"\n' + DESK
IN_STEP = """\
horizon = 200
source = [{ name = "door", every = { fixed = 5 }, next = "desk" }]
exit = [{ name = "done" }, { name = "gone" }]

[[station]]
name = "desk"
servers = 1
service = { fixed = 10 }
queue_limit = 0
when_full = "gone"
next = "done"
"""


def run(text, progress=None, **settings):
    return run_model(
        "desk", model_from(text), RunSettings(**settings), (), progress or Listener(), Cache(None)
    )


def miswire(monkeypatch, name, old, new):
    """Make an engine run another model than the one in its logs' headers, as a faulty one would."""
    real = ENGINES[name]

    def altered(spec):
        text = ('streams = "keyed"\n' if spec.model.get("streams") else "") + DESK
        return replace(spec, model=model_from(text.replace(old, new)).form)

    class Faulty(type(real)):
        def _write(self, spec, sink, limits):
            log, seconds = real.record(altered(spec), limits)
            honest, _ = real.record(spec, limits)
            sink(log.text.partition(b'],"header":')[0] + b"".join(honest.text.partition(b'],"header":')[1:]))
            return seconds

    monkeypatch.setitem(ENGINES, name, Faulty(**vars(real)))


def figures(model, seeds):
    return [agreement.figures_of(record("rust", model, seed).stats) for seed in seeds]


def test_fifty_servers_pass_the_band_of_two_and_fail_on_waits_and_utilisation():
    two = figures(model_from(DESK), range(200))
    fifty = figures(model_from(DESK, clerks=50), range(1000, 1020))
    band = Band.of([run["throughput"] for run in two])
    assert agreement.compare_with_band("x", fifty, band, record("rust", model_from(DESK)).stats) == []
    assert {problem.value for problem in agreement.compare_samples("x", fifty, two)} == {
        "time_in_system",
        "stations.desk.utilisation",
        "stations.desk.wait",
    }


@pytest.mark.parametrize("settings", [{}, {"engine_replications": 1}, {"replications": 2}])
def test_an_engine_that_serves_too_fast_fails_the_build(monkeypatch, settings):
    miswire(monkeypatch, "salabim", "exponential = 8", "exponential = 0.3")
    with pytest.raises(CheckFailed) as failure:
        run(DESK, engines=["rust", "salabim"], **settings)
    found = {(problem.kind, problem.file, problem.value) for problem in failure.value.problems}
    assert ("mismatch", "model.toml", "stations.desk.utilisation") in found


def test_simpy_is_a_witness_even_when_the_site_shows_only_the_kernel(monkeypatch):
    miswire(monkeypatch, "simpy", "exponential = 8", "exponential = 6.5")
    with pytest.raises(
        CheckFailed, match=r"engine simpy disagrees with the kernel on `stations\.desk\.wait`"
    ):
        run(DESK, engines=["rust"])


def test_on_keyed_streams_a_thousandth_is_enough_to_fail(monkeypatch):
    miswire(monkeypatch, "salabim", "exponential = 8", "exponential = 8.008")
    with pytest.raises(CheckFailed, match="engine salabim disagrees with the kernel on seed 42") as failure:
        run(KEYED, engines=["rust", "salabim"], replications=2)
    assert failure.value.problems[0].value == 1


def test_on_keyed_streams_other_engines_need_no_replications():
    progress = Listener()
    results = run(KEYED, progress, engines=["rust", "simpy", "salabim"], replications=5)
    assert [job for job in progress.jobs if "salabim" in job] == ["desk: salabim, each seed twice"]
    assert results.engines["salabim"].throughputs == [results.engines["rust"].logs[42].stats.throughput]


def test_engines_that_break_ties_differently_get_a_warning_and_a_line_on_the_page(tmp_path, caplog):
    model = model_from(IN_STEP)
    assert record("rust", model).stats.lost != record("ciw", model).stats.lost
    source = write_site(
        tmp_path / "src", "::: bench\n:::", 'engines = ["rust", "ciw"]\nreplications = 20', desk=IN_STEP
    )
    page = (api.build(source, tmp_path / "dist") / "index.html").read_text("utf-8")
    assert [entry.problem.kind for entry in caplog.records] == ["ties"]
    assert "the figures from Ciw are not the Rust kernel’s" in page


def test_ties_do_not_excuse_a_real_fault(monkeypatch):
    miswire(monkeypatch, "simpy", "exponential = 8", "fixed = 2")
    with pytest.raises(CheckFailed):
        run(DESK.replace("exponential = 8", "fixed = 8"), engines=["rust"], replications=20)


def test_the_rank_tests_critical_values_against_every_ordering(monkeypatch):
    monkeypatch.setattr(rank_test, "FALSE_ALARMS", 0.05)
    monkeypatch.setattr(rank_test, "_critical_value", rank_test._critical_value.__wrapped__)
    ranks = range(13)
    alarms = sum(
        rank_test.differ(sample, [rank for rank in ranks if rank not in sample])
        for sample in itertools.combinations(ranks, 5)
    )
    # Published tables give U ≤ 6 for samples of 5 and 8. Of the 1,287 orderings, 29 meet that on each side.
    assert alarms == 2 * 29


@pytest.mark.parametrize("reference_size", [20, 30, 200])
def test_the_least_sample_is_just_enough_to_show_a_difference(reference_size):
    reference = list(range(reference_size))
    least = rank_test.least_sample(reference_size)
    assert rank_test.differ([-1] * least, reference)
    assert not rank_test.differ([-1] * (least - 1), reference)


def test_skewed_samples_of_one_distribution_never_differ():
    generator = random.Random(1)

    def waits(count):
        return [max(0, generator.paretovariate(1.1) - 3) for _ in range(count)]

    assert not any(rank_test.differ(waits(size), waits(200)) for size in (4, 20, 200) for _ in range(300))
