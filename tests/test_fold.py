"""The page's fold against the plain one and Python's, on logs with every feature."""

import json
import subprocess

import pytest
from hypothesis import given, settings

import simreel as api
from simreel.log.fold import censuses, occupancies
from tests.helpers import ROOT
from tests.random_models import acted_upon, models, seeds

SHARES_OF_THE_RUN = (0.5, 0.1, 1, 0.31, 0.32, 0.9, 0)
"""They are out of order, so that the page's fold goes backwards too."""
MOST_SEATS = 128


def python_state(log, time):
    """Return the state of each place, in the shape that `web/test/print-folds.ts` prints."""
    [census] = censuses(log, [time])
    stations = occupancies(log, time, MOST_SEATS)
    states = []
    for place in log.catalog.places:
        queue, seats = stations.get(place.name, ([], {}))
        states.append(
            {
                "total": census[place.kind, place.name],
                "servers": census.get(("capacity", place.name)),
                "waiting": census["queue", place.name],
                "serving": census["serve", place.name] + census["hold", place.name],
                "held": census["hold", place.name],
                "queue": [occupant.item for occupant in queue],
                "seated": [
                    {"item": occupant.item, "seat": seat, "isHeld": occupant.is_blocked}
                    for seat, occupant in sorted(seats.items())
                ],
            }
        )
    return states


def sample_logs():
    logs = [api.trace(ROOT / "site_src/models/ward.py")]

    @settings(max_examples=60)
    @given(acted_upon(models(refused=())), seeds)
    def gather(model_and_actions, seed):
        model, actions = model_and_actions
        logs.append(api.run(model, seed=seed, actions=actions))

    gather()
    return logs


@pytest.mark.needs_node
def test_the_three_folds_agree(tmp_path):
    logs, jobs = sample_logs(), []
    for number, log in enumerate(logs):
        log.save(tmp_path / f"{number}.json")
        times = [share * log.catalog.horizon for share in SHARES_OF_THE_RUN]
        jobs.append({"file": str(tmp_path / f"{number}.json"), "times": times})
    command = ["node", "--import", "tsx", "web/test/print-folds.ts"]
    printed = json.loads(subprocess.check_output(command, cwd=ROOT, input=json.dumps(jobs).encode()))
    for log, job, states in zip(logs, jobs, printed, strict=True):
        for time, state in zip(job["times"], states, strict=True):
            assert state["page"] == state["plain"], f"{job['file']} at {time}"
            assert state["page"] == python_state(log, time), f"{job['file']} at {time}"
