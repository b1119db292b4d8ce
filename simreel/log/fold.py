"""The state of a run at chosen times, from its log alone. Stills are drawn from it."""

from collections import Counter
from collections.abc import Iterable, Iterator

from simreel.log.reading import Log
from simreel.portable.plan import Plan

Census = Counter[tuple[str, str]]
"""How many items have each effect at each place; a requeued one counts as queued. `("source", name)`
counts what a source has made, and `("capacity", name)` is the servers that a station has now."""


def censuses(log: Log, times: Iterable[float]) -> Iterator[Census]:
    """The state after all events up to each of `times`, which must not decrease."""
    plan = Plan(log.spec)
    effects = {
        kind: ("queue" if it == "requeue" else it, place) for kind, (it, place) in plan.effects().items()
    }
    events = log.events
    states: dict[int, tuple[str, str]] = {}
    census: Census = Counter({("capacity", name): it.servers or 0 for name, it in plan.stations.items()})
    done = 0
    for time in times:
        while done < len(events) and (event := events[done])["t"] <= time:
            done += 1
            if "value" in event:
                census[effects[event["type"]]] = event["value"]
                continue
            if event["id"] in states:
                census[states[event["id"]]] -= 1
            else:
                census["source", event.get("source", plan.sources[0].name)] += 1
            states[event["id"]] = effects[event["type"]]
            census[effects[event["type"]]] += 1
        yield census.copy()
