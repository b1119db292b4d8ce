"""The ways that the oracle lets an item take."""

import math
from typing import NamedTuple

from tests.language.oracle_state import ON_A_SERVER, WAITING


class Way(NamedTuple):
    event: str
    place: str | None = None
    branches: tuple = ()
    balked_at: tuple = ()
    """The stations that must have had no room, for an item to come this way."""


def routes_of(table):
    """Return every route that a source or a station has, for any of its items."""
    tables = [table, *table.get("by_source", {}).values(), *table.get("by_class", {}).values()]
    return [route for each in tables for route in each.get("next", [])]


def ends_of(route):
    return route.get("fork") or route.get("shortest") or [route["to"]]


def reachable(stations, start, short_of=None):
    """Return a place and all to which routes and detours lead from it, without going on from `short_of`."""
    found = [start]
    for name in found:
        table = {} if name == short_of else stations.get(name, {})
        onward = [end for route in routes_of(table) for end in ends_of(route)]
        onward += [table[key] for key in ("when_full", "on_timeout", "on_max_visits") if key in table]
        found += [place for place in dict.fromkeys(onward) if place not in found]
    return found


def ways_on(state, token, origin, routes, hidden=()):
    """Return each way that these routes may give an item now."""
    ways = []
    for route in _possible(state, token, routes, hidden):
        if "fork" in route:
            ways.append(Way(f"{origin}_fork", branches=tuple(route["fork"])))
        else:
            place = min(ends_of(route), key=lambda name: _items_at(state, name, token))
            ways += ways_along(state, token, origin, place)
    return ways


def _possible(state, token, routes, hidden):
    for route in routes:
        if "when" in route:
            truths = state.truths(route["when"], token, hidden=hidden)
            if True in truths:
                yield route
            if False not in truths:
                return
    for route in routes:
        if "when" not in route and True in state.truths(route.get("p", 1), token, hidden=hidden):
            yield route


def _items_at(state, place, leaving):
    there = state.those(place, *WAITING, *ON_A_SERVER) if place in state.stations else []
    return sum(token is not leaving for token in there)


def ways_along(state, token, origin, place):
    """Return the ways from one place towards another. An action of this instant may have come, or not."""
    exits = [None]
    for action in state.actions:
        if action["action"] in ("bind", "unbind") and action["args"][:2] == [origin, place]:
            instead = action["args"][2:] or [None]
            if action["at"] <= state.now:
                exits = instead if action["at"] < state.now else exits + instead
    ways = [Way(f"{origin}_unbound_to_{name}", name) for name in exits if name]
    return ways + (ways_into(state, token, f"{origin}_to_{place}", place) if None in exits else [])


def ways_into(state, token, event, place, is_joined=False):
    """Return the way into a place, and those that its limits may put in its stead."""
    station = state.stations.get(place, {})
    if "join" in station and not is_joined:
        return [Way(event, place)]
    if token.visits[place] >= station.get("max_visits", math.inf):
        return ways_into(state, token, f"{place}_gave_up", station["on_max_visits"])
    balking = ways_into(state, token, f"{place}_full", station["when_full"]) if "when_full" in station else []
    return [Way(event, place), *(way._replace(balked_at=(place, *way.balked_at)) for way in balking)]
