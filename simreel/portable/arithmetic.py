"""What the operations of an expression do. The kernel's are in rust-kernel/src/model/expression.rs."""

import math
import operator
from collections.abc import Callable

LARGEST = 1e100


class Undefined(Exception):
    """An expression has no value. Its text follows the name of a key."""


def floor(x: float) -> float:
    """Return the greatest whole number up to `x`, as a float."""
    return x // 1.0


OF_ONE: dict[str, Callable[[float], float]] = {
    "negate": operator.neg,
    "not": lambda x: float(not x),
    "abs": abs,
    "floor": floor,
    "ceil": lambda x: -floor(-x),
}
_OF_TWO: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": lambda a, b: floor((a - a % b) / b + 0.5),
    "%": operator.mod,
    "min": min,
    "max": max,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "and": lambda a, b: b,
    "or": lambda a, b: b,
}


def is_settled(operation: str, value: float) -> bool:
    """Return whether `and` or `or` stops at this value."""
    return operation == ("or" if value else "and")


def of_two(operation: str, a: float, b: float) -> float:
    """Return the result of one operation. Raises Undefined."""
    try:
        return within_range(float(_OF_TWO[operation](a, b)))
    except ZeroDivisionError:
        raise Undefined("divides by zero") from None


def within_range(value: float) -> float:
    """Return a value that a log can hold. Raises Undefined for any other."""
    if math.isnan(value) or abs(value) > LARGEST:
        raise Undefined("is larger than 1e100")
    return value


def apply(operation: str, count: int, argument: Callable[[int], float]) -> float:
    """Return the result of an operation on `count` arguments, working out only those that it needs.

    Raises Undefined.
    """
    value = argument(0)
    if operation == "if":
        return argument(1 if value else 2)
    if count == 1:
        return OF_ONE[operation](value)
    for position in range(1, count):
        if is_settled(operation, value):
            break
        value = of_two(operation, value, argument(position))
    return value
