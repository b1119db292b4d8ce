"""The options that say how to read a table, which several commands share."""

import inspect
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from simreel.cli.options import overrides

if TYPE_CHECKING:
    from simreel.log import Log
    from simreel.log.importing import Choices

Column = Annotated[str | None, typer.Option(metavar="COLUMN", help="A heading, or `none`.")]


def _choices(
    case: Column = None,
    activity: Column = None,
    time: Column = None,
    queued: Column = None,
    start: Column = None,
    end: Column = None,
    day: Column = None,
    duration: Column = None,
    wait: Column = None,
    resource: Column = None,
    case_end: Column = None,
    order: Column = None,
    lifecycle: Column = None,
    run_column: Column = None,
    run: Annotated[str | None, typer.Option(help="Which of several runs; by default the first.")] = None,
    last: Annotated[
        list[str] | None, typer.Option(metavar="ACTIVITY", help="A case leaves after it; * is any.")
    ] = None,
    servers: Annotated[
        list[str] | None, typer.Option(metavar="STATION=N", help="Gives it a utilisation.")
    ] = None,
    time_unit: Annotated[str | None, typer.Option(help="ms, s, min, h or day; by default min.")] = None,
    duration_unit: Annotated[str | None, typer.Option(help="Of --duration and --wait.")] = None,
    time_zone: Annotated[
        str | None, typer.Option(help="Of times that name none, such as Europe/Paris.")
    ] = None,
    date_order: Annotated[str | None, typer.Option(help="dmy, mdy or ymd.")] = None,
    date_format: Annotated[str | None, typer.Option(help="Such as %d-%m-%Y:%H.%M, or %H%M.")] = None,
    decimal: Annotated[str | None, typer.Option(help="The decimal mark: . or ,")] = None,
    encoding: Annotated[str | None, typer.Option(help="Such as cp1251 or shift_jis.")] = None,
    sheet: Annotated[str | None, typer.Option(help="Which of a workbook's sheets.")] = None,
    skip_bad_rows: Annotated[
        bool, typer.Option("--skip-bad-rows", help="Leave out rows that make no sense, with a warning.")
    ] = False,
    number_cases: Annotated[
        bool, typer.Option("--number-cases", help="Keep case ids and the names of staff out of the log.")
    ] = False,
) -> "Choices":
    from simreel.log.importing import Choices

    named = {"case": case, "activity": activity, "time": time, "start": start, "end": end, "day": day}
    named |= {"queued": queued, "duration": duration, "wait": wait, "resource": resource}
    named |= {"case_end": case_end, "order": order, "lifecycle": lifecycle, "run": run_column}
    return Choices(
        columns={role: heading for role, heading in named.items() if heading},
        run=run,
        last=last or (),
        servers=overrides(servers, "--servers"),
        time_unit=time_unit,
        time_zone=time_zone,
        date_order=date_order,
        decimal=decimal,
        encoding=encoding,
        number_cases=number_cases,
        date_format=date_format,
        duration_unit=duration_unit,
        sheet=sheet,
        skip_bad_rows=skip_bad_rows,
    )


def with_table_options(command: Callable[..., None]) -> Callable[..., None]:
    """Return a command that has each of these options in place of its argument `choices`."""
    options = inspect.signature(_choices).parameters

    @wraps(command)
    def with_options(**arguments: Any) -> None:
        choices = _choices(**{name: arguments.pop(name) for name in options})
        command(**arguments, choices=choices)

    own = [each for name, each in inspect.signature(command).parameters.items() if name != "choices"]
    parameters = [*own, *options.values()]
    vars(with_options)["__signature__"] = inspect.Signature(parameters)
    with_options.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_options


def import_aloud(file: Path, choices: "Choices") -> "Log":
    """Return the log in a table, and say on stderr what was guessed and what is doubtful."""
    from simreel.cli.terminal import TerminalProgress, printable
    from simreel.log.importing import import_csv

    log, guesses, warnings = import_csv(file, choices)
    for what, guess in guesses.items():
        print(f"{what:10} {printable(guess)}", file=sys.stderr)
    for warning in warnings:
        TerminalProgress().warn(warning)
    return log
