"""`::: stations`: where an item's time goes, station by station."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from typing_extensions import override

from simreel.log import Log
from simreel.portable import wording
from simreel.portable.spec import Json
from simreel.site.context import Site
from simreel.site.figures.base import Drawing
from simreel.site.figures.measured import Measured, Rows
from simreel.site.pages.markdown_twin import plain, table
from simreel.site.pages.references import Origin
from simreel.site.runs.results import Results

_MOST_ROWS = 20
_BETWEEN = re.compile("after |new ")
"""How the labels begin of the stations that a recorded log has for an item that is at no other."""
_STAY_TOLERANCE = 0.1
"""Stations' times are of all arrivals, and a stay is of those that finish, so the two differ a little."""
_PAUSES = {
    "pause": "Work that is paused on its server counts as in service.",
    "preempt": "Work that is taken off its server counts as waiting in the bars, but not in the mean wait.",
}


class StationTime(NamedTuple):
    """What one station takes of an item that arrives in the model, on average and over all its visits."""

    name: str
    visits: float
    waiting: float
    in_service: float


def station_times(rows: Rows) -> list[StationTime]:
    """Return the stations in the kernel's detail of them, those that take the most time first."""
    items = rows.total("arrived") or 1
    names = [name.removesuffix(".started") for name in rows.names if name.endswith(".started")]
    found = (
        StationTime(
            name, *(rows.total(f"{name}.{part}") / items for part in ("started", "waiting", "in_service"))
        )
        for name in names
    )
    return sorted(found, key=lambda each: each.waiting + each.in_service, reverse=True)


def nested_stations(log: Log) -> dict[str, str]:
    """Return each station that an item visits only while it keeps a server of one other, with that other."""
    ways_in = defaultdict[str, list[Json]](list)
    for route in log.header["model"].get("routes", ()):
        ways_in[route["to"]].append(route)
    return {
        name: routes[0]["from"]
        for name, routes in ways_in.items()
        if len(routes) == 1 and routes[0].get("why") == "also"
    }


def _counted_once(
    times: list[StationTime], nested: Mapping[str, str], stay: float
) -> list[StationTime] | None:
    """Return the times without what is spent at an inner station, if they then add up to about a stay."""
    inside = defaultdict[str, float](float)
    for each in times:
        if each.name in nested:
            inside[nested[each.name]] += each.waiting + each.in_service
    own = [each._replace(in_service=each.in_service - inside[each.name]) for each in times]
    total = sum(each.waiting + each.in_service for each in own)
    is_sound = (
        any(inside.values())
        and abs(total - stay) <= _STAY_TOLERANCE * stay
        and min(each.in_service for each in own) >= 0
    )
    return sorted(own, key=lambda each: each.waiting + each.in_service, reverse=True) if is_sound else None


class Stations(Measured):
    """A table of stations, with a bar for the time spent at each."""

    def _values(self, results: Results, site: Site) -> Json:
        times = station_times(self.rows(results, site, {"stations": {}}))
        stay = self.metrics_of(results, site)["time_in_system"].mean or 0
        once = _counted_once(times, nested_stations(results.log), stay)
        times = once or times
        waiting, total = (
            sum(each.waiting for each in times),
            sum(each.waiting + each.in_service for each in times),
        )
        stations: dict[str, Json] = {
            each.name: each._asdict()
            | {
                "label": results.model.labels[each.name],
                "share": (each.waiting + each.in_service) / (total or 1),
            }
            | {"share_of_waiting": each.waiting / (waiting or 1)}
            for each in times
        }
        worst = max(stations.values(), key=lambda each: each["waiting"], default=None)
        return {
            "waiting_share": waiting / (total or 1),
            "worst": worst,
            "time": stations,
            "is_nested": bool(once),
        }

    @override
    def quotable(self, results: Results, site: Site) -> tuple[Json, Origin]:
        metrics = {name: each.model_dump() for name, each in self.metrics_of(results, site).items()}
        return metrics | self._values(results, site), self.own_origin(results, site)

    @override
    def draw(self, results: Results, site: Site) -> Drawing:
        values, metrics, model = self._values(results, site), self.metrics_of(results, site), results.model
        unit, item = results.log.catalog.time_unit, model.presentation.item
        stations = [
            each for each in values["time"].values() if each["share"] or not _BETWEEN.match(each["label"])
        ]
        longest = max((each["waiting"] + each["in_service"] for each in stations), default=0) or 1

        def mean(metric: str) -> float | None:
            return metrics[metric].mean if metric in metrics else None

        def time(value: float | None) -> str:
            return "–" if value is None else wording.readable_duration(value, unit) if value else "0"

        def row(each: Json) -> Json:
            name, visits = f"stations.{each['name']}", each["visits"]
            cells = [
                wording.decimal(visits, 2 if visits < 10 else 0),
                time(mean(f"{name}.wait")),
                time(mean(f"{name}.wait_p95")),
                time(each["in_service"] / visits if visits else None),
                time(mean(f"{name}.interruption")),
                wording.percent(mean(f"{name}.utilisation"), 0),
            ]
            widths = [round(100 * each[part] / longest, 2) for part in ("waiting", "in_service")]
            share = wording.percent(each["share"], 0)
            return {"label": each["label"], "cells": cells, "widths": widths, "share": share} | {
                "time": time(each["waiting"] + each["in_service"])
            }

        headings = ["Visits", "Mean wait", "1 in 20 waits", "Mean service", "Paused", "Busy"]
        rows = [row(each) for each in stations[:_MOST_ROWS]]
        for heading, empty in (("Busy", {"–"}), ("Paused", {"–", "0"})):
            column = headings.index(heading)
            if all(each["cells"][column] in empty for each in rows):
                for cells_of_a_row in (headings, *(each["cells"] for each in rows)):
                    del cells_of_a_row[column]
        notes = []
        if worst := values["worst"] if values["waiting_share"] else None:
            notes.append(
                f"Waiting takes {wording.percent(values['waiting_share'], 0)} of the time, and "
                f"{wording.percent(worst['share_of_waiting'], 0)} of that is at {worst['label']}."
            )
        if "Paused" in headings:
            effects = {event.effect for event in results.log.catalog.events}
            notes += [note for effect, note in _PAUSES.items() if effect in effects]
        if values["is_nested"]:
            notes += [
                f"The time at {model.labels[inner]} is counted there alone, though it keeps a server of "
                f"{model.labels[outer]} too."
                for inner, outer in nested_stations(results.log).items()
            ]
        elif results.log.catalog.has_parallel_work:
            notes.append("Parallel work counts at each station, so the times add up to more than a stay.")
        if results.log.catalog.is_recorded and any(_BETWEEN.match(each["label"]) for each in rows):
            notes.append("A row that begins “after” or “new” is time between steps, and not work.")
        if mean("lost"):
            notes.append("Each bar has the waits of those that give up too, and the other columns do not.")
        pools = {name: mean(f"resources.{name}.utilisation") for name in results.log.catalog.resources}
        if busy := [
            f"{model.labels[name]} {wording.percent(share, 0)}" for name, share in pools.items() if share
        ]:
            notes.append(f"Shared and busy: {wording.listed(busy)}.")
        if rest := stations[_MOST_ROWS:]:
            share = wording.percent(sum(each["share"] for each in rest), 0)
            others = f"{len(rest):,} stations take" if len(rest) > 1 else "station takes"
            notes.append(f"The other {others} {share} of the time.")
        still: Json = {"rows": rows, "headings": headings, "notes": notes, "item": item.one} | self.footing(
            results, site
        )
        cells = ([each["label"], each["time"], each["share"], *each["cells"]] for each in rows)
        text = table(["Station", f"Time for each {item.one}", "Share", *headings], cells)
        return Drawing(
            still, {}, "\n\n".join([f"From {still['runs']}.", text, *map(plain, notes + still["cautions"])])
        )
