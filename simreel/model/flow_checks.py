"""Checks on where items can go, once every name is known."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from simreel.portable.errors import Problem

Ways = Mapping[str, set[str | None]]


def _reachable(starts: Iterable[str | None], ways: Ways) -> set[str | None]:
    seen = set()
    pending = list(starts)
    while pending:
        place = pending.pop()
        if place not in seen:
            seen.add(place)
            pending += ways.get(place or "", ())
    return seen


@dataclass
class Flow:
    """The ways between places. In the sets of destinations, None is a way that could not be read."""

    entries: dict[str, set[str | None]] = field(default_factory=dict)
    """Where each source's routes lead."""
    routes: dict[str, dict[str, set[str | None]]] = field(default_factory=lambda: defaultdict(dict))
    """For the items of each source, where each station's routes lead."""
    turned_away: dict[str, set[str | None]] = field(default_factory=lambda: defaultdict(set))
    """Where each station sends an item that it does not admit."""
    reneging: dict[str, set[str | None]] = field(default_factory=lambda: defaultdict(set))
    """Where each station sends an item that reneges."""
    blocking: set[str] = field(default_factory=set)
    """The stations that have a queue limit and nowhere to send the overflow."""

    def problems(self) -> Iterator[tuple[str, str, Problem]]:
        """Yield each problem, after the station and the key that it is about."""
        for name in sorted(self._dead_ends()):
            hint = "add a route from it that leads to an exit"
            yield name, "next", Problem("missing", f"there is no way out of `{name}`", hint=hint)
        for name, ends in list(self.turned_away.items()):
            if name in _reachable(ends, self.turned_away):
                message = f"items that `{name}` turns away can be sent back to it"
                yield name, "when_full", Problem("conflict", message, hint="send them to an exit")
        cannot_wait = (end for ends in (*self.entries.values(), *self.reneging.values()) for end in ends)
        for name in sorted(self.blocking & _reachable(cannot_wait, self.turned_away)):
            why = "an item from a source or another queue has no server to wait on"
            yield (
                name,
                "queue_limit",
                Problem("missing", f"`{name}` needs `when_full`: {why}", value="when_full"),
            )

    def _dead_ends(self) -> set[str]:
        """Return the stations that no item can leave, or that some source's items reach and cannot leave."""
        trapped: list[set[str]] = []
        reached: set[str] = set()
        for source, routes in self.routes.items():
            ways = {
                name: ends | self.turned_away[name] | self.reneging[name] for name, ends in routes.items()
            }
            stuck = set(ways)
            while free := {name for name in stuck if not ways[name] <= stuck}:
                stuck -= free
            trapped.append(stuck)
            reached |= stuck & _reachable(self.entries.get(source, ()), ways)
        return reached | (set.intersection(*trapped) if trapped else set())
