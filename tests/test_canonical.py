"""The canonical text of a log: how numbers are written, and what does not change a hash."""

import json
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simreel.engines import ENGINES
from simreel.portable.canonical import json_text, time_text
from tests.helpers import DESK, FACTORY, ROOT, model_from, record, toml

VECTORS = json.loads((ROOT / "tests" / "vectors" / "numbers.json").read_text())


@pytest.mark.parametrize(("number", "text"), VECTORS["times"])
def test_times(number, text):
    assert time_text(float(number)) == text


@pytest.mark.parametrize(("number", "text"), VECTORS["header_numbers"])
def test_header_numbers(number, text):
    assert json_text(float(number)).decode() == text


@given(st.floats(0, 1e12) | st.integers(0, 10**14).map(lambda n: n / 128))
def test_a_time_is_rounded_half_up_from_its_exact_value(t):
    whole, part = divmod(int(Fraction(t) * 10**6 + Fraction(1, 2)), 10**6)
    assert time_text(t) == f"{whole}.{part:06}"


@pytest.mark.parametrize("engine", ENGINES)
def test_every_engine_writes_ties_and_header_numbers_alike(engine):
    params = {f"n{index}": float(number) for index, (number, _) in enumerate(VECTORS["header_numbers"])}
    data = {
        "horizon": 0.01,
        "params": params | {"whole": 10**17},
        "source": [{"name": "in", "every": {"fixed": 1 / 128}, "next": [{"to": "out", "event": "go"}]}],
        "station": [{"name": "idle", "servers": 1, "service": {"fixed": 1}, "next": "out"}],
        "exit": [{"name": "out"}],
    }
    log = record(engine, model_from(toml(data)))
    assert (
        log.text == b'{"events":[{"id":1,"t":0.007813,"type":"go"}],"header":' + json_text(log.header) + b"}"
    )


def test_display_text_and_spelling_do_not_change_a_hash():
    respelt = DESK.replace("Help desk", "Other").replace(
        'next = "done"', 'label = "X"\nnext = [{ to = "done" }]'
    )
    respelt = 'time_unit = "min"\n' + respelt.replace("600", "600.0")
    assert record("rust", model_from(respelt)).text == record("rust", model_from(DESK)).text


def test_only_the_factorys_own_model_is_left_out(factory):
    assert "model" not in record("rust", factory).header
    assert "model" in record("rust", model_from(FACTORY.read_text().replace("ci_pass", "ci_ok"))).header
