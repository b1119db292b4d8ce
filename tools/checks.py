"""Every check, as CI runs them. A failure does not stop the checks after it."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from simreel.processes import core_count
from tools import assets, toolchain
from tools.shell import BIN, CRATE, Failed, run, say


def _assets_are_fresh() -> None:
    if not assets.fresh():
        raise Failed("simreel/assets is stale: run `python3 build.py assets` and commit the result")


def _pytest() -> None:
    """The tests compare the committed assets with ones rebuilt from source."""
    with tempfile.TemporaryDirectory() as rebuilt:
        assets.build(Path(rebuilt))
        run(
            BIN / "pytest",
            # The tests spend a good part of their time waiting for servers and browsers.
            *("-n", str(core_count() + 1), "--dist", "loadfile", "--no-loadscope-reorder", "--durations=25"),
            # They run the command hundreds of times, and it should not be compiled for each.
            env={"SIMREEL_REBUILT_ASSETS": rebuilt, "PYTHONDONTWRITEBYTECODE": ""},
        )


def run_all() -> None:
    """Run every check. Raises Failed afterwards, naming those that failed."""
    toolchain.need_rust("clippy", "fmt")
    toolchain.need_node_modules()
    toolchain.need_browsers()
    cargo = partial(run, "cargo", cwd=CRATE)
    checks: dict[str, Callable[[], None]] = {
        "asset freshness": _assets_are_fresh,
        "ruff": lambda: run(BIN / "ruff", "check"),
        "ruff format": lambda: run(BIN / "ruff", "format", "--check"),
        "mypy": lambda: run(BIN / "mypy"),
        "import order": lambda: run(BIN / "lint-imports"),
        "Biome": lambda: run("npm", "run", "--silent", "lint"),
        "tsc": lambda: run("npm", "run", "--silent", "types"),
        "rustfmt": lambda: cargo("fmt", "--check"),
        "clippy": lambda: cargo(
            "clippy", "-q", "--locked", "--all-targets", "--all-features", "--", "-Dwarnings"
        ),
        "cargo test": lambda: cargo("test", "-q", "--locked", "--features", "c,tools"),
        "TypeScript tests": lambda: run("npm", "test", "--silent"),
        "pytest": _pytest,
    }
    failed = []
    for name, check in checks.items():
        say(name)
        try:
            check()
        except Failed as error:
            say(str(error))
            failed.append(name)
    if failed:
        raise Failed(f"these checks failed: {', '.join(failed)}")
    say(f"All {len(checks)} checks passed")
