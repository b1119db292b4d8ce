"""A deadlock in words."""

from collections.abc import Callable

from simreel._kernel.answer_types import Stats, StuckGroup
from simreel.portable import wording
from simreel.portable.errors import Problem

_MOST_GROUPS = 6


def deadlock_problems(
    run: Stats, label: Callable[[str], str] = "`{}`".format, lead: str = "deadlock"
) -> list[Problem]:
    """Return a warning that names who holds what, if a run ends with items that can never move again."""
    if not run.stuck:
        return []
    groups = run.stuck.groups
    sentences = [_sentence(group, label) for group in groups[:_MOST_GROUPS]]
    if rest := sum(group.count for group in groups[_MOST_GROUPS:]):
        sentences.append(f"{rest:,} more are stuck elsewhere.")
    message = (
        f"{lead}: {wording.counted(run.stuck.items, 'item')} can never move again. {' '.join(sentences)}"
    )
    return [Problem("deadlock", message, value=run.stuck.items)]


def _sentence(group: StuckGroup, label: Callable[[str], str]) -> str:
    is_one = group.count == 1
    others = "" if is_one else f" and {wording.counted(group.count - 1, 'other')}"
    ending = "s" if is_one else ""
    wants = wording.listed(map(label, group.wants))
    awaited = {
        "units": wants,
        "room": f"room at {wants}",
        "condition": "a condition that nothing can now make true",
        "batch": "a batch that nothing can now fill",
        "copies": "copies that are waiting at another join",
        "repair": f"a repair of {wants} that cannot begin",
    }[group.cause]
    holding = f"hold{ending} {wording.listed(map(label, group.holds))}, and " if group.holds else ""
    return f"Item {group.first_item}{others} {holding}wait{ending} at {label(group.at)} for {awaited}."
