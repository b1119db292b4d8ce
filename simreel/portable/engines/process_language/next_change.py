"""When a condition that reads the clock may next come true, if nothing else happens first.

Each part of it is a straight line in time until some break, so the first break of all is soon enough.
"""

from collections.abc import Callable
from math import inf, nextafter
from typing import NamedTuple

from simreel.portable import arithmetic
from simreel.portable.program import Expression

_CLOCKS = ("now", "age")
_LEAST_LOOK_AHEAD = 1e-9


class _Line(NamedTuple):
    value: float
    slope: float


def reads_the_clock(expression: Expression) -> bool:
    """Return whether an expression can change while nothing happens."""
    return expression.operation in _CLOCKS or any(map(reads_the_clock, expression.args))


def next_look(condition: Expression, read: Callable[[Expression], float], now: float) -> float:
    """Return when to look at a condition again, which may be never. `read` gives its numbers and readings."""
    search = _Search(read)
    search.truth(condition)
    time = now + search.steady
    # Rounding must not make it miss a round time, such as that of `now % 60 == 0`.
    if (
        time < inf
        and abs((round_time := arithmetic.floor(time * 1e6 + 0.5) / 1e6) - time) < _LEAST_LOOK_AHEAD
    ):
        time = round_time
    return time if time > now else max(now + _LEAST_LOOK_AHEAD, nextafter(now, inf))


class _Search:
    def __init__(self, read: Callable[[Expression], float]) -> None:
        self.read = read
        self.steady = inf
        """How long it is until the first break that has been found."""

    def note_zero(self, value: float, slope: float) -> None:
        if slope and -value / slope >= 0:
            self.steady = min(self.steady, -value / slope)

    def note_multiple(self, line: _Line, step: float) -> None:
        value, slope = line.value / step, line.slope / step
        self.note_zero(value - arithmetic.floor(value) - (slope > 0), slope)

    def truth(self, expression: Expression) -> bool:
        line = self.line(expression)
        self.note_zero(*line)
        return line.value != 0

    def line(self, expression: Expression) -> _Line:
        operation = expression.operation
        if not expression.args:
            return _Line(self.read(expression), float(operation in _CLOCKS))
        first, *rest = expression.args
        if operation == "if":
            return self.line(rest[0 if self.truth(first) else 1])
        line = self.line(first)
        if not rest:
            return _Line(arithmetic.OF_ONE[operation](line.value), self.slope_of_one(operation, line))
        for argument in rest:
            if operation in ("and", "or"):
                self.note_zero(*line)
                if arithmetic.is_settled(operation, line.value):
                    break
            other = self.line(argument)
            try:
                value = arithmetic.of_two(operation, line.value, other.value)
            except arithmetic.Undefined:
                break
            line = _Line(value, self.slope_of_two(operation, line, other, value))
        return line

    def slope_of_one(self, operation: str, line: _Line) -> float:
        if operation == "negate":
            return -line.slope
        if operation in ("floor", "ceil"):
            self.note_multiple(line, 1.0 if operation == "floor" else -1.0)
            return 0.0
        self.note_zero(*line)
        return 0.0 if operation == "not" else -line.slope if line.value < 0 else line.slope

    def slope_of_two(self, operation: str, a: _Line, b: _Line, value: float) -> float:
        match operation:
            case "and" | "or":
                return b.slope
            case "+":
                return a.slope + b.slope
            case "-":
                return a.slope - b.slope
            case "*":
                return a.slope * b.value + b.slope * a.value
            case "/":
                return a.slope / b.value
            case "//" | "%":
                self.note_multiple(a, b.value)
                return a.slope if operation == "%" else 0.0
        self.note_zero(a.value - b.value, a.slope - b.slope)
        if operation in ("min", "max"):
            return a.slope if value == a.value else b.slope
        return 0.0
