"""The commands that make and read logs."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from simreel.cli.options import AsJson, EngineName, LogPath, ModelPath, Settings, overrides
from simreel.portable.errors import InputError
from simreel.portable.spec import Limits


def run(
    model: ModelPath,
    engine: EngineName = "rust",
    seed: Annotated[int, typer.Option(help="From 0 to 999999999.")] = 42,
    settings: Settings = None,
    output: Annotated[Path | None, typer.Option("-o", "--output", help="Write here, not to stdout.")] = None,
    max_events: Annotated[int, typer.Option(min=1, max=10**12, help="Stop with an error past this many.")] = (
        Limits.max_events
    ),
) -> None:
    """Run a model and write its canonical log."""
    from simreel.engines import get_engine
    from simreel.files import replacing
    from simreel.model import load_model

    runner = get_engine(engine)
    spec = load_model(model, overrides(settings)).spec(seed)
    if output is None:
        runner.run(spec, sys.stdout.buffer.write, Limits(max_events))
        sys.stdout.flush()
        return
    if output.exists() and output.samefile(model):
        raise InputError(f"{output}: the log would replace the model; choose another name")
    with replacing(output) as file:
        runner.run(spec, file.write, Limits(max_events))


def stats(log: LogPath, as_json: AsJson = False) -> None:
    """Check a log and print its statistics."""
    from simreel.cli.reports import print_stats
    from simreel.log import read_log

    read = read_log(log)
    if as_json:
        identity = {"engine": read.header["engine"], "seed": read.header.get("seed"), "sha256": read.sha256}
        print(json.dumps(identity | read.stats.model_dump(), indent=2))
    else:
        print_stats(read)


def verify(log: LogPath, as_json: AsJson = False) -> None:
    """Regenerate a log from its header, and compare."""
    from simreel.study.verification import verify_file

    result = verify_file(log)
    if as_json:
        print(json.dumps({"ok": result.ok} | result.model_dump(), indent=2))
    elif result.ok:
        print(f"{log}: match on {result.engine}, sha256 {result.sha256}")
    else:
        print(f"{log}: MISMATCH on {result.engine}: {result.problem}")
        print(f"  the file     {result.sha256}\n  regenerated  {result.regenerated}")
    raise typer.Exit(0 if result.ok else 1)
