"""A new site."""

import json
from pathlib import Path

import simreel
from simreel.files import replacing
from simreel.model.schema import json_schema
from simreel.portable.errors import InputError

_STARTER = Path(simreel.__file__).with_name("starter")


def schema_text() -> str:
    """Return the JSON Schema of a model file, for editors to complete and check its keys."""
    return json.dumps(json_schema(), indent=2) + "\n"


def new_site(folder: Path) -> None:
    """Write the starter site into `folder`. Hidden files, such as a new repository's, may already be there.

    Raises InputError if anything else is there, or a file cannot be written.
    """
    if folder.exists() and not _is_empty_folder(folder):
        raise InputError(
            "this is not an empty folder", kind="would_overwrite", file=folder, hint="choose another"
        )
    files = {path.relative_to(_STARTER): path.read_bytes() for path in _STARTER.rglob("*.*")}
    files[Path("model.schema.json")] = schema_text().encode()
    for name, data in files.items():
        with replacing(folder / name) as file:
            file.write(data)


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and all(entry.name.startswith(".") for entry in path.iterdir())
