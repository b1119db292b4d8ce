"""A random table of visits, saved in each format that can be imported."""

import gzip
import random
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl


def random_visits(seed: int, cases: int = 200) -> pl.DataFrame:
    """Return the visits of cases to two activities in turn, in whole seconds."""
    rng = random.Random(seed)
    arrival = datetime(2026, 1, 30, 9)
    rows = []
    for case in range(cases):
        end = arrival = arrival + timedelta(seconds=rng.randint(1, 600))
        for activity in ("Check in", "Café"):
            start = end + timedelta(seconds=rng.randint(0, 120))
            end = start + timedelta(seconds=rng.randint(1, 400))
            rows.append((f"c{case}", activity, start, end))
    return pl.DataFrame(rows, ["case", "activity", "start", "end"], orient="row")


def _xes(visits: pl.DataFrame) -> str:
    traces = []
    for (case,), rows in visits.group_by("case", maintain_order=True):
        events = "".join(
            f'<event><string key="concept:name" value="{activity}"/>'
            f'<string key="lifecycle:transition" value="{transition}"/>'
            f'<date key="time:timestamp" value="{moment.isoformat()}"/></event>\n'
            for _, activity, start, end in rows.iter_rows()
            for transition, moment in (("start", start), ("complete", end))
        )
        traces.append(f'<trace><string key="concept:name" value="{case}"/>\n{events}</trace>\n')
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<log>\n{"".join(traces)}</log>\n'


def save_in_every_format(visits: pl.DataFrame, folder: Path) -> dict[str, Path]:
    """Write a table into a new folder, and return each file by the name of its format."""
    folder.mkdir()
    suffixes = {"CSV": "csv", "gzip": "csv.gz", "xlsx": "xlsx", "Parquet": "parquet", "XES": "xes"}
    files = {kind: folder / f"visits.{suffix}" for kind, suffix in suffixes.items()}
    visits.write_csv(files["CSV"], datetime_format="%Y-%m-%d %H:%M:%S")
    files["gzip"].write_bytes(gzip.compress(files["CSV"].read_bytes(), mtime=0))
    visits.write_excel(files["xlsx"])
    visits.write_parquet(files["Parquet"])
    files["XES"].write_text(_xes(visits), "utf-8")
    return files
