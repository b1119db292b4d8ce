"""Errors and warnings are data, wherever they come from."""

import json
import pickle

import pytest

import simreel as api
from simreel.engines import ENGINES
from simreel.model.program import program_of
from tests.helpers import DESK, model_from, simreel, write_site


def facts(job, *args, **options):
    with pytest.raises(api.SimreelError) as failure:
        job(*args, **options)
    return [(problem.kind, problem.line, problem.within, problem.value) for problem in failure.value.problems]


def test_each_problem_of_a_model_has_its_kind_line_and_value():
    text = DESK.replace('next = "desk"', 'next = "dsk"').replace("service =", "servce =").replace("600", "-1")
    assert facts(model_from, text) == [
        ("bad_value", 2, (), -1),
        ("unknown_name", 10, (), "dsk"),
        ("unknown_key", 15, (), "servce"),
    ]
    assert facts(model_from, DESK.replace("= 600", "= = 600")) == [("syntax", 2, (), "horizon = = 600")]


def test_the_kernels_problems_keep_their_kinds(tmp_path):
    clashing = DESK.replace('next = "done"', 'next = [\n  { to = "done", event = "desk_start" },\n]')
    assert facts(model_from, clashing) == [("event_clash", 17, (), "desk_start")]
    for engine in ("rust", "simpy"):
        [(kind, _, within, value)] = facts(api.run, model_from(DESK), engine=engine, max_events=10)
        assert (kind, within, value) == ("limit", (f"engine {engine}",), 10)
    (tmp_path / "log.json").write_bytes(
        api.run(model_from(DESK)).text.replace(b"desk_start", b"desk_to_done", 1)
    )
    assert [kind for kind, *_ in facts(api.read_log, tmp_path / "log.json")] == ["impossible_event"]


@pytest.mark.needs_node
@pytest.mark.parametrize("engine", ["wasm", "ts", "simscript"])
def test_a_problem_in_node_keeps_its_kind(engine):
    assert [kind for kind, *_ in facts(api.run, model_from(DESK), engine=engine, max_events=10)] == ["limit"]


def test_an_action_is_named_within_its_list():
    actions = [{"at": 9, "action": "crash", "args": ["desk"]}, {"at": 1, "action": "crash", "args": ["dsk"]}]
    assert facts(api.run, model_from(DESK), actions=actions) == [
        ("unknown_name", None, ("actions", "action 2"), "dsk")
    ]


def test_a_pages_problems_are_at_their_lines(tmp_path):
    source = write_site(
        tmp_path / "src", "# Title\n\n::: replayer sed=1 at=soon\n:::\n\n{{ desc.band.mean }}\n"
    )
    assert sorted(facts(api.build, source, tmp_path / "dist")) == [
        ("bad_value", 3, (), "soon"),
        ("unknown_key", 3, (), "sed"),
        ("unknown_name", 6, (), "desc"),
    ]


def test_an_error_keeps_its_problems_between_processes():
    error = api.RunError("too many", kind="limit", file="a.toml", line=3, value=7, hint="fewer")
    again = pickle.loads(pickle.dumps(error))
    assert (type(again), again.problems, str(again)) == (
        api.RunError,
        error.problems,
        "a.toml:3: too many; fewer",
    )


def test_json_has_errors_and_warnings_as_data(tmp_path):
    (tmp_path / "desk.toml").write_text(DESK)
    failed = simreel("check", "desk.toml", "--set", "clerks=0", "--json", status=2, cwd=tmp_path)
    [error] = json.loads(failed.stdout)["errors"]
    assert (error["kind"], error["file"], error["line"], error["value"]) == ("bad_value", "desk.toml", 14, 0)
    assert failed.stderr.startswith("error: desk.toml:14: ")
    for command in ("check", "study"):
        report = json.loads(simreel(command, "desk.toml", "--set", "clerks=1", "--json", cwd=tmp_path).stdout)
        first = report["problems"][0]
        assert (first["kind"], first["within"], first["value"]) == (
            "overloaded",
            ["desk"],
            pytest.approx(1.6),
        )
        assert (first["file"], first["line"]) == ("desk.toml", 12)
        assert report["warnings"] == [problem["message"] for problem in report["problems"]]


def test_a_label_cannot_pass_for_a_kind_of_warning():
    """Many items are unfinished here, and no station is overloaded, whatever it is called."""
    text = DESK.replace('servers = "clerks"', 'servers = "clerks"\nlabel = "overloaded"').replace("600", "30")
    assert [problem.kind for problem in api.compare(model_from(text), {"more": {"clerks": 3}}).problems] == [
        "unfinished"
    ]


def test_a_feature_that_no_list_has_is_refused_by_every_engine_but_the_kernel(monkeypatch):
    spec = model_from(DESK).spec()
    monkeypatch.setattr(program_of(spec), "features", ["exponential", "teleporting"])
    refusals = {name: engine.refusal(spec) for name, engine in ENGINES.items()}
    assert refusals == dict.fromkeys(ENGINES, "`teleporting`") | {"rust": None, "wasm": None}


def test_a_builds_warnings_and_errors_are_json_too(tmp_path):
    write_site(
        tmp_path / "src",
        "::: replayer\n:::",
        'engines = ["rust", "ts"]\nreplications = 2',
        desk='streams = "keyed"\n' + DESK,
    )
    report = json.loads(simreel("build", "src", "--json", cwd=tmp_path).stdout)
    assert report["output"] == "dist"
    assert [(problem["kind"], problem["within"], problem["value"]) for problem in report["problems"]] == [
        ("unsupported", ["desk"], "ts")
    ]
    (tmp_path / "src/index.md").write_text("\n::: replay\n:::")
    [error] = json.loads(simreel("build", "src", "--json", status=2, cwd=tmp_path).stdout)["errors"]
    assert (error["kind"], error["line"], error["value"]) == ("unknown_name", 2, "replay")
