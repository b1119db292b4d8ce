"""The build, stage by stage. Nothing is written until every stage has passed."""

import ast
import json
import os
from collections.abc import Collection
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from simreel.cache import Cache
from simreel.files import read_bytes, read_text, refuse_read_only
from simreel.model import Model, load_model
from simreel.portable.errors import InputError, Problem
from simreel.portable.trace.notebooks import SCRIPT_SUFFIXES, python_source
from simreel.portable.wording import listed
from simreel.progress import Progress
from simreel.site import sources
from simreel.site.config import FILE, Config, ModelSettings, load_config, model_files, settings_document
from simreel.site.context import Site
from simreel.site.goals import goals_in
from simreel.site.output import privacy, single_file
from simreel.site.output.files import HOST_FILES
from simreel.site.output.manifest import add_manifest, add_timings
from simreel.site.output.publishing import files_we_wrote, publish
from simreel.site.pages.links import check_anchors
from simreel.site.pages.markdown import raise_problems
from simreel.site.pages.navigation import Navigation
from simreel.site.pages.page import Page
from simreel.site.pages.references import log_file
from simreel.site.pages.templating import authors_errors
from simreel.site.runs.model_files import run_model
from simreel.site.runs.results import Results
from simreel.site.runs.scripts import traced_script
from simreel.site.runs.stored_logs import stored_log
from simreel.site.runtime.licences import add_licences
from simreel.site.scenery import as_presented

_OUR_MARK = b'<meta name="generator" content="simreel'


def build(source: Path, output: Path, progress: Progress, cache: Cache | None = None) -> Site:
    """Build a site into a folder, and return it.

    Raises InputError for a bad source, RunError if a run fails, and CheckFailed if one does not repeat or
    agree.
    """
    ours = files_we_wrote(output)
    _refuse_to_nest(source, output)
    authors_own = [name for name in HOST_FILES if name not in ours and (output / name).exists()]
    site = render_site(source, progress, cache or Cache(None), without=authors_own)
    publish(site.files.contents(), output)
    return site


def _refuse_to_nest(source: Path, output: Path) -> None:
    for folder in (source / name for name in sources.NOT_PAGES):
        if output.resolve().is_relative_to(folder.resolve()):
            raise InputError(
                f"each build would take the last for a part of {folder}",
                kind="would_overwrite",
                file=output,
                hint="write elsewhere",
            )
    if source.resolve().is_relative_to(output.resolve()):
        raise InputError(
            "the site would replace the folder that holds its source",
            kind="would_overwrite",
            file=output,
            hint="write elsewhere",
        )


def single_file_target(source: Path, output: Path) -> Path:
    """Return the file to write, given that or its folder.

    Raises InputError if another kind of file is there.
    """
    stem = source.stem if source.is_file() else "index"
    target = output if output.suffix.lower() in (".html", ".htm") else output / f"{stem}.html"
    if target.parent.is_file():
        raise InputError(
            "this is a file of yours",
            kind="would_overwrite",
            file=output,
            hint="name a folder, or a file that ends with .html",
        )
    if target.is_file():
        text = read_bytes(target)
        if _OUR_MARK not in text[:4096]:
            raise InputError(
                "simreel did not write this file and would replace it",
                kind="would_overwrite",
                file=target,
                hint="choose another",
            )
        if single_file.MARK.encode() not in text:
            raise InputError(
                "this would replace a page of a built site",
                kind="would_overwrite",
                file=target,
                hint="name another file with -o",
            )
    refuse_read_only(target)
    return target


def render_single_file(source: Path, progress: Progress, cache: Cache) -> tuple[Site, bytes]:
    """Return a site and its one file.

    `source` is a page, or a folder for its index.md. Raises as `build` does.
    """
    page = source if source.is_file() else source / "index.md"
    root = _site_of(page)
    page = root / os.path.relpath(page, root)
    site = render_site(root, progress, cache, only=page)
    return site, site.files[page.relative_to(root).with_suffix(".html").as_posix()].data


def _site_of(page: Path) -> Path:
    """Return the nearest folder with models or settings, which may lie above the working directory."""
    for folder in Path(os.path.normpath(page.absolute())).parents:
        if (folder / "models").is_dir() or (folder / FILE).exists():
            return folder if page.is_absolute() else Path(os.path.relpath(folder))
    return page.parent


def render_site(
    source: Path,
    progress: Progress,
    cache: Cache,
    only: Path | None = None,
    api: str | None = None,
    without: Collection[str] = (),
) -> Site:
    """Return a site with every file in memory. Raises as `build` does.

    With `only`, that page stands alone. `api` overrides the setting. `without` names host files to leave out.
    """
    if not (only or source / "index.md").is_file():
        folder = only.parent if only else source
        raise InputError(
            "there is no index.md here",
            kind="file",
            file=folder,
            hint="`simreel new` makes a site to start from",
        )
    config = load_config(source)
    config.api = api or config.api
    paths = model_files(source)
    pages = [
        Page(source, file, paths, bool(only)) for file in ([only] if only else sources.page_files(source))
    ]
    pages.sort(key=lambda page: (page.path != "index.html", page.article.front.order, page.path))
    with closing(cache):
        results = _run_models(source, config, paths, pages, progress, cache)
        site = Site(source, config, progress, cache, results, single_file=only is not None)
        if not only:
            _check_unused_models(site, paths)
        _add_inputs(site)
        _add_pages(site, pages)
        for name in HOST_FILES.keys() - {*without, *site.files}:
            site.files.add(name, HOST_FILES[name])
        add_manifest(site)
    return site


def _run_models(
    source: Path, config: Config, paths: dict[str, Path], pages: list[Page], progress: Progress, cache: Cache
) -> dict[str, Results]:
    used = {name: paths[name] for page in pages for name in page.models}
    models = _load_models({name: path for name, path in used.items() if path.suffix == ".toml"}, pages)
    shown = {(figure.model, directive.name) for page in pages for directive, figure in page.figures}
    may_rerun = not any(page.stands_alone for page in pages)

    def run(name: str) -> Results:
        if name in models:
            named = {engine for page in pages for model, engine in page.named_engines if model == name}
            return run_model(name, models[name], config.settings(name), named, progress, cache)
        if used[name].suffix not in SCRIPT_SUFFIXES:
            return stored_log(name, used[name], config.settings(name), progress)
        script = traced_script(name, used[name], config.settings(name), progress, cache)
        script = replace(
            script, is_listed=(name, "source") in shown, is_rerun=may_rerun and (name, "python") in shown
        )
        if script.is_listed or script.is_rerun:
            privacy.refuse_hidden_files(script, source, config.allow_hidden)
        return script

    document = settings_document(source)

    def run_and_present(name: str) -> Results:
        results = run(name)
        model = results.model
        if name in models:
            goals = replace(model.goals, accepted=(*model.goals.accepted, *config.settings(name).accept))
        else:
            settings = config.models.get(name, ModelSettings())
            model = as_presented(model, results.log, settings, document, ("models", name))
            goals = goals_in(document, config, name, results.log.header, model.labels)
        return replace(results, model=replace(model, goals=goals))

    return {name: run_and_present(name) for name in used}


def _load_models(paths: dict[str, Path], pages: list[Page]) -> dict[str, Model]:
    """Raise the problems of every model and page together, before anything runs."""
    models = {}
    problems: list[Problem] = []
    for name, path in paths.items():
        try:
            models[name] = load_model(path)
        except InputError as error:
            problems += error.problems
    try:
        raise_problems([page.article for page in pages])
    except InputError as error:
        problems += error.problems
    if problems:
        raise InputError(problems)
    return models


def _check_unused_models(site: Site, paths: dict[str, Path]) -> None:
    """The site is whole without them, so their problems do not fail it."""
    for name, path in paths.items():
        if name not in site.results:
            try:
                _read_without_running(path)
            except InputError as error:
                for problem in error.problems:
                    site.warnings.append(problem.inside(f"no page uses `{name}` yet"))
                    site.progress.warn(site.warnings[-1])


def _read_without_running(path: Path) -> None:
    """A `.json` file may be a script's data and no log, so it is not judged."""
    if path.suffix == ".toml":
        load_model(path)
    elif path.suffix in SCRIPT_SUFFIXES:
        try:
            ast.parse(python_source(path.name, read_bytes(path)))
        except InputError as error:
            raise error.in_file(path) from None
        except (SyntaxError, ValueError) as error:
            line = getattr(error, "lineno", None) or 1
            raise InputError(str(error.args[0]), kind="syntax", file=path, line=line) from None


def _add_inputs(site: Site) -> None:
    for name, results in site.results.items():
        for file, path in results.published.items():
            site.files.add(path, results.files[file])
        for engine, runs in results.paths.items():
            for seed, log in runs.logs.items():
                site.files.add(log_file(name, engine, seed), log.text)
    site.files.add("assets/icon.svg", site.templates.get_template("icon.svg").render().encode())
    style = site.source / sources.STYLE
    if style.is_file():
        site.add_asset(sources.STYLE, read_text(style).encode())
    static, kept_back = sources.static_files(site.source, site.config.allow_hidden)
    for path, original in static.items():
        site.files.add(path, read_bytes(original))
    if kept_back and not site.single_file:
        example = f"allow_hidden = {json.dumps(kept_back[-1:])}"
        hint = f"to publish one, put `{example}` at the top of {FILE}"
        site.progress.warn(Problem("private", f"left out {listed(kept_back)}", value=kept_back[0], hint=hint))


def _add_pages(site: Site, pages: list[Page]) -> None:
    # A picture's fault is at the line that names it, and not at each figure that would show it.
    for name in dict.fromkeys(figure.model for page in pages for _, figure in page.figures):
        site.scenery(site.results[name])
    with authors_errors(site.source / sources.TEMPLATES):
        for page in site.progress.track(pages, "pages", len(pages)):
            page.draw(site)
        bodies = {page.path: page.body for page in pages}
        for page in pages:
            check_anchors(page.article, bodies)
        raise_problems([page.article for page in pages])
        add_licences(site.files)
        add_timings(site)
        named = [page for page in pages if page.nav]
        navigation = Navigation((page.url, page.nav) for page in named)
        for page in pages:
            site.files.add(page.path, page.html(site, named, navigation).encode())
            site.files.add(page.twin_path, page.twin().encode())
            site.figure_editions[page.path] = page.figure_editions
