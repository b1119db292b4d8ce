"""A plain reading of docs/language.md and docs/logs.md. It shares no code with the package.

It takes a model as `random_models` writes it: each `next` is a list, and no name has an underscore. Where a
log does not tell something, such as a draw or which copy holds a unit, it allows every answer.
"""

import json
import math
from collections import Counter
from itertools import count, takewhile

from tests.language import oracle_waiting as waiting
from tests.language.oracle_forks import Forks
from tests.language.oracle_routes import ways_along, ways_into, ways_on
from tests.language.oracle_state import CLOSE, ON_A_SERVER, WAITING, Job, State, Token, claims
from tests.language.oracle_statistics import Statistics


def _agrees(found, expected):
    return math.isnan(expected) or abs(found - expected) < 5 * CLOSE


class Oracle:
    """Folds a log, asserting every invariant."""

    def __init__(self, text, data):
        log = json.loads(text)
        self.state = State(data, log["header"].get("actions", []))
        self.statistics = Statistics(self.state)
        self.check_stats = self.statistics.check
        self.forks = Forks(self.state, self.statistics)
        self.blocked = []
        self.turns = count()
        self.seizes = []
        """The latest events, while they all take units. They wait for the start that they may go with."""
        self.overfull = None
        """The station that has just let in one more than its limit, and so must start someone."""
        self.victims = []
        self.capacity_changed_at = None
        self.has_ended = False
        for pool in self.state.pools.values():
            self.start_clocks(pool)
        self.events = log["events"]
        self.position = 0
        self.fold()

    def fold(self):
        while self.position < len(self.events):
            group = self.next_group()
            try:
                assert not self.has_ended
                self.advance(group[0]["t"])
                self.apply(group)
            except AssertionError as error:
                error.add_note("\n".join(map(str, self.events[: self.position + 1][-12:])))
                raise
            self.position += len(group)
        if self.has_ended:
            self.check_rest()
        else:
            self.take_units(self.seizes)
            self.advance(self.state.data["horizon"])
        self.check_arrivals()

    def rest_of_the_instant(self):
        later = map(self.events.__getitem__, range(self.position + 1, len(self.events)))
        return takewhile(lambda event: event["t"] == self.events[self.position]["t"], later)

    def next_group(self):
        """Return one event or, when a batch starts or resumes, those of all its items."""
        first = self.events[self.position]
        place, _, word = first["type"].partition("_")
        if word not in ("start", "resumed") or "batch" not in self.state.stations[place]:
            return [first]
        return [first, *takewhile(lambda event: event["type"] == first["type"], self.rest_of_the_instant())]

    def advance(self, t):
        state = self.state
        assert state.now <= t <= state.data["horizon"]
        if t == state.now:
            return
        self.check_rest()
        waiting.check_nothing_is_overdue(state, t)
        halves = range(math.ceil(2 * (state.now + CLOSE)), math.ceil(2 * (t - CLOSE)))
        if any(
            state.at[name] for name, table in state.stations.items() if {"wait_until", "batch"} & set(table)
        ):
            for now in [half / 2 for half in halves]:
                waiting.check_nothing_could_start(state, now)
        self.statistics.add_time(t - state.now)
        state.now, state.is_at_rest = t, False

    def check_rest(self):
        state = self.state
        self.take_units(self.seizes)
        state.is_at_rest = True
        assert not self.overfull, "a queue is beyond its limit"
        assert not self.victims, "an item was displaced for no one"
        for name, value in state.variables.items():
            assert _agrees(self.statistics.levels[name], value), f"{name} is not what was assigned"
        state.variables |= self.statistics.levels
        waiting.check_holdings(state)
        waiting.check_nothing_could_start(state)
        waiting.check_nothing_is_blocked_with_room(state, self.blocked)
        for token in (token for tokens in state.tokens.values() for token in tokens.values()):
            assert token.state not in ("new", "joined"), "a copy or a joined item is nowhere"
            assert token.state != "forked" or token.copies, "an item has outlasted its copies"
            assert token.state != "gathered" or self.forks.awaited_by(token), "a join has not fired"
            if token.state == "gathered":
                assert any(each.state != "gathered" for each in token.parent.copies), (
                    "they wait for each other"
                )

    def apply(self, group):
        state, event = self.state, group[0]
        place, _, word = event["type"].partition("_")
        self.statistics.types[event["type"]] += len(group)
        if word == "seized":
            self.seizes.append(event)
            return
        if word in ("start", "resumed"):
            tokens = [self.token_of(each) for each in group]
            if tokens[0].state != "paused":
                self.start(tokens, place, word)
                return
        self.take_units(self.seizes)
        if word == "resumed":
            for token in tokens:
                assert (token.state, token.place) == ("paused", place)
                state.put(token, "serving")
        elif word == "released":
            self.free_units(state.pools[place], event)
        elif not event["id"]:
            self.apply_without_item(place, word, event)
        elif word in ("paused", "preempted", "interrupted"):
            self.stop(self.token_of(event), place, word)
        else:
            self.move(event, place, word)

    def token_of(self, event):
        token = self.state.tokens.get(event["id"], {}).get(event.get("copy", 0))
        assert token, "it is not in the system"
        return token

    def apply_without_item(self, name, word, event):
        state, pool, unit = self.state, self.state.pools.get(name), event.get("unit")
        if word == "level":
            self.statistics.levels[name] = event["value"]
        elif word == "ended":
            assert state.data.get("stop") == "empty" and not state.tokens, "the run has ended too soon"
            self.has_ended = True
        elif word in ("units", "servers"):
            pool.units, self.capacity_changed_at = event["value"], state.now
            self.start_clocks(pool)
        elif word == "failed":
            since, up = pool.working_since[unit]
            assert unit not in pool.failed and _agrees(state.now - since, up), "it fails at the wrong time"
            pool.failed[unit] = state.now, state.value(pool.table["failures"]["down"])
        else:
            assert word == "repaired" and unit in pool.failed
            since, down = pool.failed.pop(unit)
            if "needs" not in pool.table["failures"]:
                assert _agrees(state.now - since, down), "a repair takes the wrong time"
            elif not state.actions:
                assert not state.now - since < down - CLOSE, "a repair is too quick"
            pool.working_since[unit] = state.now, state.value(pool.table["failures"]["up"])

    def start_clocks(self, pool):
        if failures := pool.table.get("failures"):
            for unit in range(1, pool.units + 1):
                pool.working_since.setdefault(unit, (self.state.now, self.state.value(failures["up"])))

    def take_units(self, events):
        for event in events:
            name, unit, units = event["type"].partition("_")[0], event.get("unit"), event.get("units", 1)
            pool, holder = self.state.pools[name], event["id"] or event["at"]
            assert units <= pool.free, f"{name} is over-taken"
            pool.held[holder] += units
            self.statistics.seized[name] += units
            if unit:
                assert unit <= pool.units and unit not in pool.holder_of and unit not in pool.failed
                pool.holder_of[unit] = holder
            # A repair comes before every item.
            if "failures" in self.state.pools.get(holder, pool).table and not event["id"]:
                self.victims.clear()
        events.clear()

    def free_units(self, pool, event):
        holder = event["id"] or event["at"]
        pool.held[holder] -= event.get("units", 1)
        assert pool.held[holder] >= 0, "it frees what it does not hold"
        assert "unit" not in event or pool.holder_of.pop(event["unit"], None) == holder

    def start(self, tokens, place, word):
        state, first, station = self.state, tokens[0], self.state.stations[place]
        is_fresh = first.state == "queued"
        for token in tokens:
            assert (token.place, token.state) == (place, first.state) and token.state in WAITING
            assert (word == "resumed") == (token.state == "displaced")
        holder = place if "batch" in station else first.id
        job = Job(tokens, place, first.priority, holder) if is_fresh else first.job
        assert job.members == tokens, "a batch has changed"
        job.needs, kept, own_seizes = self.bundle_taken(job, is_fresh)
        self.take_units(self.seizes)
        self.check_turn(tokens, place, is_fresh)
        self.take_units(own_seizes)
        if not state.pools[place].is_logged:
            assert state.pools[place].free > 0, "a start while every server is busy"
            state.pools[place].held[holder] += 1
        for token in tokens:
            if word == "start":
                self.statistics.waits[place].append(state.now - token.since)
            token.job, token.priority = job, job.priority
            token.kept += kept
            state.put(token, "serving")
        if is_fresh:
            for token in tokens:
                state.assign(station.get("on_start"), token)
            job.duration = state.value(state.setting(first, place, "service"), first)
        for token in tokens if word == "start" else ():
            token.work_left = [job.duration]

    def bundle_taken(self, job, is_fresh):
        """Return the units that a start needs, those that each item keeps, and the events that took them."""
        for needs, kept in self.state.bundles(job.place, is_fresh):
            wanted = Counter({(job.holder, name): n for name, n in needs.items()})
            for token in job.members:
                wanted += {(token.id, name): n for name, n in kept.items()}
            wanted = {key: n for key, n in wanted.items() if self.state.pools[key[1]].is_logged}
            taken, position = Counter(), len(self.seizes)
            while position and taken.total() < sum(wanted.values()):
                event = self.seizes[position := position - 1]
                taken[event["id"] or event["at"], event["type"].partition("_")[0]] += event.get("units", 1)
            if taken == Counter(wanted):
                own, self.seizes = self.seizes[position:], self.seizes[:position]
                return needs, kept, own
        raise AssertionError("a start without what it needs")

    def check_turn(self, tokens, place, is_fresh):
        state, first, station = self.state, tokens[0], self.state.stations[place]
        assert all(victim.priority > first.priority for victim in self.victims), "the victim is as urgent"
        others = [token for token in state.those(place, *WAITING) if token not in tokens]
        # One that has gone back at this instant may have done so to make way for this start.
        gone_back = [token for token in others if token.state != "queued" and token.since == state.now]
        line = [token for token in others if token not in gone_back and not state.may_be_held_up(token)]
        assert all(first.turn < other.turn for other in line), "it starts out of turn"
        has_displaced = any(
            "preempt" in state.pools[name].table
            for needs, kept in state.bundles(place, 1)
            for name in needs + kept
        )
        if is_fresh:
            batch = station.get("batch", {"size": 1})
            fresh = [token for token in line if token.state == "queued"]
            assert all(token.turn < other.turn for token in tokens for other in fresh), (
                "out of turn in a batch"
            )
            assert len(tokens) <= batch["size"]
            if len(tokens) < batch["size"]:
                waited = state.now - min(token.since for token in tokens)
                assert not fresh and waited > batch.get("max_wait", math.inf) - CLOSE, "a batch is not ready"
            if not has_displaced and not self.overfull:
                assert True in state.truths(station.get("wait_until", 1), first), "its condition is false"
        if not has_displaced and not self.overfull:
            for other in state.stations.keys() - {place}:
                if head := waiting.head_that_could_start(state, other):
                    assert first.turn[::2] < head.turn[::2], f"item {head.id} at {other} should go first"
        self.overfull = None
        self.victims.clear()

    def stop(self, token, place, word):
        state, job = self.state, token.job
        allowed = {"paused": ["serving"], "preempted": ["serving", "paused"], "interrupted": ON_A_SERVER}
        assert token.place == place and token.state in allowed[word]
        if token.state == "serving":
            token.work_left = [left - (state.now - token.since) for left in token.work_left]
        if word == "paused":
            state.put(token, "paused")
            return
        self.free_server(token)
        if word == "interrupted":
            assert self.capacity_changed_at == state.now
            self.blocked = [other for other in self.blocked if other is not token]
            job.has_finished = False
        else:
            kept = [name for member in job.members for name in member.kept]
            rules = {state.pools[name].table.get("preempt") for name in [*job.needs, *kept]}
            if self.capacity_changed_at == state.now:
                rules.add("resume")
            else:
                self.victims.append(token)
            assert rules != {None}, "nothing could displace it"
            token.work_left = token.work_left * ("resume" in rules) + [job.duration] * ("restart" in rules)
        if token is job.members[0]:
            token.turn = (-math.inf if word == "interrupted" else job.priority, -math.inf, -next(self.turns))
        token.turn = job.members[0].turn
        state.put(token, "crashed" if word == "interrupted" else "displaced")

    def free_server(self, token):
        if not (pool := self.state.pools[token.place]).is_logged:
            pool.held[token.id] -= 1

    def move(self, event, origin, word):
        """Follow an event that takes an item or a copy somewhere, or ends it."""
        state = self.state
        if event["id"] > len(self.statistics.items):
            token, ways = self.arrive(event)
        elif (token := self.token_of(event)).state == "new":
            ways = ways_along(state, token, token.place, token.branch)
        elif word == "merged":
            return self.forks.merge(token, origin)
        elif word.startswith("copies_"):
            assert (token.state, token.place, token.copies) == ("forked", origin, [])
            assert token.has_completed_copy == (word == "copies_done"), "it is lost only if every copy is"
            return self.forks.end(token, token.has_completed_copy)
        else:
            ways = self.ways_from_station(token, word)
        if word == "blocked":
            assert (token.state, token.place) == ("serving", origin)
            token.ways = ways
            self.blocked.append(token)
            return state.put(token, "blocked")
        taken = [way for way in ways if way.event == event["type"]]
        assert taken, f"it is none of the ways on, which are {ways}"
        was_blocked = token.state == "blocked"
        if token.state in ON_A_SERVER:
            self.free_server(token)
            self.blocked = [other for other in self.blocked if other is not token]
            token.job.members.remove(token)
        token.job = None
        state.put(token, "moving")
        if not was_blocked and not token.kept:
            assert any(
                not any(waiting.has_room(state, place, token) for place in way.balked_at) for way in taken
            ), "it balks with room ahead"
        return self.take(token, taken, event, origin, word)

    def arrive(self, event):
        state = self.state
        assert event["id"] == len(self.statistics.items) + 1 and "copy" not in event
        source = state.sources[event.get("source", next(iter(state.sources)))]
        assert event.get("class") in source.get("classes", [None])
        token = Token(event["id"], source["name"], event.get("class"), state.now, place=source["name"])
        state.tokens[token.id] = {0: token}
        self.statistics.items.append(token)
        state.assign(source.get("set"), token)
        return token, ways_on(state, token, token.source, source["next"])

    def ways_from_station(self, token, word):
        state, place = self.state, token.place
        if token.state == "blocked":
            return token.ways
        if token.state in ("gathered", "joined"):
            assert not self.forks.awaited_by(token, certainly=True), "a join has fired too soon"
            assert not self.forks.gathered_with(token), "a copy is left behind"
            assert all(each.lost_race_at != place for each in token.lineage()), "a loser goes on"
            return ways_into(state, token, f"{place}_joined", place, is_joined=True)
        if token.state == "queued":
            station = state.stations[place]
            assert "patience" in station, "it leaves a queue"
            assert _agrees(state.now - token.since, token.patience), "it reneges at the wrong time"
            return ways_into(state, token, f"{place}_timeout", station["on_timeout"])
        assert token.state == "serving", f"it moves while it is {token.state}"
        worked = state.now - token.since
        assert any(_agrees(worked, left) for left in token.work_left), "its work does not add up"
        if not token.job.has_finished:
            token.job.has_finished = True
            for member in token.job.members:
                state.assign(state.stations[place].get("on_end"), member)
        self.release(token, state.stations[place].get("release"))
        # The route was chosen with its server and needs free, and before it freed what it keeps.
        hidden = [*token.kept, *(token.job.needs if word == "blocked" else [place])]
        return ways_on(state, token, place, state.setting(token, place, "next"), hidden)

    def release(self, token, written):
        for names, units in claims(written):
            held = [(each, name) for each in token.lineage() for name in names if each.kept[name]]
            for keeper, name in held[:1]:
                keeper.kept -= {name: units or keeper.kept[name]}

    def take(self, token, ways, event, origin, word):
        state, place = self.state, ways[0].place
        if word == "fork":
            self.forks.fork(token, origin, ways, self.rest_of_the_instant())
        elif place in state.exits:
            self.statistics.left[place] += 1
            self.forks.end(token, word.startswith("to_") and not state.exits[place].get("lost"))
        elif "join" in state.stations[place] and word != "joined":
            state.put(token, "gathered", place)
            if state.stations[place]["join"] == "first":
                self.forks.win_race(token)
        else:
            self.join_queue(token, place, event)

    def join_queue(self, token, place, event):
        state, station = self.state, self.state.stations[place]
        assert not self.overfull, "a queue is beyond its limit"
        assert ("order" in event) == ("order" in station)
        order = state.value(station.get("order", 0), token)
        assert _agrees(event.get("order", 0), order), "the wrong order"
        token.visits[place] += 1
        token.patience = state.value(station.get("patience", math.inf), token)
        token.priority = state.priority_at(token, place)
        token.turn = (token.priority, event.get("order", 0), next(self.turns))
        state.put(token, "queued", place)
        if len(state.those(place, *WAITING)) > station.get("queue_limit", math.inf):
            self.overfull = place

    def check_arrivals(self):
        """Each source whose times are certain has made the items that it should, and no more."""
        state = self.state
        for name, source in state.sources.items():
            gap, group = source.get("every", {}).get("fixed"), source.get("group", 1)
            times = source.get("at") or [0] * source.get("initial", 0)
            if isinstance(gap, int):
                times = range(source.get("first", gap), math.ceil(state.data["horizon"]), gap)
            if times and isinstance(group, int):
                times = [t for t in times if t < source.get("until", math.inf) for _ in range(group)]
                expected = Counter(times[: source.get("limit")])
                found = Counter(item.born for item in self.statistics.items if item.source == name)
                published = Counter()
                for action in state.actions:
                    if action["action"] == "publish" and action["args"][0] == name:
                        published[action["at"]] += action["args"][1]
                # A run that stops empty does so before any action of that instant that is still to come.
                certain = Counter({at: items for at, items in published.items() if at < state.now})
                assert expected + certain <= found <= expected + published, f"{name} has made the wrong items"
