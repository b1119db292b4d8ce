"""A page's links and images: each must lead somewhere, and what it names goes into the site."""

import html
import posixpath
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import SplitResult, quote, unquote, urlsplit

from simreel.portable.errors import Problem, suggestion
from simreel.site.config import FILE
from simreel.site.context import TIMINGS, Site
from simreel.site.output.files import MANIFEST
from simreel.site.output.privacy import linked_file
from simreel.site.pages.markdown import Article
from simreel.site.runtime import licences
from simreel.site.sources import STATIC, is_kept_back, source_files

_GENERATED = {MANIFEST, licences.FILE, TIMINGS}


def follow_links(article: Article, path: str, site: Site) -> None:
    """Add what a page links to to the site, and complain of links to nothing. `path` is the page's own."""
    for line, token in article.inline("link_open", "image"):
        attribute = "src" if token.type == "image" else "href"
        written = str(token.attrs[attribute])
        try:
            address = urlsplit(written)
        except ValueError:
            article.complain(line, "syntax", f"`{written}` is not an address", written)
            continue
        if address.netloc and token.type == "image":
            site.progress.note(f"{article.path}:{line}: readers will fetch this image from {address.netloc}")
        if address.scheme or address.netloc:
            continue
        if not address.path:
            article.anchors.append((line, path, unquote(address.fragment)))
            continue
        target = posixpath.normpath(
            posixpath.join("/", posixpath.dirname(path), unquote(address.path))
        ).lstrip("/")
        beside = article.path.parent / unquote(address.path)
        if problem := _bring(target, beside, site, from_root=address.path[0] == "/"):
            article.problems.append(problem.at_line(line))
            continue
        relative = "../" * path.count("/") + address.path[1:] if address.path[0] == "/" else address.path
        article.anchors.append((line, re.sub(r"\.md$", ".html", target), unquote(address.fragment)))
        is_page = site.source / target in site.page_files
        relative = relative.removesuffix(".md") + ".html" if is_page else relative
        address = address._replace(path=relative or "./")
        if site.single_file:
            address = _in_single_file(address, target, path)
            if token.type == "link_open" and target in site.files:
                article.linked_files.append(target)
        token.attrs[attribute] = address.geturl()


def _in_single_file(address: SplitResult, target: str, path: str) -> SplitResult:
    """Its own page is wherever the file is kept, and all else goes by its path from the site's root."""
    page = re.sub(r"\.md$", ".html", target) if address.path.endswith(".html") else target or "index.html"
    if page == path:
        return address._replace(path="", fragment=address.fragment or "top")
    return address._replace(path=quote(page))


def check_anchors(article: Article, pages: Mapping[str, str]) -> None:
    """Complain of links to a part of a page that is not there. `pages` has each page's HTML, by its path."""
    for line, path, fragment in article.anchors:
        ids = [html.unescape(found) for found in re.findall(r' id="([^"]+)"', pages.get(path, ""))]
        if path in pages and fragment not in ("", "top", *ids):
            article.complain(
                line, "unknown_name", f"{path} has no `#{fragment}`", fragment, suggestion(fragment, ids)
            )


def _bring(target: str, beside: Path, site: Site, from_root: bool) -> Problem | None:
    """Add the file at `target` to the site, or return what is wrong."""
    source = site.source
    file = source / target
    if not (file if from_root else beside).resolve().is_relative_to(source.resolve()):
        return Problem(
            "file", f"`{beside.name}` is outside the site's folder", value=beside.name, hint="move it in"
        )
    as_page = (
        file / "index.md" if file.is_dir() else file.with_suffix(".md") if file.suffix == ".html" else file
    )
    if as_page in site.page_files or target in site.files or target in _GENERATED:
        return None
    original = f"{STATIC}/{target}" if (source / STATIC / target).is_file() else target
    if (source / original).is_file() and is_kept_back(original, site.config.allow_hidden):
        hint = f'to publish it, add "{original}" to `allow_hidden` in {FILE}'
        return Problem("private", f"`{target}` is hidden", value=target, hint=hint)
    if not file.is_file():
        names = (path.relative_to(source).as_posix() for path in source_files(source))
        return Problem("file", f"there is no file `{target}`", value=target, hint=suggestion(target, names))
    site.files.add(target, linked_file(target, site))
    return None
