"""Checks on how a model file asks to be shown: the names in its `[view]`, and its parameters' choices."""

import re
from collections.abc import Collection, Iterator
from fnmatch import filter as matching

from simreel.model.table_validation import Key
from simreel.model.toml_document import Document
from simreel.portable.errors import suggestion
from simreel.portable.spec import Json


def check_view(document: Document, form: Json) -> None:
    """Raise InputError if the view names what the model does not have, or a parameter's choices are wrong."""

    def names_of(*kinds: str) -> list[str]:
        return [place["name"] for kind in kinds for place in form.get(kind, ())]

    known = {
        "place": names_of("source", "station", "exit", "resource", "variables"),
        "variable": names_of("variables"),
        "station or resource": names_of("station", "resource"),
    }
    for key, what, name in _names_in(document.data.get("view", {})):
        if not _is_among(name, known[what], is_a_pattern=key[0] == "hide"):
            message = f"there is no {what} `{name}`"
            is_misshapen = what == "place" and (" " in name or not name)
            hint = 'write a route as "FROM TO"' if is_misshapen else suggestion(name, known[what])
            document.complain(("view", *key), "unknown_name", message, name, hint)
    for name, param in document.data.get("params", {}).items():
        if isinstance(param, dict) and "choices" in param:
            _check_choices(document, name, param)
    document.finish()


def _check_choices(document: Document, name: str, param: Json) -> None:
    """A word is typed in commands, where one that reads as a number must mean that number."""
    key = ("params", name, "choices")
    for word, value in param["choices"].items():
        is_its_number = re.fullmatch(r"-?\d+(\.\d+)?", word) and float(word) == value
        if not is_its_number and not re.fullmatch(r"[^\W\d_][\w.-]{0,29}", word):
            message = f"the choice `{word}` must be one word that begins with a letter, or its own value"
            document.complain(key, "bad_value", message, word)
    if param["value"] not in param["choices"].values():
        document.complain(key, "conflict", f"the `value` of `{name}` is none of its `choices`", name)


def _is_among(name: str, names: Collection[str], is_a_pattern: bool) -> bool:
    return name in names or (is_a_pattern and " " not in name and bool(matching(names, name)))


def _names_in(view: Json) -> Iterator[tuple[Key, str, str]]:
    """Yield the key of each name, what it should name, and the name."""
    for index, entry in enumerate(view.get("hide", ())):
        yield from ((("hide", index), "place", name) for name in entry.split(" ", 1))
    for ends in view.get("route_labels", ()):
        yield from ((("route_labels", ends), "place", name) for name in ends.partition(" ")[::2])
    for index, log in enumerate(view.get("log", ())):
        yield ("log", index, "variable"), "variable", log["variable"]
        for number, mark in enumerate(log.get("marks", ())):
            yield ("log", index, "marks", number), "variable", mark["below"]
        for number, row in enumerate(log.get("rows", ())):
            for part, name in row.items():
                yield (
                    ("log", index, "rows", number),
                    "station or resource" if part == "host" else "variable",
                    name,
                )
