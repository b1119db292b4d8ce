"""Checks on where items can go, once every name is known."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from simreel.model.names import ItemType
from simreel.portable.errors import Problem

Ends = set[str | None]
"""Where some ways lead. None is a way that could not be read."""
Ways = Mapping[str, Ends]


def reachable(starts: Iterable[str | None], ways: Ways) -> Ends:
    """Return some places, and all that can be reached from them."""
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
    """The ways between places."""

    entries: dict[ItemType, Ends] = field(default_factory=dict)
    """Where each type of item goes from its source."""
    routes: dict[ItemType, dict[str, Ends]] = field(default_factory=lambda: defaultdict(dict))
    """For each type of item, where each station's routes lead."""
    not_given: dict[tuple[str, ItemType], str] = field(default_factory=dict)
    """The key that a station lacks for a type of item, by the two."""
    turned_away: dict[str, Ends] = field(default_factory=lambda: defaultdict(set))
    """Where each station sends an item that it does not admit."""
    reneging: dict[str, Ends] = field(default_factory=lambda: defaultdict(set))
    """Where each station sends an item that reneges."""
    forks: list[tuple[str, list[str | None]]] = field(default_factory=list)
    """The place and the branches of each fork."""
    joins: list[str] = field(default_factory=list)
    blocking: set[str] = field(default_factory=set)
    """The stations that have a queue limit and nowhere to send the overflow."""
    closed_sources: set[str] = field(default_factory=set)
    """Those whose items need no way out."""
    written: dict[str, Ends] = field(default_factory=lambda: defaultdict(set))
    """Where any of each place's routes lead, whether or not an item can take them."""

    @property
    def is_whole(self) -> bool:
        """Whether every way could be read."""
        return not any(None in ends for ends in self.all_ways().values())

    def all_ways(self) -> dict[str, Ends]:
        """Return where any item could go from each place."""
        return {
            name: ends | self.turned_away[name] | self.reneging[name] for name, ends in self.written.items()
        }

    def problems(self) -> Iterator[tuple[str, str, Problem]]:
        """Yield each problem, after the station and the key that it is about."""
        for name in sorted(self._dead_ends()):
            hint = "add a route from it that leads to an exit"
            yield name, "next", Problem("missing", f"there is no way out of `{name}`", hint=hint)
        for name, ends in list(self.turned_away.items()):
            if name in reachable(ends, self.turned_away):
                message = f"items that `{name}` turns away can be sent back to it"
                yield name, "when_full", Problem("conflict", message, hint="send them to an exit")
        from_queues = [end for ends in (*self.entries.values(), *self.reneging.values()) for end in ends]
        copies = [*self.joins, *(end for _, branches in self.forks for end in branches)]
        for who, arriving in (("an item from a source or another queue", from_queues), ("a copy", copies)):
            for name in sorted(self.blocking & reachable(arriving, self.turned_away)):
                message = f"`{name}` needs `when_full`: {who} has no server to wait on"
                yield name, "queue_limit", Problem("missing", message, value="when_full")
        yield from self._missing_work()
        yield from self._idle_joins()

    def _ways_of(self, item_type: ItemType) -> dict[str, Ends]:
        routes = self.routes[item_type]
        return {name: ends | self.turned_away[name] | self.reneging[name] for name, ends in routes.items()}

    def _dead_ends(self) -> set[str]:
        """Return the stations that no item can leave, or that some type of item reaches and cannot leave."""
        trapped: list[set[str]] = []
        reached: set[str] = set()
        for item_type in list(self.routes):
            ways = self._ways_of(item_type)
            stuck = set() if item_type.source in self.closed_sources else set(ways)
            while free := {name for name in stuck if not ways[name] <= stuck}:
                stuck -= free
            trapped.append(stuck)
            reached |= stuck & reachable(self.entries.get(item_type, ()), ways)
        return reached | (set.intersection(*trapped) if trapped else set())

    def _missing_work(self) -> Iterator[tuple[str, str, Problem]]:
        reached: dict[ItemType, Ends] = {}
        for (station, item_type), key in self.not_given.items():
            if item_type not in reached:
                reached[item_type] = reachable(self.entries.get(item_type, ()), self._ways_of(item_type))
            if station in reached[item_type]:
                name = item_type.class_name or item_type.source
                own_key = f"by_{'class' if item_type.class_name else 'source'}.{name}.{key}"
                message = f"`{name}` items can come to `{station}`, which has no `{key}` for them"
                yield (
                    station,
                    "name",
                    Problem("missing", message, value=key, hint=f"add `{key}` or `{own_key}`"),
                )

    def _idle_joins(self) -> Iterator[tuple[str, str, Problem]]:
        if not (self.joins and self.is_whole):
            return
        most_branches = dict.fromkeys(self.joins, 0)
        all_ways = self.all_ways()
        for origin, branches in self.forks:
            ways: Ways = all_ways | {origin: set()}
            reached = [reachable([branch], ways) for branch in branches]
            for join, most in most_branches.items():
                most_branches[join] = max(most, sum(join in ends for ends in reached))
        for join, most in most_branches.items():
            if most < 2:
                cause = "only one branch of a fork leads" if most else "no fork leads"
                hint = 'make copies before it with `next = { fork = ["a", "b"] }`' if not self.forks else None
                message = f"{cause} to `{join}`, so it has nothing to join"
                yield join, "join", Problem("missing", message, value="fork", hint=hint)
