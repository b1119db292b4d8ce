"""A site's models that are not model files: scripts, which must be shown to repeat, and ready-made logs."""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from simreel.cache import Cache
from simreel.engines.base import Engine
from simreel.engines.script import SCRIPT, ScriptModel, Traced, script_at, sources_of, trace, unseeded_in
from simreel.log import Log, read_log
from simreel.log.case_ids import with_numbered_cases
from simreel.log.diff import event_text, first_difference
from simreel.model import Model
from simreel.model.loading import default_label
from simreel.portable.errors import CheckFailed, InputError
from simreel.portable.spec import Json, Limits, Script, Sink, Spec
from simreel.portable.trace.script_files import with_unix_line_ends
from simreel.progress import Progress
from simreel.site.config import RunSettings
from simreel.site.runs.results import EngineResults, Results
from simreel.site.runtime.script_libraries import library_imports, versions_of
from simreel.site.sources import is_source_folder


class _Stored(Engine):
    def runtime(self) -> str:
        return "a file"

    def _write(self, spec: Spec, sink: Sink, limits: Limits) -> float:
        raise InputError("a stored log cannot be run")


def stored_log(name: str, path: Path, settings: RunSettings) -> Results:
    log, seed = read_log(path), settings.seeds[0]
    if settings.number_cases:
        log = with_numbered_cases(log)
    places = log.places
    labels = {
        it: default_label(it) for it in (*places.sources, *places.stations, *places.exits)
    } | places.labels
    label = {"imported": "Imported", "traced": "Traced"}.get(
        log.header.get("origin", ""), log.header["engine"]
    )
    engine = EngineResults(_Stored("log", log.header["engine"], str(label), None), {seed: log}, 0, [])
    return Results(name, Model(path.name, labels, log.header["params"], {}, None), seed, {"log": engine})


def traced_script(name: str, path: Path, settings: RunSettings, progress: Progress, cache: Cache) -> Results:
    script = script_at(path, settings.environment, settings.time_unit)
    key = ["script", SCRIPT.runtime(), script.path, script.environment, script.time_unit, settings.seeds]
    proofs = _unchanged(script, cache.get(key))
    if not proofs:
        proofs = list(progress.track(_prove(script, path, settings.seeds), f"{name}: traced twice", 1))
        about = [[{**vars(run), "log": None}, as_saved] for run, as_saved in proofs]
        imports = library_imports(sources_of(script, proofs[0][0]))
        cache.put(
            key,
            [
                json.dumps([about, imports, _surroundings(script, imports)]).encode(),
                *(it.log.text for it, _ in proofs),
            ],
        )
    runs, as_saved = [run for run, _ in proofs], any(as_saved for _, as_saved in proofs)
    for note in runs[0].notes:
        progress.note(f"{path}: {note.replace('with --env', 'with `environment` in simreel.toml')}")
    files = {key: text for run in runs for key, text in _files(script, run, as_saved).items()}
    logs = dict(zip(dict.fromkeys(settings.seeds), (run.log for run in runs), strict=False))
    engines = {SCRIPT.name: EngineResults(SCRIPT, logs, runs[0].seconds, [])}
    folders = frozenset(folder for run in runs for folder in run.folders)
    modules = frozenset(module for run in runs for module in run.modules)
    return Results(
        name,
        ScriptModel.of(script, runs[0]),
        settings.seeds[0],
        engines,
        files=files,
        modules=modules,
        folders=folders,
    )


class _Proof(NamedTuple):
    """A run that has been shown to repeat."""

    run: Traced
    needs_files_as_saved: bool
    """A site has Unix line ends, so that every checkout builds the same one, unless the script minds."""


def _files(script: Script, run: Traced, as_saved: bool) -> dict[str, bytes]:
    files = sources_of(script, run)
    return files if as_saved else {name: with_unix_line_ends(data) for name, data in files.items()}


def _surroundings(script: Script, imports: list[str]) -> Json:
    """What a run depends on beside the files that it read: its libraries, and which files it could find."""
    names: list[str] = []
    for root, folders, files in os.walk(Path(script.path).parent):
        folders[:] = (name for name in folders if is_source_folder(Path(root, name), Path(root)))
        names += (str(Path(root, name)) for name in [*folders, *files])
    return {
        "libraries": versions_of(imports),
        "names": hashlib.sha256(json.dumps(sorted(names)).encode()).hexdigest(),
    }


def _unchanged(script: Script, stored: list[bytes] | None) -> list[_Proof]:
    """What a script reads is known only once it has run, so the cache keeps that with the result."""
    if not stored:
        return []
    about, imports, surroundings = json.loads(stored[0])
    files = (
        (Path(script.path).parent / name, digest) for run, _ in about for name, digest in run["files"].items()
    )
    same = all(file.is_file() and hashlib.sha256(file.read_bytes()).hexdigest() == it for file, it in files)
    if not same or surroundings != _surroundings(script, imports):
        return []
    return [
        _Proof(Traced(**run | {"log": Log(text)}), as_saved)
        for (run, as_saved), text in zip(about, stored[1:], strict=True)
    ]


def _prove(script: Script, path: Path, seeds: list[int]) -> Iterator[_Proof]:
    [first] = trace(script, [None], {})
    for seed in dict.fromkeys(seeds) if first.is_function else [None]:
        [run] = [first] if seed == first.log.header.get("seed") else trace(script, [seed], {})
        _refuse_files_from_elsewhere(path, run)
        as_saved = False
        try:
            _repeat(script, path, seed, run, _files(script, run, as_saved))
        except CheckFailed:
            if _files(script, run, as_saved=False) == _files(script, run, as_saved=True):
                raise
            as_saved = True
            _repeat(script, path, seed, run, _files(script, run, as_saved))
        yield _Proof(run, as_saved)


def _repeat(script: Script, path: Path, seed: int | None, run: Traced, files: dict[str, bytes]) -> None:
    """Run it again with only these files, as a reader's browser will. Raises CheckFailed if it differs."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        for name in run.folders:
            (folder / name).mkdir(parents=True, exist_ok=True)
        for name, data in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        try:
            [again] = trace(replace(script, path=str(folder / path.name)), [seed], {})
        except InputError as error:
            cause = str(error).replace(f"{folder}{os.sep}", "")
            raise CheckFailed(
                f"{path}: it fails with only the files that it read from its own folder: {cause}"
            ) from None
    # Only now does a file of its own folder show that it was named by its whole path.
    _refuse_files_from_elsewhere(path, again)
    if again.log.text != run.log.text:
        raise CheckFailed("\n".join(_why_it_differs(script, path, run, again)))


def _refuse_files_from_elsewhere(path: Path, run: Traced) -> None:
    advice = f"keep the file in {path.parent}, and name it from there, with no `..` and no absolute path"
    if problems := [
        f"{path.parent / line}: it reads {file}, which a reader's browser will not have; {advice}"
        for file, line in run.elsewhere.items()
    ]:
        raise CheckFailed("\n".join(problems))


def _why_it_differs(script: Script, path: Path, run: Traced, again: Traced) -> Iterator[str]:
    at = first_difference(run.log, again.log)
    how = (
        f"event {at.number} was {event_text(at.left)}, then {event_text(at.right)}"
        if at
        else "the headers differ"
    )
    yield f"{path}: it does not repeat: {how}"
    if run.log.header["sources"] != again.log.header["sources"]:
        yield "it changes a file that it also reads"
    causes = [f"{path.parent}{os.sep}{it}" for it in unseeded_in(script, run, clocks=True)]
    yield from causes or [
        "no unseeded call was found; look for a loop over a set, a library with randomness of its own, "
        "or a file that it looks for but never opens, which the second run does not have"
    ]
