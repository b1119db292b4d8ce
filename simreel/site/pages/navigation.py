"""The links to every page, which each page of a site carries."""

from collections.abc import Iterable

from markupsafe import Markup, escape


class Navigation:
    """The links are written once for each depth of folder, so that a page only copies them."""

    def __init__(self, names: Iterable[tuple[str, str]]) -> None:
        """`names` has each page's address from the site's root, and its name."""
        self._names = list(names)
        self._links: dict[str, str] = {}

    def html(self, root: str, current: str) -> Markup:
        """Return the links for the page at the address `current`, from which `root` leads to the top."""
        if root not in self._links:
            self._links[root] = "\n".join(
                f'<a href="{escape(root + url)}">{escape(name)}</a>' for url, name in self._names
            )
        opening = f'<a href="{escape(root + current)}"'
        return Markup(self._links[root].replace(opening, f'{opening} aria-current="page"', 1))
