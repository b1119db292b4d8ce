"""Setting what a log shows beside what a model gives for the same period."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from simreel.fitting.file_ends import long_stay, mark_cases_under_way, sound_end
from simreel.fitting.history import History, history_of
from simreel.fitting.observed import Observed, digest_of, hides_first_waits, observe
from simreel.fitting.samples import deviation, mean, quantile
from simreel.fitting.simulated import Simulated
from simreel.fitting.validation import Agreement, Moment, StayShare, Validation
from simreel.log import Log
from simreel.model import Model
from simreel.portable import wording
from simreel.portable.errors import InputError, Problem
from simreel.progress import Progress
from simreel.studies.band import FIRST_SEED
from simreel.studies.workers import Workers

TOLERANCE = 0.1
"""A difference of under this share is no disagreement, however sure it is."""
_SLIGHT_SHARE_OF_A_STAY = 0.03
_FEWEST_CASES = 5
_WIDE = 0.3
"""A test says little if chance alone moves the time in system by this share."""
_STAY_STEPS = 60


def validate(
    model: Model,
    log: Log,
    progress: Progress,
    whole: bool = False,
    seed: int = FIRST_SEED,
    history: History | None = None,
) -> Validation:
    """Return how a model compares with a log, or with the part of it that `fit` kept aside.

    Raises InputError if too few cases finish in that period, and RunError if a run fails.
    """
    history = history or history_of(log)
    end, fitted = sound_end(history) if history.cases else 0, model.document.data.get("fitted", {})
    is_held_out = not whole and fitted.get("log") == digest_of(history) and 0 < fitted.get("until", 0) < end
    # The model starts empty and the log may not, so the time of one long stay is left out.
    start = fitted["until"] if is_held_out else min(long_stay(history), end / 4)
    mark_cases_under_way(history)
    seen = observe(history, start, end)
    if len(seen.stays) < _FEWEST_CASES or start >= end:
        message = (
            f"only {wording.counted(len(seen.stays), 'case')} finished in the period that can be compared"
        )
        raise InputError(message, kind="too_little_data", file=log.name, value=len(seen.stays))
    with Workers() as workers:
        runs = Simulated(model, log, start, end, seed, workers, progress)
        # The part that a model was fitted to is a sample too, and its luck adds to that of the rest.
        widening = math.sqrt(end / start) if is_held_out else 1
        comparison = _Comparison(model, history, seen, runs, hides_first_waits(log, history), widening)
        times = [quantile(seen.stays, 0.99) * 1.15 * step / _STAY_STEPS for step in range(_STAY_STEPS + 1)]
        shares = zip(times, runs.shares_within(times), strict=True) if times[-1] else ()
        figures = list(comparison.figures())
    return Validation(
        time_unit=history.time_unit,
        start=start,
        end=end,
        is_held_out=is_held_out,
        cases=len(seen.stays),
        replications=runs.design.replications,
        first_seed=seed,
        figures=figures,
        work_in_progress=comparison.moments,
        stays=[
            StayShare(time=time, observed=bisect_right(seen.stays, time) / len(seen.stays), simulated=share)
            for time, share in shares
        ],
        problems=list(comparison.problems(figures)),
    )


class _Comparison:
    def __init__(
        self,
        model: Model,
        history: History,
        seen: Observed,
        runs: Simulated,
        hides_first_waits: bool,
        widening: float,
    ) -> None:
        self._widening = widening
        self._labels, self._seen, self._runs = history.labels, seen, runs
        self._stations = {station["name"]: station for station in model.form.get("station", ())}
        by_words = {_plain(text): name for name in self._stations for text in (model.labels[name], name)}
        matches = {
            name: name
            if name in self._stations
            else by_words.get(_plain(history.labels[name]), by_words.get(_plain(name)))
            for name in seen.waits
        }
        self._matches = {name: own for name, own in matches.items() if own}
        self._hidden = [name for name in self._matches if hides_first_waits and name in seen.first_stations]
        self._counts = [] if runs.is_shorter else list(runs.work_in_progress())
        self.moments = [
            Moment(
                time=time,
                observed=seen.in_system(time),
                simulated=mean(each),
                low=quantile(each, 0.05),
                high=quantile(each, 0.95),
            )
            for time, each in self._counts
        ]
        # The mean of as many short runs as the log has cases for varies less than one does.
        self._runs_in_a_log = (
            max(1, len(seen.stays) / max(1, mean(runs.counts("completed")))) if runs.is_shorter else 1
        )
        self._unseen_wait = self._first_waits()

    def _first_waits(self) -> list[float]:
        """Return the time in each run that the log would not have shown, for an average case."""
        total = sum(len(self._seen.waits[name]) for name in self._hidden)
        columns = [
            [
                0 if math.isnan(wait) else wait * len(self._seen.waits[name]) / total
                for wait in self._runs.waits(self._matches[name], [])
            ]
            for name in self._hidden
        ]
        return [sum(waits) for waits in zip(*columns, strict=True)] or [0] * self._runs.design.replications

    def figures(self) -> Iterator[Agreement]:
        seen, runs = self._seen, self._runs
        stay = mean(seen.stays)
        stays = [
            time - unseen
            for time, unseen in zip(runs.times("time_in_system"), self._unseen_wait, strict=True)
        ]
        yield self._agreement("time_in_system", "Mean time in system", stay, stays)
        if mean(self._unseen_wait) <= _SLIGHT_SHARE_OF_A_STAY * stay:
            for ending, words, share in (("median", "Median", 0.5), ("p95", "95th percentile of", 0.95)):
                metric = f"time_in_system_{ending}"
                yield self._agreement(
                    metric, f"{words} time in system", quantile(seen.stays, share), runs.times(metric)
                )
            if self.moments:
                means = [mean(run) for run in zip(*(counts for _, counts in self._counts), strict=True)]
                yield self._agreement(
                    "in_system",
                    "Mean work in progress",
                    mean([each.observed for each in self.moments]),
                    means,
                )
        if not runs.is_shorter:
            yield self._agreement("arrived", "Arrivals", seen.arrived, runs.counts("arrived"))
            if seen.lost or any(runs.counts("lost")):
                yield self._agreement("lost", "Lost", seen.lost, runs.counts("lost"), 0.01 * seen.arrived)
        for name, own in self._matches.items():
            waits = seen.waits[name]
            if len(waits) >= _FEWEST_CASES and name not in self._hidden:
                slight = _SLIGHT_SHARE_OF_A_STAY * stay * (len(seen.stays) + seen.lost) / len(waits)
                simulated = runs.waits(own, self._lead_ins(own))
                yield self._agreement(
                    f"stations.{own}.wait", f"Wait for {self._labels[name]}", mean(waits), simulated, slight
                )

    def _lead_ins(self, station: str) -> list[str]:
        """Return the model's stations that the log lacks and that lead only to this one, such as a delay."""
        if self._stations[station].get("join") == "first":
            return []
        found = [
            name
            for name, keys in self._stations.items()
            if name not in self._matches.values()
            and "release" not in keys
            and _destinations(keys) == {station}
        ]
        return [earlier for name in found for earlier in (name, *self._lead_ins(name))]

    def _agreement(
        self, metric: str, label: str, observed: float, values: Sequence[float], slight: float = 0
    ) -> Agreement:
        known = sorted(value for value in values if not math.isnan(value))
        if not known:
            return Agreement(
                metric=metric,
                label=label,
                observed=observed,
                simulated=None,
                low=None,
                high=None,
                agrees=False,
            )
        centre = mean(known)
        low, high = (max(0, centre + (end - centre) * self._widening) for end in (known[0], known[-1]))
        if self._runs_in_a_log > 1:
            reach = 2.6 * deviation(known) * math.sqrt(1 / self._runs_in_a_log + 1 / len(known))
            low, high = max(0, centre - reach), centre + reach
        agrees = low <= observed <= high or abs(centre - observed) <= max(TOLERANCE * observed, slight)
        return Agreement(
            metric=metric, label=label, observed=observed, simulated=centre, low=low, high=high, agrees=agrees
        )

    def problems(self, figures: Sequence[Agreement]) -> Iterator[Problem]:
        stay, visits = figures[0], sum(map(len, self._seen.waits.values()))
        if stay.agrees and stay.simulated and (stay.high or 0) - (stay.low or 0) > 2 * _WIDE * stay.simulated:
            low, high = (wording.percent((end or 0) / stay.simulated, 0) for end in (stay.low, stay.high))
            message = (
                f"this is a weak test, since in so short a period the mean time in system can be from "
                f"{low} to {high} of its usual value by chance"
            )
            yield Problem("imprecise", message, hint="a longer log would settle it")
        absent = [
            f"`{self._labels[name]}`"
            for name, waits in self._seen.waits.items()
            if name not in self._matches and len(waits) >= visits / 50
        ]
        if absent:
            message = (
                f"the model has no station like {wording.listed(absent)}, so the waits there are not compared"
            )
            yield Problem("absent_station", message, hint="give its stations the log's names or labels")
        if mean(self._unseen_wait) > _SLIGHT_SHARE_OF_A_STAY * stay.observed:
            message = (
                "the log shows a case only from its first start, so the model's wait before that is left out "
                "of the mean time in system"
            )
            yield Problem("assumed", f"{message}, and its percentiles and work in progress are not compared")
        if self._runs.is_shorter:
            message = (
                "the log is longer than one run of the model, so only times are compared, and not counts"
            )
            yield Problem("assumed", message)


def _plain(text: str) -> str:
    """Return a name or a label without its letter case and its punctuation."""
    return "".join(letter for letter in text.casefold() if letter.isalnum()) or text


def _destinations(station: Mapping[str, Any]) -> set[str | None]:
    return {route.get("to") for route in station.get("next", ())}
