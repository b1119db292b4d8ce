"""From a model file to a checked model."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from simreel._kernel import KernelError
from simreel.model.checks import check
from simreel.model.goal_checks import read_goals
from simreel.model.header_form import header_form
from simreel.model.names import KINDS_OF_PLACE
from simreel.model.presentation import clock_start, places_in, presentation_of, remove_presentation
from simreel.model.program import program_json
from simreel.model.schema import ModelFile
from simreel.model.schema_values import as_routes, is_number
from simreel.model.subject import Subject, default_label
from simreel.model.table_validation import Key, shown
from simreel.model.toml_document import Document
from simreel.model.view_checks import check_view
from simreel.portable.errors import InputError, Problem, RunError, no_such
from simreel.portable.spec import Json, Spec, plain_number
from simreel.portable.trace.notebooks import is_script


@dataclass(frozen=True)
class Model(Subject):
    """A model file that has passed every check with these parameters."""

    form: Json = field(repr=False)
    """The model as a log's header holds it."""
    document: Document = field(repr=False, compare=False)

    def spec(self, seed: int = 0, actions: Iterable[Json] = ()) -> Spec:
        """Return what an engine needs for one run. Raises InputError for a seed that is out of range."""
        return Spec(self.form, self.params, seed, tuple(actions))

    def placed(self, problem: Problem) -> Problem:
        """Return a problem that is within one of its places with that place's file and line.

        The line is that of the key which is the problem's value, if the place has such a key.
        """
        for kind in KINDS_OF_PLACE:
            for index, place in enumerate(self.form.get(kind, [])):
                if (place["name"],) == problem.within[-1:]:
                    key: Key = (kind, index, *str(problem.value).split("."))
                    return replace(problem, file=self.document.name, line=self.document.line(key))
        return problem

    @contextmanager
    def placing_errors(self) -> Iterator[None]:
        """Give its file and line to a run's error that is within one of its places."""
        try:
            yield
        except RunError as error:
            raise RunError([self.placed(problem) for problem in error.problems]) from None

    def with_params(self, overrides: Mapping[str, float]) -> "Model":
        """Return the same model with some parameters changed. Raises InputError if it then fails a check."""
        return replace(_without_goals(self.document, {**self.params, **overrides}), goals=self.goals)


def load_model(path: str | os.PathLike[str], params: Mapping[str, float] | None = None) -> Model:
    """Return the model in a file. Raises InputError with every problem in it, each with its line."""
    if is_script(str(path)):
        hint = "`simreel trace` runs a script"
        raise InputError("this needs a model file", kind="unsupported", file=path, hint=hint)
    return checked_model(Document.read(Path(path)), params or {})


def checked_model(document: Document, overrides: Mapping[str, float]) -> Model:
    """Return the model in a document, with some parameters changed. Raises InputError."""
    model = _without_goals(document, overrides)
    check_view(document, model.form)
    return replace(model, goals=read_goals(document, (), model.spec().header(), model.labels))


def _without_goals(document: Document, overrides: Mapping[str, float]) -> Model:
    data = document.sound_part(ModelFile)
    start = clock_start(data["start"]) if data.get("start") else None
    remove_presentation(data)
    params = data.get("params", {})
    if params is not None:
        params = params | _checked_overrides(overrides, params, document.name)
    check(document, data, params, start)
    document.finish()
    places = [place for kind in KINDS_OF_PLACE for place in data.get(kind, [])]
    log_labels = {log["variable"]: log.get("label") for log in document.data.get("view", {}).get("log", ())}
    places += [{"name": name, "label": log_labels.get(name)} for name in data.get("variables", {})]
    written, path = {place["name"]: place for place in places_in(document.data)}, Path(document.name)
    model = Model(
        title=data.get("title") or Path(document.name).stem,
        labels={place["name"]: place.get("label") or default_label(place["name"]) for place in places},
        params=params,
        form=header_form(data, document.columns),
        document=document,
        presentation=presentation_of(document.data, written, path, path.parent),
    )
    for name in overrides:
        _check_choice(model, name)
    _check_compiles(model, data)
    return model


def _checked_overrides(overrides: Mapping[str, float], params: Json, file: str) -> dict[str, float]:
    for name, value in overrides.items():
        if name not in params:
            raise no_such("parameter", name, params, file=file)
        if not is_number(value):
            message = f"`{name}` must be set to a number, not {value!r}"
            raise InputError(message, kind="bad_value", file=file, value=value)
    return {name: plain_number(value) for name, value in overrides.items()}


def _check_choice(model: Model, name: str) -> None:
    choices, value = model.presentation.param_choices(name), model.params[name]
    if choices and value not in choices.values():
        message = f"`{name}` has no choice {shown(value)}"
        known = (
            shown(number) if word == shown(number) else f"{shown(number)} ({word})"
            for word, number in choices.items()
        )
        hint = f"set it to one of {', '.join(known)}, or add to its `choices`"
        raise InputError(message, kind="bad_value", file=model.document.name, value=value, hint=hint)


def _check_compiles(model: Model, data: Json) -> None:
    """Only the compiler knows the events that a model emits, and so whether two have one name."""
    try:
        program_json(model.spec())
    except KernelError as error:
        [problem] = error.problems
        hint = "rename one" if problem.kind == "event_clash" else None
        model.document.complain(_key_of(problem, data), problem.kind, problem.message, problem.value, hint)
        model.document.finish()


def _key_of(problem: Problem, data: Json) -> Key:
    """Return the last route that names the event at fault, or else the place that was being compiled."""
    named_routes: list[Key] = []
    reached: Key = ()
    for kind in ("source", "station", "resource"):
        for index, place in enumerate(data.get(kind, [])):
            if (place["name"],) == problem.within[-1:]:
                reached = (kind, index, "next")
            tables: dict[Key, Json] = {(kind, index): place}
            for part in ("by_source", "by_class"):
                tables |= {(kind, index, part, name): own for name, own in place.get(part, {}).items()}
            for key, table in tables.items():
                routes = as_routes(table.get("next", []))
                named_routes += [
                    (*key, "next", number)
                    for number, route in enumerate(routes)
                    if "event" in route and route["event"] == problem.value
                ]
    return named_routes[-1] if named_routes else reached
