"""Results as people read them."""

from collections.abc import Iterable, Mapping

from simreel._kernel.answer_types import ResourceStats, StationStats
from simreel.cli.terminal import print_table, printable
from simreel.engines import get_engine
from simreel.engines.base import Obstacle
from simreel.engines.verification import Verification
from simreel.log import Log, Stats
from simreel.log.diff import Difference, event_text
from simreel.model import ClosedForm, Model
from simreel.portable.errors import Problem, RunError
from simreel.portable.spec import Json, Limits
from simreel.portable.wording import decimal, exact, listed, per, percent, rate, rounded

_TRIAL_SEED = 42
_MOST_TRIAL_EVENTS = 5_000_000


def print_stats(log: Log, stats: Stats, warmup: float, goals: Json, problems: Iterable[Problem]) -> None:
    """Print a log's statistics after a warm-up, its targets and measures, and then some warnings."""
    unit = stats.time_unit
    counts = f"{stats.arrived:,} arrived, {stats.completed:,} completed, {stats.lost:,} lost"
    origin = f" ({log.header['origin']})" if "origin" in log.header else ""
    seed = f", seed {log.header['seed']}" if "seed" in log.header else ""
    stopped = ", when it stopped empty" if stats.end < stats.horizon else ""
    print(f"engine          {log.header['engine']}{origin}{seed}")
    if actions := log.header.get("actions"):
        print(f"actions         {len(actions):,}, from {exact(actions[0]['at'])} {unit} on")
    print(f"sha256          {log.sha256}")
    print(f"events          {log.stats.events:,} in {exact(stats.end)} {unit}{stopped}")
    if warmup:
        print(f"warm-up         {exact(warmup)} {unit}, which the figures below leave out")
    print(f"items           {counts}, {stats.in_system:,} unfinished")
    print(f"throughput      {rate(stats.throughput)} {per(stats.per)}")
    print(f"time in system  {rounded(stats.time_in_system)} {unit}, the mean over completed items")
    labels = {place.name: place.label or place.name for place in log.catalog.places}
    for group, text_of in (("targets", percent), ("measures", rounded)):
        for name, value in goals[group].items():
            print(f"{f'{group}.{name}':15} {text_of(value)}")
    _print_stations(stats, labels)
    _print_resources(stats, labels)
    for kind, groups in (
        ("source", stats.sources if len(stats.sources) > 1 else {}),
        ("class", stats.classes),
    ):
        print_table(
            [kind, "arrived", "completed", "lost", f"time in system ({unit})"],
            (
                [
                    labels.get(name, name),
                    *map(rounded, (each.arrived, each.completed, each.lost, each.time_in_system)),
                ]
                for name, each in groups.items()
            ),
        )
    exits = ([labels[name], decimal(left.count), rate(left.rate)] for name, left in stats.exits.items())
    print_table(["exit", "items", per(stats.per)], exits)
    levels = (
        [labels[name], rounded(level.mean), rounded(level.at_end)] for name, level in stats.levels.items()
    )
    print_table(["level", "mean", "final"], levels)
    for problem in problems:
        print(f"\nwarning: {printable(problem.message)}")


def _print_resources(stats: Stats, labels: Mapping[str, str]) -> None:
    in_use = (
        [labels[name], decimal(pool.seized), percent(pool.utilisation), rounded(pool.mean_in_use)]
        for name, pool in stats.resources.items()
    )
    print_table(["resource", "seized", "utilisation", "in use"], in_use)
    pools: list[tuple[str, StationStats | ResourceStats]] = [
        *stats.stations.items(),
        *stats.resources.items(),
    ]
    failing = (
        [labels[name], decimal(pool.failures), percent(pool.downtime)]
        for name, pool in pools
        if pool.downtime is not None
    )
    print_table(["pool", "failures", "downtime"], failing)


def _print_stations(stats: Stats, labels: Mapping[str, str]) -> None:
    work = []
    detours = []
    for name, station in stats.stations.items():
        means = (station.mean_in_service, station.mean_queue, station.mean_wait, station.queue_at_end)
        work.append(
            [labels[name], decimal(station.started), percent(station.utilisation), *map(rounded, means)]
        )
        counts = (
            station.overflowed,
            station.timed_out,
            station.gave_up,
            station.blocked,
            station.interrupted,
        )
        if any(counts):
            detours.append([labels[name], *map(decimal, counts)])
    wait = f"mean wait ({stats.time_unit})"
    print_table(["station", "started", "utilisation", "in service", "mean queue", wait, "final queue"], work)
    print_table(["station", "balked", "reneged", "at visit limit", "blocked", "interrupted"], detours)
    stopped = (
        [labels[name], decimal(station.preempted), rounded(station.mean_interruption)]
        for name, station in stats.stations.items()
        if station.preempted or station.mean_interruption
    )
    print_table(["station", "pre-empted", f"mean interruption ({stats.time_unit})"], stopped)


def print_closed_form(model: Model, solved: ClosedForm, obstacles: Mapping[str, Obstacle | None]) -> None:
    """Print a model's closed form, and which engines can run it."""
    period = per(solved.per)
    print(f"model       {model.title}")
    if solved.applies:
        print(f"arrivals    {rounded(solved.arrivals)} {period}")
        print(f"throughput  {rounded(solved.throughput)} {period}")
        busiest = f"{listed(solved.bottleneck)}{' (a tie)' if len(solved.bottleneck) > 1 else ''}"
        print(f"bottleneck  {busiest}" if solved.holds_back else f"busiest     {busiest}; no bottleneck")
    print(f"engines     {', '.join(name for name, obstacle in obstacles.items() if not obstacle)}")
    for name, obstacle in obstacles.items():
        if obstacle:
            print(f"            {name} {obstacle.reason}")
    for kind, flows in (("station", solved.stations), ("resource", solved.resources)):
        print_table(
            [kind, "visits", f"capacity ({period})", "load", "utilisation"],
            (
                [
                    name,
                    rounded(flow.visits),
                    rounded(flow.capacity),
                    percent(flow.load),
                    percent(flow.utilisation),
                ]
                for name, flow in flows.items()
            ),
        )
    if not solved.exact:
        print(f"\nnote: {solved.caveat}")


def print_trial_run(model: Model) -> None:
    """Print how busy a model is in one run, for when the closed form cannot say. A long run is left out."""
    try:
        with model.placing_errors():
            [stats] = get_engine("rust").replicate(model.spec(), [_TRIAL_SEED], Limits(_MOST_TRIAL_EVENTS))
    except RunError as error:
        for problem in error.problems:
            if problem.kind != "limit":
                print(f"\nwarning: a trial run failed: {printable(str(problem))}")
    else:
        print(f"So these figures are from one run, with seed {_TRIAL_SEED}.")
        _print_stations(stats, model.labels)
        _print_resources(stats, model.labels)
        print()
    print("`simreel study` measures it over many runs, and warns if a queue keeps growing.")


def print_difference(difference: Difference, left: str, right: str) -> None:
    """Print how the logs with these names differ."""
    if difference.identical:
        print("The logs are identical.")
        return
    if at := difference.first_event:
        print(f"The first event that differs is number {at.number:,}:")
        print(f"  {left}: {event_text(at.left)}\n  {right}: {event_text(at.right)}")
    else:
        print("The events are the same.")
    for title, changes in (("header", difference.header), ("statistic", difference.stats)):
        print_table([title, left, right], ([key, *map(_shown, pair)] for key, pair in changes.items()))


def _shown(value: object) -> str:
    if value is None:
        return "–"
    return f"{value:,.7g}" if isinstance(value, float) else str(value)


def print_verification(result: Verification) -> None:
    """Print whether a log matched."""
    if result.ok:
        print(f"{result.log}: match on {result.engine}, sha256 {result.sha256}")
    else:
        print(f"{result.log}: MISMATCH on {result.engine}: {result.problem}")
        print(f"  the file     {result.sha256}\n  regenerated  {result.regenerated}")
