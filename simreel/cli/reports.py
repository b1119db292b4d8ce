"""Results as people read them."""

from collections.abc import Mapping

from simreel.cli.terminal import print_table
from simreel.engines.verification import Verification
from simreel.log import Log
from simreel.log.diff import Difference, event_text
from simreel.model import ClosedForm, Model
from simreel.portable.wording import decimal, exact, listed, per, percent, rate, rounded


def print_stats(log: Log) -> None:
    stats, unit = log.stats, log.stats.time_unit
    labels = log.places.labels
    counts = f"{stats.arrived:,} arrived, {stats.completed:,} completed, {stats.lost:,} lost"
    origin = f" ({log.header['origin']})" if "origin" in log.header else ""
    seed = f", seed {log.header['seed']}" if "seed" in log.header else ""
    print(f"engine          {log.header['engine']}{origin}{seed}")
    if actions := log.header.get("actions"):
        print(f"actions         {len(actions):,}, from {exact(actions[0]['at'])} {unit} on")
    print(f"sha256          {log.sha256}")
    print(f"events          {stats.events:,} in {exact(stats.horizon)} {unit}")
    print(f"items           {counts}, {stats.in_system:,} unfinished")
    print(f"throughput      {rate(stats.throughput)} {per(stats.per)}")
    print(f"time in system  {rounded(stats.time_in_system)} {unit}, the mean over completed items")
    stations = [(labels.get(name, name), it) for name, it in stats.stations.items()]
    print_table(
        [
            "station",
            "started",
            "utilisation",
            "in service",
            "mean queue",
            f"mean wait ({unit})",
            "final queue",
        ],
        (
            [name, decimal(it.started), percent(it.utilisation), *map(rounded, figures)]
            for name, it in stations
            for figures in [(it.mean_in_service, it.mean_queue, it.mean_wait, it.queue_at_end)]
        ),
    )
    limits = {
        name: (it.overflowed, it.timed_out, it.gave_up, it.blocked, it.interrupted) for name, it in stations
    }
    rows = ([name, *map(decimal, numbers)] for name, numbers in limits.items() if any(numbers))
    print_table(["station", "overflowed", "timed out", "gave up", "blocked", "interrupted"], rows)
    sources = {
        name: (it.arrived, it.completed, it.lost, it.time_in_system) for name, it in stats.sources.items()
    }
    rows = (
        [labels.get(name, name), *map(rounded, figures)]
        for name, figures in sources.items()
        if len(sources) > 1
    )
    print_table(["source", "arrived", "completed", "lost", f"time in system ({unit})"], rows)
    exits = ([labels.get(name, name), decimal(it.count), rate(it.rate)] for name, it in stats.exits.items())
    print_table(["exit", "items", per(stats.per)], exits)
    levels = ([labels[name], rounded(it.mean), rounded(it.at_end)] for name, it in stats.levels.items())
    print_table(["level", "mean", "final"], levels)


def print_closed_form(model: Model, solved: ClosedForm, obstacles: Mapping[str, str | None]) -> None:
    period = per(solved.per)
    print(f"model       {model.title}")
    print(f"arrivals    {rounded(solved.arrivals)} {period}")
    print(f"throughput  {rounded(solved.throughput)} {period}")
    print(f"constraint  {listed(solved.constraint)}{' (a tie)' if len(solved.constraint) > 1 else ''}")
    print(f"engines     {', '.join(name for name, obstacle in obstacles.items() if not obstacle)}")
    for name in filter(obstacles.get, obstacles):
        print(f"            {name} {obstacles[name]}")
    print_table(
        ["station", "visits", f"capacity ({period})", "load", "utilisation"],
        (
            [name, rounded(it.visits), rounded(it.capacity), percent(it.load), percent(it.utilisation)]
            for name, it in solved.stations.items()
        ),
    )
    if not solved.exact:
        print(f"\nnote: {solved.caveat}")
    for warning in solved.warnings(model.labels):
        print(f"\nwarning: {warning}")


def print_difference(difference: Difference, left: str, right: str) -> None:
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
    return f"{value:,.7g}" if isinstance(value, float) else "–" if value is None else str(value)


def print_verification(result: Verification) -> None:
    if result.ok:
        print(f"{result.log}: match on {result.engine}, sha256 {result.sha256}")
    else:
        print(f"{result.log}: MISMATCH on {result.engine}: {result.problem}")
        print(f"  the file     {result.sha256}\n  regenerated  {result.regenerated}")
