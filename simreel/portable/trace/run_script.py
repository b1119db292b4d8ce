"""Running an author's script under the tracer, in this process: a fresh one, or Pyodide's."""

import ast
import gc
import importlib
import json
import os
import pickle
import random
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from time import perf_counter
from types import ModuleType

from simreel.portable.errors import InputError, Problem, SimreelError, no_such
from simreel.portable.garbage_collector import collector_paused, collector_slowed
from simreel.portable.spec import FIRST_TRACE_ID, SCHEMA, TRACE_ID, Json, Script
from simreel.portable.trace import resource_names
from simreel.portable.trace.authors_code import AuthorsCode
from simreel.portable.trace.compact_log import CompactLog
from simreel.portable.trace.hooks import watching
from simreel.portable.trace.notebooks import in_its_cell, is_notebook, python_source
from simreel.portable.trace.reading import Recording, read_journal
from simreel.portable.trace.recorder import Recorder
from simreel.portable.trace.script_errors import as_simreels_own_work, problems_of
from simreel.portable.trace.script_files import FileWatch, SourceLine
from simreel.portable.trace.simulation_function import declares_simulation, marked_simulation
from simreel.portable.trace.tracer import Tracer
from simreel.portable.wording import SECONDS

DEFAULT_SEED = 42
_LIBRARY_IGNORED = Problem(
    "not_traced", "the function writes to `log` itself, so its library's resources are not traced"
)


@dataclass
class Report:
    """What a run of a script showed, beside its log."""

    files: dict[str, str] = field(default_factory=dict)
    """The hash of each source and data file that it read, by its path from the script's folder."""
    is_function: bool = False
    warnings: list[Problem] = field(default_factory=list)
    seconds: float = 0
    elsewhere: dict[str, SourceLine] = field(default_factory=dict)
    """The whole path of each other file of the author's that it read, with the line that led to it."""
    modules: list[str] = field(default_factory=list)
    """The modules that had been imported by its end."""
    folders: list[str] = field(default_factory=list)
    """The folders in its own that it needs, even when they are empty."""
    first_release_sources: str = ""

    def to_json(self) -> Json:
        """Return its fields as a dictionary."""
        return asdict(self) | {"warnings": [warning.to_json() for warning in self.warnings]}


def main(folder: Path) -> None:
    """Do the job in `folder`, and leave there a compact log for each seed and `outcome.json`.

    The outcome has either `reports`, with one for each seed, or the `problems` that stopped a run.
    """
    job = json.loads((folder / "job.json").read_bytes())
    reports = []
    try:
        for number, seed in enumerate(job["seeds"]):
            log, report = run(Script(**job["script"]), seed, job["params"])
            (folder / f"{number}.pickle").write_bytes(pickle.dumps(log))
            reports.append(report)
        outcome: Json = {"reports": [report.to_json() for report in reports]}
    except SimreelError as error:
        outcome = {"problems": [problem.to_json() for problem in error.problems]}
    (folder / "outcome.json").write_text(json.dumps(outcome))
    # Python ends far sooner if it need not free the journal. Only that, though, closes files left open.
    if not FileWatch.has_seen_writing:
        gc.freeze()


@collector_slowed()
def run(script: Script, seed: int | None, params: Mapping[str, float]) -> tuple[CompactLog, Report]:
    """Run a script, and return its log with what else the run showed.

    Raises InputError for any failure. It names the script's line, and its file is relative to the script's
    folder.
    """
    path = Path(script.path)
    watch = FileWatch(path.parent)
    start = perf_counter()
    try:
        tree = ast.parse(python_source(path.name, path.read_bytes()), script.path)
        is_function = declares_simulation(tree)
        if is_function:
            log, warnings = _trace(script, tree, DEFAULT_SEED if seed is None else seed, params, watch)
        elif params:
            message = "only a function marked `@simreel.simulation` has parameters to set"
            raise InputError(message, kind="unsupported", value=next(iter(params)))
        else:
            log, warnings = _trace(script, tree, seed, None, watch)
    except Exception as error:
        problems = problems_of(error, path.name, watch.relative)
        if is_notebook(path.name):
            problems = [in_its_cell(problem, path.read_bytes()) for problem in problems]
        raise InputError(problems) from None
    return log, Report(
        files=dict(sorted(watch.hashes.items())),
        is_function=is_function,
        warnings=warnings,
        seconds=perf_counter() - start,
        elsewhere=watch.elsewhere,
        modules=sorted(sys.modules),
        folders=sorted(name for name in watch.folders if (watch.folder / name).is_dir()),
        first_release_sources=watch.first_release_sources,
    )


def _trace(
    script: Script,
    tree: ast.Module,
    seed: int | None,
    params: Mapping[str, float] | None,
    watch: FileWatch,
) -> tuple[CompactLog, list[Problem]]:
    """Run a parsed script, and return its log and the warnings. A plain script has no `params`."""
    tracer = Tracer(script.environment, script.downtime, AuthorsCode(script.path, watch.relative))
    functions_log = Recorder()
    functions_log.time_unit = script.time_unit or functions_log.time_unit
    used_params: Json = {}
    module_name = "__main__" if params is None else "simreel_script"
    with _as_python_would(script, module_name, watch) as module, watching(tracer):
        watch.note(script.path)
        if seed is not None:
            _seed_globals(seed)
        with _exit_allowed():
            exec(compile(tree, script.path, "exec", dont_inherit=True), vars(module))
        _wait_for_threads()
        if seed is not None and params is not None:
            used_params = _call_function(module, seed, params, functions_log)

    header = _header(script, seed, used_params, watch.sources)
    with nullcontext() if len(functions_log) else as_simreels_own_work():
        return _make_log(script, header, tracer, functions_log)


@collector_paused()
def _make_log(
    script: Script, header: Json, tracer: Tracer, functions_log: Recorder
) -> tuple[CompactLog, list[Problem]]:
    recorder, warnings, is_new = _recording(functions_log, tracer)
    time_unit = functions_log.time_unit
    if recorder is not functions_log and not script.time_unit:
        time_unit = tracer.chosen().time_unit or time_unit
    if time_unit not in SECONDS:
        raise no_such("time unit", str(time_unit), SECONDS)
    assembly, horizon = recorder.assemble()
    header["engine"] = TRACE_ID if is_new or is_notebook(script.path) else FIRST_TRACE_ID
    # A header of the first tracer's must stay as it was hashed. How many environments there were is no part
    # of the one that is traced. The rest are hashed, so rewording one needs a new `TRACE_ID`.
    lasting = [warning for warning in warnings if warning.kind != "several_environments"]
    if lasting and header["engine"] == TRACE_ID:
        header["warnings"] = [_in_a_header(warning) for warning in lasting]
    return assembly.finish(header, horizon, time_unit, name_items=recorder is functions_log), warnings


def _in_a_header(warning: Problem) -> Json:
    fields = {"kind": warning.kind, "message": warning.message, "hint": warning.hint, "value": warning.value}
    return {name: text for name, text in fields.items() if isinstance(text, str)}


def _recording(functions_log: Recorder, tracer: Tracer) -> Recording:
    """Return what the function wrote to `log` itself, if anything, and otherwise what the tracer saw."""
    if len(functions_log):
        return Recording(functions_log, [_LIBRARY_IGNORED] if tracer.saw_use else [])
    traced = read_journal(tracer.chosen(), tracer.downtime)
    traced.warnings.extend(tracer.warnings())
    if functions_log.horizon is not None:
        traced.recorder.horizon = functions_log.horizon
    return traced


def _header(script: Script, seed: int | None, params: Json, sources: str) -> Json:
    header: Json = {
        "origin": "traced",
        "params": params,
        "schema": SCHEMA,
        "sources": sources,
    }
    if seed is not None:
        header["seed"] = seed
    if script.environment is not None:
        header["environment"] = script.environment
    if script.downtime:
        header["downtime"] = sorted(set(script.downtime))
    if script.args:
        header["args"] = list(script.args)
    return header


@contextmanager
def _as_python_would(script: Script, name: str, watch: FileWatch) -> Iterator[ModuleType]:
    """Yield an empty module, set up as `python SCRIPT` would from the script's own folder.

    Afterwards the script's modules are forgotten, so that the next run imports them afresh.
    """
    module = ModuleType(name)
    module.__file__ = script.path
    if is_notebook(script.path):
        vars(module)["display"] = lambda *things, **_: print(*things, sep="\n")
        os.environ["MPLBACKEND"] = "agg"
    previous_module = sys.modules.get(name)
    previous_settings = {key: getattr(sys, key) for key in ("argv", "path", "dont_write_bytecode")}
    sys.argv = [Path(script.path).name, *script.args]
    sys.path = [str(watch.folder), *sys.path]
    sys.dont_write_bytecode = True
    sys.modules[name] = module
    FileWatch.current = watch
    importlib.invalidate_caches()
    try:
        with chdir(watch.folder):
            yield module
    finally:
        FileWatch.current = None
        watch.finish()
        _forget_authors_modules(watch)
        for key, setting in previous_settings.items():
            setattr(sys, key, setting)
        if previous_module:
            sys.modules[name] = previous_module
        resource_names.forget_sources()


def _forget_authors_modules(watch: FileWatch) -> None:
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and watch.relative(file):
            watch.note(file)
            del sys.modules[name]


def _seed_globals(seed: int) -> None:
    random.seed(seed)
    with suppress(ImportError):
        importlib.import_module("numpy").random.seed(seed)


@contextmanager
def _exit_allowed() -> Iterator[None]:
    """Let a script end with `sys.exit`, unless that says that it failed."""
    try:
        yield
    except SystemExit as end:
        if end.code:
            raise InputError(f"it exited with {end.code!r}", kind="script", value=end.code) from end


def _wait_for_threads() -> None:
    """A pool's threads are left out, since they end only when Python does."""
    for thread in threading.enumerate():
        is_of_a_pool = thread.name.startswith("ThreadPoolExecutor") or "Executor" in type(thread).__name__
        if thread is not threading.current_thread() and not thread.daemon and not is_of_a_pool:
            thread.join()


def _call_function(module: ModuleType, seed: int, changes: Mapping[str, float], log: Recorder) -> Json:
    """Call the script's marked function, and return the parameters that it was given."""
    simulation = marked_simulation(module)
    params = simulation.params_with(changes)
    _seed_globals(seed)
    with _exit_allowed():
        simulation.function(dict(params), seed, log)
    return params
