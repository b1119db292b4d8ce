"""What a site gives a reader's browser for a script's libraries, and what it says of them."""

import json
import re
import zipfile
from importlib.metadata import version

import pytest

from simreel.portable.trace.imports import imported
from simreel.portable.wording import size
from simreel.site.runtime import pyodide
from tests.helpers import shop, simreel, write_files, write_library, write_site


def build(folder, code, **environment):
    write_files(
        write_site(folder, "::: replayer model=shop\n:::\n::: python\n:::\n"), {"models/shop.py": shop(code)}
    )
    said = simreel("build", cwd=folder, env=environment).stderr
    page = (folder / "dist/index.html").read_text("utf-8")
    return said, page, json.loads(re.search('id="simreel-data">(.*)</script>', page)[1])


def wanted(data):
    return [
        re.sub(r".*/|[-.].*", "", package["url"]) for package in data["python"]["packages"]["script-shop"]
    ]


@pytest.mark.parametrize(
    ("code", "is_needed"),
    [
        ("try:\n import x\nexcept ImportError:\n x = None", False),
        ("try:\n from x import y\n def f(): ...\nexcept (OSError, ModuleNotFoundError):\n pass", False),
        ("try:\n import x\n has = True\nexcept:\n has = False", False),
        ("with contextlib.suppress(ImportError):\n import x", False),
        ("if typing.TYPE_CHECKING:\n import x", False),
        ("def f():\n import x", True),
        ("try:\n import y\nexcept ImportError:\n import x", True),
        ("try:\n import x\nexcept ImportError:\n sys.exit('install x')", True),
        ("try:\n import x\nexcept ImportError:\n raise", True),
        ("try:\n import x\n x.run()\nexcept Exception as error:\n print(error)", True),
        ("try:\n import x\nexcept KeyError:\n pass", True),
    ],
)
def test_guarded_imports(code, is_needed):
    assert ("x" in imported({"a.py": code.encode()}, guarded_too=False)) == is_needed


def test_guarded_and_unreached_imports_do_not_stop_a_rerun(tmp_path):
    code = "try:\n import watchfiles, numba\nexcept ImportError:\n pass\ndef plot():\n import plotnine"
    _, _, data = build(tmp_path, code)
    assert wanted(data) == ["simreel", "rfc8785", "simpy", "script"]
    assert (
        f"watchfiles ({version('watchfiles')} at the build, left out here)"
        in data["models"]["shop"]["engines"]["script"]["differences"]
    )


def test_a_pure_library_is_passed_on_with_what_it_needs(tmp_path):
    libraries = tmp_path / "site-packages"
    # It imports numpy without requiring it, as sim-tools does scipy.
    needs = ["tiny-helper", "never-used", 'absent; extra == "docs"']
    write_library(
        libraries, "ward-tools", {"__init__.py": "import numpy, tiny_helper", "rates.csv": "1"}, needs
    )
    for name in ("tiny-helper", "never-used"):
        write_library(libraries, name, {"__init__.py": ""})
    said, _, data = build(tmp_path / "site", "import ward_tools", PYTHONPATH=str(libraries))
    assert wanted(data) == ["simreel", "rfc8785", "simpy", "ward", "tiny", "script", "numpy"]
    assert "the installed files of ward-tools and tiny-helper" in said
    with zipfile.ZipFile(tmp_path / "site/dist/python/ward-tools.zip") as archive:
        names = {name.rpartition("/")[2] for name in archive.namelist()}
    assert names == {"__init__.py", "rates.csv", "METADATA", "LICENSE"}
    assert "The terms of tiny-helper" in (tmp_path / "site/dist/licences.txt").read_text("utf-8")


def test_a_compiled_library_that_pyodide_lacks_is_named_and_nothing_is_published(tmp_path):
    said, page, _ = build(tmp_path, "import watchfiles")
    assert "Pyodide has no watchfiles" in said and "The script needs watchfiles" in page
    assert not (tmp_path / "dist/python").exists() and "can read" not in said


def test_without_npm_pyodide_still_has_numpy_and_the_size_counts_it(tmp_path):
    said, page, data = build(
        tmp_path / "site", "import numpy", PATH="", SIMREEL_CACHE=str(tmp_path / "cache")
    )
    assert "has no" not in said and wanted(data)[-1] == "numpy"
    [numpy] = pyodide.wheels_for(["numpy"])
    assert numpy.size == len(pyodide.cached(numpy))
    _, hosted_page, _ = build(tmp_path / "hosted", "import numpy")
    manifest = json.loads((tmp_path / "hosted/dist/manifest.json").read_bytes())
    parts = (
        file for name, file in manifest["files"].items() if re.match("python/|pyodide/|assets/pyodide", name)
    )
    total = size(sum(part["gzipped"] for part in parts))
    for html in (page, hosted_page):
        assert f"Load Python ({total})" in html and f'data-python-size="{total}"' in html


def test_a_wheel_that_cannot_be_measured_is_named(tmp_path):
    _, page, _ = build(tmp_path, "import yaml")
    assert "Load Python (over " in page and 'data-python-size="over ' in page
    assert "To that add pyyaml, which the build could not measure." in page
