"""`simreel fetch`, into an empty cache."""

import gzip
import shutil

import pytest

from simreel.site.runtime import pyodide
from tests.helpers import hosted, simreel, tree, write_site

PINS = (*pyodide.CORE, pyodide.PILLOW)


@pytest.fixture
def mirror(tmp_path):
    (tmp_path / "mirror" / "full").mkdir(parents=True)
    for pin in PINS:
        (tmp_path / "mirror" / "full" / pin.name).write_bytes(pyodide.cached(pin))
    return tmp_path / "mirror"


def fetch(tmp_path, *arguments, status=0):
    done = simreel("fetch", *arguments, status=status, env={"SIMREEL_CACHE": str(tmp_path / "cache")})
    return done.stderr, {name.rpartition("/")[2] for name in tree(tmp_path / "cache")}


@pytest.mark.parametrize("form", ["folder", "zip", "tar", "address"])
def test_every_origin(tmp_path, mirror, form):
    with hosted(mirror) as address:
        origins = {"folder": mirror, "address": address + "full"}
        origin = origins.get(form) or shutil.make_archive(tmp_path / "archive", form, mirror)
        assert fetch(tmp_path, "--from", origin)[1] == {pin.name for pin in PINS}


def test_a_wheel_with_a_wrong_hash_is_refused(tmp_path, mirror):
    with (mirror / "full" / pyodide.PILLOW.name).open("ab") as wheel:
        wheel.write(b"\0")
    said, kept = fetch(tmp_path, "--from", mirror, status=1)
    assert f"{pyodide.PILLOW.name} is refused" in said
    assert pyodide.PILLOW.name not in kept


def test_bad_input(tmp_path, mirror):
    assert "did you mean `pillow`?" in fetch(tmp_path, "pilow", "--from", mirror, status=2)[0]
    assert "whl is not there" in fetch(tmp_path, "pandas", "--from", mirror, status=2)[0]
    assert "nor a whole zip or tar" in fetch(tmp_path, "--from", __file__, status=2)[0]


def test_the_pins_are_the_real_files():
    assert [pin[:2] for pin in pyodide.wheels_for(["Pillow"])] == [pyodide.PILLOW[:2]]
    for pin in PINS:
        data = pyodide.cached(pin)
        assert (len(data), len(gzip.compress(data, 6))) == (pin.size, pytest.approx(pin.gzipped, rel=0.02))


def test_without_the_files_a_build_goes_on_and_the_page_names_the_cdn(tmp_path):
    site = write_site(tmp_path / "src", "::: film seconds=1 fps=2\n:::\n")
    env = {"SIMREEL_CACHE": str(tmp_path / "cache"), "PATH": ""}
    assert "`simreel fetch` hosts it" in simreel("build", site, "-o", tmp_path / "dist", env=env).stderr
    html = (tmp_path / "dist" / "index.html").read_text()
    assert pyodide.CDN + pyodide.PILLOW.name in html
    assert "comes from Pyodide’s CDN" in html
