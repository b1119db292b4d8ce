"""Workers that collect several things, and send them on as one or together."""

import pytest

import simreel as api
from tests.helpers import exits
from tests.test_trace import script
from tests.test_trace_processes import kinds
from tests.test_trace_stores import counts, traced

LINE = """
loose, packed, shipped = simpy.Store(env), simpy.Store(env), simpy.Store(env)

def feeder():
    for _ in range(12):
        yield env.timeout(5)
        yield loose.put(object())

def take():
    return (yield loose.get())

def packer():
    while True:
        {}

def shipper():
    while True:
        yield packed.get()
        yield env.timeout(2)

env.process(feeder()), env.process(packer()), env.process(shipper())
"""
THREE = "a = yield loose.get(); b = yield loose.get(); c = yield loose.get()"


def packed(folder, *lines):
    return traced(folder, LINE.format("\n        ".join(lines)))


@pytest.mark.parametrize(
    "lines",
    [
        (THREE, "yield packed.put([a, b, c])"),
        ("for _ in range(3): yield env.process(take())", "yield packed.put('box')"),
        ("yield env.all_of([loose.get() for _ in range(3)])", "yield packed.put('box')"),
    ],
    ids=["one by one", "by a step", "all at once"],
)
def test_things_stay_until_their_batch_is_full(tmp_path, lines):
    log = packed(tmp_path, *lines)
    assert (exits(log), kinds(log)) == ({"merged_at_loose": 8, "done": 4}, [("not_traced", "packer")])
    assert (log.stats.completed, log.stats.lost) == (4, 8)
    # Only the first of a batch completes. It waits 10 for the others, and takes 2 more to be shipped.
    assert log.stats.time_in_system == pytest.approx(12)
    assert sorted(log.stats.stations) == ["loose", "packed"]


def test_what_is_used_up_in_timed_work_has_its_own_exit(tmp_path):
    log = packed(tmp_path, THREE, "yield env.timeout(1)", "yield packed.put('box')")
    assert exits(log) == {"merged_at_loose": 8, "done": 4}


@pytest.mark.parametrize("loop", ["while loose.items:", "for _ in range(len(loose.items)):"])
def test_the_first_of_a_batch_stays_while_its_worker_tops_up(tmp_path, loop):
    gathering = (
        "batch = [(yield loose.get())]",
        "yield env.timeout(6)",
        f"{loop} batch.append((yield loose.get()))",
    )
    log = packed(tmp_path, *gathering, "yield env.timeout(1)", "for each in batch: yield packed.put(each)")
    # The first of each pair takes 6 + 1 + 2. The second comes 5 later, and is shipped 2 after it.
    assert (counts(log), log.stats.time_in_system) == ((12, 12, 0), (9 + 6) / 2)


def test_things_that_go_on_together_are_the_same_items(tmp_path):
    log = packed(tmp_path, THREE, "for each in (a, b, c): yield packed.put(each)")
    assert (counts(log), log.stats.time_in_system, kinds(log)) == ((12, 12, 0), 9, [])


def test_a_batch_that_goes_no_further_leaves_when_it_is_full(tmp_path):
    log = packed(tmp_path, THREE, "yield shipped.put([a, b, c])")
    assert (counts(log), log.stats.time_in_system) == ((12, 12, 0), 5)


def test_a_worker_that_passes_on_only_its_latest_makes_no_batches(tmp_path):
    log = packed(tmp_path, THREE, "yield packed.put(c)")
    assert exits(log) == {"left_after_loose": 8, "done": 4}
    assert log.stats.time_in_system == pytest.approx(2 / 3)


def test_a_salabim_component_that_is_made_of_several_is_no_sign_of_scrap(tmp_path):
    text = """
    import salabim as sim
    sim.yieldless(False)

    class Part(sim.Component):
        pass

    class Feeder(sim.Component):
        def process(self):
            for _ in range(6):
                yield self.hold(10)
                Part().enter(loose)

    class Worker(sim.Component):
        def process(self, source, count, target):
            while True:
                while len(source) < count:
                    yield self.hold(1)
                for _ in range(count):
                    source.pop()
                yield self.hold(3)
                if target is not None:
                    Part().enter(target)

    env = sim.Environment()
    loose, packed = sim.Queue("loose"), sim.Queue("packed")
    Feeder(), Worker(source=loose, count=3, target=packed), Worker(source=packed, count=1, target=None)
    env.run(100)
    """
    log = api.trace(script(tmp_path, text))
    assert (exits(log), kinds(log)) == ({"merged_at_loose": 4, "done": 2}, [("not_traced", "Worker")])
