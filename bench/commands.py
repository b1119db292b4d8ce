"""The commands as a user runs them: on long logs, on large models, and after a small edit. Linux only."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import perf_counter

import simreel
from bench.timing import FACTORY, Row, best_of

# getrusage would report the peak of the process that started this one.
_MEASURED = """import atexit, sys
peak = lambda: open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
atexit.register(lambda: print(peak(), file=sys.stderr))
from simreel.cli import main
main()"""


def timed_command(*words: object) -> tuple[float, float]:
    """Run a command, and return its seconds and its peak megabytes."""
    start = perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", _MEASURED, *map(str, words)], capture_output=True, check=True
    )
    return perf_counter() - start, int(done.stderr.split()[-1]) / 1024


def _long_logs(scratch: Path) -> Iterator[Row]:
    log = scratch / "log.json"
    costs: dict[str, list[tuple[float, float]]] = {"run -o": [], "stats": []}
    for horizon in (1, 3.7e6, 3.7e7):
        costs["run -o"].append(timed_command("run", FACTORY, "--set", f"horizonMin={horizon}", "-o", log))
        costs["stats"].append(timed_command("stats", log))
    log.unlink()
    writing, reading = (costs[name][-1][0] for name in ("run -o", "stats"))
    yield Row(
        "`stats` against `run -o`, 10 million events",
        f"{reading / writing:.2f}× the time",
        "1× or less",
        reading <= writing,
        "",
    )
    for name, [(idle, _), (short, _), (long, peak)] in costs.items():
        growth = (long - idle) / (short - idle)
        result = f"{growth:.0f}× the time, {peak:.0f} MB"
        detail = f"{long:.1f} s against {short:.1f} s for a tenth of them"
        yield Row(
            f"`{name}`, 10 million events", result, "linear, under 200 MB", growth < 15 and peak < 200, detail
        )


def _tenfold(scratch: Path) -> Iterator[Row]:
    def line(stations: int) -> Path:
        station = '[[station]]\nname = "s{}"\nservers = 2\nservice = {{ exponential = 1 }}\nnext = "s{}"\n'
        source = 'horizon = 5000\n[[source]]\nname = "in"\nevery = { exponential = 10 }\nnext = "s0"\n'
        text = (
            source
            + "".join(station.format(n, n + 1) for n in range(stations))
            + f'[[exit]]\nname = "s{stations}"\n'
        )
        path = scratch / f"{stations}.toml"
        path.write_text(text)
        return path

    def table(days: int) -> Path:
        log = simreel.run(FACTORY, params={"horizonMin": 1440 * days})
        path = scratch / f"{days}.csv"
        path.write_text(simreel.export(log, format="lifecycle"))
        return path

    def check_and_run(path: Path) -> None:
        simreel.check(path)
        simreel.run(path)

    cases: dict[str, tuple[Callable[[Path], object], Path, Path]] = {
        "stations, 20 to 200": (check_and_run, line(20), line(200)),
        "CSV rows": (simreel.import_csv, table(14), table(140)),
    }
    for what, (job, small, large) in cases.items():
        usual, tenfold = best_of(3, {"usual": partial(job, small), "tenfold": partial(job, large)}).values()
        detail = f"{tenfold:.2f} s against {usual:.3f} s"
        yield Row(
            f"Ten times the {what}",
            f"{tenfold / usual:.0f}× the time",
            "15× or less",
            tenfold / usual <= 15,
            detail,
        )


def _small_jobs(scratch: Path) -> Iterator[Row]:
    source = shutil.copytree(FACTORY.parent.parent, scratch / "source")
    simreel.build(source, scratch / "site")

    def edit_and_build() -> None:
        with (source / "index.md").open("a") as page:
            page.write("\nOne more line.\n")
        timed_command("build", source, "-o", scratch / "site")

    rebuild, help_ = best_of(7, {"rebuild": edit_and_build, "help": lambda: timed_command("--help")}).values()
    detail = "the whole showcase, from starting Python"
    yield Row("Rebuild after a prose edit", f"{rebuild:.2f} s", "1 s or less", rebuild <= 1, detail)
    yield Row("`simreel --help`", f"{help_:.2f} s", "0.3 s or less", help_ <= 0.3, "")


def measure() -> Iterator[Row]:
    """Yield rows for long logs, for inputs of ten times the size, and for a rebuild and `--help`."""
    with tempfile.TemporaryDirectory() as scratch:
        for part in (_long_logs, _tenfold, _small_jobs):
            yield from part(Path(scratch))
