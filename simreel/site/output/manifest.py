"""What a build records about itself."""

import json
from dataclasses import asdict
from importlib.metadata import version

import simreel
from simreel.portable.spec import Json
from simreel.site.context import TIMINGS, Site
from simreel.site.output.files import MANIFEST
from simreel.site.pages.references import log_file
from simreel.site.runs.results import Results
from simreel.site.runtime import pyodide

FORMAT = 1


def _text(value: Json) -> bytes:
    return (json.dumps(value, indent=1, ensure_ascii=False) + "\n").encode()


def _model(results: Results, site: Site) -> Json:
    engines = {
        name: {
            "id": runs.engine.id,
            "runtime": runs.engine.runtime(),
            "payload_gzipped": site.payload(runs.engine, results),
            "replications": {"n": len(runs.throughputs), "mean": runs.mean} if runs.throughputs else None,
            "runs": [
                {
                    "seed": seed,
                    "log": log_file(results.name, results.path(name), seed),
                    "sha256": log.sha256,
                    "stats": log.stats.model_dump(),
                }
                for seed, log in runs.logs.items()
            ],
        }
        for name, runs in results.engines.items()
    }
    if results.kind != "model file":
        return {"params": results.model.params, "engines": engines, "kind": results.kind}
    return {
        "params": results.model.params,
        "closed_form": results.closed_form.model_dump(),
        "band": asdict(results.band)
        | {"engine": results.band_engine.name, "throughputs": results.throughputs},
        "engines": engines,
        "left_out": results.left_out,
    }


def add_timings(site: Site) -> None:
    """Add the wall times, which differ from build to build and so have a file of their own."""
    timings = {
        model: {name: runs.seconds for name, runs in results.engines.items()}
        for model, results in site.results.items()
    }
    site.files.add(TIMINGS, _text(timings))


def add_manifest(site: Site) -> None:
    """Add the list of every run, and of every file that the site has by now."""
    models = {name: _model(results, site) for name, results in site.results.items()}
    files = {
        path: {"sha256": file.sha256, "bytes": len(file.data), "gzipped": file.gzipped}
        for path, file in sorted(site.files.items())
    }
    libraries = {name: version(name) for name in ("simpy", "salabim", "pillow")}
    manifest = {
        "generator": "simreel",
        "format": FORMAT,
        "versions": {"simreel": simreel.__version__, "pyodide": pyodide.VERSION} | libraries,
        "models": models,
        "films": site.films,
        "files": files | {TIMINGS: {}},
    }
    site.files.add(MANIFEST, _text(manifest))
