"""Workers that take no time of their own, and only collect several things to send them on together."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from simreel.portable.trace.journal import Actor, Claim, Facility


def find_batchers(
    claims: Iterable[Claim], kinds: Collection[str], buffers: Collection[Facility]
) -> dict[str, list[Claim]]:
    """Return those of these kinds that make batches, each with the gets that begin them.

    A worker that drops some things also gets several for each put, but it puts the one that it got last.
    """
    held = defaultdict[Actor, list[Claim]](list)
    first_gets = defaultdict[str, list[Claim]](list)
    rounds, batches = Counter[str](), Counter[str]()
    for claim in claims:
        actor = claim.actor
        if actor is None or actor.kind not in kinds or claim.passenger is actor:
            continue
        gets = held[actor]
        if not claim.is_put and claim.facility in buffers:
            if not gets:
                first_gets[actor.kind].append(claim)
            gets.append(claim)
        elif claim.is_put and gets:
            rounds[actor.kind] += 1
            batches[actor.kind] += len(gets) > 1 and claim.thing is not gets[-1].thing
            gets.clear()
    return {kind: first_gets[kind] for kind, count in rounds.items() if 4 * batches[kind] > 3 * count}
