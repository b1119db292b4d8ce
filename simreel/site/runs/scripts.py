"""Tracing a site's script, and refusing to go on unless it repeats with only the files that a reader gets."""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

from simreel.cache import Cache
from simreel.engines.script import SCRIPT, ScriptModel
from simreel.log import Log
from simreel.log.suspicions import suspicions
from simreel.portable.errors import CheckFailed, InputError, Problem
from simreel.portable.spec import Json, Script
from simreel.portable.trace.script_files import with_unix_line_ends
from simreel.progress import Progress
from simreel.site.config import RunSettings
from simreel.site.runs.log_warnings import report
from simreel.site.runs.model_files import how_runs_differ
from simreel.site.runs.results import EngineResults, Results
from simreel.site.runtime.script_libraries import library_imports, versions_of
from simreel.site.sources import is_source_folder
from simreel.tracing import Traced, script_at, sources_of, trace, unseeded_in


def traced_script(name: str, path: Path, settings: RunSettings, progress: Progress, cache: Cache) -> Results:
    """Return a script's runs. Raises InputError if it fails, and CheckFailed if it does not repeat."""
    script = script_at(path, settings.environment, settings.time_unit, downtime=settings.downtime)
    key = ["script", SCRIPT.runtime(), asdict(script), settings.seeds]
    proofs = _unchanged(script, cache.get(key))
    if not proofs:
        proofs = list(progress.track(_prove(script, path, settings.seeds), f"{name}: traced twice", 1))
        reports = [[proof.run.report(), proof.needs_files_as_saved] for proof in proofs]
        imports = library_imports(sources_of(script, proofs[0].run))
        about = json.dumps([reports, imports, _surroundings(script, imports)]).encode()
        cache.put(key, [about, *(proof.run.log.text for proof in proofs)])
    runs = [proof.run for proof in proofs]
    warnings = report([*runs[0].warnings, *suspicions(runs[0].log)], path, settings, progress)
    as_saved = any(proof.needs_files_as_saved for proof in proofs)
    logs = dict(zip(dict.fromkeys(settings.seeds), (run.log for run in runs), strict=False))
    return Results(
        name,
        ScriptModel.of(script, runs[0]),
        settings.seeds[0],
        {SCRIPT.name: EngineResults(SCRIPT, logs, runs[0].seconds, [])},
        files={file: text for run in runs for file, text in _files(script, run, as_saved).items()},
        modules=frozenset(module for run in runs for module in run.modules),
        folders=frozenset(folder for run in runs for folder in run.folders),
        warnings=warnings,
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
    """Return what a run depends on beside the files that it read: its libraries, and which files it could
    find.
    """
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
    reports, imports, surroundings = json.loads(stored[0])
    for about, _ in reports:
        for name, digest in about["files"].items():
            file = Path(script.path).parent / name
            if not file.is_file() or hashlib.sha256(file.read_bytes()).hexdigest() != digest:
                return []
    if surroundings != _surroundings(script, imports):
        return []
    return [
        _Proof(Traced.from_report(Log(text), about), as_saved)
        for (about, as_saved), text in zip(reports, stored[1:], strict=True)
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
            raise CheckFailed(
                [_failure_in_copy(problem, folder, path) for problem in error.problems]
            ) from None
    # Only now does a file of its own folder show that it was named by its whole path.
    _refuse_files_from_elsewhere(path, again)
    if again.log.text != run.log.text:
        raise CheckFailed(list(_why_it_differs(script, path, run, again)))


def _failure_in_copy(problem: Problem, copy: Path, path: Path) -> Problem:
    """The copy's folder is gone by the time that anyone reads this, so its files go by their own names."""
    file = Path(problem.file or path.name).absolute()
    cause = replace(
        problem,
        kind="mismatch",
        file=str(file.relative_to(copy)) if file.is_relative_to(copy) else problem.file,
    )
    return cause.inside("it fails with only the files that it read from its own folder").in_file(path)


def _refuse_files_from_elsewhere(path: Path, run: Traced) -> None:
    hint = f"keep the file in {path.parent}, and name it from there, with no `..` and no absolute path"
    problems = [
        Problem.of(
            "file",
            f"it reads {file}, which a reader's browser will not have",
            file=path.parent / reader,
            line=line,
            value=file,
            hint=hint,
        )
        for file, (reader, line) in run.elsewhere.items()
    ]
    if problems:
        raise CheckFailed(problems)


def _why_it_differs(script: Script, path: Path, run: Traced, again: Traced) -> Iterator[Problem]:
    causes = unseeded_in(script, run, clocks=True)
    yield Problem.of("mismatch", f"it does not repeat: {how_runs_differ(run.log, again.log)}", file=path)
    if run.log.header["sources"] != again.log.header["sources"]:
        yield Problem("mismatch", "it changes a file that it also reads")
    for cause in causes:
        yield replace(cause, file=str(path.parent / (cause.file or path.name)))
    if not causes:
        hint = (
            "look for a loop over a set, a library with randomness of its own, "
            "or a file that it looks for but never opens, which the second run does not have"
        )
        yield Problem("unseeded", "no unseeded call was found", hint=hint)
