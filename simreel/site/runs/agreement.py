"""Whether an engine agrees with the kernel: item by item on keyed streams, and otherwise by statistics."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from simreel.log import Log, Stats
from simreel.log.diff import event_text
from simreel.portable import wording
from simreel.portable.errors import Problem
from simreel.portable.spec import Json
from simreel.site.runs import rank_test
from simreel.studies.band import Band

_TOLERANCE = 0.02
"""Engines order simultaneous events in their own ways, which can move a figure by a little."""
_FAR = 5
"""A few runs look wrong when all are this many of the kernel's standard deviations from its mean."""

Figures = dict[str, float]
"""The figures of one run, by the names of a study's metrics.

One that the run could not measure is left out.
"""


def figures_of(run: Stats) -> Figures:
    """Return the figures on which engines are compared."""
    figures = {"throughput": run.throughput, "time_in_system": run.time_in_system}
    for name, station in run.stations.items():
        if station.utilisation is None:
            figures[f"stations.{name}.in_service"] = station.mean_in_service
        else:
            figures[f"stations.{name}.utilisation"] = station.utilisation
            figures[f"stations.{name}.wait"] = station.mean_wait
    return {name: value for name, value in figures.items() if value is not None}


class _Gap(NamedTuple):
    """A figure whose mean on an engine is beyond the tolerance."""

    metric: str
    own: list[float]
    kernel: list[float]


def _gaps(own: Sequence[Figures], kernel: Sequence[Figures]) -> Iterator[_Gap]:
    for metric in dict.fromkeys(name for run in own for name in run):
        gap = _Gap(metric, *([run[metric] for run in runs if metric in run] for runs in (own, kernel)))
        if gap.kernel and not math.isclose(
            statistics.fmean(gap.own), statistics.fmean(gap.kernel), rel_tol=_TOLERANCE, abs_tol=1e-5
        ):
            yield gap


def looks_wrong(own: Sequence[Figures], kernel: Sequence[Figures]) -> bool:
    """Return whether runs that are too few to test are so far from the kernel's that more are called for."""
    for gap in _gaps(own, kernel):
        mean = statistics.fmean(gap.kernel)
        margin = _FAR * statistics.pstdev(gap.kernel)
        if min(gap.own) > mean + margin or max(gap.own) < mean - margin:
            return True
    return False


def compare_samples(engine: str, own: Sequence[Figures], kernel: Sequence[Figures]) -> list[Problem]:
    """Return a problem for each figure in which an engine's runs differ from the kernel's beyond chance."""
    return [
        Problem(
            "mismatch",
            f"engine {engine} disagrees with the kernel on `{gap.metric}`: its {len(gap.own)} runs average "
            f"{wording.rounded(statistics.fmean(gap.own))}, and the kernel's {len(gap.kernel)} average "
            f"{wording.rounded(statistics.fmean(gap.kernel))}",
            value=gap.metric,
        )
        for gap in _gaps(own, kernel)
        if rank_test.differ(gap.own, gap.kernel)
    ]


def compare_with_band(engine: str, own: Sequence[Figures], band: Band, run: Stats) -> list[Problem]:
    """Return a problem if an engine's mean throughput is outside the band. `run` is any of the model's."""
    # Throughput moves in steps of one item, so a model with little chance in it has a band too thin to hit.
    one_item = wording.SECONDS[run.per] / (run.horizon * wording.SECONDS[run.time_unit])
    mean = statistics.fmean(figures["throughput"] for figures in own)
    if band.holds(mean, slack=one_item):
        return []
    message = (
        f"engine {engine} leaves the band: its {len(own)} replications average {wording.rounded(mean)} "
        f"{wording.per(run.per)}, and the band is {wording.rounded(band.low)} to {wording.rounded(band.high)}"
    )
    return [Problem("mismatch", message, value="throughput")]


def compare_items(engine: str, own: Log, kernel: Log) -> list[Problem]:
    """Return a problem for the first item whose history on keyed streams is not the same on the kernel."""
    if _events_text(own) == _events_text(kernel):
        return []
    histories, expected = _histories(own), _histories(kernel)
    for item in sorted(histories.keys() | expected.keys()):
        for event, wanted in zip_longest(histories[item], expected[item]):
            if not _are_alike(event, wanted):
                message = (
                    f"engine {engine} disagrees with the kernel on seed {own.header['seed']}: "
                    f"it has {event_text(event)} where the kernel has {event_text(wanted)}"
                )
                return [Problem("mismatch", message, value=item)]
    return []


def _events_text(log: Log) -> bytes:
    return log.text.partition(b'],"header":')[0]


def _histories(log: Log) -> dict[int, list[Json]]:
    histories = defaultdict(list)
    for event in log.events:
        histories[event["id"]].append(event)
    return histories


def _are_alike(event: Json | None, wanted: Json | None) -> bool:
    """Two libraries' logarithms may differ in the last bit, which can tip the rounding of a time."""
    if event is None or wanted is None:
        return False
    is_same_time = math.isclose(event["t"], wanted["t"], rel_tol=1e-11, abs_tol=2e-6)
    return is_same_time and event | {"t": 0} == wanted | {"t": 0}
