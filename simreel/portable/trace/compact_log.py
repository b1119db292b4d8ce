"""A traced or imported log as columns of numbers, which is the last form that it has before its text.

A long log is the same few steps, over and over, so each step's text is kept once. The kernel writes the
text where there is one, in rust-kernel/src/log/writer/templates.rs. In Pyodide there is none.
"""

from array import array
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import rfc8785

from simreel.portable.canonical import time_text
from simreel.portable.spec import Sink

_CHUNK = 10_000


class Template(NamedTuple):
    """The text of some events that happen together to one item, without their item and their time."""

    before_time: str | None
    """This is None for an event that sets a value, and so has no item."""
    after_time: str
    further: Sequence[str]
    """What follows the time in each event after the first."""


def item_template(kinds: Sequence[str], source: str | None, unit: int) -> Template:
    """Return a template for events of these types. The first has `source`, and the last `unit`."""
    endings = [f',"type":{_json(kind)}}}' for kind in kinds]
    if unit:
        endings[-1] = f'{endings[-1][:-1]},"unit":{unit}}}'
    return Template(f',"source":{_json(source)},"t":' if source else ',"t":', endings[0], endings[1:])


def value_template(kind: str) -> Template:
    """Return a template for an event that sets a value."""
    return Template(None, f',"type":{_json(kind)},"value":', [])


def _json(value: str | float) -> str:
    return rfc8785.dumps(value).decode()


class CompactLog(NamedTuple):
    """Three columns, with a row for each step, and what they refer to."""

    times: "array[float]"
    subjects: "array[float]"
    """The number of each step's item, or else the value that it sets."""
    steps: "array[int]"
    """The index of each step's template."""
    templates: list[Template]
    ending: bytes
    """All that follows the last event, which is mostly the header."""

    def write(self, sink: Sink) -> None:
        """Write the canonical text, without the kernel."""
        sink(b'{"events":[')
        rows = zip(self.times, self.subjects, map(self.templates.__getitem__, self.steps), strict=True)
        separator = ""
        while texts := [_events_text(*row) for row in islice(rows, _CHUNK)]:
            sink((separator + ",".join(texts)).encode())
            separator = ","
        sink(self.ending)


def _events_text(t: float, subject: float, template: Template) -> str:
    before_time, after_time, further = template
    when = time_text(t)
    if before_time is None:
        return f'{{"id":0,"t":{when}{after_time}{_json(subject)}}}'
    text = f'{{"id":{int(subject)}{before_time}{when}{after_time}'
    for ending in further:
        text += f',{{"id":{int(subject)},"t":{when}{ending}'
    return text
