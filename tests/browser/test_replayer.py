"""The replayer's controls, its stage and its keys in the address."""

import re

from playwright.sync_api import expect

from simreel.log.fold import censuses
from tests.browser.locators import part, place, replayer, slide
from tests.helpers import record


def test_scrubbing_shows_the_logs_state(open_page, address, factory):
    figure = replayer(open_page(address))
    log = record("simpy", factory, 42)
    for t in (20160, 300, 9000.5):
        [census] = censuses(log, [t])
        slide(part(figure, "scrubber"), t)
        expect(place(figure, "review").locator(".count")).to_have_text(f"{census['queue', 'review']} waiting")
        expect(place(figure, "code").locator(".busy")).to_have_text(f"{census['serve', 'code']}/3 busy")
        expect(place(figure, "deployed").locator(".count")).to_have_text(str(census["exit", "deployed"]))
        serving = sum(count for (effect, _), count in census.items() if effect == "serve")
        expect(figure.locator(".item.serve")).to_have_count(serving)


def test_the_keyboard_steps_through_one_instant(open_page, address):
    page = open_page(address + "?t=0")
    figure = replayer(page)
    part(figure, "forward").focus()
    page.keyboard.press("Enter")
    expect(part(figure, "event")).to_have_text("Event 1 of 5,276: change 1 joins the queue at Coding agents")
    expect(place(figure, "code").locator(".count")).to_have_text("1 waiting")
    page.keyboard.press("Space")
    expect(place(figure, "code").locator(".busy")).to_have_text("1/3 busy")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    expect(place(figure, "code").locator(".busy")).to_have_text("0/3 busy")
    part(figure, "scrubber").press("End")
    expect(part(figure, "time")).to_have_text("Day 15, 00:00")


def test_speed_is_simulated_time_over_wall_time(open_page, address):
    page = open_page(address + "?t=0", lambda context: context.clock.install(time=0))
    figure = replayer(page)
    page.clock.pause_at(3600)
    part(figure, "speed").select_option("1 h/s")
    part(figure, "play").dispatch_event("click")
    page.clock.run_for(2500)
    part(figure, "play").dispatch_event("click")
    expect(part(figure, "time")).to_have_text("Day 1, 02:30")
    expect(part(figure, "wall")).to_have_text("00:02.5")


def test_it_plays_by_itself_unless_motion_is_reduced(open_page, address):
    expect(part(replayer(open_page(address, reduced_motion="no-preference")), "play")).to_have_text("Pause")
    expect(part(replayer(open_page(address)), "play")).to_have_text("Play")


def test_an_item_travels_along_its_route(open_page, address):
    page = open_page(
        address + "?t=0", lambda context: context.clock.install(time=0), reduced_motion="no-preference"
    )
    figure = replayer(page)
    page.clock.pause_at(3600)
    part(figure, "forward").dispatch_event("click")
    positions = []
    for _ in range(5):
        positions.append(float(figure.locator('[data-item="1"]').get_attribute("cx")))
        page.clock.run_for(150)
    assert positions == sorted(set(positions))


def test_the_address_restores_engine_seed_and_time(open_page, address, factory):
    page = open_page(address + "?engine=ts&seed=99&t=1500")
    figure = replayer(page)
    expect(part(figure, "source")).to_have_text("TypeScript kernel · seed 99 · live run")
    expect(part(figure, "hash")).to_have_text(record("ts", factory, 99).sha256[:8])
    expect(part(figure, "time")).to_have_text("Day 2, 01:00")
    slide(part(figure, "scrubber"), 3000)
    expect(page).to_have_url(re.compile(r"\?engine=ts&seed=99&t=3000$"))


def test_a_senseless_address_falls_back_on_the_authors_choice(open_page, address):
    figure = replayer(open_page(address + "?engine=constructor&seed=-1&t=NaN"))
    expect(part(figure, "source")).to_have_text("SimPy · seed 42 · reference log")
    expect(part(figure, "notice")).to_contain_text("cannot show the run that the link names")


def test_the_address_keeps_a_place_within_one_instant(open_page, address):
    page = open_page(address + "?engine=rust&seed=7&t=0")
    expect(part(replayer(page), "source")).to_contain_text("Rust kernel · seed 7")
    part(replayer(page), "forward").click()
    expect(page).to_have_url(re.compile("event=1$"))
    page.reload()
    expect(part(replayer(page), "event")).to_contain_text("Event 1 of")


def test_a_click_follows_an_item(open_page, address, factory):
    figure = replayer(open_page(address + "?t=30"))
    figure.locator('[data-item="1"]').click()
    steps = part(figure, "journey").get_by_role("button")
    expect(steps).to_have_count(sum(event["id"] == 1 for event in record("simpy", factory, 42).events))
    steps.last.click()
    expect(part(figure, "event")).to_contain_text("change 1 leaves the process: Deployed")


def test_a_log_that_does_not_load_leaves_the_still_and_offers_a_retry(open_page, address):
    page = open_page(address, lambda context: context.route("**/logs/**", lambda route: route.abort()))
    figure = page.locator("#figure-replayer")
    part(figure, "play").click()
    expect(part(figure, "status")).to_contain_text("The log did not load")
    expect(figure.locator("svg.wide")).to_be_visible()
    page.context.unroute("**/logs/**")
    figure.get_by_role("button", name="Retry").click()
    expect(part(figure, "play")).to_have_text("Pause")
