"""Past a limit, the refusal is clear, and comes under a cap on memory and on processor time."""

import gzip
import json
import resource
import subprocess
import sys
from types import SimpleNamespace

import pytest
import wasmtime

import simreel as api
from simreel import _kernel
from simreel._kernel.native_or_wasm import Face
from simreel._kernel.wasm import WasmKernel
from simreel.files import ASSETS
from simreel.log import reading
from simreel.studies.optimising.search import Search
from tests.helpers import DESK, model_from, shop, simreel, toml, write_files, write_site
from tests.test_import_files import CSV, FILES


def refusal(folder, *words):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    command = [sys.executable, "-m", "simreel", *words]
    done = subprocess.run(
        command, cwd=folder, preexec_fn=cap, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    assert (done.returncode, "Traceback" in done.stderr) == (2, False), done.stderr
    return done.stderr


def network(sources, stations):
    def station(n):
        onward = [{"to": f"s{n + 1}", "p": 0.5}] if n + 1 < stations else []
        return {"name": f"s{n}", "servers": 1, "service": {"fixed": 1}, "next": [*onward, {"to": "out"}]}

    feeds = [{"name": f"in{n}", "every": {"fixed": 1}, "next": "s0"} for n in range(sources)]
    return toml(
        {
            "horizon": 9,
            "source": feeds,
            "station": [*map(station, range(stations))],
            "exit": [{"name": "out"}],
        }
    )


CASES = {
    "places": ("check", network(1, 1000), "at most 1000 places"),
    "sources": ("check", network(101, 1), "at most 100 sources"),
    "pairs": ("check", network(100, 101), "at most 10000 pairs"),
    "bytes": ("check", DESK + "#" * 2_000_000, "over the limit of 2 MB"),
    "toml depth": ("check", "a = " + "[" * 100_000, "nested too deeply"),
    "log depth": ("stats", '{"events":[],"header":' + "[" * 100_000, "recursion limit"),
    "events": ("run --engine simpy", DESK.replace("600", "1e12"), "limit of 20000000 events"),
    "items": ("run", DESK.replace("600", "1e8").replace("= 8 ", "= 1e9 "), "5000000 items in the system"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_limit(tmp_path, case):
    command, text, words = CASES[case]
    (tmp_path / "input").write_text(text)
    assert words in refusal(tmp_path, *command.split(), "input")


@pytest.mark.parametrize(
    ("command", "words"), [("import", "200 MB"), ("check", "2 MB"), ("export", "500 MB")]
)
def test_an_endless_input(tmp_path, command, words):
    assert words in refusal(tmp_path, command, "/dev/zero")


def test_a_picture_and_a_list_of_actions(tmp_path):
    names = [f"s{n}" for n in range(64)]
    routes = [*({"to": name, "p": 1 / 128} for name in names), {"to": "out"}]
    stations = [{"name": name, "servers": 1, "service": {"fixed": 1}, "next": routes} for name in names]
    source = {"name": "in", "every": {"fixed": 1}, "next": "s0"}
    tangle = toml({"horizon": 9, "source": [source], "station": stations, "exit": [{"name": "out"}]})
    write_site(tmp_path, "::: replayer\n:::\n", 'engines = ["rust"]\nreplications = 2\n', big=tangle)
    assert "index.md:1: the model has more than 4000 routes" in refusal(tmp_path, "build", ".")
    (tmp_path / "do.json").write_text(json.dumps([{"at": 1, "action": "crash", "args": ["s0"]}] * 1001))
    assert "at most 1,000 actions" in refusal(tmp_path, "run", "models/big.toml", "--actions", "do.json")


def test_a_long_log_streams_to_the_same_figures_and_verifies(tmp_path):
    log = api.run(model_from(DESK.replace("600", "6e5")))
    log.save(tmp_path / "long.json")
    assert len(log.text) > reading._STREAMED_ABOVE
    streamed = api.read_log(tmp_path / "long.json")
    assert (streamed.stats, streamed.sha256, streamed.header) == (log.stats, log.sha256, log.header)
    assert "text" not in vars(streamed)
    simreel("verify", tmp_path / "long.json")
    (tmp_path / "long.json").write_bytes(log.text.replace(b'"seed":42', b'"seed":43'))
    with pytest.raises(api.InputError, match="has changed since it was read"):
        streamed.save(tmp_path / "copy.json")
    assert "event 1 is" in simreel("verify", tmp_path / "long.json", status=1).stdout


def step(name, onward="out", **keys):
    return {"name": name, "servers": 1, "service": {"fixed": 1}, "next": onward} | keys


def small(source=None, desk=None, others=(), **keys):
    """Return a model of one desk, with some keys added to it, to its source or to the desk."""
    source = {"name": "in", "next": "desk"} | (source or {"every": {"fixed": 1}})
    stations = [step("desk") | (desk or {}), *others]
    return toml({"horizon": 9, "source": [source], "station": stations, "exit": [{"name": "out"}]} | keys)


def names(prefix, count):
    return [f"{prefix}{n}" for n in range(count)]


def routes(places, **keys):
    return [*({"to": place, "p": 1e-4} | keys for place in places), {"to": "out"}]


MODELS_PAST_A_LIMIT = {
    "variables as places": (lambda: small(variables=dict.fromkeys(names("v", 998), 0)), "1,?000 places"),
    "resources as places": (
        lambda: small(resource=[{"name": name, "units": 1} for name in names("r", 998)]),
        "1,?000 places",
    ),
    "classes": (
        lambda: small({"every": {"fixed": 1}, "classes": dict.fromkeys(names("c", 128), 1 / 128)}),
        "100 (sources|classes)",
    ),
    "types of event": (
        lambda: small(
            desk={"next": "s0"}, others=[step(name, routes(names("s", 100))) for name in names("s", 100)]
        ),
        "10000 types of event",
    ),
    "routes": (lambda: small(desk={"next": routes(["out"] * 1000)}), "over 1000"),
    "a value": (
        lambda: small(desk={"on_end": {"v": "v * 1e15"}}, variables={"v": 1e15}),
        "1e100",
    ),
    "branches": (
        lambda: small(desk={"next": [{"fork": names("s", 101)}]}, others=[*map(step, names("s", 101))]),
        "at most 100 items",
    ),
    "ways to meet needs": (
        lambda: small(
            desk={"needs": [{"any": names("a", 16)}, {"any": names("b", 17)}]},
            resource=[{"name": name, "units": 1} for name in names("a", 16) + names("b", 17)],
        ),
        "more than 256 ways",
    ),
    "units that fail": (
        lambda: small(desk={"servers": 1001, "failures": {"up": {"fixed": 5}, "down": {"fixed": 1}}}),
        "at most 1,000 units",
    ),
    "initial items": (lambda: small({"initial": 100_001}), "from 0 to 100,000"),
    "a group": (lambda: small({"every": {"fixed": 1}, "group": 100_001}), "100,000"),
    "a group that is drawn": (
        lambda: small({"every": {"fixed": 1}, "group": {"uniform": [2e5, 3e5]}}),
        "over 100,000",
    ),
    "the horizon": (lambda: small({"initial": 1}, horizon=1.1e12), "1e12"),
    "a large number": (lambda: small(desk={"service": {"fixed": 2e15}}), "from 1e-15 to 1e15"),
    "a small number": (lambda: small(desk={"service": {"fixed": 5e-16}}), "from 1e-15 to 1e15"),
    "targets": (
        lambda: small(targets={name: {"time_in_system": 1} for name in names("t", 101)}),
        "at most 100 items",
    ),
    "measures": (lambda: small(measures=dict.fromkeys(names("m", 101), 1)), "at most 100 items"),
}


@pytest.mark.parametrize("case", MODELS_PAST_A_LIMIT)
def test_a_limit_of_a_model(case):
    text, words = MODELS_PAST_A_LIMIT[case]
    with pytest.raises(api.SimreelError, match=words):
        api.run(model_from(text()))


@pytest.mark.parametrize(
    "counting", [{"streams": "keyed"}, {"desk": {"max_visits": 9, "on_max_visits": "out"}}]
)
def test_a_run_that_counts_visits_holds_fewer_items(counting):
    keys = {"source": {"every": {"fixed": 1e-5}}, "others": [*map(step, names("s", 499))]}
    with pytest.raises(api.RunError, match="200000 items in the system"):
        api.run(model_from(small(**keys, **counting)))
    assert api.run(model_from(small(**keys, horizon=2.1))).stats.in_system > 200_000


def test_the_wasm_kernel_says_when_its_memory_is_full_and_then_goes_on(monkeypatch):
    """The memory is held to 40 MB here, and it fails in the same way at 4 GB."""

    class SmallStore(wasmtime.Store):
        def __init__(self, engine):
            super().__init__(engine)
            self.set_limits(memory_size=40_000_000)

    monkeypatch.setattr(wasmtime, "Store", SmallStore)
    kernel = WasmKernel(ASSETS / "tools-kernel.wasm")
    monkeypatch.setattr(_kernel, "face", lambda: Face("wasm kernel", kernel.call))
    with pytest.raises(api.RunError, match="limit of 4 GB of memory"):
        api.study(model_from(small({"every": {"fixed": 2e-6}})), replications=2, workers=1)
    assert api.run(model_from(small())).stats.arrived == 8


def test_the_limits_of_actions():
    with pytest.raises(api.InputError, match=r"10,?000"):
        api.run(model_from(DESK), actions=[{"at": 1, "action": "publish", "args": ["door", 10_001]}])
    source = {"every": {"fixed": 1}, "classes": dict.fromkeys(names("c", 64), 1 / 64)}
    large = small(source, {"servers": "p0"}, params=dict.fromkeys(names("p", 2000), 1))
    with pytest.raises(api.RunError, match="too large for this many sources and set_param actions"):
        # Were each action checked first, the error would be that a station needs a server.
        api.run(model_from(large), actions=[{"at": 1, "action": "set_param", "args": ["p0", 0]}] * 40)


def test_the_limits_of_studies():
    many = names("p", 51)
    model = model_from(small(params=dict.fromkeys(many, 1)))
    with pytest.raises(api.InputError, match="from 2 to 1,000,000"):
        api.study(model, replications=1_000_001)
    with pytest.raises(api.InputError, match="from 1 to 100,000 points"):
        api.sweep(model, {"p0": range(11), "p1": range(9091)})
    with pytest.raises(api.InputError, match="from 1 to 50 parameters"):
        api.optimise(model, {name: [1, 2] for name in many}, maximise="throughput")


def test_a_search_ends_at_its_limit_of_settings():
    leader = SimpleNamespace(position=(5, 5), rank=(0, 0), qualifies=True)
    wide = Search([100, 100], leader.position)
    assert wide.further(leader, [leader] * 4999)
    assert not wide.further(leader, [leader] * 5000)


LONG = small({"initial": 1}, horizon=1001 * 1440)
FIGURES_PAST_A_LIMIT = {
    "a range": ('sweep grid="clerks=1:10001"', DESK, "at most 10,000 values"),
    "a second parameter": (
        'sweep grid="a=1,2; b=1:7"',
        small(params={"a": 1, "b": 1}),
        "another with up to 6",
    ),
    "a what-if's stops": ('whatif params="clerks=1:202"', DESK, "from 2 to 201 stops"),
    "a slider's stops": ("capacity param=clerks min=1 max=202 step=1", DESK, "more than 201 stops"),
    "days": ("profile metric=arrived by=day", LONG, "to 1,000 periods"),
    "periods": (
        "profile metric=arrived by=hour",
        small({"initial": 1}, horizon=6_000_060),
        "100,000 periods",
    ),
    "a film": ("film", network(1, 31), "at most 30 stations"),
    "an icon": ("replayer", small(desk={"icon": "big.png"}), "limit of 5 MB"),
}


@pytest.mark.parametrize("case", FIGURES_PAST_A_LIMIT)
def test_a_limit_of_a_figure(tmp_path, case):
    figure, model, words = FIGURES_PAST_A_LIMIT[case]
    site = write_site(tmp_path / "site", f"::: {figure}\n:::\n", desk=model)
    if "big.png" in model:
        write_files(site, {"models/big.png": bytes(5_000_001)})
    with pytest.raises(api.InputError, match=words):
        api.build(site, tmp_path / "dist")


@pytest.mark.parametrize("name", ["index.md", "simreel.toml", "actions.json"])
def test_the_size_of_a_page_of_settings_and_of_actions(tmp_path, name):
    site = write_files(write_site(tmp_path / "site", "# A page"), {name: " " * 2_000_001})
    with pytest.raises(api.InputError, match=f"{name}.*limit of 2 MB"):
        if name == "actions.json":
            api.run(model_from(DESK), actions=site / name)
        else:
            api.build(site, tmp_path / "dist")


@pytest.mark.parametrize(
    ("constant", "data"),
    [
        ("reading.MOST_BYTES", lambda: gzip.compress(CSV.encode() * 100)),
        ("workbooks._MOST_UNPACKED_BYTES", FILES["workbook"]),
        ("xes._MOST_BYTES", FILES["gzipped XES"]),
    ],
)
def test_the_size_of_an_unpacked_table(tmp_path, monkeypatch, constant, data):
    monkeypatch.setattr(f"simreel.tables.{constant}", 1000)
    (tmp_path / "table").write_bytes(data())
    with pytest.raises(api.InputError, match=r"unpacked, it is over the limit of \d+ MB"):
        api.import_csv(tmp_path / "table")


def test_the_times_of_a_timetable_in_a_file(tmp_path):
    model = small({"at": {"file": "times.csv", "column": "time"}})
    write_files(tmp_path, {"model.toml": model, "times.csv": "time\n" + "1\n" * 100_001})
    with pytest.raises(api.InputError, match="at most 100,000 times, and this has 100,001"):
        api.load_model(tmp_path / "model.toml")


def visits(cases, activities):
    rows = (f"c{c},a{a},{c * 7 + a},{c * 7 + a + 1}\n" for c in range(cases) for a in range(activities))
    return "case,activity,start,end\n" + "".join(rows)


def test_the_limits_of_an_import(read, monkeypatch):
    with pytest.raises(api.InputError, match=r"1,?000"):
        read(visits(1, 1001))
    monkeypatch.setattr("simreel.portable.trace.log_assembly.MOST_EVENTS", 20)
    with pytest.raises(api.SimreelError, match="the limit of 20 events"):
        read(visits(5, 2))


def test_the_limits_of_a_fit(read):
    with pytest.raises(api.InputError, match="49 finished cases, and a fit needs at least 50"):
        api.fit(read(visits(49, 1)), hold_out=0)
    with pytest.raises(api.InputError, match="61 activities that are not rare, and a fit takes at most 60"):
        api.fit(read(visits(60, 61)), hold_out=0)


@pytest.mark.parametrize(
    ("lowering", "words"),
    [
        ("import simreel.portable.trace.log_assembly as m; m.MOST_EVENTS = 5", "the limit of 5 events"),
        (
            "import simreel.portable.trace.hooks.simpy_resources as m; m.MOST_FIELDS = 3",
            "the tracer’s limit of 10,000,000 starts",
        ),
    ],
)
def test_the_limits_of_a_trace(tmp_path, lowering, words):
    """The script runs in a Python of its own, so it lowers the limit itself."""
    (tmp_path / "shop.py").write_text(shop(before=lowering))
    with pytest.raises(api.SimreelError, match=words):
        api.trace(tmp_path / "shop.py")
