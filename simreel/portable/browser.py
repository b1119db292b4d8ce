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
    return {
        "ms": (perf_counter() - start) * 1000,
        "bytes": b"".join(pieces),
        "runtime": f"Python {platform.python_version()}",
    }
