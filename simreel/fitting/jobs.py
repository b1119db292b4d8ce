"""A pool's work as its servers see it: one job at a time each, although a job may be a batch of cases."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate

from simreel.fitting.history import INSTANT, Visit
from simreel.fitting.hours import Hours
from simreel.fitting.samples import mean, quantile

_BATCHED_SHARE = 0.3
_PROMPT_SHARE = 0.6
_FEWEST = 10
_LONG_CHANGEOVER = 0.1
"""Of a usual job's length."""


@dataclass(eq=False, slots=True)
class Job:
    """One use of a server."""

    visits: list[Visit]
    ready: float
    start: float
    end: float
    busy: int = 0
    """How many of the pool's servers were in use once it had started."""
    is_handover: bool = False
    """Whether it started as another ended, and may have been waiting for that."""

    changeover: float | None = None
    """If its pool takes long between jobs, how much of that came just before its own start."""
    followed_another: bool = False
    """Whether it was waiting when its server's last job ended."""

    @property
    def station(self) -> str:
        """Where it was done."""
        return self.visits[0].station


def is_batched(visits: Sequence[Visit], resolution: float) -> bool:
    """Return whether a station's cases often start and end together, and not merely by rounding."""
    lasting = [visit for visit in visits if visit.start is not None and (visit.end or 0) > visit.start]
    if resolution > 0.1 * mean([(visit.end or 0) - (visit.start or 0) for visit in lasting]):
        return False
    sizes = Counter((visit.start, visit.end, visit.staff) for visit in lasting)
    has_waits = any((visit.start or 0) > visit.ready + INSTANT for visit in lasting)
    return has_waits and sum(size for size in sizes.values() if size > 1) > _BATCHED_SHARE * len(lasting)


def jobs_of(
    visits: Sequence[Visit], batched: Collection[str], hours: Hours, unseen_waits: Collection[str]
) -> list[Job]:
    """Return a pool's jobs in order of their starts.

    `unseen_waits` are the stations at which the log does not show a case until it starts.
    """
    together = defaultdict[object, list[Visit]](list)
    for visit in visits:
        together[
            (visit.station, visit.start, visit.end, visit.staff) if visit.station in batched else visit
        ].append(visit)
    jobs = [
        Job(own, min(visit.ready for visit in own), own[0].start or 0, own[0].freed_at)
        for own in together.values()
    ]
    jobs.sort(key=lambda job: job.start)
    _count_busy(jobs, unseen_waits)
    if _take_in_changeovers(jobs, hours):
        jobs.sort(key=lambda job: job.start)
        _count_busy(jobs, unseen_waits)
    return jobs


def _count_busy(jobs: list[Job], unseen_waits: Collection[str]) -> None:
    lasting = [job for job in jobs if job.end > job.start + INSTANT]
    starts, ends = [job.start for job in lasting], sorted(job.end for job in lasting)
    for job in jobs:
        ended = bisect_right(ends, job.start + INSTANT)
        job.busy = max(1, bisect_right(starts, job.start + INSTANT) - ended)
        has_waited = job.start > job.ready + INSTANT or job.station in unseen_waits
        job.is_handover = has_waited and ended > 0 and ends[ended - 1] >= job.start - INSTANT


def _take_in_changeovers(jobs: list[Job], hours: Hours) -> bool:
    """Start each queued job when its server's last one ended, and return whether any was moved.

    People take a moment between one case and the next. Left as it is, that moment would show a free server,
    and the whole wait before it would pass for a delay.
    """
    usual_length = quantile((job.end - job.start for job in jobs), 0.6)
    prompt = _prompt_stations(jobs, hours, usual_length / 2)
    gaps = _gaps_before(jobs, prompt, hours, usual_length / 2)
    longest = min(2 * usual_length, 5 * quantile(gaps.values(), 0.5))
    if longest > usual_length / 2:
        gaps = _gaps_before(jobs, prompt, hours, longest)
    is_long = len(gaps) >= _FEWEST and quantile(gaps.values(), 0.5) > _LONG_CHANGEOVER * usual_length
    for job in jobs:
        gap, job.followed_another = gaps.get(job, 0), job in gaps
        if is_long and job.station in prompt:
            # One that came during a changeover waited only for the rest of it.
            wait = job.start - job.ready
            gap = job.changeover = wait if job not in gaps and wait <= longest else gap
        job.start -= gap
    return is_long or any(gaps.values())


def _gaps_before(
    jobs: list[Job], stations: Collection[str], hours: Hours, longest: float
) -> dict[Job, float]:
    """Return the time since its server's last job ended, for each job here that was waiting then."""
    unclaimed = defaultdict[str | None, list[float]](list)
    for job in sorted(jobs, key=lambda job: job.end):
        unclaimed[job.visits[0].staff].append(job.end)
    next_unclaimed, gaps = Counter[str | None](), {}
    for job in jobs:
        staff = job.visits[0].staff
        ends, earliest = unclaimed[staff], max(job.ready + INSTANT, job.start - longest)
        # An end that meets this start exactly is the one that it followed.
        index = bisect_left(ends, job.start - INSTANT, next_unclaimed[staff])
        if index == len(ends) or ends[index] > job.start + INSTANT:
            index = bisect_left(ends, earliest, next_unclaimed[staff])
        if index < len(ends) and ends[index] <= job.start + INSTANT:
            next_unclaimed[staff] = index + 1
            if job.station in stations and ends[index] >= earliest and not hours.is_closed_at(ends[index]):
                gaps[job] = max(0, job.start - ends[index])
    return gaps


def _prompt_stations(jobs: list[Job], hours: Hours, within: float) -> set[str]:
    """Return the stations at which a case that finds no queue and a free server usually starts soon."""
    starts, ends = [job.start for job in jobs], sorted(job.end for job in jobs)
    most = quantile((job.busy for job in jobs), 0.9)
    by_station = defaultdict[str, list[Job]](list)
    for job in sorted(jobs, key=lambda job: job.ready):
        by_station[job.station].append(job)
    prompt = set()
    for station, own in by_station.items():
        queue_empty_from = accumulate((job.start for job in own), max, initial=0.0)
        unhindered = [
            job.start - job.ready <= within
            for job, empty_from in zip(own, queue_empty_from, strict=False)
            if empty_from <= job.ready
            and bisect_left(starts, job.ready) - bisect_right(ends, job.ready) < most
            and not hours.is_closed_at(job.ready)
        ]
        if len(unhindered) >= _FEWEST and mean(unhindered) >= _PROMPT_SHARE:
            prompt.add(station)
    return prompt
