"""Every engine, behind one protocol."""

from simreel.engines import support
from simreel.engines.base import Engine
from simreel.engines.in_process import CiwEngine, PythonEngine, RustEngine
from simreel.engines.node import NodeEngine, SimScriptEngine
from simreel.engines.script import SCRIPT
from simreel.portable.errors import InputError, suggest

_KERNEL_ID = "rust-wasm-0.1.0"

ENGINES: dict[str, Engine] = {
    engine.name: engine
    for engine in (
        RustEngine("rust", _KERNEL_ID, "Rust kernel", in_browser="wasm"),
        NodeEngine("wasm", _KERNEL_ID, "Rust kernel", in_browser="wasm"),
        NodeEngine("ts", "ts-kernel", "TypeScript kernel", in_browser="ts", refuses=support.TS),
        SimScriptEngine(
            "simscript", "simscript-1.0.37", "SimScript", in_browser="simscript", refuses=support.SIMSCRIPT
        ),
        PythonEngine("simpy", "simpy-4.1.2", "SimPy", in_browser="pyodide"),
        PythonEngine("salabim", "salabim-26.0.8", "salabim", in_browser="pyodide", refuses=support.SALABIM),
        CiwEngine("ciw", "ciw-3.2.7", "Ciw", in_browser=None, refuses=support.CIW),
    )
}

ON_SERVER = ("rust", "simpy")
"""The engines that the API runs."""


def get_engine(name: str) -> Engine:
    if name == SCRIPT.name:
        return SCRIPT
    if name not in ENGINES:
        raise InputError(f"there is no engine `{name}`{suggest(name, ENGINES)}")
    return ENGINES[name]


def engine_with_id(engine_id: str) -> Engine:
    """The engine that regenerates logs with this id in their header."""
    for engine in ENGINES.values():
        if engine.id == engine_id:
            return engine
    known = (engine.id for engine in ENGINES.values())
    raise InputError(f"no engine has the id `{engine_id}`{suggest(engine_id, known)}")


__all__ = ["ENGINES", "ON_SERVER", "Engine", "engine_with_id", "get_engine"]
