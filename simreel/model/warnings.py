"""What may be wrong with a model that passes every check."""

from simreel.model.closed_form import closed_form
from simreel.model.loading import Model
from simreel.model.unjoined_forks import unjoined_forks
from simreel.portable.errors import Problem


def model_warnings(model: Model, of_a_study: bool = False) -> list[Problem]:
    """Return a warning, with its line, for each overload, each fork that lacks a join, and a doubtful fit."""
    overloads = closed_form(model.spec()).problems(model.labels, of_a_study)
    return model.goals.unaccepted([*map(model.placed, overloads), *unjoined_forks(model), *_distrust(model)])


def _distrust(model: Model) -> list[Problem]:
    if model.document.data.get("fitted", {}).get("trusted", True):
        return []
    message = (
        "this model was fitted with doubts, which the top of its file lists, so do not rely on its figures"
    )
    return [Problem("unreliable", message, model.document.name, model.document.line(("fitted", "trusted")))]
