"""A script's files in a site: what its second run is given, and what makes the cache run it again."""

import sqlite3
from contextlib import closing

import simreel as api
from tests.helpers import shop, simreel, write_files, write_site

ARTICLE = "{{ shop.script.arrived }}"


def site_with(folder, code, count, **files):
    return write_files(
        write_site(folder, ARTICLE), {"models/shop.py": shop(code).replace("range(3)", count)} | files
    )


def arrived(site):
    return int((api.build(site, site / "dist") / "index.md").read_text("utf-8").split()[0])


def test_a_new_file_that_the_script_would_find_runs_it_again(tmp_path):
    count = "[path.read_text() for path in Path('data').glob('*.csv')]"
    site = site_with(tmp_path, "from pathlib import Path", count, **{"models/data/jan.csv": "1"})
    assert arrived(site) == 1
    assert arrived(write_files(site, {"models/data/feb.csv": "2"})) == 2


def test_so_does_an_edit_to_a_module_on_the_python_path(tmp_path):
    site = site_with(tmp_path / "site", "from settings import COUNT", "range(COUNT)")
    for count in (1, 22):
        write_files(tmp_path, {"library/settings.py": f"COUNT = {count}"})
        simreel("build", cwd=site, env={"PYTHONPATH": str(tmp_path / "library")})
        assert (site / "dist/index.md").read_text("utf-8").split()[0] == str(count)


def test_a_script_may_write_into_and_list_folders_beside_it(tmp_path):
    code = "import os; open('results/out.csv', 'w').close(); os.listdir('empty')\n"
    code += "os.mkdir('own'); os.listdir('own'); os.rmdir('own')"
    site = site_with(tmp_path, code, "range(2)")
    for name in ("results", "empty"):
        (site / "models" / name).mkdir()
    assert arrived(site) == 2


def test_a_database_is_data_unless_the_script_changes_it(tmp_path):
    code = """\
import sqlite3
with sqlite3.connect("results.db") as results:
    results.execute("create table if not exists runs (n)")
    results.execute("insert into runs values (1)")
"""
    site = site_with(tmp_path, code, "sqlite3.connect('visits.db').execute('select * from visits')")
    for count in (1, 2):
        with closing(sqlite3.connect(site / "models/visits.db")) as visits, visits:
            visits.execute("create table if not exists visits (n)")
            visits.execute("insert into visits values (1)")
        assert arrived(site) == count


def test_an_unused_script_that_is_not_python_is_a_note(tmp_path):
    site = write_files(write_site(tmp_path, "# Home"), {"models/draft.py": "\ndef (:"})
    assert "draft.py:2: invalid syntax" in simreel("build", cwd=site).stderr
