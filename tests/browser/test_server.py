"""The bench's rows for a server."""

import json
import shutil

import pytest
from playwright.sync_api import expect

import simreel as api
from tests.browser.locators import figure, part, replayer, row
from tests.helpers import DESK, FACTORY, PUBLISHED, model_from, serving, write_site


def on_server(page, engine):
    return figure(page, "bench").locator(f'tr[data-server="{engine}"]')


def test_six_paths_give_exactly_four_hashes(open_page, tmp_path):
    config = 'engines = ["wasm", "ts", "simscript", "simpy"]\nreplications = 20\nengine_replications = 2\n'
    site = write_site(tmp_path, "::: replayer\n:::\n::: bench\n:::\n", config, factory=FACTORY.read_text())
    with serving(site, "--api", "--workers=1") as (address, _):
        page = open_page(address)
        rows = [row(page, engine) for engine in ("ts", "wasm", "simscript", "simpy")]
        rows += [on_server(page, engine) for engine in ("simpy", "rust")]
        for bench_row in rows:
            part(bench_row, "run").click()
            expect(part(bench_row, "origin")).to_contain_text("live")
            expect(part(bench_row, "verdict")).to_have_text("match")
        hashes = [part(bench_row, "hash").get_attribute("title") for bench_row in rows]
        assert set(hashes) == {vector["sha256"] for vector in PUBLISHED if vector["seed"] == 42}
        assert (len(set(hashes)), hashes[4:]) == (4, [hashes[3], hashes[1]])
        expect(part(figure(page, "bench"), "status")).to_contain_text("ran seed 42 on the server")
        expect(part(rows[4], "throughput")).to_have_text("46.21")
        part(rows[5], "replay").click()
        expect(part(replayer(page), "source")).to_contain_text("Rust kernel · seed 42")


@pytest.fixture(scope="module")
def static(tmp_path_factory):
    folder = tmp_path_factory.mktemp("static")
    config = 'api = "api"\nengines = ["rust"]\nreplications = 20\n'
    yield api.build(write_site(folder / "src", "::: bench\n:::\n", config), folder / "dist")
    shutil.rmtree(folder)


def test_an_absent_slow_or_lying_server_breaks_nothing_else(open_page, host, static):
    page = open_page(host(static), before=lambda context: context.clock.install())
    status, server = part(figure(page, "bench"), "status"), on_server(page, "rust")
    real_log = api.run(model_from(DESK)).text.decode()
    first = json.loads(real_log)["events"][0]["t"]

    def saying(log):
        return lambda route: route.fulfill(json={"log": log, "seconds": 0.1, "runtime": "<b>Fast"})

    cases = [
        (lambda route: route.fallback(), "the server answered 501, so its engine API is absent or down"),
        (lambda route: route.abort(), "the server cannot be reached"),
        (lambda route: route.fulfill(status=429, json={"error": "<b>wait"}), "answered 429: <b>wait"),
        (lambda route: route.fulfill(json={"throughput": 9}), "is not a log"),
        (saying(api.run(model_from(DESK), seed=7).text.decode()), "not the run that was asked for"),
        (saying(real_log.replace("desk_start", "desk_to_done", 1)), "the server’s log is not sound: event 2"),
        (saying(real_log.replace(f"{first:.6f}", "0.000001", 1)), "does not match the build’s"),
        (lambda route: page.clock.fast_forward(11_000), "did not answer within 10 seconds"),
    ]
    for answer, words in cases:
        page.unroute("**/api/**")
        page.route("**/api/**", answer)
        part(server, "run").click()
        expect(status).to_contain_text(words)
        expect(status).to_have_attribute("data-tone", "bad")
    assert status.locator("b").count() == 0
    part(row(page, "rust"), "run").click()
    expect(status).to_contain_text("Its hash matches")
