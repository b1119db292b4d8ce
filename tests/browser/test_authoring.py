"""Preview, single files, notebooks, and logs from the reader's own disk."""

from playwright.sync_api import expect

import simreel as api
from simreel.log import read_log
from simreel.log.fold import censuses
from tests.browser.locators import figure, part, place, replayer, row, slide
from tests.helpers import DESK, ENDLESS, FACTORY, ROOT, serving, shop, simreel, write_files, write_site

BUSY_DAY = ROOT / "site_src/models/busy_day.toml"


def test_serve_reloads_on_save_and_shows_errors(open_page, tmp_path):
    site = write_site(tmp_path, "Clerks: {{ desk.params.clerk }}")
    with serving(site) as (address, _):
        page = open_page(address)
        expect(page.get_by_role("alert")).to_contain_text("index.md:1: `desk.params` has no `clerk`")
        (site / "index.md").write_text("Clerks: {{ desk.params.clerks }}")
        expect(page.locator("main")).to_have_text("Clerks: 2")
        (site / "models/desk.toml").write_text(DESK.replace("servers", "severs"))
        expect(page.get_by_role("alert")).to_contain_text("desk.toml:14: unknown key `severs`")
        expect(page.locator("main")).to_have_text("Clerks: 2")
        (site / "models/desk.toml").write_text(DESK.replace("clerks = 2", "clerks = 3"))
        expect(page.locator("main")).to_have_text("Clerks: 3")


def test_the_preview_says_that_it_is_building_and_follows_a_renamed_page(open_page, tmp_path):
    site = write_files(
        write_site(tmp_path, "# Home"), {"shop.md": "{{ shop.script.completed }}", "models/shop.py": shop()}
    )
    with serving(site) as (address, _):
        page = open_page(address + "shop.html")
        expect(page.locator("main")).to_have_text("3")
        write_files(site, {"models/shop.py": ENDLESS})
        expect(page.get_by_role("status")).to_contain_text("Building")
        write_files(site, {"models/shop.py": shop(), "models/desk.toml": "horizon = "})
        expect(page.get_by_role("alert")).to_contain_text("desk.toml:1: not valid TOML")
        expect(page.get_by_role("status")).to_be_hidden()
        (site / "shop.md").rename(site / "store.md")
        expect(page.locator("h1")).to_have_text("No such page")
        write_files(site, {"store.md": "{{ shop.nothing }}"})
        expect(page.get_by_role("alert")).to_contain_text("store.md:1: `shop` has no `nothing`")


def test_an_edit_to_a_figure_wins_over_its_address(open_page, tmp_path):
    article = "{}\n\n::: replayer at={}\n:::\n\n::: replayer at=5\n:::\n"
    site = write_site(tmp_path, article.format("First", 60))
    with serving(site) as (address, _):
        page = open_page(address + "?t=100&replayer2.t=200")

        def times_after(words, at):
            write_files(site, {"index.md": article.format(words, at)})
            expect(page.locator("main")).to_contain_text(words)
            return [
                part(replayer(page, name), "scrubber").input_value() for name in ("replayer", "replayer2")
            ]

        # Each save has new words, which show when the page has reloaded.
        assert times_after("Second", 60) == times_after("Prose", 60) == ["100", "200"]
        assert times_after("Edited", 300) == ["300", "200"]


def test_a_single_file_of_a_page_in_a_subfolder(open_page, tmp_path):
    picture = '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>'
    article = "![a](near.svg) ![b](../far.svg) [data](my%20data.csv) [home](../index.md)\n\n"
    article += "::: replayer\n:::\n::: bench\n:::\n"
    site = write_site(tmp_path, "# Home", 'engines = ["rust", "simpy"]\nreplications = 5')
    write_files(
        site,
        {
            "more/page.md": article,
            "more/near.svg": picture,
            "static/far.svg": picture,
            "more/my data.csv": "a,b",
        },
    )
    said = simreel("build", "page.md", "--single-file", "-o", tmp_path / "one.html", cwd=site / "more").stderr
    left_out = said.partition("A single file has to leave out:")[2]
    assert "Python, so" in left_out and "index.html" in left_out and "data.csv" not in left_out
    page = open_page((tmp_path / "one.html").as_uri())
    expect(part(replayer(page), "verdict")).to_have_text("match")
    part(row(page, "rust"), "run").click()
    expect(part(row(page, "rust"), "origin")).to_contain_text("live")
    assert page.locator("main img").evaluate_all("images => images.map(image => image.naturalWidth)") == [
        7,
        7,
    ]
    with page.expect_download() as download:
        page.get_by_role("link", name="data").click()
    assert download.value.path().read_text() == "a,b"


def test_an_untrusted_notebook_shows_text(open_page, tmp_path):
    log = api.run(FACTORY, engine="simpy")
    # Jupyter's sanitiser keeps paragraphs, and drops an iframe whole.
    (tmp_path / "cell.html").write_text(f"<meta charset=utf-8>{log._repr_html_()}")
    page = open_page((tmp_path / "cell.html").as_uri())
    page.locator("iframe").evaluate("frame => frame.remove()")
    expect(page.locator("body")).to_contain_text(f"{log.stats.completed} completed")
    expect(page.locator("body")).to_contain_text("trust this notebook")


def test_a_log_that_powershell_redirected_can_be_opened(open_page, address, tmp_path):
    shown, log = replayer(open_page(address)), api.run(FACTORY, seed=3)
    (tmp_path / "log.json").write_bytes(f"{log.text.decode()}\r\n".encode("utf-16"))
    part(shown, "file").set_input_files(tmp_path / "log.json")
    expect(part(shown, "hash")).to_have_text(log.sha256[:8])


def test_the_single_file_replays_and_reruns_from_disk(open_page, showcase, tmp_path):
    simreel("build", ROOT / "site_src", "--single-file", "-o", tmp_path / "one.html")
    assert (tmp_path / "one.html").stat().st_size < 1_000_000
    page = open_page((tmp_path / "one.html").as_uri())
    expect(part(replayer(page), "verdict")).to_have_text("match")
    part(figure(page, "bench"), "run-all").click()
    expect(part(figure(page, "bench"), "status")).to_have_text("3 ran here, and every hash matches.")
    expect(part(row(page, "simpy"), "run")).to_be_hidden()
    expect(figure(page, "film").locator("img")).to_have_js_property("naturalWidth", 640)
    assert [name for name in page.requests if not name.startswith(("blob:", "data:"))] == ["one.html"]


def test_a_log_shows_its_replayer_in_a_notebook(open_page, tmp_path):
    log = api.run(FACTORY, engine="simpy")
    (tmp_path / "cell.html").write_text(f"<meta charset=utf-8>{log._repr_html_()}")
    cell = open_page((tmp_path / "cell.html").as_uri()).frame_locator("iframe")
    expect(cell.locator("figure")).to_contain_class("loaded")
    part(cell, "scrubber").press("End")
    expect(place(cell, "review")).to_contain_text("153 waiting")
    expect(place(cell, "code")).to_contain_text("Coding agents")


def test_a_dropped_log_of_another_model_replays_and_downloads(open_page, address):
    page = open_page(address)
    shown, log = replayer(page), api.run(BUSY_DAY, seed=3)
    for text, expected in (("{}", "mine.json cannot be replayed: not a log"), (log.text.decode(), "")):
        files = page.evaluate_handle(
            """(text) => {
                const transfer = new DataTransfer();
                transfer.items.add(new File([text], "mine.json"));
                return transfer;
            }""",
            text,
        )
        shown.dispatch_event("drop", {"dataTransfer": files})
        expect(part(shown, "status")).to_contain_text(expected)
    expect(part(shown, "source")).to_have_text("mine.json · rust-wasm-0.1.0 · seed 3")
    expect(part(shown, "warning")).to_be_hidden()
    part(shown, "scrubber").press("End")
    expect(place(shown, "gone").locator(".count")).to_have_text(f"{log.stats.lost} lost")
    with page.expect_download() as download:
        part(shown, "save").click()
    assert download.value.path().read_bytes() == log.text


def test_the_replayer_draws_shifts_blocking_and_limits(open_page, address, showcase):
    shown = replayer(open_page(address + "call-centre.html"))
    log = read_log(showcase / "logs/busy_day/wasm-42.json")
    slide(part(shown, "scrubber"), 100)
    expect(place(shown, "operator").locator(".seat.off")).to_have_count(8)
    by_minute = enumerate(censuses(log, range(1440)))
    t, census = next((minute, counts) for minute, counts in by_minute if counts["hold", "operator"])
    slide(part(shown, "scrubber"), t)
    expect(shown.locator(".item.hold")).to_have_count(census["hold", "operator"])
    expect(place(shown, "nurse")).to_contain_text("4/4 waiting")
    expect(shown.locator(".route.detour")).to_have_count(1)
