"""All that a history says of its process, before any of it is written as a model."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf

from simreel.fitting.absences import Absences, find_absences
from simreel.fitting.delays import Bounds, FreeTime, likely_delays
from simreel.fitting.dispatch import takes_the_shortest
from simreel.fitting.distributions import Distribution, choose
from simreel.fitting.file_ends import fair_lengths
from simreel.fitting.history import INSTANT, Case, History, Visit
from simreel.fitting.hours import Hours, find_hours
from simreel.fitting.jobs import Job, is_batched, jobs_of
from simreel.fitting.keeping import release_of, split_kept_visits
from simreel.fitting.parallel import find_branches
from simreel.fitting.pools import Pool, find_pools
from simreel.fitting.queue_rules import Batch, find_batch, find_patience, find_queue_limit
from simreel.fitting.routes import Node, Routes
from simreel.fitting.samples import mean
from simreel.fitting.service_times import service_times
from simreel.fitting.staffing import Staffing, find_staffing
from simreel.fitting.week import SLOTS, Week, has_cycles

_WORTH_A_STATION = 0.005
"""The share of all the cases' time below which a delay is left out."""


@dataclass
class PoolFindings:
    """A pool's jobs, hours and size."""

    jobs: list[Job]
    hours: Hours
    staffing: Staffing
    is_stated: bool
    """Whether the log itself gives its size."""
    changeover: Distribution | None
    """The time that a server takes after each job, if that is long."""
    absences: Absences | None


@dataclass
class Delay:
    """A wait before a station or an exit that no queue explains."""

    length: Distribution
    origins: set[Node]
    """The places from which cases meet it."""
    total: float


@dataclass
class StationFindings:
    """How a station serves. One with no pool is unlimited."""

    pools: list[Pool]
    service: Distribution
    patience: Distribution | None = None
    batch: Batch | None = None


@dataclass
class Findings:
    """Making it changes the history, whose visits it splits and times."""

    history: History
    week: Week
    stated_servers: Mapping[str, float]
    hides_first_waits: bool
    """Whether the log shows a case only from its first start."""
    pools: dict[Pool, PoolFindings] = field(default_factory=dict)
    """Those that limit their stations."""
    stations: dict[str, StationFindings] = field(default_factory=dict)
    delays: dict[Node, Delay] = field(default_factory=dict)
    shortest: dict[Node, list[str]] = field(default_factory=dict)
    """The stations of which cases take the emptiest, by the place that they come from."""
    total_wait: float = 0

    def __post_init__(self) -> None:
        history = self.history
        self.resolution = history.resolution()
        self.keepers = split_kept_visits(history)
        process, self.tangles = find_branches(history)
        self._visits = history.by_station()
        self.queue_limits = self._queue_limits()
        """Each with the exit by which those leave who find it full."""
        self.routes = Routes(history, process, self.queue_limits)
        self._batched = {name for name, own in self._visits.items() if is_batched(own, self.resolution)}
        releases = set(map(release_of, self.keepers))
        limited = {
            name: own
            for name, own in self._visits.items()
            if name not in releases and self.stated_servers.get(name) != inf
        }
        pools_at = find_pools(limited)
        pools = list(dict.fromkeys(pool for pools in pools_at.values() for pool in pools))
        self._has_calendar = has_cycles(history.end, self.week) and self.resolution <= self.week.hour
        work = [pool.visits for pool in pools]
        hours = find_hours(work, history.end, self.week) if self._has_calendar else [Hours()] * len(pools)
        for pool, own_hours in zip(pools, hours, strict=True):
            self._add_pool(pool, own_hours)
        self._jobs = {
            visit: job for found in self.pools.values() for job in found.jobs for visit in job.visits
        }
        self._lay_idle: dict[Visit, float] = {}
        for name in self._visits:
            self._add_station(name, [pool for pool in pools_at.get(name, ()) if pool in self.pools])
        self._add_delays()
        self._add_shortest()

    def _queue_limits(self) -> dict[str, tuple[int, str]]:
        turned_away = defaultdict[str, list[Case]](list)
        for case in self.history.cases:
            if case.balked_at in self._visits and case.departure is not None:
                turned_away[case.balked_at].append(case)
        limits = {name: find_queue_limit(self._visits[name], cases) for name, cases in turned_away.items()}
        return {
            name: (limit, turned_away[name][0].exit) for name, limit in limits.items() if limit is not None
        }

    def _add_pool(self, pool: Pool, hours: Hours) -> None:
        first_stations = {case.visits[0].station for case in self.history.cases if case.visits}
        jobs = jobs_of(pool.visits, self._batched, hours, first_stations if self.hides_first_waits else ())
        staffing = find_staffing(jobs, hours, self.week, self._has_calendar)
        stated = self.stated_servers.get(pool.stations[0]) if len(pool.stations) == 1 else None
        # An import states the number of staff who work only there, and their shifts say more than that.
        is_stated = bool(stated) and stated != len(pool.staff)
        if stated and is_stated:
            staffing = Staffing([int(stated) * hours.is_open[slot] for slot in range(SLOTS)], True)
        takes_time = any(job.end > job.start + INSTANT for job in jobs)
        is_needed = pool.stations[0] in (*self._batched, *self.keepers, *self.queue_limits)
        if is_needed or (takes_time and (pool.staff or hours.closures or staffing.was_seen_full)):
            gaps = [job.changeover for job in jobs if job.changeover is not None and job.followed_another]
            changeover = choose(gaps, "gaps between jobs", self.resolution) if gaps else None
            absences = find_absences(jobs, staffing.size, self.week) if self._has_calendar else None
            self.pools[pool] = PoolFindings(jobs, hours, staffing, is_stated, changeover, absences)

    def _add_station(self, name: str, pools: list[Pool]) -> None:
        visits = self._visits[name]
        found = StationFindings(pools, self._service(visits, pools))
        if pools:
            found.patience = find_patience(visits, self.history.end)
        if pools and name in self._batched:
            found.batch = find_batch(
                list(dict.fromkeys(self._jobs[each] for each in visits if each in self._jobs))
            )
        self.stations[name] = found

    def _start_of(self, visit: Visit) -> float:
        """When a visit had a server, which may be a moment before its own start."""
        return self._jobs[visit].start if visit in self._jobs else visit.start or 0

    def _service(self, visits: list[Visit], pools: list[Pool]) -> Distribution:
        jobs = (self._jobs.get(visit) or Job([visit], visit.ready, visit.start or 0, 0) for visit in visits)
        finished = [
            job
            for job in dict.fromkeys(jobs)
            if job.visits[0].start is not None and job.visits[0].end is not None
        ]
        times = service_times(finished, self.pools[pools[0]].hours if pools else Hours(), self.week.hour)
        if not (pools and self.pools[pools[0]].absences):
            self._lay_idle |= times.lay_idle
        noun = "times, without the hours off shift" if times.leaves_out_hours else "times"
        return choose(fair_lengths(times.spells, self.history.end) or [0], noun, self.resolution)

    def _add_delays(self) -> None:
        end = self.history.end
        free_times = {
            pool: FreeTime(found.jobs, found.staffing.levels, found.hours, self.week, end)
            for pool, found in self.pools.items()
        }
        stated = {visit for case in self.history.cases for visit in _with_own_queue_times(case)}
        # The days for which unfinished work lay idle are no service, and count as delay before the next step.
        held_back = {
            later: self._lay_idle[visit]
            for case in self.history.cases
            for visit in case.visits
            if visit in self._lay_idle
            for later in case.visits
            if later.ready == visit.end
        }
        waits = self.routes.last_waits.copy()
        for name, station in self.stations.items():
            visits = [
                each for each in self._visits[name] if each.start is not None and each in self.routes.origins
            ]
            self.total_wait += sum(self._start_of(visit) - visit.ready for visit in visits)
            free = [free_times[pool] for pool in station.pools]
            by_origin = defaultdict[Node, list[Visit]](list)
            for visit in () if station.batch else visits:
                by_origin[self.routes.origins[visit]].append(visit)
            for origin, own in by_origin.items():
                lengths = likely_delays([self._bounds(visit, free, visit in stated) for visit in own])
                waits[Node("station", name)] += (
                    (origin, visit.ready, length + held_back.get(visit, 0))
                    for visit, length in zip(own, lengths, strict=True)
                )
        total_time = sum((case.departure or end) - case.arrival for case in self.history.cases)
        for node, before_it in waits.items():
            if sum(length for *_, length in before_it) > _WORTH_A_STATION * total_time:
                self.delays[node] = self._delay(before_it)

    def _add_shortest(self) -> None:
        moves = defaultdict[Node, list[Visit]](list)
        for visit, origin in self.routes.origins.items():
            if self.stations[visit.station].pools and Node("station", visit.station) not in self.delays:
                moves[origin].append(visit)
        for origin, own in moves.items():
            visits = {
                name: self._visits[name] for name, _ in Counter(move.station for move in own).most_common()
            }
            if len(visits) > 1 and takes_the_shortest(own, visits):
                self.shortest[origin] = list(visits)

    def _bounds(self, visit: Visit, free_times: list[FreeTime], has_queue_time: bool) -> Bounds:
        start = max(visit.ready, self._start_of(visit))
        last_free = max((each.last_free(visit.ready, start) for each in free_times), default=start)
        if has_queue_time and last_free <= visit.first_time:
            return Bounds(visit.first_time - visit.ready, visit.first_time - visit.ready)
        return Bounds(last_free - visit.ready, start - visit.ready)

    def _delay(self, waits: list[tuple[Node, float, float]]) -> Delay:
        """Each wait has the place that its case came from, its beginning and its length."""
        totals, counts = defaultdict[Node, float](float), Counter[Node]()
        for origin, _, length in waits:
            totals[origin] += length
            counts[origin] += 1
        usual = mean([length for *_, length in waits])
        origins = {origin for origin in counts if totals[origin] >= 0.1 * usual * counts[origin]}
        lengths = fair_lengths(
            [(began, length) for origin, began, length in waits if origin in origins], self.history.end
        )
        return Delay(choose(lengths, "waits", self.resolution), origins, sum(totals.values()))


def _with_own_queue_times(case: Case) -> list[Visit]:
    """Return the visits that joined their queues later than they were ready, and not as another ended."""
    ends = {visit.end for visit in case.visits}
    return [
        visit
        for visit in case.visits
        if visit.queued is not None
        and visit.queued > visit.ready + INSTANT
        and visit.queued not in ends
        and visit.queued != visit.start
    ]
