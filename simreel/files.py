"""Reading and writing users' files: clear errors, and nothing lost halfway."""

import codecs
import os
import secrets
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_cache_path

from simreel.portable.errors import InputError

ASSETS = Path(__file__).with_name("assets")
MOST_TEXT_BYTES = 2_000_000
"""This limits a model, a page, and a file of settings or of actions."""
_PIECE_BYTES = 1 << 24


def cache_folder() -> Path:
    """Return the per-user cache. `SIMREEL_CACHE` moves it."""
    return Path(os.environ.get("SIMREEL_CACHE") or user_cache_path("simreel"))


def read_bytes(path: Path, most: int = 1_000_000_000) -> bytes:
    """Return a file's bytes.

    Raises InputError if it cannot be read, or has more than `most`, even as a pipe.
    """
    pieces = []
    size = 0
    try:
        with path.open("rb") as file:
            fits = os.fstat(file.fileno()).st_size <= most
            while fits and (piece := file.read(_PIECE_BYTES)):
                pieces.append(piece)
                size += len(piece)
                fits = size <= most
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", kind="file", file=path) from None
    if not fits:
        message = f"it is over the limit of {most / 1e6:,g} MB for a file of its kind"
        raise InputError(message, kind="limit", file=path)
    return b"".join(pieces)


def read_text(path: Path) -> str:
    """Return a text file with Unix line ends, however an editor saved it: with or without a BOM.

    Raises InputError if it cannot be read, is too large, or is neither UTF-8 nor UTF-16.
    """
    data = read_bytes(path, MOST_TEXT_BYTES)
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        hint = "save the file as UTF-8"
        raise InputError("this is not UTF-8 text", kind="syntax", file=path, line=line, hint=hint) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def refuse_to_replace(output: Path, *inputs: Path | None) -> None:
    """Raise InputError if `output` is one of the inputs, or is read-only."""
    if output.exists() and any(output.samefile(path) for path in inputs if path and path.exists()):
        message = "this would replace a file that the command reads"
        raise InputError(message, kind="would_overwrite", file=output, hint="choose another name")
    refuse_read_only(output)


def refuse_read_only(path: Path) -> None:
    """Raise InputError if a path is read-only, since a rename would replace it all the same."""
    # Windows marks folders read-only for other reasons.
    if not path.exists() or (sys.platform == "win32" and path.is_dir()):
        return
    if not (path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH) and os.access(path, os.W_OK)):
        hint = "make it writable, or choose another name"
        raise InputError("it is read-only", kind="would_overwrite", file=path, hint=hint)


def rename(path: Path, target: Path) -> None:
    """Rename a file or a folder, replacing any file at `target`. Raises OSError if that fails.

    On Windows, a virus scanner or an indexer holds each new file for a moment, and that is waited out.
    """
    for pause in (0.05, 0.2, 0.75) if sys.platform == "win32" else ():
        with suppress(PermissionError):
            path.replace(target)
            return
        time.sleep(pause)
    path.replace(target)


def temporary_name(path: Path) -> Path:
    """Return an unused hidden name beside `path`, so that a rename can put it in place."""
    return path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path`, with its permissions, only if the block succeeds.

    Raises InputError if `path` is read-only or cannot be written.
    """
    try:
        refuse_read_only(path)
        if path.exists() and not path.is_file():  # A device or a pipe cannot be replaced.
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = temporary_name(target)
        try:
            with draft.open("xb") as file:
                if target.exists():
                    _copy_permissions(target, draft)
                yield file
            rename(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        may_be_open = sys.platform == "win32" and isinstance(error, PermissionError) and path.is_file()
        hint = "if another program has it open, close it there" if may_be_open else None
        raise InputError(f"cannot write it: {error.strerror}", kind="file", file=path, hint=hint) from None


def _copy_permissions(original: Path, copy: Path) -> None:
    """Copy a file's owner and mode, as far as this user may and the file system has them."""
    if sys.platform != "win32":
        status = original.stat()
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(copy, owner, group)
    with suppress(OSError):
        shutil.copymode(original, copy)
