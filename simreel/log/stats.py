"""The statistics of one run. The arithmetic is the Rust kernel's, which the page uses too."""

from pydantic import BaseModel


class StationStats(BaseModel, frozen=True):
    started: int
    utilisation: float | None
    """Busy server time over available server time; None when the servers are unlimited or not known."""
    mean_in_service: float
    mean_queue: float
    mean_wait: float | None
    """Over the services that started; None when none did."""
    queue_at_end: int
    overflowed: int
    timed_out: int
    gave_up: int
    blocked: int
    """Finished items that had to keep their server."""
    interrupted: int = 0
    """Items that a crash sent back to the queue."""


class SourceStats(BaseModel, frozen=True):
    arrived: int
    completed: int
    lost: int
    time_in_system: float | None


class ExitStats(BaseModel, frozen=True):
    count: int
    rate: float


class LevelStats(BaseModel, frozen=True):
    mean: float
    """Over time."""
    at_end: float


class Stats(BaseModel, frozen=True):
    """Times are in `time_unit`, and rates are over one `per`."""

    events: int
    horizon: float
    time_unit: str
    per: str
    arrived: int
    completed: int
    """Items that left by a route."""
    lost: int
    """Items that left because a queue was full, or by a timeout, a retry limit or an unbound route."""
    in_system: int
    throughput: float
    time_in_system: float | None
    """The mean over completed items; None when there are none."""
    sources: dict[str, SourceStats]
    stations: dict[str, StationStats]
    exits: dict[str, ExitStats]
    levels: dict[str, LevelStats] = {}
