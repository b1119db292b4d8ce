"""Preview, single files, notebooks, and logs from the reader's own disk."""

from playwright.sync_api import expect

import simreel as api
from simreel.log import read_log
from simreel.log.fold import censuses
from tests.browser.parts import figure, part, place, replayer, row, slide
from tests.helpers import DESK, FACTORY, ROOT, serving, simreel, write_site

BUSY_DAY = ROOT / "site_src/models/busy_day.toml"


def test_serve_reloads_on_save_and_shows_errors(visit, tmp_path):
    site = write_site(tmp_path, "Clerks: {{ desk.params.clerk }}")
    with serving(site) as (address, _):
        page = visit(address)
        expect(page.get_by_role("alert")).to_contain_text("index.md:1: `desk.params` has no `clerk`")
        (site / "index.md").write_text("Clerks: {{ desk.params.clerks }}")
        expect(page.locator("main")).to_have_text("Clerks: 2")
        (site / "models/desk.toml").write_text(DESK.replace("servers", "severs"))
        expect(page.get_by_role("alert")).to_contain_text("desk.toml:14: unknown key `severs`")
        expect(page.locator("main")).to_have_text("Clerks: 2")
        (site / "models/desk.toml").write_text(DESK.replace("clerks = 2", "clerks = 3"))
        expect(page.locator("main")).to_have_text("Clerks: 3")


def test_the_single_file_replays_and_reruns_from_disk(visit, showcase, tmp_path):
    simreel("build", ROOT / "site_src", "--single-file", "-o", tmp_path / "one.html")
    assert (tmp_path / "one.html").stat().st_size < 400_000
    page = visit((tmp_path / "one.html").as_uri())
    expect(part(replayer(page), "verdict")).to_have_text("match")
    part(figure(page, "bench"), "run-all").click()
    expect(part(figure(page, "bench"), "status")).to_have_text("3 ran here, and every hash matches.")
    expect(part(row(page, "simpy"), "run")).to_be_hidden()
    expect(figure(page, "film").locator("img")).to_have_js_property("naturalWidth", 640)
    assert [name for name in page.requests if not name.startswith(("blob:", "data:"))] == ["one.html"]


def test_a_log_shows_its_replayer_in_a_notebook(visit, tmp_path):
    log = api.run(FACTORY, engine="simpy")
    (tmp_path / "cell.html").write_text(f"<meta charset=utf-8>{log._repr_html_()}")
    cell = visit((tmp_path / "cell.html").as_uri()).frame_locator("iframe")
    expect(cell.locator("figure")).to_contain_class("loaded")
    part(cell, "scrubber").press("End")
    expect(place(cell, "review")).to_contain_text("153 waiting")
    expect(place(cell, "code")).to_contain_text("Coding agents")


def test_a_dropped_log_of_another_model_replays_and_downloads(visit, address):
    page = visit(address)
    shown, log = replayer(page), api.run(BUSY_DAY, seed=3)
    for text, expected in (("{}", "mine.json cannot be replayed: not a log"), (log.text.decode(), "")):
        files = page.evaluate_handle(
            "text => { let it = new DataTransfer(); it.items.add(new File([text], 'mine.json')); return it }",
            text,
        )
        shown.dispatch_event("drop", {"dataTransfer": files})
        expect(part(shown, "status")).to_contain_text(expected)
    expect(part(shown, "source")).to_have_text("mine.json · rust-wasm-0.1.0 · seed 3")
    expect(part(shown, "warning")).to_be_hidden()
    part(shown, "scrubber").press("End")
    expect(place(shown, "gone").locator(".count")).to_have_text(str(log.stats.lost))
    with page.expect_download() as download:
        part(shown, "save").click()
    assert download.value.path().read_bytes() == log.text


def test_the_replayer_draws_shifts_blocking_and_limits(visit, address, showcase):
    shown = replayer(visit(address + "call-centre.html"), "replayer2")
    log = read_log(showcase / "logs/busy_day/wasm-42.json")
    slide(part(shown, "scrubber"), 100)
    expect(place(shown, "operator").locator(".seat.off")).to_have_count(8)
    t, census = next((t, it) for t, it in enumerate(censuses(log, range(1440))) if it["hold", "operator"])
    slide(part(shown, "scrubber"), t)
    expect(shown.locator(".item.hold")).to_have_count(census["hold", "operator"])
    expect(place(shown, "nurse")).to_contain_text("4/4 waiting")
    expect(shown.locator(".route.detour")).to_have_count(1)
