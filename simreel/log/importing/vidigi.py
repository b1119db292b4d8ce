"""Finding visits in a log that was written for vidigi.

Its queue and end events have names of their own, so their stations are guessed from the events beside them.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from simreel.log.importing.visits import Case, Mark, Phase, Row, visits_from
from simreel.tables.reading import Table

_PHASES = {"queue": Phase.QUEUE, "resourceuse": Phase.START, "resourceuseend": Phase.END}
_ARRIVAL_OR_DEPARTURE = "arrivaldeparture"
EVENT_TYPES = {_ARRIVAL_OR_DEPARTURE, *_PHASES}
"""The values of its `event_type` column that mean something here, without their punctuation."""
_SUFFIX = re.compile(
    r"([_ -](use|queue|wait|waiting))*([_ -](begins?|starts?|started|ends?|ended|completed?|finished))?$",
    re.I,
)


class _Pairing(NamedTuple):
    """An event's name, and a station that it may belong to."""

    event: str
    station: str


def find_visits(cases: list[Case], table: Table) -> None:
    """Set each case's visits, arrival and departure from its rows.

    Raises InputError if a case arrives or departs twice.
    """
    stations = {
        Phase.QUEUE: _likeliest(Counter(pairing for case in cases for pairing in _queue_pairings(case))),
        Phase.START: {},
        Phase.END: _likeliest(Counter(pairing for case in cases for pairing in _end_pairings(case))),
    }
    with_end_events = set(stations[Phase.END].values())
    with_servers = set(stations[Phase.QUEUE].values())
    for case in cases:
        marks = []
        for row in case.rows:
            if row.transition in _PHASES:
                phase = _PHASES[row.transition]
                marks.append(
                    Mark(stations[phase].get(row.activity) or station_of(row.activity), row.t, phase)
                )
            elif row.transition == _ARRIVAL_OR_DEPARTURE:
                _note_arrival_or_departure(case, row, table)
        case.visits = visits_from(marks)
        _end_by_moving_on(case, with_end_events, with_servers)


def station_of(event: str) -> str:
    """Return an event's name without an ending such as `_wait_begins`."""
    # Only the end is searched, since the pattern is slow on a long text.
    return event[:-40] + _SUFFIX.sub("", event[-40:]) or event


def _rows_of(case: Case, phase: Phase) -> list[Row]:
    return [row for row in case.rows if _PHASES.get(row.transition) is phase]


def _starts(case: Case) -> list[Mark]:
    starts = (Mark(station_of(row.activity), row.t, Phase.START) for row in _rows_of(case, Phase.START))
    return sorted(starts, key=lambda start: (start.t, start.station))


def _queue_pairings(case: Case) -> Iterator[_Pairing]:
    """Pair each queue event with each service that starts after it, and before the case's next queue."""
    starts = _starts(case)
    queues = _rows_of(case, Phase.QUEUE)
    queue_times = sorted(row.t for row in queues)
    for row in queues:
        next_queue = next((t for t in queue_times if t > row.t), math.inf)
        for start in starts:
            is_between = row.t <= start.t < next_queue
            if is_between or (start.t == next_queue and start.station == station_of(row.activity)):
                yield _Pairing(row.activity, start.station)


def _end_pairings(case: Case) -> Iterator[_Pairing]:
    """Pair each end event with each service that has started by then."""
    starts = _starts(case)
    for row in _rows_of(case, Phase.END):
        yield from (_Pairing(row.activity, start.station) for start in starts if start.t <= row.t)


def _likeliest(votes: Counter[_Pairing]) -> dict[str, str]:
    """Return each event's station: one with the most similar name, and of those the one most often paired."""

    def merit(pairing: _Pairing) -> tuple[bool, bool, int, str]:
        event = pairing.event.casefold()
        station = pairing.station.casefold()
        is_alike = station in event or event[:4] == station[:4]
        return station_of(event) == station, is_alike, votes[pairing], station

    # Each event's best pairing comes last, and so replaces the others.
    return {pairing.event: pairing.station for pairing in sorted(votes, key=merit)}


def _note_arrival_or_departure(case: Case, row: Row, table: Table) -> None:
    which = "arrival" if row.activity.casefold().startswith(("arriv", "enter")) else "departure"
    if getattr(case, which) not in (None, row.t):
        hint = "if it is of another run, name that column with --run-column"
        raise table.error(row.number, f"this case has a second {which}", kind="conflict", hint=hint)
    setattr(case, which, row.t)


def _end_by_moving_on(case: Case, with_end_events: set[str], with_servers: set[str]) -> None:
    """End each visit that no row can end, when the case next does something else.

    vidigi has no event for reneging, and older logs have none for leaving a server.
    """
    moves = [visit.first_time for visit in case.visits]
    if case.departure is not None:
        moves.append(case.departure)
    moves.sort()
    for visit in case.visits:
        if visit.end is None and (visit.start is None or visit.station not in with_end_events):
            since = visit.first_time if visit.start is None else visit.start
            visit.end = next((t for t in moves if t > since or t == case.departure), None)
            if visit.start is None and visit.station not in with_servers:
                visit.start = visit.queued  # A queue that leads to no resource is only a step on the way.
            visit.aborted = visit.start is None
