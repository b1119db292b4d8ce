"""Checks on the names in a model file's `[view]`."""

from collections.abc import Collection, Iterator
from fnmatch import filter as matching

from simreel.model.table_validation import Key
from simreel.model.toml_document import Document
from simreel.portable.errors import suggestion
from simreel.portable.spec import Json


def check_view(document: Document, form: Json) -> None:
    """Raise InputError if the view names a place or a variable that the model does not have."""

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
            document.complain(("view", *key), "unknown_name", message, name, suggestion(name, known[what]))
    document.finish()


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
