"""`::: compare`: scenarios against the model as it is."""

from collections.abc import Iterable

from typing_extensions import override

from simreel.model.subject import default_label
from simreel.portable.spec import Json
from simreel.site.context import Site
from simreel.site.figures.base import Drawing
from simreel.site.figures.replicated import Replicated
from simreel.site.pages.markdown_twin import plain, table
from simreel.site.pages.references import Origin
from simreel.site.runs.results import Results
from simreel.studies import scenario_syntax
from simreel.studies.metric_wording import estimate_text
from simreel.studies.replications import Estimate
from simreel.studies.scenarios import Comparison, run_comparison, setting_text


class Compare(Replicated):
    """Each scenario's difference from the baseline, with its interval."""

    scenarios: str
    """As `--scenario` takes them, with semicolons between."""

    def _comparison(self, results: Results, site: Site) -> Comparison:
        scenarios = scenario_syntax.scenarios(self.scenarios.split(";"))
        return self.cached(
            results,
            site,
            Comparison,
            lambda design, workers: run_comparison(
                results.replicable, scenarios, design, workers, site.progress
            ),
        )

    @override
    def quotable(self, results: Results, site: Site) -> tuple[Json, Origin]:
        comparison = self._comparison(results, site)
        dumped = comparison.model_dump()
        values = {"replications": comparison.replications, "baseline": dumped["baseline"]["metrics"]}
        for name, scenario in dumped["scenarios"].items():
            values[name] = scenario["metrics"] | {
                "difference": scenario["difference"],
                "params": scenario["params"],
            }
        return values, self.origin(results, site, comparison)

    @override
    def draw(self, results: Results, site: Site) -> Drawing:
        comparison = self._comparison(results, site)
        groups: list[Json] = []
        for metric, label in self.shown(results, comparison, list(comparison.baseline.metrics)).items():
            reach = _reach(scenario.difference[metric] for scenario in comparison.scenarios.values())
            rows = [
                {
                    "name": _title(name, setting_text(scenario.params)),
                    "marks": _marks(scenario.difference[metric], reach),
                }
                | estimate_text(metric, scenario.difference[metric], signed=True)
                for name, scenario in comparison.scenarios.items()
            ]
            baseline = estimate_text(metric, comparison.baseline.metrics[metric])["mean"]
            groups.append({"label": label, "baseline": baseline, "rows": rows})
        cells = [
            [group["label"], row["name"], group["baseline"], row["mean"], row["interval"]]
            for group in groups
            for row in group["rows"]
        ]
        summary = table(["Metric", "Scenario", "Baseline", "Difference", "95% interval"], cells)
        still = {"report": comparison, "groups": groups, "file": self.origin(results, site, comparison).file}
        return Drawing(
            still, {}, "\n\n".join([f"{comparison.method}.", summary, *map(plain, comparison.warnings)])
        )


def _title(name: str, settings: str) -> str:
    return name if name == settings else default_label(name)


def _reach(differences: Iterable[Estimate]) -> float:
    """Return how far from zero a scale must go to hold these intervals."""
    return max(abs(end or 0) for difference in differences for end in (difference.low, difference.high)) or 1


def _marks(difference: Estimate, reach: float) -> dict[str, float]:
    """Return positions, as percentages, on a scale with zero in the middle."""
    return {
        key: round(50 + (getattr(difference, key) or 0) / reach * 46, 2) for key in ("low", "mean", "high")
    }
