"""Targets and measures, against exact answers and against counting a log's events."""

import json
import re
from collections import defaultdict

import pytest

import simreel as api
from simreel.log.measuring import goal_values
from simreel.portable.errors import InputError
from tests.helpers import ROOT, model_from, simreel, write_files
from tests.queue_models import CALLS, erlang_c

VISITS = """\
case,activity,queued,start,end
a,Check in,0,0,5
b,Check in,1,5,9
c,Check in,2,9,30
d,Check in,3,30,31
"""


@pytest.mark.parametrize(("agents", "share"), [(9, 0.4912), (10, 0.7518), (11, 0.8843)])
@pytest.mark.parametrize(("engine", "horizon", "runs"), [("rust", 20_000, 100), ("simpy", 2200, 10)])
def test_service_levels_match_erlang_c(engine, horizon, runs, agents, share):
    assert erlang_c(agents, 4)[0] == pytest.approx(share, abs=5e-5)
    model = model_from(CALLS.replace("2200", str(horizon)), agents=agents)
    found = api.study(model, engine=engine, replications=runs, warmup=200, confidence=0.999, workers=1)
    level = found.metrics["targets.quick"]
    assert level.low < share < level.high
    assert engine == "simpy" or level.half_width < 0.015


@pytest.mark.parametrize("warmup", [0, 500])
def test_targets_are_what_counting_a_logs_events_gives(warmup):
    text = (
        (ROOT / "site_src/models/busy_day.toml").read_text("utf-8").replace("horizon = 1440", "horizon = 620")
    )
    model = model_from(text.replace("[targets]", "[targets]\nstay = { time_in_system = 20 }"))
    log = api.run(model)
    histories = defaultdict(list)
    for event in log.events:
        if event["id"]:
            histories[event["id"]].append(
                (event["t"], log.catalog.meanings[event["type"]], event.get("source"))
            )

    def share(spans, limit):
        """Each span has its start, its end or None, and whether that was a good one."""
        ended = [
            good and end - start <= limit for start, end, good in spans if end is not None and end >= warmup
        ]
        late = [start for start, end, _ in spans if end is None and 620 - start > limit]
        return sum(ended) / (len(ended) + len(late))

    def wait(history):
        (start, first, _), *rest = history
        if first.effect == "exit":
            return start, start, False
        return (start, rest[0][0], rest[0][1].effect == "serve") if rest else (start, None, False)

    stays = [
        (h[0][0], h[-1][0] if h[-1][1].effect == "exit" else None, not h[-1][1].is_lost)
        for h in histories.values()
    ]
    assert log.stats.lost > 20 and any(end is None and 620 - start > 20 for start, end, _ in stays)
    assert goal_values(log, model.goals, warmup)["targets"] == pytest.approx(
        {
            "stay": share(stays, 20),
            "answered": share([*map(wait, histories.values())], 1),
            "urgent": share(
                [wait(history) for history in histories.values() if history[0][2] == "urgent"], 1
            ),
        }
    )


def test_a_class_is_known_in_the_branches_of_a_fork():
    model = model_from("""\
horizon = 100
targets.first = { wait = 0, at = "scan", of = "early" }
targets.second = { wait = 0, at = "scan", of = "late" }
targets.stays = { time_in_system = 5 }
source = [
  { name = "early", at = [0], next = { fork = ["scan", "rest"] } },
  { name = "late", at = [1], next = { fork = ["scan", "rest"] } },
]
station = [
  { name = "scan", servers = 1, service = { fixed = 4 }, next = "meet" },
  { name = "rest", servers = "unlimited", service = { fixed = 1 }, next = "meet" },
  { name = "meet", join = "all", servers = "unlimited", service = { fixed = 0 }, next = "out" },
]
exit = [{ name = "out" }]
""")
    assert goal_values(api.run(model), model.goals)["targets"] == {"first": 1, "second": 0, "stays": 0.5}


def test_a_target_of_an_exit_leaves_out_those_that_end_elsewhere():
    # The jobs end at 2, 4, 6 and so on. Those that end before 5 are declined, and the last is unfinished.
    model = model_from("""\
horizon = 11
targets.all = { time_in_system = 7 }
targets.repaired = { time_in_system = 7, of = "ready" }
source = [{ name = "door", at = [0, 0, 0, 0, 0, 0], next = "bench" }]
exit = [{ name = "ready" }, { name = "declined" }]
[[station]]
name = "bench"
servers = 1
service = { fixed = 2 }
next = [{ to = "declined", when = "now < 5" }, { to = "ready" }]
""")
    assert goal_values(api.run(model), model.goals)["targets"] == {"all": 3 / 6, "repaired": 1 / 4}


def test_measures_follow_each_setting_and_leave_the_hash_alone():
    text = CALLS.replace('"desk"', '"x-ray"').replace(
        "[[source]]", 'all = "cost + 2 * stations.x-ray.wait - targets.quick"\n[[source]]'
    )
    model = model_from(text)
    for point in api.sweep(model, {"agents": [10, 12]}, replications=5, cache=False).points:
        mean = {name: estimate.mean for name, estimate in point.metrics.items()}
        assert mean["measures.cost"] == pytest.approx(30 * point.params["agents"] + 51)
        assert mean["measures.all"] == pytest.approx(
            mean["measures.cost"] + 2 * mean["stations.x-ray.wait"] - mean["targets.quick"]
        )
    assert api.run(model).sha256 == api.run(model_from(re.sub(r"(?s)\[targets].*?(?=\[\[)", "", text))).sha256


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('at = "desk"', 'at = "dsk"', ":6: there is no station `dsk`.*did you mean `desk`"),
        (', at = "desk"', "", ":6: `wait` and `at` go together"),
        ("wait = 1", "wait = -1", ":6: `wait` is negative"),
        ("share = 0.8", "share = 80", ":6: `share` must be less than or equal to 1"),
        ("share = 0.8", 'of = "vip"', ":6: there is no class or source `vip`"),
        ("30 * agents", "30 * agnts", ":8: there is no parameter or metric `agnts`.*`agents`"),
        (
            "30 * agents",
            "stations.desk.wiat",
            ":8: there is no metric `stations.desk.wiat`.*`stations.desk.wait`",
        ),
        ("30 * agents", "queue('desk')", ":8: a measure is of a whole run"),
        ("30 * agents", "cost", ":8: there is no parameter or metric `cost`"),
    ],
)
def test_a_mistake_is_named_with_its_line(old, new, words):
    with pytest.raises(InputError, match=words):
        model_from(CALLS.replace(old, new))


def test_a_stored_log_has_the_goals_of_its_sites_settings(tmp_path):
    settings = """\
[models.visits]
targets.prompt = { wait = 5, at = "check in" }
targets.brief = { time_in_system = 28 }
measures.fines = "100 * (1 - targets.prompt) * arrived"
"""
    write_files(tmp_path, {"visits.csv": VISITS, "simreel.toml": settings})
    api.import_csv(tmp_path / "visits.csv").save(tmp_path / "models" / "visits.json")
    stats = json.loads(simreel("stats", "models/visits.json", "--json", cwd=tmp_path).stdout)
    assert (stats["targets"], stats["measures"]) == ({"prompt": 0.5, "brief": 1}, {"fines": 200})


def test_a_script_has_the_goals_of_its_sites_settings(tmp_path):
    script = """\
import simpy, simreel
@simreel.simulation(tills=1)
def run(params, seed, log):
    env = simpy.Environment()
    till = simpy.Resource(env, params["tills"])
    def customer():
        with till.request() as turn:
            yield turn
            yield env.timeout(3)
    for _ in range(4):
        env.process(customer())
    env.run(until=20)
"""
    settings = (
        '[models.shop]\ntargets.prompt = { wait = 3, at = "till", share = 1 }\nmeasures.cost = "7 * tills"\n'
    )
    write_files(tmp_path, {"models/shop.py": script, "simreel.toml": settings})
    found = api.optimise(
        tmp_path / "models/shop.py", {"tills": [1, 2, 3]}, minimise="cost", replications=2, cache=False
    )
    assert found.best.params == {"tills": 2} and found.best.metrics["measures.cost"].mean == 14
    assert {trial.params["tills"]: trial.metrics["targets.prompt"].mean for trial in found.tried} == {
        1: 0.5,
        2: 1,
        3: 1,
    }
