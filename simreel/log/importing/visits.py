"""Each case's visits to stations, whatever the shape of its rows. The order of the rows never matters."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple


class Row(NamedTuple):
    """A row of the table that has one time."""

    number: int
    activity: str
    transition: str
    """This is in lower case, without punctuation."""
    t: float


@dataclass
class Visit:
    """One case's time at one station. At least one of its times is known."""

    station: str
    queued: float | None = None
    start: float | None = None
    end: float | None = None
    aborted: bool = False
    """Whether the case reneged or was interrupted."""

    @property
    def first_time(self) -> float:
        """The first of its times that is known."""
        return next(t for t in (self.queued, self.start, self.end) if t is not None)


@dataclass
class Case:
    """All that the table says of one item."""

    rows: list[Row] = field(default_factory=list)
    visits: list[Visit] = field(default_factory=list)
    source: str = "arrivals"
    arrival: float | None = None
    departure: float | None = None
    exit: str | None = None


class Phase(IntEnum):
    """What a row can say of a visit. Rows of one instant are taken in this order."""

    QUEUE = 0
    START = 1
    END = 2
    ABORT = 3


class Mark(NamedTuple):
    """A time at which a case reached a phase of some visit to a station."""

    station: str
    t: float
    phase: Phase


def visits_from(marks: Iterable[Mark]) -> list[Visit]:
    """Return one case's visits. At each station it matches queueings, starts and ends, first with first."""
    by_station = defaultdict(list)
    for mark in marks:
        by_station[mark.station].append(mark)
    return [visit for at_station in by_station.values() for visit in _match(sorted(at_station))]


def _match(marks: list[Mark]) -> list[Visit]:
    visits: list[Visit] = []
    unended: list[Visit] = []
    for station, t, phase in marks:
        visit = _continued_by(phase, unended)
        if visit is None:
            visit = Visit(station, queued=t if phase is Phase.QUEUE else None)
            visits.append(visit)
            unended.append(visit)
        if visit.start is None and phase in (Phase.START, Phase.END):
            visit.start = t
        if phase in (Phase.END, Phase.ABORT):
            visit.end = t
            visit.aborted = phase is Phase.ABORT
            unended = [other for other in unended if other is not visit]
    return visits


def _continued_by(phase: Phase, unended: list[Visit]) -> Visit | None:
    in_service = next((visit for visit in unended if visit.start is not None), None)
    waiting = next((visit for visit in unended if visit.start is None), None)
    match phase:
        case Phase.QUEUE:
            return None
        case Phase.START:
            return waiting
        case Phase.END:
            return in_service or waiting
        case Phase.ABORT:
            return waiting or in_service


def put_in_order(cases: list[Case], infer_queues: bool) -> None:
    """Sort each case's visits. Those of one instant go in the order that their stations usually have.

    With `infer_queues`, a case waits for each activity from the end of those before it.
    """
    usual_offsets = _usual_offsets(cases)
    for case in cases:
        case.visits.sort(
            key=lambda visit: (visit.first_time, _end_of(visit), usual_offsets[visit.station], visit.station)
        )
        if infer_queues:
            _infer_queues(case)


def _end_of(visit: Visit) -> float:
    return math.inf if visit.end is None else visit.end


def _usual_offsets(cases: list[Case]) -> dict[str, float]:
    """Return, for each station, the mean time from a case's first visit to a visit there."""
    offsets = defaultdict(list)
    for case in cases:
        zero = min((visit.first_time for visit in case.visits), default=0)
        for visit in case.visits:
            offsets[visit.station].append(visit.first_time - zero)
    return {station: math.fsum(times) / len(times) for station, times in offsets.items()}


def _infer_queues(case: Case) -> None:
    free_from = None
    for visit in case.visits:
        if visit.queued is None and free_from is not None and free_from <= visit.first_time:
            visit.queued = free_from
        free_from = max(free_from or 0, _end_of(visit))


def last_activities(cases: Iterable[Case]) -> list[str]:
    """Return the activities that end a case more often than not, and always the one that ends the most."""
    visit_counts = Counter[str]()
    final_counts = Counter[str]()
    for case in cases:
        visit_counts.update(visit.station for visit in case.visits)
        if final := final_visit(case):
            final_counts[final.station] += 1
    most = max(final_counts.values(), default=0)
    return sorted(
        name for name, count in final_counts.items() if 2 * count > visit_counts[name] or count == most
    )


def final_visit(case: Case) -> Visit | None:
    """Return the last of a case's visits to end, or None unless they all have ended."""
    if not case.visits or any(visit.end is None for visit in case.visits):
        return None
    return max(reversed(case.visits), key=_end_of)
