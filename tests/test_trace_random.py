"""Random scripts of stores, resources and processes. Each must give a log that can be read."""

import os
import random

import pytest

from simreel import _kernel
from simreel.log import Log
from simreel.portable.errors import InputError
from simreel.portable.spec import Script
from simreel.portable.trace import reading, run_script
from tests.test_trace import script

SCRIPTS = int(os.environ.get("SIMREEL_RANDOM_SCRIPTS", "200"))
ONCE_FAILED = (3566, 3834)
START = """
import random, simpy
env = simpy.Environment()

def alarm(process):
    yield env.timeout(1.5)
    if process.is_alive:
        process.interrupt()
"""
KINDS = 5


def random_step(rng, kind):
    """Return the lines of one thing that a process does. It starts only kinds that come after its own."""
    store, other = (f"store{number}" for number in rng.sample(range(3), 2))
    desk = f"desk{rng.randrange(2)}"
    pause = f"env.timeout({rng.choice(['0', '1', '2', 'random.random()'])})"
    thing = rng.choice(["thing", "thing", "object()", "'word'"])
    child = f"env.process(kind{rng.randint(kind + 1, KINDS)}(thing))"
    steps = [
        *[[f"yield {pause}"]] * 3,
        *[[f"thing = yield {store}.get()"]] * 3,
        *[[f"yield {store}.put({thing})"]] * 3,
        [f"{store}.put({thing})"],
        [f"yield {store}.put({thing}) & {other}.put({thing})"],
        [f"if random.random() < 0.5: yield {store}.put({thing})"],
        [f"if len({store}.items) < 2: yield {store}.put({thing})"],
        [f"if {store}.items: thing = yield {store}.get()"],
        [f"if {store}.items: {store}.items.pop()"],
        [f"with {store}.put({thing}) as put: yield put | {pause}"],
        [f"with {store}.get() as get: yield get | {pause}"],
        [f"with {store}.get() as one, {other}.get() as two: yield one | two"],
        [f"thing = yield {store}.get()", f"yield {pause}", f"yield {store}.put(thing)"],
        *[[f"with {desk}.request() as turn: yield turn; yield {pause}"]] * 2,
        [f"with {desk}.request() as turn: yield turn | {pause}"],
        [f"with {desk}.request() as turn: yield turn; thing = yield {store}.get()"],
        [f"with desk0.request() as one, desk1.request() as two: yield one | two; yield {pause}"],
        [f"with boss.request(priority={rng.randrange(3)}) as turn: yield turn; yield {pause}"],
        [f"if len({desk}.queue) > 1: return"],
        [f"yield tank.{rng.choice(['get', 'put'])}({rng.randint(1, 2)})"],
        ["yield tank.get(1)", f"yield {pause}", "yield tank.put(1)"],
        ["yield tank.get(1)", f"yield {pause}", "yield vat.put(1)"],
        ["env.process(alarm(env.active_process))"],
        [child],
        [f"yield {child}"],
    ]
    return rng.choice(steps)


def random_script(seed):
    rng = random.Random(seed)
    lines = [START, "boss, tank = simpy.PreemptiveResource(env), simpy.Container(env, 4, init=2)"]
    lines += ["vat = simpy.Container(env)"]
    lines += [f"desk{number} = simpy.Resource(env, {rng.randint(1, 2)})" for number in range(2)]
    for number in range(3):
        making = rng.choice(["Store(env)", "Store(env)", "Store(env, 1)", "FilterStore(env, 3)"])
        lines += [f"store{number} = simpy.{making}", *[f"store{number}.put(object())"] * rng.randrange(2)]
    lines += [f"def kind{KINDS}(thing):", "    yield env.timeout(1)"]
    for kind in range(KINDS):
        is_looping = rng.random() < 0.5
        body = [line for _ in range(rng.randint(1, 4)) for line in random_step(rng, kind)]
        lines += [
            f"def kind{kind}(thing):",
            "    yield from ()",
            f"    for _ in range({rng.choice([8, 40]) if is_looping else 1}):",
            "        try:",
            *(f"            {line}" for line in body),
            "        except simpy.Interrupt:",
            "            pass",
        ]
        if is_looping:
            lines += [f"env.process(kind{kind}(object()))"] * rng.randint(kind == 0, 2)
        else:
            lines += [
                f"def source{kind}():",
                "    for _ in range(8):",
                f"        env.process(kind{kind}(object()))",
                f"        yield env.timeout({rng.choice(['0', '2', '3 * random.random()'])})",
                f"env.process(source{kind}())",
            ]
    # This stops a script whose loops start loops, and gives every script something to trace.
    lines += ["tank.put(1)", "for _ in range(3000):", "    if env.peek() < 25: env.step()"]
    return "\n".join(lines)


def traced_here(path):
    """Return a script's log, without the time that a Python of its own would take to start."""
    compact, _ = run_script.run(Script(str(path)), 1, {})
    return Log(_kernel.log_text(compact), path.name)


def test_any_script_gives_a_log_that_can_be_read(tmp_path):
    failures = {}
    for seed in [*range(SCRIPTS), *ONCE_FAILED]:
        try:
            stats = traced_here(script(tmp_path, random_script(seed), name=f"model{seed}.py")).stats
            assert stats.arrived == stats.completed + stats.lost + stats.in_system
        except InputError as error:
            if error.problems[0].kind != "limit":
                failures[seed] = str(error)
    assert failures == {}


def test_a_failure_of_the_reading_is_not_blamed_on_the_script(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "find_roles", lambda journal: [].pop())
    with pytest.raises(InputError, match="a fault in simreel") as caught:
        traced_here(script(tmp_path, random_script(0)))
    [problem] = caught.value.problems
    assert (problem.kind, problem.value, problem.line) == ("failed", "IndexError", None)
