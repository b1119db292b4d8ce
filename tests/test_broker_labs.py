"""The Kafka and RabbitMQ models keep those systems' rules, whatever a reader does to them."""

from collections import Counter, defaultdict
from random import Random

import pytest

import simreel as api
from tests.helpers import ROOT, histories
from tests.test_actions import action_list

SEEDS = range(40)
CALM = 150
"""From this time on all is restored, so that every earlier item has time to end."""
BROKERS = ["broker_1", "broker_2", "broker_3"]
WORKERS = ["worker_1", "worker_2", "mailer"]


def run(name, seed, engine="rust"):
    """Return a run under random actions. No two are at one time, and none at a whole second."""
    random = Random(seed)
    pools, choices, mends = {"kafka": kafka_actions, "rabbitmq": rabbitmq_actions}[name](random)
    choices += [(verb, pool) for pool in pools for verb in ("crash", "crash", "restore", "restore")]
    times = sorted(random.sample(range(CALM * 2), 45))
    actions = [(at / 2 + 0.25, *random.choice(choices)) for at in times]
    actions += [(CALM + 0.25, *mend) for mend in [*mends, *(("restore", pool) for pool in pools)]]
    model = ROOT / "site_src" / "models" / f"{name}.toml"
    return api.run(model, engine=engine, seed=seed, actions=action_list(*actions))


def kafka_actions(random):
    choices = [("publish", "producer", random.randint(1, 9)) for _ in range(5)]
    choices += [("set_param", "acks", value) for value in (1, "all", "all")]
    choices += [("set_param", "minInSync", value) for value in (1, 2, 3)]
    return [*BROKERS, "consumer_a", "consumer_b"], choices, [("set_param", "handleTime", 0.3)]


def rabbitmq_actions(random):
    choices = [("publish", source, random.randint(1, 15)) for source in ("shop", "shop", "notices")]
    choices += [("unbind", "direct", queue, "unroutable") for queue in ("orders", "emails")]
    choices += [("bind", "direct", queue) for queue in ("orders", "emails")]
    choices += [("set_param", "prefetch", value) for value in (1, 3, 10)]
    choices += [
        ("set_param", "maxLength", random.randint(1, 20)),
        ("set_param", "ttl", random.randint(2, 20)),
    ]
    return WORKERS, choices, [("set_param", "messageGap", 50)]


@pytest.fixture(scope="module")
def logs():
    return {name: [run(name, seed) for seed in SEEDS] for name in ("kafka", "rabbitmq")}


def param_at(log, name, t):
    changes = (action for action in log.header["actions"] if action["action"] == "set_param")
    values = [change["args"][1] for change in changes if change["args"][0] == name and change["at"] <= t]
    return [log.header["params"][name], *values][-1]


def with_state(log):
    """Yield each event, its meaning, and the variables and the units of each pool just after it."""
    state = defaultdict(int, dict.fromkeys(BROKERS, 1))
    for event in log.events:
        meaning = log.catalog.meanings[event["type"]]
        if meaning.effect in ("level", "capacity"):
            state[meaning.place] = event["value"]
        yield event, meaning, state


def replicas(state, partition, least_role):
    return [number for number in (1, 2, 3) if state[f"role_{partition}_{number}"] >= least_role]


def test_only_a_living_leader_is_read_from_or_written_to(logs):
    leaderless = 0
    for log in logs["kafka"]:
        for event, _, state in with_state(log):
            verb, _, partition = event["type"].rpartition("_")
            if verb in ("a_fetches", "b_fetches", "append", "refuse"):
                [leader] = replicas(state, partition, 2)
                assert state[f"broker_{leader}"] == 1
            leaderless += event["type"] == "cluster_listens_start" and not replicas(state, 0, 2)
    assert leaderless > 100


def test_what_is_acknowledged_under_acks_all_is_on_every_replica_that_could_lead(logs):
    seen = Counter()
    for log in logs["kafka"]:
        offsets, acks, safe = {}, {}, Counter()
        for event, _, state in with_state(log):
            verb, _, partition = event["type"].rpartition("_")
            if verb not in ("append", "replicate", "lose", "retry", "refuse"):
                continue
            seen[verb] += 1
            ends = [state[f"end_{partition}_{number}"] for number in replicas(state, partition, 1)]
            is_short = len(ends) < param_at(log, "minInSync", event["t"])
            if verb in ("append", "refuse"):
                acks[event["id"]] = "all" if param_at(log, "acks", event["t"]) < 0 else "1"
                assert (verb == "refuse") == (is_short and acks[event["id"]] == "all")
                [leader] = replicas(state, partition, 2)
                offsets[event["id"]] = state[f"end_{partition}_{leader}"] - 1
            elif verb == "replicate":
                assert not is_short
                safe[partition] = max(safe[partition], offsets[event["id"]] + 1)
            else:
                assert acks[event["id"]] == ("1" if verb == "lose" else "all")
                assert offsets[event["id"]] >= safe[partition]
            assert min(ends) >= safe[partition]
    assert min(seen[verb] for verb in ("lose", "retry", "refuse")) > 20


def test_the_group_commits_every_offset_once_and_in_order(logs):
    for log in logs["kafka"]:
        positions, commits, latest = {}, Counter(), Counter()
        for event, _, state in with_state(log):
            verb, _, partition = event["type"].rpartition("_")
            if verb == "append":
                [leader] = replicas(state, partition, 2)
                positions[event["id"]] = partition, state[f"end_{partition}_{leader}"] - 1
            elif event["type"].endswith("_commits"):
                partition, offset = positions[event["id"]]
                assert offset == commits[partition]
                # Items are numbered as they are produced, so a retry must not have changed their order.
                assert event["id"] > latest[partition]
                latest[partition] = event["id"]
                commits[partition] += 1
        assert all(commits[partition] > state[f"watermark_{partition}"] - 20 for partition in "01")


def test_an_exchange_routes_at_once_by_the_bindings_of_that_instant(logs):
    dropped = 0
    for log in logs["rabbitmq"]:
        published = {}
        for event in log.events:
            if event["type"] == "publish":
                published[event["id"]] = event
            if event["type"] not in ("route_order", "route_email", "direct_unbound_to_unroutable"):
                continue
            message = published.pop(event["id"])
            assert event["t"] == message["t"]
            changes = [
                action["action"]
                for action in log.header["actions"]
                if action["args"][:2] == ["direct", f"{message['class']}s"] and action["at"] <= event["t"]
            ]
            is_bound = changes[-1:] != ["unbind"]
            assert (event["type"] == f"route_{message['class']}") == is_bound
            dropped += not is_bound
        assert not published
    assert dropped > 100


def test_prefetch_the_ttl_and_the_length_limit_hold(logs):
    seen = Counter()
    for log in logs["rabbitmq"]:
        places, expiry = {}, {}
        for event, following in zip(log.events, log.events[1:], strict=False):
            meaning, t = log.catalog.meanings[event["type"]], event["t"]
            if event["id"]:
                places[event["id"], event.get("copy")] = meaning.place
                expiry.setdefault(event["id"], t + param_at(log, "ttl", t))
            seen[event["type"]] += 1
            if event["type"].startswith("deliver_"):
                assert [*places.values()].count(meaning.place) <= param_at(log, "prefetch", t)
                assert meaning.place == "mailer" or t <= expiry[event["id"]]
            if event["type"] == "orders_timeout":
                assert t >= expiry[event["id"]] - 1e-5
            if following["t"] > t and t < CALM:
                held = Counter(places.values())
                assert held["orders"] <= param_at(log, "maxLength", t)
                assert held["direct"] + held["dlx"] == 0
    assert min(seen[kind] for kind in ("orders_timeout", "drop", "worker_1_interrupted_to_orders")) > 20


@pytest.mark.parametrize(("name", "births"), [("kafka", "send_0 send_1"), ("rabbitmq", "publish announce")])
def test_every_message_ends_exactly_once(logs, name, births):
    for log in logs[name]:
        born = (event for event in log.events if event["type"] in births.split() and event["t"] < CALM)
        copies = {event["id"]: 2 if event["type"] == "announce" else 1 for event in born}
        ends = (event["id"] for event in log.events if log.catalog.meanings[event["type"]].effect == "exit")
        assert Counter(item for item in ends if item in copies) == copies


@pytest.mark.parametrize("name", ["kafka", "rabbitmq"])
def test_simpy_gives_each_item_the_same_history(logs, name):
    for seed in SEEDS[:4]:
        ours = histories(logs[name][seed])
        for item, history in histories(run(name, seed, "simpy")).items():
            assert history == pytest.approx(ours[item], abs=2e-6)
