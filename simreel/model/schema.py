"""The shape of a model file. What the values must mean is in `checks`."""

from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    Tag,
)

from simreel.model.goal_schema import WrittenGoals
from simreel.model.presentation_schema import Icon, Noun, ParamWords, ShownPlace, Start, View, Words
from simreel.model.schema_values import (
    Moment,
    Name,
    Number,
    NumberOrTruth,
    Value,
    as_needs,
    as_routes,
    table_or,
)
from simreel.model.table_validation import DescribedTable
from simreel.portable.errors import Kind


class Distribution(DescribedTable):
    """Exactly one of these keys."""

    shape = "a table that names a distribution, like { fixed = 5 } or { exponential = 5 }"

    fixed: Number | None = None
    """Always this time."""
    exponential: Number | None = None
    """Exponential, with this mean."""
    uniform: list[Number] | None = None
    """[low, high]"""
    triangular: list[Number] | None = None
    """[low, mode, high]"""
    normal: list[Number] | None = None
    """[mean, sd]. A negative value is drawn again."""
    lognormal: list[Number] | None = None
    """[mean, sd] of the time itself, not of its logarithm."""
    gamma: list[Number] | None = None
    """[mean, sd]"""
    weibull: list[Number] | None = None
    """[shape, scale]"""
    empirical: list[Number] | None = Field(default=None, min_length=1)
    """Equally likely values."""

    @classmethod
    def advice(cls, key: str) -> str:
        """Return the hint for an unknown key, which may be a rate."""
        if key.lower() in ("rate", "lambda", "poisson", "mean"):
            return "write `exponential` with the mean time, which is 1 / rate"
        return super().advice(key)


NumberOrDistribution = Annotated[
    Annotated[NumberOrTruth, Tag("[number]")] | Annotated[Distribution, Tag("[table]")], table_or("[number]")
]
Assignments = dict[Name, NumberOrDistribution]
Places = Annotated[list[str], Field(min_length=1, max_length=100)]


class Route(DescribedTable):
    """One way on from a source or a station. It has one of `to`, `shortest` and `fork`."""

    shape = 'a table, like { to = "desk", p = 0.5 }, { fork = ["a", "b"] } or { shortest = ["a", "b"] }'

    to: str | None = None
    """A station or an exit."""
    shortest: Places | None = None
    """Stations, of which the item takes the one with the fewest items. The first wins a tie."""
    fork: Places | None = None
    """Places, each of which gets a copy of the item."""
    p: Number | None = None
    """The probability. The last route may omit it and takes the remainder."""
    when: NumberOrTruth | None = None
    """An expression. Such routes are tried first, in order."""
    event: Name | None = None
    """The event's type in the log; by default `<from>_to_<to>`."""
    label: str | None = None
    """What the picture says on it, in place of its share or its condition."""


Routes = Annotated[
    list[Route],
    Field(min_length=1),
    BeforeValidator(as_routes, json_schema_input_type=str | Route | list[Route]),
]


class Need(DescribedTable):
    """Units of one resource, or of the first that is free among several."""

    shape = 'a name, or a table like { resource = "nurse", units = 2 }'

    resource: str | None = None
    any: Places | None = None
    units: Number | None = None
    """By default one or, in a `release`, all that the item keeps."""


Needs = Annotated[
    list[Need],
    Field(min_length=1, max_length=100),
    BeforeValidator(as_needs, json_schema_input_type=str | Need | list[str | Need]),
]


class Place(ShownPlace):
    """A source, a station, an exit or a resource."""

    name: Name


class Exit(Place):
    """Where items leave."""

    lost: bool | None = None
    """Whether all who come here count as lost, and not as completed."""


class Rates(DescribedTable):
    """A table of arrival rates."""

    step: Number
    """The length of each step."""
    arrivals: list[Number] = Field(min_length=1)
    """The expected arrivals in each step. The table repeats."""
    scale: Number | None = None
    """Multiplies the table."""
    spread: Number | None = None
    """The standard deviation of the gaps over their mean: 0 for even gaps, 1 for random, more for bursts."""


class Column(DescribedTable):
    """A column of times in a CSV file."""

    file: str
    """Its path, from the model's folder."""
    column: str


Timetable = Annotated[
    Annotated[list[Moment], Tag("[list]")] | Annotated[Column, Tag("[table]")], table_or("[list]")
]


class ItemClass(DescribedTable):
    """A class of items, with how it is shown."""

    share: Number
    label: str | None = None
    icon: Icon | None = None


class Param(ParamWords):
    """A parameter, in the reader's words."""

    value: Value


ShareOrClass = Annotated[
    Annotated[Number, Tag("[number]")] | Annotated[ItemClass, Tag("[table]")], table_or("[number]")
]
ValueOrParam = Annotated[
    Annotated[Value, Tag("[number]")] | Annotated[Param, Tag("[table]")], table_or("[number]")
]


class Source(Place):
    """Where items come from."""

    every: Distribution | None = None
    """The gap between arrivals."""
    rates: Rates | None = None
    """Instead of `every`: Poisson arrivals whose rate changes with time."""
    at: Timetable | None = None
    """Instead of `every`: the times of the arrivals."""
    initial: Number | None = None
    """Instead of `every`: this many arrivals at time 0."""
    first: Moment | None = None
    """With `every`: the time of the first arrival. By default it comes after one gap."""
    until: Moment | None = None
    """Nothing arrives from this time on."""
    limit: Number | None = None
    """The most items that it makes."""
    group: NumberOrDistribution | None = None
    """How many items come at each arrival."""
    classes: dict[Name, ShareOrClass] | None = Field(default=None, min_length=1)
    """The share of its items that are of each class."""
    item_icon: Icon | None = None
    """The icon of its items."""
    set: Assignments | None = None
    """Attributes and variables that are set as each item arrives."""
    priority: Number | None = None
    """Lower is served first. The default is 0."""
    next: Routes

    @classmethod
    def advice(cls, key: str) -> str:
        """Return the hint for an unknown key, which may be a rate."""
        if key.lower() in ("rate", "arrival_rate"):
            return "write `every = { exponential = mean }`, where the mean gap is 1 / rate"
        return super().advice(key)


class Shifts(DescribedTable):
    """Servers or units whose number changes with time."""

    shifts: list[Annotated[list[Moment], Field(min_length=2, max_length=2)]] = Field(min_length=1)
    """Pairs of a time and the number from then on. The first time is 0, unless all are like "09:00"."""
    cycle: Number | None = None
    """The time after which the shifts repeat."""


Servers = Annotated[
    Annotated[Number, Tag("[number]")] | Annotated[Shifts, Tag("[table]")], table_or("[number]")
]


class Failures(DescribedTable):
    """Each unit fails by the clock, busy or not."""

    up: Distribution
    """How long it works."""
    down: Distribution
    """How long its repair takes."""
    needs: Needs | None = None
    """What a repair holds, such as a repairer."""


class Pool(Place):
    """What a resource and a station's own servers have in common."""

    preempt: Literal["resume", "restart"] | None = None
    """A more urgent item displaces the least urgent, whose work later goes on or begins again."""
    off_shift: Literal["finish", "pause"] | None = None
    """What becomes of work when its shift ends. The default is "finish"."""
    failures: Failures | None = None
    server: Noun | None = None
    """What pages call one server or unit and several, like ["nurse", "nurses"]."""


class Resource(Pool):
    """A pool of units that stations share."""

    units: Servers
    """A whole number, "unlimited", or shifts."""

    @classmethod
    def advice(cls, key: str) -> str:
        """Return the hint for an unknown key, which may be another word for its size."""
        return "write `units`" if key in ("servers", "capacity", "count", "size") else super().advice(key)


class Work(DescribedTable):
    """What a station does with the items of one source or one class."""

    service: Distribution | None = None
    next: Routes | None = None
    priority: Number | None = None
    """Their priority at this station."""


class Batch(DescribedTable):
    """Items that one server serves together."""

    shape = "a table, like { size = 4 }"

    size: Number
    """The most items in one batch."""
    max_wait: Number | None = None
    """It starts with fewer once the oldest has waited this long."""


class Station(Pool):
    """A queue and its servers."""

    servers: Servers | None = None
    """A whole number, "unlimited", or shifts. With `needs` or `seize`, the default is unlimited."""
    service: Distribution | None = None
    next: Routes | None = None
    priority: Number | None = None
    """The priority of items here, in place of their source's."""
    by_source: dict[str, Work] | None = None
    """Another `service`, `next` or `priority` for the items of some sources."""
    by_class: dict[str, Work] | None = None
    """The same for some classes. It wins over `by_source`."""
    needs: Needs | None = None
    """Resources that are held for this service."""
    seize: Needs | None = None
    """Resources that the item takes here, and keeps until a station releases them."""
    release: Needs | None = None
    """Resources that the item frees at the end of its service here."""
    order: Number | None = None
    """An expression, worked out on joining. The lowest goes first within a priority."""
    wait_until: NumberOrTruth | None = None
    """An expression. The item at the head starts only while it is true."""
    on_start: Assignments | None = None
    """Attributes and variables that are set before the service time is drawn."""
    on_end: Assignments | None = None
    """Attributes and variables that are set before the route is chosen."""
    batch: Batch | None = None
    join: Literal["all", "first"] | None = None
    """The copies of the latest fork become one item again, when the last or the first comes."""
    queue_limit: Number | None = None
    """Waiting places, servers not counted."""
    when_full: str | None = None
    """Where an item goes when it balks at a full queue. Without it, the item is blocked upstream."""
    patience: Distribution | None = None
    """How long an item waits before it reneges, leaving the queue unserved."""
    on_timeout: str | None = None
    """Where an item goes when it reneges."""
    max_visits: Number | None = None
    """How often one item may come here."""
    on_max_visits: str | None = None
    on_crash: str | None = None
    """Where all that wait here or are in service go when an action crashes this station."""


class Fitted(DescribedTable):
    """What `simreel fit` learnt from, so that `simreel validate` can test the model on the rest."""

    log: str = ""
    """A digest of that log's first cases."""
    until: Value = 0
    """The time in that log up to which it was used."""
    trusted: bool = True
    """If it is false, every study of the model has a warning."""


class ModelFile(WrittenGoals):
    """A simreel process model."""

    model_config = ConfigDict(title="simreel model")

    title: str | None = None
    time_unit: Literal["s", "min", "h", "day"] = "min"
    horizon: Number
    """A run covers the times from 0 up to, and not including, this one."""
    stop: Literal["empty"] | None = None
    """End the run sooner, when the sources are spent and no item is left."""
    streams: Literal["keyed"] | None = None
    """Give each item its own random numbers, so that scenarios and engines have common random numbers."""
    params: dict[Name, ValueOrParam] = Field(default_factory=dict)
    """Named numbers. A name, or an expression, may stand wherever a number does."""
    variables: dict[Name, NumberOrTruth] = Field(default_factory=dict)
    """Numbers that assignments change, with their first values."""
    start: Start | None = None
    """What the clock shows at time 0: a time of day, or a date and a time."""
    words: Words | None = None
    view: View | None = None
    fitted: Fitted | None = None
    accept: list[Kind] = Field(default_factory=list)
    """The kinds of warning that the author has looked into."""
    resource: list[Resource] = Field(default_factory=list)
    source: list[Source] = Field(min_length=1)
    station: list[Station] = Field(default_factory=list)
    exit: list[Exit] = Field(default_factory=list)


def json_schema() -> dict[str, Any]:
    """Return the JSON Schema of model files, for editors.

    TOML has no null, so an optional key is only optional.
    """

    def tidied(node: Any) -> Any:
        if isinstance(node, list):
            return [tidied(entry) for entry in node if entry != {"type": "null"}]
        if not isinstance(node, dict):
            return node
        kept = {
            ("anyOf" if key == "oneOf" else key): tidied(value)
            for key, value in node.items()
            if value is not None
        }
        return dict(kept.pop("anyOf")[0], **kept) if len(kept.get("anyOf", ())) == 1 else kept

    schema: dict[str, Any] = tidied(ModelFile.model_json_schema())
    schema["$defs"]["Route"]["oneOf"] = [{"required": [key]} for key in ("to", "shortest", "fork")]
    schema["$defs"]["Need"]["oneOf"] = [{"required": [key]} for key in ("resource", "any")]
    schema["$defs"]["Station"]["anyOf"] = [{"required": [key]} for key in ("servers", "needs", "seize")]
    schema["$defs"]["Distribution"] |= {"minProperties": 1, "maxProperties": 1}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
