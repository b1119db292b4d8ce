"""The places of a fitted model, with their names and the routes between them.

Beside the log's own stations there are delays, and junctions where a branch or a join has a choice of ways.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from math import floor
from typing import NamedTuple

from simreel.fitting.findings import Findings
from simreel.fitting.keeping import release_of
from simreel.fitting.routes import Node
from simreel.fitting.toml_text import Names


class Place(NamedTuple):
    """A node, or the delay before it."""

    node: Node
    is_delay: bool = False


Target = Place | tuple[Place, ...]
"""One place, or those to which a fork sends copies."""


class Places:
    """Leaves out each junction that another place can stand for."""

    def __init__(self, found: Findings, sources: Iterable[Node], names: Names) -> None:
        self._found, self._routes, self._new_names = found, found.routes, names
        self._nodes = found.routes.reachable(sources)
        self._ways_in = Counter(target for node in self._nodes for target in set(found.routes.onward(node)))
        self._names: dict[Place, str] = {}
        self.joins: set[Place] = set()
        used = {Place(node) for node in self._nodes if node.kind in ("source", "station", "exit")}
        for node in self._nodes:
            for target in self._routes.onward(node) if node.kind != "fork" else ():
                found_target = self._target(node, target)
                used.update([found_target] if isinstance(found_target, Place) else found_target)
        used |= {Place(Node("exit", exit)) for _, exit in found.queue_limits.values()}
        nodes = dict.fromkeys(
            [*self._nodes, *(Node("exit", exit) for _, exit in found.queue_limits.values())]
        )
        self.all = [place for node in nodes for place in (Place(node, True), Place(node)) if place in used]

    def _only_way_on(self, node: Node) -> Target | None:
        targets = self._routes.counts[node]
        return self._target(node, next(iter(targets))) if len(targets) == 1 else None

    def _target(self, origin: Node, node: Node) -> Target:
        if isinstance(node.key, tuple):
            return tuple(map(self._first_of, node.key))
        if node.kind == "branch":
            return self._only_way_on(node) or Place(node)
        if node.kind == "join":
            return self._join(node)
        delay = self._found.delays.get(node)
        return Place(node, delay is not None and origin in delay.origins)

    def _first_of(self, branch: Node) -> Place:
        first = self._only_way_on(branch)
        return first if isinstance(first, Place) else Place(branch)

    def _join(self, node: Node) -> Place:
        """The next station can join the copies itself, if nothing else comes to it."""
        [target, *others] = self._routes.counts[node]
        is_alone = not others and target.kind == "station" and self._ways_in[target] == 1
        place = self._target(node, target) if is_alone else Place(node)
        assert isinstance(place, Place)
        self.joins.add(place)
        return place

    def name(self, place: Place) -> str:
        """Return a place's name, which for one of the log's own is as the log has it."""
        if place not in self._names:
            kind, key = place.node
            kept = next((station for station in self._found.keepers if release_of(station) == key), None)
            if place.is_delay:
                self._names[place] = self._new_names.new(f"before {self.name(Place(place.node))}", "delay")
            elif kept or not isinstance(key, str):
                self._names[place] = self._new_names.new(f"end of {kept}" if kept else kind, kind)
            else:
                self._names[place] = key
        return self._names[place]

    def label(self, place: Place) -> str:
        """Return what a page calls a place."""
        kind, key = place.node
        if not isinstance(key, str):
            return "All done" if kind == "join" else "Which first?"
        label = self._found.history.labels[key]
        return label if not place.is_delay else "Before closing" if kind == "exit" else f"Before {label}"

    def after_giving_up(self, node: Node) -> str | None:
        """Return where cases usually go when they leave a station's queue unserved, if that is one place."""
        for usual, _ in self._routes.after_giving_up[node].most_common(1):
            if isinstance(target := self._target(node, usual), Place):
                return self.name(target)
        return None

    def next_lines(self, place: Place) -> Iterator[str]:
        """Yield a place's `next`."""
        if place.is_delay:
            yield f'next = "{self.name(Place(place.node))}"'
            return
        counts, onward = Counter[str](), self._routes.counts[place.node]
        lines = [name for name in self._found.shortest.get(place.node, ()) if Node("station", name) in onward]
        for node, count in onward.items():
            is_a_line = node.key in lines and len(lines) > 1
            route = (
                f"shortest = {json.dumps(lines)}"
                if is_a_line
                else self._route(self._target(place.node, node))
            )
            counts[route] += count
        *usual, (last, last_count) = counts.most_common()
        if not usual:
            yield f"next = {last.removeprefix('to = ')}" if last.startswith("to") else f"next = {{ {last} }}"
            return
        yield "next = ["
        total = counts.total()
        for route, count in usual:
            # Rounding down leaves something for the last.
            yield f"  {{ {route}, p = {floor(1e4 * count / total) / 1e4:g} }},  # {count:,} of {total:,}"
        yield f"  {{ {last} }},  # {last_count:,} of {total:,}"
        yield "]"

    def _route(self, target: Target) -> str:
        if isinstance(target, Place):
            return f'to = "{self.name(target)}"'
        return f"fork = {json.dumps([self.name(place) for place in target])}"
