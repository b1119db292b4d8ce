"""Each case's stays at stations, from rows of any shape. The order of the rows never matters."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from simreel.portable.errors import InputError, suggest

_TRANSITIONS = {
    "queue": ("schedule", "scheduled", "enqueue", "queued", "enabled", "ready"),
    "start": ("start", "started", "begin", "resume"),
    "end": ("complete", "completed", "end", "ended", "finish", "finished", "suspend", ""),
    "abort": (
        "withdraw",
        "ateabort",
        "piabort",
        "abort",
        "aborted",
        "cancel",
        "cancelled",
        "autoskip",
        "manualskip",
    ),
    "ignore": ("assign", "reassign", "unknown"),
}
_SUFFIX = re.compile(
    r"([_ -](use|queue|wait|waiting))*([_ -](begins?|starts?|started|ends?|ended|completed?|finished))?$",
    re.I,
)
VIDIGI = {"arrivaldeparture", "queue", "resourceuse", "resourceuseend"}


class Row(NamedTuple):
    number: int
    activity: str
    transition: str
    """In lower case without punctuation."""
    t: float


@dataclass
class Stay:
    station: str
    queued: float | None = None
    start: float | None = None
    end: float | None = None
    aborted: bool = False

    @property
    def first(self) -> float:
        return next(it for it in (self.queued, self.start, self.end) if it is not None)


@dataclass
class Case:
    rows: list[Row] = field(default_factory=list)
    stays: list[Stay] = field(default_factory=list)
    source: str = "arrivals"
    arrival: float | None = None
    departure: float | None = None
    exit: str | None = None


Complain = Callable[[int, str], InputError]


def _pair(station: str, times: dict[str, list[float]]) -> list[Stay]:
    """Match one case's queueings, starts and ends at one station, first with first."""
    order = {"queue": 0, "start": 1, "end": 2, "abort": 3}
    stays: list[Stay] = []
    unended: list[Stay] = []
    for t, _, what in sorted((t, order[what], what) for what, all_times in times.items() for t in all_times):
        started = next((it for it in unended if it.start is not None), None)
        waiting = next((it for it in unended if it.start is None), None)
        stay = {"queue": None, "start": waiting, "end": started or waiting, "abort": waiting or started}[what]
        if stay is None:
            stays.append(stay := Stay(station, t if what == "queue" else None))
            unended.append(stay)
        if stay.start is None and what in ("start", "end"):
            stay.start = t
        if what in ("end", "abort"):
            stay.end, stay.aborted = t, what == "abort"
            unended[:] = [it for it in unended if it is not stay]
    return stays


def from_lifecycle(cases: Iterable[Case], complain: Complain) -> None:
    """A row with no transition is an activity that took no time."""
    meanings = {word: what for what, words in _TRANSITIONS.items() for word in words}
    for case in cases:
        times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for row in case.rows:
            if row.transition not in meanings:
                advice = suggest(row.transition, ["schedule", "start", "complete", "withdraw"])
                raise complain(
                    row.number,
                    f"`{row.transition}` is no transition (--lifecycle none ignores them){advice}",
                )
            if meanings[row.transition] != "ignore":
                times[row.activity][meanings[row.transition]].append(row.t)
        case.stays = [stay for station, own in times.items() for stay in _pair(station, own)]


def station_of(event: str) -> str:
    return event[:-40] + _SUFFIX.sub("", event[-40:]) or event


def _likeliest(votes: Counter[tuple[str, str]]) -> dict[str, str]:
    """For each event, the station with the most similar name, and of those the one most often beside it."""

    def merit(pair: tuple[str, str]) -> tuple[bool, bool, int, str]:
        event, station = (it.casefold() for it in pair)
        alike = station in event or event[:4] == station[:4]
        return station_of(event) == station, alike, votes[pair], station

    return dict(sorted(votes, key=merit))


def from_vidigi(cases: list[Case], complain: Complain) -> None:
    """Its queue and end events have names of their own, so their neighbours tell their stations."""
    ahead, behind = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for case in cases:
        uses = sorted(
            (row.t, station_of(row.activity)) for row in case.rows if row.transition == "resourceuse"
        )
        later = sorted(row.t for row in case.rows if row.transition == "queue")
        for row in case.rows:
            if row.transition == "queue":
                limit = next((t for t in later if t > row.t), math.inf)
                near = [
                    name
                    for t, name in uses
                    if row.t <= t < limit or (t == limit and name == station_of(row.activity))
                ]
                ahead.update((row.activity, name) for name in near)
            elif row.transition == "resourceuseend":
                behind.update((row.activity, name) for t, name in uses if t <= row.t)
    stations = {"queue": _likeliest(ahead), "resourceuseend": _likeliest(behind), "resourceuse": {}}
    ended = set(stations["resourceuseend"].values())
    for case in cases:
        times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for row in case.rows:
            if row.transition in stations:
                what = {"queue": "queue", "resourceuse": "start", "resourceuseend": "end"}[row.transition]
                times[stations[row.transition].get(row.activity) or station_of(row.activity)][what].append(
                    row.t
                )
            elif row.transition == "arrivaldeparture":
                _note_passage(case, row, complain)
        case.stays = [stay for station, own in times.items() for stay in _pair(station, own)]
        _end_by_moving_on(case, ended, set(stations["queue"].values()))


def _note_passage(case: Case, row: Row, complain: Complain) -> None:
    which = "arrival" if row.activity.casefold().startswith(("arriv", "enter")) else "departure"
    if getattr(case, which) not in (None, row.t):
        raise complain(
            row.number,
            f"this case has a second {which}; if it is of another run, name that column with --run-column",
        )
    setattr(case, which, row.t)


def _end_by_moving_on(case: Case, ended: set[str], served: set[str]) -> None:
    """vidigi has no event for leaving a queue unserved, and older logs have none for leaving a server."""
    onward = sorted(
        [*(stay.first for stay in case.stays), *([] if case.departure is None else [case.departure])]
    )
    for stay in case.stays:
        if stay.end is None and (stay.start is None or stay.station not in ended):
            since = stay.first if stay.start is None else stay.start
            stay.end = next((t for t in onward if t > since or t == case.departure), None)
            if stay.start is None and stay.station not in served:
                stay.start = stay.queued  # A queue that leads to no resource is only a step on the way.
            stay.aborted = stay.start is None


def put_in_order(cases: list[Case], infer_queues: bool) -> None:
    """Stays of one instant go in the order that their stations usually have.

    With `infer_queues`, a case waits for each activity from the end of those before it.
    """
    positions = defaultdict(list)
    for case in cases:
        zero = min((stay.first for stay in case.stays), default=0)
        for stay in case.stays:
            positions[stay.station].append(stay.first - zero)
    usual = {station: math.fsum(all) / len(all) for station, all in positions.items()}
    for case in cases:
        case.stays.sort(
            key=lambda it: (it.first, math.inf if it.end is None else it.end, usual[it.station], it.station)
        )
        free = None
        for stay in case.stays if infer_queues else ():
            if stay.queued is None and free is not None and free <= stay.first:
                stay.queued = free
            free = max(free or 0, math.inf if stay.end is None else stay.end)


def last_activities(cases: Iterable[Case]) -> list[str]:
    """Those that end a case more often than not, and in any event the one that ends most."""
    seen, last = Counter[str](), Counter[str]()
    for case in cases:
        seen.update(stay.station for stay in case.stays)
        last.update([final.station] if (final := final_stay(case)) else [])
    most = max(last.values(), default=0)
    return sorted(name for name, count in last.items() if 2 * count > seen[name] or count == most)


def final_stay(case: Case) -> Stay | None:
    """The last to end, if all have."""
    if not case.stays or any(stay.end is None for stay in case.stays):
        return None
    return max(reversed(case.stays), key=lambda stay: stay.end or 0)
