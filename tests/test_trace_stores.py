"""Stores and containers as pools, buffers and stocks. Each figure is worked out by hand, or by the script."""

import json

import pytest

import simreel as api
from tests.helpers import simreel
from tests.test_trace import script

SIMPY = "import random, simpy\nenv = simpy.Environment()\n"


def traced(folder, text, until=100, **options):
    return api.trace(script(folder, SIMPY, text, f"\nenv.run({until})\n"), **options)


def counts(log):
    return log.stats.arrived, log.stats.completed, log.stats.lost


def test_an_endless_supply_has_no_level(tmp_path):
    text = """
mains, pump = simpy.Container(env, init=float("inf")), simpy.Resource(env)
def car():
    with pump.request() as turn:
        yield turn
        yield mains.get(1)
        yield env.timeout(4)
for _ in range(2):
    env.process(car())
"""
    log = traced(tmp_path, text)
    assert (log.stats.stations["pump"].mean_wait, log.stats.levels) == (2, {})


FILLINGS = {
    "extended": "bays = simpy.Store(env); bays.items.extend('ab')",
    "assigned": "bays = simpy.FilterStore(env, 2); bays.items = [object(), object()]",
    "put": "bays = simpy.PriorityStore(env); bays.put(1); bays.put(2)",
    "by a process": "bays = simpy.Store(env)\nenv.process(bays.put(0) for _ in 'ab')",
}


@pytest.mark.parametrize("filling", FILLINGS)
@pytest.mark.parametrize("giving", ["bays.put(bay)", "yield bays.put(bay)", "env.process(give(bay))"])
def test_a_store_of_tokens_is_a_station(tmp_path, filling, giving):
    cars = f"""
def give(bay):
    yield bays.put(bay)

def car():
    bay = yield bays.get()
    yield env.timeout(10)
    {giving}

for _ in range(6):
    env.process(car())
"""
    log = traced(tmp_path, FILLINGS[filling] + cars, until=60)
    assert (counts(log), log.stats.time_in_system, log.problems) == ((6, 6, 0), 20, [])
    assert (log.catalog.stations["bays"].servers, log.stats.stations["bays"].mean_wait) == (2, 10)
    assert log.stats.stations["bays"].utilisation == 0.5


def test_a_pool_loses_those_who_give_up_and_gains_tokens(tmp_path):
    text = """
    bays = simpy.Store(env)
    bays.put("first")

    def car(at, patience):
        yield env.timeout(at)
        with bays.get() as turn:
            if turn in (yield turn | env.timeout(patience)):
                yield env.timeout(10)
                bays.put(turn.value)

    def extension():
        yield env.timeout(5)
        bays.put("second")

    env.process(car(0, 9)), env.process(car(1, 2)), env.process(car(2, 9)), env.process(extension())
    """
    log = traced(tmp_path, text, until=20)
    bays = log.stats.stations["bays"]
    assert (counts(log), bays.timed_out, bays.mean_wait) == ((3, 2, 1), 1, 1.5)
    assert bays.utilisation == pytest.approx(20 / 35)


def test_a_bed_that_goes_to_be_cleaned_is_no_item(tmp_path):
    text = """
    clean, dirty = simpy.Store(env), simpy.Store(env)
    clean.put(object())

    def patient():
        bed = yield clean.get()
        yield env.timeout(8)
        dirty.put(bed)

    def cleaner():
        while True:
            bed = yield dirty.get()
            yield env.timeout(2)
            clean.put(bed)

    env.process(cleaner())
    for _ in range(3):
        env.process(patient())
    """
    log = traced(tmp_path, text, until=30)
    assert (counts(log), list(log.stats.stations), list(log.stats.levels)) == (
        (3, 3, 0),
        ["clean"],
        ["dirty"],
    )
    assert (log.stats.stations["clean"].mean_wait, log.stats.stations["clean"].utilisation) == (10, 1)


@pytest.mark.parametrize(
    ("making", "take", "give", "servers", "wait"),
    [
        ("Container(env, 8, init=8)", "get(4)", "put(4)", 2, 10 / 3),
        ("Container(env, init=8)", "get(size)", "put(size)", None, 10),
        ("Container(env, 1)", "put(1)", "get(1)", 1, 10),
        ("Store(env, 1)", "put(size)", "get()", 1, 10),
    ],
)
def test_what_is_taken_and_given_back_is_a_pool(tmp_path, making, take, give, servers, wait):
    text = f"""
    memory = simpy.{making}

    def job(size):
        yield memory.{take}
        yield env.timeout(10)
        yield memory.{give}

    for size in (5, 6, 7):
        env.process(job(size))
    """
    log = traced(tmp_path, text)
    assert (counts(log), log.catalog.stations["memory"].servers) == ((3, 3, 0), servers)
    assert log.stats.stations["memory"].mean_wait == pytest.approx(wait)


def test_customers_wait_at_a_stock_that_is_all_they_come_for(tmp_path):
    text = """
    shelf = simpy.Container(env)

    def baker():
        while True:
            yield env.timeout(10)
            yield shelf.put(2)

    def customer():
        yield shelf.get(1)

    env.process(baker())
    for _ in range(3):
        env.process(customer())
    """
    log = traced(tmp_path, text, until=25)
    assert (counts(log), log.stats.stations["shelf"].mean_wait) == ((3, 3, 0), pytest.approx(40 / 3))
    assert log.stats.levels["shelf_level"].at_end == 1


@pytest.mark.parametrize("part", ["object()", "'part'", "None", "number"])
@pytest.mark.parametrize("passed", ["part", "[part]"])
def test_a_line_with_blocking_measures_what_the_script_does(tmp_path, part, passed):
    text = f"""
    import collections, json
    random.seed(3)
    blanks, turned, finished = simpy.Store(env), simpy.Store(env, 1), simpy.Store(env)
    made, waits, ends = collections.deque(), [], []

    def feeder():
        for number in range(200):
            made.append(env.now)
            yield blanks.put({part})
            yield env.timeout(random.expovariate(1 / 3))

    def lathe():
        while True:
            part = yield blanks.get()
            waits.append(env.now - made[len(waits)])
            yield env.timeout(random.expovariate(1 / 4))
            yield turned.put({passed})

    def grinder():
        while True:
            part = yield turned.get()
            yield env.timeout(random.expovariate(1 / 2))
            ends.append(env.now)
            finished.put(part)

    for process in (feeder, lathe, lathe, grinder):
        env.process(process())
    env.run()
    json.dump([sum(waits) / 200, (sum(ends) - sum(made)) / 200], open("figures.json", "w"))
    """
    log = traced(tmp_path, text, until=None)
    wait, in_system = json.loads((tmp_path / "figures.json").read_text())
    assert (counts(log), log.stats.time_in_system) == ((200, 200, 0), pytest.approx(in_system))
    assert log.stats.stations["blanks"].mean_wait == pytest.approx(wait)
    assert [station.servers for station in log.catalog.stations.values()] == [2, 1]
    assert log.stats.stations["blanks"].blocked > 0 and log.stats.levels["finished"].at_end == 200


FEEDER = """
inbox = simpy.Store(env)

def feeder():
    for number in range(4):
        yield inbox.put({"number": number, "passes": 0})
        yield env.timeout(1)

env.process(feeder())
"""


@pytest.mark.parametrize(
    ("body", "in_system"),
    [
        ("job = yield inbox.get(); env.process(handle())", 6),
        ("job = yield inbox.get(); yield env.process(handle())", 6),
        ("job = yield inbox.get(); yield from handle()", 6),
        ("yield inbox.get(); yield inbox.get(); yield env.timeout(3)", 4),
        (
            "job = yield inbox.get(); yield env.timeout(.25); job['passes'] += 1;"
            "job['passes'] > 2 or inbox.put(job)",
            0.75,
        ),
    ],
    ids=["dispatcher", "awaited", "operator", "batch", "round robin"],
)
def test_a_worker_acts_for_the_item_that_it_has(tmp_path, body, in_system):
    text = f"""
operator = simpy.Resource(env)

def handle():
    with operator.request() as turn:
        yield turn
        yield env.timeout(3)

def worker():
    while True:
        {body}

env.process(worker())
"""
    log = traced(tmp_path, FEEDER + text)
    assert (counts(log), log.stats.time_in_system) == ((4, 4, 0), in_system)


def test_what_is_assembled_goes_on_as_one_and_a_warning_says_so(tmp_path):
    text = """
boxes = simpy.Store(env)

def packer():
    while True:
        pair = [(yield inbox.get()), (yield inbox.get())]
        yield env.timeout(1)
        yield boxes.put(pair)

def shipper():
    while True:
        yield boxes.get()
        yield env.timeout(1)

env.process(packer()), env.process(shipper())
"""
    log = traced(tmp_path, FEEDER + text)
    assert (counts(log), log.stats.stations["boxes"].started) == ((4, 2, 2), 2)
    assert (log.problems[0].kind, log.problems[0].value) == ("not_traced", "packer")


@pytest.mark.parametrize(
    ("waiting", "lost", "in_system"),
    [
        ("yield done; yield env.timeout(1)", 0, 9),
        ("yield env.timeout(6); done in line.items and line.items.remove(done)", 1, 6),
    ],
    ids=["until served", "for a patience"],
)
def test_a_customer_who_puts_themself_in_a_buffer(tmp_path, waiting, lost, in_system):
    text = f"""
    line = simpy.Store(env)

    def customer():
        done = env.event()
        yield line.put(done)
        {waiting}

    def clerk():
        while True:
            done = yield line.get()
            yield env.timeout(4)
            done.succeed()

    env.process(clerk())
    for _ in range(3):
        env.process(customer())
    """
    log = traced(tmp_path, text)
    assert (counts(log), log.stats.time_in_system) == ((3, 3 - lost, lost), in_system)


@pytest.mark.parametrize(
    "offering",
    ["len(inbox.items) < 1 and inbox.put(number)", "put = inbox.put(number); put.cancel()"],
    ids=["looking", "cancelling"],
)
def test_what_a_full_buffer_turns_away_has_balked(tmp_path, offering):
    text = f"""
    inbox = simpy.Store(env, 1)

    def feeder():
        for number in range(6):
            yield env.timeout(1)
            {offering}

    def worker():
        while True:
            yield inbox.get()
            yield env.timeout(3.5)

    env.process(feeder()), env.process(worker())
    """
    log = traced(tmp_path, text)
    assert (counts(log), log.stats.stations["inbox"].overflowed) == ((6, 3, 3), 3)


def test_a_log_of_only_levels_warns_that_it_has_no_items(tmp_path):
    script(tmp_path, SIMPY, "simpy.Container(env).put(1); env.run(1)")
    assert "warning: the log has no items" in simreel("trace", "model.py", cwd=tmp_path).stderr
    assert "warning: the log has no items" in simreel("stats", "model.log.json", cwd=tmp_path).stdout
