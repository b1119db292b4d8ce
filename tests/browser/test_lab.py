"""The step player's rules, the lock, and branches. The player's tests move the page's clock themselves."""

import json
import re

import pytest
from playwright.sync_api import expect

import simreel as api
from simreel.log import read_log
from tests.browser.locators import part, place, replayer, slide
from tests.helpers import DESK, hosted, simreel, write_site
from tests.test_actions import LINE

STORY = """\
::: lab name=day
:::
::: step title=Before until=30
:::
::: step title=Away do="crash desk" until=+60 highlight=desk
1. `desk_servers` The clerks go.
2. `door_to_desk x5` The queue grows.
:::
::: step title=Back do="restore desk" highlight=desk
:::
"""


def lab(page):
    return replayer(page, "lab")


def step(shown, number):
    shown.get_by_role("button", name=f"Step {number}:").click()
    shown.page.wait_for_function(f"location.search.includes('step={number}')")


def now(shown):
    return float(part(shown, "scrubber").input_value())


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk")
    model = DESK.replace("horizon = 600", 'horizon = 600\nstreams = "keyed"')
    with hosted(api.build(write_site(folder / "site", STORY, desk=model), folder / "dist")) as address:
        yield address


@pytest.fixture
def crash(open_page, desk):
    """Return a second step, from 30 to 90 in 8 s, at its start and with the wall clock stopped."""
    page = open_page(desk + "?lab.step=2", before=lambda context: context.clock.install(time=0))
    shown = lab(page)
    page.clock.pause_at(3_600_000)
    assert now(shown) == 30
    return shown


def test_play_runs_to_the_end_holds_and_repeats(crash):
    clock = crash.page.clock
    part(crash, "step-play").click()
    clock.fast_forward(4000)
    assert now(crash) == pytest.approx(60, abs=0.2)
    clock.fast_forward(4100)
    clock.fast_forward(1450)
    assert now(crash) == 90
    expect(part(crash, "step-play")).to_have_accessible_name("Pause this step")
    clock.run_for(100)
    assert 30 <= now(crash) < 31


def test_without_looping_it_stops_and_play_starts_again(crash):
    part(crash, "loop").uncheck()
    part(crash, "step-play").click()
    for wait in (9000, 2000, 2000):
        crash.page.clock.fast_forward(wait)
    assert now(crash) == 90
    crash.get_by_role("button", name="Play this step").click()
    assert now(crash) == 30


def test_dragging_is_clamped_and_goes_on_playing_only_if_it_was(crash):
    bar, clock = part(crash, "step-scrubber"), crash.page.clock
    for asked, reached in ((500, 90), (2, 30), (45, 45)):
        slide(bar, asked)
        clock.fast_forward(1000)
        assert now(crash) == reached
    part(crash, "step-play").click()
    slide(bar, 60)
    clock.fast_forward(2000)
    assert now(crash) == pytest.approx(75, abs=0.2)


def test_a_numbered_mark_seeks_to_its_event(crash):
    expect(part(crash, "step-marks").get_by_role("button")).to_have_text(["1", "2"])
    crash.get_by_role("button", name="Go to event 2").click()
    expect(part(crash, "event")).to_contain_text("joins the queue at Desk")
    expect(part(crash, "time")).to_have_text(crash.locator(".step.current time").nth(1).inner_text())
    expect(crash.locator(".step.current .reached")).to_have_count(2)


def test_one_play_and_one_scrubber_show_at_a_time(crash):
    def visible():
        names = ("play", "scrubber", "step-play", "step-scrubber")
        return [name for name in names if part(crash, name).is_visible()]

    assert visible() == ["step-play", "step-scrubber"]
    expect(crash.locator(".run-chart tbody th")).to_contain_text(["00:30:00", "01:30:00"])
    expect(crash.locator(".run-chart tbody th").first).to_have_text("00:30:00")
    crash.get_by_role("button", name="Step 3:").click()
    expect(part(crash, "step-bar")).to_be_hidden()
    crash.get_by_role("button", name="Your turn").click()
    assert visible() == ["play", "scrubber"]


@pytest.mark.parametrize("prefix", ["step-", ""])
def test_holding_the_thumb_holds_time(crash, prefix):
    page = crash.page
    if not prefix:
        part(crash, "leave").click()
    part(crash, f"{prefix}play").click()
    part(crash, f"{prefix}scrubber").hover()
    page.mouse.down()
    held = now(crash)
    page.clock.fast_forward(2000)
    assert now(crash) == held
    page.mouse.up()
    page.clock.fast_forward(1000)
    assert now(crash) > held + 1


def test_the_lock_holds_all_that_changes_the_simulation_and_nothing_else(crash):
    part(crash, "follow").fill("3")
    free = "[data-part=story] *, [data-part=speed], [data-part=series], [data-part=follow]"
    free += ", [data-part=save], [data-part=save-actions], [data-part=share]"
    free += ", [data-part=save-picture], [data-part=full-screen]"
    assert crash.locator(f":is(button, input, select):enabled:visible:not({free})").count() == 0
    assert crash.locator(f":is({free}):disabled").count() == 0
    expect(part(crash, "journey")).to_contain_text("joins the queue at Desk")
    place(crash, "done").locator(".name").click()
    expect(part(crash, "series")).to_have_value("done")
    crash.locator("form[data-action=publish]").evaluate("form => form.requestSubmit()")
    part(crash, "speed").select_option("0.25")
    part(crash, "step-play").click()
    crash.page.clock.fast_forward(8000)
    assert now(crash) == pytest.approx(45, abs=0.1)
    expect(part(crash, "source")).to_contain_text("1 action")
    part(crash, "leave").click()
    assert crash.locator(":is(button, input, select):disabled:not([data-part=undo])").count() == 0


@pytest.mark.parametrize("name", ["reviewer-away", "kafka", "rabbitmq"])
def test_each_story_reruns_to_the_builds_hashes(open_page, address, name):
    shown = lab(open_page(f"{address}{name}.html"))
    for number in range(2, shown.locator("[data-step]").count() + 1):
        step(shown, number)
        expect(part(shown, "verdict")).to_have_text("match")
        assert shown.locator(".card.lit").count() > 0
    shown.get_by_role("button", name="Your turn").click()
    expect(part(shown, "play")).to_be_focused()
    expect(shown.get_by_role("heading").or_(shown.locator(".step:visible"))).to_have_count(0)


def test_a_branch_is_undone_shared_and_verified(open_page, address, tmp_path):
    page = open_page(address + "rabbitmq.html")
    shown = lab(page)
    part(shown, "leave").click()
    part(shown, "restart").click()
    expect(part(shown, "source")).to_contain_text("1 action")

    def act(t, group, verb, count, value=None):
        slide(part(shown, "scrubber"), t)
        controls = shown.get_by_role("group", name=group, exact=True)
        if value:
            controls.locator("input").fill(value)
        controls.get_by_role("button", name=verb).click()
        expect(part(shown, "source")).to_contain_text(f"{count} actions")

    act(20, "Direct exchange → Emails: Ready", "Bind", 2)
    act(50, "TTL of Orders (s)", "Set", 3, "5")
    act(100, "Mailer: Unacked", "Crash", 4)
    expect(place(shown, "mailer")).to_contain_text("down")
    expect(part(shown, "series")).to_have_value(re.compile("emails|mailer"))
    act(30, "Shop", "Send", 3)
    expect(part(shown, "status")).to_contain_text("dropped 2 later actions")
    part(shown, "undo").click()
    expect(part(shown, "action-marks").get_by_role("button")).to_have_count(4)
    slide(part(shown, "scrubber"), 200)
    place(shown, "emails").locator(".name").click()
    expect(shown.locator(".key .original b")).to_have_text("0")
    waiting = shown.locator(".key .branch b").inner_text()
    expect(place(shown, "emails")).to_contain_text(f"{waiting} waiting")
    assert int(waiting) > 20

    for button, file in (("save", "branch.json"), ("save-actions", "actions.json")):
        with page.expect_download() as download:
            part(shown, button).click()
        download.value.save_as(tmp_path / file)
    simreel("verify", tmp_path / "branch.json")
    actions = json.loads((tmp_path / "actions.json").read_text())
    assert [action["at"] for action in actions] == [0, 20, 50, 100]
    model = page.request.get(address + "models/rabbitmq.toml").text()
    (tmp_path / "model.toml").write_text(model)
    again = simreel("run", "model.toml", "--actions", "actions.json", cwd=tmp_path).stdout
    assert again == (tmp_path / "branch.json").read_text()

    page.wait_for_function("location.search.includes('lab.t=200')")
    shared = lab(open_page(page.url))
    expect(part(shared, "hash")).to_have_text(read_log(tmp_path / "branch.json").sha256[:8])
    expect(place(shared, "emails")).to_contain_text(f"{waiting} waiting")


@pytest.mark.parametrize(
    "actions", ["5+crash+nowhere", "<b>", "1e999+crash+emails", "0+publish+shop+1*" * 300]
)
def test_a_link_with_bad_actions_says_so_and_leaves_the_lab_working(open_page, address, actions):
    shown = lab(open_page(f"{address}rabbitmq.html?lab.do={actions.rstrip('*')}"))
    expect(part(shown, "notice")).to_contain_text("The link’s actions cannot be run")
    part(shown, "notice").get_by_role("button").click()
    expect(part(shown, "verdict")).to_have_text("match")


def test_a_readers_branch_is_kept_while_they_look_at_the_story(open_page, desk):
    shown = lab(open_page(desk + "?lab.do=40+set_servers+desk+5&lab.t=70"))
    own = part(shown, "hash").text_content()
    for number in (2, 1, 3):
        step(shown, number)
    reloaded = lab(open_page(shown.page.url))
    shown.get_by_role("button", name="Your turn").click()
    reloaded.get_by_role("button", name="Your turn").click()
    for each in (shown, reloaded):
        expect(part(each, "hash")).to_have_text(own)
    assert now(shown) == 70
    shown.get_by_role("button", name="Go on from the story instead").click()
    expect(part(shown, "source")).to_contain_text("2 actions")
    part(shown, "undo").click()
    expect(part(shown, "hash")).to_have_text(own)


def test_a_new_share_shows_on_its_route(open_page, host, tmp_path):
    site = write_site(tmp_path / "site", '::: lab controls="set_param share 0 1"\n:::\n', line=LINE)
    shown = lab(open_page(host(api.build(site, tmp_path / "dist")) + "?lab.do=5+set_param+share+0.5&lab.t=6"))
    expect(shown.locator(".share", has_text="50%")).to_have_count(2)
    slide(part(shown, "scrubber"), 4)
    expect(shown.locator(".share", has_text="50%")).to_have_count(0)
