"""A new site."""

import json
from pathlib import Path

import simreel
from simreel.files import replacing
from simreel.model.schema import json_schema
from simreel.portable.errors import InputError

_STARTER = Path(simreel.__file__).with_name("starter")


def schema_text() -> str:
    return json.dumps(json_schema(), indent=2) + "\n"


def new_site(folder: Path) -> None:
    """Hidden files, such as a new repository's, may already be there."""
    if folder.exists() and (
        not folder.is_dir() or any(not it.name.startswith(".") for it in folder.iterdir())
    ):
        raise InputError(f"{folder}: this is not an empty folder; choose another")
    files = {path.relative_to(_STARTER): path.read_bytes() for path in _STARTER.rglob("*.*")}
    for name, data in (files | {Path("model.schema.json"): schema_text().encode()}).items():
        with replacing(folder / name) as file:
            file.write(data)
