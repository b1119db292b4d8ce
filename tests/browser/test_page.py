"""The page as a publication."""

import gzip

import pytest
from playwright.sync_api import expect

from tests.browser.locators import figure, part, place, replayer, row, slide
from tests.helpers import DESK, ROOT, simreel, write_site

AXE = ROOT / "node_modules" / "axe-core" / "axe.min.js"


def assert_accessible_and_fitting(page):
    page.evaluate(AXE.read_text())
    found = page.evaluate("axe.run()")["violations"]
    serious = [violation for violation in found if violation["impact"] in ("serious", "critical")]
    assert [(violation["id"], violation["nodes"][0]["html"]) for violation in serious] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


@pytest.mark.parametrize(
    ("width", "scheme"), [(1280, "light"), (1280, "dark"), (390, "light"), (390, "dark")]
)
@pytest.mark.parametrize("name", ["", "call-centre.html"])
def test_no_serious_axe_finding_and_no_sideways_scroll(open_page, address, name, width, scheme):
    page = open_page(address + name, width=width, color_scheme=scheme)
    part(replayer(page), "follow").fill("3")
    expect(part(row(page, "simpy"), "verdict")).to_have_text("match")
    assert_accessible_and_fitting(page)


def test_what_loads_before_a_scroll_or_a_click(open_page, address, showcase):
    page = open_page(address, reduced_motion="no-preference")
    page.wait_for_load_state("networkidle")
    files = [(showcase / (name or "index.html")).read_bytes() for name in page.requests]
    assert sum(len(gzip.compress(data, 6)) for data in files) <= 75_000


@pytest.mark.parametrize("width", [1280, 390])
def test_without_javascript_every_figure_has_a_still(open_page, address, width):
    page = open_page(address, width=width, java_script_enabled=False)
    expect(page.locator(".stage svg:visible")).to_have_count(1)
    assert page.locator(".stage .item:visible").count() > 0
    expect(page.locator("#figure-bench .paths tbody")).to_contain_text("46.21")
    expect(page.locator("#figure-capacity")).to_contain_text("The bottleneck is Review")
    expect(page.locator("#figure-python")).to_contain_text("3dab9d604a3b")
    expect(page.locator("button:visible")).to_have_count(0)


def test_the_capacity_slider_moves_the_bottleneck(open_page, address):
    capacity = figure(open_page(address), "capacity")
    slide(part(capacity, "slider"), 20)
    expect(part(capacity, "value")).to_have_text("50%")
    expect(part(capacity, "summary")).to_contain_text("a tie: Coding agents and Review. Throughput is 48.0")
    part(capacity, "slider").press("ArrowRight")
    expect(part(capacity, "summary")).to_contain_text("The bottleneck is Coding agents. Throughput is 45.6")


def test_another_model_replays_and_its_text_stays_text(open_page, host, tmp_path):
    label = "</script><b>'&"
    model = DESK.replace('name = "desk"', f'name = "desk"\nlabel = "{label}"').replace("Help desk", label)
    article = (
        f"# {label}\n\n::: replayer\n:::\n\n::: bench\n:::\n\n::: capacity param=clerks min=1 max=4\n:::\n"
    )
    simreel("build", write_site(tmp_path / "src", article, desk=model), "-o", tmp_path / "dist")
    page = open_page(host(tmp_path / "dist"))
    expect(place(replayer(page), "desk").locator(".name")).to_have_text(label)
    part(row(page, "rust"), "run").click()
    expect(part(figure(page, "bench"), "status")).to_contain_text("Its hash matches")
    expect(part(page, "summary")).to_contain_text(f"the busiest is {label}.")
    assert page.title() == label
    expect(page.locator('b:text("\'&")')).to_have_count(0)


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (390, "dark")])
def test_a_lab_is_accessible_in_its_story_and_in_free_play(open_page, address, width, scheme):
    page = open_page(address + "rabbitmq.html?lab.step=4", width=width, color_scheme=scheme)
    shown = replayer(page, "lab")
    assert_accessible_and_fitting(page)
    lit = shown.locator(".card.lit").last.bounding_box()
    assert lit["x"] + lit["width"] <= width
    part(shown, "leave").click()
    assert_accessible_and_fitting(page)
