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
        ([["09:00", 2], ["5:00", 0]], {}, "`5:00` comes after `09:00`, and so may be in the afternoon"),
        ([["09:00", 2], ["17:00", 0], ["12:00", 1]], {}, "in order, and `12:00` comes after `17:00`"),
        ([["Mon 22:00", 2], ["Mon 06:00", 0]], {"start": MONDAY}, "in order, and `Mon 06:00`"),
        ([["09:00", 2], ["09:00", 0]], {}, "two shifts start at `09:00`"),
        ([["09:00", 2], ["25:00", 0]], {}, "`25:00` is not a time on the clock"),
        ([["09:00-17:00", 2]], {}, "`09:00-17:00` is not a time on the clock"),
        ([[0, 0], ["09:00", 2]], {}, "must all start at a time of day"),
        ([["Mon 09:00", 2], ["17:00", 0]], {"start": MONDAY}, "must all start at a time of day"),
        ([["Mon 09:00", 2], ["Mon 17:00", 0]], {}, "`Mon 09:00` needs a clock with a date"),
        ([["09:00", 2], ["17:00", 0]], {"cycle": WEEK}, "repeat each day, and `cycle` is 10080"),
        ([["09:00", 2]], {}, "how many there are from the start until `09:00`"),
        ([["09:00", 2], ["12:00", 3]], {"start": "08:00", "horizon": 600}, 'like ["08:00", 0]'),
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
    booked = model_text(source("out", at={"file": "a.csv", "column": "time"}), start=start, time_unit="h")
    write_files(tmp_path, {"clinic.toml": booked, "a.csv": f"time\n{table}\n"})
    assert arrivals(tmp_path / "clinic.toml") == times
    write_files(tmp_path, {"a.csv": "time\n07:45\n09:00\n"})
    with pytest.raises(InputError, match=r"a.csv, `07:45`, is before the model's `start`"):
        simreel.check(tmp_path / "clinic.toml")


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
