"""A lab's story: steps as the author wrote them, and each as it turned out when run."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

from markdown_it.token import Token
from pydantic import ConfigDict, Field

from simreel.log import Log
from simreel.log.fold import censuses
from simreel.model.actions import ActionList, parse_actions, tick
from simreel.model.table_validation import Table
from simreel.portable.errors import InputError, no_such, suggestion
from simreel.portable.spec import Json
from simreel.portable.wording import exact
from simreel.site.context import Site
from simreel.site.pages.markdown import at_line

_UNTIL = "a time, +LENGTH, an event (`deploy`, or `deploy x10` for the tenth) or `empty STATION`"


class StepOptions(Table):
    """The options of a `step` directive."""

    model_config = ConfigDict(allow_inf_nan=False)

    title: str
    do: str = ""
    """Actions at its start."""
    until: str | None = None
    """Without it, the step takes no simulated time."""
    expect: str = ""
    """What its text claims, as comparisons with semicolons between."""
    highlight: str = ""
    seconds: float = Field(default=8, ge=0.5, le=600)
    """How long it plays at 1×."""


@dataclass(frozen=True)
class Step:
    """A step as its author wrote it."""

    options: StepOptions
    line: int
    body: list[Token]

    def explanations(self) -> Iterator[tuple[Token, Token]]:
        """Yield each item of a numbered list that opens with an event in backticks, and that event."""
        for item, text in zip(self.body, self.body[2:], strict=False):
            first = next(iter(text.children or []), None)
            if item.type == "list_item_open" and item.info and first and first.type == "code_inline":
                yield item, first


@dataclass(frozen=True)
class Scene:
    """A step, run."""

    step: Step
    log: Log
    """With the actions of this step and those before it."""
    before: Log
    """Without this step's."""
    start: float
    end: float
    marks: list[float]
    """The times of its explained events."""
    events: list[int]
    """Their indexes in the log."""
    highlight: list[str]


def tell(
    steps: Sequence[Step], taken: ActionList, run: Callable[[list[Json]], Log], site: Site
) -> list[Scene]:
    """Return each step as it turned out. Raises InputError at the line of one that cannot be told.

    `taken` holds the actions that set the lab up, and the story's are added to it.
    """
    scenes = []
    start = 0.0
    log = run(taken.actions)
    for step in steps:
        with at_line(step.line):
            before = log
            count = len(taken.actions)
            for name, args in parse_actions(step.options.do):
                if start >= taken.horizon:
                    raise InputError(
                        "the steps before this one use up the run, so it is too late to act", kind="bad_value"
                    )
                taken.add(start, name, args)
            log = run(taken.actions) if len(taken.actions) > count else log
            scenes.append(_scene(step, log, before, start, site))
            start = scenes[-1].end
    return scenes


def _scene(step: Step, log: Log, before: Log, start: float, site: Site) -> Scene:
    places = [place.name for place in log.catalog.places]
    highlight = step.options.highlight.replace(",", " ").split()
    for name in highlight:
        if name not in places:
            message = f"there is no place `{name}` to highlight"
            raise InputError(message, kind="unknown_name", value=name, hint=suggestion(name, places))
    key = [
        "step with events",
        log.sha256,
        before.sha256,
        start,
        step.options.until,
        [code.content for _, code in step.explanations()],
    ]
    end, marks, events = site.fetch_json(key, lambda: _Stretch(log, before, start).times(step))
    return Scene(step, log, before, start, end, marks, events, highlight)


class _Stretch:
    """A log from the start of one step on."""

    def __init__(self, log: Log, before: Log, start: float) -> None:
        self.log = log
        self.start = start
        self.first = 0
        """The index of its first event, which follows all that the step before had by this time."""
        for event, earlier in zip(log.events, before.events, strict=False):
            if event != earlier or event["t"] > start:
                break
            self.first += 1

    def times(self, step: Step) -> tuple[float, list[float], list[int]]:
        """Return the time of its end, and the times and the indexes of its explained events."""
        end = self._end(step.options.until)
        marks: list[float] = []
        events: list[int] = []
        index = self.first
        for item, code in step.explanations():
            with at_line(item.map[0] + 1 if item.map else step.line):
                wanted, is_same = re.subn(r" +same$", "", code.content)
                index = self._find(wanted, index, end, self._item_of(events[-1:]) if is_same else None)
            marks.append(min(end, self._just_after(index)))
            events.append(index)
            index += 1
        return end, marks, events

    def _end(self, until: str | None) -> float:
        horizon = self.log.catalog.horizon
        if until is None:
            return self.start
        if not re.fullmatch(r"\+?\d{1,15}(\.\d+)?", until):
            return self._just_after(self._find(until, self.first, horizon))
        counted_from = Decimal(repr(self.start)) if until.startswith("+") else 0
        end = self._on_tick(counted_from + Decimal(until), ROUND_CEILING)
        if not self.start <= end <= horizon:
            span = f"from its start at {exact(self.start)} to the horizon of {exact(horizon)}"
            raise InputError(
                f"this step must end at a time {span}, not at {exact(end)}", kind="bad_value", value=end
            )
        return end

    def _item_of(self, explained: list[int]) -> int:
        if not explained or not self.log.events[explained[0]]["id"]:
            raise InputError("`same` needs the event of an item above it", kind="bad_value", value="same")
        return int(self.log.events[explained[0]]["id"])

    def _find(self, wanted: str, first: int, end: float, item: int | None = None) -> int:
        """Return the index of an event, looking from `first` on, and only at one item's if that is given."""
        events = self.log.events
        if emptied := re.fullmatch(r"empty +(\S+)", wanted):
            found = self._emptyings(emptied[1], first)
        elif named := re.fullmatch(r"([A-Za-z][\w-]*)(?: +[x×]([1-9]\d{0,8}))?", wanted):
            kinds = self.log.catalog.meanings
            if named[1] not in kinds:
                raise no_such("event", named[1], kinds)
            found = [at for at in range(first, len(events)) if events[at]["type"] == named[1]]
            found = [at for at in found if item in (None, events[at]["id"])]
            found = found[int(named[2] or 1) - 1 :]
        else:
            raise InputError(f"`{wanted}` is not {_UNTIL}", kind="bad_value", value=wanted)
        if not found or events[found[0]]["t"] > end:
            whose = "for that item " if item else ""
            raise InputError(
                f"`{wanted}` never comes {whose}between {exact(self.start)} and {exact(end)}",
                kind="bad_value",
                value=wanted,
            )
        return found[0]

    def _emptyings(self, station: str, first: int) -> list[int]:
        """Return the last event of the first instant that leaves a station's queue empty, if one does."""
        if station not in self.log.catalog.stations:
            raise no_such("station", station, self.log.catalog.stations)
        last = {event["t"]: index for index, event in enumerate(self.log.events) if index >= first}
        states = zip(last.values(), censuses(self.log, last), strict=True)
        return next(([index] for index, census in states if not census["queue", station]), [])

    def _just_after(self, index: int) -> float:
        """Return the next tick, because the event's own time may be a little later than its written one."""
        t = self.log.events[index]["t"]
        horizon = self.log.catalog.horizon
        after = self._on_tick(Decimal(repr(t)) + tick(horizon), ROUND_FLOOR)
        return self.start if t == self.start else min(horizon, after)

    def _on_tick(self, t: Decimal, rounding: str) -> float:
        step = tick(self.log.catalog.horizon)
        return float((t / step).to_integral_value(rounding) * step)
