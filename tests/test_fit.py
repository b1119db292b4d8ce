"""Fitting a model to a log whose true process is known."""

import csv
import io
import random
from datetime import datetime, timedelta

import polars as pl
import pytest

import simreel
from bench.fitting import table_of
from simreel.fitting import distributions
from simreel.fitting.history import Case, Visit
from simreel.fitting.queue_rules import find_queue_limit
from simreel.model.expressions import evaluate
from simreel.model.header_form import tree_of
from tests.helpers import model_from, toml, write_files
from tests.language.random_models import random_case
from tools.permit_office import Office

WEEK = 7 * 1440


def process(*stations, every=10, horizon=30_000, source=None, **keys):
    """A line of stations, each of which is a name with its keys."""
    names = [name for name, _ in stations]
    data = {
        "horizon": horizon,
        "source": [{"name": "door", "next": names[0]} | (source or {"every": {"exponential": every}})],
        "station": [
            {"name": name, "next": following} | own
            for (name, own), following in zip(stations, [*names[1:], "out"], strict=True)
        ],
        "exit": [{"name": "out"}, {"name": "gone"}],
    }
    return model_from(toml(data | keys))


def desk(servers, mean, **keys):
    return {"servers": servers, "service": {"gamma": [mean, mean / 2]}} | keys


def table(model, *without, hidden=()):
    """What an analyst would have of a run: only the first step of a case has the time that it was queued."""
    rows = table_of([simreel.run(model, seed=3)]).filter(~pl.col("activity").is_in(hidden))
    first_only = pl.when(pl.col("case").is_first_distinct() | pl.col("start").is_null()).then("queued")
    return rows.with_columns(first_only).drop(without)


def place(fitted, name):
    kinds = ("source", "station", "resource")
    [found] = (each for kind in kinds for each in fitted.model.form.get(kind, ()) if each["name"] == name)
    return found


def mean_time(fitted, name):
    [(kind, args)] = place(fitted, name)["service"].items()
    assert kind in ("fixed", "exponential", "gamma", "lognormal", "normal", "empirical")
    return sum(args) / len(args) if kind == "empirical" else args[0] if isinstance(args, list) else args


def shifts(fitted, name):
    pool = place(fitted, name)
    written = (pool.get("units") or pool["servers"])["shifts"]
    return [[start, evaluate(tree_of(units), fitted.model.params)] for start, units in written]


def stay(model, **params):
    return simreel.study(model, params=params, replications=30).metrics["time_in_system"].mean


def kinds(fitted):
    return [problem.kind for problem in fitted.problems]


def weekdays(*changes):
    """Shifts that are the same from Monday to Friday."""
    return [[0, 0], *([day * 1440 + time, units] for day in range(5) for time, units in changes)]


OFFICE_HOURS = {"rates": {"step": 60, "arrivals": ([0] * 9 + [3] * 8 + [0] * 7) * 5 + [0] * 48}}


@pytest.fixture(scope="module")
def office_table():
    return pl.read_csv(io.StringIO(Office(seed=1, weeks=20).table()))


@pytest.fixture(scope="module")
def office(office_table):
    return simreel.fit(office_table)


def test_an_untidy_office_gives_back_its_pools_hours_and_routes(office):
    assert office.pools == {"clerk": 2, "engineer": 2, "inspector": 3, "officer": 2}
    assert office.is_trusted and office.validation.is_held_out
    for name in ("clerk", "Site_visit"):
        assert shifts(office, name) == weekdays((540, 2 + (name != "clerk")), (1020, 0))
    onward, back = place(office, "Check_papers")["next"]
    assert sorted(onward["fork"]) == ["Site_visit", "Structural_review"]
    assert (back["to"], onward["p"]) == ("Ask_for_more", pytest.approx(0.75, abs=0.04))
    assert place(office, "Decide")["join"] == "all"
    rates = place(office, "arrivals")["rates"]["arrivals"]
    assert rates[9:17] == pytest.approx([1.6, 1.6, 1.3, 0.8, 1, 1, 0.7, 0.4], abs=0.3)
    assert sum(rates) == pytest.approx(5 * sum(rates[9:17]))


def test_days_that_are_only_numbered_give_the_same_model_as_dates():
    opening = {"shifts": [[0, 0], [540, 2], [1080, 0]], "cycle": 1440}
    mornings = {"rates": {"step": 60, "arrivals": [0] * 9 + [6] * 6 + [0] * 9}}
    log = simreel.run(process(("desk", desk(opening, 15)), source=mornings, horizon=20 * 1440), seed=3)
    rows = pl.read_csv(io.StringIO(simreel.export(log, format="mining")))
    start, end = (pl.col(name).str.slice(0, 19) for name in ("start_timestamp", "time:timestamp"))
    dated = rows.select(case="case:concept:name", activity="concept:name", start=start, end=end)
    day = pl.col("start").str.slice(8, 2).cast(pl.Int64)
    numbered = dated.with_columns(pl.col("start", "end").str.slice(11), day=day)
    by_date, by_number = (simreel.fit(table, servers={"desk": 2}) for table in (dated, numbered))
    assert by_number.model.form == by_date.model.form
    rates = place(by_number, "arrivals")["rates"]
    assert [rate > 0 for rate in rates["arrivals"]].index(True) * rates["step"] == 540
    assert by_number.model.presentation.start == (0, False, "")


def test_a_weekend_in_a_short_log_is_no_sign_of_bursts():
    hours = [0] * 9 + [12] * 8 + [0] * 7
    from_wednesday = {"rates": {"step": 60, "arrivals": hours * 3 + [0] * 48 + hours * 2}}
    log = simreel.run(process(("desk", desk(4, 10)), source=from_wednesday, horizon=WEEK), seed=3)
    rows = pl.read_csv(io.StringIO(simreel.export(log, format="mining")))
    rows = rows.select("case:concept:name", "concept:name", "start_timestamp", "time:timestamp")
    assert "spread" not in place(simreel.fit(rows), "arrivals")["rates"]


def test_a_night_is_no_service_and_a_queue_is_no_delay(office):
    assert mean_time(office, "Site_visit") == pytest.approx(145, rel=0.04)
    delays = [each["name"] for each in office.model.form["station"] if each["name"].startswith("before")]
    assert delays == ["before_check_papers"]
    assert place(office, "Ask_for_more")["next"][0]["to"] == "before_check_papers"
    assert place(office, "Received")["next"][0]["to"] == "Check_papers"
    assert mean_time(office, "before_check_papers") == pytest.approx(3 * 1440, rel=0.1)


def test_it_says_what_one_more_person_would_do(office):
    def true_stay(**staff):
        team = {"Clerk": 2, "Inspector": 3, "Engineer": 2, "Officer": 2} | staff
        stays = [time for seed in range(10, 16) for time in Office(seed, 20, team).stays]
        return sum(stays) / len(stays)

    assert stay(office.model) == pytest.approx(true_stay(), rel=0.1)
    assert stay(office.model, inspector=4) == pytest.approx(true_stay(Inspector=4), rel=0.1)
    assert stay(office.model, inspector=4) < 0.93 * stay(office.model, engineer=3)


def test_demand_is_a_parameter(office):
    for model in (office.model, simreel.fit(table(process(("desk", desk(3, 9))))).model):
        usual, more = (
            simreel.study(model, params={"demand": demand}, replications=20) for demand in (1, 1.2)
        )
        assert more.metrics["arrived"].mean / usual.metrics["arrived"].mean == pytest.approx(1.2, rel=0.02)


def test_a_change_of_the_clocks_does_not_blur_the_working_day(office_table, office):
    def in_utc(text):
        moment = datetime.fromisoformat(text)
        return str(moment - timedelta(hours=moment > datetime(2026, 3, 29)))

    moved = office_table.with_columns(pl.col("Start", "End").map_elements(in_utc, pl.String))
    fitted = simreel.fit(moved)
    assert shifts(fitted, "clerk") == shifts(office, "clerk")
    assert "2026-03-29" in fitted.text and "clocks" not in office.text


def test_cases_that_the_ends_of_the_file_cut_short_bias_nothing(office_table):
    window = office_table.filter(pl.col("Start") >= "2026-01-21 12", pl.col("End") < "2026-05-13 12")
    fitted = simreel.fit(window, hold_out=0)
    assert "under way when the log began" in fitted.text
    assert [route["to"] for route in place(fitted, "arrivals")["next"]] == ["Received"]
    assert [route["to"] for route in place(fitted, "Ask_for_more")["next"]] == ["before_check_papers"]
    received = window.filter(pl.col("Activity") == "Received").height
    assert sum(place(fitted, "arrivals")["rates"]["arrivals"]) == pytest.approx(received / 16, rel=0.02)


def test_a_file_of_closed_cases_does_not_shorten_a_long_delay():
    wait = {"servers": "unlimited", "service": {"exponential": 3000}}
    rows = table(process(("first", desk(2, 5)), ("away", wait), ("last", desk(2, 5))), hidden=["away"])
    closed = rows.filter(((pl.col("activity") == "last") & pl.col("end").is_not_null()).any().over("case"))
    fitted = simreel.fit(closed, hold_out=0)
    assert mean_time(fitted, "before_last") == pytest.approx(3000, rel=0.06)
    assert evaluate(tree_of(place(fitted, "arrivals")["every"]["exponential"]), {"demand": 1}) < 10.6


def test_a_delay_before_a_busy_queue_is_told_from_the_queue():
    wait = {"servers": "unlimited", "service": {"gamma": [30, 15]}}
    true = process(("first", desk(2, 5)), ("away", wait), ("last", desk(2, 17)), horizon=60_000)
    fitted = simreel.fit(table(true, hidden=["away"]))
    assert fitted.validation.ok
    assert mean_time(fitted, "before_last") == pytest.approx(30, rel=0.1)
    assert stay(fitted.model, last_staff=4) == pytest.approx(5 + 30 + 17 + 1, rel=0.06)


def test_without_staff_the_servers_are_inferred_from_overlaps_and_it_says_so():
    free = {"servers": "unlimited", "service": {"uniform": [20, 40]}}
    fitted = simreel.fit(
        table(process(("one", desk(3, 22)), ("walk", free), ("two", desk(1, 7))), "resource")
    )
    assert fitted.pools == {"one_servers": 3, "two_servers": 1}
    assert place(fitted, "walk")["servers"] == "unlimited"
    assert any(
        "inferred from overlaps: 3 at `one` and 1 at `two`" in each.message for each in fitted.problems
    )


def test_stated_servers_win():
    rows = table(process(("one", desk(3, 22))), "resource")
    assert simreel.fit(rows, servers={"one": 5}).pools == {"one_servers": 5}


def test_staff_who_share_stations_are_one_pool_and_all_rounders_serve_last():
    def needing(*pools):
        return {"needs": {"any": list(pools)}, "service": {"exponential": 12}}

    pools = [{"name": name, "units": units} for name, units in {"nurse": 3, "doctor": 1, "helper": 1}.items()]
    true = process(
        ("admit", needing("nurse")),
        ("treat", needing("doctor", "helper")),
        ("dress", needing("nurse", "helper")),
        resource=pools,
    )
    fitted = simreel.fit(table(true))
    assert fitted.pools == {"nurse": 3, "doctor": 1, "helper": 1}
    assert stay(fitted.model) == pytest.approx(stay(true), rel=0.1)


@pytest.mark.parametrize("without", [(), ("resource",)])
def test_shifts_and_a_lunch_break_are_found(without):
    roster = weekdays((540, 3), (720, 0), (780, 2), (1080, 0))
    true = process(
        ("desk", desk({"shifts": roster, "cycle": WEEK}, 42, off_shift="pause")),
        source=OFFICE_HOURS,
        horizon=25 * WEEK,
    )
    fitted = simreel.fit(table(true, *without))
    assert shifts(fitted, "desk") == roster
    assert mean_time(fitted, "desk") == pytest.approx(42, rel=0.03)
    assert fitted.validation.ok


def test_someone_who_works_only_some_days_is_found():
    roster = [
        [start, units + (units > 0 and start < 2 * 1440)] for start, units in weekdays((540, 2), (1020, 0))
    ]
    servers = {"shifts": roster, "cycle": WEEK}
    true = process(("desk", desk(servers, 36, off_shift="pause")), source=OFFICE_HOURS, horizon=25 * WEEK)
    assert shifts(simreel.fit(table(true)), "desk") == roster


def test_staff_who_stay_until_the_work_is_done_have_no_closing_time():
    true = process(("desk", desk(2, 30)), source=OFFICE_HOURS, horizon=20 * WEEK)
    fitted = simreel.fit(table(true))
    assert place(fitted, "desk")["servers"] == "desk_staff"
    assert stay(fitted.model) == pytest.approx(stay(true), rel=0.1)


@pytest.mark.parametrize("spread", [0, 0.5, 2])
def test_even_and_bursty_arrivals_are_found(spread):
    source = {"rates": OFFICE_HOURS["rates"] | {"spread": spread}}
    fitted = simreel.fit(table(process(("desk", desk(2, 30)), source=source, horizon=20 * WEEK)))
    assert place(fitted, "arrivals")["rates"]["spread"] == pytest.approx(spread, rel=0.15, abs=0.02)


@pytest.mark.parametrize("patience", [{"fixed": 12}, {"exponential": 20}, {"uniform": [5, 25]}])
def test_patience_allows_for_those_who_were_served_first(patience):
    true = process(("desk", desk(2, 20, patience=patience, on_timeout="gone")))
    fitted = simreel.fit(table(true))
    lost = [simreel.study(model, replications=30).metrics for model in (true, fitted.model)]
    assert lost[1]["lost"].mean == pytest.approx(lost[0]["lost"].mean, rel=0.12)
    assert lost[1]["stations.desk.wait"].mean == pytest.approx(lost[0]["stations.desk.wait"].mean, rel=0.1)


def test_a_queue_limit_a_batch_and_the_shortest_line_are_found():
    oven = {"servers": 1, "service": {"fixed": 40}, "batch": {"size": 6, "max_wait": 45}}
    true = process(
        ("gate", desk(1, 9, queue_limit=3, when_full="gone")),
        ("oven", oven | {"next": {"shortest": ["left", "right"]}}),
        ("left", desk(1, 14, next="out")),
        ("right", desk(1, 14)),
    )
    fitted = simreel.fit(simreel.run(true))
    assert (place(fitted, "gate")["queue_limit"], place(fitted, "gate")["when_full"]) == (3, "gone")
    assert place(fitted, "oven")["batch"] == {"size": 6, "max_wait": 45}
    assert place(fitted, "oven")["next"][0]["shortest"] == ["left", "right"]
    assert fitted.is_trusted


def test_a_fork_inside_a_branch_keeps_its_own_join():
    def work(mean, onward, **keys):
        return {"servers": "unlimited", "service": {"gamma": [mean, mean / 3]}, "next": onward} | keys

    true = process(
        ("plan", work(5, {"fork": ["design", "buy"]})),
        ("design", work(10, {"fork": ["frame", "wire"]})),
        ("frame", work(20, "test")),
        ("wire", work(20, "test")),
        ("test", work(10, "ship", join="all")),
        ("buy", work(45, "ship")),
        ("ship", desk(1, 6, join="all")),
    )
    fitted = simreel.fit(table(true))
    assert sorted(place(fitted, "design")["next"][0]["fork"]) == ["frame", "wire"]
    assert stay(fitted.model) == pytest.approx(stay(true), rel=0.03)


WARD = """
import random, simpy

def patient():
    with beds.request() as bed:
        yield bed
        yield env.timeout(random.uniform(5, 15))
        with doctors.request() as doctor:
            yield doctor
            yield env.timeout(random.expovariate(1 / 14))
        yield env.timeout(5)

def door():
    while True:
        yield env.timeout(random.expovariate(1 / 10))
        env.process(patient())

env = simpy.Environment()
beds, doctors = simpy.Resource(env, 5), simpy.Resource(env, DOCTORS)
env.process(door())
env.run(until=60_000)
"""


def test_a_script_whose_patients_keep_a_bed(tmp_path):
    write_files(tmp_path, {f"ward{count}.py": WARD.replace("DOCTORS", str(count)) for count in (2, 3)})
    fitted = simreel.fit(tmp_path / "ward2.py", seed=1)
    assert fitted.pools == {"beds_servers": 5, "doctors_servers": 2}
    assert "seize" in place(fitted, "beds") and fitted.is_trusted
    with_three = simreel.trace(tmp_path / "ward3.py", seed=1).stats.time_in_system
    assert stay(fitted.model, doctors_servers=3) == pytest.approx(with_three, rel=0.06)


@pytest.mark.parametrize(
    ("kind", "draw"),
    [
        ("exponential", lambda rng: rng.expovariate(0.1)),
        ("lognormal", lambda rng: rng.lognormvariate(1, 0.7)),
        ("uniform", lambda rng: rng.uniform(3, 9)),
        ("fixed", lambda rng: 7),
        ("empirical", lambda rng: rng.gauss(rng.choice([5, 50]), 1)),
    ],
)
def test_a_distribution_is_chosen_by_its_fit(kind, draw):
    rng = random.Random(1)
    chosen = distributions.choose([draw(rng) for _ in range(2000)], "times")
    assert chosen.kind == kind and chosen.evidence.startswith("2,000 times")


def test_times_in_whole_minutes_still_find_their_curve():
    rng = random.Random(1)
    assert (
        distributions.choose([round(rng.expovariate(0.2)) for _ in range(2000)], "times", 1).kind
        == "exponential"
    )


def test_without_scipy_the_quantiles_keep_the_mean_and_most_of_the_spread(monkeypatch):
    monkeypatch.setattr(distributions, "has_scipy", lambda: False)
    rng = random.Random(1)
    times = pl.Series([rng.lognormvariate(1, 0.8) for _ in range(1013)])
    kind, values, evidence = distributions.choose(times.to_list(), "times")
    assert kind == "empirical" and "scipy is not installed" in evidence
    assert pl.Series(values).mean() == pytest.approx(times.mean())
    assert pl.Series(values).std() == pytest.approx(times.std(), rel=0.1)


def test_too_little_data_gives_no_model():
    with pytest.raises(simreel.InputError) as refusal:
        simreel.fit(table(process(("desk", desk(2, 9)), horizon=300)))
    assert refusal.value.problems[0].kind == "too_little_data"


def test_a_small_sample_gives_a_model_that_says_not_to_rely_on_it():
    fitted = simreel.fit(table(process(("desk", desk(2, 9)), horizon=1200)))
    assert "unreliable" in kinds(fitted) and not fitted.is_trusted
    assert "DO NOT RELY" in fitted.text.splitlines()[1]
    assert "unreliable" in [each.kind for each in simreel.study(fitted.model, replications=2).problems]


def test_a_backlog_that_is_all_there_at_the_start_gives_no_model():
    with pytest.raises(simreel.InputError, match="arrive at the same moment"):
        simreel.fit(simreel.run(process(("desk", desk(2, 9)), source={"initial": 300})))


def test_a_log_with_one_time_in_a_row_cannot_speak_of_staff():
    rows = table(process(("one", desk(2, 15)), ("two", desk(2, 15))))
    fitted = simreel.fit(rows.select("case", "activity", "resource", time="end").drop_nulls())
    assert not fitted.pools and not fitted.is_trusted
    assert "does not say how long any work took" in fitted.text


def test_a_race_that_no_fit_can_express_fails_its_own_test():
    def work(onward, **keys):
        return {"servers": 50, "service": {"exponential": 30}, "next": onward} | keys

    true = process(
        ("ask", work({"fork": ["near", "far"]})),
        ("near", work("reply")),
        ("far", work("reply")),
        ("reply", work("out", join="first")),
    )
    assert "disagrees" in kinds(simreel.fit(simreel.run(true)))


def test_any_labels_give_a_model_that_loads_and_names_no_person():
    labels = {"one": 'Приём "Б"\n# x', "two": "in", "three": "demand"}
    rows = table(process(*((name, desk(2, 12)) for name in labels), horizon=5000))
    people = pl.col("resource").replace(
        {"one 1": "Ann Lee", "one 2": "Bo Chan", "two 1": "min 1", "two 2": "min 2"}
    )
    text = io.StringIO()
    csv.writer(text).writerows(rows.with_columns(pl.col("activity").replace(labels), people).iter_rows())
    fitted = simreel.fit(pl.read_csv(text.getvalue().encode(), has_header=False, new_columns=rows.columns))
    assert {"In", "Demand"} < set(fitted.model.labels.values()) and len(fitted.pools) == 3
    assert any(label.startswith('Приём "Б"') for label in fitted.model.labels.values())
    assert "Ann" not in fitted.text


@pytest.mark.parametrize("number", [1, 2, 5, 8, 10, 13, 14, 21, 108, 139, 222, 243])
def test_the_log_of_any_model_gives_a_model_that_runs(number):
    data = random_case(number).data | {"horizon": 600}
    try:
        fitted = simreel.fit(simreel.run(model_from(toml(data))))
    except simreel.InputError as refusal:
        assert refusal.problems[0].kind == "too_little_data"
    else:
        assert simreel.run(fitted.model).stats.arrived > 0


def test_a_quiet_last_hour_is_not_mistaken_for_closing_time():
    roster = weekdays((540, 4), (1020, 0))
    rates = {"step": 60, "arrivals": ([0] * 9 + [10] * 7 + [0] * 8) * 5 + [0] * 48}
    servers = {"shifts": roster, "cycle": WEEK}
    true = process(("desk", desk(servers, 22, off_shift="pause")), source={"rates": rates}, horizon=12 * WEEK)
    fitted = simreel.fit(table(true))
    assert shifts(fitted, "desk") == roster
    assert mean_time(fitted, "desk") == pytest.approx(22, rel=0.03)


def served(servers, minutes, gap=4, after=0, choose=None, cases=4000):
    """One step, whose servers take `after` minutes between cases. `choose` picks one for a case."""
    rng, arrival, free_at, rows = random.Random(2), 0, [0] * servers, []
    for case in range(cases):
        arrival += rng.expovariate(1 / gap)
        server = choose(case) if choose else free_at.index(min(free_at))
        start = max(arrival, free_at[server])
        end = start + rng.gammavariate(4, minutes / 4)
        free_at[server] = end + rng.gammavariate(9, after / 9) if after else end
        rows.append((case, "serve", arrival, start, end, f"Agent {server}"))
    return pl.DataFrame(rows, ["case", "activity", "queued", "start", "end", "resource"], orient="row")


def test_notes_that_staff_write_after_a_case_take_their_time_and_not_the_cases():
    fitted = simreel.fit(served(4, 10, after=3))
    assert mean_time(fitted, "changeover_serve") == pytest.approx(3, rel=0.05)
    for agents in (4, 5):
        true = (
            served(agents, 10, after=3, cases=30_000).select(pl.col("end") - pl.col("queued")).mean().item()
        )
        assert stay(fitted.model, agent=agents) == pytest.approx(true, rel=0.1)


def test_those_who_finish_a_case_after_their_shift_are_not_on_the_rota():
    rows = served(12, 30, gap=9)
    crew = (pl.col("start") // 480 % 3).cast(pl.Int8)
    # Each shift has four people of its own, who start at once although those before them are still at work.
    rng, free_at, made = random.Random(1), {}, []
    for case, queued in rows.select("case", "queued").iter_rows():
        start = queued
        while (free := min((max(start, free_at.get((start // 480, n), 0)), n) for n in range(4)))[
            0
        ] // 480 > start // 480:
            start = (start // 480 + 1) * 480
        free_at[start // 480, free[1]] = end = free[0] + rng.gammavariate(4, 7.5)
        made.append((case, "serve", queued, free[0], end, free[1]))
    rows = pl.DataFrame(made, rows.columns, orient="row").with_columns(
        resource=pl.format("Nurse {}", 4 * crew + pl.col("resource"))
    )
    assert simreel.fit(rows).pools == {"nurse": 4}


def test_holidays_are_absences():
    rows = served(4, 10, gap=5, cases=12_000)
    number, day = pl.col("resource").str.tail(1).cast(int), (pl.col("start") // 1440).cast(int)
    fitted = simreel.fit(rows.filter((day + 3 * number) % 10 > 0), hold_out=0)
    failures = place(fitted, "serve")["failures"]
    assert failures["down"]["fixed"] == pytest.approx(1440, rel=0.05)
    assert failures["up"]["exponential"] == pytest.approx(9 * 1440, rel=0.15)


def test_what_a_pool_cannot_stand_for_is_said():
    def doubts(rows):
        return " ".join(each.message for each in simreel.fit(rows).problems if each.kind == "unreliable")

    juggling = served(9, 25).with_columns(resource=pl.col("resource").str.tail(1).cast(int) % 3)
    assert "several cases in hand at once" in doubts(juggling)
    owned = served(4, 13, choose=lambda case: case * case // 7 % 4)
    first = owned.with_columns(activity=pl.lit("open"), start="queued", end="queued")
    assert "goes back to the person who had it before" in doubts(pl.concat([first, owned]))
    assert not doubts(served(4, 13))


def test_dates_with_no_times_and_a_rise_in_demand_are_said(office_table):
    dates = office_table.with_columns(pl.col("Start", "End").str.head(10))
    assert "only to the nearest 24 h" in simreel.fit(dates).text
    rates = {"step": 4 * WEEK, "arrivals": [600, 600, 800]}
    fitted = simreel.fit(
        table(process(("desk", desk(3, 20)), source={"rates": rates}, horizon=12 * WEEK + 600))
    )
    [rise] = (each for each in fitted.problems if "more cases came" in each.message)
    assert float(rise.hint.rpartition("=")[2]) == pytest.approx(800 / 633, rel=0.08)


def test_one_who_is_served_from_time_0_is_not_in_the_queue():
    visits = [Visit("desk", 0, start=0, end=50), Visit("desk", 1, start=50, end=60)]
    turned_away = [Case("door", time, departure=time, balked_at="desk") for time in range(2, 12)]
    assert find_queue_limit(visits, turned_away) == 1
