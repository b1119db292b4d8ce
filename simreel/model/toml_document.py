"""A TOML file that knows the line of each value, and gathers its problems to report them together."""

import copy
import json
import re
import tomllib
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from simreel import _kernel
from simreel.files import read_text
from simreel.portable.errors import InputError, suggest
from simreel.portable.spec import Json

_MOST_PROBLEMS = 200

Key = tuple[str | int, ...]
"""The way to a value: `("station", 0, "servers")`."""


class Table(BaseModel):
    """A table whose keys are all known and whose values are not converted."""

    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True, defer_build=True)

    @classmethod
    def advice(cls, key: str) -> str:
        """The end of the message about an unknown key."""
        return suggest(key, cls.model_fields)


def shown(value: Any) -> str:
    """A value as the author wrote it, near enough, and short."""
    if isinstance(value, float):
        return f"{value:.12g}"
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 60 else text[:59] + "…"


def _key(error: ErrorDetails) -> Key:
    """pydantic's own steps on the way to a value are in brackets."""
    return tuple(part for part in error["loc"] if part not in ("[key]", "[count]", "[shifts]"))


def explain(error: ErrorDetails, schema: type[Table]) -> str:
    """One of pydantic's errors, in the author's terms."""
    *parent, last = _key(error) or ("",)
    match error["type"]:
        case "extra_forbidden":
            return f"unknown key `{last}`{_table_at(schema, tuple(parent)).advice(str(last))}"
        case "missing":
            return f"`{last}` is missing"
        case "model_type" if last in ("every", "service", "patience"):
            cause = "must be a table that names a distribution, like { fixed = 5 } or { exponential = 5 }"
        case "model_type" | "dict_type":
            cause = "must be a table, like { key = value }"
        case "list_type" if isinstance(error["input"], dict) and not parent:
            return f"write [[{last}]], with two brackets, above each {last}"
        case "list_type":
            cause = "must be a list in [brackets]"
        case "value_error":
            cause = str(error["ctx"]["error"])
        case _:
            cause = re.sub(r"^\w+ should", "must", error["msg"]).replace(" after validation", "")
            cause = (
                re.sub(r", not \d+$", "", cause).replace("a valid", "a").replace("a integer", "an integer")
            )
    name = next((part for part in reversed(_key(error)) if isinstance(part, str)), "")
    return f"`{name}` {cause}, not {shown(error['input'])}"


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


class Document:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self._problems: list[tuple[int, str]] = []
        try:
            self.data: Json = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(self._syntax_error(error)) from None

    @classmethod
    def read(cls, path: Path) -> "Document":
        return cls(str(path), read_text(path))

    def _syntax_error(self, error: Exception) -> str:
        if isinstance(error, RecursionError):
            return f"{self.name}: not valid TOML: it is nested too deeply"
        cause, _, place = str(error).partition(" (at ")
        lines = self.text.split("\n")
        found = re.match(r"line (\d+)", place)
        line = int(found[1]) if found else len(lines)
        return f"{self.name}:{line}: not valid TOML: {cause[0].lower()}{cause[1:]}: {lines[line - 1][:80]}"

    @cached_property
    def _lines(self) -> dict[str, int]:
        return _kernel.toml_lines(self.text)

    def line(self, key: Key) -> int:
        """The line of a value, or of the nearest table around it."""
        paths = ("/".join(map(str, key[:length])) for length in range(len(key), 0, -1))
        return next((self._lines[path] for path in paths if path in self._lines), 1)

    def complain(self, key: Key, message: str) -> None:
        self._problems.append((self.line(key), message))
        if len(self._problems) >= _MOST_PROBLEMS:
            self.finish()

    def sound_part(self, schema: type[Table]) -> Json:
        """Complain of all that does not fit `schema`, and return the data with None in those places."""
        data = copy.deepcopy(self.data)
        try:
            schema.model_validate(self.data)
        except ValidationError as failure:
            errors = failure.errors()[: 2 * _MOST_PROBLEMS]
            messages = [(_key(error), explain(error, schema)) for error in errors]
            for error, (key, message) in zip(errors, messages, strict=True):
                # A misspelt key is one problem, not also a missing one.
                meant = f"did you mean `{key[-1]}`?"
                if error["type"] != "missing" or not any(
                    other[:-1] == key[:-1] and text.endswith(meant) for other, text in messages
                ):
                    self.complain(key, message)
                _blank(data, key)
        return data

    def finish(self) -> None:
        """Raise every problem found so far, in the order of the file."""
        problems, self._problems = sorted(dict.fromkeys(self._problems), key=lambda it: it[0]), []
        if problems:
            raise InputError("\n".join(f"{self.name}:{line}: {message}" for line, message in problems))


def _blank(data: Any, key: Key) -> None:
    *parents, last = key
    with suppress(LookupError, TypeError):
        for part in parents:
            data = data[part]
        data[last] = None
