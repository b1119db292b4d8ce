"""What the traffic equations say about a model. The arithmetic is the Rust kernel's."""

from collections.abc import Mapping

from pydantic import BaseModel

from simreel import _kernel
from simreel.portable import wording
from simreel.portable.errors import InputError
from simreel.portable.spec import Spec


class StationFlow(BaseModel, frozen=True):
    """None is a figure that is unbounded, or that does not apply to an unlimited station."""

    visits: float | None
    """Services here for each item that enters the model."""
    capacity: float | None
    """How fast items could enter the model before this station is full."""
    load: float | None
    """Arrivals over capacity, as if nothing upstream held work back."""
    utilisation: float | None
    """The busy share of its servers, given what really reaches it."""
    overloaded: bool
    unstable: bool
    """Overloaded with nothing to turn items away, so that waits grow with the horizon."""


class ClosedForm(BaseModel, frozen=True):
    """Long-run flows. Rates are over one `per`."""

    per: str
    arrivals: float
    throughput: float
    """What leaves when each overloaded station passes on only its capacity."""
    constraint: list[str]
    """The stations with the highest load: several when they tie."""
    exact: bool
    """False when queue limits, patience or retry limits, which the equations ignore, change the flows."""
    stations: dict[str, StationFlow]

    def warnings(self, labels: Mapping[str, str]) -> list[str]:
        outcome = "so its queue and its waits grow with the horizon"
        if not self.exact:
            outcome = "so waits may grow with the horizon, unless the model's limits turn enough items away"
        loads = {labels[name]: it.load for name, it in self.stations.items() if it.unstable}
        return [
            f"{label} is overloaded (load {wording.percent(load, 0) if load else '∞'}), {outcome}."
            for label, load in loads.items()
        ]

    @property
    def caveat(self) -> str:
        return "" if self.exact else "The closed form ignores queue limits, patience and retry limits."


def closed_form(spec: Spec) -> ClosedForm:
    try:
        return ClosedForm.model_validate_json(_kernel.closed_form(spec.header_json()))
    except ValueError as error:
        raise InputError(str(error)) from None
