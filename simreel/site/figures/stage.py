"""The still of the stage: the kernel's shapes, as they stand at one moment of a log.

`web/stage/` reads the same shapes for the live stage. Neither knows what a card looks like.
"""

import json
import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from simreel import _kernel
from simreel._kernel.layout_types import Card, Layout, Rule, Shape
from simreel.log import Log
from simreel.log.fold import censuses, occupancies
from simreel.portable.spec import Json
from simreel.portable.wording import decimal

_MOST_DRAWN = 128
"""More items than any card has room for in its queue, or on its seats."""

Readings = Mapping[str, float]


class Element(NamedTuple):
    """One SVG element, ready for the template."""

    tag: str
    attributes: Mapping[str, object]
    text: str = ""
    children: tuple["Element", ...] = ()


def measure(log: Log, time: float) -> Json:
    """Return all that a still shows of a log at one time, as JSON for the cache."""
    [census] = censuses(log, [time])
    sources = {name: index for index, name in enumerate(log.catalog.sources)}
    stations = occupancies(log, time, _MOST_DRAWN).items()
    down: set[str] = set()
    unbound: set[tuple[str, ...]] = set()
    params = dict(log.header["params"])
    for action in log.header.get("actions", ()):
        if action["at"] > time:
            break
        match action["action"], action["args"]:
            case "crash", [station]:
                down.add(station)
            case "restore", [station]:
                down.discard(station)
            case "unbind", [origin, destination, _]:
                unbound.add((origin, destination))
            case "bind", [origin, destination]:
                unbound.discard((origin, destination))
            case "set_param", [name, value]:
                params[name] = value
    return {
        "counts": list(census.items()),
        "queues": {
            name: [sources[waiting.source] for waiting in present.queue[:_MOST_DRAWN]]
            for name, present in stations
        },
        "seats": {
            name: [
                [seat, sources[seated.source], seated.is_blocked]
                for seat, seated in sorted(present.seats.items())
            ]
            for name, present in stations
        },
        "down": sorted(down),
        "unbound": sorted(unbound),
        "route_labels": _route_labels(log.header | {"params": params})
        if params != log.header["params"]
        else {},
    }


def _route_labels(header: Json) -> dict[str, str]:
    """Return each route's label, by the names at its ends. Its share may depend on a parameter."""
    edges = _kernel.layout(json.dumps(header), {})["wide"]["edges"]
    return {f"{edge['from']} {edge['to']}": edge["label"] for edge in edges}


class Moment:
    """A log at one time.

    Templates know it as `census`, and may count by effect and place: `["queue", name]`.
    """

    def __init__(self, log: Log, measured: Json) -> None:
        self._places = log.catalog.places
        self._measured = measured
        self._counts = {tuple(key): count for key, count in measured["counts"]}

    def __getitem__(self, key: tuple[str, str]) -> float:
        count: float = self._counts.get(key, 0)
        return count

    def elements(self, layout: Layout) -> list[Element]:
        """Return all that one layout's SVG holds: its shapes, and then the items."""
        shapes = [self._element(shape, layout, {}) for shape in layout["shapes"]]
        items = [item for card in layout["places"] for item in self._items(card, layout["item_classes"])]
        return [*shapes, Element("g", {"class": "items"}, children=tuple(items))]

    def _readings(self, index: int) -> Readings:
        place = self._places[index]
        name = place.name
        return {
            "total": self[place.kind, name],
            "waiting": self["queue", name],
            "serving": self["serve", name] + self["hold", name],
            "held": self["hold", name],
            "servers": self._counts.get(("capacity", name), math.inf),
            "queue_limit": place.queue_limit or 0,
            "capacity": place.capacity or 0,
            "down": float(name in self._measured["down"]),
        }

    def _element(self, shape: Shape, layout: Layout, readings: Readings) -> Element:
        place, edge = shape.get("place"), shape.get("edge")
        text = shape.get("text", "")
        if place is not None:
            readings = self._readings(place)
        elif edge is not None:
            ends = [layout["edges"][edge]["from"], layout["edges"][edge]["to"]]
            readings = {"unbound": float(ends in self._measured["unbound"])}
            if shape["tag"] == "text":
                text = self._measured["route_labels"].get(" ".join(ends), text)
        holding = [rule for rule in shape.get("rules", ()) if _holds(rule, readings)]
        classes = [shape["attributes"]["class"], *(rule.get("class") for rule in holding)]
        attributes = shape["attributes"] | {"class": " ".join(dict.fromkeys(filter(None, classes)))}
        if bar := shape.get("bar"):
            share = min(1, max(0, readings[bar["reading"]] / bar["top"]))
            attributes["width"] = f"{share * bar['width']:.1f}"
        if template := next(filter(None, (rule.get("text") for rule in holding)), None):
            text = template.format_map({name: _amount(value) for name, value in readings.items()})
        children = tuple(self._element(child, layout, readings) for child in shape.get("children", ()))
        return Element(shape["tag"], attributes, text, children)

    def _items(self, card: Card, source_classes: list[str]) -> Iterator[Element]:
        def item(spot: list[float], radius: float, state: str, source: int) -> Element:
            position = {
                "cx": f"{card['x'] + spot[0]:.1f}",
                "cy": f"{card['y'] + spot[1]:.1f}",
                "r": f"{radius:g}",
            }
            return Element("circle", {"class": f"item {state} {source_classes[source]}".strip(), **position})

        for spot, source in zip(card["queue"], self._measured["queues"].get(card["name"], ()), strict=False):
            yield item(spot, card["item_radius"], "queue", source)
        for seat, source, is_blocked in self._measured["seats"].get(card["name"], ()):
            if seat < len(card["seats"]):
                yield item(
                    card["seats"][seat], card["seated_radius"], "hold" if is_blocked else "serve", source
                )


def _holds(rule: Rule, readings: Readings) -> bool:
    reading, at_least, below = rule.get("reading"), rule.get("at_least"), rule.get("below")
    if reading is None:
        return True
    return (at_least is None or readings[reading] >= at_least) and (
        below is None or readings[reading] < below
    )


def _amount(value: float) -> str:
    """A count or a level is written as `amount` in web/ui/format.ts writes it."""
    if math.isinf(value):
        return "∞"
    return decimal(value, 0 if value % 1 == 0 or abs(value) >= 100 else 2)
