"""Whether every runtime gives the same hashes, over far more runs than the tests can afford.

The runtimes are the native kernel, the wasm kernel under wasmtime, Chromium and Firefox.
"""

import hashlib
import json
import os
import random
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import simreel
from bench.sites import evaluate_in_firefox, factory_site, visiting
from bench.table_files import random_visits, save_in_every_format
from bench.timing import FACTORY, Row
from simreel import _kernel
from simreel._kernel.native_or_wasm import face
from simreel.engines import ENGINES
from simreel.model.header_form import header_form
from simreel.portable.spec import Json, Spec

_ROOT = Path(__file__).parent.parent
_KERNELS = ("native", "wasm")
_MOST_EVENTS = 1_000_000
_PYODIDE_SEEDS = range(50)
_STOPPED = "stopped: "
"""A run that ends in an error has no hash, so the error's message is compared, after these words."""

_IN_A_BROWSER = """async () => {
    const text = await (await fetch("index.html")).text();
    const page = new DOMParser().parseFromString(text, "text/html");
    const { assets } = JSON.parse(page.getElementById("simreel-data").textContent);
    const kernel = await import(`./${assets["engine-wasm.js"]}`);
    await kernel.init(await (await fetch(assets["kernel.wasm"])).arrayBuffer());
    const { headers, mostEvents, stopped } = await (await fetch("runs.json")).json();
    const outcomes = [];
    for (const header of headers) {
        let log;
        try {
            kernel.run(header, (whole) => { log = whole }, mostEvents);
            outcomes.push(new Uint8Array(await crypto.subtle.digest("SHA-256", log)).toHex());
        } catch (error) {
            outcomes.push(stopped + (error.problem?.message ?? error));
        }
    }
    return outcomes;
}"""
_BOOKED = """
horizon = 2000
source = [{ name = "door", at = { file = "FILE", column = "start" }, next = "desk" }]
station = [{ name = "desk", servers = 2, service = { lognormal = [9, 4] }, next = "out" }]
exit = [{ name = "out" }]
"""


def _random_model(rng: random.Random) -> Json:
    """Return a model in its header's form.

    Long times leave few bits below the sixth decimal, so a last-bit difference would show.
    """
    scale = 10.0 ** rng.randint(-1, 9)

    def times() -> list[Json]:
        low, mode, high = sorted(rng.uniform(0.1, 3) * scale for _ in range(3))
        spreads = [{kind: [mode, rng.uniform(0.1, 2) * mode]} for kind in ("normal", "lognormal", "gamma")]
        bounded: list[Json] = [
            {"uniform": [low, high]},
            {"triangular": [low, mode, high]},
            {"empirical": [low, mode, high]},
        ]
        return [
            *spreads,
            *bounded,
            {"fixed": mode},
            {"exponential": mode},
            {"weibull": [rng.uniform(0.6, 4), mode]},
        ]

    def limits(after: str) -> list[Json]:
        patience = {"patience": rng.choice(times()), "on_timeout": after}
        return [{}, {}, patience, {"queue_limit": 2, "when_full": "out"}]

    services = rng.sample(times(), 9)
    places = [*(f"s{n}" for n in range(len(services))), "out"]
    stations = [
        {"name": name, "servers": rng.choice([1, 2, 4]), "service": service}
        | {"next": [{"to": rng.choice(places), "p": rng.uniform(0, 0.2)}, {"to": after}]}
        | rng.choice(limits(after))
        for name, after, service in zip(places, places[1:], services, strict=False)
    ]
    arrivals: list[Json] = [
        {"every": rng.choice(times())},
        {"rates": {"step": 9 * scale, "arrivals": [rng.random(), 3]}},
    ]
    sources = [{"name": f"in{n}", "priority": n, "next": "s0"} | timing for n, timing in enumerate(arrivals)]
    model = {"horizon": 200 * scale, "source": sources, "station": stations, "exit": [{"name": "out"}]}
    return header_form(model | {"streams": rng.choice([None, "keyed"])})


def _language_runs() -> dict[str, list[Spec]]:
    """The tests' models have no annotations, so they are imported where the type checker does not follow."""
    random_case = import_module("tests.language.random_models").random_case
    cases = [random_case(number) for number in range(1000)]
    spread = sum(any("spread" in each.get("rates", {}) for each in case.data["source"]) for case in cases)
    acted_upon = sum(bool(case.actions) for case in cases)
    what = f"random models of the process language ({acted_upon} with actions, {spread} with `rates.spread`)"
    return {what: [case.spec for case in cases]}


def _runs(tables: Sequence[Mapping[str, Path]]) -> dict[str, list[Spec]]:
    """Return the sets of runs, by what they are of."""
    factory = simreel.load_model(FACTORY)
    gallery = [simreel.load_model(path) for path in sorted(_ROOT.glob("examples/models/*.toml"))]
    booked = []
    for seed, files in enumerate(tables):
        for table in (path for kind, path in files.items() if kind != "XES"):
            table.with_name("booked.toml").write_text(_BOOKED.replace("FILE", table.name))
            booked.append(simreel.load_model(table.with_name("booked.toml")).spec(seed))
    rng = random.Random(1)
    return {
        "seeds of the factory": [factory.spec(seed) for seed in range(2000)],
        "random models, each with every distribution": [
            Spec(_random_model(rng), {}, seed) for seed in range(1000)
        ],
        **_language_runs(),
        f"seeds of the gallery's {len(gallery)} models": [
            model.spec(seed) for model in gallery for seed in range(20)
        ],
        "timetables read from CSV, gzip, xlsx and Parquet": booked,
    }


@contextmanager
def _using(kernel: str) -> Iterator[None]:
    """Insist on one kernel, so that a missing accelerator is an error and not wasm compared with itself."""
    face.cache_clear()
    try:
        with patch.dict(os.environ, SIMREEL_KERNEL=kernel):
            face()
            yield
    finally:
        face.cache_clear()


def _outcome(spec: Spec) -> str:
    digest = hashlib.sha256()
    try:
        _kernel.run(spec.header_json(ENGINES["rust"].id), digest.update, _MOST_EVENTS)
    except _kernel.KernelError as error:
        return _STOPPED + error.problems[0].message
    return digest.hexdigest()


def _row(what: str, outcomes: Sequence[Sequence[str]]) -> Row:
    """`outcomes` has a list for each runtime, with the runs in the same order."""
    first = outcomes[0]
    differing = [index for index, each in enumerate(zip(*outcomes, strict=True)) if len(set(each)) > 1]
    hashes = [each for each in first if not each.startswith(_STOPPED)]
    detail = f"{len(set(hashes)):,} distinct hashes"
    if len(hashes) < len(first):
        detail += f"; {len(first) - len(hashes):,} runs stop with an error"
    if differing:
        detail += f"; run {differing[0]} gives {[each[differing[0]] for each in outcomes]}"
    return Row(what, f"{len(first) - len(differing):,} of {len(first):,}", "all", not differing, detail)


def _model_rows(site: Path, sets: Mapping[str, Sequence[Spec]]) -> Iterator[Row]:
    specs = [spec for each in sets.values() for spec in each]
    headers = [spec.header(ENGINES["rust"].id) for spec in specs]
    runs = {"headers": headers, "mostEvents": _MOST_EVENTS, "stopped": _STOPPED}
    (site / "runs.json").write_text(json.dumps(runs))
    outcomes = []
    for kernel in _KERNELS:
        with _using(kernel):
            outcomes.append(iter([*map(_outcome, specs)]))
    with visiting(site) as page:
        outcomes.append(iter(page.evaluate(_IN_A_BROWSER)))
    outcomes.append(iter(evaluate_in_firefox(site, _IN_A_BROWSER)))
    for what, each in sets.items():
        of_set = [list(islice(runtime, len(each))) for runtime in outcomes]
        yield _row(f"Native, wasmtime, Chromium and Firefox agree: {what}", of_set)


def _recorded_rows(tables: Sequence[Mapping[str, Path]]) -> Iterator[Row]:
    scripts = [_ROOT / "site_src/models/ward.py", _ROOT / "tests/pinned/scripts/garage.py"]
    imported, traced = [], []
    for kernel in _KERNELS:
        with _using(kernel):
            imported += [[simreel.import_csv(files[kind]).sha256 for files in tables] for kind in tables[0]]
            traced.append([simreel.trace(path, seed=seed).sha256 for path in scripts for seed in range(2)])
    yield _row("Native and wasmtime agree: tables, each from CSV, gzip, xlsx, Parquet and XES", imported)
    yield _row("Native and wasmtime agree: traced scripts", traced)


def _pyodide_row(site: Path) -> Row:
    hashes = []
    with visiting(site) as page:
        page.wait_for_selector(".alive")
        for seed in _PYODIDE_SEEDS:
            page.locator("[data-part=seed]").fill(str(seed))
            page.locator("[data-part=run]").click()
            page.wait_for_selector("[data-part=run]:not([aria-disabled])", timeout=120_000)
            hashes.append(page.locator("[data-part=here]").inner_text())
    native = [simreel.run(FACTORY, engine="simpy", seed=seed).sha256 for seed in _PYODIDE_SEEDS]
    return _row("Native and Pyodide SimPy agree: seeds of the factory", [native, hashes])


def measure() -> Iterator[Row]:
    """Yield a row for each set of runs, with how many have the same hash in every runtime."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        factory_site("::: python\n:::\n", 'engines = ["simpy"]') as site,
    ):
        tables = [save_in_every_format(random_visits(seed), Path(scratch, str(seed))) for seed in range(10)]
        yield from _recorded_rows(tables)
        yield from _model_rows(site, _runs(tables))
        yield _pyodide_row(site)
