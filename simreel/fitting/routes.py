"""How often cases go from each place to each other."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from simreel.fitting.history import Case, History, Visit
from simreel.fitting.parallel import Block, Branch, Step, set_ready_times, steps_of

_RARE_AMONG_CASES = 0.005
_RARE_AT_ITS_PLACE = 0.02


class Node(NamedTuple):
    """A place in the process. The key of a `fork` is its `branch` nodes, and that of a `join` its `Fork`."""

    kind: Literal["source", "station", "exit", "fork", "branch", "join"]
    key: Hashable


class Routes:
    """The moves in a history. Making it also sets the time at which each visit was ready."""

    def __init__(self, history: History, process: Branch, balking: Iterable[str]) -> None:
        """A case that found one of the `balking` stations full counts as having gone there."""
        self.counts = defaultdict[Node, Counter[Node]](Counter)
        self.after_giving_up = defaultdict[Node, Counter[Node]](Counter)
        self.origins: dict[Visit, Node] = {}
        """The place from which each visit's case came."""
        self.last_waits = defaultdict[Node, list[tuple[Node, float, float]]](list)
        """For each exit, where each case came from, when it had finished, and how much later it left."""
        self._balking = set(balking)
        for case in history.cases:
            self._add_case(case, steps_of(case.visits, process))

    def _add_case(self, case: Case, steps: list[Step]) -> None:
        finished_at = set_ready_times(steps, case.arrival)
        origin = None if case.was_under_way else Node("source", case.source)
        self.counts.setdefault(Node("source", case.source), Counter())
        if case.departure is None:
            # There is no knowing yet which branches the last fork will have.
            self._follow(steps[:-1] if steps and isinstance(steps[-1], Block) else steps, origin, None)
        elif case.balked_at in self._balking:
            self._follow(steps, origin, Node("station", case.balked_at))
        elif last := self._follow(steps, origin, Node("exit", case.exit)):
            wait = max(0, case.departure - finished_at)
            self.last_waits[Node("exit", case.exit)].append((last, min(finished_at, case.departure), wait))

    def _follow(self, steps: Sequence[Step], origin: Node | None, end: Node | None) -> Node | None:
        """Count the moves through some steps, and return the last place before the end."""
        counts = self.counts
        for step in steps:
            if isinstance(step, Visit):
                if origin:
                    counts[origin][Node("station", step.station)] += 1
                    self.origins[step] = origin
                origin = Node("station", step.station)
                counts = self.after_giving_up if step.was_given_up else self.counts
                continue
            branches = tuple(Node("branch", branch) for branch in step.parts)
            if origin:
                counts[origin][Node("fork", branches) if branches[1:] else branches[0]] += 1
            origin, counts = Node("join", step.fork), self.counts
            for branch, part in zip(branches, step.parts.values(), strict=True):
                self._follow(part, branch, origin)
        if origin and end:
            counts[origin][end] += 1
        return origin if counts is self.counts else None

    def onward(self, node: Node) -> list[Node]:
        """Return the places that a node leads to, the most usual first."""
        if isinstance(node.key, tuple):
            return list(node.key)
        gave_up = self.after_giving_up.get(node, Counter()).most_common(1)
        return [target for target, _ in [*self.counts.get(node, Counter()).most_common(), *gave_up]]

    def reachable(self, sources: Iterable[Node]) -> list[Node]:
        """Return the places that some sources lead to, roughly in the order in which cases meet them."""
        # This is the reverse of the order in which a depth-first search leaves them.
        seen: set[Node] = set()

        def search(node: Node) -> Iterator[Node]:
            if node not in seen:
                seen.add(node)
                for target in reversed(self.onward(node)):
                    yield from search(target)
                yield node

        return [node for source in reversed(list(sources)) for node in search(source)][::-1]

    def drop_rare(self, cases: int, usual_exit: Node) -> int:
        """Drop the rare routes that no place needs as its way in or out, and return how many took them."""
        everything = {origin: Counter(targets) for origin, targets in self.counts.items()}
        busiest_way_in = Counter[Node]()
        for targets in everything.values():
            busiest_way_in |= targets
        for origin, targets in everything.items():
            least = min(_RARE_AMONG_CASES * cases, _RARE_AT_ITS_PLACE * targets.total())
            for target, count in targets.most_common()[1:]:
                if count < least and (target.kind != "station" or count < busiest_way_in[target]):
                    del self.counts[origin][target]
        for node in self._dead_ends():
            self.counts[node] = Counter(everything.get(node, ()))
        for node in self._dead_ends():
            if node.kind == "station" or not self.counts[node]:
                self.counts[node][usual_exit] += 1
        return sum((targets - self.counts[origin]).total() for origin, targets in everything.items())

    def _dead_ends(self) -> list[Node]:
        targets = (
            target for counts in [*self.counts.values(), *self.after_giving_up.values()] for target in counts
        )
        nodes = dict.fromkeys([*self.counts, *targets])
        leaving = {node for node in nodes if node.kind == "exit"}
        while True:
            more = {
                node
                for node in nodes.keys() - leaving
                if leaving.intersection(
                    node.key if isinstance(node.key, tuple) else self.counts.get(node, ())
                )
            }
            if not more:
                return [node for node in nodes if node not in leaving and node.kind != "fork"]
            leaving |= more
