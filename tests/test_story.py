"""Stories at build time."""

import json
import re

import pytest

import simreel as api
from simreel.studies import sensitivity
from tests.helpers import model_from, write_site
from tests.test_actions import LINE


def build(tmp_path, steps, lab=""):
    article = f"::: lab name=day {lab}\nCaption.\n:::\n\n{steps}"
    return api.build(write_site(tmp_path / "site", article, line=LINE), tmp_path / "dist")


def test_steps_end_at_their_times_and_events(tmp_path):
    steps = [
        "::: step title=One until=3\n1. `desk_start` It starts.\n:::",
        '::: step title="<b>Two</b>" do="crash desk"\n'
        "{{ day.2.waiting.desk }} against {{ day.2.original.waiting.desk }}\n:::",
        '::: step title=Three until="door_to_desk x2"\n:::',
        '::: step title=Four do="restore desk; set_servers desk 1" until=+1.5 expect="end > 7"\n:::',
        '::: step title=Five do="set_servers desk 9" until="empty desk"\n:::',
    ]
    dist = build(tmp_path, "\n".join(steps))
    html = (dist / "index.html").read_text()
    told = json.loads(re.search('id="simreel-data">(.*?)</script>', html)[1])["figures"]["figure-lab"]
    assert [step["end"] for step in told["steps"]] == [3, 3, 6.00001, 7.50001, 7.50001]
    assert told["steps"][0]["marks"] == [2.00001]
    assert [action["at"] for action in told["story"]] == [3, 6.00001, 6.00001, 7.50001]
    assert "<b>Two" not in html
    assert "**Step 2. \\<b\\>Two\\</b\\>**\n\n1 against 0" in (dist / "index.md").read_text()
    assert api.verify(dist).ok


@pytest.mark.parametrize(
    ("lab", "steps", "message"),
    [
        (
            "",
            '::: step title=A do="crash desk" until=5 expect="waiting.desk < original.waiting.desk"\n:::',
            "5: this step expects `waiting.desk < original.waiting.desk`, but waiting.desk is ",
        ),
        ("", '::: step title=A expect="waiting.dsk == 0"\n:::', "5: .*did you mean `waiting.desk`"),
        ("", '::: step title=A expect="end"\n:::', "5: `end` is not a comparison"),
        (
            "",
            '::: step title=A do="crash desk" until=desk_start\n:::',
            "5: `desk_start` never comes between 0 and 20",
        ),
        (
            "",
            "::: step title=A until=1\n1. `desk_start` Late.\n:::",
            "6: `desk_start` never comes between 0 and 1",
        ),
        ("", "::: step title=A until=desk_strat\n:::", "5: there is no event `desk_strat`; did you mean"),
        (
            "",
            "::: step title=A until=9\n:::\n::: step title=B until=8\n:::",
            "7: this step must end at a time from",
        ),
        ("", "::: step title=A highlight=dsk\n:::", "5: there is no place `dsk`"),
        ("", '::: step title=A do="crash door"\n:::', "5: there is no station `door`"),
        ("", "::: step until=1\n:::", "5: `title` is missing"),
        ("", "Prose.\n\n::: step title=A\n:::", "7: nothing may stand between"),
        ('controls="set_servers desk 3"', "", "1: write this control as `set_servers STATION LEAST MOST`"),
        ('controls="set_param share 0 2"', "", "1: .*`p`"),
    ],
)
def test_a_story_that_cannot_be_told_fails_the_build(tmp_path, lab, steps, message):
    with pytest.raises(api.InputError, match=f"index.md:{message}"):
        build(tmp_path, steps, lab)


def test_a_mark_can_stay_with_the_item_above_it(tmp_path):
    def marks(second):
        dist = build(tmp_path, f"::: step title=A until=19\n1. `door_to_desk x3` A\n2. `{second}` B\n:::")
        data = re.search('id="simreel-data">(.*?)</script>', (dist / "index.html").read_text())[1]
        return json.loads(data)["figures"]["figure-lab"]["steps"][0]["marks"]

    # The third item comes at 6, starts when the first leaves at 7, and leaves at 12.
    assert marks("desk_to_done") == [6.00001, 7.00001]
    assert marks("desk_to_done same") == [6.00001, 12.00001]


SWITCH = LINE.replace("work = 5", "work = { value = 5, choices = { slow = 5, quick = 1 } }")


def test_a_choice_is_set_by_its_word_and_expected_as_it_then_is(tmp_path):
    def build_with(options):
        article = f'::: lab controls="set_param work"\n:::\n::: step title=A until=9 {options}\n:::'
        return api.build(write_site(tmp_path / "site", article, line=SWITCH), tmp_path / "dist")

    page = build_with('do="set_param work quick" expect="work == 1; left.done - before.left.done == 4"')
    assert '<option value="5" selected>slow</option>' in (page / "index.html").read_text()
    for options, message in [
        ('do="set_param work quick" expect="work == 5"', "but work is 1"),
        ('do="set_param work 3"', "`work` has no choice 3"),
    ]:
        with pytest.raises(api.InputError, match=message):
            build_with(options)


def test_a_parameter_with_choices_takes_no_other_value_in_a_run_or_a_study():
    model = model_from(SWITCH)
    assert model.with_params({"work": 1}).params["work"] == 1
    refusal = re.escape("`work` has no choice 3; set it to one of 5 (slow), 1 (quick)")
    with pytest.raises(api.InputError, match=refusal):
        api.run(model, params={"work": 3})
    with pytest.raises(api.InputError, match=refusal):
        api.sweep(model, {"work": [1, 3, 5]}, replications=2)


def test_a_tornado_moves_a_choice_only_when_asked_and_then_to_its_neighbours():
    model = model_from(SWITCH.replace("quick = 1", "quick = 1, fair = 3, stuck = 50"))
    assert "work" not in sensitivity.usual_parameters(model)
    assert sensitivity.values_around(model, "work") == [3, 50]
    assert sensitivity.values_around(model.with_params({"work": 1}), "work") == [3]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("slow = 5", "slow = 4", "none of its `choices`"), ("quick = 1", "2 = 1", "or its own value")],
)
def test_choices_hold_the_value_and_cannot_be_misread(old, new, message):
    with pytest.raises(api.InputError, match=message):
        model_from(SWITCH.replace(old, new))
