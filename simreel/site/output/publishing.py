"""The folder that a build writes. It replaces the previous one whole, or not at all."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from simreel.files import refuse_read_only, replacing
from simreel.portable.errors import InputError
from simreel.site.output.files import MANIFEST
from simreel.site.output.folder_swap import FolderInUse, replacing_folder, turn_to_write


def files_we_wrote(folder: Path) -> set[str]:
    """Return the paths of the files that an earlier build put in `folder`.

    Raises InputError if it is a file, is read-only, or holds only someone else's files.
    """
    if not folder.exists():
        return set()
    if not folder.is_dir():
        raise InputError("this is a file, so the site cannot go there", kind="would_overwrite", file=folder)
    refuse_read_only(folder)
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["generator"] == "simreel":
            return {MANIFEST, *manifest["files"]}
    except (OSError, ValueError, LookupError, TypeError):
        pass
    if any(folder.iterdir()):
        message = "this folder is not empty and simreel did not write it"
        raise InputError(message, kind="would_overwrite", file=folder, hint="choose another")
    return set()


def publish(files: Mapping[str, bytes], folder: Path) -> None:
    """Put a site in place. Files that someone else added to the previous one stay, and so do permissions.

    Raises InputError if that would replace a file of someone else's, or the folder cannot be written.
    """
    target = folder.resolve()
    try:
        with turn_to_write(target):
            written = files_we_wrote(folder)
            ours = {name for name, path in _entries(target) if name in written and not path.is_dir()}
            _refuse_losses(files, folder, ours)
            try:
                with replacing_folder(target) as draft:
                    _fill(draft, files)
                    _carry_over(target, draft, ours | files.keys())
            except FolderInUse:
                _write_in_place(files, folder, ours)
    except OSError as error:
        raise InputError(f"cannot write the site: {error.strerror}", kind="file", file=folder) from None


def _entries(folder: Path) -> Iterator[tuple[str, Path]]:
    """Yield every file, folder and link below a folder, with its name from there."""
    for root, folders, names in os.walk(folder):
        paths = (Path(root, name) for name in [*folders, *names])
        yield from ((path.relative_to(folder).as_posix(), path) for path in paths)


def _holds(path: Path, data: bytes | None) -> bool:
    return path.is_file() and path.read_bytes() == data


def _would_replace(path: Path) -> InputError:
    message = "simreel did not write this file and would replace it"
    return InputError(message, kind="would_overwrite", file=path, hint="move it")


def _refuse_losses(files: Mapping[str, bytes], folder: Path, ours: set[str]) -> None:
    for name in sorted(ours | files.keys()):
        path = folder / name
        if not os.path.lexists(path) or _holds(path, files.get(name)):
            continue
        if name not in ours:
            raise _would_replace(path)
        refuse_read_only(path)


def _fill(draft: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).write_bytes(data)


def _carry_over(target: Path, draft: Path, ours: set[str]) -> None:
    our_folders = {parent.as_posix() for name in ours for parent in PurePosixPath(name).parents}
    for name, path in _entries(target):
        if path.is_dir() and not path.is_symlink():
            if name not in our_folders:
                (draft / name).mkdir(parents=True, exist_ok=True)
        elif name not in ours:
            if os.path.lexists(draft / name):
                raise _would_replace(path)
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, draft / name, follow_symlinks=False)
    for name, path in _entries(target):
        if (draft / name).exists() and not path.is_symlink():
            shutil.copymode(path, draft / name)


def _write_in_place(files: Mapping[str, bytes], folder: Path, ours: set[str]) -> None:
    """Each page comes after all that it needs, and the manifest, which says what is ours, comes last."""
    for name in sorted(files.keys() - {MANIFEST}, key=lambda name: name.endswith(".html")):
        if not _holds(folder / name, files[name]):
            with replacing(folder / name) as file:
                file.write(files[name])
    for name in ours - files.keys():
        (folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            for parent in PurePosixPath(name).parents[:-1]:
                (folder / parent).rmdir()
    with replacing(folder / MANIFEST) as file:
        file.write(files[MANIFEST])
