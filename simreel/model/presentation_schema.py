"""The keys that say how a model is shown. None is part of a log, though clock times count from `start`."""

import re
from datetime import date, datetime, time, timedelta
from typing import Annotated, Any

from pydantic import AfterValidator, Field, PlainValidator, WithJsonSchema

from simreel.model.clock_times import read_clock_time
from simreel.model.icons import check_icon
from simreel.model.table_validation import DescribedTable
from simreel.portable.errors import InputError


def read_start(value: Any) -> datetime | time:
    """Return what a `start` says. Raises ValueError unless it is a time of day, a date or both."""
    text = value.isoformat() if isinstance(value, date | time) else value
    try:
        # Such as 7:10 am.
        if re.search(r"[ap]\.?m\.?\s*$", text.lower()):
            moment = read_clock_time(text)
            read = datetime(1970, 1, 1) + timedelta(seconds=moment.seconds)
            forms: dict[str, datetime | time] = {"any": read.time(), "date": read}
            return forms[moment.day]
        if re.match(r"\s*\d\d?:", text):
            return time.fromisoformat(re.sub(r"^(?=\d:)", "0", text.strip()))
        return datetime.fromisoformat(re.sub(r"(?<= )(?=\d:)", "0", text.strip()))
    except (AttributeError, KeyError, TypeError, ValueError, InputError):
        raise ValueError('must be a time of day like "06:00", or a date like "2026-03-02 06:00"') from None


def _noun(value: Any) -> list[str]:
    if isinstance(value, int | float):
        raise ValueError('must be a word and its plural, like ["nurse", "nurses"] (a number is `servers`)')
    is_pair = isinstance(value, list) and len(value) == 2
    if not (is_pair and all(isinstance(word, str) and 0 < len(word.strip()) <= 40 for word in value)):
        raise ValueError('must be a singular and a plural, like ["patient", "patients"]')
    return [word.strip() for word in value]


_PAIR = {"type": "array", "minItems": 2, "maxItems": 2}

Start = Annotated[Any, PlainValidator(read_start), WithJsonSchema({"type": "string"})]
Noun = Annotated[list[str], PlainValidator(_noun), WithJsonSchema(_PAIR | {"items": {"type": "string"}})]
Icon = Annotated[str, AfterValidator(check_icon)]
Position = Annotated[list[Annotated[float, Field(ge=-1e9, le=1e9)]], Field(min_length=2, max_length=2)]


class Words(DescribedTable):
    """What pages call things."""

    item: Noun | None = None
    """The singular and the plural, like ["patient", "patients"]."""
    server: Noun | None = None


class LogRow(DescribedTable):
    """One copy of a log."""

    end: str
    """The variable that says how many cells it has."""
    host: str | None = None
    """The station or the resource that it is on, whose label it bears and whose crash it shows."""
    state: str | None = None
    """A variable whose value, from 0, picks one of the log's `states`."""
    stray_from: str | None = None
    """A variable that says from which cell on this copy differs from the log."""


class LogMark(DescribedTable):
    """A colour for the cells below some number."""

    below: str
    """The variable that has that number."""
    label: str


class ShownLog(DescribedTable):
    """Variables, drawn as rows of numbered cells."""

    variable: str
    """The variable whose card it takes over. Without `rows`, that says how many cells there are."""
    label: str | None = None
    rows: list[LogRow] = Field(default_factory=list, max_length=8)
    states: list[str] = Field(default_factory=list, max_length=10)
    current_from: int = Field(default=0, ge=0, le=10)
    """A row whose state is below this is drawn faintly."""
    marks: list[LogMark] = Field(default_factory=list, max_length=3)
    """A cell takes the first that it is below."""
    rest: str = ""
    """What the key calls the other cells."""
    stray: str = ""
    """What it calls those in which a copy differs."""


class RecordedView(DescribedTable):
    """The picture as a whole."""

    background: str | None = None
    """A floor plan: the path of an SVG, PNG, JPEG or WebP file, from the model's folder."""
    item_icon: Icon | None = None
    """The icon of every item whose class and source have none."""

    @classmethod
    def advice(cls, key: str) -> str:
        """Return the hint for an unknown key, which may be meant for the items' icon."""
        return "write `item_icon`" if key in ("icon", "item") else super().advice(key)


class View(RecordedView):
    """The picture as a whole, with what only a model file can say of it."""

    hide: list[str] = Field(default_factory=list)
    """The places and variables, and the routes as "FROM TO", to leave out. A `*` stands for any letters."""
    route_labels: dict[str, str] = Field(default_factory=dict)
    """By "FROM TO". They win over a route's own, and can name a way that is no route, as `on_timeout` is."""
    log: list[ShownLog] = Field(default_factory=list, max_length=20)


class ParamWords(DescribedTable):
    """A parameter in the reader's words."""

    label: str | None = None
    unit: str | None = None
    source: str | None = None
    """Where its value came from."""
    choices: dict[str, float] | None = Field(default=None, min_length=2, max_length=10)
    """The only values that it may have, each by its word."""


class ShownPlace(DescribedTable):
    """How a source, a station, an exit or a resource is shown."""

    label: str | None = None
    """Display text. It is no part of a log or its hash."""
    icon: Icon | None = None
    """The name of one of Lucide's icons, an emoji, or the path of a picture."""
    position: Position | None = None
    """[x, y] of its middle. With a floor plan they are in that picture's own units."""


class RecordedPlace(ShownPlace):
    """How a place of a script or a stored log is shown."""

    server: Noun | None = None
    item_icon: Icon | None = None


class RecordedPresentation(DescribedTable):
    """How a script or a stored log is shown. A model file has these keys in itself."""

    title: str | None = None
    words: Words | None = None
    start: Start | None = None
    view: RecordedView | None = None
    params: dict[str, ParamWords] = Field(default_factory=dict)
    places: dict[str, RecordedPlace] = Field(default_factory=dict)
    """By a place's name or its label."""
