"""Charts, numbers in the prose, links and paper."""

import re

import pytest
from playwright.sync_api import expect

import simreel as api
from simreel.log.fold import censuses
from tests.browser.locators import figure, part, replayer, row, slide
from tests.helpers import record, simreel, write_site


@pytest.mark.parametrize("name", ["", "call-centre.html", "kafka.html", "one-more.html"])
def test_every_chart_has_an_axis_a_table_and_values_on_hover_and_focus(open_page, address, name):
    page = open_page(address + name)
    for each in page.locator("[data-figure]").all():
        found = figure(page, each.get_attribute("id").removeprefix("figure-"))
        if found.get_attribute("data-figure") in ("replayer", "lab"):
            expect(found).to_contain_class("loaded")
        elif found.get_attribute("data-figure") == "whatif":
            expect(part(found, "queue-chart")).to_be_visible()
    charts = page.locator("[data-chart]").all()
    assert len(charts) >= (1 if name == "kafka.html" else 6)
    for band in page.locator("[data-chart] .band").all()[:1]:
        expect(band).not_to_have_css("fill", "rgba(0, 0, 0, 0)")
    for chart in charts:
        assert chart.locator(".ticks text").count() >= 2 and chart.locator("tbody tr").count() >= 2
        chart.hover()
        expect(chart.locator(".readout")).to_contain_text(re.compile(r"\d"))
        page.mouse.move(0, 0)
        expect(chart.locator(".readout")).to_have_count(0)
        chart.press("ArrowRight")
        expect(chart.locator(".readout")).to_be_visible()
        looks = chart.locator(":scope > svg .line").evaluate_all(
            "(lines) => lines.map(getComputedStyle).map((style) => style.strokeDasharray + style.strokeWidth)"
        )
        assert len(set(looks)) == len(looks)
        # A chart's title names its only line.
        assert len(looks) < 2 or len(looks) == chart.locator(":scope > svg .line-label").count()


def test_a_tap_on_the_run_chart_gives_the_logs_own_counts(open_page, address, factory):
    shown = replayer(open_page(address, width=390, has_touch=True))
    strips = shown.locator(".strips")
    strips.tap(position={"x": strips.bounding_box()["width"] - 0.1, "y": 30})
    day, hours, minutes = map(int, re.findall(r"\d+", shown.locator(".readout > b").text_content()))
    t = round((((day - 1) * 24 + hours) * 60 + minutes) / 50.4) * 50.4
    [census] = censuses(record("simpy", factory, 42), [t])
    expect(shown.locator(".readout span").first).to_have_text(f"Queue at Review {census['queue', 'review']}")


@pytest.mark.parametrize("name", ["", "call-centre.html"])
def test_the_live_run_chart_has_the_stills_words_and_numbers(open_page, address, name):
    words = "(chart) => [...chart.querySelectorAll('p, text, th, td')].map((element) => element.textContent)"
    still = open_page(address + name, java_script_enabled=False).locator(".run-chart").first.evaluate(words)
    assert replayer(open_page(address + name)).locator(".run-chart").evaluate(words) == still


def test_a_number_opens_its_origin_in_place_and_points_to_its_figure(open_page, address):
    page = open_page(address, width=390)
    number = page.locator('a.bound[href="#origin-money"]').first
    number.scroll_into_view_if_needed()
    number.click()
    note = page.get_by_role("dialog")
    expect(note).to_contain_text("200 runs")
    expect(number).to_be_in_viewport()
    expect(note).to_be_in_viewport(ratio=1)
    note.get_by_role("link", name="See Figure 5").click()
    expect(page).to_have_url(re.compile("#figure-compare$"))
    expect(note).to_have_count(0)


def test_a_result_appears_under_the_control_that_caused_it(open_page, address):
    page = open_page(address, width=390)
    part(row(page, "ts"), "run").click()
    status = part(figure(page, "bench"), "status")
    expect(status).to_contain_text("TypeScript kernel ran seed 42")
    expect(row(page, "ts").locator("xpath=following-sibling::*[1]")).to_contain_text("ran seed 42")


def test_the_benchs_command_gives_its_whole_hash(open_page, address, showcase, tmp_path):
    shown = row(open_page(address), "simpy")
    (tmp_path / "factory.toml").write_bytes((showcase / "models/factory.toml").read_bytes())
    outputs = [
        simreel(*each.split()[1:], cwd=tmp_path).stdout
        for each in shown.locator(".command").inner_text().split(";")
    ]
    sha256 = shown.locator(".hash code").first.inner_text()
    assert len(sha256) == 64 and sha256 in outputs[-1]


def test_the_address_drops_its_time_while_the_replay_plays(open_page, address):
    page = open_page(address + "?t=600")
    shown = replayer(page)
    part(shown, "play").click()
    expect(page).to_have_url(address + "?engine=simpy&seed=42")
    part(shown, "play").click()
    expect(page).to_have_url(re.compile(r"t=\d"))
    assert float(page.url.rpartition("=")[2]) == pytest.approx(float(part(shown, "scrubber").input_value()))


def test_an_address_opens_at_the_figure_that_was_used_last(open_page, address):
    page = open_page(address + "?t=600&whatif.agents=5#why-not-animate-the-engine")
    slide(part(figure(page, "capacity"), "slider"), 20)
    expect(page).to_have_url(address + "?t=600&whatif.agents=5&capacity.at=0.5")
    other = open_page(page.url)
    expect(other.locator("#figure-capacity")).to_be_in_viewport(ratio=0.9)
    expect(part(other.locator("#figure-capacity"), "value")).to_have_text("50%")
    links = other.locator("figcaption .figure-link").evaluate_all("(links) => links.map((link) => link.hash)")
    assert links == other.locator("figure").evaluate_all("(figures) => figures.map(({ id }) => `#${id}`)")


@pytest.mark.parametrize(
    ("link", "name", "words"),
    [
        ("?engine=simpy&seed=5", "replayer", "needs Python in your browser"),
        ("?engine=ciw&seed=5", "replayer", "cannot show the run that the link names"),
        ("?t=999999", "replayer", "is not in this run"),
        ("?t=5&follow=99999", "replayer", "no change “99999” to follow"),
        ("?whatif.agents=99", "whatif", "Coding agents cannot be “99”"),
        ("?capacity.at=7", "capacity", "which the slider does not have"),
        ("kafka.html?lab.step=99", "lab", "no step “99”"),
        ("kafka.html?lab.do=nonsense", "lab", "The link’s actions cannot be run"),
    ],
)
def test_a_link_that_cannot_be_honoured_says_so_at_the_top(open_page, address, link, name, words):
    shown = open_page(address + link).locator(f"#figure-{name}")
    notice = shown.locator(".panel > :first-child")
    expect(notice).to_contain_text(words)
    expect(notice).to_be_in_viewport()
    if name in ("replayer", "lab"):
        expect(shown).to_contain_class("loaded")
        expect(part(shown, "verdict")).to_be_empty()
        notice.get_by_role("button", name="Dismiss").click()
        expect(part(shown, "verdict")).to_have_text("match")


def test_a_link_to_a_figure_that_has_gone_says_so_at_the_top_of_the_page(open_page, address):
    notice = open_page(address + "?whatif2.agents=4").locator("main > :first-child")
    expect(notice).to_contain_text("a figure that the page does not have")


def test_a_link_to_a_place_opens_at_its_replayer(open_page, host, tmp_path):
    site = write_site(tmp_path / "site", "A paragraph.\n\n" * 80 + "::: replayer\n:::\n")
    page = open_page(host(api.build(site, tmp_path / "dist")) + "?place=desk")
    expect(page.locator("#figure-replayer")).to_be_in_viewport()


def test_dismissing_a_links_notice_leaves_that_of_another_run(open_page, address):
    shown = replayer(open_page(address + "?engine=wasm&seed=5&t=999999"))
    shown.get_by_role("button", name="Dismiss").click()
    expect(part(shown, "notice")).to_have_count(0)
    part(shown, "play").click()
    shown.page.wait_for_url(lambda url: "999999" not in url)
    expect(shown).to_contain_text("This is another run than the one that the article describes.")


def test_play_retries_a_log_that_did_not_load(open_page, address):
    page = open_page(address, lambda context: context.route("**/logs/**", lambda route: route.abort()))
    shown = figure(page, "replayer")
    expect(part(shown, "status")).to_contain_text("The log did not load")
    page.context.unroute("**/logs/**")
    part(shown, "play").click()
    expect(part(shown, "play")).to_have_text("Pause")


def test_a_what_if_shows_before_and_after_and_the_queues_drawing_apart(open_page, address, factory):
    whatif = figure(open_page(address + "?whatif.reviewers=2"), "whatif")
    stay = part(whatif, "metric").nth(1)
    expect(part(stay, "judgement")).to_have_text("better")
    compared = api.compare(factory, {"two": {"reviewers": 2}})
    hours = [
        outcome.metrics["time_in_system"].mean / 60
        for outcome in (compared.baseline, compared.scenarios["two"])
    ]
    expect(stay.locator(".value")).to_have_text([f"{hours[0]:.1f} h", f"{hours[1]:.2f} h"])
    last = part(whatif, "queue-chart").locator("tbody tr").last.locator("td")
    before, after = (int(last.nth(index).text_content()) for index in (0, 1))
    assert before > 100 > 10 * after


def test_printing_cuts_no_listing_and_keeps_keys_and_hashes(open_page, address):
    page = open_page(address + "your-script.html", color_scheme="dark")
    replayer(page)
    page.emulate_media(media="print")
    listing = page.locator("#figure-source pre")
    assert listing.evaluate("(pre) => pre.scrollHeight <= pre.clientHeight && pre.clientHeight > 500")
    expect(part(page, "hash")).to_be_visible()
    key = page.locator(".marks-key li").first
    assert key.evaluate("(key) => getComputedStyle(key, '::before').printColorAdjust") == "exact"
    assert page.evaluate("getComputedStyle(document.body).color") == "rgb(28, 33, 38)"
