"""Warnings in a reader's words.

They are first worded for an author, and that text is part of a published report's address.
"""

from simreel.model.subject import Subject
from simreel.portable.errors import Problem

_PHRASES = {
    "at the horizon": "when the run ends",
    "depend on the horizon": "depend on how long the run is",
    "grow with the horizon": "grow as the run goes on",
    "For the long run, lengthen the horizon.": "A longer run may give others.",
}


def caution(problem: Problem, model: Subject) -> str:
    """Return a warning as a page shows it."""
    message = problem.message
    if problem.kind == "unfinished" and isinstance(problem.value, float) and problem.value >= 2:
        message = f"About {problem.value:,.0f} {message.partition(' ')[2]}"
    phrases = _PHRASES | {"number of items": f"number of {model.presentation.item.many}"}
    for authors, readers in phrases.items():
        message = message.replace(authors, readers)
    return message
