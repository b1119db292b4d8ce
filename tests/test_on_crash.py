"""Where a crashed station sends what it holds."""

import pytest

import simreel as api
from simreel.portable.errors import InputError
from tests.helpers import model_from, simreel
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
