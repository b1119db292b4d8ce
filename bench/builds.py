"""What a build costs when the model's runs are long, and when the pages are many."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import simreel
from bench.timing import Row, best_of

_A_YEAR = 525_600


def _command(*words: object) -> None:
    subprocess.run([sys.executable, "-m", "simreel", *map(str, words)], capture_output=True, check=True)


def _long_runs() -> Iterator[Row]:
    """Yield the starter's build over a year against one SimPy run, with and without keyed streams."""
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "source")
        simreel.new(source)
        model = source / "models" / "clinic.toml"
        keyed = model.read_text().replace("horizon = 600", f"horizon = {_A_YEAR}")
        jobs = {
            "build": lambda: _command("build", source, "-o", Path(scratch, "site"), "--no-cache"),
            "run": lambda: simreel.run(model, engine="simpy"),
        }
        for streams, text in {
            "keyed streams": keyed,
            "one stream": keyed.replace('streams = "keyed"', ""),
        }.items():
            model.write_text(text)
            build, run = best_of(2, jobs).values()
            measure = f"Building the starter with a year's horizon, {streams}"
            detail = f"{build:.1f} s against {run:.1f} s"
            yield Row(measure, f"{build / run:.1f}× one SimPy run", "10× or less", build / run <= 10, detail)


def _many_pages() -> Row:
    """The pages are short and Python has already started, so nothing hides a cost that grows too fast."""
    with tempfile.TemporaryDirectory() as scratch:
        jobs = {}
        for count in (100, 1000):
            source = Path(scratch, f"source{count}")
            source.mkdir()
            for number, name in enumerate(["index", *(f"page{n}" for n in range(1, count))]):
                (source / f"{name}.md").write_text(f"# Page {number}\n\nWords, and a [link](index.md).\n")
            jobs[str(count)] = partial(simreel.build, source, Path(scratch, f"site{count}"), cache=False)
        few, many = best_of(3, jobs).values()
    detail = f"{many:.2f} s against {few:.2f} s"
    ratio = many / few
    return Row("Building 1,000 pages", f"{ratio:.1f}× 100 pages", "12× or less", ratio <= 12, detail)


def measure() -> Iterator[Row]:
    """Yield the rows for long runs, and the one for many pages."""
    yield from _long_runs()
    yield _many_pages()
