"""What tables mean: their columns, the layouts of other tools, and the ways in which times are written."""

import pytest

import simreel as api
from tests.helpers import kinds, waits


def table(text):
    return text.replace(" / ", "\n")


@pytest.mark.parametrize(
    "text",
    [
        "patient_id,activity,arrival_time,start_time,end_time / 1,a,0,5,25",
        "Case,Task,Queue entry,Started,Finished / 1,a,9:00,9:05,9:25",
        "case,task,created_at,started_at,duration (s) / 1,a,2026-01-30T09:00Z,2026-01-30T09:05Z,1200",
        "case,task,arrived,end,service time / 1,a,2026-01-30 09:00,2026-01-30 09:25,0:20:00",
        "case,task,arrival,waiting time,duration / 1,a,0,5,20",
        "case,task,start,wait,duration / 1,a,2026-01-30 09:05,5 min,0h 19m 60s",
        "call_id,date,call_started,call_answered,call_ended / 1,2026-01-30,11:55 PM,12:00 AM,12:20 AM",
        "case,task,queued,start,end / 1,a,0,\uff15,\uff12\uff15",
        "arrival,service_start,service_end / 0,5,25",
        "case,task,queued,planned_start,actual_start,planned_end,actual_end / 1,a,0,1,5,2,25",
        "case,task,queued,start,end / 1,a,0955,1000,1020",
        "case,task,queued,start,end / 1,a,23:50,23:55,00:15",
        "case,task,queued_ms,start_ms,end_ms / 1,a,0,5000,25000",
        "name,start_time,end_time,activity_time,resource,replication / c0,0,25,20,a,1 / c1,-1,NA,NA,a,1",
        "id,name,status,created_at,started_at,finished_at / 1,a,success,0,5,25 / 2,b,skipped,0,,",
        "run_id,job_name,conclusion,queued_at,started_at,completed_at / 1,a,success,0,5,25",
        "entity_id,event_type,event,time,x_start,x_end / 1,queue,in_line,0,, / 1,resource_use,a,5,1,"
        " / 1,resource_use_end,a_ends,25,,2",
    ],
)
def test_ways_to_say_that_a_case_waited_five_and_was_served_for_twenty(read, text):
    log = read(table(text))
    assert (log.stats.completed, log.stats.time_in_system, list(waits(log).values())) == (1, 25, [5])
    assert log.problems == []


@pytest.mark.parametrize(
    ("text", "option", "cure"),
    [
        ("case,task,start,end / 1,a,950.0,1015.0", "--date-format %H%M", {"date_format": "%H%M"}),
        ("case,task,start,end / 1,a,0,25 / NaN,a,1,2", "--skip-bad-rows", {"skip_bad_rows": True}),
        ("case,task,start,end / 1,a,950,1015", "--date-format %H%M", {"date_format": "%H%M"}),
        ("case,task,start,duration / 1,a,2026-01-30,25", "--duration-unit", {"duration_unit": "min"}),
        ("case,task,start,duration / 1,a,2026-01-30,25:00", "--duration-unit min", {"duration_unit": "min"}),
        ("case,task,time,duration / 1,a,30,25", '--start "time" or --end', {"columns": {"end": "time"}}),
        (
            "order_id,job_id,task,start,end / 1,1,a,0,5 / 1,2,b,5,25",
            "--case",
            {"columns": {"case": "order_id"}},
        ),
        (
            "case,task,time / 1,a,30#01#26 9h00 / 1,b,30#01#26 9h25",
            "--date-format",
            {"date_format": "%d#%m#%y %Hh%M"},
        ),
        ("case,task,start,end / 1,a,0,25 / 2,a,9,3", "--skip-bad-rows", {"skip_bad_rows": True}),
        ("case,task,time / 1,a,23:00 / 1,b,2:00 / 2,a,8:00 / 2,b,14:00 / 2,c,19:00", "give dates", None),
    ],
)
def test_what_can_be_read_two_ways_names_its_option(read, text, option, cure):
    text = table(text)
    with pytest.raises(api.InputError) as failure:
        read(text)
    assert option in failure.value.problems[0].hint
    assert cure is None or read(text, **cure).stats.time_in_system == 25


def test_a_time_beside_a_duration_is_whichever_keeps_activities_apart(read):
    as_starts = read(table("case,task,time,duration / 1,a,0,2 / 1,b,3,20"))
    as_ends = read(table("case,task,time,duration / 1,a,20,20 / 1,b,23,2"))
    assert waits(as_starts) == waits(as_ends) == {"a": 0, "b": 1}


def test_an_arrival_in_every_row_of_a_case_is_that_of_the_case(read):
    assert waits(read(table("case,task,arrival,start,end / 1,a,0,10,20 / 1,b,0,35,60"))) == {"a": 10, "b": 15}


def test_one_who_was_queued_and_never_started_has_given_up(read):
    stats = read(table("call,arrival,answered,end / 1,0,2,9 / 2,1,,4")).stats
    assert (stats.completed, stats.lost, stats.stations["service"].mean_wait) == (1, 1, 2)


def test_the_case_is_the_work_and_not_the_person(read):
    log = read(table("Customer ID,Ticket ID,paid,Activity,Start,End / C1,T1,y,a,0,10 / C1,T2,n,a,90,99"))
    assert log.header["model"]["items"] == ["T1", "T2"]


def test_a_row_for_each_case_with_the_times_of_its_stages(read):
    log = read(
        table("patient,arrival,triage_start,triage_end,doctor_start,doctor_end / 1,0,2,5,9,20 / 2,1,5,8,,")
    )
    assert (waits(log), log.stats.arrived) == ({"triage": 3, "doctor": 4}, 2)
    moments = read(table("order,Placed,Packed,Shipped / 1,9:00,9:10,9:30"))
    assert waits(moments) == {"Placed": 0, "Packed": 10, "Shipped": 20}


def test_jira_has_its_days_first_and_its_unresolved_issues_stay(read):
    text = """Summary,Issue key,Created,Updated,Resolved
    One,D-1,01/Jul/25 3:00 PM,05/Jul/25 9:00 AM,02/Jul/25 9:00 AM
    Two,D-2,01/Jul/25 4:00 PM,01/Jul/25 4:00 PM,"""
    stats = read(text).stats
    assert (stats.completed, stats.in_system, stats.time_in_system) == (1, 1, 18 * 60)


@pytest.mark.parametrize(
    "text",
    [
        "case,task,date / 1,submit,2025-3-3 / 1,review,2025-3-3 / 1,approve,2025-3-3 / 1,pay,2025-3-4",
        "case,task,date / 1,pay,2025-3-4 / 1,approve,2025-3-3 / 1,review,2025-3-3 / 1,submit,2025-3-3",
        "_CASE_KEY;ACTIVITY_EN;EVENTTIME;_SORTING / 1;approve;1;10 / 1;submit;1;5 / 1;review;1;7 / 1;pay;2;1",
        "patient,task,time,order / 1,review,1,2 / 1,submit,1,1 / 1,approve,1,3 / 1,pay,2,4",
    ],
    ids=["the file's", "newest first", "Celonis", "a column"],
)
def test_ties_keep_their_order(read, text):
    assert list(waits(read(table(text)))) == ["submit", "review", "approve", "pay"]


@pytest.mark.parametrize(
    "stand_in",
    ["9999-12-31 00:00", "1900-01-01 00:00", "1970-01-01 00:00", "0000-00-00 00:00", "31 Dec 9999", "NULL"],
)
def test_a_stand_in_for_a_missing_end_leaves_its_case_unfinished(read, stand_in):
    stats = read(
        table(
            f"case,task,start,end / 1,a,2026-01-30 09:00,2026-01-30 09:10 / 2,a,2026-01-30 09:10,{stand_in}"
        )
    ).stats
    assert (stats.completed, stats.in_system, stats.horizon) == (1, 1, 10)


@pytest.mark.parametrize("stand_in", ["-1", "999999"])
def test_so_does_one_among_numbers(read, stand_in):
    stats = read(table(f"case,task,start,end / 1,a,0,10 / 2,a,10,{stand_in}")).stats
    assert (stats.completed, stats.in_system, stats.horizon) == (1, 1, 10)


def test_a_night_rolls_over_for_every_case(read):
    log = read(table("case,task,time / 1,a,23:40 / 1,b,00:20 / 2,a,00:10 / 2,b,00:50"))
    assert (log.stats.time_in_system, log.stats.horizon) == (40, 70)


def test_a_case_ends_by_its_own_date_or_by_long_silence(read):
    text = "case:concept:name,concept:name,time:timestamp,case:enddate / 1,a,0,90 / 1,b,10,90 / 2,b,5,"
    stats = read(table(text)).stats
    assert (stats.completed, stats.in_system, stats.time_in_system) == (1, 1, 90)
    rows = [
        f"{case},a,{at},{at + 5} / {case},b,{at + 5},{at + 10}" for case, at in enumerate((100, 200, 300))
    ]
    stats = read(table(" / ".join(["case,task,start,end", "old,a,0,5", *rows, "new,a,300,305"]))).stats
    assert (stats.completed, stats.in_system) == (4, 1)


def test_the_lifecycle_has_suspended_work_and_skips(read):
    text = table(
        "case,task,transition,time / 1,a,schedule,0 / 1,a,start,2 / 1,a,suspend,5 / 1,a,resume,15"
        " / 1,a,complete,20 / 1,b,schedule,20 / 1,b,manualskip,21"
        " / 2,a,start,0 / 2,a,suspend,1 / 2,a,ate_abort,3"
    )
    log = read(text)
    work = log.stats.stations["a"]
    assert (log.stats.completed, log.stats.lost, log.stats.time_in_system) == (1, 1, 21) and "b" not in waits(
        log
    )
    assert (work.started, work.mean_wait, work.preempted, work.interrupted) == (2, 1, 2, 1)
    assert work.mean_in_service == pytest.approx(9 / 21)
    for form in ("events", "mining", "lifecycle"):
        assert read(api.export(log, format=form)).stats.stations == log.stats.stations
    assert read(api.export(log, format="vidigi")).stats.arrived == 2


def test_staff_are_kept_and_are_servers_only_where_they_work_nowhere_else(read):
    text = table(
        "case,task,start,end,resource / 1,a,0,4,Ann / 2,a,2,6,Bo / 1,b,6,8,Cy / 2,b,8,10,Cy / 2,c,10,10,CY"
    )
    log = read(text)
    assert log.header["model"]["staff"] == ["Ann", "Bo", "Cy"]
    assert [event["unit"] for event in log.events if "unit" in event] == [1, 2, 3, 3, 3]
    assert [station.utilisation for station in log.stats.stations.values()] == [0.4, None, None]
    for form in ("events", "mining"):
        assert read(api.export(log, format=form)).header["model"]["staff"] == ["Ann", "Bo", "Cy"]
    assert b"Ann" not in read(text, number_cases=True).text


def test_a_vidigi_queue_is_for_the_service_that_ends_it(read):
    def events(steps):
        return read(table("entity_id,event_type,event,time / 1," + steps.replace(" / ", " / 1,")))

    at_once = events(
        "queue,charger_wait,0 / resource_use,pay,0 / resource_use_end,pay,5 / resource_use,charging,5"
    )
    assert waits(at_once) == {"pay": 0, "charging": 0}
    nested = events("queue,ward_wait,0 / resource_use,bed,2 / queue,nursing_wait,2 / resource_use,nurse,9")
    assert waits(nested) == {"bed": 2, "nurse": 7}
    only_queues = events("queue,waiting_list,0 / queue,seen,20 / arrival_departure,depart,21")
    assert waits(only_queues) == {"waiting_list": 20, "seen": 0}


def test_labels_that_look_the_same_are_the_same(read):
    spellings = ["Café in", "Café in", "Cafe\u0301\u00a0in", "CAFÉ  IN", "Café\u200b in", "Café in."]
    rows = [f"{case},{spelling},0,1" for case, spelling in enumerate(spellings)]
    assert list(waits(read("\n".join(["case,task,start,end", *rows]), last=["café in"]))) == ["Café in"]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("case,task,time / 1,a,7 / 1,b,7", "frozen_clock"),
        ("case,task,time / 1,a,7 / 1,b,7 / 2,a,9 / 2,b,9", "frozen_clock"),
        ("case,task,start,end / 1,a,0,1 / 2,a,1,2", "no_waits"),
        ("case,task,queued,start,end / 1,a,0,1,2 / 2,a,1,, / 3,a,1,,", "unfinished"),
        ("case,task,called,start,end / 1,a,8:00,9:00,9:10", "unused_times"),
        ("case,task,start,end / 1,a,0,1 / 1,a,,2", "missing_times"),
        ("case,task,queued,start,end / x,a,0,1,2 / X,a,1,2,3", "similar_ids"),
    ],
)
def test_a_suspect_result_warns_and_its_saved_log_does_too(read, tmp_path, text, kind):
    log = read(table(text))
    log.save(tmp_path / "log.json")
    assert kinds(log) == kinds(api.read_log(tmp_path / "log.json")) == [kind]
