"""A plain reading of docs/logs.md and docs/engines.md. It shares no code with the package."""

import json
import math
import re
from collections import Counter, defaultdict
from itertools import count, groupby, takewhile

from pytest import approx

ENDLESS = float("inf")
CLOSE = 2e-6


class Oracle:
    """Folds a log, asserting every invariant, and measures it the slow way."""

    def __init__(self, text, form):
        log = json.loads(text)
        self.events = log["events"]
        self.params = log["header"]["params"]
        assert len(re.findall(rb'"t":\d+\.\d{6},', text)) == len(self.events)
        self.horizon = self.number(form["horizon"])
        self.sources = {source["name"]: source for source in form["source"]}
        self.stations = {station["name"]: station for station in form.get("station", [])}
        self.servers = {
            name: self.first_servers(station["servers"]) for name, station in self.stations.items()
        }
        self.now = 0

        # These are kept for each place.
        self.queues = defaultdict(list)
        self.serving = defaultdict(list)
        self.waits = defaultdict(list)
        self.times_in_system = defaultdict(list)
        self.area = Counter()
        self.left = Counter()
        self.lost = Counter()

        # These are kept for each item.
        self.where = {}
        self.since = {}
        self.born = {}
        self.source = {}
        self.visits = Counter()
        self.held = []
        self.requeued = set()

        self.types = Counter()
        self.actions = log["header"].get("actions", [])
        for t, instant in groupby(self.events, key=lambda event: event["t"]):
            self.advance(t)
            for event in instant:
                self.apply(event)
            self.check_rest()
        self.advance(self.horizon)
        self.check_end()

    def number(self, value):
        return self.params[value] if isinstance(value, str) else value

    def first_servers(self, servers):
        if isinstance(servers, dict):
            return self.number(servers["shifts"][0][1])
        return ENDLESS if servers == "unlimited" else self.number(servers)

    def work(self, item, name):
        station = self.stations[name]
        return station | station.get("by_source", {}).get(self.source[item], {})

    def fixed(self, distribution):
        return self.number(distribution["fixed"]) if "fixed" in (distribution or {}) else None

    def room(self, name):
        free = max(0, self.servers[name] - len(self.serving[name]))
        return self.number(self.stations[name].get("queue_limit", ENDLESS)) + free - len(self.queues[name])

    def advance(self, t):
        assert self.now <= t <= self.horizon
        if t == self.now:
            return
        for name in self.stations:
            self.area["queue", name] += len(self.queues[name]) * (t - self.now)
            self.area["busy", name] += len(self.serving[name]) * (t - self.now)
            self.area["available", name] += max(self.servers[name], len(self.serving[name])) * (t - self.now)
        self.now = t

    def apply(self, event):
        item = event["id"]
        kind = event["type"]
        self.types[kind] += 1
        if item == 0:
            self.servers[kind.removesuffix("_servers")] = event["value"]
            return
        if kind == f"{self.where.get(item)}_interrupted":
            self.interrupt(item, self.where[item])
        elif item not in self.where:
            assert item == len(self.where) + 1
            assert ("source" in event) == (len(self.sources) > 1)
            self.born[item] = self.now
            self.source[item] = event.get("source", next(iter(self.sources)))
            self.go(item, kind, self.sources[self.source[item]]["next"])
        elif item in self.queues[place := self.where[item]]:
            self.leave_queue(item, kind, place)
        else:
            self.finish(item, kind, place)
        self.since[item] = self.now

    def interrupt(self, item, place):
        assert {"action": "crash", "args": [place], "at": self.now} in self.actions
        assert self.serving[place].pop() == item, "the last to start is the first to go back"
        self.queues[place].insert(0, item)
        self.requeued.add(item)
        self.held = [other for other in self.held if other != item]

    def leave_queue(self, item, kind, place):
        station = self.stations[place]
        waited = self.now - self.since[item]
        ahead = self.queues[place][: self.queues[place].index(item)]
        self.queues[place].remove(item)
        if item in self.requeued:
            self.requeued.remove(item)
            assert (kind, ahead) == (f"{place}_start", [])
            return self.start(item, place, waited)
        patience = self.fixed(station.get("patience"))
        if kind != f"{place}_start":
            assert patience is None or waited == approx(patience, abs=CLOSE)
            return self.go(item, kind, [{"to": station["on_timeout"], "event": f"{place}_timeout"}])
        assert patience is None or waited <= patience + CLOSE
        assert not self.requeued.intersection(ahead)
        assert all(self.priority(other) > self.priority(item) for other in ahead), "first in, first out"
        waiting_before = (other for other in self.queues[place] if self.since[other] < self.now)
        assert all(self.priority(other) >= self.priority(item) for other in waiting_before), "by priority"
        return self.start(item, place, waited)

    def priority(self, item):
        return self.number(self.sources[self.source[item]].get("priority", 0))

    def finish(self, item, kind, place):
        work = self.work(item, place)
        if item in self.held:
            self.held.remove(item)
        elif (time := self.fixed(work["service"])) is not None:
            assert self.now - self.since[item] == approx(time, abs=CLOSE)
        if kind == f"{place}_blocked":
            assert self.ways_blocked(item), "blocked with room ahead"
            self.held.append(item)
        else:
            self.serving[place].remove(item)
            self.go(item, kind, work["next"])

    def ways(self, item, routes, may_have_balked):
        """Yield each way that the item may take now: a route, or what a limit puts in its place."""
        for way in (route for route in routes if route.get("p") != 0):
            station = self.stations.get(name := way["to"], {})
            if self.visits[item, name] >= self.number(station.get("max_visits", ENDLESS)):
                yield from self.ways(
                    item, [{"to": station["on_max_visits"], "event": f"{name}_gave_up"}], may_have_balked
                )
                continue
            yield way
            if "when_full" in station and (may_have_balked or self.room(name) <= 0):
                yield from self.ways(
                    item, [{"to": station["when_full"], "event": f"{name}_full"}], may_have_balked
                )

    def ways_blocked(self, item):
        ways = self.ways(item, self.work(item, self.where[item])["next"], may_have_balked=True)
        return [way for way in ways if way["to"] in self.stations and self.room(way["to"]) <= 0]

    def unbound(self, origin):
        """Return each route's states in this instant: None if bound, or the exit that takes its share."""
        states = defaultdict(lambda: [None])
        for action in self.actions:
            if action["action"] in ("bind", "unbind") and action["args"][0] == origin:
                _, to, state = [*action["args"], None][:3]
                if action["at"] < self.now:
                    states[to] = [state]
                elif action["at"] == self.now:
                    states[to].append(state)
        return states

    def go(self, item, kind, routes):
        # An item that was blocked chose its way when it finished, and queues may have emptied since.
        was_blocked = self.since.get(item) is not None and self.types[f"{self.where[item]}_blocked"]
        origin = self.where.get(item, self.source[item])
        if not routes[0].get("event", "").endswith("_timeout"):
            states = self.unbound(origin)
            exits = [place for route in routes for place in states[route["to"]] if place]
            routes = [route for route in routes if was_blocked or None in states[route["to"]]]
            routes += [{"to": place, "event": f"{origin}_unbound_to_{place}"} for place in exits]
        taken = [
            way
            for way in self.ways(item, routes, was_blocked)
            if way.get("event", f"{way['to']}_start") == kind
        ]
        assert taken, f"{kind} is no way on for item {item}"
        place = self.where[item] = taken[0]["to"]
        self.visits[item, place] += 1
        if "event" not in taken[0]:
            self.start(item, place, 0)
        elif place in self.stations:
            assert self.room(place) > 0, "a queue beyond its limit"
            self.queues[place].append(item)
        else:
            self.left[place] += 1
            if kind.endswith(("_full", "_timeout", "_gave_up")) or "_unbound_to_" in kind:
                self.lost[self.source[item]] += 1
            else:
                self.times_in_system[self.source[item]].append(self.now - self.born[item])

    def start(self, item, place, waited):
        assert len(self.serving[place]) < self.servers[place], "a start while every server is busy"
        self.serving[place].append(item)
        self.waits[place].append(waited)

    def check_rest(self):
        for name in self.stations:
            assert not self.queues[name] or len(self.serving[name]) >= self.servers[name], "an idle server"
        assert all(map(self.ways_blocked, self.held)), "still blocked with room ahead"

    def check_end(self):
        """Nothing that was due before the horizon is missing."""
        for name, station in self.stations.items():
            due = [
                (item, self.work(item, name)["service"])
                for item in self.serving[name]
                if item not in self.held
            ]
            due += [
                (item, station.get("patience")) for item in self.queues[name] if item not in self.requeued
            ]
            for item, time in due:
                assert self.fixed(time) is None or self.since[item] + self.fixed(time) > self.horizon - CLOSE
            if isinstance(rota := station["servers"], dict) and not self.actions:
                starts = count(0, rota["cycle"]) if "cycle" in rota else [0]
                changes = ((start + t, n) for start in starts for t, n in rota["shifts"])
                found = [
                    (event["t"], event["value"])
                    for event in self.events
                    if event["type"] == f"{name}_servers"
                ]
                assert found == list(takewhile(lambda change: change[0] < self.horizon, changes))
        made = Counter(self.source.values())
        for name, items in (action["args"] for action in self.actions if action["action"] == "publish"):
            made[name] -= items
        for name, source in self.sources.items():
            if gap := self.fixed(source.get("every")):
                assert made[name] == math.ceil(self.horizon / gap) - 1

    def check_stats(self, stats):
        def mean(values):
            return approx(sum(values) / len(values), abs=1e-9) if values else None

        times_in_system = [time for own in self.times_in_system.values() for time in own]
        assert stats.events == len(self.events)
        assert stats.arrived == len(self.born)
        assert stats.completed == len(times_in_system)
        assert stats.lost == self.lost.total()
        assert stats.time_in_system == mean(times_in_system)
        assert stats.in_system == len(self.born) - self.left.total()
        assert Counter({name: place.count for name, place in stats.exits.items()}) == self.left
        for name, source in stats.sources.items():
            assert source.lost == self.lost[name]
            assert source.time_in_system == mean(self.times_in_system[name])
        for name, station in stats.stations.items():
            busy = self.area["busy", name]
            available = self.area["available", name]
            utilisation = approx(busy / available, abs=1e-9) if 0 < available < ENDLESS else None
            assert station.mean_in_service == approx(busy / self.horizon, abs=1e-9)
            assert station.utilisation == utilisation
            assert station.mean_queue == approx(self.area["queue", name] / self.horizon, abs=1e-9)
            assert station.mean_wait == mean(self.waits[name])
            assert station.started == len(self.waits[name])
            assert station.queue_at_end == len(self.queues[name])
            assert station.overflowed == self.types[f"{name}_full"]
            assert station.timed_out == self.types[f"{name}_timeout"]
            assert station.gave_up == self.types[f"{name}_gave_up"]
            assert station.blocked == self.types[f"{name}_blocked"]
            assert station.interrupted == self.types[f"{name}_interrupted"]
