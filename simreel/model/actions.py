"""Checking actions against a model. What they do is in docs/actions.md."""

import json
import math
from collections.abc import Collection, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from simreel.files import read_text
from simreel.model.loading import Model
from simreel.model.schema import is_number
from simreel.model.toml_document import shown
from simreel.portable.errors import InputError, suggest
from simreel.portable.plan import Plan
from simreel.portable.spec import Json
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
_FIXED_KEYS = ("horizon", "priority", "rates", "queue_limit", "shifts", "cycle")
_EXAMPLE = '{"at": 60, "action": "crash", "args": ["desk"]}'


def tick(horizon: float) -> Decimal:
    """The step in which a page's clock moves: `Clock.tick` in web/timeline/clock.ts."""
    return Decimal(10) ** max(-6, math.floor(math.log10(horizon)) - 6)


def read_actions(path: Path, model: Model) -> tuple[Json, ...]:
    try:
        written = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not valid JSON: {error.msg.lower()}") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path}: not a list of actions: it is nested too deeply, or too large") from None
    return checked_actions(written, model, str(path))


def checked_actions(written: Any, model: Model, name: str = "actions") -> tuple[Json, ...]:
    """Actions in order of time. Those of one instant keep the order in which they were written."""
    if not isinstance(written, list | tuple):
        raise InputError(f"{name}: write a list of actions, like [{_EXAMPLE}]")
    if len(written) > MOST_ACTIONS:
        raise InputError(
            f"{name}: a run takes at most {MOST_ACTIONS:,} actions, and this has {len(written):,}"
        )
    script, numbered = Script(model), list(enumerate(written, start=1))
    number = 0
    try:
        for number, action in numbered:  # noqa: B007 (the number is for the error)
            if not isinstance(action, dict) or set(action) != {"at", "action", "args"}:
                raise InputError(f"write exactly the keys `at`, `action` and `args`, like {_EXAMPLE}")
            script.check_time(action["at"])
        for number, action in sorted(numbered, key=lambda it: it[1]["at"]):  # noqa: B007
            script.add(action["at"], action["action"], action["args"])
    except InputError as error:
        raise InputError(f"{name}: action {number}: {error}") from None
    return tuple(script.actions)


def parse_actions(text: str) -> Iterator[tuple[str, list[str | float]]]:
    """As an article writes them: `crash desk; set_servers till 2`."""

    def argument(word: str) -> str | float:
        try:
            return word if word[0].isalpha() else float(word)
        except ValueError:
            return word

    if "," in text:
        raise InputError(f"put `;` between actions and spaces between their words, with no commas: `{text}`")
    for name, *words in filter(None, map(str.split, text.split(";"))):
        yield name, [*map(argument, words)]


class Script:
    """Actions so far, each checked against the model as those before it left it."""

    def __init__(self, model: Model) -> None:
        self._model, self.plan = model, Plan(model.spec())
        self.actions: list[Json] = []

    def check_time(self, at: Any) -> None:
        if not is_number(at):
            raise InputError(f"`at` must be a number, not {shown(at)}")
        if not 0 <= at < self.plan.horizon:
            limit = exact(self.plan.horizon)
            raise InputError(f"`at` must be from 0 to below the horizon of {limit}, not {shown(at)}")
        if float(f"{at:.6f}") != at:
            raise InputError(f"`at` must have at most six decimals, not {at!r}")

    def add(self, at: float, name: Any, args: Any) -> None:
        self.check_time(at)
        kinds = ARGUMENTS[_one_of(name, ARGUMENTS, "action")]
        if not isinstance(args, list | tuple) or len(args) != len(kinds):
            raise InputError(f"`{name}` takes {' '.join(kinds)}, not {shown(args)}")
        for kind, value in zip(kinds, args, strict=True):
            self._check(kind, value, args[0])
        if name == "set_param":
            self._model = self._model.with_params({args[0]: args[1]})
        self._check_events(name, args)
        plain = [it if isinstance(it, str) else _plain(it) for it in args]
        self.actions.append({"action": name, "args": plain, "at": _plain(at)})

    def _check(self, kind: str, value: Any, first: Any) -> None:
        plan = self.plan
        if kind in _COUNTS:
            least, most = _COUNTS[kind]
            if not (is_number(value) and value % 1 == 0 and least <= value <= most):
                raise InputError(
                    f"{kind} must be a whole number from {least} to {most:,}, not {shown(value)}"
                )
        elif kind == "STATION" and plan.stations[_one_of(value, plan.stations, "station")].servers is None:
            raise InputError(f"`{value}` is unlimited, so it has no servers to change; give it a number")
        elif kind == "PARAMETER":
            _one_of(value, self._model.params, "parameter")
            if key := next(_fixed_uses(self._model.form, value), None):
                raise InputError(f"`{value}` cannot change during a run, because `{key}` uses it")
        elif kind == "SOURCE":
            _one_of(value, [source.name for source in plan.sources], "source")
        elif kind == "FROM":
            _one_of(value, plan.destinations(), "source or station")
        elif kind == "TO":
            _one_of(value, plan.destinations()[first], f"route from `{first}` to")
        elif kind == "EXIT":
            _one_of(value, plan.exits, "exit")

    def _check_events(self, name: str, args: Any) -> None:
        """A model may have given a route the name that this action's event needs."""
        needed = [f"{args[0]}_unbound_to_{args[2]}"] if name == "unbind" else []
        needed += [f"{args[0]}_interrupted"] * (name == "crash")
        needed += [f"{args[0]}_servers"] * (ARGUMENTS[name][0] == "STATION")
        for event in {route.event for route in self.plan.routes()}.intersection(needed):
            raise InputError(f"`{name}` emits `{event}`, which is already a route's event; rename that")


def _plain(number: float) -> float:
    return int(number) if number % 1 == 0 and abs(number) < 2**53 else float(number)


def _one_of(value: Any, choices: Collection[str], what: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{shown(value)} is not a name{suggest('', choices)}")
    if value not in choices:
        raise InputError(f"there is no {what} `{value}`{suggest(value, choices)}")
    return value


def _fixed_uses(form: Any, param: str, within: str | None = None) -> Iterator[str]:
    """The keys that use a parameter, among those that shape a whole run."""
    if isinstance(form, dict):
        for key, inner in form.items():
            yield from _fixed_uses(inner, param, within or (key if key in _FIXED_KEYS else None))
    elif isinstance(form, list):
        for inner in form:
            yield from _fixed_uses(inner, param, within)
    elif within and form == param:
        yield within
