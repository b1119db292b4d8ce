"""What a few runs say that a draft should be about. Its numbers all come later, from the build."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from simreel.fitting.week import SLOTS_IN_AN_HOUR, Week
from simreel.log import Log
from simreel.log.fold import transitions
from simreel.log.measuring import row_of
from simreel.model import Model, expressions
from simreel.model.expressions import evaluate
from simreel.model.goals import Goals
from simreel.model.header_form import parameters_in, tree_of
from simreel.model.presentation import clock_start
from simreel.model.program import program_of
from simreel.portable.clock_text import ClockStart
from simreel.portable.wording import SECONDS
from simreel.progress import Progress
from simreel.site.drafts.subjects import DraftSubject
from simreel.site.figures.stations import nested_stations
from simreel.site.runs.budget import Budget
from simreel.studies import sensitivity
from simreel.studies.replications import Design, Estimate
from simreel.studies.scenarios import run_comparison, setting_text
from simreel.studies.study import run_study
from simreel.studies.workers import Workers

_HOURS_IN_A_WEEK = 168
_REPLICATIONS = 30
_MOST_SLIDERS = 4
_MOST_VARIED = 12
_WORTH_SAYING = 0.02
"""The least share of the metric that an addition must save to be recommended."""


class WorkingHours(NamedTuple):
    """The hours of the week in which a station usually works, and how much of a log lies in them."""

    in_a_week: int
    in_the_log: float
    whole_log: float
    """The log's length in hours."""


@dataclass
class Findings:
    """The choices that a draft's template needs."""

    metric: str
    """What the report judges by."""
    longest_wait: str | None
    busiest: str | None
    """The metric of the highest utilisation, if any is known."""
    of_unknown_use: int
    """How many of a record's stations have no utilisation, and so may be busier."""
    opening_time: float | None
    """A time at which something is happening, for a record whose replay might otherwise open at night."""
    loses: bool
    varies_in_time: bool
    """Whether there is a reason for one hour to differ from another, beyond chance."""
    by_weekday: bool
    closes: bool
    """Whether the station with the longest wait is at times unstaffed."""
    pauses: bool
    """Whether work there is paused for long enough to mention beside the wait."""
    overlaps: bool
    """Whether the stations' times count some moments twice, since work goes on in parallel."""
    holds_up: str | None
    """A station whose queue is the likelier cause of the longest wait, and the better place to start."""
    is_held_inside: bool
    """Whether that is because the servers with the longest queue spend their time there."""
    has_nights: bool
    """Whether it is a record of more than a day on a real clock."""
    working_hours: WorkingHours | None
    """When such a record has work, if that is not most of the time."""
    small_measures: Mapping[str, bool]
    """For each measure, whether it needs decimals."""
    varied: list[str] = field(default_factory=list)
    sliders: list[str] = field(default_factory=list)
    best_addition: str | None = None
    """The setting of one pool's servers that helps most, if any clearly does."""
    addition_words: str = ""
    meets_targets: bool = False
    """Whether it has targets with shares, and reaches them all as it is."""
    targets_at_risk: list[str] = field(default_factory=list)
    """Those that the best addition makes clearly worse, and leaves short of their shares."""
    is_uncosted: bool = False
    """Whether it has measures, and none of them names the best addition's parameter."""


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
        start = clock_start(log.header["start"]) if "start" in log.header else None
        has_nights = start is not None and 7 * weeks > 1
        busiest, nested = _highest(means, ".utilisation"), nested_stations(log)
        busiest_place = busiest.split(".")[1] if busiest else None
        is_held_inside = longest_wait is not None and nested.get(busiest_place or "") == longest_wait
        own_use = means.get(f"stations.{longest_wait}.utilisation")
        is_idle = bool(busiest and own_use and own_use < means[busiest] / 2) and not subject.is_a_model_file
        found = Findings(
            metric="time_in_system" if "time_in_system" in means else wait,
            longest_wait=longest_wait,
            busiest=busiest,
            overlaps=log.catalog.has_parallel_work and (log.header.get("origin") != "traced" or not nested),
            holds_up=busiest_place if is_held_inside or is_idle else None,
            is_held_inside=is_held_inside,
            small_measures={
                name: abs(means.get(f"measures.{name}", 0)) < 100 for name in subject.model.goals.measures
            },
            has_nights=has_nights,
            working_hours=_working_hours(log, start, busiest, means) if has_nights else None,
            of_unknown_use=sum(
                place.servers is None
                and not place.is_unlimited
                and bool(log.stats.stations[name].mean_in_service)
                for name, place in log.catalog.stations.items()
                if log.catalog.is_recorded
            ),
            opening_time=log.events[len(log.events) // 10]["t"] if has_nights and log.events else None,
            loses="lost" in means,
            varies_in_time=_varies_in_time(subject),
            pauses=means.get(f"stations.{longest_wait}.interruption", 0) > 0.1 * means.get(wait, 0),
            closes=_closes(subject, longest_wait),
            by_weekday=weeks >= 3 and bool(start and start.has_date),
        )
        if not model:
            return found
        staff = _staff_parameters(model) if isinstance(model, Model) else []
        # A shift that has nobody is worth trying, though other parameters of 0 are switched off.
        inputs = [*sensitivity.usual_parameters(model), *staff]
        if isinstance(model, Model):
            # One that only a target or a measure reads changes nothing in a run.
            inputs = [name for name in inputs if name in parameters_in(model.form)]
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
        [tried] = (each.scenarios[value] for each in swings if each.param == name)
        goals = subject.model.goals
        has_shares = any(each.share for each in goals.targets.values())
        found.meets_targets = has_shares and not _missed(goals, comparison.baseline.metrics)
        found.targets_at_risk = [
            key for key in _missed(goals, tried.metrics) if (tried.difference[f"targets.{key}"].high or 0) < 0
        ]
        costed = {param for each in goals.measures.values() for param in expressions.parameters_in(each.tree)}
        found.is_uncosted = bool(goals.measures) and name not in costed
    return found


def _missed(goals: Goals, metrics: Mapping[str, Estimate]) -> list[str]:
    means = {key: metrics[f"targets.{key}"].mean or 0 for key in goals.targets}
    return [key for key, target in goals.targets.items() if target.share and means[key] < target.share]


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


def _working_hours(
    log: Log, start: ClockStart | None, busiest: str | None, means: Mapping[str, float]
) -> WorkingHours | None:
    """An hour of the week counts if work starts or ends in it at least a tenth as often as in a usual one."""
    if not busiest or "-" in busiest:
        return None
    week = Week.of(SECONDS["h"] / SECONDS[log.catalog.time_unit], start)
    served = ("serve", busiest.split(".")[1])
    times = (
        event["t"]
        for event, meaning, ended in transitions(log)
        if served in ((meaning.effect, meaning.place), ended and tuple(ended[:2]))
    )
    counts = Counter(slot // SLOTS_IN_AN_HOUR % _HOURS_IN_A_WEEK for slot in week.slots_of(times))
    if counts.total() <= 5 * len(counts):
        return None
    usual = median(counts.values())
    hours = {hour for hour, count in counts.items() if 10 * count >= usual}
    length, coverage = log.catalog.horizon / week.hour, week.coverage(log.catalog.horizon)
    covered = (
        sum(each for slot, each in enumerate(coverage) if slot // SLOTS_IN_AN_HOUR in hours)
        / SLOTS_IN_AN_HOUR
    )
    is_plausible = 0 < covered <= 0.7 * length and means[busiest] * length / covered <= 1.05
    return WorkingHours(len(hours), round(covered, 2), round(length, 2)) if is_plausible else None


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
