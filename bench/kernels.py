"""The commands on the wasm kernel, which every install has, against the same on the accelerator."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.timing import FACTORY, Row, best_of

_LONG = ("--set", "horizonMin=1e7")
_COMMANDS = {
    "`check`": ("check", FACTORY),
    "`run`, 2.7 million events": ("run", FACTORY, *_LONG, "-o", "log.json"),
    "`stats` of them": ("stats", "log.json", "--json"),
    "`verify` of them": ("verify", "log.json"),
    "`study`, 20,000 runs": ("study", FACTORY, "-n", "20000"),
    "`compare`, 5,000 runs each": ("compare", FACTORY, "-n", "5000", "--scenario", "reviewers=2"),
    "`sweep`, 1,000 points of 2 runs": ("sweep", FACTORY, "-n", "2", "--no-cache", "--grid", "ciTime=1:1000"),
}


def _run(kernel: str, words: tuple[object, ...], folder: Path, printed: dict[str, bytes]) -> None:
    command = [sys.executable, "-m", "simreel", *map(str, words)]
    environment = {"SIMREEL_KERNEL": kernel}
    done = subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, check=True)
    printed[kernel] = done.stdout


def measure() -> Iterator[Row]:
    """Yield a row for each command, with its time on the wasm kernel over its time on the accelerator."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, words in _COMMANDS.items():
            printed: dict[str, bytes] = {}
            jobs = {
                kernel: partial(_run, kernel, words, Path(scratch), printed) for kernel in ("wasm", "native")
            }
            wasm, native = best_of(3, jobs).values()
            assert printed["wasm"] == printed["native"], "both must do the same work"
            yield Row(
                f"With no accelerator: {name}",
                f"{wasm / native:.2f}× the time",
                "1.6× or less",
                wasm / native <= 1.6,
                f"{wasm:.2f} s against {native:.2f} s",
            )
