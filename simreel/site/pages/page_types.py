"""What a build tells a page's script. `web/generated/page-types.ts` is generated from these."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, NotRequired

from pydantic import ConfigDict, WithJsonSchema, with_config
from typing_extensions import TypedDict

Catalog = Annotated[dict[str, Any], WithJsonSchema({"tsType": "Catalog"})]
Layouts = Annotated[Mapping[str, Any], WithJsonSchema({"tsType": "Layouts"})]
Look = Annotated[dict[str, Any], WithJsonSchema({"tsType": "Look"})]
Measuring = Annotated[dict[str, Any], WithJsonSchema({"tsType": "MeasureOptions"})]
Quantities = Annotated[Sequence[str], WithJsonSchema({"tsType": "Quantity[]"})]
Arrangements = Annotated[Sequence[Any], WithJsonSchema({"tsType": "(Arrangement | null)[]"})]
Opaque = Annotated[dict[str, Any], WithJsonSchema({"tsType": "object"})]
"""Something that the page only passes on."""


@with_config(ConfigDict(use_attribute_docstrings=True))
class _Documented(TypedDict):
    pass


class Action(_Documented):
    """A change from outside. See docs/actions.md."""

    action: str
    args: list[str | float]
    at: float


class HeaderModel(_Documented):
    """The one part of a header's model that a page reads. All else comes from the catalog."""

    items: NotRequired[list[str]]
    """The original label of each item of a traced or imported log."""


class HeaderWarning(_Documented):
    """Why an imported log's figures may mislead."""

    kind: str
    message: str


class Header(_Documented):
    """A log's header. See docs/logs.md."""

    engine: str
    schema: int
    seed: NotRequired[int]
    params: dict[str, float]
    model: NotRequired[HeaderModel]
    actions: NotRequired[list[Action]]
    origin: NotRequired[Literal["traced", "imported"]]
    warnings: NotRequired[list[HeaderWarning]]
    start: NotRequired[str]
    """The first date of an imported log."""
    utc_offset: NotRequired[float]
    """The minutes by which its file's clock was ahead of that."""


class SiteFile(_Documented):
    url: str
    bytes: int
    sha256: str


class PythonFiles(_Documented):
    runtime: list[SiteFile]
    packages: dict[str, list[SiteFile]]
    """The archives that each engine, script or film needs."""


class ReferenceLog(_Documented):
    """A log of the build's. A single file holds the hashes of some that it leaves out."""

    url: str | None
    sha256: str | None


class ScriptInfo(_Documented):
    """How to trace an author's script in Pyodide."""

    job: Opaque
    bundle: str
    takesSeed: bool


class EngineInfo(_Documented):
    id: str
    label: str
    names: list[str]
    """Every name by which an address may ask for it."""
    runner: str | None
    """The name of its script, or "pyodide". There is none when this page cannot run it."""
    references: dict[str, ReferenceLog]
    """The build's logs, by seed."""
    differences: list[str]
    """The libraries whose versions in Pyodide are not the build's, each as a phrase."""
    script: NotRequired[ScriptInfo]


class Band(_Documented):
    low: float
    high: float


class ClockStart(_Documented):
    """What the clock shows at time 0."""

    seconds: float
    """They count from midnight or, with a date, from the start of 1970."""
    hasDate: bool
    zone: NotRequired[str]
    """What follows each time, such as " UTC+2"."""


class Words(_Documented):
    """What a page calls things. A noun is a singular and a plural."""

    item: list[str]
    servers: dict[str, list[str]]
    """By a place's name. The empty name is for every other station."""
    params: dict[str, str]
    """The label of each parameter."""
    choices: dict[str, dict[str, float]]
    """For each parameter that has only some values, those values by their words."""
    start: ClockStart | None


class ModelInfo(_Documented):
    title: str
    seed: int
    """The seed of the run that the catalog is of."""
    catalog: Catalog
    arrangements: Arrangements
    """Where its places stand, in each of its runs."""
    look: Look
    words: Words
    engines: dict[str, EngineInfo]
    header: NotRequired[Header]
    """Only a model file has a header to run, and a band."""
    band: NotRequired[Band]


class SiteData(_Documented):
    assets: dict[str, str]
    """The addresses of scripts and of the kernel, by their plain names."""
    figures: dict[str, Opaque]
    """The options of each figure, by its id."""
    models: dict[str, ModelInfo]
    timings: NotRequired[str]
    api: NotRequired[str]
    """The address of the engine API, if the site has one."""
    python: NotRequired[PythonFiles]


class FigureOptions(_Documented):
    """What every figure's script is told, beside the options of its kind."""

    model: str
    prefix: str
    """It keeps this figure's keys in the address apart from another's."""


class ReplayerOptions(_Documented):
    engine: str
    seed: int
    at: float
    """The time of the still, and of the replay's first frame."""
    eager: bool
    """Whether its log is small enough to fetch before the reader has scrolled or clicked."""
    layouts: Layouts
    sha256: str
    """The hash of the log that those are of."""


class BenchOptions(_Documented):
    station: str | None
    """The station whose utilisation and queue are shown."""
    seed: int
    axis: list[float]
    """The two ends of the plot's axis."""
    hasKeyedStreams: bool


class CapacityRow(_Documented):
    visits: str
    capacity: str
    load: str
    constraint: bool
    """Whether this station is the bottleneck, and holds something back."""


class CapacityStop(_Documented):
    """One position of the slider. `x` and `y` are percentages of the chart."""

    setting: float
    value: str
    """The setting in words."""
    x: float
    y: float
    summary: str
    stations: list[CapacityRow]


class CapacityOptions(_Documented):
    stops: list[CapacityStop]


class FilmFile(_Documented):
    url: str
    pixels: str


class FilmOptions(_Documented):
    header: Header
    settings: Opaque
    log: str
    """The hash of the build's log."""
    themes: dict[str, FilmFile]


class StoryStep(_Documented):
    start: float
    end: float
    marks: list[float]
    """The times of its explained events."""
    events: list[int]
    """Their indexes in the log."""
    highlight: list[str]
    actions: int
    """How many of the story's actions have been taken once it has begun."""
    seconds: float
    sha256: str


class LabOptions(_Documented):
    header: Header
    """The header of the original run."""
    sha256: str
    stageHeader: Header
    """A header with all that the story does and the controls allow, for which the picture has room."""
    arrangements: Arrangements
    story: list[Action]
    steps: list[StoryStep]
    seconds: float
    """How long free play takes over the whole run at 1×."""


class PythonOptions(_Documented):
    engine: str


class Design(_Documented):
    """How a model is replicated."""

    firstSeed: int
    replications: int
    measuring: Measuring


class MetricColumn(_Documented):
    name: str
    column: int
    label: str
    kind: Literal["time", "share", "number"]
    better: Literal["lower", "higher"] | None
    """There is none for a metric that is not good or bad in itself."""
    goal: float | None
    """The share that a target should reach."""


class Slider(_Documented):
    label: str
    values: list[float]
    texts: list[str]
    """Each value in words."""


class WhatIfOptions(_Documented):
    header: Header
    """The header of the baseline, with common random numbers."""
    sliders: dict[str, Slider]
    design: Design
    quantities: Quantities
    """What sort each of a replication's numbers is."""
    endedColumns: list[int]
    """Those of the items that are completed or lost."""
    unfinishedColumn: int | None
    """There is none for a closed network, whose items are meant to stay, or if the author accepts it."""
    deadlockedColumn: int | None
    metrics: list[MetricColumn]


FOR_THE_PAGE = (
    SiteData,
    FigureOptions,
    ReplayerOptions,
    BenchOptions,
    CapacityOptions,
    FilmOptions,
    LabOptions,
    PythonOptions,
    WhatIfOptions,
)
