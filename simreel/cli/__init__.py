"""The `simreel` command. Each command imports what it needs, so that `--help` is quick."""

import atexit
import gc
import json
import os
import sys
from itertools import takewhile
from typing import Annotated, NoReturn

import typer

import simreel
from simreel.cli import fitting, logs, models, scripts_and_tables, sites, studies
from simreel.portable.errors import InputError, RunError, SimreelError
from simreel.processes import stop_cleanly_on_signals
from simreel.standard_streams import prepare_streams

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)
for command in (
    *(sites.new, sites.build, sites.serve),
    *(models.check, logs.run, logs.stats, logs.diff, logs.verify),
    *(studies.study, studies.compare, studies.sweep, studies.optimise),
    *(scripts_and_tables.trace, scripts_and_tables.import_, scripts_and_tables.export),
    *(fitting.fit, fitting.validate),
    *(sites.fetch, models.schema),
):
    app.command(command.__name__.rstrip("_"))(command)
app.command("optimize", hidden=True)(studies.optimise)


def _print_version(asked: bool) -> None:
    if asked:
        from simreel._kernel.native_or_wasm import face

        print(f"simreel {simreel.__version__} ({face().description})")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, help="Print the version, and which kernel is in use."
        ),
    ] = False,
) -> None:
    """Publish a simulation as a page that readers can replay and verify.

    Exit status: 0 for success, 1 for a failed check, 2 for bad input.
    """


def main() -> None:
    """Run the command, and exit with its status."""
    prepare_streams()
    stop_cleanly_on_signals()
    # Most of a short command is importing, and at the usual pace the collector would add a fifth to that.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        # Click would expand `*` and `~` in arguments on Windows, where `--last "*"` then names files.
        app(prog_name="simreel", windows_expand_args=False)
    except SimreelError as error:
        _fail(error)
    except MemoryError:
        _fail(RunError("there is not enough memory for this", kind="limit", hint="see docs/limits.md"))
    except OSError as error:
        # Stdout may be what failed, and Python would otherwise complain again as it flushes on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        _fail(InputError(str(error.strerror), kind="file", file=error.filename or "output"))


def _fail(error: SimreelError) -> NoReturn:
    for line in str(error).splitlines():
        print(f"error: {line}", file=sys.stderr)
    if "--json" in takewhile(lambda argument: argument != "--", sys.argv[1:]):
        print(json.dumps({"errors": [problem.to_json() for problem in error.problems]}, indent=2))
    sys.exit(error.exit_code)
