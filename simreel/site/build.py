"""The build, stage by stage. Nothing is written until every stage has passed."""

from pathlib import Path

from simreel.files import read_bytes
from simreel.model import Model, load_model
from simreel.portable.errors import InputError
from simreel.progress import Progress
from simreel.site.config import load_config, model_files
from simreel.site.context import Site
from simreel.site.licences import add_licences
from simreel.site.manifest import add_manifest
from simreel.site.markdown import raise_problems, read_article
from simreel.site.output import Files, files_we_wrote, publish
from simreel.site.pages import Page, templates
from simreel.site.references import log_file, model_file
from simreel.site.results import Results, run_model


def build(source: Path, output: Path, progress: Progress) -> Site:
    files_we_wrote(output)
    site = render_site(source, progress)
    publish(site.files, output)
    return site


def render_site(source: Path, progress: Progress) -> Site:
    """Every file of a site, in memory."""
    if not (source / "index.md").is_file():
        raise InputError(f"{source}: there is no index.md here, so it is not a site's source")
    config = load_config(source)
    paths = model_files(source)
    pages = [Page(read_article(source / "index.md"), paths)]
    models = _load_models({name: paths[name] for page in pages for name in page.models}, pages)

    results = {name: run_model(name, it, config.settings(name), progress) for name, it in models.items()}
    files = Files()
    site = Site(source, config, files, progress, results)
    for name, result in results.items():
        files.add(model_file(name), read_bytes(paths[name]))
        _add_logs(result, files)

    environment = templates()
    for page in progress.track(pages, "pages", len(pages)):
        files.add(page.path, page.html(site, environment).encode())
    raise_problems([page.article for page in pages])
    add_licences(files)
    add_manifest(site)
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


def _add_logs(results: Results, files: Files) -> None:
    for engine, runs in results.paths.items():
        for seed, log in runs.logs.items():
            files.add(log_file(results.name, engine, seed), log.text)
