"""`::: optimise`: the best setting of a grid, and a chart of cost against service."""

from collections.abc import Sequence
from dataclasses import replace

from typing_extensions import override

from simreel.model.subject import Subject
from simreel.portable.spec import Json
from simreel.site.context import Site
from simreel.site.figures.base import Drawing
from simreel.site.figures.line_chart import value_axis
from simreel.site.figures.replicated import FromRuns, method_notes
from simreel.site.pages.markdown_twin import plain, table
from simreel.site.pages.references import Origin
from simreel.site.runs.results import Results
from simreel.studies import scenario_syntax
from simreel.studies.metric_wording import estimate_text, readers_label, value_text
from simreel.studies.optimising import Optimisation, run_optimisation
from simreel.studies.optimising.optimiser import question_of
from simreel.studies.optimising.report import Trial
from simreel.studies.replications import Design
from simreel.studies.workers import Workers

_MOST_POINTS = 400


class Optimise(FromRuns):
    """The choice, how sure that is, and each setting that was tried."""

    grid: str
    """The axes, as `--grid` takes them, with semicolons between."""
    minimise: str | None = None
    maximise: str | None = None
    minimize: str | None = None
    maximize: str | None = None
    require: str = ""
    """As `--require` takes them, with semicolons between."""

    @property
    def _asked(self) -> Json:
        objective = {"minimise": self.minimise or self.minimize, "maximise": self.maximise or self.maximize}
        return objective | {"require": self.require.split(";")}

    def _result(self, results: Results, site: Site) -> Optimisation:
        def run(design: Design, workers: Workers) -> Optimisation:
            grid = scenario_syntax.grid(self.grid.split(";"))
            return run_optimisation(results.replicable, grid, design, workers, site.progress, **self._asked)

        return self.cached(results, site, Optimisation, run)

    @override
    def quotable(self, results: Results, site: Site) -> tuple[Json, Origin]:
        result = self._result(results, site)
        values = result.model_dump(include={"sure", "runs", "settings"}) | {"tried": len(result.tried)}
        for name, outcome in (("best", result.best), ("nearest", result.nearest)):
            values |= {name: outcome.model_dump()["metrics"] | {"params": outcome.params}} if outcome else {}
        return values, replace(self.origin(results, site, result), summary=result.effort)

    @override
    def draw(self, results: Results, site: Site) -> Drawing:
        result = self._result(results, site)
        goals = question_of(results.replicable, self.design(results), **self._asked).goals
        model, choice, unit = (
            replace(results.model, goals=goals),
            result.best or result.nearest,
            result.time_unit,
        )
        assert choice
        shown = model.presentation
        wanted = {
            result.objective: ["as low as can be" if result.direction == "minimise" else "as high as can be"]
        }
        for each in result.requirements:
            bound = (
                f"at {'least' if each.sign == '>=' else 'most'} {value_text(each.metric, each.bound, unit)}"
            )
            wanted.setdefault(each.metric, []).append(bound)
        outcomes = [
            {"label": readers_label(name, model, result.per), "wanted": ", ".join(words)}
            | estimate_text(name, choice.metrics[name], time_unit=unit)
            for name, words in wanted.items()
        ]
        params = [
            (
                shown.param_label(name),
                shown.param_value(name, value),
                shown.param_value(name, model.params[name]),
            )
            for name, value in choice.params.items()
        ]
        heading = "The best setting" if result.best else "Nothing qualifies. The nearest is"
        still = method_notes(result, result.problems, results.model) | {
            "report": result,
            "file": self.origin(results, site, result).file,
            "heading": heading,
            "params": params,
            "outcomes": outcomes,
            "chart": _chart(result, model),
        }
        rows = table(
            ["Metric", "Wanted", "Mean", "95% interval"],
            ([each[key] for key in ("label", "wanted", "mean", "interval")] for each in outcomes),
        )
        lead = plain(f"{heading}: {shown.setting(choice.params)}. {result.verdict}")
        return Drawing(
            still, {}, "\n\n".join([lead, rows, f"{result.method}.", *map(plain, result.warnings)])
        )


def _chart(result: Optimisation, model: Subject) -> Json:
    """The objective is across and the first requirement up. With none, the objective is up a parameter."""
    shown, requirement = model.presentation, next(iter(result.requirements), None)
    param, up = next(iter(result.tried[0].params)), requirement.metric if requirement else result.objective

    def place(trial: Trial) -> tuple[float, float]:
        across = trial.metrics[result.objective].mean if requirement else trial.params[param]
        return across or 0, trial.metrics[up].mean or 0

    def text(trial: Trial, metric: str) -> str:
        return estimate_text(metric, trial.metrics[metric], time_unit=result.time_unit)["mean"]

    # The choice is drawn as it was measured afresh, which is what the table beside it says.
    choice = result.best or result.nearest
    first = result.tried[0].model_copy(update={"metrics": choice.metrics} if choice else {})
    known = [trial for trial in (first, *result.tried[1:]) if all(each.n for each in trial.metrics.values())]
    trials = _nearest(known, result.objective, is_a_search=len(result.tried) < result.settings)
    if not trials:
        return {}
    xs, ys = zip(*map(place, trials), strict=True)
    x, x_ticks = value_axis(result.objective if requirement else "", xs, result.time_unit, 3, from_zero=False)
    heights = [*ys, *([requirement.bound] if requirement else ())]
    y, y_ticks = value_axis(up, heights, result.time_unit, 5, from_zero=False)
    points = [
        {
            "x": x.at(across),
            "y": y.down(height),
            "ends": [
                min(100, max(0, y.down(height if end is None else end)))
                for end in (trial.metrics[up].low, trial.metrics[up].high)
            ],
            "look": "chosen" if trial is first else "qualifies" if trial.qualifies else "fails",
        }
        for trial, across, height in zip(trials, xs, ys, strict=True)
    ]
    # At each cost the readout has the setting that serves best.
    sign = -1 if (requirement.sign == "<=" if requirement else result.direction == "minimise") else 1
    at_each_cost = {
        x.at(place(trial)[0]): trial
        for trial in sorted(trials, key=lambda trial: (trial is first, sign * place(trial)[1]))
    }
    metrics = list(result.tried[0].metrics)
    return {
        "title": readers_label(up, model, result.per),
        "x_title": readers_label(result.objective, model, result.per)
        if requirement
        else shown.param_label(param),
        "x_ticks": [(x.at(value), words) for value, words in x_ticks],
        "y_ticks": [(y.down(value), words) for value, words in y_ticks],
        "points": points[::-1],
        "bound": requirement
        and (y.down(requirement.bound), f"Required, {value_text(up, requirement.bound, result.time_unit)}"),
        "headings": [*(readers_label(name, model, result.per) for name in metrics), "Qualifies", "Runs"],
        "rows": [
            (
                at,
                shown.setting(trial.params),
                [
                    *(text(trial, name) for name in metrics),
                    result.standing(trial),
                    f"{trial.replications:,}",
                ],
            )
            for at, trial in sorted(at_each_cost.items())
        ],
    }


def _nearest(trials: Sequence[Trial], objective: str, is_a_search: bool) -> list[Trial]:
    """Return the first, and as many of those that cost most nearly the same as a chart can hold.

    A search takes long steps at first, and those few settings would squeeze the rest into a corner.
    """
    costs = [trial.metrics[objective].mean or 0 for trial in trials]
    order = sorted(range(len(trials)), key=lambda index: abs(costs[index] - costs[0]))
    return [trials[index] for index in order[: min(_MOST_POINTS, len(order) - len(order) // 8 * is_a_search)]]
