"""Numbers in the prose: `{{ model.path.to.value:format }}`, each bound to the run that it came from."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from simreel.engines import ENGINES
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
    sha256: str | None = None
    file: str | None = None
    """A file of the site that holds it."""


def log_file(model: str, engine: str, seed: int) -> str:
    """Return the path in the site of a reference log."""
    return f"logs/{model}/{engine}-{seed}.json"


def model_file(model: str) -> str:
    """Return the path in the site of a model file."""
    return f"models/{model}.toml"


def _group(results: Results, name: str) -> tuple[Json, Origin]:
    """Return the values under `model.name`, and their origin."""
    model = results.model
    anchor = f"origin-{results.name}-{name}"
    written = results.published.get(model.title, next(iter(results.published.values()), "manifest.json"))
    if name == "params":
        return dict(model.params), Origin(anchor, model.title, "a parameter of the model", file=written)
    if name == "model" and results.kind == "model file":
        values = _with_values(results.model_file.form, model.params)
        return values, Origin(anchor, model.title, "a setting of the model", file=written)
    if name == "closed_form":
        bottleneck = wording.listed(model.labels[station] for station in results.closed_form.bottleneck)
        values = results.closed_form.model_dump() | {"bottleneck": bottleneck, "constraint": bottleneck}
        return values, Origin(
            anchor, model.title, "the traffic equations, solved for the model", file=written
        )
    if name == "band":
        runs = results.band.n
        detail = f"{runs} {results.band_engine.label} runs, seeds {FIRST_SEED} to {FIRST_SEED + runs - 1}"
        return asdict(results.band), Origin(anchor, model.title, detail, file="manifest.json")
    if name not in (*ENGINES, *results.engines):
        groups = ["params", "model", "closed_form", "band"] if results.kind == "model file" else ["params"]
        hint = suggestion(name, [*groups, *results.engines])
        raise InputError(f"`{results.name}` has no `{name}`", kind="unknown_name", value=name, hint=hint)
    path = results.path(name)
    run = results.paths[path]
    log = run.logs[results.seed]
    values = log.stats.model_dump() | {"seed": str(log.header.get("seed", "none")), "sha256": log.sha256}
    detail = {"script": "one run of the script", "log": "the log"}.get(name, f"one run on {run.engine.label}")
    detail += f", seed {log.header['seed']}" if "seed" in log.header else ""
    return values, Origin(anchor, model.title, detail, log.sha256, log_file(results.name, path, results.seed))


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
    return text_of(reference, {results.name: {group: values}}, exact=group in ("params", "model")), origin


def text_of(reference: str, values: Json, exact: bool = False) -> str:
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
            hint="try `.1f`, `,.0f` or `.0%`",
        ) from None
