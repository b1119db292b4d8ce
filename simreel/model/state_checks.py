"""Checks on the state that expressions read, and on the names that assignments set."""

from collections.abc import Collection
from typing import Literal

from simreel.model.expressions import Tree, readings
from simreel.model.names import Names
from simreel.model.table_validation import Key
from simreel.model.toml_document import Document
from simreel.portable.errors import nearest, suggestion

Reach = Literal["parameters", "run", "item", "batch"]
"""What an expression may read where it stands. Each takes in those before it."""

MOST_ATTRIBUTES = 100
_TRUTHS = ("not", "<", "<=", ">", ">=", "==", "!=")


class StateChecks:
    """It remembers which attributes are read, to find those that were set by mistake."""

    def __init__(self, document: Document, names: Names) -> None:
        self._complain = document.complain
        self._names = names
        self._read: set[str] = set()
        self.item_names = [*names.attributes, *names.classes, *names.of_kinds("source"), "age", "beaten"]
        """All that may follow `item.`."""

    def check(self, key: Key, tree: Tree, what: str, reach: Reach) -> bool:
        """Return whether all that a tree reads exists, and may be read there."""
        checked = [self._check_reading(key, reading, what, reach) for reading in readings(tree)]
        return all(checked)

    def _check_reading(self, key: Key, reading: list[str], what: str, reach: Reach) -> bool:
        word, name = reading[0], reading[-1]
        text = {"now": name, "variable": name, "item": f"item.{name}", "batch": f"batch.{name}"}.get(word)
        text = text or f"{word}('{name}')"
        if word in ("item", "batch"):
            self._read.add(name)
        if reach == "parameters":
            cause = f"{what} is fixed before the run, so it cannot read `{text}`"
            hint = "only distributions, `p`, `when`, `wait_until`, `order` and assignments can"
        elif word == "item" and reach == "run":
            cause, hint = f"there is no item here, so {what} cannot read `{text}`", None
        elif word == "batch" and reach != "batch":
            cause = f"there is no batch here, so {what} cannot read `{text}`"
            hint = "only a batch station's `service`, `on_start`, `on_end` and `next` can"
        elif word in ("item", "batch"):
            return self._check_item_name(key, word, name)
        else:
            return word in ("now", "variable") or self._check_place(key, word, name)
        self._complain(key, "bad_value", cause, text, hint)
        return False

    def _check_item_name(self, key: Key, word: str, name: str) -> bool:
        choices = [*self.item_names, "size"] if word == "batch" else self.item_names
        if name not in choices and self._names.are_all_known:
            hint = suggestion(name, choices)
            if name in self._names.variables:
                hint = f"`{name}` is a variable, so write it without `{word}.`"
            message = f"no attribute, class or source is named `{name}`"
            self._complain(key, "unknown_name", message, name, hint)
        return name in choices

    def _check_place(self, key: Key, function: str, name: str) -> bool:
        if function == "queue":
            hint = "items wait at stations, so name those that need it"
            return bool(self._names.find(key, name, "station", hint=hint))
        if not self._names.find(key, name, "station", "resource"):
            return False
        table = self._names.tables[name]
        if function != "busy" and table.get("units", table.get("servers", "unlimited")) == "unlimited":
            message = f"`{name}` is unlimited, so `{function}` says nothing of it"
            self._complain(key, "bad_value", message, name, "name a resource or a station with a number")
            return False
        return True

    def check_foreseeable(self, key: Key, tree: Tree) -> None:
        """Complain of a `wait_until` if the time at which it comes true cannot be worked out."""
        if not _is_piecewise_linear(tree):
            message = "`wait_until` may not multiply the clock by itself, or divide by it"
            self._complain(key, "unsupported", message, "wait_until", "write `a < b * now` for `a / now < b`")

    def check_assigned_names(self, params: Collection[str]) -> None:
        """Complain of names that would have two meanings, once every expression has been checked."""
        names = self._names
        if len(names.attributes) > MOST_ATTRIBUTES:
            message = (
                f"a model has at most {MOST_ATTRIBUTES} attributes, and this has {len(names.attributes)}"
            )
            self._complain(
                list(names.attributes.values())[MOST_ATTRIBUTES], "limit", message, len(names.attributes)
            )
            return
        for name in names.variables:
            if name in params or name == "now":
                meaning = "the clock" if name == "now" else "a parameter"
                self._complain(names.keys[name], "conflict", f"`{name}` is already {meaning}", name)
        meanings = dict.fromkeys(names.of_kinds("source"), "a source") | {
            "age": "the item's time in the system",
            "beaten": "whether a copy has lost its race",
        }
        for key, source in names.places("source"):
            for name in meanings.keys() & (source.get("classes") or {}):
                self._complain(
                    (*key, "classes", name), "conflict", f"`{name}` is already {meanings[name]}", name
                )
        meanings |= dict.fromkeys(names.classes, "a class")
        for name, key in names.attributes.items():
            if name in meanings:
                self._complain(key, "conflict", f"`{name}` is {meanings[name]}, so it cannot be set", name)
            elif name not in self._read and name in params:
                message = f"`{name}` is a parameter, which no assignment can change"
                self._complain(key, "conflict", message, name, "put it under [variables]")
            elif name not in self._read and (meant := nearest(name, names.variables)):
                message = f"`{name}` is no variable, and nothing reads `item.{name}`"
                self._complain(key, "unknown_name", message, name, f"did you mean `{meant}`?")


def _moves_with_the_clock(tree: Tree) -> bool:
    if not isinstance(tree, list) or tree[0] in (*_TRUTHS, "floor", "ceil", "//"):
        return False
    return tree in (["now"], ["item", "age"]) or any(
        map(_moves_with_the_clock, tree[2 if tree[0] == "if" else 1 :])
    )


def _is_piecewise_linear(tree: Tree) -> bool:
    if not isinstance(tree, list):
        return True
    moving = [_moves_with_the_clock(argument) for argument in tree[1:]]
    is_curved = sum(moving) > 1 if tree[0] == "*" else tree[0] in ("/", "//", "%") and any(moving[1:])
    return not is_curved and all(map(_is_piecewise_linear, tree[1:]))
