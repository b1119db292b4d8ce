"""Damaged input gives a result or a clear error, never a traceback. FUZZ=100 tries 100 times as much."""

import gzip
import io
import json
import os
import random
import re
import zipfile
from contextlib import suppress

import pytest

import simreel as api
from bench.table_files import random_visits, save_in_every_format
from simreel.cache import Cache
from simreel.progress import Progress
from simreel.site.build import render_site
from tests.helpers import DESK, ROOT, model_from, toml, write_site
from tests.language.random_models import random_case
from tests.test_actions import LINE, action_list
from tests.test_import import ACTIVITIES, VIDIGI
from tests.test_import_files import CSV, FILES, xes

EFFORT = float(os.environ.get("FUZZ", "1"))
MODELS = [
    LINE,
    DESK,
    *(
        re.sub(r"horizon = .*", "horizon = 30", (ROOT / f"site_src/models/{name}.toml").read_text())
        for name in ("busy_day", "rabbitmq")
    ),
]
ACTIONS = action_list(
    (1, "unbind", "desk", "done", "bin"),
    (5, "crash", "desk"),
    (6, "set_param", "clerks", 3),
    (9, "restore", "desk"),
)
ARTICLE = """\
---
title: A page
order: 2
---
# {{ line.params.gap }} and {{ line.rust.stations.desk.mean_wait:.1f }} [link](index.md#top)[^1]

::: replayer at=3 seed=42 engine=rust
:::
::: capacity param=work min=1 max=4 step=1
:::
::: lab name=day seed=1 controls="crash desk; set_param gap 1 3; publish door 2" setup="publish door 1"
:::
::: step title=A do="set_servers desk 1" until=+15 highlight=desk seconds=2
1. `desk_start x2` {{ day.1.waiting.desk }}
:::
::: compare scenarios="more: clerks=3" replications=2 warmup=1 metrics=throughput
:::
::: sweep grid="work=1:3:2" replications=2
:::
::: whatif params="clerks=1:2" replications=2
:::

[^1]: Note.
"""
ODD_NUMBERS = [
    "0",
    "-1",
    "1",
    "2",
    "0.5",
    "-0.0",
    "1e-320",
    "1e-7",
    "1e12",
    "1e308",
    "1e999",
    "4294967296",
    "9" * 30,
    "nan",
    "inf",
]
ODD_VALUES = ['""', '"unlimited"', "null", "true", "[]", "{}", "[[]]", '{"a":1}', '"\\u0000"', '"\\ud800"']
ODD_CHARACTERS = ['"', "'", "\\", "\n", "\0", "²", "٣", "<b>", "é" * 300, "[" * 200]
PUNCTUATION = [";", ",", ":", "=", ":::", "{{", "}}", "`", "%", "..", "/", " ", ""]
ODD = [*ODD_NUMBERS, *ODD_VALUES, *ODD_CHARACTERS, *PUNCTUATION]
TOKEN = re.compile(r'"[\w -]*"|[\w.+-]+|.', re.S)

GOALS = """\
[targets]
prompt = { wait = "clerks", at = "desk", share = 0.9, label = "Seen soon" }
brief = { time_in_system = 15, of = "door" }

[measures]
wages = "10 * 18 * clerks"
cost = { value = "wages + arrived / stations.desk.utilisation - targets.brief", label = "Cost", unit = "£" }
"""
FITTED = '[fitted]\nlog = "0123456789abcdef"\nuntil = 120.5\ntrusted = false\n'
SHORT_DESK = DESK.replace("600", "60")
WITH_EXPRESSIONS = """\
horizon = {horizon}
params = {{ gap = 2 }}
variables = {{ stock = 3 }}
measures = {{ cost = {measure} }}
source = [{{ name = "door", every = {{ fixed = {every} }}, set = {{ weight = {set} }}, next = "desk" }}]
exit = [{{ name = "done" }}, {{ name = "other" }}]

[[station]]
name = "desk"
servers = {servers}
service = {{ uniform = [0, {service}] }}
order = {order}
wait_until = {wait_until}
on_end = {{ stock = {on_end} }}
next = [{{ to = "other", when = {when} }}, {{ to = "other", p = {p} }}, {{ to = "done" }}]
"""
SOUND_EXPRESSIONS = {
    "horizon": "10 * gap",
    "measure": "gap * throughput",
    "every": "gap",
    "set": "now % 3",
    "servers": "gap - 1",
    "service": "5 + item.weight",
    "order": "-item.age",
    "wait_until": "now > 3",
    "on_end": "stock + 1",
    "when": "queue('desk') > 1",
    "p": "0.5 if stock else 0",
}
TERMS = [
    *("0", "1", "2", "0.5", "1e15", "1e-15", "1e100", "gap", "gap", "stock", "now", "item.age"),
    *("item.weight", "queue('desk')", "busy('desk')", "free('desk')", "up('desk')"),
]
OPERATORS = ["+", "-", "*", "/", "//", "%", "<", "<=", "==", "!=", ">", "and", "or"]
HOSTILE_EXPRESSIONS = [
    *("__import__('os')", "().__class__", "item.__dict__", "lambda: 1", "[x for x in now]", "(x := 1)"),
    *("9 ** 9 ** 9", "1 << 9999", "'a' * 9", "f'{now}'", "b'a'", "1j", "...", "None", "await now", "yield"),
    *("min()", "min(*now)", "max(a=1)", "abs(1, 2)", "queue()", "queue(1)", "queue('')", "queue('\\ud800')"),
    *("item", "item.a.b", "batch.size", "now()", "now[0]", "1 in now", "1 is 1", "~1", "1 < now < 3", "1; 2"),
    *("", " ", "\0", "1\n2", "1 # 2", "\uff4eow", "٣", "'\\d'", "1if 1else 2", "0x" + "f" * 900, "9" * 900),
    *("1e999", "1e999 - 1e999", "floor(1e308 * 10)", "1 / 0", "1 % 0", "1e-320", "-0.0", "1e100 * 1e100"),
    *("(" * 400 + "1" + ")" * 400, "-" * 990 + "1", "not " * 240 + "1", "1" + "+1" * 490, "a" + ".a" * 490),
    "queue(" + "-" * 990 + "1)",
]


def mutants(originals, count):
    """Yield copies of the originals in which a few tokens or lines are swapped, dropped or repeated."""
    rng = random.Random(count)
    for _ in range(int(count * EFFORT)):
        text = rng.choice(originals)
        parts = text.splitlines(keepends=True) if rng.random() < 0.15 else TOKEN.findall(text)
        words = [at for at, part in enumerate(parts) if len(part) > 1 or part.isalnum()]
        for at in rng.choices(
            words if rng.random() < 0.85 else range(len(parts)), k=rng.choice([1, 1, 2, 4])
        ):
            alike = [
                parts[word] for word in words if parts[word][:1].isdigit() == parts[at][:1].isdigit()
            ] or ODD
            parts[at] = rng.choice(
                [
                    rng.choice(ODD),
                    rng.choice(ODD_NUMBERS),
                    rng.choice(alike),
                    rng.choice(alike),
                    parts[at] * 2,
                ]
            )
        yield "".join(parts)


def byte_mutants(originals, count):
    """Yield copies of the originals in which a few bytes are changed, dropped or repeated."""
    rng = random.Random(count)
    for _ in range(int(count * EFFORT)):
        data = bytearray(rng.choice(originals))
        for _ in range(rng.choice([1, 1, 1, 2, 8])):
            at, length = rng.randrange(len(data)), rng.choice([1, 1, 1, 4])
            flipped = bytes([data[at] ^ 1 << rng.randrange(8)])
            same_length = [rng.randbytes(length), b"\0" * length, b"\xff" * length]
            data[at : at + length] = rng.choice([flipped, *same_length, b"", data[at : at + length] * 2])
        yield bytes(data[: rng.randrange(len(data))] if rng.random() < 0.05 else data)


def workbook_mutants(originals, count):
    """Yield workbooks whose XML is damaged inside a sound zip file, which a checksum would not stop."""
    with zipfile.ZipFile(io.BytesIO(originals[0])) as book:
        members = {name: book.read(name).decode() for name in book.namelist()}
    for name in ("xl/worksheets/sheet2.xml", "xl/sharedStrings.xml", "xl/workbook.xml", "xl/styles.xml"):
        for text in mutants([members[name]], count // 4):
            saved = io.BytesIO()
            with zipfile.ZipFile(saved, "w") as book:
                for member, content in (members | {name: text}).items():
                    book.writestr(zipfile.ZipInfo(member), content)
            yield saved.getvalue()


def cell_mutants(originals, count):
    """Yield tables in which many rows have a cell that is lost or is another row's, and a few an odd one."""
    rng = random.Random(count)
    for _ in range(int(count * EFFORT)):
        header, *rows = (line.split(",") for line in rng.choice(originals).splitlines())
        for row in rng.choices(rows, k=rng.choice([1, 3, 30])):
            column = rng.randrange(len(row))
            row[column] = rng.choice(["", row[column - 1], *[rng.choice(rows)[column]] * 4])
        if rng.random() < 0.2:
            rng.choice(rows)[rng.randrange(len(header))] = rng.choice(ODD)
        rows = rng.choice([rows, rows, rows * 2, rows[::-1], rows[: rng.randrange(len(rows))]])
        yield "\n".join(map(",".join, [header, *rows]))


def random_expression(rng, depth):
    if not depth or rng.random() < 0.2:
        return rng.choice(HOSTILE_EXPRESSIONS if rng.random() < 0.03 else TERMS)
    a, b, c = (random_expression(rng, depth - 1) for _ in range(3))
    calls = [f"{rng.choice(['min', 'max'])}({a}, {b})", f"{rng.choice(['abs', 'floor', 'ceil'])}({a})"]
    operations = [f"({a} {rng.choice(OPERATORS)} {b})"] * 5
    return rng.choice([*calls, *operations, f"-{a}", f"(not {a})", f"({a} if {b} else {c})"])


def model_with(**expressions):
    written = SOUND_EXPRESSIONS | expressions
    return WITH_EXPRESSIONS.format(**{key: json.dumps(text) for key, text in written.items()})


def expression_mutants(_, count):
    """Yield models with each hostile expression, and then with random ones, at some key."""
    rng = random.Random(count)
    for text in [*HOSTILE_EXPRESSIONS, *(random_expression(rng, 3) for _ in range(int(count * EFFORT)))]:
        yield model_with(**{rng.choice(list(SOUND_EXPRESSIONS)): text})


def survives(read, originals, count, damage=mutants):
    outcomes = []
    for text in originals:
        read(text)
    for text in damage(originals, count):
        try:
            read(text)
            outcomes.append(True)
        except api.SimreelError as error:
            outcomes.append(False)
            assert str(error).strip(), text
        except BaseException as error:
            error.add_note(f"The input was:\n{text}")
            raise
    assert len(set(outcomes)) == 2, "the damage must be sometimes harmless and sometimes not"


def use(log):
    log._repr_html_()
    api.diff(log, log)
    for form in ("events", "vidigi", "mining"):
        with suppress(api.InputError):
            api.export(log, format=form)


def check_and_run(model, max_events=2000):
    """One engine's refusal must not keep the model from the other."""
    api.check(model)
    with suppress(api.SimreelError):
        api.run(model, engine="simpy", max_events=max_events)
    api.run(model, engine="rust", max_events=max_events)


def read_model(text):
    check_and_run(model_from(text))


def study_model(text):
    model = model_from(text)
    check_and_run(model, max_events=300)
    api.study(model, replications=2, workers=1).model_dump_json()


def test_models():
    survives(read_model, MODELS, 200)


def test_the_keys_of_the_process_language():
    def runs(text):
        with suppress(api.RunError):
            return api.run(model_from(text), max_events=2000)

    survives(read_model, [*filter(runs, (toml(random_case(number).data) for number in range(20)))], 250)


def test_expressions():
    survives(study_model, [model_with()], 200, expression_mutants)


def test_targets_and_measures():
    survives(lambda text: study_model(SHORT_DESK + text), [GOALS], 200)


def test_what_a_model_was_fitted_to():
    def read(text):
        study_model(SHORT_DESK + text)
        api.validate(model_from(SHORT_DESK + text), log)

    log = api.run(model_from(DESK))
    survives(read, [FITTED], 40)


def test_timetables(tmp_path):
    def read(files):
        (tmp_path / "times.csv").write_text(files[0])
        (tmp_path / "model.toml").write_text(SHORT_DESK.replace("every = { exponential = 5 }", files[1]))
        check_and_run(api.load_model(tmp_path / "model.toml"))

    key = 'at = { file = "times.csv", column = "start" }'
    tables = ["start\n0\n1.5\n30\n", "who;start\nAl;09:00\nBo;9:30:15\nCy;24:10\n", CSV]
    survives(lambda table: read((table, key)), tables, 100)
    survives(lambda damaged_key: read((tables[0], damaged_key)), [key], 60)


def test_actions(tmp_path):
    def read(text):
        (tmp_path / "actions.json").write_text(text)
        for engine in ("rust", "simpy"):
            api.run(model, engine=engine, actions=tmp_path / "actions.json", max_events=2000)

    model = model_from(LINE)
    survives(read, [json.dumps(ACTIONS)], 200)


def test_logs(tmp_path):
    (tmp_path / "both.csv").write_text("case,task,start,end\nx,a,0,6\nx,b,2,4\ny,a,8,10\n")
    (tmp_path / "short.py").write_text((ROOT / "site_src/models/ward.py").read_text().replace("720", "40"))
    logs = [
        api.run(model_from(LINE), actions=ACTIONS),
        api.import_csv(tmp_path / "both.csv"),
        api.trace(tmp_path / "short.py"),
    ]

    def read(text):
        log = api.Log(text.encode())
        use(log)
        if log.stats.horizon < 1000 and "origin" not in log.header:
            api.verify(log)

    survives(read, [log.text.decode() for log in logs], 300)


def test_csv(tmp_path):
    def read(text):
        (tmp_path / "log.csv").write_text(text)
        api.export(api.import_csv(tmp_path / "log.csv"))

    log = api.run(model_from(LINE), actions=ACTIONS)
    survives(
        read,
        [ACTIVITIES, VIDIGI, *(api.export(log, format=form) for form in ("events", "vidigi", "mining"))],
        50,
    )


def xes_mutants(originals, count):
    return (text.encode() for text in mutants([data.decode() for data in originals], count))


def gzip_mutants(originals, count):
    """Half are damaged before they are packed, so that their checksums are sound."""
    yield from byte_mutants(originals, count // 2)
    for data in byte_mutants([*map(gzip.decompress, originals)], count // 2):
        yield gzip.compress(data, mtime=0)


def undated_workbook():
    """A workbook holds the time at which it was saved, which would change the damage from run to run."""
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(FILES["workbook"]())) as dated, zipfile.ZipFile(saved, "w") as book:
        for name in dated.namelist():
            if name != "docProps/core.xml":
                book.writestr(zipfile.ZipInfo(name), dated.read(name), zipfile.ZIP_DEFLATED)
    return saved.getvalue()


FORMATS = {
    "CSV": (lambda: [CSV.encode(), CSV.encode("utf-16")], 20, byte_mutants),
    "gzip": (lambda: [gzip.compress(data, mtime=0) for data in (CSV.encode(), xes())], 40, gzip_mutants),
    "XES": (lambda: [xes()], 40, byte_mutants),
    "the words of XES": (lambda: [xes()], 40, xes_mutants),
    "xlsx": (lambda: [undated_workbook()], 60, byte_mutants),
    "the XML of xlsx": (lambda: [undated_workbook()], 40, workbook_mutants),
    "Parquet": (lambda: [FILES["Parquet"]()], 60, byte_mutants),
}


@pytest.mark.parametrize("kind", FORMATS)
def test_table_formats(tmp_path, kind):
    def read(data):
        (tmp_path / "table").write_bytes(data)
        api.export(api.import_csv(tmp_path / "table"))

    originals, count, damage = FORMATS[kind]
    survives(read, originals(), count, damage)


def test_fitting_and_validating(tmp_path):
    def read(text):
        path.write_text(text, "utf-8")
        log = api.import_csv(path)
        with suppress(api.SimreelError):
            api.validate(model, log)
        api.fit(log).to_json()

    path = save_in_every_format(random_visits(1, cases=80), tmp_path / "tables")["CSV"]
    model = api.fit(path).model
    survives(read, [path.read_text("utf-8")], 10, cell_mutants)


@pytest.mark.parametrize("name", ["index.md", "simreel.toml"])
def test_pages_and_settings(tmp_path, name):
    config = 'title = "T"\napi = "api"\nengines = ["rust"]\nseeds = [42]\n[models.line]\nreplications = 2\n'
    site = write_site(tmp_path / "site", ARTICLE, config, line=LINE)
    cache = Cache(tmp_path / "cache")

    def read(text):
        (site / name).write_text(text)
        render_site(site, Progress(), cache)

    survives(read, [(site / name).read_text()], 40 if name == "index.md" else 20)
