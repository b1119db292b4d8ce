"""The wasm kernel, which every install has, against the accelerator, which is optional."""

import hashlib
import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest

import simreel as api
from simreel import _kernel
from simreel._kernel.native_or_wasm import face
from simreel.log import reading
from tests.helpers import DESK, FACTORY, simreel, tree, write_files, write_site

KERNELS = ["wasm"] if sys.platform == "win32" else ["wasm", "native"]
SCRIPT = """
import simpy

def customer():
    with till.request() as turn:
        yield turn
        yield env.timeout(2)

env = simpy.Environment()
till = simpy.Resource(env)
for _ in range(3):
    env.process(customer())
env.run()
"""


@pytest.fixture(params=KERNELS)
def kernel(request, monkeypatch):
    monkeypatch.setenv("SIMREEL_KERNEL", request.param)
    face.cache_clear()
    yield request.param
    face.cache_clear()


def test_the_version_says_which_kernel_is_in_use(kernel):
    assert simreel("--version").stdout == f"simreel {api.__version__} ({kernel} kernel)\n"


def test_the_accelerator_is_used_when_it_is_there():
    expected = "native" if find_spec("simreel_native") else "wasm"
    assert f"({expected} kernel)" in simreel("--version", env={"SIMREEL_KERNEL": ""}).stdout


def test_an_accelerator_from_other_sources_is_not_used(tmp_path):
    write_files(tmp_path, {"simreel_native.py": "call = lambda *_: b'\"0123456789abcdef\"'"})
    environment = {"PYTHONPATH": str(tmp_path), "SIMREEL_KERNEL": ""}
    assert (
        "wasm kernel; the accelerator was built for another" in simreel("--version", env=environment).stdout
    )
    assert simreel("run", FACTORY, env=environment).data == api.run(FACTORY).text
    insisting = environment | {"SIMREEL_KERNEL": "native"}
    assert "another version" in simreel("run", FACTORY, env=insisting, status=2).stderr


@pytest.mark.posix
def test_every_command_gives_the_same_bytes_either_way(tmp_path):
    article = "::: replayer\n:::\n::: bench\n:::\n::: lab\n:::\n::: study replications=9\n:::\n"
    commands = [
        "run src/models/desk.toml -o log.json",
        "stats log.json --json",
        "verify log.json",
        "export log.json",
        "check src/models/desk.toml --json",
        "study src/models/desk.toml -n 30 --json --plot plot.svg",
        "compare src/models/desk.toml -n 30 --scenario clerks=3 --json",
        "sweep src/models/desk.toml -n 9 --grid clerks=1:3 --no-cache",
        "build src --no-cache",
        "export log.json -o visits.csv",
        "import visits.csv -o imported.json",
        "trace script.py -o traced.json",
    ]

    def outputs(kernel):
        folder = tmp_path / kernel
        options = {"cwd": folder, "env": {"SIMREEL_KERNEL": kernel}}
        write_site(folder / "src", article)
        write_files(folder, {"bad.toml": DESK.replace("servers", "severs"), "bad.json": '{"events":[1]}'})
        write_files(folder, {"script.py": SCRIPT})
        printed = [simreel(*command.split(), **options).data for command in commands]
        errors = [
            simreel(*command.split(), status=2, **options).stderr
            for command in ("check bad.toml", "stats bad.json")
        ]
        return printed, errors, tree(folder) | {"dist/timings.json": b""}

    assert outputs("wasm") == outputs("native")


def test_a_long_log_is_written_and_read_in_pieces(kernel, factory, tmp_path, monkeypatch):
    header = factory.with_params({"horizonMin": 4e5}).spec(1).header_json("rust-wasm-0.1.0")
    pieces = []
    _kernel.run(header, pieces.append, 10**6)
    text = b"".join(pieces)
    assert len(text) > 4e6 and max(map(len, pieces)) < 3e5
    (tmp_path / "log.json").write_bytes(text)
    monkeypatch.setattr(reading, "_STREAMED_ABOVE", 0)
    streamed = api.read_log(tmp_path / "log.json")
    assert (streamed.stats, streamed.sha256) == (api.Log(text).stats, hashlib.sha256(text).hexdigest())
    assert "text" not in vars(streamed)


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_a_failure_of_the_sink_ends_the_run_and_comes_out_as_itself(kernel, factory, failure):
    calls = []
    threads = threading.active_count()

    def sink(piece):
        calls.append(piece)
        raise failure

    with pytest.raises(failure):
        _kernel.run(factory.with_params({"horizonMin": 1e9}).spec(1).header_json(), sink, 10**12)
    for thread in threading.enumerate()[threads:]:
        thread.join(30)
    assert (len(calls), threading.active_count()) == (1, threads)
    assert api.run(factory).stats.events > 0


def test_threads_share_the_kernel(kernel, factory):
    alone = [api.run(factory, seed=seed).text for seed in range(24)]
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(lambda seed: api.run(factory, seed=seed).text, range(24))) == alone


def test_a_cache_that_is_damaged_or_cannot_be_written_only_costs_time(tmp_path):
    def run():
        return simreel(
            "run", FACTORY, env={"SIMREEL_CACHE": str(tmp_path / "cache"), "SIMREEL_KERNEL": "wasm"}
        ).data

    expected = run()
    [compiled] = (tmp_path / "cache").rglob("*.val")
    compiled.write_bytes(compiled.read_bytes()[:-4000] + bytes(4000))
    assert run() == expected == api.run(FACTORY).text
    (tmp_path / "cache").rename(tmp_path / "old")
    (tmp_path / "cache").write_text("a file")
    assert run() == expected


def test_a_streamed_log_in_any_layout_or_with_any_fault_is_read_as_a_whole_one_is(
    kernel, tmp_path, monkeypatch
):
    text = api.run(FACTORY, params={"horizonMin": 2e5}).text
    late = text.rindex(b'"deploy"', 0, 1_500_000)
    sound = [
        json.dumps(json.loads(text), indent=1).encode(),
        text[:late] + text[late:].replace(b"},{", b"}, {"),
    ]
    faulty = [
        text[:late] + text[late:].replace(b'"deploy"', b'"ci_fail"', 1),
        text[:late] + text[late:].replace(b"},{", b"}],[{", 1),
        text[:-9],
        text + b"x",
    ]

    def outcome(streamed_above):
        monkeypatch.setattr(reading, "_STREAMED_ABOVE", streamed_above)
        try:
            return api.read_log(tmp_path / "log.json").stats
        except api.InputError as error:
            return str(error).partition(" at line")[0]

    for variant in [*sound, *faulty]:
        (tmp_path / "log.json").write_bytes(variant)
        assert outcome(0) == outcome(10**9)
        assert isinstance(outcome(0), str) == (variant in faulty)
