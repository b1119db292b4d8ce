"""Finding the parts of a page, and moving its sliders."""

from playwright.sync_api import expect


def part(scope, name):
    return scope.locator(f'[data-part="{name}"]')


def figure(page, name):
    """Return a figure, once it is in view and its script has started."""
    found = page.locator(f"#figure-{name}")
    found.scroll_into_view_if_needed()
    page.keyboard.press("Shift")  # It may have been in view already, and then nothing has scrolled.
    if found.get_attribute("data-figure"):
        expect(found).to_contain_class("alive")
    return found


def replayer(page, name="replayer"):
    """Return a replayer, once it has its log."""
    found = figure(page, name)
    expect(found).to_contain_class("loaded")
    return found


def row(page, engine):
    return figure(page, "bench").locator(f'tr[data-engine="{engine}"]')


def slide(slider, value):
    slider.evaluate(
        "(input, value) => { input.value = value; input.dispatchEvent(new Event('input')) }", value
    )


def place(scope, name):
    return scope.locator(f'[data-place="{name}"]')
