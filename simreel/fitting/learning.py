"""Choosing the part of a log to learn from, and learning from it."""

from collections import Counter, defaultdict
from math import inf
from statistics import mode

from simreel.fitting.arrivals import Arrivals, find_arrivals
from simreel.fitting.file_ends import is_drained, long_stay, mark_cases_under_way, sound_end
from simreel.fitting.findings import Findings
from simreel.fitting.history import History
from simreel.fitting.model_text import ModelText, Setting
from simreel.fitting.observed import digest_of, hides_first_waits
from simreel.fitting.routes import Node
from simreel.fitting.week import Week, follow_clock_changes, has_cycles
from simreel.log import Log
from simreel.model.presentation import clock_start
from simreel.portable import wording
from simreel.portable.errors import InputError

FEWEST_CASES = 50
MOST_STATIONS = 60
_FEWEST_VISITS = 5
_RARE = 0.01
_MOST_SOURCES = 8
_CASES_IN_A_RUN = 10_000


def learn(log: Log, whole: History, hold_out: float, title: str) -> tuple[Findings, ModelText, list[str]]:
    """Return what all but the held-out end of a log shows, that as a model, and notes on what was left out.

    Raises InputError if the log has too little, or is of a process that no fit can express.
    """
    _check_can_fit(whole, log)
    under_way = mark_cases_under_way(whole)
    end = sound_end(whole)
    cut = end * (1 - hold_out)
    past = whole.until(cut if hold_out else whole.end)
    week = Week.of(whole.hour, clock_start(log.header["start"]) if "start" in log.header else None)
    is_one_run, notes = not has_cycles(end, week), []
    if under_way:
        notes.append(f"{under_way:,} cases were under way when the log began, and do not count as arrivals")
    if clock_changes := follow_clock_changes(past, week):
        days = wording.listed(map(str, clock_changes))
        notes.append(f"the working day moves by an hour on {days}, which is taken for a change of the clocks")
    notes += _drop_rare_stations(past, log)
    arrivals = _arrivals(past, whole if is_one_run else past, end if is_one_run else min(cut, past.end), week)
    found = Findings(past, week, _stated_servers(log), hides_first_waits(log, past))
    usual_exit = mode(case.exit for case in whole.cases if case.departure is not None)
    if dropped := found.routes.drop_rare(len(past.cases), Node("exit", usual_exit)):
        notes.append(f"rare routes are left out, which were taken {wording.counted(dropped, 'time')} in all")
    stops = is_one_run and (is_drained(whole) or end < whole.end)
    last_arrival = max(case.arrival for case in whole.cases)
    long_enough = max(20 * long_stay(whole), end * _CASES_IN_A_RUN / len(whole.cases))
    setting = Setting(
        title=title,
        has_cases=log.header.get("origin") == "imported",
        length=2 * whole.end if stops else min(whole.end, long_enough),
        last_arrival=last_arrival + end / len(whole.cases) / 2 if stops else None,
        fitted=(digest_of(whole), cut) if hold_out else None,
    )
    return found, ModelText(found, arrivals, setting), notes


def _check_can_fit(history: History, log: Log) -> None:
    finished = sum(case.departure is not None and bool(case.visits) for case in history.cases)
    if finished < FEWEST_CASES:
        message = (
            f"it has {wording.counted(finished, 'finished case')}, and a fit needs at least {FEWEST_CASES}"
        )
        raise InputError(message, kind="too_little_data", file=log.name, value=finished)
    moments = Counter(case.arrival for case in history.cases)
    if len(moments) < 10 or 2 * max(moments.values()) > len(history.cases):
        message = "most of its cases arrive at the same moment, so it does not show how work comes in"
        hint = "write the model by hand, with `initial` or a timetable"
        raise InputError(message, kind="unsupported", file=log.name, hint=hint)


def _drop_rare_stations(history: History, log: Log) -> list[str]:
    """Take out of a history the stations with very few visits and little work, and return a note of them."""
    lengths = {
        name: [visit.end - visit.start for visit in own if visit.start is not None and visit.end is not None]
        for name, own in history.by_station().items()
    }
    work = sum(map(sum, lengths.values()))
    rare = [
        name
        for name, own in lengths.items()
        if len(own) < _FEWEST_VISITS or (len(own) < _RARE * len(history.cases) and sum(own) <= _RARE * work)
    ]
    if (kept := len(lengths) - len(rare)) > MOST_STATIONS:
        message = f"it has {kept:,} activities that are not rare, and a fit takes at most {MOST_STATIONS}"
        raise InputError(message, kind="limit", file=log.name, value=kept, hint="group them into fewer steps")
    if not kept:
        message = f"no activity was finished as many as {_FEWEST_VISITS} times"
        raise InputError(
            message, kind="too_little_data", file=log.name, hint="is the column of activities the right one?"
        )
    dropped = set(rare)
    for case in history.cases if rare else ():
        case.visits = [visit for visit in case.visits if visit.station not in dropped]
    names = [
        *(f"`{history.labels[name]}`" for name in rare[:5]),
        *([f"{len(rare) - 5:,} more"] if rare[5:] else []),
    ]
    return (
        [f"rare activities are left out, and their time counts as delay: {wording.listed(names)}"]
        if rare
        else []
    )


def _arrivals(past: History, timed: History, end: float, week: Week) -> dict[str, Arrivals]:
    """Return each source's arrivals in `timed`. The cases of a small source go to the largest, in both."""
    counts = Counter(case.source for case in past.cases if not case.was_under_way)
    [largest, *others] = [name for name, count in counts.most_common(_MOST_SOURCES) if count >= 20] or [
        past.cases[0].source
    ]
    times = defaultdict[str, list[float]](list)
    for case in [*past.cases, *timed.cases]:
        case.source = case.source if case.source in others else largest
    for case in timed.cases:
        if case.arrival <= end and not case.was_under_way:
            times[case.source].append(case.arrival)
    return {name: find_arrivals(own, end, week, timed.resolution()) for name, own in times.items()}


def _stated_servers(log: Log) -> dict[str, float]:
    """Return the servers of each station that the log gives one number for, or calls unlimited."""
    changing = {meaning.place for meaning in log.catalog.meanings.values() if meaning.effect == "capacity"}
    return {
        name: inf if station.is_unlimited else station.servers or 0
        for name, station in log.catalog.stations.items()
        if station.is_unlimited or (station.servers and name not in changing)
    }
