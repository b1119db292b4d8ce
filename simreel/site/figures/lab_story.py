"""A lab's story: steps as the author wrote them, and each as it turned out when run."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from itertools import takewhile

from markdown_it.token import Token
from pydantic import ConfigDict, Field

from simreel.log import Log
from simreel.log.fold import censuses
from simreel.model.actions import Script, parse_actions, tick
from simreel.model.toml_document import Table
from simreel.portable.errors import InputError, suggest
from simreel.portable.plan import Plan
from simreel.portable.spec import Json
from simreel.portable.wording import exact
from simreel.site.context import Site
from simreel.site.pages.markdown import at_line

_UNTIL = "a time, +LENGTH, an event (`deploy`, or `deploy x10` for the tenth) or `empty STATION`"


class StepOptions(Table):
    model_config = ConfigDict(allow_inf_nan=False)

    title: str
    do: str = ""
    """Actions at its start."""
    until: str | None = None
    """Without it, the step takes no simulated time."""
    highlight: str = ""
    seconds: float = Field(default=8, ge=0.5, le=600)
    """How long it plays at 1×."""


@dataclass(frozen=True)
class Step:
    options: StepOptions
    line: int
    body: list[Token]

    def explanations(self) -> Iterator[tuple[Token, Token]]:
        """Each item of a numbered list that opens with an event in backticks, with that event's token."""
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
    start: float
    end: float
    marks: list[float]
    """The times of its explained events."""
    highlight: list[str]


def tell(steps: Sequence[Step], script: Script, run: Callable[[list[Json]], Log], site: Site) -> list[Scene]:
    """`script` holds the actions that set the lab up, and takes the story's."""
    scenes, start, log = [], 0.0, run(script.actions)
    for step in steps:
        with at_line(step.line):
            before, count = log, len(script.actions)
            for name, args in parse_actions(step.options.do):
                if start >= script.plan.horizon:
                    raise InputError("the steps before this one use up the run, so it is too late to act")
                script.add(start, name, args)
            log = run(script.actions) if len(script.actions) > count else log
            scenes.append(_scene(step, log, before, start, site))
            start = scenes[-1].end
    return scenes


def _scene(step: Step, log: Log, before: Log, start: float, site: Site) -> Scene:
    places = [*log.places.sources, *log.places.stations, *log.places.exits]
    highlight = step.options.highlight.replace(",", " ").split()
    for name in set(highlight).difference(places):
        raise InputError(f"there is no place `{name}` to highlight{suggest(name, places)}")
    key = [
        "step",
        log.sha256,
        before.sha256,
        start,
        step.options.until,
        [it.content for _, it in step.explanations()],
    ]
    end, marks = site.fetch_json(key, lambda: _Stretch(log, before, start).times(step))
    return Scene(step, log, start, end, marks, highlight)


class _Stretch:
    """A log from the start of one step on."""

    def __init__(self, log: Log, before: Log, start: float) -> None:
        self.log, self.start, self.plan = log, start, Plan(log.spec)
        pairs = zip(log.events, before.events, strict=False)
        self.first = sum(1 for _ in takewhile(lambda it: it[0] == it[1] and it[0]["t"] <= start, pairs))

    def times(self, step: Step) -> tuple[float, list[float]]:
        """Of its end, and of its explained events."""
        end = self._end(step.options.until)
        marks, index = [], self.first
        for item, code in step.explanations():
            with at_line(item.map[0] + 1 if item.map else step.line):
                index = self._find(code.content, index, end)
            marks.append(min(end, self._just_after(index)))
            index += 1
        return end, marks

    def _end(self, until: str | None) -> float:
        horizon = self.plan.horizon
        if until is None:
            return self.start
        if not re.fullmatch(r"\+?\d{1,15}(\.\d+)?", until):
            return self._just_after(self._find(until, self.first, horizon))
        end = self._on_tick(Decimal(until) + Decimal(repr(self.start)) * until.startswith("+"), ROUND_CEILING)
        if not self.start <= end <= horizon:
            span = f"from its start at {exact(self.start)} to the horizon of {exact(horizon)}"
            raise InputError(f"this step must end at a time {span}, not at {exact(end)}")
        return end

    def _find(self, wanted: str, first: int, end: float) -> int:
        """The index of an event, looking from `first` on."""
        events, found = self.log.events, []
        if emptied := re.fullmatch(r"empty +(\S+)", wanted):
            found = self._emptyings(emptied[1], first)
        elif named := re.fullmatch(r"([A-Za-z][\w-]*)(?: +[x×]([1-9]\d{0,8}))?", wanted):
            if named[1] not in (kinds := self.plan.effects()):
                raise InputError(f"there is no event `{named[1]}`{suggest(named[1], kinds)}")
            found = [at for at in range(first, len(events)) if events[at]["type"] == named[1]]
            found = found[int(named[2] or 1) - 1 :]
        else:
            raise InputError(f"`{wanted}` is not {_UNTIL}")
        if not found or events[found[0]]["t"] > end:
            raise InputError(f"`{wanted}` never comes between {exact(self.start)} and {exact(end)}")
        return found[0]

    def _emptyings(self, station: str, first: int) -> list[int]:
        """The last event of each instant that leaves nothing waiting at a station."""
        if station not in self.plan.stations:
            raise InputError(f"there is no station `{station}`{suggest(station, self.plan.stations)}")
        last = {event["t"]: index for index, event in enumerate(self.log.events) if index >= first}
        states = zip(last.values(), censuses(self.log, last), strict=True)
        return next(([index] for index, census in states if not census["queue", station]), [])

    def _just_after(self, index: int) -> float:
        """A tick on, because the event's own time may be a little later than its written one."""
        t, horizon = self.log.events[index]["t"], self.plan.horizon
        after = self._on_tick(Decimal(repr(t)) + tick(horizon), ROUND_FLOOR)
        return self.start if t == self.start else min(horizon, after)

    def _on_tick(self, t: Decimal, rounding: str) -> float:
        step = tick(self.plan.horizon)
        return float((t / step).to_integral_value(rounding) * step)
