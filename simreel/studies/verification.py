"""Regenerating a log from its header."""

import hashlib
import json
from pathlib import Path

from pydantic import BaseModel

from simreel.engines import engine_with_id
from simreel.files import read_bytes
from simreel.log import Log
from simreel.log.diff import event_text, first_difference
from simreel.portable.errors import InputError
from simreel.portable.spec import Json, Limits, Spec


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


def verify_file(path: Path) -> Verification:
    return verify_text(read_bytes(path), str(path))


def verify_text(text: bytes, name: str) -> Verification:
    """Rerun a log's header on the engine that it names, and compare the bytes.

    Wrong events are a mismatch. Only a log without a sound header is bad input.
    """
    header = _header(text, name)
    if header.get("seed") is None:
        raise InputError(f"{name}: the header has no seed, so the log cannot be regenerated")
    try:
        engine = engine_with_id(header["engine"])
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    fresh, _ = engine.record(Spec.from_header(header), Limits(max(Limits.max_events, text.count(b"{"))))
    return Verification(
        log=name,
        engine=engine.name,
        sha256=hashlib.sha256(text).hexdigest(),
        regenerated=fresh.sha256,
        problem=None if fresh.text == text else _problem(text, fresh),
    )


def _header(text: bytes, name: str) -> Json:
    try:
        header = json.loads(text)["header"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return Log(text, name).header  # The kernel says better what is wrong.
    return Log(json.dumps({"events": [], "header": header}).encode(), name).header


def _problem(text: bytes, fresh: Log) -> str:
    try:
        at = first_difference(Log(text, "the model does not allow it"), fresh)
    except InputError as error:
        return str(error)
    if at is None:
        return "the events are the same, but the text is not canonical: something has saved it anew"
    return f"event {at.number} is {event_text(at.left)}, but the engine gives {event_text(at.right)}"
