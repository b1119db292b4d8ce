"""The kernel and plain Python write a traced log alike, since a browser reruns it with the second."""

from array import array

from hypothesis import given
from hypothesis import strategies as st

from simreel import _kernel
from simreel.portable.trace.compact_log import CompactLog, item_template, value_template

TEMPLATES = [
    item_template(["in"], "the “door”", 0),
    item_template(["desk_queue", "desk_start"], None, 7),
    value_template("stock_level"),
]
TIMES = st.floats(0, 1e12) | st.integers(0, 10**6).map(lambda whole: whole / 128) | st.just(-0.0)
MOVES = st.tuples(TIMES, st.integers(1, 5_000_000), st.integers(0, 1))
SETTINGS = st.tuples(TIMES, st.floats(-1e200, 1e200), st.just(2))


def compact(rows):
    times, subjects, steps = ([row[column] for row in rows] for column in range(3))
    return CompactLog(array("d", times), array("d", subjects), array("I", steps), TEMPLATES, b"]}")


@given(st.lists(MOVES | SETTINGS, max_size=8), st.sampled_from([1, 2000]))
def test_both_write_the_same_text(rows, repeats):
    log, pieces = compact(rows[:2] * repeats + rows), []
    log.write(pieces.append)
    assert _kernel.log_text(log) == b"".join(pieces)


def test_a_step_is_its_events_and_a_tie_goes_up():
    assert _kernel.log_text(compact([(1 / 128, 3, 1), (2, 5, 2)])) == (
        b'{"events":[{"id":3,"t":0.007813,"type":"desk_queue"},'
        b'{"id":3,"t":0.007813,"type":"desk_start","unit":7},'
        b'{"id":0,"t":2.000000,"type":"stock_level","value":5}]}'
    )
