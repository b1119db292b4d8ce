"""A chart of lines that bear their own labels. `templates/figures/charts.html` draws it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

from simreel.portable import wording
from simreel.site.figures.axis import Axis
from simreel.studies.metric_wording import kind_of

HEIGHT = 210
_NARROWEST = 270
"""The width of a plot on a phone, where labels are hardest to keep apart."""
_LETTER_WIDTH, _LABEL_HEIGHT = 6.6, 14
_LONGEST_LABEL = 30
_LONGEST_IN_THE_MARGIN = 7

Point = tuple[float, float]
"""Percentages of the plot, from its top left corner."""


class Line(NamedTuple):
    """One line of a chart."""

    label: str
    look: str
    """The classes that give it a colour and a dash of its own."""
    points: Sequence[Point]
    intervals: Sequence[Point] = ()
    """The low and the high end of the interval at each point."""


class Label(NamedTuple):
    """A line's name, by the middle of its text or by the end that is nearer an edge."""

    text: str
    look: str
    x: float
    y: float
    anchor: str


@dataclass(frozen=True)
class LineChart:
    """A chart, with the table that a screen reader and the page's readout both use."""

    title: str
    x_title: str
    x_ticks: Sequence[tuple[float, str]]
    y_ticks: Sequence[tuple[float, str]]
    lines: Sequence[Line]
    headings: Sequence[str]
    rows: Sequence[tuple[float, str, Sequence[str]]]
    """Each row's position, its heading and its cells."""
    height: int = HEIGHT
    subtitle: str = ""

    @property
    def has_labels_at_the_ends(self) -> bool:
        """Whether its labels are short enough for a margin, where they stand in the order of their lines."""
        return all(0 < len(line.label) <= _LONGEST_IN_THE_MARGIN for line in self.lines)

    @property
    def labels(self) -> list[Label]:
        """A place for each line's label, beside it and as clear of the others as can be."""
        lines = [line for line in self.lines if line.label and line.points]
        if self.has_labels_at_the_ends:
            return _at_the_ends(lines)
        placed: list[tuple[Label, Point]] = []
        for line in lines:
            placed.append(min(_candidates(line), key=lambda choice: _clutter(choice, self.lines, placed)))
        return [label for label, _ in placed]

    def level(self, y: float, text: str) -> tuple[float, str, float, bool]:
        """Return what `level_line` takes, with the label where it is clearest of the lines."""
        width, tall = len(text) * _LETTER_WIDTH / _NARROWEST * 100, _LABEL_HEIGHT / HEIGHT * 100

        def room(place: tuple[float, bool]) -> float:
            x, is_above = place
            left, middle = x * (1 - width / 100), y + (-0.75 if is_above else 0.75) * tall
            if not 0 <= middle <= 100 - tall / 2:
                return -1
            heights = [
                _height_at(line.points, left + width * step / 12) for line in self.lines for step in range(13)
            ]
            return min([1.5 * tall, *(abs(height - middle) for height in heights if height is not None)])

        x, is_above = max(((x, is_above) for x in (100, 0, 50) for is_above in (False, True)), key=room)
        return y, text, x, is_above


def look_of(number: int) -> str:
    """Return the classes of the line with this number. No two of the first six are alike, even in grey."""
    return f"series-{number} dash-{number}"


def value_axis(
    metric: str, values: Iterable[float], time_unit: str, ticks: int = 4, from_zero: bool = True
) -> tuple[Axis, list[tuple[float, str]]]:
    """Return an axis that holds a metric's values, and each tick's value and text.

    The ticks are round in the unit that they are written in.
    """
    values = [0, *values] if from_zero else list(values)
    factor, unit = (100.0, "%") if kind_of(metric) == "share" else (1.0, "")
    if kind_of(metric) == "time":
        factor, name = wording.readable_unit(max(map(abs, values)), time_unit)
        unit = f" {name}"
    shown = Axis.around((value * factor for value in values), ticks)
    units = {"1": " day"} if unit == " days" else {}
    texts = [(value / factor, text + units.get(text, unit) if value else "0") for value, text in shown.ticks]
    return Axis(shown.low / factor, shown.high / factor, shown.step / factor), texts


def _height_at(points: Sequence[Point], x: float) -> float | None:
    for (left, first), (right, second) in pairwise(points):
        if left <= x <= right:
            return first + (second - first) * (x - left) / (right - left or 1)
    return points[0][1] if len(points) == 1 and abs(points[0][0] - x) < 6 else None


def _at_the_ends(lines: Sequence[Line]) -> list[Label]:
    """Return a label level with each line's end, or as near as the labels above and below it allow."""
    tall = _LABEL_HEIGHT / HEIGHT * 100
    ordered = sorted(lines, key=lambda line: line.points[-1][1])
    ends = [line.points[-1][1] for line in ordered]
    # Pushing them apart downwards, and again upwards, and taking the mean keeps a bunch around its middle.
    downwards = accumulate(ends, lambda above, y: max(y, above + tall))
    upwards = reversed(list(accumulate(reversed(ends), lambda below, y: min(y, below - tall))))
    heights = [(low + high) / 2 for low, high in zip(downwards, upwards, strict=True)]
    shift = max(0, -min(heights, default=0)) - max(0, max(heights, default=0) - 100)
    return [
        Label(line.label, line.look, 100, round(y + shift, 1), "start")
        for line, y in zip(ordered, heights, strict=True)
    ]


def _candidates(line: Line) -> Iterable[tuple[Label, Point]]:
    """Yield places for a line's label, each with the ends of its text on the narrowest plot."""
    whole = line.label
    text = whole if len(whole) <= _LONGEST_LABEL else whole[: _LONGEST_LABEL - 1].rstrip() + "…"
    width, tall = len(text) * _LETTER_WIDTH / _NARROWEST * 100, _LABEL_HEIGHT / HEIGHT * 100
    first, last = line.points[0][0], line.points[-1][0]
    for x in (last + (first - last) * step / 10 for step in range(11)):
        y = _height_at(line.points, x) or 0
        for anchor, left in (("end", x - width), ("start", x)):
            for offset in (-0.8, 0.9, -1.8, 1.9):
                yield (
                    Label(text, line.look, round(x, 1), round(y + offset * tall, 1), anchor),
                    (left, left + width),
                )


def _clutter(
    choice: tuple[Label, Point], lines: Sequence[Line], placed: Sequence[tuple[Label, Point]]
) -> float:
    tall = _LABEL_HEIGHT / HEIGHT * 100
    label, (left, right) = choice
    clutter = 100.0 * (left < 0 or right > 101 or not -tall / 2 <= label.y <= 100 - tall / 2)
    for line in lines:
        heights = [_height_at(line.points, left + (right - left) * step / 12) for step in range(13)]
        gap = min((abs(height - label.y) for height in heights if height is not None), default=100)
        clutter += 5 * (gap < 0.55 * tall)
        own_gap = abs((_height_at(line.points, label.x) or 0) - label.y) / tall
        # A label belongs to whichever line is nearest to it.
        clutter += own_gap if line.look == label.look else max(0, 1.8 - gap / tall) + max(0, 1.8 - own_gap)
    for other, (start, end) in placed:
        clutter += 30 * (start < right and left < end and abs(other.y - label.y) < tall)
    return clutter + (100 - label.x) / 200
