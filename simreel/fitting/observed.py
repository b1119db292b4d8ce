"""What a log shows in a period, measured as the kernel measures a run after its warm-up."""

import hashlib
from bisect import bisect_right
from dataclasses import dataclass

from simreel.fitting.history import INSTANT, History
from simreel.fitting.keeping import split_kept_visits
from simreel.fitting.parallel import find_branches, set_ready_times, steps_of
from simreel.log import Log
from simreel.portable.wording import SECONDS

_DIGESTED_CASES = 200


def digest_of(history: History) -> str:
    """Return what tells a log from others, whatever its unit and its names."""
    unit = SECONDS[history.time_unit]
    seconds = [
        round(time * unit, -1 if history.end * unit > 1e5 else 1)
        for case in history.cases[:_DIGESTED_CASES]
        for time in (case.arrival, *(visit.end or 0 for visit in case.visits))
    ]
    return hashlib.sha256(repr(seconds).encode()).hexdigest()[:12]


def hides_first_waits(log: Log, history: History) -> bool:
    """Return whether a table shows a case only from its first start."""
    firsts = [(case.arrival, case.visits[0].start) for case in history.cases if case.visits]
    waits = sum(start is None or start > arrival + INSTANT for arrival, start in firsts)
    return log.header.get("origin") == "imported" and waits <= len(firsts) / 200


@dataclass
class Observed:
    """The stays that end, and the waits that end in service, between two times."""

    arrived: int
    lost: int
    stays: list[float]
    """In order of length."""
    waits: dict[str, list[float]]
    """By station. A wait runs from the end of the steps before it."""
    first_stations: set[str]
    _arrivals: list[float]
    _departures: list[float]

    def in_system(self, time: float) -> int:
        """Return how many cases were under way at a time."""
        return bisect_right(self._arrivals, time) - bisect_right(self._departures, time)


def observe(history: History, start: float, end: float) -> Observed:
    """Return what happened between two times."""
    arrivals = sorted(case.arrival for case in history.cases)
    departures = sorted(case.departure for case in history.cases if case.departure is not None)
    history = history.until(history.end)
    waits: dict[str, list[float]] = {station: [] for station in history.by_station()}
    split_kept_visits(history)
    process, _ = find_branches(history)
    stays, lost = [], 0
    for case in history.cases:
        set_ready_times(steps_of(case.visits, process), case.arrival)
        for visit in case.visits:
            if visit.start is not None and start <= visit.start <= end and visit.station in waits:
                waits[visit.station].append(visit.start - visit.ready)
        if case.departure is not None and start <= case.departure <= end:
            lost += case.is_lost
            stays += [] if case.is_lost else [case.departure - case.arrival]
    first_stations = {
        case.visits[0].station for case in history.cases if case.visits and not case.was_under_way
    }
    arrived = sum(start <= time <= end for time in arrivals)
    return Observed(arrived, lost, sorted(stays), waits, first_stations, arrivals, departures)
