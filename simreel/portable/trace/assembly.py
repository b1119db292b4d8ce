"""Putting together a traced or imported log, whose model is only what its events show. See docs/logs.md."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from simreel.portable.canonical import LogWriter, time_text
from simreel.portable.errors import InputError
from simreel.portable.spec import Json, Limits, Sink

KINDS = ("source", "station", "exit", "level")
MOST_EVENTS = 5_000_000
_MOST = {"places": 1000, "sources": 100}
_LATEST = 1e12


@dataclass(eq=False)
class Place:
    kind: str
    label: str
    """Any text. Its name is made from this when the log is written."""
    servers: int | str | None = None
    """At the start: a number, `unlimited`, or None when it is not known."""
    capacity: float | None = None
    name: str = ""
    """One to keep, if it is free."""
    most: float = 0
    """The most that it was seen to have in service, or to hold."""


class Kind(NamedTuple):
    effect: str
    place: Place
    keeps: bool = False
    why: str | None = None
    at: Place | None = None
    name: str = ""


@dataclass
class _Item:
    number: int
    claims: list[tuple[str, Hashable]] = field(default_factory=list)


def claim_index(
    claims: list[tuple[str, Hashable]], effect: str, place: Hashable, why: str | None
) -> int | None:
    """Which of an item's stays an event is about, if it is one of them. Each is an effect and a place."""
    states = {
        "serve": ("requeue", "queue"),
        "release": ("queue",) if why == "timeout" else ("serve", "queue"),
        "hold": ("serve", "hold"),
        "requeue": ("serve", "hold"),
    }
    return next((claims.index((it, place)) for it in states.get(effect, ()) if (it, place) in claims), None)


class Assembly:
    """Takes events in order of time."""

    def __init__(self, places: list[Place]) -> None:
        self.places = places
        self.items: dict[Hashable, _Item] = {}
        self._events: list[tuple[int, float, Kind, Place | float | None]] = []
        self._routes = Counter[tuple[Place, Place, str | None]]()
        self._busy = Counter[Hashable]()

    def set_value(self, t: float, kind: Kind, value: float) -> None:
        kind.place.most = max(kind.place.most, value)
        self._events.append((0, t, kind, value))

    def move(self, t: float, key: Hashable, source: Place, kind: Kind) -> None:
        is_new, place = key not in self.items, kind.place
        item = self.items[key] = _Item(len(self.items) + 1) if is_new else self.items[key]
        self._events.append((item.number, t, kind, source if is_new else None))
        index = claim_index(item.claims, kind.effect, place, kind.why)
        if index is None:
            origin = item.claims[-1][1] if item.claims else source
            assert isinstance(origin, Place)
            why = "also" if kind.keeps and item.claims else kind.why if kind.at is origin else None
            self._routes[origin, place, why] += 1
        if index is not None or (item.claims and not kind.keeps):
            state, left = item.claims.pop(index or 0)
            self._busy[left] -= state in ("serve", "hold")
        if kind.effect not in ("release", "exit"):
            item.claims.append((kind.effect, place))
            self._busy[place] += kind.effect in ("serve", "hold")
            place.most = max(place.most, self._busy[place])

    def write(
        self, sink: Sink, header: Json, horizon: float, time_unit: str, name_items: bool = False
    ) -> None:
        """`header` has all but the model."""
        horizon = float(time_text(horizon)) if 0 <= horizon <= _LATEST else 0
        if not horizon:
            raise InputError(f"the run must last from 0.000001 to {_LATEST:,.0f} {time_unit}")
        sources = [place for place in self.places if place.kind == "source"]
        for what, found in (("places", self.places), ("sources", sources)):
            if len(found) > _MOST[what]:
                raise InputError(
                    f"a log has at most {_MOST[what]:,} {what}, and this would have {len(found):,}"
                )
        taken: set[str] = set()
        for place in sorted(self.places, key=lambda it: not it.name):
            place.name = _unique(place.name or slug(place.label) or place.kind, taken)
        taken = set()
        types = {it: _unique(_type(it), taken) for it in dict.fromkeys(event[2] for event in self._events)}
        log = LogWriter(sink, Limits(MOST_EVENTS), stalls=False)
        for number, t, kind, extra in self._events:
            named = (extra.name if len(sources) > 1 else None) if isinstance(extra, Place) else extra
            log.emit(number, t, types[kind], named)
        labels = [str(key) for key in self.items]
        model: Json = {kind: [_form(it) for it in self.places if it.kind == kind] for kind in KINDS}
        model["routes"] = self._main_routes()
        model["items"] = labels if name_items and labels != [str(n + 1) for n in range(len(labels))] else []
        events = {name: _meaning(kind) for kind, name in types.items()}
        model = {key: it for key, it in model.items() if it} | {"events": events}
        log.finish(header | {"model": model | {"horizon": horizon, "time_unit": time_unit}})

    def _main_routes(self) -> list[Json]:
        """A picture of every rare move would be a tangle. Each place keeps its busiest way in and out."""
        leaving, kept, ends = Counter[Place](), [], set[tuple[str, Place]]()
        for (origin, _, why), count in self._routes.items():
            leaving[origin] += count * (why is None)
        for rank, ((origin, to, why), count) in enumerate(self._routes.most_common()):
            if rank < max(12, 2 * len(self.places)) or not {("from", origin), ("to", to)} <= ends:
                ends |= {("from", origin), ("to", to)}
                how = {"why": why} if why else {"share": round(count / leaving[origin], 3)}
                kept.append({"from": origin.name, "to": to.name} | how)
        return kept


def slug(label: str) -> str:
    plain = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode()
    return re.sub(r"^[^A-Za-z]+|_+$", "", re.sub(r"[^A-Za-z0-9_-]+", "_", plain))[:60]


def _unique(name: str, taken: set[str]) -> str:
    number, free = 1, name
    while free in taken:
        free = f"{name}_{(number := number + 1)}"
    taken.add(free)
    return free


def _type(kind: Kind) -> str:
    ending = {"serve": "start", "capacity": "servers"}.get(kind.effect, kind.effect)
    plain = f"to_{kind.place.name}" if kind.effect == "exit" else f"{kind.place.name}_{ending}"
    if kind.at and kind.why:
        plain = f"{kind.at.name}_{kind.why}" + (f"_to_{kind.place.name}" if kind.effect != "release" else "")
    return kind.name or plain + "_too" * kind.keeps


def _meaning(kind: Kind) -> Json:
    more = {"keeps": kind.keeps, "why": kind.why, "at": kind.at and kind.at.name}
    return {"effect": kind.effect, "place": kind.place.name} | {key: it for key, it in more.items() if it}


def _form(place: Place) -> Json:
    is_open = (
        place.capacity is None if place.kind == "level" else place.kind == "station" and place.servers is None
    )
    more = {"servers": place.servers, "capacity": place.capacity, "most": place.most if is_open else None}
    return {"name": place.name, "label": place.label} | {
        key: it for key, it in more.items() if it is not None
    }
