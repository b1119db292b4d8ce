"""The closed form of models in the process language, against long runs, and where it must not be given."""

import pytest
from pytest import approx

import simreel
from tests import helpers
from tests.small_models import delay, exponential, fixed, model, model_text, resource, source, station

NURSES = resource("nurse", 2)
FAILURES = {"up": exponential(30), "down": exponential(10)}


def arriving(to="a", gap=2, **keys):
    return source(to, every=exponential(gap), **keys)


def step(name="a", mean=1, to="out", **keys):
    return station(name, exponential(mean), to, **keys)


COVERED = {
    "shared": ([arriving(), step(to="b", needs="nurse"), step("b", 2, needs="nurse")], {"resource": NURSES}),
    "shared and overloaded": (
        [arriving(gap=1), step(mean=2, to="b", needs="nurse"), step("b", 2, needs="nurse")],
        {"resource": NURSES},
    ),
    "a machine and an overloaded operator": (
        [arriving(gap=0.25), step(servers=3, needs="nurse")],
        {"resource": NURSES},
    ),
    "two at a time of three": (
        [arriving(gap=0.5), step(needs={"resource": "nurse", "units": 2})],
        {"resource": resource("nurse", 3)},
    ),
    "classes": (
        [
            arriving(classes={"long": 0.25, "short": 0.75}),
            step(by_class={"long": {"service": fixed(3), "next": "b"}}),
            step("b", 4),
        ],
        {},
    ),
    "groups": ([arriving(gap=5, group={"empirical": [1, 2, 6]}), step()], {}),
    "batches": ([arriving(gap=1), step(mean=3, batch={"size": 4})], {}),
    "failures": ([arriving(gap=1), step(servers=2, failures=FAILURES)], {}),
    "overloaded by failures": ([arriving(gap=1.2), step(failures=FAILURES)], {}),
    "a repairer each": (
        [arriving(gap=1), step(servers=2, failures=FAILURES | {"needs": "nurse"})],
        {"resource": NURSES},
    ),
    "kept without waiting": (
        [
            arriving(gap=4),
            step(to="b", seize="nurse"),
            delay("b", fixed(2), [{"to": "b", "p": 0.5}, {"to": "c"}]),
            delay("c", fixed(1), "d", release="nurse"),
            step("d"),
        ],
        {"resource": NURSES},
    ),
    "a lost exit": (
        [arriving([{"to": "gone", "p": 0.25}, {"to": "a"}]), step()],
        {"exit": [{"name": "out"}, {"name": "gone", "lost": True}]},
    ),
}


@pytest.mark.parametrize("name", COVERED)
def test_it_gives_what_a_long_run_does(name):
    parts, keys = COVERED[name]
    checked = model(*parts, **keys, horizon=200_000)
    solved, run = simreel.check(checked), simreel.study(checked, replications=2).metrics
    assert solved.applies and solved.exact
    assert solved.throughput == approx(run["throughput"].mean, rel=0.02)
    for kind, flows in (("stations", solved.stations), ("resources", solved.resources)):
        for place, flow in flows.items():
            if flow.load is not None:
                assert flow.utilisation == approx(run[f"{kind}.{place}.utilisation"].mean, rel=0.02), place
    assert any(flow.unstable for flow in solved.pools.values()) == (run["unfinished"].mean > 1000)


def test_a_resource_can_be_the_bottleneck():
    parts, keys = COVERED["shared"]
    solved = simreel.check(model(*parts, **keys))
    assert (solved.bottleneck, solved.resources["nurse"].capacity) == (["nurse"], approx(40))


NOT_COVERED = {
    "finite_arrivals": [arriving(until=50), step()],
    "state": [arriving({"shortest": ["a", "b"]}), step(), step("b")],
    "forks": [arriving({"fork": ["a", "out"]}), step()],
    "alternatives": [arriving(), step(needs={"any": ["nurse", "aide"]})],
    "kept_while_waiting": [arriving(), step(to="b", seize="nurse"), step("b")],
    "repairs": [arriving(), step(servers=3, failures=FAILURES | {"needs": "nurse"})],
    "restarts": [arriving(), step(preempt="restart")],
    "rounded_groups": [arriving(group=exponential(2)), step()],
}


@pytest.mark.parametrize("obstacle", NOT_COVERED)
def test_otherwise_it_gives_no_figure_and_says_why(obstacle):
    solved = simreel.check(model(*NOT_COVERED[obstacle], resource=[NURSES, resource("aide", 1)]))
    assert (solved.applies, solved.exact, solved.obstacles) == (False, False, [obstacle])
    assert (solved.throughput, solved.bottleneck, solved.pools) == (None, [], {})
    assert solved.caveat.startswith("The closed form does not apply")


def test_check_then_gives_the_use_in_one_run(tmp_path):
    def checked(gap, time):
        parts = source({"fork": ["a", "b"]}, every=fixed(gap), first=0), station("a", fixed(time), "c")
        text = model_text(
            *parts,
            station("b", fixed(1), "c"),
            station("c", fixed(2), join="all", needs="nurse"),
            resource=NURSES,
            variables={"none": 0},
        )
        (tmp_path / "forks.toml").write_text(text)
        return helpers.simreel("check", tmp_path / "forks.toml").stdout

    rows = [line.split() for line in checked(10, 4).splitlines()]
    assert [row[:3] for row in rows if row[:1] in (["A"], ["Nurse"])] == [
        ["A", "10", "40.0%"],
        ["Nurse", "10", "10.0%"],
    ]
    assert "one run" not in checked(1e-7, 4)
    assert "warning: a trial run failed: " in checked(10, "1 / none")


def test_it_does_not_know_how_full_a_batch_that_will_not_wait_is():
    solved = simreel.check(model(arriving(gap=1), step(mean=2, batch={"size": 4, "max_wait": 0})))
    assert (solved.exact, solved.stations["a"].load, solved.stations["a"].utilisation) == (False, 0.5, None)


def test_needs_that_overlap_give_only_a_bound():
    """By the means each pool is often idle, but only one of the three stations can work at once."""
    pools = [resource(name, 1) for name in "xyz"]
    steps = [
        step("a", needs=["x", "y"], to="b"),
        step("b", needs=["y", "z"], to="c"),
        step("c", needs=["x", "z"]),
    ]
    solved = simreel.check(model(arriving(gap=2.9), *steps, resource=pools))
    assert not solved.exact and "upper bound" in solved.caveat


@pytest.mark.parametrize(("off_shift", "omissions"), [("finish", ["overtime"]), ("pause", [])])
def test_overtime_can_spare_a_pool_that_the_means_overload(off_shift, omissions):
    day = resource("nurse", {"shifts": [[0, 1], [8, 0]], "cycle": 24}, off_shift=off_shift)
    parts = source("a", every=fixed(24), first=7), station("a", fixed(10), needs="nurse")
    checked = model(*parts, resource=day, horizon=2400)
    solved = simreel.check(checked)
    assert solved.omissions == omissions
    assert (not solved.warnings(checked.labels)) == (simreel.run(checked).stats.in_system <= 1)
