"""Finding who balked. A script never says so: it only looks at a queue, and then does not join it.

A place in the code that looks is taken for a decision if some go on from it to join and others do not, and
those who do not saw the longer queues. Where chance has a say too, a queue that is nearly always long may
hide that. It is then enough that none left at the shortest queue, and that the code decides by what it saw.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from math import sqrt
from statistics import fmean, pvariance
from typing import Literal, NamedTuple

from simreel.portable.trace import journal as entry
from simreel.portable.trace.journal import Actor, Facility, Journal, Look, Site
from simreel.portable.trace.reading.branches import decides_on_joining
from simreel.portable.trace.reading.roles import Roles

_Outcome = Literal["joins", "starts", "puts", "ends", "moves on", "goes on", "other"]
"""What an actor does next in the instant of its looks. A worker moves on to its next item, and one that goes
on does nothing.
"""


class Balk(NamedTuple):
    """Where an item balked."""

    station: Facility
    source: str
    """The kind of item, for one that no process stood for."""


@dataclass
class Balks:
    """Every balk in a journal."""

    of_actors: dict[Actor, tuple[Facility, Site]] = field(default_factory=dict)
    """The actors that balked as they ended, with the place in the code where they looked."""
    never_started: dict[int, Balk] = field(default_factory=dict)
    """By the index of its entry, each look after which a source did not start an item."""
    dropped: dict[int, Facility] = field(default_factory=dict)
    """Likewise, each look after which a worker did not pass its item on."""


@dataclass
class _Glance:
    """An actor's looks in one instant, and what it did next."""

    t: float
    index: int
    looks: dict[tuple[object, Facility], Look] = field(default_factory=dict)
    outcome: _Outcome = "goes on"
    source: str = ""


class _Sight(NamedTuple):
    """The shortest queue that one place in the code saw in a glance."""

    crowding: float
    station: Facility
    glance: _Glance


def find_balks(journal: Journal, roles: Roles) -> Balks:
    """Return the balks."""
    balks = Balks()
    if not journal.has_looks:
        return balks
    sights = defaultdict[Site, list[_Sight]](list)
    for glance in _glances(journal, roles):
        shortest: dict[Site, _Sight] = {}
        for look in glance.looks.values():
            crowding = _crowding(look, roles)
            if look.site not in shortest or crowding < shortest[look.site].crowding:
                shortest[look.site] = _Sight(crowding, look.facility, glance)
        for site, sight in shortest.items():
            sights[site].append(sight)
    for site, at_site in sights.items():
        _judge(site, at_site, roles, balks)
    return balks


def _glances(journal: Journal, roles: Roles) -> list[_Glance]:
    glances = []
    latest: dict[Actor | None, _Glance] = {}
    item_kinds = {actor.kind for actor in journal.actors if actor.is_item}
    for index, (t, kind, subject) in enumerate(journal.entries):
        if kind == entry.LOOK and roles.of.get(subject.facility, "level") != "level":
            glance, key = latest.get(subject.actor), (subject.site, subject.facility)
            if glance is None or glance.t != t or key in glance.looks:
                glance = latest[subject.actor] = _Glance(t, index)
                glances.append(glance)
            glance.looks[key] = subject
        elif kind in (entry.REQUEST, entry.GET, entry.PUT) and subject.actor in latest:
            if roles.of[subject.facility] == "level":
                continue
            if (glance := latest.pop(subject.actor)).t == t:
                glance.outcome = _outcome_of_claim(subject, glance, roles)
                glance.source = subject.passenger.kind if subject.passenger else subject.actor.kind
        elif kind == entry.SPAWN and subject.parent in latest and subject.kind in item_kinds:
            if (glance := latest.pop(subject.parent)).t == t:
                glance.outcome, glance.source = "starts", subject.kind
        elif kind == entry.END and subject in latest and latest[subject].t == t:
            latest.pop(subject).outcome = "ends"
    return glances


def _outcome_of_claim(claim: entry.Claim, glance: _Glance, roles: Roles) -> _Outcome:
    facility = claim.facility
    is_buffer = roles.of[facility] in ("buffer", "waiting place")
    if is_buffer and not claim.is_put:
        return "moves on"
    if not any(looked_at is facility for _, looked_at in glance.looks):
        return "other"
    if is_buffer:
        return "joins" if claim.actor and claim.actor.is_item else "puts"
    pool = roles.pools.get(facility)
    return "joins" if claim.is_put == bool(pool and pool.takes_by_putting) else "other"


def _crowding(look: Look, roles: Roles) -> float:
    pool = roles.pools.get(look.facility)
    is_stock = roles.of[look.facility] == "counter" or (pool and not pool.takes_by_putting)
    return look.waiting - look.content if is_stock else look.waiting + look.content


def _judge(site: Site, sights: list[_Sight], roles: Roles, balks: Balks) -> None:
    """Add the balks at one place in the code, if it is a decision."""
    joiners = [sight for sight in sights if sight.glance.outcome in ("joins", "starts", "puts")]
    if not joiners:
        return
    [(way_in, _)] = Counter(sight.glance.outcome for sight in joiners).most_common(1)
    looker = _actor(joiners[0])
    is_worker = any(looker in crew for crew in roles.workers.values())
    is_item = way_in == "joins" or looker.is_item or len({_actor(sight) for sight in joiners[:3]}) > 2
    ways_out = ("moves on",) if is_worker else ("ends",) if is_item else ("goes on", "ends")
    leavers = [sight for sight in sights if sight.glance.outcome in ways_out]
    if not leavers:
        return
    left_at, joined_at = [sight.crowding for sight in leavers], [sight.crowding for sight in joiners]
    if not (_saw_more(left_at, joined_at) or (min(left_at) > min(joined_at) and decides_on_joining(site))):
        return
    [(source, _)] = Counter(sight.glance.source for sight in joiners).most_common(1)
    for sight in leavers:
        if is_worker:
            balks.dropped.setdefault(sight.glance.index, sight.station)
        elif way_in == "joins" or looker.is_item:
            balks.of_actors.setdefault(_actor(sight), (sight.station, site))
        else:
            balks.never_started.setdefault(sight.glance.index, Balk(sight.station, source))


def _actor(sight: _Sight) -> Actor:
    return next(iter(sight.glance.looks.values())).actor


def _saw_more(leavers: list[float], joiners: list[float]) -> bool:
    """Return whether those who left saw the longer queues: always, or else by more than chance allows."""
    difference = fmean(leavers) - fmean(joiners)
    error = sqrt(pvariance([*leavers, *joiners]) * (1 / len(leavers) + 1 / len(joiners)))
    return difference > 0 and (min(leavers) >= max(joiners) or difference > 3 * error)
