"""The file that a draft is about, as it will stand in a site's `models`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from simreel.engines import get_engine
from simreel.engines.script import Replicable, ScriptModel
from simreel.files import read_bytes
from simreel.log import Log, read_log
from simreel.model import Model, icons, load_model
from simreel.model.subject import Subject, default_label
from simreel.portable.errors import InputError
from simreel.portable.spec import Limits
from simreel.portable.trace.notebooks import is_script
from simreel.progress import Progress
from simreel.site.drafts.staff_params import with_staff_as_params
from simreel.site.scenery import usual_presentation
from simreel.tracing import script_at, sources_of, trace, unseeded_in

FIRST_SEED = 42


@dataclass(frozen=True)
class DraftSubject:
    """A model, a script or a log, with one run of it."""

    name: str
    title: str
    model: Subject
    log: Log
    files: dict[str, bytes]
    """By their paths in `models`."""
    replicable: Replicable | None = None

    @property
    def is_a_model_file(self) -> bool:
        """Whether it is neither a script nor a log."""
        return isinstance(self.model, Model)


def subject_in(path: Path, progress: Progress) -> DraftSubject:
    """Return what is in a file. Raises InputError if that is wrong, and RunError if it cannot be run."""
    name = (
        re.sub(r"^[^A-Za-z]+|_+$", "", re.sub(r"[^A-Za-z0-9_-]+", "_", path.name.partition(".")[0]))
        or "process"
    )
    title, suffix = default_label(path.name.partition(".")[0] or name), path.suffix.lower()
    if suffix == ".toml":
        return _model_file(path, name, title)
    if is_script(path.name):
        return _script(path, name, title)
    log = read_log(path) if suffix == ".json" else _imported(path, progress)
    model = Subject(name, log.catalog.default_labels, {}, presentation=usual_presentation(log))
    return DraftSubject(name, title, model, log, {f"{name}.json": log.text})


def _imported(path: Path, progress: Progress) -> Log:
    # polars takes a while to import.
    from simreel.log.importing import Choices, import_csv

    try:
        log, guesses, warnings = import_csv(path, Choices())
    except InputError as error:
        advice = "that is an option of `simreel import`, whose log `--from` also takes"
        raise InputError(
            [
                replace(each, hint=f"{each.hint}; {advice}") if "--" in str(each.hint) else each
                for each in error.problems
            ]
        ) from None
    for what, guess in guesses.items():
        progress.note(f"{what}: {guess}")
    for warning in warnings:
        progress.warn(warning)
    return log


def _script(path: Path, name: str, title: str) -> DraftSubject:
    script = script_at(path)
    [run] = trace(script, [None], {})
    if causes := unseeded_in(script, run):
        [again] = trace(script, [None], {})
        if again.log.text != run.log.text:
            raise InputError([cause.inside("a report needs a run that repeats") for cause in causes])
    files = {
        f"{name}{path.suffix.lower()}" if file == path.name else file: data
        for file, data in sources_of(script, run).items()
    }
    model = ScriptModel.of(script, run)
    return DraftSubject(name, title, model, run.log, files, model if model.is_function else None)


def _model_file(path: Path, name: str, title: str) -> DraftSubject:
    model = load_model(path)
    with model.placing_errors():
        log, _ = get_engine("rust").record(model.spec(FIRST_SEED), Limits())
    model = with_staff_as_params(model, log)
    files = {f"{name}.toml": model.document.text.encode()}
    for written in _files_named_in(model):
        inside = PurePosixPath(written.replace("\\", "/"))
        if inside.is_absolute() or ".." in inside.parts or ":" in written:
            hint = "keep it in the model's folder, so that the site can have a copy"
            raise InputError(
                f"`{written}` is outside the model's folder", kind="file", file=path, value=written, hint=hint
            )
        files[str(inside)] = read_bytes(path.parent / inside)
    return DraftSubject(name, model.presentation.title or title, model, log, files, model)


def _files_named_in(model: Model) -> Iterator[str]:
    shown = model.presentation
    yield from (file for file, _ in model.document.columns)
    yield from filter(None, [shown.background])
    yield from (
        icon for icon in (*shown.icons.values(), *shown.item_icons.values()) if icons.kind_of(icon) == "file"
    )
