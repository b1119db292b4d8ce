"""A command that is told to stop leaves no process and no partial file behind."""

import signal
import subprocess
import sys

import psutil
import pytest

from tests.helpers import DESK, ENDLESS, eventually, has_ended, tree, write_files, write_site

SLOW_FUNCTION = f"""\
import simreel

@simreel.simulation()
def shop(params, seed, log):
    log.start(1, "a", "till")
    if seed != 42:
        exec({ENDLESS!r})
"""
# Each command is listed with the number of its processes that are at work once it is under way.
JOBS = {
    "trace endless.py": 1,
    "study slow.py --workers 2": 2,
    "sweep long.toml --grid clerks=2,3 --engine simpy --workers 2 -o out.csv": 2,
    "serve site --port 0": 2,
    "serve site --port 0 --api --workers 1": 3,
}


@pytest.fixture
def start(tmp_path):
    work = write_site(tmp_path / "work/site", "::: replayer model=endless\n:::\n").parent
    started = []
    write_files(work, {"endless.py": ENDLESS, "site/models/endless.py": ENDLESS, "slow.py": SLOW_FUNCTION})
    write_files(work, {"long.toml": DESK.replace("600", "6e6"), "longer.toml": DESK.replace("600", "6e10")})
    (work / "temporary").mkdir()

    def start(command, **environment):
        environment |= dict.fromkeys(("TMPDIR", "TEMP"), str(work / "temporary"))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        words = [sys.executable, "-m", "simreel", *command.split()]
        started.append(psutil.Popen(words, cwd=work, env=psutil.Process().environ() | environment, **streams))
        return started[-1]

    start.work = work
    start.before = tree(work)
    yield start
    for process in started:
        if process.poll() is None:
            process.kill()


def workers_of(process, count):
    def found():
        try:
            children = process.children(recursive=True)
            working = [child for child in children if "resource_tracker" not in " ".join(child.cmdline())]
            return len(working) >= count and all(child.num_threads() > 1 for child in working) and children
        except (psutil.Error, OSError):  # One is only starting, or has ended while it was being looked at.
            return False

    return eventually(found)


@pytest.mark.posix
@pytest.mark.parametrize("command", JOBS)
def test_sigterm(start, command):
    process = start(command)
    workers = workers_of(process, JOBS[command])
    process.terminate()
    assert b"Traceback" not in process.communicate(timeout=60)[1]
    eventually(lambda: all(map(has_ended, workers)))
    assert process.returncode == 143
    assert tree(start.work) == start.before
    assert not any((start.work / "temporary").iterdir())


@pytest.mark.parametrize("command", JOBS)
def test_workers_end_even_when_the_command_is_killed(start, command):
    process = start(command)
    workers = workers_of(process, JOBS[command])
    process.kill()
    process.wait()
    eventually(lambda: all(map(has_ended, workers)))


@pytest.mark.posix
@pytest.mark.parametrize("kernel", ["native", "wasm"])
@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT"])
def test_a_log_that_is_half_written_is_removed(start, kernel, name):
    process = start("run longer.toml --max-events 1000000000000 -o log.json", SIMREEL_KERNEL=kernel)
    eventually(lambda: any(draft.stat().st_size for draft in start.work.glob(".log.json.*")))
    process.send_signal(getattr(signal, name))
    assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode > 0
    assert tree(start.work) == start.before
