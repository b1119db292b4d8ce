#!/usr/bin/env python3
"""Set up this checkout, then build the showcase into dist/ or, with `test`, run every check."""

import sys

if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 (older interpreters get this line, not a syntax error)
        sys.exit("simreel needs Python 3.11 or later")

    from tools.main import main

    sys.exit(main())
