"""Running an author's script under the tracer, in this process: a fresh one, or Pyodide's."""

import ast
import importlib
import json
import random
import sys
import threading
import traceback
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from time import perf_counter
from types import ModuleType

from simreel.portable.errors import InputError, SimreelError, suggest
from simreel.portable.spec import SCHEMA, TRACE_ID, Json, Script, Sink
from simreel.portable.trace import resource_names
from simreel.portable.trace.recorder import Recorder
from simreel.portable.trace.script_files import Reading
from simreel.portable.trace.simpy_tracer import Tracer
from simreel.portable.trace.simulation_function import Simulation
from simreel.portable.wording import SECONDS

DEFAULT_SEED = 42


@dataclass
class Report:
    """What a run of a script showed, beside its log."""

    files: dict[str, str] = field(default_factory=dict)
    """The hash of each source and data file that it read, by its path from the script's folder."""
    is_function: bool = False
    notes: list[str] = field(default_factory=list)
    seconds: float = 0
    elsewhere: dict[str, str] = field(default_factory=dict)
    """The whole path of each other file of the author's that it read, with the line that led to it."""
    modules: list[str] = field(default_factory=list)
    """The modules that had been imported by its end."""
    folders: list[str] = field(default_factory=list)
    """The folders in its own that it needs, even when they are empty."""
    first_release_sources: str = ""


@contextmanager
def _as_main(script: Script, name: str, reading: Reading) -> Iterator[ModuleType]:
    """As `python SCRIPT` would from the script's own folder. Afterwards its modules are forgotten."""
    module, saved = ModuleType(name), (sys.argv, sys.path, sys.dont_write_bytecode, sys.modules.get(name))
    module.__file__ = script.path
    sys.argv, sys.path = [Path(script.path).name, *script.args], [str(reading.folder), *sys.path]
    sys.modules[name], sys.dont_write_bytecode, Reading.current = module, True, reading
    importlib.invalidate_caches()
    try:
        with chdir(reading.folder):
            yield module
    finally:
        Reading.current = None
        reading.finish()
        for key, it in list(sys.modules.items()):
            if isinstance(file := getattr(it, "__dict__", {}).get("__file__"), str) and reading.relative(
                file
            ):
                reading.note(file)
                del sys.modules[key]
        sys.argv, sys.path, sys.dont_write_bytecode, previous = saved
        sys.modules.update({name: previous} if previous else {})
        resource_names.forget_sources()


def _declares_a_function(tree: ast.Module) -> bool:
    marks = (it for node in tree.body if isinstance(node, ast.FunctionDef) for it in node.decorator_list)
    return any(
        ast.unparse(it).partition("(")[0].rpartition(".")[2] == "simulation" for it in marks
    ) and "simreel" in ast.dump(tree)


def _seed_globals(seed: int) -> None:
    random.seed(seed)
    with suppress(ImportError):
        importlib.import_module("numpy").random.seed(seed)


def run(script: Script, seed: int | None, params: Mapping[str, float], sink: Sink) -> Report:
    """A failure is an InputError that names the script's line."""
    path, reading = Path(script.path), Reading(Path(script.path).parent)
    tracer, own = Tracer(script.environment, lambda file: bool(reading.relative(file))), Recorder()
    own.time_unit = script.time_unit or own.time_unit
    header: Json = {"engine": TRACE_ID, "origin": "traced", "params": {}, "schema": SCHEMA}
    start = perf_counter()
    try:
        tree = ast.parse(path.read_bytes(), script.path)
        is_function = _declares_a_function(tree)
        if params and not is_function:
            raise InputError("only a function marked `@simreel.simulation` has parameters to set")
        seed = DEFAULT_SEED if is_function and seed is None else seed
        with (
            _as_main(script, "simreel_script" if is_function else "__main__", reading) as module,
            tracer.watching(),
        ):
            reading.note(script.path)
            if seed is not None:
                _seed_globals(seed)
            with _exit_allowed():
                exec(compile(tree, script.path, "exec", dont_inherit=True), vars(module))
            for thread in set(threading.enumerate()) - {threading.current_thread()}:
                thread.join(0 if thread.daemon else None)
            if seed is not None and is_function:
                header["params"] = _call(module, seed, params, own)
        unseen = ["the function writes to `log` itself, so SimPy's resources are not traced"] * tracer.saw_use
        log, notes = (own, unseen) if len(own) else tracer.result()
        log.horizon = log.horizon if own.horizon is None else own.horizon
        if own.time_unit not in SECONDS:
            raise InputError(f"there is no time unit `{own.time_unit}`{suggest(str(own.time_unit), SECONDS)}")
        assembly, horizon = log.assemble()
        given = {"seed": seed, "environment": script.environment, "args": list(script.args) or None}
        header |= {key: it for key, it in given.items() if it is not None}
        header["sources"] = reading.sources
        assembly.write(sink, header, horizon, own.time_unit, name_items=log is own)
    except Exception as error:
        raise InputError(_explain(error, path, reading)) from None
    return Report(
        files=dict(sorted(reading.hashes.items())),
        is_function=is_function,
        notes=notes,
        seconds=perf_counter() - start,
        elsewhere=reading.elsewhere,
        modules=sorted(sys.modules),
        folders=sorted(name for name in reading.folders if (reading.folder / name).is_dir()),
        first_release_sources=reading.first_release_sources,
    )


@contextmanager
def _exit_allowed() -> Iterator[None]:
    try:
        yield
    except SystemExit as end:
        if end.code:
            raise InputError(f"it exited with {end.code!r}") from end


def _call(module: ModuleType, seed: int, changes: Mapping[str, float], log: Recorder) -> Json:
    marks = (getattr(it, "__dict__", {}).get("simreel") for it in vars(module).values() if callable(it))
    found = [it for it in marks if isinstance(it, Simulation)]
    if len(found) != 1:
        raise InputError(f"mark exactly one function with `@simreel.simulation`, not {len(found)}")
    for name in changes.keys() - found[0].params.keys():
        raise InputError(f"there is no parameter `{name}`{suggest(name, found[0].params)}")
    merged = {**found[0].params, **changes}
    params = {name: int(it) if it % 1 == 0 and abs(it) < 2**53 else float(it) for name, it in merged.items()}
    _seed_globals(seed)
    with _exit_allowed():
        found[0].function(dict(params), seed, log)
    return params


def _explain(error: BaseException, script: Path, reading: Reading) -> str:
    """SimPy raises a copy of a process's exception, so the line is in its cause."""
    text = str(error) if isinstance(error, SimreelError) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError):
        return f"{reading.relative(error.filename or '') or script.name}:{error.lineno or 1}: {error.msg}"
    where, cause = script.name, error
    for _ in range(100):
        for frame in traceback.extract_tb(cause.__traceback__):
            where = f"{name}:{frame.lineno}" if (name := reading.relative(frame.filename)) else where
        if cause.__cause__ is None:
            break
        cause = cause.__cause__
    may_install = isinstance(error, ModuleNotFoundError) and sys.platform != "emscripten"
    hint = "; install it where simreel is installed" if may_install else ""
    return f"{where}: {text}{hint}"


def main(folder: Path) -> None:
    """Do the job in `folder`, and leave there a log for each seed and what came of it."""
    job = json.loads((folder / "job.json").read_bytes())
    reports = []
    try:
        for number, seed in enumerate(job["seeds"]):
            with (folder / f"{number}.json").open("wb") as file:
                reports.append(asdict(run(Script(**job["script"]), seed, job["params"], file.write)))
        outcome: Json = {"reports": reports}
    except SimreelError as error:
        outcome = {"error": str(error)}
    (folder / "outcome.json").write_text(json.dumps(outcome))
