"""The station and the level that stand for each facility in the log."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

from simreel.portable.trace.journal import Facility
from simreel.portable.trace.reading.roles import Roles
from simreel.portable.trace.recorder import Recorder
from simreel.portable.trace.records_to_events import Action
from simreel.portable.trace.steps import Place


class Station:
    """A station of the log, with its actions, and its servers as they change."""

    def __init__(self, log: Recorder, place: Place, size: float | None, unit: float) -> None:
        self.place = place
        self.queue = log.action("queue", place)
        self.serve = log.action("serve", place)
        self.hold = log.action("hold", place)
        self.finish = log.action("finish", place)
        self.renege = log.action("renege", place)
        self.interrupt = log.action("interrupt", place)
        self.balk = log.action("balk", place)
        self._set_servers = log.action("capacity", place)
        self._records = log.records
        self.size = size
        """Its capacity, if its servers are known."""
        self.unit = unit
        """How much of that capacity one item takes."""
        self.taken_away: float = 0
        self.visits = defaultdict[str, int](int)
        """How many visits each kind of item has made."""
        self.has_queue = size != math.inf
        self._servers = self._count()
        place.servers = "unlimited" if size == math.inf else self._servers

    def note_servers(self, t: float) -> bool:
        """Record its servers if they have changed, and return whether they have."""
        if self._count() == self._servers:
            return False
        self._servers = self._count()
        self._records.append((t, self._servers, self._set_servers))
        return True

    def _count(self) -> int | None:
        if self.size is None or self.size == math.inf:
            return None
        free = max(0, self.size - self.taken_away)
        # SimPy gives a server while fewer than its capacity are busy, so a fraction counts as one more.
        return math.ceil(free) if self.unit == 1 else math.floor(free / self.unit + 1e-9)


@dataclass
class Places:
    """What the log has for each facility."""

    stations: dict[Facility, Station] = field(default_factory=dict)
    levels: dict[Facility, Action] = field(default_factory=dict)

    def add(self, log: Recorder, facility: Facility, label: str, roles: Roles) -> None:
        """Declare a facility's station, its level, or both."""
        role = roles.of[facility]
        size, unit = _size(facility, roles)
        if role != "level":
            place = log.place("station", facility.number)
            place.label = label
            self.stations[facility] = Station(log, place, size, unit)
        has_level = role in ("level", "counter") or (role == "pool" and size is None)
        has_level |= role == "buffer" and facility.kind == "container"
        # An endless supply has no level to show.
        if has_level and facility.first_level < math.inf:
            place = log.place("level", facility.number)
            place.label = label if role == "level" else f"{label} level"
            place.capacity = float(facility.capacity) if facility.capacity < math.inf else None
            self.levels[facility] = log.action("level", place)


def _size(facility: Facility, roles: Roles) -> tuple[float | None, float]:
    """Return a station's first capacity, and how much of it an item takes. If that varies, it has none."""
    role, pool = roles.of[facility], roles.pools.get(facility)
    if role == "buffer":
        return roles.servers_at(facility), 1
    amounts = {claim.amount for claim in pool.taken} if pool else facility.amounts or {1}
    if role not in ("resource", "pool") or len(amounts) > 1:
        return None, 1
    [unit] = amounts
    if pool is None:
        return facility.capacity, unit
    if pool.takes_by_putting:
        return facility.capacity - facility.first_level, unit
    at_first = sum(claim.amount for claim in pool.supplies if claim.done_at == facility.created_at)
    return at_first + (facility.first_level if facility.kind == "container" else 0), unit
