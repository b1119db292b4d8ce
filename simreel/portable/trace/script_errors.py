"""Turning an exception of an author's script into problems at the author's own line."""

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import shorten

from simreel.portable.errors import Problem, RunError, SimreelError

_MOST_CAUSES = 100
_LONGEST_CAUSE = 100


def problems_of(error: BaseException, script: str, relative: Callable[[str], str | None]) -> list[Problem]:
    """Return the problems that an exception stands for, each placed at the last line of the author's.

    `relative` gives a file's path from the script's folder, or None if the file is not the author's. When no
    line of theirs led to the exception, the problems are placed in the file `script`.
    """
    if isinstance(error, SyntaxError):
        file = relative(error.filename or "") or script
        return [Problem("syntax", str(error.msg), file=file, line=error.lineno or 1)]
    file = script
    line = None
    for frame in _frames(error):
        if name := relative(frame.filename):
            file = name
            line = frame.lineno
    problems = error.problems if isinstance(error, SimreelError) else [_own_exception(error)]
    return [problem.in_file(file, line) for problem in problems]


@contextmanager
def as_simreels_own_work() -> Iterator[None]:
    """Raise RunError for any failure that is not expected of reading a journal, since no script is to blame.

    The tracer wrote the records, so an impossible event among them is such a failure too.
    """
    try:
        yield
    except Exception as error:
        if isinstance(error, SimreelError) and error.problems[0].kind != "impossible_event":
            raise
        frame = traceback.extract_tb(error.__traceback__)[-1]
        words = shorten(str(error), _LONGEST_CAUSE, placeholder="…")
        cause = f"{type(error).__name__} in its {Path(frame.filename).name}, line {frame.lineno}: {words}"
        message = f"the script ran to its end, but simreel failed to make a log of it ({cause})"
        hint = "this is a fault in simreel, so please report it with the script"
        raise RunError(message, kind="failed", value=type(error).__name__, hint=hint) from None


def _frames(error: BaseException) -> Iterator[traceback.FrameSummary]:
    """Yield the frames of an exception, and then those of its causes.

    SimPy raises a copy of a process's exception, so the author's line is in the cause.
    """
    for _ in range(_MOST_CAUSES):
        yield from traceback.extract_tb(error.__traceback__)
        if error.__cause__ is None:
            return
        error = error.__cause__


def _own_exception(error: BaseException) -> Problem:
    name = type(error).__name__
    may_install = isinstance(error, ModuleNotFoundError) and sys.platform != "emscripten"
    hint = "install it where simreel is installed" if may_install else None
    return Problem("script", f"{name}: {error}", value=name, hint=hint)
