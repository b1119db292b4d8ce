"""Where a crashed station sends what it holds."""

from dataclasses import replace
from random import Random

import pytest

import simreel as api
from simreel.portable.errors import InputError
from tests.helpers import model_from, simreel, toml
from tests.language.random_models import random_case
from tests.language.test_properties import check_a_run_without_a_log_measures_the_same, events_text, outcome
from tests.test_actions import BOTH, action_list

SPARE = """\
horizon = 30
source = [{ name = "door", at = [0, 1, 2, 6], next = "main" }]
exit = [{ name = "done" }]
station = [
  { name = "main", servers = 1, service = { fixed = 10 }, on_crash = "spare", next = "done" },
  { name = "spare", servers = 1, service = { fixed = 2 }, next = "done" },
]
"""


@BOTH
def test_all_that_it_holds_goes_on_in_order_and_later_items_wait(engine, tmp_path):
    actions = action_list((5, "crash", "main"), (8, "restore", "main"))
    log = api.run(model_from(SPARE), engine=engine, actions=actions)
    ends = [
        (event["id"], event["t"], event["type"]) for event in log.events if event["type"].endswith("_done")
    ]
    assert ends == [
        (1, 7, "spare_to_done"),
        (2, 9, "spare_to_done"),
        (3, 11, "spare_to_done"),
        (4, 18, "main_to_done"),
    ]
    (tmp_path / "log.json").write_bytes(log.text)
    simreel("verify", tmp_path / "log.json")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('on_crash = "spare"', 'on_crash = "spair"', "did you mean `spare`?"),
        ('"main", servers = 1', '"main", servers = "unlimited"', "a number of `servers`"),
        ('"main", servers = 1', '"main", servers = 1, batch = { size = 2 }', "no `batch`"),
    ],
)
def test_a_mistake_is_named(old, new, message):
    with pytest.raises(InputError) as raised:
        model_from(SPARE.replace(old, new))
    assert message in str(raised.value)


def with_evacuations(number):
    """Return a random case in which each station that can has an `on_crash`, and crashes once."""
    case, random = random_case(number), Random(number)
    places = [place["name"] for kind in ("station", "exit") for place in case.data.get(kind, ())]
    actions = list(case.actions)
    for station in case.data.get("station", ()):
        station["on_crash"] = random.choice(places)
        try:
            model_from(toml(case.data))
        except InputError:
            del station["on_crash"]
        else:
            at = random.randrange(1, int(case.data["horizon"]) - 2)
            actions += action_list((at, "crash", station["name"]), (at + 1, "restore", station["name"]))
    return replace(case, actions=sorted(actions, key=lambda action: action["at"]))


def test_it_mixes_with_the_rest_of_the_language_alike_on_both_engines():
    evacuations = 0
    for number in range(150):
        case = with_evacuations(number)
        log = outcome("rust", case)
        assert events_text(log) == events_text(outcome("simpy", case)), case
        if not isinstance(log, str):
            check_a_run_without_a_log_measures_the_same(case, log)
            evacuations += sum("_interrupted_to_" in event["type"] for event in log.events)
    assert evacuations > 100
