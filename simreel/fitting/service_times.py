"""How long a station's jobs kept a server, without the time off shift."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from simreel.fitting.history import Visit
from simreel.fitting.hours import Hours
from simreel.fitting.jobs import Job

_MOSTLY_WITHIN_A_DAY = 0.7
_HOURS_IN_A_NIGHT = 16


class ServiceTimes(NamedTuple):
    """What some finished jobs show."""

    spells: list[tuple[float, float]]
    """The start and the length of each."""
    leaves_out_hours: bool
    lay_idle: dict[Visit, float]
    """For how long each of some was left through a holiday or its owner's days off, beyond one night."""


def service_times(jobs: Sequence[Job], hours: Hours, hour: float) -> ServiceTimes:
    """Return how long some finished jobs took."""
    spans = {job: (job.start + (job.changeover or 0), job.visits[0].last_time) for job in jobs}
    off = {job: hours.time_off(*span) for job, span in spans.items()}
    # What ends in the night, as a machine's run may, has not stopped for it.
    ended_at_night = sum(
        hours.is_closed_at(end - hour) and hours.is_closed_at(end) for _, end in spans.values()
    )
    stops = hours.pauses or sum(map(bool, off.values())) > ended_at_night
    lengths = {job: end - start - off[job] * stops for job, (start, end) in spans.items()}
    unbroken = [length for job, length in lengths.items() if not off[job]]
    longest = 1.5 * max(unbroken) if stops and len(unbroken) > _MOSTLY_WITHIN_A_DAY * len(jobs) else inf
    lay_idle = {
        visit: length - longest + max(0, off[job] - _HOURS_IN_A_NIGHT * hour)
        for job, length in lengths.items()
        if length > longest
        for visit in job.visits
    }
    spells = [(job.start, min(length, longest)) for job, length in lengths.items()]
    return ServiceTimes(spells, stops and any(off.values()), lay_idle)
