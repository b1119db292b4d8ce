"""Markdown with two additions: `::: figure` directives and `{{ references }}`."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from pathlib import Path

import pygments
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.anchors import anchors_plugin
from mdit_py_plugins.container import container_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from simreel.files import read_text
from simreel.portable.errors import InputError, Kind, Problem, RunError
from simreel.site.pages.front_matter import FrontMatter, read_front_matter

_ABOUT_BRACES = r"begin one with `{{`, or write `\}` for a brace"
_REFERENCE = re.compile(r"\{\{([^{}\n]*)(?:\}\})?")


@dataclass
class Directive:
    """A `::: name option=value` block."""

    name: str
    options: dict[str, str]
    line: int
    last_line: int
    start: int
    """The index of its opening token. Its caption lies between that and `end`."""
    end: int
    steps: list["Directive"] = field(default_factory=list)
    """The `step` directives that follow it."""


@contextmanager
def at_line(line: int) -> Iterator[None]:
    """Raise what goes wrong in the block as an InputError at this line, unless it knows a nearer one."""
    try:
        yield
    except (InputError, RunError) as error:
        raise InputError([problem.at_line(line) for problem in error.problems]) from None


@dataclass
class Article:
    """One Markdown file, parsed."""

    path: Path
    text: str
    tokens: list[Token]
    front: FrontMatter = field(default_factory=FrontMatter)
    directives: list[Directive] = field(default_factory=list)
    anchors: list[tuple[int, str, str]] = field(default_factory=list)
    """Its links into pages: the line, the page and the fragment."""
    linked_files: list[str] = field(default_factory=list)
    """The author's files that a single file must carry for its links."""
    problems: list[Problem] = field(default_factory=list)
    """Each has a line, and no file yet."""

    def complain(
        self, line: int, kind: Kind, message: str, value: object = None, hint: str | None = None
    ) -> None:
        """Note a problem on one of its lines."""
        self.problems.append(Problem.of(kind, message, line=line, value=value, hint=hint))

    def inline(self, *types: str) -> Iterator[tuple[int, Token]]:
        """Yield each inline token of these types, after its line."""
        start = 1
        for block in self.tokens:
            line = start = block.map[0] + 1 if block.map else start
            for child in block.children or []:
                for token in (child, *(child.children or [])):
                    if token.type in ("softbreak", "hardbreak"):
                        line += 1
                    was_bound = token.type == "text" and "anchor" in token.meta
                    if token.type in types or ("bound" in types and was_bound):
                        yield line, token


def raise_problems(articles: list[Article]) -> None:
    """Raise InputError with the problems of all these articles, if they have any."""
    problems = [
        problem.in_file(article.path, problem.line)
        for article in articles
        for problem in sorted(dict.fromkeys(article.problems), key=lambda problem: problem.line or 0)
    ]
    if problems:
        raise InputError(problems)


def _reference(state: StateInline, silent: bool) -> bool:
    found = _REFERENCE.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        token = state.push("reference", "", 0)
        token.content, token.markup = found[1].strip(), found[0]
        token.meta = {"in_link": state.linkLevel > 0}
    state.pos = found.end()
    return True


def _stray_braces(state: StateInline, silent: bool) -> bool:
    """Find the end of a reference that never began. Braces that nest, as in a formula, are only text."""
    is_one_too_many = state.src.endswith("}}}", 0, state.pos + 1)
    braces = "}" if is_one_too_many else "}}"
    if not state.src.startswith(braces, state.pos, state.posMax):
        return False
    before = re.sub(r"(`+).*?\1", "", state.src[: state.pos], flags=re.S)
    depth = 0
    for brace in re.findall("[{}]", before):
        depth = depth + 1 if brace == "{" else max(0, depth - 1)
    if depth >= len(braces) and not re.search(r"\{\s+\{[^{}]*$", before):
        return False
    if not silent:
        state.push("stray_braces", "", 0).content = braces
    state.pos += len(braces)
    return True


def _comment(state: StateInline, silent: bool) -> bool:
    """HTML is shown as text, but a comment is meant for no reader."""
    end = state.src.find("-->", state.pos, state.posMax) if state.src.startswith("<!--", state.pos) else -1
    if end >= 0:
        state.pos = end + 3
    return end >= 0


def _comment_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A comment that has lines to itself may hold blank ones."""
    if not state.src.startswith("<!--", state.bMarks[start] + state.tShift[start]):
        return False
    lines = ((n, state.src[state.bMarks[n] : state.eMarks[n]]) for n in range(start, end))
    last, text = next(((n, text) for n, text in lines if "-->" in text), (start, ""))
    if not text.rstrip().endswith("-->") or text.count("-->") > 1:
        return False
    state.line = last + 1
    return True


def _bound(_: object, tokens: list[Token], index: int, *__: object) -> str:
    token = tokens[index]
    source = ' data-source="{source}"' if token.meta["source"] else ""
    link = '<a class="bound" href="#{anchor}" title="From {summary}"' + source + ">{text}</a>"
    return Markup("{text}" if token.meta["in_link"] else link).format(text=token.content, **token.meta)


def highlight(code: str, language: str, _: str) -> str:
    """Return code as HTML. For an unknown language it returns nothing, and the parser writes plain text."""
    try:
        return str(pygments.highlight(code, get_lexer_by_name(language), HtmlFormatter(nowrap=True)))
    except ClassNotFound:
        return ""


def _label_cells(state: StateCore) -> None:
    """Give each cell its column's heading, for screens too narrow to show columns."""
    headings: list[str] = []
    column = 0
    for token, content in pairwise(state.tokens):
        if token.type == "table_open":
            headings, column = [], 0
        elif token.type == "th_open":
            headings.append("".join(word.content for word in content.children or []))
        elif token.type == "td_open":
            token.attrSet("data-label", headings[column % len(headings)])
            column += 1
        # A class, unlike the parser's inline style, passes a strict content security policy.
        if token.tag in ("th", "td") and "style" in token.attrs:
            token.attrSet("class", str(token.attrs.pop("style")).removeprefix("text-align:"))


@cache
def parser() -> MarkdownIt:
    """Return the one parser, with simreel's additions."""
    markdown = MarkdownIt("commonmark", {"html": False, "typographer": True, "highlight": highlight})
    markdown.enable(["table", "strikethrough", "smartquotes"])
    markdown.use(container_plugin, "figure", validate=lambda *_: True)
    markdown.use(front_matter_plugin).use(footnote_plugin)
    markdown.inline.ruler.before("emphasis", "comment", _comment)
    markdown.block.ruler.before("paragraph", "comment", _comment_block)
    markdown.add_render_rule("bound", _bound)
    markdown.use(anchors_plugin, max_level=3)
    markdown.inline.ruler.before("emphasis", "reference", _reference)
    markdown.inline.ruler.before("emphasis", "stray_braces", _stray_braces)
    markdown.core.ruler.push("label_cells", _label_cells)
    # A wide table scrolls by itself, and a keyboard must be able to scroll it.
    markdown.add_render_rule("table_open", lambda *_: '<div class="table" tabindex="0"><table>\n')
    markdown.add_render_rule("table_close", lambda *_: "</table></div>\n")
    return markdown


def render(tokens: list[Token]) -> str:
    """Return the HTML of some tokens."""
    for image in (token for block in tokens for token in block.children or [] if token.type == "image"):
        for word in image.children or []:
            word.type = "text" if word.type == "bound" else word.type
    html: str = parser().renderer.render(tokens, parser().options, {})
    return html


def read_article(path: Path) -> Article:
    """Return a parsed file, which holds its own problems. Raises InputError only if it cannot be read."""
    text = read_text(path)
    article = Article(path, text, parser().parse(text))
    lines = text.split("\n")
    opened: list[int] = []
    for index, token in enumerate(article.tokens):
        if token.type == "front_matter":
            article.front, article.problems = read_front_matter(token.content)
        elif token.type == "container_figure_open":
            opened.append(index)
        elif token.type == "container_figure_close":
            _add_directive(article, opened.pop(), index, lines, nested=bool(opened))
    for line, token in article.inline("reference", "stray_braces", "text"):
        if token.type == "reference" and not token.markup.endswith("}}"):
            hint = "end it with `}}` on the same line"
            article.complain(line, "syntax", "this reference is never closed", token.markup, hint)
            token.type = "text"
        elif token.type == "stray_braces":
            message = f"this `{token.content}` ends no reference"
            article.complain(line, "syntax", message, token.content, _ABOUT_BRACES)
            token.type = "text"
        elif note := re.search(r"\[\^[\w-]+\]", token.content):
            hint = f"add a line that starts `{note[0]}:`"
            article.complain(line, "missing", f"the footnote `{note[0]}` has no text", note[0], hint)
    return article


def _add_directive(article: Article, start: int, end: int, lines: list[str], nested: bool) -> None:
    token = article.tokens[start]
    first, last = token.map or (0, 0)
    line = first + 1
    if nested:
        return article.complain(
            line, "syntax", "a figure cannot stand in another", hint="close the one above with `:::`"
        )
    if last >= len(lines) or ":::" not in lines[last]:
        return article.complain(
            line, "syntax", "this figure is never closed", hint="end it with a line of `:::`"
        )
    try:
        name, *words = shlex.split(token.info) or [""]
    except ValueError:
        return article.complain(line, "syntax", "a quotation mark is never closed")
    options = {}
    for word in words:
        key, equals, value = word.partition("=")
        if not equals or key in options:
            hint = f"found `{word}`" + ("" if equals else "; a value with spaces needs quotation marks")
            return article.complain(
                line, "syntax", "write each option once, as name=value", value=word, hint=hint
            )
        options[key] = value
    directive = Directive(name, options, line, last + 1, start, end)
    above = article.directives[-1:]
    if name != "step":
        return article.directives.append(directive)
    if not above or above[0].name != "lab":
        return article.complain(line, "syntax", "a step must follow a `lab`, or another step")
    between = article.tokens[[above[0], *above[0].steps][-1].end + 1 : start]
    if between and not article.problems:
        return article.complain(
            line, "syntax", "nothing may stand between a lab and its steps", hint="move it into one"
        )
    return above[0].steps.append(directive)
