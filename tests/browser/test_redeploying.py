"""A page that a cache has kept, on a host that has moved on and ignores `?v=`."""

import pytest
from playwright.sync_api import expect

import simreel as api
from tests.browser.locators import figure, part, replayer
from tests.helpers import DESK, write_files, write_site

ARTICLE = "# Desk\n\n::: replayer\n:::\n"


@pytest.fixture
def site(tmp_path):
    source = write_files(write_site(tmp_path / "src", ARTICLE), {"style.css": "h1 { color: red }"})
    return source, api.build(source, tmp_path / "dist")


def from_a_cache(pattern, body):
    return lambda context: context.route(
        pattern, lambda route: route.fulfill(body=body, content_type="text/html"), times=1
    )


def reloading_mends(page):
    expect(page.get_by_role("alert")).to_contain_text("This site has been updated")
    expect(page.locator("main")).not_to_contain_text("mismatch")
    with page.expect_navigation():
        page.get_by_role("button", name="Reload").click()
    expect(part(replayer(page), "verdict")).to_have_text("match")
    expect(page.get_by_role("alert")).to_have_count(0)


@pytest.mark.parametrize(
    "edit",
    [{"models/desk.toml": DESK.replace("clerks = 2", "clerks = 3")}, {"style.css": "h1 { color: blue }"}],
)
def test_an_old_page_asks_to_be_reloaded(open_page, host, site, edit):
    source, dist = site
    old = (dist / "index.html").read_bytes()
    api.build(write_files(source, edit), dist)
    page = open_page(host(dist) + "index.html", from_a_cache("**/index.html", old))
    figure(page, "replayer")
    reloading_mends(page)


def test_so_does_one_whose_script_has_gone(open_page, host, site):
    _, dist = site
    [script] = dist.glob("assets/page.*.js")
    old = (dist / "index.html").read_text().replace(script.name, "page.0123456789.js")
    reloading_mends(open_page(host(dist) + "index.html", from_a_cache("**/index.html", old)))


def test_a_new_page_gets_past_an_old_log(open_page, host, site):
    source, dist = site
    old = (dist / "logs/desk/rust-42.json").read_bytes()
    api.build(write_files(source, {"models/desk.toml": DESK.replace("clerks = 2", "clerks = 3")}), dist)
    page = open_page(host(dist), from_a_cache("**/rust-42.json*", old))
    expect(part(replayer(page), "verdict")).to_have_text("match")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_page_that_is_well_asks_the_host_nothing_more(open_page, host, site):
    page = open_page(host(site[1]))
    expect(part(replayer(page), "verdict")).to_have_text("match")
    assert "manifest.json" not in page.requests
