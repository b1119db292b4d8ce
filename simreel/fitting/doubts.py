"""What a fitted model's reader must be told, beside how it fared in its test."""

from collections.abc import Iterator

from simreel.fitting.comparison import TOLERANCE
from simreel.fitting.findings import Findings
from simreel.fitting.history import INSTANT, History
from simreel.fitting.model_text import ModelText
from simreel.fitting.samples import differ, mean
from simreel.fitting.staff_doubts import staff_doubts
from simreel.fitting.validation import Validation
from simreel.log import Log
from simreel.portable.errors import Problem
from simreel.portable.wording import counted, listed, percent, readable_duration

_COMFORTABLE_CASES = 200
_MOSTLY = 0.5
_FAR_OFF = 0.25
_TREND = 0.08
_BEYOND_A_FIT = {
    "hold": "work that is blocked until there is room ahead, which the model counts as service",
    "preempt": "work that is interrupted, which the model has as a second visit",
    "fail": "breakdowns, which the model has only as longer times",
    "level": "stocks or other quantities, on which nothing in the model depends",
}
"""What each effect of an event shows."""
_NO_USE = "the model cannot say what staff or demand would change"


def doubts(log: Log, found: Findings, text: ModelText) -> Iterator[Problem]:
    """Yield each reason to distrust a model as `unreliable`, and each thing that was `assumed`."""
    yield from _of_the_sample(found)
    yield from _of_the_process(log, found)
    yield from staff_doubts(found, text)
    if all(max(found.stations[name].service.args) <= INSTANT for name in text.stations):
        message = f"the log does not say how long any work took, so it all passes for waiting, and {_NO_USE}"
        yield Problem("unreliable", message, hint="give each activity a start and an end")
    elif not text.params:
        message = f"nothing was seen to wait for a server, so {_NO_USE}"
        yield Problem("unreliable", message, hint="name who did the work with --resource, or give --servers")
    else:
        yield from _assumptions(found, text)


def _of_the_sample(found: Findings) -> Iterator[Problem]:
    cases = found.history.cases
    finished = sum(case.departure is not None for case in cases)
    if 2 * finished < len(cases):
        message = f"only {finished:,} of {len(cases):,} cases had finished, so it knows little of long ones"
        yield Problem("unreliable", message, value=finished, hint="fit a longer log")
    elif finished < _COMFORTABLE_CASES:
        message = f"it rests on only {finished} finished cases, and a small error in a load moves waits a lot"
        yield Problem("unreliable", message, value=finished, hint="fit a longer log")
    lengths = [
        visit.end - visit.start for visit in found.history.visits() if visit.end and visit.start is not None
    ]
    if (
        any(lengths)
        and 2 * sum(length < INSTANT for length in lengths) > len(lengths)
        and found.resolution > mean(lengths)
    ):
        step = readable_duration(found.resolution, found.history.time_unit)
        yield Problem(
            "unreliable", f"its times are only to the nearest {step}, and most work takes less than that"
        )


def _of_the_process(log: Log, found: Findings) -> Iterator[Problem]:
    labels = found.history.labels
    effects = {log.catalog.meanings[name].effect for name in {event["type"] for event in log.events}}
    shown = [words for effect, words in _BEYOND_A_FIT.items() if effect in effects]
    if any(station.seizes for station in log.catalog.stations.values()):
        shown.append("resources that items keep from station to station, which the model lacks")
    if found.tangles:
        pairs = [f"`{labels[one]}` with `{labels[other]}`" for one, other in found.tangles[:3]]
        names = listed([*pairs, "others"] if found.tangles[3:] else pairs)
        shown.append(
            f"work that overlaps in a way that no fork can express, which the model does in turn: {names}"
        )
    yield from (Problem("unreliable", f"the log has {words}") for words in shown)


def _assumptions(found: Findings, text: ModelText) -> Iterator[Problem]:
    labels = found.history.labels
    delays = {str(node.key): delay.total for node, delay in found.delays.items() if node.kind == "station"}
    if sum(delays.values()) > _MOSTLY * found.total_wait > 0:
        share = percent(min(1, sum(delays.values()) / found.total_wait), 0)
        longest = labels[max(delays, key=delays.__getitem__)]
        yield Problem(
            "assumed",
            f"{share} of all the waiting is delay that no queue explains, above all before `{longest}`, and "
            "more staff do not shorten it. If they were in fact busy with work that is not in the log, the "
            "model understates what more would do",
        )
    if inferred := [
        f"{found.pools[pool].staffing.size} at `{labels[pool.stations[0]]}`"
        for pool in text.params
        if not pool.staff and not found.pools[pool].is_stated
    ]:
        yield Problem(
            "assumed",
            "the log does not say who did the work, so servers are inferred from overlaps: "
            f"{listed(inferred)}. Staff who are shared between stations cannot be seen that way",
            hint="--resource or --servers would say",
        )
    firsts = {
        case.visits[0].station for case in found.history.cases if case.visits and not case.was_under_way
    }
    if found.hides_first_waits and any(found.stations[name].pools for name in firsts):
        message = "the log has no time for a case before its first start, so that stands for its arrival"
        yield Problem("assumed", message, hint="name a column of arrival times with --queued")


def misfit(whole: Validation) -> Iterator[Problem]:
    """Yield a warning if a model does not give back the times of the log as a whole.

    That is most of what it was fitted to, so chance is a poorer excuse than in a test on a short part.
    """
    stay = whole.figures[0]
    wrong = [
        each for each in whole.figures if not each.agrees and (each is stay or each.metric.endswith(".wait"))
    ]
    error = (stay.simulated or 0) / stay.observed - 1 if stay.observed else 0
    if abs(error) > _FAR_OFF:
        wrong = [stay]
    if wrong:
        message = (
            f"it does not give back the log as a whole. {' '.join(map(whole.difference_text, wrong[:3]))}"
        )
        yield Problem("unreliable", message.removesuffix("."))
    elif abs(error) > TOLERANCE:
        difference = f"{percent(abs(error), 0)} {'longer' if error > 0 else 'shorter'}"
        message = f"over the whole log, the model's mean time in system is {difference} than the log's"
        yield Problem(
            "imprecise", message, hint="go by the size of a change, more than by the times themselves"
        )


def changing_demand(history: History, end: float, cut: float) -> Iterator[Problem]:
    """Yield a warning if the last third of a log's weeks has clearly more or fewer arrivals than the rest."""
    week = 7 * 24 * history.hour
    weeks = int(end / week)
    if weeks < 3:
        return
    arrivals = [case.arrival for case in history.cases if not case.was_under_way]
    recent_weeks = weeks // 3
    recent = sum(end - recent_weeks * week < time <= end for time in arrivals)
    earlier = sum(end - weeks * week < time <= end for time in arrivals) - recent
    change = recent * (weeks - recent_weeks) / (recent_weeks * max(1, earlier)) - 1
    if abs(change) > _TREND and differ([recent, earlier], [recent_weeks, weeks - recent_weeks]):
        demand = recent / (recent_weeks * week) / (sum(time <= cut for time in arrivals) / cut)
        message = (
            f"{percent(abs(change), 0)} {'more' if change > 0 else 'fewer'} cases came in the log's last "
            f"{counted(recent_weeks, 'week')} than before, and the model has the average"
        )
        yield Problem("unreliable", message, hint=f"for the recent rate, set demand={demand:.2f}")
