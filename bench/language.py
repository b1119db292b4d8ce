"""The kernel on the process language, against the same models written by hand in SimPy."""

from collections.abc import Iterator
from math import hypot, sqrt
from pathlib import Path
from statistics import fmean, stdev

import simreel
from bench.language_peers import PEERS
from bench.timing import Row, best_of
from simreel._kernel import MeasureOptions
from simreel.engines import ENGINES
from simreel.model import load_model
from simreel.portable.spec import Limits

_MODELS = Path(__file__).parent.parent / "examples" / "models"
_SLOW_SEEDS = range(1000, 1005)
_FAST_SEEDS = range(1000, 1200)
_TARGET = 40


def disagreements(name: str, peer_runs: int) -> list[str]:
    """Return the figures on which a peer's mean is over four standard errors from the model's."""
    runs = [PEERS[name](seed) for seed in range(peer_runs)]
    study = simreel.study(_MODELS / f"{name}.toml", replications=4 * peer_runs, workers=1)
    found = []
    for metric in runs[0]:
        theirs = [run[metric] for run in runs]
        ours = study.metrics[metric]
        assert ours.mean is not None and ours.sd is not None
        error = hypot(stdev(theirs) / sqrt(peer_runs), ours.sd / sqrt(ours.n))
        if abs(fmean(theirs) - ours.mean) > 4 * error:
            found.append(f"{metric} is {fmean(theirs):.4g} by hand and {ours.mean:.4g} in the model")
    return found


def _row(name: str) -> Row:
    differences = disagreements(name, 100)
    assert not differences, f"the peer of {name} must do the same work: {differences}"
    spec = load_model(_MODELS / f"{name}.toml").spec(42)
    options = MeasureOptions(quantiles=False)
    seconds = best_of(
        20,
        {
            "peer": lambda: [PEERS[name](seed) for seed in _SLOW_SEEDS],
            "rust": lambda: ENGINES["rust"].sample(spec, _FAST_SEEDS, options, Limits()),
        },
    )
    peer = seconds["peer"] / len(_SLOW_SEEDS) * 1000
    kernel = seconds["rust"] / len(_FAST_SEEDS) * 1000
    return Row(
        f"Rust replications of `{name}`, per core",
        f"{peer / kernel:.0f}× SimPy",
        f"{_TARGET}× or more",
        peer / kernel >= _TARGET,
        f"{kernel:.3f} ms a run against {peer:.1f} ms",
    )


def measure() -> Iterator[Row]:
    """Yield a row for each model of the gallery that has a peer."""
    return map(_row, PEERS)
