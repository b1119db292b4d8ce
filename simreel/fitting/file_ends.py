"""Allowing for the cases that a log's first and last moments cut short."""

from collections import Counter
from collections.abc import Sequence

from simreel.fitting.history import History
from simreel.fitting.samples import quantile

_LONG_STAY = 0.95


def long_stay(history: History) -> float:
    """Return the time within which nearly all finished cases have left."""
    stays = (case.departure - case.arrival for case in history.cases if case.departure is not None)
    return quantile(stays, _LONG_STAY)


def is_drained(history: History) -> bool:
    """Return whether it has no unfinished case, as when the work ran out or only closed ones are listed."""
    return all(case.departure is not None for case in history.cases)


def sound_end(history: History) -> float:
    """Return the time up to which it has every case that arrived.

    A file of closed cases lacks, towards its end, those that were to take long.
    """
    last_arrival = max(case.arrival for case in history.cases)
    if not is_drained(history):
        # A long silence at the end is no sample of the arrivals.
        return history.end if history.end - last_arrival < history.end / 10 else last_arrival
    return min(last_arrival, max(history.end - long_stay(history), history.end / 2))


def mark_cases_under_way(history: History) -> int:
    """Mark the early cases that begin where later ones seldom do, and return how many there are."""
    early_end = min(2 * long_stay(history), history.end / 2)
    cases = [case for case in history.cases if case.visits]
    later = Counter(case.visits[0].station for case in cases if case.arrival > early_end)
    early = Counter(case.visits[0].station for case in cases if case.arrival <= early_end)
    if later.total() < 20:
        return 0
    unusual = {station for station in early if later[station] < 0.01 * later.total()}
    for case in cases:
        case.was_under_way = case.arrival <= early_end and case.visits[0].station in unusual
    return sum(early[station] for station in unusual)


def fair_lengths(spells: Sequence[tuple[float, float]], end: float) -> list[float]:
    """Return the lengths of some spells, each given by its beginning and its length.

    Of those that began near the end only the short ones are over, so all of those are left out.
    """
    latest = end - min(quantile((length for _, length in spells), 0.99), end / 2)
    fair = [length for began, length in spells if began <= latest]
    return fair if 3 * len(fair) >= len(spells) else [length for _, length in spells]
