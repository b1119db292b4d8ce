"""Mistakes in the process language, each reported at its line with what to do about it."""

import jsonschema
import pytest

import simreel
from simreel.model.schema import json_schema
from simreel.portable.errors import InputError
from tests.helpers import model_from
from tests.small_models import fixed, model, source, station

WARD = """\
horizon = 100
[params]
nurses = 2
bed-count = 3
[variables]
stock = 5
[[resource]]
name = "nurse"
units = "nurses"
[[resource]]
name = "bed"
units = "bed-count"
[[source]]
name = "door"
every = { exponential = "12 / nurses" }
classes = { major = 0.25, minor = 0.75 }
set = { size = { uniform = [-1, 2] } }
next = "assess"
[[station]]
name = "assess"
seize = "bed"
needs = "nurse"
service = { fixed = "abs(item.size)" }
on_end = { stock = "stock - 1" }
next = { fork = ["bloods", "xray"] }
[[station]]
name = "bloods"
servers = "unlimited"
service = { fixed = 4 }
next = "review"
[[station]]
name = "xray"
servers = 1
service = { fixed = 3 }
next = [{ to = "xray", when = "item.major and now < 5" }, { to = "review" }]
[[station]]
name = "review"
join = "all"
needs = [{ any = ["nurse"], units = 1 }]
service = { fixed = 2 }
release = "bed"
next = "home"
[[exit]]
name = "home"
"""
GAP = '"12 / nurses"'
WHEN = "item.major and now < 5"

MISTAKES = [
    (GAP, '"12 / nurse_s"', "15: there is no parameter or variable `nurse_s`; did you mean `nurses`?"),
    (
        GAP,
        '"12 / bed-count"',
        "15: there is no parameter or variable `bed`; `bed-count` reads as a subtraction",
    ),
    (GAP, '"nurses + 10%"', "15: `nurses + 10%` is not a number or an expression; write a share, such as"),
    (GAP, '"nurses ** 2"', "15: an expression cannot have `nurses ** 2`; there are no powers"),
    (
        GAP,
        '"1 / lambda"',
        "15: `1 / lambda` is not a number or an expression; `lambda` is one of Python's own",
    ),
    (
        GAP,
        '"5 min"',
        "15: `5 min` is not a number or an expression; write a number in the model's `time_unit`",
    ),
    (GAP, '"1 / (nurses - 2)"', '15: the mean of `exponential` divides by zero: "1 / (nurses - 2)"'),
    (
        GAP,
        '"1 - nurses"',
        "15: the mean of `exponential` must be above 0, not -1 (the value of `1 - nurses`)",
    ),
    (GAP, '"item.size"', "15: there is no item here, so the mean of `exponential` cannot read `item.size`"),
    (GAP, "\"__import__('os').getcwd()\"", "15: an expression cannot have `__import__('os').getcwd()`"),
    (GAP, '"mx(1, 2)"', "15: there is no function `mx`; did you mean `max`?"),
    (GAP, '"min(1)"', "15: `min` takes two or more numbers, not 1"),
    (GAP, '"' + "1 + " * 250 + '1"', "15: an expression has at most 1,000 characters, and this has 1,001"),
    (GAP, '"' + "-" * 51 + '1"', "15: an expression has at most 50 levels"),
    (
        'units = "nurses"',
        'units = "nurses * 1.1"',
        "9: `units` must be a whole number, 0 or more, not 2.2 (the",
    ),
    ('units = "nurses"', 'units = "stock"', "9: `units` is fixed before the run, so it cannot read `stock`"),
    ('units = "nurses"', 'servers = "nurses"', "9: unknown key `servers`; write `units`"),
    (WHEN, "item.majr", "35: no attribute, class or source is named `majr`; did you mean `major`?"),
    (WHEN, "major", "35: there is no parameter or variable `major`; did you mean `item.major`?"),
    (WHEN, "item.stock", "35: no attribute, class or source is named `stock`; `stock` is a variable"),
    (WHEN, "queue('xrey') > 1", "35: there is no station `xrey`; did you mean `xray`?"),
    (WHEN, "queue(xray) > 1", "35: `queue` takes one name in quotes; write queue('xray')"),
    (WHEN, "queue('bed')", "35: `bed` is a resource; items wait at stations"),
    (WHEN, "free('assess')", "35: `assess` is unlimited, so `free` says nothing of it"),
    (WHEN, "stock = 1", "35: `stock = 1` is not a number or an expression; write `==` to compare"),
    (WHEN, "batch.size > 1", "35: there is no batch here, so `when` cannot read `batch.size`"),
    (WHEN, "1", "35: there is no way out of `xray`"),
    (
        "{ stock =",
        "{ stok =",
        "24: `stok` is no variable, and nothing reads `item.stok`; did you mean `stock`?",
    ),
    ("{ stock =", "{ nurses =", "24: `nurses` is a parameter, which no assignment can change"),
    ("{ stock =", "{ major =", "24: `major` is a class, so it cannot be set"),
    ("stock = 5", "stock = 5\nnurses = 1", "7: `nurses` is already a parameter"),
    ("stock = 5", "stock = 5\nxray = 1", "7: `xray` already names the station on line 32"),
    ("minor = 0.75", "minor = 0.7", "16: the classes' shares total 0.95, not 1"),
    ('needs = "nurse"', 'needs = "nurs"', "22: there is no resource `nurs`; did you mean `nurse`?"),
    ('needs = "nurse"', 'needs = "xray"', "22: `xray` is a station; a station's servers are its own"),
    (
        'needs = "nurse"',
        'needs = { resource = "nurse", units = 3 }',
        "22: this needs 3 at once, and `nurse` has 2",
    ),
    ('needs = "nurse"', 'needs = ["nurse", "nurse", "nurse"]', "22: this needs 3 at once, and `nurse` has 2"),
    (
        'needs = "nurse"',
        'needs = { resorce = "nurse" }',
        "22: unknown key `resorce`; did you mean `resource`?",
    ),
    ('needs = "nurse"', "batch = { size = 4 }", "21: this needs 4 at once, and `bed` has 3"),
    (
        'needs = "nurse"',
        'needs = "nurse"\noff_shift = "pause"',
        "23: `off_shift` means nothing unless `servers` has",
    ),
    (
        'release = "bed"',
        'release = "nurse"',
        "41: no item can be holding `nurse` at `review`; only `seize` keeps",
    ),
    ('next = "assess"', 'next = "assess"\nat = [1]', "13: a source has either `every` or `at`, and not both"),
    ('{ fork = ["bloods", "xray"] }', '{ shortest = ["bloods", "xray"] }', "38: no fork leads to `review`"),
    (
        'fixed = 4 }\nnext = "review"',
        'fixed = 4 }\nnext = "home"',
        "38: only one branch of a fork leads to `review`",
    ),
    (
        '["bloods", "xray"]',
        '["bloods", "xrey"]',
        "25: there is no station or exit `xrey`; did you mean `xray`?",
    ),
    ('{ fork = ["bloods",', '{ frok = ["bloods",', "25: unknown key `frok`; did you mean `fork`?"),
    (
        "servers = 1",
        "servers = 1\nqueue_limit = 2",
        "34: `xray` needs `when_full`: a copy has no server to wait on",
    ),
    ("servers = 1\n", "", "31: `servers` is missing"),
    (
        "servers = 1",
        'servers = 1\nwait_until = "now * now > 4"',
        "34: `wait_until` may not multiply the clock by",
    ),
    (
        "servers = 1",
        "servers = 1\nby_class.mjor.priority = 1",
        "34: there is no class `mjor`; did you mean `major`?",
    ),
    (
        "service = { fixed = 3 }",
        "by_class.major.service = { fixed = 3 }",
        "32: `minor` items can come to `xray`",
    ),
    ('now < 5" }', 'now < 5", p = 0.5 }', "35: a route has `when` or `p`, and not both"),
]


@pytest.mark.parametrize(("right", "wrong", "expected"), MISTAKES, ids=[each[1][:40] for each in MISTAKES])
def test_a_mistake_is_reported_at_its_line(right, wrong, expected):
    assert WARD.count(right) == 1
    with pytest.raises(InputError) as failure:
        model_from(WARD.replace(right, wrong))
    said = str(failure.value).splitlines()
    assert any(line.startswith(f"model.toml:{expected}") for line in said), said
    assert len(said) <= 2, said


def test_a_station_needs_no_service_for_a_class_that_cannot_come():
    only_major = WARD.replace(
        'next = "assess"', 'next = [{ to = "home", when = "item.minor" }, { to = "assess" }]'
    )
    model = model_from(
        only_major.replace("service = { fixed = 3 }", "by_class.major.service = { fixed = 3 }")
    )
    assert simreel.run(model).stats.arrived > 0


def test_there_are_at_most_100_attributes():
    many = ", ".join(f"a{number} = 1" for number in range(100))
    with pytest.raises(InputError, match="17: a model has at most 100 attributes, and this has 101"):
        model_from(WARD.replace("set = { size", f"set = {{ {many}, size"))


def test_how_an_expression_is_spaced_is_no_part_of_its_hash():
    assert (
        simreel.run(model_from(WARD.replace(GAP, '" (12/nurses)"'))).text
        == simreel.run(model_from(WARD)).text
    )


def test_the_json_schema_takes_the_language_and_refuses_a_route_to_nowhere():
    data = model_from(WARD).document.data
    jsonschema.validate(data, json_schema())
    data["source"][0]["next"] = [{"p": 1}]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(data, json_schema())


@pytest.mark.parametrize(("join", "kinds"), [({}, ["unjoined"]), ({"join": "all"}, [])])
def test_branches_that_meet_with_no_join_are_warned_of(join, kinds, caplog):
    steps = [station("a", fixed(1), "c"), station("b", fixed(1), "c"), station("c", fixed(1), **join)]
    forking = model(source({"fork": ["a", "b"]}, at=[0]), *steps)
    assert [problem.kind for problem in simreel.study(forking, replications=2).problems] == kinds
    caplog.clear()
    simreel.check(forking)
    assert [record.problem.kind for record in caplog.records] == kinds


def test_runs_that_end_during_the_warm_up_are_warned_of():
    day = model(source("a", at=[0]), station("a", {"uniform": [0, 20]}), stop="empty")
    study = simreel.study(day, replications=50, warmup=10)
    [problem] = study.problems
    assert (problem.kind, problem.value) == ("short_runs", 50 - study.metrics["run_length"].n)
    assert 10 < problem.value < 40
