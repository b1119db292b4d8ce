"""A browser, and hosts for the sites that it opens."""

import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import hosted

expect.set_options(timeout=60_000)


@pytest.fixture
def host():
    """Yield a function that serves a folder for the length of a test, and returns its address."""
    with ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(hosted(*args, **options))


@pytest.fixture(scope="session")
def address(showcase):
    with hosted(showcase.parent.parent) as root:
        yield root + "some/path/"


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        flags.append("--host-resolver-rules=MAP plain.test 127.0.0.1")
        # The shell has no window to draw, and so opens a page in half the time.
        program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def open_page(browser):
    """Yield a function that opens a page. No script may throw, and no request may leave the page's site."""
    contexts, faults = [], []

    def open_page(url, before=None, width=1280, height=900, **options):
        options.setdefault("reduced_motion", "reduce")
        context = browser.new_context(viewport={"width": width, "height": height}, **options)
        contexts.append(context)
        site = url.partition("?")[0].rpartition("/")[0] + "/"
        page = context.new_page()
        page.requests = []

        def record_request(request):
            page.requests.append(request.url.removeprefix(site).partition("?")[0])
            if not request.url.startswith((site, "blob:", "data:")):
                faults.append(request.url)

        context.on("request", record_request)
        page.on("pageerror", faults.append)
        if before:
            before(context)
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
