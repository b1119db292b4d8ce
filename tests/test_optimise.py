"""The optimiser, on problems whose answers are known from Erlang's formula."""

import json
from itertools import product
from statistics import mean

import pytest

import simreel as api
from simreel.portable.errors import InputError
from simreel.studies.optimising.evidence import Summary
from tests.helpers import model_from, simreel
from tests.queue_models import CALLS, erlang_c
from tests.small_models import exponential, model_text, source, station

GRID = {"agents": range(8, 16), "talk": [3.4, 3.7, 4, 4.3, 4.6]}


def cost(agents, talk):
    return 30 * agents + 85 * (4.6 - talk)


def true_best(grid, share):
    settings = [setting for setting in product(*grid.values()) if erlang_c(*setting)[0] >= share]
    return dict(zip(grid, min(settings, key=lambda setting: cost(*setting)), strict=True))


def optimise(grid=GRID, text=CALLS, **options):
    return api.optimise(
        model_from(text), grid, **{"minimise": "cost", "warmup": 200, "cache": False, "workers": 1} | options
    )


@pytest.mark.parametrize(
    ("share", "horizon", "seeds"), [(0.82, 1200, 100), (erlang_c(12, 4.6)[0] - 0.002, 1200, 20)]
)
def test_it_is_right_as_often_as_it_claims_with_a_fifth_of_a_sweep(share, horizon, seeds):
    """In the second problem the best only just qualifies."""
    text = CALLS.replace("2200", str(horizon))
    found = [
        optimise(text=text, require=f"targets.quick >= {share}", seed=10_000 * seed, replications=100)
        for seed in range(seeds)
    ]
    right = mean(each.best.params == true_best(GRID, share) for each in found)
    assert right >= mean(each.sure for each in found)
    assert share != 0.82 or mean(each.sure for each in found) > 0.9
    assert all(each.best.metrics["targets.quick"].mean >= share for each in found)
    assert mean(each.runs for each in found) <= 40 * 100 / 5
    assert all(
        (each.sure < 0.95) == any(problem.kind == "unsure" for problem in each.problems) for each in found
    )


def test_a_noisy_objective_needs_no_requirement():
    text = CALLS.replace(", share = 0.8", "")
    found = optimise({"agents": range(9, 20)}, text, minimise="30 * agents + 400 * stations.desk.wait")
    assert found.best.params["agents"] == min(range(9, 20), key=lambda n: 30 * n + 400 * erlang_c(n, 4)[1])


def test_it_says_when_settings_tie_and_when_the_times_are_bought_with_losses():
    text = CALLS.replace(", share = 0.8", "").replace(
        'next = "out"', 'next = "out"\nqueue_limit = 0\nwhen_full = "out"'
    )
    found = optimise({"agents": [2, 3]}, text, minimise="stations.desk.wait", replications=5)
    assert found.ties == 1 and [problem.kind for problem in found.problems] == ["lost"]


def test_a_large_grid_is_searched():
    grid = {"agents": range(1, 200), "talk": [2 + step / 5 for step in range(14)]}
    found = optimise(grid)
    assert found.best.params == true_best({"agents": range(1, 30), "talk": grid["talk"]}, 0.8)
    assert len(found.tried) < found.settings / 10 and "that a search tried" in found.verdict


def test_the_choice_is_measured_on_seeds_that_did_not_choose_it():
    found = optimise(replications=20)
    assert found.fresh_seed >= found.first_seed + 20
    grid = {name: [value] for name, value in found.best.params.items()}
    [again] = api.sweep(model_from(CALLS), grid, seed=found.fresh_seed, replications=20, warmup=200).points
    assert again.metrics == found.best.metrics


def test_the_command_spells_both_ways_resumes_and_says_when_nothing_qualifies(tmp_path):
    (tmp_path / "m.toml").write_text(CALLS)
    asked = ["m.toml", "--grid", "agents=9:13", "--require", "agents<=11", "-n", "20", "--json"]
    first = simreel("optimise", *asked, "--maximise", "targets.quick", cwd=tmp_path)
    again = simreel("optimize", *asked, "--maximize", "targets.quick", "--workers", "1", cwd=tmp_path)
    assert first.stdout == again.stdout and "reused" in again.stderr
    assert json.loads(first.stdout)["best"]["params"] == {"agents": 11}
    none = simreel(
        "optimise", *asked, "--minimise", "cost", "--require", "targets.quick >= 99%", cwd=tmp_path, status=1
    )
    assert json.loads(none.stdout)["best"] is None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"minimise": None}, "name one metric"),
        ({"maximise": "throughput"}, "name one metric"),
        ({"minimise": "measures.cots"}, "did you mean `measures.cost`"),
        ({"require": "targets.quick >= 80"}, "write 0.8 or 80%"),
        ({"require": "unfinished <= 5%"}, "is a count"),
        ({"require": "throughput"}, "is not of the form"),
        ({"grid": {"agnts": [1]}}, "did you mean `agents`"),
        ({"grid": {"agents": []}}, "each with a value"),
    ],
)
def test_a_bad_question_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        optimise(**options)


@pytest.mark.parametrize(("n", "t", "chance"), [(5, 2.776, 0.025), (5, 4.604, 0.005), (31, 1.697, 0.05)])
def test_chances_are_those_of_the_printed_tables(n, t, chance):
    assert Summary(n, t, 1).chance_below_zero() == pytest.approx(chance, rel=0.06)


def test_a_target_for_a_wait_that_is_met_by_turning_items_away_earlier_is_warned_of():
    door = source([{"to": "gone", "when": "queue('desk') >= places"}, {"to": "desk"}], every=exponential(1))
    text = model_text(
        door,
        station("desk", exponential(1)),
        params={"places": 9},
        exit=[{"name": "out"}, {"name": "gone", "lost": True}],
        targets={"prompt": {"wait": 3, "at": "desk"}},
    )
    result = api.optimise(model_from(text), {"places": [1, 9]}, maximise="targets.prompt", replications=20)
    assert result.best.params == {"places": 1}
    assert [problem.kind for problem in result.problems] == ["lost"]


def test_a_setting_is_not_said_to_fail_while_its_interval_spans_the_bound():
    result = optimise()
    [requirement] = result.requirements
    failing = next(trial for trial in result.tried if not trial.qualifies)

    def standing(high):
        estimate = failing.metrics[requirement.metric].model_copy(update={"high": high})
        return result.standing(failing.model_copy(update={"metrics": {requirement.metric: estimate}}))

    assert [standing(requirement.bound + gap) for gap in (-0.01, 0.01)] == ["no", "unclear"]
    assert result.standing(result.tried[0]) == "yes"
