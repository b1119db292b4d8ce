"""Regenerating a log from its header."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from pydantic import BaseModel

from simreel.engines import Engine, engine_with_id
from simreel.engines.script import SCRIPT, script_at, trace
from simreel.log import Log, read_log
from simreel.log.diff import event_text, first_difference
from simreel.log.file_bytes import MOST_BYTES, read_whole
from simreel.portable.errors import InputError
from simreel.portable.spec import Json, Limits, Spec

_MANY_EVENTS = 200_000


class Verification(BaseModel, frozen=True):
    log: str
    engine: str
    sha256: str
    regenerated: str
    """The hash of the log that the engine gives now."""
    problem: str | None
    """How they differ, if they do."""

    @property
    def ok(self) -> bool:
        return self.problem is None


def verify_file(path: Path, script: Path | None = None, args: Sequence[str] = ()) -> Verification:
    """A sound log of an engine is compared by its hash, so that it need not fit in memory."""
    with suppress(InputError) if not path.is_file() or path.stat().st_size <= MOST_BYTES else nullcontext():
        log, digest = read_log(path) if path.is_file() else None, hashlib.sha256()
        if log and "origin" not in log.header and not script and log.stats.events > _MANY_EVENTS:
            engine = _engine(log.header, log.name)
            engine.run(log.spec, digest.update, Limits(max(Limits.max_events, log.stats.events)))
            if (fresh := digest.hexdigest()) == log.sha256 or path.stat().st_size > MOST_BYTES:
                problem = None if fresh == log.sha256 else "it is too long to say where"
                return Verification(
                    log=log.name, engine=engine.name, sha256=log.sha256, regenerated=fresh, problem=problem
                )
    return verify_text(read_whole(path), str(path), script, args)


def verify_text(text: bytes, name: str, script: Path | None = None, args: Sequence[str] = ()) -> Verification:
    """Rerun a log's header on the engine that it names, and compare the bytes.

    Wrong events are a mismatch. Only a log without a sound header is bad input. A traced log needs its
    `script` named: nothing in a log ever chooses code to run.
    """
    header = _header(text, name)
    if "origin" in header or script:
        engine: Engine = SCRIPT
        fresh = _trace_again(header, name, script, args)
    else:
        engine = _engine(header, name)
        fresh, _ = engine.record(Spec.from_header(header), Limits(max(Limits.max_events, text.count(b"{"))))
    return Verification(
        log=name,
        engine=engine.name,
        sha256=hashlib.sha256(text).hexdigest(),
        regenerated=fresh.sha256,
        problem=None if fresh.text == text else _problem(text, fresh),
    )


def _engine(header: Json, name: str) -> Engine:
    if header.get("seed") is None:
        raise InputError(f"{name}: the header has no seed, so the log cannot be regenerated")
    try:
        return engine_with_id(header["engine"])
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _trace_again(header: Json, name: str, script: Path | None, args: Sequence[str]) -> Log:
    if header.get("origin") == "imported":
        raise InputError(
            f"{name}: this log was imported, so nothing can regenerate it; `simreel stats` checks it"
        )
    if header.get("origin") != "traced":
        raise InputError(f"{name}: this log was not traced from a script; leave out --script")
    if script is None:
        raise InputError(
            f"{name}: this log was traced from a script; if you trust that, name it with --script"
        )
    if header.get("args", []) != list(args):
        raise InputError(
            f"{name}: its script had the arguments {json.dumps(header.get('args', []))}; give them after --"
        )
    environment = header.get("environment")
    job = script_at(
        script, environment if type(environment) is int else None, header["model"]["time_unit"], args
    )
    [run] = trace(job, [header.get("seed")], header["params"])
    if header.get("sources") == run.first_release_sources:
        return Log(run.log.text.replace(run.log.header["sources"].encode(), header["sources"].encode()))
    return run.log


def _header(text: bytes, name: str) -> Json:
    try:
        header = json.loads(text)["header"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return Log(text, name).header  # The kernel says better what is wrong.
    return Log.empty(header, name).header


def _problem(text: bytes, fresh: Log) -> str:
    try:
        at = first_difference(given := Log(text, "the model does not allow it"), fresh)
    except InputError as error:
        return str(error)
    if given.header.get("sources") != fresh.header.get("sources"):
        return "the script, or a file that it reads, is not the one that this log was traced from"
    if at is None and given.header != fresh.header:
        return "the events are the same, but the headers differ"
    if at is None:
        return "the events are the same, but the text is not canonical: something has saved it anew"
    return f"event {at.number} is {event_text(at.left)}, but the engine gives {event_text(at.right)}"
