"""The figures that answer a client's questions, and the draft report that is made of them."""

import re
from itertools import pairwise

import pytest

import simreel as api
from simreel.portable.errors import InputError
from simreel.site.figures.line_chart import Line, LineChart, value_axis
from tests.helpers import DESK, ROOT, shop, write_files, write_site
from tests.queue_models import CALLS, erlang_c
from tests.small_models import exponential, fixed, model_text, resource, source, station

# Each case waits for 10 minutes at 09:00 on a Monday, or for 30 at 14:00 on a Tuesday.
VISITS = "case,activity,queued,start,end\n" + "".join(
    f"{week}{day},Check in,{date} {hour:02}:50,"
    f"{date} {hour + 1:02}:{wait - 10:02},{date} {hour + 1:02}:{wait - 5:02}\n"
    for week in range(4)
    for day, hour, wait in ((0, 9, 10), (1, 14, 30))
    for date in [f"2026-03-{2 + 7 * week + day:02}"]
)


def twin(source):
    return (api.build(source, source.parent / "dist") / "index.md").read_text("utf-8")


def cells(text, heading):
    return re.search(rf"^\| {re.escape(heading)} \| (.*) \|$", text, re.M)[1].split(" | ")


def test_an_imported_log_shows_its_waits_their_spread_and_their_hours(tmp_path):
    article = """\
{{ time.waiting_share:.2f }}; {{ hours.highest.at }}; {{ visits.log.targets.brief:.2f }}

::: stations name=time
:::
::: distribution metric=targets.brief
:::
::: profile name=hours metric=stations.Check_in.wait
:::
::: profile metric=targets.brief by=weekday
:::
::: profile metric=arrived by=day
:::
::: inputs
:::
"""
    site = tmp_path / "site"
    write_files(
        site,
        {
            "index.md": article,
            "v.csv": VISITS,
            "simreel.toml": "models.visits.targets.brief.time_in_system = 20",
        },
    )
    api.import_csv(site / "v.csv").save(site / "models" / "visits.json")
    text = twin(site)
    assert text.startswith("0.80; 14:00; 0.50")
    assert cells(text, "Check in") == ["25 min", "100%", "1.00", "20 min", "30 min", "5 min"]
    assert cells(text, "2 Mar 2026") == cells(text, "24 Mar 2026") == ["1.0"]
    assert cells(text, "14 to 15 min") == ["50.0%", "50.0%"]
    assert [cells(text, name) for name in ("09:00", "14:00", "Mon", "Tue")] == [
        ["10 min"],
        ["30 min"],
        ["100%"],
        ["0%"],
    ]


def test_a_studys_figures_agree_with_erlang(tmp_path):
    article = """\
{{ t.time.desk.waiting:.4f }} {{ t.time.desk.in_service:.4f }}
{{ busy.lowest.mean:.4f }} {{ come.highest.mean:.4f }}

{{ what.most.label }}

::: stations name=t warmup=200
:::
::: distribution warmup=200
:::
::: profile name=busy metric=stations.desk.utilisation warmup=200
:::
::: profile name=come metric=arrived warmup=200
:::
::: tornado name=what metric=measures.cost
:::
"""
    text = twin(write_site(tmp_path / "site", article, calls=CALLS))
    share, wait = erlang_c(10, 4)
    assert [*map(float, text.split()[:4])] == [
        pytest.approx(wait, rel=0.06),
        *(pytest.approx(x, rel=0.025) for x in (4, 0.8, 120)),
    ]
    assert float(re.search(r"to 60 s \| .*? \| (.*?)%", text)[1]) == pytest.approx(100 * share, abs=1)
    assert text.split()[4] == "Talk" and cells(text, "Talk")[:3] == ["4", "3.6", "+34.00"]
    assert cells(text, "Agents")[:3] == ["10", "9", "−30.00"]


@pytest.mark.parametrize(
    ("figure", "words"),
    [
        ("profile metric=time_in_system_p95", "only of a whole run"),
        ("profile by=weekday", "weekdays need a date"),
        ("distribution metric=throughput", "has no distribution"),
        ("tornado params=agnts", "did you mean `agents`"),
        ('optimise grid="agents=9:12"', "name one metric"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_why(tmp_path, figure, words):
    with pytest.raises(InputError, match=f"index.md:1: .*{words}"):
        twin(write_site(tmp_path / "site", f"::: {figure} replications=2\n:::\n", calls=CALLS))


def test_the_inputs_spell_out_conditions_and_assignments(tmp_path):
    shop = model_text(
        source("till", every=fixed(5), set={"basket": {"uniform": [1, 9]}}),
        station(
            "till",
            fixed("2 * (item.basket + extra)"),
            [{"to": "till", "when": "not (stock > 2 * extra or queue('till') >= 3)"}, {"to": "out"}],
            wait_until="stock - (item.basket - 1) >= 0",
            on_start={"stock": "stock - 1"},
        ),
        params={"extra": 4},
        variables={"stock": 50},
    )
    page = twin(write_site(tmp_path / "site", "::: inputs\n:::\n", 'engines = ["rust"]', shop=shop))
    assert "service: (2 × (the item’s basket + 4)) min" in page
    assert "starts only when stock − (the item’s basket − 1) ≥ 0" in page
    assert "on starting, stock becomes (stock − 1)" in page
    assert "Till (if not (stock > 8 or the queue at Till ≥ 3)) or Out" in page.replace("\\", "")


def test_the_inputs_leave_out_no_rule_of_a_station_or_a_resource(tmp_path):
    failures = {"up": fixed(50), "down": fixed(5), "needs": "tech"}
    lab = model_text(
        source("prep", every=fixed(5), classes={"urgent": 0.5, "routine": 0.5}),
        station(
            "prep",
            fixed(1),
            "spin",
            seize={"resource": "tech", "units": 2},
            by_class={"urgent": {"priority": -1}},
        ),
        station("spin", fixed(2), release="tech", batch={"size": 4, "max_wait": 3}, failures=failures),
        resource=resource("tech", 9, preempt="restart"),
    )
    page = twin(write_site(tmp_path / "site", "::: inputs\n:::\n", 'engines = ["rust"]', lab=lab))
    assert "Takes and keeps 2 of Tech" in cells(page, "Prep")[0]
    assert "for urgent, priority -1 (the lowest goes first" in cells(page, "Prep")[0]
    assert "displaces less urgent, which later begins again" in cells(page, "Tech")[0]
    for words in ("gives back Tech", "batches of 4, or fewer after 3 min", "a repair needs Tech"):
        assert words in cells(page, "Spin")[0]


def test_a_sweeps_labels_stand_apart_in_the_order_of_their_lines():
    lines = [Line(f"{end}", f"series-{end}", [(0, 50), (100, end)]) for end in (99, 97, 98, 20)]
    labels = LineChart("", "", [], [], lines, [], []).labels
    assert [label.text for label in labels] == ["20", "97", "98", "99"]
    assert all(below.y - above.y > 6.5 for above, below in pairwise(labels)) and labels[-1].y <= 100


def test_a_place_that_a_log_does_not_have_is_named_with_its_line(tmp_path):
    log = api.import_csv(write_files(tmp_path, {"visits.csv": VISITS}) / "visits.csv")
    settings = '[models.visits]\ntitle = "Visits"\nplaces.nowhere = { label = "Here" }\n'
    files = {"index.md": "::: replayer\n:::\n", "simreel.toml": settings, "models/visits.json": log.text}
    with pytest.raises(InputError, match=r"simreel\.toml:3: .*no place `nowhere`"):
        twin(write_files(tmp_path / "site", files))


# Two orders come every 20 minutes. One waits 4 for the oven, and each has 2 with its cook and 4 in the oven.
KITCHEN = """
import simpy
env = simpy.Environment()
cooks, oven = simpy.Resource(env, 2), simpy.Resource(env, 1)
def order():
    with cooks.request() as cook:
        yield cook
        yield env.timeout(2)
        with oven.request() as shelf:
            yield shelf
            yield env.timeout(4)
def door():
    while True:
        env.process(order()), env.process(order())
        yield env.timeout(20)
env.process(door())
env.run(399)
"""
# On weekdays, for exactly four weeks, a clerk works 45 minutes of each hour from 09:00 to 17:00.
OFFICE = (
    "case,activity,start,end,Handler\n"
    + "".join(
        f"{day}-{hour},Assess,2026-03-{day:02} {hour:02}:00,2026-03-{day:02} {hour:02}:45,Kim\n"
        for day in range(2, 30)
        for hour in range(9, 17)
        if day % 7 > 1
    )
    + "last,Assess,2026-03-30 09:00,2026-03-30 09:00,Kim\n"
)
SOURCES = {
    "2026 help desk.toml": (
        CALLS.replace('servers = "agents"', "servers = 9"),
        ["raise “Desk: servers” from 9 to 10", "Sliders for desk_servers"],
    ),
    "closed.toml": (
        model_text(
            source("desk", every=exponential(30)),
            station("desk", fixed(5), servers={"shifts": [[0, 0], [480, 1]], "cycle": 1440}),
            horizon=4320,
        ),
        [
            "raise “Desk: servers from 00:00 to 08:00” from 0 to 1",
            "Nobody is on duty",
            "0 from 00:00 and 1 from 08:00",
        ],
    ),
    "odd.toml": (DESK.replace('name = "desk"', 'name = "desk"\nlabel = "*Desk* {{ x }}"'), ["\\*Desk\\*"]),
    "Shop.PY": (shop(), ["From one run"]),
    "kitchen.py": (KITCHEN, ["In one simulated run", "Waiting is 25% of their time.", "counted there alone"]),
    "office.csv": (OFFICE, ["at work 75% of the 40 hours a week"]),
    "Visits.CSV": (VISITS, ["cases take 25 min on average", "Waiting is 80%", "| Tue | 30 min |"]),
}


@pytest.mark.parametrize("name", SOURCES)
def test_a_draft_builds_and_says_what_stands_out(tmp_path, name):
    text, expected = SOURCES[name]
    write_files(tmp_path, {name: text})
    api.new(tmp_path / "site", source=tmp_path / name)
    settings = tmp_path / "site" / "simreel.toml"
    if "\nengines = " not in (written := settings.read_text("utf-8")):
        settings.write_text(written + 'engines = ["rust"]\n', "utf-8")
    page = twin(tmp_path / "site")
    assert "## Where the time goes" in page and [words for words in expected if words not in page] == []
    assert (tmp_path / name).read_text() == text


# More cutters empty the queue sooner, so that it all comes to the one packer together.
WORKSHOP = """\
horizon = 1440
params.cutters = 1
targets.packed = { wait = 1, at = "pack", share = 0.9 }
measures.rent = "100"
source = [{ name = "door", at = [0, 0, 0, 0, 0, 0], next = "cut" }]
resource = [
  { name = "cutter", units = { shifts = [[0, "cutters"], [25, 0], [100, "cutters"]] }, off_shift = "pause" },
  { name = "packer", units = 1 },
]
station = [
  { name = "cut", needs = "cutter", service = { fixed = 10 }, next = "pack" },
  { name = "pack", needs = "packer", service = { fixed = 4 }, next = "out" },
]
exit = [{ name = "out" }]
"""


def test_a_draft_says_what_its_advice_would_cost(tmp_path):
    write_files(tmp_path, {"shop.toml": WORKSHOP})
    api.new(tmp_path / "site", source=tmp_path / "shop.toml")
    assert "_from_" not in (tmp_path / "site/models/shop.toml").read_text()
    page = twin(tmp_path / "site")
    assert "look to be met as things stand" in page and "“Cutters” from 1 to 2" in page
    assert "may leave it unmet: Packed" in page and "No measure names that parameter" in page
    # One job of the six is paused from 25 to 100, which is 12.5 for each.
    assert "| Mean service | Paused |" in page and "| 10 min | 13 min |" in page


def test_a_mistake_in_a_figure_is_one_error(tmp_path):
    article = """\
{{ plan.runs }}

::: optimise name=plan model=shop grid="cutters=1:3, other=1:2"
:::

::: stations
:::
"""
    write_files(tmp_path, {"index.md": article, "models/shop.toml": DESK, "models/other.toml": DESK})
    with pytest.raises(InputError, match="put `;` between them") as refusal:
        api.build(tmp_path, tmp_path / "dist")
    assert len(refusal.value.problems) == 1


def test_a_draft_takes_a_models_pictures_and_writes_nothing_for_a_bad_file(tmp_path):
    api.new(tmp_path / "site", source=ROOT / "examples/models/supermarket.toml")
    assert (tmp_path / "site/models/supermarket.svg").exists()
    write_files(tmp_path, {"bad.toml": "horizon = 1"})
    with pytest.raises(InputError, match=r"bad\.toml"):
        api.new(tmp_path / "other", source=tmp_path / "bad.toml")
    assert not (tmp_path / "other").exists()


@pytest.mark.parametrize(
    ("opens", "closes", "hours"), [("09:00", "13:00", [9, 10, 11, 12]), ("22:00", "02:00", [22, 23, 0, 1])]
)
def test_a_profile_shows_only_the_open_hours(tmp_path, opens, closes, hours):
    desk = station("desk", fixed(30), servers={"shifts": [[opens, 1], [closes, 0]]}, off_shift="pause")
    shop = model_text(source("desk", every=fixed(400)), desk, horizon=4320)
    site = write_site(tmp_path / "site", "::: profile metric=stations.desk.utilisation\n:::\n", shop=shop)
    page = (api.build(site, tmp_path / "dist") / "index.html").read_text("utf-8")
    rows = re.findall(r'<tr data-x="(.*?)"><th scope="row">(\d\d):00', page)
    assert [(float(x), int(hour)) for x, hour in rows] == list(
        zip([12.5, 37.5, 62.5, 87.5], hours, strict=True)
    )


@pytest.mark.parametrize(
    ("points", "place"),
    [
        ([(0, 90), (100, 90)], (100, False)),
        ([(0, 56), (100, 56)], (100, True)),
        ([(0, 10), (45, 10), (60, 40), (80, 60), (100, 40)], (0, False)),
    ],
)
def test_a_targets_label_keeps_clear_of_the_line(points, place):
    chart = LineChart("", "", [], [], [Line("", "own", points)], [], [])
    assert chart.level(50, "Target, 80%")[2:] == place


def test_a_tick_of_one_day_is_singular():
    _, ticks = value_axis("time_in_system", [4 * 1440], "min")
    assert [text for _, text in ticks] == ["0", "1 day", "2 days", "3 days", "4 days"]


@pytest.mark.parametrize(("count", "words"), [(21, "station takes 5%"), (25, "5 stations take 20%")])
def test_the_stations_past_the_twentieth_are_summed_up(tmp_path, count, words):
    steps = [station(f"s{n}", fixed(1), f"s{n + 1}" if n + 1 < count else "out") for n in range(count)]
    line = model_text(source("s0", at=[0]), *steps)
    page = twin(write_site(tmp_path / "site", "::: stations replications=2\n:::\n", line=line))
    assert f"The other {words} of the time." in page


def test_a_parameter_with_a_hyphen_counts_as_costed(tmp_path):
    costed = WORKSHOP.replace('"100"', '"cutters"').replace("cutters", "day-cutters")
    write_files(tmp_path, {"shop.toml": costed})
    api.new(tmp_path / "site", source=tmp_path / "shop.toml")
    page = (tmp_path / "site/index.md").read_text("utf-8")
    assert "from 1 to 2" in page and "No measure names that parameter" not in page


def test_a_profile_says_whose_waits_it_leaves_out(tmp_path):
    """Nobody serves from Sunday on, and the run ends with that day."""
    desk = station("desk", fixed(1), servers={"shifts": [[0, 1], [6 * 1440, 0]]})
    week = model_text(source("desk", every=fixed(100)), desk, horizon=7 * 1440, start="2026-03-02")
    page = twin(
        write_site(tmp_path / "site", "::: profile metric=stations.desk.wait by=weekday\n:::\n", week=week)
    )
    assert "Of those that began on Sun, 100% were lost or unfinished." in page


@pytest.mark.parametrize(
    ("days", "words"),
    [
        (1, "at work 51% of the time."),
        (3, "at work 50% of the hours in which"),
        (12, "at work 50% of the 40 hours a week in which"),
    ],
)
def test_a_draft_gives_the_use_in_working_hours_for_part_of_a_week_too(tmp_path, days, words):
    """On weekdays from 09:00 to 17:00, the desk works for five minutes in each ten."""
    rows = [
        f"{day}-{hour}-{tens},Desk,{when}{tens}0,{when}{tens}5"
        for day in range(days)
        for hour in range(9, 17)
        for tens in range(6)
        for when in [f"2026-03-{2 + day:02} {hour:02}:"]
        if day % 7 < 5
    ]
    write_files(tmp_path, {"desk.csv": "\n".join(["case,activity,start,end", *rows])})
    log = api.import_csv(tmp_path / "desk.csv", servers={"Desk": 1})
    (tmp_path / "desk.json").write_bytes(log.text)
    api.new(tmp_path / "site", source=tmp_path / "desk.json")
    page = twin(tmp_path / "site")
    assert words in page


def test_a_draft_says_when_the_busiest_is_only_of_those_that_are_known(tmp_path):
    rows = [
        f"{day},{task},2026-03-0{day} {start},2026-03-0{day} {end}"
        for day in range(2, 7)
        for task, start, end in (("Desk", "09:00", "09:10"), ("Interview", "09:20", "16:00"))
    ]
    write_files(tmp_path, {"office.csv": "\n".join(["case,activity,start,end", *rows])})
    api.import_csv(tmp_path / "office.csv", servers={"Desk": 1}).save(tmp_path / "office.json")
    api.new(tmp_path / "site", source=tmp_path / "office.json")
    draft = (tmp_path / "site/index.md").read_text("utf-8")
    assert "The busiest is Desk" in draft and "That leaves out one step whose servers" in draft
    # A tenth of the way through is at night.
    assert "::: replayer model=office at=10\n" in draft
