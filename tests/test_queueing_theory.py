"""Models whose answers come from queueing theory or from published runs, on the engines that support them.

The kernel is held to theory within 2%. An engine that has keyed streams must give every item the history that
the kernel gives it, and so is as precise. The other engines are held to theory within 5%.
"""

import re
import statistics
from functools import cache
from math import exp, factorial, sqrt
from typing import NamedTuple

import numpy
import pytest
from pytest import approx

import simreel as api
from simreel.engines import ENGINES
from simreel.model import closed_form
from simreel.model.program import program_of
from simreel.portable.errors import RunError
from simreel.portable.spec import Limits
from simreel.studies.band import replication_seeds
from tests.helpers import ROOT, histories, model_from, record, toml
from tests.random_models import refused_by

STANDARD_ERRORS = 4
KERNEL_TOLERANCE = 0.02
TOLERANCE = 0.05
RUNS = 50
POOLED = ("rust", "ts", "simscript", "ciw")
"""These are compared with theory over many runs. SimPy, salabim and wasm must match the kernel exactly."""


def model(sources, *stations):
    exits = [{"name": "out"}, {"name": "lost"}]
    places = {"source": sources, "station": list(stations), "exit": exits}
    return model_from(toml({"horizon": "horizon", "params": {"horizon": 1000}} | places))


def source(gap, to="desk", name="in", **more):
    return {"name": name, "every": {"exponential": gap}, "next": to, **more}


def station(servers, mean, name="desk", to="out", **more):
    return {"name": name, "servers": servers, "service": {"exponential": mean}, "next": to, **more}


def counter(servers, mean, name, to="out"):
    return station(servers, mean, name, to) | {"service": {"uniform": [mean / 2, mean * 3 / 2]}}


def stool(name, to, **more):
    return station(1, 0, name, to, queue_limit=3, **more) | {"service": {"uniform": [3, 5]}}


BANK = {servers: model([source(5)], station(servers, 10)) for servers in (3, 4)}
TWO_CLERKS = model([source(12.5)], station(2, 10))
CAFE = model(
    [source(1 / 0.3, "cold", "a"), source(1 / 0.2, "hot", "b")],
    counter(1, 1, "cold", [{"to": "hot", "p": 0.3}, {"to": "till"}]),
    counter(2, 2.5, "hot", "till"),
    counter(2, 2, "till"),
)
PRIORITY = model([source(5, name="first"), source(1 / 0.6, name="second", priority=1)], station(1, 1))
LIGHT_PRIORITY = model(
    [source(4, name="first"), source(4, name="second", priority=1)], station(1, 1) | {"service": {"fixed": 1}}
)
RENEGING = model([source(1 / 48)], station(50, 1, patience={"exponential": 2}, on_timeout="lost"))
HEAVY_RENEGING = model([source(1 / 2)], station(1, 1, patience={"exponential": 1}, on_timeout="lost"))
BALKING = model([source(1 / 2)], station(1, 1, queue_limit=2, when_full="lost"))
BLOCKING = model(
    [source(1, "a")],
    station(1, 1, "a", "b", queue_limit=0, when_full="lost"),
    station(1, 1, "b", queue_limit=0),
)
STOOLS = model(
    [{"name": "in", "every": {"fixed": 4}, "next": "a"}],
    stool("a", "b", when_full="lost"),
    stool("b", "c"),
    stool("c", "out"),
).with_params({"horizon": 4200})
CALLS = model_from((ROOT / "site_src/models/calls.toml").read_text().replace('streams = "keyed"', ""))
RATES = model([{"name": "in", "rates": {"step": 2, "arrivals": [0.5, 0, 1]}, "next": "out"}], station(1, 1))


def erlang_c_wait(servers, gap, service):
    load = service / gap
    tail = load**servers / factorial(servers) / (1 - load / servers)
    return tail / (tail + sum(load**n / factorial(n) for n in range(servers))) * service / (servers - load)


def keyed(case):
    return model_from('streams = "keyed"\n' + case.document.text, **case.params)


def supporting(case, engines=POOLED):
    names = [name for name in engines if not ENGINES[name].refusal(case.spec())]
    return pytest.mark.parametrize("engine", names)


def with_arrivals(case, arrivals):
    """Return the model with a horizon in which about this many items arrive."""
    solved = closed_form(case.spec())
    minutes = {"min": 1, "h": 60, "day": 1440}[solved.per]
    return case.with_params({"horizon": round(arrivals / solved.arrivals * minutes)})


def replicate(engine, case, arrivals):
    """Return the statistics of runs that have about this many arrivals between them.

    Each run is so long that its empty start moves no figure by more than a small part of its tolerance.
    """
    spec = with_arrivals(case, arrivals / RUNS).spec()
    return list(ENGINES[engine].replicate(spec, replication_seeds(ENGINES[engine], spec, RUNS), Limits()))


def runs(engine, case, arrivals):
    """Return what `replicate` does, from runs that are much longer if they are the kernel's."""
    return replicate(engine, case, 20 * arrivals if engine == "rust" else arrivals)


def assert_matches_theory(engine, values, answer):
    """Check the mean of independent values, and that they are enough to hold it to a few per cent."""
    tolerance = STANDARD_ERRORS * numpy.std(values, ddof=1) / sqrt(len(values))
    assert numpy.mean(values) == approx(answer, abs=tolerance)
    widest = KERNEL_TOLERANCE if engine == "rust" else TOLERANCE
    assert tolerance / answer <= widest, "the runs are too short or too few to show anything"


class Sample(NamedTuple):
    mean: float
    sd: float
    n: int


def assert_matches_published(ours, theirs):
    """Check a mean against a few published runs, whose own error must make up most of the tolerance."""
    assert ours.n >= 4 * theirs.n
    error = sqrt(ours.sd**2 / ours.n + theirs.sd**2 / theirs.n)
    assert ours.mean == approx(theirs.mean, abs=STANDARD_ERRORS * error)


@pytest.mark.parametrize("streams", ["shared", "keyed"])
@pytest.mark.parametrize(("servers", "wait"), [(3, 4.4444), (4, 0.86957)])
def test_the_kernels_waits_against_erlang_c(streams, servers, wait):
    assert erlang_c_wait(servers, 5, 10) == approx(wait, rel=1e-4)
    case = keyed(BANK[servers]) if streams == "keyed" else BANK[servers]
    results = replicate("rust", case, 6_000_000)
    assert_matches_theory("rust", [run.stations["desk"].mean_wait for run in results], wait)


@supporting(TWO_CLERKS)
def test_time_in_system_against_erlang_c(engine):
    results = runs(engine, TWO_CLERKS, 40_000)
    assert_matches_theory(engine, [run.time_in_system for run in results], 10 + erlang_c_wait(2, 12.5, 10))
    assert_matches_theory(engine, [run.stations["desk"].utilisation for run in results], 0.4)


@supporting(CAFE)
def test_utilisation_against_the_traffic_equations(engine):
    results = runs(engine, CAFE, 20_000)
    for name, utilisation in {"cold": 0.3, "hot": 0.3625, "till": 0.5}.items():
        assert closed_form(CAFE.spec()).stations[name].utilisation == approx(utilisation)
        assert_matches_theory(engine, [run.stations[name].utilisation for run in results], utilisation)


def test_the_kernels_priorities_against_cobham_under_a_heavy_load():
    results = replicate("rust", PRIORITY, 6_000_000)
    for name, time in {"first": 2, "second": 6}.items():
        assert_matches_theory("rust", [run.sources[name].time_in_system for run in results], time)


@supporting(LIGHT_PRIORITY)
def test_priorities_against_cobham(engine):
    """Without priorities, both times would be 1.5."""
    results = runs(engine, LIGHT_PRIORITY, 40_000)
    for name, time in {"first": 4 / 3, "second": 5 / 3}.items():
        assert_matches_theory(engine, [run.sources[name].time_in_system for run in results], time)


def test_the_kernels_reneging_against_erlang_a():
    results = replicate("rust", RENEGING, 21_000_000)
    assert_matches_theory("rust", [run.lost / run.arrived for run in results], 0.03091)
    assert_matches_theory("rust", [run.stations["desk"].mean_queue for run in results], 2.968)


@supporting(HEAVY_RENEGING)
def test_reneging_against_the_poisson_distribution(engine):
    """Waiting items leave at the rate of service, so the number present is Poisson, with a mean of 2."""
    results = runs(engine, HEAVY_RENEGING, 36_000)
    mean_queue = 2 - (1 - exp(-2))
    assert_matches_theory(engine, [run.stations["desk"].mean_queue for run in results], mean_queue)
    assert_matches_theory(engine, [run.lost / run.arrived for run in results], mean_queue / 2)


@supporting(BALKING)
def test_balking_against_the_finite_queue(engine):
    """In this M/M/1/3 queue, the chances that 0, 1, 2 and 3 items are present are as 1 : 2 : 4 : 8."""
    results = runs(engine, BALKING, 18_000)
    assert_matches_theory(engine, [run.lost / run.arrived for run in results], 8 / 15)
    assert_matches_theory(engine, [run.stations["desk"].mean_queue for run in results], (4 + 2 * 8) / 15)


@supporting(BLOCKING)
def test_blocking_against_two_stations_with_no_room_between_them(engine):
    """The chain has five states. Without blocking, the first station would be full for half of the time."""
    results = runs(engine, BLOCKING, 21_000)
    assert_matches_theory(engine, [run.lost / run.arrived for run in results], 5 / 9)
    assert_matches_theory(engine, [run.stations["b"].utilisation for run in results], 4 / 9)


def test_stools_against_ciws_tutorial():
    published = [9, 10, 6, 9, 4, 7, 10, 3]
    balked = []
    for seed in range(40):
        events = record("rust", STOOLS, seed).events
        balked.append(len([event for event in events if event["type"] == "a_full" and event["t"] > 600]))
    ours, theirs = (
        Sample(statistics.mean(counts), statistics.stdev(counts), len(counts))
        for counts in (balked, published)
    )
    assert_matches_published(ours, theirs)


def test_call_centre_against_the_published_runs():
    """pythonhealthdatascience/intro-open-sim gives the mean and sd of five runs, after a warm-up of 50."""
    published = {
        "stations.operator.wait": Sample(3.2, 0.8, 5),
        "stations.operator.utilisation": Sample(0.942, 0.013, 5),
        "stations.nurse.wait": Sample(3.0, 1.7, 5),
        "stations.nurse.utilisation": Sample(0.883, 0.036, 5),
    }
    study = api.study(CALLS, replications=1000, warmup=50)
    for metric, theirs in published.items():
        assert_matches_published(study.metrics[metric], theirs)


def arrival_times(engine, case):
    """Return the times of a run in which each item goes straight to an exit, and so has one event."""
    return numpy.array(re.findall(rb'"t":([\d.]+)', record(engine, case).text), dtype=float)


@supporting(RATES, [*POOLED, "simpy"])
def test_rates_give_poisson_counts_in_each_step(engine):
    cycles = 100_000 if engine == "rust" else 16_000
    times = arrival_times(engine, RATES.with_params({"horizon": 6 * cycles}))
    counts, _ = numpy.histogram(times, bins=3 * cycles, range=(0, 6 * cycles))
    assert not counts[1::3].any()
    for step, mean in ((0, 0.5), (2, 1)):
        assert_matches_theory(engine, counts[step::3], mean)
        assert_matches_theory(engine, numpy.where(counts[step::3] == 0, 1, 0), exp(-mean))


class Moments(NamedTuple):
    distribution: dict
    mean: float
    sd: float


MOMENTS = {
    "exponential": Moments({"exponential": 4}, 4, 4),
    "uniform": Moments({"uniform": [0.5, 3]}, 1.75, 0.7217),
    "triangular": Moments({"triangular": [0, 1, 4]}, 5 / 3, 0.8498),
    "normal": Moments({"normal": [1.5, 2]}, 2.2788, 1.4928),
    "lognormal": Moments({"lognormal": [2, 1.5]}, 2, 1.5),
    "narrow gamma": Moments({"gamma": [2, 1]}, 2, 1),
    "wide gamma": Moments({"gamma": [1.5, 1.6]}, 1.5, 1.6),
    "weibull": Moments({"weibull": [1.5, 2]}, 1.8055, 1.2259),
    "empirical": Moments({"empirical": [0, 2, 4]}, 2, 1.6330),
}


def sampling(name):
    return model([{"name": "in", "every": MOMENTS[name].distribution, "next": "out"}], station(1, 1))


@cache
def draws(engine, name):
    """Return an engine's draws from a distribution, as the gaps between arrivals."""
    count = 250_000 if engine == "rust" else 10_000
    times = arrival_times(engine, with_arrivals(sampling(name), count))
    return numpy.diff(times, prepend=0).round(5)


@pytest.mark.parametrize("name", MOMENTS)
def test_the_kernels_distributions_have_their_means_and_deviations(name):
    _, mean, sd = MOMENTS[name]
    assert closed_form(sampling(name).spec()).arrivals == approx(60 / mean, rel=1e-4)
    assert_matches_theory("rust", draws("rust", name), mean)
    assert_matches_theory(
        "rust", [batch.std(ddof=1) for batch in numpy.array_split(draws("rust", name), 50)], sd
    )


@pytest.mark.parametrize(
    ("engine", "name"),
    [
        (engine, name)
        for engine in ("ts", "simscript", "simpy", "ciw")
        for name, moments in MOMENTS.items()
        if refused_by(engine).isdisjoint(moments.distribution)
    ],
)
def test_other_engines_distributions_have_their_means_and_the_kernels_shapes(engine, name):
    own = draws(engine, name)
    kernel = draws("rust", name)
    assert_matches_theory(engine, own, MOMENTS[name].mean)
    for quantile in numpy.quantile(kernel, [0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98]):
        expected = numpy.count_nonzero(kernel <= quantile) / len(kernel)
        error = sqrt(expected * (1 - expected) * (1 / len(own) + 1 / len(kernel)))
        found = numpy.count_nonzero(own <= quantile) / len(own)
        assert found == approx(expected, abs=STANDARD_ERRORS * error)


@pytest.mark.parametrize("name", MOMENTS)
def test_salabim_draws_what_simpy_draws(name):
    case = with_arrivals(sampling(name), 200)
    assert arrival_times("salabim", case) == approx(arrival_times("simpy", case), abs=1.5e-6)


CASES = {
    "bank": with_arrivals(BANK[3], 1200),
    "cafe": with_arrivals(CAFE, 1200),
    "priority": with_arrivals(PRIORITY, 1200),
    "reneging": with_arrivals(RENEGING, 1200),
    "balking": with_arrivals(BALKING, 1200),
    "blocking": with_arrivals(BLOCKING, 1200),
    "rates": with_arrivals(RATES, 1200),
    "stools": STOOLS,
    "calls": CALLS,
}


@pytest.mark.parametrize(
    ("engine", "name"),
    [
        (engine, name)
        for engine in ("simpy", "salabim")
        for name, case in CASES.items()
        if not ENGINES[engine].refusal(keyed(case).spec())
    ],
)
def test_on_keyed_streams_each_item_has_the_history_that_the_kernel_gives_it(engine, name):
    case = keyed(CASES[name])
    expected = histories(record("rust", case))
    assert len(expected) > 1000
    assert histories(record(engine, case)) == {
        item: approx(history, abs=1.5e-6) for item, history in expected.items()
    }


@pytest.mark.parametrize("name", CASES)
def test_wasm_writes_the_kernels_bytes(name):
    assert record("wasm", CASES[name]).text == record("rust", CASES[name]).text


@pytest.mark.parametrize(
    ("engine", "case", "named"),
    [
        ("ts", PRIORITY, "`priority`"),
        ("simscript", RENEGING, "`patience`"),
        ("salabim", STOOLS, "`queue_limit`"),
    ],
)
def test_an_engine_refuses_by_name(engine, case, named):
    with pytest.raises(RunError, match=f"engine {engine} does not support {named}"):
        record(engine, case)


def test_the_closed_form_follows_each_sources_own_work():
    own = {"slow": {"service": {"fixed": 3}, "next": "lost"}}
    case = model([source(2, name="fast"), source(2, name="slow")], station(1, 1, by_source=own))
    solved = closed_form(case.spec())
    assert (solved.stations["desk"].load, solved.throughput) == approx((2, 30))
    program = program_of(case.spec())
    [desk] = program.steps
    events = [program.events[work.routes.options[0].to.event] for work in desk.work]
    assert events == ["desk_to_out", "desk_to_lost"]
