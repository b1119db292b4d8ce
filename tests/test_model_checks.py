"""Checking a model file: each problem is reported at its line."""

import pytest

from simreel.model import load_model
from simreel.portable.errors import InputError
from tests.helpers import DESK, model_from


def problems(text, **params):
    with pytest.raises(InputError) as failure:
        model_from(text, **params)
    return str(failure.value).splitlines()


def routes(*written):
    return f"next = [{', '.join(f'{{ {route} }}' for route in written)}]"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("horizon = 600", "horizon = 0", "2: `horizon` must be above 0"),
        (
            "horizon = 600",
            "horizon = inf",
            "2: `horizon` must be a number, the name of a parameter or an expression",
        ),
        ("horizon = 600", "horizon = = 6", "2: not valid TOML"),
        ("horizon = 600", "", "1: `horizon` is missing"),
        (
            "horizon = 600",
            'horizon = 6\ntime_unit = "hours"',
            "3: `time_unit` must be 's', 'min', 'h' or 'day'",
        ),
        (
            "clerks = 2",
            "clerks = 1.5",
            "14: `servers` must be a whole number of at least 1, not 1.5 (the parameter",
        ),
        ("clerks = 2", "clerks = true", "5: `clerks` must be a number, not true"),
        ('"clerks"', '"clerk"', "14: there is no parameter `clerk`; did you mean `clerks`?"),
        ('"clerks"', "0", "14: `servers` must be a whole number"),
        ("servers =", "severs =", "14: unknown key `severs`; did you mean `servers`?"),
        ("exponential = 8", "exponential = 0", "15: the mean of `exponential` must be above 0, not 0"),
        ("exponential = 8", "fixed = -1", "15: the time of `fixed` must be 0 or more, not -1"),
        ("exponential = 8", "fixed = 1, exponential = 2", "15: `service` must name exactly one distribution"),
        ("exponential = 5", "rate = 5", "9: unknown key `rate`; write `exponential` with the mean time"),
        ("exponential = 5", "fixed = 0", "9: the gap between arrivals must have a mean above 0"),
        ("{ exponential = 5 }", "5", "9: `every` must be a table"),
        ('next = "done"', 'next = "dome"', "16: there is no station or exit `dome`; did you mean `done`?"),
        ('next = "done"', 'next = "door"', "16: `door` is a source"),
        ('next = "done"', 'next = "desk"', "16: there is no way out of `desk`"),
        ('next = "done"', "next = []", "16: `next` must have at least 1 item"),
        ('next = "done"', routes('to = "done", p = 0.5'), "16: the routes' `p` total 0.5, not 1"),
        ('next = "done"', routes('to = "done", p = 1.5'), "16: `p` must be from 0 to 1, not 1.5"),
        ('next = "done"', routes('to = "desk"', 'to = "done"'), "16: `p` is missing; only the last"),
        (
            'next = "done"',
            routes('to = "desk", p = 0.6', 'to = "desk", p = 0.6', 'to = "done"'),
            "16: the routes' `p` total 1.2, which is more than 1",
        ),
        (
            'next = "done"',
            routes('to = "done", event = "door_to_desk"'),
            "16: the event `door_to_desk` would mean",
        ),
        (
            'next = "done"',
            routes('to = "done", event = "desk_start"'),
            "16: the event `desk_start` would mean",
        ),
        ('name = "door"', 'name = "desk"', "13: `desk` already names the source on line 7"),
        ('name = "door"', 'name = "front door"', "8: `name` must start with a letter"),
        ('name = "done"', 'name = "unlimited"', "19: `name` must be a name that is not reserved"),
        ("[[station]]", "[station]", "12: write [[station]], with two brackets"),
    ],
)
def test_a_problem_is_reported_at_its_line(old, new, expected):
    assert any(line.startswith(f"model.toml:{expected}") for line in problems(DESK.replace(old, new)))


def test_problems_come_together_once_each_and_in_order():
    text = DESK.replace("servers", "severs").replace('next = "done"', 'next = "dome"').replace("600", "-1")
    assert [line.split(":")[1] for line in problems(text)] == ["2", "14", "16"]


def test_checks_follow_overrides():
    assert model_from(DESK.replace("clerks = 2", "clerks = 0"), clerks=3).params == {"clerks": 3}
    assert "not 0 (the parameter `clerks`)" in problems(DESK, clerks=0)[0]
    assert "did you mean `clerks`?" in problems(DESK, clerk=1)[0]
    assert "must be set to a number" in problems(DESK, clerks=float("nan"))[0]


def test_shares_may_miss_one_by_a_rounding_error():
    thirds = routes(*['to = "done", p = 0.3333333333'] * 3)
    assert len(model_from(DESK.replace('next = "done"', thirds)).form["station"][0]["next"]) == 3


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, ending):
    (tmp_path / "m.toml").write_bytes(DESK.replace("\n", ending).encode(encoding))
    assert load_model(tmp_path / "m.toml") == model_from(DESK)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("service = { uniform = [3] }", "`uniform` takes [low, high], not [3]"),
        ("service = { triangular = [5, 10, 7] }", "takes [low, mode, high] in rising order"),
        ("service = { normal = 3 }", "`normal` must be a list in [brackets], not 3"),
        ("service = { gamma = [1, -1] }", "the sd of `gamma` must be 0 or more"),
        ("servers = { shifts = [[60, 1]] }", "the first shift must start at 0"),
        ("servers = { shifts = [[0, 1], [60, 2]], cycle = 60 }", "must start within the cycle"),
        ("servers = { shifts = [[0, 0]] }", "no shift has a server"),
        ("servers = { shift = [[0, 1]] }", "unknown key `shift`; did you mean `shifts`?"),
        ("queue_limit = 2", "`desk` needs `when_full`"),
        ('when_full = "done"', "`when_full` means nothing without `queue_limit`"),
        ("patience = { fixed = 1 }", "`patience` needs `on_timeout`"),
        ('max_visits = 1\non_max_visits = "desk"', "can be sent back to it"),
        (
            'servers = "unlimited"\nqueue_limit = 1\nwhen_full = "done"',
            "nothing waits at an unlimited station",
        ),
        ('by_source.dor.next = "done"', "there is no source `dor`; did you mean `door`?"),
        ('by_source.door.next = "desk"', "there is no way out of `desk`"),
    ],
)
def test_a_problem_in_a_richer_station(keys, expected):
    replaced = tuple(line.split(" = ")[0] + " =" for line in keys.splitlines())
    lines = [line for line in DESK.splitlines() if not line.startswith(replaced)]
    [problem] = problems("\n".join(lines).replace('next = "done"', f'next = "done"\n{keys}'))
    assert expected in problem
