"""Numbers in the prose: `{{ model.path.to.value:format }}`, each bound to the run that it came from."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from simreel.engines import ENGINES
from simreel.log.measuring import goal_values
from simreel.model.expressions import evaluate
from simreel.model.header_form import tree_of, with_numbers
from simreel.portable import wording
from simreel.portable.arithmetic import Undefined
from simreel.portable.errors import InputError, list_choices, suggestion
from simreel.portable.spec import Json, plain_number
from simreel.site.runs.results import Results
from simreel.studies.band import FIRST_SEED


@dataclass(frozen=True)
class Origin:
    """Where some numbers come from. The page lists these at its foot."""

    anchor: str
    title: str
    detail: str
    """Exactly how they were got, with engines and seeds."""
    summary: str
    """The same in a reader's words."""
    sha256: str | None = None
    file: str | None = None
    """A file of the site that holds it."""
    figure_kinds: tuple[str, ...] = ()
    """The kinds of figure that can show it, the best first."""


def log_file(model: str, engine: str, seed: int) -> str:
    """Return the path in the site of a reference log."""
    return f"logs/{model}/{engine}-{seed}.json"


def _group(results: Results, name: str) -> tuple[Json, Origin]:
    """Return the values under `model.name`, and their origin."""
    model = results.model
    anchor = f"origin-{results.name}-{name}"
    written = results.published.get(model.title, next(iter(results.published.values()), "manifest.json"))
    origin = partial(Origin, anchor, model.title, file=written, figure_kinds=("source", "whatif", "replayer"))
    if name == "params":
        return dict(model.params), origin("a parameter of the model", "a parameter of the model")
    if name == "model" and results.kind == "model file":
        values = _with_values(results.model_file.form, model.params)
        return values, origin("a setting of the model", "a setting of the model")
    if name == "closed_form":
        bottleneck = wording.listed(model.labels[station] for station in results.closed_form.bottleneck)
        values = results.closed_form.model_dump() | {"bottleneck": bottleneck, "constraint": bottleneck}
        detail, summary = "the traffic equations, solved for the model", "the model’s averages, with no run"
        return values, origin(detail, summary, figure_kinds=("capacity", "bench", "replayer"))
    if name == "band":
        runs = results.band.n
        detail = f"{runs} {results.band_engine.label} runs, seeds {FIRST_SEED} to {FIRST_SEED + runs - 1}"
        summary = f"{runs} runs of the model"
        return asdict(results.band), origin(detail, summary, file="manifest.json", figure_kinds=("bench",))
    if name not in (*ENGINES, *results.engines):
        groups = ["params", "model", "closed_form", "band"] if results.kind == "model file" else ["params"]
        hint = suggestion(name, [*groups, *results.engines])
        raise InputError(f"`{results.name}` has no `{name}`", kind="unknown_name", value=name, hint=hint)
    path = results.path(name)
    run = results.paths[path]
    log = run.logs[results.seed]
    values = log.stats.model_dump() | {"seed": str(log.header.get("seed", "none")), "sha256": log.sha256}
    values |= goal_values(log, model.goals)
    detail = {"script": "one run of the script", "log": "the log"}.get(name, f"one run on {run.engine.label}")
    seed = f", seed {log.header['seed']}" if "seed" in log.header else ""
    file = log_file(results.name, path, results.seed)
    return values, origin(detail + seed, detail, log.sha256, file=file, figure_kinds=("replayer", "bench"))


def _with_values(form: Json, params: Mapping[str, float]) -> Any:
    """Return a model by name and list position, with the values of its parameters and their expressions."""

    def value(number: Any) -> Any:
        try:
            return number if number == "unlimited" else plain_number(evaluate(tree_of(number), params))
        except Undefined:
            return None

    return _by_name(with_numbers(form, value))


def _by_name(form: Any) -> Any:
    if isinstance(form, dict):
        return {key: _by_name(inner) for key, inner in form.items()}
    if not isinstance(form, list):
        return form
    if all(isinstance(entry, dict) and "name" in entry for entry in form):
        return {entry["name"]: _by_name(entry.get("value", entry)) for entry in form}
    return {str(index): _by_name(entry) for index, entry in enumerate(form)}


def model_of(reference: str) -> str:
    """Return a reference's first word, which names a model or a figure."""
    return re.split(r"[.:]", reference)[0].strip()


def group_of(reference: str) -> str:
    """Return a reference's second word, such as `params` or an engine's name. It may be empty."""
    return [*reference.partition(":")[0].strip().split("."), ""][1]


def resolve(reference: str, results: Results) -> tuple[str, Origin]:
    """Return the text of a reference into a model's results, and its origin. Raises InputError."""
    group = group_of(reference)
    values, origin = _group(results, group)
    is_exact = group in ("params", "model")
    name = reference.strip().split(".", 2)[-1]
    if group == "params" and results.model.presentation.params.get(name, {}).get("unit") == "%":
        return results.model.presentation.param_value(name, values[name]), origin
    return text_of(
        reference, {results.name: {group: values}}, results.log.catalog.time_unit, is_exact
    ), origin


def source_of(reference: str, results: Results) -> str | None:
    """Return where the author took a parameter's value from, if the reference is to one that says."""
    name = reference.partition(":")[0].strip().split(".", 2)[-1]
    return (
        results.model.presentation.params.get(name, {}).get("source")
        if group_of(reference) == "params"
        else None
    )


def text_of(reference: str, values: Json, time_unit: str, exact: bool = False) -> str:
    """Return the text of a reference into `values`, whose keys may hold dots. Raises InputError."""
    path, _, spec = (part.strip() for part in reference.partition(":"))
    value: Any = values
    reached = ""
    rest = path
    while rest:
        if not isinstance(value, dict):
            raise InputError(
                f"`{reached}` is a value, and has no `{rest}`", kind="unknown_name", value=reached
            )
        key = max((key for key in value if f"{rest}.".startswith(f"{key}.")), key=len, default=None)
        if key is None:
            word = (
                rest.rpartition(".")[0]
                if "." in rest and any("." in key for key in value)
                else rest.split(".")[0]
            )
            raise InputError(
                f"`{reached}` has no `{word}`", kind="unknown_name", value=word, hint=suggestion(word, value)
            )
        value = value[key]
        reached = f"{reached}.{key}".lstrip(".")
        rest = rest[len(key) + 1 :]
    if isinstance(value, dict):
        raise InputError(
            f"`{reached}` holds several values", kind="bad_value", value=reached, hint=list_choices(value)
        )
    if value is None:
        raise InputError(
            f"`{reached}` has no value here: it is unbounded, or the runs could not measure it",
            kind="bad_value",
            value=reached,
        )
    if reached.endswith(".per") and isinstance(value, str):
        value = wording.per(value)
    if spec == "duration" and isinstance(value, int | float):
        return wording.readable_duration(value, time_unit)
    return _text(value, spec, exact)


def _text(value: Any, spec: str, exact: bool) -> str:
    if isinstance(value, bool):
        value = "yes" if value else "no"
    if not spec:
        if isinstance(value, str):
            return value
        return wording.exact(value) if exact else wording.rounded(value)
    try:
        if re.search(r"\d{3}", spec):
            raise ValueError
        return re.sub(r"^-", "−", format(value, spec))
    except ValueError:
        raise InputError(
            f"`{spec}` is not a format for {value!r}",
            kind="bad_value",
            value=spec,
            hint="try `.1f`, `,.0f`, `.0%` or `duration`",
        ) from None
