"""A site's models that are not model files: scripts, which must be shown to repeat, and ready-made logs."""

import hashlib
import json
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib.metadata import packages_distributions, version
from importlib.util import find_spec
from pathlib import Path
from sys import stdlib_module_names

from simreel.engines.base import Engine
from simreel.cache import Cache
from simreel.engines.script import SCRIPT, ScriptModel, Traced, script_at, sources_of, trace, unseeded_in
from simreel.log import Log, read_log
from simreel.log.diff import event_text, first_difference
from simreel.model import Model
from simreel.model.loading import default_label
from simreel.portable.errors import CheckFailed, InputError
from simreel.portable.randomness import imported
from simreel.portable.spec import Limits, Script, Sink, Spec
from simreel.progress import Progress
from simreel.site.config import RunSettings
from simreel.site.results import EngineResults, Results


class _Stored(Engine):
    def runtime(self) -> str:
        return "a file"

    def _write(self, spec: Spec, sink: Sink, limits: Limits) -> float:
        raise InputError("a stored log cannot be run")


def stored_log(name: str, path: Path, settings: RunSettings) -> Results:
    log, seed = read_log(path), settings.seeds[0]
    places = log.places
    labels = {
        it: default_label(it) for it in (*places.sources, *places.stations, *places.exits)
    } | places.labels
    label = {"imported": "Imported", "traced": "Traced"}.get(
        log.header.get("origin", ""), log.header["engine"]
    )
    engine = EngineResults(_Stored("log", log.header["engine"], str(label), None), {seed: log}, 0, [])
    return Results(name, Model(path.name, labels, log.header["params"], {}, None), seed, {"log": engine})


def libraries(files: dict[str, bytes]) -> list[str]:
    """What a script imports beyond Python itself, SimPy, simreel and its own modules."""
    own = {Path(name).parts[0].removesuffix(".py") for name in files}
    return sorted(imported(files) - {*stdlib_module_names, "simpy", "simreel", *own})


def traced_script(name: str, path: Path, settings: RunSettings, progress: Progress, cache: Cache) -> Results:
    script = script_at(path, settings.environment, settings.time_unit)
    key = ["script", SCRIPT.runtime(), script.path, script.environment, script.time_unit, settings.seeds]
    runs = _unchanged(script, cache.get(key))
    if not runs:
        runs = list(progress.track(_prove(script, path, settings.seeds), f"{name}: traced twice", 1))
        about = [{**vars(run), "log": None} for run in runs]
        versions = _versions(libraries(sources_of(script, runs[0])))
        cache.put(key, [json.dumps([about, versions]).encode(), *(run.log.text for run in runs)])
    for note in runs[0].notes:
        progress.note(f"{path}: {note.replace('with --env', 'with `environment` in simreel.toml')}")
    files = {key: text for run in runs for key, text in sources_of(script, run).items()}
    logs = dict(zip(dict.fromkeys(settings.seeds), (run.log for run in runs), strict=False))
    engine = EngineResults(SCRIPT, logs, runs[0].seconds, [])
    return Results(
        name, ScriptModel.of(script, runs[0]), settings.seeds[0], {SCRIPT.name: engine}, files=files
    )


@cache
def _version(module: str) -> str:
    return " ".join(map(version, packages_distributions().get(module, []))) if find_spec(module) else ""


def _versions(modules: list[str]) -> dict[str, str]:
    return {name: _version(name) for name in modules}


def _unchanged(script: Script, stored: list[bytes] | None) -> list[Traced]:
    """What a script reads is known only once it has run, so the cache keeps that with the result."""
    if not stored:
        return []
    about, versions = json.loads(stored[0])
    files = (
        (Path(script.path).parent / name, digest) for run in about for name, digest in run["files"].items()
    )
    same = all(file.is_file() and hashlib.sha256(file.read_bytes()).hexdigest() == it for file, it in files)
    if not same or versions != _versions([*versions]):
        return []
    return [Traced(**run | {"log": Log(text)}) for run, text in zip(about, stored[1:], strict=True)]


def _prove(script: Script, path: Path, seeds: list[int]) -> Iterator[Traced]:
    """The second run has only the files that the first one read, as a reader's browser will."""
    [first] = trace(script, [None], {})
    for seed in dict.fromkeys(seeds) if first.is_function else [None]:
        [run] = [first] if seed == first.log.header.get("seed") else trace(script, [seed], {})
        with tempfile.TemporaryDirectory() as scratch:
            for name, text in sources_of(script, run).items():
                Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, name).write_bytes(text)
            try:
                [again] = trace(replace(script, path=str(Path(scratch).resolve() / path.name)), [seed], {})
            except InputError as error:
                cause = str(error).replace(f"{Path(scratch).resolve()}/", "")
                raise CheckFailed(
                    f"{path}: it fails with only the files that it read from its own folder: {cause}"
                ) from None
        if again.log.text != run.log.text:
            raise CheckFailed("\n".join(_why_it_differs(script, path, run, again)))
        yield run


def _why_it_differs(script: Script, path: Path, run: Traced, again: Traced) -> Iterator[str]:
    at = first_difference(run.log, again.log)
    how = (
        f"event {at.number} was {event_text(at.left)}, then {event_text(at.right)}"
        if at
        else "the headers differ"
    )
    yield f"{path}: it does not repeat: {how}"
    if run.files != again.files:
        yield "it changes a file that it also reads"
    causes = [f"{path.parent}/{it}" for it in unseeded_in(script, run, clocks=True)]
    yield from causes or [
        "no unseeded call was found; look for a loop over a set, or a library with randomness of its own"
    ]
