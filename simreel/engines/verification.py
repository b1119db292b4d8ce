"""Regenerating a log from its header."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from simreel.engines import Engine, engine_with_id
from simreel.engines.script import SCRIPT
from simreel.log import Log, read_log
from simreel.log.diff import event_text, first_difference
from simreel.log.file_bytes import MOST_BYTES, read_whole
from simreel.portable.errors import InputError
from simreel.portable.spec import FIRST_TRACE_ID, TRACE_ID, Json, Limits, Spec
from simreel.tracing import script_at, trace

_MANY_EVENTS = 200_000


class Verification(BaseModel, frozen=True):
    """What came of regenerating a log."""

    log: str
    engine: str
    sha256: str
    regenerated: str
    """The hash of the log that the engine gives now."""
    problem: str | None
    """How they differ, if they do."""

    @property
    def ok(self) -> bool:
        """Whether the two are the same bytes."""
        return self.problem is None


def verify_file(path: Path, script: Path | None = None, args: Sequence[str] = ()) -> Verification:
    """Return what `verify_text` would for a file, which need not fit in memory. Raises as that does."""
    if path.is_file() and not script:
        if path.stat().st_size > MOST_BYTES:
            verdict = _verify_by_hash(path)
        else:
            verdict = None
            # Whatever is wrong with a log that fits in memory is better explained below.
            with suppress(InputError):
                verdict = _verify_by_hash(path)
        if verdict and (verdict.ok or path.stat().st_size > MOST_BYTES):
            return verdict
    return verify_text(read_whole(path), str(path), script, args)


def _verify_by_hash(path: Path) -> Verification | None:
    """Return None unless it is a long log of an engine's."""
    log = read_log(path)
    if "origin" in log.header or log.stats.events <= _MANY_EVENTS:
        return None
    engine = _engine(log.header, log.name)
    digest = hashlib.sha256()
    engine.run(log.spec, digest.update, Limits(max(Limits.max_events, log.stats.events)))
    problem = None if digest.hexdigest() == log.sha256 else "it is too long to say where"
    return Verification(
        log=log.name, engine=engine.name, sha256=log.sha256, regenerated=digest.hexdigest(), problem=problem
    )


def verify_text(text: bytes, name: str, script: Path | None = None, args: Sequence[str] = ()) -> Verification:
    """Rerun a log's header on the engine that it names, and return how the bytes compare.

    Wrong events are a mismatch. Raises InputError only for a log without a sound header, and RunError if its
    engine cannot run here. A traced log needs its `script` named: nothing in a log ever chooses code to run.
    """
    header = _header(text, name)
    if "origin" in header or script:
        producer = SCRIPT.name
        fresh = _trace_again(header, name, script, args)
    else:
        engine = _engine(header, name)
        producer = engine.name
        fresh, _ = engine.record(Spec.from_header(header), Limits(max(Limits.max_events, text.count(b"{"))))
    return Verification(
        log=name,
        engine=producer,
        sha256=hashlib.sha256(text).hexdigest(),
        regenerated=fresh.sha256,
        problem=None if fresh.text == text else _how_it_differs(text, fresh),
    )


def _engine(header: Json, name: str) -> Engine:
    if header.get("seed") is None:
        raise InputError(
            "the header has no seed, so the log cannot be regenerated",
            kind="missing",
            file=name,
            value="seed",
        )
    try:
        return engine_with_id(header["engine"])
    except InputError as error:
        raise error.in_file(name) from None


def _trace_again(header: Json, name: str, script: Path | None, args: Sequence[str]) -> Log:
    if header.get("origin") == "imported":
        message = "this log was imported, so nothing can regenerate it"
        raise InputError(message, kind="unsupported", file=name, hint="`simreel stats` checks it")
    if header.get("origin") != "traced":
        raise InputError(
            "this log was not traced from a script", kind="conflict", file=name, hint="leave out --script"
        )
    if script is None:
        hint = "if you trust that, name it with --script"
        raise InputError("this log was traced from a script", kind="missing", file=name, hint=hint)
    if header.get("args", []) != list(args):
        written = json.dumps(header.get("args", []))
        message = f"its script had the arguments {written}"
        raise InputError(message, kind="conflict", file=name, value=written, hint="give them after --")
    environment = header["environment"] if type(header.get("environment")) is int else None
    downtime = [str(name) for name in header["downtime"]] if type(header.get("downtime")) is list else []
    job = script_at(script, environment, header["model"]["time_unit"], args, downtime=downtime)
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


def _how_it_differs(text: bytes, fresh: Log) -> str:
    try:
        given = Log(text, "the model does not allow it")
    except InputError as error:
        return str(error)
    at = first_difference(given, fresh)
    if given.header.get("sources") != fresh.header.get("sources"):
        return "the script, or a file that it reads, is not the one that this log was traced from"
    if (given.header["engine"], fresh.header["engine"]) == (FIRST_TRACE_ID, TRACE_ID):
        return "an earlier tracer made this log, and today's reads the script better; trace it again"
    if at is None and given.header != fresh.header:
        return "the events are the same, but the headers differ"
    if at is None:
        return "the events are the same, but the text is not canonical: something has saved it anew"
    return f"event {at.number} is {event_text(at.left)}, but the engine gives {event_text(at.right)}"
