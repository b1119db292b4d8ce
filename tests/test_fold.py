"""The page's fold against the plain one and Python's, on logs with every feature."""

import json
import subprocess
from collections import Counter
from itertools import pairwise
from typing import get_args

import pytest
from hypothesis import given, settings

import simreel as api
from simreel._kernel.answer_types import Effect
from simreel.log.fold import censuses, failed_seats, occupancies
from simreel.log.holdings import holdings
from tests.helpers import ROOT, model_from
from tests.process_models import ACTIONS, MODELS
from tests.random_models import acted_upon, models, seeds

SHARES_OF_THE_RUN = (0.5, 0.1, 1, 0.31, 0.32, 0.9, 0)
"""They are out of order, so that the page's fold goes backwards too."""
MOST_SEATS = 128


def python_state(log, time):
    """Return the state of each place, in the shape that `web/test/print-folds.ts` prints."""
    [census] = censuses(log, [time])
    stations = occupancies(log, time, MOST_SEATS)
    held, failed = holdings(log, time, MOST_SEATS), failed_seats(log, time)
    states = []
    for place in log.catalog.places:
        name = place.name
        queue, seats, gathered = stations.get(name, ([], {}, []))
        serving = census["serve", name] + census["hold", name] + census["pause", name]
        states.append(
            {
                "total": census[place.kind, name],
                "servers": census.get(("capacity", name)),
                "waiting": census["queue", name],
                "serving": serving,
                "held": census["hold", name],
                "paused": census["pause", name],
                "gathering": census["gather", name],
                "busy": census.get(("seize", name), serving),
                "failed": census["fail", name],
                "queue": [[each.item, each.copy] for each in queue],
                "gathered": [[each.item, each.copy] for each in gathered],
                "seated": [
                    {"who": [each.item, each.copy], "seat": seat, "state": each.state}
                    for seat, occupants in sorted(seats.items())
                    for each in occupants
                ],
                "holders": sorted(holding.item for holding in held.get(name, {}).values()),
                "failedSeats": failed.get(name, []),
            }
        )
    return states


def process_logs():
    return [
        api.run(model_from(text), seed=seed, actions=actions)
        for name, text in MODELS.items()
        for seed, actions in ((1, []), (2, ACTIONS[name]))
    ]


def sample_logs():
    logs = [api.trace(ROOT / "site_src/models/ward.py")]

    @settings(max_examples=60)
    @given(acted_upon(models(refused=())), seeds)
    def gather(model_and_actions, seed):
        model, actions = model_and_actions
        logs.append(api.run(model, seed=seed, actions=actions))

    gather()
    return logs


def check_folds(logs, shares, folder):
    """Assert that the three folds agree at these shares of each run, and with its statistics at its end."""
    jobs = []
    for number, log in enumerate(logs):
        log.save(folder / f"{number}.json")
        times = [share * log.stats.end for share in shares] + [log.catalog.horizon]
        jobs.append({"file": str(folder / f"{number}.json"), "times": times})
    command = ["node", "--import", "tsx", "web/test/print-folds.ts"]
    printed = json.loads(subprocess.check_output(command, cwd=ROOT, input=json.dumps(jobs).encode()))
    for log, job, states in zip(logs, jobs, printed, strict=True):
        names = [place.name for place in log.catalog.places]
        for time, state in zip(job["times"], states, strict=True):
            assert state["page"] == state["plain"], f"{job['file']} at {time}"
            assert state["page"] == python_state(log, time), f"{job['file']} at {time}"
            for name, seats in holdings(log, time, MOST_SEATS).items():
                assert state["holdings"][names.index(name)] == [[seat, *held] for seat, held in seats.items()]
        stats, last = log.stats, dict(zip(names, states[-1]["page"], strict=True))
        assert (states[-1]["inSystem"], states[-1]["end"]) == (stats.in_system, pytest.approx(stats.end))
        assert all(last[name]["total"] == each.count for name, each in stats.exits.items())
        assert all(last[name]["waiting"] == each.queue_at_end for name, each in stats.stations.items())


@pytest.mark.needs_node
def test_the_three_folds_agree(tmp_path):
    check_folds(sample_logs(), SHARES_OF_THE_RUN, tmp_path)


@pytest.mark.needs_node
def test_the_three_folds_agree_on_the_process_language(tmp_path):
    logs = process_logs()
    effects = {log.catalog.meanings[event["type"]].effect for log in logs for event in log.events}
    assert effects == set(get_args(Effect.__value__)) - {"release"}
    check_folds(logs, [step * 7 % 24 / 24 for step in range(24)], tmp_path)


@pytest.mark.parametrize("name", MODELS)
def test_the_counts_over_time_give_the_kernels_means(name):
    log = api.run(model_from(MODELS[name]), seed=3, actions=ACTIONS[name])
    times = [*sorted({0, *(event["t"] for event in log.events)}), log.stats.end]
    areas = Counter()
    for (start, end), census in zip(pairwise(times), censuses(log, times), strict=False):
        areas.update({key: count * (end - start) / log.stats.end for key, count in census.items()})
    for place, station in log.stats.stations.items():
        assert areas["queue", place] == pytest.approx(station.mean_queue or 0)
    for place, resource in log.stats.resources.items():
        assert areas["seize", place] == pytest.approx(resource.mean_in_use)
    for place, level in log.stats.levels.items():
        assert areas["level", place] == pytest.approx(level.mean)


def test_whoever_starts_next_was_at_the_head_of_the_queue():
    """The x-ray is last in, first out, and assessment has priorities."""
    log = api.run(model_from(MODELS["emergency"].replace(', preempt = "resume"', "")), seed=1)
    checked = Counter()
    for event in log.events:
        station = event["type"].removesuffix("_start")
        if station in ("assess", "xray"):
            queue = occupancies(log, event["t"] - 1e-7, MOST_SEATS)[station].queue
            joins_now = any(
                other["t"] == event["t"] and other["type"].endswith(f"_to_{station}") for other in log.events
            )
            if len(queue) > 1 and not joins_now:
                assert (queue[0].item, queue[0].copy) == (event["id"], event.get("copy", 0))
                checked[station] += 1
    assert min(checked["assess"], checked["xray"]) > 3


def test_each_unit_is_held_for_the_station_at_which_its_copy_is_served():
    log = api.run(model_from(MODELS["race"]), seed=1)
    for time in range(0, 200, 5):
        stations = occupancies(log, time, MOST_SEATS)
        needed = [
            (occupant.item, name)
            for name, units in (("near", 1), ("far", 2))
            for [occupant] in stations[name].seats.values()
            for _ in range(units)
        ]
        assert sorted(holdings(log, time, MOST_SEATS)["link"].values()) == sorted(needed)
