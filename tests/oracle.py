"""A plain reading of docs/logs.md and docs/engines.md. It shares no code with the package."""

import json
import re
from collections import Counter, defaultdict
from itertools import groupby

from pytest import approx


class Oracle:
    """Folds a log, asserting every invariant, and measures it the slow way."""

    def __init__(self, text, form):
        log = json.loads(text)
        self.events, self.params = log["events"], log["header"]["params"]
        assert len(re.findall(rb'"t":\d+\.\d{6},', text)) == len(self.events)
        self.horizon = self.number(form["horizon"])
        self.sources = {it["name"]: it for it in form["source"]}
        self.stations = {it["name"]: it for it in form.get("station", [])}
        self.queues, self.serving = defaultdict(list), defaultdict(list)
        self.area, self.waits, self.left, self.stays = Counter(), defaultdict(list), Counter(), []
        self.where, self.since, self.born = {}, {}, {}
        self.now = 0
        for t, instant in groupby(self.events, key=lambda event: event["t"]):
            self.advance(t)
            for event in instant:
                self.apply(event)
            self.check_rest()
        self.advance(self.horizon)
        self.check_end()

    def number(self, value):
        return self.params[value] if isinstance(value, str) else value

    def servers(self, name):
        servers = self.stations[name]["servers"]
        return float("inf") if servers == "unlimited" else self.number(servers)

    def advance(self, t):
        assert self.now <= t <= self.horizon
        for name in self.stations:
            self.area["queue", name] += len(self.queues[name]) * (t - self.now)
            self.area["busy", name] += len(self.serving[name]) * (t - self.now)
        self.now = t

    def apply(self, event):
        item, kind = event["id"], event["type"]
        if item not in self.where:
            assert item == len(self.where) + 1
            assert ("source" in event) == (len(self.sources) > 1)
            self.born[item] = self.now
            self.take_route(item, kind, self.sources[event.get("source", next(iter(self.sources)))])
        elif item in self.queues[place := self.where[item]]:
            assert kind == f"{place}_start"
            assert self.queues[place].pop(0) == item, "first in, first out"
            self.start(item, place, self.now - self.since[item])
        else:
            self.serving[place].remove(item)
            if "fixed" in (service := self.stations[place]["service"]):
                assert self.now - self.since[item] == approx(self.number(service["fixed"]), abs=2e-6)
            self.take_route(item, kind, self.stations[place])
        self.since[item] = self.now

    def take_route(self, item, kind, origin):
        taken = [
            it for it in origin["next"] if it.get("event", f"{it['to']}_start") == kind and it.get("p") != 0
        ]
        assert taken, f"{kind} is no way out of {origin['name']}"
        place = self.where[item] = taken[0]["to"]
        if "event" not in taken[0]:
            self.start(item, place, 0)
        elif place in self.stations:
            self.queues[place].append(item)
        else:
            self.left[place] += 1
            self.stays.append(self.now - self.born[item])

    def start(self, item, place, waited):
        assert len(self.serving[place]) < self.servers(place), "a start while every server is busy"
        self.serving[place].append(item)
        self.waits[place].append(waited)

    def check_rest(self):
        for name in self.stations:
            assert not self.queues[name] or len(self.serving[name]) >= self.servers(name), "an idle server"

    def check_end(self):
        """Nothing that was due before the horizon is missing."""
        for name, station in self.stations.items():
            for item in self.serving[name] if "fixed" in station["service"] else []:
                assert self.since[item] + self.number(station["service"]["fixed"]) > self.horizon - 2e-6
        if all("fixed" in source["every"] for source in self.sources.values()):
            gaps = [self.number(source["every"]["fixed"]) for source in self.sources.values()]
            assert len(self.born) == sum(-(-self.horizon // gap) - 1 for gap in gaps)

    def check_stats(self, stats):
        def mean(values):
            return approx(sum(values) / len(values), abs=1e-9) if values else None

        assert (stats.events, stats.arrived) == (len(self.events), len(self.born))
        assert stats.completed == len(self.stays)
        assert stats.in_system == len(self.born) - self.left.total()
        assert stats.time_in_system == mean(self.stays)
        assert Counter({name: it.count for name, it in stats.exits.items()}) == self.left
        for name, it in stats.stations.items():
            busy, servers = self.area["busy", name] / self.horizon, self.servers(name)
            assert it.mean_in_service == approx(busy, abs=1e-9)
            assert it.utilisation == (None if servers == float("inf") else approx(busy / servers, abs=1e-9))
            assert it.mean_queue == approx(self.area["queue", name] / self.horizon, abs=1e-9)
            assert it.mean_wait == mean(self.waits[name])
            assert (it.started, it.queue_at_end) == (len(self.waits[name]), len(self.queues[name]))
