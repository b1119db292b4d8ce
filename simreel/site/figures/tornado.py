"""`::: tornado`: how far each parameter moves one metric."""

from pydantic import Field
from typing_extensions import override

from simreel.portable.errors import InputError, no_such
from simreel.portable.spec import Json
from simreel.site.context import Site
from simreel.site.figures.base import Drawing
from simreel.site.figures.line_chart import value_axis
from simreel.site.figures.replicated import FromRuns, method_notes
from simreel.site.pages.markdown_twin import plain, table
from simreel.site.pages.references import Origin
from simreel.site.runs.results import Results
from simreel.studies import scenario_syntax, sensitivity, warnings
from simreel.studies.metric_wording import estimate_text, judgement, readers_label
from simreel.studies.replications import known_metric
from simreel.studies.scenarios import Comparison, Scenario, run_comparison


class Tornado(FromRuns):
    """A bar for each parameter's lower and higher value, the longest first."""

    metric: str = "time_in_system"
    params: str | None = None
    """`NAME` or `NAME=LOW,HIGH`, with semicolons between. By default, the usual inputs."""
    change: float = Field(default=sensitivity.USUAL_CHANGE, gt=0, lt=1)
    """The share by which a parameter with no values of its own goes down and up."""

    def _values(self, results: Results) -> dict[str, list[float]]:
        model = results.replicable
        entries = self.params.split(";") if self.params else sensitivity.usual_parameters(model)
        values: dict[str, list[float]] = {}
        for entry in filter(None, map(str.strip, entries)):
            if "=" not in entry and entry not in model.params:
                raise no_such("parameter", entry, model.params)
            own = (
                scenario_syntax.grid([entry])
                if "=" in entry
                else {entry: sensitivity.values_around(model, entry, self.change)}
            )
            if any(len(each) > 2 or (not each and self.params) for each in own.values()):
                message = f"`{entry}`: write a low and a high value, as NAME=LOW,HIGH"
                raise InputError(message, kind="bad_value", value=entry)
            values |= {name: sorted(each) for name, each in own.items()}
        if not any(values.values()):
            raise InputError(f"`{results.name}` has no parameter to vary", kind="missing", value="params")
        return values

    @override
    def what_it_runs(self) -> Json:
        return self.model_dump(exclude={"name", "metric"})

    def _comparison(self, results: Results, site: Site) -> Comparison:
        comparison = self.cached(
            results,
            site,
            Comparison,
            lambda design, workers: run_comparison(
                results.replicable,
                sensitivity.scenarios_of(self._values(results)),
                design,
                workers,
                site.progress,
            ),
        )
        known_metric(self.metric, list(comparison.baseline.metrics))
        return comparison

    @override
    def quotable(self, results: Results, site: Site) -> tuple[Json, Origin]:
        comparison = self._comparison(results, site)
        swings = {
            each.param: {"label": results.model.presentation.param_label(each.param), "swing": each.size}
            for each in sensitivity.swings(comparison, self.metric)
        }
        dumped = comparison.model_dump()
        values = {
            name: each["metrics"] | {"difference": each["difference"]}
            for name, each in dumped["scenarios"].items()
        }
        values |= {
            "baseline": dumped["baseline"]["metrics"],
            "most": next(iter(swings.values())),
            "params": swings,
        }
        return values, self.origin(results, site, comparison)

    @override
    def draw(self, results: Results, site: Site) -> Drawing:
        comparison, metric, shown = self._comparison(results, site), self.metric, results.model.presentation
        unit, baseline = comparison.time_unit, comparison.baseline.metrics[metric]
        changes = [each.difference[metric] for each in comparison.scenarios.values()]
        reach = max(abs(end or 0) for each in changes for end in (each.mean, each.low, each.high)) or 1
        axis, ticks = value_axis(metric, [-reach, reach], unit)

        # One huge change must not put all the others in too large a unit.
        beside = min(reach, abs(baseline.mean or reach))

        def bar(param: str, value: float, scenario: Scenario) -> Json:
            change = scenario.difference[metric]
            start, end = sorted([axis.at(0), axis.at(change.mean or 0)])
            return estimate_text(metric, change, signed=True, time_unit=unit, beside=beside) | {
                "setting": shown.param_value(param, value),
                "judgement": judgement(metric, change, baseline),
                "x": start,
                "width": round(end - start, 2),
                "ends": [axis.at(limit or 0) for limit in (change.low, change.high)],
            }

        groups: list[Json] = [
            {
                "label": shown.param_label(each.param),
                "own": shown.param_value(each.param, results.model.params[each.param]),
                "bars": [bar(each.param, *pair) for pair in each.scenarios.items()],
            }
            for each in sensitivity.swings(comparison, metric)
        ]
        settings = {"the model as it stands": comparison.baseline.problems} | {
            f"“{shown.setting(each.params)}”": each.problems for each in comparison.scenarios.values()
        }
        still: Json = method_notes(comparison, warnings.summary(settings, results.model), results.model) | {
            "report": comparison,
            "file": self.origin(results, site, comparison).file,
            "title": readers_label(metric, results.model, comparison.per),
            "baseline": estimate_text(metric, baseline, time_unit=unit)["mean"],
            "groups": groups,
            "ticks": [
                (axis.at(value), ("+" if value > 0 else "") + text.replace("-", "−").replace("%", " pt"))
                for value, text in ticks
            ],
        }
        cells = (
            [group["label"], group["own"], each["setting"], each["mean"], each["interval"]]
            for group in groups
            for each in group["bars"]
        )
        heading = plain(f"{still['title']} is {still['baseline']} as it stands, from {comparison.method}.")
        rows = table(["Parameter", "Is", "Tried", "Change", "95% interval"], cells)
        return Drawing(still, {}, "\n\n".join([heading, rows, *map(plain, still["cautions"])]))
