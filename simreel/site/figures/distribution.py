"""`::: distribution`: how long waits or stays are, against their target."""

import math
from itertools import accumulate, pairwise

from typing_extensions import override

from simreel.model.expressions import evaluate
from simreel.model.goals import Span, Target
from simreel.portable import wording
from simreel.portable.errors import InputError
from simreel.portable.spec import Json
from simreel.site.context import Site
from simreel.site.figures.axis import Axis, round_step
from simreel.site.figures.base import Drawing
from simreel.site.figures.measured import Measured, span_of, span_words
from simreel.site.pages.markdown_twin import plain, table
from simreel.site.pages.references import Origin
from simreel.site.runs.results import Results
from simreel.studies.metric_wording import estimate_text, readers_label
from simreel.studies.replications import known_metric

_BINS = 30
_MANY = 0.2
_SHOWN = 0.99
"""The axis reaches past this share of the times. The rest share its last column."""


class Distribution(Measured):
    """A histogram, with a line at each target."""

    metric: str | None = None
    """A wait, a time in the system or a target. By default the first target, or else `time_in_system`."""

    def _span(self, results: Results, site: Site) -> Span:
        goals = results.model.goals
        metric = self.metric or next((f"targets.{name}" for name in goals.targets), "time_in_system")
        span = span_of(known_metric(metric, list(self.metrics_of(results, site))), results.model)
        if span is None:
            hint = "name `time_in_system`, a station's `wait` or a target"
            raise InputError(f"`{metric}` has no distribution", kind="bad_value", value=metric, hint=hint)
        return span

    def _counts(self, results: Results, site: Site, edges: list[float]) -> list[float]:
        rows = self.rows(
            results, site, {"lengths": {"span": self._span(results, site)._asdict(), "edges": edges}}
        )
        return [sum(count for _, count in rows.pairs(group)) for group in range(len(edges) + 1)]

    def _edges(self, results: Results, site: Site, limits: list[float]) -> list[float]:
        """The columns are of a round width, and one of them ends at the first target."""
        horizon, unit = results.log.catalog.horizon, results.log.catalog.time_unit
        rough = [horizon * 2 ** (-step / 4) for step in range(120, -1, -1)]
        reached = list(accumulate(self._counts(results, site, rough)))
        longest = next(
            edge for edge, count in zip(rough, reached, strict=False) if count >= _SHOWN * reached[-1]
        )
        longest = max([longest if longest > rough[0] else 0, *(limit * 1.2 for limit in limits)]) or 1
        factor, _ = wording.readable_unit(longest / 4, unit)
        width = round_step(longest * factor, _BINS + 10) / factor
        if limits and limits[0] >= width / 2:
            width = limits[0] / max(1, round(limits[0] / width))
        return [width * step for step in range(math.ceil(longest / width - 1e-9) + 1)]

    def _targets(self, results: Results, site: Site) -> dict[str, Target]:
        span, targets = self._span(results, site), results.model.goals.targets
        found = {f"targets.{name}": target for name, target in targets.items() if target.span == span}
        return {name: found[name] for name in sorted(found, key=lambda name: name != self.metric)}

    @override
    def quotable(self, results: Results, site: Site) -> tuple[Json, Origin]:
        metrics = {name: each.model_dump() for name, each in self.metrics_of(results, site).items()}
        return metrics, self.own_origin(results, site)

    @override
    def draw(self, results: Results, site: Site) -> Drawing:
        model, unit, targets = results.model, results.log.catalog.time_unit, self._targets(results, site)
        span, metrics, items = (
            self._span(results, site),
            self.metrics_of(results, site),
            model.presentation.item.many,
        )
        limits = [evaluate(target.within, model.params) for target in targets.values()]
        edges = self._edges(results, site, limits)
        at_once, first, *others = self._counts(results, site, edges)
        total = at_once + first + sum(others)
        # A tall column of those that never wait would flatten all the rest.
        left_out = at_once if span.at and _MANY * total < at_once < total else 0
        shares = [count / (total or 1) for count in (at_once - left_out + first, *others)]
        so_far = list(accumulate(shares, initial=left_out / (total or 1)))[1:]
        factor, name = wording.readable_unit(edges[-1] / 4, unit)
        x = Axis(0, (edges[-1] + edges[1]) * factor, round_step(edges[-1] * factor, 5))
        y = Axis.around([0, 100 * max(shares)], 4)
        ends = [wording.rounded(round(edge * factor, 9)) for edge in edges]
        spans = [
            *(f"{low} to {high} {name}" for low, high in pairwise(ends)),
            f"Over {ends[-1]} {name}",
        ]
        columns = [
            {
                "x": x.at(edge * factor),
                "height": y.at(100 * share),
                "late": bool(limits) and edge >= limits[0] - 1e-9,
            }
            for edge, share in zip(edges, shares, strict=True)
        ]
        rows = [
            (column["x"] + 50 / len(edges), words, [wording.percent(share), wording.percent(reached)])
            for column, words, share, reached in zip(columns, spans, shares, so_far, strict=True)
        ]
        undrawn = ", and are not drawn" if left_out else ""
        notes = [] if total else [f"No {items} were timed."]
        notes += (
            [f"{wording.percent(at_once / total, 0)} do not wait at all{undrawn}."]
            if span.at and at_once
            else []
        )
        for metric, target in targets.items():
            text = estimate_text(metric, metrics[metric])
            interval = f" ({text['interval']})" if metrics[metric].half_width else ""
            wanted = f", against a target of {wording.exact(100 * target.share)}%" if target.share else ""
            notes.append(f"{readers_label(metric, model, unit)}: {text['mean']}{interval}{wanted}.")
        if targets and any(name in metrics and metrics[name].mean for name in ("lost", "unfinished")):
            lost = "give up or are turned away here, and not elsewhere" if span.at else "are lost"
            notes.append(
                f"A target also counts as misses the {items} that {lost}, or are unfinished and late."
            )
        still: Json = self.footing(results, site) | {
            "title": span_words(span, model),
            "columns": columns,
            "width": round(100 / len(edges), 2),
            "x_ticks": [
                (x.at(value), f"{text} {name}" if value else "0")
                for value, text in x.ticks
                if value <= edges[-1] * factor
            ],
            "y_ticks": [(y.down(value), f"{text}%") for value, text in y.ticks],
            "limits": [(x.at(limit * factor), wording.readable_duration(limit, unit)) for limit in limits],
            "rows": rows,
            "notes": notes,
            "last": spans[-1].lower(),
        }
        text_rows = table([still["title"], "Share", "So far"], ([words, *cells] for _, words, cells in rows))
        return Drawing(
            still,
            {},
            "\n\n".join([f"From {still['runs']}.", text_rows, *map(plain, notes + still["cautions"])]),
        )
