"""The shape of a model file. What the values must mean is in `checks`."""

import math
import re
from numbers import Real
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    PlainValidator,
    Tag,
    WithJsonSchema,
)

from simreel.model.table_validation import Table

NAME = r"[A-Za-z][A-Za-z0-9_-]*"


def is_number(value: Any) -> bool:
    """Return whether a value is a finite number. A truth value is not."""
    try:
        return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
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
        quoted = isinstance(value, str) and re.fullmatch(r"[\d.]+", value)
        raise ValueError(
            "must be a number without quotes" if quoted else "must be a number or the name of a parameter"
        )
    return value


def as_routes(value: Any) -> Any:
    """Return the value of a `next` as a list. `next = "name"` is short for one route."""
    return [{"to": value}] if isinstance(value, str) else value


_NAME_SCHEMA = {"type": "string", "pattern": f"^{NAME}$"}

Name = Annotated[str, AfterValidator(_name), WithJsonSchema(_NAME_SCHEMA)]
Value = Annotated[float, PlainValidator(_literal), WithJsonSchema({"type": "number"})]
Number = Annotated[
    Any, PlainValidator(_number), WithJsonSchema({"anyOf": [{"type": "number"}, _NAME_SCHEMA]})
]


class Distribution(Table):
    """Exactly one of these keys."""

    shape = "a table that names a distribution, like { fixed = 5 } or { exponential = 5 }"

    fixed: Number | None = None
    """Always this time."""
    exponential: Number | None = None
    """Exponential, with this mean."""
    uniform: list[Number] | None = None
    """[low, high]"""
    triangular: list[Number] | None = None
    """[low, mode, high]"""
    normal: list[Number] | None = None
    """[mean, sd]. A negative value is drawn again."""
    lognormal: list[Number] | None = None
    """[mean, sd] of the time itself, not of its logarithm."""
    gamma: list[Number] | None = None
    """[mean, sd]"""
    weibull: list[Number] | None = None
    """[shape, scale]"""
    empirical: list[Number] | None = Field(default=None, min_length=1)
    """Equally likely values."""

    @classmethod
    def advice(cls, key: str) -> str:
        """Return the hint for an unknown key, which may be a rate."""
        if key.lower() in ("rate", "lambda", "poisson", "mean"):
            return "write `exponential` with the mean time, which is 1 / rate"
        return super().advice(key)


class Route(Table):
    """One way on from a source or a station."""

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
    """A source, a station or an exit."""

    name: Name
    label: str | None = None
    """Display text. It is no part of a log or its hash."""


class Rates(Table):
    """A table of arrival rates."""

    step: Number
    """The length of each step."""
    arrivals: list[Number] = Field(min_length=1)
    """The expected arrivals in each step. The table repeats."""


class Source(Place):
    """Where items come from."""

    every: Distribution | None = None
    """The gap between arrivals."""
    rates: Rates | None = None
    """Instead of `every`: Poisson arrivals whose rate changes with time."""
    priority: Number | None = None
    """Lower is served first, without pre-emption. The default is 0."""
    next: Routes

    @classmethod
    def advice(cls, key: str) -> str:
        """Return the hint for an unknown key, which may be a rate."""
        if key.lower() in ("rate", "arrival_rate"):
            return "write `every = { exponential = mean }`, where the mean gap is 1 / rate"
        return super().advice(key)


class Shifts(Table):
    """Servers whose number changes with time."""

    shifts: list[Annotated[list[Number], Field(min_length=2, max_length=2)]] = Field(min_length=1)
    """Pairs of a time and the number of servers from then on. The first time is 0."""
    cycle: Number | None = None
    """The time after which the shifts repeat."""


class Work(Table):
    """What a station does with the items of one source."""

    service: Distribution | None = None
    next: Routes | None = None


Servers = Annotated[
    Annotated[Number, Tag("[count]")] | Annotated[Shifts, Tag("[shifts]")],
    Discriminator(lambda value: "[shifts]" if isinstance(value, dict) else "[count]"),
]


class Station(Place):
    """A queue and its servers."""

    servers: Servers
    """A whole number, "unlimited", or shifts."""
    service: Distribution
    next: Routes
    by_source: dict[str, Work] | None = None
    """Another `service` or `next` for the items of some sources."""
    queue_limit: Number | None = None
    """Waiting places, servers not counted."""
    when_full: str | None = None
    """Where an item goes when it balks at a full queue. Without it, the item is blocked upstream."""
    patience: Distribution | None = None
    """How long an item waits before it reneges, leaving the queue unserved."""
    on_timeout: str | None = None
    """Where an item goes when it reneges."""
    max_visits: Number | None = None
    """How often one item may come here."""
    on_max_visits: str | None = None


class ModelFile(Table):
    """A simreel process model."""

    model_config = ConfigDict(title="simreel model")

    title: str | None = None
    time_unit: Literal["s", "min", "h", "day"] = "min"
    horizon: Number
    """A run covers the times from 0 up to, and not including, this one."""
    streams: Literal["keyed"] | None = None
    """Give each item its own random numbers, so that scenarios and engines have common random numbers."""
    params: dict[Name, Value] = Field(default_factory=dict)
    """Named numbers. A name may stand wherever a number does."""
    source: list[Source] = Field(min_length=1)
    station: list[Station] = Field(default_factory=list)
    exit: list[Place] = Field(min_length=1)


def json_schema() -> dict[str, Any]:
    """Return the JSON Schema of model files, for editors.

    TOML has no null, so an optional key is only optional.
    """

    def tidied(node: Any) -> Any:
        if isinstance(node, list):
            return [tidied(entry) for entry in node if entry != {"type": "null"}]
        if not isinstance(node, dict):
            return node
        kept = {
            ("anyOf" if key == "oneOf" else key): tidied(value)
            for key, value in node.items()
            if value is not None
        }
        return dict(kept.pop("anyOf")[0], **kept) if len(kept.get("anyOf", ())) == 1 else kept

    schema: dict[str, Any] = tidied(ModelFile.model_json_schema())
    schema["$defs"]["Distribution"] |= {"minProperties": 1, "maxProperties": 1}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
