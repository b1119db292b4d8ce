"""The rules of docs/language.md, on runs with no chance in them, against times worked out on paper."""

import math

import pytest
from pytest import approx

import simreel
from simreel.engines import ENGINES
from simreel.portable.errors import RunError
from tests.helpers import DESK, model_from, record
from tests.helpers import simreel as command
from tests.small_models import delay, exponential, fixed, model, model_text, resource, source, station

NURSE = resource("nurse", 1)


@pytest.fixture(params=["rust", "simpy"])
def run(request):
    def run(*parts, actions=(), **keys):
        return simreel.run(model(*parts, **keys), engine=request.param, actions=list(actions))

    return run


def times(log, event_type):
    """Return the item and the time of each event of a type."""
    return [(event["id"], event["t"]) for event in log.events if event["type"] == event_type]


def action(at, name, *args):
    return {"at": at, "action": name, "args": list(args)}


def test_a_freed_unit_goes_to_whoever_has_waited_longest_at_any_station(run):
    steps = [station("a", fixed(2), "b", needs="nurse"), station("b", fixed(3), needs="nurse")]
    log = run(source("a", at=[0, 1, 3]), *steps, resource=NURSE)
    assert times(log, "a_start") == [(1, 0), (2, 2), (3, 7)]
    assert times(log, "b_start") == [(1, 4), (2, 9), (3, 12)]
    assert log.stats.resources["nurse"].utilisation == approx(0.15)


def test_one_that_cannot_have_all_it_needs_takes_none_and_holds_up_no_other_station(run):
    sources = [source("x", "one", at=[0]), source("both", "two", at=[1]), source("y", "three", at=[2])]
    steps = [
        station("x", fixed(5), needs="tug"),
        station("both", fixed(1), needs=["tug", "berth"]),
        station("y", fixed(10), needs="berth"),
    ]
    log = run(sources, *steps, resource=[resource("tug", 1), resource("berth", 1)])
    assert (times(log, "y_start"), times(log, "both_start")) == ([(3, 2)], [(2, 12)])


def test_any_takes_the_first_that_is_free_and_leaves_enough_for_the_other_needs(run):
    either = station("call", fixed(5), needs=[{"any": ["expert", "novice"]}, "expert"])
    log = run(source("call", at=[0]), either, resource=[resource("expert", 1), resource("novice", 1)])
    assert times(log, "novice_seized") == times(log, "expert_seized") == [(1, 0)]


def test_a_seized_unit_is_kept_until_it_is_released_or_the_item_leaves(run):
    onward = [{"to": "stay", "when": "now < 2"}, {"to": "out"}]
    steps = [station("admit", fixed(1), onward, seize="bed"), delay("stay", fixed(4), "pay", release="bed")]
    log = run(source("admit", initial=3), *steps, delay("pay", fixed(9)), resource=resource("bed", 1))
    assert times(log, "bed_released") == [(1, 5), (2, 6), (3, 7)]


@pytest.mark.parametrize(("rule", "end"), [("resume", 12), ("restart", 16)])
def test_the_latest_started_of_the_least_urgent_is_displaced(run, rule, end):
    sources = [source("desk", at=[0, 1, 2]), source("desk", "urgent", at=[5], priority=-1)]
    desk = station("desk", fixed(10), servers=2, preempt=rule, by_source={"urgent": {"service": fixed(1)}})
    log = run(sources, desk)
    assert (times(log, "desk_preempted"), times(log, "desk_resumed")) == ([(2, 5)], [(2, 6)])
    assert times(log, "desk_to_out") == [(4, 6), (1, 10), (2, end), (3, 20)]
    assert (log.stats.stations["desk"].mean_wait, log.stats.stations["desk"].mean_interruption) == (2, 0.25)


def test_work_stays_with_a_failed_unit_and_lends_its_operator_to_the_repair(run):
    failures = {"up": fixed(4), "down": fixed(3), "needs": "nurse"}
    log = run(
        source("mill", at=[1]),
        station("mill", fixed(5), servers=1, needs="nurse", failures=failures),
        resource=NURSE,
        horizon=10,
    )
    assert (times(log, "mill_paused"), times(log, "mill_resumed"), times(log, "mill_to_out")) == (
        [(1, 4)],
        [(1, 7)],
        [(1, 9)],
    )
    assert (log.stats.stations["mill"].downtime, log.stats.stations["mill"].utilisation) == approx(
        (0.3, 5 / 7)
    )


@pytest.mark.parametrize(("rule", "service", "end"), [("pause", 6, 22), ("finish", 6, 7), ("pause", 4, 5)])
def test_work_at_the_end_of_a_shift(run, rule, service, end):
    day = resource("nurse", {"shifts": [[0, 1], [5, 0]], "cycle": 20}, off_shift=rule)
    log = run(source("a", at=[1]), station("a", fixed(service), needs="nurse"), resource=day)
    assert times(log, "a_to_out") == [(1, end)]


def test_a_crash_of_a_resource_sends_its_work_back_and_more_units_start_more(run):
    actions = [
        action(2, "crash", "nurse"),
        action(3, "restore", "nurse"),
        action(4, "set_servers", "nurse", 2),
    ]
    log = run(source("a", initial=2), station("a", fixed(5), needs="nurse"), resource=NURSE, actions=actions)
    assert times(log, "a_interrupted") == [(1, 2)]
    assert times(log, "a_to_out") == [(1, 8), (2, 9)]


def test_a_parameter_in_an_expression_can_be_set_during_a_run(run):
    keys = {"resource": resource("nurse", "2 * teams"), "params": {"teams": 1}}
    log = run(
        source("a", initial=5),
        station("a", fixed(9), needs="nurse"),
        **keys,
        actions=[action(1, "set_param", "teams", 2)],
    )
    assert [time for _, time in times(log, "a_start")] == [0, 0, 1, 1, 9]


@pytest.mark.parametrize("assignments", [{}, {"set": {"size": exponential("mean")}}])
def test_every_draw_after_a_parameter_is_set_has_its_new_value(assignments):
    # The kernel makes its draws a block at a time, and SimPy one by one.
    written = model(
        source("a", every=exponential("mean"), **assignments),
        station("a", exponential("mean"), **({"order": "item.size"} if assignments else {})),
        params={"mean": 1},
        streams="keyed",
    )
    change = [action(5, "set_param", "mean", 3)]
    kernel, simpy = (simreel.run(written, engine=engine, actions=change) for engine in ("rust", "simpy"))
    assert kernel.events == simpy.events
    assert kernel.events != simreel.run(written).events


def test_the_lowest_order_goes_first(run):
    log = run(source("a", at=[0, 1, 2, 3]), station("a", fixed(10), order="-now"))
    assert [item for item, _ in times(log, "a_start")] == [1, 4, 3, 2]


@pytest.mark.parametrize(
    ("condition", "start"),
    [
        ("now >= 48", 48),
        ("now > 48", 48),
        ("item.age >= 2.5", 9.6),
        ("now % 30 == 0", 30),
        ("20 <= now % 24 < 21", 20),
        ("floor(now / 9) == 3 and not busy('gate')", 27),
        ("min(now, 50) * 2 - 10 > max(item.age, 70)", 40),
        ("abs(now - 60) < 1 if now > 30 else 0", 59),
    ],
)
def test_a_condition_on_the_clock_starts_an_item_when_it_comes_true(run, condition, start):
    log = run(source("gate", at=[7.1]), delay("gate", fixed(1), wait_until=condition))
    assert times(log, "gate_start") == [(1, start)]


def test_assignments_are_in_file_order_and_variables_are_levels(run):
    sources = [source("sell", at=[1, 2], set={"want": 3}), source("fill", "lorry", at=[10])]
    selling = delay(
        "sell", fixed(0), wait_until="stock >= item.want", on_start={"stock": "stock - item.want"}
    )
    filling = delay("fill", fixed(0), on_end={"load": "2 * stock", "stock": "stock + item.load"})
    log = run(sources, selling, filling, variables={"stock": 5}, horizon=20)
    assert [(event["t"], event["value"]) for event in log.events if "value" in event] == [
        (0, 5),
        (1, 2),
        (10, 6),
        (10, 3),
    ]
    assert log.stats.levels["stock"].mean == approx((5 + 18 + 30) / 20)


@pytest.mark.parametrize(
    "expression",
    [
        "7 // 2",
        "-7 // 2",
        "-7 % 3",
        "7.5 % -2",
        "1 < 2 < 2",
        "0 or 3",
        "2 and 0",
        "not 0.5",
        "1 - 2 - 3",
        "2 * (3 + 4) / 8",
        "min(3, 1, 2) + max(1, 2)",
        "abs(-2) if True else 1 / 0",
        "floor(-1.5) + ceil(2 / 3)",
        "1 // 0.1",
    ],
)
def test_arithmetic_is_pythons(run, expression):
    # Adding the clock keeps the kernel from working it out beforehand.
    reads_state = expression.replace("2", "(2 + now)")
    log = run(source("out", at=[0], set={"a": expression, "b": reads_state}), variables={"a": 99, "b": 99})
    wanted = eval(expression, {"floor": math.floor, "ceil": math.ceil})
    assert log.stats.levels["a"].at_end == wanted
    assert log.stats.levels["b"].at_end == wanted


def test_a_batch_starts_when_it_is_full_or_has_waited_and_reads_its_totals(run):
    oven = station("oven", fixed("batch.size + batch.weight"), batch={"size": 3, "max_wait": 20})
    log = run(source("oven", at=[0, 1, 2, 3, 4], set={"weight": 2}), oven)
    assert times(log, "oven_start") == [(1, 2), (2, 2), (3, 2), (4, 23), (5, 23)]
    assert [time for _, time in times(log, "oven_to_out")] == [11, 11, 11, 29, 29]
    assert log.stats.stations["oven"].utilisation == approx(0.15)


def test_a_group_is_batched_together_though_nobody_waits_for_more(run):
    log = run(source("oven", at=[1], group=3), station("oven", fixed(5), batch={"size": 4, "max_wait": 0}))
    assert times(log, "oven_to_out") == [(1, 6), (2, 6), (3, 6)]


def branches(to, **services):
    return [delay(name, fixed(time), to, on_end={f"did_{name}": 1}) for name, time in services.items()]


def test_a_join_waits_for_the_last_copy_and_keeps_what_each_has_set(run):
    join = delay("both", fixed("item.did_a + item.did_b"), join="all")
    log = run(source({"fork": ["a", "b"]}, at=[0]), *branches("both", a=3, b=5), join)
    assert times(log, "both_to_out") == [(1, 7)]
    assert (log.stats.arrived, log.stats.completed, log.stats.in_system) == (1, 1, 0)


def test_the_first_copy_goes_on_while_the_others_finish(run):
    join = delay("first", fixed("item.did_a + item.did_b"), join="first")
    log = run(source({"fork": ["a", "b"]}, at=[0]), *branches("first", a=3, b=5), join, stop="empty")
    assert (log.stats.time_in_system, log.stats.end, log.stats.exits["out"].count) == (4, 5, 1)


def test_without_a_join_each_copy_counts_at_its_exit_and_the_item_once(run):
    log = run(source({"fork": ["a", "b"]}, at=[0]), *branches("out", a=3, b=5))
    assert (log.stats.completed, log.stats.time_in_system, log.stats.exits["out"].count) == (1, 5, 2)


def test_three_branches_can_be_joined_two_and_then_one(run):
    steps = [*branches("pair", a=1, b=2), *branches("whole", c=9)]
    steps += [delay("pair", fixed(1), "whole", join="all"), delay("whole", fixed(1), join="all")]
    log = run(source({"fork": ["a", "b", "c"]}, at=[0]), *steps)
    assert (times(log, "pair_start"), times(log, "whole_start")) == ([(1, 2)], [(1, 9)])


def test_a_fork_that_forks_for_ever_meets_the_limit(run):
    with pytest.raises(RunError, match="`fork` is more than 100 forks deep for item 1 at time 101"):
        run(source("a", at=[0]), delay("a", fixed(1), {"fork": ["a", "out"]}), horizon=200)


def test_a_lost_exit_keeps_its_items_out_of_the_time_in_system(run):
    routes = [{"to": "gone", "when": "queue('a') + queue('b') >= 1"}, {"shortest": ["a", "b"]}]
    exits = [{"name": "out"}, {"name": "gone", "lost": True}]
    log = run(source(routes, initial=5), station("a", fixed(2)), station("b", fixed(2)), exit=exits)
    assert (log.stats.lost, log.stats.time_in_system) == (2, approx(8 / 3))
    assert times(log, "a_start") == [(1, 0), (3, 2)]


@pytest.mark.parametrize(("keys", "arrived", "end"), [({"until": 30}, 6, 30), ({"limit": 4}, 4, 21)])
def test_a_run_stops_when_its_sources_are_spent_and_it_is_empty(run, keys, arrived, end):
    log = run(source("a", every=fixed(10), group=3, **keys), delay("a", fixed(1)), stop="empty")
    assert (log.stats.arrived, log.stats.end) == (arrived, end)
    assert log.stats.stations["a"].mean_in_service == approx(arrived / end)
    assert log.stats.throughput == approx(arrived / end * 60)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"service": fixed("1 / (3 - now)")}, "`service` divides by zero for item 2 at time 3.000000"),
        ({"service": exponential("2 - now")}, "`service` is negative for item 2 at time 3.000000"),
        (
            {"service": {"uniform": ["now", 2]}},
            r"`service` has the arguments \[3,2\], which do not suit it, for item 2",
        ),
        (
            {"next": [{"to": "gone", "p": "now / 3"}, {"to": "out"}]},
            "`p` is outside 0 to 1 for item 2 at time 4",
        ),
        ({"next": [{"to": "out", "when": "now < 2"}]}, "`when` is true on no route for item 2 at time 4"),
        ({"on_end": {"x": "1 % (4 - now)"}}, "`on_end.x` divides by zero for item 2 at time 4"),
    ],
)
def test_a_value_that_makes_no_sense_names_its_key_item_and_time(run, keys, message):
    with pytest.raises(RunError, match=message) as failure:
        run(source("a", at=[0, 3]), delay("a", fixed(1)) | keys)
    [problem] = failure.value.problems
    assert (problem.kind, problem.file, problem.within[-1]) == ("bad_value", "model.toml", "a")


def crossed():
    sources = [source("left", "one", at=[0, 5]), source("right", "two", at=[0])]
    steps = [station("left", fixed(1), "eat", seize="knife"), station("eat", fixed(1), needs="spoon")]
    steps += [station("right", fixed(1), "cut", seize="spoon"), station("cut", fixed(1), needs="knife")]
    return model_text(sources, *steps, resource=[resource("knife", 1), resource("spoon", 1)])


@pytest.mark.parametrize("words", [["run", "-o", "log.json"], ["run", "--engine", "simpy"], ["study"]])
def test_a_deadlock_says_who_holds_what(tmp_path, words):
    (tmp_path / "table.toml").write_text(crossed())
    done = command(words[0], "table.toml", *words[1:], cwd=tmp_path)
    said = " ".join((done.stderr if words[0] == "run" else done.stderr + done.stdout).split())
    assert "deadlock" in said and "3 items can never move again" in said
    assert "Item 1 holds `knife`, and waits at `eat` for `spoon`." in said
    assert "Item 2 holds `spoon`, and waits at `cut` for `knife`." in said


def test_stations_that_block_each_other_deadlock_in_a_model_of_schema_1_too(run):
    steps = [
        station("a", fixed(1), "b", queue_limit=0),
        station("b", fixed(2), [{"to": "a", "p": 1}, {"to": "out"}], queue_limit=0),
    ]
    log = run(source("feed", every=fixed(1)), station("feed", fixed(0.5), "a"), *steps, horizon=20)
    assert log.header["schema"] == 1
    assert [(group.at, group.wants) for group in log.stats.stuck.groups[:3]] == [
        ("feed", ["a"]),
        ("a", ["b"]),
        ("b", ["a"]),
    ]


@pytest.mark.parametrize(("arrivals", "causes"), [({"at": [1, 2]}, ["batch"]), ({"every": fixed(40)}, [])])
def test_an_unfilled_batch_is_stuck_only_once_nothing_more_can_come(run, arrivals, causes):
    stuck = run(source("oven", **arrivals), station("oven", fixed(1), batch={"size": 3})).stats.stuck
    assert [group.cause for group in (stuck.groups if stuck else [])] == causes


@pytest.mark.parametrize(
    "engine", ["rust", "simpy", "salabim", "ciw", pytest.param("ts", marks=pytest.mark.needs_node)]
)
def test_an_expression_of_parameters_is_its_number_on_every_engine(engine):
    written = DESK.replace("exponential = 5", 'exponential = "20 / (2 * clerks)"')
    log = record(engine, model_from(written))
    assert log.header["schema"] == 1
    assert log.events == record(engine, model_from(DESK)).events


@pytest.mark.parametrize("engine", ["ts", "simscript", "salabim", "ciw"])
def test_other_engines_refuse_by_name(engine):
    spec = model(
        source("a", every=fixed("1 + now")), station("a", fixed(1), needs="nurse", priority=1), resource=NURSE
    ).spec()
    assert ENGINES[engine].refusal(spec) == "`needs`, `resource`, `state expressions` and `station priority`"


def test_a_log_carries_what_each_event_means_and_is_regenerated(tmp_path):
    log = simreel.run(model(source("a", at=[0]), station("a", fixed(1), needs="nurse"), resource=NURSE))
    assert log.header["schema"] == 2
    assert log.header["catalog"]["events"]["nurse_seized"] == {"effect": "seize", "place": "nurse"}
    assert {"kind": "resource", "name": "nurse", "units": 1} in log.header["catalog"]["places"]
    assert simreel.verify(log).ok


def test_a_study_has_metrics_of_exits_resources_classes_and_levels():
    arriving = source("a", every=fixed(10), classes={"only": 1}, set={"seen": "seen + 1"})
    keys = {"resource": NURSE, "variables": {"seen": 0}}
    study = simreel.study(model(arriving, station("a", fixed(4), needs="nurse"), **keys), replications=2)
    wanted = {
        "arrived": 9,
        "exits.out.count": 9,
        "resources.nurse.utilisation": 0.36,
        "classes.only.time_in_system": 4,
        "levels.seen.level": 4.5,
    }
    assert {name: study.metrics[name].mean for name in wanted} == approx(wanted)


def test_a_copy_can_tell_that_it_has_lost_its_race(run):
    late = [{"to": "first", "when": "item.beaten"}, {"to": "backup"}]
    steps = [delay("ask", fixed("1 + now"), "first"), delay("timer", fixed(5), late)]
    steps += [delay("backup", fixed(1), "first"), delay("first", fixed(0), join="first")]
    log = run(source({"fork": ["ask", "timer"]}, every=fixed(60), first=0), *steps)
    assert (times(log, "backup_start"), times(log, "first_to_out")) == ([(2, 65)], [(1, 1), (2, 66)])
