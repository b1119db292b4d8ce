"""The places and the types of event of a traced or imported log, and what a run of events does to an item."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from simreel.portable.visits import continued_visit

PLACE_KINDS = ("source", "station", "exit", "level")
_HOLDS_A_SERVER = ("serve", "resume", "hold")


@dataclass(eq=False)
class Place:
    """A source, a station, an exit or a level. Two places are equal only if they are the same object."""

    kind: str
    label: str
    """The label may be any text. The name is made from it when the log is written."""
    servers: int | str | None = None
    """The servers at the start are a number, `unlimited`, or None when they are not known."""
    capacity: float | None = None
    name: str = ""
    """A name that is given here is kept, if no other place has it."""
    most: float = 0
    """The most that it was seen to have in service, or to hold."""
    used_up_at: "Place | None" = None
    """For an exit by which parts leave that have gone into another item, the station where they did."""


class EventType(NamedTuple):
    """What an event means. docs/logs.md explains the fields, which the header lists under `events`."""

    effect: str
    place: Place
    keeps: bool = False
    why: str | None = None
    at: Place | None = None
    name: str = ""
    """Without a name, one is made from the other fields."""


class OpenVisit(NamedTuple):
    """An item's visit to a station that it has not left, as its latest event there describes it."""

    effect: str
    place: Place


class Route(NamedTuple):
    """A way from one place to another."""

    origin: Place
    destination: Place
    why: str | None


class Whereabouts(NamedTuple):
    """Where an item is. One that is about to arrive has no visits."""

    source: Place
    visits: tuple[OpenVisit, ...] = ()


@dataclass(eq=False, frozen=True, slots=True)
class Step:
    """The events that one record makes. A long log is the same few steps, over and over."""

    events: tuple[EventType, ...]
    source: Place | None = None
    """Only an item's first step has a source."""
    routes: tuple[Route, ...] = ()
    in_service: tuple[tuple[Place, int], ...] = ()
    """How it changes the number that are in service, at each station in turn."""
    staff: int = 0
    """Who does the work that it starts, numbered from 1."""


class Steps:
    """Makes each distinct step once, so that steps can be counted and looked up by their identity."""

    def __init__(self) -> None:
        self._known: dict[tuple[object, ...], Step] = {}

    def setting(self, event_type: EventType) -> Step:
        """Return the step that sets a level, or the number of a station's servers."""
        return self._known.setdefault((event_type,), Step((event_type,)))

    def moving(
        self, where: Whereabouts, events: Sequence[EventType], staff: int = 0
    ) -> tuple[Step, Whereabouts]:
        """Return the step that these events are for an item, and where they leave it."""
        visits = list(where.visits)
        routes = []
        in_service = []
        for event in events:
            ended = continued_visit(visits, event.effect, event.place, event.why)
            if ended is None:
                routes.append(_route_taken(visits[-1].place if visits else where.source, event))
                ended = 0 if visits and not event.keeps else None
            if ended is not None and (visit := visits.pop(ended)).effect in _HOLDS_A_SERVER:
                in_service.append((visit.place, -1))
            if event.effect not in ("release", "exit"):
                visits.append(OpenVisit(event.effect, event.place))
            if event.effect in _HOLDS_A_SERVER:
                in_service.append((event.place, 1))
        source = None if where.visits else where.source
        fields = (tuple(events), source, tuple(routes), tuple(in_service), staff)
        return self._known.setdefault(fields, Step(*fields)), Whereabouts(where.source, tuple(visits))


def _route_taken(origin: Place, event: EventType) -> Route:
    if event.keeps and origin.kind != "source":
        return Route(origin, event.place, "also")
    if event.why == "full" and event.at:
        return Route(event.at, event.place, event.why)
    return Route(origin, event.place, event.why if event.at is origin else None)
