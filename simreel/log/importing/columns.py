"""Guessing which column holds what."""

import re
from collections.abc import Mapping

from simreel.log.importing.table import Table
from simreel.portable.errors import InputError, suggest

# Patterns for a heading in lower case without punctuation, the likeliest first.
_WHEN = "(time|timestamp|date|datetime|at|ts)?"
_ROLES = {
    "run": ("runnumber|run|runid|runno|replication|replicationnumber|rep|trial|iteration",),
    "case": (
        "caseconceptname|caseid|entityid",
        "(case|entity|trace|item|patient|customer|order|ticket|job|instance|processinstance)(id|no|number|key|name)?",
        "id|name",
        "(?!.*(resource|event|activity|user|run)).*id",
    ),
    "activity": (
        "conceptname|activity|activityname|event|eventname",
        "(task|step|station|stage|action|activity)(name|id)?",
    ),
    "lifecycle": ("lifecycletransition|lifecycle|transition|lifecycleid|eventtype",),
    "queued": (f"(enabled?|queued|scheduled){_WHEN}",),
    "start": (f"(time)?(start|started|begin){_WHEN}", ".*start(time|timestamp|date).*"),
    "end": (
        f"(time)?(end|ended|complete|completed|completion|finish|finished|stop){_WHEN}",
        ".*(end|complete)(time|timestamp|date).*",
    ),
    "time": (
        "time|simtime|t",
        "timetimestamp|timestamp|datetime|eventtime",
        "date",
        "(?!timeunit).*(timestamp|time|date).*",
    ),
    **{name: (name.replace("_", ""),) for name in ("source", "exit", "servers", "time_unit", "horizon")},
}


def plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", re.sub(r"[(\[].*[)\]]$", "", heading).casefold())


def is_ours(table: Table) -> bool:
    """Whether `simreel export` wrote it, in its default format."""
    return {"caseid", "time", "event", "effect", "place"} <= set(map(plain, table.header))


def _guess(headings: Mapping[int, str], chosen: Mapping[str, int]) -> dict[str, int]:
    found = dict(chosen)
    for role, patterns in _ROLES.items():
        for pattern in patterns:
            for index, heading in headings.items():
                if index not in found.values() and re.fullmatch(pattern, plain(heading[:100])):
                    found.setdefault(role, index)
    return found


def score(cells: list[str], given: Mapping[str, str]) -> int:
    """How much a row looks like the header."""
    named = sum(cell.casefold() in map(str.casefold, given.values()) for cell in cells if cell)
    return 2 * named + len(_guess(dict(enumerate(cells[:500])), {}))


def guess_columns(table: Table, given: Mapping[str, str]) -> dict[str, int]:
    """`given` has a heading, or `none`, for each role that the user chose."""
    lowered, chosen = [it.casefold() for it in table.header], {}
    for role, heading in given.items():
        if heading.casefold() not in (*lowered, "none"):
            raise InputError(
                f"{table.name}: there is no column `{heading}`{suggest(heading, filter(None, table.header))}"
            )
        chosen[role] = lowered.index(heading.casefold()) if heading.casefold() in lowered else -1
    filled = {
        n: it for n, it in enumerate(table.header) if is_ours(table) or any(row[n] for row in table.rows)
    }
    found = {role: index for role, index in _guess(filled, chosen).items() if index >= 0}
    if "time" in given and not {"start", "end"} & given.keys():
        found = {role: index for role, index in found.items() if role not in ("start", "end")}
    blank_end = "end" in _guess(dict(enumerate(table.header)), chosen)
    if "start" in found and "end" not in found and not blank_end:
        found["end" if "time" in found else "time"] = (
            found.pop("time") if "time" in found else found.pop("start")
        )
    if "start" in found:
        found = {role: index for role, index in found.items() if role not in ("time", "lifecycle")}
    elif "end" in found:
        found.setdefault("time", found.pop("end"))
    for role in ("case", "activity", "start" if "start" in found else "time"):
        if role not in found:
            choices = suggest("", filter(None, filled.values()))
            raise InputError(
                f"{table.name}: no column with values looks like the {role}; name it with --{role}{choices}"
            )
    return found
