"""What an author does around a model: pages, the cache, and the commands that explain."""

import json
import shutil
import tomllib

import jsonschema
import numpy
import pytest

import simreel as api
from simreel.portable.errors import InputError
from tests.helpers import DESK, FACTORY, ROOT, simreel, tree, write_site

PAGE = """\
---
title: No
nav: Notes
---

Waits {{ desk.params.clerks }}[^a] `{{ desk.params.clerks }}` <!-- todo --> <b>x</b>
[home {{ desk.params.clerks }}](../index.md#top) ![{{ desk.params.clerks }} clerks](pic%20one.svg)

```python
import simpy
```

::: bench
The {{ desk.model.station.desk.service.exponential }} minutes.
:::

[^a]: A note.
"""


@pytest.fixture
def site(tmp_path):
    folder = write_site(tmp_path / "src", "# Home\n\n::: replayer\n:::\n")
    (folder / "more").mkdir()
    (folder / "more" / "notes.md").write_text(PAGE)
    (folder / "more" / "pic one.svg").write_text("<svg/>")
    return folder


def built(site):
    return {
        name: data.decode(errors="replace") for name, data in tree(api.build(site, site / "dist")).items()
    }


def test_a_second_page(site):
    files = built(site)
    html = files["more/notes.html"]
    for expected in (
        "<title>No</title>",
        '<a href="../more/notes.html" aria-current="page">Notes</a>',
        '<a href="../index.html#top">home 2</a>',
        '<img src="pic%20one.svg" alt="2 clerks"',
        '<span class="kn">import</span>',
        'class="footnotes"',
        "&lt;b&gt;x&lt;/b&gt;",
        '<link rel="stylesheet" href="../assets/page.',
    ):
        assert expected in html
    assert "todo" not in html
    assert files["more/pic one.svg"] == "<svg/>"
    assert built(site).keys() == files.keys(), "the built site is not read as source"


def test_the_twin_has_the_numbers_filled_in(site):
    twin = built(site)["more/notes.md"]
    assert "Waits 2[^a] `{{ desk.params.clerks }}`" in twin
    assert "![2 clerks]" in twin
    assert "The 8 minutes." in twin
    assert api.run(site / "models/desk.toml").sha256 in twin
    assert ":::" not in twin


def test_overrides(site):
    (site / "templates").mkdir()
    (site / "static").mkdir()
    (site / "static" / "CNAME").write_text("example.org")
    (site / "style.css").write_text(":root { --accent: red }")
    template = site / "templates" / "page.html"
    template.write_text('{% extends "simreel/page.html" %}{% block footer %}Ours: {{ title }}{% endblock %}')
    files = built(site)
    assert "Ours: Home" in files["index.html"]
    assert files["index.html"].index('href="assets/page.') < files["index.html"].index('href="style.')
    assert files["CNAME"] == "example.org"
    for fault in ("\n{{ nothing.at_all }}", "\n{% if %}"):
        template.write_text(fault)
        with pytest.raises(InputError, match=r"templates.page\.html:2: "):
            built(site)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("titel: x", "2: unknown key `titel`"),
        ("title: x {{ y }}", "2: a reference"),
        ("title: a: b", "2: the front"),
    ],
)
def test_bad_front_matter(site, text, expected):
    (site / "index.md").write_text(f"---\n{text}\n---\n")
    with pytest.raises(InputError, match=f"index.md:{expected}"):
        built(site)


def test_a_prose_edit_reruns_nothing_and_a_damaged_cache_does_no_harm(site, tmp_path):
    def ran():
        said = simreel(
            "build", site, "-o", tmp_path / "dist", env={"SIMREEL_RUN_CACHE": str(tmp_path / "runs")}
        )
        return "desk:" in said.stderr

    assert ran()
    logs = tree(tmp_path / "dist" / "logs")
    (site / "index.md").write_text("# Edited\n\n::: replayer\n:::\n")
    (site / "models/desk.toml").write_text(DESK.replace("Help desk", "Retitled"))
    assert not ran()
    for entry in (tmp_path / "runs").rglob("*.*"):
        entry.write_bytes(b"?" + entry.read_bytes()[1:])
    assert ran()
    assert tree(tmp_path / "dist" / "logs") == logs
    (site / "models/desk.toml").write_text(DESK.replace("clerks = 2", "clerks = 3"))
    assert ran()
    assert tree(tmp_path / "dist" / "logs") != logs


def test_without_node_the_build_names_what_it_left_out(tmp_path):
    site = write_site(tmp_path / "src", "::: replayer\n:::\n::: bench\n:::", "replications = 20")
    said = simreel("build", site, "-o", tmp_path / "dist", env={"PATH": ""}).stderr
    assert "left out wasm, ts and simscript: each needs Node" in said
    assert "SimScript is left out" in (tmp_path / "dist" / "index.html").read_text("utf-8")


def test_new_never_writes_over_anything(site):
    before = tree(site)
    assert "not an empty folder" in simreel("new", site, status=2).stderr
    mine = shutil.copy(site / "index.md", site.parent / "mine.html")
    assert "did not write this file" in simreel("build", site, "--single-file", "-o", mine, status=2).stderr
    assert tree(site) == before


@pytest.mark.needs_node
def test_check_warns_as_the_page_does(showcase):
    warning = "Review is overloaded (load 120%), so its queue and its waits grow"
    assert f"warning: {warning} with the horizon." in simreel("check", FACTORY).stdout
    assert f"{warning} as the run goes on." in (showcase / "index.html").read_text("utf-8")
    assert json.loads(simreel("check", FACTORY, "--set", "reviewers=2", "--json").stdout)["warnings"] == []


def test_numpy_numbers_are_numbers():
    ours = api.run(FACTORY, seed=numpy.int64(3), params={"agents": numpy.int64(4)})
    assert ours.text == api.run(FACTORY, seed=3, params={"agents": 4}).text


def test_a_terminal_that_cannot_show_a_title(tmp_path):
    (tmp_path / "m.toml").write_text(DESK.replace("Help desk", "Café"), "utf-8")
    assert "Caf?" in simreel("check", tmp_path / "m.toml", env={"PYTHONIOENCODING": "ascii"}).stdout


def test_diff(tmp_path):
    one = api.run(FACTORY)
    two = api.run(FACTORY, params={"ciTime": 11})
    one.save(tmp_path / "a.json")
    two.save(tmp_path / "b.json")
    said = simreel("diff", "a.json", "b.json", status=1, cwd=tmp_path).stdout
    assert "b.json: ci_pass of item 2 at 14.202737" in said
    assert "stations.review.mean_wait" in said
    assert api.diff(one, two).header == {"params.ciTime": (10, 11)}
    assert "identical" in simreel("diff", "a.json", "a.json", cwd=tmp_path).stdout


def test_verify_a_site(site):
    dist = api.build(site, site.parent / "dist")
    assert "verified; 1 of 1 logs match" in simreel("verify", dist).stdout
    log = dist / "logs/desk/rust-42.json"
    log.write_text(log.read_text("utf-8").replace('"seed":42', '"seed":41'))
    (dist / "index.md").unlink()
    said = simreel("verify", dist, status=1).stdout
    assert "MISMATCH" in said
    assert "index.md: the manifest lists it, and it is missing" in said


def test_the_published_schema_is_current_and_means_what_the_reader_does():
    published = (ROOT / "docs" / "model.schema.json").read_text("utf-8")
    assert simreel("schema").stdout == published
    validator = jsonschema.Draft202012Validator(json.loads(published))
    for path in [*ROOT.glob("site_src/models/*.toml"), *ROOT.glob("simreel/starter/models/*.toml")]:
        validator.validate(tomllib.loads(path.read_text("utf-8")))
    for old, new in (("servers", "severs"), ("exponential = 5", "rate = 5"), ('"done"', "3")):
        assert not validator.is_valid(tomllib.loads(DESK.replace(old, new)))


def test_studies_can_be_quoted(site):
    (site / "index.md").write_text("""
{{ a.throughput.mean:.4f }} {{ b.more.difference.time_in_system.high:.4f }} {{ c.clerks=3.unfinished.sd:.4f }}

::: study name=a replications=30 warmup=60
:::
::: compare name=b replications=30 scenarios="more: clerks=3"
:::
::: sweep name=c replications=30 grid="clerks=2:4"
:::
""")
    model = site / "models/desk.toml"
    more = api.compare(model, {"more": {"clerks": 3}}, replications=30).scenarios["more"]
    throughput = api.study(model, replications=30, warmup=60).metrics["throughput"]
    values = throughput.mean, more.difference["time_in_system"].high, more.metrics["unfinished"].sd
    assert built(site)["index.md"].splitlines()[0] == " ".join(f"{value:.4f}" for value in values).replace(
        "-", "−"
    )
