"""Putting one folder in the place of another, so that no kill or second build costs the last good one."""

import ctypes
import fcntl
import glob
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_AT_CWD, _EXCHANGE = -100, 2


def _aside(target: Path, role: str) -> Path:
    return target.with_name(f".{target.name[:100]}.simreel-{role}")


@contextmanager
def _turn(folder: Path) -> Iterator[bool]:
    """Whether this build has `folder` to itself. A lock on a folder leaves no file behind."""
    handle, is_alone = os.open(folder, os.O_RDONLY), False
    try:
        with suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(handle, fcntl.LOCK_EX)
            is_alone = True
        yield is_alone
    finally:
        os.close(handle)


@contextmanager
def replacing_folder(target: Path) -> Iterator[Path]:
    """An empty folder that takes the place of `target` only if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft, previous = _aside(target, f"draft-{secrets.token_hex(4)}"), _aside(target, "previous")
    with _turn(target.parent) as is_alone:
        if previous.exists() and not target.exists():
            previous.rename(target)
        if is_alone:
            _discard(previous, *target.parent.glob(glob.escape(_aside(target, "draft-").name) + "?" * 8))
        draft.mkdir()
        try:
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            if not (target.exists() and _exchange(draft, target)):
                _rename_in_turn(draft, target, previous)
        finally:
            _discard(draft, *[previous] * target.exists())


def _discard(*folders: Path) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def _exchange(one: Path, other: Path) -> bool:
    """In one step, where the system can: Linux and macOS, on most file systems."""
    system, names = ctypes.CDLL(None), (bytes(one), bytes(other))
    if hasattr(system, "renameat2"):
        return bool(system.renameat2(_AT_CWD, names[0], _AT_CWD, names[1], _EXCHANGE) == 0)
    return hasattr(system, "renamex_np") and bool(system.renamex_np(*names, _EXCHANGE) == 0)


def _rename_in_turn(draft: Path, target: Path, previous: Path) -> None:
    """A kill between the two leaves the last site aside, and the next build brings it back."""
    if target.exists():
        target.rename(previous)
    try:
        draft.rename(target)
    except BaseException:
        with suppress(OSError):
            previous.rename(target)
        raise
