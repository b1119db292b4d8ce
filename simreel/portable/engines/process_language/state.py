"""What changes during a run: tokens, pools and stations.

A token is anything that can queue and hold units: an item, a copy of one, a batch or a repair. A job is the
token that a service belongs to.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush
from math import inf
from typing import Literal, NamedTuple, Optional

from simreel.portable.program import Fork, Move, Resource, Step

Phase = Literal["elsewhere", "waiting", "starting", "serving", "paused", "finished"]
Entry = Literal["fresh", "displaced", "crashed"]
"""How a waiting job came to be in the queue."""


class Turn(NamedTuple):
    """A job's place in line. The least goes first."""

    priority: int
    order: float
    joined: int
    """Jobs that go back count down from 0, so that the latest is first."""


@dataclass(eq=False, slots=True)
class Unit:
    """One unit of a pool that fails or serves batches."""

    number: int
    holding: Optional["Holding"] = None
    has_failed: bool = False
    failures: int = 0


@dataclass(eq=False, slots=True)
class Holding:
    """Some units of one pool that a token holds. In a pool whose units are numbered, it is one."""

    token: "Token"
    pool: "Pool"
    units: int
    unit: Unit | None
    is_kept: bool
    """Whether it was seized, and so outlasts the service that took it."""
    rank: tuple[int, int]
    """The priority that it was taken with, and when. The greatest is the first to be displaced."""
    is_owed: bool = False
    """Whether it has been taken away, and is to be given back."""

    @property
    def has_failed(self) -> bool:
        """Whether its unit has."""
        return self.unit is not None and self.unit.has_failed


@dataclass(eq=False, slots=True)
class Token:
    """Its id is 0 if it is a batch, a repair, or the stand-in that keeps the losers of a race together."""

    id: int
    item_type: int
    stream_key: int
    arrival: float
    attributes: list[float]
    visits: dict[int, int]
    """How often it has joined the queue at each place."""
    station: "Station" = field(init=False)
    phase: Phase = "elsewhere"
    entry: Entry = "fresh"
    priority: int = 0
    turn: Turn = field(init=False)
    stamp: int = 0
    """The number of its place in its station's line, or 0 while it has none."""
    ticket: int = 0
    """It changes to cancel all that the token has on the calendar."""
    is_overdue: bool = False
    duration: float = 0.0
    remaining: float = 0.0
    ends_at: float = 0.0
    holdings: list[Holding] = field(default_factory=list)
    batch: Optional["Token"] = None
    members: list["Token"] = field(default_factory=list)
    totals: list[float] = field(default_factory=list)
    """For a batch, the value of each of the program's terms."""
    family: "Family" = field(default_factory=lambda: NO_FAMILY)

    @property
    def job(self) -> "Token":
        """The job that it is served in: its batch, or else itself."""
        return self.batch or self

    @property
    def items(self) -> list["Token"]:
        """The items of a job. A repair counts as one."""
        return self.members or [self]

    def all_holdings(self) -> list[Holding]:
        """Return what a job holds, and what its items keep."""
        return self.holdings + [holding for member in self.members for holding in member.holdings]

    def is_held_up(self) -> bool:
        """Return whether a job cannot work, because one of its units has failed or has been taken."""
        return any(holding.is_owed or holding.has_failed for holding in self.all_holdings())

    def ancestry(self) -> Iterator["Token"]:
        """Yield it, what it is a copy of, what that is a copy of, and so on."""
        token: Token | None = self
        while token:
            yield token
            token = token.family.parent


@dataclass(eq=False, slots=True)
class Family:
    """A token's part in its item's forks."""

    copy_numbers: Iterator[int]
    """All the item's copies share it."""
    copy: int = 0
    parent: Token | None = None
    joins: list[int] = field(default_factory=list)
    """The steps with a join that its branch can lead to."""
    join_order: list[int] = field(default_factory=list)
    """Those that any branch of its fork can lead to, in order."""
    gathering_at: Optional["Station"] = None
    ends_at: Optional["Station"] = None
    """The join at which it ends, because another copy came there first."""
    fork: Fork | None = None
    children: list[Token] = field(default_factory=list)
    has_completed_copy: bool = False

    def may_yet_come_to(self, step: int) -> bool:
        """Return whether a join must wait for this copy. It need not for one at a later join, or there."""
        if step not in self.joins:
            return False
        if not self.gathering_at:
            return True
        here = self.gathering_at.index
        return here not in self.join_order or self.join_order.index(here) < self.join_order.index(step)


NO_FAMILY: Family = Family(iter(()))
"""Every token that has never been forked or copied shares this one, and it is never changed."""


class Pool:
    """The units of one resource."""

    def __init__(self, resource: Resource) -> None:
        self.resource = resource
        self.units: float = inf if resource.units is None else resource.units
        self.planned_units = resource.units or 0
        """The units that it has unless it is down."""
        self.is_down = False
        self.busy = 0
        self.holdings: dict[Holding, None] = {}
        self.numbered: list[Unit] = []
        self.failed: list[Unit] = []
        self.stations: list[Station] = []

    @property
    def free(self) -> float:
        """How many could be taken. It is negative while units whose shift has ended finish their work."""
        if not self.failed:
            return self.units - self.busy
        return (
            self.units
            - self.busy
            - sum(not unit.holding and unit.number <= self.units for unit in self.failed)
        )

    @property
    def has_working_unit(self) -> bool:
        """Whether any is on shift and has not failed."""
        return self.units > sum(unit.number <= self.units for unit in self.failed)

    def add_unit(self) -> Unit:
        """Return a new numbered unit."""
        self.numbered.append(Unit(len(self.numbered) + 1))
        return self.numbered[-1]

    def idle_unit(self) -> Unit:
        """Return the first that is idle and works. A batch station's are made as they are needed."""
        return (
            next((unit for unit in self.numbered if not (unit.holding or unit.has_failed)), None)
            or self.add_unit()
        )

    def least_urgent_first(self) -> list[Holding]:
        """Return its holdings from the least urgent, and among equals from the latest."""
        return sorted(self.holdings, key=lambda holding: holding.rank, reverse=True)


class BlockedItem(NamedTuple):
    """An item that keeps its server until there is room in a queue."""

    item: Token
    onward: Move


class Station:
    """A step during a run. An action can replace its `step`."""

    def __init__(self, index: int, step: Step) -> None:
        self.index = index
        self.step = step
        self.waiting = 0
        self.in_service = 0
        self.fresh = 0
        """How many items are in line for their first start."""
        self.overdue = 0
        """How many of those will wait no longer for a batch."""
        self.blocked = deque[BlockedItem]()
        self.look_at = inf
        """When its condition is next to be looked at."""
        self._line: list[tuple[Turn, int, Token]] = []

    def head(self) -> Token | None:
        """Return the job that is first in line."""
        while self._line:
            _, stamp, job = self._line[0]
            if job.stamp == stamp:
                return job
            heappop(self._line)
        return None

    def step_into_line(self, job: Token, stamp: int) -> None:
        """Let a waiting job take its turn."""
        job.stamp = stamp
        heappush(self._line, (job.turn, stamp, job))
        self.fresh += job.entry == "fresh"
        self.overdue += job.is_overdue

    def step_out_of_line(self, job: Token) -> None:
        """Let others pass a job, if it is in line. It still counts as waiting."""
        if job.stamp:
            job.stamp = 0
            self.fresh -= job.entry == "fresh"
            self.overdue -= job.is_overdue

    def remove(self, job: Token, phase: Phase) -> None:
        """Take a job out of the queue, which ends its patience."""
        self.step_out_of_line(job)
        self.waiting -= len(job.items)
        job.ticket += 1
        job.phase = phase
