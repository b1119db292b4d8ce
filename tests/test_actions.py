"""Actions: what each does, that none changes the past or loses an item, and what is refused."""

import json
from collections import Counter

import pytest
from hypothesis import given, settings

import simreel as api
from simreel.engines import ENGINES
from simreel.log import Log
from simreel.log.fold import censuses
from tests.helpers import DESK, model_from, simreel
from tests.oracle import Oracle
from tests.random_models import OPTIONAL_KEYS, acted_upon, models, seeds

BOTH = pytest.mark.parametrize("engine", ["rust", "simpy"])
LINE = """\
horizon = 20
params = { gap = 2, work = 5, clerks = 2, share = 1, length = 9 }
source = [{ name = "door", every = { fixed = "gap" }, next = "desk" }]
exit = [{ name = "done" }, { name = "other" }, { name = "bin" }]

[[station]]
name = "desk"
servers = "clerks"
service = { fixed = "work" }
queue_limit = "length"
when_full = "bin"
next = [{ to = "done", p = "share" }, { to = "other" }]
"""


def action_list(*actions):
    return [{"at": at, "action": name, "args": args} for at, name, *args in actions]


def events(engine, *actions, since=0, until=20):
    log = api.run(model_from(LINE), engine=engine, actions=action_list(*actions))
    return [
        (event["t"], event["type"], event.get("value", event["id"]))
        for event in log.events
        if since <= event["t"] <= until
    ]


@BOTH
@pytest.mark.parametrize("refused", [(), OPTIONAL_KEYS], ids=["rich", "plain"])
def test_invariants_hold_and_the_past_is_unchanged(engine, refused):
    @settings(max_examples=150)
    @given(acted_upon(models(refused)), seeds)
    def check(drawn, seed):
        model, actions = drawn
        log = api.run(model, engine=engine, seed=seed, actions=actions)
        Oracle(log.text, model.form).check_stats(log.stats)
        [last] = censuses(log, [log.stats.horizon])
        counted = Counter()
        for (effect, _), items in last.items():
            counted[effect] += items
        assert counted["source"] == sum(counted[effect] for effect in ("queue", "serve", "hold", "exit"))
        for kept in (0, len(actions) // 2):
            before = api.run(model, engine=engine, seed=seed, actions=actions[:kept])
            past = [event for event in before.events if event["t"] < actions[kept]["at"]]
            assert log.events[: len(past)] == past

    check()


@settings(max_examples=20)
@given(acted_upon(models(refused=())), seeds)
def test_native_and_wasm_write_the_same_bytes(drawn, seed):
    model, actions = drawn
    native, wasm = (api.run(model, engine=engine, seed=seed, actions=actions) for engine in ("rust", "wasm"))
    assert native.text == wasm.text


@BOTH
def test_a_crash_follows_the_events_of_its_instant_and_keeps_the_order_of_service(engine):
    assert events(engine, (6, "crash", "desk"), (9, "restore", "desk"), since=6, until=14)[:9] == [
        (6, "door_to_desk", 3),
        (6, "desk_servers", 0),
        (6, "desk_interrupted", 2),
        (6, "desk_interrupted", 1),
        (8, "door_to_desk", 4),
        (9, "desk_servers", 2),
        (9, "desk_start", 1),
        (9, "desk_start", 2),
        (10, "door_to_desk", 5),
    ]


@BOTH
def test_a_station_that_is_down_gets_its_servers_when_restored(engine):
    actions = [(1, "crash", "desk"), (2, "crash", "desk"), (3, "set_servers", "desk", 5)]
    actions += [(4, "restore", "desk"), (5, "restore", "desk"), (6, "set_param", "clerks", 3)]
    changes = [(t, servers) for t, kind, servers in events(engine, *actions) if kind == "desk_servers"]
    assert changes == [(1, 0), (4, 5), (6, 3)]


@BOTH
def test_a_parameter_changes_only_later_draws(engine):
    log = events(
        engine, (3, "set_param", "gap", 6), (3, "set_param", "work", 1), (6, "set_param", "share", 0)
    )
    assert [t for t, kind, _ in log if kind == "door_to_desk"] == [2, 4, 10, 16]
    left = [(t, kind, item) for t, kind, item in log if kind.startswith("desk_to")]
    assert left[:2] == [(5, "desk_to_done", 2), (7, "desk_to_other", 1)]


@BOTH
def test_an_unbound_route_loses_its_share_until_it_is_bound(engine):
    actions = action_list(
        (0, "unbind", "desk", "done", "bin"), (9, "bind", "desk", "done"), (1, "publish", "door", 1)
    )
    log = api.run(model_from(LINE), engine=engine, actions=actions)
    assert [event["t"] for event in log.events if event["type"] == "desk_unbound_to_bin"] == [6, 7]
    assert (log.stats.lost, log.stats.arrived, log.stats.exits["done"].count) == (2, 10, 4)


def test_keyed_engines_agree_and_publishing_leaves_other_arrivals_alone():
    model = model_from('streams = "keyed"\n' + DESK)
    actions = action_list((50, "publish", "door", 5), (70, "crash", "desk"), (99.5, "restore", "desk"))
    rust, simpy = (api.run(model, engine=engine, actions=actions) for engine in ("rust", "simpy"))
    assert rust.stats == simpy.stats
    assert rust.stats.stations["desk"].interrupted == 2
    arrivals = [
        Counter(event["t"] for event in log.events if event["type"] == "door_to_desk")
        for log in (rust, api.run(model))
    ]
    assert arrivals[0] == arrivals[1] + Counter({50: 5})


@pytest.mark.parametrize("engine", ["ts", "simscript", "salabim", "ciw"])
def test_other_engines_refuse(engine):
    with pytest.raises(api.RunError, match=f"engine {engine} does not support `actions`"):
        api.run(model_from(DESK), engine=engine, actions=action_list((1, "crash", "desk")))


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ((1, "crsh", "desk"), "did you mean `crash`"),
        ((1, "crash", "dsk"), "did you mean `desk`"),
        ((1, "crash"), "`crash` takes STATION"),
        ((20, "crash", "desk"), "below the horizon of 20"),
        ((1e-7, "crash", "desk"), "at most six decimals"),
        ((1, "set_servers", "desk", 1.5), "SERVERS must be a whole number"),
        ((1, "publish", "door", 10_001), "ITEMS must be a whole number from 1 to 10,000"),
        ((1, "set_param", "length", 3), "because `queue_limit` uses it"),
        ((1, "set_param", "share", 2), "`p`"),
        ((1, "unbind", "door", "done", "bin"), "no route from `door` to `done`"),
        ((1, "unbind", "desk", "done", "desk"), "no exit `desk`"),
    ],
)
def test_a_bad_action_is_refused_in_python_and_in_a_header(action, message):
    model = model_from(LINE)
    actions = action_list((0, "restore", "desk"), action)
    with pytest.raises(api.InputError, match=f"actions: action 2: .*{message}"):
        api.run(model, actions=actions)
    header = model.spec(1, actions).header(ENGINES["rust"].id)
    with pytest.raises(api.InputError, match="header: action 2: "):
        Log(json.dumps({"events": [], "header": header}).encode())


@BOTH
def test_the_commands_reproduce_actions(engine, tmp_path):
    (tmp_path / "desk.toml").write_text(DESK)
    (tmp_path / "do.json").write_text(
        json.dumps(action_list((90, "restore", "desk"), (60.0, "crash", "desk")))
    )
    run = ("run", "desk.toml", "--engine", engine, "--actions", "do.json", "-o")
    simreel(*run, "log.json", cwd=tmp_path)
    assert (
        '"header":{"actions":[{"action":"crash","args":["desk"],"at":60},'
        in (tmp_path / "log.json").read_text()
    )
    simreel("verify", "log.json", cwd=tmp_path)
    (tmp_path / "do.json").write_text("[\n{at: 1}]")
    assert "do.json:2: not valid JSON" in simreel(*run, "log.json", cwd=tmp_path, status=2).stderr
