"""Lines of buffers: things that go two ways, things that are dropped, and supplies that never run out."""

import pytest

from tests.test_trace_processes import kinds
from tests.test_trace_stores import counts, traced

STAGE = """
def stage(source, time, *targets, made=None):
    while True:
        thing = yield source.get()
        yield env.timeout(time)
        for target in targets:
            yield target.put(made or thing)
"""
SHOP = """
frames, wheels, paint = simpy.Store(env), simpy.Store(env), simpy.Store(env)

def order(thing):
    yield frames.put(thing)
    yield wheels.put(thing)

def sales():
    for _ in range(4):
        {ordering}
        yield env.timeout(10)

env.process(sales()), env.process(stage(wheels, {wheels})), env.process(stage(paint, 2))
"""


def started(log):
    return {name: station.started for name, station in log.stats.stations.items()}


@pytest.mark.parametrize(("wheels", "in_system"), [(1, 5), (3, 5), (7, 7)])
@pytest.mark.parametrize("made", ["None", "'frame'"])
def test_a_process_that_puts_into_two_buffers_is_one_item_at_both(tmp_path, wheels, in_system, made):
    text = SHOP.format(ordering="env.process(order('slip'))", wheels=wheels)
    log = traced(tmp_path, STAGE + text + f"env.process(stage(frames, 3, paint, made={made}))")
    assert (counts(log), log.stats.time_in_system, kinds(log)) == ((4, 4, 0), in_system, [])
    assert started(log) == {"frames": 4, "wheels": 4, "paint": 4}


@pytest.mark.parametrize(("thing", "items", "in_system"), [("object()", 4, 5), ("'slip'", 8, 3)])
def test_a_source_that_puts_one_thing_in_two_buffers_gets_a_note(tmp_path, thing, items, in_system):
    text = SHOP.format(ordering=f"yield from order({thing})", wheels=1)
    log = traced(tmp_path, STAGE + text + "env.process(stage(frames, 3, paint))")
    assert (counts(log), log.stats.time_in_system) == ((items, items, 0), in_system)
    assert kinds(log) == [("assumed", "sales")]


@pytest.mark.parametrize(("targets", "items"), [("wheels, paint", 4), ("paint, paint", 8)])
def test_a_worker_that_puts_twice_gets_a_note(tmp_path, targets, items):
    text = SHOP.format(ordering="yield frames.put(object())", wheels=1)
    log = traced(tmp_path, STAGE + text + f"env.process(stage(frames, 3, {targets}))")
    assert counts(log) == (items, items, 0) and ("assumed", "stage") in kinds(log)


def test_an_item_stays_until_it_has_left_both_a_buffer_and_a_resource(tmp_path):
    text = """
forms, desk = simpy.Store(env), simpy.Resource(env, 9)

def visitor(time):
    yield forms.put(object())
    with desk.request() as turn:
        yield turn
        yield env.timeout(time)

env.process(stage(forms, 1))
for _ in range(3):
    env.process(visitor(6))
"""
    log = traced(tmp_path, STAGE + text)
    assert (counts(log), log.stats.time_in_system) == ((3, 3, 0), 6)
