"""What the page's Pyodide worker calls. Each argument but a name or a number is JSON text."""

import io
import json
import os
import platform
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from time import perf_counter

from simreel.portable.engines import load_library, read_program
from simreel.portable.errors import Problem, SimreelError
from simreel.portable.spec import Json, Limits, Script


def call(name: str, *args: object) -> Json:
    """Return what the job of this name does. If it fails, `problem` is JSON in the form of the kernel's."""
    try:
        return _JOBS[name](*args)
    except SimreelError as error:
        problem = error.problems[0]
    except Exception as error:
        problem = Problem("failed", f"{type(error).__name__}: {error}")
    message = f"{problem.message}; {problem.hint}" if problem.hint else problem.message
    value = None if problem.value is None else str(problem.value)
    return {
        "problem": json.dumps(
            {"kind": problem.kind, "within": problem.place, "message": message, "value": value}
        )
    }


def _timed(start: float) -> Json:
    return {"ms": (perf_counter() - start) * 1000, "runtime": f"Python {platform.python_version()}"}


def _run(engine: str, program: str, header: str, max_events: int) -> Json:
    run_engine, pieces, start = load_library(engine), list[bytes](), perf_counter()
    run_engine(read_program(program), json.loads(header), pieces.append, Limits(max_events))
    return {**_timed(start), "bytes": b"".join(pieces)}


def _film(program: str, header: str, settings: str, max_events: int) -> Json:
    """Film a run with salabim, and hash the pixels that the file decodes to."""
    from simreel.portable.film.filming import decode, render
    from simreel.portable.film.layout import FilmSettings

    start = perf_counter()
    film = render(
        read_program(program), json.loads(header), FilmSettings(**json.loads(settings)), Limits(max_events)
    )
    return {**_timed(start), "bytes": film.log, "webp": film.webp, "pixels": decode(film.webp).pixels}


def _trace(job: str, seed: str) -> Json:
    """Trace a script that has been unpacked beside this package. What it prints is dropped."""
    from simreel.portable.trace import run_script

    script, pieces = Script(**json.loads(job)), list[bytes]()
    os.environ["MPLBACKEND"] = "agg"
    start = perf_counter()
    with redirect_stdout(io.StringIO()):
        path = Path(__file__).parents[2] / script.path
        log, _ = run_script.run(replace(script, path=str(path)), json.loads(seed), {})
    log.write(pieces.append)
    return {**_timed(start), "bytes": b"".join(pieces)}


_JOBS: dict[str, Callable[..., Json]] = {"run": _run, "film": _film, "trace": _trace}
