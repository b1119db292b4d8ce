"""`python -m bench [PART]...` prints a Markdown table, and exits with 1 if a target is missed."""

import os
import platform
import sys
from importlib import import_module

PARTS = ("engines", "commands", "kernels", "page", "studies", "server")
WIDE = "determinism"
"""It takes some minutes, so it runs only when it is named."""


def main() -> int:
    parts = sys.argv[1:] or PARTS
    if not set(parts) <= {*PARTS, WIDE}:
        sys.exit(f"usage: python -m bench [{' | '.join([*PARTS, WIDE])}]...")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Measure | Result | Target | Detail |\n|---|---|---|---|")
    missed = False
    for part in parts:
        for row in import_module(f"bench.{part}").measure():
            target = row.target if row.met else f"{row.target}: missed"
            print(f"| {row.measure} | {row.result} | {target} | {row.detail} |", flush=True)
            missed |= not row.met
    return int(missed)


sys.exit(main())
