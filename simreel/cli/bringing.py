"""The commands that bring in a script or another tool's log, and that write one out."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from simreel.cli.options import LogPath, Settings, overrides
from simreel.portable.errors import InputError

Output = Annotated[Path | None, typer.Option("-o", "--output", help="Write here, not to stdout.")]
TimeUnit = Annotated[str | None, typer.Option(help="s, min, h or day; by default min.")]
Column = Annotated[str | None, typer.Option(metavar="COLUMN", help="A heading, or `none`.")]


def _write(data: bytes, output: Path | None, *inputs: Path) -> None:
    from simreel.files import refuse_to_replace, replacing

    if output is None:
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
        return
    refuse_to_replace(output, *inputs)
    with replacing(output) as file:
        file.write(data)


def trace(
    script: Annotated[Path, typer.Argument(metavar="SCRIPT", help="A Python script that uses SimPy.")],
    args: Annotated[list[str] | None, typer.Argument(metavar="[-- ARGS]", help="For the script.")] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="By default NAME.log.json, here.")
    ] = None,
    env: Annotated[int | None, typer.Option(min=1, help="Which of its environments, from 1.")] = None,
    seed: Annotated[int | None, typer.Option(help="Seed `random` and numpy before it starts.")] = None,
    settings: Settings = None,
    time_unit: TimeUnit = None,
) -> None:
    """Run an unedited script, and record a log by watching SimPy's resources."""
    from simreel.cli.terminal import TerminalProgress
    from simreel.engines import script as scripts
    from simreel.files import refuse_to_replace
    from simreel.portable.wording import counted, listed

    job, target = (
        scripts.script_at(script, env, time_unit, args or ()),
        output or Path(f"{script.stem}.log.json"),
    )
    refuse_to_replace(target, script)
    if output is None and target.is_file() and not target.read_bytes().startswith(b'{"events":['):
        raise InputError(
            f"{target}: simreel did not write this file and would replace it; name another with -o"
        )
    [run] = scripts.trace(job, [seed], overrides(settings), quiet=False)
    _write(run.log.text, target, *(Path(job.path).parent / name for name in run.files))
    for note in [*run.notes, *(f"this log may not repeat: {it}" for it in scripts.unseeded_in(job, run))]:
        TerminalProgress().note(note)
    places, stats = run.log.places, run.log.stats
    found = listed(places.labels[name] for name in (*places.stations, *places.levels))
    print(
        f"Wrote {target}: {counted(stats.events, 'event')} of {counted(stats.arrived, 'item')} at {found}",
        file=sys.stderr,
    )


def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A CSV file.")],
    output: Output = None,
    case: Column = None,
    activity: Column = None,
    time: Column = None,
    start: Column = None,
    end: Column = None,
    lifecycle: Column = None,
    run_column: Column = None,
    run: Annotated[str | None, typer.Option(help="Which of several runs; by default the first.")] = None,
    last: Annotated[
        list[str] | None, typer.Option(metavar="ACTIVITY", help="A case leaves after it; * is any.")
    ] = None,
    servers: Annotated[
        list[str] | None, typer.Option(metavar="STATION=N", help="Gives it a utilisation.")
    ] = None,
    time_unit: TimeUnit = None,
    time_zone: Annotated[
        str | None, typer.Option(help="Of times that name none, such as Europe/Paris.")
    ] = None,
    date_order: Annotated[str | None, typer.Option(help="dmy, mdy or ymd.")] = None,
    decimal: Annotated[str | None, typer.Option(help="The decimal mark: . or ,")] = None,
    encoding: Annotated[str | None, typer.Option(help="Such as cp1251 or shift_jis.")] = None,
) -> None:
    """Read a vidigi or process-mining CSV as a log, and say what was guessed."""
    from simreel.cli.terminal import printable
    from simreel.log.importing import Choices, import_csv

    named = {"case": case, "activity": activity, "time": time, "start": start, "end": end}
    columns = {role: it for role, it in (named | {"lifecycle": lifecycle, "run": run_column}).items() if it}
    counts = overrides(servers, "--servers")
    choices = Choices(columns, run, last or (), counts, time_unit, time_zone, date_order, decimal, encoding)
    log, guesses = import_csv(file, choices)
    for what, guess in guesses.items():
        print(f"{what:10} {printable(guess)}", file=sys.stderr)
    _write(log.text, output, file)


def export(
    log: LogPath,
    output: Output = None,
    form: Annotated[str, typer.Option("--format", help="events (for pandas), vidigi or mining.")] = "events",
) -> None:
    """Write a log as CSV."""
    from simreel.log import read_log
    from simreel.log.export import export

    _write(export(read_log(log), form).encode(), output, log)
