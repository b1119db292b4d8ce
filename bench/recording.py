"""Tracing a script against running it, and importing a table against reading it. Linux only."""

import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from bench.commands import timed_command
from bench.timing import Row, best_of

_RESOURCES = """
import random, simpy

def patient():
    for resource, mean in ((nurses, 5), (doctors, 7)):
        with resource.request() as turn:
            yield turn
            yield env.timeout(random.expovariate(1 / mean))

def door():
    while True:
        yield env.timeout(random.expovariate(1 / 3))
        env.process(patient())

random.seed(1)
env = simpy.Environment()
nurses, doctors = simpy.Resource(env, 2), simpy.Resource(env, 3)
env.process(door())
env.run(until=600_000)
"""
_BUFFERS = """
import random, simpy

def feeder():
    while True:
        yield env.timeout(random.expovariate(1 / 3))
        yield blanks.put({"made": env.now})

def machine(source, destination, mean):
    while True:
        part = yield source.get()
        yield env.timeout(random.expovariate(1 / mean))
        if destination:
            yield destination.put(part)

random.seed(1)
env = simpy.Environment()
blanks, turned = simpy.Store(env), simpy.Store(env, 5)
env.process(feeder())
env.process(machine(blanks, turned, 2))
env.process(machine(turned, None, 2))
env.run(until=600_000)
"""
_PLAIN_READ = """
import csv, sys
from datetime import datetime

with open(sys.argv[1], newline="", encoding="utf-8") as file:
    reader = csv.reader(file)
    next(reader)
    read = datetime.fromisoformat
    rows = [(case, step, read(start), read(end), staff) for case, step, start, end, staff in reader]
"""
_STEPS = ("Register", "Check", "Assess", "Approve", "Notify")


def _python(*words: object) -> None:
    subprocess.run([sys.executable, *map(str, words)], check=True)


def _tracing(scratch: Path) -> Iterator[Row]:
    for what, text in {"resources": _RESOURCES, "buffers": _BUFFERS}.items():
        script = scratch / f"{what}.py"
        script.write_text(text)
        jobs: dict[str, Callable[[], object]] = {
            "plain": partial(_python, script),
            "traced": partial(timed_command, "trace", script, "-o", scratch / "log.json"),
        }
        plain, traced = best_of(5, jobs).values()
        detail = f"{traced:.1f} s against {plain:.1f} s, for 200,000 items"
        ratio = traced / plain
        yield Row(
            f"`trace`, a script with {what}", f"{ratio:.1f}× the time", "2.5× or less", ratio <= 2.5, detail
        )


def write_table(path: Path, rows: int) -> None:
    """Write a row for each activity of some cases, with a start, an end and who did it."""
    rng = random.Random(1)
    arrival = datetime(2025, 1, 1)
    with path.open("w") as file:
        file.write("case,activity,start,end,resource\n")
        for case in range(rows // len(_STEPS)):
            end = arrival = arrival + timedelta(seconds=rng.randrange(300))
            for step in _STEPS:
                start = end + timedelta(seconds=rng.randrange(900))
                end = start + timedelta(seconds=rng.randrange(1, 600))
                file.write(f"C{case},{step},{start},{end},Clerk {rng.randrange(40)}\n")


def _importing(scratch: Path) -> Iterator[Row]:
    table = scratch / "table.csv"
    write_table(table, 1_000_000)
    peaks = []

    def import_it() -> None:
        peaks.append(timed_command("import", table, "-o", scratch / "log.json")[1])

    def read_it() -> None:
        _python("-c", _PLAIN_READ, table)

    plain, imported = best_of(3, {"plain": read_it, "import": import_it}).values()
    yield Row(
        "`import`, a million rows",
        f"{imported / plain:.1f}× the time, {max(peaks):.0f} MB",
        "8× or less, under 800 MB",
        imported / plain <= 8 and max(peaks) < 800,
        f"{imported:.1f} s against {plain:.1f} s for the standard library to read the rows and their dates",
    )


def measure() -> Iterator[Row]:
    """Yield rows for two kinds of script, and for a long table."""
    with tempfile.TemporaryDirectory() as scratch:
        yield from _tracing(Path(scratch))
        yield from _importing(Path(scratch))
