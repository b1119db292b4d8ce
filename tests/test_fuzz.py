"""Damaged input gives a result or a clear error, never a traceback. FUZZ=100 tries 100 times as much."""

import json
import os
import random
import re
from contextlib import suppress

import pytest

import simreel as api
from simreel.cache import Cache
from simreel.progress import Progress
from simreel.site.build import render_site
from tests.helpers import DESK, ROOT, model_from, write_site
from tests.test_actions import LINE, action_list
from tests.test_import import ACTIVITIES, VIDIGI

EFFORT = float(os.environ.get("FUZZ", "1"))
MODELS = [
    LINE,
    DESK,
    *(
        re.sub(r"horizon = .*", "horizon = 30", (ROOT / f"site_src/models/{name}.toml").read_text())
        for name in ("busy_day", "rabbitmq")
    ),
]
ACTIONS = action_list(
    (1, "unbind", "desk", "done", "bin"),
    (5, "crash", "desk"),
    (6, "set_param", "clerks", 3),
    (9, "restore", "desk"),
)
ARTICLE = """\
---
title: A page
order: 2
---
# {{ line.params.gap }} and {{ line.rust.stations.desk.mean_wait:.1f }} [link](index.md#top)[^1]

::: replayer at=3 seed=42 engine=rust
:::
::: capacity param=work min=1 max=4 step=1
:::
::: lab name=day seed=1 controls="crash desk; set_param gap 1 3; publish door 2" setup="publish door 1"
:::
::: step title=A do="set_servers desk 1" until=+15 highlight=desk seconds=2
1. `desk_start x2` {{ day.1.waiting.desk }}
:::
::: compare scenarios="more: clerks=3" replications=2 warmup=1 metrics=throughput
:::
::: sweep grid="work=1:3:2" replications=2
:::
::: whatif params="clerks=1:2" replications=2
:::

[^1]: Note.
"""
ODD_NUMBERS = [
    "0",
    "-1",
    "1",
    "2",
    "0.5",
    "-0.0",
    "1e-320",
    "1e-7",
    "1e12",
    "1e308",
    "1e999",
    "4294967296",
    "9" * 30,
    "nan",
    "inf",
]
ODD_VALUES = ['""', '"unlimited"', "null", "true", "[]", "{}", "[[]]", '{"a":1}', '"\\u0000"', '"\\ud800"']
ODD_CHARACTERS = ['"', "'", "\\", "\n", "\0", "²", "٣", "<b>", "é" * 300, "[" * 200]
PUNCTUATION = [";", ",", ":", "=", ":::", "{{", "}}", "`", "%", "..", "/", " ", ""]
ODD = [*ODD_NUMBERS, *ODD_VALUES, *ODD_CHARACTERS, *PUNCTUATION]
TOKEN = re.compile(r'"[\w -]*"|[\w.+-]+|.', re.S)


def mutants(originals, count):
    """Yield copies of the originals in which a few tokens or lines are swapped, dropped or repeated."""
    rng = random.Random(count)
    for _ in range(int(count * EFFORT)):
        text = rng.choice(originals)
        parts = text.splitlines(keepends=True) if rng.random() < 0.15 else TOKEN.findall(text)
        words = [at for at, part in enumerate(parts) if len(part) > 1 or part.isalnum()]
        for at in rng.choices(
            words if rng.random() < 0.85 else range(len(parts)), k=rng.choice([1, 1, 2, 4])
        ):
            alike = [
                parts[word] for word in words if parts[word][:1].isdigit() == parts[at][:1].isdigit()
            ] or ODD
            parts[at] = rng.choice(
                [
                    rng.choice(ODD),
                    rng.choice(ODD_NUMBERS),
                    rng.choice(alike),
                    rng.choice(alike),
                    parts[at] * 2,
                ]
            )
        yield "".join(parts)


def survives(read, originals, count):
    outcomes = []
    for text in originals:
        read(text)
    for text in mutants(originals, count):
        try:
            read(text)
            outcomes.append(True)
        except api.SimreelError as error:
            outcomes.append(False)
            assert str(error).strip(), text
        except BaseException as error:
            error.add_note(f"The input was:\n{text}")
            raise
    assert len(set(outcomes)) == 2, "the damage must be sometimes harmless and sometimes not"


def use(log):
    log._repr_html_()
    api.diff(log, log)
    for form in ("events", "vidigi", "mining"):
        with suppress(api.InputError):
            api.export(log, format=form)


def test_models():
    def read(text):
        model = model_from(text)
        api.check(model)
        for engine in ("rust", "simpy"):
            api.run(model, engine=engine, max_events=2000)

    survives(read, MODELS, 500)


def test_actions(tmp_path):
    def read(text):
        (tmp_path / "actions.json").write_text(text)
        for engine in ("rust", "simpy"):
            api.run(model, engine=engine, actions=tmp_path / "actions.json", max_events=2000)

    model = model_from(LINE)
    survives(read, [json.dumps(ACTIONS)], 400)


def test_logs(tmp_path):
    (tmp_path / "both.csv").write_text("case,task,start,end\nx,a,0,6\nx,b,2,4\ny,a,8,10\n")
    (tmp_path / "short.py").write_text((ROOT / "site_src/models/ward.py").read_text().replace("720", "40"))
    logs = [
        api.run(model_from(LINE), actions=ACTIONS),
        api.import_csv(tmp_path / "both.csv"),
        api.trace(tmp_path / "short.py"),
    ]

    def read(text):
        log = api.Log(text.encode())
        use(log)
        if log.stats.horizon < 1000 and "origin" not in log.header:
            api.verify(log)

    survives(read, [log.text.decode() for log in logs], 700)


def test_csv(tmp_path):
    def read(text):
        (tmp_path / "log.csv").write_text(text)
        api.export(api.import_csv(tmp_path / "log.csv"))

    log = api.run(model_from(LINE), actions=ACTIONS)
    survives(
        read,
        [ACTIVITIES, VIDIGI, *(api.export(log, format=form) for form in ("events", "vidigi", "mining"))],
        700,
    )


@pytest.mark.parametrize("name", ["index.md", "simreel.toml"])
def test_pages_and_settings(tmp_path, name):
    config = 'title = "T"\napi = "api"\nengines = ["rust"]\nseeds = [42]\n[models.line]\nreplications = 2\n'
    site = write_site(tmp_path / "site", ARTICLE, config, line=LINE)
    cache = Cache(tmp_path / "cache")

    def read(text):
        (site / name).write_text(text)
        render_site(site, Progress(), cache)

    survives(read, [(site / name).read_text()], 120 if name == "index.md" else 40)
