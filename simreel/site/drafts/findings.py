"""What a few runs say that a draft should be about. Its numbers all come later, from the build."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from simreel.log.measuring import row_of
from simreel.model import Model
from simreel.model.expressions import evaluate
from simreel.model.header_form import parameters_in, tree_of
from simreel.model.program import program_of
from simreel.portable.wording import SECONDS
from simreel.progress import Progress
from simreel.site.drafts.subjects import DraftSubject
from simreel.site.runs.budget import Budget
from simreel.studies import sensitivity
from simreel.studies.replications import Design
from simreel.studies.scenarios import run_comparison, setting_text
from simreel.studies.study import run_study
from simreel.studies.workers import Workers

_REPLICATIONS = 30
_MOST_SLIDERS = 4
_MOST_VARIED = 12
_WORTH_SAYING = 0.02
"""The least share of the metric that an addition must save to be recommended."""


@dataclass
class Findings:
    """The choices that a draft's template needs."""

    metric: str
    """What the report judges by."""
    longest_wait: str | None
    busiest: str | None
    """The metric of the highest utilisation, if any is known."""
    loses: bool
    varies_in_time: bool
    """Whether there is a reason for one hour to differ from another, beyond chance."""
    by_weekday: bool
    closes: bool
    """Whether the station with the longest wait is at times unstaffed."""
    varied: list[str] = field(default_factory=list)
    sliders: list[str] = field(default_factory=list)
    best_addition: str | None = None
    """The setting of one pool's servers that helps most, if any clearly does."""
    addition_words: str = ""


def findings_of(subject: DraftSubject, progress: Progress) -> Findings:
    """Return what stands out. Raises InputError or RunError if a run fails."""
    log, model = subject.log, subject.replicable
    budget = Budget.of(log.stats)
    affordable = budget.kernel_replications if subject.is_a_model_file else budget.script_replications // 4
    design = Design(replications=max(2, min(_REPLICATIONS, affordable)))
    with Workers() as workers:
        if model:
            metrics = run_study(model, design, workers, progress).metrics
            means = {name: each.mean for name, each in metrics.items() if each.mean}
        else:
            names, row = row_of(log, subject.model.goals.options())
            means = {
                name: value for name, value in zip(names, memoryview(row).cast("d"), strict=True) if value > 0
            }
        queue = _highest(means, ".queue")
        longest_wait = (
            queue.split(".")[1] if queue and f"{queue.removesuffix('queue')}wait" in means else None
        )
        wait = f"stations.{longest_wait}.wait" if longest_wait else "throughput"
        weeks = log.catalog.horizon * SECONDS[log.catalog.time_unit] / SECONDS["day"] / 7
        found = Findings(
            metric="time_in_system" if "time_in_system" in means else wait,
            longest_wait=longest_wait,
            busiest=_highest(means, ".utilisation"),
            loses="lost" in means,
            varies_in_time=_varies_in_time(subject),
            closes=_closes(subject, longest_wait),
            by_weekday=weeks >= 3 and "start" in log.header,
        )
        if not model:
            return found
        staff = _staff_parameters(model) if isinstance(model, Model) else []
        # A shift that has nobody is worth trying, though other parameters of 0 are switched off.
        inputs = [*sensitivity.usual_parameters(model), *staff]
        values = {name: sensitivity.values_around(model, name) for name in inputs}
        if not any(values.values()):
            return found
        comparison = run_comparison(model, sensitivity.scenarios_of(values), design, workers, progress)
    swings = sensitivity.swings(comparison, found.metric)
    additions = sorted(
        (scenario.difference[found.metric].high or 0, each.param, value)
        for each in swings
        for value, scenario in each.scenarios.items()
        if each.param in staff and value > model.params[each.param] and found.metric != "throughput"
    )
    helpful = [name for _, name, _ in additions[: _MOST_SLIDERS - 1]]
    others = [each.param for each in swings if each.param not in helpful]
    found.varied = [*helpful, *others][:_MOST_VARIED]
    if isinstance(model, Model):
        others.sort(key=lambda name: name in staff)
        found.sliders = [_slider(model, name) for name in [*helpful, *others][:_MOST_SLIDERS]]
    if additions and additions[0][0] < -_WORTH_SAYING * means.get(found.metric, 0):
        _, name, value = additions[0]
        shown = model.presentation
        before, after = (shown.param_value(name, each) for each in (model.params[name], value))
        found.best_addition = setting_text({name: value})
        found.addition_words = f"“{shown.param_label(name)}” from {before} to {after}"
    return found


def _varies_in_time(subject: DraftSubject) -> bool:
    if not isinstance(subject.model, Model):
        return "start" in subject.log.header
    features = program_of(subject.model.spec()).features
    return "rates" in features or "shifts" in features


def _closes(subject: DraftSubject, station: str | None) -> bool:
    if not isinstance(subject.model, Model):
        return False
    servers = (each["servers"] for each in subject.model.form.get("station", ()) if each["name"] == station)
    shifts = (shift for each in servers if isinstance(each, dict) for shift in each.get("shifts", ()))
    return any(evaluate(tree_of(units), subject.model.params) == 0 for _, units in shifts)


def _highest(means: Mapping[str, float], ending: str) -> str | None:
    names = (name for name in means if name.endswith(ending) and name.startswith(("stations.", "resources.")))
    return max(names, key=means.__getitem__, default=None)


def _staff_parameters(model: Model) -> list[str]:
    stations = [{"name": each["name"], "servers": each["servers"]} for each in model.form.get("station", ())]
    resources = [{"name": each["name"], "units": each["units"]} for each in model.form.get("resource", ())]
    used = parameters_in({"station": stations, "resource": resources})
    return sorted((used & model.params.keys()) - parameters_in({"source": model.form["source"]}))


def _slider(model: Model, name: str) -> str:
    """Its stops are the model's own value, and up to three usual steps either way."""
    own = model.params[name]
    step = abs(sensitivity.values_around(model, name)[0] - own)
    values = (float(f"{own + count * step:.10g}") for count in range(-3, 4))
    stops = (value for value in values if value * own > 0 or own == 0 <= value)
    allowed = (f"{value:.12g}" for value in stops if sensitivity.allows(model, name, value))
    return f"{name}={','.join(allowed)}"
