"""Numbers in the prose: `{{ model.path.to.value:format }}`, each bound to the run that it came from."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from simreel.engines import ENGINES
from simreel.portable import wording
from simreel.portable.errors import InputError, suggest
from simreel.portable.plan import DETOURS
from simreel.portable.spec import Json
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
    return f"logs/{model}/{engine}-{seed}.json"


def model_file(model: str) -> str:
    return f"models/{model}.toml"


def _group(results: Results, name: str) -> tuple[Json, Origin]:
    """The values under `model.name`, and their origin."""
    model, anchor = results.model, f"origin-{results.name}-{name}"
    written = results.published.get(model.title, next(iter(results.published.values()), "manifest.json"))
    if name == "params":
        return dict(model.params), Origin(anchor, model.title, "a parameter of the model", file=written)
    if name == "model" and results.kind == "model file":
        return _with_values(model.form, model.params), Origin(
            anchor, model.title, "a setting of the model", file=written
        )
    if name == "closed_form":
        values = results.closed_form.model_dump()
        values["constraint"] = wording.listed(model.labels[it] for it in values["constraint"])
        return values, Origin(
            anchor, model.title, "the traffic equations, solved for the model", file=written
        )
    if name == "band":
        detail = f"{results.band.n} SimPy runs, seeds {FIRST_SEED} to {FIRST_SEED + results.band.n - 1}"
        return asdict(results.band), Origin(anchor, model.title, detail, file="manifest.json")
    if name not in (*ENGINES, *results.engines):
        choices = ["params", *["model", "closed_form", "band"] * bool(results.throughputs), *results.engines]
        raise InputError(f"`{results.name}` has no `{name}`{suggest(name, choices)}")
    path = results.path(name)
    run = results.paths[path]
    log = run.logs[results.seed]
    values = log.stats.model_dump() | {"seed": str(log.header.get("seed", "none")), "sha256": log.sha256}
    detail = {"script": "one run of the script", "log": "the log"}.get(name, f"one run on {run.engine.label}")
    detail += f", seed {log.header['seed']}" if "seed" in log.header else ""
    return values, Origin(anchor, model.title, detail, log.sha256, log_file(results.name, path, results.seed))


def _with_values(form: Any, params: Mapping[str, float], key: str = "") -> Any:
    """A model by place name and list position, with the values of its parameters."""
    if isinstance(form, list):
        form = {
            it["name"] if key in ("source", "station", "exit") else str(n): it for n, it in enumerate(form)
        }
    if isinstance(form, dict):
        return {name: _with_values(it, params, name) for name, it in form.items()}
    names = ("name", "to", "event", "time_unit", "streams", *DETOURS)
    return form if key in names else params.get(form, form)


def model_of(reference: str) -> str:
    return re.split(r"[.:]", reference)[0].strip()


def resolve(reference: str, results: Results) -> tuple[str, Origin]:
    """The text of a reference into a model's results, and where it comes from."""
    group = [*reference.partition(":")[0].strip().split("."), ""][1]
    values, origin = _group(results, group)
    return text_of(reference, {results.name: {group: values}}, exact=group in ("params", "model")), origin


def text_of(reference: str, values: Json, exact: bool = False) -> str:
    """Follow a reference down through `values`, whose keys may themselves hold dots."""
    path, _, spec = (part.strip() for part in reference.partition(":"))
    value: Any = values
    reached, rest = "", path
    while rest:
        if not isinstance(value, dict):
            raise InputError(f"`{reached}` is a value, and has no `{rest}`")
        key = max((key for key in value if f"{rest}.".startswith(f"{key}.")), key=len, default=None)
        if key is None:
            word = (
                rest.rpartition(".")[0]
                if "." in rest and any("." in key for key in value)
                else rest.split(".")[0]
            )
            raise InputError(f"`{reached}` has no `{word}`{suggest(word, value)}")
        value, reached, rest = value[key], f"{reached}.{key}".lstrip("."), rest[len(key) + 1 :]
    if isinstance(value, dict):
        raise InputError(f"`{reached}` holds several values{suggest('', value)}")
    if value is None:
        raise InputError(f"`{reached}` has no value here: it is unbounded, or the runs could not measure it")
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
        raise InputError(f"`{spec}` is not a format for {value!r}; try `.1f`, `,.0f` or `.0%`") from None
