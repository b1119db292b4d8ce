"""Putting one folder in the place of another, so that no kill or second build costs the last good one."""

import ctypes
import glob
import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from simreel.files import rename

# These are arguments of the system calls that exchange two names.
_AT_CWD = -100
_EXCHANGE = 2


class FolderInUse(Exception):
    """A folder cannot be replaced, though the files in it may be."""


def _aside(target: Path, role: str) -> Path:
    return target.with_name(f".{target.name[:100]}.simreel-{role}")


@contextmanager
def turn_to_write(target: Path) -> Iterator[None]:
    """Wait for any other build of `target`, clear up after any that was killed, and then run the block.

    Raises OSError if the folder that holds `target` cannot be made.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(_aside(target, "lock"))
    previous = _aside(target, "previous")
    try:
        lock.acquire()
    except (OSError, NotImplementedError):
        # Some network file systems have no locks. Another build's draft may then be in use, so it stays.
        yield
        return
    try:
        if previous.exists() and not target.exists():
            previous.rename(target)
        _discard(previous, *target.parent.glob(glob.escape(_aside(target, "draft-").name) + "?" * 8))
        yield
    finally:
        # filelock removes its file only on Windows. Elsewhere a waiter notices that the file has gone.
        if sys.platform != "win32":
            Path(lock.lock_file).unlink(missing_ok=True)
        lock.release()


@contextmanager
def replacing_folder(target: Path) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `target` only if the block succeeds.

    Raises FolderInUse if `target` cannot be moved, and OSError for any other failure.
    """
    # A shell that is in the folder would be left in one that no longer exists.
    if os.path.ismount(target) or Path.cwd().resolve().is_relative_to(target):
        raise FolderInUse
    draft = _aside(target, f"draft-{secrets.token_hex(4)}")
    previous = _aside(target, "previous")
    try:
        draft.mkdir()
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        if not (target.exists() and _exchange(draft, target)):
            _rename_in_turn(draft, target, previous)
    finally:
        _discard(draft)
        if target.exists():
            _discard(previous)


def _discard(*folders: Path) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
        if folder.exists():
            # Windows removes no read-only file, and git's own are all read-only.
            for path in folder.rglob("*"):
                with suppress(OSError):
                    if not path.is_symlink():
                        path.chmod(stat.S_IRWXU)
            shutil.rmtree(folder, ignore_errors=True)


def _exchange(one: Path, other: Path) -> bool:
    """Swap two folders in one step, and return whether that was done.

    Linux and macOS can do it, on most file systems.
    """
    if sys.platform == "win32":
        return False
    system = ctypes.CDLL(None)
    if hasattr(system, "renameat2"):
        return bool(system.renameat2(_AT_CWD, bytes(one), _AT_CWD, bytes(other), _EXCHANGE) == 0)
    return hasattr(system, "renamex_np") and bool(system.renamex_np(bytes(one), bytes(other), _EXCHANGE) == 0)


def _rename_in_turn(draft: Path, target: Path, previous: Path) -> None:
    """A kill between the two leaves the last site aside, and the next build brings it back."""
    if target.exists():
        try:
            rename(target, previous)
        except OSError:
            # Windows renames no folder that a program is in, or has a file open in.
            raise FolderInUse from None
    try:
        rename(draft, target)
    except BaseException:
        with suppress(OSError):
            previous.rename(target)
        raise
