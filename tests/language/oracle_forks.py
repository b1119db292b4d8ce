"""The oracle's account of copies: whose they are, whom they wait for, and what they pass on."""

from collections import Counter
from dataclasses import replace

from tests.language.oracle_routes import reachable, ways_along
from tests.language.oracle_state import UNKNOWN, Token


def _are_together(one, other):
    return (one.state, one.place) == (other.state, other.place)


class Forks:
    def __init__(self, state, statistics):
        self.state = state
        self.statistics = statistics
        self.copies_made = Counter()

    def fork(self, token, origin, ways, later_events):
        """Make the copies. Where several routes fork, the copies' first events tell which was taken."""
        first_events = {}
        for event in (event for event in later_events if event["id"] == token.id):
            if event["type"].endswith("_fork"):
                break
            if event.get("copy", 0) > self.copies_made[token.id]:
                first_events.setdefault(event["copy"], event["type"])

        def likeness(branches):
            pairs = zip(branches, first_events.values(), strict=False)
            fitting = [
                any(way.event == kind for way in ways_along(self.state, token, origin, to))
                for to, kind in pairs
            ]
            direct = sum(f"{origin}_to_{to}" in first_events.values() for to in branches)
            return len(branches) == len(first_events), all(fitting), direct

        self.state.put(token, "forked", origin)
        token.has_completed_copy = False
        for branch in max((way.branches for way in ways), key=likeness):
            self.copies_made[token.id] += 1
            copy = Token(token.id, token.source, token.kind, token.born, self.copies_made[token.id])
            copy.attributes, copy.visits = token.attributes.copy(), token.visits.copy()
            copy.parent, copy.place, copy.branch = token, origin, branch
            copy.can_reach = reachable(self.state.stations, branch, short_of=origin)
            token.copies.append(copy)
            self.state.tokens[token.id][copy.copy] = copy

    def siblings(self, token):
        """Return the other copies that count at the join where this one is."""
        if not token.parent or token.state != "gathered" or token.lost_race_at == token.place:
            return []
        others = [each for each in token.parent.copies if each is not token]
        return [each for each in others if token.place in each.can_reach or _are_together(each, token)]

    def awaited_by(self, token, certainly=False):
        """Return the copies that it may be waiting for, which leaves out those at a later join.

        It is not certain which of two joins is the later if they are side by side, or the first is in a loop.
        """

        def onward(place):
            return reachable(self.state.stations, place, short_of=token.parent.place)[1:]

        def is_before(first, second):
            return second in onward(first) and not any(first in onward(place) for place in onward(first))

        def counts(other):
            if other.state != "gathered":
                return True
            return (
                is_before(other.place, token.place) if certainly else not is_before(token.place, other.place)
            )

        return [each for each in self.siblings(token) if not _are_together(each, token) and counts(each)]

    def gathered_with(self, token):
        return [each for each in self.siblings(token) if _are_together(each, token)]

    def win_race(self, winner):
        """The losers no longer count for the item, but they still count for each other."""
        if losers := self.siblings(winner):
            parent = winner.parent
            nobody = replace(parent, id=0, parent=None, copies=losers, kept=Counter(), lost_race_at=None)
            nobody.attributes = parent.attributes.copy()
            parent.copies = [each for each in parent.copies if each not in losers]
            for loser in losers:
                loser.parent, loser.lost_race_at = nobody, winner.place

    def merge(self, token, place):
        """A copy ends at a join, and the one that goes on in its stead, if any, inherits from it."""
        assert token.state in ("gathered", "joined") and token.place == place and token.parent
        assert not self.awaited_by(token, certainly=True), "a join has fired too soon"
        parent, heirs = token.parent, self.gathered_with(token)
        is_last = token.state == "gathered" and parent.id and parent.copies == [token]
        if heirs:
            self.inherit(min(heirs, key=lambda each: each.copy), token)
        elif is_last and token.lost_race_at != place:
            parent.attributes = token.attributes
            self.inherit(parent, token)
            self.state.put(parent, "joined", place)
        else:
            assert any(each.lost_race_at == place for each in token.lineage()), "a copy is lost at a join"
        self.end(token, is_completed=False)

    def inherit(self, heir, token):
        for name, value in token.attributes.items():
            before = token.parent.attributes.get(name, 0)
            if value != before:
                is_contested = heir.attributes.get(name, 0) not in (before, value)
                heir.attributes[name] = UNKNOWN if is_contested else value
        heir.visits |= token.visits
        heir.kept += token.kept

    def end(self, token, is_completed):
        self.state.put(token, "gone")
        del self.state.tokens[token.id][token.copy]
        if not self.state.tokens[token.id]:
            del self.state.tokens[token.id]
        if token.parent:
            token.parent.copies.remove(token)
            token.parent.has_completed_copy |= is_completed
        elif is_completed:
            self.statistics.times_in_system[token.id] = self.state.now - token.born
        else:
            self.statistics.lost.add(token.id)
