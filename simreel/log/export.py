"""A log as CSV. See docs/importing.md."""

import csv
import io
from collections import defaultdict
from collections.abc import Hashable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import NamedTuple

from simreel.log.csv_cells import guarded
from simreel.log.fold import steps
from simreel.log.reading import Log
from simreel.portable.canonical import time_text
from simreel.portable.errors import InputError, suggest
from simreel.portable.spec import Json
from simreel.portable.wording import SECONDS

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
    if form not in COLUMNS:
        raise InputError(f"there is no format `{form}`{suggest(form, COLUMNS)}")
    if form != "events" and not log.stats.arrived:
        raise InputError(f"{log.name}: it has no items, so only the format `events` has rows for it")
    table, text = _Table(log), io.StringIO()
    writer = csv.DictWriter(text, COLUMNS[form], extrasaction="ignore", lineterminator="\r\n")
    writer.writeheader()
    # Only the default format has the events that change a station's servers.
    changing = {
        log.places.events[it["type"]].place for it in log.events if "value" in it and form != "events"
    }
    for row in {"events": table.events, "vidigi": table.vidigi, "mining": table.mining}[form]():
        row |= {"servers": None} if row["place"] in changing else {}
        writer.writerow({key: guarded(it) if type(it) is str else it for key, it in row.items()})
    return text.getvalue()


class _Table:
    def __init__(self, log: Log) -> None:
        self.log, self.places = log, log.places
        self.items = (log.header["model"].get("items") or []) if "origin" in log.header else []
        self.sources = {it["id"]: it["source"] for it in log.events if "source" in it}

    def label(self, place: str) -> str:
        return self.places.labels.get(place, place)

    def row(self, item: int, t: float | None, place: str) -> Json:
        """What every format says. Each takes the columns that it has."""
        places = self.places
        case = (self.items[item - 1] if item <= len(self.items) else item) if item else None
        return dict.fromkeys(("case_id", "entity_id", "case:concept:name"), case) | {
            "time": None if t is None else _Time(time_text(t)),
            "place": place,
            "label": self.label(place),
            "source": self.sources.get(item, places.sources[0]) if item else None,
            "servers": places.stations[place].servers
            if place in places.stations
            else places.levels.get(place, {}).get("capacity"),
            "time_unit": places.time_unit,
            "horizon": places.horizon,
        }

    def events(self) -> Iterator[Json]:
        places = self.places
        shown = {self.sources.get(it["id"], places.sources[0]) for it in self.log.events if it["id"]}
        for event in self.log.events:
            effect, place, keeps, why, at = places.events[event["type"]]
            shown.add(place)
            meaning = {"event": event["type"], "effect": effect, "keeps": "yes" * keeps, "why": why, "at": at}
            yield self.row(event["id"], event["t"], place) | meaning | {"value": event.get("value")}
        kinds = {
            "source": places.sources,
            "station": places.stations,
            "exit": places.exits,
            "level": places.levels,
        }
        for kind, names in kinds.items():
            yield from (
                self.row(0, None, name) | {"event": kind, "effect": "unused"}
                for name in names
                if name not in shown
            )

    def happenings(self) -> Iterator[_Happening]:
        for event, (effect, place, *_), ended in steps(self.log):
            state, left = ended or ("", "")
            waited = state in ("queue", "requeue") and (effect, place) != ("serve", left)
            leaving = (
                "arrive"
                if state == "source"
                else "withdraw"
                if waited
                else "complete" * (state in ("serve", "hold"))
            )
            joining = {"queue": "schedule", "requeue": "schedule", "serve": "start", "exit": "depart"}.get(
                effect
            )
            for what, where in ((leaving, left), (joining, place)):
                if what and effect != "hold":
                    yield _Happening(event["id"], event["t"], what, str(where))

    def vidigi(self) -> Iterator[Json]:
        seats: dict[Hashable, dict[int, int]] = defaultdict(dict)
        for item, t, what, place in self.happenings():
            taken, seat = seats[place], None
            if what == "start":
                taken[seat := next(n for n in count(1) if n not in taken)] = item
            elif what == "complete":
                del taken[seat := next(n for n, user in taken.items() if user == item)]
            if what in _VIDIGI:
                kind, name = _VIDIGI[what]
                own = {"event_type": kind, "event": name.format(self.label(place)), "resource_id": seat}
                yield self.row(item, t, place) | own | {"exit": self.label(place) * (what == "depart")}

    def mining(self) -> Iterator[Json]:
        try:
            zero = datetime.fromisoformat(self.log.header.get("start") or "2000-01-01").replace(tzinfo=UTC)
            zero + timedelta(seconds=self.places.horizon * SECONDS[self.places.time_unit])
        except (ValueError, TypeError, OverflowError):
            raise InputError(f"{self.log.name}: its times do not fit the calendar") from None
        for item, t, what, place in (it for it in self.happenings() if it.what != "arrive"):
            when = zero + timedelta(seconds=t * SECONDS[self.places.time_unit])
            yield self.row(item, t, place) | {
                "concept:name": self.label(place),
                "lifecycle:transition": "complete" if what == "depart" else what,
                "time:timestamp": when.isoformat(timespec="microseconds"),
                "exit": self.label(place) * (what == "depart"),
            }
