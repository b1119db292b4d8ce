"""Reading and checking model files, and what can be said of a model without running it."""

from simreel.model.closed_form import ClosedForm, closed_form
from simreel.model.loading import Model, load_model

__all__ = ["ClosedForm", "Model", "closed_form", "load_model"]
