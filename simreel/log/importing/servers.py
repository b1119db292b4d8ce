"""How many servers each station has: as the user says, as the table says, or as its staff show."""

from collections.abc import Mapping

import polars as pl

from simreel.log.importing import vidigi
from simreel.log.importing.departures import station_named
from simreel.log.importing.findings import Findings
from simreel.log.importing.labels import look_of
from simreel.log.importing.own_export import parse_servers
from simreel.log.importing.rows import Rows
from simreel.log.importing.visits import END_OR_NEVER, Process
from simreel.portable.errors import Problem
from simreel.portable.trace.recorder import servers_from
from simreel.portable.wording import counted, listed, percent

_USUAL_OVERLAP = 0.05
"""Rounded times and handovers may put this share of the work beyond the servers."""


def find_servers(
    process: Process, rows: Rows, chosen: Mapping[str, float], horizon: float, findings: Findings
) -> dict[int, int | str | None]:
    """Return the servers of each station that has a known number, by its index. Raises InputError."""
    stated = _stated(process, rows)
    for name, count in chosen.items():
        station = station_named(process, name, "station")
        servers = servers_from(count)
        is_sound = not isinstance(servers, int) or _has_room(process, station, servers, horizon, findings)
        stated[station] = servers if is_sound else None
    # Only the formats of `simreel export` have a horizon, and they state all the servers that are known.
    if not process.staff or "horizon" in rows.columns:
        return stated
    staffed = {station: count for station, count in _from_staff(process).items() if station not in stated}
    if staffed:
        counts = listed(
            [f"{count} at `{process.stations[station]}`" for station, count in staffed.items()][:12]
        )
        findings.guesses["servers"] = f"{counts}, whose staff work nowhere else; change that with --servers"
    return {**staffed, **stated}


def _has_room(process: Process, station: int, servers: int, horizon: float, findings: Findings) -> bool:
    """Warn if a station serves more cases at once than it has servers. Returns False if they are batches."""
    work = process.visits.filter(pl.col("station") == station, pl.col("end") > pl.col("start"))
    # Suspended work frees its server.
    work = work.join(process.pauses, "order", "anti").select("start", "end")
    most, beyond = _crowding(work, servers)
    if beyond <= _USUAL_OVERLAP:
        return True
    batches = work.unique()
    are_batches = _crowding(batches, servers)[1] <= beyond / 4
    name = process.stations[station]
    message = f"`{name}` has {counted(servers, 'server')} and up to {most:,} cases in service at once"
    if are_batches:
        busy = float((batches["end"] - batches["start"]).sum()) / servers / horizon
        message += f", so it has no utilisation; with one batch to a server, that would be {percent(busy, 0)}"
        hint = None
    else:
        message += ", and its utilisation counts each of them"
        hint = "is --servers right, and does a start mean that work began?"
    findings.warnings.append(Problem("unclear", message, value=name, hint=hint))
    return not are_batches


def _crowding(work: pl.DataFrame, servers: int) -> tuple[int, float]:
    """Return the most at work at once, and the share of the work for which there is no server."""
    changes = pl.concat(work.select(t=role, change=change) for role, change in (("start", 1), ("end", -1)))
    busy, lasts = pl.col("change").cum_sum().cast(pl.Int64), pl.col("t").diff().shift(-1)
    share = ((busy - servers).clip(0) * lasts).sum() / (busy * lasts).sum()
    most, beyond = changes.sort("t", "change").select(most=busy.max(), share=share.fill_nan(0)).row(0)
    return most or 0, beyond


def _stated(process: Process, rows: Rows) -> dict[int, int | str | None]:
    if "servers" not in rows.columns:
        return {}
    cells = pl.DataFrame(
        {"activity": rows.cells("activity"), "servers": rows.cells("servers")}
    ).with_row_index()
    stations = {look_of(name): index for index, name in enumerate(process.stations)}
    stated = {}
    for row, activity, text in cells.drop_nulls().unique("activity", keep="last").sort("index").iter_rows():
        try:
            servers = parse_servers(text)
        except ValueError:
            raise rows.table.error(
                row, "its `servers` is not a number", kind="bad_value", value=text
            ) from None
        station = stations.get(look_of(activity), stations.get(look_of(vidigi.station_of(activity))))
        if station is not None:
            stated[station] = servers
    return stated


def _from_staff(process: Process) -> dict[int, int]:
    """Staff are a station's servers if they work only there, each on one case, and at times all at once."""
    work = process.visits.drop_nulls("start").select("station", "staff", "start", end=END_OR_NEVER)
    pairs = work.select("station", "staff").unique()
    has_shared = (pl.col("staff").is_null() | pl.col("staff").is_duplicated()).alias("is_shared")
    crews = pairs.with_columns(has_shared).group_by("station").agg(pl.col("is_shared").any(), size=pl.len())
    sizes = dict(crews.filter(~pl.col("is_shared")).select("station", "size").iter_rows())
    work = work.filter(pl.col("station").is_in(list(sizes)), pl.col("end") > pl.col("start"))
    changes = pl.concat(
        work.select("station", "staff", t=role, change=change) for role, change in (("start", 1), ("end", -1))
    ).sort("t", "change")
    busy = changes.with_columns(
        each=pl.col("change").cum_sum().over("staff"), all=pl.col("change").cum_sum().over("station")
    )
    most = busy.group_by("station").agg(pl.col("each", "all").max()).sort("station")
    return {
        station: count for station, each, count in most.iter_rows() if each == 1 and count == sizes[station]
    }
