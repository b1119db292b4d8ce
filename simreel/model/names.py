"""All that a model names, gathered before its values are checked."""

from collections.abc import Iterator
from typing import NamedTuple

from simreel.model.table_validation import Key
from simreel.model.toml_document import Document
from simreel.portable.errors import suggestion
from simreel.portable.spec import Json

KINDS_OF_PLACE = ("source", "station", "exit", "resource")


class ItemType(NamedTuple):
    """The items of one source and one class."""

    source: str
    class_name: str | None


class Names:
    """In `data`, None stands for a value that is already known to be wrong."""

    def __init__(self, document: Document, data: Json) -> None:
        self._document = document
        self._data = data
        self.keys: dict[str, Key] = {}
        """Where each place and each variable is written."""
        self.tables: dict[str, Json] = {}
        for key, place in self.places(*KINDS_OF_PLACE):
            if place["name"] and self._add((*key, "name"), place["name"]):
                self.tables[place["name"]] = place
        self.variables = [
            name for name in data.get("variables") or {} if self._add(("variables", name), name)
        ]
        sources = [source for _, source in self.places("source")]
        self.item_types = [
            ItemType(source["name"], name) for source in sources for name in source.get("classes") or [None]
        ]
        self.classes = list(dict.fromkeys(each.class_name for each in self.item_types if each.class_name))
        self.attributes: dict[str, Key] = {}
        """Where each is first set."""
        for key, place in self.places("source", "station"):
            for part in ("set", "on_start", "on_end"):
                for name in place.get(part) or {}:
                    if name not in self.variables:
                        self.attributes.setdefault(name, (*key, part, name))
        tables = [data.get("source") or [None], *(data.get(kind) or [] for kind in KINDS_OF_PLACE)]
        self.are_all_known = None not in data.values() and all(
            place and place["name"] for table in tables for place in table
        )
        """While a place has no readable name, a name that seems unknown may be that one's."""

    def places(self, *kinds: str) -> Iterator[tuple[Key, Json]]:
        """Yield the key and the table of each place of these kinds that could be read."""
        for kind in kinds:
            for index, place in enumerate(self._data.get(kind) or []):
                if place:
                    yield (kind, index), place

    def _add(self, key: Key, name: str) -> bool:
        first = self.keys.setdefault(name, key[:2])
        if first != key[:2]:
            message = f"`{name}` already names the {self.kind(name)} on line {self._document.line(first)}"
            self._document.complain(key, "conflict", message, name)
        return first == key[:2]

    def kind(self, name: str) -> str | None:
        """Return what a name is the name of, such as "station" or "variable"."""
        return str(self.keys[name][0]).removesuffix("s") if name in self.keys else None

    def of_kinds(self, *kinds: str) -> list[str]:
        """Return the names of all the places of these kinds."""
        return [name for name in self.keys if self.kind(name) in kinds]

    def find(self, key: Key, name: str | None, *kinds: str, hint: str | None = None) -> str | None:
        """Return `name` if a place of one of these kinds has it, and otherwise complain.

        `hint` is for the name of another kind of place.
        """
        if name is None or self.kind(name) in kinds:
            return name
        wanted = " or ".join(kinds)
        if kind := self.kind(name):
            message = f"`{name}` is {'an' if kind == 'exit' else 'a'} {kind}"
            self._document.complain(key, "bad_value", message, name, hint or f"this must name a {wanted}")
        elif self.are_all_known:
            choices = self.of_kinds(*kinds)
            hint = suggestion(name, choices) if choices else f"add it under [[{kinds[-1]}]]"
            self._document.complain(key, "unknown_name", f"there is no {wanted} `{name}`", name, hint)
        return None
