"""Guessing which column holds what, from the headings and the cells."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import polars as pl

from simreel.log.importing import abandoned, hidden_roles, lifecycle, vidigi
from simreel.log.importing.day_columns import Joined, join_days
from simreel.log.importing.headings import (
    A_PLACE,
    AN_ID,
    ANSWERED,
    CREATED,
    JOINS_A_QUEUE,
    PATTERNS,
    candidates,
    is_a_plan,
    is_bookkeeping,
    matches,
    plain,
    ranks,
)
from simreel.log.importing.layouts import known_layout
from simreel.log.importing.rows import Layout, Rows
from simreel.log.importing.stages import as_stages
from simreel.portable.errors import InputError, list_choices, no_such
from simreel.portable.wording import listed
from simreel.tables.table import Table, without_blanks
from simreel.tables.times import Form, form_of

TIME_ROLES = ("time", "queued", "start", "blocked", "end", "case_start", "case_end")
_NO_COLUMN = -1
"""The index of a role that the user has said no column has."""
_SAMPLE_ROWS = 100
_A_FLAG = "(is |was )?(answered|served|seen|called|solved|discharged)"


def guess_columns(table: Table, given: Mapping[str, str], date_format: str | None = None) -> Rows:
    """Return a table with the role of each column. `given` has a heading, or `none`, for some roles.

    Raises InputError if a given heading is not there, if a role that is needed has no column, or if two
    columns suit one as well as each other and disagree.
    """
    chosen = {role: _index_of(heading, table) for role, heading in given.items()}
    day = chosen.pop("day", None)
    layout, known = known_layout(table.header)
    if layout and not chosen.keys() & {"time", "start", "end", "lifecycle"}:
        found = {role: index for role, index in known.items() if index not in chosen.values()} | chosen
        return Rows(table, {role: index for role, index in found.items() if index != _NO_COLUMN}, layout)
    return _Guesser(Joined(table) if day == _NO_COLUMN else join_days(table, day, date_format), chosen).rows()


def _index_of(heading: str, table: Table) -> int:
    in_lower_case = [name.casefold() for name in table.header]
    if heading.casefold() in in_lower_case:
        return in_lower_case.index(heading.casefold())
    if heading.casefold() == "none":
        return _NO_COLUMN
    raise no_such("column", heading, filter(None, table.header), file=table.name)


def sample_of(column: pl.Series) -> pl.Series:
    """Return the first few cells of a column that have something in them."""
    return without_blanks(column).drop_nulls().head(_SAMPLE_ROWS)


class _Guesser:
    def __init__(self, joined: Joined, chosen: dict[str, int]) -> None:
        table, day_columns = joined.table, joined.day_columns
        self._joined, self._table = joined, table
        self._chosen = chosen
        self._found = dict(chosen)
        self._samples = [sample_of(column) for column in self._table.columns]
        self._forms: dict[int, Form | None] = {
            index: form_of(sample) for index, sample in enumerate(self._samples)
        }
        self._headings = {
            index: heading
            for index, heading in enumerate(table.header)
            if table.columns[index].count() and index not in day_columns
        }

    def rows(self) -> Rows:
        layout = self._find_transitions()
        for role in PATTERNS:
            if role not in self._found and not (
                layout and role in ("queued", "start", "end", "duration", "wait")
            ):
                self._find(role)
        found = self._found = {role: index for role, index in self._found.items() if index != _NO_COLUMN}
        self._settle_lifecycle(layout)
        _, day_columns, shares_days, doubtful_day = self._joined
        header = ["" if index in day_columns else name for index, name in enumerate(self._table.header)]
        days = tuple(self._table.header[index] for index in sorted(day_columns))
        rows = Rows(replace(self._table, header=header), found, layout, shares_days, days, doubtful_day)
        has_repeats = "case" in found and rows.cells("case").is_duplicated().any()
        if has_repeats:
            self._find_place()
        elif "case" not in self._chosen and plain(rows.heading("case")) in ("", "id"):
            hidden_roles.ask_for_case(rows, self._untimed(self._headings.keys() - {found.get("case")}))
        is_row_per_case = "activity" not in found and not has_repeats
        if is_row_per_case and "time" not in self._chosen and is_bookkeeping(rows.heading("time")):
            del found["time"]
        if is_row_per_case and not self._chosen.keys() & {*TIME_ROLES, "activity"}:
            forms = {index: self._forms[index] for index in self._headings}
            if stages := as_stages(rows, forms):
                return stages
        self._settle_times()
        needed = [] if is_row_per_case and found.keys() & {"queued", "start", "end"} else ["case", "activity"]
        for role in (*needed, "time"):
            is_there = found.keys() & {"time", "queued", "start", "end"} if role == "time" else role in found
            if not is_there and (role == "time" or self._chosen.get(role) != _NO_COLUMN):
                raise self._missing(role)
        if not layout:
            self._find_by_cells(rows)
        return rows

    def _untimed(self, indices: Iterable[int]) -> list[int]:
        """Return those of some columns that hold no times and no lengths of time."""
        timed = {self._found.get(role) for role in (*TIME_ROLES, "duration", "wait")}
        return sorted(
            index
            for index in indices
            if index not in timed
            and self._forms[index] in (None, "number")
            and not is_bookkeeping(self._table.header[index])
        )

    def _find_place(self) -> None:
        places = [index for index, heading in self._free().items() if matches(A_PLACE, heading)]
        if len(places) == 1 and "activity" not in self._found.keys() | self._chosen.keys():
            self._found["activity"] = places[0]

    def _find_by_cells(self, rows: Rows) -> None:
        """Find a column of transitions beside one time, or one of outcomes beside several."""
        found, free = self._found, self._untimed(self._free())
        if "time" not in found or "duration" in found:
            headings = {index: self._headings[index] for index in free}
            if (outcome := abandoned.find_outcome(self._table.columns, headings)) is not None:
                found["outcome"] = outcome
        elif "lifecycle" not in found.keys() | self._chosen.keys() and (
            (transitions := hidden_roles.find_transitions(rows, free)) is not None
        ):
            found["lifecycle"] = transitions

    def _free(self) -> dict[int, str]:
        return {
            index: heading for index, heading in self._headings.items() if index not in self._found.values()
        }

    def _find_transitions(self) -> Layout | None:
        """Find a column that says how far each activity has got, whatever its heading."""
        chosen = self._chosen.get("lifecycle")
        for index in self._free() if chosen is None else {chosen} - {_NO_COLUMN}:
            if self._forms[index] or self._samples[index].n_unique() > 20:
                continue
            values = set(map(plain, self._table.columns[index].drop_nulls().unique().head(50)))
            is_named_so = chosen is not None or "lifecycle" in ranks(self._table.header[index])
            is_vidigi = values & (vidigi.EVENT_TYPES if is_named_so else {"arrivaldeparture", "resourceuse"})
            is_state = plain(self._table.header[index]) in ("status", "state", "type", "phase")
            if is_vidigi or (
                {"start", "complete"} <= values and (is_state or values <= lifecycle.PHASES.keys())
            ):
                self._found["lifecycle"] = index
                return "vidigi" if is_vidigi else None
        return None

    def _find(self, role: str) -> None:
        suitable = {index: heading for index, heading in self._free().items() if self._suits(role, index)}
        best = candidates(role, suitable)
        if role == "case" and len(best) > 1:
            best = self._choose_case(best)
        if best:
            self._found[role] = best[0]
        elif role == "time" and not self._found.keys() & set(TIME_ROLES):
            dated = [index for index in self._free() if self._forms[index] in ("date", "time of day")]
            if len(dated) == 1:
                self._found[role] = dated[0]

    def _suits(self, role: str, index: int) -> bool:
        if role == "order":
            return self._forms[index] == "number"
        if role in ("start", "end") and "time" in self._chosen:
            return False
        is_a_time = role in (*TIME_ROLES, "duration", "wait") and role != "time"
        if (
            is_a_time
            and self._samples[index].is_in(["0", "1"]).all()
            and matches(_A_FLAG, self._headings[index])
        ):
            return False
        return not is_a_time or bool(self._samples[index].str.contains(r"\d").any())

    def _choose_case(self, indices: list[int]) -> list[int]:
        """Raise InputError if columns that suit equally put the rows into different cases."""
        # Of bare words such as `patient` and `item`, the first is the subject and the rest describe it.
        indices = [index for index in indices if matches(AN_ID, self._table.header[index])] or indices[:1]
        first, *others = (self._table.columns[index].alias(str(index)) for index in indices)
        if all(
            pl.DataFrame([first, other]).n_unique() == first.n_unique() == other.n_unique()
            for other in others
        ):
            return indices
        names = [self._table.header[index] for index in indices]
        message = f"{listed(f'`{name}`' for name in names)} may each be the case"
        raise InputError(
            message, kind="ambiguous", file=self._table.name, value="case", hint="name it with --case"
        )

    def _settle_lifecycle(self, layout: Layout | None) -> None:
        """An `event type` that holds no transitions, where nothing else names the activity, does."""
        found = self._found
        if layout or "activity" in found or "lifecycle" in self._chosen or "lifecycle" not in found:
            return
        if not set(map(plain, self._samples[found["lifecycle"]])) <= lifecycle.PHASES.keys():
            found["activity"] = found.pop("lifecycle")

    def _settle_times(self) -> None:
        """Leave the one time of each row, or else enough to know when its activity started and ended."""
        found, header = self._found, self._table.header
        # A plan beside a time that happened is not a part of what happened.
        happened = [
            role for role in ("start", "end", "time") if role in found and not is_a_plan(header[found[role]])
        ]
        for role in ("start", "end"):
            if happened and role in found and role not in (*happened, *self._chosen):
                del found[role]
        self._settle_queued()
        empty = {index: heading for index, heading in enumerate(header) if not len(self._samples[index])}
        has_steps = (
            "lifecycle" in found and self._samples[found["lifecycle"]].str.to_lowercase().n_unique() > 1
        )
        if (
            "duration" in found
            and (found.keys() >= {"start", "end"} or has_steps)
            and "duration" not in self._chosen
        ):
            del found["duration"]
        if "start" in found and not found.keys() & {"end", "duration"}:
            if "time" in found:
                found["end"] = found.pop("time")
            elif not candidates("end", empty) and not found.keys() & {"queued", "wait"}:
                found["time"] = found.pop("start")
        if "end" in found and not found.keys() & {"start", "duration", "queued"}:
            found.setdefault("time", found.pop("end"))
        if found.keys() & {"start", "end"}:
            found.pop("time", None)
            found.pop("lifecycle", None)
        elif "queued" in found and "time" in found and not has_steps and "queued" in self._chosen:
            found["end"] = found.pop("time")
        elif "queued" in found and ("time" in found or not found.keys() & {"wait", "duration"}):
            found.setdefault("time", found.pop("queued"))
        # An activity may be created long before it can start, so a stated wait says more.
        knows_waits = found.keys() >= {"queued", "start"} and not (
            "activity" in found and "queued" not in self._chosen and matches(CREATED, header[found["queued"]])
        )
        if "wait" not in self._chosen and ("time" in found or knows_waits):
            found.pop("wait", None)

    def _settle_queued(self) -> None:
        found, header = self._found, self._table.header
        if "queued" in self._chosen:
            return
        if "queued" not in found and "start" in found and matches(ANSWERED, header[found["start"]]):
            # Beside the time that a call was answered, the time that it started is the start of its wait.
            earlier = [index for index in candidates("start", self._free()) if not is_a_plan(header[index])]
            if len(earlier) == 1:
                found["queued"] = earlier[0]
        if "queued" not in found or matches(JOINS_A_QUEUE, header[found["queued"]]):
            return
        if "start" in found and self._forms[found["queued"]] != self._forms[found["start"]]:
            del found["queued"]
        elif "end" in found and not found.keys() & {"start", "duration", "wait", "time"}:
            # With only an arrival and a departure, nothing says how much of the stay was a wait.
            found["start"] = found.pop("queued")

    def _missing(self, role: str) -> InputError:
        options = "--time, or --start and --end" if role == "time" else f"--{role}"
        hint = f"name it with {options}; {list_choices(filter(None, self._headings.values()))}"
        message = f"no column with values looks like the {role}"
        return InputError(message, kind="missing", file=self._table.name, value=role, hint=hint)
