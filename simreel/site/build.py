"""The build, stage by stage. Nothing is written until every stage has passed."""

from pathlib import Path

from simreel.cache import Cache
from simreel.files import read_bytes, read_text, replacing
from simreel.model import Model, load_model
from simreel.portable.errors import InputError
from simreel.progress import Progress
from simreel.site import sources
from simreel.site.brought import stored_log, traced_script
from simreel.site.config import load_config, model_files
from simreel.site.context import Site
from simreel.site.licences import add_licences
from simreel.site.links import check_anchors
from simreel.site.manifest import add_manifest, add_timings
from simreel.site.markdown import raise_problems
from simreel.site.output import files_we_wrote, publish
from simreel.site.pages import Page
from simreel.site.references import log_file
from simreel.site.results import Results, run_model
from simreel.site.templating import authors_errors

_OUR_MARK = b'<meta name="generator" content="simreel'


def build(source: Path, output: Path, progress: Progress, cache: Cache | None = None) -> Site:
    files_we_wrote(output)
    site = render_site(source, progress, cache or Cache(None))
    publish(site.files, output)
    return site


def build_single_file(source: Path, output: Path, progress: Progress, cache: Cache) -> Path:
    """`source` is a site, for its home page, or one of its pages. `output` is a file or a folder for it."""
    page = source if source.is_file() else source / "index.md"
    root = next(
        (it for it in page.parents if (it / "models").is_dir() or (it / "simreel.toml").exists()), page.parent
    )
    target = output if output.suffix in (".html", ".htm") else output / f"{page.stem}.html"
    if target.is_file() and _OUR_MARK not in read_bytes(target)[:4096]:
        raise InputError(f"{target}: simreel did not write this file and would replace it; choose another")
    site = render_site(root if source.is_file() else source, progress, cache, only=page)
    with replacing(target) as file:
        file.write(site.files[f"{page.relative_to(site.source).with_suffix('.html').as_posix()}"].data)
    return target


def render_site(
    source: Path, progress: Progress, cache: Cache, only: Path | None = None, api: str | None = None
) -> Site:
    """Every file of a site, in memory.

    With `only`, that page stands alone. `api` overrides the setting.
    """
    if not (only or source / "index.md").is_file():
        raise InputError(f"{source}: there is no index.md here; `simreel new` makes a site to start from")
    config = load_config(source)
    config.api = api or config.api
    paths = model_files(source)
    pages = [Page(source, file, paths) for file in ([only] if only else sources.page_files(source))]
    pages.sort(key=lambda page: (page.path != "index.html", page.article.front.order, page.path))
    used = {name: paths[name] for page in pages for name in page.models}
    models = _load_models({name: path for name, path in used.items() if path.suffix == ".toml"}, pages)

    def run(name: str) -> Results:
        if name in models:
            return run_model(name, models[name], config.settings(name), progress, cache)
        if used[name].suffix == ".py":
            return traced_script(name, used[name], config.settings(name), progress, cache)
        return stored_log(name, used[name], config.settings(name))

    results = {name: run(name) for name in used}
    site = Site(source, config, progress, cache, results, single_file=only is not None)
    _add_inputs(site)
    with authors_errors(source / sources.TEMPLATES):
        for page in progress.track(pages, "pages", len(pages)):
            page.draw(site)
        for page in pages:
            check_anchors(page.article, {it.path: it.body for it in pages})
        raise_problems([page.article for page in pages])
        add_licences(site.files)
        add_timings(site)
        for page in pages:
            site.files.add(page.path, page.html(site, pages).encode())
            site.files.add(page.twin_path, page.twin().encode())
    for path, file in sources.static_files(source).items():
        site.files.add(path, read_bytes(file))
    add_manifest(site)
    cache.close()
    return site


def _load_models(paths: dict[str, Path], pages: list[Page]) -> dict[str, Model]:
    """Reports the problems of every model and page together, before anything runs."""
    models, problems = {}, []
    for name, path in paths.items():
        try:
            models[name] = load_model(path)
        except InputError as error:
            problems.append(str(error))
    try:
        raise_problems([page.article for page in pages])
    except InputError as error:
        problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))
    return models


def _add_inputs(site: Site) -> None:
    for name, results in site.results.items():
        for file, path in results.published.items():
            site.files.add(path, results.files[file])
        for engine, runs in results.paths.items():
            for seed, log in runs.logs.items():
                site.files.add(log_file(name, engine, seed), log.text)
    site.files.add("assets/icon.svg", site.templates.get_template("icon.svg").render().encode())
    if (style := site.source / sources.STYLE).is_file():
        site.files.add(sources.STYLE, read_text(style).encode())
