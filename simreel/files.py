"""Reading and writing users' files: clear errors, and nothing lost halfway."""

import codecs
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_cache_path

from simreel.portable.errors import InputError

ASSETS = Path(__file__).with_name("assets")
MOST_TEXT_BYTES = 2_000_000
"""For a model, a page, settings or actions."""


def cache_folder() -> Path:
    """The per-user cache. `SIMREEL_CACHE` moves it."""
    return Path(os.environ.get("SIMREEL_CACHE") or user_cache_path("simreel"))


def read_bytes(path: Path, most: int = 1_000_000_000) -> bytes:
    """A file of more than `most` bytes is refused, and so is a pipe that goes on beyond them."""
    pieces, size = [], 0
    try:
        with path.open("rb") as file:
            fits = os.fstat(file.fileno()).st_size <= most
            while fits and (piece := file.read(1 << 24)):
                pieces.append(piece)
                fits = (size := size + len(piece)) <= most
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None
    if not fits:
        raise InputError(f"{path}: it is over the limit of {most / 1e6:,g} MB for a file of its kind")
    return b"".join(pieces)


def read_text(path: Path) -> str:
    """A text file as an editor saved it: with or without a BOM, with any line ends."""
    data = read_bytes(path, MOST_TEXT_BYTES)
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: this is not UTF-8 text; save the file as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def refuse_to_replace(output: Path, *inputs: Path | None) -> None:
    if output.exists() and any(output.samefile(it) for it in inputs if it):
        raise InputError(f"{output}: this would replace a file that the command reads; choose another name")


def temporary_name(path: Path) -> Path:
    """An unused hidden name beside `path`, so that a rename can put it in place."""
    return path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that takes the place of `path` only if the block succeeds."""
    try:
        if path.exists() and not path.is_file():  # A device or a pipe cannot be replaced.
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = temporary_name(target)
        try:
            with draft.open("xb") as file:
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}") from None
