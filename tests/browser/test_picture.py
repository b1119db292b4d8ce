"""The stage with processes of a real size: its fit, its backlogs, its tools, and what a reader can save."""

import io
from xml.etree import ElementTree

import pytest
from PIL import Image
from playwright.sync_api import expect

import simreel as api
from bench.pictures import SCREENS, SMALLEST_TEXT, measure_picture
from simreel.log.fold import censuses
from tests import picture_models
from tests.browser.locators import part, place, replayer, slide
from tests.browser.test_page import assert_accessible_and_fitting
from tests.helpers import DESK, hosted, model_from, write_files, write_site

MODELS = {
    "claims": picture_models.CLAIMS,
    "chain": picture_models.chain(15, slow=6),
    "fan": picture_models.fan(15),
    "large": picture_models.tangle(100),
    "plant": picture_models.plant(),
    "clinic": picture_models.CLINIC,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("pictures"), {"permits.csv": picture_models.permits()})


@pytest.fixture(scope="module")
def logs(folder):
    runs = {name: api.run(model_from(text), seed=42) for name, text in MODELS.items()}
    return runs | {"permits": api.import_csv(folder / "permits.csv")}


@pytest.fixture(scope="module")
def site(folder, logs):
    source = write_site(folder / "source", "# Pictures", 'engines = ["rust"]\nreplications = 2\n', **MODELS)
    pages = {f"{name}.md": f"::: replayer model={name}\nThe author’s caption.\n:::\n" for name in logs}
    files = {"models/permits.json": logs["permits"].text, "models/plan.svg": picture_models.FLOOR_PLAN}
    with hosted(api.build(write_files(source, pages | files), folder / "dist")) as address:
        yield address


@pytest.mark.parametrize(("width", "height"), SCREENS)
@pytest.mark.parametrize("name", ["claims", "chain", "fan", "permits", "clinic"])
def test_the_process_and_play_fit_one_screen_and_flow_forwards(open_page, site, logs, name, width, height):
    page = open_page(f"{site}{name}.html", width=width, height=height)
    picture = measure_picture(page, logs[name])
    assert picture.fits
    assert picture.smallest_text >= SMALLEST_TEXT
    assert name == "clinic" or (picture.backwards <= 0.06 and picture.wrapping <= 0.15)
    spills = """(cards) => cards.flatMap((card) => {
        const { left, right } = card.querySelector(".frame").getBoundingClientRect();
        const isOutside = (box) => box.width > 0 && (box.left < left || box.right > right);
        return [...card.querySelectorAll("text")].filter((text) => isOutside(text.getBoundingClientRect()));
    }).map((text) => text.textContent)"""
    assert page.locator(".card").evaluate_all(spills) == []


def test_the_picture_grows_with_the_window(open_page, site):
    widths = [
        place(replayer(open_page(site + "claims.html", width=width, height=height)), "desk").bounding_box()[
            "width"
        ]
        for width, height in ((1280, 800), (1920, 1080))
    ]
    assert widths[1] > 1.25 * widths[0]


@pytest.mark.parametrize(("width", "height"), SCREENS)
def test_a_backlog_has_ink_in_proportion_and_its_station_stands_out(open_page, site, logs, width, height):
    shown = replayer(open_page(site + "chain.html", width=width, height=height))
    inks, fills = [], []
    for t, census in zip((300, 599), censuses(logs["chain"], (300, 599)), strict=True):
        slide(part(shown, "scrubber"), t)
        ink = place(shown, "s6").locator(".crowd").evaluate("(path) => path.getTotalLength()")
        inks.append(ink / census["queue", "s6"])
        fills.append(place(shown, "s6").locator(".frame").evaluate("(frame) => getComputedStyle(frame).fill"))
    assert inks[0] == pytest.approx(inks[1], rel=0.15) and inks[0] > 0
    assert fills[0] != fills[1]
    expect(shown.locator(".card.worst, .card.backlog-1")).to_have_attribute("data-place", "s6")


def test_no_travelling_item_crosses_a_label(open_page, site):
    page = open_page(
        site + "claims.html?t=900",
        lambda context: context.clock.install(time=0),
        390,
        reduced_motion="no-preference",
    )
    shown = replayer(page)
    page.clock.pause_at(3_600_000)
    part(shown, "play").dispatch_event("click")
    crossings = """(stage) => {
        const labels = [...stage.querySelectorAll(".name")].map((label) => label.getBoundingClientRect());
        const cards = [...stage.querySelectorAll(".frame")].map((frame) => frame.getBoundingClientRect());
        const dots = [...stage.querySelectorAll("[data-item]")].map((dot) => dot.getBoundingClientRect());
        const isIn = (boxes) => ({ x, y, width }) => boxes.some((box) =>
            box.left < x + width / 2 && x + width / 2 < box.right &&
            box.top < y + width / 2 && y + width / 2 < box.bottom);
        return [dots.filter(isIn(labels)).length, dots.filter((dot) => !isIn(cards)(dot)).length];
    }"""
    frames = []
    for _ in range(120):
        page.clock.run_for(50)
        frames.append(part(shown, "stage").evaluate(crossings))
    on_labels, on_routes = map(sum, zip(*frames, strict=True))
    assert on_labels == 0 and on_routes > 20


@pytest.mark.parametrize(("width", "height"), SCREENS)
def test_a_hundred_stations_open_whole_and_can_be_explored(open_page, site, logs, width, height):
    page = open_page(site + "large.html", width=width, height=height)
    assert measure_picture(page, logs["large"]).fits
    shown = replayer(page)
    whole = place(shown, "s50").bounding_box()
    for _ in range(3):
        part(shown, "zoom-in").click()
    assert measure_picture(page, logs["large"]).smallest_text >= SMALLEST_TEXT
    before, stage = place(shown, "s50").bounding_box(), part(shown, "stage").bounding_box()
    page.mouse.move(stage["x"] + 200, stage["y"] + 200)
    page.mouse.down()
    page.mouse.move(stage["x"] + 120, stage["y"] + 150, steps=4)
    page.mouse.up()
    assert place(shown, "s50").bounding_box()["x"] == pytest.approx(before["x"] - 80, abs=2)
    expect(part(shown, "journey")).to_be_hidden()
    part(shown, "zoom-fit").click()
    assert place(shown, "s50").bounding_box()["width"] == whole["width"]

    routes, opening = shown.locator(".way").count(), shown.locator(".way:not(.rare)").count()
    part(shown, "routes").press("Home")
    assert 100 < shown.locator(".way:not(.rare)").count() < opening < routes
    part(shown, "routes").press("End")
    expect(shown.locator(".rare")).to_have_count(0)
    part(shown, "full-screen").click()
    assert shown.bounding_box()["width"] == page.evaluate("innerWidth")
    page.keyboard.press("Escape")
    expect(shown).not_to_contain_class("full-screen")
    assert_accessible_and_fitting(page)


def test_the_address_holds_the_zoom_and_the_filter(open_page, site):
    page = open_page(site + "large.html?t=60", width=1280, height=800)
    shown = replayer(page)
    for _ in range(3):
        part(shown, "zoom-in").click()
    part(shown, "routes").press("Home")
    place(shown, "s70").evaluate("(card) => card.scrollIntoView({ block: 'center', inline: 'center' })")
    page.wait_for_url("**zoom=*s70*&routes=main")

    def view(figure):
        """Return how far that card is from the middle of the stage, its width, and how many routes show."""
        card, stage = (
            place(figure, "s70").locator(".frame").bounding_box(),
            part(figure, "stage").bounding_box(),
        )
        offsets = [
            card[axis] + card[size] / 2 - stage[axis] - stage[size] / 2
            for axis, size in (("x", "width"), ("y", "height"))
        ]
        return [*offsets, card["width"], figure.locator(".way:not(.rare)").count()]

    assert view(replayer(open_page(page.url, width=1280, height=800))) == pytest.approx(view(shown), abs=2)
    across, down, width, _ = view(replayer(open_page(page.url, width=390, height=844)))
    assert abs(across) < 140 and abs(down) < 140 and width == pytest.approx(view(shown)[2], abs=2)
    part(shown, "zoom-fit").click()
    page.wait_for_url(lambda url: "zoom" not in url)
    stale = replayer(open_page(site + "large.html?zoom=1*gone*0*0"))
    expect(stale).to_contain_text("This picture cannot zoom to “1*gone*0*0”")


def test_a_place_is_found_by_name_or_by_a_tap_and_its_link_shows_it(open_page, site):
    def is_in_view(figure, name):
        card, stage = place(figure, name).bounding_box(), part(figure, "stage").bounding_box()
        spans = (("x", "width"), ("y", "height"))
        return all(0 <= card[axis] - stage[axis] <= stage[size] - card[size] for axis, size in spans)

    page = open_page(site + "large.html?t=60", width=1280, height=800)
    shown = replayer(page)
    part(shown, "go-to").select_option("s93")
    page.wait_for_url("**place=s93&zoom=*s93*")
    assert is_in_view(shown, "s93")
    phone = replayer(open_page(page.url, width=390, height=844, has_touch=True))
    expect(place(phone, "s93")).to_contain_class("picked")
    assert is_in_view(phone, "s93")
    part(phone, "zoom-fit").click()
    place(phone, "s12").tap(force=True)
    expect(part(phone, "go-to")).to_have_value("s12")
    for _ in range(4):
        part(phone, "zoom-in").click()
    assert is_in_view(phone, "s12")


def test_a_zoomed_view_keeps_up_with_a_followed_item_and_prints_whole(open_page, site):
    shown = replayer(open_page(site + "large.html?t=0&follow=1&zoom=1.5*s93*0*0", width=1280, height=800))
    rows = part(shown, "journey").get_by_role("button")
    for row in (0, rows.count() // 2):
        rows.nth(row).click()
        ring, stage = shown.locator(".halo").first.bounding_box(), part(shown, "stage").bounding_box()
        assert 0 < ring["x"] - stage["x"] < stage["width"] and 0 < ring["y"] - stage["y"] < stage["height"]
    shown.page.emulate_media(media="print")
    assert part(shown, "stage").locator("> svg").bounding_box()["width"] <= shown.bounding_box()["width"]
    for name, side, words in (("stage", "after", "routes are left out"), ("journey", "before", "journey of")):
        content = f"element => getComputedStyle(element, '::{side}').content"
        assert words in part(shown, name).evaluate(content)


def test_long_lines_side_by_side_wrap_one_under_another(open_page, site):
    shown = replayer(open_page(site + "plant.html", width=1280, height=800))
    heights = [place(shown, f"{line}{step}").bounding_box()["y"] for line in "ABC" for step in (0, 9, 18)]
    assert heights == sorted(set(heights))


def test_places_stand_where_the_author_put_them_on_the_floor_plan(open_page, site):
    shown = replayer(open_page(site + "clinic.html?t=300"))
    plan = shown.locator(".floor-plan").bounding_box()
    for name, (x, y) in {
        "door": (100, 100),
        "drops": (350, 400),
        "scan": (600, 100),
        "home": (900, 400),
    }.items():
        card = place(shown, name).locator(".frame").bounding_box()
        middle = card["x"] + card["width"] / 2 - plan["x"], card["y"] + card["height"] / 2 - plan["y"]
        assert middle == pytest.approx((x * plan["width"] / 1000, y * plan["height"] / 500), abs=3)
    assert shown.locator(".badge").count() >= shown.locator(".item.queue").count() > 0
    expect(part(shown, "time")).to_have_text("11:30")
    place(shown, "drops").locator(".name").click()
    expect(part(shown, "event")).to_contain_text("1 of 1 nurse busy")


def test_an_imported_log_shows_its_dates_and_follows_its_own_case_ids(open_page, site):
    page = open_page(site + "permits.html?t=1440")
    shown = replayer(page)
    expect(part(shown, "time")).to_contain_text("Tue 3 Mar 2026, 08:3")
    part(shown, "follow").fill("3")
    expect(part(shown, "status")).to_have_text("There is no case “3” in this run.")
    part(shown, "follow").fill("bp-703")
    part(shown, "journey").get_by_role("button", name="Ask for corrections").last.click()
    expect(part(shown, "event")).to_contain_text("case BP-703 starts at Ask for corrections")
    page.wait_for_url("**follow=BP-703")
    page.reload()
    expect(part(replayer(page), "follow")).to_have_value("BP-703")


def saved(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def test_a_moment_is_saved_as_a_picture_that_needs_nothing_of_the_page(open_page, site, logs):
    page = open_page(site + "clinic.html?t=300")
    shown = replayer(page)
    part(shown, "save-picture").click()
    name, data = saved(page, part(shown, "save-svg"))
    texts = [
        element.text for element in ElementTree.fromstring(data).iter("{http://www.w3.org/2000/svg}text")
    ]
    [census] = censuses(logs["clinic"], [300])
    assert name == "eye-clinic-11-30.svg"
    assert {"Eye clinic", "11:30", "Eye drops", f"{census['queue', 'drops']} waiting"} <= set(texts)
    assert b"var(--" not in data and b"pictures/" not in data
    picture = Image.open(io.BytesIO(saved(page, part(shown, "save-png"))[1])).convert("RGB")
    red, green, blue = picture.getpixel((picture.width // 2, picture.height // 2))
    assert picture.width > 1500 and green > red + 60 and green > blue + 60


def test_a_span_is_saved_as_a_video(open_page, site):
    page = open_page(site + "claims.html?t=600")
    shown = replayer(page)
    part(shown, "save-picture").click()
    part(shown, "video-seconds").fill("2")
    name, data = saved(page, part(shown, "save-video"))
    play_through = """async (bytes) => {
        const video = Object.assign(document.createElement("video"), { muted: true });
        video.src = URL.createObjectURL(new Blob([Uint8Array.from(bytes)]));
        const canvas = Object.assign(document.createElement("canvas"), { width: 480, height: 270 });
        const frame = () => (canvas.getContext("2d").drawImage(video, 0, 0, 480, 270), canvas.toDataURL());
        await video.play();
        const first = frame();
        await new Promise((resolve) => (video.onended = resolve));
        return [video.videoWidth, video.currentTime, first !== frame()];
    }"""
    width, seconds, has_moved = page.evaluate(play_through, list(data))
    assert name.endswith((".mp4", ".webm")) and width == 1920 and seconds > 1 and has_moved


def test_a_dropped_log_does_not_keep_the_note_of_hidden_routes(open_page, site, tmp_path):
    api.run(model_from(DESK)).save(tmp_path / "mine.json")
    shown = replayer(open_page(site + "large.html?routes=main"))
    expect(shown).to_have_attribute("data-hides-routes", "")
    part(shown, "file").set_input_files(tmp_path / "mine.json")
    expect(shown.locator("figcaption")).to_contain_text("This is your file mine.json")
    expect(shown).not_to_have_attribute("data-hides-routes", "")


def test_a_dropped_log_replaces_the_caption_and_can_be_put_back(open_page, site, logs, tmp_path):
    logs["permits"].save(tmp_path / "mine.json")
    page = open_page(site + "claims.html?t=600")
    shown = replayer(page)
    part(shown, "file").set_input_files(tmp_path / "mine.json")
    expect(shown.locator("figcaption")).to_contain_text("This is your file mine.json")
    expect(shown).not_to_contain_text("The author’s caption")
    expect(part(shown, "verdict")).to_be_empty()
    expect(part(shown, "follow-label")).to_have_text("Follow case")
    expect(page).to_have_url(site + "claims.html")
    part(shown, "put-back").click()
    expect(shown.locator("figcaption")).to_have_text("Figure 1. The author’s caption.")
    expect(part(shown, "hash")).to_have_text(logs["claims"].sha256[:8])
    page.wait_for_url("**t=600")
