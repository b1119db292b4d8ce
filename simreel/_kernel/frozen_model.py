"""The base of the generated classes in `answer_types`."""

from pydantic import BaseModel, ConfigDict


class FrozenModel(BaseModel):
    """Its validator is built on first use, since most commands need few of them."""

    model_config = ConfigDict(frozen=True, defer_build=True)
