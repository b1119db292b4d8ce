"""How far a model agrees with a log: the result of `comparison.validate`."""

from pydantic import BaseModel, computed_field

from simreel.portable import wording
from simreel.portable.errors import Problem


class Agreement(BaseModel):
    """One figure of the log, beside the model's mean and the range that chance gives it."""

    metric: str
    label: str
    observed: float
    simulated: float | None
    low: float | None
    high: float | None
    agrees: bool


class Moment(BaseModel):
    """The cases under way at one time: in the log, and in the model, whose runs 9 in 10 lie in a range."""

    time: float
    observed: int
    simulated: float
    low: float
    high: float


class StayShare(BaseModel):
    """The share of the completed cases that took no longer than a time."""

    time: float
    observed: float
    simulated: float


class Validation(BaseModel):
    """How far a model agrees with a log. All times are the log's."""

    time_unit: str
    start: float
    end: float
    is_held_out: bool
    """Whether the period is one that the model was not fitted to, in the log that it came from."""
    cases: int
    """How many finished in the period."""
    replications: int
    first_seed: int
    figures: list[Agreement]
    work_in_progress: list[Moment]
    stays: list[StayShare]
    problems: list[Problem]

    def text(self, figure: Agreement, value: float | None) -> str:
        """Return one of a figure's values as a reader would say it."""
        if value is None or figure.metric in ("in_system", "arrived", "lost"):
            return wording.decimal(value, int(figure.metric == "in_system"))
        size = max(figure.observed, figure.simulated or 0, self.figures[0].observed / 100)
        factor, unit = wording.readable_unit(size, self.time_unit)
        return f"{wording.decimal(value * factor, int(size * factor < 100))} {unit}"

    def difference_text(self, figure: Agreement) -> str:
        """Return a sentence with both of a figure's values."""
        observed, simulated = self.text(figure, figure.observed), self.text(figure, figure.simulated)
        return f"{figure.label}: {observed} in the log, {simulated} in the model."

    def range_text(self, figure: Agreement) -> str:
        """Return the range of a figure in the model's runs."""
        low, high = self.text(figure, figure.low), self.text(figure, figure.high)
        return high if low == high else f"{low.partition(' ')[0]} to {high}"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ok(self) -> bool:
        """Whether every figure agrees."""
        return all(figure.agrees for figure in self.figures)

    @property
    def headline(self) -> str:
        """The outcome, in one sentence."""
        length = wording.readable_duration(self.end - self.start, self.time_unit)
        period = f"{length} of the log"
        if self.is_held_out:
            period = f"the last {period}, which it was not fitted to"
        cases = wording.counted(self.cases, "finished case")
        return f"The model {'agrees' if self.ok else 'disagrees'} with {period} ({cases})."

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> str:
        """The outcome, with the first few figures that differ."""
        differences = [self.difference_text(each) for each in self.figures if not each.agrees]
        more = [f"{len(differences) - 4} more figures differ."] if differences[5:] else differences[4:]
        return " ".join([self.headline, *differences[:4], *more])
