"""Handoffs, balks, downtime, capacities, names and warm-ups in SimPy scripts."""

import json

import pytest

import simreel as api
from simreel.log.fold import occupancies
from tests.helpers import simreel, write_site
from tests.test_trace import VISIT, script
from tests.test_trace_stores import SIMPY, counts, traced

USE = """
def use(resource, time, **how):
    with resource.request(**how) as turn:
        yield turn
        yield env.timeout(time)
"""


def kinds(log):
    return [(problem.kind, problem.value) for problem in log.problems if problem.kind != "no_waits"]


STAGES = """
pick, pack = simpy.Resource(env), simpy.Resource(env)

def picking():
    yield from use(pick, 4)
    env.process({after_picking}())

def carrying():
    yield env.timeout(1)
    env.process(packing())

def packing():
    yield from use(pack, 6)

def clean_up():
    yield from use(pack, 6)

def shop():
    for _ in range(3):
        env.process(picking())
        yield env.timeout(10)

env.process(shop())
"""


@pytest.mark.parametrize(
    ("after_picking", "items", "in_system"), [("packing", 3, 10), ("carrying", 3, 11), ("clean_up", 6, 5)]
)
def test_an_item_handed_to_a_new_process_stays_one(tmp_path, after_picking, items, in_system):
    log = traced(tmp_path, USE + STAGES.format(after_picking=after_picking))
    assert (counts(log), log.stats.time_in_system) == ((items, items, 0), in_system)
    assert ("assumed", after_picking) in kinds(log)


@pytest.mark.parametrize(("again", "items"), [("visits < 2", 1), ("True", 5)], ids=["rework", "replacement"])
def test_a_process_that_starts_its_like_is_the_same_item_only_if_items_ever_leave(tmp_path, again, items):
    text = f"""
desk = simpy.Resource(env)

def job(visits):
    yield from use(desk, 4)
    if {again}:
        env.process(job(visits + 1))

env.process(job(0))
"""
    assert traced(tmp_path, USE + text, until=18).stats.arrived == items


@pytest.mark.parametrize(
    "test",
    [
        "len(till.queue) >= 1",
        "len(till.put_queue) + len(till.users) > 1",
        "till.count and till.queue",
        "is_long()",
    ],
)
@pytest.mark.parametrize("decider", ["shopper", "door"])
def test_who_looks_and_leaves_has_balked(tmp_path, test, decider):
    text = f"""
till = simpy.Resource(env)

def is_long():
    return len(till.queue) > 0

def shopper():
    if {test if decider == "shopper" else False}:
        return
    yield from use(till, 6)

def door():
    for _ in range(5):
        if not ({test if decider == "door" else False}):
            env.process(shopper())
        yield env.timeout(1)

def monitor():
    while True:
        len(till.queue)
        yield env.timeout(1)

env.process(door()), env.process(monitor())
"""
    log = traced(tmp_path, USE + text)
    assert (counts(log), log.stats.stations["till"].overflowed) == ((5, 2, 3), 3)
    assert kinds(log) == ([("assumed", "door")] if decider == "door" else [])


def test_a_name_that_begins_with_while_is_no_loop(tmp_path):
    text = """
till = simpy.Resource(env)

def shopper():
    while_busy = len(till.queue) > 0
    if not while_busy:
        yield from use(till, 6)

for _ in range(5):
    env.process(shopper())
"""
    assert traced(tmp_path, USE + text).stats.stations["till"].overflowed == 3


def test_a_balk_midway_is_told_from_leaving_by_chance(tmp_path):
    text = """
random.seed(1)
first, second = simpy.Resource(env, 9), simpy.Resource(env)
balks = []

def patient():
    yield from use(first, 1)
    seen = len(second.queue)
    if RULE:
        balks.append(seen)
        return
    yield from use(second, random.expovariate(1))

def door():
    for _ in range(300):
        env.process(patient())
        yield env.timeout(random.expovariate(1))

env.process(door())
env.run()
open("balks.txt", "w").write(str(len(balks)))
"""
    by_queue = traced(tmp_path, USE + text.replace("RULE", "random.random() < seen / 3"), until=None)
    assert by_queue.stats.lost == int((tmp_path / "balks.txt").read_text()) > 20
    by_chance = traced(tmp_path, USE + text.replace("RULE", "random.random() < 0.3"), until=None)
    assert (counts(by_chance), by_chance.header["engine"]) == ((300, 300, 0), "trace-1")


BREAKS = """
clerk = simpy.PriorityResource(env)

def NAME():
    while True:
        yield env.timeout(10)
        yield from use(clerk, 10, priority=-1)

def customer():
    yield env.timeout(12)
    yield from use(clerk, 2, priority=1)

env.process(NAME()), env.process(customer())
"""


@pytest.mark.parametrize("name", ["breaks", "wander"])
def test_downtime_takes_servers_away_and_is_suggested(tmp_path, name):
    text = USE + BREAKS.replace("NAME", name)
    [suggestion] = traced(tmp_path, text).problems
    assert (suggestion.kind, suggestion.hint) == ("downtime", f"if so, give --downtime {name}")
    simreel("trace", "model.py", "--downtime", name, cwd=tmp_path)
    log = api.read_log(tmp_path / "model.log.json")
    clerk = log.stats.stations["clerk"]
    assert (counts(log), clerk.mean_wait, clerk.utilisation, log.problems) == ((1, 1, 0), 8, 2 / 50, [])
    assert api.verify(log, script=tmp_path / "model.py").ok
    with pytest.raises(api.InputError, match=f"did you mean `{name}`"):
        traced(tmp_path, text, downtime=name[:-1])


def test_a_warning_is_on_the_page_until_it_is_mended_or_accepted(tmp_path):
    site = write_site(tmp_path, "::: replayer model=model\n:::\n")
    script(site / "models", SIMPY, USE, BREAKS.replace("NAME", "breaks"), "env.run(100)")
    for setting, is_shown in (("", True), ('downtime = ["breaks"]', False), ('accept = ["downtime"]', False)):
        (site / "simreel.toml").write_text(f"[models.model]\n{setting}")
        page = (api.build(site, tmp_path / "dist") / "index.html").read_text("utf-8")
        assert ("may only take servers away" in page) == is_shown


@pytest.mark.parametrize("first_use", [0, 20])
def test_a_capacity_changes_when_it_is_set_and_verify_knows_the_earlier_tracer(tmp_path, first_use):
    text = f"""
staff = simpy.Resource(env)

def rota():
    yield env.timeout(10)
    staff._capacity = 4

env.process(rota()), env.process(visit(env, staff, at={first_use}, service=5))
"""
    log = traced(tmp_path, VISIT + text)
    assert log.stats.stations["staff"].utilisation == pytest.approx(5 / 370)
    earlier = json.loads(log.text)
    earlier["header"]["engine"] = "trace-1"
    earlier["events"] = [event for event in earlier["events"] if event["id"]]
    verdict = api.verify(api.Log(json.dumps(earlier).encode()), script=tmp_path / "model.py")
    assert "an earlier tracer made this log" in verdict.problem


def test_stations_take_the_authors_names(tmp_path):
    text = """
    class Cafe:
        def __init__(self):
            self.cashier, self.server = simpy.Resource(env), simpy.Resource(env)
            setattr(self, "barista", simpy.Resource(env))

    class Model:
        def __init__(self):
            self.servers = simpy.Resource(env)

    cafe = Cafe()
    model = Model()
    for place in (cafe.cashier, cafe.server, cafe.barista, model.servers):
        env.process(visit(env, place))
    """
    log = api.trace(script(tmp_path, SIMPY, VISIT, text, "env.run()"))
    assert list(log.stats.stations) == ["cashier", "server", "barista", "servers"]


def test_a_queue_is_drawn_in_the_order_in_which_it_is_served(tmp_path):
    text = """
desk = simpy.PriorityResource(env)
for at, priority in enumerate([0, 3, 1, 2]):
    env.process(visit(env, desk, at=at, service=10, priority=priority))
"""
    waiting = occupancies(traced(tmp_path, VISIT + text), 5, most_seats=9)["desk"].queue
    assert [occupant.item for occupant in waiting] == [3, 4, 2]


def test_a_warm_up_leaves_out_the_services_that_started_in_it(tmp_path):
    text = """
desk = simpy.Resource(env)
for at in (0, 0, 0, 25, 60):
    env.process(visit(env, desk, at=at, service=9))
"""
    traced(tmp_path, VISIT + text).save(tmp_path / "log.json")
    printed = json.loads(simreel("stats", "log.json", "--warmup", "26", "--json", cwd=tmp_path).stdout)
    assert (printed["warmup"], printed["stations"]["desk"]["mean_wait"]) == (26, 1)
    assert api.stats(tmp_path / "log.json", warmup=50).stations["desk"].utilisation == 9 / 50
    assert (
        "below the horizon" in simreel("stats", "log.json", "--warmup", "100", cwd=tmp_path, status=2).stderr
    )


def test_an_item_at_too_many_stations_is_told_the_limit(tmp_path):
    text = """
    seats = simpy.Resource(env, 300)
    def party():
        yield env.all_of([seats.request() for _ in range(300)])
    env.process(party())
    """
    with pytest.raises(api.InputError, match="the limit of 255 visits at once"):
        traced(tmp_path, text)
