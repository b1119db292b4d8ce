"""The page's fold, on logs with every feature."""

import subprocess

from hypothesis import given, settings

import simreel as api
from tests.helpers import ROOT
from tests.random_models import acted_upon, models, seeds


def test_the_quick_fold_is_the_plain_one(tmp_path):
    logs = [api.trace(ROOT / "site_src/models/ward.py")]

    @settings(max_examples=60)
    @given(acted_upon(models(refused=())), seeds)
    def gather(drawn, seed):
        logs.append(api.run(drawn[0], seed=seed, actions=drawn[1]))

    gather()
    files = [tmp_path / f"{number}.json" for number in range(len(logs))]
    for log, file in zip(logs, files, strict=True):
        log.save(file)
    command = ["node", "--import", "tsx", "web/test/fold-logs.ts", *files]
    assert subprocess.check_output(command, cwd=ROOT, text=True) == f"{len(logs)} agree\n"
