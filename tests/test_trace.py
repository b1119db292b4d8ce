"""Scripts as people write them."""

import json
import subprocess
import sys
from textwrap import dedent

import pytest

import simreel as api
from simreel.log.fold import censuses
from simreel.portable.trace.unseeded_calls import unseeded
from simreel.tracing import script_at, trace
from tests.helpers import ROOT, simreel, write_site

VISIT = """
import simpy

def visit(env, place, at=0, service=4, **how):
    yield env.timeout(at)
    with place.request(**how) as turn:
        yield turn
        yield env.timeout(service)
"""
FUNCTION = """
import random, simpy, simreel

@simreel.simulation(clerks=1, work=4)
def shop(params, seed, log):
    env = simpy.Environment()
    till = simpy.Resource(env, params["clerks"])
    def customer():
        with till.request() as turn:
            yield turn
            yield env.timeout(random.expovariate(1 / params["work"]))
    def door():
        while True:
            yield env.timeout(random.expovariate(1 / 8))
            env.process(customer())
    env.process(door())
    env.run(2000)
"""


def script(folder, *parts, name="model.py"):
    (folder / name).write_text("".join(map(dedent, parts)), "utf-8")
    return folder / name


def events_of(log):
    """Return each event's time, its item or its value, and its type."""
    return [(event["t"], event.get("value", event["id"]), event["type"]) for event in log.events]


def test_tracing_changes_nothing_and_verifying_needs_the_script_named(tmp_path):
    ward = ROOT / "site_src/models/ward.py"
    plain = subprocess.check_output([sys.executable, ward], text=True)
    assert simreel("trace", ward, cwd=tmp_path).stdout == plain != ""
    assert "name it with --script" in simreel("verify", "ward.log.json", cwd=tmp_path, status=2).stderr
    simreel("verify", "ward.log.json", "--script", ward, cwd=tmp_path)
    edited = script(tmp_path, ward.read_text("utf-8"), "# A comment.\n", name="ward.py")
    assert "is not the one" in api.verify(tmp_path / "ward.log.json", script=edited).problem


def test_a_traced_factory_measures_what_the_engine_does(tmp_path, factory):
    peer = script(tmp_path, (ROOT / "bench/peers.py").read_text("utf-8"), "simpy_factory(42)\n")
    traced = api.trace(peer).stats
    run = api.run(factory, engine="simpy").stats
    assert list(traced.stations.values()) == [run.stations[name] for name in ("code", "review", "ci")]
    assert list(traced.stations) == ["agents", "reviewers", "after_agents"]
    assert (traced.throughput, traced.time_in_system) == (run.throughput, run.time_in_system)


def test_reneging_under_main_with_no_until(tmp_path):
    main = """
    def hasty(env, desk):
        turn = desk.request()
        yield turn | env.timeout(1)
        desk.queue.remove(turn) if env.now < 5 else turn.cancel()

    if __name__ == "__main__":
        env = simpy.Environment()
        desk = simpy.Resource(env)
        env.process(visit(env, desk, at=1)), env.process(visit(env, desk, at=2))
        env.run(until=3)
        env.process(hasty(env, desk))
        env.run(until=6)
        env.process(hasty(env, desk))
        env.run()
        raise SystemExit(0)
    """
    log = api.trace(script(tmp_path, VISIT, main))
    assert (3, 3, "desk_queue") in events_of(log) and (4, 3, "desk_timeout_to_gave_up") in events_of(log)
    assert (log.stats.horizon, log.stats.completed, log.stats.lost) == (9, 2, 2)
    assert log.stats.stations["desk"].mean_wait == 1.5


def test_preemption_and_a_change_of_capacity(tmp_path):
    main = """
    def meek(env):
        try:
            yield from visit(env, crane, priority=2)
        except simpy.Interrupt:
            crane._capacity = 2
            yield from visit(env, crane, priority=2)

    env = simpy.Environment()
    crane = simpy.PreemptiveResource(env)
    env.process(meek(env)), env.process(visit(env, crane, at=1, priority=1))
    env.run()
    """
    log = api.trace(script(tmp_path, VISIT, main))
    assert (1, 1, "crane_interrupted_to_crane") in events_of(log) and (1, 2, "crane_servers") in events_of(
        log
    )
    crane = log.stats.stations["crane"]
    assert (crane.interrupted, crane.started, crane.utilisation) == (1, 3, pytest.approx(1))


def test_nested_processes_are_one_item_that_can_hold_two_servers(tmp_path):
    main = """
    def patient(env):
        with bed.request() as turn:
            yield turn
            yield env.process(visit(env, doctor, service=2))
            yield env.timeout(1)

    def main(env):
        yield env.all_of([env.process(patient(env)) for _ in range(3)])

    env = simpy.Environment()
    bed, doctor = simpy.Resource(env, 2), simpy.Resource(env)
    env.run(env.process(main(env)))
    """
    log = api.trace(script(tmp_path, VISIT, main))
    [census] = censuses(log, [1])
    assert [
        census[state]
        for state in (("serve", "bed"), ("queue", "bed"), ("serve", "doctor"), ("queue", "doctor"))
    ] == [2, 1, 1, 1]
    assert (log.stats.arrived, log.stats.completed, log.stats.time_in_system) == (3, 3, 5)
    assert log.stats.stations["bed"].mean_in_service == pytest.approx(12 / 7)


def test_names_come_from_variables_attributes_keys_and_owners(tmp_path):
    main = """
    class Stage:
        def __init__(self, env, name=None):
            self.name, self.resource = name, simpy.Resource(env)

    class Gate(simpy.Resource):
        def __init__(self, env):
            super().__init__(env, capacity=float("inf"))

    env = simpy.Environment()
    café = simpy.Resource(env)
    rooms = {name: simpy.Resource(env) for name in ("x-ray", "手術")}
    lanes = [simpy.Resource(env) for _ in range(2)]
    named = dict(till=simpy.Resource(env))
    triage, other, gate = Stage(env), Stage(env, "plaster room"), Gate(env)
    unused = simpy.Resource(env)
    for place in (café, *rooms.values(), *lanes, named["till"], triage.resource, other.resource, gate):
        env.process(visit(env, place))
    env.run()
    """
    catalog = api.trace(script(tmp_path, VISIT, main)).catalog
    labels = ["café", "x-ray", "手術", "lanes 1", "lanes 2", "till", "triage", "plaster room", "gate"]
    assert [catalog.labels[name] for name in catalog.stations] == labels
    assert catalog.stations["gate"].is_unlimited


def test_levels_and_notes_on_what_was_not_traced(tmp_path):
    main = """
    import simpy

    def run(size):
        env = simpy.Environment()
        tank, shelf = simpy.Container(env, size, init=1.5), simpy.Store(env)
        def work():
            yield env.timeout(2)
            yield tank.put(1) & shelf.put("box")
            yield tank.get(9)
        env.process(work())
        env.run(4)

    run(10), run(20)
    """
    first, second = (api.trace(script(tmp_path, main), env=number) for number in (None, 2))
    assert (first.stats.levels["tank"].mean, first.stats.levels["shelf"].at_end) == (2, 1)
    assert [log.catalog.levels["tank"].capacity for log in (first, second)] == [10, 20]
    assert "only its level" in first.notes[0] and "numbered 1 and 2; choose one with --env" in first.notes[1]


def test_a_warning_has_a_kind_and_keeps_its_option_in_its_hint(tmp_path):
    main = """
    for start in (5, 0):
        env = simpy.Environment(start)
        env.process(visit(env, simpy.Resource(env)))
        env.run()
    """
    [run] = trace(script_at(script(tmp_path, VISIT, main)), [None], {})
    environments, clock = run.warnings
    assert (environments.kind, environments.value) == ("several_environments", 1)
    assert "1 and 2" in environments.message and "--env" not in environments.message
    assert environments.hint == "choose one with --env"
    assert (clock.kind, clock.value) == ("not_traced", 5)


def test_the_hash_of_the_sources_covers_modules_and_data_but_not_output(tmp_path):
    script(tmp_path, VISIT, name="parts.py")
    main = """
    import pathlib, sys, simpy, parts
    env = simpy.Environment()
    desk = simpy.Resource(env)
    env.process(parts.visit(env, desk, service=float(open("service.txt").read())))
    env.run()
    pathlib.Path("out.txt").write_text(sys.argv[1])
    """

    def sources():
        return api.trace(script(tmp_path, main), args=["a"]).header["sources"]

    (tmp_path / "service.txt").write_text("3")
    first = sources()
    assert sources() == first
    (tmp_path / "service.txt").write_text("3.0")
    second = sources()
    script(tmp_path, VISIT, "\n", name="parts.py")
    assert len({first, second, sources()}) == 3
    assert not (tmp_path / "__pycache__").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = (", "model.py:1: '(' was never closed"),
        ("import nothing_such", "model.py:1: ModuleNotFoundError"),
        (
            VISIT + "env = simpy.Environment()\nenv.process(visit(env, None))\nenv.run()",
            "model.py:6: AttributeError",
        ),
        (VISIT, "made no SimPy environment"),
        ("import simpy\nsimpy.Environment().run(5)", "used no SimPy resource"),
        ("import os\nos._exit(3)", "Python ended with status 3"),
        (
            "import simreel\n@simreel.simulation()\ndef f(p, s, log):\n  log.finish(1, 'a', 'desk')",
            "item a is not at `desk`",
        ),
        (
            "import simreel\n@simreel.simulation()\ndef f(p, s, log):\n  log.queue(-1, 'a', 'desk')",
            "model.py:4: a time must be",
        ),
    ],
)
def test_a_failing_script_names_its_line_and_leaves_no_log(tmp_path, text, message):
    script(tmp_path, text)
    assert message in simreel("trace", "model.py", cwd=tmp_path, status=2).stderr
    assert not list(tmp_path.glob("*.json"))


@pytest.mark.parametrize(
    ("body", "kind", "file", "line", "value"),
    [
        ("x = (", "syntax", "model.py", 4, None),
        ("1 / 0", "script", "model.py", 4, "ZeroDivisionError"),
        ("parts.fail()", "script", "parts.py", 3, "KeyError"),
        ("raise SystemExit(3)", "script", "model.py", 4, 3),
        ("log.queue(-1, 'a', 'desk')", "bad_value", "model.py", 4, -1),
        ("log.give_up(1, 'a', 'desk')", "impossible_event", "model.py", None, "a"),
        ("log.arrive(1, 'a'); log.time_unit = 'mins'", "unknown_name", "model.py", None, "mins"),
    ],
)
def test_a_failure_has_a_kind_a_place_and_a_value(tmp_path, monkeypatch, body, kind, file, line, value):
    monkeypatch.chdir(tmp_path)
    script(tmp_path, "\ndef fail():\n    raise KeyError\n", name="parts.py")
    script(tmp_path, f"import simreel, parts\n@simreel.simulation()\ndef f(p, s, log):\n  {body}")
    with pytest.raises(api.InputError) as failure:
        api.trace("model.py")
    [problem] = failure.value.problems
    assert (problem.kind, problem.file, problem.line, problem.value) == (kind, file, line, value)


def test_a_function_emits_its_own_events(tmp_path):
    main = """
    from simreel import simulation

    @simulation(work=2)
    def desk(params, seed, log):
        log.horizon, log.time_unit = 10, "h"
        log.station("desk", 1)
        log.leave(1 + params["work"], "Zoë", "home")
        log.start(1, "Zoë", "desk")
        log.arrive(5, seed, "door")
        log.level(11, "late", 1)
    """
    log = api.trace(script(tmp_path, main), seed=7, params={"work": 3})
    assert events_of(log) == [
        (1, 1, "desk_queue"),
        (1, 1, "desk_start"),
        (4, 1, "to_home"),
        (5, 2, "new_door_start"),
    ]
    assert (log.header["model"]["items"], log.header["params"]) == (["Zoë", "7"], {"work": 3})
    assert (log.stats.stations["desk"].utilisation, log.stats.in_system) == (0.3, 1)


def test_studies_of_a_function_agree_with_theory_and_with_its_own_runs(tmp_path):
    path = script(tmp_path, FUNCTION)
    sweep = api.sweep(path, {"clerks": [1, 2]}, replications=20, cache=False)
    for point, load in zip(sweep.points, (0.5, 0.25), strict=True):
        assert point.metrics["stations.till.utilisation"].mean == pytest.approx(load, rel=0.08)
    runs = [api.trace(path, seed=seed).stats.time_in_system for seed in (5, 6)]
    assert api.study(path, replications=2, seed=5).metrics["time_in_system"].mean == pytest.approx(
        sum(runs) / 2
    )
    with pytest.raises(api.InputError, match="mark a function"):
        api.study(ROOT / "site_src/models/ward.py")


@pytest.mark.parametrize(
    ("chance", "named"),
    [
        ("import random as r\nservice = r.random()", "model.py:10: `random.random` is unseeded"),
        (
            "from numpy.random import default_rng\nservice = default_rng().random()",
            "model.py:10: `numpy.random.default_rng()` has no seed",
        ),
    ],
)
def test_the_build_names_unseeded_randomness(tmp_path, chance, named):
    site = write_site(tmp_path, "::: replayer model=model\n:::\n")
    run = """
    env = simpy.Environment()
    env.process(visit(env, simpy.Resource(env), service=service))
    env.run()
    """
    script(site / "models", VISIT, chance, run)
    with pytest.raises(api.CheckFailed, match="does not repeat") as failure:
        api.build(site, tmp_path / "dist")
    assert named in str(failure.value)


def test_each_unseeded_cause_is_one_problem_at_its_first_line():
    sources = {"shop/draws.py": b"import random, time\nrandom.random()\nrandom.gauss()\ntime.time()"}
    draw, clock = unseeded(sources, globals_seeded=False, clocks=True)
    assert (draw.kind, draw.file, draw.line, draw.value) == ("unseeded", "shop/draws.py", 2, "random.random")
    assert draw.hint == "call `random.seed(42)` first"
    assert (clock.line, clock.value) == (4, "time.time")
    assert unseeded(sources, globals_seeded=True) == []


def test_a_site_reruns_a_script_only_when_its_files_change_and_verifying_it_runs_nothing(tmp_path):
    site = write_site(tmp_path / "site", "{{ model.script.horizon }}\n\n::: source model=model\n:::\n")
    main = f"""
    open({str(tmp_path / "runs")!r}, "a").write("x")
    env = simpy.Environment()
    env.process(visit(env, simpy.Resource(env), service=int(open("service.txt").read())))
    env.run()
    """
    script(site / "models", VISIT, main)
    for service, runs in (("3", 2), ("3", 2), ("5", 4)):
        (site / "models/service.txt").write_text(service)
        dist = api.build(site, tmp_path / "dist")
        assert (dist / "index.md").read_text("utf-8").startswith(service)
        assert api.verify(dist).ok and len((tmp_path / "runs").read_text("utf-8")) == runs
    assert {"models/model/model.py", "models/model/service.txt"} <= json.loads(
        (dist / "manifest.json").read_text("utf-8")
    )["files"].keys()
    (site / "index.md").write_text("::: bench model=model\n:::\n")
    with pytest.raises(api.InputError, match=r"index\.md:1: `model` is a script"):
        api.build(site, dist)
