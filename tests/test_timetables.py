"""A source's timetable, in a file as people save it."""

import pytest

import simreel
from simreel.portable.errors import InputError
from tests.helpers import write_files

BOOKED = """\
horizon = 1900
[[source]]
name = "door"
at = { file = "data/bookings.csv", column = "time" }
next = "home"
[[exit]]
name = "home"
"""


@pytest.mark.parametrize(
    "table",
    [
        "time\n540\n570.5\n600\n",
        "time\r\n540\r\n570,5\r\n\r\n600\r\n",
        "Monday's list\n\nName;Time\nc;600\na;540\nb;570,5\n",
        "\ufeffname, TIME \na,09:00\nb,9:30:30\nc,10:00 am\n",
        "time\tname\n2026-03-02 09:00\ta\n2026-03-02 09:30:30\tb\n2026-03-02 10:00\tc\n".encode("utf-16"),
    ],
)
def test_a_timetable_is_read_as_people_save_it(tmp_path, table):
    write_files(tmp_path, {"clinic.toml": BOOKED, "data/bookings.csv": table})
    log = simreel.run(tmp_path / "clinic.toml")
    assert [event["t"] for event in log.events] == log.header["model"]["source"][0]["at"] == [540, 570.5, 600]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("name,times\na,1\n", "there is no column `time`; did you mean `times`?"),
        ("name,time\na,1\nb,\n", "bookings.csv:3: this row has no time"),
        ("name,time\na,1\nb,-2\n", "bookings.csv:3: the time `-2` is negative"),
        ("name,time\na,1\nb,late\n", "bookings.csv:3: `late` is not a number"),
        ("name,time\na,01/02/2026 09:00\n", "bookings.csv:2: the order of day, month and year"),
        ("time\n46111.3541666667\n46112.375\n", "`46111.3541666667` may be a spreadsheet’s date"),
        ("time\n22:00\n23:30\n00:30\n", "bookings.csv:4: `00:30` comes after `23:30`, and so may be on"),
    ],
)
def test_a_wrong_timetable_names_both_files(tmp_path, table, expected):
    write_files(tmp_path, {"clinic.toml": BOOKED, "data/bookings.csv": table})
    with pytest.raises(InputError) as failure:
        simreel.check(tmp_path / "clinic.toml")
    assert "clinic.toml:4: " in str(failure.value) and expected in str(failure.value)


def test_dated_timetables_share_one_clock(tmp_path):
    later = '[[source]]\nname = "late"\nat = { file = "late.csv", column = "time" }\nnext = "home"\n'
    tables = {
        "data/bookings.csv": "time\n2026-03-31 14:05\n2026-04-01 09:00\n",
        "late.csv": "time\n2026-04-01 09:00\n",
    }
    write_files(tmp_path, {"clinic.toml": BOOKED.replace("1900", "3000") + later, **tables})
    assert [event["t"] for event in simreel.run(tmp_path / "clinic.toml").events] == [845, 1980, 1980]


def test_a_time_of_day_may_run_past_midnight(tmp_path):
    write_files(tmp_path, {"clinic.toml": BOOKED, "data/bookings.csv": "time\n22:00\n24:30\n"})
    assert [event["t"] for event in simreel.run(tmp_path / "clinic.toml").events] == [1320, 1470]


def arrivals(folder, rows, keys='start = "2026-03-02 07:00"', horizon=7200):
    text = f"{keys}\n{BOOKED.replace('1900', str(horizon))}"
    write_files(folder, {"clinic.toml": text, "data/bookings.csv": rows.replace(" / ", "\n")})
    return [event["t"] for event in simreel.run(folder / "clinic.toml").events if event["id"]]


@pytest.mark.parametrize("keys", ['start = "2026-03-02 07:00"', 'start = "07:00"'])
@pytest.mark.parametrize(
    "rows",
    [
        "Date,Time / 2026-03-02,08:00 / 2026-03-02,14:00 / 2026-03-04,08:00",
        "Time;Delivery date / 8am;2 Mar 2026 / 2 p.m.; / 08:00;4 Mar 2026",
        "DOB,Date,Time / 1/5/80,2026-03-04,08:00 / 9/9/90,2026-03-02,14:00 / 2/7/70,2026-03-02,8:00",
        "Date,Time / 02-Mar-26,08:00 / 02-Mar-26,14:00 / 04-Mar-26,08:00",
        "Week,Day,Time / 1,Mon,08:00 / 1,Mon,14:00 / 1,Weds,08:00",
        "Day,Time / Mon,08:00 / MONDAY,14:00 / Wed.,08:00",
        "Day,Time / Mon,08:00 / ,14:00 / Wed,08:00",
        "Time / Mon 08:00 / Mon 2pm / wed, 08:00",
        "Day,Weekday,Time / 3,Wed,08:00 / 1,Mon,08:00 / 1,Mon,14:00",
        "Day,Time / 0,08:00 / 0,14:00 / 2,08:00",
        'Time / "Day 1, 08:00" / Day 1 14:00 / Day 3 08:00',
    ],
)
def test_a_time_of_day_takes_its_day_from_beside_it(tmp_path, rows, keys):
    assert arrivals(tmp_path, rows, keys) == [60, 420, 2940]


def test_weekdays_fall_on_the_models_own_calendar(tmp_path):
    rows = "Day,Time / Mon,08:00 / Thu,noon"
    assert arrivals(tmp_path, rows, 'start = "2026-03-04"', horizon=10080) == [2160, 7680]


@pytest.mark.parametrize("dates", [("02/03/2026", "04/03/2026"), ("3/2/2026", "3/4/2026")])
def test_the_models_start_settles_the_order_of_day_and_month(tmp_path, dates):
    assert arrivals(tmp_path, "Date,Time / {},08:00 / {},08:00".format(*dates)) == [60, 2940]


def test_one_days_times_need_no_day_if_the_run_ends_with_them(tmp_path):
    rows = "Booked on,Time / 2026-01-13,08:00 / 2026-02-14,09:00"
    assert arrivals(tmp_path, rows, 'stop = "empty"') == arrivals(tmp_path, rows, "", 1440) == [480, 540]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("Time / 08:30 / 14:15", "`08:30` in data/bookings.csv comes round again"),
        ("Time / 0.354166667 / 0.59375", "`0.354166667` may be a spreadsheet’s time"),
        ("Day,Time / Mon,08:30 / Fri,08:30 / Mon,09:00", ":4: `Day` goes back to `Mon`"),
        ("Day,Time / 30,08:30 / 31,08:30 / 1,09:00", "may be of several months"),
        ("Day,Time / 2,08:30 / 3,08:30", "may be a day of the month"),
        ("Date,Time / 46083,08:30 / 46084,08:30", "`Date` has `46083`"),
        ("Day,Time / Mon,08:30 / Dienstag,08:30", ":3: the times of day need their days"),
        ("Date,Time / 2026-03-02,23:40 / 2026-03-02,00:20", "and so may be on the next day"),
        ("Time / 9 / 9.3 / 10", "`9` may be a time of day"),
        ("Day,Time / ,08:30 / Tue,08:30", ":2: this row has no `Day`"),
        ("Sent,Seen,Time / 2026-03-02,2026-03-03,08:30", "`Sent` and `Seen` may each be the day of `Time`"),
        ("Time,Pickup time / 2026-03-03,08:30", "`Time` has only days, and `Pickup time` has times of day"),
    ],
)
def test_a_timetable_whose_days_are_in_doubt_is_refused(tmp_path, rows, expected):
    with pytest.raises(InputError, match=expected):
        arrivals(tmp_path, rows)


@pytest.mark.parametrize(
    "rows", ["Pickup / Mon 08:00 / Wed 08:00", "Pickup day,Pickup / Mon,08:00 / Wed,08:00"]
)
def test_weekdays_go_with_times_under_any_heading(tmp_path, rows):
    text = 'stop = "empty"\n' + BOOKED.replace("1900", "7200").replace('"time"', '"pickup"')
    write_files(tmp_path, {"clinic.toml": text, "data/bookings.csv": rows.replace(" / ", "\n")})
    assert simreel.run(tmp_path / "clinic.toml").header["model"]["source"][0]["at"] == [480, 3360]
