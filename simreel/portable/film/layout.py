"""Where salabim's animation objects go: a row for each station, between a clock and the totals."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import salabim as sim
from PIL import ImageFont

from simreel.portable import wording
from simreel.portable.engines.salabim_engine import Item, Run
from simreel.portable.plan import Station

WIDTH = 640
FONT = str(Path(sim.__file__).with_name("DejaVuSansMono.ttf"))

_LEFT, _RIGHT, _GATE = 20, 620, 384
_HEAD, _TOTALS_LINE, _LEAST_ROW = 54, 22, 66
_TOKEN, _PITCH = 13, 30
_SMALLEST_TYPE = 9
_ADVANCE = 0.62
"""The width of a letter over the font's size, rounded up."""


class Colours(NamedTuple):
    panel: str
    well: str
    wash: str
    ink: str
    muted: str
    accent: str
    waiting: str
    on_accent: str


THEMES = {
    "light": Colours("#ffffff", "#f3f1eb", "#e3f0f1", "#1c2126", "#5a626b", "#0b6b78", "#eba43f", "#ffffff"),
    "dark": Colours("#1a1e24", "#242a32", "#1c3238", "#e7e4dd", "#a3abb5", "#62c6d2", "#f0ae52", "#0c1d20"),
}


@dataclass(frozen=True)
class Script:
    """All that a film depends on besides its run."""

    title: str
    labels: Mapping[str, str]
    theme: str
    frames: int
    fps: int


class Token(Item):
    """An item that can draw itself."""

    def animation_objects(self, id: tuple[str, str], screen_coordinates: bool = True) -> tuple[Any, ...]:
        fill, ink = id
        text = str(self.number)[-3:]
        box = sim.AnimateRectangle(
            (-_TOKEN, -_TOKEN + 2, _TOKEN, _TOKEN - 2),
            fillcolor=fill,
            linewidth=0,
            text=text,
            textcolor=ink,
            font=FONT,
            fontsize=12,
            screen_coordinates=screen_coordinates,
            env=self.env,
        )
        return _PITCH, _PITCH, box


@cache
def _has_glyph(letter: str) -> bool:
    font = ImageFont.truetype(FONT, 14)
    return bytes(font.getmask(letter)) != bytes(font.getmask("\U0010ffff"))


def _legible(text: str, otherwise: str) -> str:
    """The one font that we may ship has no Chinese, for one. A plain name is better than empty boxes."""
    text = " ".join(text.split())
    return text if all(map(_has_glyph, text)) else otherwise


def _fitted(text: str, width: float, size: int) -> tuple[str, int]:
    """Text and a size at which it fits. It is cut short only when small type will not do."""
    size = max(_SMALLEST_TYPE, min(size, int(width / (max(1, len(text)) * _ADVANCE))))
    most = int(width / (size * _ADVANCE))
    return text if len(text) <= most else text[: most - 1] + "…", size


class Scene:
    """Positions here are measured from the top, and salabim's from the bottom."""

    def __init__(self, run: Run, script: Script) -> None:
        self.run, self.env = run, run.env
        self.colours = THEMES[script.theme]
        self.labels = {name: _legible(label, name) for name, label in script.labels.items()}
        longest = max(len(self.labels[name]) for name in run.passed) * 13 * _ADVANCE + 64
        self.across = max(1, min(4, len(run.passed), int((_RIGHT - _LEFT) / longest)))
        """How many totals stand in a line."""
        foot = 14 + _TOTALS_LINE * -(-len(run.passed) // self.across)
        self.height = max(360, _HEAD + _LEAST_ROW * len(run.resources) + foot)
        # salabim's own captions are set in Calibri, which a site does not have.
        self.env.an_objects.clear()
        self._head(_legible(script.title, ""))
        row = min(110, (self.height - _HEAD - foot) // max(1, len(run.resources)))
        for index, station in enumerate(run.plan.stations.values()):
            self._station(station, _HEAD + index * row + (row - _LEAST_ROW) // 2)
        self._totals(self.height - foot)

    def _text(
        self, text: str | Callable[[], str], x: int, y: int, size: int, ink: str, anchor: str = "w"
    ) -> None:
        sim.AnimateText(
            text,
            x,
            self.height - y,
            FONT,
            size,
            ink,
            text_anchor=anchor,
            env=self.env,
            screen_coordinates=True,
        )

    def _box(self, left: int, top: int, right: int | Callable[[], int], bottom: int, fill: str) -> None:
        def corners() -> tuple[int, ...]:
            return left, self.height - bottom, right() if callable(right) else right, self.height - top

        sim.AnimateRectangle(
            corners, fillcolor=fill, linewidth=0, layer=1, env=self.env, screen_coordinates=True
        )

    def _head(self, title: str) -> None:
        plan, colours = self.run.plan, self.colours

        def now() -> float:
            return min(float(self.env.now()), plan.horizon)

        title, size = _fitted(title, 440, 16)
        self._text(title, _LEFT, 24, size, colours.ink)
        self._text(
            lambda: wording.clock(now(), plan.time_unit, plan.horizon), _RIGHT, 24, 16, colours.ink, "e"
        )
        self._box(_LEFT, 42, _RIGHT, 44, colours.well)
        self._box(_LEFT, 42, lambda: _LEFT + 1 + round(now() / plan.horizon * 599), 44, colours.accent)

    def _station(self, station: Station, top: int) -> None:
        servers, colours = self.run.resources[station.name], self.colours
        waiting, serving = servers.requesters(), servers.claimers()
        routes = self._routes(station)
        label, size = _fitted(self.labels[station.name], 580 - min(240, len(routes) * 11 * _ADVANCE), 14)
        self._text(label, _LEFT, top + 10, size, colours.ink)
        routes, size = _fitted(routes, _RIGHT - _LEFT - 16 - len(label) * size * _ADVANCE, 11)
        self._text(routes, _RIGHT, top + 10, size, colours.muted, "e")

        def busy() -> str:
            return (
                f"{len(serving)} in service"
                if station.servers is None
                else f"{len(serving)}/{station.servers} busy"
            )

        left, seats = (_GATE + 4, min(station.servers, 4)) if station.servers else (_LEFT, 15)
        if station.servers:
            self._box(_LEFT, top + 23, _GATE - 4, top + 55, colours.well)
            self._text(lambda: f"{len(waiting)} waiting", _LEFT + 8, top + 39, 12, colours.muted)
            self._queue(waiting, _GATE - 22, top + 39, "w", 8, (colours.waiting, THEMES["light"].ink))
        self._box(left, top + 23, left + 6 + seats * _PITCH, top + 55, colours.wash)
        self._queue(serving, left + 18, top + 39, "e", seats, (colours.accent, colours.on_accent))
        beyond = left + 9 + seats * _PITCH
        self._text(
            lambda: f"+{len(serving) - seats}" * (len(serving) > seats), beyond, top + 39, 11, colours.accent
        )
        self._text(busy, _RIGHT, top + 39, 11, colours.muted, "e")

    def _queue(
        self, queue: sim.Queue, x: int, y: int, direction: str, most: int, look: tuple[str, str]
    ) -> None:
        sim.AnimateQueue(
            queue, x, self.height - y, direction, max_length=most, title="", titlefont=FONT, id=look
        )

    def _routes(self, station: Station) -> str:
        routes, *others = dict.fromkeys(work.next for work in station.work.values())
        if others:
            return "→ " + ", ".join(
                dict.fromkeys(self.labels[it.to] for ways in (routes, *others) for it in ways)
            )
        before = [0.0, *(route.cumulative for route in routes)]
        shares = [f" {route.cumulative - done:.0%}" for route, done in zip(routes, before, strict=False)]
        ways = (
            self.labels[it.to] + share * (len(routes) > 1) for it, share in zip(routes, shares, strict=True)
        )
        return "→ " + ", ".join(ways)

    def _totals(self, top: int) -> None:
        self._box(_LEFT, top, _RIGHT, top + 1, self.colours.well)
        width = (_RIGHT - _LEFT) // self.across
        for index, name in enumerate(self.run.passed):
            label, size = _fitted(self.labels[name], width - 64, 13)
            line, column = divmod(index, self.across)
            x, y = _LEFT + column * width, top + 17 + line * _TOTALS_LINE
            self._text(self._total(label, name), x, y, size, self.colours.ink)

    def _total(self, label: str, name: str) -> Callable[[], str]:
        return lambda: f"{label} {self.run.passed[name]}"
