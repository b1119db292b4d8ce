"""`simreel.toml`: what a site is called, and how its models are run."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from simreel.engines import ENGINES
from simreel.model.goal_schema import WrittenGoals
from simreel.model.presentation_schema import RecordedPresentation
from simreel.model.schema_values import NAME
from simreel.model.table_validation import Key, Table
from simreel.model.toml_document import Document
from simreel.portable.errors import InputError, Kind, suggestion
from simreel.portable.spec import MAX_SEED

FILE = "simreel.toml"

Seed = Annotated[int, Field(ge=0, le=MAX_SEED)]


def _address(value: str) -> str:
    if not re.fullmatch(r"(https?://[^/?#\s]+/|/)?[\w.~%-][\w.~%/-]*", value):
        raise ValueError('must be an address such as "api" or "https://example.org/api"')
    return value


class RunSettings(Table):
    """How a model is run. The build chooses what is left unset, to fit the model's size."""

    engines: list[str] | None = Field(default=None, min_length=1)
    seeds: list[Seed] = Field(default=[42], min_length=1)
    """Each engine's reference runs. Figures start with the first."""
    replications: int | None = Field(default=None, ge=2, le=100_000)
    """The SimPy runs that make the band."""
    engine_replications: int | None = Field(default=None, ge=1, le=100_000)
    """The runs on which each other engine is checked."""
    time_unit: Literal["s", "min", "h", "day"] | None = None
    """Of a script."""
    environment: int | None = Field(default=None, ge=1)
    """Which of a script's environments is traced."""
    downtime: list[str] = Field(default_factory=list)
    """The processes of a script that only take servers away."""
    accept: list[Kind] = Field(default_factory=list)
    """The kinds of warning that the author has looked into."""
    number_cases: bool = False
    """Whether a stored log is published with numbers in place of its case ids."""


class ModelSettings(RunSettings, RecordedPresentation, WrittenGoals):
    """One model's own table."""


class Config(RunSettings):
    """The whole file."""

    title: str | None = None
    description: str | None = None
    language: str = "en"
    api: Annotated[str, AfterValidator(_address)] | None = None
    """Where readers find the engine API."""
    allow_hidden: list[str] = Field(default_factory=list)
    """Hidden files and folders that may be published, by their paths in the site's folder."""
    models: dict[str, ModelSettings] = Field(default_factory=dict)

    def settings(self, model: str) -> RunSettings:
        """Return the site's settings, with what the model's own table changes."""
        keys = set(RunSettings.model_fields)
        own = self.models.get(model, ModelSettings()).model_dump(include=keys, exclude_unset=True)
        return RunSettings(**self.model_dump(include=keys) | own)


def model_files(source: Path) -> dict[str, Path]:
    """Return a site's model files, scripts and logs, by their names. Raises InputError for a bad name."""
    files = {path.stem: path for path in sorted((source / "models").glob("[!.]*.toml"))}
    for name, path in files.items():
        if not re.fullmatch(NAME, name):
            raise InputError(
                "name the file with a letter, then only letters, digits, _ and -", kind="bad_value", file=path
            )
    others = (
        path for kind in ("json", "ipynb", "py") for path in sorted((source / "models").glob(f"*.{kind}"))
    )
    return {path.stem: path for path in others if re.fullmatch(NAME, path.stem)} | files


def settings_document(source: Path) -> Document:
    """Return a site's settings as written, which may be none. Raises InputError unless they are TOML."""
    return Document.read(source / FILE) if (source / FILE).exists() else Document(str(source / FILE), "")


def load_config(source: Path) -> Config:
    """Return a site's settings. Raises InputError with every problem in its file."""
    document = settings_document(source)
    document.sound_part(Config)
    document.finish()
    config = Config.model_validate(document.data)
    tables: dict[Key, RunSettings] = {(): config}
    for name, settings in config.models.items():
        tables["models", name] = settings
        files = model_files(source)
        if name not in files:
            message = f"there is no models/{name}.toml, .py, .ipynb or .json"
            document.complain(("models", name), "unknown_name", message, name, suggestion(name, files))
        elif files[name].suffix == ".toml":
            for misplaced in settings.model_fields_set - RunSettings.model_fields.keys():
                message = f"`{misplaced}` is set here only for a script or a stored log"
                hint = f"say it in models/{name}.toml"
                document.complain(("models", name, misplaced), "unsupported", message, misplaced, hint)
    for key, run_settings in tables.items():
        for name in run_settings.engines or ():
            if name not in ENGINES:
                message = f"there is no engine `{name}`"
                document.complain((*key, "engines"), "unknown_name", message, name, suggestion(name, ENGINES))
    document.finish()
    return config
