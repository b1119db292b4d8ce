"""Which stations work on a case at the same time, and so what each visit had to wait for."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations, groupby

from simreel.fitting.history import INSTANT, History, Visit

_LEAST_SHARE = 0.05
"""Of the cases that visit both of two stations, those that must be at both at once."""
_LEAST_OVERLAP = 0.25
"""Of the shorter visit. Less than this is more likely to be a late entry in the record."""
_FEWEST = 3

Pair = tuple[str, str]


@dataclass(eq=False)
class Branch:
    """Stations and forks that a case goes through one after another. A whole process is one too."""

    stations: list[str]
    forks: dict[str, "Fork"] = field(default_factory=dict)
    """The fork that each station is in, if it is in any."""


@dataclass(eq=False)
class Fork:
    """Branches that go on at the same time."""

    branches: list[Branch]


@dataclass
class Block:
    """What one case did between a fork and its join."""

    fork: Fork
    parts: dict[Branch, "list[Visit | Block]"]


Step = Visit | Block


def find_branches(history: History) -> tuple[Branch, list[Pair]]:
    """Return the whole process, and the pairs of stations whose overlap does not fit into any fork."""
    shares = _overlap_shares(history)
    left_out: list[Pair] = []
    return _branch(list(history.by_station()), shares, left_out), left_out


def _overlap_shares(history: History) -> dict[Pair, float]:
    overlaps, paths = Counter[Pair](), Counter[frozenset[str]]()
    for case in history.cases:
        paths[frozenset(visit.station for visit in case.visits)] += 1
        overlaps.update(_overlaps_in(case.visits))
    both = Counter[Pair]()
    for stations, count in paths.items() if overlaps else ():
        both.update(dict.fromkeys(combinations(sorted(stations), 2), count))
    shares = {pair: count / both[pair] for pair, count in sorted(overlaps.items()) if count >= _FEWEST}
    return {pair: share for pair, share in shares.items() if share >= _LEAST_SHARE}


def _overlaps_in(visits: Sequence[Visit]) -> set[Pair]:
    pairs: set[Pair] = set()
    open_visits: dict[str, Visit] = {}
    for visit in visits:
        if visit.end is None:
            continue
        began = visit.first_time
        open_visits = {
            name: other for name, other in open_visits.items() if other.last_time > began + INSTANT
        }
        for name, other in open_visits.items():
            shared = min(other.last_time, visit.end) - began
            shorter = min(other.last_time - other.first_time, visit.end - began)
            if name != visit.station and shared >= _LEAST_OVERLAP * shorter:
                pairs.add((min(name, visit.station), max(name, visit.station)))
        open_visits[visit.station] = visit
    return pairs


def _groups(stations: Iterable[str], are_linked: Callable[[str, str], bool]) -> list[list[str]]:
    """Return the connected parts of a graph."""
    left, groups = list(stations), []
    while left:
        group = [left.pop(0)]
        for member in group:
            group += [other for other in left if are_linked(member, other)]
            left = [other for other in left if other not in group]
        groups.append(group)
    return groups


def _branch(stations: list[str], shares: dict[Pair, float], left_out: list[Pair]) -> Branch:
    """Stations that overlap make a fork, whose branches are those that do not overlap each other."""

    def overlap(one: str, other: str) -> bool:
        return (min(one, other), max(one, other)) in shares

    branch = Branch(stations)
    pending = _groups(stations, overlap)
    while pending:
        group = pending.pop()
        parts = _groups(group, lambda one, other: not overlap(one, other))
        if len(parts) > 1:
            fork = Fork([_branch(part, shares, left_out) for part in parts])
            branch.forks |= dict.fromkeys(group, fork)
        elif len(group) > 1:
            weakest = min(
                (pair for pair in combinations(sorted(group), 2) if pair in shares), key=shares.__getitem__
            )
            del shares[weakest]
            left_out.append(weakest)
            pending += _groups(group, overlap)
    return branch


def steps_of(visits: Sequence[Visit], branch: Branch) -> list[Step]:
    """Return a case's visits with those of each fork gathered into a block."""
    steps: list[Step] = []
    for fork, run in groupby(visits, lambda visit: branch.forks.get(visit.station)):
        if fork is None:
            steps += run
            continue
        members = list(run)
        parts = {part: [each for each in members if each.station in part.stations] for part in fork.branches}
        steps.append(Block(fork, {part: steps_of(own, part) for part, own in parts.items() if own}))
    return steps


def set_ready_times(steps: Sequence[Step], ready: float) -> float:
    """Give each visit the time from which it could have started, and return when the last has ended."""
    for step in steps:
        if isinstance(step, Block):
            ready = max([set_ready_times(part, ready) for part in step.parts.values()])
        else:
            step.ready = min(ready, step.first_time)
            ready = max(ready, step.last_time)
    return ready
