"""A log as CSV. See docs/importing.md."""

import csv
import io
import json
from collections import defaultdict, deque
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from itertools import count

from simreel.log.case_ids import case_ids, staff_names
from simreel.log.happenings import Happening, happenings
from simreel.log.reading import Log
from simreel.model.presentation_schema import read_start
from simreel.portable.canonical import time_text
from simreel.portable.errors import InputError, no_such
from simreel.portable.spec import Json, plain_number
from simreel.portable.wording import SECONDS
from simreel.tables.cells import guarded

_RUN = ("source", "servers", "time_unit", "horizon")
_LIFECYCLE_COLUMNS = (
    "case:concept:name",
    "concept:name",
    "lifecycle:transition",
    "time:timestamp",
    "time",
    "exit",
    *_RUN,
)
OTHER_ROWS = "simreel:other"
"""In the format `mining`, this holds the rows of the format `lifecycle` that are no part of a completed
service.
"""
FOLDED_COLUMNS = (
    "case:concept:name",
    "concept:name",
    "lifecycle:transition",
    "time",
    "exit",
    "source",
    "servers",
    "org:resource",
)
"""What it says of each."""
COLUMNS = {
    "events": ("case_id", "time", "event", "effect", "place", "label", "value", "keeps", "why", "at", *_RUN),
    "vidigi": ("entity_id", "event_type", "event", "time", "resource_id", "exit", *_RUN),
    "mining": (*_LIFECYCLE_COLUMNS, "start_timestamp", "org:resource", "queued", "started", OTHER_ROWS),
    "lifecycle": _LIFECYCLE_COLUMNS,
}
_PROCESS_COLUMNS = {
    "events": ("copy", "class", "lost", "order", "units", "unit"),
    "vidigi": ("copy", "class", "lost", "batch"),
    "mining": ("copy", "class", "lost", "batch"),
    "lifecycle": ("copy", "class", "lost", "batch", "org:resource"),
}
"""The columns that a log of schema 2 adds."""
_QUEUES = ("queue", "{}_wait_begins")
_BEGINS = ("resource_use", "{}_begins")
_ENDS = ("resource_use_end", "{}_ends")
_VIDIGI = {
    "arrive": [("arrival_departure", "arrival")],
    "schedule": [_QUEUES],
    "start": [_BEGINS],
    "complete": [_ENDS],
    "depart": [("arrival_departure", "depart")],
    "finish": [("arrival_departure", "depart")],
    "abort": [_ENDS],
    "displace": [_ENDS, _QUEUES],
    "displace paused": [_ENDS, _QUEUES],
    "return": [_BEGINS],
    "pause": [("interruption", "{}_paused")],
    "resume": [("interruption", "{}_resumed")],
    "gather": [("queue", "{}_join_wait_begins")],
    "fork": [("branch", "{}_fork")],
    "merge": [("branch", "{}_merged")],
}
_COPY_ENDS = [("branch", "copy_ends")]
"""An entity departs once, so the end of a copy is not a departure."""
_LIFECYCLE = {what: what for what in ("schedule", "start", "complete", "withdraw", "resume")} | {
    "depart": "complete",
    "abort": "ate_abort",
    "displace": "suspend",
    "pause": "suspend",
    "return": "resume",
}


class _Time(str):
    """A number, already written."""


def export(log: Log, form: str = "events") -> str:
    """Return a log as CSV text. Raises InputError for an unknown format, or one that cannot hold the log."""
    if form not in COLUMNS:
        raise no_such("format", form, COLUMNS)
    if form != "events" and not log.stats.arrived:
        message = "it has no items, so only the format `events` has rows for it"
        raise InputError(message, kind="unsupported", file=log.name, value=form)
    table = _Table(log)
    text = io.StringIO()
    columns = COLUMNS[form] + (_PROCESS_COLUMNS[form] if log.header["schema"] > 1 else ())
    if table.staff:
        columns += {"events": ("resource",), "lifecycle": ("org:resource",)}.get(form, ())
    writer = csv.DictWriter(text, columns, extrasaction="ignore", lineterminator="\r\n")
    writer.writeheader()
    forms = {
        "events": table.events,
        "vidigi": table.vidigi,
        "mining": table.mining,
        "lifecycle": table.lifecycle,
    }
    for row in forms[form]():
        writer.writerow({key: guarded(cell) if type(cell) is str else cell for key, cell in row.items()})
    return text.getvalue()


class _Table:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.catalog = log.catalog
        self.case_ids = case_ids(log) if log.catalog.is_recorded else []
        self.sources = {event["id"]: event["source"] for event in log.events if "source" in event}
        self.classes = {event["id"]: event["class"] for event in log.events if "class" in event}
        self.staff = staff_names(log) if log.catalog.is_recorded else []
        self.changing = {
            log.catalog.meanings[event["type"]].place for event in log.events if "value" in event
        }
        self.horizon = log.header["model"]["horizon"] if log.catalog.is_recorded else log.catalog.horizon

    def label(self, place: str) -> str:
        return self.catalog.labels.get(place, place)

    def name_of(self, staff: int | None) -> str:
        return self.staff[staff - 1] if staff and staff <= len(self.staff) else ""

    def source(self, item: int) -> str:
        return str(self.sources.get(item, self.catalog.places[0].name))

    def size(self, place: str) -> float | str | None:
        """Return a station's servers, a resource's units or a level's capacity."""
        if pool := self.catalog.stations.get(place) or self.catalog.resources.get(place):
            is_unlimited = pool.is_unlimited if self.catalog.is_recorded else pool.servers is None
            return "unlimited" if is_unlimited else pool.servers
        level = self.catalog.levels.get(place)
        return None if level is None or level.capacity is None else plain_number(level.capacity)

    def row(self, item: int, t: float | None, place: str) -> Json:
        """Return what every format says. Each takes the columns that it has."""
        case = self.case_ids[item - 1] if 0 < item <= len(self.case_ids) else item or None
        return dict.fromkeys(("case_id", "entity_id", "case:concept:name"), case) | {
            "time": None if t is None else _Time(time_text(t)),
            "place": place,
            "label": self.label(place),
            "source": self.source(item) if item else None,
            "class": self.classes.get(item),
            "servers": self.size(place),
            "time_unit": self.catalog.time_unit,
            "horizon": self.horizon,
        }

    def events(self) -> Iterator[Json]:
        used = {self.source(event["id"]) for event in self.log.events if event["id"]}
        for event in self.log.events:
            meaning = self.catalog.meanings[event["type"]]
            place = "" if meaning.effect == "end" else meaning.place
            used.add(place)
            details = {key: event[key] for key in ("copy", "order", "units", "unit") if key in event}
            if meaning.effect in ("seize", "free"):
                details.setdefault("units", 1)
            yield (
                self.row(event["id"], event["t"], place)
                | details
                | {
                    "event": event["type"],
                    "effect": meaning.effect,
                    "keeps": "yes" if meaning.keeps else "",
                    "why": meaning.why,
                    "at": event.get("at", meaning.at),
                    "lost": "yes" if meaning.is_lost else "",
                    "value": event.get("value"),
                    "resource": self.name_of(event.get("unit")),
                }
            )
        for each in self.catalog.places:
            if each.name not in used:
                yield self.row(0, None, each.name) | {"event": each.kind, "effect": "unused"}

    def row_of(self, happening: Happening) -> Json:
        """Return what all formats but the default say.

        Only that has the events that change a station's servers.
        """
        has_ended = happening.what in ("depart", "finish")
        return self.row(happening.item, happening.t, happening.place) | {
            "exit": self.label(happening.place) if happening.what == "depart" else "",
            "copy": happening.copy,
            "lost": "yes" if has_ended and happening.is_lost else "",
            "batch": happening.batch,
            "servers": None if happening.place in self.changing else self.size(happening.place),
        }

    def vidigi(self) -> Iterator[Json]:
        seats: dict[str, dict[int, tuple[int, int | None]]] = defaultdict(dict)
        for happening in happenings(self.log):
            taken, who = seats[happening.place], (happening.item, happening.copy)
            ends_copy = happening.copy and happening.what in ("depart", "finish")
            for kind, name in _COPY_ENDS if ends_copy else _VIDIGI.get(happening.what, ()):
                seat = happening.server if (kind, name) in (_BEGINS, _ENDS) else None
                if seat is None and (kind, name) == _BEGINS:
                    seat = next(number for number in count(1) if number not in taken)
                    taken[seat] = who
                elif seat is None and (kind, name) == _ENDS:
                    seat = next(number for number, user in taken.items() if user == who)
                    del taken[seat]
                event = name.format(self.label(happening.place))
                yield self.row_of(happening) | {"event_type": kind, "event": event, "resource_id": seat}

    def lifecycle(self) -> Iterator[Json]:
        unit = SECONDS[self.catalog.time_unit]
        try:
            start = read_start(self.log.header.get("start") or "00:00")
            zero = start if isinstance(start, datetime) else datetime.combine(date(2000, 1, 1), start)
            zero = zero.replace(tzinfo=UTC)
            zero + timedelta(seconds=self.horizon * unit)
        except (ValueError, TypeError, OverflowError):
            raise InputError("its times do not fit the calendar", kind="limit", file=self.log.name) from None
        for happening in happenings(self.log):
            if happening.what in _LIFECYCLE:
                moment = zero + timedelta(seconds=_roundest_seconds(happening.t, unit))
                yield self.row_of(happening) | {
                    "concept:name": self.label(happening.place),
                    "lifecycle:transition": _LIFECYCLE[happening.what],
                    "time:timestamp": moment.isoformat(timespec="microseconds"),
                    "org:resource": ";".join(happening.resources) or self.name_of(happening.staff),
                }

    def mining(self) -> Iterator[Json]:
        """Yield a row for each completed service, which is all that a process map should show."""
        rows = list(self.lifecycle())
        services = _completed_services(rows, self.log.catalog.is_recorded)
        if not services:
            message = "no service in it was completed, so the format `mining` has no rows for it"
            raise InputError(
                message, kind="unsupported", file=self.log.name, hint="use the format `lifecycle`"
            )
        others = [[row[name] for name in FOLDED_COLUMNS] for row in rows if "is_folded" not in row]
        share = -(-len(others) // len(services)) if self.log.header["schema"] == 1 else 0
        for index, service in enumerate(services):
            packed = others[index * share : (index + 1) * share]
            yield service | {
                OTHER_ROWS: json.dumps(packed, ensure_ascii=False, separators=(",", ":")) if packed else ""
            }


def _roundest_seconds(t: float, unit: float) -> float:
    """Return a time in seconds, with the fewest decimals that give back the six of the log's unit."""
    for decimals in (0, 3):
        if time_text((seconds := round(t * unit, decimals)) / unit) == time_text(t):
            return seconds
    return t * unit


def _completed_services(rows: list[Json], has_gaps: bool) -> list[Json]:
    """Return the rows that complete a service, each with its earlier times. Mark all of those as folded."""
    waiting = defaultdict[tuple[object, ...], deque[Json]](deque)
    serving = defaultdict[tuple[object, ...], deque[tuple[Json | None, Json]]](deque)
    services = []
    for row in rows:
        visit, transition = (row["case_id"], row["copy"], row["place"]), row["lifecycle:transition"]
        is_gap = has_gaps and row["servers"] == "unlimited" and row["label"].startswith(("after ", "new "))
        if is_gap or row["exit"]:
            continue
        if transition == "schedule":
            waiting[visit].append(row)
        elif transition == "start":
            serving[visit].append((waiting[visit].popleft() if waiting[visit] else None, row))
        elif transition in ("withdraw", "ate_abort") and (
            unfinished := (transition == "withdraw" and waiting[visit]) or serving[visit]
        ):
            unfinished.popleft()
        elif transition == "complete" and serving[visit]:
            queued, start = serving[visit].popleft()
            for part in (queued or {}, start, row):
                part["is_folded"] = True
            earlier = {
                "queued": queued and queued["time"],
                "started": start["time"],
                "start_timestamp": start["time:timestamp"],
            }
            services.append(row | earlier | {"org:resource": start["org:resource"]})
    return services
