"""Whether the browser gives the build's hashes, over far more runs than the tests can afford."""

import json
import random
from collections.abc import Iterator

import simreel
from bench.sites import factory_site, visiting
from bench.timing import FACTORY, Row
from simreel.engines import ENGINES
from simreel.model.header_form import header_form
from simreel.portable.spec import Json, Limits, Spec

_WASM = """async (text) => {
    const { assets } = JSON.parse(document.getElementById("simreel-data").textContent);
    const kernel = await import(`./${assets["engine-wasm.js"]}`);
    await kernel.init(await (await fetch(assets["kernel.wasm"])).arrayBuffer());
    const hashes = [];
    for (const header of JSON.parse(text)) {
        let log;
        kernel.run(header, (piece) => { log = piece }, 1e7);
        hashes.push(new Uint8Array(await crypto.subtle.digest("SHA-256", log)).toHex());
    }
    return hashes;
}"""
_PYODIDE_SEEDS = range(200)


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


def _row(what: str, native: list[str], browser: list[str]) -> Row:
    same = len([here for here, there in zip(native, browser, strict=True) if here == there])
    return Row(
        what,
        f"{same:,} of {len(native):,}",
        "all",
        same == len(native),
        f"{len(set(native)):,} distinct hashes",
    )


def measure() -> Iterator[Row]:
    """Yield a row for each set of runs, with how many have the same hash in the browser as here."""
    factory = simreel.load_model(FACTORY)
    rust = ENGINES["rust"]
    rng = random.Random(1)
    sets = {
        "seeds of the factory": [factory.spec(seed) for seed in range(10_000)],
        "random models, each with every distribution": [
            Spec(_random_model(rng), {}, seed) for seed in range(1000)
        ],
    }
    with factory_site("::: python\n:::\n", 'engines = ["simpy"]') as site, visiting(site) as page:
        for what, specs in sets.items():
            native = [rust.record(spec, Limits())[0].sha256 for spec in specs]
            yield _row(
                f"Native and wasm agree: {what}",
                native,
                page.evaluate(_WASM, json.dumps([spec.header(rust.id) for spec in specs])),
            )
        page.wait_for_selector(".alive")
        hashes = []
        for seed in _PYODIDE_SEEDS:
            page.locator("[data-part=seed]").fill(str(seed))
            page.locator("[data-part=run]").click()
            page.wait_for_selector("[data-part=run]:not([aria-disabled])", timeout=120_000)
            hashes.append(page.locator("[data-part=here]").inner_text())
    native = [simreel.run(factory, engine="simpy", seed=seed).sha256 for seed in _PYODIDE_SEEDS]
    yield _row("Native and Pyodide SimPy agree: seeds of the factory", native, hashes)
