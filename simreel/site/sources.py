"""What a site's folder holds."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from simreel.site.output.files import HOST_FILES, MANIFEST

STYLE = "style.css"
STATIC = "static"
TEMPLATES = "templates"
NOT_PAGES = ("models", STATIC, TEMPLATES)
_FOR_HOSTS = {".well-known", ".htaccess", ".domains", *HOST_FILES}
"""Hidden names that are there for a web server to find."""
_LITTER = {"thumbs.db", "desktop.ini", "__pycache__", "__macosx"}


def is_source_folder(folder: Path, source: Path) -> bool:
    """Whether a folder in `source` is the author's, and is not hidden, a built site or a tool's own."""
    if folder.name.startswith((".", "node_modules", "__pycache__")):
        return False
    return folder == source / STATIC or not any((folder / it).exists() for it in (MANIFEST, "pyvenv.cfg"))


def source_files(source: Path) -> Iterator[Path]:
    """Every file in the author's folders that is not hidden."""
    for root, folders, names in os.walk(source):
        folders[:] = sorted(name for name in folders if is_source_folder(Path(root, name), source))
        yield from (Path(root, name) for name in sorted(names) if not name.startswith("."))


def is_page(path: Path, source: Path) -> bool:
    return (
        path.suffix == ".md"
        and path.name != "README.md"
        and path.relative_to(source).parts[0] not in NOT_PAGES
    )


def page_files(source: Path) -> list[Path]:
    return [path for path in source_files(source) if is_page(path, source)]


def is_kept_back(name: str, allowed: Collection[str]) -> bool:
    """Whether a file, by its path in the source, is hidden and is not allowed, itself or by its folder."""
    path = PurePosixPath(name)
    is_hidden = any(
        part.lower() in _LITTER or (part.startswith((".", "~$")) and part not in _FOR_HOSTS)
        for part in path.parts
    )
    permits = {PurePosixPath(it.replace("\\", "/")) for it in allowed}
    return is_hidden and permits.isdisjoint([path, *path.parents])


def static_files(source: Path, allowed: Collection[str]) -> tuple[dict[str, Path], list[str]]:
    """The files that are copied as they are, by their path in the site, and what is kept back."""
    files, kept_back = {}, []
    for root, folders, names in os.walk(source / STATIC):
        here = Path(root).relative_to(source).as_posix()
        for name in sorted([*folders, *names]):
            holds_allowed = any(it.replace("\\", "/").startswith(f"{here}/{name}/") for it in allowed)
            if is_kept_back(f"{here}/{name}", allowed) and not holds_allowed:
                kept_back.append(f"{here}/{name}")
            elif (path := Path(root, name)).is_file():
                files[path.relative_to(source / STATIC).as_posix()] = path
        folders[:] = sorted(name for name in folders if f"{here}/{name}" not in kept_back)
    return files, kept_back
