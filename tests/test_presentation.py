"""An author's words, clock, icons and positions."""

import re

import pytest

import simreel as api
from simreel.model import load_model
from simreel.model.presentation import clock_start
from simreel.portable.clock_text import ClockFace
from simreel.portable.errors import InputError
from simreel.portable.wording import readable_duration
from simreel.site.scenery import Scenery
from simreel.studies.metric_wording import judgement
from simreel.studies.replications import Estimate
from tests.helpers import DESK, model_from, simreel, write_files, write_site
from tests.picture_models import CLINIC, FLOOR_PLAN, permits

PLAIN_CLINIC = """\
horizon = 600
params = { nurses = 1, failP = 0.25 }
exit = [{ name = "home" }]

[[source]]
name = "door"
every = { exponential = 6 }
classes = { urgent_case = 0.3, routine = 0.7 }
next = [{ to = "scan", when = "item.urgent_case" }, { to = "drops" }]

[[station]]
name = "drops"
servers = "nurses"
service = { exponential = 14 }
next = "scan"

[[station]]
name = "scan"
servers = 3
service = { exponential = 4 }
next = [{ to = "scan", p = "failP" }, { to = "home" }]
"""


def built(folder, article, config='engines = ["rust"]\nreplications = 2\n', files=None, **models):
    site = write_files(
        write_site(folder / "site", article, config, **models), files or {"models/plan.svg": FLOOR_PLAN}
    )
    return (api.build(site, folder / "dist") / "index.html").read_text("utf-8")


def test_none_of_it_changes_a_hash():
    assert api.run(model_from(CLINIC)).sha256 == api.run(model_from(PLAIN_CLINIC)).sha256
    changed = (api.run(model_from(text, nurses=2)).sha256 for text in (CLINIC, PLAIN_CLINIC))
    assert len({*changed, api.run(model_from(CLINIC)).sha256}) == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('icon = "droplet"', 'icon = "dropplet"', 'such as "droplet", not "dropplet"'),
        ('start = "06:30"', 'start = "half past six"', "`start` must be a time of day"),
        ('start = "06:30"', 'start = "02/03/2026 06:30"', "`start` must be a time of day"),
        ('item = ["patient", "patients"]', 'item = "patient"', "a singular and a plural"),
        ('server = ["nurse", "nurses"]', "server = 2", "a number is `servers`"),
        ("position = [350, 400]", "position = [350]", "`position` must have at least 2"),
        ("nurses = { value = 1, label", "nurses = { label", "`value` is missing"),
        ("nurses = { value = 1, label", "nurses = { value = 1, lable", "did you mean `label`?"),
        ('item_icon = "user"', 'icon = "user"', "write `item_icon`"),
    ],
)
def test_a_mistake_is_reported_at_its_line(old, new, message):
    with pytest.raises(InputError) as raised:
        model_from(CLINIC.replace(old, new))
    [problem] = raised.value.problems
    assert message in str(problem)
    assert problem.line == CLINIC[: CLINIC.index(old)].count("\n") + 1


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (None, "cannot read it"),
        ("<svg", "not valid SVG"),
        ('<svg xmlns="http://www.w3.org/2000/svg"/>', "it has no size"),
        ('<svg viewBox="0 0 9 9"/>', "would not take it for SVG"),
    ],
)
def test_a_picture_that_cannot_be_shown_fails_the_build_by_name(tmp_path, picture, cause):
    site = write_site(tmp_path, "::: replayer\n:::\n", clinic=CLINIC)
    write_files(site, {"models/plan.svg": picture} if picture else {})
    said = simreel("build", cwd=site, status=2).stderr
    assert said.endswith(simreel("check", "models/clinic.toml", cwd=site, status=2).stderr)
    assert re.search(rf"error: models/clinic.toml:9: the picture `plan.svg` cannot be shown: .*{cause}", said)


def test_a_picture_outside_the_site_is_not_published(tmp_path):
    write_files(tmp_path, {"private.svg": FLOOR_PLAN})
    with pytest.raises(InputError, match="outside the site's folder"):
        built(tmp_path, "::: replayer\n:::\n", clinic=CLINIC.replace("plan.svg", "../../private.svg"))


def test_a_page_is_in_the_authors_words(tmp_path):
    article = """\
A stay is {{ clinic.rust.time_in_system:duration }},
and {{ hire.One more nurse.difference.completed.mean:.0f }} more go home.

::: replayer at=90
:::
::: compare name=hire scenarios="One more nurse: nurses=2; Fewer repeats; at a price: failP=0.1; nurses=3" \
metrics="completed time_in_system" replications=20
:::
::: sweep grid="failP=0:0.2:0.1; nurses=1,2" replications=5
:::
::: whatif params="nurses=1:3" replications=5
:::
"""
    page = built(tmp_path, article, clinic=CLINIC)
    main = re.sub(
        r"<details.*?</details>", "", page[page.index("<main>") : page.index("</main>")], flags=re.S
    )
    shown = re.sub(r"<[^>]*>", " ", main)
    stay = api.run(model_from(CLINIC), seed=42).stats.time_in_system
    for words in (
        "08:00",
        "Patients completed",
        "Fewer repeats; at a price",
        "Nurses on duty 3",
        "Scans repeated",
        "10%",
        "Urgent",
        "blurred",
        readable_duration(stay, "min"),
    ):
        assert words in shown
    assert not re.search(r"\b[Ii]tems?\b|failP|urgent_case|seed|\brust\b|[0-9a-f]{8}", shown)


def test_a_stored_log_takes_its_words_and_icons_from_the_settings(tmp_path):
    write_files(tmp_path, {"permits.csv": permits(5)})
    files = {"models/permits.json": api.import_csv(tmp_path / "permits.csv").text}
    config = '[models.permits]\ntitle = "Planning"\nwords.item = ["permit", "permits"]\n'
    places = 'places."heritage check" = { label = "Old buildings", icon = "landmark" }\n'
    page = built(tmp_path, "::: replayer model=permits at=0\n:::\n", config + places, files)
    for words in (">Planning<", "Follow permit", "Old buildings", "Mon 2 Mar 2026, 08:3", "<symbol"):
        assert words in page
    with pytest.raises(InputError, match="did you mean `Heritage check`"):
        built(
            tmp_path,
            "::: replayer model=permits\n:::\n",
            config + places.replace("heritage", "Heritag"),
            files,
        )


def test_a_model_files_words_do_not_go_in_the_settings(tmp_path):
    with pytest.raises(InputError, match=r"say it in models/desk\.toml"):
        built(tmp_path, "::: replayer\n:::\n", '[models.desk]\nstart = "06:00"\n')


@pytest.mark.parametrize(
    ("start", "end", "t", "text", "ticks"),
    [
        (None, 600, 90.5, "01:30:30", ["00:00", "02:00", "04:00", "06:00", "08:00", "10:00"]),
        (None, 1440, 1440, "24:00:00", ["00:00", "06:00", "12:00", "18:00", "24:00"]),
        ("6:30", 600, 90, "08:00", ["08:00", "10:00", "12:00", "14:00", "16:00"]),
        ("22:00", 600, 150, "Day 2, 00:30", ["22:00", "Day 2", "02:00", "04:00", "06:00", "08:00"]),
        ("2024-02-27 9:00", 5760, 2880, "Thu 29 Feb 2024, 09:00", ["28 Feb", "29 Feb", "1 Mar", "2 Mar"]),
    ],
)
def test_the_clock(start, end, t, text, ticks):
    clock = ClockFace("min", end, start and clock_start(start))
    assert (clock.text(t), [text for _, text in clock.ticks()]) == (text, ticks)


@pytest.mark.parametrize(
    ("time", "unit", "text"),
    [
        (1880, "min", "31 h"),
        (90, "min", "90 min"),
        (150, "min", "2.5 h"),
        (1.999, "min", "2 min"),
        (0.25, "s", "250 ms"),
        (72, "h", "3 days"),
        (0, "min", "0 min"),
    ],
)
def test_durations(time, unit, text):
    assert readable_duration(time, unit) == text


@pytest.mark.parametrize(
    ("metric", "low", "high", "said"),
    [
        ("time_in_system", -9, -5, "better"),
        ("throughput", -9, -5, "worse"),
        ("lost", 5, 9, "worse"),
        ("stations.desk.utilisation", 5, 9, "higher"),
        ("throughput", 0.5, 0.9, "barely better"),
        ("throughput", -1, 9, "no clear change"),
        ("throughput", 0, 0, "no change"),
    ],
)
def test_whether_a_change_is_good(metric, low, high, said):
    def estimate(low, high):
        return Estimate(n=20, mean=(low + high) / 2, sd=1, low=low, high=high)

    assert judgement(metric, estimate(low, high), estimate(99, 101)) == said


@pytest.mark.parametrize(("clerks", "said"), [(1, "bottleneck  desk"), (2, "busiest     desk")])
def test_only_what_holds_something_back_is_a_bottleneck(tmp_path, clerks, said):
    write_files(tmp_path, {"desk.toml": DESK.replace("clerks = 2", f"clerks = {clerks}")})
    assert said in simreel("check", "desk.toml", cwd=tmp_path).stdout


def test_positions_are_in_the_floor_plans_own_units_wherever_its_corner_is(tmp_path):
    def positions(box):
        write_files(
            tmp_path,
            {"m.toml": CLINIC, "plan.svg": f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}"/>'},
        )
        return Scenery(load_model(tmp_path / "m.toml"), lambda path, data: "").look["positions"]

    plain = positions("0 0 2000 2000")
    assert plain and positions("-100 -50 2000 2000") == {
        name: [x + 100, y + 50] for name, (x, y) in plain.items()
    }
    with pytest.raises(InputError, match=r"m.toml:\d+: the position .* is off the floor plan"):
        positions("0 0 5 5")


LEDGER = (
    DESK.replace('next = "done"', 'on_end = { written = "written + 1", seen = 1 }\nnext = "done"')
    + """
[variables]
written = 0
checked = 3
seen = 0

[view]
hide = ["se*"]
route_labels = { "desk done" = "filed" }
log = [{ variable = "written", label = "Ledger", marks = [{ below = "checked", label = "audited" }] }]
"""
)


def test_a_log_is_drawn_as_cells_and_what_is_hidden_is_not(tmp_path):
    page = built(tmp_path, "::: replayer at=100\n:::\n", desk=LEDGER)
    still = page.partition("</svg>\n<svg")[0]
    done = [event for event in api.run(model_from(LEDGER), seed=42).events if event["type"] == "desk_to_done"]
    written = sum(event["t"] <= 100 for event in done)
    assert 3 < written <= 14
    wide = re.findall(r'class="(cell(?: mark-0)?)"', still)[:written]
    assert wide == ["cell mark-0"] * 3 + ["cell"] * (written - 3)
    assert all(f">{words}<" in page for words in ("Ledger", "filed", "audited"))
    assert set(re.findall(r'data-place="(\w+)"', page)) == {"door", "desk", "done", "written"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"se*"', '"sa*"', "there is no place `sa*`"),
        ('"desk done"', '"desk dome"', "did you mean `done`?"),
        ('below = "checked"', 'below = "desk"', "there is no variable `desk`"),
    ],
)
def test_a_view_names_only_what_the_model_has(old, new, message):
    with pytest.raises(InputError) as raised:
        model_from(LEDGER.replace(old, new))
    assert message in str(raised.value)
