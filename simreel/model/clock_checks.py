"""Checks on a model's clock times, which also put a number of its time unit in the place of each."""

import math
import re
from itertools import pairwise
from typing import Any

from simreel.model import number_checks
from simreel.model.clock_times import (
    DAY,
    ClockTime,
    afternoon_doubt,
    in_units,
    is_clock_time,
    read_clock_time,
    time_in_run,
)
from simreel.model.table_validation import Key, shown
from simreel.model.toml_document import Document
from simreel.portable.clock_text import ClockFace
from simreel.portable.errors import InputError
from simreel.portable.spec import Json


class ClockChecks:
    """Each check changes the table that it is given, and leaves None for a value that is wrong."""

    def __init__(self, document: Document, numbers: number_checks.Numbers, clock: ClockFace) -> None:
        self._document = document
        self._numbers = numbers
        self._clock = clock

    def source(self, key: Key, source: Json) -> None:
        """Check the times at which a source begins, ends or has an arrival."""
        for name in source.keys() & {"first", "until"}:
            source[name] = self._once((*key, name), source[name], may_seem_daily=name == "until")
        if isinstance(source.get("at"), list):
            source["at"] = [
                self._once((*key, "at", index), written, may_seem_daily=True)
                for index, written in enumerate(source["at"])
            ]

    def _once(self, key: Key, written: Any, may_seem_daily: bool = False) -> Any:
        if isinstance(written, str) and re.fullmatch(r"\d\d?[.,][0-5]\d|[012]?\d[0-5]\d", written.strip()):
            hint = 'write a time like "09:30", or a number with no quotation marks'
            self._document.complain(key, "ambiguous", f"`{written}` may be a time of day", written, hint)
            return None
        if not is_clock_time(written):
            return written
        try:
            moment = read_clock_time(written)
            if may_seem_daily and moment.cycle and self._clock.end > in_units(moment.cycle, self._clock.unit):
                message = f"`{moment.text}` comes more than once in this run, and a source does not repeat it"
                hint = 'name its day, like "Day 1, 09:00"; for opening hours, use `rates`'
                raise InputError(message, kind="ambiguous", value=moment.text, hint=hint)
            return time_in_run(moment, self._clock)
        except InputError as error:
            self._document.complain_of(key, error)
            return None

    def shifts(self, key: Key, table: Json) -> None:
        """Check the starts of some shifts. Times of day repeat each day, and weekdays each week."""
        pairs = table["shifts"] or []
        moments: list[ClockTime] = []
        for index, pair in enumerate(pairs):
            if pair and is_clock_time(pair[0]):
                try:
                    moments.append(read_clock_time(pair[0]))
                except InputError as error:
                    self._document.complain_of((*key, "shifts", index), error)
                    table["shifts"] = None
        if not table["shifts"]:
            return
        if not any(moment.cycle for moment in moments):
            begins_on_the_clock = pairs[0] and is_clock_time(pairs[0][0])
            for index, pair in enumerate(pairs):
                pairs[index] = pair and [self._once((*key, "shifts", index), pair[0]), pair[1]]
            if begins_on_the_clock and pairs[0][0]:
                self._document.complain_of((*key, "shifts"), _no_first_shift(moments[0], "0"))
                table["shifts"] = None
            return
        # They are checked in the order of the file, so that a problem has its own line.
        table["shifts"] = None
        sizes = [
            self._numbers.value(
                (*key, "shifts", index), pair and pair[1], "a shift's servers", number_checks.COUNT_OR_NONE
            )
            for index, pair in enumerate(pairs)
        ]
        try:
            if None not in sizes and all(pair[0] is not None for pair in pairs):
                table |= self._repeating(
                    moments, pairs, self._numbers.key(key, table, "cycle", number_checks.ANY)
                )
        except InputError as error:
            self._document.complain_of((*key, "shifts"), error)

    def _repeating(self, moments: list[ClockTime], pairs: list[Any], written_cycle: float | None) -> Json:
        """Return shifts that start at 0, with what the last of them leaves in force, and their cycle."""
        unit, cycle = self._clock.unit, moments[0].cycle
        if not cycle or len(moments) < len(pairs) or any(moment.cycle != cycle for moment in moments):
            message = "shifts that repeat must all start at a time of day, or all on a weekday"
            hint = 'write them like [["09:00", 2], ["17:00", 0]], or [["Mon 09:00", 2], ["Mon 17:00", 0]]'
            raise InputError(message, kind="conflict", value=shown([pair[0] for pair in pairs]), hint=hint)
        if written_cycle is not None and not math.isclose(written_cycle, in_units(cycle, unit), rel_tol=1e-6):
            period = "day" if cycle == DAY else "week"
            message = f"these shifts repeat each {period}, and `cycle` is {shown(written_cycle)}"
            hint = 'leave `cycle` out, or name each day, like "Mon 09:00" or "Day 1, 09:00"'
            raise InputError(message, kind="conflict", value=written_cycle, hint=hint)
        _refuse_doubtful_order(moments, cycle)
        starts: dict[float, Any] = {}
        for moment, (_, size) in zip(moments, pairs, strict=True):
            for day in range(moment.days):
                start = (moment.seconds_after(self._clock.start) + day * DAY) % cycle
                if starts.setdefault(start, size) != size:
                    message = f"two shifts start at `{moment.text}`"
                    raise InputError(message, kind="conflict", value=moment.text)
        if 0 not in starts:
            starts[0] = starts[max(starts)]
            if starts[0] and (len(moments) == 1 or self._is_for_one_day(moments)):
                raise _no_first_shift(moments[0], f'"{self._clock.shift_start(0, in_units(DAY, unit))}"')
        shifts = [[in_units(start, unit), starts[start]] for start in sorted(starts)]
        return {"shifts": shifts, "cycle": in_units(cycle, unit)}

    def _is_for_one_day(self, moments: list[ClockTime]) -> bool:
        """In a short run, shifts that lie within half a day may not be meant to run on overnight."""
        starts = [moment.seconds_after(self._clock.start) for moment in moments]
        # A horizon that is itself wrong is 0 here.
        is_short = 0 < self._clock.end < in_units(DAY, self._clock.unit)
        return (
            is_short and moments[0].day == "any" and min(starts) > 0 and max(starts) - min(starts) < DAY / 2
        )


def _no_first_shift(earliest: ClockTime, start: str) -> InputError:
    message = f"nothing says how many there are from the start until `{earliest.text}`"
    return InputError(message, kind="ambiguous", value=earliest.text, hint=f"add a shift, like [{start}, 0]")


def _refuse_doubtful_order(moments: list[ClockTime], cycle: float) -> None:
    """Shifts may run on past midnight, or past Sunday, but only until they come round to the first."""
    elapsed, has_ranges = 0.0, any(moment.days > 1 for moment in moments)
    for earlier, later in pairwise(moments):
        elapsed += (later.seconds - earlier.seconds) % cycle
        is_step_back = later.seconds < earlier.seconds and later.seconds // DAY == earlier.seconds // DAY
        if is_step_back and later.may_be_afternoon:
            raise afternoon_doubt(later)
        if (elapsed > cycle and not has_ranges) or (is_step_back and cycle > DAY):
            message = f"the shifts must be in order, and `{later.text}` comes after `{earlier.text}`"
            raise InputError(message, kind="bad_value", value=later.text)
