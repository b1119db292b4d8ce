"""What a site's folder holds."""

import os
from collections.abc import Iterator
from pathlib import Path

from simreel.site.output import MANIFEST

STYLE = "style.css"
STATIC = "static"
TEMPLATES = "templates"
_NOT_PAGES = {"models", STATIC, TEMPLATES}


def source_files(source: Path) -> Iterator[Path]:
    """Every file of the author's, leaving out hidden ones, built sites and tools' own folders."""
    for root, folders, names in os.walk(source):
        foreign = (MANIFEST, "pyvenv.cfg")
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith((".", "node_modules", "__pycache__"))
            and not any(Path(root, name, it).exists() for it in foreign if name != STATIC)
        )
        yield from (Path(root, name) for name in sorted(names) if not name.startswith("."))


def page_files(source: Path) -> list[Path]:
    return [
        path
        for path in source_files(source)
        if path.suffix == ".md"
        and path.name != "README.md"
        and path.relative_to(source).parts[0] not in _NOT_PAGES
    ]


def static_files(source: Path) -> dict[str, Path]:
    """The files that are copied as they are, by their path in the site."""
    folder = source / STATIC
    return {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
