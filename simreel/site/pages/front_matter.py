"""The YAML at the top of a page."""

import yaml
from pydantic import ValidationError

from simreel.model.table_validation import Table, explain
from simreel.portable.errors import Problem


class FrontMatter(Table):
    """A page's own settings."""

    title: str | None = None
    """By default the first heading."""
    description: str | None = None
    nav: str | None = None
    """Its name in the navigation; by default the title. An empty one leaves it out."""
    order: float = 0
    """Lower comes first in the navigation, after the home page."""


def read_front_matter(text: str) -> tuple[FrontMatter, list[Problem]]:
    """Return the settings, and any problems with their lines in the page."""
    try:
        # Every value is read as text: a title of `No` or `1984` is a title.
        data = yaml.load(text, yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 2
        message = f"the front matter is not YAML: {getattr(error, 'problem', None) or 'it cannot be read'}"
        return FrontMatter(), [Problem("syntax", message, line=line, hint="quote a value that has a colon")]
    if not isinstance(data, dict):
        return FrontMatter(), [Problem("syntax", "the front matter must be lines of `key: value`", line=2)]
    numbered = list(enumerate(text.split("\n"), start=2))
    for line, written in numbered:
        if "{{" in written:
            message = "a reference cannot stand in front matter"
            return FrontMatter(), [Problem("unsupported", message, line=line, hint="put it in the heading")]
    try:
        return FrontMatter.model_validate(data, strict=False), []
    except ValidationError as failure:
        lines = {written.partition(":")[0].strip(): line for line, written in numbered}
        return FrontMatter(), [
            explain(error, FrontMatter).at_line(lines.get(str(error["loc"][0]), 2))
            for error in failure.errors()
        ]
