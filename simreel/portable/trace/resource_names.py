"""What a script calls its resources. It is read from the source, so every Python gives the same names."""

import ast
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path
from types import FrameType

_VAGUE = {"resource", "res", "server", "servers", "r", "queue"}
_MOST_SEARCHED = 2000


@cache
def _parents(file: str) -> dict[ast.AST, ast.AST]:
    with suppress(OSError, SyntaxError, ValueError):
        tree = ast.parse(Path(file).read_bytes())
        return {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    return {}


def forget_sources() -> None:
    _parents.cache_clear()
    _target_at.cache_clear()


def _word(node: ast.AST | None) -> str | None:
    match node:
        case ast.Name(id=word) | ast.Attribute(attr=word) | ast.Constant(value=str(word)):
            return word
        case ast.Subscript(value=owner, slice=key):
            return _word(key) if isinstance(key, ast.Constant) and _word(key) else _word(owner)
    return None


@cache
def _target_at(file: str, line: int | None, column: int | None) -> str | None:
    """The name that the value of the call which ends here is given."""
    parents = _parents(file)
    calls = (
        it
        for it in parents
        if isinstance(it, ast.Call) and (it.end_lineno, it.end_col_offset) == (line, column)
    )
    node: ast.AST | None = next(calls, None)
    position = None
    while node and (parent := parents.get(node)):
        match parent:
            case ast.Assign(targets=[ast.Tuple(elts=names), *_]) if position is not None and position < len(
                names
            ):
                return _word(names[position])
            case (
                ast.Assign(targets=[target, *_]) | ast.AnnAssign(target=target) | ast.NamedExpr(target=target)
            ):
                return _word(target)
            case ast.keyword(arg=str(word)):
                return word
            case ast.Dict(keys=keys, values=values) if node in values:
                if isinstance(key := keys[values.index(node)], ast.Constant) and _word(key):
                    return _word(key)
            case ast.Call(func=ast.Attribute(attr="append" | "setdefault", value=owner)):
                return _word(owner)
            case ast.Tuple(elts=members) if node in members:
                position = members.index(node)
            case ast.stmt():
                return None
        node = parent
    return None


def _target(frame: FrameType) -> str | None:
    _, line, _, column = next(islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
    return _target_at(frame.f_code.co_filename, line, column)


def _self(frame: FrameType) -> object:
    """The object whose method this is, if it is one."""
    code = frame.f_code
    is_method = code.co_argcount and "." in code.co_qualname.rpartition("<locals>.")[2]
    return frame.f_locals.get(code.co_varnames[0]) if is_method else None


def _own_name(thing: object) -> str | None:
    fields = getattr(thing, "__dict__", {})
    return next((it for key in ("name", "label") if isinstance(it := fields.get(key), str) and it), None)


def _keys_of(wanted: Sequence[object], value: object, depth: int) -> Iterator[str]:
    """The text keys under which dictionaries within `value` hold one of `wanted`."""
    is_table = isinstance(value, dict)
    members = value if isinstance(value, dict) else getattr(value, "__dict__", None)
    if isinstance(members, dict) and not (isinstance(value, type | type(sys)) or callable(value)):
        for key, inner in islice(members.items(), _MOST_SEARCHED):
            if is_table and isinstance(key, str) and any(inner is it for it in wanted):
                yield key
            elif depth and not str(key).startswith("_"):
                yield from _keys_of(wanted, inner, depth - 1)


@dataclass
class Clues:
    variable: str
    """The variable, attribute or keyword that the resource was first given to."""
    qualifier: str | None = None
    """What tells it from others with that variable: its key, or its owner's name."""
    decisive: bool = False
    """Whether the qualifier is its name in any case."""
    frames: list[FrameType] = field(default_factory=list)

    @classmethod
    def gather(cls, resource: object, is_theirs: Callable[[str], bool]) -> "Clues":
        """Called while the resource is being made."""
        frames, frame = list[FrameType](), sys._getframe()
        while frame.f_back and len(frames) < 4:
            frame = frame.f_back
            code = frame.f_code
            if is_theirs(code.co_filename) and not (code.co_name == "__init__" and _self(frame) is resource):
                frames.append(frame)
        # Newer Pythons give a comprehension no frame of its own.
        plain = [it for it in frames if not it.f_code.co_name.endswith("comp>")]
        targets = [*filter(None, map(_target, frames[:1] + plain[1:2]))]
        made_by_owner = bool(plain) and plain[0].f_code.co_name in ("__init__", "__post_init__")
        owner = targets[1] if made_by_owner and len(targets) > 1 else None
        return cls(targets[0] if targets else type(resource).__name__.lower(), owner, frames=plain[:2])

    def settle(self, resource: object) -> "Clues":
        """Called at its first use, when the script has put it where it belongs."""
        scopes = [dict(frame.f_locals) for frame in self.frames]
        owner = _self(self.frames[0]) if scopes else None

        def key(thing: object) -> str | None:
            values = (it for scope in scopes for name, it in scope.items() if not name.startswith("__"))
            return next((found for it in values for found in _keys_of([thing], it, 1)), None)

        if own := _own_name(resource) or key(resource):
            return Clues(self.variable, own, decisive=True)
        return Clues(
            self.variable, _own_name(owner) or (key(owner) if owner is not None else None) or self.qualifier
        )


def labels(all_clues: Sequence[Clues]) -> list[str]:
    """For resources in the order of their making."""
    shared = Counter(it.variable for it in all_clues)

    def label(it: Clues) -> str:
        variable = it.variable.strip("_")
        if it.qualifier and (it.decisive or variable in _VAGUE):
            return it.qualifier
        return f"{it.qualifier} {variable}" if it.qualifier and shared[it.variable] > 1 else variable

    found, seen = [*map(label, all_clues)], Counter[str]()
    counts = Counter(found)
    return [f"{it} {seen.update([it]) or seen[it]}" if counts[it] > 1 else it for it in found]
