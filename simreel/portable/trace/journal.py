"""What the tracer writes down while a script runs, in the same words for every library.

A journal says what processes did, and not what that means. Whether a store is a pool or a buffer, for one,
shows only in how it is used, so that is settled afterwards, in `reading`.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Literal, NamedTuple

from simreel.portable.errors import Problem, RunError
from simreel.portable.trace.log_assembly import MOST_EVENTS
from simreel.portable.trace.recorder import Recorder
from simreel.portable.trace.resource_names import NameClues

MOST_ENTRIES = 2 * MOST_EVENTS
MOST_FIELDS = 3 * MOST_ENTRIES

# These are the kinds of entry. They are plain numbers, since reading an enumeration's member is slow.
NOTHING = 0
"""This stands in for an entry that was taken back."""
FIRST_USE = 1
"""The subject is a facility."""
CAPACITY, LEVEL = 2, 3
"""The subject is a facility with its new value. A capacity also says whether the library has acted on it."""
SPAWN, END, REST, WAKE, NEXT = range(4, 9)
"""The subject is an actor. It rests when it waits to be called, and wakes when another calls it. `NEXT` says
that it is ready for the next thing from a store, and has the actor with the length of its latest pause.
"""
LOOK = 9
"""The subject is a look."""
REQUEST, GRANT, RELEASE, PREEMPT, WITHDRAW = range(10, 15)
"""The subject is a claim on a resource. One that is withdrawn was never granted."""
ENDINGS = (RELEASE, PREEMPT, WITHDRAW)
GET, GOT, PUT, STORED, CANCEL = range(15, 20)
"""The subject is a claim on anything else."""
NEVER_STARTED, DROPPED = 20, 21
"""These take the place of a look, once it is known to have ended in a balk."""
LOOP_TEST = 22
"""The subject is a look at a store or a queue, in the test of a `while`."""
LEFT_BEHIND = 23
"""The subject is a claim whose item has finished with the server, which another process has yet to free."""
KINDS = 24

ASLEEP = -1.0
"""This takes the place of a pause's length, where an actor waited for a bare event."""

Entry = tuple[float, int, Any]
"""A time, a kind of entry, and its subject."""


class Entries:
    """A sequence of entries. Their fields are kept in one list, which spares the cycle collector."""

    __slots__ = ("append", "fields")

    def __init__(self) -> None:
        self.fields: list[Any] = []
        self.append: Callable[[Entry], None] = self.fields.extend

    def __len__(self) -> int:
        return len(self.fields) // 3

    def __iter__(self) -> Iterator[Entry]:
        fields = iter(self.fields)
        return zip(fields, fields, fields, strict=True)

    def __getitem__(self, index: int) -> Entry:
        return self.fields[3 * index], self.fields[3 * index + 1], self.fields[3 * index + 2]

    def __setitem__(self, index: int, entry: Entry) -> None:
        self.fields[3 * index], self.fields[3 * index + 1], self.fields[3 * index + 2] = entry

    def extend(self, entries: Iterable[Entry]) -> None:
        """Add some entries."""
        self.fields.extend(chain.from_iterable(entries))

    def replace(self, entries: list[Entry]) -> None:
        """Put these in the place of all that it has."""
        self.fields[:] = chain.from_iterable(entries)


def too_many_entries() -> RunError:
    """Return the error for a journal that has passed its limit."""
    message = (
        f"the run passed the tracer’s limit of {MOST_ENTRIES:,} starts, ends, requests and looks at a queue"
    )
    return RunError(message, kind="limit", value=MOST_ENTRIES, hint="does it run for ever?")


class Actor:
    """A process, or a salabim component."""

    __slots__ = (
        "ended_at",
        "get_after_pause",
        "has_asked",
        "is_awaited",
        "is_downtime",
        "is_gone",
        "is_item",
        "is_part",
        "item",
        "kind",
        "latest_put",
        "loads",
        "parent",
        "pause",
        "started_at",
    )

    def __init__(self, kind: str, parent: "Actor | None", started_at: float, is_downtime: bool) -> None:
        self.kind = kind
        """The name of its function, or of its class."""
        self.parent = parent
        self.started_at = started_at
        self.ended_at: float | None = None
        self.is_downtime = is_downtime
        self.is_part = False
        """Whether it acts for another, which waits for it."""
        self.is_awaited = False
        """Whether its parent waits for it together with others, although it has not been taken for a part."""
        self.pause: float = 0
        """In salabim, the length of its latest wait, if that was for a set time."""
        self.has_asked = False
        """Whether it has made a request or a get of its own."""
        self.get_after_pause: FirstGet | None = None
        """In SimPy, its first get, if that came straight after a pause."""
        self.is_item = False
        """Whether it goes to a station. For all but resources, that is known only afterwards."""
        # These are for whoever reads the journal.
        self.item: Any = None
        self.loads: Any = None
        self.latest_put: Claim | None = None
        self.is_gone = False


@dataclass(eq=False, slots=True)
class Facility:
    """A resource, a store, a container or a salabim queue."""

    kind: Literal["resource", "store", "container", "queue"]
    number: int
    journal: "Journal"
    clues: NameClues
    created_at: float
    capacity: float
    """Its capacity at the start."""
    entries: Entries | None = None
    """Its journal's entries, from its first use and for as long as it is traced."""
    is_ignored: bool = False
    latest_capacity: float = 0
    level: float = 0
    """How much it holds, as last written down."""
    first_level: float = 0
    amounts: set[float] = field(default_factory=set)
    """How many units each request of a resource was for, where that can be other than one."""
    fulfilled: list["Claim"] = field(default_factory=list)
    """The gets and the puts that have been done, in order."""
    is_greedy: bool = False
    """Whether it does all the gets or puts that it can at one go."""
    has_passengers: bool = False
    """Whether any of its things is a salabim component."""
    is_a_register: bool = False
    """Whether the members of a queue do other things while they are in it."""
    buffer: Any = None
    """This is for whoever reads the journal."""


class Claim:
    """A request, a get or a put."""

    __slots__ = (
        "actor",
        "amount",
        "asked_at",
        "done_at",
        "facility",
        "is_put",
        "item",
        "level_after",
        "passenger",
        "pause",
        "thing",
    )

    def __init__(
        self, actor: Actor | None, facility: Facility, asked_at: float, is_put: bool = False
    ) -> None:
        self.actor = actor
        self.facility = facility
        self.asked_at = asked_at
        self.done_at: float | None = None
        self.is_put = is_put
        self.amount: float = 1
        self.thing: object = None
        """What goes into a store, or comes out of it."""
        self.passenger: Actor | None = None
        """The thing as an actor, where it is a salabim component."""
        self.pause: float = 0
        """For a get, how long its actor had just paused, if that was for a set time."""
        self.level_after: float | None = None
        self.item: Any = None
        """This is for whoever reads the journal."""


class Site(NamedTuple):
    """A place in the script's code."""

    file: str
    position: tuple[int | None, ...]
    """Its first and last lines, and then its columns."""
    called_from: int | None
    """The line that called its function, if that is the author's too."""


class FirstGet(NamedTuple):
    """The line that a process's own function had reached when it first asked a store for something."""

    file: str
    line: int
    store: Facility


class Look(NamedTuple):
    """An actor's reading of how full or how busy a facility is."""

    actor: Actor
    facility: Facility
    site: Site
    content: float
    """The facility's users, its things or its level."""
    waiting: int
    """How many wait to have a server, or to get something."""
    pause: float
    """How long the actor had just paused, if that was for a set time."""


@dataclass(eq=False)
class Journal:
    """What the tracer knows of one environment."""

    number: int
    start: float
    """Its clock's first time, from which the log counts."""
    is_kept: bool
    """Whether it is, or may yet be, the environment that is traced."""
    is_used: bool = False
    """Whether any of its facilities has been used."""
    now: Callable[[], float] = float
    time_unit: str | None = None
    entries: Entries = field(default_factory=Entries)
    actors: list[Actor] = field(default_factory=list)
    started: dict[str, int] = field(default_factory=dict)
    """How many of SimPy's processes there have been of each kind."""
    exposed: dict[Any, dict[str, Any]] = field(default_factory=dict)
    """The state of each of SimPy's objects that the script has reached into, with its attributes."""
    facilities: list[Facility] = field(default_factory=list)
    """Those that are traced, in order of first use."""
    claims: list[Claim] = field(default_factory=list)
    """Every get and put, in the order in which they were asked for."""
    void_claims: set[Claim] = field(default_factory=set)
    """The requests and the gets that were only alternatives to another, and the puts that undid them."""
    choices: list[tuple[float, list[Claim]]] = field(default_factory=list)
    """Each time that a process stopped waiting for any one of several requests, with those requests."""
    undone: list[Claim] = field(default_factory=list)
    """Each get that was done along with its alternative, and the put that gave its thing straight back."""
    cut_off: set[Claim] = field(default_factory=set)
    """The gets and the puts that a process made because it was interrupted."""
    has_idle_workers: bool = False
    """Whether a worker that was never needed has made no get, as in salabim."""
    has_looks: bool = False
    has_loop_tests: bool = False
    warnings: dict[Problem, None] = field(default_factory=dict)
    """This is a set that keeps its order."""
    differs_from_first_tracer: bool = False
    own_records: Callable[[], Recorder] | None = None
    """For a library that keeps records of its own, this takes the place of the entries."""

    def requests_and_gets(self) -> list[Claim]:
        """Return every request and every get, in order."""
        return [claim for _, kind, claim in self.entries if kind in (REQUEST, GET)]

    def put_or_get_at_once(self, claim: Claim) -> None:
        """Write down a get or a put that was done as soon as it was asked for."""
        t = claim.done_at = claim.asked_at
        self.claims.append(claim)
        claim.facility.fulfilled.append(claim)
        asking, doing = (PUT, STORED) if claim.is_put else (GET, GOT)
        self.entries.extend([(t, asking, claim), (t, doing, claim)])
