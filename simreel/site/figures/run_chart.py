"""The still of the chart under a scrubber. `web/figures/replay/queue-chart.ts` draws the live one."""

from collections.abc import Mapping

from simreel.log import Log
from simreel.log.fold import censuses
from simreel.portable.clock_text import ClockFace
from simreel.portable.spec import Json
from simreel.site.figures.stage import amount

_STEPS = 400
_STEPS_IN_A_ROW = 20
"""The table for screen readers has a row for every so many steps."""
_MOST_STRIPS = 3
"""Of the queues, and of the levels."""


def sample(log: Log, end: float) -> Json:
    """Return the longest queues and the first levels at evenly spaced times, as JSON for the cache."""
    catalog = log.catalog
    samples = list(censuses(log, (end * step / _STEPS for step in range(_STEPS + 1))))
    queues = {name: [census["queue", name] for census in samples] for name in catalog.stations}
    # Samples can miss short queues, so they do not say which are the longest.
    means = {name: station.mean_queue for name, station in log.stats.stations.items()}
    used = sorted(
        (name for name in queues if means[name] or any(queues[name])), key=lambda name: -means[name]
    )
    levels = {
        name: [census["level", name] for census in samples] for name in [*catalog.levels][:_MOST_STRIPS]
    }
    present = (("queue", "serve", "hold", "pause"), catalog.stations)
    return {
        "queues": {name: queues[name] for name in used[:_MOST_STRIPS]},
        "left_out": max(0, len(used) - _MOST_STRIPS),
        "levels": levels,
        "present": None
        if used or levels
        else [
            sum(census[effect, name] for effect in present[0] for name in present[1]) for census in samples
        ],
    }


def chart(sampled: Json, labels: Mapping[str, str], items: str, clock: ClockFace) -> Json:
    """Return what the template needs: a strip for each line, and all the queues on one scale."""
    top = max([1, *(max(values) for values in sampled["queues"].values())])
    strips = [
        _strip(f"Queue at {labels[name]}", "waiting", values, 0, top)
        for name, values in sampled["queues"].items()
    ]
    others = [(labels[name], values) for name, values in sampled["levels"].items()]
    if sampled["present"]:
        others = [(f"Nothing waits. {items} in service", sampled["present"])]
    strips += [_strip(title, "amount", values, min(0, *values), max(1, *values)) for title, values in others]
    rows = [
        (
            step / _STEPS * 100,
            clock.text(clock.end * step / _STEPS),
            [amount(strip["values"][step]) for strip in strips],
        )
        for step in range(0, _STEPS + 1, _STEPS_IN_A_ROW)
    ]
    # Authors' own templates know the chart by `samples`, `top`, `what` and `lines`.
    lines = {name: strip["points"] for name, strip in zip(sampled["queues"], strips, strict=False)}
    return {
        "strips": strips,
        "ticks": [(round(share * 100, 2), text) for share, text in clock.ticks()],
        "rows": rows,
        "left_out": sampled["left_out"],
    } | {"samples": _STEPS, "top": top, "what": "Queues", "lines": lines}


def _strip(title: str, kind: str, values: list[float], lowest: float, highest: float) -> Json:
    heights = [100 - round((value - lowest) / (highest - lowest) * 100) for value in values]
    # A level stretch needs only its two ends.
    corners = (f"{x},{y}" for x, y in enumerate(heights) if x == 0 or heights[x - 1 : x + 2] != [y, y, y])
    return {
        "title": title,
        "kind": kind,
        "values": values,
        "points": " ".join(corners),
        "range": [amount(lowest), amount(highest)],
    }
