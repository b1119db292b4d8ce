"""How much a build runs when the author has not said. docs/sites.md has the rule in words.

Costs are counted in the time that SimPy takes over one event. They follow from the size of the kernel's first
run, and never from a clock, so every machine builds the same site.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

from simreel.log import Stats

USUAL_REPLICATIONS = 200
USUAL_ENGINE_REPLICATIONS = 20
LEAST_FOR_A_BAND = 20
_LEAST_OF_A_SCRIPT = 10

_FOR_THE_BAND = 1_200_000
_FOR_AN_ENGINE = 600_000
_FOR_A_SCRIPT = 2_000_000
_KERNEL_EVENTS = 12_000_000
"""For each set of replications on the kernel, which is some fifty times as fast as SimPy."""


class _Cost(NamedTuple):
    """An engine's time for one event, over SimPy's."""

    for_an_event: float
    for_each_item_present: float = 0
    """Some engines go through their queues or their calendar at each event."""


_COSTS = {
    "rust": _Cost(0.06),
    "wasm": _Cost(0.15),
    "ts": _Cost(0.4),
    "simpy": _Cost(1),
    "ciw": _Cost(1.6, 0.005),
    "simscript": _Cost(2.5, 0.004),
    "salabim": _Cost(10),
}
"""Measured on the starter's model: lightly loaded, overloaded, and with thousands of items in service."""


@dataclass(frozen=True)
class Budget:
    """What a build can afford for a model whose runs are of this size."""

    events: int
    items_present: float
    """The mean number of items in the system."""

    @classmethod
    def of(cls, run: Stats) -> Self:
        """Return the budget for runs like this one."""
        present = sum(station.mean_queue + station.mean_in_service for station in run.stations.values())
        return cls(max(1, run.events), present)

    @property
    def band_replications(self) -> int:
        """How many SimPy runs the band can have. With fewer than `LEAST_FOR_A_BAND`, the kernel makes it."""
        return min(USUAL_REPLICATIONS, _FOR_THE_BAND // self.events)

    @property
    def kernel_replications(self) -> int:
        """How many runs on the kernel a figure has, and the other engines are checked against."""
        return max(LEAST_FOR_A_BAND, min(USUAL_REPLICATIONS, _KERNEL_EVENTS // self.events))

    @property
    def script_replications(self) -> int:
        """How many runs of a script a figure has."""
        return max(_LEAST_OF_A_SCRIPT, min(USUAL_REPLICATIONS, _FOR_A_SCRIPT // self.events))

    def runs(self, engine: str) -> int:
        """Return how many runs an engine can have in all. It may always take as long as one SimPy run."""
        cost = _COSTS[engine]
        one_run = self.events * (cost.for_an_event + cost.for_each_item_present * self.items_present)
        return int(max(_FOR_AN_ENGINE, self.events) / one_run)
