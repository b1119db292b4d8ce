"""Times that are written as a clock shows them give the run that their numbers do."""

import pytest

import simreel
from simreel.portable.errors import InputError
from tests.helpers import model_from, write_files, write_site
from tests.small_models import fixed, model, model_text, resource, source, station

WEEK = 7 * 1440
MONDAY = "2026-03-02"


def office(shifts, cycle=None, **keys):
    units = {"shifts": shifts} | ({"cycle": cycle} if cycle else {})
    parts = source("desk", every=fixed(50)), station("desk", fixed(20), needs="clerk")
    return model_text(*parts, resource=resource("clerk", units), **({"horizon": 2 * WEEK} | keys))


@pytest.mark.parametrize(
    ("shifts", "keys", "numbers", "cycle"),
    [
        ([["09:00", 2], ["17:00", 0]], {}, [[0, 0], [540, 2], [1020, 0]], 1440),
        ([["9 AM", 2], [" 5:00pm ", 0]], {"cycle": 1440}, [[0, 0], [540, 2], [1020, 0]], 1440),
        ([["12am", 1], ["12:00 pm", 2], ["24:00", 1]], {}, [[0, 1], [720, 2]], 1440),
        ([["09:00", 2], ["17:00", 0]], {"start": "09:00"}, [[0, 2], [480, 0]], 1440),
        ([["09:00", 2], ["17:00", 0]], {"start": f"{MONDAY} 10:30"}, [[0, 2], [390, 0], [1350, 2]], 1440),
        ([["22:00", 1], ["06:00", 3]], {}, [[0, 1], [360, 3], [1320, 1]], 1440),
        ([["06:00", 3], ["22:00", 1]], {"horizon": 600}, [[0, 1], [360, 3], [1320, 1]], 1440),
        ([["09:30", 2], ["17:00", 0]], {"time_unit": "h"}, [[0, 0], [9.5, 2], [17, 0]], 24),
        ([["Mon 09:00", 2], ["friday 17:00", 0]], {"start": MONDAY}, [[0, 0], [540, 2], [6780, 0]], WEEK),
        ([["Mon 09:00", 2], ["Fri 17:00", 0]], {"start": "2026-03-04"}, [[0, 2], [3900, 0], [7740, 2]], WEEK),
        (
            [["Sat 10 p.m.", 2], ["sun 6.30", 0]],
            {"start": f"{MONDAY} 1am"},
            [[0, 0], [8460, 2], [8970, 0]],
            WEEK,
        ),
        (
            [["Thu-Fri 09:00", 2], ["Thu - Fri 17:00", 0], ["Sat 09:00", 1], ["Sat noon", 0]],
            {"start": MONDAY},
            [[0, 0], [4860, 2], [5340, 0], [6300, 2], [6780, 0], [7740, 1], [7920, 0]],
            WEEK,
        ),
        ([["Sat 09:00", 0], ["Mon 9:00", 2]], {"start": MONDAY}, [[0, 0], [540, 2], [7740, 0]], WEEK),
        ([[0, 1], ["Day 2, 09:00", 2]], {"start": "08:00"}, [[0, 1], [1500, 2]], None),
        ([[0, 1], ["2026-03-03 09:00", 2]], {"start": MONDAY}, [[0, 1], [1980, 2]], None),
    ],
)
def test_shifts_on_the_clock(shifts, keys, numbers, cycle):
    same_length = {key: keys[key] for key in keys.keys() & {"time_unit", "horizon"}}
    written, counted = model_from(office(shifts, **keys)), model_from(office(numbers, cycle, **same_length))
    assert simreel.run(written).sha256 == simreel.run(counted).sha256


def test_the_times_of_toml_need_no_quotes():
    quoted = office([["09:00:00", 2], ["17:00:00", 0]])
    bare = quoted.replace('"09:00:00"', "09:00:00").replace('"17:00:00"', "17:00:00")
    assert model_from(bare).form == model_from(quoted).form


@pytest.mark.parametrize(
    ("shifts", "keys", "words"),
    [
        ([["09:00", 2], ["5:00", 0]], {}, "`5:00` may be in the morning or in the afternoon"),
        ([["09:00", 2], ["7:00", 0]], {}, "`7:00` may be in the morning or in the afternoon"),
        ([["09:00", 2], ["17:00", 0], ["12:00", 1]], {}, "in order, and `12:00` comes after `17:00`"),
        ([["Mon 22:00", 2], ["Mon 06:00", 0]], {"start": MONDAY}, "in order, and `Mon 06:00`"),
        ([["09:00", 2], ["09:00", 0]], {}, "two shifts start at `09:00`"),
        ([["09:00", 2], ["17:60", 0]], {}, "`17:60` is not a time on the clock"),
        ([["9am", 2], ["noon", 1], ["midnight", 0]], {}, "`midnight` is not a time on the clock"),
        ([["09:00", 2], ["18:00", 1]], {"start": "07:00", "horizon": "24h"}, "`24h` is not a number"),
        ([["09:00-17:00", 2]], {}, "`09:00-17:00` is not a time on the clock"),
        ([[0, 0], ["09:00", 2]], {}, "must all start at a time of day"),
        ([["Mon 09:00", 2], ["17:00", 0]], {"start": MONDAY}, "must all start at a time of day"),
        ([["Mon 09:00", 2], ["Mon 17:00", 0]], {}, "`Mon 09:00` needs a clock with a date"),
        ([["09:00", 2], ["17:00", 0]], {"cycle": WEEK}, "repeat each day, and `cycle` is 10080"),
        ([["09:00", 2]], {}, "how many there are from the start until `09:00`"),
        ([["09:00", 2], ["12:00", 3]], {"start": "08:00", "horizon": 600}, 'like ["08:00", 0]'),
        ([["Mon-Fri 22:00", 2], ["Mon-Fri 06:00", 0]], {"start": MONDAY}, "must be in order"),
        ([[0, 0], ["9.00", 2]], {}, "`9.00` may be a time of day"),
        ([["Day 1, 09:00", 2]], {}, "until `Day 1, 09:00`; add a shift, like [0, 0]"),
        ([["09:00", "17:00", 2]], {}, "each of `shifts` must have at most 2 items"),
        ([["09:00", 1.5], ["17:00", 0]], {}, "a shift's servers must be a whole number"),
    ],
)
def test_shifts_that_are_wrong_or_doubtful(shifts, keys, words):
    with pytest.raises(InputError) as failure:
        model_from(office(shifts, **keys))
    [problem] = failure.value.problems
    assert words in str(problem) and problem.line


def arrivals(checked):
    return [event["t"] for event in simreel.run(checked).events]


def test_the_times_of_a_source():
    keys = {"start": "08:00", "horizon": 600}
    assert arrivals(model(source("out", at=["08:00", 30, "1:15 pm"]), **keys)) == [0, 30, 315]
    assert arrivals(model(source("out", at=["24:30"]), start="7:10 pm", horizon=600)) == [320]
    assert arrivals(model(source("out", every=fixed(60), first="09:30", until="12:00"), **keys)) == [
        90,
        150,
        210,
    ]
    assert arrivals(model(source("out", at=["Day 3, 07:00"]), start="08:00", horizon=WEEK)) == [2820]
    with pytest.raises(InputError, match=r"`07:45` is before the start, at 08:00.*Day 2, 07:45"):
        model(source("out", at=["07:45"]), **keys)
    with pytest.raises(InputError, match="`17:00` comes more than once in this run"):
        model(source("out", every=fixed(60), until="17:00"), horizon=WEEK)


@pytest.mark.parametrize(
    ("start", "table", "times"),
    [
        ("08:20", "08:20\n09:50", [0, 1.5]),
        ("08:00", "2026-03-03 09:00\n2026-03-04 09:00", [1, 25]),
        (f"{MONDAY} 08:00", "2026-03-03 09:00", [25]),
        ("08:00", "1\n2", [1, 2]),
    ],
)
def test_a_timetable_in_a_file_is_on_the_models_clock(tmp_path, start, table, times):
    horizon = 48 if "-" in table else 24
    booked = model_text(
        source("out", at={"file": "a.csv", "column": "time"}), start=start, time_unit="h", horizon=horizon
    )
    write_files(tmp_path, {"clinic.toml": booked, "a.csv": f"time\n{table}\n"})
    assert arrivals(tmp_path / "clinic.toml") == times
    write_files(tmp_path, {"a.csv": "time\n07:45\n09:00\n"})
    with pytest.raises(InputError, match=r"a.csv, `07:45`, is before the model's `start`"):
        simreel.check(tmp_path / "clinic.toml")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"until": "5:00"}, "`5:00` may be in the morning or in the afternoon"),
        ({"until": "1700"}, "`1700` may be a time of day"),
        ({"first": "Mon-Fri 09:00"}, "on several days"),
    ],
)
def test_a_doubtful_time_of_a_source(keys, words):
    with pytest.raises(InputError, match=words):
        model(source("out", every=fixed(60), **keys), horizon=1440, start=MONDAY)


def booked(folder, table, **keys):
    text = model_text(source("out", at={"file": "a.csv", "column": "time"}), **({"horizon": WEEK} | keys))
    return write_files(folder, {"m.toml": text, "a.csv": "\n".join(["time", *table.split(";")])}) / "m.toml"


@pytest.mark.parametrize(
    ("table", "times"),
    [
        ("2026-03-28T09:00:00+01:00;2026-03-29T09:00:00+02:00", [540, 1980]),
        ("2026-03-28 09:00 -0500", [540]),
        ("2026-03-28T09:00:00.000Z", [540]),
        ("1000.000;1030;1415", [1000, 1030, 1415]),
        ("9.000;9.30;14.15", [9, 9.3, 14.15]),
    ],
)
def test_a_timetable_keeps_its_own_clock(tmp_path, table, times):
    assert arrivals(booked(tmp_path, table, start="2026-03-28")) == times


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("2026-03-28T09:00+01:00;2026-03-28T09:00-05:00", "a.csv:3: .* is in another time zone"),
        ("9.00;9.30;14.15", "a.csv:2: `9.00` may be a time of day.*as 9.000"),
        ("1000;1030;1415", "a.csv:2: `1000` may be a time of day.*as 1000.000"),
        ("9:00;11:30;1:15;2:30", "a.csv:4: `1:15` may be in the afternoon"),
    ],
)
def test_a_doubtful_timetable(tmp_path, table, words):
    with pytest.raises(InputError, match=words):
        simreel.check(booked(tmp_path, table))


def test_a_source_that_can_have_no_arrival_is_warned_of(tmp_path):
    def warnings(checked):
        return [(each.kind, each.message) for each in simreel.study(checked, replications=2).problems]

    [(kind, message)] = warnings(
        model(source("out", every=fixed(5), first="17:00", until="09:00"), horizon=1440)
    )
    assert kind == "no_items" and "is not before its `until` (09:00" in message
    [(_, message)] = warnings(booked(tmp_path, "2026-04-02 09:00", start=MONDAY))
    assert "is not before the end of the run (Mon 9 Mar 2026, 00:00)" in message
    assert warnings(booked(tmp_path, "2026-03-02 09:00", start=MONDAY)) == []


def test_the_inputs_give_times_as_the_clock_does(tmp_path):
    door = source("desk", every=fixed(50), first="Mon 09:00", until="Fri 5:30 pm")
    desk = station("desk", fixed(5), servers={"shifts": [["Mon 09:00", 2], ["Fri 18:00", 0]]})
    text = model_text(door, desk, start=f"{MONDAY} 06:00", horizon=WEEK)
    site = simreel.build(write_site(tmp_path / "site", "::: inputs\n:::\n", desk=text), tmp_path / "dist")
    page = (site / "index.md").read_text("utf-8")
    assert "the first at Mon 2 Mar 2026, 09:00; until Fri 6 Mar 2026, 17:30" in page
    assert "Servers: 2 from Mon 09:00 and 0 from Fri 18:00, repeating" in page


def test_a_replayer_opens_at_a_time_on_the_clock(tmp_path):
    text = office([["09:00", 2], ["17:00", 0]], start="08:00")

    def page(at):
        site = write_site(tmp_path / "site", f"::: replayer at={at}\n:::\n", desk=text)
        return (simreel.build(site, tmp_path / "dist") / "index.html").read_text("utf-8")

    assert page('"Day 2, 10:30"') == page(1590) != page("10:30") == page(150)
    with pytest.raises(InputError, match=r"index.md:1: .*the run ends at Day 15, 08:00"):
        page('"Day 20, 10:30"')


def test_a_draft_can_vary_shifts_on_the_clock(tmp_path):
    lines = ["horizon = 2880", "[[source]]", 'name = "door"', "every.exponential = 30", 'next = "desk"']
    lines += ["[[station]]", 'name = "desk"', 'servers.shifts = [["08:00", 3], ["20:00", 1]]']
    lines += ["service.fixed = 25", 'next = "out"', "[[exit]]", 'name = "out"']
    write_files(tmp_path, {"desk.toml": "\n".join(lines)})
    simreel.new(tmp_path / "draft", source=tmp_path / "desk.toml")
    drafted = simreel.load_model(tmp_path / "draft" / "models" / "desk.toml")
    assert drafted.params == {"desk_servers_from_0800": 3, "desk_servers_from_2000": 1}
