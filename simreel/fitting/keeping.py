"""Servers that a case keeps while it goes on to other stations, as a patient keeps a bed."""

from collections import Counter
from math import inf

from simreel.fitting.history import INSTANT, Case, History, Visit
from simreel.fitting.samples import deviation, mean

_NEARLY_ALL = 0.95
_FEWEST = 10


def release_of(station: str) -> str:
    """Return the name of the station that stands for the last part of a stay. No log can have that name."""
    return f"{station} end"


def split_kept_visits(history: History) -> list[str]:
    """Make each visit that lasts through others into its first and its last part.

    Return the stations at which that was done.
    """
    visits = history.by_station()
    lengths = {
        station: mean([visit.end - visit.start for visit in own if visit.start is not None and visit.end])
        for station, own in visits.items()
    }
    overlapping = [case for case in history.cases if _has_overlaps(case)]
    keepers: list[str] = []
    for station in sorted(visits, key=lambda station: -lengths[station]) if overlapping else ():
        if _is_kept(station, overlapping, visits):
            keepers.append(station)
            history.labels[release_of(station)] = f"{history.labels[station]}: last part"
            for case in history.cases:
                _split(case, station)
    return keepers


def _has_overlaps(case: Case) -> bool:
    pairs = zip(case.visits, case.visits[1:], strict=False)
    return any(later.first_time < earlier.last_time - INSTANT for earlier, later in pairs)


def _within(outer: Visit, case: Case) -> list[Visit]:
    if outer.start is None:
        return []
    return [
        visit
        for visit in case.visits
        if visit.station != outer.station
        and outer.start - INSTANT <= visit.first_time < outer.last_time - INSTANT
        and visit.last_time <= outer.last_time + INSTANT
    ]


def _is_kept(station: str, cases: list[Case], visits: dict[str, list[Visit]]) -> bool:
    """It is if certain stations are visited only during it, and their time accounts for its length."""
    inner_counts = Counter[str]()
    lengths, remainders = [], []
    for case in cases:
        for outer in case.visits:
            if outer.station == station and (inner := _within(outer, case)):
                inner_counts.update(visit.station for visit in inner)
                if outer.start is not None and outer.end is not None:
                    spent = max(visit.last_time for visit in inner) - inner[0].first_time
                    lengths.append(outer.end - outer.start)
                    remainders.append(lengths[-1] - spent)
    only_inside = sum(
        count for name, count in inner_counts.items() if count >= _NEARLY_ALL * len(visits[name])
    )
    if len(lengths) < _FEWEST or only_inside < _NEARLY_ALL * inner_counts.total():
        return False
    return deviation(remainders) <= max(INSTANT, 0.98 * deviation(lengths))


def _split(case: Case, station: str) -> None:
    for outer in [visit for visit in case.visits if visit.station == station and visit.start is not None]:
        inner, end = _within(outer, case), outer.end
        outer.kept_until = inf if end is None else end
        if inner:
            outer.end = max(outer.start or 0, inner[0].first_time)
        if end is not None:
            last_part = min(end, max((visit.last_time for visit in inner), default=end))
            position = case.visits.index(inner[-1] if inner else outer) + 1
            case.visits.insert(position, Visit(release_of(station), None, last_part, end))
