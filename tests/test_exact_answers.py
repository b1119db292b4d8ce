"""Models in the process language whose long-run answers are known exactly.

The kernel runs each for long enough to come within 1%. SimPy runs a sixtieth as long and comes within 5%,
and its events are the kernel's.
"""

import statistics
from typing import NamedTuple

import pytest
from pytest import approx

from simreel.engines import ENGINES
from simreel.portable.spec import Limits
from tests.helpers import record
from tests.small_models import delay, exponential, fixed, model, resource, source, station


class Case(NamedTuple):
    """`figures` takes a run's statistics, and returns what `answers` are the exact values of."""

    sources: object
    stations: list
    answers: list
    figures: object = lambda stats: [stats.time_in_system]
    keys: dict | None = None
    horizon: float = 40_000


def arriving(gap, to, **keys):
    return source(to, every=exponential(gap), **keys)


def oven(**batch):
    return [station("oven", exponential(2), batch={"size": 4, **batch})]


def repairers_utilisation(stats):
    return [stats.resources["repairer"].utilisation]


CASES = {
    # The finite-source queue, as a closed network and as five units that fail.
    "repair shop": Case(
        source("up", initial=5),
        [delay("up", exponential(10), "mend"), station("mend", exponential(1), "up", needs="repairer")],
        [0.43605],
        repairers_utilisation,
        {"resource": resource("repairer", 1)},
    ),
    "repair shop by failures": Case(
        source("out", initial=0),
        [],
        [0.43605],
        repairers_utilisation,
        {
            "resource": [
                resource("repairer", 1),
                resource(
                    "machine",
                    5,
                    failures={"up": exponential(10), "down": exponential(1), "needs": "repairer"},
                ),
            ]
        },
    ),
    # Erlang B.
    "ward": Case(
        arriving(1, "admit"),
        [
            station("admit", exponential(1), "stay", seize="bed", queue_limit=0, when_full="gone"),
            delay("stay", exponential(3), release="bed"),
        ],
        [0.19907],
        lambda stats: [stats.lost / stats.arrived],
        {"resource": resource("bed", 5)},
        horizon=20_000,
    ),
    # Jackson's theorem, for one queue to which each item comes twice.
    "one nurse, two steps": Case(
        arriving(2.5, "first"),
        [
            station("first", exponential(1), "second", needs="nurse"),
            station("second", exponential(1), needs="nurse"),
        ],
        [10],
        keys={"resource": resource("nurse", 1)},
        horizon=120_000,
    ),
    # The pre-emptive priority formula.
    "pre-emption": Case(
        arriving("1 / 0.7", "desk", classes={"urgent": "3 / 7", "routine": "4 / 7"}),
        [station("desk", exponential(1), preempt="resume", by_class={"urgent": {"priority": -1}})],
        [1.4286, 4.7619],
        lambda stats: [each.time_in_system for each in stats.classes.values()],
        horizon=60_000,
    ),
    # These four are from their Markov chains.
    "breakdowns": Case(
        arriving(2, "mill"),
        [station("mill", exponential(1), failures={"up": exponential(10), "down": exponential(2)})],
        [3.8333],
        horizon=80_000,
    ),
    "oven": Case(arriving(1, "oven"), oven(), [4.3650]),
    "oven that never waits": Case(arriving(1, "oven"), oven(max_wait=0), [4.5369]),
    "two tills": Case(
        arriving("1 / 1.6", {"shortest": ["left", "right"]}),
        [station("left", exponential(1)), station("right", exponential(1))],
        [2.9557],
    ),
    # Flatto and Hahn.
    "fork and join": Case(
        arriving(2, {"fork": ["left", "right"]}),
        [
            station("left", exponential(1), "both"),
            station("right", exponential(1), "both"),
            delay("both", fixed(0), join="all"),
        ],
        [2.875],
    ),
    # The least of two exponentials.
    "race": Case(
        arriving(2, {"fork": ["left", "right"]}),
        [
            delay("left", exponential(2), "first"),
            delay("right", exponential(3), "first"),
            delay("first", fixed(0), join="first"),
        ],
        [1.2],
        horizon=20_000,
    ),
    # The queue with batch arrivals.
    "groups": Case(arriving(5, "desk", group=3), [station("desk", exponential(1))], [5], horizon=80_000),
    # Phipps's integral.
    "shortest job first": Case(
        arriving("1 / 0.8", "desk", set={"size": exponential(1)}),
        [station("desk", fixed("item.size"), order="item.size")],
        [2.8822],
        horizon=60_000,
    ),
}


def model_of(case, horizon):
    return model(case.sources, *case.stations, horizon=horizon, **(case.keys or {}))


@pytest.mark.parametrize("name", CASES)
def test_on_the_kernel(name):
    case = CASES[name]
    runs = ENGINES["rust"].replicate(model_of(case, 5 * case.horizon).spec(), range(1, 13), Limits())
    means = [statistics.fmean(values) for values in zip(*map(case.figures, runs), strict=True)]
    assert means == approx(case.answers, rel=0.01)


@pytest.mark.parametrize("name", CASES)
def test_on_simpy(name):
    case = CASES[name]
    own, kernels = (record(engine, model_of(case, case.horizon)) for engine in ("simpy", "rust"))
    assert case.figures(own.stats) == approx(case.answers, rel=0.05)
    assert own.text.partition(b'"header"')[0] == kernels.text.partition(b'"header"')[0]


@pytest.mark.parametrize(("engine", "horizon", "margin"), [("rust", 100_000, 0.012), ("simpy", 30_000, 0.04)])
@pytest.mark.parametrize(("agents", "share"), [(9, 0.4912), (10, 0.7518), (11, 0.8843)])
def test_the_service_level_is_that_of_erlang_c(engine, horizon, margin, agents, share):
    """The share is of those who wait for at most 1, which a variable counts as they start."""
    answering = station(
        "answer", exponential(4), needs="agent", on_start={"prompt": "prompt + (item.age <= 1)"}
    )
    keys = {"resource": resource("agent", agents), "variables": {"prompt": 0}}
    spec = model(arriving(0.5, "answer"), answering, horizon=horizon, **keys).spec()
    runs = list(ENGINES[engine].replicate(spec, range(1, 5 if engine == "rust" else 2), Limits()))
    prompt = sum(run.levels["prompt"].at_end for run in runs)
    assert prompt / sum(run.stations["answer"].started for run in runs) == approx(share, abs=margin)
