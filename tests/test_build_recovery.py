"""Kills, full disks, a damaged cache and builds at once: the last site and the author's files survive."""

import multiprocessing
import os
import random
import resource
import signal
import subprocess
import sys

import diskcache
import pytest

import simreel as api
from simreel.cache import Cache
from simreel.site.output import folder_swap
from tests.helpers import DESK, ROOT, simreel, tree, write_files, write_site

ARTICLE = "::: replayer\n:::\n\n::: lab\n:::\n\n{{ desk.band.mean }} "
fork = multiprocessing.get_context("fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Return the source and the output of a site. The author has since changed one and added to the other."""
    monkeypatch.setenv("SIMREEL_RUN_CACHE", str(tmp_path / "cache"))
    source = write_site(tmp_path / "work/src", ARTICLE + "old")
    dist = api.build(source, tmp_path / "work/dist")
    (dist / "CNAME").write_text("mine")
    (source / "index.md").write_text(ARTICLE + "new")
    return source, dist


def edition(dist):
    assert api.verify(dist).ok and (dist / "CNAME").read_text() == "mine"
    return (dist / "index.md").read_text().split("\n## ")[0].split()[-1]


def in_a_process(job):
    process = fork.Process(target=job)
    process.start()
    return process


def ended(process):
    process.join()
    return process.exitcode


def build_and_die(source, dist, fatal):
    """Build, and be killed just before the `fatal`th operation on a file beside the site."""
    done = 0

    def audit(event, args):
        nonlocal done
        if (
            event.startswith(("open", "os.", "shutil.", "ctypes."))
            and "src" not in str(args[:1])
            and str(dist.parent) in str(args)
            and (done := done + 1) == fatal
        ):
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(audit)
    api.build(source, dist)


def test_a_build_killed_at_any_moment_leaves_a_whole_site(site):
    source, dist = site
    sources = tree(source)
    seen = set()
    for fatal in sorted(random.Random(1).sample(range(1, 260), 14)):
        ended(in_a_process(lambda fatal=fatal: build_and_die(source, dist, fatal)))
        seen.add(edition(dist))
    api.build(source, dist)
    assert (seen, edition(dist), tree(source)) == ({"old", "new"}, "new", sources)
    assert sorted(path.name for path in dist.parent.iterdir()) == ["dist", "src"]


def test_without_an_exchange_the_next_build_brings_back_a_site_left_aside(site, monkeypatch):
    source, dist = site
    monkeypatch.setattr(folder_swap, "_exchange", lambda *_: False)
    dist.rename(dist.with_name(".dist.simreel-previous"))
    assert edition(api.build(source, dist)) == "new"


def test_a_full_disk_is_an_error_that_loses_nothing(site):
    source, dist = site
    before = tree(dist.parent)

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    (source / "models/desk.toml").write_text(DESK.replace("600", "6000"))
    for words in (["build", source, "-o", dist], ["run", source / "models/desk.toml", "-o", dist / "CNAME"]):
        done = subprocess.run(
            [sys.executable, "-m", "simreel", *words], preexec_fn=fill, capture_output=True, text=True
        )
        assert done.returncode == 2
        assert "cannot write" in done.stderr
        assert "Traceback" not in done.stderr
    (source / "models/desk.toml").write_text(DESK)
    assert tree(dist.parent) == before


@pytest.mark.parametrize("damaged", ["entries", "index"])
def test_a_damaged_cache_changes_nothing(site, tmp_path, damaged):
    source, dist = site
    good = tree(api.build(source, dist))
    rng = random.Random(1)
    [index] = (tmp_path / "cache").rglob("cache.db")
    with diskcache.Cache(index.parent) as store:
        entries = {key: store[key] for key in store}
        for (key, data), other in zip(entries.items(), [*entries.values()][::-1], strict=True):
            store[key] = rng.choice([b"", data[:-9], data[:40] + b"\0" + data[41:], other, ["pickled"]])
    if damaged == "index":
        index.write_bytes(index.read_bytes()[:5000])
    again = tree(api.build(source, dist))
    assert len(entries) > 5 and again | {"timings.json": b""} == good | {"timings.json": b""}
    assert "desk:" not in simreel("build", source, "-o", dist).stderr, "the cache is of use again"


def test_the_cache_clears_away_the_first_releases_entries_and_nothing_else(tmp_path):
    cache = Cache(
        write_files(tmp_path, {f"{'a' * 64}.run": "ours", "cache.db": "theirs", "my.run": "theirs"})
    )
    assert cache.fetch("key", lambda: [b"one", b"", b"two"]) == cache.get("key") == [b"one", b"", b"two"]
    assert {path.name for path in tmp_path.iterdir()} == {"cache.db", "my.run", "simreel-cache"}


def test_builds_at_once_take_turns(site):
    source, dist = site
    builds = [in_a_process(lambda: [api.build(source, dist) for _ in range(4)]) for _ in range(3)]
    assert ([*map(ended, builds)], edition(dist)) == ([0, 0, 0], "new")
    assert sorted(path.name for path in dist.parent.iterdir()) == ["dist", "src"]


def test_two_clean_builds_differ_only_in_their_timings(tmp_path):
    figures = [
        "replayer model=desk",
        "bench",
        "lab",
        "study replications=5",
        "film seconds=1",
        "python",
        "replayer model=ward",
        "python",
    ]
    article = "".join(f"::: {figure}\n:::\n" for figure in figures)
    config = "replications = 10\nengine_replications = 2\n"
    built = []
    for name in ("1", "22"):
        source = write_site(tmp_path / name, article, config)
        (source / "models/ward.py").write_bytes((ROOT / "site_src/models/ward.py").read_bytes())
        simreel(
            "build",
            source,
            "-o",
            source / "dist",
            "--no-cache",
            env={"PYTHONHASHSEED": name, "TZ": f"UTC-{name}"},
        )
        built.append(tree(source / "dist"))
    assert {name for name in built[0] | built[1] if built[0].get(name) != built[1].get(name)} == {
        "timings.json"
    }
