"""Results as people read them."""

from simreel.cli.terminal import print_table
from simreel.log import Log
from simreel.portable.wording import decimal, exact, per, percent, rounded


def print_stats(log: Log) -> None:
    stats, unit = log.stats, log.stats.time_unit
    print(f"engine          {log.header['engine']}, seed {log.header.get('seed', 'unknown')}")
    print(f"sha256          {log.sha256}")
    print(f"events          {stats.events:,} in {exact(stats.horizon)} {unit}")
    print(
        f"items           {stats.arrived:,} arrived, {stats.completed:,} completed, {stats.in_system:,} open"
    )
    print(f"throughput      {decimal(stats.throughput, 2)} {per(stats.per)}")
    print(f"time in system  {rounded(stats.time_in_system)} {unit}, the mean over completed items")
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
            [
                name,
                decimal(it.started),
                percent(it.utilisation),
                decimal(it.mean_in_service, 2),
                decimal(it.mean_queue, 2),
                rounded(it.mean_wait),
                decimal(it.queue_at_end),
            ]
            for name, it in stats.stations.items()
        ),
    )
    exits = ([name, decimal(it.count), decimal(it.rate, 2)] for name, it in stats.exits.items())
    print_table(["exit", "items", per(stats.per)], exits)
