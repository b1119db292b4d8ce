"""Lines of buffers: things that go two ways, things that are dropped, and supplies that never run out."""

import pytest

from tests.helpers import exits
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


MILL = """
blanks, milled, bin, shelf = simpy.Store(env), simpy.Store(env), simpy.Store(env), simpy.Store(env)

def feeder():
    for number in range(6):
        yield blanks.put({{"is_bad": number % 3 == 0}})
        yield env.timeout(10)

def miller():
    while True:
        part = yield blanks.get()
        yield env.timeout(2)
        if part.pop("is_bad", False): {bad}
        else: {good}

env.process(feeder()), env.process(miller()), env.process(stage(milled, 1{onward}))
"""


@pytest.mark.parametrize(
    ("bad", "good", "expected"),
    [
        ("pass", "yield milled.put(part)", {"left_after_blanks": 2, "done": 4}),
        ("bin.put(part)", "yield milled.put(part)", {"into_bin": 2, "done": 4}),
        ("pass", "shelf.put(part)", {"left_after_blanks": 2, "into_shelf": 4}),
        ("bin.put(part)", "shelf.put(part)", {"into_bin": 2, "into_shelf": 4}),
    ],
)
def test_what_a_worker_scraps_has_its_own_exit(tmp_path, bad, good, expected):
    log = traced(tmp_path, STAGE + MILL.format(bad=bad, good=good, onward=""))
    assert exits(log) == expected and ("not_traced", "miller") in kinds(log)


@pytest.mark.parametrize("bad", ["yield milled.put(part)", "yield blanks.put(part)"])
def test_rework_makes_no_second_exit(tmp_path, bad):
    log = traced(tmp_path, STAGE + MILL.format(bad=bad, good="pass", onward=", blanks"))
    assert exits(log) == {"done": 6} and ("not_traced", "miller") not in kinds(log)


SUPPLY = """
raw, sawn = simpy.Store(env, 4), simpy.Store(env)

def yard():
    for _ in range({count}):
        yield raw.put({thing})
        yield env.timeout({gap})

env.process(yard()), env.process(stage(raw, 3, sawn)), env.process(stage(sawn, 2))
"""


@pytest.mark.parametrize("thing", ["object()", "None"])
def test_an_item_of_an_endless_supply_arrives_when_it_is_taken(tmp_path, thing):
    log = traced(tmp_path, STAGE + SUPPLY.format(count=10**9, thing=thing, gap=0))
    assert (counts(log), log.stats.time_in_system, kinds(log)) == ((34, 32, 0), 5, [("assumed", "yard")])


@pytest.mark.parametrize(("count", "gap", "is_told"), [(20, 0, True), (99, 0.01, True), (99, 3, False)])
def test_any_other_source_that_keeps_being_blocked_is_warned_of(tmp_path, count, gap, is_told):
    log = traced(tmp_path, STAGE + SUPPLY.format(count=count, thing="object()", gap=gap))
    assert kinds(log) == [("not_traced", "yard")] * is_told


@pytest.mark.parametrize(
    "settings",
    [
        "types.SimpleNamespace(name=name)",
        "{'name': name}",
        "collections.namedtuple('Settings', 'name')(name)",
    ],
)
def test_buffers_take_the_names_in_their_owners_settings(tmp_path, settings):
    text = f"""
import collections, types

class Cell:
    def __init__(self, plant, settings):
        self.plant, self.settings, self.tray = plant, settings, simpy.Store(env)
        self.tray.put(1), env.process(stage(self.tray, 1))

plant = types.SimpleNamespace(name="Leeds")
cells = [Cell(plant, {settings}) for name in ("Saw", "Drill")]
"""
    assert list(traced(tmp_path, STAGE + text).stats.stations) == ["Saw_tray", "Drill_tray"]


BAKERY = """
flour, dough, loaves = simpy.Container(env, init={stock}), simpy.Container(env), simpy.Container(env)

def baker(source, time, target, made=1):
    while True:
        yield source.get(1)
        yield env.timeout(time)
        yield target.put(made)

def van():
    yield env.timeout(1)
    yield flour.put({delivery})

env.process(van()), env.process(baker(flour, 2, dough, {made})), env.process(baker(dough, 3, loaves))
"""


@pytest.mark.parametrize(("stock", "delivery"), [(4, 1), (0, 5)])
def test_units_that_go_one_by_one_through_containers_are_items(tmp_path, stock, delivery):
    log = traced(tmp_path, BAKERY.format(stock=stock, delivery=delivery, made=1))
    dough = log.stats.stations["dough"]
    assert (counts(log), log.stats.time_in_system) == ((5, 5, 0), 7)
    assert (dough.mean_wait, dough.utilisation) == (2, 0.15)
    assert [level.at_end for level in log.stats.levels.values()] == [0, 0, 5]
    assert set(kinds(log)) == {("assumed", "baker")}


def test_amounts_that_change_on_the_way_stay_levels_and_the_warning_says_why(tmp_path):
    log = traced(tmp_path, BAKERY.format(stock=4, delivery=1, made=2))
    assert (log.header["engine"], log.stats.levels["loaves"].at_end) == ("trace-1", 10)
    assert ("not_traced", "baker") in kinds(log)
    assert any("`Store`" in (problem.hint or "") for problem in log.problems)


def test_stores_of_signals_are_warned_of(tmp_path):
    text = """
belt, bell, lamp = simpy.Store(env), simpy.Store(env), simpy.Store(env)

def loader():
    for number in range(8):
        belt.put([number]), bell.put("go")
        yield env.timeout(2)

def unloading():
    yield env.timeout(5)
    yield belt.get()
    lamp.put("on")

def controller():
    while True:
        yield bell.get()
        env.process(unloading())

env.process(stage(lamp, 0)), env.process(controller()), env.process(loader())
"""
    assert ("not_traced", "bell") in kinds(traced(tmp_path, STAGE + text))
