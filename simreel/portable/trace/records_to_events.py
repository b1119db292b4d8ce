"""From a recorder's records to a log's events.

Leaving one place and reaching the next in one instant are two records, and one event, as in an engine's log.
What a record does depends only on where its item is, so each such pair is worked out once and remembered.
"""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from simreel.portable.errors import InputError, Kind
from simreel.portable.trace.log_assembly import Assembly
from simreel.portable.trace.steps import EventType, OpenVisit, Place, Step, Steps, Whereabouts
from simreel.portable.visits import continued_visit

MOST_OPEN_VISITS = 255
_MOST_REMEMBERED = 100_000
_WHY_VISIT_ENDS = {"finish": None, "renege": "timeout", "interrupt": "interrupted"}
"""For each record that ends a visit, the `why` of the event that follows."""
_WITHIN_A_SERVICE = ("hold", "preempt", "resume")
_DEFAULT_EXITS = {None: "done", "timeout": "gave up", "interrupted": "interrupted", "full": "balked"}
"""For each `why`, the label of the exit that an item takes if its record names none."""

PlaceTable = Mapping[tuple[str, Hashable], Place]
"""Places, by their kinds and the keys that they are known by."""


@dataclass(eq=False, slots=True)
class Action:
    """What a record says, without its time and its item. Make each once, since they are told by identity."""

    what: str
    """This is `arrive`, `queue`, `serve`, `hold`, `preempt`, `resume`, `finish`, `renege`, `interrupt`,
    `balk` or `exit`, or else `capacity` or `level`, which set a value.
    """
    place: Place | None
    staff: int = 0
    """Who serves, numbered from 1."""
    sets_a_value: bool = field(init=False)

    def __post_init__(self) -> None:
        self.sets_a_value = self.what in ("capacity", "level")


Record = tuple[float, Any, Action]
"""A time, the item or else the value that is set, and what happens."""


class _Gap(NamedTuple):
    """How an item came to be at no station."""

    before: Whereabouts
    why: str | None
    at: Place | None


@dataclass(eq=False, slots=True)
class _Position:
    """Where an item is, with the step and the next position that each action has been found to lead to."""

    where: Whereabouts | None
    """This is None until it arrives."""
    gap: _Gap | None = None
    has_left: bool = False
    later: dict[Action, tuple[Step, "_Position"]] = field(default_factory=dict)
    at_once: dict[Action, tuple[Step, "_Position"]] = field(default_factory=dict)
    """These take the place of the step into a gap, when no time has passed since."""


class _Refusal(Exception):
    """Something that an item cannot do, in the words that follow its name."""

    def __init__(self, words: str, kind: Kind = "impossible_event") -> None:
        self.words = words
        self.kind = kind


def make_events(records: Iterable[Record], places: PlaceTable) -> Assembly:
    """Return the events of some records, which are in order of time.

    Raises InputError if an item arrives twice, acts after it has left, or leaves a station where it is not.
    """
    assembly = Assembly(list(places.values()))
    rules = _Rules(places, assembly.known_steps)
    times, subjects, steps = assembly.times, assembly.subjects, assembly.steps
    # Each item has its position, its number, and the index of its latest step.
    items: dict[Hashable, list[Any]] = {}
    settings: dict[Action, Step] = {}
    try:
        for t, subject, action in records:
            if action.sets_a_value:
                steps.append(settings.get(action) or settings.setdefault(action, rules.setting(action)))
                times.append(t)
                subjects.append(subject)
                _raise_most(action.place, subject)
                continue
            item = items.get(subject)
            if item is None:
                item = items[subject] = [rules.unborn, len(items) + 1, 0]
            position = item[0]
            if position.gap is not None and times[item[2]] == t:
                steps[item[2]], item[0] = position.at_once.get(action) or rules.learn(position, action, True)
            else:
                step, item[0] = position.later.get(action) or rules.learn(position, action, False)
                item[2] = len(steps)
                steps.append(step)
                times.append(t)
                subjects.append(item[1])
    except _Refusal as refusal:
        message = f"item {subject} {refusal.words} at time {t:g}"
        raise InputError(message, kind=refusal.kind, value=subject) from None
    assembly.items = list(items)
    assembly.places += rules.implied_places(assembly.step_counts)
    return assembly


def _raise_most(place: Place | None, value: float) -> None:
    if place and value > place.most:
        place.most = value


class _Rules:
    """Works out what an action does in a position."""

    def __init__(self, declared: PlaceTable, steps: Steps) -> None:
        self.unborn = _Position(None)
        self._declared = declared
        self._implied: dict[tuple[str, Hashable], Place] = {}
        self._steps = steps
        self._gone = _Position(None, has_left=True)
        self._positions: dict[tuple[Whereabouts, _Gap | None], _Position] = {}
        self._remembered = 0

    def setting(self, action: Action) -> Step:
        assert action.place
        return self._steps.setting(EventType(action.what, action.place))

    def implied_places(self, distinct_steps: Iterable[Step]) -> list[Place]:
        """Return the default source, the default exits and the gaps that these steps use, in that order."""
        implied = set(self._implied.values())
        used = (
            place
            for step in distinct_steps
            for place in (step.source, *(event.place for event in step.events))
        )
        return [place for place in dict.fromkeys(used) if place and place in implied]

    def learn(self, position: _Position, action: Action, at_once: bool) -> tuple[Step, _Position]:
        """Return the step that an action makes and the position after it, and remember them."""
        if position.has_left or (position.where and action.what == "arrive"):
            raise _Refusal(f"has already {'left' if position.has_left else 'arrived'}")
        self._forget_if_full()
        named_source = action.place if action.what == "arrive" else None
        where = position.where or Whereabouts(named_source or self._place("source", "arrivals"))
        visits = [] if position.gap else list(where.visits)
        cause = position.gap if position.gap and at_once else _Gap(where, None, None)
        events, gap = self._events(action, visits, cause)
        step, after = self._steps.moving(cause.before, events, action.staff)
        if len(after.visits) > MOST_OPEN_VISITS:
            raise _Refusal(f"passes the limit of {MOST_OPEN_VISITS} visits at once", "limit")
        following = self._gone
        if after.visits:
            following = self._positions.setdefault((after, gap), _Position(after, gap))
        (position.at_once if at_once else position.later)[action] = step, following
        return step, following

    def _forget_if_full(self) -> None:
        """Items that are at many stations at once are seldom twice in the same position."""
        self._remembered += 1
        if self._remembered > _MOST_REMEMBERED:
            for position in self._positions.values():
                position.later.clear()
                position.at_once.clear()
            self.unborn.later.clear()
            self._positions.clear()
            self._remembered = 0

    def _place(self, kind: str, key: Hashable) -> Place:
        return self._declared.get((kind, key)) or self._implied.setdefault((kind, key), Place(kind, str(key)))

    def _events(
        self, action: Action, visits: list[OpenVisit], cause: _Gap
    ) -> tuple[list[EventType], _Gap | None]:
        """Return an action's events, and the gap that they leave the item in, if any."""
        what, place = action.what, action.place
        if what in ("exit", "balk"):
            why, at = ("full", place) if what == "balk" else (cause.why, cause.at)
            if place and place.used_up_at:
                why, at = "used_up", place.used_up_at
            exit_place = place if place and what == "exit" else self._place("exit", _DEFAULT_EXITS[why])
            # The exit itself ends the item's oldest visit. Any others are released first, the newest first.
            releases = [EventType("release", visit.place) for visit in reversed(visits[1:])]
            return [*releases, EventType("exit", exit_place, why=why, at=at)], None
        assert place
        if what == "arrive":
            return self._into_gap(place, None, cause.before)
        if what not in _WHY_VISIT_ENDS:
            return _within_station(what, place, visits, cause), None
        why = _WHY_VISIT_ENDS[what]
        if continued_visit(visits, "release", place, why) is None:
            raise _Refusal(f"is not {'waiting at' if why == 'timeout' else 'at'} `{place.label}`")
        if len(visits) > 1:
            return [EventType("release", place, why=why, at=place if why else None)], None
        return self._into_gap(place, why, cause.before)

    def _into_gap(self, left: Place, why: str | None, before: Whereabouts) -> tuple[list[EventType], _Gap]:
        gap = self._place("station", left)
        gap.label = f"new {left.label}" if left.kind == "source" else f"after {left.label}"
        gap.servers = "unlimited"
        at = left if why else None
        return [EventType("serve", gap, why=why, at=at)], _Gap(before, why, at)


def _within_station(effect: str, station: Place, visits: list[OpenVisit], cause: _Gap) -> list[EventType]:
    if continued_visit(visits, effect, station, None) is not None:
        return [EventType(effect, station)]
    if effect in _WITHIN_A_SERVICE:
        raise _Refusal(f"is not {'suspended' if effect == 'resume' else 'in service'} at `{station.label}`")
    if effect == "serve" and station.servers != "unlimited":
        # Where servers are limited, every service follows a wait, even one that takes no time.
        return [EventType("queue", station, bool(visits), cause.why, cause.at), EventType("serve", station)]
    return [EventType(effect, station, bool(visits), cause.why, cause.at)]
