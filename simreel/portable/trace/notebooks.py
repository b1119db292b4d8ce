"""A Jupyter notebook as the script that its cells make, from top to bottom."""

import ast
import json
import re
from dataclasses import replace
from typing import NamedTuple

from simreel.portable.errors import InputError, Problem

SCRIPT_SUFFIXES = (".py", ".ipynb")
_RUNS_ITS_CELL = ("time", "timeit", "capture", "prun")
"""The cell magics whose cell is Python that the rest of the notebook may need."""
_TIMED = re.compile(r"(\s*)%time\s+")
_NOT_PYTHON = re.compile(
    r"(\s*)(?:(?:[\w, ]+=\s*)?(?:!|%[a-zA-Z]).*|\?{1,2}[\w.]+|[\w.]+\?{1,2}|pip3? install .*)\s*"
)


class _Cell(NamedTuple):
    number: int
    """Every cell counts, from 1, whether it has code or not."""
    lines: list[str]


def is_script(name: str) -> bool:
    """Return whether a file's name is a script's or a notebook's, in either letter case."""
    return name.lower().endswith(SCRIPT_SUFFIXES)


def is_notebook(name: str) -> bool:
    """Return whether a file's name is a notebook's."""
    return name.lower().endswith(".ipynb")


def python_source(name: str, data: bytes) -> bytes:
    """Return the code in a script's file. Raises InputError if it is a notebook that cannot be run."""
    if not is_notebook(name):
        return data
    return "".join(f"{line}\n" for cell in _code_cells(data) for line in cell.lines).encode(errors="replace")


def in_its_cell(problem: Problem, data: bytes) -> Problem:
    """Return a problem at a line of a notebook's code as one at a line of a cell. Others are unchanged."""
    line = problem.line
    if line is None or not is_notebook(problem.file or ""):
        return problem
    for cell in _code_cells(data):
        if line <= len(cell.lines):
            return replace(problem, line=None, within=(f"cell {cell.number}, line {line}", *problem.within))
        line -= len(cell.lines)
    return replace(problem, line=None)


def _code_cells(data: bytes) -> list[_Cell]:
    try:
        notebook = json.loads(data)
        language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python")
        texts = {
            number: "".join(cell["source"])
            for number, cell in enumerate(notebook["cells"], 1)
            if cell["cell_type"] == "code"
        }
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        hint = "save it again from Jupyter"
        raise InputError("this is not a notebook of format 4", kind="syntax", hint=hint) from None
    if not str(language).lower().startswith("python"):
        raise InputError(f"this notebook is in {language}, not Python", kind="unsupported", value=language)
    return [_Cell(number, _without_magics(text, number)) for number, text in texts.items()]


def _without_magics(text: str, number: int) -> list[str]:
    """Return a cell's lines, with nothing in place of those that are for IPython or the shell."""
    lines = re.split(r"\r\n|\r|\n", text)
    if magic := re.match(r"\s*%%(\w+)", text):
        if magic[1] not in _RUNS_ITS_CELL:
            return []
        lines[magic[0].count("\n")] = ""
    try:
        ast.parse("\n".join(lines))
    except (SyntaxError, ValueError):
        return [_as_python(line, f"cell {number}, line {index}") for index, line in enumerate(lines, 1)]
    return lines


def _as_python(line: str, place: str) -> str:
    if re.match(r"\s*%run\b", line):
        raise InputError(
            "`%run` needs IPython", kind="unsupported", within=place, hint="import the file instead"
        )
    if timed := _TIMED.match(line):
        return timed[1] + line[timed.end() :]
    found = _NOT_PYTHON.fullmatch(line)
    return f"{found[1]}pass" if found else line
