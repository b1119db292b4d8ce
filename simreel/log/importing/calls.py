"""From visits to the records of a log, in order."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import chain

import polars as pl

from simreel.log.importing.visits import FIRST_TIME, Call, Process
from simreel.portable.errors import too_many_events
from simreel.portable.trace.log_assembly import MOST_EVENTS, Assembly
from simreel.portable.trace.records_to_events import Action, Record, make_events
from simreel.portable.trace.steps import Place

# Calls of one instant are made in the order of these ranks, so that a server is freed before it is taken.
_FREES_OR_WAITS = 0
_STARTS_AND_ENDS_AT_ONCE = 1
_STARTS = 2
_RANKS = 3
_CHUNK_CALLS = 100_000
_NO_PLACE = 2**16 - 1


def assemble(process: Process, cases: Sequence[str], servers: Mapping[int, int | str | None]) -> Assembly:
    """Return the events of a process, whose visits are in order. Ties go by the natural order of the cases.

    Raises InputError if a case is at too many stations at once, and RunError if there are too many events.
    """
    if process.visits.height + process.pauses.height > MOST_EVENTS:
        raise too_many_events(MOST_EVENTS)
    sources = sorted({"arrivals", *process.cases["source"].drop_nulls()})
    exits = sorted(process.cases["exit"].drop_nulls().unique())
    calls = _in_order(_calls(process, sources, exits))
    places: dict[tuple[str, Hashable], Place] = {}
    actions = {}
    for code in calls["code"].unique(maintain_order=True):
        call, index, staff = Call(code % 16), code // 16 % 2**16, code // 2**20
        kind = {Call.arrive: "source", Call.exit: "exit"}.get(call, "station")
        place = None
        if index != _NO_PLACE:
            label = {"source": sources, "exit": exits, "station": process.stations}[kind][index]
            place = places.setdefault(
                (kind, label), Place(kind, label, servers.get(index) if kind == "station" else None)
            )
        actions[code] = Action(call.name, place, staff)

    def chunks() -> Iterator[Iterator[Record]]:
        for chunk in calls.iter_slices(_CHUNK_CALLS):
            times, numbers, codes = (chunk[name].to_list() for name in ("t", "case", "code"))
            yield zip(times, map(cases.__getitem__, numbers), map(actions.__getitem__, codes), strict=True)

    assembly = make_events(chain.from_iterable(chunks()), places)
    assembly.staff = process.staff if any(action.staff for action in actions.values()) else ()
    return assembly


def _call(
    t: pl.Expr,
    call: pl.Expr | Call,
    place: pl.Expr,
    turn: pl.Expr,
    rank: pl.Expr | int = _FREES_OR_WAITS,
    staff: pl.Expr | int = 0,
) -> list[pl.Expr]:
    """Return the columns of a call. Its `code` holds what happens, where, and by whom."""
    code = place.cast(pl.Int64) * 16 + (int(call) if isinstance(call, Call) else call) + staff * 2**20
    rank = pl.lit(rank) if isinstance(rank, int) else rank
    return [
        pl.col("case"),
        t.alias("t"),
        turn.cast(pl.Int32).alias("turn"),
        rank.cast(pl.UInt8).alias("rank"),
        code.alias("code"),
    ]


def _calls(process: Process, sources: list[str], exits: list[str]) -> pl.DataFrame:
    """Return all that happened. Within a case and an instant, calls are made in their `turn`."""
    cases = (
        process.visits.group_by("case")
        .agg(first=FIRST_TIME.min())
        .join(process.cases, "case", "full", coalesce=True)
    )
    visits = process.visits.with_row_index("index")
    station, start, end, turn = pl.col("station"), pl.col("start"), pl.col("end"), pl.col("index") * 4
    ending = (
        pl.when(~pl.col("is_aborted"))
        .then(int(Call.finish))
        .when(start.is_null())
        .then(int(Call.renege))
        .otherwise(int(Call.interrupt))
    )
    start_rank = pl.when(end == start).then(_STARTS_AND_ENDS_AT_ONCE).otherwise(_STARTS)
    staff = (pl.col("staff").cast(pl.Int64) + 1).fill_null(0)
    pauses = process.pauses.join(
        visits.select("order", "index", "case", "station"), "order", maintain_order="left"
    )
    pause_rank = pl.when(pl.col("call") == int(Call.resume)).then(_STARTS).otherwise(_FREES_OR_WAITS)
    source = (
        pl.col("source")
        .fill_null("arrivals")
        .replace_strict(sources, range(len(sources)), return_dtype=pl.Int64)
    )
    exit_place = pl.col("exit").replace_strict(
        exits, range(len(exits)), default=_NO_PLACE, return_dtype=pl.Int64
    )
    leaving = pl.when(pl.col("balked_at").is_null()).then(int(Call.exit)).otherwise(int(Call.balk))
    parts = [
        cases.select(
            _call(pl.min_horizontal("arrival", "first", "departure"), Call.arrive, source, pl.lit(-1))
        ),
        visits.select(
            _call(pl.when(start.is_null()).then(FIRST_TIME).otherwise("queued"), Call.queue, station, turn)
        ),
        visits.select(_call(start, Call.serve, station, turn + 1, start_rank, staff)),
        pauses.select(_call(pl.col("t"), pl.col("call"), station, turn + 2, pause_rank)),
        visits.select(_call(end, ending, station, turn + 3)),
        cases.select(
            _call(pl.col("departure"), leaving, pl.coalesce("balked_at", exit_place), pl.lit(2**31 - 1))
        ),
    ]
    departures = cases.select("case", "departure").lazy()
    calls = pl.concat(parts).lazy().drop_nulls("t").join(departures, "case", "left", maintain_order="left")
    return (
        calls.filter((pl.col("t") > pl.col("departure")).fill_null(False).not_()).drop("departure").collect()
    )


def _in_order(calls: pl.DataFrame) -> pl.DataFrame:
    """Within a case and an instant, ranks are raised until they never fall, to keep the case's order."""
    # Each sort is by one column, and moves one column at a time, which takes far less memory.
    _sort_in_place(calls, pl.col("case").cast(pl.Int64) * 2**32 + pl.col("turn"), drop="turn")
    _sort_in_place(calls, pl.col("t"))
    is_new_instant = (pl.col("t") != pl.col("t").shift()).fill_null(True)
    floor = (is_new_instant | (pl.col("case") != pl.col("case").shift())).cum_sum() * _RANKS
    rank = (floor + pl.col("rank")).cum_max() - floor
    _sort_in_place(calls, is_new_instant.cum_sum() * _RANKS + rank, drop="rank")
    return calls


def _sort_in_place(calls: pl.DataFrame, key: pl.Expr, drop: str | None = None) -> None:
    order = calls.select(pl.arg_sort_by(key, maintain_order=True)).to_series()
    if drop:
        calls.drop_in_place(drop)
    for index in range(calls.width):
        calls.replace_column(index, calls.to_series(index).gather(order))
