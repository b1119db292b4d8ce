"""`::: whatif`: sliders on some parameters, and paired replications in the reader's browser."""

from typing import cast

from pydantic import Field
from typing_extensions import override

from simreel._kernel import MeasureOptions
from simreel.engines import ENGINES
from simreel.model import closed_form
from simreel.portable import wording
from simreel.portable.errors import InputError
from simreel.portable.spec import Json
from simreel.site.context import Site
from simreel.site.figures.bars import BASELINE, Setting, bars
from simreel.site.figures.base import Drawing
from simreel.site.figures.replicated import Replicated, method_notes
from simreel.site.pages.markdown_twin import plain, table
from simreel.site.pages.page_types import Header, MetricColumn, Slider, WhatIfOptions
from simreel.site.pages.references import Origin
from simreel.site.runs.results import Results
from simreel.studies import scenario_syntax
from simreel.studies.metric_wording import better_when, estimate_text, kind_of, readers_label
from simreel.studies.replications import DEADLOCKED, quantity_of
from simreel.studies.scenarios import Sweep, run_sweep, with_common_random_numbers
from simreel.studies.warnings import is_closed

_MOST_STOPS = 201


class WhatIf(Replicated):
    """Sliders, with each metric's difference from the baseline."""

    suffixes = (".toml",)

    params: str
    """The sliders, as `--grid` takes them, with semicolons between."""
    replications: int | None = Field(default=None, ge=2, le=10_000)

    def _baseline(self, results: Results, site: Site) -> Sweep:
        model = results.model_file
        own = {name: [model.params[name]] for name in self._sliders(results, site)}
        return self.cached(
            results,
            site,
            Sweep,
            lambda design, workers: run_sweep(model, own, design, workers, site.progress),
        )

    def _sliders(self, results: Results, site: Site) -> dict[str, list[float]]:
        key = ["sliders", self.params, self.warmup, results.model_file.spec().header()]
        return dict(site.fetch_json(key, lambda: self._checked_sliders(results)))

    def _checked_sliders(self, results: Results) -> dict[str, list[float]]:
        model = results.model_file
        sliders = scenario_syntax.grid(self.params.split(";"))
        if not sliders or any(not 2 <= len(values) <= _MOST_STOPS for values in sliders.values()):
            raise InputError(
                f"each slider must have from 2 to {_MOST_STOPS} stops", kind="bad_value", value=self.params
            )
        design = self.design(results)
        for name, values in sliders.items():
            for value in values:
                spec = model.with_params({name: value}).spec()
                design.metrics(spec, MeasureOptions(self.warmup))
                if closed_form(spec).per != results.closed_form.per:
                    message = f"at {name}={value} the horizon is too different for the rates to be compared"
                    raise InputError(message, kind="bad_value", value=value)
        return {name: sorted({*values, model.params[name]}) for name, values in sliders.items()}

    @override
    def quotable(self, results: Results, site: Site) -> tuple[Json, Origin]:
        sweep = self._baseline(results, site)
        values = {"replications": sweep.replications, "baseline": sweep.points[0].model_dump()["metrics"]}
        return values, self.origin(results, site, sweep)

    @override
    def draw(self, results: Results, site: Site) -> Drawing:
        model = results.model_file
        sweep = self._baseline(results, site)
        sliders = self._sliders(results, site)
        spec = with_common_random_numbers(model.spec(results.seed))
        # Percentiles cost some speed, so a page takes them only if it shows them or a measure needs them.
        asked = repr([self.metric_names, model.goals.measures])
        measuring = model.goals.options(self.warmup)._replace(quantiles="_p95" in asked or "_median" in asked)
        columns = self.design(results).metrics(spec, measuring)
        shown = self.shown(results, sweep, list(sweep.points[0].metrics))
        rows = [
            {"label": label} | estimate_text(name, sweep.points[0].metrics[name])
            for name, label in shown.items()
        ]
        words, baseline = model.presentation, sweep.points[0]
        in_words = {
            name: Slider(
                label=words.param_label(name),
                values=values,
                texts=[words.param_value(name, value) for value in values],
            )
            for name, values in sliders.items()
        }
        labels = {name: readers_label(name, model, sweep.per) for name in shown}
        live = WhatIfOptions(
            header=cast(Header, spec.header(ENGINES["wasm"].id)),
            sliders=in_words,
            design={
                "firstSeed": sweep.first_seed,
                "replications": sweep.replications,
                "measuring": measuring._asdict(),
            },
            quantities=[quantity_of(name) for name in columns],
            endedColumns=[columns.index(name) for name in ("completed", "lost") if name in columns],
            unfinishedColumn=None
            if is_closed(model) or "unfinished" in model.goals.accepted
            else columns.index("unfinished"),
            deadlockedColumn=columns.index(DEADLOCKED) if DEADLOCKED in columns else None,
            metrics=[
                MetricColumn(
                    name=name,
                    column=columns.index(name),
                    label=label,
                    kind=kind_of(name),
                    better=better_when(name),
                    goal=model.goals.share(name),
                )
                for name, label in labels.items()
            ],
        )
        bottleneck = wording.listed(model.labels[name] for name in results.closed_form.bottleneck)
        # Authors' own templates know the bottleneck as `constraint`.
        still: Json = {"report": sweep, "rows": rows, "sliders": sliders, "constraint": bottleneck}
        still |= method_notes(sweep, baseline.problems, results.model) | {
            "slider_words": in_words,
            "charts": [
                bars(
                    name,
                    label,
                    [Setting(BASELINE, baseline.metrics[name])],
                    sweep.time_unit,
                    model.goals.share(name),
                )
                for name, label in labels.items()
            ],
            "limit": results.closed_form.limit_sentence(model.labels),
        }
        summary = table(
            ["Metric", "Mean", "95% interval"], ([row["label"], row["mean"], row["interval"]] for row in rows)
        )
        text = f"Sliders for {plain(wording.listed(sliders))}. As the model stands, from {sweep.method}:"
        return Drawing(still, live, f"{text}\n\n{summary}")
