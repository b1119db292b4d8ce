"""Publish a discrete-event simulation as a page that readers can replay and verify.

The names of `simreel.api` are here too. This file also runs in Pyodide, so it imports nothing until one
of them is asked for.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_LAYERS = {
    "api",
    "cache",
    "cli",
    "engines",
    "files",
    "fitting",
    "log",
    "model",
    "portable",
    "processes",
    "progress",
    "server",
    "site",
    "standard_streams",
    "studies",
    "tracing",
}


def __getattr__(name: str) -> Any:
    if name == "simulation":  # Scripts use it in Pyodide too.
        return import_module("simreel.portable.trace.simulation_function").simulation
    private = name.startswith("_") and name != "__all__"
    if private or name in _LAYERS or name not in [*(api := import_module("simreel.api")).__all__, "__all__"]:
        raise AttributeError(f"module 'simreel' has no attribute {name!r}")
    return getattr(api, name)


def __dir__() -> list[str]:
    return [*__getattr__("__all__"), "__version__"]
