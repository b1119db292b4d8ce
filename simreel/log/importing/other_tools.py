"""Reading the rows that another tool wrote: first as cases with their visits, and then as events."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from simreel.log.importing import lifecycle, vidigi
from simreel.log.importing.choices import Choices
from simreel.log.importing.columns import TIME_ROLES, plain
from simreel.log.importing.own_export import parse_servers
from simreel.log.importing.runs import Guesses, Run, natural_order
from simreel.log.importing.visits import Case, Row, Visit, final_visit, last_activities, put_in_order
from simreel.portable.errors import no_such
from simreel.portable.trace.log_assembly import Assembly
from simreel.portable.trace.recorder import Recorder
from simreel.portable.wording import listed

# Calls of one instant are made in the order of these ranks, so that a server is freed before it is taken.
_FREES_OR_WAITS = 0
_STARTS_AND_ENDS_AT_ONCE = 1
_STARTS = 2


class _Call(NamedTuple):
    """A call of one of the recorder's methods, for one case."""

    t: float
    rank: int
    method: Callable[[Recorder, float, str, Any], None]
    place: str | None


def assemble(run: Run, times: Mapping[str, float], choices: Choices, guesses: Guesses) -> Assembly:
    """Return the events of a run, and add to `guesses`. `times` has the value of each time's text.

    Raises InputError for a row that makes no sense, and for a choice that names no activity or station.
    """
    cases_by_name = _read_cases(run, times)
    cases = list(cases_by_name.values())
    transitions = {row.transition for case in cases for row in case.rows}
    is_vidigi = bool(transitions & (vidigi.EVENT_TYPES - {"queue"}))
    if is_vidigi:
        vidigi.find_visits(cases, run.table)
        if ignored := transitions - vidigi.EVENT_TYPES:
            guesses["ignored"] = f"rows of the types {listed(sorted(ignored))}"
        guesses["shape"] = "vidigi’s"
    else:
        if "start" not in run.columns:
            lifecycle.find_visits(cases, run.table)
        guesses["shape"] = "a row for each event" if "time" in run.columns else "a row for each activity"
    put_in_order(cases, infer_queues=not is_vidigi)
    stations = {visit.station for case in cases for visit in case.visits}
    has_departures = is_vidigi or {"exit", "horizon"} <= run.columns.keys()
    if choices.last or not has_departures:
        _infer_departures(cases, sorted(stations), choices.last, guesses)
    recorder = _record(cases_by_name)
    _declare_servers(recorder, run, stations, choices.servers)
    return recorder.assemble().assembly


def _read_cases(run: Run, times: Mapping[str, float]) -> dict[str, Case]:
    cases = defaultdict[str, Case](Case)
    spellings = _usual_spellings(run)
    # Only the formats of `simreel export` have a horizon, and only their sources and exits are ours.
    is_exported = "horizon" in run.columns
    for row in run.rows:
        name = run.cell(row, "case")
        activity = spellings[run.cell(row, "activity").casefold()]
        t, queued, start, end = (times.get(run.cell(row, role)) for role in TIME_ROLES)
        in_order = [time for time in (queued, start, end) if time is not None]
        if not name:
            raise run.table.error(row, "this row has no case", kind="missing")
        if not activity:
            raise run.table.error(row, "this row has no activity", kind="missing")
        if t is None and not in_order:
            raise run.table.error(row, "this row has no time", kind="missing")
        case = cases[name]
        if is_exported:
            case.source = run.cell(row, "source") or case.source
        if t is None:
            if in_order != sorted(in_order):
                message = "this activity ends before it starts, or starts before it is queued"
                raise run.table.error(row, message, kind="impossible_event", value=activity)
            case.visits.append(Visit(activity, queued, end if start is None else start, end))
        elif is_exported and run.cell(row, "exit"):
            case.departure = t
            case.exit = run.cell(row, "exit")
        else:
            case.rows.append(Row(row, activity, plain(run.cell(row, "lifecycle")), t))
    return cases


def _usual_spellings(run: Run) -> dict[str, str]:
    """Return each activity's commonest spelling, by its lower case. A tie goes to the first in order."""
    counts = Counter(run.cell(row, "activity") for row in run.rows)
    usual: dict[str, str] = {}
    for spelling in sorted(counts, key=lambda spelling: (-counts[spelling], spelling)):
        usual.setdefault(spelling.casefold(), spelling)
    return usual


def _infer_departures(
    cases: list[Case], activities: list[str], chosen: Sequence[str], guesses: Guesses
) -> None:
    """Let each case leave at the end of its final visit, if that is to one of the last activities."""
    for name in chosen:
        if name != "*" and name not in activities:
            raise no_such("activity", name, activities)
    last = activities if "*" in chosen else chosen or last_activities(cases)
    quoted = listed(f"`{name}`" for name in last)
    guesses["last"] = f"a case has left if it ends with {quoted}; change that with --last"
    for case in cases:
        final = final_visit(case)
        if case.departure is None and final and final.station in last:
            case.departure = final.end


def _record(cases: Mapping[str, Case]) -> Recorder:
    """Return a recorder that has been told all that happened. Ties go by the natural order of the cases."""
    calls = [(call, name) for name in sorted(cases, key=natural_order) for call in _calls(cases[name])]
    calls.sort(key=lambda pair: (pair[0].t, pair[0].rank))
    recorder = Recorder()
    for call, name in calls:
        call.method(recorder, call.t, name, call.place)
    return recorder


def _calls(case: Case) -> Iterator[_Call]:
    """Yield what happened to a case, in order. Within an instant its ranks never fall, to keep that order."""
    calls = [call for visit in case.visits for call in _calls_of_visit(visit)]
    if case.departure is not None:
        calls = [call for call in calls if call.t <= case.departure]
        calls.append(_Call(case.departure, _FREES_OR_WAITS, Recorder.leave, case.exit))
    calls.sort(key=lambda call: call.t)
    first_times = [t for t in (case.arrival, calls[0].t if calls else None) if t is not None]
    if not first_times:
        return
    previous = _Call(min(first_times), _FREES_OR_WAITS, Recorder.arrive, case.source)
    yield previous
    for call in calls:
        if call.t == previous.t and call.rank < previous.rank:
            call = call._replace(rank=previous.rank)
        yield call
        previous = call


def _calls_of_visit(visit: Visit) -> Iterator[_Call]:
    queued = visit.first_time if visit.start is None else visit.queued
    if queued is not None:
        yield _Call(queued, _FREES_OR_WAITS, Recorder.queue, visit.station)
    if visit.start is not None:
        rank = _STARTS_AND_ENDS_AT_ONCE if visit.end == visit.start else _STARTS
        yield _Call(visit.start, rank, Recorder.start, visit.station)
    if visit.end is not None:
        ending = Recorder.finish
        if visit.aborted:
            ending = Recorder.give_up if visit.start is None else Recorder.interrupt
        yield _Call(visit.end, _FREES_OR_WAITS, ending, visit.station)


def _declare_servers(recorder: Recorder, run: Run, stations: set[str], chosen: Mapping[str, float]) -> None:
    """Give stations the servers that the file states, and then those that the user chose."""
    last_rows = {run.cell(row, "activity"): row for row in run.rows if run.cell(row, "servers")}
    for activity, row in last_rows.items():
        station = activity if activity in stations else vidigi.station_of(activity)
        text = run.cell(row, "servers")
        try:
            servers = parse_servers(text)
        except ValueError:
            raise run.table.error(
                row, "its `servers` is not a number", kind="bad_value", value=text
            ) from None
        if station in stations:
            recorder.station(station, math.inf if isinstance(servers, str) else servers)
    for station, count in chosen.items():
        if station not in stations:
            raise no_such("station", station, sorted(stations))
        recorder.station(station, count)
