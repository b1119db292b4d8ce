"""Testing a model against a log, and the two commands."""

import json

import polars as pl
import pytest

import simreel as api
from bench.fitting import earth_movers_distance, table_of
from tests.helpers import model_from, simreel, write_files, write_site
from tools.permit_office import TABLE, Office

CLINIC = """
horizon = 20000
[params]
doctors = 2
gap = 10
[[source]]
name = "door"
every = { exponential = "gap" }
next = "check_in"
[[station]]
name = "check_in"
servers = 1
service = { uniform = [2, 6] }
next = "consult"
[[station]]
name = "consult"
servers = "doctors"
service = { gamma = [15, 6] }
next = "home"
[[exit]]
name = "home"
"""


@pytest.fixture(scope="module")
def log():
    return api.run(model_from(CLINIC), seed=5)


def by_metric(validation):
    return {figure.metric: figure for figure in validation.figures}


def test_a_model_agrees_with_its_own_logs():
    model = model_from(CLINIC.replace("20000", "4000"))
    assert sum(api.validate(model, api.run(model, seed=seed)).ok for seed in range(10, 20)) >= 9


def test_the_log_is_measured_as_stats_measures_it(log):
    validation = api.validate(model_from(CLINIC), log)
    figures, stats = by_metric(validation), log.stats_after(validation.start)
    assert figures["time_in_system"].observed == pytest.approx(stats.time_in_system)
    assert figures["stations.consult.wait"].observed == pytest.approx(stats.stations["consult"].mean_wait)
    assert figures["arrived"].observed == stats.arrived
    present = sum(each.mean_queue + each.mean_in_service for each in stats.stations.values())
    assert figures["in_system"].observed == pytest.approx(present, rel=0.1)
    assert all(abs(each.observed - each.simulated) < 0.06 for each in validation.stays)


def test_it_says_where_a_wrong_model_disagrees(log):
    validation = api.validate(model_from(CLINIC), log, params={"doctors": 3})
    wrong = {metric for metric, figure in by_metric(validation).items() if not figure.agrees}
    assert {"time_in_system", "stations.consult.wait", "in_system"} <= wrong
    assert not wrong & {"arrived", "stations.check_in.wait"}
    assert not validation.ok and "Wait for Consult" in validation.verdict
    assert not by_metric(api.validate(model_from(CLINIC), log, params={"gap": 12}))["arrived"].agrees


def test_stations_are_matched_by_their_words_and_units_are_converted(log):
    rows = table_of([log]).with_columns(pl.col("activity").replace({"check_in": "CHECK-IN", "consult": "GP"}))
    validation = api.validate(model_from(CLINIC), rows, time_unit="h")
    assert validation.ok and "stations.check_in.wait" in by_metric(validation)
    assert by_metric(validation)["time_in_system"].simulated == pytest.approx(0.5, abs=0.1)
    [absent] = validation.problems
    assert absent.kind == "absent_station" and "`GP`" in absent.message


def test_a_wait_that_the_log_cannot_show_is_not_held_against_the_model():
    model = model_from(CLINIC.replace("[2, 6]", "[6, 11]"))
    validation = api.validate(model, table_of([api.run(model)]).drop("queued").drop_nulls("start"))
    assert validation.ok and "stations.check_in.wait" not in by_metric(validation)
    assert "assumed" in [problem.kind for problem in validation.problems]


def test_a_model_of_one_day_is_compared_with_a_log_of_many():
    day = CLINIC.replace("20000", '900\nstop = "empty"').replace(
        'next = "check_in"', 'until = 480\nnext = "check_in"'
    )
    rows = table_of([api.run(model_from(day), seed=seed) for seed in range(40)])
    assert api.validate(model_from(day), rows).ok
    assert not api.validate(model_from(day), rows, params={"doctors": 3}).ok


def test_fit_learns_nothing_from_the_part_that_it_keeps_aside(log):
    rows = table_of([log])
    late = pl.col("queued").min().over("case") > pl.col("queued").quantile(0.85)
    slower = pl.when(late & (pl.col("activity") == "consult")).then(pl.col("end") + pl.duration(minutes=60))
    usual, changed = api.fit(rows), api.fit(rows.with_columns(end=slower.otherwise("end")))
    assert changed.model.form["station"][1]["service"]["gamma"] == pytest.approx([15, 6], rel=0.03)
    assert usual.is_trusted and not changed.validation.ok and "DO NOT RELY" in changed.text


def test_the_commands(tmp_path, log):
    table_of([log]).rename({"resource": "Done by whom"}).write_csv(tmp_path / "visits.csv")
    write_files(tmp_path, {"clinic.toml": CLINIC})
    table = ("visits.csv", "--resource", "Done by whom")
    fitted = simreel("fit", *table, "-o", "model.toml", cwd=tmp_path)
    assert "consult_staff=2" in fitted.stdout and "The model agrees with the last" in fitted.stdout
    again = simreel("fit", *table, cwd=tmp_path, env={"PYTHONHASHSEED": "7"})
    assert again.data == (tmp_path / "model.toml").read_bytes()

    def validated(*words, status=0):
        return json.loads(simreel("validate", *words, "--json", cwd=tmp_path, status=status).stdout)

    held_out, whole = validated("model.toml", *table), validated("model.toml", *table, "--whole")
    assert held_out["ok"] and held_out["is_held_out"] and not whole["is_held_out"]
    assert held_out["cases"] == pytest.approx(whole["cases"] / 5, rel=0.15)
    assert not validated("clinic.toml", *table, "--set", "doctors=4", status=1)["ok"]
    assert "would" in simreel("fit", "visits.csv", "-o", "visits.csv", cwd=tmp_path, status=2).stderr
    assert "no script" in simreel("fit", "visits.csv", "--seed", 1, cwd=tmp_path, status=2).stderr


def test_the_distance_between_two_samples():
    assert earth_movers_distance([1, 2, 3], [1, 2, 9]) == pytest.approx(2)


def test_a_draft_on_a_table_has_a_model_its_test_and_a_what_if(tmp_path, log):
    table_of([log]).write_csv(tmp_path / "visits.csv")
    api.new(tmp_path / "report", source=tmp_path / "visits.csv")
    site = api.build(tmp_path / "report", tmp_path / "site")
    page, twin = ((site / name).read_text("utf-8") for name in ("index.html", "index.md"))
    assert 'id="figure-validation"' in page and 'id="figure-whatif"' in page
    assert "**The first thing to try** is to raise “Consult: staff” from 2 to 3" in twin
    validation = api.validate(tmp_path / "report/models/visits_model.toml", tmp_path / "visits.csv")
    stay = validation.figures[0]
    assert f"| {validation.text(stay, stay.observed)} | {validation.text(stay, stay.simulated)} |" in twin
    assert validation.headline in twin


def test_a_draft_on_a_small_table_says_why_it_has_no_model(tmp_path, log):
    table_of([log]).head(60).write_csv(tmp_path / "visits.csv")
    api.new(tmp_path / "report", source=tmp_path / "visits.csv")
    twin = (api.build(tmp_path / "report", tmp_path / "site") / "index.md").read_text("utf-8")
    assert "no model was fitted to it" in twin and "a fit needs at least 50" in twin
    assert not list((tmp_path / "report/models").glob("*.toml"))


def test_the_figure_follows_a_change_to_the_models_timetable(tmp_path, log):
    booked = CLINIC.replace('every = { exponential = "gap" }', 'at = { file = "at.csv", column = "time" }')
    site = write_site(tmp_path / "site", "::: validation model=clinic log=visits\n:::\n", clinic=booked)
    log.save(site / "models/visits.json")

    def twin(gap):
        write_files(site, {"models/at.csv": "\n".join(["time", *map(str, range(0, 20000, gap))])})
        return (api.build(site, tmp_path / "dist") / "index.md").read_text("utf-8")

    assert twin(10) != twin(100)


def test_the_figure_names_a_log_that_is_not_there(tmp_path):
    write_site(tmp_path, "::: validation log=visit\n:::\n")
    with pytest.raises(api.InputError, match=r"there is no models/visit\.json"):
        api.build(tmp_path, tmp_path / "dist")


def test_the_showcase_goes_from_its_table_to_its_log_and_its_model():
    models = TABLE.parent.parent / "models"
    assert TABLE.read_text() == Office(seed=1, weeks=20).table()
    imported = api.import_csv(TABLE)
    assert imported.text == (models / "permits.json").read_bytes()
    assert api.fit(imported).model.spec() == api.load_model(models / "permit_office.toml").spec()
