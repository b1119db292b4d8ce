"""What the traffic equations say about a model. The arithmetic is the Rust kernel's."""

from collections.abc import Mapping

from simreel import _kernel
from simreel._kernel import answer_types
from simreel.portable import wording
from simreel.portable.errors import Problem
from simreel.portable.spec import Spec


class ClosedForm(answer_types.ClosedForm):
    """What a model does in the long run. Rates are over one `per`, and an unbounded figure is None."""

    def problems(self, labels: Mapping[str, str], of_a_study: bool = False) -> list[Problem]:
        """Return a warning for each station whose queue grows without limit."""
        lead = "No steady state: " if of_a_study and self.exact else ""
        outcome = "so its queue and its waits grow with the horizon"
        if not self.exact:
            outcome = "so waits may grow with the horizon, unless the model's limits turn enough items away"
        found = []
        for name, station in self.stations.items():
            if station.unstable:
                load = wording.percent(station.load, 0) if station.load else "∞"
                message = f"{lead}{labels[name]} is overloaded (load {load}), {outcome}."
                found.append(Problem.of("overloaded", message, within=name, value=station.load))
        return found

    def warnings(self, labels: Mapping[str, str]) -> list[str]:
        """Return the message of each of its `problems`."""
        return [problem.message for problem in self.problems(labels)]

    @property
    def caveat(self) -> str:
        """A sentence on what the equations ignore in this model. It is empty when they are exact."""
        return "" if self.exact else "The closed form ignores queue limits, patience and visit limits."


def closed_form(spec: Spec) -> ClosedForm:
    """Return the solution of a model's traffic equations. Raises KernelError for a bad model."""
    return ClosedForm.model_validate_json(_kernel.closed_form(spec.header_json()))
