"""Guessing which column holds what."""

import re
from collections.abc import Mapping

from simreel.portable.errors import InputError, list_choices, no_such
from simreel.tables.reading import Table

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
"""Each role has patterns for a heading's words in lower case, the likeliest first. A space is optional."""
TIME_ROLES = ("time", "queued", "start", "end")
_UNITS = {"s": "s|secs?|seconds?", "min": "mins?|minutes?", "h": "h|hrs?|hours?", "day": "days"}
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?", re.I)
_DAY = re.compile(r"\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}")
_NO_COLUMN = -1
"""The index of a role that the user has said no column has."""

_Values = Mapping[int, set[str]]
"""The distinct texts of each column that has any, by its index."""


def plain(heading: str) -> str:
    """Return a heading, or any other name, in lower case and with only its letters and digits."""
    return re.sub(r"[\W_]", "", heading.casefold())


def unit_in(heading: str) -> str | None:
    """Return the time unit that ends a heading such as `start (s)`, or None if none does."""
    words = _words(heading)
    return next((unit for unit, pattern in _UNITS.items() if re.search(f" ({pattern})$", words)), None)


def is_own_export(table: Table) -> bool:
    """Return whether `simreel export` wrote a table, in its default format."""
    return {"caseid", "time", "event", "effect", "place"} <= set(map(plain, table.header))


def header_score(cells: list[str], given: Mapping[str, str]) -> int:
    """Return how much a row looks like the header. A heading that the user has given counts the most."""
    given_headings = {heading.casefold() for heading in given.values()}
    named = [cell for cell in cells if cell and cell.casefold() in given_headings]
    guessed = _match_roles({index: cell for index, cell in enumerate(cells[:500]) if cell}, {})
    return 2 * len(named) + len(guessed)


def guess_columns(table: Table, given: Mapping[str, str]) -> dict[str, int]:
    """Return the index of the column that has each role.

    `given` has a heading, or `none`, for each role that the user chose. Where days and times of day are in
    separate columns, this joins them in the table. Raises InputError if a given heading is not there, or no
    column is found for the case, the activity or the time.
    """
    chosen = {role: _index_of(heading, table) for role, heading in given.items()}
    all_values = {index: {row[index] for row in table.rows} - {""} for index in range(len(table.header))}
    values = {index: texts for index, texts in all_values.items() if texts}
    for index, texts in values.items():
        if index not in chosen.values() and _holds_transitions(table.header[index], texts):
            chosen.setdefault("lifecycle", index)
    usable = set(all_values) if is_own_export(table) else values.keys() - _join_dates(table, values)
    headings = {index: heading for index, heading in enumerate(table.header) if index in usable}
    found = {role: index for role, index in _match_roles(headings, chosen).items() if index != _NO_COLUMN}
    for role in ("start", "end"):
        is_guess = role in found and role not in given
        if is_guess and ("time" in given or not _has_digits(values.get(found[role], set()))):
            del found[role]
    empty_columns = {index: heading for index, heading in enumerate(table.header) if index not in values}
    _settle_times(found, has_empty_end="end" in _match_roles(empty_columns, {}))
    for role in ("case", "activity", "start" if "start" in found else "time"):
        if role not in found:
            options = "--time, or --start and --end" if role == "time" else f"--{role}"
            hint = f"name it with {options}; {list_choices(filter(None, headings.values()))}"
            message = f"no column with values looks like the {role}"
            raise InputError(message, kind="missing", file=table.name, value=role, hint=hint)
    return found


def _index_of(heading: str, table: Table) -> int:
    in_lower_case = [name.casefold() for name in table.header]
    if heading.casefold() in in_lower_case:
        return in_lower_case.index(heading.casefold())
    if heading.casefold() == "none":
        return _NO_COLUMN
    raise no_such("column", heading, filter(None, table.header), file=table.name)


def _holds_transitions(heading: str, texts: set[str]) -> bool:
    is_state = heading.casefold() in ("status", "state", "type", "phase")
    return is_state and {"start", "complete"} <= set(map(plain, texts))


def _has_digits(texts: set[str]) -> bool:
    return any(character.isdigit() for text in texts for character in text)


def _settle_times(found: dict[str, int], has_empty_end: bool) -> None:
    """Leave in `found` either the one time of each row, or else its start and its end."""
    if "start" in found and "end" not in found:
        if "time" in found:
            found["end"] = found.pop("time")
        elif not has_empty_end:
            found["time"] = found.pop("start")
    if "start" in found:
        found.pop("time", None)
        found.pop("lifecycle", None)
    elif "end" in found:
        found.setdefault("time", found.pop("end"))


def _words(heading: str) -> str:
    """Return a heading's words in lower case, with a space between each. A capital starts a word."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:100])
    return " ".join(re.findall(r"[^\W_]+", spaced)).casefold()


def _match_roles(headings: Mapping[int, str], chosen: Mapping[str, int]) -> dict[str, int]:
    """Return `chosen`, with a column for each other role whose patterns one of the headings matches."""
    found = dict(chosen)
    words = {index: _words(re.sub(r"[(\[].*[)\]]$", "", heading)) for index, heading in headings.items()}
    for role, patterns in _ROLES.items():
        for pattern in patterns:
            matcher = re.compile(pattern.replace(" ", " ?"))
            for index, heading in headings.items():
                # In XES, a heading that starts with `case:` is about the whole case.
                suits_role = role == "case" or not heading.casefold().startswith("case:")
                if suits_role and index not in found.values() and matcher.fullmatch(words[index]):
                    found.setdefault(role, index)
    return found


def _join_dates(table: Table, values: _Values) -> set[int]:
    """Put the day before each time of day, where days have a column of their own. Return those columns."""
    days = [index for index, texts in values.items() if all(map(_DAY.fullmatch, texts))]
    clocks = [index for index, texts in values.items() if all(map(_TIME_OF_DAY.fullmatch, texts))]
    joined = set()
    for clock in clocks:
        day = _day_column(table, clock, days)
        if day is None:
            continue
        joined.add(day)
        for row in table.rows:
            if row[clock]:
                row[clock] = f"{row[day]} {row[clock]}"
    return joined


def _day_column(table: Table, clock: int, days: list[int]) -> int | None:
    """Return the column of days that goes with one of times, as `Start Date` does with `Start Time`."""

    def subject(index: int) -> set[str]:
        return set(_words(table.header[index]).split()) - {"date", "day", "time"}

    fitting = [day for day in days if subject(day) == subject(clock)] or [
        day for day in days if not subject(day)
    ]
    if fitting:
        return fitting[0]
    return days[0] if len(days) == 1 and "birth" not in subject(days[0]) else None
