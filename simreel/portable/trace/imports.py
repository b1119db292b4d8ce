"""What a script's source imports."""

import ast
from collections.abc import Iterable, Iterator, Mapping

from simreel.portable.errors import InputError
from simreel.portable.trace.notebooks import is_script, python_source

_IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError"}
_ANY_ERROR = {"Exception", "BaseException"}


def syntax_trees(sources: Mapping[str, bytes]) -> dict[str, ast.Module]:
    """Return the syntax tree of each file that is sound Python, by its name. Other files are left out."""
    trees = {}
    for name, text in sources.items():
        if is_script(name):
            try:
                trees[name] = ast.parse(python_source(name, text))
            except (SyntaxError, ValueError, InputError):
                continue
    return trees


def imported_names(nodes: Iterable[ast.AST]) -> dict[str, str]:
    """Return the dotted name that each name imported by these statements stands for."""
    names: dict[str, str] = {}
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                package = alias.name.split(".")[0]
                names[alias.asname or package] = alias.name if alias.asname else package
        elif isinstance(node, ast.ImportFrom) and not node.level:
            names |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
    return names


def imported(sources: Mapping[str, bytes], guarded_too: bool = True) -> set[str]:
    """Return the top-level modules that these files import.

    A guarded import is one that they are written to do without.
    """
    walk = ast.walk if guarded_too else _walk_unguarded
    nodes = (node for tree in syntax_trees(sources).values() for node in walk(tree))
    return {name.split(".")[0] for node in nodes for name in imported_names([node]).values()}


def _walk_unguarded(tree: ast.AST) -> Iterator[ast.AST]:
    pending = [tree]
    while pending:
        node = pending.pop()
        yield node
        guarded = getattr(node, "body", []) if _is_guard(node) else []
        pending += (child for child in ast.iter_child_nodes(node) if child not in guarded)


def _is_guard(node: ast.AST) -> bool:
    """Return whether the program carries on when an import in this statement's body fails."""
    if isinstance(node, ast.Try):
        carrying_on = (handler for handler in node.handlers if not any(map(_ends_program, handler.body)))
        caught = (_identifiers(handler.type) if handler.type else _ANY_ERROR for handler in carrying_on)
        return any(_is_for_imports(errors, node.body) for errors in caught)
    if isinstance(node, ast.With):
        names = {name for item in node.items for name in _identifiers(item.context_expr)}
        return "suppress" in names and _is_for_imports(names, node.body)
    return isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")


def _is_for_imports(caught: set[str], body: list[ast.stmt]) -> bool:
    """Catching every error around real work is there to report a failure, not to do without a library."""
    only_imports = all(isinstance(statement, ast.Import | ast.ImportFrom | ast.Assign) for statement in body)
    return bool(caught & _IMPORT_ERRORS) or (bool(caught & _ANY_ERROR) and only_imports)


def _ends_program(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Raise) or bool(_identifiers(statement) & {"exit", "quit"})


def _identifiers(tree: ast.AST) -> set[str]:
    return {getattr(node, "id", "") or getattr(node, "attr", "") for node in ast.walk(tree)}
