"""Warnings of what is lost where a store or a container is shown only as a level."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from simreel.portable.errors import Problem
from simreel.portable.trace.journal import Actor, Claim, Facility, Journal
from simreel.portable.trace.reading.roles import Roles
from simreel.portable.wording import listed

_MOST_NAMED = 4
_MOST_SIGNAL_WORDS = 3


def level_warnings(journal: Journal, roles: Roles, labels: Mapping[Facility, str]) -> Iterator[Problem]:
    """Yield a warning for a line of containers, for stores of signals, and for other waits at levels."""
    levels = {facility for facility, role in roles.of.items() if role == "level"}
    claims = [claim for claim in journal.claims if claim.facility in levels] if levels else []
    movers, line = _line_of_containers(claims)
    if movers:
        message = (
            f"amounts go from one `Container` to another by way of {_named(movers)}, and cannot be followed"
            " as items, so that work has levels but no waits, utilisation or time in the system"
        )
        hint = "to follow the parts, keep them in a `Store`"
        yield Problem("not_traced", message, value=movers[0], hint=hint)
    if signals := [labels[store] for store in _stores_of_signals(claims, roles)]:
        message = (
            f"the words in {_named(signals)} count as the items, but seem to be only signals to move the"
            " things in other stores, which are shown as levels"
        )
        hint = "to follow those things, let a looping worker get each one and put it in the next store"
        yield Problem("not_traced", message, value=signals[0], hint=hint)
    waited_at = dict.fromkeys(claim.facility for claim in claims if claim.done_at != claim.asked_at)
    if names := [labels[facility] for facility in waited_at if facility not in line]:
        what = "their levels" if names[1:] else "its level"
        message = f"those who wait at {_named(names)} are not shown, only {what}"
        yield Problem("not_traced", message, value=names[0])


def _named(names: list[str]) -> str:
    others = ["others"] if names[_MOST_NAMED:] else []
    return listed([*(f"`{name}`" for name in names[:_MOST_NAMED]), *others])


def _line_of_containers(claims: Iterable[Claim]) -> tuple[list[str], set[Facility]]:
    """Return the kinds of process that keep taking from one container to fill another, and the containers."""
    latest_gets: dict[Actor, Claim] = {}
    moves = Counter[Actor]()
    containers = defaultdict[Actor, set[Facility]](set)
    for claim in claims:
        actor = claim.actor
        if actor is None or actor.item or actor.loads is not None or claim.facility.kind != "container":
            continue
        containers[actor].add(claim.facility)
        if not claim.is_put:
            latest_gets[actor] = claim
        elif (get := latest_gets.pop(actor, None)) and get.facility is not claim.facility:
            moves[actor] += 1
    movers = [actor for actor, count in moves.items() if count > 1]
    kinds = list(dict.fromkeys(actor.kind for actor in movers))
    return kinds, {container for actor in movers for container in containers[actor]}


def _stores_of_signals(claims: Iterable[Claim], roles: Roles) -> list[Facility]:
    """Return the buffers of a few words whose workers only start a process, which takes from a level."""
    if not roles.workers:
        return []
    gets = (claim for claim in claims if not claim.is_put and claim.facility.kind == "store")
    starters = {get.actor.parent for get in gets if get.actor}
    return [
        buffer
        for buffer, workers in roles.workers.items()
        if any(worker in starters and worker.kind not in roles.working_kinds for worker in workers)
        and all(isinstance(claim.thing, str | bool | None) for claim in buffer.fulfilled)
        and len({claim.thing for claim in buffer.fulfilled}) <= _MOST_SIGNAL_WORDS
    ]
