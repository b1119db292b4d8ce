"""What Pyodide's packages are, so that a build knows it with neither npm nor a network."""

import json
from pathlib import Path

from tools.shell import ROOT

_LOCK = ROOT / "node_modules" / "pyodide" / "pyodide-lock.json"
_SIZES = Path(__file__).with_name("pyodide_sizes.json")
"""Pyodide's lock file has no sizes. These are of official wheels, measured plain and then gzipped."""
_KEPT = ("version", "file_name", "sha256", "imports", "depends")


def text() -> str:
    """Return the text of `pyodide-index.json`. Raises OSError if Node's libraries are not installed."""
    lock = json.loads(_LOCK.read_bytes())
    sizes = json.loads(_SIZES.read_bytes())
    packages = {
        name: {key: package[key] for key in _KEPT} | {"sizes": sizes.get(package["file_name"], [0, 0])}
        for name, package in lock["packages"].items()
        if not name.endswith("-tests")
    }
    return json.dumps(packages, separators=(",", ":")) + "\n"
