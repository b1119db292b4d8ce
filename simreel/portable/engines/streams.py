"""Where the draws of a Python engine come from: one `random.Random`, or keyed streams."""

from collections import Counter
from collections.abc import Callable
from functools import cache, reduce
from random import Random

from simreel.portable.engines.sampling import RateClock, Uniform, choose, sample
from simreel.portable.plan import Distribution, Plan, Rates, Route, Source, Station

_WORD = (1 << 64) - 1
_GOLDEN = 0x9E3779B97F4A7C15


def _mix(z: int) -> int:
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & _WORD
    z = (z ^ z >> 27) * 0x94D049BB133111EB & _WORD
    return z ^ z >> 31


def _fold(key: int, word: int) -> int:
    return _mix((key ^ word) + _GOLDEN & _WORD)


@cache
def _purpose(place: str, what: str) -> int:
    return reduce(_fold, f"{place}.{what}".encode(), 0)


def keyed_stream(seed: int, place: str, what: str, source: str, number: int, visit: int) -> Uniform:
    """SplitMix64, started from a hash of who is asking. See docs/engines.md."""
    state: int | None = None

    def draw() -> float:
        nonlocal state
        if state is None:
            item = _fold(_purpose(source, "every"), number)
            state = reduce(_fold, (seed, item, visit), _purpose(place, what))
        state = state + _GOLDEN & _WORD
        return (_mix(state) >> 11) / 2**53

    return draw


class Streams:
    def __init__(self, plan: Plan, seed: int) -> None:
        self._keyed, self._seed = plan.keyed, seed
        self.random = Random(seed)

    def uniform(self, place: str, what: str, source: str, number: int, visit: int) -> Uniform:
        return (
            keyed_stream(self._seed, place, what, source, number, visit)
            if self._keyed
            else self.random.random
        )

    def time(self, distribution: Distribution, u: Uniform) -> float:
        if distribution.kind == "exponential" and not self._keyed:
            return self.random.expovariate(1 / distribution.args[0])
        return sample(distribution, u)

    def gaps(self, source: Source) -> Callable[[int, float], float]:
        """Gives the gap before a source's `number`th item, from `now`."""
        name, arrivals = source.name, source.arrivals
        if isinstance(arrivals, Rates):
            clock = RateClock(arrivals)
            return lambda number, now: max(
                0, clock.next_time(self.uniform(name, "every", name, number, 0)) - now
            )
        return lambda number, now: self.time(arrivals, self.uniform(name, "every", name, number, 0))


class Luck:
    """The draws of one item."""

    def __init__(self, streams: Streams, source: Source, number: int) -> None:
        self._streams, self.source, self._number = streams, source, number
        self.visits: Counter[str] = Counter()
        """The engine counts a visit when the item joins the queue."""

    def _uniform(self, place: str, what: str) -> Uniform:
        return self._streams.uniform(place, what, self.source.name, self._number, self.visits[place])

    def first_route(self) -> Route:
        return choose(self.source.next, self._uniform(self.source.name, "next"))

    def route(self, station: Station) -> Route:
        return choose(station.work[self.source.name].next, self._uniform(station.name, "next"))

    def service(self, station: Station) -> float:
        return self._streams.time(
            station.work[self.source.name].service, self._uniform(station.name, "service")
        )

    def patience(self, station: Station) -> float:
        assert station.patience
        return self._streams.time(station.patience, self._uniform(station.name, "patience"))

    def divert(
        self, plan: Plan, way: Route, has_room: Callable[[Station], bool] = lambda station: True
    ) -> Route:
        """Follow retry limits and overflows to the way that the item really takes."""
        while station := plan.stations.get(way.to):
            if station.on_max_visits and self.visits[way.to] >= (station.max_visits or 0):
                way = station.on_max_visits
            elif station.when_full and not has_room(station):
                way = station.when_full
            else:
                break
        return way
