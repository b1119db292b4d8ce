"""What the page's Pyodide worker calls."""

import json
import platform
from importlib import import_module
from time import perf_counter

from simreel.portable.spec import Json, Limits, Spec


def run(engine: str, header: str, max_events: int) -> Json:
    """Run a header on one of the engines in this package."""
    adapter = import_module(f"simreel.portable.{engine}_engine")
    pieces: list[bytes] = []
    start = perf_counter()
    adapter.run(Spec.from_header(json.loads(header)), pieces.append, Limits(max_events))
    return {**_timed(start), "bytes": b"".join(pieces)}


def film(header: str, script: str, max_events: int) -> Json:
    """Film a header's run with salabim, and hash the pixels that the file decodes to."""
    from simreel.portable.film import decode, render
    from simreel.portable.film_scene import Script

    start = perf_counter()
    made = render(Spec.from_header(json.loads(header)), Script(**json.loads(script)), Limits(max_events))
    return {**_timed(start), "bytes": made.log, "webp": made.webp, "pixels": decode(made.webp).pixels}


def _timed(start: float) -> Json:
    return {"ms": (perf_counter() - start) * 1000, "runtime": f"Python {platform.python_version()}"}
