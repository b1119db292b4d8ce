"""Limits on who may join a queue, as the Python engines follow them."""

from collections.abc import Callable, Mapping, Sequence

from simreel.portable.program import Move, Step


def follow_limits(
    wanted: Move, steps: Sequence[Step], visits: Mapping[int, int], has_room: Callable[[int], bool]
) -> Move:
    """Return the move that an item really makes, past visit limits and queues at which it balks.

    `visits` are the item's own, by place, and `has_room` takes the index of a step.
    """
    while (index := wanted.step) is not None:
        step = steps[index]
        if step.visit_limit and visits.get(wanted.place, 0) >= step.visit_limit.visits:
            wanted = step.visit_limit.instead
        elif step.balking and not has_room(index):
            wanted = step.balking
        else:
            break
    return wanted
