"""What Windows does to files and streams. These tests imitate it on Linux, and meet it under Wine."""

import json
import zipfile

import pytest

import simreel as api
from simreel.log import reading
from tests.helpers import DESK, FACTORY, shop, simreel, tree, write_files, write_site

CODE_PAGE = {"PYTHONIOENCODING": "cp1252"}
SAVED = {
    "Windows PowerShell's >": lambda text: f"\ufeff{text}\r\n".encode("utf-16-le"),
    "Out-File -Encoding utf8": lambda text: f"\ufeff{text}\r\n".encode(),
    "PowerShell 7's >": lambda text: f"{text}\r\n".encode(),
}


@pytest.mark.parametrize("environment", [{}, CODE_PAGE])
def test_a_script_may_print_any_character(tmp_path, environment):
    site = write_site(tmp_path, "::: replayer model=shop\n:::\n")
    write_files(site, {"models/shop.py": shop(after="print('✅ done')")})
    printed = simreel("trace", "models/shop.py", cwd=site, env=environment).stdout
    assert printed.strip() == ("? done" if environment else "✅ done")
    simreel("build", "--no-cache", cwd=site, env=environment)


def test_time_zones_need_none_of_the_systems(tmp_path):
    rows = "case,task,start,end\na,x,2026-03-29 01:30,2026-03-29 03:30\n"
    write_files(tmp_path, {"log.csv": rows})
    done = simreel("import", "log.csv", "--time-zone", "Europe/Paris", cwd=tmp_path, env={"PYTHONTZPATH": ""})
    assert api.Log(done.data).stats.time_in_system == 60


def test_a_checkout_with_windows_line_ends_builds_the_same_site(tmp_path):
    figures = ("replayer model=desk", "source", "replayer model=shop", "source", "python")
    files = {
        "index.md": "# Shop\n\n" + "".join(f"::: {figure}\nA\ncaption.\n:::\n" for figure in figures),
        "simreel.toml": 'engines = ["rust"]\nreplications = 5\n',
        "style.css": "p {\n  color: red;\n}\n",
        "models/desk.toml": DESK,
        "models/shop.py": shop("import rota"),
        "models/rota.py": "staff = open('rota.csv').read().split()\n",
        "models/rota.csv": "ann\nbo\n",
    }
    built = []
    for name, line_end in (("unix", "\n"), ("windows", "\r\n")):
        source = write_files(
            tmp_path / name, {path: text.replace("\n", line_end) for path, text in files.items()}
        )
        built.append(tree(api.build(source, source / "dist")) | {"timings.json": b""})
    assert built[0] == built[1]
    log = tmp_path / "unix/dist/logs/shop/script-42.json"
    assert api.verify(log, script=tmp_path / "windows/models/shop.py").ok


def test_a_script_that_minds_its_line_ends_keeps_them(tmp_path):
    site = write_site(tmp_path, "::: python model=shop\n:::\n")
    script = shop("assert open('rota.bin', 'rb').read() == b'a\\r\\nb'")
    write_files(site, {"models/shop.py": script, "models/rota.bin": b"a\r\nb"})
    with zipfile.ZipFile(api.build(site, site / "dist") / "python/script-shop.zip") as bundle:
        assert bundle.read("simreel-scripts/shop/rota.bin") == b"a\r\nb"


def test_verify_names_line_ends_that_changed_after_the_build(tmp_path):
    page = api.build(write_site(tmp_path, "# Desk"), tmp_path / "dist") / "index.html"
    page.write_bytes(page.read_bytes().replace(b"\n", b"\r\n"))
    [problem] = api.verify(tmp_path / "dist").problems
    assert "its line ends have changed" in problem


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("way", SAVED)
def test_a_redirected_log_is_the_log(tmp_path, way, streamed, monkeypatch):
    monkeypatch.setattr(reading, "_STREAMED_ABOVE", 0 if streamed else 10**9)
    write_files(tmp_path, {"visits.csv": "case,task,start,end\na,手術 😀,0,6\n"})
    for log in (api.import_csv(tmp_path / "visits.csv"), api.run(FACTORY)):
        (tmp_path / "log.json").write_bytes(SAVED[way](log.text.decode()))
        read = api.read_log(tmp_path / "log.json")
        assert (read.sha256, read.stats, read.text) == (log.sha256, log.stats, log.text)
    assert api.verify(tmp_path / "log.json").ok


@pytest.mark.parametrize("streamed", [False, True])
def test_a_file_that_is_no_text_is_not_a_log(tmp_path, streamed, monkeypatch):
    monkeypatch.setattr(reading, "_STREAMED_ABOVE", 0 if streamed else 10**9)
    (tmp_path / "log.json").write_bytes(b'{"events":[\xff]}')
    with pytest.raises(api.InputError, match=r"log\.json: not a log: it is not Unicode"):
        api.read_log(tmp_path / "log.json")


def test_the_sparkline_survives_a_code_page():
    printed = simreel("study", FACTORY, "-n", 5, env=CODE_PAGE).data
    [line] = [line for line in printed.splitlines() if line.startswith(b"items in system")]
    bars = line.split()[3]
    assert (len(bars), bars[:1], bars[-1:]) == (41, b"_", b"#")
    assert printed.isascii()
    assert b"?" not in printed


def test_data_on_stdout_is_never_recoded(tmp_path):
    for name, label in (("a", "Приём"), ("b", "Приём 😀")):
        write_files(tmp_path, {"log.csv": f"case,task,start,end\n1,{label},0,6\n"})
        printed = simreel("import", "log.csv", cwd=tmp_path, env=CODE_PAGE).data
        write_files(tmp_path, {name: printed})
    printed = simreel("diff", "a", "b", "--json", cwd=tmp_path, env=CODE_PAGE, status=1).data
    assert ["Приём", "Приём 😀"] in json.loads(printed)["header"].values()


def test_a_star_is_not_taken_for_the_names_of_files(tmp_path):
    write_files(tmp_path, {"log.csv": "case,task,start,end\na,x,0,1\nb,x,0,1\nb,y,1,2\nc,x,0,1\nc,y,1,2\n"})
    assert api.Log(simreel("import", "log.csv", "--last", "*", cwd=tmp_path).data).stats.completed == 3


def test_a_study_in_processes_gives_what_one_process_does(tmp_path):
    write_files(tmp_path, {"desk.toml": DESK.replace("600", "20000")})
    study = ("study", "desk.toml", "--engine", "simpy", "-n", 8, "--json", "--workers")
    assert simreel(*study, 2, cwd=tmp_path).data == simreel(*study, 1, cwd=tmp_path).data
