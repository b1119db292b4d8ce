"""The canonical text of a log. Every Python engine writes through this module."""

import json
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

import rfc8785

from simreel.portable.errors import RunError, too_many_events
from simreel.portable.spec import Json, Limits, Sink

_MILLIONTH = Decimal("0.000001")
_CHUNK = 10_000
_STALL_EVENTS = 500_000


def time_text(t: float) -> str:
    """Return a time with six decimals. An exact tie goes up."""
    if t * 128 % 2 == 1:  # Only an odd number of 128ths lies halfway, and `%f` would send it to even.
        return str(Decimal(t).quantize(_MILLIONTH, ROUND_HALF_UP))
    return f"{t + 0.0:.6f}"  # Adding zero drops the sign of -0.0.


def json_text(value: Any) -> bytes:
    """Return any JSON value as RFC 8785 writes it."""
    # JSON has one kind of number, and the library refuses Python integers beyond 2^53.
    return rfc8785.dumps(json.loads(json.dumps(value), parse_int=float))


class _Written(dict[str | float, str]):
    """Each text or number as JSON, worked out when it is first asked for."""

    def __missing__(self, value: str | float) -> str:
        self[value] = rfc8785.dumps(value).decode()
        return self[value]


class LogWriter:
    """Turns events into canonical text, a chunk at a time, and enforces the limits."""

    def __init__(self, sink: Sink, limits: Limits) -> None:
        """Start a log in `sink`."""
        self._sink = sink
        self.limits = limits
        self._pending: list[tuple[int, float, str, str | float | Json | None]] = []
        """The arguments of each call of `emit`. A named tuple would slow every engine down."""
        self._quoted = _Written()
        self._written = 0
        self._events_at_clock = 0
        self._clock = -1.0
        sink(b'{"events":[')

    def emit(self, item: int, t: float, kind: str, extra: str | float | Json | None = None) -> None:
        """Add an event.

        `extra` is the source of an item's first event, the value of a capacity or a level, or a table of any
        further keys. Raises RunError when the run has passed its limit of events, or has stalled.
        """
        self._pending.append((item, t, kind, extra))
        if len(self._pending) >= _CHUNK:
            self._flush()

    def finish(self, header: Json) -> None:
        """Write the last events, and then the header. Raises RunError as `emit` does."""
        if self._pending:
            self._flush()
        self._sink(b'],"header":' + json_text(header) + b"}")

    def _flush(self) -> None:
        separator = "," if self._written else ""
        self._check_limits()
        quoted = self._quoted
        events = []
        previous = -1.0
        when = ""
        for item, t, kind, extra in self._pending:
            if t != previous:
                previous = t
                # Only a whole number of 128ths can be a tie or a zero, which `time_text` treats specially.
                when = f"{t:.6f}" if t * 128 % 1 else time_text(t)
            if extra is None:
                events.append(f'{{"id":{item},"t":{when},"type":{quoted[kind]}}}')
            elif isinstance(extra, str):
                events.append(f'{{"id":{item},"source":{quoted[extra]},"t":{when},"type":{quoted[kind]}}}')
            elif isinstance(extra, dict):
                events.append(self._event_with(extra, id=str(item), t=when, type=quoted[kind]))
            else:
                value = extra if isinstance(extra, int) else rfc8785.dumps(extra).decode()
                events.append(f'{{"id":{item},"t":{when},"type":{quoted[kind]},"value":{value}}}')
        self._pending.clear()
        self._sink((separator + ",".join(events)).encode())

    def _event_with(self, further: Json, **texts: str) -> str:
        for key, value in further.items():
            if isinstance(value, str):
                texts[key] = self._quoted[value]
            else:
                texts[key] = str(value) if isinstance(value, int) else rfc8785.dumps(value).decode()
        return "{" + ",".join([f'"{key}":{texts[key]}' for key in sorted(texts)]) + "}"

    def _check_limits(self) -> None:
        self._written += len(self._pending)
        if self._written > self.limits.max_events:
            raise too_many_events(self.limits.max_events)
        _, now, _, _ = self._pending[-1]
        self._events_at_clock = self._events_at_clock + len(self._pending) if now == self._clock else 0
        self._clock = now
        if self._events_at_clock > _STALL_EVENTS:
            message = f"the clock is stuck at {time_text(now)}: a loop takes no time"
            raise RunError(message, kind="stalled", value=now)
