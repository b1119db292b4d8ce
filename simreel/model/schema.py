"""The shape of a model file. What the values must mean is in `checks`."""

import math
import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, WithJsonSchema

from simreel.model.document import Table

NAME = r"[A-Za-z][A-Za-z0-9_-]*"


def is_number(value: Any) -> bool:
    try:
        return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
    except OverflowError:
        return False


def _name(value: str) -> str:
    if not re.fullmatch(NAME, value):
        raise ValueError("must start with a letter and hold only letters, digits, _ and -")
    if value == "unlimited":
        raise ValueError("must be a name that is not reserved")
    return value


def _literal(value: Any) -> Any:
    if not is_number(value):
        raise ValueError("must be a number")
    return value


def _number(value: Any) -> Any:
    if not (is_number(value) or (isinstance(value, str) and re.fullmatch(NAME, value))):
        raise ValueError("must be a number or the name of a parameter")
    return value


def as_routes(value: Any) -> Any:
    """`next = "name"` is short for one route."""
    return [{"to": value}] if isinstance(value, str) else value


_NAME_SCHEMA = {"type": "string", "pattern": f"^{NAME}$"}

Name = Annotated[str, AfterValidator(_name), WithJsonSchema(_NAME_SCHEMA)]
Value = Annotated[float, PlainValidator(_literal), WithJsonSchema({"type": "number"})]
Number = Annotated[
    Any, PlainValidator(_number), WithJsonSchema({"anyOf": [{"type": "number"}, _NAME_SCHEMA]})
]


class Distribution(Table):
    """Exactly one of these keys."""

    fixed: Number | None = None
    """Always this time."""
    exponential: Number | None = None
    """Exponential, with this mean."""

    @classmethod
    def advice(cls, key: str) -> str:
        if key.lower() in ("rate", "lambda", "poisson", "mean"):
            return "; write `exponential` with the mean time, which is 1 / rate"
        return super().advice(key)


class Route(Table):
    to: str
    """A station or an exit."""
    p: Number | None = None
    """The probability. The last route may omit it and takes the remainder."""
    event: Name | None = None
    """The event's type in the log; by default `<from>_to_<to>`."""


Routes = Annotated[
    list[Route], Field(min_length=1), BeforeValidator(as_routes, json_schema_input_type=str | list[Route])
]


class Place(Table):
    name: Name
    label: str | None = None
    """Display text. It is no part of a log or its hash."""


class Source(Place):
    every: Distribution
    """The gap between arrivals."""
    next: Routes


class Station(Place):
    servers: Number
    """A whole number, or "unlimited"."""
    service: Distribution
    next: Routes


class ModelFile(Table):
    """A simreel process model."""

    title: str | None = None
    time_unit: Literal["s", "min", "h", "day"] = "min"
    horizon: Number
    """A run covers the times from 0 up to, and not including, this one."""
    params: dict[Name, Value] = Field(default_factory=dict)
    """Named numbers. A name may stand wherever a number does."""
    source: list[Source] = Field(min_length=1)
    station: list[Station] = Field(default_factory=list)
    exit: list[Place] = Field(min_length=1)
