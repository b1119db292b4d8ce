"""A log as CSV. See docs/importing.md."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import NamedTuple

from simreel.log.case_ids import case_ids
from simreel.log.fold import transitions
from simreel.log.reading import Log
from simreel.portable.canonical import time_text
from simreel.portable.errors import InputError, no_such
from simreel.portable.spec import Json, plain_number
from simreel.portable.wording import SECONDS
from simreel.tables.cells import guarded

_RUN = ("source", "servers", "time_unit", "horizon")
COLUMNS = {
    "events": ("case_id", "time", "event", "effect", "place", "label", "value", "keeps", "why", "at", *_RUN),
    "vidigi": ("entity_id", "event_type", "event", "time", "resource_id", "exit", *_RUN),
    "mining": (
        "case:concept:name",
        "concept:name",
        "lifecycle:transition",
        "time:timestamp",
        "time",
        "exit",
        *_RUN,
    ),
}
_BEGINNINGS = {"queue": "schedule", "requeue": "schedule", "serve": "start", "exit": "depart"}
_VIDIGI = {
    "arrive": ("arrival_departure", "arrival"),
    "schedule": ("queue", "{}_wait_begins"),
    "start": ("resource_use", "{}_begins"),
    "complete": ("resource_use_end", "{}_ends"),
    "depart": ("arrival_departure", "depart"),
}


class _Time(str):
    """A number, already written."""


class _Happening(NamedTuple):
    item: int
    t: float
    what: str
    place: str


def export(log: Log, form: str = "events") -> str:
    """Return a log as CSV text. Raises InputError for an unknown format, or one that cannot hold the log."""
    if form not in COLUMNS:
        raise no_such("format", form, COLUMNS)
    if form != "events" and not log.stats.arrived:
        message = "it has no items, so only the format `events` has rows for it"
        raise InputError(message, kind="unsupported", file=log.name, value=form)
    table = _Table(log)
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS[form], extrasaction="ignore", lineterminator="\r\n")
    writer.writeheader()
    changing = {log.catalog.meanings[event["type"]].place for event in log.events if "value" in event}
    for row in {"events": table.events, "vidigi": table.vidigi, "mining": table.mining}[form]():
        # Only the default format has the events that change a station's servers.
        if form != "events" and row["place"] in changing:
            row["servers"] = None
        writer.writerow({key: guarded(cell) if type(cell) is str else cell for key, cell in row.items()})
    return text.getvalue()


class _Table:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.catalog = log.catalog
        self.case_ids = case_ids(log) if log.catalog.is_recorded else []
        self.sources = {event["id"]: event["source"] for event in log.events if "source" in event}
        self.horizon = log.header["model"]["horizon"] if log.catalog.is_recorded else log.catalog.horizon

    def label(self, place: str) -> str:
        return self.catalog.labels.get(place, place)

    def source(self, item: int) -> str:
        return str(self.sources.get(item, self.catalog.places[0].name))

    def size(self, place: str) -> float | str | None:
        """Return a station's servers or a level's capacity."""
        if station := self.catalog.stations.get(place):
            return "unlimited" if station.is_unlimited else station.servers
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
            "servers": self.size(place),
            "time_unit": self.catalog.time_unit,
            "horizon": self.horizon,
        }

    def events(self) -> Iterator[Json]:
        used = {self.source(event["id"]) for event in self.log.events if event["id"]}
        for event in self.log.events:
            meaning = self.catalog.meanings[event["type"]]
            used.add(meaning.place)
            yield self.row(event["id"], event["t"], meaning.place) | {
                "event": event["type"],
                "effect": meaning.effect,
                "keeps": "yes" if meaning.keeps else "",
                "why": meaning.why,
                "at": meaning.at,
                "value": event.get("value"),
            }
        for place in self.catalog.places:
            if place.name not in used:
                yield self.row(0, None, place.name) | {"event": place.kind, "effect": "unused"}

    def happenings(self) -> Iterator[_Happening]:
        """Yield what each event ends and then what it begins, in the words of process mining."""
        for event, meaning, ended in transitions(self.log):
            if meaning.effect == "hold":
                continue
            state, left = ended or ("", "")
            if state == "source":
                yield _Happening(event["id"], event["t"], "arrive", left)
            elif state in ("serve", "hold"):
                yield _Happening(event["id"], event["t"], "complete", left)
            elif state in ("queue", "requeue") and (meaning.effect, meaning.place) != ("serve", left):
                yield _Happening(event["id"], event["t"], "withdraw", left)
            if meaning.effect in _BEGINNINGS:
                yield _Happening(event["id"], event["t"], _BEGINNINGS[meaning.effect], meaning.place)

    def vidigi(self) -> Iterator[Json]:
        seats: dict[str, dict[int, int]] = defaultdict(dict)
        for item, t, what, place in self.happenings():
            taken = seats[place]
            seat = None
            if what == "start":
                seat = next(number for number in count(1) if number not in taken)
                taken[seat] = item
            elif what == "complete":
                seat = next(number for number, user in taken.items() if user == item)
                del taken[seat]
            if what in _VIDIGI:
                kind, name = _VIDIGI[what]
                yield self.row(item, t, place) | {
                    "event_type": kind,
                    "event": name.format(self.label(place)),
                    "resource_id": seat,
                    "exit": self.label(place) if what == "depart" else "",
                }

    def mining(self) -> Iterator[Json]:
        unit = SECONDS[self.catalog.time_unit]
        try:
            zero = datetime.fromisoformat(self.log.header.get("start") or "2000-01-01").replace(tzinfo=UTC)
            zero + timedelta(seconds=self.horizon * unit)
        except (ValueError, TypeError, OverflowError):
            raise InputError("its times do not fit the calendar", kind="limit", file=self.log.name) from None
        for item, t, what, place in self.happenings():
            if what != "arrive":
                yield self.row(item, t, place) | {
                    "concept:name": self.label(place),
                    "lifecycle:transition": "complete" if what == "depart" else what,
                    "time:timestamp": (zero + timedelta(seconds=t * unit)).isoformat(timespec="microseconds"),
                    "exit": self.label(place) if what == "depart" else "",
                }
