"""`python -m bench.fitting [TRAIN TEST]...` measures how well fitted models predict.

Each pair of tables is of one process. A model is fitted to the first, and judged on the second.
"""

import re
import sys
import tempfile
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import count, pairwise
from pathlib import Path

import polars as pl

import simreel
from bench.commands import timed_command
from bench.timing import Row, print_rows
from simreel.log.happenings import happenings
from simreel.model.loading import checked_model
from simreel.model.toml_document import Document
from simreel.portable.wording import SECONDS

_GALLERY = Path(__file__).parent.parent / "examples" / "models"
_EXPRESSIBLE = {
    "assembly": 20,
    "job_shop": 40,
    "load_balancer": 20,
    "oven": 10,
    "setups": 40,
    "call_centre": 30,
    "appointments": 60,
}
"""Each with how many of its own runs' length its log has. A busy queue takes long to show its mean."""


def table_of(logs: Sequence[simreel.Log]) -> pl.DataFrame:
    """Return some runs as the table that an analyst might have, with a day to each if there are several.

    It has a row for each visit, and names who served but not how many there are.
    """
    rows = []
    for day, log in enumerate(logs):
        unit = SECONDS[log.catalog.time_unit]
        midnight = day * SECONDS["day"] + 8 * SECONDS["h"] * (len(logs) > 1)
        open_rows: dict[object, dict[str, object]] = {}
        busy = defaultdict[str, set[object]](set)
        for each in happenings(log):
            key, time = (each.item, each.copy, each.place), round((midnight + each.t * unit) * 1e6)
            if each.what == "schedule":
                open_rows[key] = {"case": f"{day}-{each.item}", "activity": each.place, "queued": time}
                rows.append(open_rows[key])
            elif each.what == "start":
                if key not in open_rows:
                    rows.append(
                        open_rows.setdefault(key, {"case": f"{day}-{each.item}", "activity": each.place})
                    )
                open_rows[key]["start"] = time
                if not log.catalog.stations[each.place].is_unlimited:
                    pool = each.resources[0] if each.resources else each.place
                    name = next(name for n in count(1) if not busy[name := f"{pool} {n}"] or each.batch)
                    open_rows[key]["resource"] = name
                    busy[name].add(key)
            elif each.what in ("complete", "withdraw"):
                row = open_rows.pop(key)
                row["end"] = time
                busy[str(row.get("resource"))].discard(key)
    monday = 1_767_571_200_000_000
    times = (pl.col(name).add(monday).cast(pl.Datetime("us")) for name in ("queued", "start", "end"))
    return pl.DataFrame(rows, infer_schema_length=None).with_columns(*times)


def _time_in_system(model: simreel.Model) -> float:
    """It is in seconds."""
    study = simreel.study(model, replications=100)
    return (study.metrics["time_in_system"].mean or 0) * SECONDS[model.form["time_unit"]]


def _edited(model: simreel.Model, before: str, change: Callable[[int], int]) -> simreel.Model:
    """Return a model in whose text the whole number after a pattern is changed."""
    text = re.sub(
        rf"({before})(\d+)", lambda found: f"{found[1]}{change(int(found[2]))}", model.document.text, count=1
    )
    return checked_model(Document(model.document.name, text), {})


def _with_one_more(model: simreel.Model, pool: str) -> simreel.Model:
    [place] = (
        each for kind in ("station", "resource") for each in model.form.get(kind, ()) if each["name"] == pool
    )
    if isinstance(size := place.get("units") or place["servers"], str):
        return model.with_params({size: model.params[size] + 1})
    return _edited(model, rf'name = "{pool}"\n(?:.+\n)*?servers = ', lambda servers: servers + 1)


def _recovery(name: str, lengths: int) -> Row:
    model = simreel.load_model(_GALLERY / f"{name}.toml")
    if "stop" in model.form:
        logs = [simreel.run(model, seed=seed) for seed in range(lengths)]
    else:
        model = _edited(model, "\nhorizon = ", lambda horizon: lengths * horizon)
        logs = [simreel.run(model, seed=0)]
    fitted = simreel.fit(table_of(logs))
    use = {name: pool.utilisation or 0 for name, pool in logs[0].stats.stations.items()}
    use |= {name: pool.utilisation or 0 for name, pool in logs[0].stats.resources.items()}
    busiest = max(use, key=use.__getitem__)
    [param] = [each for each in fitted.pools if each.startswith(busiest)]
    larger = fitted.model.with_params({param: fitted.pools[param] + 1})
    before, after = (
        _time_in_system(ours) / _time_in_system(true) - 1
        for ours, true in ((fitted.model, model), (larger, _with_one_more(model, busiest)))
    )
    cases = sum(log.stats.arrived for log in logs)
    detail = f"from {cases:,} cases, and then with one more at `{busiest}`"
    met = max(abs(before), abs(after)) <= 0.1
    return Row(
        f"Time in system of `{name}`, fitted", f"{before:+.1%}, {after:+.1%}", "within 10%", met, detail
    )


def _cycle_times(log: simreel.Log) -> list[float]:
    """Return the hours from first start to last end of each finished case, in order of length."""
    first_starts: dict[int, float] = {}
    last_ends, times = {}, []
    for each in happenings(log):
        if each.what == "start":
            first_starts.setdefault(each.item, each.t)
        elif each.what == "complete":
            last_ends[each.item] = each.t
        elif each.what in ("depart", "finish") and not each.copy and each.item in last_ends:
            times.append(last_ends[each.item] - first_starts[each.item])
    return sorted(time * SECONDS[log.catalog.time_unit] / SECONDS["h"] for time in times)


def earth_movers_distance(one: Sequence[float], other: Sequence[float]) -> float:
    """Return the area between the cumulative shares of two ordered samples."""
    return sum(
        (high - low) * abs(bisect_right(one, low) / len(one) - bisect_right(other, low) / len(other))
        for low, high in pairwise(sorted([*one, *other]))
    )


def _prediction(train: Path, test: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model.toml")
        seconds, _ = timed_command("fit", train, "-o", model)
        runs = [_cycle_times(simreel.run(model, seed=seed)) for seed in range(10)]
    seen, unseen = (_cycle_times(simreel.import_csv(path)) for path in (train, test))
    distances = [earth_movers_distance(run, unseen) for run in runs]
    mean = sum(distances) / len(distances)
    detail = (
        f"the mean of 10 runs, of which the worst gave {max(distances):.1f} h; "
        f"the two files are {earth_movers_distance(seen, unseen):.1f} h apart"
    )
    yield Row(
        f"Distance of cycle times from `{test.name}`", f"{mean:.1f} h", "3 h or less", mean <= 3, detail
    )
    yield Row(
        f"`fit` of `{train.name}`",
        f"{seconds:.1f} s",
        "under 10 s",
        seconds < 10,
        "the whole command, with its test",
    )


def measure(files: Sequence[Path] = ()) -> Iterator[Row]:
    """Yield rows for each pair of files or, with none, for the gallery's models."""
    for train, test in zip(files[::2], files[1::2], strict=True):
        yield from _prediction(train, test)
    for name, lengths in () if files else _EXPRESSIBLE.items():
        yield _recovery(name, lengths)


if __name__ == "__main__":
    if len(sys.argv) % 2 == 0:
        sys.exit(__doc__)
    sys.exit(print_rows(measure([Path(name) for name in sys.argv[1:]])))
