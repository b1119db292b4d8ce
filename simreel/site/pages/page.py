"""One article into an HTML page and its Markdown twin."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from markdown_it.token import Token
from markupsafe import Markup

import simreel
from simreel.portable.errors import InputError, suggestion
from simreel.portable.spec import Json
from simreel.portable.wording import listed
from simreel.site.context import TIMINGS, Site
from simreel.site.figures import read_figure, read_options
from simreel.site.figures.base import Figure, Quotable
from simreel.site.figures.lab import Lab
from simreel.site.figures.lab_story import Step, StepOptions
from simreel.site.output import single_file
from simreel.site.pages import references
from simreel.site.pages.links import follow_links
from simreel.site.pages.markdown import Directive, read_article, render
from simreel.site.pages.markdown_twin import twin
from simreel.site.pages.navigation import Navigation
from simreel.site.pages.page_data import page_data
from simreel.site.pages.page_types import FigureOptions, SiteData
from simreel.site.runtime import licences
from simreel.site.scenery import definitions
from simreel.site.sources import STYLE

_NOT_IN_ONE_FILE = {"assets/pyodide-worker.js", "assets/page.js", "assets/figures.js", "assets/freshness.js"}


class Page:
    """One article. Its problems go to the article, so that those of all pages are reported together."""

    def __init__(self, source: Path, file: Path, models: Mapping[str, Path], stands_alone: bool) -> None:
        self.article = article = read_article(file)
        self.path = file.relative_to(source).with_suffix(".html").as_posix()
        self.twin_path = file.relative_to(source).as_posix()
        self.url = quote(self.path)
        self.stands_alone = stands_alone
        # A single file finds all that it carries by paths from the site's root.
        self.root = "" if stands_alone else "../" * self.path.count("/")
        self.figure_editions: dict[str, str] = {}
        """By the prefix of its keys in the address, a hash of what the author asked of each figure."""
        self.figures: list[tuple[Directive, Figure]] = []
        self.origins: dict[references.Origin, None] = {}
        self.origin_figures: dict[str, tuple[str, int]] = {}
        """By an origin's anchor, the id and the number of the figure that shows it."""
        self._figure_texts: list[tuple[Directive, str]] = []
        self._options: Json = {}
        self.body = Markup()
        model = None
        for directive in article.directives:
            # A figure with a mistake still passes its model on, and keeps its name, so that one error is one.
            model = named if (named := directive.options.get("model")) in models else model
            with self._at(directive.line):
                self.figures.append((directive, read_figure(directive, models, model)))
                model = self.figures[-1][1].model
                self._add_steps(*self.figures[-1])
        self.models = dict.fromkeys(
            name for _, figure in self.figures for name in (figure.model, *figure.other_models)
        )
        self.named: dict[str, Quotable] = {}
        """The figures whose results the prose can quote."""
        for directive, figure in self.figures:
            if not (isinstance(figure, Quotable) and figure.name):
                continue
            if figure.name in models or self.named.setdefault(figure.name, figure) is not figure:
                article.complain(
                    directive.line,
                    "conflict",
                    f"`{figure.name}` already names a model or a figure",
                    figure.name,
                )
        self.named_engines = {
            (figure.model, figure.named_engine) for _, figure in self.figures if figure.named_engine
        }
        """Each model with an engine that a figure or a reference asks for."""
        read = {directive.line for directive, _ in self.figures}
        mistaken = {each.options.get("name") for each in article.directives if each.line not in read}
        for line, token in article.inline("reference"):
            name = references.model_of(token.content)
            if name in models:
                self.models[name] = None
                self.named_engines.add((name, references.group_of(token.content)))
            elif name not in self.named and name not in mistaken:
                hint = suggestion(name, [*models, *self.named])
                article.complain(line, "unknown_name", f"there is no model `{name}`", name, hint)

    def _add_steps(self, directive: Directive, figure: Figure) -> None:
        for step in directive.steps:
            assert isinstance(figure, Lab)
            with self._at(step.line):
                body = self.article.tokens[step.start + 1 : step.end]
                figure.add_step(Step(read_options(StepOptions, step.options), step.line, body))

    @contextmanager
    def _at(self, line: int) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.article.problems += [problem.at_line(line) for problem in error.problems]

    @property
    def title(self) -> str:
        """From its front matter, or else its first heading or its file's name."""
        tokens = self.article.tokens
        headings = (tokens[index + 1] for index, token in enumerate(tokens) if token.tag == "h1")
        words = next(headings, Token("inline", "", 0)).children or []
        return self.article.front.title or "".join(word.content for word in words) or self.article.path.stem

    @property
    def nav(self) -> str:
        """Its name in the navigation. An empty one leaves it out."""
        return self.title if self.article.front.nav is None else self.article.front.nav

    def draw(self, site: Site) -> None:
        """Fill in the references and the figures."""
        for line, token in self.article.inline("reference"):
            with self._at(line):
                self._bind(token, site)
        follow_links(self.article, self.path, site)
        tokens = self.article.tokens
        done = 0
        pieces = []
        for number, (directive, figure) in enumerate(self.figures, start=1):
            pieces.append(render(tokens[done : directive.start]))
            done = [directive, *directive.steps][-1].end + 1
            with self._at(directive.line):
                pieces.append(self._figure(site, directive, figure, number))
        shown = (site.scenery(site.results[figure.model]) for _, figure in self.figures)
        pieces.append(definitions((symbol for each in shown for symbol in each.symbols), self.root))
        self.body = Markup("".join([*pieces, render(tokens[done:])]))

    def _bind(self, token: Token, site: Site) -> None:
        """Put a reference's value in its place, and note its origin and the figure that shows it."""
        reference, name = token.content, references.model_of(token.content)
        figures = [figure for _, figure in self.figures]
        if name in self.named:
            results, source = site.results[self.named[name].model], None
            values, origin = self.named[name].quotable(results, site)
            text = references.text_of(reference, {name: values}, results.log.catalog.time_unit)
            numbers = [number for number, figure in enumerate(figures, 1) if figure is self.named[name]]
        else:
            results = site.results[name]
            text, origin = references.resolve(reference, results)
            source = references.source_of(reference, results)
            numbers = [
                number
                for kind in origin.figure_kinds
                for number, (directive, figure) in enumerate(self.figures, 1)
                if (directive.name, figure.model) == (kind, name) and figure.shows(origin, results)
            ]
        self.origins[origin] = None
        for number in numbers[:1]:
            self.origin_figures[origin.anchor] = f"figure-{self._figure_name(number)}", number
        token.type, token.content = "bound", text
        token.meta |= {"anchor": origin.anchor, "summary": origin.summary, "source": source}

    def _figure_name(self, number: int) -> str:
        """The second figure of a kind has a 2 after the name of that kind, and so on."""
        kinds = [directive.name for directive, _ in self.figures[:number]]
        nth = kinds.count(kinds[-1])
        return kinds[-1] if nth == 1 else f"{kinds[-1]}{nth}"

    def _figure(self, site: Site, directive: Directive, figure: Figure, number: int) -> str:
        name = self._figure_name(number)
        results = site.results[figure.model]
        drawing = figure.draw(results, site)
        self._figure_texts.append((directive, drawing.text))
        prefix = "" if name == "replayer" else f"{name}."
        asked = [figure.model, results.seed, directive.options, *(step.options for step in directive.steps)]
        self.figure_editions[prefix] = hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:12]
        self._options[f"figure-{name}"] = {**FigureOptions(model=figure.model, prefix=prefix), **drawing.live}
        return site.templates.get_template(f"figures/{directive.name}.html").render(
            drawing.still,
            figure={
                "kind": directive.name,
                "id": f"figure-{name}",
                "number": number,
                "live": bool(drawing.live),
            },
            caption=Markup(render(self.article.tokens[directive.start + 1 : directive.end])),
            results=results,
            labels=results.model.labels,
            items=results.model.presentation.item.many,
            root=self.root,
            single_file=site.single_file,
        )

    def twin(self) -> str:
        """Return its Markdown with the numbers filled in, once it has been drawn."""
        return twin(self.article, self._figure_texts, self.origins, self.root)

    def html(self, site: Site, pages: list["Page"], navigation: Navigation) -> str:
        """Return its whole HTML, once it has been drawn. `pages` are those in the navigation."""
        drawn = dict.fromkeys(figure.model for _, figure in self.figures)
        has_script = drawn or (self.origins and not site.single_file)
        data = page_data(site, drawn, self._options, self.root) if has_script else None
        styles = [site.assets["page.css"], *filter(None, [site.assets.get(STYLE)])]
        files = site.files.contents() if site.single_file else None
        # The stylesheet names the fonts from its own folder.
        fonts = {name: file.data for name, file in site.assets.items() if name.endswith(".woff2")}
        html = site.templates.get_template("page.html").render(
            page=self,
            pages=pages,
            navigation=navigation,
            title=self.title,
            description=self.article.front.description or site.config.description,
            config=site.config,
            styles=[self.root + style.url for style in styles],
            script=self.root + site.assets["page.js"].url,
            freshness_script=self.root + site.assets["freshness.js"].url,
            data=data,
            inline_styles=[single_file.inline_style(style.data, files | fonts) for style in styles]
            if files
            else None,
            pack=self._pack(site, data) if files else None,
            version=simreel.__version__,
        )
        return single_file.inline_images(html, files) if files else html

    def _pack(self, site: Site, data: SiteData | None) -> Markup:
        """The kernels remake the other logs on demand, and so only those that replayers open with go in."""
        scripts = [
            file.path for name, file in site.assets.items() if data and name.endswith((".js", ".wasm"))
        ]
        wanted = {*scripts, *site.opening_logs, licences.FILE, TIMINGS} - _NOT_IN_ONE_FILE
        if not any(directive.name == "lab" for directive, _ in self.figures):
            wanted.discard("assets/lab.js")
        wanted.update(self.article.linked_files)
        files = {
            path: content
            for path, content in site.files.contents().items()
            if path in wanted or path.startswith("models/")
        }
        links = {*single_file.links_in(self.body), *(origin.file for origin in self.origins if origin.file)}
        if lost := sorted(links - files.keys()):
            site.left_out[f"what these links lead to, so they are plain text: {listed(lost)}"] = None
        return single_file.pack(files, dict(data) if data else None)
