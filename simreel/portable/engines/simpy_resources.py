"""A program's resources as SimPy's, with priorities and a capacity that can change."""

from bisect import insort
from collections.abc import Callable
from operator import attrgetter
from typing import Generic, TypeVar

import simpy
from simpy.resources.resource import Request

from simreel.portable.program import Resource

Owner = TypeVar("Owner")


class UnitRequest(Request, Generic[Owner]):
    """A request for one unit. Those of a lower rank are granted first."""

    resource: "Pool[Owner]"
    owner: Owner
    rank: int


class _RankedQueue(list[UnitRequest[Owner]]):
    """SimPy's own sorted queue would sort all of itself for each request."""

    def append(self, request: UnitRequest[Owner]) -> None:
        insort(self, request, key=attrgetter("rank"))


class Pool(simpy.Resource, Generic[Owner]):
    """The units of one resource."""

    users: list[UnitRequest[Owner]]  # type: ignore[assignment]

    def __init__(
        self,
        env: simpy.Environment,
        resource: Resource,
        has_ranks: bool,
        on_grant: Callable[[Owner], None] | None,
    ) -> None:
        super().__init__(env)
        self.set_capacity(float("inf") if resource.units is None else resource.units)
        self._on_grant = on_grant
        if has_ranks:
            self.queue = self.put_queue = _RankedQueue[Owner]()
        self.planned_units = resource.units or 0
        """The units that it has unless it is down."""
        self.is_down = False

    def request_for(self, owner: Owner, rank: int) -> UnitRequest[Owner]:
        """Return a new request, which is granted at once if a unit is free."""
        # SimPy's constructor queues and may grant it, so its own fields are set before that runs.
        request: UnitRequest[Owner] = object.__new__(UnitRequest)
        request.owner = owner
        request.rank = rank
        Request.__init__(request, self)
        return request

    def set_capacity(self, units: float) -> None:
        """Change the number of units. Users keep theirs, and nothing is granted yet."""
        self._capacity = units

    def grant(self) -> None:
        """Grant every request that can be granted now. SimPy would do it one at a time, in later steps."""
        while self.queue and len(self.users) < self._capacity:
            self._trigger_put(None)

    def _do_put(self, event: UnitRequest[Owner]) -> None:  # type: ignore[override]
        if len(self.users) < self._capacity:
            self.users.append(event)
            event.succeed()
            if self._on_grant:
                self._on_grant(event.owner)
