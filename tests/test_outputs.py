"""What a command writes never costs the author a file or its permissions."""

import json
import os
import stat

import pytest

import simreel as api
from simreel.site.output import folder_swap
from tests.helpers import DESK, shop, simreel, tree, write_files, write_site

FUNCTION = """\
import simreel

@simreel.simulation(size=1)
def shop(params, seed, log):
    work = float(open(f"work{params['size']}.csv").read()) + float(open("../shared.csv").read())
    log.start(0, "a", "till")
    log.finish(work, "a", "till")
"""
WRITERS = [
    "run src/models/desk.toml -o",
    "sweep src/models/desk.toml -n 2 --grid clerks=2,3 -o",
    "study src/models/desk.toml -n 2 --plot",
    "trace shop.py -o",
    "import visits.csv -o",
    "export log.json -o",
    "build src --single-file -o",
]


@pytest.fixture
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_site(tmp_path / "src", "# Desk")
    write_files(
        tmp_path, {"shop.py": shop("print('open')"), "visits.csv": "case,task,start,end\na,Été,0,6\n"}
    )
    api.run("src/models/desk.toml").save("log.json")
    return tmp_path


def output_for(command, folder):
    return folder / ("out.html" if "build" in command else "out.csv")


@pytest.mark.parametrize("command", WRITERS)
def test_a_dash_is_stdout_and_a_read_only_file_is_refused(work, command):
    printed = simreel(*command.split(), "-").data
    out = output_for(command, work)
    simreel(*command.split(), out)
    assert (printed, (work / "-").exists()) == (out.read_bytes(), False)
    out.write_bytes(printed + b" ")
    out.chmod(0o444)
    assert "read-only" in simreel(*command.split(), out, status=2).stderr
    assert out.read_bytes() == printed + b" "


def test_a_site_cannot_go_to_stdout(work):
    assert "--single-file" in simreel("build", "src", "-o", "-", status=2).stderr
    assert not (work / "-").exists()


@pytest.mark.posix
def test_permissions_are_kept(work):
    dist = api.build("src", "dist")
    modes = {work / "log.json": 0o600, dist: 0o750, dist / "index.html": 0o640, dist / "assets": 0o770}
    for path, mode in modes.items():
        path.chmod(mode)
    (work / "src/index.md").write_text("# Changed")
    api.build("src", "dist")
    simreel("run", "src/models/desk.toml", "--seed", 1, "-o", "log.json")
    assert {path: stat.S_IMODE(path.stat().st_mode) for path in modes} == modes


def test_a_read_only_page_is_not_replaced(work):
    page = api.build("src", "dist") / "index.html"
    page.chmod(0o444)
    (work / "src/index.md").write_text("# Changed")
    with pytest.raises(api.InputError, match=r"index\.html: it is read-only") as failure:
        api.build("src", "dist")
    [problem] = failure.value.problems
    assert (problem.kind, problem.file) == ("would_overwrite", str(page))
    assert "Changed" not in page.read_text("utf-8")


@pytest.mark.parametrize("data", ["models/work1.csv", "models/work2.csv", "shared.csv"])
def test_a_sweep_does_not_replace_what_its_script_reads_at_any_setting(tmp_path, data):
    write_files(tmp_path, {"models/shop.py": FUNCTION, "models/work1.csv": "3", "models/work2.csv": "4"})
    before = tree(write_files(tmp_path, {"shared.csv": "1"}))
    sweep = ("sweep", "models/shop.py", "-n", 2, "--grid", "size=1,2")
    simreel(*sweep, cwd=tmp_path)
    assert "a file that the command reads" in simreel(*sweep, "-o", data, cwd=tmp_path, status=2).stderr
    assert tree(tmp_path) == before


@pytest.mark.parametrize("command", ["trace shop.py -o", "study shop.py -n 2 --plot"])
def test_nor_does_a_trace_or_a_plot(tmp_path, command):
    write_files(tmp_path, {"models/shop.py": FUNCTION, "models/work1.csv": "3", "shared.csv": "1"})
    simreel(*command.split(), "../shared.csv", cwd=tmp_path / "models", status=2)
    assert (tmp_path / "shared.csv").read_text() == "1"


def test_a_single_file_replaces_only_a_single_file(work):
    before = tree(api.build("src", "dist"))
    assert "a page of a built site" in simreel("build", "src", "--single-file", status=2).stderr
    assert tree(work / "dist") == before
    with pytest.raises(api.InputError, match="a file of yours"):
        api.build("src", "src/index.md", single_file=True)
    for _ in range(2):
        api.build("src", "alone", single_file=True)


@pytest.mark.parametrize("inside", ["static", "static/site", "models/site", "templates/site"])
def test_an_output_that_would_be_read_as_source_is_refused(work, inside):
    with pytest.raises(api.InputError, match="would take the last for a part of"):
        api.build("src", f"src/{inside}")
    assert not (work / "src" / inside).exists()


@pytest.mark.parametrize("inside", ["public", "more/static"])
def test_an_output_elsewhere_in_the_source_does_not_nest(work, inside):
    first, second = (set(tree(api.build("src", f"src/{inside}"))) for _ in range(2))
    assert first == second


def test_a_source_inside_the_output_is_refused(work):
    api.build("src", "dist")
    (work / "src").rename(work / "dist/src")
    with pytest.raises(api.InputError, match="holds its source"):
        api.build("dist/src", "dist")


@pytest.mark.parametrize("use", ["a shell is in it", "a file of it is open"])
def test_a_site_that_is_in_use_is_brought_up_to_date_all_the_same(work, use, monkeypatch):
    write_files(work, {"src/old/page.md": "# Old"})
    dist = api.build(work / "src", work / "dist")
    write_files(work, {"src/index.md": "# New", "dist/CNAME": "mine"})
    (work / "src/old/page.md").unlink()
    expected = tree(api.build(work / "src", work / "fresh")) | {"CNAME": b"mine"}
    with (dist / "CNAME").open():
        if use == "a shell is in it":
            monkeypatch.chdir(dist)
        elif os.name != "nt":
            monkeypatch.setattr(folder_swap, "_exchange", lambda *_: False)
            monkeypatch.setattr(folder_swap, "rename", lambda *_: os.rename(dist, dist / "itself"))  # noqa: PTH104
        api.build(work / "src", dist)
    assert os.listdir()  # noqa: PTH208 (the folder that a shell is in still exists)
    assert tree(dist) == expected
    assert not (dist / "old").exists()
    api.build(work / "src", dist)
    assert not list(work.glob(".dist*"))


def test_a_repository_in_the_output_survives_rebuilds(work):
    dist = api.build("src", "dist")
    write_files(dist, {".git/objects/ab/cd": "object"})
    (dist / ".git/objects/ab/cd").chmod(0o444)
    api.build("src", "dist")
    assert ((dist / ".git/objects/ab/cd").read_text(), list(work.glob(".dist*"))) == ("object", [])


def test_the_files_for_hosts_give_way_to_the_authors(work):
    dist = api.build("src", "dist")
    assert (tree(dist)[".nojekyll"], tree(dist)[".gitattributes"]) == (b"", b"* -text\n")
    # This is a site of the first release, to which its author has added a file of that name.
    manifest = json.loads((dist / "manifest.json").read_bytes())
    del manifest["files"][".nojekyll"]
    write_files(work, {"dist/manifest.json": json.dumps(manifest), "dist/.nojekyll": "mine"})
    write_files(work, {"src/static/.gitattributes": "* binary", "src/models/desk.toml": DESK})
    for _ in range(2):
        built = tree(api.build("src", "dist"))
        assert (built[".nojekyll"], built[".gitattributes"]) == (b"mine", b"* binary")
    assert api.verify(dist).ok
