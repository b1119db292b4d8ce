"""A log as a list of cases, each with its visits to stations."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from math import inf

from simreel.log import Log
from simreel.log.happenings import Happening, happenings
from simreel.portable.wording import SECONDS

INSTANT = 1e-5
"""Two times that are this close are one, since a log rounds them."""
_USUAL_RESOLUTIONS = (86400, 3600, 900, 300, 60, 1)
"""In seconds."""


@dataclass(eq=False, slots=True)
class Visit:
    """One stretch of work on a case. One that has an end and no start was given up."""

    station: str
    queued: float | None
    start: float | None = None
    end: float | None = None
    staff: str | None = None
    ready: float = 0
    """When all that it follows had ended. `parallel.set_ready_times` works that out."""
    kept_until: float | None = None
    """When its server was freed, if the case kept that while it went on to other stations."""

    @property
    def first_time(self) -> float:
        """When the log first mentions it."""
        return self.queued if self.queued is not None else self.start or 0

    @property
    def last_time(self) -> float:
        """When it ended, which is infinite if it has not."""
        return inf if self.end is None else self.end

    @property
    def freed_at(self) -> float:
        """When its server was free again."""
        return self.last_time if self.kept_until is None else self.kept_until

    @property
    def was_given_up(self) -> bool:
        """Whether the case left the queue unserved."""
        return self.start is None and self.end is not None


@dataclass(eq=False, slots=True)
class Case:
    """One item of a log. It has no departure if it is unfinished."""

    source: str
    arrival: float
    visits: list[Visit] = field(default_factory=list)
    departure: float | None = None
    exit: str = ""
    is_lost: bool = False
    balked_at: str | None = None
    """The station that had no room for it, if it left for that reason."""
    was_under_way: bool = False
    """Whether it had begun before the log did."""


@dataclass
class History:
    """All that happened from time 0 to `end`."""

    cases: list[Case]
    end: float
    time_unit: str
    labels: dict[str, str]
    """The display text of each place, by its name."""

    @property
    def hour(self) -> float:
        """The length of an hour, in its unit."""
        return SECONDS["h"] / SECONDS[self.time_unit]

    def visits(self) -> Iterator[Visit]:
        """Yield every visit of every case."""
        return (visit for case in self.cases for visit in case.visits)

    def by_station(self) -> dict[str, list[Visit]]:
        """Return the visits to each station, in the order in which the cases first came to them."""
        found = defaultdict[str, list[Visit]](list)
        for visit in self.visits():
            found[visit.station].append(visit)
        return dict(found)

    def until(self, end: float) -> "History":
        """Return a copy of what a log would have shown, had it ended then."""

        def if_past(time: float | None) -> float | None:
            return time if time is not None and time <= end else None

        def cut_short(case: Case) -> Case:
            visits = [
                Visit(visit.station, visit.queued, if_past(visit.start), if_past(visit.end), visit.staff)
                for visit in case.visits
                if visit.first_time <= end
            ]
            return replace(case, visits=visits, departure=if_past(case.departure))

        cases = [cut_short(case) for case in self.cases if case.arrival <= end]
        return History(cases, end, self.time_unit, dict(self.labels))

    def resolution(self) -> float:
        """Return the step to which nearly all its times are rounded, or 0 if they are finer than a second."""
        unit = SECONDS[self.time_unit]
        times = [visit.end * unit for case in self.cases[:2000] for visit in case.visits if visit.end]
        for step in _USUAL_RESOLUTIONS:
            rounded = sum(abs((time / step + 0.5) % 1 - 0.5) * step <= INSTANT * unit for time in times)
            if INSTANT * unit < step / 10 and rounded >= 0.99 * len(times):
                return step / unit
        return 0


def history_of(log: Log) -> History:
    """Return the cases of any log. Work that was suspended and resumed is two visits, and a gap is none."""
    reader = _Reader(log)
    for happening in happenings(log):
        reader.take(happening)
    cases = list(reader.cases.values())
    gaps = set(filter(log.catalog.is_gap, log.catalog.stations))
    for case in cases:
        case.visits = [
            each for each in case.visits if each.station not in gaps and each not in reader.never_resumed
        ]
    catalog = log.catalog
    labels = {
        name: catalog.default_labels[name] for name in (*catalog.sources, *catalog.stations, *catalog.exits)
    }
    return History(cases, log.stats.end, catalog.time_unit, labels)


class _Reader:
    def __init__(self, log: Log) -> None:
        catalog = log.catalog
        self.cases: dict[int, Case] = {}
        self.never_resumed: set[Visit] = set()
        self._suspended: set[Visit] = set()
        self._staff: list[str] = log.header["model"].get("staff", []) if catalog.is_recorded else []
        self._needs = {
            name: [catalog.places[index].name for index in station.needs if index not in station.seizes]
            for name, station in catalog.stations.items()
        }
        self._at_work = Counter[str]()
        self._unit_of_batch: dict[int, str] = {}
        self._waiting: dict[tuple[int, int | None, str], deque[Visit]] = {}
        self._serving: dict[tuple[int, int | None, str], deque[Visit]] = {}

    def take(self, happening: Happening) -> None:
        item, t, what, place = happening.item, happening.t, happening.what, happening.place
        if what == "arrive":
            self.cases[item] = Case(place, t)
            return
        case, key = self.cases[item], (item, happening.copy, place)
        if what == "schedule":
            self._join_queue(case, key, t)
        elif what in ("start", "return"):
            visit = _take_first(self._waiting, key)
            if visit is None:
                case.visits.append(visit := Visit(place, None))
            visit.start, visit.staff = t, self._who_does(happening)
            self._serving.setdefault(key, deque()).append(visit)
        elif what in ("complete", "abort", "displace", "displace paused"):
            self._end_service(case, key, t, is_suspended=what.startswith("displace"))
        elif what == "withdraw" and (visit := _take_first(self._waiting, key)):
            visit.end = t
            if visit in self._suspended:
                self.never_resumed.add(visit)
        elif what in ("depart", "finish"):
            if what == "depart":
                case.exit, case.balked_at = place, happening.balked_at
            if not happening.copy:
                case.departure, case.is_lost = t, happening.is_lost

    def _join_queue(self, case: Case, key: tuple[int, int | None, str], t: float) -> Visit:
        case.visits.append(visit := Visit(key[-1], t))
        self._waiting.setdefault(key, deque()).append(visit)
        return visit

    def _end_service(
        self, case: Case, key: tuple[int, int | None, str], t: float, is_suspended: bool
    ) -> None:
        if visit := _take_first(self._serving, key):
            visit.end = t
            if visit.staff and not self._staff:
                self._at_work[visit.staff] -= 1
            if is_suspended:
                self._suspended.add(self._join_queue(case, key, t))
        elif visit := _take_first(self._waiting, key):
            self.never_resumed.add(visit)

    def _who_does(self, start: Happening) -> str | None:
        """An engine's log names a resource and no person, so the work goes to its first free unit."""
        if start.staff:
            return self._staff[start.staff - 1] if start.staff <= len(self._staff) else f"{start.staff}"
        resource = next((name for name in self._needs[start.place] if name in start.resources), None)
        if resource is None:
            return None
        free_units = (name for number in count(1) if not self._at_work[name := f"{resource} {number}"])
        unit = self._unit_of_batch.get(start.batch or 0) or next(free_units)
        if start.batch:
            self._unit_of_batch[start.batch] = unit
        self._at_work[unit] += 1
        return unit


def _take_first(
    lines: dict[tuple[int, int | None, str], deque[Visit]], key: tuple[int, int | None, str]
) -> Visit | None:
    if key not in lines:
        return None
    return lines[key].popleft() if len(lines[key]) > 1 else lines.pop(key)[0]
