"""The film figure: the build's film, and one that Pyodide renders."""

import hashlib
import io
import json
import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from simreel.portable.film.filming import Decoded, decode
from tests.browser.locators import figure, part, replayer, slide


@pytest.fixture
def built(showcase):
    [entry] = json.loads((showcase / "manifest.json").read_text())["films"].values()
    return entry


def downloaded(film):
    with film.page.expect_download() as download:
        part(film, "download").click()
    return download.value.path().read_bytes()


def test_pyodide_renders_the_builds_log_and_pixels(open_page, address, built):
    page = open_page(address, color_scheme="dark")
    part(figure(page, "python"), "run").click()
    film = figure(page, "film")
    expect(part(film, "render")).to_have_text(re.compile(r"Render it here \([\d.]+ MB more\)"))
    part(film, "render").click()
    expect(part(film, "status")).to_have_attribute("data-tone", "good")
    expect(part(film, "status")).to_contain_text(f"{built['sha256'][:12]} matches")
    expect(part(film, "facts")).to_contain_text("in this tab, on Python 3.14")
    assert part(film, "download").get_attribute("href").startswith("blob:")
    assert decode(downloaded(film)) == Decoded(640, 360, 61, 6100, built["dark"]["pixels"])
    assert page.requests.count("pyodide/pyodide.asm.wasm") == 1
    assert sum(name.startswith("assets/pyodide-worker.") for name in page.requests) == 1

    part(film, "seed").fill("7")
    part(film, "render").click()
    expect(part(film, "status")).to_contain_text("The build did not film this seed")
    assert decode(downloaded(film)).pixels != built["dark"]["pixels"]


def test_the_film_loads_on_request_and_the_canvas_shows_its_frames(open_page, address, built):
    page = open_page(address)
    film = figure(page, "film")
    expect(film.locator("img")).to_have_js_property("naturalWidth", 640)
    assert built["light"]["url"].partition("?")[0] not in page.requests
    part(film, "play").click()
    expect(part(film, "play")).to_have_text("Play")
    frames = Image.open(io.BytesIO(downloaded(film)))
    for index in (60, 7):
        slide(part(film, "frame"), index)
        frames.seek(index)
        shown = part(film, "canvas").evaluate("""async (canvas) => {
            const { data } = canvas.getContext("2d").getImageData(0, 0, 640, 360);
            return [...new Uint8Array(await crypto.subtle.digest("SHA-256", data))];
        }""")
        assert bytes(shown) == hashlib.sha256(frames.convert("RGBA").tobytes()).digest()


def test_the_film_plays_and_pauses(open_page, address):
    page = open_page(address, lambda context: context.clock.install(time=0), reduced_motion="no-preference")
    film = figure(page, "film")
    page.clock.pause_at(3600)
    part(film, "play").dispatch_event("click")
    expect(part(film, "play")).to_have_text("Pause")
    page.clock.run_for(1050)
    part(film, "play").dispatch_event("click")
    page.clock.run_for(1000)
    expect(part(film, "frame")).to_have_value("10")


def test_a_wheel_with_a_wrong_hash_is_refused_and_the_still_stays(open_page, address):
    page = open_page(
        address, lambda context: context.route("**/pillow.zip*", lambda route: route.fulfill(body="PK"))
    )
    film = figure(page, "film")
    part(film, "render").click()
    expect(part(film, "status")).to_contain_text("pillow.zip is not the file that this site was built with")
    expect(film.locator("img")).to_be_visible()
    expect(part(film, "facts")).to_contain_text("18 arrivals, 5 loops back and 11 at Deployed")
    expect(part(replayer(page), "verdict")).to_have_text("match")
