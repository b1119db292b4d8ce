"""Jinja, with a site's own templates ahead of ours."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket

from simreel.cache import Cache
from simreel.portable import wording
from simreel.portable.errors import InputError, Problem
from simreel.site.runtime.python_bundles import stated_size

_OURS = Path(__file__).parent.parent / "templates"
_FILTERS = (
    wording.counted,
    wording.decimal,
    wording.per,
    wording.percent,
    wording.rate,
    wording.rounded,
    wording.size,
    wording.listed,
    stated_size,
)


class _Compiled(jinja2.BytecodeCache):
    """Compiling the templates would be a fifth of a rebuild. Jinja itself checks that an entry is current."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def load_bytecode(self, bucket: Bucket) -> None:
        for stored in self._cache.get(["template", jinja2.__version__, bucket.key]) or ():
            bucket.bytecode_from_string(stored)

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._cache.put(["template", jinja2.__version__, bucket.key], [bucket.bytecode_to_string()])


def templates(overrides: Path | None = None, cache: Cache | None = None) -> jinja2.Environment:
    """Return the templates. An override can extend the one that it replaces, as `simreel/NAME`."""
    ours = jinja2.FileSystemLoader(_OURS)
    theirs = jinja2.FileSystemLoader([overrides] if overrides else [], encoding="utf-8-sig")
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([theirs, ours, jinja2.PrefixLoader({"simreel": ours})]),
        bytecode_cache=_Compiled(cache) if cache else None,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {function.__name__: function for function in _FILTERS}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment


@contextmanager
def authors_errors(overrides: Path) -> Iterator[None]:
    """Raise a failure inside one of the author's templates as an InputError at its line."""
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [
            frame for frame in frames if Path(frame.filename).resolve().is_relative_to(overrides.resolve())
        ]
        if isinstance(error, UnicodeDecodeError):
            raise InputError("a template is not UTF-8 text", kind="syntax", file=overrides) from None
        if not theirs:
            raise
        raise InputError([_problem_of(error).in_file(theirs[-1].filename, theirs[-1].lineno)]) from None


def _problem_of(error: Exception) -> Problem:
    if isinstance(error, RecursionError):
        return Problem(
            "conflict", "it extends itself", hint="to build on simreel's, extend `simreel/` and its name"
        )
    if isinstance(error, jinja2.TemplateNotFound):
        return Problem.of("unknown_name", f"there is no template `{error.name}`", value=error.name)
    if isinstance(error, jinja2.TemplateSyntaxError):
        return Problem("syntax", error.message or "it cannot be read")
    return Problem("failed", str(error))
