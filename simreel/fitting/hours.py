"""The hours in which a pool takes up work, and what it does with work in hand when they end."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby

from simreel.fitting.history import INSTANT, Visit
from simreel.fitting.samples import quantile
from simreel.fitting.week import SLOTS, SLOTS_IN_A_DAY, SLOTS_IN_AN_HOUR, Week, daily

_QUIET = 0.1
"""A slot is quiet if work starts in it at under this share of the usual rate."""
_TELLING = 8
"""A quiet stretch is no accident if this many starts were to be expected in it."""
_SHORTEST_CLOSURE = SLOTS_IN_AN_HOUR * 3 // 4
_SHORT_CLOSURE = 4 * SLOTS_IN_AN_HOUR
_FEWEST_HELD_UP = 3
_STILL_MOVING = 0.15
"""The starts in a slot, over the cases that were left for the next day."""


@dataclass
class Hours:
    """When a pool is open."""

    is_open: list[bool] = field(default_factory=lambda: [True] * SLOTS)
    """For each slot of the week."""
    closures: list[tuple[float, float]] = field(default_factory=list)
    """The beginning and the end of each time that it was closed during the log."""
    pauses: bool = False
    """Whether work in hand usually waits for the next opening, and is not finished in overtime."""
    _closed_before: list[float] = field(init=False)

    def __post_init__(self) -> None:
        self._closed_before = list(accumulate((end - start for start, end in self.closures), initial=0.0))

    def is_closed_at(self, time: float) -> bool:
        """Return whether it was closed at a time."""
        index = bisect_right(self.closures, time + INSTANT, key=lambda closure: closure[0])
        return index > 0 and time < self.closures[index - 1][1] - INSTANT

    def time_off(self, start: float, end: float) -> float:
        """Return for how long it was closed between two times, but for any overtime at the end."""
        first = bisect_right(self.closures, start, key=lambda closure: closure[1])
        last = bisect_right(self.closures, end + INSTANT, key=lambda closure: closure[1])
        if last <= first:
            return 0
        return (
            self._closed_before[last] - self._closed_before[first] - max(0, start - self.closures[first][0])
        )


def find_hours(work: Sequence[Sequence[Visit]], end: float, week: Week) -> list[Hours]:
    """Return the hours of each pool, from the visits that it started.

    It counts as closed only where hardly any work starts, and some is seen to be held up until it opens. One
    with too little work to show that is closed when the others are, unless it is seen to start work then.
    """
    coverage = week.coverage(end)

    def open_slots(visits: Sequence[Visit]) -> list[bool]:
        quiet = _quiet_slots(week.counts(visit.start or 0 for visit in visits), coverage)
        if all(quiet) or not any(quiet):
            return [True] * SLOTS
        return _with_evidence(_without_winding_down(quiet, visits, week), visits, week)

    own_slots = [open_slots(visits) for visits in work]
    usual = open_slots(
        [visit for visits, own in zip(work, own_slots, strict=True) if not all(own) for visit in visits]
    )
    found = []
    for visits, own in zip(work, own_slots, strict=True):
        counts = week.counts(visit.start or 0 for visit in visits)
        keeps_them = (
            sum(count for count, is_open in zip(counts, usual, strict=True) if not is_open)
            <= len(visits) / 50
        )
        both = [is_open and (usually or not keeps_them) for is_open, usually in zip(own, usual, strict=True)]
        found.append(_hours(both if any(both) else own, visits, end, week))
    return found


def _hours(is_open: list[bool], visits: Sequence[Visit], end: float, week: Week) -> Hours:
    if all(is_open):
        return Hours()
    first, last = week.slots_of([0, end])
    closures = [
        (week.time_of(weeks * SLOTS + start), week.time_of(weeks * SLOTS + start + length))
        for weeks in range(first // SLOTS - 1, last // SLOTS + 1)
        for start, length in _stretches([not each for each in is_open])
    ]
    hours = Hours(is_open, closures)
    ended = [(visit.start or 0, visit.end) for visit in visits if visit.end and visit.kept_until is None]
    carried_over = sum(hours.time_off(*spell) > 0 for spell in ended)
    overtime = sum(hours.is_closed_at(ending - 2 * INSTANT) for _, ending in ended)
    hours.pauses = carried_over > overtime
    return hours


def _stretches(flags: Sequence[bool]) -> list[tuple[int, int]]:
    """Return the first slot and the length of each run of true flags. The last may go on round the end."""
    if all(flags):
        return [(0, len(flags))]
    offset, found = list(flags).index(False), []
    for flag, run in groupby(range(offset, offset + len(flags)), lambda slot: flags[slot % len(flags)]):
        if flag:
            slots = list(run)
            found.append((slots[0] % len(flags), len(slots)))
    return sorted(found)


def _slots_in(stretch: tuple[int, int], size: int = SLOTS) -> Iterator[int]:
    return (slot % size for slot in range(stretch[0], stretch[0] + stretch[1]))


def _quiet_slots(counts: list[int], coverage: list[float]) -> list[bool]:
    """The day's hours come from all days together, and then a day with enough work may have its own."""
    day_counts, day_coverage = daily(counts), daily(coverage)
    rates = [count / max(1, covered) for count, covered in zip(day_counts, day_coverage, strict=True)]
    hourly = [
        sum(rates[slot : slot + SLOTS_IN_AN_HOUR]) for slot in range(0, SLOTS_IN_A_DAY, SLOTS_IN_AN_HOUR)
    ]
    # The rush at opening time is no guide to the usual rate, and nor are the hours with only a stray start.
    usual = quantile((rate for rate in hourly if rate > _QUIET * sum(hourly) / 24), 0.5) / SLOTS_IN_AN_HOUR
    every_day = _telling_silences(day_counts, [usual * covered for covered in day_coverage])
    expected = [0 if every_day[slot % SLOTS_IN_A_DAY] else usual * each for slot, each in enumerate(coverage)]
    # A silence of a few hours has many chances in a week to come by accident.
    silences, quiet = _telling_silences(counts, expected, 1.5 * _TELLING), every_day * 7
    # A weekend's silence may run on into Monday morning by accident too.
    for (_, is_silent), run in groupby(range(SLOTS), lambda slot: (slot // SLOTS_IN_A_DAY, silences[slot])):
        slots = list(run)
        if is_silent and (len(slots) == SLOTS_IN_A_DAY or sum(expected[slot] for slot in slots) >= _TELLING):
            quiet[slots[0] : slots[-1] + 1] = [True] * len(slots)
    return quiet


def _telling_silences(counts: Sequence[float], expected: list[float], least: float = _TELLING) -> list[bool]:
    size = len(counts)
    is_quiet = [
        count <= _QUIET * wanted or not wanted for count, wanted in zip(counts, expected, strict=True)
    ]
    silences = [False] * size
    for stretch in _stretches(is_quiet):
        if sum(expected[slot] for slot in _slots_in(stretch, size)) >= least:
            for slot in _slots_in(stretch, size):
                silences[slot] = True
    # A stray start or two does not open a night or a weekend.
    for stretch in _stretches([not each for each in silences]) if any(silences) else ():
        slots = list(_slots_in(stretch, size))
        if sum(counts[slot] for slot in slots) <= max(2, sum(counts) / 200):
            for slot in slots:
                silences[slot] = True
    return silences


def _without_winding_down(quiet: list[bool], visits: Sequence[Visit], week: Week) -> list[bool]:
    """Little starts at the end of a day when little is left. It is still open while what is left moves."""
    starts = daily(week.counts(visit.start or 0 for visit in visits))
    ends = daily(week.counts(visit.end - 2 * INSTANT for visit in visits if visit.end))
    waits = zip(
        *(
            week.slots_of(times)
            for times in zip(*((each.ready, each.start or 0) for each in visits), strict=True)
        ),
        strict=True,
    )
    long_waits = [(ready, start) for ready, start in waits if start - ready >= _SHORTEST_CLOSURE]
    quiet = quiet.copy()
    for first, length in _stretches(quiet):
        shortest = min(length, SLOTS_IN_A_DAY // 2)
        left_waiting = sum(
            ready + (first - ready) % SLOTS_IN_A_DAY + shortest <= start for ready, start in long_waits
        )
        for slot in _slots_in((first, length // 3 if length >= _SHORT_CLOSURE else 0)):
            started, ended = starts[slot % SLOTS_IN_A_DAY], ends[slot % SLOTS_IN_A_DAY]
            if (
                started + ended < _FEWEST_HELD_UP
                or started < _STILL_MOVING * left_waiting
                or (slot - first) % SLOTS > _SHORT_CLOSURE
            ):
                break
            quiet[slot] = False
    return quiet


def _with_evidence(quiet: list[bool], visits: Sequence[Visit], week: Week) -> list[bool]:
    """A quiet stretch is a closure from the earliest point in it at which work is held up until its end.

    So a clinic that stays until the last patient has been seen has an opening time and no closing time.
    Stretches at the same time on different days share their evidence.
    """
    stretches = [stretch for stretch in _stretches(quiet) if stretch[1] >= _SHORTEST_CLOSURE]
    held_up: dict[int, list[int]] = {(start + length) % SLOTS_IN_A_DAY: [] for start, length in stretches}
    worked_through, ends = Counter[int](), [(start + length) % SLOTS for start, length in stretches]
    ready = week.slots_of(visit.ready for visit in visits)
    started = week.slots_of(visit.start or 0 for visit in visits)
    ended = week.slots_of((visit.start or 0) if visit.end is None else visit.end for visit in visits)
    for first, start, last in zip(ready, started, ended, strict=True):
        for (_, length), end in zip(stretches, ends, strict=True) if last > first else ():
            opening = first + (end - first - 1) % SLOTS + 1
            if opening <= start or (opening <= last and start <= opening - length):
                held_up[end % SLOTS_IN_A_DAY].append(opening - first)
                worked_through[end % SLOTS_IN_A_DAY] += opening > start
    is_open = [True] * SLOTS
    for (start, length), end in zip(stretches, ends, strict=True):
        waits = sorted(held_up[end % SLOTS_IN_A_DAY])
        # Nothing starts during a long job either, and that is no lunch break.
        is_busy = length < _SHORT_CLOSURE and 2 * worked_through[end % SLOTS_IN_A_DAY] > len(waits)
        if len(waits) >= _FEWEST_HELD_UP and not is_busy:
            closed = min(length, waits[-1 - len(waits) // 50])
            if closed >= SLOTS_IN_A_DAY // 2 or 2 * closed > length:
                closed = length if waits[-_FEWEST_HELD_UP] >= min(length, SLOTS_IN_A_DAY // 2) else closed
            for slot in _slots_in((start + length - closed, closed)):
                is_open[slot] = False
    return is_open
