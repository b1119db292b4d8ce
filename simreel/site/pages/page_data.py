"""What the build tells a page's script: `SiteData` in web/site.ts."""

from collections.abc import Iterable
from dataclasses import asdict

from simreel.engines.script import SCRIPT, ScriptModel
from simreel.portable.spec import Json
from simreel.site.context import TIMINGS, Site, layouts
from simreel.site.pages.references import log_file
from simreel.site.runs.results import Results
from simreel.site.runtime.python_bundles import script_folder
from simreel.site.runtime.script_libraries import Libraries


def page_data(site: Site, models: Iterable[str], root: str) -> Json:
    is_whole = site.api and (site.api.startswith("/") or "://" in site.api)
    return {
        **({"api": site.api if is_whole else root + site.api} if site.api else {}),
        "assets": {
            name: root + it.url for name, it in site.assets.items() if name.endswith((".js", ".wasm"))
        },
        "timings": root + TIMINGS,
        "models": {name: _model(site.results[name], site, root) for name in models},
        "python": site.python.for_page(root),
    }


def _differences(results: Results, site: Site) -> list[str]:
    return site.python.scripts.get(results.name, Libraries()).differences()


def _model(results: Results, site: Site, root: str) -> Json:
    def reference(engine: str, seed: int) -> Json:
        file = site.files[log_file(results.name, engine, seed)]
        present = not site.single_file or file.path in site.opening_logs
        return {"url": root + file.url if present else None, "sha256": file.sha256}

    engines: dict[str, Json] = {
        name: {
            "id": it.engine.id,
            "label": it.engine.label,
            "names": [other for other in results.engines if results.path(other) == name],
            "runner": it.engine.in_browser if site.download(it.engine, results) else None,
            "differences": _differences(results, site) if it.engine.in_browser == "pyodide" else [],
            "references": {seed: reference(name, seed) for seed in it.logs},
        }
        for name, it in results.paths.items()
    }
    model = results.model
    shown = {"labels": model.labels, "layouts": layouts(results.log.header, model.labels), "engines": engines}
    if isinstance(model, ScriptModel) and engines[SCRIPT.name]["runner"]:
        job = asdict(model.script) | {"path": f"{script_folder(results.name)}/{model.title}"}
        script = {"job": job, "bundle": f"script-{results.name}", "takesSeed": model.is_function}
        engines[SCRIPT.name] |= {"script": script}
    if results.kind != "model file":
        return shown | {"header": {"seed": results.seed}}
    band = {"low": results.band.low, "high": results.band.high}
    return shown | {"header": model.spec(results.seed).header(), "band": band}
