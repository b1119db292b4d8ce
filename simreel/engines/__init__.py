"""Every engine, behind one protocol."""

from simreel.engines import support
from simreel.engines.base import Engine, Producer
from simreel.engines.in_process import CiwEngine, PythonEngine, RustEngine
from simreel.engines.node import NodeEngine, SimScriptEngine
from simreel.portable.errors import InputError, no_such, suggestion

_KERNEL_ID = "rust-wasm-0.1.0"

ENGINES: dict[str, Engine] = {
    engine.name: engine
    for engine in (
        RustEngine("rust", _KERNEL_ID, "Rust kernel", in_browser="wasm", supports=None),
        NodeEngine("wasm", _KERNEL_ID, "Rust kernel", in_browser="wasm", supports=None),
        NodeEngine("ts", "ts-kernel", "TypeScript kernel", in_browser="ts", supports=support.TS),
        SimScriptEngine(
            "simscript", "simscript-1.0.37", "SimScript", in_browser="simscript", supports=support.SIMSCRIPT
        ),
        PythonEngine("simpy", "simpy-4.1.2", "SimPy", in_browser="pyodide", supports=support.SIMPY),
        PythonEngine("salabim", "salabim-26.0.8", "salabim", in_browser="pyodide", supports=support.SALABIM),
        CiwEngine("ciw", "ciw-3.2.7", "Ciw", in_browser=None, supports=support.CIW),
    )
}

ON_SERVER = ("rust", "simpy")
"""The engines that the API runs."""


def get_engine(name: str) -> Engine:
    """Return the engine of this name. Raises InputError if there is none."""
    if name not in ENGINES:
        raise no_such("engine", name, ENGINES)
    return ENGINES[name]


def engine_with_id(engine_id: str) -> Engine:
    """Return the engine that regenerates logs with this id in their header.

    Raises InputError if none does.
    """
    for engine in ENGINES.values():
        if engine.id == engine_id:
            return engine
    hint = suggestion(engine_id, (engine.id for engine in ENGINES.values()))
    raise InputError(f"no engine has the id `{engine_id}`", kind="unknown_name", value=engine_id, hint=hint)


__all__ = ["ENGINES", "ON_SERVER", "Engine", "Producer", "engine_with_id", "get_engine"]
