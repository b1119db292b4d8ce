"""What every figure has in common."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar

from pydantic import AfterValidator, ConfigDict

from simreel.engines import ENGINES
from simreel.model.schema import Name
from simreel.model.toml_document import Table
from simreel.portable.errors import InputError, suggest
from simreel.portable.spec import Json
from simreel.site.context import Site
from simreel.site.pages.references import Origin
from simreel.site.runs.results import Results


def _engine(name: str) -> str:
    if name not in ENGINES:
        raise InputError(f"there is no engine `{name}`{suggest(name, ENGINES)}")
    return name


EngineName = Annotated[str, AfterValidator(_engine)]


@dataclass(frozen=True)
class Drawing:
    still: Json
    """For the figure's template."""
    live: Json
    """For its script. A figure with none stays a still."""
    text: str
    """Markdown, for the page's twin."""


class Figure(Table):
    """A directive's options are the fields."""

    model_config = ConfigDict(allow_inf_nan=False)

    suffixes: ClassVar[tuple[str, ...]] = (".toml",)
    """The kinds of model that it can show."""

    model: str

    @abstractmethod
    def draw(self, results: Results, site: Site) -> Drawing:
        """Raises InputError when the options do not suit the model."""


class Quotable(Figure):
    name: Name | None = None
    """What the prose calls its results."""

    @abstractmethod
    def quotable(self, results: Results, site: Site) -> tuple[Json, Origin]:
        """The values that references to `name` can reach, and their origin."""
