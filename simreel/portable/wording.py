"""Numbers in words, for reports and pages. `web/ui/format.ts` writes the live figures the same way."""

import math
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal, localcontext

SECONDS = {"s": 1, "min": 60, "h": 3600, "day": 86400}
_PERIODS = {"s": "a second", "min": "a minute", "h": "an hour", "day": "a day"}


def decimal(value: float | None, digits: int = 0) -> str:
    """Return a number with this many decimals, or a dash for None.

    A tie goes away from zero, as it does in a browser.
    """
    if value is None:
        return "–"
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{Decimal(repr(value)):z,.{digits}f}"


def exact(value: float) -> str:
    """Return a number as its author would write it."""
    return f"{value:,.12g}"


def rounded(value: float | None) -> str:
    """Return a number with about four significant digits, and every whole one, or a dash for None."""
    if value is None or value == int(value):
        return decimal(value)
    text = decimal(value, max(0, 3 - math.floor(math.log10(abs(value)))))
    return text.rstrip("0").rstrip(".") if "." in text else text


def rate(value: float, digits: int = 2) -> str:
    """Return a rate with this many decimals, or more if that would leave fewer than three digits."""
    return decimal(value, max(digits, 2 - math.floor(math.log10(value))) if 0 < value < 1 else digits)


def percent(share: float | None, digits: int = 1) -> str:
    """Return a share as a percentage, or a dash for None."""
    return "–" if share is None else f"{decimal(share * 100, digits)}%"


def size(count: int) -> str:
    """Return a number of bytes in KB or MB."""
    if count >= 1e6:
        return f"{decimal(count / 1e6, 1)} MB"
    return f"{decimal(count / 1e3, 1 if count < 1e4 else 0)} KB"


def per(unit: str) -> str:
    """Return the words that follow a rate in this time unit, such as "an hour"."""
    return _PERIODS[unit]


def listed(words: Iterable[str]) -> str:
    """Return some words as "a, b and c", or "none" if there are none."""
    *others, last = [*words] or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def capitalised(text: str) -> str:
    """Return text with a capital first letter, and the rest as it is."""
    return text[:1].upper() + text[1:]


def readable_unit(time: float, unit: str) -> tuple[float, str]:
    """Return a factor, and the unit that it converts to: the largest of which a time has two or more."""
    seconds = abs(time) * SECONDS[unit]
    if seconds == 0:
        return 1, "days" if unit == "day" else unit
    name = next((name for name in ("day", "h", "min") if seconds >= 2 * SECONDS[name]), "s")
    if seconds < 1:
        return SECONDS[unit] * 1000, "ms"
    return SECONDS[unit] / SECONDS[name], "days" if name == "day" else name


def readable_duration(time: float, unit: str) -> str:
    """Return a length of time as a reader would say it, such as "31 h"."""
    # What would round to 120 s is 2 min.
    factor, name = readable_unit(time * 1.005, unit)
    return f"{decimal(time * factor, 1 if abs(time * factor) < 10 else 0).removesuffix('.0')} {name}".replace(
        "-", "−"
    )


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, which is plural unless the count is 1."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(time: float, unit: str) -> str:
    """Return a length of time, in the largest unit that counts it whole."""
    seconds = time * SECONDS[unit]
    whole_units = (
        name for name in ("day", "h", "min") if seconds > SECONDS[name] and seconds % SECONDS[name] == 0
    )
    larger = next(whole_units, unit)
    is_plural = larger == "day" and seconds != SECONDS["day"]
    return f"{rounded(seconds / SECONDS[larger])} {'days' if is_plural else larger}"
