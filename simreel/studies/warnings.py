"""Why a study's figures may mislead."""

import math
from collections.abc import Mapping, Sequence

from simreel.engines import get_engine
from simreel.engines.script import Replicable
from simreel.log.deadlock import deadlock_problems
from simreel.model import Model
from simreel.model.subject import Subject
from simreel.model.warnings import model_warnings
from simreel.portable import wording
from simreel.portable.errors import Kind, Problem
from simreel.portable.spec import Json, Limits, Spec
from simreel.studies.replications import DEADLOCKED, Design, Estimate
from simreel.studies.workers import AnySpec

_MANY_UNFINISHED = 0.05
MANY_LOST = 0.02
"""The share of arrivals from which leaving out those that are lost can mislead."""
_CAUSES: dict[Kind, str] = {
    "deadlock": "runs end in deadlock, with {items} that can never move again",
    "overloaded": "a station is overloaded, so the times depend on the horizon",
    "unjoined": "a fork's branches meet at a station with no `join`, so it serves each copy",
    "no_items": "a source has no arrivals",
    "short_runs": "some runs are over before the warm-up is, and are left out",
    "unfinished": "many {items} are unfinished at the horizon, so the times are too low",
    "lost": "more {items} are lost, and the times look better partly because they leave those out",
    "absent_station": "the script has other stations than at first, and those are not measured",
    "unreliable": "the model was fitted with doubts, so do not rely on its figures",
}


def as_fields(problems: Sequence[Problem]) -> Json:
    """Return a result's `problems`, and its `warnings`, which are their messages."""
    return {"problems": list(problems), "warnings": [problem.message for problem in problems]}


def of_table(
    model: Replicable,
    spec: AnySpec,
    design: Design,
    names: Sequence[str],
    table: bytes,
    metrics: Mapping[str, Estimate],
) -> list[Problem]:
    """Return the warnings about the replications of one setting, but for those that its author accepts."""
    of_runs = _of_deadlocks(spec, design, names, table) + _of_early_ends(names, table)
    return model.goals.unaccepted(of_runs + _of_setting(model, metrics))


def _of_early_ends(names: Sequence[str], table: bytes) -> list[Problem]:
    """A run that stops empty during the warm-up has no figures."""
    column = memoryview(table).cast("d")[names.index("completed") :: len(names)]
    early = sum(map(math.isnan, column))
    if not early:
        return []
    message = (
        f"{early:,} of {len(column):,} runs are over before the warm-up is. The figures leave them out, "
        "and so describe only the longer runs."
    )
    if early == len(column):
        message = "Every run is over before the warm-up is, so there is nothing to measure."
    return [Problem("short_runs", message, value=early, hint="a model that stops empty needs no warm-up")]


def _of_deadlocks(spec: AnySpec, design: Design, names: Sequence[str], table: bytes) -> list[Problem]:
    """Return a warning if any run in a table ended in deadlock.

    The first is run again, to say who holds what.
    """
    if DEADLOCKED not in names or not isinstance(spec, Spec):
        return []
    column = memoryview(table).cast("d")[names.index(DEADLOCKED) :: len(names)]
    deadlocked = [number for number, value in enumerate(column) if value == 1]
    if not deadlocked:
        return []
    seed = design.seeds(spec, range(len(column)))[deadlocked[0]]
    [run] = get_engine(design.engine).replicate(spec, [seed], Limits())
    return deadlock_problems(
        run, lead=f"{len(deadlocked):,} of {len(column):,} runs end in deadlock. On seed {seed}"
    )


def is_closed(model: Replicable) -> bool:
    """Return whether a model has no way out, so that its items are meant to stay."""
    return isinstance(model, Model) and "exit" not in model.form


def _of_setting(model: Replicable, metrics: Mapping[str, Estimate]) -> list[Problem]:
    found: list[Problem] = []
    if isinstance(model, Model):
        found += model_warnings(model, of_a_study=True)
    absent = [
        name.split(".")[1]
        for name, estimate in metrics.items()
        if name.startswith("stations.") and name.endswith(".queue") and not estimate.n
    ]
    if absent and metrics["completed"].n:
        message = (
            f"No run had {wording.listed(absent)}. A script is measured at the places of its first setting."
        )
        found.append(Problem("absent_station", message, value=absent[0]))
    unfinished = metrics["unfinished"].mean or 0
    arrived = unfinished + sum(metrics[name].mean or 0 for name in ("completed", "lost") if name in metrics)
    if unfinished > _MANY_UNFINISHED * arrived and not is_closed(model):
        message = (
            f"{wording.rounded(unfinished)} {model.presentation.item.many} a run "
            f"({wording.percent(unfinished / arrived, 0)}) are unfinished at the horizon. "
            "The times leave them out, and so are too low."
        )
        found.append(Problem("unfinished", message, value=unfinished))
    return found


def of_change(
    model: Replicable, baseline: Mapping[str, Estimate], difference: Mapping[str, Estimate]
) -> list[Problem]:
    """Return a warning if a scenario clearly shortens the time in the system, and clearly loses more."""
    lost, time = difference.get("lost"), difference["time_in_system"]
    if (
        lost is None
        or (lost.low or 0) <= MANY_LOST * (baseline["arrived"].mean or 0)
        or (time.high or 0) >= 0
    ):
        return []
    message = (
        f"{wording.rounded(lost.mean or 0)} more {model.presentation.item.many} a run are lost than in the "
        "baseline. The times leave them out, as a target for a wait may, and look better partly for that."
    )
    return model.goals.unaccepted(
        [Problem("lost", message, value=lost.mean, hint="compare a target for `time_in_system`")]
    )


def summary(settings: Mapping[str, Sequence[Problem]], model: Subject) -> list[Problem]:
    """Return one warning for each cause, from those of several settings.

    A setting counts under its gravest.
    """
    remaining = {name: {problem.kind for problem in problems} for name, problems in settings.items()}
    found = []
    for kind, cause in _CAUSES.items():
        names = [name for name, kinds in remaining.items() if kind in kinds]
        for name in names:
            del remaining[name]
        if names:
            where = wording.listed(
                names if len(names) <= 2 else [names[0], f"{len(names) - 1} other settings"]
            )
            found.append(
                Problem(
                    kind, f"For {where}, {cause.format(items=model.presentation.item.many)}.", value=names[0]
                )
            )
    return found
