"""How settings, scenarios and grids are written, on the command line and in directives alike."""

import math
import re
from collections.abc import Iterable

from simreel.portable.errors import InputError

_MOST_VALUES = 10_000


def _number(text: str, within: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return int(value) if value.is_integer() and abs(value) < 1e15 else value
    except ValueError:
        pass
    raise InputError(f"`{within}`: `{text.strip()}` is not a number", kind="bad_value", value=text.strip())


def _pair(text: str, example: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"`{text.strip()}` is not of the form {example}", kind="syntax", value=text.strip())
    return name.strip(), value


def scenarios(texts: Iterable[str]) -> dict[str, dict[str, float]]:
    """Return each scenario's settings, by its name. Raises InputError.

    Each is written `[LABEL:] NAME=VALUE[, NAME=VALUE]...`, and is named after its text if it has no label.
    """
    found = {}
    for text in filter(str.strip, texts):
        label, _, settings = text.rpartition(":")
        name = label.strip() or "".join(settings.split())
        if name in found or name in ("baseline", "replications"):
            raise InputError(
                f"`{name}` cannot name a scenario: use a new name, and not `baseline` or `replications`",
                kind="bad_value",
                value=name,
            )
        pairs = [_pair(setting, "NAME=VALUE") for setting in settings.split(",")]
        if len(dict(pairs)) < len(pairs):
            raise InputError(
                f"`{text.strip()}` sets one parameter twice", kind="conflict", value=text.strip()
            )
        found[name] = {key: _number(value, text.strip()) for key, value in pairs}
    return found


def split_scenarios(text: str) -> list[str]:
    """Return the scenarios in a list of them. A semicolon before any `=` is part of a label."""
    found = [""]
    for piece in text.split(";"):
        if "=" in found[-1] or not found[-1].strip():
            found.append(piece)
        else:
            found[-1] += f";{piece}"
    return found


def grid(texts: Iterable[str]) -> dict[str, list[float]]:
    """Return each parameter's values. Raises InputError.

    Each is written `NAME=A,B,C` or `NAME=FROM:TO[:STEP]`. A range has both ends, and steps by 1 by default.
    """
    axes = {}
    for text in filter(str.strip, texts):
        name, values = _pair(text, "NAME=A,B,C or NAME=FROM:TO:STEP")
        if name in axes:
            raise InputError(f"`{name}` is given twice", kind="conflict", value=name)
        if "=" in values or re.fullmatch(r"\s*[\d.]+\s*(-|\.\.|to)\s*[\d.]+\s*", values):
            hint = "give each parameter its own `--grid`, or in a figure put `;` between them"
            hint = hint if "=" in values else "write a range with a colon, such as `2:5`"
            message = f"`{text.strip()}` is not one parameter's values"
            raise InputError(message, kind="bad_value", value=values.strip(), hint=hint)
        numbers = [_number(value, text.strip()) for value in values.split(":" if ":" in values else ",")]
        axes[name] = list(dict.fromkeys(_range(text.strip(), *numbers) if ":" in values else numbers))
    return axes


def _range(text: str, start: float, stop: float, step: float = 1, *more: float) -> list[float]:
    if more or step <= 0 or not 0 <= (stop - start) / step < _MOST_VALUES:
        raise InputError(
            f"`{text}`: write FROM:TO:STEP, rising, with at most {_MOST_VALUES:,} values",
            kind="bad_value",
            value=text,
        )
    count = math.floor((stop - start) / step + 1e-9) + 1
    return [_number(f"{round(start + n * step, 12):.12g}", text) for n in range(count)]
