"""Tables of settings, such as a model's or a figure's, and their faults in an author's terms."""

import json
from collections.abc import Iterator
from typing import Any, ClassVar, get_args

from pydantic import BaseModel, ConfigDict
from pydantic_core import ErrorDetails

from simreel.portable.errors import Problem, nearest, suggestion
from simreel.portable.wording import counted

Key = tuple[str | int, ...]
"""The way to a value: `("station", 0, "servers")`."""

_RULES = {
    "dict_type": "be a table, like {{ key = value }}",
    "list_type": "be a list in [brackets]",
    "string_type": "be a string",
    "int_type": "be an integer",
    "int_parsing": "be an integer",
    "int_from_float": "be an integer",
    "float_type": "be a number",
    "float_parsing": "be a number",
    "finite_number": "be a finite number",
    "bool_type": "be true or false",
    "bool_parsing": "be true or false",
    "literal_error": "be {expected}",
    "greater_than": "be greater than {gt:.12g}",
    "greater_than_equal": "be greater than or equal to {ge:.12g}",
    "less_than": "be less than {lt:.12g}",
    "less_than_equal": "be less than or equal to {le:.12g}",
}
"""What a value must be, for each type of pydantic's errors."""


class Table(BaseModel):
    """A table whose keys are all known and whose values are not converted."""

    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)

    shape: ClassVar[str] = "a table, like { key = value }"
    """What to write in place of a value that is no table."""

    @classmethod
    def advice(cls, key: str) -> str:
        """Return the hint for an unknown key."""
        return suggestion(key, cls.model_fields)


class DescribedTable(Table):
    """One whose keys' docstrings go into the JSON Schema. Finding them is slow, so other tables do not."""

    model_config = ConfigDict(use_attribute_docstrings=True)


def shown(value: Any) -> str:
    """Return a value as the author wrote it, near enough, and short."""
    if isinstance(value, float):
        return f"{value:.12g}"
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 60 else text[:59] + "…"


def key_of(error: ErrorDetails) -> Key:
    """Return the way to the value at fault, without the steps that pydantic adds in brackets."""
    return tuple(
        part for part in error["loc"] if part not in ("[key]", "[number]", "[list]", "[table]", "[clock]")
    )


def explain(error: ErrorDetails, schema: type[Table]) -> Problem:
    """Return one of pydantic's errors as a problem that has no place yet."""
    *parent, last = key_of(error) or ("",)
    match error["type"]:
        case "extra_forbidden":
            hint = _table_at(schema, tuple(parent)).advice(str(last))
            return Problem.of("unknown_key", f"unknown key `{last}`", value=last, hint=hint)
        case "missing":
            return Problem.of("missing", f"`{last}` is missing", value=last)
        case "model_type":
            cause = f"must be {_table_at(schema, key_of(error)).shape}"
        case "list_type" if isinstance(error["input"], dict) and not parent:
            return Problem.of("syntax", f"write [[{last}]], with two brackets, above each {last}", value=last)
        case "value_error":
            cause = str(error["ctx"]["error"])
        case "too_short":
            cause = f"must have at least {counted(error['ctx']['min_length'], 'item')}"
        case "too_long":
            cause = f"must have at most {counted(error['ctx']['max_length'], 'item')}"
        case known if known in _RULES:
            cause = "must " + _RULES[known].format(**error.get("ctx", {}))
        case _:
            cause = f"must be valid ({error['msg']})"
    name = next((part for part in reversed(key_of(error)) if isinstance(part, str)), "")
    each = "each of " if isinstance(last, int) and error["type"] in ("too_short", "too_long") else ""
    return Problem.of(
        "bad_value", f"{each}`{name}` {cause}, not {shown(error['input'])}", value=error["input"]
    )


def misspelt_keys(errors: list[ErrorDetails], schema: type[Table]) -> Iterator[Key]:
    """Yield the key that was probably meant by each unknown one."""
    for error in errors:
        if error["type"] == "extra_forbidden":
            *parent, last = key_of(error)
            if meant := nearest(str(last), _table_at(schema, tuple(parent)).model_fields):
                yield (*parent, meant)


def _table_at(schema: type[Table], key: Key) -> type[Table]:
    for part in key:
        field = schema.model_fields.get(str(part))
        pending = [field.annotation] if field else []
        while pending:
            annotation = pending.pop()
            if isinstance(annotation, type) and issubclass(annotation, Table):
                schema = annotation
                break
            pending.extend(get_args(annotation))
    return schema
