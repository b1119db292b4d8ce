"""Making parameters of the numbers of staff in a draft's copy of a model, so that its page can vary them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from simreel.log import Log
from simreel.model import Model
from simreel.model.clock_times import is_clock_time
from simreel.model.header_form import parameters_in
from simreel.model.loading import checked_model
from simreel.model.table_validation import Key
from simreel.model.toml_document import Document
from simreel.portable.clock_text import ClockFace
from simreel.portable.errors import InputError
from simreel.portable.spec import Json

_MOST_NEW_PARAMS = 8
_MOST_POOLS = 4


class _Staffing(NamedTuple):
    """A whole number of servers in a model's text."""

    key: Key
    before: str
    """A pattern for what stands before it on its line."""
    number: int
    param: str
    label: str


def with_staff_as_params(model: Model, log: Log) -> Model:
    """Return a model in whose text the staffing of the longest queue, and of the busiest pools, is named."""
    stats = log.stats
    use = {name: pool.utilisation or 0 for name, pool in stats.stations.items()}
    use |= {name: pool.utilisation or 0 for name, pool in stats.resources.items()}
    longest = max(stats.stations, key=lambda name: stats.stations[name].mean_queue, default=None)
    pools = {
        place["name"]: found
        for kind, key in (("station", "servers"), ("resource", "units"))
        for index, place in enumerate(model.form.get(kind, ()))
        if place["name"] in use and (found := list(_staffings(model, log, place, (kind, index, key))))
    }
    chosen = sorted(pools, key=lambda name: (name != longest, -use[name]))[:_MOST_POOLS]
    # Each goes to the top of the table, so the last is named first.
    for staffing in reversed([each for name in chosen for each in pools[name]][:_MOST_NEW_PARAMS]):
        model = _with_param(model, staffing)
    return model


def _staffings(model: Model, log: Log, place: Json, key: Key) -> Iterator[_Staffing]:
    name, written = place["name"], place[str(key[-1])]
    noun = model.presentation.servers.get(name)
    param = re.sub(r"\W", "_", f"{name}_{key[-1]}")
    label = f"{model.labels[name]}: {noun.many if noun else key[-1]}"
    if isinstance(written, int):
        yield _Staffing(key, rf"^\s*{key[-1]}\s*=\s*", written, param, label)
    elif isinstance(written, dict) and not parameters_in(written) & model.params.keys():
        # Shifts that already have a parameter have the lever that their author wants.
        clock = ClockFace(log.catalog.time_unit, log.catalog.horizon, model.presentation.start)
        cycle = written["cycle"] if isinstance(written.get("cycle"), int | float) else None
        kind, number, size_key = key
        shifts = model.document.data[str(kind)][number][size_key]["shifts"]
        starts = [clock.shift_start(start, cycle) if isinstance(start, int) else start for start, _ in shifts]
        for index, (start, units) in enumerate(shifts):
            if (isinstance(start, int) or is_clock_time(start)) and isinstance(units, int):
                words = f"{label} from {starts[index]}"
                if not units and (cycle or index + 1 < len(shifts)):
                    # Staffing a closed stretch may mean staying open all night.
                    words += f" to {starts[(index + 1) % len(shifts)]}"
                before = rf"""\[\s*["']?{re.escape(str(start))}["']?\s*,\s*"""
                own_param = re.sub(r"\W", "", f"{param}_from_{start}")
                yield _Staffing((*key, "shifts", index), before, units, own_param, words)


def _with_param(model: Model, staffing: _Staffing) -> Model:
    key, before, number, param, label = staffing
    lines = model.document.text.split("\n")
    line = model.document.line(key) - 1
    lines[line], changes = re.subn(rf"({before}){number}\b", rf'\1"{param}"', lines[line], count=1)
    if "[params]" not in map(str.strip, lines):
        lines += ["[params]", ""]
    heading = [*map(str.strip, lines)].index("[params]")
    label = label.replace("\\", "").replace('"', "")
    lines.insert(heading + 1, f'{param} = {{ value = {number}, label = "{label}" }}')
    # A file that is laid out in some other way stays as it is.
    with suppress(InputError):
        return checked_model(Document(model.document.name, "\n".join(lines)), {}) if changes else model
    return model
