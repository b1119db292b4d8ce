"""Times of day that run past midnight, or past noon on a clock of twelve hours."""

from collections.abc import Sequence

import polars as pl

from simreel.log.importing.findings import Findings
from simreel.portable.errors import Problem
from simreel.portable.wording import counted
from simreel.tables.table import Table


def rolled_within_rows(frame: pl.DataFrame, roles: Sequence[str], day: float) -> pl.DataFrame:
    """Return the rows with a day added to each time that is over half a day before one of its row's earlier
    ones.
    """
    for index, role in enumerate(roles[1:], 1):
        is_next_day = pl.max_horizontal(roles[:index]) - pl.col(role) > day / 2
        frame = frame.with_columns(pl.when(is_next_day).then(pl.col(role) + day).otherwise(role).alias(role))
    return frame


def with_late_shifts(
    frame: pl.DataFrame, roles: Sequence[str], day: float, zero: float, findings: Findings
) -> pl.DataFrame:
    """Return rows that have one day each, with what came after midnight on the next.

    A row's day may be that of its first time, of a later one, of its case or of its shift. Only rows that are
    mostly in order of time can show which. `zero` is the time of day from which they count.
    """
    first, last = pl.coalesce(roles), pl.coalesce(roles[::-1])
    written_day = ((first + zero) / day + 1e-9).floor()
    clock = first + zero - written_day * day
    steps_back = (first.shift() - first > day / 2) & (written_day == written_day.shift())
    rolled = rolled_within_rows(frame, roles, day)
    forward, back = frame.select(forward=(first.diff() > 0).sum(), back=(first.diff() < 0).sum()).row(0)
    crosses_midnight = frame.select(first - last > day / 2).to_series().fill_null(False)
    if forward <= back or not (crosses_midnight.any() or frame.select(steps_back.any()).item()):
        return rolled
    times = frame.select(clock).to_series().drop_nulls().unique().sort()
    after_gap = times.diff().arg_max() or 0
    is_at_night = after_gap and times.diff()[after_gap] > 2 * (day - times[-1] + times[0])
    # A case that begins after midnight, under the day before, shows that the days are those of shifts.
    if is_at_night and frame.filter(pl.col("case").is_first_distinct()).select(steps_back.any()).item():
        later = frame.select(clock < times[after_gap]).to_series()
    else:
        # The day of a row that began before midnight may be that of its start or its end.
        pause = (first - last.shift()).over("case")
        earlier = crosses_midnight & rolled.select(pause.is_between(day - 1e-6, 1.25 * day)).to_series()
        moved = rolled.with_columns(pl.col(roles) - day * earlier.fill_null(False))
        goes_back = (last.shift() - first > day / 2) & (written_day == written_day.shift())
        later = moved.select(goes_back.fill_null(False).cum_max().over("case")).to_series()
        later = later.cast(pl.Int8) - earlier.fill_null(False).cast(pl.Int8)
    later = later.cast(pl.Int8).fill_null(0)
    if count := int((later != 0).sum()):
        message = (
            f"the day of {counted(count, 'row')} around midnight is taken to be that of a shift or a case"
        )
        hint = "if it is not, give each time its own date"
        findings.warnings.append(Problem("unclear", message, value=count, hint=hint))
    return rolled.with_columns(pl.col(roles) + day * later)


def with_long_nights(
    frame: pl.DataFrame, roles: Sequence[str], day: float, findings: Findings
) -> pl.DataFrame:
    """Return rows that have one date each, with a day added to the times that still step back.

    That makes a step of over half a day, so it is done only where other rows have one nearly as long.
    """
    rolled = pl.repeat(False, frame.height, eager=True)
    for index, role in enumerate(roles[1:], 1):
        step = pl.col(role) - pl.max_horizontal(roles[:index])
        is_next_day = frame.select(
            ((step < 0) & (step + day <= 1.5 * step.max())).fill_null(False)
        ).to_series()
        frame = frame.with_columns(pl.col(role) + day * is_next_day)
        rolled |= is_next_day
    if count := int(rolled.sum()):
        message = f"a time is before the last in {counted(count, 'row')}, and is taken to be on the next day"
        hint = "if it is not, give each time its own date"
        findings.warnings.append(Problem("unclear", message, value=count, hint=hint))
    return frame


def with_afternoons(
    frame: pl.DataFrame, roles: Sequence[str], day: float, zero: float, findings: Findings
) -> pl.DataFrame:
    """Return rows with half a day added to the afternoon's times, if they have a clock of twelve hours.

    They have if all are from 1:00 to 12:59 and some step back by over six hours. The day then starts after
    the longest quiet spell. `zero` is the time of day from which they count.
    """
    hour = day / 24
    hours = [((pl.col(role) + zero) % day / hour).round(6) for role in roles]
    clock = pl.concat(frame.select(hours).get_columns()).drop_nulls().unique().sort()
    if len(clock) < 2 or clock[0] < 1 or clock[-1] >= 13:
        return frame
    first, last = pl.coalesce(roles), pl.coalesce(roles[::-1])
    back = pl.max_horizontal(first - last, first.shift() - first)
    gaps = clock.diff()
    morning = gaps.arg_max() or 0
    steps_back = frame.select(back.is_between(6 * hour, 12 * hour, closed="none").any()).item()
    if not steps_back or gaps[morning] <= 2 * (12 - clock[-1] + clock[0]):
        return frame
    message = (
        f"its times have no am or pm, and those before {int(clock[morning])}:00 are taken to be after noon"
    )
    findings.warnings.append(Problem("unclear", message, hint="if they are not, write them with am and pm"))
    return frame.with_columns(
        pl.col(role) + 12 * hour * (time < clock[morning]) for role, time in zip(roles, hours, strict=True)
    )


def rolled_over(frame: pl.DataFrame, roles: Sequence[str], day: float, table: Table) -> pl.DataFrame:
    """Return rows that have no dates, with a day added to the times that are after midnight.

    It is one night if the rows step back by over half a day, and the clock is quiet for longest by day.
    Raises InputError if a case steps back so, and the file is not of one night.
    """
    times = pl.concat([frame[role] for role in roles]).drop_nulls().unique().sort()
    if len(times) < 2 or times[-1] >= day:
        return rolled_within_rows(frame, roles, day)
    first, last = pl.coalesce(roles), pl.coalesce(roles[::-1])
    steps_back = frame.select(((first - last > day / 2) | (first.shift() - first > day / 2)).any()).item()
    gaps = times.diff()
    after_gap = gaps.arg_max() or 0
    if steps_back and gaps[after_gap] > 2 * (day - times[-1] + times[0]):
        is_morning = pl.col(roles) < times[after_gap]
        return frame.with_columns(pl.col(roles) + day * is_morning)
    in_a_case = frame.select((first.shift() - first).over("case") > day / 2).to_series()
    if in_a_case.any():
        message = "this time is over twelve hours before its case’s last, and so may be on the next day"
        hint = "give dates, or write 24:30 for 00:30 on the next day"
        raise table.error(frame["row"].filter(in_a_case)[0], message, kind="ambiguous", hint=hint)
    return rolled_within_rows(frame, roles, day)
