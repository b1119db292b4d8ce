"""`::: whatif`: sliders on some parameters, and paired replications in the reader's browser."""

from pydantic import Field

from simreel.engines import ENGINES
from simreel.model import Model, closed_form
from simreel.portable import wording
from simreel.portable.errors import InputError
from simreel.portable.spec import Json
from simreel.site.context import Site
from simreel.site.figures.base import Drawing
from simreel.site.figures.replicated import Replicated
from simreel.site.pages.markdown_twin import plain, table
from simreel.site.pages.references import Origin
from simreel.site.runs.results import Results
from simreel.studies import notation
from simreel.studies.metric_wording import estimate_text
from simreel.studies.scenarios import Sweep, keyed, run_sweep

_MOST_STOPS = 201


class WhatIf(Replicated):
    suffixes = (".toml",)

    params: str
    """The sliders, as `--grid` takes them, with semicolons between."""
    replications: int = Field(default=200, ge=2, le=10_000)

    def _baseline(self, results: Results, site: Site) -> Sweep:
        own = {name: [results.model.params[name]] for name in self._sliders(results.model, site)}
        return self.cached(
            results, site, Sweep, lambda it: run_sweep(results.model, own, self.design, it, site.progress)
        )

    def _sliders(self, model: Model, site: Site) -> dict[str, list[float]]:
        key = ["sliders", self.params, self.warmup, model.spec().header()]
        return dict(site.fetch_json(key, lambda: self._checked_sliders(model)))

    def _checked_sliders(self, model: Model) -> dict[str, list[float]]:
        sliders, per = notation.grid(self.params.split(";")), closed_form(model.spec()).per
        if not sliders or any(not 2 <= len(values) <= _MOST_STOPS for values in sliders.values()):
            raise InputError(f"each slider must have from 2 to {_MOST_STOPS} stops")
        for name, value in ((name, value) for name, values in sliders.items() for value in values):
            spec = model.with_params({name: value}).spec()
            self.design.metrics(spec, self.design.gauge())
            if closed_form(spec).per != per:
                raise InputError(
                    f"at {name}={value} the horizon is too different for the rates to be compared"
                )
        return {name: sorted({*values, model.params[name]}) for name, values in sliders.items()}

    def quotable(self, results: Results, site: Site) -> tuple[Json, Origin]:
        sweep = self._baseline(results, site)
        values = {"replications": sweep.replications, "baseline": sweep.points[0].model_dump()["metrics"]}
        return values, self.origin(results, site, sweep)

    def draw(self, results: Results, site: Site) -> Drawing:
        model, sweep, solved = results.model, self._baseline(results, site), results.closed_form
        spec, sliders = keyed(model.spec(results.seed)), self._sliders(model, site)
        columns = self.design.metrics(spec, self.design.gauge(quantiles=False))
        shown = self.shown(results, sweep, columns)
        rows = [
            {"label": label} | estimate_text(name, sweep.points[0].metrics[name])
            for name, label in shown.items()
        ]
        live = {
            "header": spec.header(ENGINES["wasm"].id),
            "sliders": sliders,
            "design": {
                "firstSeed": sweep.first_seed,
                "replications": self.replications,
                "warmup": self.warmup,
            },
            "width": len(columns),
            "counts": {name: columns.index(name) for name in ("completed", "unfinished")},
            "metrics": [{"name": name, "column": columns.index(name)} for name in shown],
        }
        constraint = wording.listed(model.labels[name] for name in solved.constraint)
        still = {"report": sweep, "rows": rows, "sliders": sliders, "constraint": constraint}
        summary = table(
            ["Metric", "Mean", "95% interval"], ([it["label"], it["mean"], it["interval"]] for it in rows)
        )
        text = f"Sliders for {plain(wording.listed(sliders))}. As the model stands, from {sweep.method}:"
        return Drawing(still, live, f"{text}\n\n{summary}")
