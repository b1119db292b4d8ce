"""A TOML file that knows the line of each value, and gathers its problems to report them together."""

import copy
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import tomli
from pydantic import ValidationError

from simreel import _kernel
from simreel.files import read_text
from simreel.model.table_validation import Key, Table, explain, key_of, misspelt_keys
from simreel.portable.errors import InputError, Kind, Problem
from simreel.portable.spec import Json

_MOST_PROBLEMS = 200


class Document:
    """A parsed file, and the problems that have been found in it so far."""

    def __init__(self, name: str, text: str) -> None:
        """Raises InputError if the text is not TOML."""
        self.name = name
        self.text = text
        self._problems: list[Problem] = []
        self.columns: dict[tuple[str, str], list[float]] = {}
        """The times in each column of a file that it names, once they have been read."""
        try:
            self.data: Json = tomli.loads(text)
        except tomli.TOMLDecodeError as error:
            written = text.split("\n")[error.lineno - 1][:80]
            message = f"not valid TOML: {error.msg[0].lower()}{error.msg[1:]}: {written}"
            raise InputError(message, kind="syntax", file=name, line=error.lineno, value=written) from None
        except RecursionError:
            raise InputError("not valid TOML: it is nested too deeply", kind="syntax", file=name) from None
        except ValueError:
            raise InputError(
                "not valid TOML: a number has too many digits", kind="syntax", file=name
            ) from None

    @classmethod
    def read(cls, path: Path) -> "Document":
        """Return the document in a file. Raises InputError if that cannot be read, or is not TOML."""
        return cls(str(path), read_text(path))

    @cached_property
    def _lines(self) -> dict[str, int]:
        return _kernel.toml_lines(self.text)

    def line(self, key: Key) -> int:
        """Return the line of a value, or of the nearest table around it."""
        paths = ("/".join(map(str, key[:length])) for length in range(len(key), 0, -1))
        return next((self._lines[path] for path in paths if path in self._lines), 1)

    def complain(
        self, key: Key, kind: Kind, message: str, value: object = None, hint: str | None = None
    ) -> None:
        """Note a problem with the value at `key`. Raises InputError once there are too many to go on."""
        self._add(Problem.of(kind, message, file=self.name, line=self.line(key), value=value, hint=hint))

    def complain_of(self, key: Key, error: InputError) -> None:
        """Note the problems of an error as being with the value at `key`. Raises as `complain` does."""
        for problem in error.problems:
            self._add(problem.in_file(self.name, self.line(key)))

    def _add(self, problem: Problem) -> None:
        self._problems.append(problem)
        if len(self._problems) >= _MOST_PROBLEMS:
            self.finish()

    def sound_part(self, schema: type[Table]) -> Json:
        """Complain of all that does not fit `schema`, and return the data with None in those places."""
        data = copy.deepcopy(self.data)
        try:
            schema.model_validate(self.data)
        except ValidationError as failure:
            errors = failure.errors()[: 2 * _MOST_PROBLEMS]
            misspelt = set(misspelt_keys(errors, schema))
            for error in errors:
                key = key_of(error)
                # A misspelt key is one problem, and not also a missing one.
                if not (error["type"] == "missing" and key in misspelt):
                    problem = explain(error, schema)
                    self.complain(key, problem.kind, problem.message, problem.value, problem.hint)
                _blank(data, key)
        return data

    def finish(self) -> None:
        """Raise InputError with every problem found so far, in the order of the file, if there are any."""
        problems = sorted(dict.fromkeys(self._problems), key=lambda problem: problem.line or 0)
        self._problems = []
        if problems:
            raise InputError(problems)


def _blank(data: Any, key: Key) -> None:
    *parents, last = key
    with suppress(LookupError, TypeError):
        for part in parents:
            # One table may stand for a list of one, and pydantic's key has the index all the same.
            data = data if part == 0 and isinstance(data, dict) else data[part]
        data[last] = None
