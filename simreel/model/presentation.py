"""How a model is shown: its words, its clock, its icons and where its places stand."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from pathlib import Path
from typing import NamedTuple

from simreel.model.names import KINDS_OF_PLACE
from simreel.model.presentation_schema import read_start
from simreel.portable import wording
from simreel.portable.clock_text import ClockStart
from simreel.portable.spec import Json

_KEYS_OF_A_PLACE = ("icon", "item_icon", "position", "server")


class Noun(NamedTuple):
    """A singular and its plural."""

    one: str
    many: str


ITEM, CASE = Noun("item", "items"), Noun("case", "cases")


@dataclass(frozen=True)
class Presentation:
    """What an author has said beyond the model itself. Icons are as they were written."""

    title: str | None = None
    item: Noun = ITEM
    servers: Mapping[str, Noun] = field(default_factory=dict)
    """By a place's name. The empty name is for every other station."""
    start: ClockStart | None = None
    params: Mapping[str, Json] = field(default_factory=dict)
    """The `label`, `unit`, `source` and `choices` of each parameter that has any."""
    class_labels: Mapping[str, str] = field(default_factory=dict)
    route_labels: Mapping[str, str] = field(default_factory=dict)
    """By the names at a route's ends, with a space between."""
    icons: Mapping[str, str] = field(default_factory=dict)
    item_icons: Mapping[str, str] = field(default_factory=dict)
    """By the name of a class or of a source. The empty name is for all other items."""
    positions: Mapping[str, list[float]] = field(default_factory=dict)
    background: str | None = None
    hidden: Sequence[str] = ()
    """Names of places and the ends of routes, in which `*` stands for any letters."""
    logs: Sequence[Json] = ()
    file: Path | None = field(default=None, compare=False)
    """Where all this was written."""
    folder: Path = field(default=Path(), compare=False)
    """The folder that the paths of pictures start from."""

    def param_label(self, name: str) -> str:
        """Return what a page calls a parameter."""
        spaced = re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda capital: f" {capital[0].lower()}", name)
        return self.params.get(name, {}).get("label") or wording.capitalised(spaced.replace("_", " "))

    def param_choices(self, name: str) -> dict[str, float]:
        """Return the only values that a parameter may have, by their words. It is empty if any will do."""
        return dict(self.params.get(name, {}).get("choices", {}))

    def param_value(self, name: str, value: float) -> str:
        """Return a value of a parameter with its unit. With the unit `%`, 0.25 is 25%."""
        unit = self.params.get(name, {}).get("unit")
        if words := [word for word, choice in self.param_choices(name).items() if choice == value]:
            return words[0] if words[0][0].isalpha() or not unit else f"{words[0]} {unit}"
        return (
            f"{wording.exact(value * 100)}%"
            if unit == "%"
            else f"{wording.exact(value)} {unit or ''}".strip()
        )

    def setting(self, params: Mapping[str, float]) -> str:
        """Return some parameters and their values in words."""
        has_commas = any("," in self.param_label(name) for name in params)
        pairs = ((self.param_label(name), self.param_value(name, value)) for name, value in params.items())
        return ("; " if has_commas else ", ").join(
            f"{label}{' = ' if label[-1:].isdigit() else ' '}{value}" for label, value in pairs
        )


def clock_start(written: object) -> ClockStart:
    """Return what the clock shows at time 0. Raises ValueError unless it is a time of day, a date or both."""
    start = read_start(written)
    has_date = not isinstance(start, time)
    moment = datetime.combine(datetime(1970, 1, 1), start) if isinstance(start, time) else start
    return ClockStart((moment.replace(tzinfo=None) - datetime(1970, 1, 1)).total_seconds(), has_date)


def presentation_of(table: Json, places: Mapping[str, Json], file: Path, folder: Path) -> Presentation:
    """Return what a checked table says, with `places` being each place's own keys by its name."""
    words, view = table.get("words", {}), table.get("view", {})
    classes = {name: entry for place in places.values() for name, entry in _tables_in(place.get("classes"))}

    def of_each(tables: Mapping[str, Json], key: str) -> Json:
        return {name: own[key] for name, own in tables.items() if key in own}

    servers = of_each({"": words, **places}, "server")
    return Presentation(
        title=table.get("title"),
        item=Noun(*map(str.strip, words["item"])) if "item" in words else ITEM,
        servers={name: Noun(*map(str.strip, noun)) for name, noun in servers.items()},
        start=clock_start(table["start"]) if "start" in table else None,
        params=dict(_tables_in(table.get("params"))),
        class_labels=of_each(classes, "label"),
        route_labels=_route_labels(places, of_each(classes, "label")) | view.get("route_labels", {}),
        icons=of_each(places, "icon"),
        item_icons=of_each({"": view, **places}, "item_icon") | of_each(classes, "icon"),
        positions=of_each(places, "position"),
        background=view.get("background"),
        hidden=view.get("hide", ()),
        logs=view.get("log", ()),
        file=file,
        folder=folder,
    )


def _tables_in(entries: object) -> Iterator[tuple[str, Json]]:
    if isinstance(entries, dict):
        yield from ((name, entry) for name, entry in entries.items() if isinstance(entry, dict))


def _routes_of(place: Json) -> Iterator[Json]:
    works = (work for key in ("by_source", "by_class") for _, work in _tables_in(place.get(key)))
    for table in (place, *works):
        written = table.get("next")
        yield from (
            route
            for route in (written if isinstance(written, list) else [written])
            if isinstance(route, dict)
        )


def _route_labels(places: Mapping[str, Json], class_labels: Mapping[str, str]) -> dict[str, str]:
    """A route bears its author's label, or else the name of the class that its `when` asks for."""
    names = {name: place.get("label") or name for name, place in places.items()}
    names |= {
        name: class_labels.get(name, name) for place in places.values() for name in place.get("classes", ())
    }
    labels: dict[str, str] = {}
    for origin, place in places.items():
        for route in _routes_of(place):
            asked = re.fullmatch(r"\s*item\.(\w+)\s*(?:==\s*1\s*)?", str(route.get("when")))
            label = route.get("label") or (asked and names.get(asked[1], asked[1]).replace("_", " "))
            for destination in (
                [route["to"]] if "to" in route else [*route.get("fork", ()), *route.get("shortest", ())]
            ):
                labels |= {f"{origin} {destination}": label} if label else {}
    return labels


def places_in(data: Json) -> Iterator[Json]:
    """Yield the table of each place of a model file, which may not have been checked yet."""
    for kind in KINDS_OF_PLACE:
        written = data.get(kind)
        yield from (
            place for place in (written if isinstance(written, list) else ()) if isinstance(place, dict)
        )


def remove_presentation(data: Json) -> None:
    """Leave in a model file's data only what its checks and its header know. Places keep their labels."""
    for key in ("words", "start", "view", "targets", "measures", "accept", "fitted"):
        data.pop(key, None)
    for name, entry in _tables_in(data.get("params")):
        data["params"][name] = entry.get("value")
    for place in places_in(data):
        for key in _KEYS_OF_A_PLACE:
            place.pop(key, None)
        for name, entry in _tables_in(place.get("classes")):
            place["classes"][name] = entry.get("share")
        for route in _routes_of(place):
            route.pop("label", None)
