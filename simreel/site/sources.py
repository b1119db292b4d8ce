"""What a site's folder holds."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from simreel.site.output.files import HOST_FILES, MANIFEST

STYLE = "style.css"
STATIC = "static"
TEMPLATES = "templates"
NOT_PAGES = ("models", STATIC, TEMPLATES)
_FOR_HOSTS = {".well-known", ".htaccess", ".domains", *HOST_FILES}
"""These hidden names are there for a web server to find."""
_LITTER = {"thumbs.db", "desktop.ini", "__pycache__", "__macosx"}


class StaticFiles(NamedTuple):
    """What becomes of the files in `static/`."""

    copied: dict[str, Path]
    """The files that are copied as they are, by their path in the site."""
    kept_back: list[str]
    """The hidden files and folders that are left out, by their path in the source."""


def is_source_folder(folder: Path, source: Path) -> bool:
    """Return whether a folder in `source` is the author's: not hidden, a built site or a tool's own."""
    if folder.name.startswith((".", "node_modules", "__pycache__")):
        return False
    return folder == source / STATIC or not any((folder / name).exists() for name in (MANIFEST, "pyvenv.cfg"))


def source_files(source: Path) -> Iterator[Path]:
    """Yield every file in the author's folders that is not hidden."""
    for root, folders, names in os.walk(source):
        folders[:] = sorted(name for name in folders if is_source_folder(Path(root, name), source))
        yield from (Path(root, name) for name in sorted(names) if not name.startswith("."))


def is_page(path: Path, source: Path) -> bool:
    """Return whether a file in `source` becomes a page."""
    return (
        path.suffix == ".md"
        and path.name != "README.md"
        and path.relative_to(source).parts[0] not in NOT_PAGES
    )


def page_files(source: Path) -> list[Path]:
    """Return the Markdown files that become pages."""
    return [path for path in source_files(source) if is_page(path, source)]


def is_kept_back(name: str, allowed: Collection[str]) -> bool:
    """Return whether a path in the source is hidden, and is not allowed either itself or by its folder."""
    path = PurePosixPath(name)
    is_hidden = any(
        part.lower() in _LITTER or (part.startswith((".", "~$")) and part not in _FOR_HOSTS)
        for part in path.parts
    )
    permits = {PurePosixPath(entry.replace("\\", "/")) for entry in allowed}
    return is_hidden and permits.isdisjoint([path, *path.parents])


def static_files(source: Path, allowed: Collection[str]) -> StaticFiles:
    """Return which files of `static/` go into the site. `allowed` names the hidden ones that may."""
    found = StaticFiles({}, [])
    for root, folders, names in os.walk(source / STATIC):
        here = Path(root).relative_to(source).as_posix()
        for name in sorted([*folders, *names]):
            path = Path(root, name)
            in_source = f"{here}/{name}"
            holds_allowed = any(entry.replace("\\", "/").startswith(f"{in_source}/") for entry in allowed)
            if is_kept_back(in_source, allowed) and not holds_allowed:
                found.kept_back.append(in_source)
            elif path.is_file():
                found.copied[path.relative_to(source / STATIC).as_posix()] = path
        folders[:] = sorted(name for name in folders if f"{here}/{name}" not in found.kept_back)
    return found
