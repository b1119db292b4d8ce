"""Strict hosts, plain HTTP, odd addresses, and another browser."""

import json
import queue
import random
import shutil
import subprocess
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from bench.sites import FIREFOX_PREFERENCES
from tests.browser.locators import figure, part, replayer, row, slide
from tests.helpers import PUBLISHED

POLICY = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; base-uri 'none'; form-action 'none'"
RECORD_REFUSALS = """window.refused = [];
addEventListener("securitypolicyviolation", (event) => refused.push(event.blockedURI))"""
ENGINES = ("ts", "wasm", "simscript", "simpy")

# Playwright can drive only its own Firefox, so this page presses the buttons and posts what it sees.
DRIVER = """<iframe src="site/index.html" width="1200" height="900"></iframe><script type="module">
const until = async (found) => {
  while (!found()) await new Promise((resume) => setTimeout(resume, 50));
  return found();
};
const find = (selector) => document.querySelector("iframe").contentDocument.querySelector(selector);
const seen = { agent: navigator.userAgent };
(await until(() => find("#figure-bench"))).scrollIntoView();
await until(() => find("#figure-bench.alive"));
for (const engine of ENGINES) {
  const part = (name) => find(`tr[data-engine="${engine}"] [data-part="${name}"]`);
  part("run").click();
  await until(() => !part("run").getAttribute("aria-disabled"));
  const ran = part("origin").textContent.includes("live");
  seen[engine] = ran ? part("hash").title : find("#figure-bench .status").textContent;
}
await fetch("/", { method: "POST", body: JSON.stringify(seen) });
</script>""".replace("ENGINES", json.dumps(ENGINES))


def test_every_figure_works_under_a_strict_policy_on_plain_http(open_page, host, showcase):
    address = host(showcase, {"Content-Security-Policy": POLICY}).replace("127.0.0.1", "plain.test")
    page = open_page(address, before=lambda context: context.add_init_script(RECORD_REFUSALS))
    assert page.evaluate("crypto.subtle") is None
    expect(part(replayer(page), "verdict")).to_have_text("match")
    for engine in ENGINES:
        part(row(page, engine), "run").click()
        expect(part(row(page, engine), "origin")).to_contain_text("live")
        expect(part(row(page, engine), "verdict")).to_have_text("match")
    slide(figure(page, "whatif").locator("input[type=range]").first, 5)
    expect(part(figure(page, "whatif"), "results")).to_have_attribute("aria-busy", "false")
    part(figure(page, "film"), "play").click()
    expect(part(figure(page, "film"), "canvas")).to_be_visible()
    assert page.evaluate("refused") == []
    for name, kind in (
        ("kafka.html?lab.step=3", "lab"),
        ("call-centre.html", "replayer"),
        ("your-script.html", "replayer"),
    ):
        page.goto(address + name)
        expect(part(replayer(page, kind), "verdict")).to_have_text("match")
        assert page.evaluate("refused") == []


@pytest.mark.parametrize(
    ("name", "kind", "keys"),
    [("", "replayer", "engine seed t event"), ("kafka.html", "lab", "lab.do lab.t lab.step")],
)
def test_any_address_leaves_a_working_figure(open_page, address, name, kind, keys):
    rng, page = random.Random(1), open_page(address + name)
    words = [
        "",
        "0",
        "-1",
        "1e999",
        "NaN",
        "2.5",
        "9" * 40,
        "__proto__",
        "constructor",
        "wasm",
        "<b>",
        "%",
        "*",
        "3 crash broker-1",
    ]
    for _ in range(10):
        query = "&".join(
            f"{key}={quote(' '.join(rng.choices(words, k=rng.choice([1, 1, 3]))))}" for key in keys.split()
        )
        page.goto(f"{address}{name}?{query}")
        shown = replayer(page, kind)
        expect(shown).not_to_contain_text("NaN:")
        assert 0 <= float(part(shown, "scrubber").input_value()) <= 20160, query


def test_firefox_gives_the_published_hashes_on_all_four_paths(host, showcase, tmp_path):
    (tmp_path / "site").symlink_to(showcase)
    (tmp_path / "index.html").write_text(DRIVER)
    address = host(tmp_path, posted=(posted := queue.Queue()))
    (tmp_path / "profile").mkdir()
    (tmp_path / "profile/user.js").write_text(
        FIREFOX_PREFERENCES.replace("PORT", address.strip("/").rpartition(":")[2])
    )
    firefox = shutil.which("firefox-esr") or shutil.which("firefox")
    command = [firefox, "--headless", "--no-remote", "--profile", tmp_path / "profile", address]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as browser:
        try:
            while not (message := posted.get(timeout=180)).startswith(b'{"agent"'):
                pass
        finally:
            browser.terminate()
    seen = json.loads(message)
    assert "Firefox" in seen.pop("agent")
    assert set(seen.values()) == {vector["sha256"] for vector in PUBLISHED if vector["seed"] == 42}, seen
