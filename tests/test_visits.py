"""Which visit an event continues, against the fixtures that Rust and TypeScript pass too."""

import json

import pytest

from simreel.log import Log
from simreel.log.fold import transitions
from simreel.portable.visits import continued_visit
from tests.helpers import ROOT

FIXTURES = json.loads((ROOT / "tests/vectors/visits.json").read_bytes())
MEANINGS = FIXTURES["header"]["model"]["events"]
CASES = [pytest.param(case["events"], id=case["name"]) for case in FIXTURES["cases"]]


def state_after(event):
    return MEANINGS[event["type"]]["effect"], MEANINGS[event["type"]]["place"]


@pytest.mark.parametrize("events", CASES)
def test_the_rule(events):
    open_visits = []
    for number, event in enumerate(events):
        meaning = MEANINGS[event["type"]]
        states = [state_after(events[earlier]) for earlier in open_visits]
        index = continued_visit(states, *state_after(event), meaning.get("why"))
        if index is None and open_visits and not meaning.get("keeps"):
            index = 0
        assert (None if index is None else open_visits.pop(index)) == event["follows"]
        if meaning["effect"] not in ("release", "exit"):
            open_visits.append(number)


@pytest.mark.parametrize("events", CASES)
def test_the_fold_of_a_log(events):
    written = [{"id": 1, "t": number / 10, "type": event["type"]} for number, event in enumerate(events)]
    log = Log(json.dumps({"events": written, "header": FIXTURES["header"]}).encode())
    expected = [
        None if event["follows"] is None else state_after(events[event["follows"]]) for event in events
    ]
    assert [ended for _, _, ended in transitions(log)] == [("source", "in"), *expected[1:]]
