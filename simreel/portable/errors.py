"""The failures that we expect. The command line prints them without a traceback."""

import difflib
from collections.abc import Iterable


class SimreelError(Exception):
    """The base of every expected failure."""

    exit_code = 2


class InputError(SimreelError):
    """A file or an argument is wrong."""


class RunError(SimreelError):
    """An engine could not finish a run."""


class CheckFailed(SimreelError):
    """The input was understood, and what it claims is not so."""

    exit_code = 1


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown `word`: the nearest choice, or else all of them."""
    by_case = {choice.lower(): choice for choice in choices}
    if near := difflib.get_close_matches(word.lower(), by_case, n=1):
        return f"; did you mean `{by_case[near[0]]}`?"
    listed = [f"`{choice}`" for choice in by_case.values()]
    if not listed:
        return "; there are none"
    return f"; choose from {', '.join(listed[:16])}{', …' if len(listed) > 16 else ''}"
