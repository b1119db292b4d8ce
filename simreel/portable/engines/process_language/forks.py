"""Forks and joins. What is forked stays behind, out of sight, until its copies join or have all left."""

from collections.abc import Callable
from itertools import count

from simreel.portable.engines.process_language import holdings
from simreel.portable.engines.process_language.run_state import RunState
from simreel.portable.engines.process_language.state import NO_FAMILY, Family, Station, Token
from simreel.portable.engines.process_language.values import Site, Values
from simreel.portable.engines.streams import fold, purpose_key
from simreel.portable.program import Fork, Join, Move

_MOST_DEPTH = 100


class Forks:
    """`send` makes a token take a move, or what the limits there put in its place."""

    def __init__(self, run: RunState, values: Values, send: Callable[[Move, Token], None]) -> None:
        self._run = run
        self._values = values
        self._send = send

    def copies(self, fork: Fork, item: Token, origin: int) -> list[Token]:
        """Log that an item forks, and return a copy of it for each branch."""
        run = self._run
        if item.family is NO_FAMILY:
            item.family = Family(count(1))
        family = item.family
        family.fork, family.has_completed_copy = fork, False
        run.log(fork.fork_event, item, is_first=origin < len(run.sources))
        if len(list(item.ancestry())) > _MOST_DEPTH:
            raise self._values.fault(Site(item, origin, "fork"), f"is more than {_MOST_DEPTH} forks deep")
        key = fold(item.stream_key, purpose_key(run.program.places[origin], "fork"))
        key = fold(key, item.visits.get(origin, 0))
        for number, branch in enumerate(fork.branches, 1):
            copy = Token(
                item.id, item.item_type, fold(key, number), item.arrival, [*item.attributes], {**item.visits}
            )
            copy.family = Family(
                family.copy_numbers, next(family.copy_numbers), item, branch.joins, fork.join_order
            )
            family.children.append(copy)
        run.present += len(fork.branches)
        return [*family.children]

    def gather(self, station: Station, token: Token) -> None:
        """Take in an item or a copy that has come to a join."""
        parent = token.family.parent
        if not parent or token.family.ends_at is station:
            self._pass(station, token)
        elif _join_of(station).rule == "first":
            self._win_race(station, token, parent)
        else:
            token.family.gathering_at = station
            self._join_those_that_can(parent)

    def _win_race(self, station: Station, winner: Token, parent: Token) -> None:
        """The other copies that could come here no longer count for the item, and will end when they do."""
        # They stay together under a stand-in, since they may yet have to join each other on the way.
        stand_in = Token(0, 0, 0, 0, [*parent.attributes], {}, family=Family(parent.family.copy_numbers))
        for child in [*parent.family.children]:
            if child is not winner and station.index in child.family.joins:
                child.family.parent, child.family.ends_at = stand_in, station
                parent.family.children.remove(child)
                stand_in.family.children.append(child)
        self._after_a_copy_has_gone(stand_in)
        self._after_a_copy_has_gone(parent)
        self._go_on_as_one(station, winner, parent)

    def _join_if_all_have_come(self, station: Station, parent: Token) -> bool:
        children = parent.family.children
        here = [child for child in children if child.family.gathering_at is station]
        if any(child.family.may_yet_come_to(station.index) for child in children):
            return False
        survivor, *others = here
        for other in others:
            children.remove(other)
            self._merge(station, other, survivor, parent)
        survivor.family.gathering_at = None
        self._go_on_as_one(station, survivor, parent)
        return True

    def _merge(self, station: Station, copy: Token, into: Token, parent: Token) -> None:
        """End a copy. Another takes on what it keeps, its visits, and the attributes that it has changed."""
        for index, value in enumerate(copy.attributes):
            if value != parent.attributes[index]:
                into.attributes[index] = value
        for place, visits in copy.visits.items():
            into.visits[place] = max(visits, into.visits.get(place, 0))
        for holding in copy.holdings:
            holding.token = into
        into.holdings += copy.holdings
        self._run.log(_join_of(station).merged_event, copy)
        self._run.present -= 1

    def _go_on_as_one(self, station: Station, survivor: Token, parent: Token) -> None:
        """If the copy left of a join is the last of its fork, what was forked goes on in its place."""
        family = parent.family
        if not family.fork or len(family.children) > 1:
            self._pass(station, survivor)
            return
        family.fork = None
        family.children.clear()
        self._merge(station, survivor, parent, parent)
        self._pass(station, parent)

    def _pass(self, station: Station, token: Token) -> None:
        if any(each.family.ends_at is station for each in token.ancestry()):
            self.end(token, _join_of(station).merged_event, is_completed=False)
        else:
            self._send(_join_of(station).onward, token)

    def end(self, token: Token, event: int, is_completed: bool, is_first: bool = False) -> None:
        """Free all that an item or a copy holds, and log its last event."""
        holdings.free_everything(self._run, token)
        self._run.log(event, token, is_first)
        self._run.present -= 1
        if parent := token.family.parent:
            parent.family.has_completed_copy |= is_completed
            parent.family.children.remove(token)
            self._after_a_copy_has_gone(parent)

    def _after_a_copy_has_gone(self, parent: Token) -> None:
        """End what was forked if it has no copy left.

        Otherwise, some may have waited only for the one that went.
        """
        family = parent.family
        if family.fork and not family.children:
            is_completed = family.has_completed_copy
            self.end(parent, family.fork.done_event if is_completed else family.fork.lost_event, is_completed)
        self._join_those_that_can(parent)

    def _join_those_that_can(self, parent: Token) -> None:
        while any(
            self._join_if_all_have_come(child.family.gathering_at, parent)
            for child in parent.family.children
            if child.family.gathering_at
        ):
            pass


def _join_of(station: Station) -> Join:
    assert station.step.join
    return station.step.join
