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
    rolled = rolled_within_rows(frame, roles, day)
    first = pl.coalesce(roles) + zero
    rows = rolled.select(
        "case", first=first, last=pl.coalesce(roles[::-1]) + zero, day=(first / day + 1e-9).floor()
    )
    steps = rows["first"].diff()
    if (steps > 0).sum() <= (steps < 0).sum():
        return rolled
    by_shift = _days_late_by_shift(rows, day)
    later = (_days_late_by_case(rows, day) if by_shift is None else by_shift).cast(pl.Int8).fill_null(0)
    if count := int((later != 0).sum()):
        message = (
            f"the day of {counted(count, 'row')} around midnight is taken to be that of a shift or a case"
        )
        hint = "if it is not, give each time its own date"
        findings.warnings.append(Problem("unclear", message, value=count, hint=hint))
    return rolled.with_columns(pl.col(roles) + day * later)


def _days_late_by_shift(rows: pl.DataFrame, day: float) -> pl.Series | None:
    """Return which rows are in the morning, if cases begin after midnight under the day before."""
    arrivals = rows.filter(pl.col("case").is_first_distinct())
    steps = arrivals["first"].diff().filter(arrivals["day"].diff() == 0)
    # Under its true date, a morning comes before the evening.
    if not (steps < -day / 2).any() or (steps > day / 2).any():
        return None
    clock = rows["first"] - rows["day"] * day
    times = clock.drop_nulls().unique().sort()
    after_gap = times.diff().arg_max() or 0
    is_at_night = times.diff()[after_gap] > 2 * (day - times[-1] + times[0])
    return clock < times[after_gap] if is_at_night else None


def _days_late_by_case(rows: pl.DataFrame, day: float) -> pl.Series:
    """Return the days to add to each row, for each case to go on through midnight without a jump."""
    first, last, written_day = pl.col("first"), pl.col("last"), pl.col("day")
    rows = rows.with_columns(
        step=first.diff().over("case"),
        pause=(first - last.shift()).over("case"),
        is_same_day=written_day.diff().over("case") == 0,
    )
    # The day of a row that began before midnight may be that of its start or its end.
    is_a_day_late = (last >= (written_day + 1) * day) & pl.col("pause").is_between(day - 1e-6, 1.25 * day)
    rows = rows.with_columns(is_a_day_late=is_a_day_late.fill_null(False))
    goes_back = (pl.col("step") < 0) & pl.col("is_same_day")
    follows_midnight = goes_back & (pl.col("pause") < -day / 2)
    # Where the rows of a case are in no order of time, a long step back means nothing.
    is_in_order = 2 * follows_midnight.sum() > goes_back.sum()
    is_a_day_early = (
        follows_midnight & ~pl.col("is_a_day_late").shift().over("case") & is_in_order
    ).fill_null(False)
    rows = rows.with_columns(is_a_day_early=is_a_day_early)
    return rows.select(
        pl.col("is_a_day_early").cum_max().over("case").cast(pl.Int8) - pl.col("is_a_day_late").cast(pl.Int8)
    ).to_series()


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
