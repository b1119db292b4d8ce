"""The state of a run at chosen times, from its log alone. Stills are drawn from it."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator

from simreel.log.places import Meaning
from simreel.log.reading import Log
from simreel.portable.spec import Json
from simreel.portable.trace.assembly import claim_index

Census = Counter[tuple[str, Hashable]]
"""How many items have each effect at each place; a requeued one counts as queued. `("source", name)`
counts what a source has made. `("capacity", name)` and `("level", name)` are the present values."""

Claim = tuple[str, Hashable]


def steps(log: Log) -> Iterator[tuple[Json, Meaning, Claim | None]]:
    """Each event, with its meaning and the stay that it ends: an effect and a place, or the source."""
    places, claims = log.places, dict[int, list[Claim]]()
    for event in log.events:
        meaning = places.events[event["type"]]
        if "value" in event:
            yield event, meaning, None
            continue
        own = claims.get(event["id"]) or [("source", event.get("source", places.sources[0]))]
        index = claim_index(own, meaning.effect, meaning.place, meaning.why)
        keeps = index is None and meaning.keeps and event["id"] in claims
        yield event, meaning, None if keeps else own.pop(index or 0)
        claims[event["id"]] = own + [(meaning.effect, meaning.place)] * (meaning.effect != "release")
        if meaning.effect == "exit":
            del claims[event["id"]]


def censuses(log: Log, times: Iterable[float]) -> Iterator[Census]:
    """The state after all events up to each of `times`, which must not decrease."""
    stations = log.places.stations.items()
    census: Census = Counter(
        {("capacity", name): it.servers for name, it in stations if isinstance(it.servers, int)}
    )
    pending, counted = steps(log), {"requeue": "queue"}
    step = next(pending, None)
    for time in times:
        while step and step[0]["t"] <= time:
            event, (effect, place, *_), ended = step
            key = counted.get(effect, effect), place
            census[key] = event.get("value", census[key] + 1)
            if ended:
                census[counted.get(ended[0], ended[0]), ended[1]] += 1 if ended[0] == "source" else -1
            step = next(pending, None)
        yield census.copy()
