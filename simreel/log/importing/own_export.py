"""Reading what `simreel export` writes. The default format is read event for event."""

import json
import math
import re
from dataclasses import replace

import polars as pl

from simreel.log.export import FOLDED_COLUMNS, OTHER_ROWS
from simreel.log.importing.headings import plain
from simreel.model.schema_values import NAME
from simreel.portable.errors import InputError
from simreel.portable.trace.log_assembly import Assembly
from simreel.portable.trace.steps import PLACE_KINDS, EventType, Place
from simreel.tables.table import Table

_STATION_EFFECTS = ("queue", "requeue", "serve", "hold", "preempt", "resume", "release", "capacity")
_PLACE_KIND_OF_EFFECT = dict.fromkeys(_STATION_EFFECTS, "station") | {"exit": "exit", "level": "level"}
_OPTIONAL_COLUMNS = ("label", "value", "keeps", "why", "at", "source", "servers", "resource")
_PROCESS_HEADINGS = {"copy", "class", "lost", "servers", "timeunit", "horizon"}


def refuse_process_language(table: Table) -> None:
    """Raise InputError if a table is an export, in any format, of a log of schema 2."""
    if {plain(heading) for heading in table.header} >= _PROCESS_HEADINGS:
        raise InputError(
            "this is an export of a model in the process language, and an imported log cannot hold its "
            "resources, copies, batches or interruptions, so its figures would be wrong",
            kind="unsupported",
            file=table.name,
            hint="use the log that it was exported from",
        )


def unfolded(table: Table) -> Table:
    """Return an export in the format `mining` as one in the format `lifecycle`. Any other table is unchanged.

    Raises InputError if its column of other rows has been damaged.
    """
    if not {OTHER_ROWS, "queued", "started", "time_unit", "horizon", *FOLDED_COLUMNS} <= set(table.header):
        return table
    cells = pl.DataFrame(dict(zip(table.header, table.columns, strict=True)) | {"line": table.lines})
    kept = ["line", "time_unit", "horizon"]
    parts = [
        cells.drop_nulls(role)
        .with_columns(pl.lit(transition).alias("lifecycle:transition"), time=role)
        .select(*kept, *FOLDED_COLUMNS)
        for role, transition in (("queued", "schedule"), ("started", "start"), ("time", "complete"))
    ]
    others: list[list[object]] = []
    for row, *shared, text in (
        cells.with_row_index().drop_nulls(OTHER_ROWS).select("index", *kept, OTHER_ROWS).iter_rows()
    ):
        try:
            others += (
                [
                    *shared,
                    *(
                        None if cell in (None, "") else str(cell)
                        for _, cell in zip(FOLDED_COLUMNS, other, strict=True)
                    ),
                ]
                for other in json.loads(text)
            )
        except (ValueError, TypeError, RecursionError):
            raise table.error(
                row, f"its `{OTHER_ROWS}` is damaged", kind="syntax", hint="delete that column"
            ) from None
    rows = pl.concat([*parts, pl.DataFrame(others, parts[0].schema, orient="row")]).sort(
        "line", maintain_order=True
    )
    lines = rows.drop_in_place("line")
    return replace(table, header=rows.columns, columns=rows.get_columns(), lines=lines)


def parse_number(text: str) -> float:
    """Return a number that we wrote, perhaps saved again with a decimal comma. Raises ValueError."""
    value = float(text.replace(",", "."))
    if not math.isfinite(value):
        raise ValueError
    return value


def parse_servers(text: str) -> int | str | None:
    """Return a count, `unlimited`, or None for an empty cell. Raises ValueError for anything else."""
    if not text:
        return None
    if text.casefold() == "unlimited":
        return "unlimited"
    count = parse_number(text)
    if not 0 <= count < 1e15:
        raise ValueError
    return int(count)


class _Places:
    """The places that the rows have named so far."""

    def __init__(self) -> None:
        self.in_order: list[Place] = []
        self._known: dict[tuple[str, str], Place] = {}

    def find(self, kind: str, name: str) -> Place:
        if (kind, name) not in self._known:
            self._known[kind, name] = Place(kind, name, name=name if re.fullmatch(NAME, name) else "")
            self.in_order.append(self._known[kind, name])
        return self._known[kind, name]


def assemble(table: Table, times: pl.Series) -> Assembly:
    """Return the events of a table in the default format, given each row's time.

    Raises InputError for a row that lacks something, or has text for a number.
    """
    places = _Places()
    assembly = Assembly(places.in_order)
    headings = [plain(heading) for heading in table.header]
    texts = {str(index): column.fill_null("") for index, column in enumerate(table.columns)}
    rows = pl.DataFrame({"t": times} | texts).with_row_index().sort("t", nulls_last=True, maintain_order=True)
    staff: dict[str, int] = {}
    for row, t, *row_texts in rows.iter_rows():
        cells = dict.fromkeys(_OPTIONAL_COLUMNS, "") | dict(zip(headings, row_texts, strict=True))
        effect = cells["effect"].casefold()
        # An `unused` row declares a place that has no events, and gives its kind as its event.
        is_unused = effect == "unused"
        kind = cells["event"].casefold() if is_unused else _PLACE_KIND_OF_EFFECT.get(effect)
        if kind not in PLACE_KINDS or (t is None and not is_unused):
            message = f"this row needs a time and an effect, one of {', '.join(_PLACE_KIND_OF_EFFECT)}"
            raise table.error(row, message, kind="missing")
        place = places.find(kind, cells["place"])
        place.label = cells["label"] or place.label
        source = places.find("source", cells["source"] or "arrivals") if cells["caseid"] else None
        at = None
        if cells["why"]:
            at = source if cells["at"] == cells["source"] else places.find("station", cells["at"])
        why = cells["why"].casefold() or None
        event_type = EventType(effect, place, bool(cells["keeps"]), why, at, name=cells["event"])
        try:
            _set_size(place, cells["servers"])
            if effect in ("capacity", "level"):
                assembly.set_value(t, event_type, parse_number(cells["value"]))
            elif not is_unused:
                if source is None:
                    raise table.error(row, "this row has no case", kind="missing")
                name = cells["resource"] if effect == "serve" else ""
                number = staff.setdefault(name, len(staff) + 1) if name else 0
                assembly.move(t, cells["caseid"], source, event_type, number)
        except ValueError:
            raise table.error(row, "its `value` or its `servers` is not a number", kind="bad_value") from None
    assembly.staff = list(staff)
    return assembly


def _set_size(place: Place, text: str) -> None:
    """The `servers` column holds a station's servers, or a level's capacity."""
    if place.kind == "station":
        place.servers = parse_servers(text)
    elif place.kind == "level":
        place.capacity = parse_number(text) if text else None
