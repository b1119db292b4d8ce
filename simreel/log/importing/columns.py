"""Guessing which column holds what."""

import re
from collections.abc import Mapping

from simreel.log.importing.table import Table
from simreel.portable.errors import InputError, suggest

# Patterns for a heading's words in lower case, the likeliest first. A space matches none too.
_WHEN = "( (time stamp|date time|time|date|at|ts))?"
_ROLES = {
    "run": ("run( (number|id|no))?|replication( number)?|trial|iteration",),
    "scenario": ("scenario",),
    "case": (
        "case concept name|case id|entity id",
        "(case|entity|trace|item|patient|customer|order|ticket|job|(process )?instance)"
        "( (id|no|nr|num|number|key|name))?",
        "(?!.*(resource|event|activity|user|run|row)).+ id",
        "id|name",
    ),
    "activity": (
        "concept name|activity( name)?|event( name)?",
        "(task|step|station|stage|action|activity)( (name|id))?",
    ),
    "lifecycle": ("life cycle( (transition|id))?|transition|event type",),
    "queued": (f"(enabled?|queued|scheduled){_WHEN}",),
    "start": (f"(time )?(start|started|begin){_WHEN}", r".*\b(start|started|begins?)\b.*"),
    "end": (
        f"(time )?(end|ended|complete|completed|completion|finish|finished|stop){_WHEN}",
        r".*\b(end|ends|complete|completed|finish|finished)\b.*",
    ),
    "time": (
        "time|sim time|t",
        "(time )?time stamp|date time|event time",
        "date",
        "(?!time unit|.*(service|wait|process|cycle|duration)).*(time|date).*",
    ),
    **{name: (name.replace("_", " "),) for name in ("source", "exit", "servers", "time_unit", "horizon")},
}
TIMES = ("time", "queued", "start", "end")
_UNITS = {"s": "s|secs?|seconds?", "min": "mins?|minutes?", "h": "h|hrs?|hours?", "day": "days"}
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?", re.I)
_DAY = re.compile(r"\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}")


def plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _words(heading: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:100]))).casefold()


def unit_in(heading: str) -> str | None:
    return next((unit for unit, it in _UNITS.items() if re.search(f" ({it})$", _words(heading))), None)


def is_ours(table: Table) -> bool:
    """Whether `simreel export` wrote it, in its default format."""
    return {"caseid", "time", "event", "effect", "place"} <= set(map(plain, table.header))


def _guess(headings: Mapping[int, str], chosen: Mapping[str, int]) -> dict[str, int]:
    """In XES, a heading that starts `case:` is about the whole case."""
    found = dict(chosen)
    words = {index: _words(re.sub(r"[(\[].*[)\]]$", "", it)) for index, it in headings.items()}
    for role, patterns in _ROLES.items():
        for pattern in (re.compile(it.replace(" ", " ?")) for it in patterns):
            for index, heading in headings.items():
                suits = role == "case" or not heading.casefold().startswith("case:")
                if suits and index not in found.values() and pattern.fullmatch(words[index]):
                    found.setdefault(role, index)
    return found


def score(cells: list[str], given: Mapping[str, str]) -> int:
    """How much a row looks like the header."""
    named = sum(cell.casefold() in map(str.casefold, given.values()) for cell in cells if cell)
    return 2 * named + len(_guess({n: it for n, it in enumerate(cells[:500]) if it}, {}))


def _join_dates(table: Table, values: Mapping[int, set[str]]) -> set[int]:
    """Put the day before each time of day, where it has a column of its own. Returns those columns."""
    days, clocks = (
        [n for n, own in values.items() if all(map(it.fullmatch, own))] for it in (_DAY, _TIME_OF_DAY)
    )
    named = {n: set(_words(table.header[n]).split()) - {"date", "day", "time"} for n in (*days, *clocks)}
    used = set()
    for clock in clocks:
        fitting = [n for n in days if named[n] == named[clock]] or [n for n in days if not named[n]]
        for day in fitting[:1] or (days if len(days) == 1 and "birth" not in named[days[0]] else []):
            used.add(day)
            for row in (it for it in table.rows if it[clock]):
                row[clock] = f"{row[day]} {row[clock]}"
    return used


def guess_columns(table: Table, given: Mapping[str, str]) -> dict[str, int]:
    """`given` has a heading, or `none`, for each role that the user chose."""
    lowered, chosen = [it.casefold() for it in table.header], {}
    for role, heading in given.items():
        if heading.casefold() not in (*lowered, "none"):
            choices = suggest(heading, filter(None, table.header))
            raise InputError(f"{table.name}: there is no column `{heading}`{choices}")
        chosen[role] = lowered.index(heading.casefold()) if heading.casefold() in lowered else -1
    values = {n: own for n in range(len(lowered)) if (own := {row[n] for row in table.rows} - {""})}
    for index, own in values.items():
        is_state = lowered[index] in ("status", "state", "type", "phase") and index not in chosen.values()
        if is_state and {"start", "complete"} <= set(map(plain, own)):
            chosen.setdefault("lifecycle", index)
    usable = set(range(len(lowered))) if is_ours(table) else values.keys() - _join_dates(table, values)
    filled = {n: it for n, it in enumerate(table.header) if n in usable}
    found = {role: index for role, index in _guess(filled, chosen).items() if index >= 0}
    for role in ("start", "end"):
        has_digits = any(letter.isdigit() for it in values.get(found.get(role, -1), ()) for letter in it)
        if role not in given and ("time" in given or not has_digits):
            found.pop(role, None)
    blank = {n: it for n, it in enumerate(table.header) if n not in values}
    if "start" in found and "end" not in found and ("time" in found or "end" not in _guess(blank, {})):
        if "time" in found:
            found["end"] = found.pop("time")
        else:
            found["time"] = found.pop("start")
    if "start" in found:
        found = {role: index for role, index in found.items() if role not in ("time", "lifecycle")}
    elif "end" in found:
        found.setdefault("time", found.pop("end"))
    for role in ("case", "activity", "start" if "start" in found else "time"):
        if role not in found:
            advice = f"name it with --{role}" + ", or --start and --end" * (role == "time")
            choices = suggest("", filter(None, filled.values()))
            raise InputError(f"{table.name}: no column with values looks like the {role}; {advice}{choices}")
    return found
