"""Runs of a model over the same period as a log, with their times in the log's unit."""

import math
from array import array
from collections.abc import Iterator
from dataclasses import replace

from simreel._kernel import MeasureOptions
from simreel.log import Log
from simreel.model import Model
from simreel.model.expressions import evaluate
from simreel.model.header_form import tree_of
from simreel.model.presentation import clock_start
from simreel.portable.spec import Json
from simreel.portable.wording import SECONDS
from simreel.progress import Progress
from simreel.studies.replications import Design, tables
from simreel.studies.workers import Workers

_EVENTS_IN_ALL = 40_000_000
_FEWEST_RUNS, _MOST_RUNS = 30, 200
_POINTS = 160
"""At about this many times in the period, the cases under way are counted."""
_ENDS_ARRIVALS = ("until", "limit", "at", "initial")


class Simulated:
    """Each figure is a list with a value for each run."""

    def __init__(
        self,
        model: Model,
        log: Log,
        start: float,
        end: float,
        seed: int,
        workers: Workers,
        progress: Progress,
    ) -> None:
        """Raises InputError or RunError if the model cannot be run for so long."""
        self._model, self._workers, self._progress = model, workers, progress
        self._to_log = SECONDS[model.form["time_unit"]] / SECONDS[log.catalog.time_unit]
        own_horizon = evaluate(tree_of(model.form["horizon"]), model.params)
        runs_out = all(any(key in source for key in _ENDS_ARRIVALS) for source in model.form["source"])
        self.is_shorter = runs_out and end > 1.5 * own_horizon * self._to_log
        """Whether the model is of one day or the like, and the log of many. It then runs as it is written."""
        self._lead = 0 if self.is_shorter else _lead(model, log)
        self._horizon = own_horizon if self.is_shorter else self._lead + end / self._to_log
        warmup = 0 if self.is_shorter else self._lead + start / self._to_log
        runs = max(_FEWEST_RUNS, min(_MOST_RUNS, _EVENTS_IN_ALL // max(1, log.stats.events)))
        self.design = Design(replications=runs, seed=seed, warmup=warmup)
        self._spec = replace(model.spec(), model=model.form | {"horizon": self._horizon})
        self._points = min(20_000, round(_POINTS * self._horizon / (self._horizon - warmup)))
        self._columns = self._run(MeasureOptions(warmup, points=self._points), runs)
        self._metrics = dict(self._columns)
        self._station_times: dict[str, list[float]] = {}

    def _run(self, options: MeasureOptions, runs: int) -> list[tuple[str, list[float]]]:
        names = self.design.metrics(self._spec, options)
        with self._model.placing_errors():
            [table] = tables(
                [self._spec], self.design, options, self._workers, self._progress, f"{runs} runs", range(runs)
            )
        numbers = array("d", table)
        return [(name, numbers[index :: len(names)].tolist()) for index, name in enumerate(names)]

    def counts(self, metric: str) -> list[float]:
        """Return a count, which is 0 if the model has no such metric."""
        return self._metrics.get(metric, [0] * self.design.replications)

    def times(self, metric: str) -> list[float]:
        """Return a time. It is NaN in a run that has none."""
        return [time * self._to_log for time in self.counts(metric)]

    def waits(self, station: str, lead_ins: list[str]) -> list[float]:
        """Return the mean wait at a station, with the time that each visit first spent at the `lead_ins`."""
        waits = self.times(f"stations.{station}.wait")
        if lead_ins and not self._station_times:
            options = MeasureOptions(self.design.warmup, False, detail={"stations": {}})
            self._station_times = dict(self._run(options, self.design.replications))
        for name in (f"{name}.{part}" for name in lead_ins for part in ("waiting", "in_service")):
            totals = zip(
                waits, self._station_times[name], self._station_times[f"{station}.started"], strict=True
            )
            waits = [
                wait + total * self._to_log / starts if starts else math.nan for wait, total, starts in totals
            ]
        return waits

    def work_in_progress(self) -> Iterator[tuple[float, list[float]]]:
        """Yield some times of the period, each with the cases that were then under way."""
        for number, (_, counts) in enumerate(self._columns[-self._points :], 1):
            if (time := self._horizon * number / self._points) >= self.design.warmup:
                yield (time - self._lead) * self._to_log, counts

    def shares_within(self, times: list[float]) -> list[float]:
        """Return the share of the completed stays, in some runs together, that are within each time."""
        detail: Json = {
            "lengths": {"span": {"at": None, "of": None}, "edges": [time / self._to_log for time in times]}
        }
        columns = self._run(MeasureOptions(self.design.warmup, False, detail=detail), _FEWEST_RUNS)
        counts = [sum(count for count in column if not math.isnan(count)) for _, column in columns[1::2]]
        return [sum(counts[: index + 1]) / (sum(counts) or 1) for index in range(len(times))]


def _lead(model: Model, log: Log) -> float:
    """Return the model's time at the log's time 0. They agree on the weekday and the hour, if both say."""
    own = model.presentation.start
    if own is None or "start" not in log.header:
        return 0
    start = clock_start(log.header["start"])
    cycle = SECONDS["day"] * (7 if own.has_date and start.has_date else 1)
    seconds = (start.seconds - own.seconds) % cycle
    # A log whose first case came a little before the model opens is not a whole day late. A model that
    # starts at midnight has the whole day.
    is_early = own.seconds % SECONDS["day"] > 0 and cycle - seconds < 3 * SECONDS["h"]
    return 0 if is_early else float(seconds / SECONDS[model.form["time_unit"]])
