"""From a model file to a checked model."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from simreel.model.checks import check
from simreel.model.header_form import header_form
from simreel.model.schema import ModelFile, is_number
from simreel.model.toml_document import Document
from simreel.portable.errors import InputError, suggest
from simreel.portable.spec import Json, Spec


@dataclass(frozen=True)
class Model:
    """A model that has passed every check with these parameters."""

    title: str
    labels: Mapping[str, str]
    """The display text of every place, by name."""
    params: Mapping[str, float]
    form: Json = field(repr=False)
    document: Document | None = field(repr=False, compare=False)

    def spec(self, seed: int = 0, actions: Iterable[Json] = ()) -> Spec:
        return Spec(self.form, self.params, seed, tuple(actions))

    def with_params(self, overrides: Mapping[str, float]) -> "Model":
        """The same model with some parameters changed, checked again."""
        assert self.document
        return checked_model(self.document, {**self.params, **overrides})


def load_model(path: str | os.PathLike[str], params: Mapping[str, float] | None = None) -> Model:
    """Read a model file. Raises InputError with every problem in it, each with its line."""
    if Path(path).suffix == ".py":
        raise InputError(f"{path}: this needs a model file; `simreel trace` runs a script")
    return checked_model(Document.read(Path(path)), params or {})


def checked_model(document: Document, overrides: Mapping[str, float]) -> Model:
    data = document.sound_part(ModelFile)
    params = data.get("params", {})
    if params is not None:
        for name, value in overrides.items():
            if name not in params:
                raise InputError(f"{document.name}: there is no parameter `{name}`{suggest(name, params)}")
            if not is_number(value):
                raise InputError(f"{document.name}: `{name}` must be set to a number, not {value!r}")
        params = params | {
            name: int(it) if it % 1 == 0 and abs(it) < 2**53 else float(it) for name, it in overrides.items()
        }
    check(document, data, params)
    document.finish()
    places = [*data["source"], *data.get("station", []), *data["exit"]]
    return Model(
        title=data.get("title") or Path(document.name).stem,
        labels={it["name"]: it.get("label") or default_label(it["name"]) for it in places},
        params=params,
        form=header_form(data),
        document=document,
    )


def default_label(name: str) -> str:
    return name[0].upper() + name[1:].replace("_", " ")
