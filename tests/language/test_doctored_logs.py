"""The oracle can fail, and so can the kernel's reader: each is given logs of runs that could not be."""

import json
from functools import cache

import pytest

from simreel.log import Log
from simreel.portable.errors import InputError
from tests.helpers import model_from, record, toml
from tests.language.oracle import Oracle


def station(name, time, *routes, **keys):
    return {"name": name, "servers": 1, "service": {"fixed": time}, "next": list(routes)} | keys


CLINIC = {
    "horizon": 30,
    "variables": {"seen": 0},
    "resource": [
        {"name": "nurse", "units": 1},
        {"name": "bed", "units": 2},
        {"name": "scanner", "units": 1, "failures": {"up": {"fixed": 3}, "down": {"fixed": 1}}},
    ],
    "source": [{"name": "door", "at": [0, 1], "next": [{"to": "assess"}]}],
    "station": [
        station("assess", 2, {"fork": ["bloods", "scan"]}, servers=2, needs=["nurse"], seize=["bed"]),
        station("bloods", 1, {"to": "review"}),
        station("scan", 2, {"to": "review"}, needs=["scanner"]),
        station("review", 1, {"to": "home"}, join="all", release=["bed"], on_end={"seen": "seen + 1"}),
    ],
    "exit": [{"name": "home"}],
}


@cache
def true_text():
    return record("rust", model_from(toml(CLINIC))).text


def doctored(change):
    """Return the clinic's log, in canonical text, after a change to its list of events."""
    events = json.loads(true_text())["events"]
    change(events)
    events.sort(key=lambda event: event["t"])
    written = [
        json.dumps(event | {"t": "T"}, sort_keys=True, separators=(",", ":")).replace(
            '"T"', f"{event['t']:.6f}"
        )
        for event in events
    ]
    return f'{{"events":[{",".join(written)}],"header":'.encode() + true_text().partition(b'"header":')[2]


def find(events, kind, item):
    return next(event for event in events if (event["type"], event["id"]) == (kind, item))


def without(*wanted):
    return lambda events: [events.remove(find(events, *each)) for each in wanted]


def twice(*wanted):
    return lambda events: events.insert(events.index(find(events, *wanted)), dict(find(events, *wanted)))


def edited(*wanted, **keys):
    return lambda events: [find(events, *each).update(keys) for each in wanted]


def until(t, *left_out):
    """The log is cut short at a time, so that only what is left out before then is wrong."""

    def change(events):
        events[:] = [event for event in events if event["t"] <= t]
        without(*left_out)(events)

    return change


FIRST_START = [("nurse_seized", 1), ("bed_seized", 1), ("assess_start", 1)]
SECOND_START = [(kind, 2) for kind, _ in FIRST_START]
IMPOSSIBLE = {
    "a unit is doubled": (edited(*SECOND_START, t=1), "over-taken", "not free"),
    "a unit is freed twice": (twice("nurse_released", 1), "does not hold", "not held"),
    "a unit is never freed": (without(("bed_released", 1)), "left with bed", "still holds"),
    "a start lacks a need": (without(("nurse_seized", 1)), "without what it needs", "without what it needs"),
    "an item leaves twice": (twice("review_to_home", 1), "not in the system", "already left"),
    "a copy is doubled": (twice("review_merged", 1), "not in the system", "has no copy"),
    "a unit fails twice": (twice("scanner_failed", 0), "fails at the wrong time", "already happened"),
}
"""Each has a change, and what the oracle and the reader say of it."""
AGAINST_THE_RULES = {
    "an item waits for nothing": (until(0, *FIRST_START), "all that it needs is free"),
    "an item is passed over": (until(2, *SECOND_START), "should go first"),
    "a service is short": (edited(("bloods_to_review", 1), t=2.5), "does not add up"),
    "work goes on in a failure": (until(3, ("scan_paused", 1)), "at work without a unit"),
    "a copy is lost": (until(2, ("assess_to_bloods", 1), ("bloods_start", 1)), "nowhere"),
    "a join does not wait": (edited(("review_merged", 1), t=3, copy=1), "fired too soon"),
    "a variable is wrong": (lambda events: events[0].update(value=5), "not what was assigned"),
}
"""The reader does not look for all of these, since it runs no rules."""


def test_the_true_log_is_accepted():
    text = doctored(lambda events: None)
    assert text == true_text()
    Oracle(text, CLINIC).check_stats(Log(text, "log").stats)


@pytest.mark.parametrize("name", IMPOSSIBLE | AGAINST_THE_RULES)
def test_the_oracle_refuses(name):
    change, complaint, *_ = (IMPOSSIBLE | AGAINST_THE_RULES)[name]
    with pytest.raises(AssertionError, match=complaint):
        Oracle(doctored(change), CLINIC)


@pytest.mark.parametrize("name", IMPOSSIBLE)
def test_the_reader_refuses(name):
    change, _, complaint = IMPOSSIBLE[name]
    with pytest.raises(InputError, match=complaint):
        Log(doctored(change), "log")


def test_the_oracle_refuses_a_wrong_figure():
    stats = Log(true_text(), "log").stats
    with pytest.raises(AssertionError):
        Oracle(true_text(), CLINIC).check_stats(stats.model_copy(update={"time_in_system": 1}))
