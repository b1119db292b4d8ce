"""From a log of what happened to a model of what would. docs/fitting.md gives the method."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from simreel.files import replacing
from simreel.fitting.comparison import validate
from simreel.fitting.doubts import changing_demand, doubts, misfit
from simreel.fitting.file_ends import sound_end
from simreel.fitting.history import History, history_of
from simreel.fitting.learning import learn
from simreel.fitting.toml_text import comment
from simreel.fitting.validation import Validation
from simreel.log import Log
from simreel.log.suspicions import sentence
from simreel.model import Model
from simreel.model.loading import checked_model
from simreel.model.subject import default_label
from simreel.model.toml_document import Document
from simreel.model.warnings import model_warnings
from simreel.portable import wording
from simreel.portable.errors import InputError, Problem
from simreel.portable.garbage_collector import collector_paused
from simreel.portable.spec import Json
from simreel.progress import Progress

__all__ = ["HOLD_OUT", "Fit", "Validation", "fit", "validate"]

HOLD_OUT = 0.2


@dataclass(frozen=True)
class Fit:
    """A model that was fitted to a log, and how far to trust it."""

    text: str
    """The model's file."""
    model: Model
    validation: Validation
    problems: list[Problem]
    """Its warnings, and what was `assumed`."""

    @property
    def is_trusted(self) -> bool:
        """Whether it passed its test, and nothing else speaks against it."""
        return _is_trusted(self.problems)

    @property
    def pools(self) -> dict[str, float]:
        """The size of each pool, by the name of its parameter."""
        return {name: size for name, size in self.model.params.items() if name != "demand"}

    def to_json(self) -> Json:
        """Return what `simreel fit --json` prints."""
        return {
            "model": self.text,
            "params": dict(self.model.params),
            "is_trusted": self.is_trusted,
            "validation": self.validation.model_dump(mode="json"),
            "problems": [problem.to_json() for problem in self.problems],
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file. Raises InputError if that cannot be written."""
        with replacing(Path(path)) as file:
            file.write(self.text.encode())


def _is_trusted(problems: list[Problem]) -> bool:
    return not any(problem.kind in ("disagrees", "unreliable", "overloaded") for problem in problems)


@collector_paused()
def fit(log: Log, progress: Progress, hold_out: float = HOLD_OUT, title: str | None = None) -> Fit:
    """Return a model of a log, tested on the share of its time that is held out at the end.

    Raises InputError if the log has too little, or is of a process that no fit can express.
    """
    if not 0 <= hold_out <= 0.5:
        raise InputError(
            f"the share held out must be from 0 to 0.5, not {hold_out}", kind="bad_value", value=hold_out
        )
    whole = history_of(log)
    title = title or default_label(Path(log.name).name.partition(".")[0] or "Process")
    found, text, notes = learn(log, whole, hold_out, title)
    model = _checked(text.lines())
    validation = validate(model, log, progress, history=whole)
    needs_another = hold_out and validation.ok
    on_the_whole = validate(model, log, progress, whole=True, history=whole) if needs_another else validation
    end = sound_end(whole)
    problems = [
        *(misfit(on_the_whole) if validation.ok else [Problem("disagrees", validation.verdict)]),
        *(Problem(each.kind, each.message, value=each.value) for each in model_warnings(model)),
        *changing_demand(whole, end, end * (1 - hold_out)),
        *doubts(log, found, text),
        *validation.problems,
        *(Problem("assumed", note) for note in notes),
    ]
    model = _checked([*_opening(found.history, validation, problems), *text.lines(_is_trusted(problems))])
    return Fit(model.document.text, model, validation, problems)


def _checked(lines: Iterable[str]) -> Model:
    return checked_model(Document("the fitted model", "".join(f"{line}\n" for line in lines)), {})


def _opening(past: History, validation: Validation, problems: list[Problem]) -> Iterator[str]:
    length = wording.readable_duration(past.end, past.time_unit)
    yield from comment(f"Fitted by `simreel fit` to {len(past.cases):,} cases in {length}.")
    if not _is_trusted(problems):
        yield "# DO NOT RELY ON THIS MODEL until the doubts below are settled."
    yield from comment(validation.verdict) if validation.ok else ()
    for problem in problems:
        yield "#"
        yield from comment(sentence(problem))
    yield ""
