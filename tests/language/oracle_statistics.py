"""A log's statistics, measured the slow way from the oracle's state."""

import math
from collections import Counter, defaultdict

from pytest import approx

from tests.language.oracle_state import ON_A_SERVER, WAITING


def _mean(values):
    return approx(sum(values) / len(values), abs=1e-8) if values else None


def _share(part, whole):
    return approx(part / whole, abs=1e-8) if 0 < whole < math.inf else None


class Statistics:
    def __init__(self, state):
        self.state = state
        self.area = Counter()
        self.types = Counter()
        self.seized = Counter()
        self.left = Counter()
        self.waits = defaultdict(list)
        self.levels = {}
        self.items = []
        self.times_in_system = {}
        self.lost = set()

    def add_time(self, length):
        state, area = self.state, self.area
        for name in state.stations:
            area["queue", name] += length * len(state.those(name, *WAITING))
            area["in service", name] += length * len(state.those(name, *ON_A_SERVER))
            area["stopped", name] += length * len(state.those(name, "displaced", "paused"))
        for name, pool in state.pools.items():
            working = pool.busy - sum(unit in pool.holder_of for unit in pool.failed)
            area["in use", name] += length * pool.busy
            area["working", name] += length * working
            area["available", name] += length * max(working, pool.units - len(pool.failed_on_shift))
            area["on shift", name] += length * pool.units
            area["down", name] += length * len(pool.failed_on_shift)
        for name, value in self.levels.items():
            area["level", name] += length * value

    def check(self, stats):
        end = self.state.now
        assert (stats.events, stats.end) == (self.types.total(), end)
        assert stats.in_system == len(self.items) - len(self.times_in_system) - len(self.lost)
        self._check_items(stats, self.items)
        for name in self.state.sources:
            self._check_items(stats.sources[name], [item for item in self.items if item.source == name])
        assert {item.kind for item in self.items} <= {None, *stats.classes}
        for name, figures in stats.classes.items():
            self._check_items(figures, [item for item in self.items if item.kind == name])
        assert Counter({name: figures.count for name, figures in stats.exits.items()}) == self.left
        assert {name: figures.at_end for name, figures in stats.levels.items()} == self.levels
        if not end:
            return
        for name, figures in stats.levels.items():
            assert figures.mean == _share(self.area["level", name], end)
        for name, pool in self.state.pools.items():
            figures = (stats.stations | stats.resources)[name]
            downtime = _share(self.area["down", name], self.area["on shift", name])
            assert figures.utilisation == _share(self.area["working", name], self.area["available", name])
            assert figures.downtime == (downtime if "failures" in pool.table else None)
            assert figures.failures == self.types[f"{name}_failed"]
        for name, figures in stats.resources.items():
            assert figures.mean_in_use == _share(self.area["in use", name], end)
            assert figures.seized == self.seized[name]
        for name, figures in stats.stations.items():
            self._check_station(figures, name, end)

    def _check_items(self, figures, items):
        times = [self.times_in_system[item.id] for item in items if item.id in self.times_in_system]
        assert figures.arrived == len(items)
        assert figures.completed == len(times)
        assert figures.lost == sum(item.id in self.lost for item in items)
        assert figures.time_in_system == _mean(times)

    def _check_station(self, figures, name, end):
        assert figures.started == len(self.waits[name])
        assert figures.mean_wait == _mean(self.waits[name])
        assert figures.mean_interruption == _share(self.area["stopped", name], figures.started)
        assert figures.mean_in_service == _share(self.area["in service", name], end)
        assert figures.mean_queue == _share(self.area["queue", name], end)
        assert figures.queue_at_end == len(self.state.those(name, *WAITING))
        assert figures.timed_out == self.types[f"{name}_timeout"]
        assert figures.overflowed == self.types[f"{name}_full"]
        for word in ("gave_up", "blocked", "interrupted", "preempted"):
            assert getattr(figures, word) == self.types[f"{name}_{word}"]
