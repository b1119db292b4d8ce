"""`::: validation`: what a log shows, beside what a model gives for the same period."""

import hashlib

from typing_extensions import override

from simreel.fitting import Validation, validate
from simreel.fitting.validation import Agreement
from simreel.log.suspicions import sentence
from simreel.portable import wording
from simreel.portable.spec import Json
from simreel.site.context import Site
from simreel.site.figures.axis import Axis
from simreel.site.figures.base import Drawing, Quotable
from simreel.site.figures.line_chart import Line, LineChart, value_axis
from simreel.site.pages.markdown_twin import plain, table
from simreel.site.pages.references import Origin
from simreel.site.runs.results import Results

_NEXT_TO_NOTHING = 0.005
"""A wait is not listed if it agrees, and is under this share of the time in system on both sides."""
_LOG, _MODEL = "observed", "own dash-1"
"""The looks of the two lines."""


class ValidationFigure(Quotable):
    """A table of figures that agree or differ, the spread of the stays, and the work in progress."""

    log: str
    """The stored log or the script to compare the model with."""
    whole: bool = False
    """Whether to include the part of the log that the model was fitted to."""

    @property
    @override
    def other_models(self) -> list[str]:
        return [self.log]

    def _validation(self, results: Results, site: Site) -> Validation:
        model, log = results.model_file, site.results[self.log].log
        key = ["validation", model.document.text, model.spec().header_json(), log.sha256, self.whole]
        [stored] = site.fetch(
            key, lambda: [validate(model, log, site.progress, self.whole).model_dump_json(indent=1).encode()]
        )
        return Validation.model_validate_json(stored)

    def _file(self, results: Results, site: Site) -> str:
        text = self._validation(results, site).model_dump_json(indent=1).encode()
        return site.files.add(
            f"studies/{results.name}-{hashlib.sha256(text).hexdigest()[:8]}.json", text
        ).path

    @override
    def quotable(self, results: Results, site: Site) -> tuple[Json, Origin]:
        found = self._validation(results, site)
        values: Json = {
            each.metric: each.model_dump(include={"observed", "simulated", "low", "high"})
            for each in found.figures
        }
        values |= {"cases": found.cases, "length": found.end - found.start}
        words = f"the log, and {found.replications} runs of the same period"
        detail = f"{words}, from seed {found.first_seed}"
        return values, Origin(
            f"origin-{self.name}", results.model.title, detail, words, file=self._file(results, site)
        )

    @override
    def draw(self, results: Results, site: Site) -> Drawing:
        found = self._validation(results, site)
        least = _NEXT_TO_NOTHING * found.figures[0].observed
        listed = [
            each
            for each in found.figures
            if not (
                each.agrees
                and each.metric.endswith(".wait")
                and max(each.observed, each.simulated or 0) < least
            )
        ]
        left_out = len(found.figures) - len(listed)
        notes = (
            [f"At {wording.counted(left_out, 'other station')} there is next to no wait in either."]
            if left_out
            else []
        )
        accepted = results.model.goals.unaccepted(found.problems)
        still: Json = {
            "is_ok": found.ok,
            "verdict": found.headline,
            "rows": [_row(found, each) for each in listed],
            "stays": _stays_chart(found, results.model.presentation.item.many) if found.stays else None,
            "notes": notes,
            "cautions": [*map(sentence, accepted)],
            "report": found,
            "runs": f"the log and {found.replications} runs",
            "file": self._file(results, site),
        } | self._work_in_progress(found, results, site)
        cells = (
            [row["label"], row["observed"], row["simulated"], row["range"], row["outcome"]]
            for row in still["rows"]
        )
        rows = table(["Figure", "Log", "Model", "By chance", "Outcome"], cells)
        return Drawing(
            still, {}, "\n\n".join([plain(found.headline), rows, *map(plain, notes + still["cautions"])])
        )

    def _work_in_progress(self, found: Validation, results: Results, site: Site) -> Json:
        moments, recorded = found.work_in_progress, site.results[self.log]
        if len(moments) < 2:
            return {"progress": None}
        clock = site.scenery(recorded).clock(recorded.log, found.end)
        items = wording.capitalised(results.model.presentation.item.many)
        x = Axis(found.start, found.end, found.end)
        y, y_ticks = value_axis(
            "in_system", [1, *(max(each.observed, each.high) for each in moments)], found.time_unit
        )
        chart = LineChart(
            title="Work in progress",
            subtitle=f"{items} under way; 9 in 10 runs lie in the band",
            x_title="Time in the log",
            x_ticks=[(share * 100, text) for share, text in clock.from_time(found.start).ticks()],
            y_ticks=[(y.down(value), text) for value, text in y_ticks],
            lines=[
                Line("Model", _MODEL, [(x.at(each.time), y.down(each.simulated)) for each in moments]),
                Line("Log", _LOG, [(x.at(each.time), y.down(each.observed)) for each in moments]),
            ],
            headings=["Log", "Model", "9 in 10 runs"],
            rows=[
                (
                    x.at(each.time),
                    clock.text(each.time),
                    [
                        f"{each.observed:,}",
                        wording.decimal(each.simulated, 1),
                        f"{each.low:,.0f} to {each.high:,.0f}",
                    ],
                )
                for each in moments[::4]
            ],
        )
        outline = [
            *((each.time, each.high) for each in moments),
            *((each.time, each.low) for each in reversed(moments)),
        ]
        return {"progress": chart, "band": [(x.at(time), y.down(count)) for time, count in outline]}


def _row(found: Validation, figure: Agreement) -> Json:
    """Each row has a scale of its own, from 0."""
    top = 1.04 * max(figure.observed, figure.high or 0) or 1
    marks = {name: getattr(figure, name) or 0 for name in ("observed", "simulated", "low", "high")}
    return {
        "label": figure.label,
        "observed": found.text(figure, figure.observed),
        "simulated": found.text(figure, figure.simulated),
        "range": found.range_text(figure),
        "outcome": "agrees" if figure.agrees else "differs",
        "marks": {name: round(100 * value / top, 1) for name, value in marks.items()},
    }


def _stays_chart(found: Validation, items: str) -> LineChart:
    longest = found.stays[-1].time
    x, y = Axis(0, longest, longest), Axis(0, 1, 0.25)
    _, x_ticks = value_axis("time_in_system", [longest], found.time_unit, 5)
    return LineChart(
        title=f"How long {items} take",
        subtitle="The share finished within each time",
        x_title="Time in system",
        x_ticks=[(x.at(value), text) for value, text in x_ticks if value <= longest],
        y_ticks=[(y.down(share), wording.percent(share, 0)) for share, _ in y.ticks],
        lines=[
            Line("Model", _MODEL, [(x.at(each.time), y.down(each.simulated)) for each in found.stays]),
            Line("Log", _LOG, [(x.at(each.time), y.down(each.observed)) for each in found.stays]),
        ],
        headings=["Log", "Model"],
        rows=[
            (
                x.at(each.time),
                wording.readable_duration(each.time, found.time_unit),
                [wording.percent(share, 0) for share in (each.observed, each.simulated)],
            )
            for each in found.stays[2::2]
        ],
    )
