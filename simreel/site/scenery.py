"""All that a page needs to show one model's logs in its author's words and pictures."""

import fnmatch
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from markupsafe import Markup

from simreel import _kernel
from simreel._kernel.layout_types import Activity, Arrangement, Layouts
from simreel.log import Log
from simreel.model import Model
from simreel.model.presentation import CASE, Presentation, clock_start, presentation_of
from simreel.model.presentation_schema import RecordedPresentation
from simreel.model.subject import Subject
from simreel.model.table_validation import Key
from simreel.model.toml_document import Document
from simreel.portable.clock_text import ClockFace, ClockStart
from simreel.portable.errors import suggestion
from simreel.portable.spec import Json
from simreel.site.pages.page_types import Words
from simreel.site.pictures import Publisher, Symbol, file_symbol, icon_symbol, positions_on


class Scenery:
    """A model's look, for the kernel's layout, and the symbols that it refers to."""

    def __init__(self, model: Subject, publish: Publisher) -> None:
        """Raises InputError for a picture that cannot be shown."""
        self.model = model
        shown = model.presentation
        written = dict.fromkeys([*shown.icons.values(), *shown.item_icons.values()])
        icons = {icon: icon_symbol(icon, shown, publish) for icon in written}
        plan = file_symbol(shown.background, shown, publish) if shown.background else None
        self.symbols = [*icons.values(), *filter(None, [plan])]
        self.look: Json = {
            "labels": dict(model.labels),
            "class_labels": dict(shown.class_labels),
            "route_labels": dict(shown.route_labels),
            "icons": {name: icons[icon].id for name, icon in shown.icons.items()},
            "item_icons": {name: icons[icon].id for name, icon in shown.item_icons.items()},
            "positions": positions_on(plan, shown),
            "floor_plan": plan and {"id": plan.id, "width": plan.width, "height": plan.height},
            "hidden": _hidden(model),
            "instant": _instant_stations(model),
            "logs": {log["variable"]: _log_look(log) for log in shown.logs},
        }

    def layouts(
        self, header: Json, runs: Sequence[Activity], like: Sequence[Arrangement | None] = ()
    ) -> Layouts:
        """Return the stage of a header, showing the first of `runs`. Raises KernelError for a bad one."""
        return _kernel.layout(json.dumps(header), self.look, runs, like)

    def clock(self, log: Log, end: float) -> ClockFace:
        """Return the clock of a log that is shown up to `end`."""
        return ClockFace(log.catalog.time_unit, end, self.model.presentation.start or _own_start(log.header))

    @property
    def words(self) -> Words:
        """Its words, for a page's script."""
        shown = self.model.presentation
        return Words(
            item=list(shown.item),
            servers={name: list(noun) for name, noun in shown.servers.items()},
            params={name: shown.param_label(name) for name in self.model.params},
            choices={name: choices for name in shown.params if (choices := shown.param_choices(name))},
            start=shown.start and {"seconds": shown.start.seconds, "hasDate": shown.start.has_date},
        )


def _hidden(model: Subject) -> list[str]:
    """Return the places and the routes that are not drawn. A log stands for the variables that it reads."""
    shown = model.presentation
    names = {name for pattern in shown.hidden for name in fnmatch.filter(model.labels, pattern)}
    for log in shown.logs:
        names.update(mark["below"] for mark in log.get("marks", ()))
        names.update(
            row[key] for row in log.get("rows", ()) for key in ("end", "state", "stray_from") if key in row
        )
    routes = (entry for entry in shown.hidden if " " in entry)
    return sorted({*names, *routes} - {log["variable"] for log in shown.logs})


def _instant_stations(model: Subject) -> list[str]:
    def is_instant(station: Json) -> bool:
        works = [station, *station.get("by_source", {}).values(), *station.get("by_class", {}).values()]
        return all(work["service"] == {"fixed": 0} for work in works if "service" in work)

    stations = model.form.get("station", ()) if isinstance(model, Model) else ()
    return [station["name"] for station in stations if is_instant(station) and "join" not in station]


def _log_look(log: Json) -> Json:
    return {
        "rows": log.get("rows") or [{"end": log["variable"]}],
        "states": log.get("states", []),
        "current_from": log.get("current_from", 0),
        "marks": [[mark["below"], mark["label"]] for mark in log.get("marks", ())],
        "rest": log.get("rest", ""),
        "stray": log.get("stray", ""),
    }


def _own_start(header: Json) -> ClockStart | None:
    """Return the first time of an imported log, on the clock that its file kept."""
    with suppress(KeyError, TypeError, ValueError):
        start, minutes = clock_start(header["start"]), header.get("utc_offset", 0)
        return ClockStart(
            start.seconds + 60 * minutes, start.has_date, f" UTC{minutes / 60:+g}" if minutes else ""
        )
    return None


def definitions(symbols: Iterable[Symbol], root: str) -> Markup:
    """Return the element that holds some symbols, each once, or nothing if there are none."""
    held = Markup().join(symbol.markup(root) for symbol in dict.fromkeys(symbols))
    return Markup('<svg class="defs" aria-hidden="true">{}</svg>').format(held) if held else held


def usual_presentation(log: Log) -> Presentation:
    """Return how a log is shown when its author says nothing."""
    return Presentation(item=CASE) if log.header.get("origin") == "imported" else Presentation()


def as_presented(
    model: Subject, log: Log, settings: RecordedPresentation, document: Document, key: Key
) -> Subject:
    """Return a script or a stored log with what the site's settings, at `key` in `document`, say of it.

    Raises InputError if they name a place or a parameter that it does not have.
    """
    table = settings.model_dump(include=set(RecordedPresentation.model_fields), exclude_none=True)
    names = {label.casefold(): name for name, label in model.labels.items()} | {
        name.casefold(): name for name in model.labels
    }
    for what, group, known, suggested in (
        ("place", "places", names, model.labels.values()),
        ("parameter", "params", model.params, model.params),
    ):
        for name in table[group]:
            if (name.casefold() if what == "place" else name) not in known:
                message = f"{model.title} has no {what} `{name}`"
                document.complain(
                    (*key, group, name), "unknown_name", message, name, suggestion(name, suggested)
                )
    document.finish()
    file = Path(document.name)
    places = {names[name.casefold()]: place for name, place in table["places"].items()}
    shown = presentation_of(table, places, file, file.parent / "models")
    if "item" not in table.get("words", {}):
        shown = replace(shown, item=usual_presentation(log).item)
    labels = {name: places.get(name, {}).get("label", label) for name, label in model.labels.items()}
    return replace(model, labels=labels, presentation=shown)
