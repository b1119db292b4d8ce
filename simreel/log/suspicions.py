"""Signs that a traced or imported log does not say what its author thinks."""

from collections.abc import Iterator
from typing import get_args

from simreel.log.reading import Log
from simreel.portable.errors import Kind, Problem
from simreel.portable.spec import Json
from simreel.portable.wording import capitalised

NOTES: tuple[Kind, ...] = ("assumed", "several_environments", "unseeded")
"""The kinds of problem that are for a log's author alone. Readers of its page are shown any other."""


def suspicions(log: Log) -> list[Problem]:
    """Return the warnings in a log's header, and those that its figures give. An engine's log has none."""
    if "origin" not in log.header:
        return []
    stated = [_stated(warning) for warning in log.header.get("warnings", ())]
    return [*stated, *_from_figures(log, {problem.kind for problem in stated})]


def _stated(warning: Json) -> Problem:
    kind: Kind = warning["kind"] if warning["kind"] in get_args(Kind) else "failed"
    value, hint = (text if isinstance(text := warning.get(key), str) else None for key in ("value", "hint"))
    return Problem(kind, warning["message"], value=value, hint=hint)


def _from_figures(log: Log, known: set[Kind]) -> Iterator[Problem]:
    stats = log.stats
    is_imported = log.header["origin"] == "imported"
    if not stats.arrived:
        yield Problem(
            "no_items", "the log has no items, so it says nothing of waits or of time in the system"
        )
        return
    stations = stats.stations.values()
    takes_time = any(station.mean_in_service or station.mean_queue for station in stations)
    if "frozen_clock" in known:
        return
    if not takes_time and not stats.in_system:
        yield Problem("frozen_clock", "time never moves for any item, so every wait and every service is 0")
    elif stats.arrived > 1 and not any(station.mean_queue for station in stations):
        hint = "if the table says when each case began to wait, name that column with --queued"
        yield Problem("no_waits", "every wait is 0", hint=hint if is_imported else None)
    if "unfinished" not in known and 2 * stats.in_system > stats.arrived:
        share = f"{stats.in_system:,} of {stats.arrived:,} items"
        message = f"{share} are unfinished, and the time in the system leaves them out"
        hint = "--last or --case-end says when a case has ended"
        yield Problem("unfinished", message, value=stats.in_system, hint=hint if is_imported else None)


def sentence(problem: Problem) -> str:
    """Return a problem's message as a page shows it."""
    return f"{capitalised(problem.message.removesuffix('.'))}."
