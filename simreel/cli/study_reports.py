"""Studies as people read them."""

from collections.abc import Sequence

from simreel.cli.terminal import print_table
from simreel.portable.wording import per, rounded
from simreel.standard_streams import can_draw
from simreel.studies.metric_wording import estimate_text, printed_name, value_text
from simreel.studies.optimising import Optimisation
from simreel.studies.scenarios import Comparison, setting_text
from simreel.studies.study import Report, Study

_OTHERS_SHOWN = 3
_BARS = "▁▂▃▄▅▆▇█"
_ASCII_BARS = "_.:-=+*#"


def _units(report: Report) -> None:
    print(f"Times are in {report.time_unit}, and throughput is items {per(report.per)}.")


def print_study(study: Study) -> None:
    """Print a study's estimates, and a sketch of how the system fills."""
    _units(study)
    rows = ([name, *estimate_text(name, estimate).values()] for name, estimate in study.metrics.items())
    print_table(["metric", "mean", "sd", "interval", "n"], rows)
    levels = [level for _, level in study.trajectory[::2]]
    top = max(levels) or 1
    heights = _BARS if can_draw(_BARS) else _ASCII_BARS
    bars = "".join(heights[round(level / top * 7)] for level in levels)
    print(f"\nitems in system  {bars}  0 to {rounded(top)}")
    if study.suggested_warmup is not None:
        print(f"It levels off; try --warmup {study.suggested_warmup:.12g}")


def print_comparison(comparison: Comparison, metrics: Sequence[str] = ()) -> None:
    """Print a table for each scenario, of some metrics or of all."""
    _units(comparison)
    for label, scenario in comparison.scenarios.items():
        rows = []
        for name in metrics or scenario.difference:
            difference = scenario.difference[name]
            means = (
                estimate_text(name, setting.metrics[name])["mean"]
                for setting in (comparison.baseline, scenario)
            )
            rows.append([name, *means, *estimate_text(name, difference, signed=True).values()])
        changes = setting_text(scenario.params)
        title = label if label == changes else f"{label}: {changes}"
        print_table([title, "baseline", "scenario", "difference", "sd", "interval", "n"], rows)
        for problem in scenario.problems:
            if problem.kind == "lost":
                print(problem.message)


def print_optimisation(result: Optimisation) -> None:
    """Print the choice, how sure that is, and the settings that came nearest to it."""
    choice = result.best or result.nearest
    assert choice
    print(f"{'best' if result.best else 'Nothing qualifies. The nearest is'}  {setting_text(choice.params)}")
    print(result.verdict)
    wanted: dict[str, str] = {result.objective: result.direction}
    for requirement in result.requirements:
        bound = value_text(requirement.metric, requirement.bound, result.time_unit)
        wanted[requirement.metric] = (
            f"{wanted.get(requirement.metric, '')} {requirement.sign} {bound}".strip()
        )
    texts = {name: estimate_text(name, choice.metrics[name]) for name in wanted}
    print_table(
        ["on fresh seeds", "wanted", "mean", "interval"],
        ([printed_name(name), wanted[name], text["mean"], text["interval"]] for name, text in texts.items()),
    )
    near_misses = [trial for trial in result.tried[1:] if not trial.qualifies][:_OTHERS_SHOWN]
    others = [trial for trial in result.tried[1:] if trial.qualifies][:_OTHERS_SHOWN] + near_misses
    print_table(
        ["other settings", *map(printed_name, wanted), "qualifies", "runs"],
        (
            [
                setting_text(trial.params),
                *(estimate_text(name, trial.metrics[name])["mean"] for name in wanted),
                result.standing(trial),
                f"{trial.replications:,}",
            ]
            for trial in others
        ),
    )
