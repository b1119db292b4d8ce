"""What a build costs when the model's runs are long."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import simreel
from bench.timing import Row, best_of

_A_YEAR = 525_600


def _command(*words: object) -> None:
    subprocess.run([sys.executable, "-m", "simreel", *map(str, words)], capture_output=True, check=True)


def measure() -> Iterator[Row]:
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
