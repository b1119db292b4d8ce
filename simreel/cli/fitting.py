"""The commands that make a model from a log, and test one against a log."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from simreel.cli.options import AsJson, ModelPath, Output, Settings, overrides
from simreel.cli.table_options import import_aloud, with_table_options
from simreel.portable.errors import InputError

if TYPE_CHECKING:
    from simreel.fitting import Validation
    from simreel.log import Log
    from simreel.log.importing import Choices
    from simreel.portable.errors import Problem

_RECORDS = "A table, a log or a script."


def _log_in(
    file: Path,
    choices: "Choices",
    env: int | None = None,
    seed: int | None = None,
    settings: list[str] | None = None,
    downtime: list[str] | None = None,
    args: list[str] | None = None,
) -> "Log":
    """Return what a file records, and say on stderr how it was read."""
    from simreel import tracing
    from simreel.cli.terminal import TerminalProgress
    from simreel.log import read_log
    from simreel.log.importing import Choices
    from simreel.log.suspicions import suspicions
    from simreel.portable.trace import notebooks

    is_script, is_log = notebooks.is_script(file.name), file.suffix.lower() == ".json"
    if not is_script and (env or seed is not None or settings or downtime or args):
        message = "it is no script, so --env, --seed, --set, --downtime and a script's arguments do not apply"
        raise InputError(message, kind="conflict", file=file)
    if (is_script or is_log) and choices != Choices(time_unit=choices.time_unit if is_script else None):
        raise InputError("it is no table, so the options for one do not apply", kind="conflict", file=file)
    if is_script:
        job = tracing.script_at(file, env, choices.time_unit, args or (), downtime=downtime or ())
        [run] = tracing.trace(job, [seed], overrides(settings))
        log, warnings = run.log, [*run.warnings, *suspicions(run.log)]
    elif is_log:
        log = read_log(file)
        warnings = suspicions(log)
    else:
        return import_aloud(file, choices)
    for warning in warnings:
        TerminalProgress().warn(warning)
    return log


def _print_validation(validation: "Validation", problems: "list[Problem]") -> None:
    from simreel.cli.terminal import print_table, printable

    rows = (
        [
            figure.label,
            *(validation.text(figure, value) for value in (figure.observed, figure.simulated)),
            validation.range_text(figure),
            "agrees" if figure.agrees else "DIFFERS",
        ]
        for figure in validation.figures
    )
    print_table(["", "log", "model", "by chance", ""], rows)
    print(f"\n{printable(validation.verdict)}")
    for problem in problems:
        if problem.kind != "disagrees":
            print(f"{'note' if problem.kind == 'assumed' else 'warning'}: {printable(str(problem))}")


@with_table_options
def fit(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=_RECORDS)],
    args: Annotated[list[str] | None, typer.Argument(metavar="[-- ARGS]", help="For a script.")] = None,
    output: Output = None,
    hold_out: Annotated[float, typer.Option(help="The share of the log's time to keep for the test.")] = 0.2,
    as_json: AsJson = False,
    env: Annotated[int | None, typer.Option(min=1, help="Which of a script's environments.")] = None,
    seed: Annotated[int | None, typer.Option(help="For a script.")] = None,
    settings: Settings = None,
    downtime: Annotated[list[str] | None, typer.Option(metavar="NAME", help="As for `trace`.")] = None,
    *,
    choices: "Choices",
) -> None:
    """Write a model of the process in a table, a log or a script, and test it on the last part."""
    from simreel import fitting
    from simreel.cli.output import output_file, print_json, write
    from simreel.progress import Progress

    target = output_file(output, file)
    fitted = fitting.fit(_log_in(file, choices, env, seed, settings, downtime, args), Progress(), hold_out)
    if target or not as_json:
        write(fitted.text.encode(), target)
    if as_json:
        print_json(json.dumps(fitted.to_json(), indent=2))
        return
    with redirect_stdout(sys.stdout if target else sys.stderr):
        _print_validation(fitted.validation, fitted.problems)
        params = ", ".join(f"{name}={value:g}" for name, value in fitted.model.params.items())
        print(f"\nWrote {target or 'the model'}, with the parameters {params}")
        if not fitted.is_trusted:
            print("Do not rely on it until those doubts are settled.")


@with_table_options
def validate(
    model: ModelPath,
    log: Annotated[Path, typer.Argument(metavar="LOG", help=_RECORDS)],
    whole: Annotated[bool, typer.Option("--whole", help="Include the part that it was fitted to.")] = False,
    settings: Settings = None,
    seed: Annotated[int, typer.Option(help="The model's first seed.")] = 1000,
    as_json: AsJson = False,
    *,
    choices: "Choices",
) -> None:
    """Set what a log shows beside what a model gives, and exit with 1 if they disagree."""
    from simreel import fitting
    from simreel.cli.output import print_json
    from simreel.model import load_model
    from simreel.progress import Progress

    checked = load_model(model, overrides(settings))
    validation = fitting.validate(checked, _log_in(log, choices), Progress(), whole, seed)
    if as_json:
        print_json(validation.model_dump_json(indent=2))
    else:
        _print_validation(validation, validation.problems)
    raise typer.Exit(0 if validation.ok else 1)
