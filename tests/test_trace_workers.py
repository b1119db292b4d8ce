"""When a buffer's worker has finished with an item, and what it takes for the next."""

import json

import pytest

import simreel as api
from tests.test_trace import script
from tests.test_trace_processes import kinds
from tests.test_trace_stores import counts, traced

JOBS = """
jobs, bell, waiting = simpy.Store(env), env.event(), []

def feeder():
    global bell
    for _ in range(6):
        yield env.timeout(10)
        jobs.put(object()), waiting.append(1), bell.succeed()
        bell = env.event()

def worker():
    while True:
        {}

env.process(feeder()), env.process(worker())
"""
WORK = "yield jobs.get(); waiting.pop(); yield env.timeout(3)"


def worked(folder, *lines, before=""):
    return traced(folder, before + JOBS.format("\n        ".join(lines)))


@pytest.mark.parametrize(
    "lines",
    [
        (f"if jobs.items: {WORK}", "else: yield env.timeout(1)"),
        ("while len(jobs.items) == 0: yield env.timeout(1)", WORK),
        ("if not jobs.items: yield bell", WORK),
        (f"while jobs.items: {WORK}", "yield bell"),
        ("yield jobs.get(); len(jobs.items); yield env.timeout(3)",),
    ],
    ids=["polling", "polling in a loop", "sleeping", "draining", "looking while busy"],
)
def test_a_worker_that_looks_for_work_is_idle(tmp_path, lines):
    log = worked(tmp_path, *lines)
    assert (counts(log), log.stats.time_in_system, kinds(log)) == ((6, 6, 0), 3, [])
    assert log.stats.stations["jobs"].utilisation == pytest.approx(0.18)


def test_a_salabim_worker_that_polls_is_idle(tmp_path):
    text = """
    import salabim as sim
    sim.yieldless(False)

    class Feeder(sim.Component):
        def process(self):
            for _ in range(6):
                yield self.hold(10)
                sim.Component().enter(jobs)

    class Worker(sim.Component):
        def process(self):
            while True:
                while not jobs:
                    yield self.hold(1)
                jobs.pop()
                yield self.hold(3)

    env = sim.Environment()
    jobs = sim.Queue("jobs")
    Feeder(), Worker()
    env.run(100)
    """
    log = api.trace(script(tmp_path, text))
    assert log.stats.stations["jobs"].utilisation == pytest.approx(0.18)


def test_a_pause_that_comes_before_every_get_is_no_service(tmp_path):
    log = worked(tmp_path, "yield env.timeout(2)", WORK)
    assert (counts(log), log.stats.time_in_system, kinds(log)) == ((6, 6, 0), 3, [("assumed", "worker")])


@pytest.mark.parametrize(
    ("lines", "kind", "words"),
    [
        ((WORK, "yield env.timeout(2)"), "assumed", "pauses more than once"),
        (("while not waiting: yield env.timeout(1)", WORK), "assumed", "pauses more than once"),
        (("if not waiting: yield bell", WORK), "not_traced", "while it sleeps"),
    ],
    ids=["resting", "polling unseen", "sleeping unseen"],
)
def test_idleness_that_cannot_be_seen_is_told(tmp_path, lines, kind, words):
    log = worked(tmp_path, *lines)
    assert kinds(log) == [(kind, "worker")] and words in log.problems[0].message


SHELF = """
import json
random.seed(2)
shelf, stays = simpy.Store(env), []

def maker():
    while True:
        yield env.timeout(random.uniform(1, 5))
        yield shelf.put([env.now])

def take():
    return (yield shelf.get())

def buyer():
    {first}
    while True:
        {body}
        stays.append(env.now - made)
        json.dump(stays, open("stays.json", "w"))

env.process(maker()), env.process(buyer())
"""
PAUSE = "yield env.timeout(random.uniform(0, 4))"
GET = "[made] = yield shelf.get()"


def bought(folder, lines, first="pass"):
    """Return the log, and each time in the system as the script measured it."""
    log = traced(folder, SHELF.format(first=first, body="\n        ".join(lines)))
    return log, json.loads((folder / "stays.json").read_text())


@pytest.mark.parametrize(
    ("first", "lines", "told"),
    [
        ("pass", (PAUSE, GET), True),
        ("pass", ("yield env.timeout(2)", GET), True),
        (PAUSE, (PAUSE, GET), True),
        ("pass", (PAUSE, GET, PAUSE), True),
        ("pass", (PAUSE, "if not shelf.items: continue", GET), True),
        (PAUSE, (GET, PAUSE), False),
    ],
    ids=["random", "fixed", "after a late start", "and work", "and a look", "only a late start"],
)
def test_a_pause_that_the_loop_has_before_its_get_is_no_service(tmp_path, first, lines, told):
    log, stays = bought(tmp_path, lines, first)
    # If a worker pauses for both, nothing shows which of the two the run ended in.
    completed = log.stats.completed
    assert completed == len(stays) or (lines.count(PAUSE) == 2 and completed == len(stays) - 1)
    assert log.stats.time_in_system == pytest.approx(sum(stays[:completed]) / completed)
    assert kinds(log) == [("assumed", "buyer")] * told


@pytest.mark.parametrize("lines", [(PAUSE, "[made] = yield from take()"), (f"if shelf: {PAUSE}", GET)])
def test_a_pause_that_may_come_before_each_get_is_warned_of(tmp_path, lines):
    assert kinds(bought(tmp_path, lines)[0]) == [("not_traced", "buyer")]


ROBOT = """
robot = simpy.Resource(env)

def work(turn):
    yield env.timeout(12)
    robot.release(turn)
"""


@pytest.mark.parametrize(
    "lines",
    [
        ("turn = robot.request(); yield turn; yield jobs.get(); env.process(work(turn))",),
        ("with robot.request() as turn: yield turn; yield jobs.get(); yield env.timeout(12)",),
    ],
    ids=["dispatcher", "worker"],
)
def test_a_server_that_is_taken_before_the_job_is_for_that_job(tmp_path, lines):
    log = worked(tmp_path, *lines, before=ROBOT)
    assert (counts(log), log.stats.time_in_system, kinds(log)) == ((6, 6, 0), 17, [])
    assert (log.stats.stations["jobs"].mean_wait, log.stats.stations["robot"].utilisation) == (5, 0.72)


def test_parts_from_two_buffers_are_warned_of(tmp_path):
    lids = "lids = simpy.Store(env); lids.items.extend(range(6))\n"
    log = worked(tmp_path, "yield jobs.get(); yield lids.get(); yield env.timeout(3)", before=lids)
    assert ("not_traced", "worker") in kinds(log)


@pytest.mark.parametrize("capacity", ["", ", 1000"])
@pytest.mark.parametrize("first", ["pass", "turn = gate.request(); yield turn; gate.release(turn)"])
def test_those_who_are_collected_a_few_at_a_time_have_waited(tmp_path, capacity, first):
    text = f"""
    gate, jetty = simpy.Resource(env), simpy.Store(env{capacity})

    def passenger():
        {first}
        aboard = env.event()
        yield jetty.put(aboard)
        yield aboard

    def ferry():
        while jetty.items:
            (yield jetty.get()).succeed()
        yield env.timeout(1)

    def timetable():
        for _ in range(4):
            env.process(passenger())
            yield env.timeout(7)
            env.process(ferry())
            yield env.timeout(3)

    env.process(timetable())
    """
    log = traced(tmp_path, text)
    assert (counts(log), log.stats.time_in_system, log.stats.stations["jetty"].mean_wait) == ((4, 4, 0), 7, 7)


def test_a_run_may_end_in_the_pause_after_a_workers_first_thing(tmp_path):
    text = """
mail = simpy.Store(env)
def sender():
    for _ in range(2):
        yield env.timeout(10)
        yield mail.put(object())
def reader():
    while True:
        yield env.timeout(4)
        yield mail.get()
env.process(sender()), env.process(reader()), env.process(reader())
"""
    log = traced(tmp_path, text, until=22)
    assert (counts(log), log.stats.stations["mail"].utilisation) == ((2, 2, 0), 0)


def test_a_salabim_worker_that_joins_a_queue_of_the_busy_has_a_utilisation(tmp_path):
    text = """
    import salabim as sim
    sim.yieldless(False)

    class Feeder(sim.Component):
        def process(self):
            for _ in range(6):
                yield self.hold(10)
                sim.Component().enter(jobs)

    class Worker(sim.Component):
        def process(self):
            while True:
                yield self.from_store(jobs)
                self.enter(busy)
                yield self.hold(3)
                self.leave(busy)

    env = sim.Environment()
    jobs, busy = sim.Store("jobs"), sim.Queue("busy")
    Feeder(), Worker()
    env.run(100)
    """
    log = api.trace(script(tmp_path, text))
    assert log.stats.stations["jobs"].utilisation == pytest.approx(0.18)
