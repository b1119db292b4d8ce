"""`::: profile`: a metric by the hour or by the day, with the band in which most days lie."""

import math
import statistics
from itertools import groupby, pairwise
from typing import ClassVar, NamedTuple

from typing_extensions import override

from simreel.model.expressions import evaluate
from simreel.portable import wording
from simreel.portable.errors import InputError, Kind
from simreel.portable.spec import Json
from simreel.site.context import Site
from simreel.site.figures.base import Drawing
from simreel.site.figures.line_chart import Line, LineChart, value_axis
from simreel.site.figures.measured import Measured, span_of
from simreel.site.figures.periods import By, Periods, periods_of
from simreel.site.pages.markdown_twin import plain, table
from simreel.site.pages.references import Origin
from simreel.site.runs.results import Results
from simreel.studies.metric_wording import better_when, kind_of, readers_label
from simreel.studies.replications import known_metric, quantity_of

_LEAST_FOR_A_BAND = 5
_MANY_LEFT_OUT = 0.25
_LEVEL = 0.1
"""A line that varies by less than this share has no worst hour to speak of."""
_MEANS_OVER_TIME = (
    "queue",
    "utilisation",
    "in_service",
    "in_use",
    "level",
    "downtime",
    "throughput",
    "unfinished",
)


class _Slot(NamedTuple):
    mean: float
    band: tuple[float, float] | None
    """From the 10th to the 90th percentile of single periods."""


class Profile(Measured):
    """A line through the hours of the day, the days of the week or the days of the run."""

    evident: ClassVar[tuple[Kind, ...]] = ("unsettled",)

    metric: str = "time_in_system"
    by: By | None = None
    """By default `hour`, or `period` for a run of under three hours."""

    def _periods(self, results: Results, site: Site) -> Periods:
        return periods_of(
            self.by, site.scenery(results).clock(results.log, results.log.catalog.horizon), self.warmup
        )

    @property
    def _is_a_count(self) -> bool:
        return quantity_of(self.metric) == "count" and self.metric != "unfinished"

    def _detail(self, results: Results, site: Site, edges: list[float]) -> Json:
        metric, model = known_metric(self.metric, list(self.metrics_of(results, site))), results.model
        if span := span_of(metric, model):
            target = model.goals.target(metric)
            within = evaluate(target.within, model.params) if target else None
            # The first group is of those that began in the warm-up.
            return {"starts": {"span": span._asdict(), "edges": [self.warmup, *edges], "within": within}}
        if metric.startswith("measures.") or not (self._is_a_count or metric.endswith(_MEANS_OVER_TIME)):
            hint = "name a mean wait or time, a target, a count, a queue or a utilisation"
            raise InputError(
                f"`{metric}` is only of a whole run", kind="unsupported", value=metric, hint=hint
            )
        return {"periods": {"metric": metric, "edges": edges}}

    def _slots(self, results: Results, site: Site) -> list[_Slot | None]:
        periods = self._periods(results, site)
        detail = self._detail(results, site, periods.edges)
        rows = self.rows(results, site, detail)
        # A table begins with its first row and ends with its last, but a run can cut a period short.
        is_whole = results.log.header.get("origin") == "imported" and not self.warmup
        least_length = 0 if is_whole else 0.999 * periods.length
        gathered: list[list[tuple[float, float]]] = [[] for _ in periods.names]
        for number, slot in enumerate(periods.slots):
            if "starts" in detail:
                gathered[slot] += rows.pairs(number + 1)
            elif self._is_a_count:
                pairs = rows.pairs(number)
                gathered[slot] += [(count, 1) for count, length in pairs if length >= least_length]
            else:
                gathered[slot] += [(mean * length, length) for mean, length in rows.pairs(number)]
        return [_slot(pairs) if pairs else None for pairs in gathered]

    def _left_out(self, results: Results, site: Site) -> list[str]:
        """Return a note if a mean time leaves out many of those that began in some period."""
        periods = self._periods(results, site)
        starts = self._detail(results, site, periods.edges).get("starts")
        if not starts or starts["within"] is not None:
            return []
        # A target of 0 counts every span as it begins.
        counts = [[0.0, 0.0] for _ in periods.names]
        for column, within in enumerate((None, 0)):
            rows = self.rows(results, site, {"starts": starts | {"within": within}})
            for number, slot in enumerate(periods.slots):
                counts[slot][column] += sum(count for _, count in rows.pairs(number + 1))
        shares = [
            (1 - ended / begun, name)
            for (ended, begun), name in zip(counts, periods.names, strict=True)
            if begun >= _LEAST_FOR_A_BAND and ended < (1 - _MANY_LEFT_OUT) * begun
        ]
        if not shares:
            return []
        share, name = max(shares)
        when = f"{'on' if periods.each == 'a day' else 'from'} {name}"
        others = f" and in {wording.counted(len(shares) - 1, 'other period')}" if len(shares) > 1 else ""
        return [
            f"Of those that began {when}, {wording.percent(share, 0)} were lost or unfinished. "
            f"The line leaves them out, and so may be too low there{others}."
        ]

    def _extremes(self, results: Results, site: Site) -> Json:
        named = zip(self._periods(results, site).names, self._slots(results, site), strict=True)
        slots = [(name, slot) for name, slot in named if slot]
        # A period that is too rare to have a band could be the worst by chance.
        known = sorted((slot.mean, name) for name, slot in [each for each in slots if each[1].band] or slots)
        ends = {"lowest": known[0], "highest": known[-1]} if known else {}
        return {end: {"at": name, "mean": mean} for end, (mean, name) in ends.items()}

    @override
    def quotable(self, results: Results, site: Site) -> tuple[Json, Origin]:
        return self._extremes(results, site), self.own_origin(results, site)

    @override
    def draw(self, results: Results, site: Site) -> Drawing:
        periods, unit = self._periods(results, site), results.log.catalog.time_unit
        folds = len(periods.slots) > len(periods.names)
        named = _open_part(periods.names, self._slots(results, site), folds and periods.each == "an hour")
        names, slots = [name for name, _ in named], [slot for _, slot in named]
        metric, goal = self.metric, results.model.goals.share(self.metric)
        ends = [end for slot in slots if slot for end in (slot.mean, *(slot.band or ()))]
        y, y_ticks = value_axis(metric, [*ends, goal or 0], unit, 5)
        width = 100 / len(slots)

        def text(value: float) -> str:
            if kind_of(metric) == "time":
                return wording.readable_duration(value, unit)
            return wording.percent(value, 0) if kind_of(metric) == "share" else wording.rate(value, 1)

        placed = [(round((number + 0.5) * width, 2), slot) for number, slot in enumerate(slots)]
        stretches = [list(each) for is_known, each in groupby(placed, lambda each: bool(each[1])) if is_known]
        has_band = any(slot and slot.band for slot in slots)
        title = readers_label(metric, results.model, results.log.stats.per)
        title += f" {periods.each}" if self._is_a_count else ""
        every = next(
            step
            for step in (1, 2, 3, 4, 6, math.ceil(len(slots) / 3))
            if len(slots) / step * (len(names[-1]) + 2) <= 44 or step > 6
        )
        # An hour's tick is at its start, and a day's at its middle.
        shift = 0 if periods.each != "a day" else 0.5
        chart = LineChart(
            title=title,
            x_title=periods.axis_title + (", when it began" if span_of(metric, results.model) else ""),
            x_ticks=[(round((n + shift) * width, 2), names[n]) for n in range(0, len(slots), every)],
            y_ticks=[(y.down(value), words) for value, words in y_ticks],
            lines=[
                Line("", "own", [(x, y.down(slot.mean)) for x, slot in each if slot]) for each in stretches
            ],
            headings=["Mean", "8 in 10 lie in"][: 1 + has_band],
            rows=[
                (x, name, [text(slot.mean), " to ".join(map(text, slot.band or ()))][: 1 + has_band])
                for (x, slot), name in zip(placed, names, strict=True)
                if slot
            ],
        )
        is_high = better_when(metric) != "higher"
        extreme = self._extremes(results, site).get("highest" if is_high else "lowest")
        word = "worst" if better_when(metric) and not self._is_a_count else "highest" if is_high else "lowest"
        note = (
            f"It is {word} {'on' if shift else 'from'} {extreme['at']}: {text(extreme['mean'])}."
            if extreme
            else "There was nothing to measure."
        )
        if has_band and any(slot and not slot.band for slot in slots):
            note += " That leaves out the points with no band, which have too few periods to say."
        means = [slot.mean for slot in slots if slot]
        if len(means) > 1 and max(means) - min(means) <= _LEVEL * max(map(abs, means)):
            note = f"It is much the same throughout, from {text(min(means))} to {text(max(means))}."
        still: Json = self.footing(results, site) | {
            "chart": chart,
            "bands": [
                (round(x - width / 2, 2), y.down(slot.band[1]), y.down(slot.band[0]))
                for x, slot in placed
                if slot and slot.band
            ],
            "folds": folds,
            "width": round(width, 2),
            "goal": goal and chart.level(y.down(goal), f"Target, {wording.exact(100 * goal)}%"),
            "notes": [note, *self._left_out(results, site)],
        }
        rows = table([chart.x_title, *chart.headings], ([name, *cells] for _, name, cells in chart.rows))
        return Drawing(
            still,
            {},
            "\n\n".join(
                [
                    plain(f"{title}, from {still['runs']}."),
                    rows,
                    *map(plain, [*still["notes"], *still["cautions"]]),
                ]
            ),
        )


def _open_part(
    names: list[str], slots: list[_Slot | None], is_a_ring: bool
) -> list[tuple[str, _Slot | None]]:
    """Return the slots without the empty ones at either end. A ring is cut at its longest empty stretch."""
    named = list(zip(names, slots, strict=True))
    known = [number for number, slot in enumerate(slots) if slot]
    if not known:
        return named
    first, last = known[0], known[-1]
    if is_a_ring:
        # On a tie the gap across midnight wins, since it is listed first.
        gaps = [(last, first + len(slots)), *pairwise(known)]
        before, after = max(gaps, key=lambda gap: gap[1] - gap[0])
        first, last = after, before + len(slots)
    return (named * 2)[first : last + 1]


def _slot(pairs: list[tuple[float, float]]) -> _Slot:
    """Each pair is a total in one period, and what it is to be divided by."""
    totals, weights = zip(*pairs, strict=True)
    if len(pairs) < _LEAST_FOR_A_BAND:
        return _Slot(sum(totals) / sum(weights), None)
    low, *_, high = statistics.quantiles(
        (total / weight for total, weight in pairs), n=10, method="inclusive"
    )
    return _Slot(sum(totals) / sum(weights), (low, high))
