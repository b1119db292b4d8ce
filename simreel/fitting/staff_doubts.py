"""Ways of working that a log shows, and that a pool of interchangeable servers cannot stand for."""

from collections.abc import Iterator, Sequence
from math import inf

from simreel.fitting.findings import Findings
from simreel.fitting.history import INSTANT
from simreel.fitting.jobs import Job
from simreel.fitting.model_text import ModelText
from simreel.fitting.routes import Node
from simreel.fitting.samples import mean
from simreel.portable.errors import Problem

_OFTEN, _NEARLY_ALWAYS = 0.2, 0.9


def staff_doubts(found: Findings, text: ModelText) -> Iterator[Problem]:
    """Yield a warning for each pool that juggles cases, and each station at which cases have owners."""
    labels = found.history.labels
    for pool, name in text.params.items():
        jobs = found.pools[pool].jobs
        if pool.staff and _juggled_share(jobs, found.resolution) > _OFTEN:
            message = (
                f"the staff of `{labels[pool.stations[0]]}` often have several cases in hand at once, so "
                f"`{name}` counts cases and not people, and the model cannot say what more people would do"
            )
            yield Problem("unreliable", message, value=name)
    for name in text.stations:
        if Node("station", name) in found.delays and _stays_with_its_owner(found, name):
            message = (
                f"at `{labels[name]}` a case goes back to the person who had it before, which a model cannot "
                "express. The wait for that person passes for delay, so it understates what staff would do"
            )
            yield Problem("unreliable", message, value=name)


def _juggled_share(jobs: Sequence[Job], resolution: float) -> float:
    """Return the share of some jobs that someone started while well short of the end of another."""
    busy_until: dict[str | None, float] = {}
    juggled = 0
    for job in jobs:
        staff, is_finished = job.visits[0].staff, job.end < inf
        juggled += bool(staff) and busy_until.get(staff, 0) > (job.start + job.end) / 2 + resolution
        busy_until[staff] = max(busy_until.get(staff, 0), job.end if is_finished else 0)
    return juggled / len(jobs)


def _stays_with_its_owner(found: Findings, station: str) -> bool:
    """Return whether its cases often wait for someone who has had them before to finish another."""
    pools = found.stations[station].pools
    if sum(len(pool.staff) for pool in pools) < 2:
        return False
    visits = [
        visit.staff in {earlier.staff for earlier in case.visits[:index]}
        for case in found.history.cases
        for index, visit in enumerate(case.visits)
        if visit.station == station and visit.staff and index
    ]
    ends = {(visit.staff, visit.end) for pool in pools for visit in pool.visits}
    waited = [
        each
        for pool in pools
        for each in pool.visits
        if each.station == station and (each.start or 0) > each.ready + INSTANT
    ]
    return (
        mean(visits) > _NEARLY_ALWAYS and mean([(each.staff, each.start) in ends for each in waited]) > _OFTEN
    )
