"""Models with answers that we did not produce, on every engine that supports them."""

import statistics
from math import factorial, sqrt

import pytest

from simreel.engines import ENGINES
from simreel.log.fold import censuses
from simreel.model import closed_form
from simreel.portable.errors import RunError
from simreel.portable.plan import Plan
from simreel.portable.spec import Limits
from simreel.studies.band import replication_seeds
from tests.helpers import ROOT, model_from, record, toml
from tests.random_models import CONTINUOUS


def model(horizon, sources, *stations):
    exits = [{"name": "out"}, {"name": "lost"}]
    return model_from(toml({"horizon": horizon, "source": sources, "station": list(stations), "exit": exits}))


def source(gap, to="desk", name="in", **more):
    return {"name": name, "every": {"exponential": gap}, "next": to, **more}


def station(servers, mean, name="desk", to="out", **more):
    return {"name": name, "servers": servers, "service": {"exponential": mean}, "next": to, **more}


def stool(name, to, **more):
    return station(1, 0, name, to, queue_limit=3, **more) | {"service": {"uniform": [3, 5]}}


def erlang_c_wait(servers, gap, service):
    load = service / gap
    tail = load**servers / factorial(servers) / (1 - load / servers)
    return tail / (tail + sum(load**n / factorial(n) for n in range(servers))) * service / (servers - load)


BANK = {servers: model(12_000, [source(5)], station(servers, 10)) for servers in (3, 4)}
CAFE = model(
    3000,
    [source(1 / 0.3, "cold", "a"), source(1 / 0.2, "hot", "b")],
    station(1, 1, "cold", [{"to": "hot", "p": 0.3}, {"to": "till"}]),
    station(2, 2.5, "hot", "till"),
    station(2, 2, "till"),
)
STOOLS = model(
    4200,
    [{"name": "in", "every": {"fixed": 4}, "next": "a"}],
    *(stool("a", "b", when_full="lost"), stool("b", "c"), stool("c", "out")),
)
PRIORITY = model(4000, [source(5, name="first"), source(1 / 0.6, name="second", priority=1)], station(1, 1))
IMPATIENCE = model(120, [source(1 / 48)], station(50, 1, patience={"exponential": 2}, on_timeout="lost"))
CALLS = model_from((ROOT / "site_src/models/calls.toml").read_text().replace('streams = "keyed"', ""))
DAY = model(
    600,
    [{"name": "in", "rates": {"step": 60, "arrivals": [30, 0, 90]}, "next": "desk"}],
    station("unlimited", 1),
)


def supporting(case):
    return pytest.mark.parametrize(
        "engine", [name for name, it in ENGINES.items() if not it.refusal(case.spec())]
    )


def runs(engine, case):
    """The Rust kernel is cheap enough to hold the semantics to a much finer line."""
    seeds = replication_seeds(ENGINES[engine], case.spec(), 200 if engine == "rust" else 6)
    return list(ENGINES[engine].replicate(case.spec(), seeds, Limits()))


def logs(engine, case, count=6):
    return [record(engine, case, seed) for seed in replication_seeds(ENGINES[engine], case.spec(), count)]


def assert_near(values, answer, their_error=0, bias=0):
    """Within four standard errors of both sides, and the share `bias` that starting empty may cost."""
    error = sqrt(statistics.variance(values) / len(values) + their_error**2)
    assert abs(statistics.mean(values) - answer) <= 4 * error + bias * answer
    assert error < 0.45 * answer, "too noisy to show anything"


@supporting(BANK[3])
@pytest.mark.parametrize(("servers", "wait"), [(3, 4.4444), (4, 0.86957)])
def test_bank_against_erlang_c(engine, servers, wait):
    assert erlang_c_wait(servers, 5, 10) == pytest.approx(wait, rel=1e-4)
    assert_near([it.stations["desk"].mean_wait for it in runs(engine, BANK[servers])], wait, bias=0.01)


@supporting(CAFE)
def test_cafe_against_the_traffic_equations(engine):
    results = runs(engine, CAFE)
    for name, share in {"cold": 0.3, "hot": 0.3625, "till": 0.5}.items():
        assert closed_form(CAFE.spec()).stations[name].utilisation == pytest.approx(share)
        assert_near([it.stations[name].utilisation for it in results], share, bias=0.005)


@supporting(STOOLS)
def test_stools_against_ciws_tutorial(engine):
    published = [9, 10, 6, 9, 4, 7, 10, 3]
    lost = [
        sum(it["type"] == "a_full" and it["t"] > 600 for it in log.events) for log in logs(engine, STOOLS, 12)
    ]
    assert_near(lost, statistics.mean(published), statistics.stdev(published) / sqrt(8))


@supporting(PRIORITY)
def test_priority_against_cobham(engine):
    results = runs(engine, PRIORITY)
    for name, time in {"first": 2, "second": 6}.items():
        assert_near([it.sources[name].time_in_system for it in results], time, bias=0.02)


@supporting(IMPATIENCE)
def test_impatience_against_erlang_a(engine):
    results = runs(engine, IMPATIENCE)
    assert_near([it.lost / it.arrived for it in results], 0.03091, bias=0.05)
    assert_near([it.stations["desk"].mean_queue for it in results], 2.968, bias=0.05)


@supporting(CALLS)
def test_call_centre_against_the_published_runs(engine):
    """pythonhealthdatascience/intro-open-sim gives the mean and sd of five runs, after a warm-up of 50."""
    published = {"operator": (13, 3.2, 0.8, 0.942, 0.013), "nurse": (15, 3.0, 1.7, 0.883, 0.036)}
    found = logs(engine, CALLS, 8 if engine == "salabim" else 40)
    for name, (servers, wait, wait_sd, share, share_sd) in published.items():
        waits, shares = [], []
        for log in found:
            joined, own = {}, []
            for event in log.events:
                if event["type"] == f"{name}_start" and joined[event["id"]] >= 50:
                    own.append(event["t"] - joined[event["id"]])
                joined[event["id"]] = event["t"]
            waits.append(statistics.mean(own))
            shares.append(
                statistics.mean(it["serve", name] for it in censuses(log, range(50, 1050))) / servers
            )
        assert_near(waits, wait, wait_sd / sqrt(5))
        assert_near(shares, share, share_sd / sqrt(5))


@supporting(DAY)
def test_rates_give_poisson_counts_in_each_step(engine):
    counts = {0: [], 1: [], 2: []}
    for log in logs(engine, DAY):
        steps = [int(it["t"] // 60) for it in log.events if it["type"] == "in_to_desk"]
        for step in range(10):
            counts[step % 3].append(steps.count(step))
    assert not any(counts[1])
    for step, expected in ((0, 30), (2, 90)):
        assert_near(counts[step], expected)
        assert 0.3 < statistics.variance(counts[step]) / expected < 2.5


MOMENTS = [
    (0.7, 0.7),
    (4, 4),
    (1.75, 0.7217),
    (5 / 3, 0.8498),
    (2.2788, 1.4928),
    (2, 1.5),
    (2, 1),
    (1.5, 1.6),
]
MOMENTS += [(1.8055, 1.2259), (2, 1.6330)]


@pytest.mark.parametrize("engine", ENGINES)
def test_every_distribution_has_its_mean_and_deviation(engine):
    times = zip([*CONTINUOUS, {"empirical": [0, 2, 4]}], MOMENTS, strict=True)
    wanted = {f"d{n}": it for n, it in enumerate(times) if not set(it[0]) & ENGINES[engine].refuses}
    sources = [{"name": name, "every": time, "next": "out"} for name, (time, _) in wanted.items()]
    case = model(4000, sources, station(1, 1))
    events = record(engine, case).events
    for name, (time, (mean, sd)) in wanted.items():
        arrivals = [it["t"] for it in events if it["source"] == name]
        gaps = [b - a for a, b in zip([0, *arrivals], arrivals, strict=False)]
        assert_near(gaps, mean)
        assert statistics.stdev(gaps) == pytest.approx(sd, rel=0.15), time
    assert closed_form(case.spec()).arrivals == pytest.approx(
        sum(1440 / it[1][0] for it in wanted.values()), rel=1e-4
    )


@pytest.mark.parametrize(
    ("engine", "case", "named"),
    [
        ("ts", PRIORITY, "`priority`"),
        ("simscript", IMPATIENCE, "`patience`"),
        ("salabim", STOOLS, "`queue_limit`"),
    ],
)
def test_an_engine_refuses_by_name(engine, case, named):
    with pytest.raises(RunError, match=f"engine {engine} does not support {named}"):
        record(engine, case)


def test_the_closed_form_follows_each_sources_own_work():
    own = {"slow": {"service": {"fixed": 3}, "next": "lost"}}
    case = model(600, [source(2, name="fast"), source(2, name="slow")], station(1, 1, by_source=own))
    solved = closed_form(case.spec())
    assert (solved.stations["desk"].load, solved.throughput) == pytest.approx((2, 30))
    assert Plan(case.spec()).stations["desk"].work["slow"].next[0].event == "desk_to_lost"
