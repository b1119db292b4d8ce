"""The still in the HTML and the live stage are drawn from one description, and must be the same picture."""

from itertools import chain

import pytest

import simreel as api
from simreel.log.fold import censuses
from tests.browser.locators import part, replayer
from tests.helpers import hosted, write_files, write_site
from tests.process_models import MODELS

CLINIC = """\
time_unit = "min"
horizon = 240

[params]
scanned = 0.7

[[source]]
name = "walk_in"
every = { exponential = 2 }
priority = 2
next = "desk"

[[source]]
name = "ambulance"
every = { exponential = 7 }
priority = 1
next = "desk"

[[station]]
name = "desk"
label = "<b>Desk & {waiting}"
servers = { shifts = [[0, 4], [60, 1], [120, 3]] }
service = { exponential = 5 }
queue_limit = 9
when_full = "gone"
next = [{ to = "scan", p = "scanned" }, { to = "rest" }]

[[station]]
name = "scan"
servers = 2
service = { exponential = 7 }
queue_limit = 2
next = "rest"

[[station]]
name = "rest"
servers = "unlimited"
service = { exponential = 20 }
next = "home"

[[exit]]
name = "home"

[[exit]]
name = "gone"
"""
ACTIONS = [
    {"at": 150, "action": "crash", "args": ["scan"]},
    {"at": 150, "action": "unbind", "args": ["rest", "home", "gone"]},
    {"at": 150, "action": "set_param", "args": ["scanned", 0.25]},
    {"at": 200, "action": "restore", "args": ["scan"]},
]
WARD = """\
import random, simpy

random.seed(1)
env = simpy.Environment()
beds, nurse = simpy.Resource(env, 3), simpy.Resource(env)
saline = simpy.Container(env, 50.5, init=50.5)

def patient(arrival):
    yield env.timeout(arrival)
    with beds.request() as bed:
        yield bed
        with nurse.request() as care:
            yield care
            yield saline.get(random.uniform(0.5, 1.5))
            yield env.timeout(random.expovariate(1 / 4))
        yield env.timeout(8)

for number in range(40):
    env.process(patient(2 * number))
env.run(until=100)
"""
CASES = "case,task,start,end\na,triage,0,6\nb,triage,1,4\na,x-ray,8,9\nb,x-ray,5,12\n"

# Each figure has a model, a time, and the classes and texts without which its comparison would mean little.
# A word for a time is the first moment when several items are blocked, or when a mill's work is paused.
FIGURES = {
    "shifts and a full queue": ("clinic", 110, {"off", "long", "series-0", "series-1", "9/9 waiting"}),
    "blocking": ("clinic", "blocked", {"hold", "held"}),
    "a crash": ("crashed", 160, {"down", "unbound", "25%"}),
    "after a restore": ("crashed", 230, {"unbound", "2/2 busy"}),
    "a traced level": ("ward", 50, {"gauge", "queue", "serve", "3/3 busy"}),
    "an imported log": ("cases", 2, {"serve", "2 in service"}),
    "resources and copies": ("emergency", 400, {"copy", "holder", "caption", "worn", "join", "lost"}),
    "failures and batches": ("workshop", "paused", {"failed", "pause", "batch", "repair", "gauge"}),
    "a race": ("race", 80, {"copy", "holder", "first copy wins"}),
}
# The ring around a followed item, and the items' numbers, are only for a live stage.
DESCRIBE = """(svg) => {
    const describe = (element) => ({
        tag: element.tagName,
        classes: [...element.classList].sort(),
        attributes: Object.fromEntries(
            [...element.attributes]
                .filter(({ name }) => name !== "class" && name !== "data-item")
                .map(({ name, value }) => [name, value]),
        ),
        text: element.children.length > 0 ? "" : element.textContent.trim(),
        parent: element.parentElement.dataset.place ?? null,
    });
    const position = ({ attributes }) => ["cx", "cy", "x", "y", "d"].map((name) => attributes[name]).join();
    const all = (selector) => [...svg.querySelectorAll(selector)].map(describe);
    return {
        size: [svg.getAttribute("viewBox"), svg.getAttribute("width"), svg.classList.contains("overview")],
        shapes: all(":not(.items *, .halos)"),
        items: all(".items *").sort((a, b) => position(a).localeCompare(position(b))),
    };
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Yield the address of a page with a replayer for each of `FIGURES`."""
    folder = tmp_path_factory.mktemp("stills")
    source = write_site(folder / "source", "", clinic=CLINIC, **MODELS)
    models = source / "models"
    write_files(folder, {"ward.py": WARD, "cases.csv": CASES})
    api.run(models / "clinic.toml", actions=ACTIONS).save(models / "crashed.json")
    api.trace(folder / "ward.py").save(models / "ward.json")
    api.import_csv(folder / "cases.csv").save(models / "cases.json")
    by_minute = enumerate(censuses(api.run(models / "clinic.toml"), range(240)))
    blocked_at = next(minute for minute, census in by_minute if census["hold", "desk"] > 1)
    by_minute = enumerate(censuses(api.run(models / "workshop.toml"), range(600)))
    paused_at = next(
        minute for minute, census in by_minute if census["pause", "mill"] and census["serve", "oven"]
    )
    moments = {"blocked": blocked_at, "paused": paused_at}
    figures = (
        f"::: replayer model={model} at={moments.get(at, at)}\n:::\n" for model, at, _ in FIGURES.values()
    )
    write_files(source, {"index.md": "\n".join(figures)})
    with hosted(api.build(source, folder / "dist")) as address:
        yield address


@pytest.mark.parametrize("width", [1280, 390])
@pytest.mark.parametrize("case", FIGURES)
def test_the_live_stage_starts_as_its_still(open_page, site, case, width):
    number = list(FIGURES).index(case) + 1
    name = "replayer" if number == 1 else f"replayer{number}"
    without_scripts = open_page(site, width=width, java_script_enabled=False).locator(f"#figure-{name}")
    still = part(without_scripts, "stage").locator("svg:visible").evaluate(DESCRIBE)
    shown = replayer(open_page(site, width=width), name)
    if FIGURES[case][0] == "crashed":
        # The kernel works out the new shares, so they come a moment after the log.
        shown.locator(".share", has_text="25%").wait_for(state="attached")
    assert part(shown, "stage").locator("svg").evaluate(DESCRIBE) == still

    elements = [*still["shapes"], *still["items"]]
    seen = set(chain.from_iterable([*element["classes"], element["text"]] for element in elements))
    assert FIGURES[case][2] <= seen


@pytest.mark.parametrize("width", [1280, 390])
def test_texts_keep_inside_their_cards_and_clear_of_each_other(open_page, site, width):
    find_clashes = """(cards) => cards.flatMap((card) => {
        const frame = card.querySelector(".frame").getBoundingClientRect();
        const texts = [...card.querySelectorAll("text")]
            .map((text) => [text.textContent, text.getBoundingClientRect()]);
        const meet = (a, b) => a.left < b.right && b.left < a.right && Math.abs(a.bottom - b.bottom) < 5;
        const clashes = ([, box]) =>
            box.left < frame.left || box.right > frame.right ||
            texts.some(([, other]) => other !== box && meet(box, other));
        return texts.filter(clashes).map(([words]) => words);
    })"""
    cards = open_page(site, width=width, java_script_enabled=False).locator(".stage svg:visible .card")
    assert cards.count() > 40
    assert cards.evaluate_all(find_clashes) == []
