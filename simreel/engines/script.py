"""An author's script as a producer of logs. Each batch of runs has a fresh Python to itself."""

import json
import os
import platform
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TextIO

import simreel
from simreel import _kernel
from simreel.engines.base import Engine
from simreel.files import read_bytes, refuse_to_replace
from simreel.log import Log
from simreel.model import Model, load_model
from simreel.model.schema import is_number
from simreel.portable.errors import InputError, suggest
from simreel.portable.spec import MAX_SEED, TRACE_ID, Json, Limits, Script, Sink, Spec
from simreel.portable.trace.unseeded_calls import unseeded
from simreel.portable.wording import SECONDS
from simreel.processes import child_process, wait_for

_START = """import sys, pathlib
sys.path.append(sys.argv[2])
from simreel.console import prepare_streams
from simreel.portable.trace.run_script import main
from simreel.processes import end_with
prepare_streams()
end_with(int(sys.argv[3]))
try: main(pathlib.Path(sys.argv[1]))
except KeyboardInterrupt: pass"""


@dataclass(frozen=True)
class Traced:
    """A log, and the fields of its run's `Report`."""

    log: Log
    files: Mapping[str, str]
    is_function: bool
    notes: Sequence[str]
    seconds: float
    elsewhere: Mapping[str, str]
    modules: Sequence[str]
    folders: Sequence[str]
    first_release_sources: str


def script_at(
    path: Path,
    environment: int | None = None,
    time_unit: str | None = None,
    args: Sequence[str] = (),
    output: Path | None = None,
) -> Script:
    """`output` is a file that the command will write."""
    if path.suffix != ".py":
        raise InputError(f"{path}: this is not a Python script; its name must end with .py")
    read_bytes(path)
    whole_path = str(path.absolute().parent.resolve() / path.name)
    at_risk = str(output) if output and output.is_file() else None
    return Script(whole_path, environment, time_unit, tuple(args), output=at_risk)


def trace(
    script: Script, seeds: Sequence[int | None], params: Mapping[str, float], prints_to: TextIO | None = None
) -> Iterator[Traced]:
    """With `prints_to`, the script also has this process's input and stderr. Otherwise it runs unseen."""
    for seed in seeds:
        if seed is not None and (type(seed) is not int or not 0 <= seed <= MAX_SEED):
            raise InputError(f"the seed must be a whole number from 0 to {MAX_SEED:,}, not {seed!r}")
    for name in (name for name, value in params.items() if not is_number(value)):
        raise InputError(f"`{name}` must be set to a number, not {params[name]!r}")
    folder = Path(script.path).parent
    beside = "" if folder == Path.cwd() else f"{folder}{os.sep}".removeprefix(f"{Path.cwd()}{os.sep}")
    with tempfile.TemporaryDirectory() as scratch:
        job = {
            "script": asdict(script),
            "seeds": list(seeds),
            "params": {k: float(v) for k, v in params.items()},
        }
        Path(scratch, "job.json").write_text(json.dumps(job))
        status = _run_job(scratch, prints_to)
        ended = {"error": f"{Path(script.path).name}: Python ended with status {status}"}
        outcome: Json = (
            json.loads(it.read_bytes()) if (it := Path(scratch, "outcome.json")).exists() else ended
        )
        if "error" in outcome:
            raise InputError(beside + outcome["error"])
        for number, report in enumerate(outcome["reports"]):
            run = Traced(Log(Path(scratch, f"{number}.json").read_bytes(), Path(script.path).name), **report)
            if script.output:
                refuse_to_replace(Path(script.output), *(folder / it for it in [*run.files, *run.elsewhere]))
            yield run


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
        return wait_for(child)


def sources_of(script: Script, run: Traced) -> dict[str, bytes]:
    return {name: read_bytes(Path(script.path).parent / name) for name in run.files}


def unseeded_in(script: Script, run: Traced, clocks: bool = False) -> list[str]:
    code = {
        name: it.read_bytes() for name in run.files if (it := Path(script.path).parent / name).suffix == ".py"
    }
    return unseeded(code, "seed" in run.log.header, clocks)


class ScriptEngine(Engine):
    def runtime(self) -> str:
        return f"{platform.python_implementation()} {platform.python_version()}"

    def refusal(self, spec: Spec) -> str | None:
        return None if spec.script else "a model file"

    def _write(self, spec: Spec, sink: Sink, limits: Limits) -> float:
        raise InputError("a script is run by `simreel trace`")

    def sample(self, spec: Spec, seeds: Sequence[int], gauge: str, limits: Limits) -> bytes:
        """Each run finds its own places and period. A row has those of `spec`, with NaN for any gap."""
        assert spec.script
        wanted, per, rows = _kernel.metrics(spec.header_json(), gauge), Log.empty(spec.header()).stats.per, []
        points = wanted.count("trajectory")
        for run in trace(spec.script, seeds, spec.params):
            try:
                names = _kernel.metrics(json.dumps(run.log.header), gauge)
            except ValueError as error:
                raise InputError(f"{run.log.name}, seed {run.log.header['seed']}: {error}") from None
            numbers = struct.unpack(f"<{len(names)}d", _kernel.sample_log(run.log.text, gauge))
            own = dict(zip(names, numbers, strict=True))
            own["throughput"] *= SECONDS[per] / SECONDS[run.log.stats.per]
            rows += [own.get(name, float("nan")) for name in wanted[: len(wanted) - points]]
            rows += numbers[len(numbers) - points :]
        return struct.pack(f"<{len(rows)}d", *rows)


SCRIPT = ScriptEngine("script", TRACE_ID, "Python script", in_browser="pyodide")


@dataclass(frozen=True)
class ScriptModel(Model):
    """A script, with the places that one run of it showed."""

    script: Script = field(kw_only=True)
    is_function: bool = field(kw_only=True)

    @classmethod
    def of(cls, script: Script, run: Traced) -> "ScriptModel":
        header, known = run.log.header, replace(script, sources=run.log.header["sources"])
        form = {key: it for key, it in header["model"].items() if key != "items"}
        title = Path(script.path).name
        return cls(
            title,
            run.log.places.labels,
            header["params"],
            form,
            None,
            script=known,
            is_function=run.is_function,
        )

    def spec(self, seed: int = 0, actions: object = ()) -> Spec:
        if not self.is_function:
            raise InputError(
                f"{self.title}: to replicate a script, mark a function with `@simreel.simulation`"
            )
        return Spec(self.form, self.params, seed, script=self.script)

    def with_params(self, overrides: Mapping[str, float]) -> "ScriptModel":
        for name in overrides.keys() - self.params.keys():
            raise InputError(f"{self.title}: there is no parameter `{name}`{suggest(name, self.params)}")
        changes: Json = {name: int(it) if it % 1 == 0 else it for name, it in overrides.items()}
        return replace(self, params={**self.params, **changes})


def load_subject(
    path: str | os.PathLike[str], params: Mapping[str, float] | None = None, output: Path | None = None
) -> Model:
    """What a study replicates: a model file, or a script, which is run once to learn its places."""
    if Path(path).suffix != ".py":
        return load_model(path, params)
    script = script_at(Path(path), output=output)
    [run] = trace(script, [None], params or {})
    return ScriptModel.of(script, run)
