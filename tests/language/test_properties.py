"""Random models that mix all the features of the process language, against the oracle and on both engines."""

from collections import Counter
from dataclasses import replace
from functools import cache

import pytest

from simreel import _kernel
from simreel.engines import ENGINES
from simreel.portable.errors import RunError
from simreel.portable.spec import Limits
from tests.language.oracle import Oracle
from tests.language.random_models import random_case

CASES = 400
LIMITS = Limits(max_events=2000)
"""A fork in a loop makes ever more copies, and this stops it soon."""
NO_PROGRESS = ("_seized", "_released", "_preempted")
"""These can happen to an item that is stuck, since what it keeps may be taken and given back."""


def outcome(engine, case, limits=LIMITS):
    """Return the log of a run, or the text of the error that stopped it."""
    try:
        return ENGINES[engine].record(case.spec, limits)[0]
    except RunError as error:
        return str(error).removeprefix(f"engine {engine}: ")


def events_text(log):
    return log if isinstance(log, str) else log.text.partition(b',"header":')[0]


def check_the_oracle_accepts(case, log):
    Oracle(log.text, case.data).check_stats(log.stats)


def check_a_run_without_a_log_measures_the_same(case, log):
    assert list(ENGINES["rust"].replicate(case.spec, [case.seed], LIMITS)) == [log.stats]
    options = _kernel.MeasureOptions(warmup=7, points=5)
    assert ENGINES["rust"].sample(case.spec, [case.seed], options, LIMITS) == _kernel.sample_log(
        log.text, options
    )


def check_no_action_changes_the_past(case, log):
    for kept in {0, len(case.actions) // 2} if case.actions else ():
        without = outcome("rust", replace(case, actions=case.actions[:kept]))
        if not isinstance(without, str):
            past = [event for event in without.events if event["t"] < case.actions[kept]["at"]]
            assert log.events[: len(past)] == past


def check_a_deadlock_is_for_ever(case, log):
    if not (stuck := log.stats.stuck):
        return
    longer = outcome("rust", replace(case, data=case.data | {"horizon": 200}), Limits(max_events=20_000))
    if not isinstance(longer, str):
        assert longer.events[: len(log.events)] == log.events
        later = longer.events[len(log.events) :]
        moved = {event["id"] for event in later if not event["type"].endswith(NO_PROGRESS)}
        unmoved = Oracle(log.text, case.data).state.tokens.keys() - moved
        assert {group.first_item for group in stuck.groups} <= unmoved
        assert stuck.items == sum(group.count for group in stuck.groups) <= len(unmoved)


@cache
def outcomes():
    return [(case, outcome("rust", case)) for case in map(random_case, range(CASES))]


def logs():
    return [(case, log) for case, log in outcomes() if not isinstance(log, str)]


@pytest.mark.parametrize(
    "check",
    [
        check_the_oracle_accepts,
        check_a_run_without_a_log_measures_the_same,
        check_no_action_changes_the_past,
        check_a_deadlock_is_for_ever,
    ],
)
def test_every_log(check):
    assert len(logs()) > 0.9 * CASES
    for case, log in logs():
        try:
            check(case, log)
        except AssertionError as error:
            error.add_note(str(case))
            raise


def test_the_engines_write_the_same_events_or_stop_with_the_same_error():
    for case, log in outcomes():
        assert events_text(outcome("simpy", case)) == events_text(log), str(case)


def test_the_models_meet_every_kind_of_event_action_and_ending():
    seen = Counter()
    for case, log in logs():
        assert log.header["schema"] == 2
        words = {event["type"].partition("_")[2].partition("to_")[0] for event in log.events}
        keys = {key for event in log.events for key in event}
        seen.update(words | keys | {action["action"] for action in case.actions})
        seen.update(
            {f"stuck on {group.cause}" for group in log.stats.stuck.groups} if log.stats.stuck else ()
        )
    seen["error"] = CASES - len(logs())
    expected = [
        *("start", "full", "timeout", "gave_up", "blocked", "interrupted", "unbound_", "servers", "seized"),
        *("released", "units", "failed", "repaired", "preempted", "paused", "resumed", "fork", "merged"),
        *("joined", "copies_done", "copies_lost", "level", "ended", "class", "copy", "order", "unit", "at"),
        *("crash", "restore", "set_servers", "set_param", "publish", "unbind", "bind", "error"),
        *("stuck on units", "stuck on batch"),
    ]
    assert {name: seen[name] for name in expected if seen[name] < 3} == {}
