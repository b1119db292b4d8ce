"""`python -m bench [PART]...` prints a Markdown table, and exits with 1 if a target is missed."""

import os
import platform
import sys
from importlib import import_module

from bench.timing import print_rows

PARTS = (
    "engines",
    "language",
    "commands",
    "recording",
    "fitting",
    "builds",
    "kernels",
    "page",
    "studies",
    "server",
)
ON_REQUEST = "determinism"
"""This part takes some minutes, so it runs only when it is named."""


def main() -> int:
    """Print the table for the parts named on the command line, and return the exit status."""
    parts = sys.argv[1:] or PARTS
    if not set(parts) <= {*PARTS, ON_REQUEST}:
        sys.exit(f"usage: python -m bench [{' | '.join([*PARTS, ON_REQUEST])}]...")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    return print_rows(row for part in parts for row in import_module(f"bench.{part}").measure())


sys.exit(main())
