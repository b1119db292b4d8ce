"""How a long job says what it is doing."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from simreel.portable.errors import Problem

Item = TypeVar("Item")


class Progress:
    """This one says nothing; the command line has one that draws on stderr."""

    def note(self, message: str) -> None:
        """Tell the user of something that was done or decided."""

    def warn(self, problem: Problem) -> None:
        """Tell the user of a problem that does not stop the job."""
        self.note(str(problem))

    def track(self, items: Iterable[Item], what: str, total: int) -> Iterator[Item]:
        """Yield each of `items`, of which there will be `total`."""
        yield from items
