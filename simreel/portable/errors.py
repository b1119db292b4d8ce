"""Errors and warnings, as data. docs/errors.md lists their kinds.

Code looks at a problem's fields, and never at its text. The command line prints them without a traceback.
"""

import difflib
import json
import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, Self, TypedDict, Unpack

Kind = Literal[
    "syntax",
    "missing",
    "unknown_key",
    "unknown_name",
    "bad_value",
    "conflict",
    "ambiguous",
    "event_clash",
    "impossible_event",
    "unsupported",
    "not_installed",
    "limit",
    "too_little_data",
    "stalled",
    "file",
    "would_overwrite",
    "private",
    "script",
    "mismatch",
    "failed",
    "overloaded",
    "deadlock",
    "unjoined",
    "unfinished",
    "unsettled",
    "short_runs",
    "imprecise",
    "unsure",
    "lost",
    "absent_station",
    "not_traced",
    "several_environments",
    "unseeded",
    "too_slow",
    "ties",
    "assumed",
    "downtime",
    "no_items",
    "no_waits",
    "frozen_clock",
    "unused_times",
    "missing_times",
    "skipped_rows",
    "similar_ids",
    "unclear",
    "disagrees",
    "unreliable",
]
AnyPath = str | os.PathLike[str]


class Details(TypedDict, total=False):
    """What may be said of a problem beside its kind and its message. `Problem` explains each."""

    file: AnyPath | None
    line: int | None
    within: str | None
    value: object
    hint: str | None


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong, or that a reader should be warned of."""

    kind: Kind
    message: str
    """The cause, for a person to read. Its wording may change from release to release."""
    file: str | None = None
    line: int | None = None
    within: tuple[str, ...] = ()
    """The rest of its place, from the outside in, such as `("header", "action 2")`."""
    value: str | int | float | None = None
    """The name or the number at fault. A list or a table is given as JSON text."""
    hint: str | None = None
    """What to do about it."""

    @classmethod
    def of(cls, kind: Kind, message: str, **details: Unpack[Details]) -> Self:
        """Return a problem whose fields are all plain JSON, whatever they were given as."""
        file, within, value = details.get("file"), details.get("within"), details.get("value")
        if isinstance(value, list | tuple | dict):
            value = json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
        is_plain = isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
        return cls(
            kind,
            message,
            file=None if file is None else str(file),
            line=details.get("line"),
            within=(within,) if within else (),
            value=value if is_plain or value is None else str(value),  # type: ignore[arg-type]
            hint=details.get("hint"),
        )

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        """Return the problem that `to_json` was called on."""
        problem = cls(**fields)
        return replace(problem, within=tuple(problem.within))

    def to_json(self) -> dict[str, Any]:
        """Return its fields as a dictionary."""
        return asdict(self) | {"within": list(self.within)}

    @property
    def place(self) -> tuple[str, ...]:
        """Its whole place, from the outside in, starting with `file:line`."""
        if self.file is None:
            return self.within
        return (self.file if self.line is None else f"{self.file}:{self.line}", *self.within)

    def in_file(self, file: AnyPath, line: int | None = None) -> Self:
        """Return the same problem as seen from a file. The place that it had goes inside that."""
        return replace(self, file=str(file), line=line, within=self.place)

    def at_line(self, line: int) -> Self:
        """Return the same problem on a line of a file that is yet to be named, unless it has such a line."""
        if self.file is None and self.line is not None:
            return self
        return replace(self, file=None, line=line, within=self.place)

    def inside(self, place: str) -> Self:
        """Return the same problem, placed inside something larger."""
        return replace(self, file=None, line=None, within=(place, *self.place))

    def __str__(self) -> str:
        text = ": ".join([*self.place, self.message])
        return f"{text}; {self.hint}" if self.hint else text


class SimreelError(Exception):
    """The base of every expected failure."""

    exit_code = 2
    problems: tuple[Problem, ...]
    """All that is wrong. There is at least one."""

    def __init__(
        self, cause: str | Sequence[Problem] = "", *, kind: Kind = "failed", **details: Unpack[Details]
    ) -> None:
        """`cause` is the message of one problem, or else several whole ones."""
        self.problems = (Problem.of(kind, cause, **details),) if isinstance(cause, str) else tuple(cause)
        super().__init__("\n".join(map(str, self.problems)))

    def __reduce__(self) -> tuple[Any, ...]:
        """It keeps its problems when it comes back from another process."""
        return type(self), (self.problems,)

    def in_file(self, file: AnyPath, line: int | None = None) -> Self:
        """Return the same error, with each problem as seen from a file."""
        return type(self)([problem.in_file(file, line) for problem in self.problems])

    def inside(self, place: str) -> Self:
        """Return the same error, with each problem placed inside something larger."""
        return type(self)([problem.inside(place) for problem in self.problems])


class InputError(SimreelError):
    """A file or an argument is wrong."""


class RunError(SimreelError):
    """An engine could not finish a run."""


class CheckFailed(SimreelError):
    """The input was understood, and what it claims is not so."""

    exit_code = 1


def too_many_events(most: int) -> RunError:
    """Return the error for a run that has passed its limit, in the kernel's words."""
    return RunError(f"the run passed the limit of {most} events", kind="limit", value=most)


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """Return the choice that was probably meant by a misspelt word, if any is near enough."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    return by_lower_case[matches[0]] if matches else None


def list_choices(choices: Iterable[str]) -> str:
    """Return a hint that lists what there is to choose from."""
    quoted = [f"`{choice}`" for choice in dict.fromkeys(choices)]
    if not quoted:
        return "there are none"
    return f"choose from {', '.join(quoted[:16])}{', …' if len(quoted) > 16 else ''}"


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Return the hint for an unknown word: the nearest choice, or else all of them."""
    choices = list(choices)
    meant = nearest(word, choices)
    return f"did you mean `{meant}`?" if meant else list_choices(choices)


def no_such(what: str, name: str, choices: Iterable[str], **place: Unpack[Details]) -> InputError:
    """Return the error for a name that is not among the choices."""
    details: Details = {**place, "value": name, "hint": suggestion(name, choices)}
    return InputError(f"there is no {what} `{name}`", kind="unknown_name", **details)
