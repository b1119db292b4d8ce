"""Tracing an author's script. Each batch of runs has a fresh Python to itself.

The modules that read logs and models are slow to import, so that is left until the script is running.
"""

import json
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Self, TextIO

import simreel
from simreel import _kernel
from simreel.files import read_bytes, refuse_to_replace
from simreel.portable.errors import InputError, Problem
from simreel.portable.spec import Json, Script, check_seed
from simreel.portable.trace.notebooks import is_script
from simreel.portable.trace.unseeded_calls import unseeded
from simreel.processes import child_process, wait_for

if TYPE_CHECKING:
    from simreel.log import Log

_START = """import sys, pathlib
sys.path.append(sys.argv[2])
from simreel.standard_streams import prepare_streams
from simreel.portable.trace.run_script import main
from simreel.processes import end_with
prepare_streams()
end_with(int(sys.argv[3]))
try: main(pathlib.Path(sys.argv[1]))
except KeyboardInterrupt: pass"""


@dataclass(frozen=True)
class Traced:
    """A log, and the fields of its run's `Report`."""

    log: "Log"
    files: Mapping[str, str]
    is_function: bool
    warnings: Sequence[Problem]
    """Those that its log's header does not hold."""
    seconds: float
    elsewhere: Mapping[str, tuple[str, int]]
    modules: Sequence[str]
    folders: Sequence[str]
    first_release_sources: str

    @classmethod
    def from_report(cls, log: "Log", report: Json) -> Self:
        """Return a run from its log and the JSON of its report."""
        stored = {warning["message"] for warning in log.header.get("warnings", ())}
        warnings = [Problem.from_json(each) for each in report["warnings"] if each["message"] not in stored]
        return replace(cls(log, **report), warnings=warnings)

    def report(self) -> Json:
        """Return the JSON of all but its log."""
        fields = {name: value for name, value in vars(self).items() if name != "log"}
        return fields | {"warnings": [warning.to_json() for warning in self.warnings]}


def script_at(
    path: Path,
    environment: int | None = None,
    time_unit: str | None = None,
    args: Sequence[str] = (),
    output: Path | None = None,
    downtime: Sequence[str] = (),
) -> Script:
    """Return a script to trace. Raises InputError if it is no readable script or notebook.

    `output` is a file that the command will write.
    """
    if not is_script(path.name):
        raise InputError(
            "this is not a Python script", kind="file", file=path, hint="its name must end with .py or .ipynb"
        )
    read_bytes(path)
    whole_path = str(path.absolute().parent.resolve() / path.name)
    at_risk = str(output) if output and output.is_file() else None
    return Script(whole_path, environment, time_unit, tuple(args), output=at_risk, downtime=tuple(downtime))


def trace(
    script: Script,
    seeds: Sequence[int | None],
    params: Mapping[str, float],
    prints_to: TextIO | None = None,
) -> Iterator[Traced]:
    """Yield a run for each seed. Raises InputError, with the script's file and line, if one fails.

    With `prints_to`, the script also has this process's input and stderr. Otherwise it runs unseen.
    """
    for seed in seeds:
        if seed is not None:
            check_seed(seed)
    for name, value in params.items():
        from simreel.model.schema_values import is_number

        if not is_number(value):
            raise InputError(
                f"`{name}` must be set to a number, not {value!r}", kind="bad_value", value=value
            )
    path = Path(script.path)
    with tempfile.TemporaryDirectory() as scratch:
        numbers = {name: float(value) for name, value in params.items()}
        job = {"script": asdict(script), "seeds": list(seeds), "params": numbers}
        Path(scratch, "job.json").write_text(json.dumps(job))
        status = _run_job(scratch, prints_to)
        outcome = Path(scratch, "outcome.json")
        if not outcome.exists():
            message = f"Python ended with status {status}"
            raise InputError(message, kind="script", file=_from_here(path), value=status)
        from simreel.log import Log

        for number, report in enumerate(_reports(json.loads(outcome.read_bytes()), path)):
            text = _kernel.log_text(pickle.loads(Path(scratch, f"{number}.pickle").read_bytes()))
            run = Traced.from_report(Log(text, path.name), report)
            if script.output:
                inputs = (path.parent / name for name in [*run.files, *run.elsewhere])
                refuse_to_replace(Path(script.output), *inputs)
            yield run


def _reports(outcome: Json, script: Path) -> list[Json]:
    """The script's own process names files from the script's folder."""
    problems = [Problem.from_json(problem) for problem in outcome.get("problems", ())]
    if problems:
        raise InputError(
            [
                replace(problem, file=_from_here(script.parent / (problem.file or script.name)))
                for problem in problems
            ]
        )
    return list(outcome["reports"])


def _from_here(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _run_job(folder: str, prints_to: TextIO | None) -> int:
    packages = str(Path(simreel.__file__).parent.parent)
    command = [sys.executable, "-P", "-c", _START, folder, packages, str(os.getpid())]
    if prints_to:
        prints_to.flush()
        options: Json = {"stdout": prints_to}
    else:
        options = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        options["env"] = os.environ | {"MPLBACKEND": "agg"}
    with child_process(command, **options) as child:
        import_module("simreel.log")
        return wait_for(child)


def sources_of(script: Script, run: Traced) -> dict[str, bytes]:
    """Return each file that a run read, by its path from the script's folder. Raises InputError."""
    return {name: read_bytes(Path(script.path).parent / name) for name in run.files}


def unseeded_in(script: Script, run: Traced, clocks: bool = False) -> list[Problem]:
    """Return the calls that could make another run differ. Their files are named from the script's folder."""
    folder = Path(script.path).parent
    code = {name: (folder / name).read_bytes() for name in run.files if is_script(name)}
    return unseeded(code, "seed" in run.log.header, clocks)
