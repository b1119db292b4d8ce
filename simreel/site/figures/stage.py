"""The still of the stage: the kernel's shapes, as they stand at one moment of a log.

`web/stage/` reads the same shapes for the live stage. Neither knows what a card looks like.
"""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from simreel import _kernel
from simreel._kernel.layout_types import Bar, Card, Cells, Crowd, Layout, Rule, Shape
from simreel.log import Log
from simreel.log.fold import Occupant, censuses, failed_seats, level_ranges, occupancies
from simreel.log.holdings import holdings
from simreel.portable.spec import Json
from simreel.portable.wording import decimal

_MOST_DRAWN = 128
"""More items than any card has room for in its queue, or on its seats."""
_DIAMOND_SCALE = 1.25
_ICON_SCALE = 1.4
_LEAST_RADIUS_FOR_AN_ICON = 5
_PIP_CORNERS = ((1, -1), (-1, -1), (1, 1), (-1, 1))

Readings = Mapping[str, float]


class Element(NamedTuple):
    """One SVG element, ready for the template."""

    tag: str
    attributes: Mapping[str, object]
    text: str = ""
    children: tuple["Element", ...] = ()


class _Dot(NamedTuple):
    x: float
    y: float
    radius: float
    occupant: Occupant


def measure(log: Log, time: float, look: Json) -> Json:
    """Return all that a still shows of a log at one time, as JSON for the cache."""
    [census] = censuses(log, [time])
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
        "queues": {name: present.queue[:_MOST_DRAWN] for name, present in stations},
        "gathered": {name: present.gathered[:_MOST_DRAWN] for name, present in stations},
        "seats": {name: sorted(present.seats.items()) for name, present in stations},
        "holdings": _holdings(log, time),
        "failed": failed_seats(log, time),
        "ranges": level_ranges(log),
        "down": sorted(down),
        "unbound": sorted(unbound),
        "route_labels": _kernel.route_labels(json.dumps(log.header | {"params": params}), look)
        if params != log.header["params"]
        else {},
    }


def _holdings(log: Log, time: float) -> Json:
    """Return the seat, the item, its type and the place that it is held for, of each resource's units."""
    pools = holdings(log, time, _MOST_DRAWN)
    first_events: dict[int, Json] = {}
    for event in log.events if pools else ():
        first_events.setdefault(event["id"], event)
    return {
        name: [
            [seat, item, item and log.catalog.type_of(first_events[item]), at]
            for seat, (item, at) in seats.items()
        ]
        for name, seats in pools.items()
    }


class Moment:
    """A log at one time.

    Templates know it as `census`, and may count by effect and place: `["queue", name]`.
    """

    def __init__(self, log: Log, measured: Json) -> None:
        self._places = log.catalog.places
        self._indices = log.catalog.indices
        self._measured = measured
        self._counts = {tuple(key): count for key, count in measured["counts"]}

    def __getitem__(self, key: tuple[str, str]) -> float:
        count: float = self._counts.get(key, 0)
        return count

    def elements(self, layout: Layout) -> list[Element]:
        """Return all that one layout's SVG holds: its shapes, and then the items."""
        shapes = [self._element(shape, layout, {}) for shape in layout["shapes"]]
        dots = [dot for card in layout["places"] for dot in self._dots(card)]
        layers = [[_dot_element(dot, layout) for dot in dots]]
        if any(layout["item_icons"]):
            layers.append([icon for dot in dots for icon in _icon_elements(dot, layout)])
        if self._measured["holdings"]:
            layers += [list(self._holders(layout)), list(self._pips(dots, layout))]
        return [*shapes, *(Element("g", {"class": "items"}, children=tuple(layer)) for layer in layers)]

    def _readings(self, index: int) -> Readings:
        place = self._places[index]
        name = place.name
        serving = self["serve", name] + self["hold", name] + self["pause", name]
        lowest, highest = self._measured["ranges"].get(name, (0, 0))
        return {
            "total": self[place.kind, name],
            "waiting": self["queue", name],
            "serving": serving,
            "paused": self["pause", name],
            "gathering": self["gather", name],
            "busy": self._counts.get(("seize", name), serving),
            "failed": self["fail", name],
            "lowest": lowest,
            "highest": highest,
            "held": self["hold", name],
            "servers": self._counts.get(("capacity", name), math.inf),
            "queue_limit": place.queue_limit or 0,
            "capacity": place.capacity or 0,
            "down": float(name in self._measured["down"]),
        }

    def _element(
        self, shape: Shape, layout: Layout, readings: Readings, failed: Sequence[int] = ()
    ) -> Element:
        place, edge = shape.get("place"), shape.get("edge")
        text = shape.get("text", "")
        if place is not None:
            readings = self._readings(place)
            failed = self._measured["failed"].get(self._places[place].name, ())
        elif "seat" in shape:
            readings = {**readings, "seat_failed": float(shape["seat"] in failed)}
        elif edge is not None:
            ends = [layout["edges"][edge]["from"], layout["edges"][edge]["to"]]
            readings = {"unbound": float(ends in self._measured["unbound"])}
            if shape["tag"] == "text":
                text = self._measured["route_labels"].get(" ".join(ends), text)
        holding = [rule for rule in shape.get("rules", ()) if _holds(rule, readings)]
        attributes = dict(shape["attributes"])
        if classes := [rule["class"] for rule in holding if "class" in rule]:
            attributes["class"] = " ".join(dict.fromkeys(filter(None, [attributes["class"], *classes])))
        if crowd := shape.get("crowd"):
            attributes["d"] = _crowd_path(crowd, readings["waiting"])
        if bar := shape.get("bar"):
            attributes |= _bar_span(bar, readings)
        if template := next(filter(None, (rule.get("text") for rule in holding)), None):
            text = template.format_map({name: amount(value) for name, value in readings.items()})
        children = tuple(
            self._element(child, layout, readings, failed) for child in shape.get("children", ())
        )
        if cells := shape.get("cells"):
            children = tuple(_cell_elements(cells, lambda place: self._readings(place)["total"]))
        return Element(shape["tag"], attributes, text, children)

    def _dots(self, card: Card) -> Iterator[_Dot]:
        name = card["name"]
        for spots, key in ((card["queue"], "queues"), (card["gathering"], "gathered")):
            for (x, y), occupant in zip(spots, self._measured[key].get(name, ()), strict=False):
                yield _Dot(card["x"] + x, card["y"] + y, card["item_radius"], Occupant(*occupant))
        for seat, occupants in self._measured["seats"].get(name, ()):
            for x, y in card["seats"][seat : seat + 1]:
                for (across, down), occupant in zip(card["seat_spots"], occupants, strict=False):
                    position = card["x"] + (x + across), card["y"] + (y + down)
                    yield _Dot(*position, card["seated_radius"], Occupant(*occupant))

    def _holders(self, layout: Layout) -> Iterator[Element]:
        """Yield a dot on each unit that is held and, where there is room, words that say by whom."""
        for name, held in self._measured["holdings"].items():
            card = layout["places"][self._indices[name]]
            for seat, item, item_type, at in held:
                if seat >= len(card["seats"]):
                    continue
                x, y = card["x"] + card["seats"][seat][0], card["y"] + card["seats"][seat][1]
                who, colour = f"#{item}", layout["item_classes"][item_type]
                if not item:
                    place = self._places[self._indices[at]]
                    is_batch = place.batch_size and self._indices[name] in place.needs
                    who = colour = "batch" if is_batch else "repair"
                position = {"cx": _tenths(x), "cy": _tenths(y), "r": f"{card['seated_radius']:g}"}
                yield Element("circle", {"class": f"item holder {colour}".strip(), **position})
                if card["has_captions"]:
                    text = (
                        f"{who} · {layout['places'][self._indices[at]]['short_label']}"
                        if at
                        else f"kept by {who}"
                    )
                    yield Element(
                        "text", {"class": "caption", "x": _tenths(x + 14), "y": _tenths(y + 4)}, text
                    )

    def _pips(self, dots: list[_Dot], layout: Layout) -> Iterator[Element]:
        """Yield a pip on each dot for each resource that its item keeps."""
        kept: dict[int, dict[str | None, None]] = {}
        for name, held in self._measured["holdings"].items():
            for _, item, _, at in held:
                if at is None:
                    kept.setdefault(item, {})[layout["places"][self._indices[name]]["pip_class"]] = None
        for x, y, radius, occupant in dots:
            for colour, (across, down) in zip(kept.get(occupant.item, ()), _PIP_CORNERS, strict=False):
                corner = {
                    "x": _tenths(x + radius * (across * 0.9 - 0.5)),
                    "y": _tenths(y + radius * (down * 0.9 - 0.5)),
                }
                size = dict.fromkeys(("width", "height"), f"{radius:g}")
                yield Element("rect", {"class": f"pip worn {colour}", **corner, **size})


def _dot_element(dot: _Dot, layout: Layout) -> Element:
    """An item is a circle, and a copy a diamond."""
    classes = f"item {dot.occupant.state} {layout['item_classes'][dot.occupant.item_type]}".strip()
    x, y = _tenths(dot.x), _tenths(dot.y)
    if not dot.occupant.copy:
        return Element("circle", {"class": classes, "cx": x, "cy": y, "r": f"{dot.radius:g}"})
    reach = math.floor(dot.radius * _DIAMOND_SCALE + 0.5)
    path = f"M{x} {y}m0 -{reach}l{reach} {reach} -{reach} {reach} -{reach} -{reach}z"
    return Element("path", {"class": f"{classes} copy", "d": path})


def _icon_elements(dot: _Dot, layout: Layout) -> Iterator[Element]:
    """Yield the icon that lies on a dot, if its item has one and the dot is large enough."""
    icon, size = layout["item_icons"][dot.occupant.item_type], dot.radius * _ICON_SCALE
    if icon and dot.radius >= _LEAST_RADIUS_FOR_AN_ICON:
        corner = {"x": _tenths(dot.x - size / 2), "y": _tenths(dot.y - size / 2)}
        sides = dict.fromkeys(("width", "height"), _tenths(size))
        yield Element("use", {"class": f"badge {dot.occupant.state}", "href": f"#{icon}", **corner, **sides})


def _crowd_path(crowd: Crowd, waiting: float) -> str:
    """Each column is a dashed line, whose dashes are the grains."""
    rows = crowd["rows"]
    grains = min(math.ceil((waiting - crowd["after"]) / crowd["each"]), rows * crowd["columns"])
    return "".join(
        f"M{_tenths(crowd['x'] - column * crowd['pitch'])} {crowd['y']:g}"
        f"v{_tenths((min(rows, grains - column * rows) - 0.5) * crowd['pitch'])}"
        for column in range(math.ceil(grains / rows))
    )


def _cell_elements(cells: Cells, value_of: Callable[[int], float]) -> Iterator[Element]:
    """Yield the latest cells of a log, or every other one's number. The view moves on two at a time."""
    pitch, end = cells["pitch"], cells["end"]
    first = 2 * max(0, math.ceil((max(map(value_of, cells["ends"])) - cells["count"]) / 2))
    for number in range(first, first + cells["count"]):
        x = cells["x"] + (number - first) * pitch
        if end is None and number % 2 == 0:
            yield Element("text", {"class": "offset", "x": x + pitch // 2, "y": cells["y"]}, str(number))
        elif end is not None and number < value_of(end):
            marks = (f" mark-{index}" for index, mark in enumerate(cells["marks"]) if number < value_of(mark))
            outline = {"x": x + 1, "y": cells["y"], "width": pitch - 2, "height": pitch - 1, "rx": 2}
            is_stray = cells["stray_from"] is not None and number >= value_of(cells["stray_from"])
            yield Element("rect", {"class": "cell" + (" stray" if is_stray else next(marks, "")), **outline})


def _bar_span(bar: Bar, readings: Readings) -> dict[str, str]:
    lowest = 0 if bar["top"] else readings["lowest"]
    length = bar["top"] or readings["highest"] - lowest or 1
    zero, end = (
        bar["width"] * min(1, max(0, (value - lowest) / length)) for value in (0, readings[bar["reading"]])
    )
    return {"x": _tenths(bar["x"] + min(zero, end)), "width": _tenths(abs(end - zero))}


def _tenths(value: float) -> str:
    """A tie goes up, as it does in the page's `toFixed`."""
    return str(Decimal(value).quantize(Decimal("0.1"), ROUND_HALF_UP))


def _holds(rule: Rule, readings: Readings) -> bool:
    reading, at_least, below = rule.get("reading"), rule.get("at_least"), rule.get("below")
    if reading is None:
        return True
    return (at_least is None or readings[reading] >= at_least) and (
        below is None or readings[reading] < below
    )


def amount(value: float) -> str:
    """Return a count or a level as `amount` in web/ui/format.ts writes it."""
    if math.isinf(value):
        return "∞"
    return decimal(value, 0 if value % 1 == 0 or abs(value) >= 100 else 2)
