"""Where the draws of a Python engine come from: one `random.Random`, or keyed streams."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, reduce
from math import log
from random import Random

from simreel.portable.engines.sampling import RateClock, Uniform, choose, sample
from simreel.portable.program import Distribution, Move, Program, Routes, Source, Step

FIRST_PUBLISHED = 1 << 40
"""Published items are numbered from here, so that a source's own keep their random numbers."""
_WORD = (1 << 64) - 1
_GOLDEN = 0x9E3779B97F4A7C15


def _mix(z: int) -> int:
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & _WORD
    z = (z ^ z >> 27) * 0x94D049BB133111EB & _WORD
    return z ^ z >> 31


def fold(key: int, word: int) -> int:
    """Return a key with one more word in it."""
    return _mix((key ^ word) + _GOLDEN & _WORD)


@cache
def purpose_key(place: str, what: str) -> int:
    """Return the key of the streams from which one thing, such as `service`, is drawn at one place."""
    return reduce(fold, f"{place}.{what}".encode(), 0)


def splitmix(state: int) -> Uniform:
    """Return the stream that starts from this state."""

    def draw() -> float:
        nonlocal state
        state = state + _GOLDEN & _WORD
        return (_mix(state) >> 11) / 2**53

    return draw


@dataclass(slots=True)
class ItemStreams:
    """What an item's own random numbers depend on. See docs/engines.md."""

    key: int
    visits: dict[int, int]
    """How often it has joined the queue at each place. The engine keeps the count."""


_NO_ITEM = ItemStreams(0, {})
"""A draw from the shared stream does not depend on the item."""

DrawTime = Callable[[ItemStreams], float]
DrawMove = Callable[[ItemStreams], Move]


@dataclass(slots=True)
class StepDraws:
    """How one step draws for the items of one source."""

    service: DrawTime
    route: DrawMove
    patience: DrawTime | None


class Streams:
    """Makes the functions that draw. Each is made once for a run, and called for every item."""

    def __init__(self, program: Program, seed: int) -> None:
        self._places, self._is_keyed, self._seed = program.places, program.keyed_streams, seed
        self._shared = Random(seed).random

    def for_item(self, source: int, number: int) -> ItemStreams:
        """Return the streams of a source's `number`th item."""
        key = fold(purpose_key(self._places[source], "every"), number) if self._is_keyed else 0
        return ItemStreams(key, {})

    def _stream(self, place: int, what: str) -> Callable[[ItemStreams], Uniform]:
        if not self._is_keyed:
            return lambda item: self._shared
        key = fold(purpose_key(self._places[place], what), self._seed)
        return lambda item: splitmix(fold(fold(key, item.key), item.visits.get(place, 0)))

    def _time(self, place: int, what: str, distribution: Distribution) -> DrawTime:
        first, shared, stream = distribution.args[0], self._shared, self._stream(place, what)
        if distribution.kind == "fixed":
            return lambda item: first
        if distribution.kind == "exponential" and not self._is_keyed:
            # This is `random.expovariate`, which divides by the rate. Multiplying would round otherwise.
            rate = 1 / first
            return lambda item: -log(1.0 - shared()) / rate
        return lambda item: sample(distribution, stream(item))

    def route(self, routes: Routes) -> DrawMove:
        """Return the function that draws one of these routes."""
        only, stream = routes.options[0].to, self._stream(routes.origin, "next")
        if len(routes.options) == 1:
            return lambda item: only
        if not self._is_keyed:
            return lambda item: choose(routes, self._shared)
        return lambda item: choose(routes, stream(item))

    def step(self, step: Step) -> list[StepDraws]:
        """Return a step's draws for the items of each source."""
        place = step.work[0].routes.origin
        patience = self._time(place, "patience", step.reneging.patience) if step.reneging else None
        return [
            StepDraws(self._time(place, "service", work.service), self.route(work.routes), patience)
            for work in step.work
        ]

    def gaps(self, source: Source) -> Callable[[int, float], float]:
        """Return the function that gives the gap before a source's `number`th item, from `now`."""
        place, arrivals = source.routes.origin, source.arrivals
        if arrivals.kind == "every":
            gap = self._time(place, "every", arrivals.gap)
            if not self._is_keyed:
                return lambda number, now: gap(_NO_ITEM)
            return lambda number, now: gap(self.for_item(place, number))
        assert arrivals.kind == "rates"
        clock, stream = RateClock(arrivals.rates), self._stream(place, "every")
        return lambda number, now: max(0, clock.next_time(stream(self.for_item(place, number))) - now)
