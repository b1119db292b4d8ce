"""The commands that replicate a model."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from simreel.cli.options import AsJson, EngineName, Settings, SubjectPath, overrides
from simreel.portable.errors import InputError

if TYPE_CHECKING:
    from simreel.studies.study import Report

Replications = Annotated[int, typer.Option("-n", "--replications", help="Runs of each setting.")]
FirstSeed = Annotated[int, typer.Option(help="The first seed.")]
Warmup = Annotated[float, typer.Option(help="Leave out what happens before this time.")]
Confidence = Annotated[float, typer.Option(help="Of the intervals.")]
WorkerCount = Annotated[int | None, typer.Option("--workers", max=1024, help="By default, every core.")]
Grid = Annotated[
    list[str], typer.Option(metavar="NAME=A,B,C|NAME=FROM:TO:STEP", help="One axis; may be repeated.")
]
Resume = Annotated[bool, typer.Option(help="Keep finished work, and resume from it.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]


def _footer(report: "Report") -> None:
    print(f"\n{report.method}; {report.confidence * 100:g}% intervals.")
    for warning in report.warnings:
        print(f"warning: {warning}")


def study(
    model: SubjectPath,
    replications: Replications = 200,
    warmup: Warmup = 0,
    precision: Annotated[
        float | None,
        typer.Option(help="Run until the interval is within this share of the mean, such as 0.01."),
    ] = None,
    metric: Annotated[str, typer.Option(help="The metric that --precision is about.")] = "throughput",
    plot: Annotated[Path | None, typer.Option(help="Write an SVG by which to choose the warm-up.")] = None,
    settings: Settings = None,
    engine: EngineName = "rust",
    seed: FirstSeed = 1000,
    confidence: Confidence = 0.95,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Replicate a model, and print each metric with its confidence interval."""
    from simreel.cli.output import output_file, print_json, write
    from simreel.cli.study_reports import print_study
    from simreel.cli.terminal import TerminalProgress
    from simreel.site.goals import load_with_goals
    from simreel.studies.replications import Design
    from simreel.studies.study import run_study
    from simreel.studies.workers import Workers

    plot_file = output_file(plot, model)
    checked = load_with_goals(model, overrides(settings), plot_file)
    design = Design(engine, replications, seed, warmup, confidence)
    with Workers(workers, scheduler) as pool:
        result = run_study(checked, design, pool, TerminalProgress(), precision, metric)
    # A plot on stdout has that to itself.
    with redirect_stdout(sys.stderr if plot and not plot_file else sys.stdout):
        if as_json:
            print_json(result.model_dump_json(indent=2))
        else:
            print_study(result)
            _footer(result)
    if plot:
        from simreel.site.figures.study import warmup_svg

        write(warmup_svg(result).encode(), plot_file)
    raise typer.Exit(0 if result.precise else 1)


def compare(
    model: SubjectPath,
    scenario: Annotated[
        list[str], typer.Option(metavar="[LABEL:]NAME=VALUE,...", help="What to change; may be repeated.")
    ],
    metrics: Annotated[str, typer.Option(metavar="A,B,...", help="Print only these metrics.")] = "",
    replications: Replications = 200,
    warmup: Warmup = 0,
    settings: Settings = None,
    engine: EngineName = "rust",
    seed: FirstSeed = 1000,
    confidence: Confidence = 0.95,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Compare scenarios with the model as it is, by paired differences on common random numbers."""
    from simreel.cli.output import print_json
    from simreel.cli.study_reports import print_comparison
    from simreel.cli.terminal import TerminalProgress
    from simreel.site.goals import load_with_goals
    from simreel.studies import scenario_syntax
    from simreel.studies.replications import Design, known_metric
    from simreel.studies.scenarios import run_comparison
    from simreel.studies.workers import Workers

    checked = load_with_goals(model, overrides(settings))
    design = Design(engine, replications, seed, warmup, confidence)
    with Workers(workers, scheduler) as pool:
        result = run_comparison(
            checked, scenario_syntax.scenarios(scenario), design, pool, TerminalProgress()
        )
    if as_json:
        print_json(result.model_dump_json(indent=2))
    else:
        known = list(result.baseline.metrics)
        print_comparison(result, [known_metric(name, known) for name in metrics.replace(",", " ").split()])
        _footer(result)


def sweep(
    model: SubjectPath,
    grid: Grid,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="A .csv or .json file, or `-` for stdout.")
    ] = None,
    replications: Replications = 200,
    warmup: Warmup = 0,
    settings: Settings = None,
    engine: EngineName = "rust",
    seed: FirstSeed = 1000,
    confidence: Confidence = 0.95,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    cache: Resume = True,
    as_json: AsJson = False,
) -> None:
    """Replicate every point of a grid, and write tidy CSV or JSON. Run it again to resume."""
    from simreel.cache import Cache
    from simreel.cli.output import output_file, write
    from simreel.cli.terminal import TerminalProgress
    from simreel.site.goals import load_with_goals
    from simreel.studies import scenario_syntax
    from simreel.studies.replications import Design
    from simreel.studies.scenarios import run_sweep
    from simreel.studies.workers import Workers

    output = output_file(output, model)
    suffixes = (".json",) if as_json else (".csv", ".json")
    if output and output.suffix.lower() not in suffixes and not (output.exists() and not output.is_file()):
        raise InputError(f"name the file {' or '.join(suffixes)}", kind="bad_value", file=output)
    axes = scenario_syntax.grid(grid)
    design = Design(engine, replications, seed, warmup, confidence)
    # The file's own values of the swept parameters are never run, so they need not be valid.
    first_point = {name: values[0] for name, values in axes.items()}
    checked = load_with_goals(model, overrides(settings) | first_point, output)
    progress = TerminalProgress()
    with Workers(workers, scheduler, Cache.default() if cache else None) as pool:
        result = run_sweep(checked, axes, design, pool, progress)
    if pool.reused:
        progress.note(f"reused {pool.reused:,} finished replications")
    for problem in result.problems:
        progress.warn(problem)
    wants_json = as_json or (output and output.suffix.lower() == ".json")
    text = json.dumps(result.rows(), indent=1) + "\n" if wants_json else result.csv()
    write(text.encode(), output)


def optimise(
    model: SubjectPath,
    grid: Grid,
    minimise: Annotated[
        str | None,
        typer.Option("--minimise", "--minimize", metavar="METRIC", help="Or a parameter, or an expression."),
    ] = None,
    maximise: Annotated[str | None, typer.Option("--maximise", "--maximize", metavar="METRIC")] = None,
    require: Annotated[
        list[str] | None,
        typer.Option(metavar='"METRIC >= X"', help="May be repeated. By default, each target's `share`."),
    ] = None,
    replications: Annotated[
        int,
        typer.Option(
            "-n",
            "--replications",
            help="The most runs of a setting in the race, and the runs of each confirmation.",
        ),
    ] = 200,
    warmup: Warmup = 0,
    settings: Settings = None,
    engine: EngineName = "rust",
    seed: FirstSeed = 1000,
    confidence: Annotated[float, typer.Option(help="How sure to be, and that of the intervals.")] = 0.95,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    cache: Resume = True,
    as_json: AsJson = False,
) -> None:
    """Find the best setting of a grid that meets some requirements. Run it again to resume."""
    from simreel.cache import Cache
    from simreel.cli.output import print_json
    from simreel.cli.study_reports import print_optimisation
    from simreel.cli.terminal import TerminalProgress
    from simreel.site.goals import load_with_goals
    from simreel.studies import scenario_syntax
    from simreel.studies.optimising import run_optimisation
    from simreel.studies.replications import Design
    from simreel.studies.workers import Workers

    axes = scenario_syntax.grid(grid)
    design = Design(engine, replications, seed, warmup, confidence)
    for name in axes.keys() & overrides(settings).keys():
        raise InputError(f"`{name}` is in both --set and --grid", kind="conflict", value=name)
    checked = load_with_goals(model, overrides(settings))
    progress = TerminalProgress()
    with Workers(workers, scheduler, Cache.default() if cache else None) as pool:
        result = run_optimisation(
            checked, axes, design, pool, progress, minimise=minimise, maximise=maximise, require=require or ()
        )
    if pool.reused:
        progress.note(f"reused {pool.reused:,} finished replications")
    if as_json:
        print_json(result.model_dump_json(indent=2))
    else:
        print_optimisation(result)
        _footer(result)
    raise typer.Exit(0 if result.best else 1)
