"""What the page's Pyodide worker calls."""

import io
import json
import os
import platform
from contextlib import redirect_stdout
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from time import perf_counter

from simreel.portable.spec import Json, Limits, Script, Spec


def run(engine: str, header: str, max_events: int) -> Json:
    """Run a header on one of the engines in this package."""
    adapter = import_module(f"simreel.portable.engines.{engine}_engine")
    pieces: list[bytes] = []
    start = perf_counter()
    adapter.run(Spec.from_header(json.loads(header)), pieces.append, Limits(max_events))
    return {**_timed(start), "bytes": b"".join(pieces)}


def film(header: str, script: str, max_events: int) -> Json:
    """Film a header's run with salabim, and hash the pixels that the file decodes to."""
    from simreel.portable.film import layout
    from simreel.portable.film.filming import decode, render

    start = perf_counter()
    made = render(
        Spec.from_header(json.loads(header)), layout.Script(**json.loads(script)), Limits(max_events)
    )
    return {**_timed(start), "bytes": made.log, "webp": made.webp, "pixels": decode(made.webp).pixels}


def trace(job: str, seed: str) -> Json:
    """Trace a script that has been unpacked beside this package. What it prints is dropped."""
    from simreel.portable.trace import run_script

    script, pieces = Script(**json.loads(job)), list[bytes]()
    os.environ["MPLBACKEND"] = "agg"
    start = perf_counter()
    with redirect_stdout(io.StringIO()):
        path = Path(__file__).parents[2] / script.path
        run_script.run(replace(script, path=str(path)), json.loads(seed), {}, pieces.append)
    return {**_timed(start), "bytes": b"".join(pieces)}


def _timed(start: float) -> Json:
    return {"ms": (perf_counter() - start) * 1000, "runtime": f"Python {platform.python_version()}"}
