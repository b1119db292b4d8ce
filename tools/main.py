"""The steps of `build.py`. It starts on any Python 3.11+ and moves into `.venv`."""

import argparse
import os
import sys
import venv
from functools import partial
from pathlib import Path

from tools import assets, checks, toolchain, windows
from tools.shell import BIN, CRATE, ROOT, VENV, Failed, matching, once, run, say


def main() -> int:
    """Do the job that the command line names, and return the exit status."""
    parser = argparse.ArgumentParser(prog="build.py", description="Set up this checkout, then do one job.")
    parser.add_argument(
        "job",
        nargs="?",
        default="site",
        choices=["site", "test", "assets"],
        help="site: build site_src into dist (the default); test: run every check; "
        "assets: only refresh simreel/assets",
    )
    parser.add_argument("where", nargs="?", choices=["windows"], help="test on a Windows Python, under Wine")
    parser.add_argument("pytest", nargs=argparse.REMAINDER, help="for those tests, pytest's own arguments")
    arguments = parser.parse_args()
    job = arguments.job
    if arguments.where and job != "test":
        parser.error("only `test` takes `windows`")
    try:
        enter_venv()
        if arguments.where:
            windows.run_tests(*arguments.pytest)
            return 0
        toolchain.need_node()
        toolchain.need_rust()
        install_package()
        if job == "test":
            toolchain.need_pyodide()
            checks.run_all()
            return 0
        assets.refresh()
        if job == "site":
            toolchain.need_pyodide()
            run(BIN / "simreel", "build", "site_src", "-o", "dist")
            say("Look at it with: .venv/bin/simreel serve dist")
    except Failed as error:
        print(f"build.py: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def enter_venv() -> None:
    """Create `.venv` with the locked libraries, and restart inside it. Raises Failed if that fails."""
    python = BIN / "python"
    lock = ROOT / "requirements.lock"

    def install() -> None:
        say("Installing Python libraries into .venv")
        run(python, "-m", "pip", "install", "-q", "--disable-pip-version-check", "-r", lock)

    if not (python.exists() and (BIN / "pip").exists()):
        try:
            venv.create(VENV, with_pip=True, symlinks=True)
        except (OSError, SystemExit) as error:
            raise Failed(f"cannot create .venv (on Debian, install python3-venv): {error}") from None
    once(VENV / "libraries.stamp", [lock], install)
    if Path(sys.prefix).resolve() != VENV.resolve():
        os.execv(python, [str(python), str(ROOT / "build.py"), *sys.argv[1:]])
    toolchain.put_on_path(BIN)


def install_package() -> None:
    """Install simreel into `.venv`, editable, and compile its accelerator. Raises Failed if pip does."""
    pip = (BIN / "python", "-m", "pip", "install", "-q", "--disable-pip-version-check")
    install = partial(run, *pip, "--no-build-isolation", "--no-deps", "--force-reinstall")

    def install_accelerator() -> None:
        say("Compiling the native kernel")
        install(CRATE)

    once(VENV / "package.stamp", matching("pyproject.toml"), partial(install, "-e", "."))
    once(VENV / "accelerator.stamp", matching(*assets.KERNEL_SOURCES), install_accelerator)
