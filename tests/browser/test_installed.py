"""simreel as an author gets it: installed outside the checkout, with no compiler and no Node."""

import os
import shutil
import subprocess
import sys
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from tests.browser.locators import figure, part, replayer
from tests.helpers import ROOT


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A repository of what a commit of this tree would hold."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-co", "--exclude-standard", "-z", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
    for step in (("init",), ("add", "."), (*identity, "commit", "-m", "Snapshot")):
        run("git", *step, cwd=folder)
    return folder


def test_new_then_build_gives_a_site_that_verifies_in_pyodide(repository, tmp_path, open_page, host):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    environment = os.environ | {"PATH": str(tmp_path / "bin"), "SIMREEL_RUN_CACHE": str(tmp_path / "runs")}
    # A library with no wheel could compile itself with a tool that it finds by a whole path.
    environment |= {"PIP_ONLY_BINARY": ":all:", "PIP_NO_BINARY": "simreel"}
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    pip = (sys.executable, "-m", "pip")
    install = (*pip, "--python", tmp_path / "venv/bin/python", "install", "--no-compile")
    run(*install, f"git+{repository.as_uri()}", env=environment)

    # A wheel holds just what that has installed, so the rest of the test is of both.
    run(*pip, "wheel", "--no-deps", "-w", tmp_path, repository, env=environment)
    [installed] = tmp_path.glob("venv/lib/*/site-packages")
    with ZipFile(next(tmp_path.glob("simreel-*-py3-none-any.whl"))) as wheel:
        packed = {name: wheel.read(name) for name in wheel.namelist() if not name.endswith("/RECORD")}
    assert packed == {name: (installed / name).read_bytes() for name in packed}
    files = (path for path in (installed / "simreel").rglob("*") if path.is_file())
    assert {path.relative_to(installed).as_posix() for path in files} <= packed.keys()

    [about] = installed.glob("simreel-*.dist-info")
    assert "License-Expression: MIT" in (about / "METADATA").read_text()
    assert "The simreel authors" in (about / "licenses/LICENSE").read_text()
    assert "(wasm kernel)" in run(tmp_path / "venv/bin/simreel", "--version", env=environment)
    for arguments in (("new", "study"), ("build", "study"), ("verify", "dist")):
        run(tmp_path / "venv/bin/simreel", *arguments, cwd=tmp_path, env=environment)
    page = open_page(host(tmp_path / "dist"))
    expect(part(replayer(page), "verdict")).to_have_text("match")
    part(figure(page, "python"), "run").click()
    expect(part(figure(page, "python"), "status")).to_contain_text("Its hash matches")
