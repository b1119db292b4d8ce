"""The state of a run at chosen times, from its log alone. Stills are drawn from it."""

from collections import Counter
from collections.abc import Iterable, Iterator

from simreel.log.reading import Log
from simreel.portable.plan import Plan

Census = Counter[tuple[str, str]]
"""How many items have each effect at each place. `("source", name)` counts what a source has made."""


def censuses(log: Log, times: Iterable[float]) -> Iterator[Census]:
    """The state after all events up to each of `times`, which must not decrease."""
    plan = Plan(log.spec)
    effects = plan.effects()
    events = log.events
    states: dict[int, tuple[str, str]] = {}
    census: Census = Counter()
    done = 0
    for time in times:
        while done < len(events) and (event := events[done])["t"] <= time:
            if event["id"] in states:
                census[states[event["id"]]] -= 1
            else:
                census["source", event.get("source", plan.sources[0].name)] += 1
            states[event["id"]] = effects[event["type"]]
            census[effects[event["type"]]] += 1
            done += 1
        yield census.copy()
