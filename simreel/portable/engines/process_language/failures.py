"""Units that fail and are repaired. A repair is a token that queues at a station of its own."""

from simreel.portable.engines.process_language import holdings
from simreel.portable.engines.process_language.interruptions import REPAIR_PRIORITY, Interruptions, wait
from simreel.portable.engines.process_language.run_state import RunState
from simreel.portable.engines.process_language.state import Pool, Station, Token, Turn, Unit
from simreel.portable.engines.process_language.values import Site, Values


class Failures:
    """A unit draws as an item would, with its number for a key and its failures for visits."""

    def __init__(self, run: RunState, values: Values, interruptions: Interruptions) -> None:
        self._run = run
        self._values = values
        self._interruptions = interruptions

    def start_new_units(self, pool: Pool) -> None:
        """Start the clock of each unit that is on shift for the first time, if the pool's units fail."""
        if pool.resource.repair_step is not None:
            while len(pool.numbered) < pool.units:
                self._schedule(self._run.stations[pool.resource.repair_step], pool.add_unit())

    def _schedule(self, workshop: Station, unit: Unit) -> None:
        step, env = workshop.step, self._run.env
        assert step.repair
        up = self._values.draw_from(
            step.repair.up, unit.number, unit.failures + 1, Site(None, step.place, "up")
        )
        env.call_at(env.now + up, lambda: self._fail(workshop, unit))

    def _fail(self, workshop: Station, unit: Unit) -> None:
        run, step = self._run, workshop.step
        unit.has_failed = True
        unit.failures += 1
        run.pools[step.resource].failed.append(unit)
        run.log_event(step.start_event, further={"unit": unit.number})
        if unit.holding:
            job = unit.holding.token.job
            self._interruptions.follow_holdings(job)
            # The repair would wait for ever for what the stopped job holds.
            wanted = [run.pools[claim.resource] for bundle in step.bundles for claim in bundle]
            for holding in job.all_holdings():
                if holding.pool in wanted and not (holding.is_owed or holding.has_failed):
                    holdings.owe(run, holding)
        repair = Token(
            0, 0, unit.number, run.env.now, [], {step.place: unit.failures}, priority=REPAIR_PRIORITY
        )
        wait(run, workshop, repair, Turn(REPAIR_PRIORITY, 0, next(run.serials)), "fresh")

    def finish_repair(self, repair: Token) -> None:
        """Put a unit back to work, once its repair has freed what it needed."""
        run, step = self._run, repair.station.step
        assert step.repair
        pool = run.pools[step.resource]
        unit = pool.numbered[repair.stream_key - 1]
        unit.has_failed = False
        pool.failed.remove(unit)
        run.log_event(step.repair.repaired_event, further={"unit": unit.number})
        self._schedule(repair.station, unit)
        if unit.holding:
            self._interruptions.follow_holdings(unit.holding.token.job)
        holdings.offer(run, pool)
