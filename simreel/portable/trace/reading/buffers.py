"""What a buffer holds as a journal is read, and where its things go from there."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping

from simreel.portable.errors import Problem
from simreel.portable.trace.journal import Actor, Facility
from simreel.portable.trace.reading.moves import Item
from simreel.portable.trace.recorder import Recorder
from simreel.portable.trace.records_to_events import Action
from simreel.portable.wording import listed

_SCRAP_HINT = (
    "if that is scrap, count the output by its own exit;"
    " the last worker’s scrap shows only if it puts each finished thing in a `Store`"
)


class Buffer:
    """What a buffer holds, and who takes from it. A waiting place is one with no workers."""

    __slots__ = ("contents", "endings", "passes_to", "workers")

    def __init__(self, workers: set[Actor] | None) -> None:
        self.workers = workers
        self.contents: dict[int, Item | deque[Item]] = {}
        """Its items, by the identity of their things. Several may share one."""
        self.passes_to: set[Facility | None] = set()
        """The buffers that its workers put their things in. None stands for a process that they start."""
        self.endings = defaultdict[Facility | None, Action](lambda: Action("exit", None))
        """How items leave from here, by the store that they end in, if any. Only hindsight names an exit."""


def name_early_exits(log: Recorder, labels: Mapping[Facility, str]) -> Iterator[Problem]:
    """Give exits of their own to a buffer whose items do not all go one way, and yield warnings of them."""
    names_by_kind = defaultdict[str, dict[str, None]](dict)
    for facility, label in labels.items():
        buffer: Buffer | None = facility.buffer
        if not (buffer and buffer.workers and buffer.endings):
            continue
        if len(buffer.endings) > 1 or _leads_to_another_end(facility):
            for store, ending in buffer.endings.items():
                name = f"into {labels[store]}" if store else f"left after {label}"
                ending.place = log.place("exit", name)
                names_by_kind[min(worker.kind for worker in buffer.workers)][f"`{name}`"] = None
    for kind, names in names_by_kind.items():
        message = (
            f"`{kind}` does not pass every thing on alike, and what leaves by {listed(names)} counts as"
            " completed, and in the time in the system"
        )
        yield Problem("not_traced", message, value=kind, hint=_SCRAP_HINT)


def _leads_to_another_end(start: Facility) -> bool:
    """Return whether what is passed on from a buffer may leave elsewhere. What goes for rework comes back."""
    seen: set[Facility | None] = {start}
    pending = [start]
    while pending:
        for target in pending.pop().buffer.passes_to - seen:
            if target is None or target.buffer.endings or not target.buffer.passes_to:
                return True
            seen.add(target)
            pending.append(target)
    return False
