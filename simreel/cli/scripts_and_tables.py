"""The commands that bring in a script or another tool's log, and that write one out."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from simreel.cli.options import LogPath, Output, Settings, overrides
from simreel.cli.table_options import import_aloud, with_table_options
from simreel.portable.errors import InputError

if TYPE_CHECKING:
    from simreel.log.importing import Choices

TimeUnit = Annotated[str | None, typer.Option(help="s, min, h or day; by default min.")]


def _write_log(text: bytes, file: Path | None) -> None:
    from simreel.cli.output import write
    from simreel.cli.terminal import TerminalProgress
    from simreel.standard_streams import may_be_recoded

    write(text, file)
    if file is None and may_be_recoded() and not text.isascii():
        TerminalProgress().note("PowerShell's `>` can garble this log's labels; `-o FILE` keeps them")


def trace(
    script: Annotated[Path, typer.Argument(metavar="SCRIPT", help="A script or a notebook.")],
    args: Annotated[list[str] | None, typer.Argument(metavar="[-- ARGS]", help="For the script.")] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="By default NAME.log.json, here; `-` is stdout.")
    ] = None,
    env: Annotated[int | None, typer.Option(min=1, help="Which of its environments, from 1.")] = None,
    seed: Annotated[int | None, typer.Option(help="Seed `random` and numpy before it starts.")] = None,
    settings: Settings = None,
    time_unit: TimeUnit = None,
    downtime: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A process that only takes servers away.")
    ] = None,
) -> None:
    """Run an unedited SimPy, salabim or Ciw script, and record a log by watching it."""
    from simreel import tracing
    from simreel.cli.output import output_file
    from simreel.cli.terminal import TerminalProgress
    from simreel.portable.wording import counted, listed

    target = output_file(output or Path(f"{script.stem}.log.json"), script)
    if output is None and target and target.is_file() and not target.read_bytes().startswith(b'{"events":['):
        raise InputError(
            "simreel did not write this file and would replace it",
            kind="would_overwrite",
            file=target,
            hint="name another with -o",
        )
    job = tracing.script_at(script, env, time_unit, args or (), target, downtime or ())
    [run] = tracing.trace(job, [seed], overrides(settings), prints_to=sys.stdout if target else sys.stderr)
    _write_log(run.log.text, target)
    from simreel.log.suspicions import suspicions

    unseeded = [cause.inside("this log may not repeat") for cause in tracing.unseeded_in(job, run)]
    for warning in [*run.warnings, *suspicions(run.log), *unseeded]:
        TerminalProgress().warn(warning)
    catalog = run.log.catalog
    stats = run.log.stats
    found = listed(catalog.labels[name] for name in (*catalog.stations, *catalog.levels))
    print(
        f"Wrote {target or 'the log'}: "
        f"{counted(stats.events, 'event')} of {counted(stats.arrived, 'item')} at {found}",
        file=sys.stderr,
    )


@with_table_options
def import_(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="CSV, XES, a workbook or Parquet; perhaps gzipped.")
    ],
    output: Output = None,
    *,
    choices: "Choices",
) -> None:
    """Read another tool's table of events as a log, and say what was guessed."""
    from simreel.cli.output import output_file

    target = output_file(output, file)
    _write_log(import_aloud(file, choices).text, target)


def export(
    log: LogPath,
    output: Output = None,
    form: Annotated[
        str, typer.Option("--format", help="events (for pandas), vidigi, mining or lifecycle.")
    ] = "events",
) -> None:
    """Write a log as CSV."""
    from simreel.cli.output import output_file, write
    from simreel.log import read_log
    from simreel.log.export import export

    target = output_file(output, log)
    write(export(read_log(log), form).encode(), target)
