from collections import Counter

import pytest
from hypothesis import given
from pytest import approx

from simreel.engines.support import OPTIONAL
from simreel.model import closed_form
from simreel.model.schema import Distribution
from tests.random_models import models

DISTRIBUTIONS = set(Distribution.model_fields) - {"fixed", "exponential"}


def test_the_factory(factory):
    solved = closed_form(factory.spec())
    code, ci, review = solved.stations.values()
    assert (solved.per, solved.arrivals, solved.throughput) == ("day", approx(57.6), approx(48))
    assert (code.visits, code.capacity, code.load, code.overloaded) == (
        approx(4 / 3),
        approx(72),
        approx(0.8),
        False,
    )
    assert (review.capacity, review.load, review.utilisation, review.overloaded) == (
        approx(48),
        approx(1.2),
        1,
        True,
    )
    assert (ci.capacity, ci.load) == (None, None)


@pytest.mark.parametrize(
    ("params", "constraint", "throughput"),
    [
        ({"failP": 0.49}, ["review"], 48),
        ({"failP": 0.5}, ["code", "review"], 48),
        ({"failP": 0.75}, ["code"], 24),
        ({"failP": 1}, ["code"], 0),
        ({"reviewers": 2}, ["code"], 57.6),
    ],
)
def test_the_constraint_moves(factory, params, constraint, throughput):
    solved = closed_form(factory.with_params(params).spec())
    assert (solved.constraint, solved.throughput) == (constraint, approx(throughput))


def flows(form, capped):
    """The traffic equations by plain iteration: the flow into each place, for one time unit."""

    def mean(distribution):
        return next(iter(distribution.values()))

    def send(rate, routes):
        for route in routes:
            into[route["to"]] += rate * route.get("p", 1 - sum(it.get("p", 0) for it in routes))

    into = Counter()
    for _ in range(300):
        before, into = into, Counter()
        for source in form["source"]:
            send(1 / mean(source["every"]), source["next"])
        for it in form["station"]:
            limited = capped and it["servers"] != "unlimited" and mean(it["service"])
            most = it["servers"] / mean(it["service"]) if limited else float("inf")
            send(min(before[it["name"]], most), it["next"])
    return into


@given(models(refused=[*OPTIONAL, *DISTRIBUTIONS]))
def test_any_model_against_plain_iteration(model):
    solved = closed_form(model.spec())
    period = {"min": 1, "h": 60}[solved.per]
    offered, capped = flows(model.form, capped=False), flows(model.form, capped=True)
    assert solved.throughput == approx(sum(capped[it["name"]] for it in model.form["exit"]) * period)
    for name, station in solved.stations.items():
        assert station.visits == approx(offered[name] * period / solved.arrivals, abs=1e-9)
