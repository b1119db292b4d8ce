import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import hosted

expect.set_options(timeout=60_000)


@pytest.fixture
def host():
    """Serves a folder for the length of a test, and returns its address."""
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
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def visit(browser):
    """Opens a page. Afterwards, no script may have thrown and no request may have left its site."""
    contexts, faults = [], []

    def visit(url, before=None, width=1280, **options):
        options.setdefault("reduced_motion", "reduce")
        context = browser.new_context(viewport={"width": width, "height": 900}, **options)
        contexts.append(context)
        site = url.partition("?")[0].rpartition("/")[0] + "/"
        page = context.new_page()
        page.requests = []

        def note(request):
            page.requests.append(request.url.removeprefix(site).partition("?")[0])
            if not request.url.startswith((site, "blob:", "data:")):
                faults.append(request.url)

        context.on("request", note)
        page.on("pageerror", faults.append)
        if before:
            before(context)
        page.goto(url)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults
