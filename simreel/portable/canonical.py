"""The canonical text of a log. Every Python producer writes through this module."""

import json
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

import rfc8785

from simreel.portable.errors import RunError
from simreel.portable.spec import Json, Limits, Sink

_MILLIONTH = Decimal("0.000001")
CHUNK = 10_000
_STALL_EVENTS = 500_000


def time_text(t: float) -> str:
    """Six decimals, with an exact tie going up."""
    if t * 128 % 2 == 1:  # Only an odd number of 128ths lies halfway, and `%f` would send it to even.
        return str(Decimal(t).quantize(_MILLIONTH, ROUND_HALF_UP))
    return f"{t + 0.0:.6f}"  # Adding zero drops the sign of -0.0.


def json_text(value: Any) -> bytes:
    """Any JSON value as RFC 8785 writes it."""
    # JSON has one kind of number, and the library refuses Python integers beyond 2^53.
    return rfc8785.dumps(json.loads(json.dumps(value), parse_int=float))


class _Quoted(dict[str, str]):
    def __missing__(self, text: str) -> str:
        self[text] = json_text(text).decode()
        return self[text]


class LogWriter:
    """Turns events into canonical text, a chunk at a time, and enforces the limits."""

    def __init__(self, sink: Sink, limits: Limits, stalls: bool = True) -> None:
        """`stalls` is whether the clock standing still for long is an error."""
        self._stalls = stalls
        self._sink = sink
        self._limits = limits
        self.pending: list[tuple[int, float, str, str | float | None]] = []
        """A hot loop may append here itself, if it calls `flush` when there are `CHUNK`."""
        self._quoted = _Quoted()
        self._written = 0
        self._stalled = 0
        self._clock = -1.0
        sink(b'{"events":[')

    def emit(self, item: int, t: float, kind: str, extra: str | float | None = None) -> None:
        """`extra` is the source of an item's first event, or the value of a capacity or a level."""
        self.pending.append((item, t, kind, extra))
        if len(self.pending) >= CHUNK:
            self.flush()

    def finish(self, header: Json) -> None:
        if self.pending:
            self.flush()
        self._sink(b'],"header":' + json_text(header) + b"}")

    def flush(self) -> None:
        lead = "," if self._written else ""
        self._check_limits()
        quoted, events = self._quoted, []
        previous, when = -1.0, ""
        for item, t, kind, extra in self.pending:
            if t != previous:
                previous, when = t, f"{t:.6f}" if t * 128 % 1 else time_text(t)
            if extra is None:
                events.append(f'{{"id":{item},"t":{when},"type":{quoted[kind]}}}')
            elif isinstance(extra, str):
                events.append(f'{{"id":{item},"source":{quoted[extra]},"t":{when},"type":{quoted[kind]}}}')
            else:
                value = extra if isinstance(extra, int) else rfc8785.dumps(extra).decode()
                events.append(f'{{"id":{item},"t":{when},"type":{quoted[kind]},"value":{value}}}')
        self.pending.clear()
        self._sink((lead + ",".join(events)).encode())

    def _check_limits(self) -> None:
        self._written += len(self.pending)
        if self._written > self._limits.max_events:
            raise RunError(f"the run passed the limit of {self._limits.max_events} events")
        now = self.pending[-1][1]
        self._stalled = self._stalled + len(self.pending) if now == self._clock else 0
        self._clock = now
        if self._stalls and self._stalled > _STALL_EVENTS:
            raise RunError(f"the clock is stuck at {time_text(now)}: a loop takes no time")
