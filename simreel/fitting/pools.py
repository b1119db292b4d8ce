"""Pools of staff, from who does what."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import sqrt

from simreel.fitting.history import Visit

_ALIKE = 0.85
"""Two people are in one pool if their shares of the stations have this Bhattacharyya coefficient."""
_MOST_POOLS = 12
_FEWEST_VISITS = 10
"""Someone with fewer joins the nearest pool."""
_LEAST_SHARE = 0.1
"""Of a station's work, what a pool must do to count as serving there."""


@dataclass(eq=False)
class Pool:
    """People who do the same work, or else the servers of one station."""

    staff: list[str] = field(default_factory=list)
    visits: list[Visit] = field(default_factory=list)
    """All that it started."""
    stations: list[str] = field(default_factory=list)
    """Those that it serves in the model, the busiest first."""

    @property
    def role(self) -> str | None:
        """What its staff's names have before a number, as in `Clerk-07`, if that is the same for most."""
        stems = Counter(found[1] for name in self.staff if (found := re.fullmatch(r"(.*?\D)[\W_]*\d+", name)))
        [(stem, count)] = stems.most_common(1) or [("", 0)]
        stem = re.sub(r"[\W_]+$", "", stem)
        return stem if count >= 0.8 * len(self.staff) and len(stem) > 1 else None


def find_pools(visits: Mapping[str, Sequence[Visit]]) -> dict[str, list[Pool]]:
    """Return the pools that serve each station, the most specialised first.

    A station whose staff are not named has a pool of its own, with no staff.
    """
    started = {station: [each for each in own if each.start is not None] for station, own in visits.items()}
    staffed = {station for station, own in started.items() if _names_its_staff(own)}
    work = defaultdict[str, Counter[str]](Counter)
    for station in started:
        for visit in started[station] if station in staffed else ():
            if visit.staff:
                work[visit.staff][station] += 1
    pool_of = {person: pool for pool in _teams(work) for person in pool.staff}
    found: dict[str, list[Pool]] = {}
    for station, own in started.items():
        doers = Counter(pool_of[each.staff] for each in own if each.staff and station in staffed)
        ranked = [pool for pool, _ in doers.most_common()] or [Pool()]
        found[station] = ranked[:1] + [
            pool for pool in ranked[1:] if doers[pool] >= _LEAST_SHARE * doers.total()
        ]
        for visit in own:
            (pool_of[visit.staff] if visit.staff and doers else ranked[0]).visits.append(visit)
    for station in sorted(found, key=lambda station: -len(started[station])):
        for pool in found[station]:
            pool.stations.append(station)
    return {station: sorted(pools, key=lambda pool: len(pool.stations)) for station, pools in found.items()}


def _names_its_staff(visits: Sequence[Visit]) -> bool:
    """A column that names someone new in most rows has the customers, and not the staff."""
    names = [visit.staff for visit in visits if visit.staff]
    return 2 * len(names) > len(visits) and (len(names) < 30 or 2 * len(set(names)) < len(names))


def _teams(work: Mapping[str, Counter[str]]) -> list[Pool]:
    """Each person, the busiest first, joins the pool whose work is most like theirs or starts another."""
    people = sorted(work, key=lambda person: (-work[person].total(), person))
    needed = _ALIKE
    while True:
        teams: dict[Pool, Counter[str]] = {}
        for person in people:
            likeness = {pool: _likeness(work[person], done) for pool, done in teams.items()}
            nearest = max(likeness, key=likeness.__getitem__, default=None)
            least = needed if work[person].total() >= _FEWEST_VISITS else 0
            if nearest is None or likeness[nearest] <= least:
                teams[nearest := Pool()] = Counter()
            nearest.staff.append(person)
            teams[nearest].update(work[person])
        if len(teams) <= _MOST_POOLS or needed < 0.1:
            return list(teams)
        needed -= 0.1


def _likeness(one: Counter[str], other: Counter[str]) -> float:
    return sum(sqrt(count * other[station]) for station, count in one.items()) / sqrt(
        one.total() * other.total()
    )
