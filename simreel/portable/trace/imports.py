"""What a script's source imports."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

_IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError"}
_ANY_ERROR = {"Exception", "BaseException"}


def syntax_trees(sources: Mapping[str, bytes]) -> Iterator[tuple[str, ast.Module]]:
    """Of the files that are sound Python."""
    for name, text in sources.items():
        with suppress(SyntaxError, ValueError):
            yield from [(name, ast.parse(text))] if name.endswith(".py") else []


def imported_names(nodes: Iterable[ast.AST]) -> dict[str, str]:
    """What each name that these statements import stands for."""
    names: dict[str, str] = {}
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                first = alias.name.split(".")[0]
                names[alias.asname or first] = alias.name if alias.asname else first
        elif isinstance(node, ast.ImportFrom) and not node.level:
            names |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
    return names


def imported(sources: Mapping[str, bytes], guarded_too: bool = True) -> set[str]:
    """The top-level modules that these files import. A guarded import is one that they can do without."""
    walk = ast.walk if guarded_too else _unguarded
    nodes = (node for _, tree in syntax_trees(sources) for node in walk(tree))
    return {name.split(".")[0] for node in nodes for name in imported_names([node]).values()}


def _unguarded(tree: ast.AST) -> Iterator[ast.AST]:
    pending = [tree]
    while pending:
        yield (node := pending.pop())
        guarded = getattr(node, "body", []) if _is_guard(node) else []
        pending += (child for child in ast.iter_child_nodes(node) if child not in guarded)


def _is_guard(node: ast.AST) -> bool:
    if isinstance(node, ast.Try):
        carrying_on = (handler for handler in node.handlers if not any(map(_gives_up, handler.body)))
        return any(
            _is_for_imports(_words(it.type) if it.type else _ANY_ERROR, node.body) for it in carrying_on
        )
    if isinstance(node, ast.With):
        words = {word for item in node.items for word in _words(item.context_expr)}
        return "suppress" in words and _is_for_imports(words, node.body)
    return isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")


def _is_for_imports(caught: set[str], body: list[ast.stmt]) -> bool:
    """Catching every error around real work is there to report a failure, not to do without a library."""
    only_imports = all(isinstance(it, ast.Import | ast.ImportFrom | ast.Assign) for it in body)
    return bool(caught & _IMPORT_ERRORS) or (bool(caught & _ANY_ERROR) and only_imports)


def _gives_up(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Raise) or bool(_words(statement) & {"exit", "quit"})


def _words(node: ast.AST) -> set[str]:
    return {getattr(it, "id", "") or getattr(it, "attr", "") for it in ast.walk(node)}
