"""The general engines against the factory's published results."""

import json
import os
import tempfile
from pathlib import Path

import pytest

from simreel.engines import node
from tests.helpers import PUBLISHED, record, tree
from tools import assets

CASES = [(vector["engine"], vector) for vector in PUBLISHED]
CASES += [("wasm", vector) for vector in PUBLISHED if vector["engine"] == "rust"]


@pytest.mark.parametrize(
    ("engine", "vector"), CASES, ids=[f"{name}-{vector['seed']}" for name, vector in CASES]
)
def test_hash_and_figures(factory, engine, vector):
    log = record(engine, factory.with_params(vector["set"]), vector["seed"])
    review = log.stats.stations["review"]
    found = {
        "sha256": log.sha256,
        "events": log.stats.events,
        "deploys_per_day": round(log.stats.throughput, 2),
        "review_utilisation": round(review.utilisation, 3),
        "review_queue_at_end": review.queue_at_end,
    }
    assert vector | {key: found[key] for key in found if key in vector} == vector


def test_the_band(showcase):
    band = json.loads((showcase / "manifest.json").read_text())["models"]["factory"]["band"]
    published = {"n": 200, "mean": 47.27, "sd": 1.89, "low": 41.59, "high": 52.95}
    assert {key: round(band[key], 2) for key in published} == published


@pytest.fixture(scope="module")
def rebuilt():
    if folder := os.environ.get("SIMREEL_REBUILT_ASSETS"):
        yield Path(folder)
        return
    with tempfile.TemporaryDirectory() as folder:
        assets.build(Path(folder))
        yield Path(folder)


def test_a_wasm_rebuilt_from_source_gives_the_same_hashes(factory, rebuilt, monkeypatch):
    monkeypatch.setattr(node, "ASSETS", rebuilt)
    for engine, vector in CASES[-2:]:
        assert record(engine, factory.with_params(vector["set"]), vector["seed"]).sha256 == vector["sha256"]


def test_rebuilt_scripts_are_the_committed_ones(rebuilt):
    """The wasm's bytes may differ with the compiler's release; nothing else may."""
    committed = tree(assets.ASSETS)
    differing = {name for name, data in tree(rebuilt).items() if committed.get(name) != data}
    assert differing <= {"kernel.wasm", "generated.json"}


def test_assets_hold_no_path_of_the_machine_that_built_them():
    for name, data in tree(assets.ASSETS).items():
        assert not [folder for folder in (b"/home/", b"/root/", b"/Users/", b".cargo") if folder in data], (
            name
        )
