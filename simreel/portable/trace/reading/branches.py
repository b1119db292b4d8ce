"""What the script's code does with one who looks at a queue and does not join it."""

import ast
from typing import Literal

from simreel.portable.trace.journal import Site
from simreel.portable.trace.reading.syntax import contains, function_at, is_on, tree_of

_WAYS_IN = ("request", "put", "process", "enter")


def after_declining(site: Site) -> Literal["returns", "goes on"] | None:
    """Return whether the `if` that looks has a `return`, or else leads on to code that all share.

    This is None if the look is in no `if`, or nothing follows it.
    """
    nodes = ast.walk(tree_of(site.file))
    blocks = [block for node in nodes for _, block in ast.iter_fields(node) if isinstance(block, list)]
    for line in (site.position[0], site.called_from):
        for block in blocks:
            for statement in block:
                if isinstance(statement, ast.If) and is_on(line, statement.test):
                    if contains(statement, ast.Return, ast.Raise):
                        return "returns"
                    return None if statement is block[-1] else "goes on"
    return None


def decides_on_joining(site: Site) -> bool:
    """Return whether what a look sees reaches the test of an `if` that joins or leaves.

    It may get there by way of variables, or as the result of the function that looks.
    """
    tree = tree_of(site.file)
    for line in (site.position[0], site.called_from):
        function = function_at(tree, line)
        dependent = _depending_on(line, function) if function else []
        if any(isinstance(statement, ast.If) and _joins_or_leaves(statement) for statement in dependent):
            return True
        if not any(isinstance(statement, ast.Return) for statement in dependent):
            break
    return False


def _depending_on(line: int | None, function: ast.stmt) -> list[ast.stmt]:
    """Return the tests, the assignments and the returns of a function that depend on a line, in order."""
    kinds = (ast.If, ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Return)
    statements = [node for node in ast.walk(function) if isinstance(node, kinds)]
    dependent: list[ast.stmt] = []
    variables: set[str] = set()
    for statement in sorted(statements, key=lambda statement: statement.lineno):
        read = statement.test if isinstance(statement, ast.If) else statement.value
        if read and (is_on(line, read) or variables & _variables(read, ast.Load)):
            dependent.append(statement)
            variables |= _variables(statement, ast.Store)
    return dependent


def _variables(node: ast.AST, use: type[ast.expr_context]) -> set[str]:
    return {
        ast.unparse(inner)
        for inner in ast.walk(node)
        if isinstance(inner, ast.Name | ast.Attribute) and isinstance(inner.ctx, use)
    }


def _joins_or_leaves(choice: ast.If) -> bool:
    return contains(choice, ast.Return, ast.Continue, ast.YieldFrom) or any(
        isinstance(node, ast.Attribute) and node.attr in _WAYS_IN for node in ast.walk(choice)
    )
