"""Traced and imported logs in the page."""

import json
import platform
from importlib.metadata import version
from pathlib import Path

from playwright.sync_api import expect

import simreel as api
from simreel.log import read_log
from simreel.log.fold import censuses
from simreel.site.runtime import pyodide
from tests.browser.locators import figure, part, place, replayer, slide
from tests.helpers import shop, simreel, write_files, write_library, write_site

NOISY = """\
import numpy as np, simpy, simreel
from parts import customer

@simreel.simulation(lanes=2)
def shop(params, seed, log):
    rng, env = np.random.default_rng(seed), simpy.Environment()
    tills = {f"till {n}": simpy.Resource(env) for n in range(params["lanes"] + seed % 2)}
    durations = np.loadtxt("durations.txt")
    for at in rng.exponential(2, 60).cumsum():
        till = [*tills.values()][rng.integers(len(tills))]
        env.process(customer(env, till, at, rng.gamma(2, rng.choice(durations))))
    env.run()
    print("done")
"""


def test_a_traced_script_replays_and_verifies_in_pyodide(open_page, address, showcase):
    page = open_page(address + "your-script.html")
    shown, log = replayer(page), read_log(showcase / "logs/ward/script-42.json")
    for t, census in zip((100, 400, 719), censuses(log, (100, 400, 719)), strict=True):
        slide(part(shown, "scrubber"), t)
        expect(place(shown, "beds")).to_contain_text(f"{census['serve', 'beds']}/6 busy")
        expect(place(shown, "doctor")).to_contain_text(f"{census['queue', 'doctor']} waiting")
        expect(place(shown, "linen")).to_contain_text(f"{census['level', 'linen']} of 20")
        expect(place(shown, "patient").locator(".count")).to_have_text(str(census["source", "patient"]))
        expect(shown.locator(".item.serve")).to_have_count(
            census["serve", "beds"] + census["serve", "doctor"]
        )
    expect(figure(page, "source")).to_contain_text("class Ward:")
    part(figure(page, "python"), "run").click()
    expect(part(figure(page, "python"), "here")).to_have_text(log.sha256)


def test_a_function_with_numpy_modules_and_data_verifies_in_pyodide_again_and_again(
    open_page, host, tmp_path
):
    site = write_site(tmp_path / "site", "::: replayer model=shop\n:::\n::: python\n:::\n", "seeds = [42, 7]")
    (site / "models/shop.py").write_text(NOISY)
    (site / "models/durations.txt").write_text("1 2.5")
    parts = (
        "def customer(env, till, at, duration):\n  yield env.timeout(at)\n  with till.request() as request:\n"
    )
    (site / "models/parts.py").write_text(parts + "    yield request\n    yield env.timeout(duration)\n")
    page = open_page(host(api.build(site, tmp_path / "dist")))
    python = figure(page, "python")
    for seed in (42, 7):
        part(python, "seed").fill(str(seed))
        part(python, "run").click()
        expect(part(python, "status")).to_contain_text("hash matches")
        expect(part(python, "here")).to_have_text(api.trace(site / "models/shop.py", seed=seed).sha256)
    part(python, "replay").click()
    expect(place(replayer(page), "till_2")).to_contain_text("till 2")


def test_a_pure_library_runs_in_pyodide_and_a_rerun_that_differs_names_versions(open_page, host, tmp_path):
    libraries, site = tmp_path / "site-packages", tmp_path / "site"
    code = "import numpy, pathlib\ncount = int((pathlib.Path(__file__).parent / 'count.txt').read_text())"
    write_library(libraries, "ward-tools", {"__init__.py": code, "count.txt": "5"}, ["numpy"])
    write_site(site, "::: python model=same\n:::\n::: python model=other\n:::\n")
    (site / "models/results").mkdir()
    same = shop("import ward_tools; open('results/out.csv', 'w').close()").replace(
        "range(3)", "range(ward_tools.count)"
    )
    other = shop("import numpy, sys").replace("range(3)", "range(3 + (sys.platform == 'emscripten'))")
    write_files(site, {"models/same.py": same, "models/other.py": other})
    simreel("build", cwd=site, env={"PYTHONPATH": str(libraries)})
    page = open_page(host(site / "dist"))
    part(figure(page, "python"), "run").click()
    expect(part(figure(page, "python"), "status")).to_contain_text("hash matches")
    part(figure(page, "python2"), "run").click()
    status = part(figure(page, "python2"), "status")
    expect(status).to_contain_text(
        f"Python ({platform.python_version()} at the build, {pyodide.PYTHON_VERSION} here)"
    )
    expect(status).to_contain_text(f"ran in this tab, on Python {pyodide.PYTHON_VERSION}:")
    ours, theirs = version("numpy"), pyodide.versions(["numpy"])["numpy"]
    assert (f"numpy ({ours} at the build, {theirs} here)" in status.text_content()) == (ours != theirs)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_an_imported_log_shows_its_labels_as_text_in_a_site_and_a_notebook(open_page, host, tmp_path):
    (tmp_path / "log.csv").write_text("case,task,start,end\n<i>a,<img src=x>,0,6\n<i>a,手術,8,9\n")
    log = api.import_csv(tmp_path / "log.csv")
    site = write_site(tmp_path / "site", "::: replayer model=real at=1\n{{ real.log.arrived }} case\n:::\n")
    log.save(site / "models/real.json")
    (tmp_path / "cell.html").write_text(f"<meta charset=utf-8>{log._repr_html_()}")
    cell = open_page((tmp_path / "cell.html").as_uri()).frame_locator("iframe").locator("figure")
    for shown in (cell, replayer(open_page(host(api.build(site, tmp_path / "dist"))))):
        expect(shown).to_contain_class("loaded")
        expect(part(shown, "event")).to_contain_text("case <i>a starts at <img src=x>")
        expect(place(shown, "station")).to_contain_text("手術")
        expect(shown.locator("img, i")).to_have_count(0)


def test_a_table_of_times_of_day_keeps_its_clock(open_page, host, tmp_path):
    (tmp_path / "log.csv").write_text("case,task,start,end\n1,a,09:10,10:00\n2,a,11:00,16:00\n")
    site = write_site(tmp_path / "site", "::: replayer model=real at=10:30\n:::\n")
    api.import_csv(tmp_path / "log.csv").save(site / "models/real.json")
    shown = replayer(open_page(host(api.build(site, tmp_path / "dist"))))
    expect(shown).to_contain_class("loaded")
    expect(shown.locator(".clock")).to_have_text("10:30")
    shown.get_by_role("button", name="Next event").click()
    expect(shown.locator(".clock")).to_have_text("11:00")


def test_the_longest_queues_are_found_though_they_fall_between_samples(open_page, host, tmp_path):
    waits = {"a": (0, 1), "b": (10, 11), "c": (20, 21), "brief": (31, 39), "none": (3999, 3999)}
    rows = [f"{task},{task},{queued},{start},{start + 1}" for task, (queued, start) in waits.items()]
    (tmp_path / "log.csv").write_text("\n".join(["case,task,queued,start,end", *rows]))
    site = write_site(tmp_path / "site", "::: replayer model=real\n:::\n")
    api.import_csv(tmp_path / "log.csv").save(site / "models/real.json")
    dist = api.build(site, tmp_path / "dist")
    assert "Queue at brief" in (dist / "index.html").read_text("utf-8")
    shown = replayer(open_page(host(dist)))
    expect(shown).to_contain_class("loaded")
    expect(shown.locator(".run-chart")).to_contain_text("Queue at brief")
    expect(shown.locator(".run-chart")).to_contain_text("The 3 longest of 4 queues")


BUFFERED_LINE = """\
import simpy
env = simpy.Environment()
buffer = simpy.Store(env)

def feeder():
    for part in range(5):
        yield buffer.put(f"part {part}")
        yield env.timeout(2)

def lathe():
    while True:
        yield buffer.get()
        yield env.timeout(3)

env.process(feeder())
env.process(lathe())
env.run(until=30)
"""
SALABIM_DESK = """\
import salabim as sim
sim.yieldless(False)

class Visitor(sim.Component):
    def process(self):
        yield self.request(desk)
        yield self.hold(4)

env = sim.Environment()
desk = sim.Resource("desk")
for _ in range(3):
    Visitor()
env.run()
"""


def test_a_buffered_line_a_notebook_and_a_salabim_script_verify_in_pyodide(open_page, host, tmp_path):
    cells = [{"cell_type": "code", "source": source} for source in ("%matplotlib inline", shop(""))]
    scripts = {
        "line.py": BUFFERED_LINE,
        "book.ipynb": json.dumps({"nbformat": 4, "cells": cells}),
        "visitors.py": SALABIM_DESK,
    }
    figures = "".join(f"::: python model={Path(name).stem}\n:::\n" for name in scripts)
    site = write_site(tmp_path / "site", figures + "::: source model=book\n:::\n")
    write_files(site / "models", scripts)
    page = open_page(host(api.build(site, tmp_path / "dist")))
    expect(figure(page, "source")).to_contain_text("import simpy")
    expect(figure(page, "source")).not_to_contain_text("cell_type")
    for name, script in zip(("python", "python2", "python3"), scripts, strict=True):
        part(figure(page, name), "run").click()
        expect(part(figure(page, name), "here")).to_have_text(api.trace(site / "models" / script).sha256)


def test_a_suspect_logs_warning_is_on_its_page_and_comes_with_it_when_dropped(open_page, host, tmp_path):
    (tmp_path / "frozen.csv").write_text("case,task,time\n1,a,5\n1,b,5\n2,a,5\n2,b,5\n")
    (tmp_path / "sound.csv").write_text("case,task,start,end\n1,a,0,5\n1,b,7,9\n")
    site = write_site(tmp_path / "site", "::: replayer model=frozen\n:::\n::: replayer model=sound\n:::\n")
    for name in ("frozen", "sound"):
        api.import_csv(tmp_path / f"{name}.csv").save(site / f"models/{name}.json")
    page = open_page(host(api.build(site, tmp_path / "dist")))
    expect(figure(page, "replayer").locator(".warning").first).to_contain_text("Time never moves")
    sound = figure(page, "replayer2")
    expect(sound.locator(".warning")).to_have_count(0)
    part(sound, "file").set_input_files(site / "models/frozen.json")
    expect(sound.locator(".warning").first).to_contain_text("Time never moves")
