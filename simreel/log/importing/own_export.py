"""Reading the CSV that `simreel export` writes by default, event for event."""

import math
import re
from collections.abc import Mapping

from simreel.log.importing.columns import plain
from simreel.log.importing.table import Table
from simreel.model.schema import NAME
from simreel.portable.trace.assembly import KINDS, Assembly, Kind, Place

_PLACES = dict.fromkeys(("queue", "requeue", "serve", "hold", "release", "capacity"), "station") | {
    "exit": "exit",
    "level": "level",
}


def figure(text: str) -> float:
    """A number that we wrote, perhaps saved again with a decimal comma. Raises ValueError."""
    if not math.isfinite(value := float(text.replace(",", "."))):
        raise ValueError
    return value


def servers_of(text: str) -> int | str | None:
    if text and text.casefold() != "unlimited" and not 0 <= figure(text) < 1e15:
        raise ValueError
    return None if not text else "unlimited" if text.casefold() == "unlimited" else int(figure(text))


def assemble(table: Table, rows: list[int], times: Mapping[str, float]) -> Assembly:
    assembly, places, headings = Assembly([]), dict[tuple[str, str], Place](), [*map(plain, table.header)]

    def place(kind: str, name: str) -> Place:
        if (kind, name) not in places:
            places[kind, name] = Place(kind, name, name=name if re.fullmatch(NAME, name) else "")
            assembly.places.append(places[kind, name])
        return places[kind, name]

    clock = headings.index("time")
    for number in sorted(rows, key=lambda it: times.get(table.rows[it][clock], math.inf)):
        row = dict.fromkeys(("label", "value", "keeps", "why", "at", "source", "servers"), "")
        row |= zip(headings, table.rows[number], strict=True)
        effect = row["effect"].casefold()
        kind = row["event"].casefold() if effect == "unused" else _PLACES.get(effect)
        if kind not in KINDS or not (row["time"] in times or effect == "unused"):
            raise table.error(number, f"this row needs a time and an effect, one of {', '.join(_PLACES)}")
        here = place(kind, row["place"])
        here.label = row["label"] or here.label
        source = place("source", row["source"] or "arrivals") if row["caseid"] else None
        at = (source if row["at"] == row["source"] else place("station", row["at"])) if row["why"] else None
        meaning = Kind(effect, here, bool(row["keeps"]), row["why"].casefold() or None, at, row["event"])
        try:
            here.servers = servers_of(row["servers"]) if kind == "station" else None
            here.capacity = figure(row["servers"]) if kind == "level" and row["servers"] else None
            if effect in ("capacity", "level"):
                assembly.set_value(times[row["time"]], meaning, figure(row["value"]))
            elif source and effect != "unused":
                assembly.move(times[row["time"]], row["caseid"], source, meaning)
            elif effect != "unused":
                raise table.error(number, "this row has no case")
        except ValueError:
            raise table.error(number, "its `value` or its `servers` is not a number") from None
    return assembly
