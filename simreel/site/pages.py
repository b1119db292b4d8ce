"""One article into one HTML page."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import jinja2
from markdown_it.token import Token
from markupsafe import Markup

import simreel
from simreel.portable import wording
from simreel.portable.errors import InputError, suggest
from simreel.portable.spec import Json
from simreel.site import references
from simreel.site.context import TIMINGS, Site, layouts
from simreel.site.figures import read_figure
from simreel.site.figures.base import Figure
from simreel.site.markdown import Article, Directive, render
from simreel.site.results import Results


def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for function in (
        wording.counted,
        wording.decimal,
        wording.per,
        wording.percent,
        wording.rounded,
        wording.size,
    ):
        environment.filters[function.__name__] = function
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment


class Page:
    """Problems go to the article, so that those of all pages are reported together."""

    def __init__(self, article: Article, models: Collection[str]) -> None:
        self.article = article
        self.path = "index.html"
        self.root = ""
        self.figures: list[tuple[Directive, Figure]] = []
        self.origins: dict[references.Origin, None] = {}
        for directive in article.directives:
            with self._at(directive.line):
                self.figures.append((directive, read_figure(directive, models)))
        self.models = dict.fromkeys(figure.model for _, figure in self.figures)
        for line, token in article.references():
            if (name := references.model_of(token.content)) in models:
                self.models[name] = None
            else:
                article.complain(line, f"there is no model `{name}`{suggest(name, models)}")

    @contextmanager
    def _at(self, line: int) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.article.complain(line, str(error))

    @property
    def title(self) -> str:
        tokens = self.article.tokens
        headings = (tokens[index + 1] for index, token in enumerate(tokens) if token.tag == "h1")
        words = next(headings, Token("inline", "", 0)).children or []
        return "".join(word.meta.get("text", word.content) for word in words) or self.article.path.stem

    def html(self, site: Site, environment: jinja2.Environment) -> str:
        self._bind_references(site)
        body = self._body(site, environment)
        return environment.get_template("page.html").render(
            page=self,
            body=Markup(body),
            config=site.config,
            assets={name: self.root + file.url for name, file in site.assets.items()},
            data=self._data(site) if self.figures else None,
            version=simreel.__version__,
        )

    def _bind_references(self, site: Site) -> None:
        for line, token in self.article.references():
            with self._at(line):
                text, origin = references.resolve(
                    token.content, site.results[references.model_of(token.content)]
                )
                self.origins[origin] = None
                link = Markup('<a class="bound" href="#{}" title="From {}">{}</a>')
                token.type, token.content = "html_inline", link.format(origin.anchor, origin.detail, text)
                token.meta["text"] = text

    def _body(self, site: Site, environment: jinja2.Environment) -> str:
        tokens, done, pieces = self.article.tokens, 0, []
        counts: Counter[str] = Counter()
        for number, (directive, figure) in enumerate(self.figures, start=1):
            pieces.append(render(tokens[done : directive.start]))
            done = directive.end + 1
            counts[directive.name] += 1
            nth = counts[directive.name]
            name = directive.name if nth == 1 else f"{directive.name}{nth}"
            prefix = "" if name == "replayer" else f"{name}."
            with self._at(directive.line):
                results = site.results[figure.model]
                drawing = figure.draw(results, site)
                pieces.append(
                    environment.get_template(f"figures/{directive.name}.html").render(
                        drawing.still,
                        figure={"kind": directive.name, "id": f"figure-{name}", "number": number},
                        options={"model": figure.model, "prefix": prefix} | drawing.live,
                        caption=Markup(render(tokens[directive.start + 1 : directive.end])),
                        results=results,
                        labels=results.model.labels,
                        root=self.root,
                    )
                )
        return "".join([*pieces, render(tokens[done:])])

    def _data(self, site: Site) -> Json:
        """`SiteData` in web/site.ts."""
        drawn = dict.fromkeys(figure.model for _, figure in self.figures)
        return {
            "assets": {name: self.root + it.url for name, it in site.assets.items() if "woff" not in name},
            "timings": self.root + TIMINGS,
            "models": {name: self._model_data(site.results[name], site) for name in drawn},
            "python": site.python.for_page(self.root),
        }

    def _model_data(self, results: Results, site: Site) -> Json:
        def reference(engine: str, seed: int) -> Json:
            file = site.files[references.log_file(results.name, engine, seed)]
            return {"url": self.root + file.url, "sha256": file.sha256}

        engines = {
            name: {
                "id": it.engine.id,
                "label": it.engine.label,
                "runner": it.engine.in_browser,
                "references": {seed: reference(name, seed) for seed in it.logs},
            }
            for name, it in results.paths.items()
        }
        return {
            "header": results.model.spec(results.seed).header(),
            "labels": results.model.labels,
            "layouts": layouts(results.model),
            "engines": engines,
            "band": {"low": results.band.low, "high": results.band.high},
        }
