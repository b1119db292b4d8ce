"""What a script calls its resources. It is read from the source, so every Python gives the same names."""

import ast
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice
from pathlib import Path
from types import FrameType, ModuleType

from simreel.portable.trace.notebooks import python_source
from simreel.portable.trace.script_objects import attributes_of, may_have_a_dictionary, own_attribute

_VAGUE = {"resource", "res", "server", "servers", "r", "queue"}
_VAGUE_OWNERS = {
    "model",
    "my_model",
    "m",
    "sim",
    "simulation",
    "system",
    "scenario",
    "experiment",
    "args",
    "env",
}
_MOST_SEARCHED = 2000
_MOST_FRAMES = 4


@dataclass
class NameClues:
    """What the script shows of one resource's name."""

    variable: str
    """The variable, attribute or keyword that the resource was first given to."""
    qualifier: str | None = None
    """What tells it from others with that variable: its key, or its owner's name."""
    is_decisive: bool = False
    """Whether the qualifier is its name in any case."""
    frames: list[FrameType] = field(default_factory=list)
    wrapper: object = None
    """The library's object that the script made, if the resource is a part of that."""
    has_own_variable: bool = False
    """Whether its variable says more than its owner's name, however vague a word that is."""
    was_searched_for: bool = False
    """Whether the source did not show its variable, as when that is set with `setattr`."""
    config_names: dict[str, str] = field(default_factory=dict)
    """The `name` of each object that its owner has or was given, by the variable that holds that object."""

    @classmethod
    def gather(cls, resource: object, is_authors: Callable[[str], bool]) -> "NameClues":
        """Return the clues in the call stack. Call this while the resource is being made.

        `is_authors` says whether a source file is the script's own.
        """
        frames = _authors_frames(resource, is_authors)
        # Newer Pythons give a comprehension no frame of its own.
        functions = [frame for frame in frames if not frame.f_code.co_name.endswith("comp>")]
        targets = [target for target in map(_assignment_target, frames[:1] + functions[1:2]) if target]
        is_made_by_owner = bool(functions) and functions[0].f_code.co_name in ("__init__", "__post_init__")
        variable = targets[0] if targets else type(resource).__name__.lower()
        is_unassigned = bool(frames) and not _assignment_target(frames[0])
        owner = targets[1] if is_made_by_owner and len(targets) > 1 else None
        wrapper = _wrapper(is_authors)
        return cls(variable, owner, frames=functions[:2], wrapper=wrapper, was_searched_for=is_unassigned)

    def named(self, name: str) -> "NameClues":
        """Return the clues of a resource that the script gave a name."""
        return replace(self, qualifier=name, is_decisive=True)

    def settle(self, resource: object) -> "NameClues":
        """Return the final clues. Call this at its first use, when the script has put it where it belongs."""
        scopes = [dict(frame.f_locals) for frame in self.frames]
        variables = [value for scope in scopes for name, value in scope.items() if not name.startswith("__")]

        def key_of(thing: object) -> str | None:
            return next((key for value in variables for key in _keys_of(thing, value, depth=1)), None)

        name = _own_name(resource) or key_of(resource)
        if name:
            return NameClues(self.variable, name, is_decisive=True)
        owner = _self_of(self.frames[0]) if self.frames else None
        for scope in [*scopes, attributes_of(owner)]:
            field_name = _field_of(resource, scope.get(self.variable))
            if field_name and field_name != self.variable:
                return NameClues(field_name, self.variable, has_own_variable=True, was_searched_for=True)
        owners_name = None if owner is None else _own_name(owner) or key_of(owner)
        attributes = dict(islice(attributes_of(owner).items(), _MOST_SEARCHED))
        clues = NameClues(self.variable, owners_name or self.qualifier)
        if self.was_searched_for and (
            found := [key for key, value in attributes.items() if value is resource]
        ):
            clues = replace(clues, variable=found[0], was_searched_for=found[0] != self.variable)
        resources = {id(value) for value in attributes.values() if _is_a_resource(value)}
        is_one_of_several = id(resource) in resources and len(resources) > 1
        held = {} if owner is None or owners_name else scopes[0] | attributes
        return replace(
            clues,
            has_own_variable=is_one_of_several or clues.qualifier in _VAGUE_OWNERS,
            config_names={key: name for key, value in held.items() if (name := _config_name(value))},
        )


def labels(all_clues: Sequence[NameClues]) -> list[str]:
    """Return a label for each resource. Those that would share one are numbered, in the order given."""
    variable_counts = Counter(clues.variable for clues in all_clues)
    plain_labels = [_label(clues, is_shared=variable_counts[clues.variable] > 1) for clues in all_clues]
    label_counts = Counter(plain_labels)
    seen = Counter[str]()
    numbered = []
    for label in plain_labels:
        seen[label] += 1
        numbered.append(f"{label} {seen[label]}" if label_counts[label] > 1 else label)
    return numbered


def with_config_names(all_clues: Sequence[NameClues]) -> list[NameClues]:
    """Return the clues, where any that would be numbered take the names in their owners' settings."""
    groups = defaultdict[tuple[str, str | None], list[int]](list)
    for index, clues in enumerate(all_clues):
        groups[clues.variable, clues.qualifier].append(index)
    named = list(all_clues)
    for group in groups.values():
        for key in all_clues[group[0]].config_names if len(group) > 1 else ():
            names = [all_clues[index].config_names.get(key) for index in group]
            if all(names) and len(set(names)) == len(names):
                for index, name in zip(group, names, strict=True):
                    named[index] = replace(named[index], qualifier=name)
                break
    return named


def would_differ_in_first_tracer(all_clues: Sequence[NameClues]) -> bool:
    """Return whether the tracer whose logs say `trace-1` gave any of these resources another label."""
    as_it_was = [replace(clues, has_own_variable=False) for clues in all_clues]
    return any(clues.was_searched_for for clues in all_clues) or labels(as_it_was) != labels(all_clues)


def forget_sources() -> None:
    """Drop what has been parsed, since the next script may have files of the same names."""
    _parents.cache_clear()
    _target_at.cache_clear()


def _label(clues: NameClues, is_shared: bool) -> str:
    variable = clues.variable.strip("_")
    if clues.qualifier and (clues.is_decisive or (variable in _VAGUE and not clues.has_own_variable)):
        return clues.qualifier
    return f"{clues.qualifier} {variable}" if clues.qualifier and is_shared else variable


def _authors_frames(resource: object, is_authors: Callable[[str], bool]) -> list[FrameType]:
    """Return the script's innermost frames, without the constructors of the resource's own classes."""
    frames: list[FrameType] = []
    frame = sys._getframe()
    while frame.f_back and len(frames) < _MOST_FRAMES:
        frame = frame.f_back
        code = frame.f_code
        if is_authors(code.co_filename) and not (code.co_name == "__init__" and _self_of(frame) is resource):
            frames.append(frame)
    return frames


def _wrapper(is_authors: Callable[[str], bool]) -> object:
    """Return the object of vidigi's that is making a resource, or None if none is."""
    frame: FrameType | None = sys._getframe()
    while frame and not is_authors(frame.f_code.co_filename):
        if frame.f_code.co_name == "__init__" and frame.f_globals["__name__"].startswith("vidigi"):
            return _self_of(frame)
        frame = frame.f_back
    return None


def _field_of(resource: object, holders: object) -> str | None:
    """Return a resource's attribute in an object that was given several, as by `Clinic(Resource(env), …)`.

    `holders` is that object, or a list of such objects.
    """
    for holder in holders[:_MOST_SEARCHED] if isinstance(holders, list) else [holders]:
        if holder is resource:
            continue
        fields: dict[str, object] = dict(attributes_of(holder))
        for name in getattr(type(holder), "_fields", None) or getattr(type(holder), "__slots__", ()):
            fields[name] = getattr(holder, name, None)
        names = [name for name, value in fields.items() if value is resource]
        if names and sum(_kind_of(value) is not None for value in fields.values()) > 1:
            return names[0]
    return None


def _kind_of(value: object) -> str | None:
    """Return which kind of facility an object is, or None if it is none."""
    state = own_attribute(value, "_simreel")
    facility = getattr(state, "facility", state)
    return getattr(facility, "kind", None) if hasattr(facility, "clues") else None


def _is_a_resource(value: object) -> bool:
    """Only resources count, and no store, so that a machine is not named `server` for having a buffer."""
    return _kind_of(value) == "resource"


def _self_of(frame: FrameType) -> object:
    """Return the object whose method a frame runs, or None if it runs no method."""
    code = frame.f_code
    is_method = code.co_argcount and "." in code.co_qualname.rpartition("<locals>.")[2]
    return frame.f_locals.get(code.co_varnames[0]) if is_method else None


def _assignment_target(frame: FrameType) -> str | None:
    """Return the name that will be given the result of the call that a frame is making."""
    _, end_line, _, end_column = next(islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
    return _target_at(frame.f_code.co_filename, end_line, end_column)


@cache
def _parents(file: str) -> dict[ast.AST, ast.AST]:
    with suppress(OSError, SyntaxError, ValueError):
        tree = ast.parse(python_source(file, Path(file).read_bytes()))
        return {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    return {}


@cache
def _target_at(file: str, line: int | None, column: int | None) -> str | None:
    """Return the name that is given the result of the call that ends at this line and column."""
    parents = _parents(file)
    calls = (node for node in parents if isinstance(node, ast.Call))
    node: ast.AST | None = next(
        (call for call in calls if (call.end_lineno, call.end_col_offset) == (line, column)), None
    )
    position = None
    while node in parents:
        parent = parents[node]
        match parent:
            case ast.Assign(targets=[target, *_]):
                if isinstance(target, ast.Tuple) and position is not None and position < len(target.elts):
                    return _name_in(target.elts[position])
                return _name_in(target)
            case ast.AnnAssign(target=assigned) | ast.NamedExpr(target=assigned):
                return _name_in(assigned)
            case ast.keyword(arg=str(keyword)):
                return keyword
            case ast.Dict(keys=keys, values=values) if node in values:
                key = keys[values.index(node)]
                if isinstance(key, ast.Constant) and _name_in(key):
                    return _name_in(key)
            case ast.Call(func=ast.Attribute(attr="append" | "setdefault", value=collection)):
                return _name_in(collection)
            case ast.Tuple(elts=members) if node in members:
                position = members.index(node)
            case ast.stmt():
                return None
        node = parent
    return None


def _name_in(node: ast.AST | None) -> str | None:
    """Return the last name in an expression such as `shop.till` or `rooms["x-ray"]`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.Constant(value=str(name)):
            return name
        case ast.Subscript(value=collection, slice=key):
            return _name_in(key) if isinstance(key, ast.Constant) and _name_in(key) else _name_in(collection)
    return None


def _own_name(thing: object) -> str | None:
    """Return an object's `name` or `label` attribute, if it has one that is text."""
    for attribute in ("name", "label"):
        text = own_attribute(thing, attribute)
        if isinstance(text, str) and text:
            return text
    return None


def _config_name(thing: object) -> str | None:
    """Return the name in an object or a dictionary of settings. One with a resource is no such object."""
    if isinstance(thing, dict):
        name = thing.get("name")
    elif "name" in (getattr(type(thing), "_fields", None) or getattr(type(thing), "__slots__", ())):
        name = getattr(thing, "name", None)
    else:
        name = _own_name(thing)
        if name and (_kind_of(thing) or any(map(_kind_of, attributes_of(thing).values()))):
            return None
    return name if isinstance(name, str) else None


def _keys_of(wanted: object, value: object, depth: int) -> Iterator[str]:
    """Yield the text keys under which dictionaries within `value` hold `wanted`."""
    if isinstance(value, type | ModuleType) or callable(value):
        return
    is_dictionary = isinstance(value, dict)
    if not is_dictionary and not (depth and may_have_a_dictionary(value)):
        return
    members = value if isinstance(value, dict) else attributes_of(value)
    for key, member in list(islice(members.items(), _MOST_SEARCHED)):
        if is_dictionary and isinstance(key, str) and member is wanted:
            yield key
        elif depth and not str(key).startswith("_"):
            yield from _keys_of(wanted, member, depth - 1)
