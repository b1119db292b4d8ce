"""The numbers of a story's step, which its text can quote and its `expect` can test."""

from collections.abc import Iterator, Mapping

from simreel.log import Log
from simreel.log.fold import censuses
from simreel.model.expressions import evaluate, parameters_in
from simreel.model.goal_checks import measure_tree
from simreel.portable import wording
from simreel.portable.arithmetic import Undefined
from simreel.portable.errors import InputError
from simreel.portable.spec import Json
from simreel.site.context import Site
from simreel.site.figures.lab_story import Scene


def figures_of(scene: Scene, original: Log, site: Site) -> Json:
    """Return a step's times, the counts at its end with the story and without it, and those at its start."""
    times: Json = {"start": scene.start, "end": scene.end, "length": scene.end - scene.start}
    others = {
        "original": _counts(original, scene.end, site),
        "before": _counts(scene.before, scene.start, site),
    }
    return times | _counts(scene.log, scene.end, site) | others


def check_expectations(scene: Scene, figures: Json, params: Mapping[str, float]) -> None:
    """Raise InputError, with the numbers that it reads, unless all that a step expects is true."""
    values = dict(_flattened(figures))
    changes = (action["args"] for action in scene.log.spec.actions if action["action"] == "set_param")
    params = {**params, **dict(changes)}
    for claim in filter(None, map(str.strip, scene.step.options.expect.split(";"))):
        tree = measure_tree(claim, params, list(values))
        if not (isinstance(tree, list) and tree[0] in ("<", "<=", ">", ">=", "==", "!=", "and", "or", "not")):
            hint = "write one such as `waiting.desk == 0`"
            raise InputError(f"`{claim}` is not a comparison", kind="bad_value", value=claim, hint=hint)
        known = {**values, **params}
        try:
            is_true = evaluate(tree, known)
        except Undefined as cause:
            raise InputError(f"`{claim}` {cause}", kind="bad_value", value=claim) from None
        if not is_true:
            found = (f"{name} is {wording.exact(known[name])}" for name in dict.fromkeys(parameters_in(tree)))
            raise InputError(
                f"this step expects `{claim}`, but {wording.listed(found)}", kind="mismatch", value=claim
            )


def _flattened(figures: Json, prefix: str = "") -> Iterator[tuple[str, float]]:
    for name, value in figures.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _counts(log: Log, t: float, site: Site) -> Json:
    def count() -> Json:
        [census] = censuses(log, [t])
        return {
            "waiting": {name: census["queue", name] for name in log.catalog.stations},
            "left": {name: census["exit", name] for name in log.catalog.exits},
            "in_use": {name: census["seize", name] for name in log.catalog.resources},
            "level": {name: census["level", name] for name in log.catalog.levels},
        }

    return dict(site.fetch_json(["counts", log.sha256, t], count))
