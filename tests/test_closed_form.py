"""The solution of the traffic equations, against answers worked out on paper and against plain iteration."""

from collections import Counter

import pytest
from hypothesis import given
from pytest import approx

from simreel.model import closed_form
from tests.random_models import DISTRIBUTIONS, OPTIONAL_KEYS, models

GIVEN_BY_THEIR_MEAN = {"fixed", "exponential"}


def test_the_factory(factory):
    solved = closed_form(factory.spec())
    code, ci, review = solved.stations.values()
    assert (solved.per, solved.arrivals, solved.throughput) == ("day", approx(57.6), approx(48))
    assert (code.visits, code.capacity, code.load) == approx((4 / 3, 72, 0.8))
    assert not code.overloaded
    assert (review.capacity, review.load) == approx((48, 1.2))
    assert review.utilisation == 1
    assert review.overloaded
    assert (ci.capacity, ci.load) == (None, None)


@pytest.mark.parametrize(
    ("params", "bottleneck", "throughput"),
    [
        ({"failP": 0.49}, ["review"], 48),
        ({"failP": 0.5}, ["code", "review"], 48),
        ({"failP": 0.75}, ["code"], 24),
        ({"failP": 1}, ["code"], 0),
        ({"reviewers": 2}, ["code"], 57.6),
    ],
)
def test_the_bottleneck_moves(factory, params, bottleneck, throughput):
    solved = closed_form(factory.with_params(params).spec())
    assert (solved.bottleneck, solved.throughput) == (bottleneck, approx(throughput))
    assert solved.constraint == bottleneck, "the documented older name still works"


def flows(form, capped):
    """Return the flow into each place in one time unit, by plain iteration of the traffic equations."""

    def mean(distribution):
        return next(iter(distribution.values()))

    def send(rate, routes):
        for route in routes:
            into[route["to"]] += rate * route.get("p", 1 - sum(other.get("p", 0) for other in routes))

    into = Counter()
    for _ in range(300):
        before = into
        into = Counter()
        for source in form["source"]:
            send(1 / mean(source["every"]), source["next"])
        for station in form["station"]:
            limited = capped and station["servers"] != "unlimited" and mean(station["service"])
            most = station["servers"] / mean(station["service"]) if limited else float("inf")
            send(min(before[station["name"]], most), station["next"])
    return into


@given(models(refused={*OPTIONAL_KEYS, *DISTRIBUTIONS} - GIVEN_BY_THEIR_MEAN))
def test_any_model_against_plain_iteration(model):
    solved = closed_form(model.spec())
    period = {"min": 1, "h": 60}[solved.per]
    offered = flows(model.form, capped=False)
    capped = flows(model.form, capped=True)
    assert solved.throughput == approx(sum(capped[place["name"]] for place in model.form["exit"]) * period)
    for name, station in solved.stations.items():
        assert station.visits == approx(offered[name] * period / solved.arrivals, abs=1e-9)
