"""Dates and times of day, as microseconds since 1970 or since midnight."""

import re
from dataclasses import replace
from datetime import date, timedelta
from typing import NamedTuple

import polars as pl

from simreel.portable.errors import InputError
from simreel.tables.written import Written

ORDERS = ("dmy", "mdy", "ymd")
DAY_MICROSECONDS = 86_400_000_000
_SLICE_ROWS = 100_000
"""The parts of a date take far more memory than its text, so only this many are held at once."""
_CLOCK = r"(?P<h>\d{1,6})[:.](?P<m>\d\d)(?:[:.](?P<s>\d\d(?:[.,]\d+)?))?\s*(?P<half>[ap])?(?:\.?m\.?)?"
_ZONE = r"(?P<zone>z|utc|gmt)?\s*(?:(?P<sign>[-+])(?P<zone_h>\d\d?):?(?P<zone_m>\d\d)?)?"
CLOCK = rf"(?i)^{_CLOCK}$"
DATE = (
    r"(?i)^(?:(?:[a-z]+day|mon|tue|wed|thu|fri|sat|sun),?\s+)?"
    r"(?P<first>\d{1,4}|[a-z]{3,9})[-/.\s]+(?P<second>\d\d?|[a-z]{3,9})(?:st|nd|rd|th)?[-/.,\s]+(?P<third>\d{1,4})\.?"
    rf"(?:(?:[t_:]|,?\s+(?:at\s+)?){_CLOCK})?\s*{_ZONE}$"
)
COMPACT = r"^(19|20)\d\d(0[1-9]|1[012])[0-3]\d([ T_]?\d{4}(\d\d(\.\d+)?)?)?Z?$"
YEAR_LAST = r"^[A-Za-z]{3} ([A-Za-z]{3}) +(\d\d?) (\d\d:\d\d:\d\d) (?:([A-Z]{3,5}|GMT[-+][\d:]+) )?(\d{4})$"
"""Java and Unix write dates so, as in `Thu Feb 24 00:01:15 CET 2022`."""
_ZONES_BY_OFFSET = {
    -8: "PST",
    -7: "PDT MST",
    -6: "MDT CST",
    -5: "CDT EST",
    -4: "EDT",
    0: "WET",
    1: "WEST BST CET",
    2: "CEST EET",
    3: "EEST",
    10: "AEST",
    11: "AEDT",
}
_ISO = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:[0-5]\d(\.\d{1,9})?(Z|[-+]\d\d:?\d\d)?$"
_MONTH_NAMES = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTHS = {
    name[:length]: str(number) for number, name in enumerate(_MONTH_NAMES, 1) for length in range(3, 10)
}


class Moments(NamedTuple):
    """Dates, and how they were read."""

    microseconds: pl.Series
    """These count from 1970, in UTC where a zone is known."""
    how: str
    utc_offset: int = 0
    """The minutes by which the clock of the earliest was ahead of UTC."""


def times_of_day(texts: pl.Series) -> pl.Series:
    """Return the microseconds from midnight of each text, or null for one that is no time of day."""
    parts = texts.str.extract_groups(CLOCK).struct.unnest()
    return parts.select(pl.when(pl.col("h").is_not_null()).then(_from_midnight())).to_series()


def read_dates(written: Written, order: str | None, zone: str | None, form: str | None) -> Moments:
    """Return the dates. Raises InputError if one cannot be read, or if two readings fit and disagree."""
    if form:
        parts = _by_format(written, form)
        what = f"dates like {form}"
    elif written.texts.str.contains(_ISO).all():
        parts, what = _iso(written.texts), "dates"
        written.check(parts["microseconds"], "{} is not a date or time in the manner of the times above it")
    else:
        parts, what = _in_any_manner(replace(written, texts=_with_year_first(written.texts)), order)
    microseconds, has_zone = parts["microseconds"], parts["has_zone"] & written.texts.is_not_null()
    if zone:
        microseconds = microseconds.zip_with(has_zone, _from_zone(microseconds, zone))
    elif has_zone.any() and (local := written.first(~has_zone)) is not None:
        hint = "give it one with --time-zone"
        raise written.error(local, "{} has no time zone, and other times have", kind="ambiguous", hint=hint)
    if not (zone or has_zone.any()):
        return Moments(microseconds, f"{what} with no time zone")
    return Moments(microseconds, f"{what} in UTC", _first_offset(written.texts, microseconds, zone))


def _first_offset(texts: pl.Series, microseconds: pl.Series, zone: str | None) -> int:
    """Return the minutes by which the given zone, or else the written one, is ahead at the earliest time."""
    first = microseconds.arg_min() or 0
    if zone and zone.upper() != "UTC":
        moment = microseconds[first : first + 1].cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(zone)
        return int((moment.dt.base_utc_offset() + moment.dt.dst_offset()).dt.total_minutes()[0])
    found = re.search(r"([-+])(\d\d?):?(\d\d)?$", texts[first]) if not zone else None
    return int(f"{found[1]}{int(found[2]) * 60 + int(found[3] or 0)}") if found else 0


def _with_year_first(texts: pl.Series) -> pl.Series:
    """Return dates with those of Java's form in a usual one. A zone's name matters only beside another."""
    if not texts.str.contains(YEAR_LAST).any():
        return texts
    zones = texts.str.extract(YEAR_LAST, 4)
    offsets = {name: f"{hours:+03}:00" for hours, names in _ZONES_BY_OFFSET.items() for name in names.split()}
    is_local = zones.n_unique() - zones.has_nulls() == 1 and not zones.is_in(["UTC", "GMT"]).any()
    dates = texts.str.replace(YEAR_LAST, "${5}-${1}-${2} ${3}")
    return dates if is_local else dates + zones.replace(offsets).fill_null("")


def _iso(texts: pl.Series) -> pl.DataFrame:
    """Most long files have this one form, which polars reads many times faster than it matches a pattern."""
    has_zone = texts.str.contains(r"Z$|:\d\d(\.\d+)?[-+]").fill_null(False)
    moments = pl.repeat(None, len(texts), dtype=pl.Int64, eager=True)
    fraction = "%.f" if has_zone.any() or texts.str.contains(".", literal=True).any() else ""
    for form in (f"%Y-%m-%d{between}%H:%M:%S{fraction}{zone}" for zone in ("", "%#z") for between in " T"):
        is_of_form = (has_zone == form.endswith("z")) & (
            texts.str.contains("T", literal=True) == ("T" in form)
        )
        if is_of_form.any():
            read = texts.str.to_datetime(form, time_unit="us", strict=False, cache=False).dt.epoch("us")
            moments = moments.fill_null(read)
    return pl.DataFrame({"microseconds": moments, "has_zone": has_zone})


def _by_format(written: Written, form: str) -> pl.DataFrame:
    try:
        # Python writes a fraction of a second as `.%f`, and polars as `%.f`.
        moments = written.texts.str.to_datetime(form.replace(".%f", "%.f"), time_unit="us", strict=False)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        hint = "write one like %d-%m-%Y %H.%M"
        option = f"--date-format {form}"
        raise InputError(
            "this is no format of a date", kind="bad_value", within=option, value=form, hint=hint
        ) from None
    written.check(moments, "{} is not a date in the format that was given")
    return pl.DataFrame({"microseconds": moments.dt.epoch("us"), "has_zone": "z" in form.replace("%%", "")})


def _in_any_manner(written: Written, chosen_order: str | None) -> tuple[pl.DataFrame, str]:
    # Spreadsheets and Jira write 02-Mar-26, and nobody puts a short year before the name of a month.
    if not chosen_order and written.texts.str.contains(r"^\d\d?[-/ ][A-Za-z]{3,9}[-/ ]\d\d(\D|$)").all():
        chosen_order = "dmy"
    orders = [chosen_order] if chosen_order else list(ORDERS)
    slices = written.texts.to_frame().iter_slices(_SLICE_ROWS)
    days = pl.concat(_days_and_clocks(texts.to_series(), orders) for texts in slices)
    readings = {order: days[order].cast(pl.Int64) * DAY_MICROSECONDS + days["clock"] for order in orders}
    failures = {order: written.first(moments.is_null()) for order, moments in readings.items()}
    fitting = [order for order in orders if failures[order] is None]
    if not fitting:
        index = max(failures.values(), key=written.row) or 0
        if written.row(index) > written.row(written.first()):
            raise written.error(
                index,
                "{} is not a date or time in the manner of the times above it",
                kind="bad_value",
                hint="write them all in one",
            )
        hint = "write it like 2024-03-31 14:05:00, or give its --date-format"
        raise written.error(index, "{} is not a date or time that can be read", kind="bad_value", hint=hint)
    for other in fitting[1:]:
        if (disputed := written.first(readings[other] != readings[fitting[0]])) is not None:
            options = (
                f"--date-order {name} ({date(1970, 1, 1) + timedelta(days[name][disputed])})"
                for name in fitting
            )
            message = "the order of day, month and year in {} is ambiguous"
            raise written.error(disputed, message, kind="ambiguous", hint=f"give {' or '.join(options)}")
    what = f"dates in the order {fitting[0]}" if len(fitting) == 1 else "dates"
    return pl.DataFrame({"microseconds": readings[fitting[0]], "has_zone": days["has_zone"]}), what


def _days_and_clocks(texts: pl.Series, orders: list[str]) -> pl.DataFrame:
    """Return each text's day in each order, its `clock` (in UTC, given a zone), and whether it `has_zone`."""
    if (is_compact := texts.str.contains(COMPACT)).any():
        spaced = texts.str.replace(r"^(\d{4})(\d\d)(\d\d)[ T_]?", "$1-$2-$3 ").str.replace(
            r" (\d\d)(\d\d)", " $1:$2:"
        )
        texts = spaced.str.replace(r":(Z?)$", "$1").zip_with(is_compact, texts)
    parts = texts.str.extract_groups(DATE).struct.unnest()
    sign = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    offset = sign * (_whole("zone_h") * 60 + _whole("zone_m")) * 60_000_000
    # Few days are distinct, so each order is tried on those alone.
    fields = ["first", "second", "third"]
    days = parts.select(fields).unique().with_columns(map(_day, orders))
    return parts.join(days, fields, "left", maintain_order="left").select(
        *orders,
        clock=pl.when((_whole("h") <= 24) & (_whole("zone_h") < 24)).then(_from_midnight() - offset),
        has_zone=pl.col("zone").is_not_null() | pl.col("sign").is_not_null(),
    )


def _whole(part: str) -> pl.Expr:
    return pl.col(part).fill_null("0").cast(pl.Int64, strict=False)


def _from_midnight() -> pl.Expr:
    hour, half = _whole("h"), pl.col("half").str.to_lowercase()
    seconds = pl.col("s").fill_null("0").str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    from_0_to_23 = pl.when(half.is_null()).then(hour).when(hour <= 12).then(hour % 12 + 12 * (half == "p"))
    microseconds = (from_0_to_23 * 60 + _whole("m")) * 60_000_000 + (seconds * 1e6).round().cast(pl.Int64)
    return pl.when((_whole("m") < 60) & (seconds < 61)).then(microseconds)


def _day(order: str) -> pl.Expr:
    """Return the days since 1970. The order counts unless the year is plainly first."""
    fields = [pl.col("first"), pl.col("second"), pl.col("third")]
    is_year_first = fields[0].str.contains(r"^\d{4}$")
    year, month, day = (
        pl.when(is_year_first).then(fields[index]).otherwise(fields[order.index(part)])
        for index, part in enumerate("ymd")
    )
    century = (
        pl.when(year.str.len_bytes() == 4)
        .then(pl.lit(""))
        .when(year.str.len_bytes() == 2)
        .then(pl.when(year < "70").then(pl.lit("20")).otherwise(pl.lit("19")))
    )
    text = pl.concat_str(century + year, month.str.to_lowercase().replace(_MONTHS), day, separator="-")
    days = text.str.to_date("%Y-%m-%d", strict=False).cast(pl.Int32)
    return pl.when((day.str.len_bytes() <= 2) & (year != "0000")).then(days).alias(order)


def _from_zone(local: pl.Series, zone: str) -> pl.Series:
    """Return times in UTC. One that the clocks skipped is read as if they had not yet changed."""

    def in_utc(microseconds: pl.Series) -> pl.Series:
        moments = microseconds.cast(pl.Datetime("us"))
        return moments.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null").dt.epoch("us")

    if zone.upper() == "UTC":
        return local
    try:
        return in_utc(local).fill_null(in_utc(local - DAY_MICROSECONDS) + DAY_MICROSECONDS)
    except pl.exceptions.PolarsError:
        hint, option = "write one like Europe/Paris", f"--time-zone {zone}"
        raise InputError(
            "there is no such zone", kind="unknown_name", within=option, value=zone, hint=hint
        ) from None
