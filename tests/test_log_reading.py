"""Reading a log: its statistics, and how a wrong event or header is reported."""

import json

import pytest

import simreel as api
from simreel.log import Log
from simreel.portable.errors import InputError
from tests.helpers import DESK, model_from

HEADER = model_from(DESK, clerks=1).spec(1).header("test")
IN = "door_to_desk"
START = "desk_start"
OUT = "desk_to_done"


def log_of(*events, **header):
    written = [{"id": item, "t": t, "type": kind} for item, t, kind in events]
    return Log(json.dumps({"header": HEADER | header, "events": written}, indent=1).encode())


def test_statistics_worked_out_on_paper():
    stats = log_of((1, 0, IN), (1, 0, START), (2, 60, IN), (1, 120, OUT), (2, 120, START), (3, 300, IN)).stats
    desk = stats.stations["desk"]
    assert (stats.arrived, stats.completed, stats.in_system, stats.time_in_system) == (3, 1, 2, 120)
    assert (stats.throughput, stats.per) == (0.1, "h")
    assert (desk.utilisation, desk.mean_queue, desk.mean_wait, desk.queue_at_end) == (1, 0.6, 30, 1)


def test_a_time_may_round_up_to_the_horizon():
    assert log_of((1, 600, IN)).stats.arrived == 1


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([(1, 600.000001, IN)], "event 1: time 600.000001 is outside the run"),
        ([(1, -1, IN)], "event 1: time -1 is outside the run"),
        ([(1, 2, IN), (1, 1, START)], "event 2: time 1 is earlier"),
        ([(1, 1, "vanish")], 'event 1: the model has no event type "vanish"'),
        ([(2, 1, IN)], "event 1: item 2 is out of turn"),
        ([(1, 1, START)], "event 1: item 1 is coming from door"),
        ([(1, 1, IN), (1, 2, OUT)], "event 2: item 1 is waiting at desk"),
        ([(1, 1, IN), (1, 1, START), (1, 2, OUT), (1, 3, IN)], "event 4: item 1 has already left"),
        ([(1, 1, IN), (1, 1, START), (2, 2, IN), (2, 2, START)], "event 4: .* while every server is busy"),
        ([("1", 1, IN)], "event 1: invalid type"),
    ],
)
def test_a_wrong_event_is_named(events, expected):
    with pytest.raises(InputError, match=f"^log: {expected}"):
        log_of(*events)


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ({"schema": 3}, "schema 3 is not one that this release reads"),
        ({"schema": 2}, "its schema or its catalog is not that of its model"),
        ({"seed": 10**9}, "seed 1000000000 is not a whole number from 0"),
        ({"params": {}}, '"clerks" is neither a number nor a parameter'),
        ({"params": {"clerks": 0.5}}, "servers is not a whole number"),
    ],
)
def test_a_wrong_header_is_named(header, expected):
    with pytest.raises(InputError, match=f"^log: header: .*{expected}"):
        log_of(**header)


@pytest.mark.parametrize("text", [b"", b"[]", b"{}", b'{"events":[', b"\xff\xfe", b"[" * 100_000])
def test_what_is_no_log_is_refused(text):
    with pytest.raises(InputError, match="not a log"):
        Log(text)


@pytest.mark.parametrize(
    ("before_header", "words"),
    [(b'],"more":[', "unknown field `more`"), (b'],"header":[', "duplicate field `header`")],
)
def test_a_long_log_is_not_trusted_for_its_ending(tmp_path, monkeypatch, before_header, words):
    monkeypatch.setattr("simreel.log.reading._STREAMED_ABOVE", 0)
    text = api.run(model_from(DESK)).text
    (tmp_path / "log.json").write_bytes(text.replace(b'],"header":', before_header + b'],"header":'))
    with pytest.raises(api.InputError, match=words):
        api.read_log(tmp_path / "log.json")
