"""The smallest models in which the random ones have caught an engine out."""

import pytest

from simreel.portable.errors import RunError
from tests.helpers import histories, model_from, record

pytestmark = pytest.mark.parametrize("engine", ["rust", "simpy"])


def run(engine, text):
    return record(engine, model_from(f'horizon = 20\nexit = [{{ name = "out" }}]\n{text}'))


def times_of(log, kind):
    return [(event["id"], event["t"]) for event in log.events if event["type"] == kind]


def test_a_new_batch_passes_over_a_displaced_one(engine):
    log = run(
        engine,
        """
        source = [
          { name = "low", at = [0, 0, 2], next = "oven" },
          { name = "high", at = [1, 1, 2], priority = -1, next = "oven" },
        ]
        [[station]]
        name = "oven"
        servers = 1
        preempt = "resume"
        batch = { size = 2 }
        service = { fixed = 2 }
        next = "out"
        """,
    )
    assert times_of(log, "oven_to_out") == [(3, 3), (4, 3), (6, 5), (5, 5), (1, 6), (2, 6)]


def test_an_item_that_loses_its_server_loses_what_it_seized_there_too(engine):
    log = run(
        engine,
        """
        resource = [{ name = "bed", units = 1, preempt = "resume" }]
        source = [
          { name = "low", at = [0], next = "ward" },
          { name = "high", at = [1], priority = -1, next = "ward" },
        ]
        [[station]]
        name = "ward"
        servers = 1
        preempt = "resume"
        seize = "bed"
        service = { fixed = 2 }
        next = "out"
        """,
    )
    assert times_of(log, "bed_seized") == [(1, 0), (2, 1), (1, 3)]
    assert times_of(log, "ward_to_out") == [(2, 3), (1, 4)]


def test_a_paused_batch_waits_behind_a_condition_that_reads_an_attribute(engine):
    log = run(
        engine,
        """
        source = [{ name = "door", at = [0], set = { weight = 2 }, next = "oven" }]
        [[station]]
        name = "oven"
        servers = { shifts = [[0, 1], [3, 0], [5, 1]] }
        off_shift = "pause"
        batch = { size = 1 }
        wait_until = "now >= item.weight"
        service = { fixed = 4 }
        next = "out"
        """,
    )
    assert times_of(log, "oven_to_out") == [(1, 8)]


def test_a_join_does_not_wait_for_a_copy_that_has_passed_it_by(engine):
    log = run(
        engine,
        """
        source = [{ name = "door", at = [0], next = { fork = ["early", "side"] } }]
        [[station]]
        name = "side"
        servers = 1
        service = { fixed = 2 }
        next = [{ to = "early", when = "now > 5" }, { to = "late" }]
        [[station]]
        name = "early"
        servers = 1
        join = "all"
        service = { fixed = 1 }
        next = "late"
        [[station]]
        name = "late"
        servers = 1
        join = "all"
        service = { fixed = 1 }
        next = "out"
        """,
    )
    assert times_of(log, "late_to_out") == [(1, 4)]


def test_a_join_stops_waiting_for_a_copy_that_has_merged_at_another(engine):
    log = run(
        engine,
        """
        source = [{ name = "door", at = [0], next = { fork = ["left", "middle", "right"] } }]
        station = [
          { name = "left", servers = 1, join = "all", service = { fixed = 5 }, next = "out" },
          { name = "right", servers = 1, join = "all", service = { fixed = 1 }, next = "out" },
          { name = "middle", servers = 1, service = { fixed = 2 }, next = "choice" },
          { name = "choice", servers = 1, service = { fixed = 0 }, next = { shortest = ["left", "right"] } },
        ]
        """,
    )
    assert times_of(log, "left_start") == times_of(log, "right_start") == [(1, 2)]


def test_a_wait_at_an_unlimited_station_counts(engine):
    log = run(
        engine,
        """
        resource = [{ name = "bed", units = 1, failures = { up = { fixed = 2 }, down = { fixed = 3 } } }]
        source = [{ name = "door", at = [0], next = "admit" }]
        station = [
          { name = "admit", seize = "bed", service = { fixed = 2 }, next = "rest" },
          { name = "rest", servers = "unlimited", service = { fixed = 1 }, next = "out" },
        ]
        """,
    )
    assert log.stats.stations["rest"].mean_wait == 3


def test_the_first_bad_value_of_an_instant_stops_the_run(engine):
    text = """
        source = [{ name = "early", at = [0], next = "walk" }, { name = "late", at = [2], next = "desk" }]
        station = [
          { name = "walk", servers = 1, service = { fixed = 2 }, next = "desk" },
          { name = "desk", servers = 2, service = { fixed = "1 - now" }, next = "out" },
        ]
        """
    with pytest.raises(RunError, match="`service` is negative for item 2 at time 2"):
        run(engine, text)


def test_an_item_cannot_make_room_by_taking_its_own_unit(engine):
    log = run(
        engine,
        """
        resource = [{ name = "bed", units = 1, preempt = "resume" }]
        source = [{ name = "door", at = [0], next = "admit" }]
        [[station]]
        name = "admit"
        seize = "bed"
        priority = 1
        service = { fixed = 1 }
        next = "slow"
        [[station]]
        name = "slow"
        servers = 1
        wait_until = "now > 99"
        patience = { fixed = 1 }
        on_timeout = "ward"
        service = { fixed = 1 }
        next = "out"
        [[station]]
        name = "ward"
        needs = "bed"
        queue_limit = 0
        when_full = "out"
        service = { fixed = 1 }
        next = "out"
        """,
    )
    assert histories(log)[1][-2:] == ["ward_full", 2]


def test_items_of_one_priority_do_not_take_what_the_other_seized_at_a_lower_one(engine):
    log = run(
        engine,
        """
        resource = [{ name = "staff", units = 3, preempt = "resume" }]
        source = [{ name = "door", at = [0, 0], next = "admit" }]
        station = [
          { name = "admit", seize = "staff", priority = 3, service = { fixed = 1 }, next = "ward" },
          { name = "ward", needs = "staff", service = { fixed = 2 }, next = "out" },
        ]
        """,
    )
    assert times_of(log, "ward_to_out") == [(1, 3), (2, 5)]


def test_a_patience_that_has_been_cancelled_does_not_settle_a_tie(engine):
    log = run(
        engine,
        """
        source = [{ name = "early", at = [0], next = "desk" }, { name = "late", at = [2, 4], next = "out" }]
        [[station]]
        name = "desk"
        servers = 1
        wait_until = "now >= 1"
        patience = { fixed = 4 }
        on_timeout = "out"
        service = { fixed = 2 }
        next = "gate"
        [[station]]
        name = "gate"
        servers = 1
        wait_until = "now >= 4"
        service = { fixed = 1 }
        next = "out"
        """,
    )
    assert [event["type"] for event in log.events if event["t"] == 4] == ["late_to_out", "gate_start"]


def test_orders_that_the_log_writes_alike_are_served_as_they_came(engine):
    log = run(
        engine,
        """
        source = [
          { name = "early", at = [0], next = "desk" },
          { name = "second", at = [1], set = { due = 0.3000001 }, next = "desk" },
          { name = "third", at = [2], set = { due = 0.3 }, next = "desk" },
        ]
        station = [{ name = "desk", servers = 1, order = "item.due", service = { fixed = 3 }, next = "out" }]
        """,
    )
    assert times_of(log, "desk_start") == [(1, 0), (2, 3), (3, 6)]
