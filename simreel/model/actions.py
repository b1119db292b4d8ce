"""Checking actions against a model. What they do is in docs/actions.md."""

import json
import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

from simreel._kernel import KernelError
from simreel.files import read_text
from simreel.model.header_form import parameters_in
from simreel.model.loading import Model
from simreel.model.program import moves_of, program_json, program_of, route_lists
from simreel.model.schema_values import is_number
from simreel.model.table_validation import shown
from simreel.portable.errors import InputError, RunError, list_choices, no_such
from simreel.portable.spec import Json, plain_number
from simreel.portable.wording import exact

ARGUMENTS = {
    "crash": ("STATION",),
    "restore": ("STATION",),
    "set_servers": ("STATION", "SERVERS"),
    "set_param": ("PARAMETER", "VALUE"),
    "publish": ("SOURCE", "ITEMS"),
    "bind": ("FROM", "TO"),
    "unbind": ("FROM", "TO", "EXIT"),
}
MOST_ACTIONS = 1000
_COUNTS = {"SERVERS": (0, 1_000_000), "ITEMS": (1, 10_000)}
_FIXED_KEYS = (
    *("horizon", "priority", "rates", "queue_limit", "shifts", "cycle", "at", "initial", "first"),
    *("until", "limit", "needs", "seize", "release", "batch", "variables"),
)
_EXAMPLE = '{"at": 60, "action": "crash", "args": ["desk"]}'


def tick(horizon: float) -> Decimal:
    """Return the step in which a page's clock moves, as `Clock.tick` in web/timeline/clock.ts does."""
    return Decimal(10) ** max(-6, math.floor(math.log10(horizon)) - 6)


def read_actions(path: Path, model: Model) -> tuple[Json, ...]:
    """Return the actions in a JSON file, in order of time. Raises InputError."""
    try:
        written = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        message = f"not valid JSON: {error.msg.lower()}"
        raise InputError(message, kind="syntax", file=path, line=error.lineno) from None
    except (ValueError, RecursionError):
        message = "not a list of actions: it is nested too deeply, or too large"
        raise InputError(message, kind="syntax", file=path) from None
    try:
        return _in_order(written, model)
    except InputError as error:
        raise error.in_file(path) from None


def checked_actions(written: Any, model: Model) -> tuple[Json, ...]:
    """Return a list of actions in order of time.

    Raises InputError, naming the first that is wrong, or RunError if there are too many for the model's size.
    """
    try:
        return _in_order(written, model)
    except InputError as error:
        raise error.inside("actions") from None


def _in_order(written: Any, model: Model) -> tuple[Json, ...]:
    """Actions of one instant keep the order in which they were written."""
    if not isinstance(written, list | tuple):
        raise InputError(f"write a list of actions, like [{_EXAMPLE}]", kind="syntax")
    if len(written) > MOST_ACTIONS:
        message = f"a run takes at most {MOST_ACTIONS:,} actions, and this has {len(written):,}"
        raise InputError(message, kind="limit", value=len(written))
    checked = ActionList(model)
    for index, action in enumerate(written):
        with _naming_action(index):
            if not isinstance(action, dict) or set(action) != {"at", "action", "args"}:
                message = f"write exactly the keys `at`, `action` and `args`, like {_EXAMPLE}"
                raise InputError(message, kind="syntax")
            checked.check_time(action["at"])
    # Checking each action in turn takes long on such a model.
    _check_size(model, sum(action["action"] == "set_param" for action in written))
    for index in sorted(range(len(written)), key=lambda index: written[index]["at"]):
        with _naming_action(index):
            checked.add(written[index]["at"], written[index]["action"], written[index]["args"])
    return tuple(checked.actions)


def _check_size(model: Model, changes: int) -> None:
    """Raise RunError, as the run would, if the model is too large for so many `set_param`."""
    if changes < 2 or not model.params:
        return
    unchanged = {"action": "set_param", "args": [*next(iter(model.params.items()))], "at": 0}
    try:
        program_json(model.spec(0, [unchanged] * changes))
    except KernelError as error:
        if error.problems[0].kind == "limit":
            raise RunError(error.problems) from None


@contextmanager
def _naming_action(index: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise error.inside(f"action {index + 1}") from None


def parse_actions(text: str) -> Iterator[tuple[str, list[str | float]]]:
    """Yield the name and the arguments of each action in `crash desk; set_servers till 2`.

    Raises InputError.
    """

    def argument(word: str) -> str | float:
        try:
            return word if word[0].isalpha() else float(word)
        except ValueError:
            return word

    if "," in text:
        message = f"put `;` between actions and spaces between their words, with no commas: `{text}`"
        raise InputError(message, kind="syntax", value=text)
    for name, *words in filter(None, map(str.split, text.split(";"))):
        yield name, [argument(word) for word in words]


class ActionList:
    """Actions so far, each checked against the model as those before it left it."""

    def __init__(self, model: Model) -> None:
        self._model = model
        program = program_of(model.spec())
        self.horizon = program.horizon
        self.servers = {resource.name: resource.units for resource in program.resources}
        """Each station's servers and each resource's units at the start, or None when they are unlimited."""
        self.sources = [source.name for source in program.sources]
        self._exits = [place["name"] for place in model.form.get("exit", [])]
        self._destinations: dict[str, list[str]] = {}
        for routes in route_lists(program):
            ends = [program.places[move.place] for move in moves_of(routes)]
            self._destinations.setdefault(program.places[routes.origin], []).extend(ends)
        self._has_failures = any(step.repair for step in program.steps)
        self._compiled: set[tuple[str, ...]] = set()
        self.actions: list[Json] = []

    def check_time(self, at: Any) -> None:
        """Raise InputError unless an action can be taken at this time."""
        if not is_number(at):
            rule = f"be a number, not {shown(at)}"
        elif not 0 <= at < self.horizon:
            rule = f"be from 0 to below the horizon of {exact(self.horizon)}, not {shown(at)}"
        elif float(f"{at:.6f}") != at:
            rule = f"have at most six decimals, not {at!r}"
        else:
            return
        raise InputError(f"`at` must {rule}", kind="bad_value", value=at)

    def add(self, at: float, name: Any, args: Any) -> None:
        """Add an action to `actions`. Raises InputError if the model does not allow it."""
        self.check_time(at)
        kinds = ARGUMENTS[_one_of(name, ARGUMENTS, "action")]
        if not isinstance(args, list | tuple) or len(args) != len(kinds):
            raise InputError(
                f"`{name}` takes {' '.join(kinds)}, not {shown(args)}", kind="bad_value", value=args
            )
        for kind, value in zip(kinds, args, strict=True):
            self._check_argument(kind, value, args[0])
        if name == "set_param":
            args = [args[0], self._chosen(*args)]
            self._model = self._model.with_params({args[0]: args[1]})
        plain_args = [value if isinstance(value, str) else plain_number(value) for value in args]
        action = {"action": name, "args": plain_args, "at": plain_number(at)}
        self._check_compiles(action)
        self.actions.append(action)

    def _chosen(self, param: str, value: Any) -> Any:
        """Return the value that is meant. A parameter that has choices takes only those, or their words."""
        choices = self._model.presentation.param_choices(param)
        if not choices or value in choices.values():
            return value
        if isinstance(value, str) and value in choices:
            return choices[value]
        message = f"`{param}` has no choice {shown(value)}"
        raise InputError(message, kind="bad_value", value=value, hint=list_choices(choices))

    def _check_argument(self, kind: str, value: Any, first: Any) -> None:
        if kind in _COUNTS:
            least, most = _COUNTS[kind]
            if not (is_number(value) and value % 1 == 0 and least <= value <= most):
                message = f"{kind} must be a whole number from {least} to {most:,}, not {shown(value)}"
                raise InputError(message, kind="bad_value", value=value)
        elif kind == "STATION":
            has_resources = "resource" in self._model.form
            name = _one_of(value, self.servers, "station or resource" if has_resources else "station")
            if self.servers[name] is None:
                message = f"`{value}` is unlimited, so it has no servers to change"
                hint = "give it a number, or name a resource" if has_resources else "give it a number"
                raise InputError(message, kind="unsupported", value=value, hint=hint)
        elif kind == "PARAMETER":
            _one_of(value, self._model.params, "parameter")
            if key := next(_fixed_uses(self._model.form, value), None):
                message = f"`{value}` cannot change during a run, because `{key}` uses it"
                raise InputError(message, kind="unsupported", value=value)
        elif kind == "SOURCE":
            _one_of(value, self.sources, "source")
        elif kind == "FROM":
            _one_of(value, self._destinations, "source or station")
        elif kind == "TO":
            _one_of(value, self._destinations[first], f"route from `{first}` to")
        elif kind == "EXIT":
            _one_of(value, self._exits, "exit")

    def _check_compiles(self, action: Json) -> None:
        """A route may have the name that this action's event needs.

        Only a pool that fails limits its numbers.
        """
        names = (action["action"], *(value for value in action["args"] if isinstance(value, str)))
        if names in self._compiled and not self._has_failures:
            return
        try:
            program_json(self._model.spec(0, [action]))
        except KernelError as error:
            [problem] = error.problems
            hint = "rename the route's event" if problem.kind == "event_clash" else None
            raise InputError(problem.message, kind=problem.kind, value=problem.value, hint=hint) from None
        self._compiled.add(names)


def _one_of(value: Any, choices: Collection[str], what: str) -> str:
    if not isinstance(value, str):
        raise InputError(
            f"{shown(value)} is not a name", kind="bad_value", value=value, hint=list_choices(choices)
        )
    if value not in choices:
        raise no_such(what, value, choices)
    return value


def _fixed_uses(form: Any, param: str) -> Iterator[str]:
    """Yield the keys that use a parameter, among those that shape a whole run."""
    for entry in form if isinstance(form, list) else ():
        yield from _fixed_uses(entry, param)
    for key, inner in form.items() if isinstance(form, dict) else ():
        if key in ("by_source", "by_class"):
            yield from _fixed_uses(list(inner.values()), param)
        elif key not in _FIXED_KEYS:
            yield from _fixed_uses(inner, param)
        elif param in parameters_in(inner):
            yield key
