"""Running an author's script under the tracer, in this process: a fresh one, or Pyodide's."""

import ast
import hashlib
import importlib
import json
import os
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
from typing import Any

from simreel.portable import naming
from simreel.portable.canonical import json_text
from simreel.portable.errors import InputError, SimreelError, suggest
from simreel.portable.explicit import Simulation
from simreel.portable.recorder import Recorder
from simreel.portable.spec import SCHEMA, TRACE_ID, Json, Script, Sink
from simreel.portable.tracer import Tracer
from simreel.portable.wording import SECONDS

DEFAULT_SEED = 42
_NOT_THEIRS = {"site-packages", "dist-packages", "__pycache__"}


@dataclass
class Report:
    """What a run of a script showed, beside its log."""

    files: dict[str, str] = field(default_factory=dict)
    """The hash of each source and data file that it read, by its path from the script's folder."""
    is_function: bool = False
    notes: list[str] = field(default_factory=list)
    seconds: float = 0


class _Reading:
    """The files that a script reads from its folder. An audit hook cannot be removed, so one serves all."""

    current: "_Reading | None" = None
    _hooked = False

    def __init__(self, folder: Path) -> None:
        self.folder, self.read, self.written = folder, dict[str, str](), set[str]()
        if not _Reading._hooked:
            sys.addaudithook(_Reading._audit)
            _Reading._hooked = True

    def relative(self, file: str) -> str | None:
        path = Path(os.path.normpath(Path.cwd() / file))
        if (
            file.startswith("<")
            or not path.is_relative_to(self.folder)
            or path.is_relative_to(Path(__file__).parent.parent)
        ):
            return None
        inside = path.relative_to(self.folder)
        library = Path(os.__file__).parent
        is_library = library.is_relative_to(self.folder) and path.is_relative_to(library)
        return None if is_library or _NOT_THEIRS & set(inside.parts) else inside.as_posix()

    def note(self, file: str, writing: bool = False) -> None:
        if (name := self.relative(file)) is None or name in self.read or name in self.written:
            return
        if writing:
            self.written.add(name)
            return
        was, _Reading.current = _Reading.current, None
        with suppress(OSError):
            if (self.folder / name).is_file():
                self.read[name] = hashlib.sha256((self.folder / name).read_bytes()).hexdigest()
        _Reading.current = was

    @staticmethod
    def _audit(event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and _Reading.current and isinstance(args[0], str | bytes | os.PathLike):
            _Reading.current.note(os.fsdecode(args[0]), bool(args[2] & (os.O_WRONLY | os.O_TRUNC)))


@contextmanager
def _as_main(script: Script, name: str, reading: _Reading) -> Iterator[ModuleType]:
    """As `python SCRIPT` would from the script's own folder. Afterwards its modules are forgotten."""
    module, saved = ModuleType(name), (sys.argv, sys.path, sys.dont_write_bytecode, sys.modules.get(name))
    module.__file__ = script.path
    sys.argv, sys.path = [Path(script.path).name, *script.args], [str(reading.folder), *sys.path]
    sys.modules[name], sys.dont_write_bytecode, _Reading.current = module, True, reading
    importlib.invalidate_caches()
    try:
        with chdir(reading.folder):
            yield module
    finally:
        _Reading.current = None
        for key, it in list(sys.modules.items()):
            if isinstance(file := getattr(it, "__dict__", {}).get("__file__"), str) and reading.relative(
                file
            ):
                reading.note(file)
                del sys.modules[key]
        sys.argv, sys.path, sys.dont_write_bytecode, previous = saved
        sys.modules.update({name: previous} if previous else {})
        naming.forget_sources()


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
    path, reading = Path(script.path), _Reading(Path(script.path).parent)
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
        files = dict(sorted(reading.read.items()))
        given = {"seed": seed, "environment": script.environment, "args": list(script.args) or None}
        header |= {key: it for key, it in given.items() if it is not None}
        header["sources"] = hashlib.sha256(json_text(files)).hexdigest()
        assembly.write(sink, header, horizon, own.time_unit, name_items=log is own)
    except Exception as error:
        raise InputError(_explain(error, path, reading)) from None
    return Report(files, is_function, notes, perf_counter() - start)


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


def _explain(error: BaseException, script: Path, reading: _Reading) -> str:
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
    hint = "; install it where simreel is installed" * isinstance(error, ModuleNotFoundError)
    return f"{where}: {text}{hint}"


def main(folder: Path) -> None:
    """Do the job in `folder`, and leave there a log for each seed and what came of it."""
    job = json.loads((folder / "job.json").read_bytes())
    try:
        for number, seed in enumerate(job["seeds"]):
            with (folder / f"{number}.json").open("wb") as file:
                outcome = asdict(run(Script(**job["script"]), seed, job["params"], file.write))
    except SimreelError as error:
        outcome = {"error": str(error)}
    (folder / "outcome.json").write_text(json.dumps(outcome))
