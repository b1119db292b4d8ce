"""The YAML at the top of a page."""

import yaml
from pydantic import ValidationError

from simreel.model.toml_document import Table, explain


class FrontMatter(Table):
    title: str | None = None
    """By default the first heading."""
    description: str | None = None
    nav: str | None = None
    """Its name in the navigation; by default the title. An empty one leaves it out."""
    order: float = 0
    """Lower comes first in the navigation, after the home page."""


def read_front_matter(text: str) -> tuple[FrontMatter, list[tuple[int, str]]]:
    """The settings, and any problems with their lines in the page."""
    try:
        # Every value is read as text: a title of `No` or `1984` is a title.
        data = yaml.load(text, yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 2
        cause = getattr(error, "problem", None) or "it cannot be read"
        return FrontMatter(), [
            (line, f"the front matter is not YAML: {cause}; quote a value that has a colon")
        ]
    if not isinstance(data, dict):
        return FrontMatter(), [(2, "the front matter must be lines of `key: value`")]
    for number, written in enumerate(text.split("\n"), start=2):
        if "{{" in written:
            return FrontMatter(), [
                (number, "a reference cannot stand in front matter; put it in the heading")
            ]
    try:
        return FrontMatter.model_validate(data, strict=False), []
    except ValidationError as failure:
        keys = [line.partition(":")[0].strip() for line in text.split("\n")]
        lines = {key: number for number, key in enumerate(keys, start=2)}
        errors = failure.errors()
        return FrontMatter(), [(lines.get(str(it["loc"][0]), 2), explain(it, FrontMatter)) for it in errors]
