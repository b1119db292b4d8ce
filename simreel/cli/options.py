"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from simreel.portable.errors import InputError

ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file.")]
SubjectPath = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model file, or a script with a function.")
]
LogPath = Annotated[Path, typer.Argument(metavar="LOG", help="A log file.")]
Output = Annotated[Path | None, typer.Option("-o", "--output", help="Write here, not to stdout (`-`).")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
EngineName = Annotated[
    str, typer.Option("--engine", help="rust, wasm, ts, simscript, simpy, salabim or ciw.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Override a parameter; may be repeated."),
]


def overrides(settings: list[str] | None, option: str = "--set") -> dict[str, float]:
    """Return the numbers that an option sets, by name. Raises InputError unless each is `NAME=VALUE`."""
    values = {}
    for setting in settings or []:
        name, _, value = setting.rpartition("=")
        try:
            values[name.strip()] = float(value if name else "")
        except ValueError:
            raise InputError(
                "write NAME=VALUE, where VALUE is a number",
                kind="syntax",
                within=f"{option} {setting}",
                value=setting,
            ) from None
    return values
