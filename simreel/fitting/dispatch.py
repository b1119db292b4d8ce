"""Whether cases choose among some stations by the length of their queues."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence

from simreel.fitting.history import INSTANT, Visit

_NEARLY_ALL = 0.9
_FEWEST = 30


def takes_the_shortest(moves: Sequence[Visit], visits: Mapping[str, Sequence[Visit]]) -> bool:
    """Return whether some visits nearly always went to the emptiest station, of those that `visits` has."""
    came = {name: sorted(visit.ready for visit in own) for name, own in visits.items()}
    left = {name: sorted(visit.last_time for visit in own) for name, own in visits.items()}
    chosen = by_chance = choices = 0.0
    shares = {name: sum(move.station == name for move in moves) / len(moves) for name in visits}
    just_came = Counter[tuple[float, str]]()
    for move in moves:
        present = {
            name: bisect_left(came[name], move.ready - INSTANT)
            + just_came[move.ready, name]
            - bisect_right(left[name], move.ready + INSTANT)
            for name in visits
        }
        just_came[move.ready, move.station] += 1
        emptiest = [name for name in visits if present[name] == min(present.values())]
        if len(emptiest) < len(visits):
            choices += 1
            chosen += move.station in emptiest
            by_chance += sum(shares[name] for name in emptiest)
    return choices >= _FEWEST and choices - chosen <= (1 - _NEARLY_ALL) * (choices - by_chance)
