"""An event log from another tool, as a log of ours. See docs/importing.md."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from simreel.log.case_ids import case_ids
from simreel.log.importing import own_export, visits
from simreel.log.importing.columns import TIMES, guess_columns, is_ours, plain, score, unit_in
from simreel.log.importing.table import Table, read_table
from simreel.log.importing.times import ORDERS, read_times
from simreel.log.importing.visits import Case, Row, Stay
from simreel.log.reading import Log
from simreel.portable.errors import InputError, RunError, suggest
from simreel.portable.spec import SCHEMA, Json
from simreel.portable.trace.assembly import Assembly
from simreel.portable.trace.recorder import Recorder
from simreel.portable.wording import SECONDS, counted, listed

IMPORT_ID = "import-1"
_BLANK = {"", "na", "n/a", "nan", "nat", "null", "none", "-"}


@dataclass(frozen=True)
class Choices:
    """What overrides the guesses."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """A heading for any of `case`, `activity`, `time`, `start`, `end`, `lifecycle` and `run`."""
    run: str | None = None
    last: Sequence[str] = ()
    """The activities after which a case has left; `*` is any."""
    servers: Mapping[str, float] = field(default_factory=dict)
    time_unit: str | None = None
    time_zone: str | None = None
    date_order: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    number_cases: bool = False
    """Whether the log leaves out the case ids."""

    def __post_init__(self) -> None:
        for name, choices in {"time_unit": SECONDS, "date_order": ORDERS, "decimal": (".", ",")}.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"--{name.replace('_', '-')} cannot be `{value}`{suggest('', choices)}")


def import_csv(path: Path, choices: Choices) -> tuple[Log, dict[str, str]]:
    """The log, and what was guessed on the way."""
    job = _Import(read_table(path, choices.encoding, lambda cells: score(cells, choices.columns)), choices)
    try:
        log = Log(b"".join(job.pieces()), str(path))
    except (InputError, RunError) as error:
        raise InputError(
            str(error) if str(error).startswith((str(path), "--")) else f"{path}: {error}"
        ) from None
    if ids := case_ids(log):
        job.said["case ids"] = (
            f"such as `{ids[0]}` will be public if the log is; --number-cases replaces them with numbers"
        )
    stats = log.stats
    job.said["result"] = (
        f"{counted(stats.arrived, 'case')}, {stats.in_system:,} unfinished, {counted(stats.events, 'event')}"
    )
    return log, job.said


def _natural(text: str) -> list[tuple[int, str]]:
    return [(len(it) if it.isdigit() else 0, it) for it in re.split(r"(\d+)", text)]


class _Import:
    def __init__(self, table: Table, choices: Choices) -> None:
        self.table, self.choices = table, choices
        self.columns = guess_columns(table, choices.columns)
        self.said = {"read as": table.how} | {
            role: f"column `{table.header[at]}`" for role, at in self.columns.items()
        }
        if unused := [it for at, it in enumerate(table.header) if it and at not in self.columns.values()]:
            self.said |= {} if is_ours(table) else {"unused": listed(f"`{it}`" for it in unused[:20])}
        self.rows = self._one_run()

    def cell(self, row: int, role: str) -> str:
        text = self.table.rows[row][self.columns[role]] if role in self.columns else ""
        return "" if role not in ("case", "activity") and text.casefold() in _BLANK else text

    def _one_run(self) -> list[int]:
        runs = defaultdict(list)
        for row in range(len(self.table.rows)):
            parts = self.cell(row, "scenario"), re.sub(r"[.,]0+$", "", self.cell(row, "run"))
            runs["/".join(filter(None, parts))].append(row)
        names = sorted(runs, key=lambda name: (not name, _natural(name)))
        wanted = names[0] if self.choices.run is None else self.choices.run
        if wanted not in runs:
            raise InputError(
                f"{self.table.name}: there is no run `{wanted}`{suggest('', filter(None, names))}"
            )
        if len(names) > 1:
            others = listed(names if len(names) < 9 else [*names[:3], "…", names[-1]])
            self.said["runs"] = (
                f"only run {wanted} of {len(names):,} is imported; choose from {others} with --run"
            )
        return runs[wanted]

    def pieces(self) -> list[bytes]:
        table, choices, ours = self.table, self.choices, is_ours(self.table)
        written: dict[str, int] = {}
        for row in self.rows:
            for role in TIMES:
                written.setdefault(self.cell(row, role), row)
        written.pop("", None)
        headed = (unit_in(table.header[self.columns[role]]) for role in TIMES if role in self.columns)
        stated = self.cell(self.rows[0], "time_unit").casefold() or next(filter(None, headed), "")
        unit = choices.time_unit or (stated if stated in SECONDS else None)
        header: Json = {"engine": IMPORT_ID, "origin": "imported", "params": {}, "schema": SCHEMA}
        self.times: Mapping[str, float] = {}
        if written:
            decimal = (
                choices.decimal or ("," if any("," in it for it in written) else ".")
                if ours
                else choices.decimal
            )
            times = read_times(table, written, unit, decimal, choices.date_order, choices.time_zone)
            self.times, self.said["times"] = times.values, times.how
            header |= {"start": times.start} if times.start else {}
        if ours and (choices.last or choices.servers):
            raise InputError(
                "simreel’s own export says who left and how many servers there are; edit it instead"
            )
        assembly = own_export.assemble(table, self.rows, self.times) if ours else self._assemble()
        horizon, pieces = max(self.times.values(), default=0), list[bytes]()
        if (
            re.fullmatch(r"\d{1,13}([.,]\d+)?", stated := self.cell(self.rows[0], "horizon"))
            and "start" not in header
        ):
            horizon = max(horizon, own_export.figure(stated))
        assembly.write(
            pieces.append, header, horizon or 1, unit or "min", name_items=not choices.number_cases
        )
        return pieces

    def _cases(self) -> dict[str, Case]:
        cases, error = defaultdict[str, Case](Case), self.table.error
        spellings = Counter(self.cell(row, "activity") for row in self.rows)
        usual = {
            it.casefold(): it for it in sorted(sorted(spellings, reverse=True), key=spellings.__getitem__)
        }
        for row in self.rows:
            name, activity = self.cell(row, "case"), usual[self.cell(row, "activity").casefold()]
            t, queued, start, end = (
                self.times.get(self.cell(row, it)) for it in ("time", "queued", "start", "end")
            )
            for role, value in (
                ("case", name),
                ("activity", activity),
                ("time", {t, queued, start, end} - {None}),
            ):
                if not value:
                    raise error(row, f"this row has no {role}")
            case = cases[name]
            case.source = (
                self.cell(row, "source")
                if "horizon" in self.columns and self.cell(row, "source")
                else case.source
            )
            if t is not None and "horizon" in self.columns and self.cell(row, "exit"):
                case.departure, case.exit = t, self.cell(row, "exit")
            elif t is not None:
                case.rows.append(Row(row, activity, plain(self.cell(row, "lifecycle")), t))
            elif (known := [it for it in (queued, start, end) if it is not None]) != sorted(known):
                raise error(row, "this activity ends before it starts, or starts before it is queued")
            else:
                case.stays.append(Stay(activity, queued, end if start is None else start, end))
        return cases

    def _assemble(self) -> Assembly:
        named = self._cases()
        cases, complain = list(named.values()), self.table.error
        kinds = {row.transition for case in cases for row in case.rows}
        is_vidigi = bool(kinds & (visits.VIDIGI - {"queue"}))
        if is_vidigi:
            visits.from_vidigi(cases, complain)
            if ignored := kinds - visits.VIDIGI:
                self.said["ignored"] = f"rows of the types {listed(sorted(ignored))}"
        elif "start" not in self.columns:
            visits.from_lifecycle(cases, complain)
        shape = "a row for each event" if "time" in self.columns else "a row for each activity"
        self.said["shape"] = "vidigi’s" if is_vidigi else shape
        visits.put_in_order(cases, infer_queues=not is_vidigi)
        if self.choices.last or not (is_vidigi or {"exit", "horizon"} <= self.columns.keys()):
            self._depart(cases)
        log = Recorder()
        deeds = sorted(
            (t, rank, _natural(name), order, name, what, place)
            for name, case in named.items()
            for order, (t, rank, what, place) in enumerate(_deeds(case))
        )
        for t, _, _, _, name, what, place in deeds:
            getattr(log, what)(t, name, place)
        self._count_servers(log, {stay.station for case in cases for stay in case.stays})
        return log.assemble()[0]

    def _depart(self, cases: list[Case]) -> None:
        activities = sorted({stay.station for case in cases for stay in case.stays})
        for name in set(self.choices.last) - {*activities, "*"}:
            raise InputError(f"there is no activity `{name}`{suggest(name, activities)}")
        last = activities if "*" in self.choices.last else self.choices.last or visits.last_activities(cases)
        self.said["last"] = (
            f"a case has left if it ends with {listed(f'`{it}`' for it in last)}; change that with --last"
        )
        for case in cases:
            if case.departure is None and (final := visits.final_stay(case)) and final.station in last:
                case.departure = final.end

    def _count_servers(self, log: Recorder, stations: set[str]) -> None:
        stated = {self.cell(row, "activity"): row for row in self.rows if self.cell(row, "servers")}
        for activity, row in stated.items():
            name = activity if activity in stations else visits.station_of(activity)
            try:
                servers = own_export.servers_of(self.cell(row, "servers"))
            except ValueError:
                raise self.table.error(row, "its `servers` is not a number") from None
            if name in stations:
                log.station(name, math.inf if isinstance(servers, str) else servers)
        for name, count in self.choices.servers.items():
            if name not in stations:
                raise InputError(f"there is no station `{name}`{suggest(name, sorted(stations))}")
            log.station(name, count)


def _deeds(case: Case) -> Iterator[tuple[float, int, str, str | None]]:
    """What happened to a case, in order. Within an instant a low rank goes first, to free servers."""
    timed: list[tuple[float, int, int, str, str | None]] = []
    for number, stay in enumerate(case.stays):
        ending = ("give_up" if stay.start is None else "interrupt") if stay.aborted else "finish"
        queued = stay.first if stay.start is None and stay.queued is None else stay.queued
        for step, (t, what) in enumerate(((queued, "queue"), (stay.start, "start"), (stay.end, ending))):
            if t is not None and (case.departure is None or t <= case.departure):
                timed.append((t, number, step, what, stay.station))
    timed.sort()
    times = [it for it in (case.arrival, case.departure, timed[0][0] if timed else None) if it is not None]
    if times:
        yield min(times), 0, "arrive", case.source
    latest, rank = -1.0, 0
    for t, number, _, what, place in timed:
        own_rank = (1 if case.stays[number].end == t else 2) if what == "start" else 0
        latest, rank = t, max(own_rank, rank if t == latest else 0)
        yield t, rank, what, place
    if case.departure is not None:
        yield case.departure, rank if case.departure == latest else 0, "leave", case.exit
