"""Which processes are one item, when it arrives, and whether it leaves served or lost."""

import pytest

import simreel as api
from tests.helpers import simreel
from tests.test_trace_processes import USE, kinds
from tests.test_trace_stores import counts, traced

DOOR = """
left, right = simpy.Resource(env), simpy.Resource(env)

def door():
    for _ in range(4):
        env.process(guest())
        yield env.timeout({gap})

env.process(door())

def guest():
    {body}
"""


def guests(folder, *lines, gap=20, before="", **options):
    return traced(folder, USE + before + DOOR.format(gap=gap, body="\n    ".join(lines)), **options)


@pytest.mark.parametrize("waiting", ["yield a & b", "yield env.all_of([a, b])", "yield a; yield b"])
def test_parallel_steps_through_one_function_are_one_item(tmp_path, waiting):
    log = guests(tmp_path, "a, b = env.process(use(left, 1)), env.process(use(right, 5))", waiting)
    assert (counts(log), log.stats.time_in_system, kinds(log)) == ((4, 4, 0), 5, [])


def test_a_group_that_goes_to_one_place_is_several_items_with_a_note(tmp_path):
    log = guests(tmp_path, "yield env.all_of([env.process(use(left, 1)) for _ in range(2)])")
    assert (counts(log), kinds(log)) == ((8, 8, 0), [("assumed", "use")])


BOOKINGS = """
doctor = simpy.Resource(env)

def patient(delay):
    yield env.timeout(delay)
    yield from use(doctor, 2)

def diary():
    for _ in range({days}):
        for number in range(4):
            env.process(patient({delay}))
        yield env.timeout(50)

env.process(diary())
"""


@pytest.mark.parametrize(
    ("days", "delay", "in_system", "told"),
    [
        (1, "10 * number", 2, [("assumed", "patient")]),
        (2, "10 * number", 17, [("not_traced", "patient")]),
        (1, "1", 6, []),
        (2, "2 * number", 5, []),
    ],
    ids=["appointments", "appointments each day", "a group", "groups that walk in"],
)
def test_a_wait_for_an_appointment_is_no_time_in_the_system(tmp_path, days, delay, in_system, told):
    log = traced(tmp_path, USE + BOOKINGS.format(days=days, delay=delay))
    assert (log.stats.time_in_system, kinds(log)) == (in_system, told)


def test_users_who_keep_coming_back_are_warned_of(tmp_path):
    text = """
desk = simpy.Resource(env)

def user():
    for _ in range(6):
        yield env.timeout(5)
        yield env.process(use(desk, 1))

env.process(user()), env.process(user())
"""
    assert kinds(traced(tmp_path, USE + text)) == [("not_traced", "user")]


@pytest.mark.parametrize(
    ("lines", "lost", "kind"),
    [
        (("if not right.count: yield from use(right, 30)", "print('goodbye')"), 0, "assumed"),
        (("if right.count: return", "yield from use(right, 30)"), 2, "assumed"),
        (("if not right.count: yield from use(right, 30)",), 2, "not_traced"),
    ],
    ids=["skipping", "balking", "either"],
)
def test_one_who_is_served_and_skips_a_stop_is_not_lost(tmp_path, lines, lost, kind):
    log = guests(tmp_path, "yield from use(left, 1)", *lines)
    assert (counts(log), kinds(log)) == ((4, 4 - lost, lost), [(kind, "guest")])


def test_the_first_free_of_two_is_one_visit(tmp_path):
    log = guests(
        tmp_path,
        "p, q = left.request(), right.request()",
        "kept, other = (p, q) if p in (yield p | q) else (q, p)",
        "other.cancel(), other.resource.release(other)",
        "yield env.timeout(10)",
        "kept.resource.release(kept)",
        gap=1,
    )
    visits = [(each.started, each.timed_out, each.mean_wait) for each in log.stats.stations.values()]
    assert (counts(log), visits) == ((4, 4, 0), [(2, 0, 4), (2, 0, 4)])


def test_the_first_free_of_two_pools_is_one_visit(tmp_path):
    log = guests(
        tmp_path,
        "p, q = near.get(), far.get()",
        "kept, other = (p, q) if p in (yield p | q) else (q, p)",
        "other.resource.put(other.value) if other.triggered else other.cancel()",
        "yield env.timeout(10)",
        "kept.resource.put(kept.value)",
        gap=1,
        before="near, far = simpy.Store(env), simpy.Store(env); near.put(1), far.put(2)",
    )
    visits = [(each.started, each.timed_out, each.mean_wait) for each in log.stats.stations.values()]
    assert (counts(log), visits) == ((4, 4, 0), [(2, 0, 4), (2, 0, 4)])


ALARM = """
def alarm(process):
    yield env.timeout(3)
    process.interrupt()
"""


@pytest.mark.parametrize(
    ("lines", "lost"),
    [
        (("try: yield from use(left, 5)", "except simpy.Interrupt: pass"), 4),
        (("try: yield env.timeout(5)", "except simpy.Interrupt: yield from use(left, 5)"), 0),
        (
            (
                "turn = left.request(); yield turn",
                "try: yield env.event()",
                "except simpy.Interrupt: left.release(turn)",
            ),
            0,
        ),
    ],
    ids=["cut off", "served in the handler", "told to leave"],
)
def test_a_service_that_an_interrupt_cuts_off_is_not_completed(tmp_path, lines, lost):
    log = guests(tmp_path, "env.process(alarm(env.active_process))", *lines, before=ALARM)
    assert (counts(log), log.stats.stations["left"].interrupted) == ((4, 4 - lost, lost), lost)


@pytest.mark.parametrize("name", ["bus_table", "clean_up"])
@pytest.mark.parametrize("clearing", ["yield from use(right, 5)", "yield env.timeout(5)"])
def test_downtime_that_frees_an_items_server_takes_it_away(tmp_path, name, clearing):
    helper = f"def {name}(turn):\n    {clearing}\n    left.release(turn)\n"
    lines = ("turn = left.request(); yield turn", "yield env.timeout(8)", f"env.process({name}(turn))")
    assert f"--downtime {name}" in guests(tmp_path, *lines, before=helper).problems[0].hint
    log = guests(tmp_path, *lines, before=helper, downtime=name)
    assert (counts(log), log.stats.time_in_system) == ((4, 4, 0), 8)
    assert log.stats.stations["left"].utilisation == pytest.approx(32 / 80)


def test_stats_repeats_what_tracing_said(tmp_path):
    log = guests(tmp_path, "yield from use(left, 1)", "if not right.count: yield from use(right, 30)")
    log.save(tmp_path / "log.json")
    assert api.read_log(tmp_path / "log.json").problems == log.problems
    assert simreel("stats", "log.json", cwd=tmp_path).stdout.count("counts as lost") == 1


@pytest.mark.parametrize("making", ["@dataclass\nclass Clinic:", "class Clinic(NamedTuple):"])
def test_resources_that_are_given_to_a_class_take_its_field_names(tmp_path, making):
    text = f"""
from dataclasses import dataclass
from typing import NamedTuple

{making}
    nurse: simpy.Resource
    doctor: simpy.Resource

clinic = Clinic(simpy.Resource(env), simpy.Resource(env))
env.process(use(clinic.nurse, 1)), env.process(use(clinic.doctor, 1))
"""
    assert list(traced(tmp_path, USE + text).stats.stations) == ["nurse", "doctor"]


@pytest.mark.parametrize(
    ("delivering", "items", "in_system"),
    [("yield env.timeout(7)", 4, 4), ("yield from use(right, 1)", 12, 2)],
    ids=["unseen", "at a station"],
)
def test_helpers_that_nobody_waits_for_do_not_extend_an_item(tmp_path, delivering, items, in_system):
    lines = ("for _ in range(2):", "    yield from use(left, 2)", "    env.process(deliver())")
    log = guests(tmp_path, *lines, before=f"def deliver():\n    {delivering}\n")
    assert (counts(log), log.stats.time_in_system) == ((items, items, 0), in_system)
    assert (log.header["engine"], kinds(log)) == ("trace-1", [("assumed", "deliver")])


CROWD = """
random.seed(4)
booth, turned_away = simpy.Resource(env), []

def is_long():
    return len(booth.queue) > 1

def voter():
    {voter}
    yield from use(booth, 3)

def street():
    for _ in range(90):
        yield env.timeout(1)
        {street}
        env.process(voter())
    yield env.timeout(1)
    open("count.txt", "w").write(str(len(turned_away)))

env.process(street())
"""
BY_CHANCE = "random.random() < 0.2"


@pytest.mark.parametrize("decider", ["voter", "street"])
@pytest.mark.parametrize(
    "lines",
    [
        (f"if len(booth.queue) > 1 and {BY_CHANCE}:",),
        (f"if is_long() and {BY_CHANCE}:",),
        ("ahead = len(booth.queue)", "mood = 0", "if ahead > 1: mood = -1", f"if mood and {BY_CHANCE}:"),
    ],
    ids=["in the test", "in a function", "through variables"],
)
def test_balking_by_chance_is_found_while_the_queue_only_grows(tmp_path, decider, lines):
    indent, leaving = ("\n    ", "return") if decider == "voter" else ("\n        ", "continue")
    parts = {"voter": "", "street": "", decider: f"{indent.join(lines)} turned_away.append(1); {leaving}"}
    log = traced(tmp_path, USE + CROWD.format(**parts))
    assert (log.stats.arrived, log.stats.lost) == (90, int((tmp_path / "count.txt").read_text()))


def test_a_look_that_decides_nothing_makes_no_balk_of_a_growing_queue(tmp_path):
    voter = f"print(len(booth.queue))\n    if env.now > 5 and {BY_CHANCE}: return"
    assert traced(tmp_path, USE + CROWD.format(voter=voter, street="")).stats.lost == 0


LOOMS = """
fitter, oiler = simpy.PreemptiveResource(env), simpy.Resource(env)

def loom(running):
    while True:
        yield env.timeout(running)
        yield from use(fitter, 2, priority=0)
        {then}

def chores():
    while True:
        try:
            yield from use(fitter, 7, priority=1)
        except simpy.Interrupt:
            pass
"""


def test_each_repair_of_a_machine_that_never_ends_is_an_item(tmp_path):
    log = traced(tmp_path, USE + LOOMS.format(then="") + "env.process(loom(18)), env.process(loom(18))", 90)
    assert (counts(log), kinds(log)) == ((8, 8, 0), [("assumed", "loom")])
    assert (log.stats.time_in_system, log.stats.stations["fitter"].mean_wait) == (2.25, 0.25)


def test_a_chore_that_a_repair_cuts_off_goes_on_as_the_same_item(tmp_path):
    log = traced(tmp_path, USE + LOOMS.format(then="") + "env.process(loom(18)), env.process(chores())", 90)
    assert (log.stats.lost, log.stats.stations["fitter"].interrupted) == (0, 4)
    assert (log.stats.sources["loom"].completed, log.stats.sources["loom"].time_in_system) == (4, 2)


def test_rounds_of_several_stations_stay_one_item_and_the_warning_says_why(tmp_path):
    log = traced(tmp_path, USE + LOOMS.format(then="yield from use(oiler, 1)") + "env.process(loom(18))")
    assert (counts(log), log.header["engine"]) == ((1, 0, 0), "trace-1")
    assert ("not_traced", "loom") in kinds(log)
