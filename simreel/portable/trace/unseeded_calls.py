"""Finding, in a script's source, what could make two runs differ."""

import ast
from collections.abc import Iterator, Mapping

from simreel.portable.trace.imports import imported_names, syntax_trees

_GENERATORS = {"Random", "RandomState", "default_rng", "SeedSequence", "PCG64", "MT19937", "Philox", "seed"}
_CHANGING = ("secrets.", "os.urandom", "uuid.uuid1", "uuid.uuid4", "random.SystemRandom")
_CLOCKS = ("time.time", "time.perf_counter", "time.monotonic", "datetime.datetime.now")


def _calls(sources: Mapping[str, bytes]) -> Iterator[tuple[str, str, bool]]:
    """Where each call of something imported is, what it calls, and whether it is given anything."""
    for file, tree in syntax_trees(sources):
        names = imported_names(ast.walk(tree))
        for call in sorted(
            (it for it in ast.walk(tree) if isinstance(it, ast.Call)), key=lambda it: it.lineno
        ):
            first, dot, rest = ast.unparse(call.func).partition(".")
            given = any(ast.unparse(it) != "None" for it in [*call.args, *(it.value for it in call.keywords)])
            if first in names and "(" not in rest:
                yield f"{file}:{call.lineno}", names[first] + dot + rest, given


def unseeded(sources: Mapping[str, bytes], globals_seeded: bool, clocks: bool = False) -> list[str]:
    """One line for each cause. Many scripts read a clock only to time themselves, hence `clocks`."""
    calls = list(_calls(sources))
    seeded = {name.rpartition(".")[0] for _, name, given in calls if name.endswith(".seed") and given}
    found: dict[str, str] = {}
    for where, name, given in calls:
        module, _, function = name.rpartition(".")
        if name.startswith(_CHANGING) or (clocks and name.startswith(_CLOCKS)):
            found.setdefault(name, f"{where}: `{name}` is different in every run")
        elif module in ("random", "numpy.random") and function in _GENERATORS and not given:
            found.setdefault(where, f"{where}: `{name}()` has no seed")
        elif module in {"random", "numpy.random"} - seeded and not (
            globals_seeded or function in {*_GENERATORS, "Generator"}
        ):
            found.setdefault(module, f"{where}: `{name}` is unseeded; call `{module}.seed(42)` first")
    return list(found.values())
