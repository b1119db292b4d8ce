"""A fitted model's tables of arrivals and of shifts."""

from collections.abc import Iterator
from itertools import groupby

from simreel.fitting.arrivals import Arrivals, RateTable
from simreel.fitting.toml_text import comment, distribution_lines, number, wrapped
from simreel.fitting.week import SLOTS_IN_A_DAY, Week


def days_in_cycle(levels: list[int]) -> int:
    """Return after how many days a pool's staffing repeats, or 0 if it never changes."""
    if len(set(levels)) == 1:
        return 0
    return 1 if levels == levels[:SLOTS_IN_A_DAY] * 7 else 7


def staffing_lines(key: str, param: str, levels: list[int], week: Week) -> Iterator[str]:
    """Yield a pool's `servers` or `units`. Its parameter is the fullest shift, and moves them all."""
    days = days_in_cycle(levels)
    if not days:
        yield f'{key} = "{param}"'
        return

    def units(level: int) -> str:
        fewer = max(levels) - level
        return "0" if not level else f'"max(1, {param} - {fewer})"' if fewer else f'"{param}"'

    changes = [slot for slot in range(days * SLOTS_IN_A_DAY) if not slot or levels[slot] != levels[slot - 1]]
    yield f"{key}.cycle = {number(days * SLOTS_IN_A_DAY * week.slot_length, 9)}"
    yield f"{key}.shifts = ["
    for day, group in groupby(changes, lambda slot: slot // SLOTS_IN_A_DAY):
        slots = list(group)
        lines = wrapped(f"[{number(slot * week.slot_length, 9)}, {units(levels[slot])}]" for slot in slots)
        times = ", ".join(week.slot_text(slot) for slot in slots)
        note = f"{week.day_text(day)} {times}" if days > 1 else times
        yield from (
            [f"{lines[0]}  # {note}"]
            if len(lines[0] + note) < 106 and not lines[1:]
            else [f"  # {note}", *lines]
        )
    yield "]"


def arrival_lines(arrivals: Arrivals, week: Week) -> Iterator[str]:
    """Yield the keys that say when a source's cases come. The parameter `demand` multiplies them."""
    if isinstance(arrivals.timing, RateTable):
        yield from _rate_lines(arrivals.timing, arrivals.count, week)
    else:
        yield from distribution_lines("every", arrivals.timing, "demand")
    if arrivals.group:
        yield from distribution_lines("group", arrivals.group)


def _rate_lines(table: RateTable, count: int, week: Week) -> Iterator[str]:
    step = "hour" if table.step == week.hour else "half hour" if 2 * table.step == week.hour else "step"
    period = "from the start of the log" if table.period == "run" else f"of the {table.period}, from midnight"
    yield from comment(f"The mean arrivals in each {step} {period}, from {count:,} in all.")
    yield f"rates.step = {number(table.step, 9)}"
    yield 'rates.scale = "demand"'
    yield "rates.arrivals = ["
    days = 7 if table.period == "week" else 1
    length = len(table.arrivals) // days
    for day in range(days):
        yield from [f"  # {week.day_text(day)}"] if days > 1 else ()
        yield from wrapped(number(rate, 3) for rate in table.arrivals[day * length : (day + 1) * length])
    yield "]"
    if table.spread is not None:
        yield f"# The gaps are {'more even' if table.spread < 1 else 'burstier'} than chance, which gives 1."
        yield f"rates.spread = {number(table.spread)}"
