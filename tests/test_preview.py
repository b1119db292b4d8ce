"""`simreel serve` on a site's source, as the page's script meets it."""

import json
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest

from tests.helpers import (
    DESK,
    ENDLESS,
    eventually,
    has_ended,
    serving,
    shop,
    simreel,
    write_files,
    write_site,
)


def get(address, path=""):
    connection = HTTPConnection(urlsplit(address).netloc, timeout=60)
    connection.request("GET", f"/{path}")
    response = connection.getresponse()
    return response.status, response.read().decode()


def state(address):
    return json.loads(get(address, "__simreel/state")[1])


def shows(address, text, path=""):
    return eventually(lambda: text in get(address, path)[1])


@pytest.mark.parametrize("flags", [[], ["--api", "--workers=1"]])
def test_a_save_ends_a_build_that_never_would(tmp_path, flags):
    site = write_site(tmp_path / "site", "{{ shop.script.completed }} served")
    write_files(site, {"models/shop.py": shop()})
    stuck = f"import os; open({str(tmp_path / 'pid')!r}, 'w').write(str(os.getpid()))\n{ENDLESS}"
    with serving(site, *flags) as (address, _):
        shows(address, ">3</a> served")
        write_files(site, {"models/shop.py": stuck})
        script = psutil.Process(
            int(eventually(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text()))
        )
        assert state(address)["building"] and ">3</a> served" in get(address)[1]
        write_files(site, {"models/shop.py": shop().replace("range(3)", "range(2)")})
        shows(address, ">2</a> served")
        eventually(lambda: has_ended(script) and not state(address)["building"])


def test_a_script_that_writes_beside_itself_does_not_keep_the_build_going(tmp_path):
    site = write_site(tmp_path, "{{ shop.script.completed }} served")
    noisy = "import time; open(f'run-{time.time()}.csv', 'w').write('x'); time.sleep(0.3); 1 / 0"
    write_files(site, {"models/shop.py": noisy})

    def settled():
        before = state(address)
        time.sleep(1.5)
        return not before["building"] and state(address) == before

    with serving(site) as (address, _):
        eventually(settled)
        assert "ZeroDivisionError" in state(address)["error"]


def test_data_that_a_script_reads_is_watched(tmp_path):
    site = write_site(tmp_path, "{{ shop.script.completed }} served")
    write_files(
        site, {"models/shop.py": shop().replace("range(3)", "open('queue.txt')"), "models/queue.txt": "a"}
    )
    with serving(site) as (address, _):
        for count in range(1, 5):
            write_files(site, {"models/queue.txt": "a\n" * count})
            shows(address, f">{count}</a> served")


def test_a_renamed_page_and_an_unused_model_show_their_problems(tmp_path):
    site = write_files(write_site(tmp_path, "# Home"), {"old.md": "# Old"})
    with serving(site) as (address, _):
        shows(address, "Old</h1>", "old.html")
        (site / "old.md").rename(site / "new.md")
        shows(address, '<a href="/new.html">', "old.html")
        assert get(address, "old.html")[0] == 404 and "reload.js" in get(address, "old.html")[1]
        write_files(site, {"models/desk.toml": DESK.replace("servers", "severs")})
        [warning] = eventually(lambda: state(address)["warnings"])
        assert "desk.toml:14: unknown key `severs`" in warning and state(address)["error"] is None


def test_a_port_that_is_in_use_is_refused(tmp_path):
    with serving(write_site(tmp_path, "# Home")) as (address, _):
        assert "try another" in simreel("serve", tmp_path, "--port", urlsplit(address).port, status=2).stderr
