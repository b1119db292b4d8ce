"""Going through a journal, to say what each item did at resources. `store_moves` adds the rest."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from simreel.portable.errors import Problem
from simreel.portable.trace import journal as entry
from simreel.portable.trace.journal import Actor, Claim, Facility, Journal, Site
from simreel.portable.trace.reading.balking import Balk, Balks
from simreel.portable.trace.reading.branches import after_declining
from simreel.portable.trace.reading.roles import Roles
from simreel.portable.trace.reading.stations import Places, Station
from simreel.portable.trace.recorder import Recorder
from simreel.portable.trace.records_to_events import Action
from simreel.portable.trace.resource_names import labels, with_config_names, would_differ_in_first_tracer
from simreel.portable.wording import counted

Handler = Callable[[float, Any], None]


class Findings(NamedTuple):
    """What has been worked out from a whole journal, before it is read in order."""

    roles: Roles
    handoffs: set[Actor]
    balks: Balks
    booked_kinds: set[str]
    """The kinds of item that are started early, and wait for their time to arrive."""
    freeing_kinds: set[str]
    """The kinds of process that free a server which an item has left."""


class Item:
    """One item of the log. It leaves when nothing holds it: no process, no request and no store."""

    __slots__ = ("ending", "has_been_served", "holds", "kind", "let_go_at", "load", "number", "served_at")

    def __init__(self, kind: str, number: int, ending: Action) -> None:
        self.kind = kind
        self.number = number
        self.ending = ending
        self.holds = 0
        self.let_go_at: float = 0
        """When a hold on it last ended."""
        self.has_been_served = False
        self.load: Claim | None = None
        """The get by which a worker is serving it. Where several are, this is the latest."""
        self.served_at: float | None = None
        """When a worker finished with it, if its own process has done nothing since."""


class Reader:
    """Turns a journal's entries into records."""

    def __init__(self, journal: Journal, findings: Findings) -> None:
        self.journal = journal
        self.roles = roles = findings.roles
        self.balks = findings.balks
        self.log = Recorder()
        self.records = self.log.records
        self.places = Places()
        self.stations = self.places.stations
        self.assumptions = Counter[Problem]()
        self._handoffs = findings.handoffs
        self._booked_kinds = findings.booked_kinds
        self._freeing_kinds = findings.freeing_kinds
        self._after_declining: dict[Site, str | None] = {}
        self._arrivals: dict[str, Action] = {}
        self._leaving = self.log.action("exit", None)
        self._item_count = 0
        facilities = sorted(journal.facilities, key=lambda facility: facility.number)
        clues = [facility.clues for facility in facilities]
        has_other_stations = bool(set(roles.of.values()) - {"resource", "level"})
        self._differs(would_differ_in_first_tracer(clues) or has_other_stations)
        # A better name is no reason to change the hash of a log that the first tracer made rightly.
        if has_other_stations:
            clues = with_config_names(clues)
        self.labels = dict(zip(facilities, labels(clues), strict=True))

    def handlers(self) -> dict[int, Handler]:
        """Return the method that takes each kind of entry."""
        return {
            entry.FIRST_USE: self._declare,
            entry.CAPACITY: self._set_capacity,
            entry.LEVEL: self.set_level,
            entry.SPAWN: self.spawn,
            entry.END: self.end,
            entry.REQUEST: self.request,
            entry.GRANT: self.grant,
            entry.RELEASE: self.release,
            entry.PREEMPT: self.preempt,
            entry.WITHDRAW: self.withdraw,
            entry.LEFT_BEHIND: self._leave_behind,
        }

    def read(self) -> Recorder:
        """Return the records."""
        entries = self.journal.entries
        for index, balk in self.balks.never_started.items():
            entries[index] = (entries[index][0], entry.NEVER_STARTED, (entries[index][2].actor, balk))
        for index, station in self.balks.dropped.items():
            entries[index] = (entries[index][0], entry.DROPPED, (entries[index][2].actor, station))
        handlers = self.handlers() | {entry.NEVER_STARTED: self._never_started}
        handler_of = [handlers.get(kind, _ignore) for kind in range(entry.KINDS)]
        for t, kind, subject in entries:
            handler_of[kind](t, subject)
        return self.log

    def warnings(self) -> Iterator[Problem]:
        """Yield what was assumed, and what could not be shown."""
        yield from self.assumptions
        actors = self.journal.actors
        unseen = Counter(actor.kind for actor in actors if not actor.item and not actor.is_part)
        kinds = {actor.kind for actor in actors if actor.item}
        for kind, count in unseen.items():
            if kind in kinds:
                items = counted(count, f"`{kind}` item")
                message = f"{items} never asked for a resource, and cannot be shown"
                yield Problem("not_traced", message, value=kind)

    def users_by_kind(self) -> dict[str, Mapping[str, int]]:
        """Return, for each station's label, how many visits each kind of item made."""
        return {station.place.label: station.visits for station in self.stations.values()}

    def _differs(self, differs: bool = True) -> None:
        self.journal.differs_from_first_tracer |= differs

    def assume(self, message: str, value: str, hint: str | None = None) -> None:
        """Note a reading that the script's author should be able to check."""
        self.assumptions[Problem("assumed", message, value=value, hint=hint)] += 1

    def warn(self, message: str, value: str, hint: str) -> None:
        """Warn the log's readers, too, of a reading that may well make a figure wrong."""
        self.assumptions[Problem("not_traced", message, value=value, hint=hint)] += 1

    def new_item(self, t: float, kind: str) -> Item:
        """Return an item that arrives at this time."""
        if kind not in self._arrivals:
            self._arrivals[kind] = self.log.action("arrive", self.log.place("source", kind))
        self._item_count += 1
        item = Item(kind, self._item_count, self._leaving)
        self.records.append((t, item.number, self._arrivals[kind]))
        return item

    def item_of(self, t: float, actor: Actor | None) -> Item:
        """Return the item that an actor stands for. If it has none, one arrives."""
        if actor is None:
            return self.new_item(t, "outside any process")
        item: Item | None = actor.item
        if item and item.holds:
            return item
        # Items that are all started before the run usually wait first for their time to arrive.
        is_on_time = actor.parent and actor.started_at <= t and item is None
        is_booked = actor.kind in self._booked_kinds
        item = actor.item = self.new_item(actor.started_at if is_on_time and not is_booked else t, actor.kind)
        item.holds = 0 if actor.is_gone else 1
        return item

    def bind(self, actor: Actor, item: Item) -> None:
        """Make an actor stand for an item, which it holds until it ends."""
        actor.item = item
        if not actor.is_gone:
            item.holds += 1

    def let_go(self, t: float, item: Item) -> None:
        """End one of the holds on an item. A process that ends without releasing keeps its server."""
        item.holds -= 1
        if t > item.let_go_at:
            item.let_go_at = t
        if not item.holds:
            self.records.append((item.let_go_at, item.number, item.ending))

    def _declare(self, t: float, facility: Facility) -> None:
        if facility not in self.stations and facility not in self.places.levels:
            self.places.add(self.log, facility, self.labels[facility], self.roles)

    def _set_capacity(self, t: float, change: tuple[Facility, float, bool]) -> None:
        facility, capacity, is_acted_on = change
        if facility in self.labels:
            self._declare(t, facility)
            station = self.stations[facility]
            if station.size is not None:
                station.size = capacity
                self._differs(station.note_servers(t) and not is_acted_on)

    def set_level(self, t: float, change: tuple[Facility, float]) -> None:
        """Take a change of level."""
        if action := self.places.levels.get(change[0]):
            self.records.append((t, round(float(change[1]), 6), action))

    def spawn(self, t: float, actor: Actor) -> None:
        """Take the start of a process."""
        parent = actor.parent
        if parent is None or not parent.item:
            return
        if actor.is_downtime:
            return
        if actor in self._handoffs:
            self._differs()
            self.bind(actor, parent.item)
            self.assume(
                f"`{actor.kind}` carries on the item of the `{parent.kind}` that starts it",
                actor.kind,
                _downtime_hint(actor) if actor.is_item or actor.kind in self._freeing_kinds else None,
            )
        elif actor.kind in self._freeing_kinds:
            message = f"each `{parent.kind}` stays in the system until `{actor.kind}` has freed its server"
            self.assumptions[Problem("downtime", message, value=actor.kind, hint=_downtime_hint(actor))] += 1
        elif actor.is_item and parent.ended_at is not None and actor.kind != parent.kind:
            self.assume(
                f"each `{actor.kind}` that a `{parent.kind}` starts is an item of its own", actor.kind
            )

    def end(self, t: float, actor: Actor) -> None:
        """Take the end of a process."""
        if actor.is_gone:
            return
        if self.balks.of_actors and actor in self.balks.of_actors:
            self._balk(t, actor, *self.balks.of_actors[actor])
        actor.is_gone = True
        if actor.item:
            self.let_go(t, actor.item)

    def _balk(self, t: float, actor: Actor, facility: Facility, site: Site) -> None:
        """One that has been served elsewhere may only be skipping a stop, which the code may show."""
        item = self.item_of(t, actor)
        if item.has_been_served:
            if site not in self._after_declining:
                self._after_declining[site] = after_declining(site)
            who = f"a `{actor.kind}` that is served and then finds `{self.labels[facility]}` too full"
            if self._after_declining[site] == "goes on":
                hint = "if it is lost, let it `return` there"
                self.assume(f"{who} only skips it, and counts as completed", actor.kind, hint)
                return
            hint = "if it only skips that stop, put the stop in an `if` with a statement after it"
            tell = self.assume if self._after_declining[site] == "returns" else self.warn
            tell(f"{who} counts as lost", actor.kind, hint)
        self._differs()
        item.ending = self.station(t, facility).balk

    def station(self, t: float, facility: Facility) -> Station:
        """Return a facility's station, which may not yet have been used."""
        self._declare(t, facility)
        return self.stations[facility]

    def _never_started(self, t: float, subject: tuple[Actor, Balk]) -> None:
        actor, (facility, source) = subject
        self._differs()
        self.records.append((t, self.new_item(t, source).number, self.station(t, facility).balk))
        label = self.labels[facility]
        self.assume(
            f"each time that `{actor.kind}` finds `{label}` too full and adds nothing, an item has balked",
            actor.kind,
        )

    def request(self, t: float, claim: Claim) -> None:
        """Take a request for a server. A worker asks for the item that it is serving."""
        actor = claim.actor
        if actor and actor.is_downtime:
            return
        item = claim.item = actor.loads[0].item if actor and actor.loads else self.item_of(t, actor)
        item.served_at = None
        item.holds += 1
        station = self.stations[claim.facility]
        station.visits[item.kind] += 1
        if station.has_queue:
            self.records.append((t, item.number, station.queue))

    def grant(self, t: float, claim: Claim) -> None:
        """Take the granting of a request."""
        if claim.item:
            self.records.append((t, claim.item.number, self.stations[claim.facility].serve))
        else:
            self._take_away(t, claim, claim.amount)

    def release(self, t: float, claim: Claim) -> None:
        """Take the end of a service."""
        if item := claim.item:
            self.records.append((t, item.number, self.stations[claim.facility].finish))
            item.has_been_served = True
            self.let_go(t, item)
        else:
            self._take_away(t, claim, -claim.amount)

    def preempt(self, t: float, claim: Claim) -> None:
        """Take the end of a service that was cut off."""
        if item := claim.item:
            self.records.append((t, item.number, self.stations[claim.facility].interrupt))
            self.let_go(t, item)
        else:
            self._take_away(t, claim, -claim.amount)

    def withdraw(self, t: float, claim: Claim) -> None:
        """Take the end of a wait that was never served."""
        if item := claim.item:
            self.records.append((t, item.number, self.stations[claim.facility].renege))
            self.let_go(t, item)

    def _leave_behind(self, t: float, claim: Claim) -> None:
        if claim.item:
            self.release(t, claim)
            claim.item = None
            self._take_away(t, claim, claim.amount)

    def _take_away(self, t: float, claim: Claim, amount: float) -> None:
        self._differs()
        station = self.stations[claim.facility]
        station.taken_away += amount
        station.note_servers(t)


def _ignore(t: float, subject: object) -> None:
    pass


def _downtime_hint(actor: Actor) -> str:
    return f"if `{actor.kind}` only takes servers away, give --downtime {actor.kind}"
