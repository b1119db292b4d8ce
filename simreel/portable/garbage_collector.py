"""Sparing Python's memory and its cycle collector, in jobs with millions of small objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import repeat, starmap
from typing import TypeVar

_Member = TypeVar("_Member")


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause it for a job that keeps millions of small objects, which it would keep going through."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def collector_slowed() -> Iterator[None]:
    """Let it look at each new object about once, for a job that keeps millions but may also make garbage.

    It does that soon, while the object is still in the processor's cache.
    """
    thresholds = gc.get_threshold()
    gc.set_threshold(700, 30_000, 10)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def emptying(members: list[_Member]) -> Iterator[_Member]:
    """Return a list's members in order.

    Each is taken out as it comes, so that its memory can be used again.
    """
    members.reverse()
    return starmap(members.pop, repeat((), len(members)))
