"""The figures that directives place. Each is drawn here as a still, and `web/figures/` brings it to life."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from simreel.model.table_validation import Table, explain
from simreel.portable.errors import InputError, list_choices, no_such, suggestion
from simreel.portable.trace.notebooks import SCRIPT_SUFFIXES
from simreel.site.figures.base import Figure
from simreel.site.figures.bench import Bench
from simreel.site.figures.capacity import Capacity
from simreel.site.figures.compare import Compare
from simreel.site.figures.distribution import Distribution
from simreel.site.figures.film import Film
from simreel.site.figures.inputs import Inputs
from simreel.site.figures.lab import Lab
from simreel.site.figures.optimise import Optimise
from simreel.site.figures.profile import Profile
from simreel.site.figures.python_rerun import PythonRerun
from simreel.site.figures.replayer import Replayer
from simreel.site.figures.source import Listing
from simreel.site.figures.stations import Stations
from simreel.site.figures.study import StudyFigure
from simreel.site.figures.sweep import SweepFigure
from simreel.site.figures.tornado import Tornado
from simreel.site.figures.validation import ValidationFigure
from simreel.site.figures.whatif import WhatIf
from simreel.site.pages.markdown import Directive
from simreel.studies import scenario_syntax

Options = TypeVar("Options", bound=Table)

FIGURES: dict[str, type[Figure]] = {
    "bench": Bench,
    "capacity": Capacity,
    "compare": Compare,
    "distribution": Distribution,
    "film": Film,
    "inputs": Inputs,
    "lab": Lab,
    "optimise": Optimise,
    "optimize": Optimise,
    "profile": Profile,
    "python": PythonRerun,
    "replayer": Replayer,
    "source": Listing,
    "stations": Stations,
    "study": StudyFigure,
    "sweep": SweepFigure,
    "tornado": Tornado,
    "validation": ValidationFigure,
    "whatif": WhatIf,
}


def read_figure(directive: Directive, files: Mapping[str, Path], previous: str | None) -> Figure:
    """Return a directive's figure. Raises InputError for what can be seen before anything has run.

    `previous` is the model of the figure above, which this one takes unless it names its own.
    """
    if directive.name not in FIGURES:
        raise no_such("figure", directive.name, [*FIGURES, "step"])
    kind = FIGURES[directive.name]
    options = directive.options
    models = files.keys()
    usual = [name for name, path in files.items() if path.suffix == ".toml"] or list(models)
    if "model" not in options:
        if previous is None and len(usual) != 1:
            raise InputError("say which model with `model=`", kind="missing", hint=list_choices(models))
        options = {"model": previous or usual[0], **options}
    if options["model"] not in models:
        raise InputError(
            f"there is no models/{options['model']}.toml, .py, .ipynb or .json",
            kind="unknown_name",
            value=options["model"],
            hint=suggestion(options["model"], models),
        )
    suffix = files[options["model"]].suffix
    if suffix not in kind.suffixes:
        what = "a script" if suffix in SCRIPT_SUFFIXES else "a log"
        raise InputError(
            f"`{options['model']}` is {what}, and a `{directive.name}` figure cannot use one",
            kind="unsupported",
            value=options["model"],
        )
    figure = read_options(kind, options)
    if isinstance(figure, Optimise | SweepFigure):
        # A mistyped grid is refused here, before any other figure has run.
        scenario_syntax.grid(figure.grid.split(";"))
    for name in figure.other_models:
        if name not in models:
            message = f"there is no models/{name}.json"
            raise InputError(message, kind="unknown_name", value=name, hint=suggestion(name, models))
    return figure


def read_options(kind: type[Options], options: dict[str, str]) -> Options:
    """Return a directive's options as a table. Raises InputError with each one that is wrong."""
    try:
        return kind.model_validate(options, strict=False)
    except ValidationError as failure:
        raise InputError([explain(error, kind) for error in failure.errors()]) from None
