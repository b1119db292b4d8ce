"""Taking units and freeing them."""

from simreel.portable.engines.process_language.run_state import RunState
from simreel.portable.engines.process_language.state import Holding, Pool, Token
from simreel.portable.program import Release
from simreel.portable.spec import Json


def take(run: RunState, token: Token, pool: Pool, units: int, is_kept: bool, priority: int) -> None:
    """Give a token units that are free."""
    is_numbered = pool.resource.is_numbered
    for _ in range(units if is_numbered else min(units, 1)):
        unit = pool.idle_unit() if is_numbered else None
        holding = Holding(
            token, pool, 1 if is_numbered else units, unit, is_kept, (priority, next(run.serials))
        )
        if unit:
            unit.holding = holding
        pool.busy += holding.units
        pool.holdings[holding] = None
        token.holdings.append(holding)
        if events := pool.resource.unit_events:
            _log(run, events.seized, holding, holding.units)


def _log(run: RunState, event: int, holding: Holding, units: int) -> None:
    further: Json = {} if units == 1 else {"units": units}
    if holding.unit:
        further["unit"] = holding.unit.number
    if not holding.token.id:
        further["at"] = run.program.places[holding.token.station.step.place]
    run.log_event(event, holding.token.id, further)


def _return_to_pool(run: RunState, holding: Holding, units: int) -> None:
    pool = holding.pool
    pool.busy -= units
    if units == holding.units:
        del pool.holdings[holding]
    if holding.unit:
        holding.unit.holding = None
    if events := pool.resource.unit_events:
        _log(run, events.released, holding, units)
    offer(run, pool)


def offer(run: RunState, pool: Pool) -> None:
    """Note that a pool may have units for the stations that need it."""
    for station in pool.stations:
        if station.waiting:
            run.to_try[station] = None


def free(run: RunState, holding: Holding, units: int | None = None) -> None:
    """Free a holding for good, or only some of its units."""
    units = min(holding.units, units or holding.units)
    if not holding.is_owed:
        _return_to_pool(run, holding, units)
    elif units == holding.units:
        run.owed.remove(holding)
    holding.units -= units
    if not holding.units:
        holding.token.holdings.remove(holding)


def free_needs(run: RunState, job: Token) -> None:
    """Free a job's server and needs, and leave it what it keeps."""
    for holding in [holding for holding in job.holdings if not holding.is_kept]:
        free(run, holding)


def free_everything(run: RunState, token: Token) -> None:
    """Free all that a token holds."""
    while token.holdings:
        free(run, token.holdings[0])


def owe(run: RunState, holding: Holding) -> None:
    """Free a holding that its token is to have back."""
    _return_to_pool(run, holding, holding.units)
    holding.is_owed, holding.unit = True, None
    run.owed.append(holding)


def release(run: RunState, wanted: Release, item: Token) -> None:
    """Free what a station releases, from the item's own holdings or else from what it is a copy of."""
    for keeper in item.ancestry():
        for resource in wanted.resources:
            if kept := [
                each for each in keeper.holdings if each.is_kept and each.pool is run.pools[resource]
            ]:
                to_free = wanted.units or sum(holding.units for holding in kept)
                for holding in kept:
                    if units := min(to_free, holding.units):
                        to_free -= units
                        free(run, holding, units)
                return
