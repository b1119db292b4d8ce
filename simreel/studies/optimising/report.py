"""What an optimisation has found."""

import math
from typing import Literal

from pydantic import BaseModel

from simreel.portable.wording import counted
from simreel.studies.optimising.question import Requirement
from simreel.studies.replications import Estimate
from simreel.studies.scenarios import Outcome
from simreel.studies.study import Report


class Trial(BaseModel, frozen=True):
    """A setting that was tried, with the metrics that the question is about, over all its runs."""

    params: dict[str, int | float]
    replications: int
    metrics: dict[str, Estimate]
    qualifies: bool
    """Whether its means meet every requirement, and did on any fresh runs that were to confirm it."""
    could_be_best: bool
    """Whether the runs leave that open."""


class Optimisation(Report, frozen=True):
    """The best setting of a grid. Its `replications` are the most that a setting has before it is chosen."""

    objective: str
    direction: Literal["minimise", "maximise"]
    requirements: list[Requirement]
    best: Outcome | None
    """It is measured on seeds that played no part in choosing it. There is none if nothing qualifies."""
    nearest: Outcome | None
    """The setting that comes closest, if nothing qualifies."""
    sure: float
    """At least how likely it is that `best` is the best of those tried, or that none of them qualifies."""
    ties: int
    """How many others that qualify are exactly as good. `best` has the most to spare."""
    fresh_seed: int
    """The first of the seeds on which `best` or `nearest` was measured."""
    settings: int
    """How many the grid has."""
    runs: int
    tried: list[Trial]
    """The best come first."""

    def standing(self, trial: Trial) -> str:
        """Return whether a setting qualifies, in a word. One that was dropped early may be `unclear`."""

        def clearly_misses(requirement: Requirement) -> bool:
            found = trial.metrics[requirement.metric]
            ends = [end for end in (found.low, found.high) if end is not None]
            return all(requirement.margin(end) < 0 for end in ends)

        return (
            "yes" if trial.qualifies else "no" if any(map(clearly_misses, self.requirements)) else "unclear"
        )

    @property
    def method(self) -> str:
        """A phrase that says how it was run."""
        return f"{self.effort}; at most {super().method}, then as many from seed {self.fresh_seed}"

    @property
    def effort(self) -> str:
        """A phrase for how much was run."""
        of_all = "" if len(self.tried) == self.settings else f" of the {self.settings:,}"
        return f"{self.runs:,} runs of {counted(len(self.tried), 'setting')}{of_all}"

    @property
    def verdict(self) -> str:
        """A sentence that says how sure it is."""
        all_tried = len(self.tried) == self.settings
        among = counted(len(self.tried), "setting") + ("" if all_tried else " that a search tried")
        claim = f"this is the best of the {among}" if self.best else f"none of the {among} qualifies"
        ties = f" It ties with {counted(self.ties, 'other')}." if self.ties else ""
        if self.sure < 0.5:
            return f"It is too close to say that {claim}.{ties}"
        return f"It is at least {math.floor(self.sure * 100 + 1e-9)}% sure that {claim}.{ties}"
