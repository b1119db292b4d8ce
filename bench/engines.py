"""Our engines against plain SimPy and Ciw factories."""

from collections.abc import Iterator
from dataclasses import replace

from bench.peers import ciw_factory, simpy_factory, simpy_queue
from bench.timing import FACTORY, Row, best_of
from simreel._kernel import MeasureOptions
from simreel.engines import ENGINES
from simreel.model import load_model
from simreel.model.loading import checked_model
from simreel.model.toml_document import Document
from simreel.portable.spec import Limits, Spec

_SLOW_SEEDS = range(1000, 1005)
_TEXT_SEEDS = range(1000, 1200)
_FAST_SEEDS = range(1000, 1500)
_CUSTOMERS, _PEERS_CUSTOMERS = 1_000_000, 20_000
_QUEUE = """
horizon = {customers}
source = [{{ name = "door", every = {{ exponential = 1 }}, next = "desk" }}]
exit = [{{ name = "out" }}]

[[station]]
name = "desk"
servers = {servers}
service = {{ exponential = "0.9 * {servers}" }}
next = "out"
"""


def _queue(servers: int) -> Spec:
    return checked_model(Document("queue", _QUEUE.format(customers=_CUSTOMERS, servers=servers)), {}).spec()


def _long_queues() -> Iterator[Row]:
    rust, options, limits = ENGINES["rust"], MeasureOptions(quantiles=False), Limits()
    one, thousand = _queue(1), _queue(1000)
    jobs = {
        "peer": lambda: simpy_queue(_PEERS_CUSTOMERS),
        "one": lambda: rust.sample(one, range(1), options, limits),
        "thousand": lambda: rust.sample(thousand, range(1), options, limits),
    }
    peer, single, many = best_of(20, jobs).values()
    peer *= _CUSTOMERS / _PEERS_CUSTOMERS
    what, detail = (
        "M/M/1, a million customers at a load of 0.9",
        f"{single * 1000:.0f} ms against {peer:.1f} s",
    )
    yield Row(what, f"{peer / single:.0f}× SimPy", "160× or more", peer / single >= 160, detail)
    what, detail = "The same arrivals on 1,000 servers", f"{many * 1000:.0f} ms"
    yield Row(what, f"{many / single:.2f}× that time", "1.5× or less", many / single <= 1.5, detail)


def measure() -> Iterator[Row]:
    """Yield rows for the kernel with and without a log, and for the SimPy adapter, against plain SimPy."""
    spec = load_model(FACTORY).spec(42)
    keyed = replace(spec, model=spec.model | {"streams": "keyed"})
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
            "means": lambda: rust.sample(spec, _FAST_SEEDS, options, limits),
            "study": lambda: rust.sample(keyed, _FAST_SEEDS, MeasureOptions(), limits),
        },
    )
    peer, adapter = (seconds[name] / len(_SLOW_SEEDS) * 1000 for name in ("peer", "adapter"))
    against = f"a run against {peer:.1f} ms"
    for job, what, target, more in (
        ("study", "keyed streams and percentiles", 100, ""),
        ("means", "one stream and means", 170, f", and Ciw's {seconds['ciw'] * 1000:.0f} ms"),
    ):
        kernel = seconds[job] / len(_FAST_SEEDS) * 1000
        result, detail = f"{peer / kernel:.0f}× SimPy", f"{kernel:.3f} ms {against}{more}"
        yield Row(
            f"Rust replications, per core: {what}",
            result,
            f"{target}× or more",
            peer / kernel >= target,
            detail,
        )
    yield from _long_queues()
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
