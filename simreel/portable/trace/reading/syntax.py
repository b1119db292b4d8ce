"""Finding a line of the script in its syntax tree."""

import ast
from pathlib import Path

from simreel.portable.trace.notebooks import python_source

LOOPS = (ast.For, ast.While)


def tree_of(file: str) -> ast.Module:
    """Return a file's syntax tree, which is empty if the file cannot be read."""
    try:
        return ast.parse(python_source(file, Path(file).read_bytes()))
    except (OSError, SyntaxError, ValueError):
        return ast.Module([], [])


def is_on(line: int | None, node: ast.expr | ast.stmt) -> bool:
    """Return whether a line is one of a node's."""
    return line is not None and node.lineno <= line <= (node.end_lineno or node.lineno)


def contains(node: ast.AST, *kinds: type[ast.AST]) -> bool:
    """Return whether a node is, or has within it, one of these kinds."""
    return any(isinstance(inner, kinds) for inner in ast.walk(node))


def function_at(tree: ast.Module, line: int | None) -> ast.FunctionDef | None:
    """Return the innermost function that a line is in, if there is one."""
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef) and is_on(line, node)]
    return functions[-1] if functions else None


def statements_around(inner: ast.AST, function: ast.stmt) -> list[ast.stmt]:
    """Return the statements that a node is in, from the innermost out to its function."""
    around = [node for node in ast.walk(function) if isinstance(node, ast.stmt) and inner in ast.walk(node)]
    return around[::-1]


def statements_before(statement: ast.stmt, outer: ast.stmt) -> list[ast.stmt]:
    """Return those that come before a statement in its block, which is somewhere within `outer`."""
    blocks = (block for node in ast.walk(outer) for _, block in ast.iter_fields(node))
    block = next(block for block in blocks if isinstance(block, list) and statement in block)
    return block[: block.index(statement)]
