"""Reading an expression into the tree that a header holds. It is parsed with `ast`, and never run as code."""

import ast
import keyword
import re
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any

from simreel.model.schema_values import NAME, is_number
from simreel.portable import arithmetic
from simreel.portable.errors import InputError, suggestion
from simreel.portable.spec import plain_number

Tree = Any
"""A number, a parameter's name, or a list of an operation and its arguments."""

MOST_CHARACTERS = 1000
MOST_LEVELS = 50
STATE_WORDS = ("now", "variable", "item", "batch", "queue", "busy", "free", "up")
_PLACE_FUNCTIONS = ("queue", "busy", "free", "up")
_FUNCTIONS = ("min", "max", "abs", "floor", "ceil", *_PLACE_FUNCTIONS)
_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.And: "and",
    ast.Or: "or",
    ast.Not: "not",
    ast.USub: "negate",
}
_HINTS = {
    r"&|\||!(?!=)": "write `and`, `or` and `not`",
    r"(?<![<>=!])=(?!=)": "write `==` to compare",
    r"\d\s*%\s*($|[-+*/)])": "write a share, such as `demand * 1.1` for 10% more",
    r"\*\*|\^": "there are no powers, so multiply instead",
    r"\?": "write `a if condition else b`",
    r"^\s*\d+,\d+\s*$": "write a number with a decimal point, and no commas",
    r"^\s*\d+:\d\d": "write a time as a number of the model's `time_unit`, from the start of the run",
    r"^\s*[\d.]+\s*[a-z]+\s*$": "write a number in the model's `time_unit`, without the unit",
    "[\u2018-\u201d]": "write a name between plain quotes, as in queue('desk')",
}
"""For each pattern of a mistake, what to write instead."""


def parse(text: str, params: Collection[str], variables: Collection[str]) -> Tree:
    """Return the tree of an expression, or of a name. Raises InputError, with no place.

    The names after `item.` and `batch.`, and those of places, are not checked.
    """
    if text in params:
        return text
    if text in variables:
        return ["variable", text]
    if len(text) > MOST_CHARACTERS:
        message = f"an expression has at most {MOST_CHARACTERS:,} characters, and this has {len(text):,}"
        raise InputError(message, kind="limit", value=len(text))
    return _Reader(text, params, variables).tree(_syntax_tree(text), 1)


@lru_cache(maxsize=4096)
def _syntax_tree(text: str) -> ast.expr:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(" ".join(text.split()), mode="eval").body
    except (SyntaxError, ValueError):
        raise _not_an_expression(text, f"`{text[:60]}` is not a number or an expression") from None
    except (RecursionError, MemoryError):
        raise _too_deep() from None


def _too_deep() -> InputError:
    return InputError(f"an expression has at most {MOST_LEVELS} levels", kind="limit", value=MOST_LEVELS)


def _text_of(node: ast.expr) -> str:
    """A part that is refused has not had its levels counted, so it may be too deep to write out."""
    try:
        return ast.unparse(node)
    except RecursionError:
        raise _too_deep() from None


def _not_an_expression(text: str, message: str) -> InputError:
    hint = next((hint for pattern, hint in _HINTS.items() if re.search(pattern, text)), None)
    in_use = {"and", "or", "not", "if", "else", "True", "False"}
    reserved = [word for word in re.findall(r"\w+", text) if keyword.iskeyword(word) and word not in in_use]
    if reserved and not hint:
        hint = f"`{reserved[0]}` is one of Python's own words, so an expression cannot use it as a name"
    return InputError(message, kind="syntax", value=text[:60], hint=hint)


class _Reader:
    def __init__(self, text: str, params: Collection[str], variables: Collection[str]) -> None:
        self.text = text
        self.params = params
        self.variables = variables

    def tree(self, node: ast.expr, level: int) -> Tree:
        if level > MOST_LEVELS:
            raise _too_deep()

        def trees(*nodes: ast.expr) -> list[Tree]:
            return [self.tree(each, level + 1) for each in nodes]

        match node:
            case ast.Constant(value=int() | float() as value) if is_number(value + 0):
                return plain_number(value)
            case ast.Name(id=name):
                return self.name(name)
            case ast.Attribute(value=ast.Name(id="item" | "batch" as word), attr=name):
                return [word, name]
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return self.tree(operand, level + 1)
            case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
                return [_OPERATORS[type(op)], *trees(operand)]
            case ast.BinOp(op=op) if type(op) in _OPERATORS:
                return [_OPERATORS[type(op)], *trees(*_operands(node))]
            case ast.BoolOp(op=op, values=values):
                return [_OPERATORS[type(op)], *trees(*values)]
            case ast.Compare(left=left, ops=ops, comparators=rest) if all(
                type(op) in _OPERATORS for op in ops
            ):
                return self.comparisons(ops, trees(left, *rest))
            case ast.IfExp(test=condition, body=then, orelse=otherwise):
                return ["if", *trees(condition, then, otherwise)]
            case ast.Call(func=ast.Name(id=name), args=args, keywords=[]) if name in _PLACE_FUNCTIONS:
                return [name, self.place(name, args)]
            case ast.Call(func=ast.Name(id=name), args=args, keywords=[]):
                self.check_call(name, len(args))
                return [name, *trees(*args)]
        error = _not_an_expression(self.text, f"an expression cannot have `{_text_of(node)[:60]}`")
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            hint = "all values are numbers; `item.NAME` is 1 for the items of a class or a source"
            error = InputError(error.problems[0].message, kind="syntax", value=node.value, hint=hint)
        raise error

    def comparisons(self, ops: list[ast.cmpop], sides: list[Tree]) -> Tree:
        if any(isinstance(side, list) and _size(side) > MOST_CHARACTERS for side in sides):
            raise _too_deep()
        pairs = [[_OPERATORS[type(op)], a, b] for op, a, b in zip(ops, sides, sides[1:], strict=False)]
        return pairs[0] if len(pairs) == 1 else ["and", *pairs]

    def name(self, name: str) -> Tree:
        if name in self.params:
            return name
        if name in self.variables:
            return ["variable", name]
        if name == "now":
            return ["now"]
        names = [*self.params, *self.variables]
        with_hyphen = next((known for known in names if "-" in known and known in self.text), None)
        if with_hyphen:
            hint = f"`{with_hyphen}` reads as a subtraction here, so give it a name with no `-`"
        elif re.fullmatch(NAME, self.text):
            name, hint = self.text, suggestion(self.text, names)
        else:
            hint = suggestion(name, [*names, "now"])
        what = "parameter or variable" if self.variables else "parameter"
        raise InputError(f"there is no {what} `{name}`", kind="unknown_name", value=name, hint=hint)

    def place(self, function: str, args: list[ast.expr]) -> str:
        match args:
            case [ast.Constant(value=str() as name)]:
                return name
        example = _text_of(args[0])[:40] if len(args) == 1 else "desk"
        message = f"`{function}` takes one name in quotes"
        raise InputError(message, kind="syntax", value=function, hint=f"write {function}('{example}')")

    def check_call(self, function: str, count: int) -> None:
        if function not in _FUNCTIONS:
            hint = suggestion(function, _FUNCTIONS)
            if function in ("exponential", "uniform", "normal", "random", "triangular"):
                hint = (
                    "a draw is a table, like { uniform = [0, 1] }; assign it to an attribute to use it here"
                )
            raise InputError(
                f"there is no function `{function}`", kind="unknown_name", value=function, hint=hint
            )
        takes_several = function in ("min", "max")
        if not count or takes_several != (count > 1):
            wanted = "two or more numbers" if takes_several else "one number"
            raise InputError(f"`{function}` takes {wanted}, not {count}", kind="syntax", value=function)


def _operands(node: ast.BinOp) -> list[ast.expr]:
    """Return all of `a + b + c`, so that a long sum is one level deep."""
    operands = [node.right]
    while isinstance(node.left, ast.BinOp) and type(node.left.op) is type(node.op):
        node = node.left
        operands.append(node.right)
    return [node.left, *reversed(operands)]


def _size(tree: Tree) -> int:
    """A chain of comparisons holds its middle terms twice, so nested chains could double at each level."""
    return 1 + sum(map(_size, tree[1:])) if isinstance(tree, list) else 1


def readings(tree: Tree) -> Iterator[list[str]]:
    """Yield each part of a tree that reads the state, such as `["item", "size"]`."""
    if isinstance(tree, list) and tree[0] in STATE_WORDS:
        yield tree
    elif isinstance(tree, list):
        for argument in tree[1:]:
            yield from readings(argument)


def parameters_in(tree: Tree) -> Iterator[str]:
    """Yield the name of each parameter that a tree reads."""
    if isinstance(tree, str):
        yield tree
    elif isinstance(tree, list) and tree[0] not in STATE_WORDS:
        for argument in tree[1:]:
            yield from parameters_in(argument)


def _no_state(reading: list[str]) -> float:
    raise arithmetic.Undefined("reads the state")


def evaluate(
    tree: Tree, params: Mapping[str, float], read: Callable[[list[str]], float] = _no_state
) -> float:
    """Return the value of a tree. `read` gives those of its readings. Raises Undefined."""
    if not isinstance(tree, list):
        return float(params[tree] if isinstance(tree, str) else tree)
    if tree[0] in STATE_WORDS:
        return read(tree)
    return arithmetic.apply(
        tree[0], len(tree) - 1, lambda position: evaluate(tree[position + 1], params, read)
    )
