"""The what-if figure, and common random numbers on the bench."""

import re

from playwright.sync_api import expect

import simreel as api
from simreel.engines import ENGINES
from simreel.portable.spec import Limits
from simreel.studies.metric_wording import estimate_text
from simreel.studies.scenarios import with_common_random_numbers
from tests.browser.locators import figure, part, place, row, slide
from tests.helpers import DESK, ROOT, write_site


def slider(whatif, name):
    return whatif.locator(f'[data-param="{name}"] input')


def expect_difference(whatif, factory, **changes):
    difference = api.compare(factory, {"changed": changes}).scenarios["changed"].difference
    for index, metric in enumerate(("throughput", "time_in_system")):
        text = estimate_text(metric, difference[metric], signed=True, time_unit="min")
        expect(part(whatif, "mean").nth(index)).to_have_text(text["mean"])
        expect(part(whatif, "interval").nth(index)).to_have_text(text["interval"])


def test_the_page_finds_what_compare_does(open_page, address, factory):
    page = open_page(address)
    whatif = figure(page, "whatif")
    slide(slider(whatif, "agents"), 5)
    expect_difference(whatif, factory, agents=6)
    expect(part(whatif, "summary")).to_contain_text("48.0 a day, of 57.6 arriving. The bottleneck is Review.")
    expect(part(whatif, "summary")).to_contain_text("changes unfinished, and the times leave them out")
    part(whatif, "reset").click()
    slider(whatif, "reviewers").press("ArrowRight")
    expect_difference(whatif, factory, reviewers=2)
    expect(part(whatif, "summary")).to_contain_text(
        "57.6 a day, of 57.6 arriving. Nothing is held back, and the busiest is Coding agents."
    )
    expect(page).to_have_url(re.compile(r"\?whatif\.reviewers=2$"))


def test_stale_work_is_dropped(open_page, address, factory):
    count = """window.seeds = 0;
        const post = Worker.prototype.postMessage;
        Worker.prototype.postMessage = function (request) {
            window.seeds += request.method === "sample" ? request.args[2].length : 0;
            post.call(this, request);
        }"""
    page = open_page(address + "?whatif.agents=4", lambda context: context.add_init_script(count))
    whatif = figure(page, "whatif")
    expect_difference(whatif, factory, agents=4)
    slider(whatif, "failP").evaluate("""async (input) => {
        window.seeds = 0;
        for (let position = 1; position <= 12; position++) {
            await new Promise((resume) => setTimeout(resume));
            input.valueAsNumber = position;
            input.dispatchEvent(new Event("input"));
        }
    }""")
    expect_difference(whatif, factory, agents=4, failP=0.6)
    assert 200 <= page.evaluate("window.seeds") < 12 * 200 / 2


def test_both_scenarios_replay_on_one_clock(open_page, address, factory):
    whatif = figure(open_page(address + "?whatif.reviewers=2"), "whatif")
    part(whatif, "both").click()
    expect(part(whatif, "scenario")).to_have_text("Reviewers 2")
    part(whatif, "scrubber").press("End")
    for side, reviewers in (("left", 1), ("right", 2)):
        spec = with_common_random_numbers(factory.with_params({"reviewers": reviewers}).spec(42))
        stats = ENGINES["rust"].record(spec, Limits())[0].stats
        expect(place(part(whatif, side), "requests").locator(".count")).to_have_text(str(stats.arrived))
        expect(place(part(whatif, side), "deployed").locator(".count")).to_have_text(str(stats.completed))


def test_the_bench_shows_that_keyed_engines_agree_item_by_item(open_page, address):
    page = open_page(address + "call-centre.html")
    for engine in ("simpy", "salabim"):
        expect(part(row(page, engine), "histories")).to_have_text(
            re.compile(r"^([\d,]+) of \1 call histories")
        )


def test_a_manager_can_try_a_roster_and_gets_the_builds_own_figures(open_page, address):
    roster = {"early": 18, "night_nurses": 4}
    whatif = open_page(address + "call-centre.html?whatif.early=18&whatif.night_nurses=4").locator(
        "#figure-whatif"
    )
    found = api.compare(ROOT / "site_src/models/busy_day.toml", {"mine": roster}, replications=100).scenarios[
        "mine"
    ]
    names = ["targets.answered", "measures.cost", "stations.operator.wait_p95", "lost"]
    for chart, name in zip(part(whatif, "metric").all(), names, strict=True):
        text = estimate_text(name, found.metrics[name], time_unit="min")["mean"]
        expect(chart.locator(".value").last).to_have_text(text)
    expect(part(whatif, "metric").first).to_contain_text("Target, 90%")
    expect(part(whatif, "judgement").first).to_have_text("better")


def test_a_page_stops_a_run_at_5_million_events_and_then_goes_on(open_page, host, tmp_path):
    desk = DESK.replace("clerks = 2", "clerks = 2\ngap = 5").replace("exponential = 5", 'exponential = "gap"')
    site = write_site(
        tmp_path / "site", '::: whatif params="gap=0.00005,5,6" replications=2\n:::\n', desk=desk
    )
    whatif = figure(open_page(host(api.build(site, tmp_path / "dist"))), "whatif")
    slide(slider(whatif, "gap"), 0)
    expect(part(whatif, "status")).to_contain_text(re.compile("This did not run.*5,?000,?000 events"))
    slide(slider(whatif, "gap"), 2)
    expect(part(whatif, "status")).to_be_empty()
