"""Our engines against plain SimPy and Ciw factories."""

from collections.abc import Iterator

from bench.peers import ciw_factory, simpy_factory
from bench.timing import FACTORY, Row, best_of
from simreel._kernel import MeasureOptions
from simreel.engines import ENGINES
from simreel.model import load_model
from simreel.portable.spec import Limits

_SLOW_SEEDS = range(1000, 1005)
_TEXT_SEEDS = range(1000, 1200)
_FAST_SEEDS = range(1000, 2000)


def measure() -> Iterator[Row]:
    """Yield rows for the kernel with and without a log, and for the SimPy adapter, against plain SimPy."""
    spec = load_model(FACTORY).spec(42)
    limits = Limits()
    rust = ENGINES["rust"]
    simpy = ENGINES["simpy"]
    options = MeasureOptions(quantiles=False)
    ours = [(event["id"], event["type"]) for event in simpy.record(spec, limits)[0].events]
    assert ours == [(item, kind) for item, _, kind in simpy_factory(42)], "the peer must do the same work"

    seconds = best_of(
        20,
        {
            "peer": lambda: [simpy_factory(seed) for seed in _SLOW_SEEDS],
            "adapter": lambda: [simpy.run(spec.with_seed(seed), len, limits) for seed in _SLOW_SEEDS],
            "ciw": lambda: ciw_factory(_SLOW_SEEDS[0]),
            "text": lambda: [rust.run(spec.with_seed(seed), len, limits) for seed in _TEXT_SEEDS],
            "rust": lambda: rust.sample(spec, _FAST_SEEDS, options, limits),
        },
    )
    peer, adapter = (seconds[name] / len(_SLOW_SEEDS) * 1000 for name in ("peer", "adapter"))
    kernel = seconds["rust"] / len(_FAST_SEEDS) * 1000
    against = f"a run against {peer:.1f} ms"
    yield Row(
        "Rust replications, per core",
        f"{peer / kernel:.0f}× SimPy",
        "200× or more",
        peer / kernel >= 200,
        f"{kernel:.3f} ms {against}, and Ciw's {seconds['ciw'] * 1000:.0f} ms",
    )
    text = seconds["text"] / len(_TEXT_SEEDS) * 1000
    yield Row(
        "Rust run with canonical text",
        f"{peer / text:.0f}× SimPy",
        "40× or more",
        peer / text >= 40,
        f"{text:.2f} ms {against}",
    )
    yield Row(
        "SimPy adapter, with canonical text",
        f"{adapter / peer:.2f}× the time",
        "1.3× or less",
        adapter / peer <= 1.3,
        f"{adapter:.1f} ms {against}",
    )
