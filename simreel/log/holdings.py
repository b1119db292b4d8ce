"""Who holds each unit of a resource at one time. `web/log/pool-index.ts` gives units the same seats."""

from collections import Counter
from typing import NamedTuple

from simreel.log.fold import STANDING_EFFECTS, transitions
from simreel.log.reading import Log
from simreel.portable.spec import Json


class Holding(NamedTuple):
    """One unit that is in use."""

    item: int
    """The item that holds it, or 0 for a batch or a repair."""
    at: str | None
    """The place whose service or repair it is held for. There is none if the item keeps it."""


def holdings(log: Log, time: float, most_seats: int) -> dict[str, dict[int, Holding]]:
    """Return who holds the first seats of each resource after all events up to a time, the oldest first."""
    pools = {name: _Pool(most_seats) for name in log.catalog.resources}
    places: dict[tuple[int, int], str] = {}
    for index, (event, meaning, _) in enumerate(transitions(log) if pools else ()):
        if event["t"] > time:
            break
        if meaning.effect not in STANDING_EFFECTS:
            places[event["id"], event.get("copy", 0)] = meaning.place
        elif meaning.effect in ("seize", "free") and meaning.place in pools:
            pool = pools[meaning.place]
            change = pool.seize if meaning.effect == "seize" else pool.free
            change(event, _held_for(log, index, places))
    return {name: pool.seats for name, pool in pools.items()}


def _held_for(log: Log, index: int, places: dict[tuple[int, int], str]) -> str | None:
    """Return the place for which an event takes or frees a resource, or None if its item keeps that.

    The next move says so: a start if it takes, and the item's leaving if it frees.
    """
    events, catalog = log.events, log.catalog
    event = events[index]
    meaning = catalog.meanings[event["type"]]
    if not event["id"]:
        return event.get("at")
    later = (events[position] for position in range(index + 1, len(events)))
    move = next(
        (each for each in later if catalog.meanings[each["type"]].effect not in STANDING_EFFECTS), None
    )
    if move is None or (move["id"], move["t"]) != (event["id"], event["t"]):
        return None
    left = places.get((move["id"], move.get("copy", 0)), "")
    station = catalog.stations.get(
        catalog.meanings[move["type"]].place if meaning.effect == "seize" else left
    )
    resource = catalog.indices[meaning.place]
    return station.name if station and resource in station.needs and resource not in station.seizes else None


class _Pool:
    def __init__(self, most_seats: int) -> None:
        self._most_seats = most_seats
        self.seats: dict[int, Holding] = {}
        self._unseated = Counter[int]()

    def seize(self, event: Json, at: str | None) -> None:
        """Give each unit the seat of its number, or else the lowest that is free."""
        left = event.get("units", 1)
        for seat in range(event.get("unit", 1) - 1, self._most_seats):
            if not left:
                return
            if seat not in self.seats:
                self.seats[seat] = Holding(event["id"], at)
                left -= 1
        self._unseated[event["id"]] += left

    def free(self, event: Json, at: str | None) -> None:
        """Free a numbered unit or, of an item's units, first those held for `at` and then those it keeps."""
        item, units, unit = event["id"], event.get("units", 1), event.get("unit")
        hidden = min(units, self._unseated[item]) if unit is None or unit > self._most_seats else 0
        self._unseated[item] -= hidden
        own = [seat for seat, held in self.seats.items() if held.item == item and unit in (None, seat + 1)]
        own.sort(key=lambda seat: (self.seats[seat].at != at, self.seats[seat].at is not None))
        for seat in own[: units - hidden]:
            del self.seats[seat]
