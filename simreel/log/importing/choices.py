"""What the user can say of a file, in place of the importer's guesses."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from simreel.portable.errors import InputError, list_choices
from simreel.tables.dates import ORDERS
from simreel.tables.times import UNIT_SECONDS


@dataclass(frozen=True)
class Choices:
    """What overrides the guesses. Raises InputError for an unknown time unit, date order or decimal mark."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """A heading, or `none`, for any role, such as `case`, `activity` or `start`."""
    run: str | None = None
    last: Sequence[str] = ()
    """The activities after which a case has left; `*` is any."""
    servers: Mapping[str, float] = field(default_factory=dict)
    time_unit: str | None = None
    time_zone: str | None = None
    date_order: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    number_cases: bool = False
    """Whether the log leaves out the case ids and the names of staff."""
    date_format: str | None = None
    duration_unit: str | None = None
    sheet: str | None = None
    skip_bad_rows: bool = False
    """Whether rows that make no sense are left out, with a warning."""

    def __post_init__(self) -> None:
        _check("--time-unit", self.time_unit, UNIT_SECONDS)
        _check("--duration-unit", self.duration_unit, UNIT_SECONDS)
        _check("--date-order", self.date_order, ORDERS)
        _check("--decimal", self.decimal, (".", ","))


def _check(option: str, value: str | None, allowed: Collection[str]) -> None:
    if value is not None and value not in allowed:
        message = f"{option} cannot be `{value}`"
        raise InputError(message, kind="bad_value", value=value, hint=list_choices(allowed))
