"""The targets, measures and accepted warnings that a site's settings give to what is in its `models`."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from simreel.engines.script import Replicable, load_replicable
from simreel.log import Log
from simreel.model import Model
from simreel.model.goal_checks import read_goals
from simreel.model.goals import Goals
from simreel.model.toml_document import Document
from simreel.portable.spec import Json
from simreel.site.config import FILE, Config, load_config, settings_document


def goals_beside(path: Path, header: Json, labels: Mapping[str, str]) -> Goals:
    """Return the goals of a file, whose runs have this header. Raises InputError for bad settings.

    A script or a log that is in no site has none.
    """
    folder = path.parent.resolve()
    source = path.parent.parent if path.parent.name == "models" else folder.parent
    if "models" not in (folder.name, path.parent.name) or not (source / FILE).is_file():
        return Goals()
    return goals_in(settings_document(source), load_config(source), path.stem, header, labels)


def goals_in(document: Document, config: Config, name: str, header: Json, labels: Mapping[str, str]) -> Goals:
    """Return the goals that a site's settings give a script or a log. Raises InputError for bad ones."""
    goals = read_goals(document, ("models", name), header, labels)
    return replace(goals, accepted=tuple(config.settings(name).accept))


def goals_of_log(path: Path, log: Log) -> Goals:
    """Return the goals of a stored log. Raises InputError for bad settings."""
    return goals_beside(path, log.header, log.catalog.default_labels)


def load_with_goals(
    path: str | os.PathLike[str], params: Mapping[str, float] | None = None, output: Path | None = None
) -> Replicable:
    """Return what `load_replicable` does, with what the settings of any site around it say of a script."""
    model = load_replicable(path, params, output)
    if isinstance(model, Model):
        return model
    return replace(model, goals=goals_beside(Path(path), model.first_header, model.labels))
