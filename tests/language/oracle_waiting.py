"""Nothing waits while all that it needs is free: the oracle's checks on who could go on."""

import math
from collections import Counter

from tests.language.oracle_state import CLOSE, ON_A_SERVER, WAITING, choices


def head_that_could_start(state, place, now=None, may_displace=False):
    """Return the first in a station's line, if it is certain that it could start."""
    station = state.stations[place]
    waiting = sorted(state.those(place, *WAITING), key=lambda token: token.turn)
    line = [token for token in waiting if not state.may_be_held_up(token)]
    if not line:
        return None
    head, items = line[0], 0
    # A copy that seems held up may not be, since its item's missing unit may be another copy's.
    in_doubt = [token for token in waiting if token not in line and _has_copies(state, token)]
    if any(token.turn < head.turn or "batch" in station for token in in_doubt):
        return None
    if head.state == "queued":
        batch = station.get("batch", {"size": 1})
        fresh = [token for token in line if token.state == "queued"]
        waited = (state.now if now is None else now) - min(token.since for token in fresh)
        if len(fresh) < batch["size"] and waited < batch.get("max_wait", math.inf) + CLOSE:
            return None
        if state.truths(station.get("wait_until", 1), head, now) != {True}:
            return None
        items = min(len(fresh), batch["size"])
    extra = _displaceable(state, place, head.priority) if may_displace else Counter()
    return head if state.can_get(place, items, extra) else None


def _has_copies(state, token):
    return any(len(state.tokens[each.id]) > 1 for each in (token.job.members if token.job else [token]))


def _displaceable(state, place, priority):
    """Return the units of less urgent services that an item at this station may take."""
    units = Counter()
    for job in (job for name in state.stations for job in state.jobs(name)):
        if job.priority > priority and all(member.state == "serving" for member in job.members):
            is_beside = job.place == place and "preempt" in state.stations[place]
            for name, count in job.needs.items():
                units[name] += count * (is_beside or "preempt" in state.pools[name].table)
    return units


def has_room(state, place, token):
    """Return whether it is certain that a queue would take an item."""
    station = state.stations[place]
    waiting = state.those(place, *WAITING)
    if len(waiting) < station.get("queue_limit", math.inf):
        return True
    if waiting or "batch" in station or state.may_be_held_up(token):
        return False
    is_last = token.state in ON_A_SERVER and len(token.job.members) == 1
    own = token.job.needs if is_last else Counter()
    hidden = state.pools if token.state in ON_A_SERVER else ()
    is_allowed = state.truths(station.get("wait_until", 1), token, hidden=hidden) == {True}
    return is_allowed and state.can_get(place, 1, own)


def check_nothing_could_start(state, now=None):
    for place in state.stations:
        head = head_that_could_start(state, place, now, may_displace=True)
        assert not head, f"item {head.id} waits at {place} while all that it needs is free"


def check_nothing_is_blocked_with_room(state, blocked):
    """`blocked` has the blocked items, in the order in which they finished."""
    claimed = set()
    for token in blocked:
        ahead = {way.place for way in token.ways if way.place in state.stations}
        assert any(
            len(state.those(place, *WAITING)) >= state.stations[place].get("queue_limit", math.inf)
            if place in claimed
            else not has_room(state, place, token)
            for place in ahead
        ), f"item {token.id} is blocked with room ahead"
        claimed |= ahead


def check_holdings(state):
    """Each holder has no more than it should, and has less only while it cannot have it back."""
    for name, pool in state.pools.items():
        for holder, units in (+pool.held).items():
            if isinstance(holder, int) and pool.is_logged:
                assert holder in state.tokens, f"item {holder} has left with {name}"
                assert units <= state.due(holder)[name], f"item {holder} has too much of {name}"
        if pool.table.get("off_shift") == "pause" and pool.busy > pool.units:
            serving = [token for place in state.stations for token in state.those(place, "serving")]
            assert not any(token.job.needs[name] for token in serving), f"{name} works off shift"
        _check_repairs(state, name, pool)
    _check_work_has_its_units(state)
    for tokens in state.tokens.values():
        for token in tokens.values():
            assert token.state != "paused" or state.may_be_held_up(token), "paused with all that it needs"
        token, *others = tokens.values()
        if others or (token.job and token.job.holder != token.id):
            continue
        for name, units in state.lacks(token.id).items():
            assert _can_be_taken(state, name), f"item {token.id} has lost {name}"
            assert state.has_failed_unit(token.id) or state.pools[name].free < units, (
                f"{name} is not given back"
            )


def _check_work_has_its_units(state):
    in_use = Counter()
    for job in (job for place in state.stations for job in state.jobs(place)):
        if job.members[0].state == "serving":
            in_use.update({(job.holder, name): units for name, units in job.needs.items()})
            for member in job.members:
                in_use.update({(member.id, name): units for name, units in member.kept.items()})
    for (holder, name), units in in_use.items():
        pool = state.pools[name]
        failed = sum(pool.holder_of.get(unit) == holder for unit in pool.failed)
        assert units <= pool.held[holder] - failed, "at work without a unit"


def _can_be_taken(state, name):
    repairers = [choices(pool.table.get("failures", {}).get("needs")) for pool in state.pools.values()]
    return (
        not state.pools[name].table.keys().isdisjoint({"preempt", "off_shift"})
        or any(action["action"] == "crash" and action["args"] == [name] for action in state.actions)
        or any(name in choice for each in repairers for choice in each)
    )


def _check_repairs(state, name, pool):
    """The units that are held at a place are those of its batches and its repairs."""
    options = choices(pool.table.get("failures", {}).get("needs"))
    for_batches = state.due(name) if "batch" in pool.table else Counter()
    held = Counter({other: each.held[name] for other, each in state.pools.items()})
    for_repairs, each_takes = (held - for_batches).total(), options[0].total()
    assert for_repairs <= each_takes * len(pool.failed), f"units are held at {name} for nothing"
    can_stop = any("failures" in state.pools[other].table for option in options for other in option)
    if each_takes and for_repairs < each_takes * len(pool.failed) and not can_stop and not for_batches:
        assert not any(
            all(units <= state.pools[other].free for other, units in option.items()) for option in options
        ), f"a repair of {name} waits while its repairer is free"


def check_nothing_is_overdue(state, now):
    """No service, patience or time between failures should have ended before `now`."""
    for place in state.stations:
        for token in state.those(place, "serving"):
            assert not max(token.work_left) < now - token.since - CLOSE, "a service has not ended"
        for token in state.those(place, "queued"):
            assert not token.since + token.patience < now - CLOSE, "an item has not reneged"
    for pool in state.pools.values():
        for unit, (since, up) in pool.working_since.items():
            assert unit in pool.failed or not since + up < now - CLOSE, "a unit has not failed"
        if "needs" not in pool.table.get("failures", {}):
            assert not any(since + down < now - CLOSE for since, down in pool.failed.values()), "not repaired"
