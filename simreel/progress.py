"""How a long job says what it is doing."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


class Progress:
    """This one says nothing; the command line has one that draws on stderr."""

    def note(self, message: str) -> None:
        """Something that the user should read."""

    def track(self, items: Iterable[Item], what: str, total: int) -> Iterator[Item]:
        """Pass on `items`, of which there will be `total`."""
        yield from items
