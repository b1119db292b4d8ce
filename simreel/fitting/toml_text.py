"""Names, numbers and comments as a fitted model's file has them."""

import json
import keyword
import re
import textwrap
from collections.abc import Iterable
from decimal import Decimal

from simreel.fitting.distributions import Distribution
from simreel.portable.trace.log_assembly import slug

_WIDTH = 110
_RESERVED = (
    "demand",
    "unlimited",
    "now",
    "item",
    "batch",
    "queue",
    "busy",
    "free",
    "up",
    "min",
    "max",
    "abs",
    "floor",
    "ceil",
)


class Names:
    """Hands out names, each of which is new and may stand in an expression."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = {*taken, *_RESERVED, *keyword.kwlist}

    def new(self, words: str, otherwise: str) -> str:
        """Return a name like these words, or like `otherwise` if they have no Latin letter."""
        name = stem = slug(words).lower().replace("-", "_") or otherwise
        number = 1
        while name in self._taken:
            number += 1
            name = f"{stem}_{number}"
        self._taken.add(name)
        return name


def quoted(text: str) -> str:
    """Return any text as a TOML string."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def comment(text: str) -> list[str]:
    """Return the lines of a comment. A label from a file may hold anything, and must not end it."""
    return [f"# {line}" for line in textwrap.wrap(re.sub(r"[\x00-\x1f\x7f]", " ", text), _WIDTH - 2)]


def number(value: float, digits: int = 4) -> str:
    """Return a number with this many significant digits, and all its whole ones."""
    if abs(value) >= 10**digits:
        return f"{value:.0f}"
    return f"{Decimal(f'{value:.{digits}g}'):f}"


def wrapped(values: Iterable[str]) -> list[str]:
    """Return the lines inside a long list."""
    lines: list[str] = []
    for value in values:
        if not lines or len(lines[-1]) + len(value) + 2 > _WIDTH:
            lines.append(" ")
        lines[-1] += f" {value},"
    return lines


def distribution_lines(key: str, chosen: Distribution, divisor: str = "") -> list[str]:
    """Return a distribution under its evidence. With a `divisor`, its times are divided by that parameter."""
    args = [number(value, 3 if chosen.kind == "empirical" else 4) for value in chosen.args]
    if divisor:
        first_time = int(chosen.kind == "weibull")
        args[first_time:] = [f'"{arg} / {divisor}"' for arg in args[first_time:]]
    written = args[0] if chosen.kind in ("fixed", "exponential") else f"[{', '.join(args)}]"
    line = f"{key} = {{ {chosen.kind} = {written} }}"
    lines = [line] if len(line) <= _WIDTH else [f"{key}.{chosen.kind} = [", *wrapped(args), "]"]
    return [*comment(chosen.evidence), *lines]
