"""Tables as workplaces keep them: unknown headings, outcomes, bookkeeping, and clocks that say too little."""

import re

import pytest

import simreel as api
from tests.helpers import kinds, waits

STEPS = "1,a,0,5,10 / 1,b,10,20,40 / 2,a,2,10,15 / 2,b,15,40,60"


@pytest.fixture
def load(read):
    """Return a reader of rows with slashes between, in which `@` is a day."""
    return lambda text, **choices: read(text.replace(" / ", "\n").replace("@ ", "2026-03-16 "), **choices)


def figures(log):
    return log.stats.arrived, log.stats.completed, pytest.approx(log.stats.time_in_system, abs=1e-4)


def refusal(load, text, **choices):
    with pytest.raises(api.InputError) as failure:
        load(text, **choices)
    return f"{failure.value.problems[0].message}; {failure.value.problems[0].hint}"


@pytest.mark.parametrize(
    "header", ["Work Order,Work Center", "Lot,Machine", "Visit,Department", "id_case,task"]
)
def test_common_headings_of_cases_and_activities(load, header):
    assert figures(load(f"{header},Queued,Start,End / {STEPS}")) == (2, 2, 49)


def test_an_unknown_column_that_repeats_as_an_id_is_asked_about(load):
    text = f"Pedido,Fase,Queued,Start,End / {STEPS}"
    assert "`Pedido` repeat" in refusal(load, text)
    assert figures(load(text, columns={"case": "Pedido", "activity": "Fase"})) == (2, 2, 49)
    assert figures(load(text, columns={"case": "none"})) == (4, 4, 24.5)


def test_visits_numbered_within_each_patient_warn(load):
    assert "unclear" in kinds(load("Patient ID,Visit No,Step,Start,End / 1,1,a,0,5 / 2,1,a,6,9 / 3,1,a,9,12"))


def test_columns_that_only_describe_a_case_raise_no_question(load):
    rows = (f"{'NSE'[row % 3]},{row * 7 % 5},x{row % 2},{row},{row + 1},{row + 3}" for row in range(40))
    log = load(" / ".join(["Gate,Bags,Department,Arrival,Start,End", *rows]))
    assert (figures(log), waits(log)) == ((40, 40, 3), {"service": 1})


@pytest.mark.parametrize(
    "header", ["Created at,Updated at,Solved at", "opened_at,sys_updated_on,resolved_at"]
)
def test_when_a_ticket_was_last_updated_is_no_stage(load, header):
    log = load(f"Ticket ID,{header} / 1,@ 08:00,@ 20:00,@ 09:00 / 2,@ 08:20,@ 08:30,")
    assert figures(log) == (2, 1, 60)


def test_a_ticket_with_two_ends_is_asked_about(load):
    text = "Ticket ID,Opened,Resolved,Closed / 1,@ 08:00,@ 09:00,@ 10:00"
    assert "--end" in refusal(load, text)
    assert figures(load(text, columns={"end": "Resolved"})) == (1, 1, 60)


def test_a_silent_ticket_that_was_never_resolved_stays_open(load):
    log = load("Ticket ID,Opened,Assigned,Resolved / 1,@ 01:00,@ 01:05, / 2,@ 20:00,@ 20:05,@ 20:10")
    assert (figures(log), kinds(log)) == ((2, 1, 10), [])


def test_three_milestones_that_may_hold_a_service_warn(load):
    assert kinds(load("id,Arrival,In chair,Gone / 1,@ 08:00,@ 08:10,@ 09:10")) == ["unclear"]
    assert kinds(load("id,Ordered,Shipped,Delivered / 1,@ 08:00,@ 08:10,@ 09:10")) == []


@pytest.mark.parametrize(
    "text",
    [
        "Patient,Arrived,Start,End / 1,08.50,08.55,09.15",
        "Patient,Date,Arrived,Start,End / 1,2026-03-16,08.50,08.55,09.15",
        "MRN,Arrival Time,Seen By Doctor,Discharge Time / 1,@ 08:00,@ 08:05,@ 08:25",
        "Call ID,Arrival,Wait,Duration / 1,@ 08:00,0:05:00,0:20:00",
        "Call ID,Arrival,Wait (mm:ss),Duration (hh:mm) / 1,@ 08:00,05:00,00:20",
        "JobID,Submit,Start,End / 1,0,5,25",
        "Patient,Check-in,Start,End / 1,0,5,25",
        "number,opened_at,work_start,resolved_at / 1,0,5,25",
        "case,task,queued,start,end / 1,a,Sun Mar 27 01:50:00 CET 2022,Sun Mar 27 01:55:00 CET 2022,"
        "Sun Mar 27 03:15:00 CEST 2022",
    ],
)
def test_more_ways_to_wait_five_and_be_served_for_twenty(load, text):
    log = load(text)
    assert (figures(log), list(waits(log).values()), kinds(log)) == ((1, 1, 25), [5], [])


def test_decimals_that_may_be_a_clock_are_asked_about(load):
    text = "case,task,start,end / 1,a,9.50,10.15"
    assert "--date-format %H.%M" in refusal(load, text)
    assert figures(load(text, date_format="%H.%M")) == (1, 1, 25)
    assert figures(load(text.replace("9.50", "9.5"), date_format="%H.%M")) == (1, 1, 25)
    assert figures(load(text, time_unit="h")) == (1, 1, 0.65)


def test_a_jobs_stated_wait_is_preferred_to_when_it_was_created(load):
    log = load(
        "pipeline_id,name,status,created_at,started_at,finished_at,queued_duration"
        " / 1,build,success,@ 08:00,@ 08:02,@ 08:31,120 / 1,test,success,@ 08:00,@ 08:32,@ 08:42,60"
    )
    assert (figures(log), waits(log)) == ((1, 1, 42), {"build": 2, "test": 1})


def test_starts_and_ends_are_found_under_any_heading(load):
    text = "case,activity,tag,ts / 1,a,{0},0 / 1,a,{1},30 / 1,b,{0},35 / 1,b,{1},40"
    assert waits(load(text.format("start", "end"))) == {"a": 0, "b": 5}
    assert '--lifecycle "tag"' in refusal(load, text.format("s", "f"))
    assert waits(load(text.format("s", "f"), columns={"lifecycle": "tag"})) == {"a": 0, "b": 5}


@pytest.mark.parametrize("choices", [{}, {"last": ["End"]}])
def test_a_case_has_ended_though_other_work_outlasts_its_end(load, choices):
    rows = "1,a,0,30 / 1,End,30,30 / 2,a,30,60 / 2,End,60,60 / 3,a,60,120 / 3,End,80,80"
    assert figures(load(f"case,task,start,end / {rows}", **choices)) == (3, 3, 40)


@pytest.mark.parametrize(
    ("heading", "served", "lost"),
    [("Outcome", "Answered", "Abandoned"), ("Abandoned", "0", "1"), ("Answered", "Y", "N")],
)
def test_an_abandoned_call_is_not_served(load, heading, served, lost):
    log = load(f"Call ID,Arrival,Wait,Talk Time,{heading} / 1,0,1,5,{served} / 2,1,3,0,{lost}")
    assert (figures(log), waits(log), kinds(log)) == ((2, 1, 6), {"service": 1}, [])


def test_an_abandoned_call_with_time_in_service_warns(load):
    assert "unclear" in kinds(load("Call ID,Start,End,Outcome / 1,0,5,Answered / 2,1,3,Abandoned"))


def test_pm4pys_working_columns_are_ignored(load):
    header = "case:concept:name,concept:name,start_timestamp,time:timestamp,@@duration"
    assert figures(load(f"{header} / 1,a,@ 08:00,@ 08:30,1800.0")) == (1, 1, 30)


def test_long_work_beside_one_date_runs_into_the_next_day(load):
    text = "case,task,date,start,end / 1,a,2026-03-16,01:00,{} / 2,a,2026-03-16,16:00,10:00"
    log = load(text.format("17:00"))
    assert (figures(log), kinds(log)[0]) == ((2, 2, 17 * 60), "unclear")
    assert "with their dates" in refusal(load, text.format("02:00"))


def test_a_clock_of_twelve_hours_passes_noon(load):
    log = load("Patient,Arrived,Start,End / 1,12:45,12:50,1:10 / 2,1:00,1:10,1:35")
    assert (figures(log), kinds(log)) == ((2, 2, 30), ["unclear"])


def test_an_id_on_its_first_row_only_is_filled_down(load):
    assert figures(load("case,task,start,end / 1,a,0,5 / ,b,6,10 / 2,a,5,10 / ,b,12,25")) == (2, 2, 15)


@pytest.mark.parametrize(
    "row", ["2,a,@ 08:00,@ 08:05,extra", '2,"a",@ 08:00,@ 08:05,extra', "2,a,soon,@ 08:05"]
)
def test_a_row_that_cannot_be_read_can_be_skipped(load, row):
    text = f"case,task,start,end / 1,a,@ 08:00,@ 08:30 / {row} / 3,a,@ 09:00,@ 09:30"
    assert "--skip-bad-rows" in refusal(load, text)
    log = load(text, skip_bad_rows=True)
    assert (figures(log), kinds(log)[0]) == ((2, 2, 30), "skipped_rows")


def test_an_export_keeps_whole_seconds(load):
    log = load("case,task,start,end / 1,a,@ 08:00:00,@ 10:18:20")
    assert "10:18:20.000000" in api.export(log, format="mining")


@pytest.mark.parametrize(
    ("rows", "choices"),
    [
        ("case,task,start,end / 1,a,@ 09:00,@ 09:45 / 2,a,@ 10:00,@ 11:00", {}),
        ("case,task,start,end / 1,a,09:00,09:45 / 2,a,10:00,11:00", {}),
        ("case,task,start,end / 1,a,23:00,23:45 / 2,a,00:00,01:00", {}),
        ("case,task,start,end / 1,a,0.375,0.40625 / 2,a,0.416666667,0.458333333", {"time_unit": "day"}),
    ],
)
def test_times_of_day_count_from_the_first_as_dates_do(load, rows, choices):
    log = load(rows, servers={"a": 1}, **choices)
    assert log.stats.stations["a"].utilisation == pytest.approx(105 / 120, abs=1e-4)
    clock = "23:00:00" if "23:00" in rows else "09:00:00"
    assert log.header["start"].endswith(clock)
    assert f"T{clock}" in api.export(log, format="mining")


def test_a_spreadsheets_fractions_of_a_day_are_not_taken_for_minutes(load):
    rows = "case,task,start,end / 1,a,0.375,0.40625 / 2,a,0.416666667,0.458333333"
    assert "may be a spreadsheet’s time of day; give --time-unit day" in refusal(load, rows)


@pytest.mark.parametrize(
    "days", [("Mon", "Mon", "Wed"), ("saturday", "", "Monday"), (4, 4, 6), ("Day 1", "Day 1", "Day 3")]
)
def test_a_column_of_undated_days_keeps_them_apart(load, days):
    times = ("9:00 am,9:30 am", "11:45 pm,12:15 am", "9:00 am,10:00 am")
    rows = " / ".join(
        f"{case},a,{day},{own}" for case, (day, own) in enumerate(zip(days, times, strict=True))
    )
    log = load(f"case,task,Day,start,end / {rows}")
    assert (figures(log), log.stats.end) == ((3, 3, 40), 2940)


def test_weekdays_that_come_round_again_need_dates(load):
    rows = "1,a,Mon,09:00,09:30 / 2,a,Fri,09:00,09:30 / 3,a,Mon,09:00,09:30"
    assert "may be of several weeks" in refusal(load, f"case,task,Day,start,end / {rows}")
    dated = rows.replace(",09:", ",@ 09:")
    assert figures(load(f"case,task,Day,start,end / {dated}")) == (3, 3, 30)


def spins(ends):
    rows = (
        f"{hour}-{tube},spin,{60 * hour},{60 * hour + 10},{60 * hour + end}"
        for hour in range(4)
        for tube, end in enumerate(ends)
    )
    return f"case,task,queued,start,end / {' / '.join(rows)}"


def test_a_batch_does_not_multiply_its_machines_utilisation(load):
    log = load(spins([20] * 5), servers={"spin": 1}, time_unit="min")
    assert log.stats.stations["spin"].utilisation is None
    [warning] = log.header["warnings"]
    assert "up to 5 cases" in warning["message"] and warning["message"].endswith("would be 20%")


@pytest.mark.parametrize(("servers", "expected"), [(1, ["unclear"]), (3, [])])
def test_more_cases_in_service_than_servers_is_warned_of(load, servers, expected):
    log = load(spins([20, 25, 30]), servers={"spin": servers}, time_unit="min")
    assert log.stats.stations["spin"].utilisation == pytest.approx(180 / 210 / servers)
    assert [warning["kind"] for warning in log.header.get("warnings", ())] == expected


def test_a_laboratorys_number_is_its_case_and_booking_in_is_no_plan(load):
    log = load("Lab No,Received,Booked in,Analysed,Authorised / B1,@ 07:00,@ 07:02,@ 07:20,@ 07:30")
    assert "Booked_in" in log.stats.stations and "B1" in api.export(log, format="mining")


NIGHT = (("A", "23:00", "23:20"), ("A", "23:50", "00:10"), ("A", "00:10", "00:20"), ("B", "00:15", "00:35"))


@pytest.mark.parametrize(
    ("days", "warns"),
    [("2233", False), ("2223", True), ("2222", True)],
    ids=["of each row", "of each case", "of the shift"],
)
@pytest.mark.parametrize("day", ["2026-03-0{}", "Day {}"])
def test_a_late_shift_runs_past_midnight_whatever_its_rows_are_dated_by(load, days, warns, day):
    before = "0,z,{},22:00,22:10 / 0,y,{},22:10,22:20".replace("{}", day.format(2))
    rows = [
        f"{case},step {step},{day.format(number)},{start},{end}"
        for step, (number, (case, start, end)) in enumerate(zip(days, NIGHT, strict=True))
    ]
    log = load(" / ".join(["case,task,Day,start,end", before, *rows]), last=["*"])
    assert (figures(log), log.stats.end) == ((3, 3, 40), 155)
    assert log.header["start"].endswith("22:00:00") and ("warnings" in log.header) == warns


@pytest.mark.parametrize(
    ("heading", "days", "choices"),
    [
        ("Date", ("Mon 02 Mar 2026", "", "Mon 09 Mar 2026"), {}),
        ("Date", ("20260302", "20260302", "20260309"), {}),
        ("Date", ("02-Mar-26", "02-Mar-26", "09-Mar-26"), {}),
        ("Week,Day", ("1,Weds", "1,Wed", "2,Wed"), {}),
        ("Week,Day", ("Week 9,3", "Week 9,3", "Week 10,3"), {}),
        ("Sheet,Date", ("1,2026-01-01", "1,2026-01-01", "8,2026-01-01"), {"columns": {"day": "Sheet"}}),
    ],
)
@pytest.mark.parametrize("form", [None, "%H%M"])
def test_days_as_a_clipboard_has_them(load, heading, days, choices, form):
    times = ("900,920", "950,1010", "900,920") if form else ("9:00,9:20", "9:50,10:10", "9:00,9:20")
    rows = [f"{case},a,{day},{own}" for case, (day, own) in enumerate(zip(days, times, strict=True))]
    log = load(" / ".join([f"case,task,{heading},start,end", *rows]), date_format=form, **choices)
    assert (figures(log), log.stats.end) == ((3, 3, 20), 7 * 1440 + 20)


@pytest.mark.parametrize(
    ("heading", "choices", "end", "warns"),
    [
        ("Due date", {}, 60, False),
        ("Date booked", {}, 60, False),
        ("Licence", {}, 1500, True),
        ("Licence", {"columns": {"day": "licence"}}, 1500, False),
        ("Updated", {"columns": {"day": "none"}}, 60, False),
    ],
)
def test_dates_that_may_be_of_something_else(load, heading, choices, end, warns):
    rows = "1,a,2026-03-02,09:00,09:20 / 2,a,2026-03-03,09:40,10:00"
    log = load(f"case,task,{heading},start,end / {rows}", **choices)
    assert (log.stats.end, "warnings" in log.header) == (end, warns)


def test_a_weekday_of_something_else_is_left_alone(load):
    assert load("case,task,Bin day,start,end / 1,a,Fri,09:00,09:20 / 2,a,Mon,09:40,10:00").stats.end == 60


def test_tickets_that_start_from_1_each_day_are_warned_of(load):
    rows = (
        f"{ticket},desk,2026-03-0{day} 09:{ticket}0,2026-03-0{day} 09:{ticket}5"
        for day in (2, 3)
        for ticket in (1, 2)
    )
    text = " / ".join(["ticket,task,start,end", *rows])
    assert "each `ticket` may be several cases" in load(text).header["warnings"][0]["message"]
    assert "warnings" not in load(text, columns={"case": "ticket"}).header


@pytest.mark.parametrize(
    "rows",
    [
        "1,bed,2,08:00,22:00 / 1,test,2,09:00,09:30 / 2,bed,2,23:00,01:00 / 3,bed,3,08:00,09:00",
        "1,a,2,22:00,22:30 / 2,a,3,01:00,01:30 / 3,a,3,22:00,22:30 / 4,b,3,01:10,01:20 / 5,b,3,23:00,23:10",
        "1,a,2,21:00,21:30 / 1,b,2,08:00,08:30 / 2,a,3,10:00,10:30 / 2,b,3,09:00,09:30 / 3,a,4,10:00,10:30"
        " / 4,a,5,10:00,10:30",
        "1,a,2,22:00,22:30 / 1,b,3,23:50,00:10 / 1,c,3,00:10,00:30 / 2,a,3,22:00,22:30 / 3,a,4,22:00,22:30",
    ],
    ids=["a long stay", "nights in order of staff", "steps in no order", "dated by its end"],
)
def test_days_in_a_column_give_what_whole_dates_do(load, rows):
    def whole(row):
        case, task, day, start, end = row.split(",")
        first = int(day) - (start == "23:50")
        return f"{case},{task},2026-03-0{first} {start},2026-03-0{first + (end < start)} {end}"

    apart = re.sub(r",(\d),(?=\d\d:)", r",2026-03-0\1,", rows)
    expected = load(" / ".join(["case,task,start,end", *map(whole, rows.split(" / "))]))
    assert load(f"case,task,date,start,end / {apart}").events == expected.events


def test_a_weekday_may_be_headed_as_its_time_is(load):
    text = (
        "case,task,Start day,Start time,End day,End time / 1,a,Mon,09:00,Mon,09:20 / 2,a,Wed,09:00,{},09:20"
    )
    assert load(text.format("Wed")).stats.end == 2900
    assert "`Start day` and `End day` are different weekdays" in refusal(load, text.format("Fri"))
