"""What may be wrong with a model that passes every check."""

from collections.abc import Iterator
from typing import Any

from simreel.model.closed_form import closed_form
from simreel.model.expressions import evaluate
from simreel.model.header_form import tree_of
from simreel.model.loading import Model
from simreel.model.unjoined_forks import unjoined_forks
from simreel.portable.clock_text import ClockFace
from simreel.portable.errors import Problem
from simreel.portable.wording import exact


def model_warnings(model: Model, of_a_study: bool = False) -> list[Problem]:
    """Return a warning, with its line, for each overload, unjoined fork, silent source and doubtful fit."""
    overloads = closed_form(model.spec()).problems(model.labels, of_a_study)
    return model.goals.unaccepted(
        [*map(model.placed, [*overloads, *_silent_sources(model)]), *unjoined_forks(model), *_distrust(model)]
    )


def _silent_sources(model: Model) -> Iterator[Problem]:
    def value(written: Any) -> float:
        return evaluate(tree_of(written), model.params)

    horizon = value(model.form["horizon"])
    clock = ClockFace(model.form["time_unit"], horizon, model.presentation.start)
    for source in model.form["source"]:
        first = min(map(value, source.get("at") or [source.get("first", 0)]))
        until = value(source.get("until", horizon))
        if first > 0 and first >= min(until, horizon):
            ending = "its `until`" if until < horizon else "the end of the run"
            when = f"{exact(first)} {clock.unit}"
            message = (
                f"Nothing ever comes from {model.labels[source['name']]}: its first arrival, {when} after "
                f"the start, is not before {ending} ({clock.text(min(until, horizon))})."
            )
            yield Problem.of("no_items", message, within=source["name"], value=source["name"])


def _distrust(model: Model) -> list[Problem]:
    if model.document.data.get("fitted", {}).get("trusted", True):
        return []
    message = (
        "this model was fitted with doubts, which the top of its file lists, so do not rely on its figures"
    )
    return [Problem("unreliable", message, model.document.name, model.document.line(("fitted", "trusted")))]
