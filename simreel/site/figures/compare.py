"""`::: compare`: scenarios against the model as it is."""

from collections.abc import Iterable

from simreel.portable.spec import Json
from simreel.site.context import Site
from simreel.site.figures.base import Drawing
from simreel.site.figures.replicated import Replicated
from simreel.site.pages.markdown_twin import plain, table
from simreel.site.pages.references import Origin
from simreel.site.runs.results import Results
from simreel.studies import notation
from simreel.studies.metric_wording import estimate_text
from simreel.studies.replications import Estimate
from simreel.studies.scenarios import Comparison, run_comparison, setting_text


class Compare(Replicated):
    scenarios: str
    """As `--scenario` takes them, with semicolons between."""

    def _comparison(self, results: Results, site: Site) -> Comparison:
        job = results.model, notation.scenarios(self.scenarios.split(";")), self.design
        return self.cached(results, site, Comparison, lambda it: run_comparison(*job, it, site.progress))

    def quotable(self, results: Results, site: Site) -> tuple[Json, Origin]:
        comparison = self._comparison(results, site)
        dumped = comparison.model_dump()
        values = {"replications": comparison.replications, "baseline": dumped["baseline"]["metrics"]}
        for name, it in dumped["scenarios"].items():
            values[name] = it["metrics"] | {"difference": it["difference"], "params": it["params"]}
        return values, self.origin(results, site, comparison)

    def draw(self, results: Results, site: Site) -> Drawing:
        comparison, groups = self._comparison(results, site), list[Json]()
        for metric, label in self.shown(results, comparison, list(comparison.baseline.metrics)).items():
            reach = reach_of(it.difference[metric] for it in comparison.scenarios.values())
            rows = [
                {"name": _title(name, setting_text(it.params)), "marks": marks(it.difference[metric], reach)}
                | estimate_text(metric, it.difference[metric], signed=True)
                for name, it in comparison.scenarios.items()
            ]
            baseline = estimate_text(metric, comparison.baseline.metrics[metric])["mean"]
            groups.append({"label": label, "baseline": baseline, "rows": rows})
        cells = [
            [str(it) for it in (group["label"], row["name"], group["baseline"], row["mean"], row["interval"])]
            for group in groups
            for row in group["rows"]
        ]
        summary = table(["Metric", "Scenario", "Baseline", "Difference", "95% interval"], cells)
        still = {"report": comparison, "groups": groups, "file": self.origin(results, site, comparison).file}
        return Drawing(
            still, {}, "\n\n".join([f"{comparison.method}.", summary, *map(plain, comparison.warnings)])
        )


def _title(name: str, settings: str) -> str:
    return name if name == settings else name[0].upper() + name[1:].replace("_", " ")


def reach_of(differences: Iterable[Estimate]) -> float:
    """How far from zero a scale must go to hold these intervals."""
    return max(abs(end or 0) for it in differences for end in (it.low, it.high)) or 1


def marks(difference: Estimate, reach: float) -> dict[str, float]:
    """Positions, as percentages, on a scale with zero in the middle."""
    return {
        key: round(50 + (getattr(difference, key) or 0) / reach * 46, 2) for key in ("low", "mean", "high")
    }
