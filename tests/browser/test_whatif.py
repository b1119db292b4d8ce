import re

from playwright.sync_api import expect

import simreel as api
from simreel.engines import ENGINES
from simreel.portable.spec import Limits
from simreel.studies.metric_wording import estimate_text
from simreel.studies.scenarios import keyed
from tests.browser.parts import figure, part, place, row, slide


def slider(whatif, name):
    return whatif.locator(f'[data-param="{name}"] input')


def expect_difference(whatif, factory, **changes):
    difference = api.compare(factory, {"it": changes}).scenarios["it"].difference
    for index, metric in enumerate(("throughput", "time_in_system")):
        text = estimate_text(metric, difference[metric], signed=True)
        expect(part(whatif, "mean").nth(index)).to_have_text(text["mean"])
        expect(part(whatif, "interval").nth(index)).to_have_text(text["interval"])


def test_the_page_finds_what_compare_does(visit, address, factory):
    page = visit(address)
    whatif = figure(page, "whatif")
    slide(slider(whatif, "agents"), 5)
    expect_difference(whatif, factory, agents=6)
    expect(part(whatif, "summary")).to_contain_text("48.0 a day, of 57.6 arriving. The constraint is Review.")
    expect(part(whatif, "summary")).to_contain_text("items a run are unfinished")
    part(whatif, "reset").click()
    slider(whatif, "reviewers").press("ArrowRight")
    expect_difference(whatif, factory, reviewers=2)
    expect(part(whatif, "summary")).to_contain_text(
        "57.6 a day, of 57.6 arriving. The constraint is Coding agents."
    )
    expect(page).to_have_url(re.compile(r"\?whatif\.reviewers=2$"))


def test_stale_work_is_dropped(visit, address, factory):
    count = """window.seeds = 0;
        const post = Worker.prototype.postMessage;
        Worker.prototype.postMessage = function (it) {
            window.seeds += it.method === "sample" ? it.args[2].length : 0;
            post.call(this, it);
        }"""
    page = visit(address + "?whatif.agents=4", lambda context: context.add_init_script(count))
    whatif = figure(page, "whatif")
    expect_difference(whatif, factory, agents=4)
    slider(whatif, "failP").evaluate("""async (it) => {
        for (window.seeds = 0, it.value = 0; it.valueAsNumber < 12; ) {
            await new Promise((go) => setTimeout(go));
            it.valueAsNumber++;
            it.dispatchEvent(new Event("input"));
        }
    }""")
    expect_difference(whatif, factory, agents=4, failP=0.6)
    assert 200 <= page.evaluate("window.seeds") < 12 * 200 / 2


def test_both_scenarios_replay_on_one_clock(visit, address, factory):
    whatif = figure(visit(address + "?whatif.reviewers=2"), "whatif")
    part(whatif, "both").click()
    expect(part(whatif, "scenario")).to_have_text("reviewers = 2")
    part(whatif, "scrubber").press("End")
    for side, reviewers in (("left", 1), ("right", 2)):
        spec = keyed(factory.with_params({"reviewers": reviewers}).spec(42))
        stats = ENGINES["rust"].record(spec, Limits())[0].stats
        expect(place(part(whatif, side), "requests").locator(".count")).to_have_text(str(stats.arrived))
        expect(place(part(whatif, side), "deployed").locator(".count")).to_have_text(str(stats.completed))


def test_the_bench_shows_that_keyed_engines_agree_item_by_item(visit, address):
    page = visit(address + "call-centre.html")
    for engine in ("simpy", "salabim"):
        expect(part(row(page, engine), "histories")).to_have_text(
            re.compile(r"^([\d,]+) of \1 item histories")
        )
