"""`::: compare`: scenarios against the model as it is."""

import re
from collections.abc import Iterable, Mapping

from typing_extensions import override

from simreel.model.schema_values import NAME
from simreel.model.subject import Subject, default_label
from simreel.portable.spec import Json
from simreel.site.context import Site
from simreel.site.figures.bars import BASELINE, Setting, bars
from simreel.site.figures.base import Drawing
from simreel.site.figures.replicated import Replicated, method_notes
from simreel.site.pages.markdown_twin import plain, table
from simreel.site.pages.references import Origin
from simreel.site.runs.results import Results
from simreel.studies import scenario_syntax, warnings
from simreel.studies.metric_wording import estimate_text, readers_label
from simreel.studies.replications import Estimate
from simreel.studies.scenarios import Comparison, run_comparison, setting_text


class Compare(Replicated):
    """Each scenario's difference from the baseline, with its interval."""

    scenarios: str
    """As `--scenario` takes them, with semicolons between."""

    def _comparison(self, results: Results, site: Site) -> Comparison:
        scenarios = scenario_syntax.scenarios(scenario_syntax.split_scenarios(self.scenarios))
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
            groups.append(
                {
                    "label": label,
                    "baseline": baseline,
                    "rows": rows,
                    "bars": _bars(comparison, metric, results.model),
                }
            )
        cells = [
            [group["label"], row["name"], group["baseline"], row["mean"], row["interval"]]
            for group in groups
            for row in group["rows"]
        ]
        summary = table(["Metric", "Scenario", "Baseline", "Difference", "95% interval"], cells)
        still: Json = {
            "report": comparison,
            "groups": groups,
            "file": self.origin(results, site, comparison).file,
        }
        settings = {"the model as it stands": comparison.baseline.problems} | {
            f"“{_readers_title(name, scenario.params, results.model)}”": scenario.problems
            for name, scenario in comparison.scenarios.items()
        }
        still |= method_notes(comparison, warnings.summary(settings, results.model), results.model)
        return Drawing(
            still, {}, "\n\n".join([f"{comparison.method}.", summary, *map(plain, comparison.warnings)])
        )


def _title(name: str, settings: str) -> str:
    return default_label(name) if name != settings and re.fullmatch(NAME, name) else name


def _readers_title(name: str, params: Mapping[str, float], model: Subject) -> str:
    """A scenario with no label is named after its settings."""
    is_unlabelled = all(f"{param}=" in name for param in params) and " " not in name
    return model.presentation.setting(params) if is_unlabelled else _title(name, "")


def _bars(comparison: Comparison, metric: str, model: Subject) -> Json:
    settings = [Setting(BASELINE, comparison.baseline.metrics[metric])] + [
        Setting(
            _readers_title(name, scenario.params, model),
            scenario.metrics[metric],
            scenario.difference[metric],
        )
        for name, scenario in comparison.scenarios.items()
    ]
    return bars(
        metric,
        readers_label(metric, model, comparison.per),
        settings,
        comparison.time_unit,
        model.goals.share(metric),
    )


def _reach(differences: Iterable[Estimate]) -> float:
    """Return how far from zero a scale must go to hold these intervals."""
    return max(abs(end or 0) for difference in differences for end in (difference.low, difference.high)) or 1


def _marks(difference: Estimate, reach: float) -> dict[str, float]:
    """Return positions on a scale with zero in the middle, which authors' own templates may draw."""
    return {
        key: round(50 + (getattr(difference, key) or 0) / reach * 46, 2) for key in ("low", "mean", "high")
    }
