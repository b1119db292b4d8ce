"""The kinds of value in a model file: names, numbers and their short forms."""

import math
import re
from datetime import date, time
from numbers import Real
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    Discriminator,
    PlainValidator,
    WithJsonSchema,
)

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
    if not (is_number(value) or (isinstance(value, str) and value.strip())):
        raise ValueError("must be a number, the name of a parameter or an expression")
    return value


def _number_or_time(value: Any) -> Any:
    return value if isinstance(value, date | time) else _number(value)


def _number_or_truth(value: Any) -> Any:
    return value if isinstance(value, bool) else _number(value)


def as_routes(value: Any) -> Any:
    """Return the value of a `next` as a list. A name or a table is short for one route."""
    if isinstance(value, dict):
        return [value]
    return [{"to": value}] if isinstance(value, str) else value


def as_needs(value: Any) -> Any:
    """Return the value of a `needs`, a `seize` or a `release` as a list of tables."""
    entries = [value] if isinstance(value, str | dict) else value
    if not isinstance(entries, list):
        return entries
    return [{"resource": entry} if isinstance(entry, str) else entry for entry in entries]


def table_or(other: str) -> Discriminator:
    """Return the choice between a table and something else. Errors leave out tags in brackets."""
    return Discriminator(lambda value: "[table]" if isinstance(value, dict) else other)


_NAME_SCHEMA = {"type": "string", "pattern": f"^{NAME}$"}

Name = Annotated[str, AfterValidator(_name), WithJsonSchema(_NAME_SCHEMA)]
Value = Annotated[float, PlainValidator(_literal), WithJsonSchema({"type": "number"})]
Number = Annotated[Any, PlainValidator(_number), WithJsonSchema({"type": ["number", "string"]})]
Moment = Annotated[Any, PlainValidator(_number_or_time), WithJsonSchema({"type": ["number", "string"]})]
"""A number of the time unit from the start of the run, or a time on the clock."""
NumberOrTruth = Annotated[
    Any, PlainValidator(_number_or_truth), WithJsonSchema({"type": ["number", "string", "boolean"]})
]
