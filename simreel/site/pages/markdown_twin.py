"""A page as plain Markdown with its numbers filled in, for readers without a browser."""

import re
from collections.abc import Iterable, Sequence

from simreel.site.pages.markdown import Article, Directive
from simreel.site.pages.references import Origin


def plain(text: str) -> str:
    """Return text that Markdown will not read as markup."""
    return re.sub(r"([\\`*\[\]<>|&]|(?<!\w)_|_(?!\w))", r"\\\1", " ".join(text.split()))


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a Markdown table of plain text."""
    lines = [[*map(plain, headings)], ["---"] * len(headings), *([*map(plain, row)] for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def twin(
    article: Article, figures: Iterable[tuple[Directive, str]], origins: Iterable[Origin], root: str
) -> str:
    """Return an article's Markdown. `figures` are its directives, each with what stands in its place."""
    lines = article.text.split("\n")
    for line, token in article.inline("bound"):
        # A code span that wraps can put a reference later than the parser's count of lines.
        at = next((n for n in range(line - 1, len(lines)) if token.markup in lines[n]), line - 1)
        lines[at] = lines[at].replace(token.markup, plain(token.content), 1)
    for number, (directive, text) in enumerate(figures, start=1):
        lines[directive.line - 1] = f"\n**Figure {number}.** {text}\n"
        lines[directive.last_line - 1] = ""
        for nth, step in enumerate(directive.steps, start=1):
            lines[step.line - 1] = f"\n**Step {nth}. {plain(step.options['title'])}**\n"
            lines[step.last_line - 1] = ""
    notes = []
    for origin in origins:
        note = f"- {plain(origin.title)}: [{origin.detail}]({root}{origin.file})"
        notes.append(f"{note}, `{origin.sha256}`" if origin.sha256 else note)
    sources = ["", "## Where the numbers come from", "", *dict.fromkeys(notes)] if notes else []
    return "\n".join([*lines, *sources]).strip("\n") + "\n"
