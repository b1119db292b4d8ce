"""What every figure has in common."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, ClassVar

from pydantic import AfterValidator, ConfigDict

from simreel.engines import get_engine
from simreel.model.schema_values import Name
from simreel.model.table_validation import Table
from simreel.portable.spec import Json
from simreel.site.context import Site
from simreel.site.pages.references import Origin
from simreel.site.runs.results import Results


def _engine(name: str) -> str:
    return get_engine(name).name


EngineName = Annotated[str, AfterValidator(_engine)]


@dataclass(frozen=True)
class Drawing:
    """A figure, in each of its three forms."""

    still: Json
    """For the figure's template."""
    live: Mapping[str, object]
    """For its script. A figure with none stays a still."""
    text: str
    """Markdown, for the page's twin."""


class Figure(Table):
    """A directive's options are the fields."""

    model_config = ConfigDict(allow_inf_nan=False)

    suffixes: ClassVar[tuple[str, ...]] = (".toml",)
    """The kinds of model that it can show."""

    model: str

    @property
    def named_engine(self) -> str | None:
        """The engine that its options ask for, which the build then runs however slow it is."""
        return None

    @property
    def other_models(self) -> list[str]:
        """Any that it needs beside its own."""
        return []

    def shows(self, origin: Origin, results: Results) -> bool:
        """Return whether it shows an origin of its own model that a figure of its kind can show."""
        return True

    @abstractmethod
    def draw(self, results: Results, site: Site) -> Drawing:
        """Return its drawing. Raises InputError when the options do not suit the model."""


class Quotable(Figure):
    """A figure whose results the prose can quote."""

    name: Name | None = None
    """What the prose calls its results."""

    @abstractmethod
    def quotable(self, results: Results, site: Site) -> tuple[Json, Origin]:
        """Return the values that references to `name` can reach, and their origin. Raises as `draw` does."""
