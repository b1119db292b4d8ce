"""The shape of targets and measures, in a model file or in a site's settings."""

from typing import Annotated

from pydantic import (
    Field,
    Tag,
)

from simreel.model.schema_values import (
    Name,
    Number,
    table_or,
)
from simreel.model.table_validation import DescribedTable

MOST_GOALS = 100


class Target(DescribedTable):
    """A time to keep within. The metric `targets.NAME` is the share of items that do."""

    shape = 'a table like { time_in_system = 240 } or { wait = 1, at = "desk" }'

    time_in_system: Number | None = None
    wait: Number | None = None
    at: str | None = None
    """The station of the wait."""
    of: str | None = None
    """The class or the source whose items count, or for `time_in_system` their exit. By default all do."""
    share: Annotated[float, Field(gt=0, le=1)] | None = None
    """The share that should meet it, such as 0.95."""
    label: str | None = None


class LabelledMeasure(DescribedTable):
    """A measure in the reader's words."""

    value: Number
    label: str | None = None
    unit: str | None = None


Measure = Annotated[
    Annotated[Number, Tag("[number]")] | Annotated[LabelledMeasure, Tag("[table]")], table_or("[number]")
]


class WrittenGoals(DescribedTable):
    """What is measured beyond the usual metrics. None of it is part of a log or its hash."""

    targets: dict[Name, Target] = Field(default_factory=dict, max_length=MOST_GOALS)
    measures: dict[Name, Measure] = Field(default_factory=dict, max_length=MOST_GOALS)
    """Expressions of parameters and of a run's other metrics, such as "32 * nurses + 400 * lost"."""
