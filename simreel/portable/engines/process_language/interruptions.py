"""Work that stops and goes on: for a more urgent item, at the end of a shift, in a crash or for a failure."""

from collections.abc import Callable, Iterator
from math import inf

from simreel.portable.engines.process_language import holdings
from simreel.portable.engines.process_language.run_state import RunState
from simreel.portable.engines.process_language.state import Entry, Holding, Pool, Station, Token, Turn

REPAIR_PRIORITY = -(1 << 52)


def wait(run: RunState, station: Station, job: Token, turn: Turn, entry: Entry) -> None:
    """Make a job wait at a station."""
    station.waiting += len(job.items)
    job.station, job.phase, job.turn, job.entry, job.is_overdue = station, "waiting", turn, entry, False
    if not job.is_held_up():
        station.step_into_line(job, next(run.serials))
        run.to_try[station] = None


class Interruptions:
    """`work_on` sets a job to do what remains of its service."""

    def __init__(self, run: RunState, work_on: Callable[[Token], None]) -> None:
        self._run = run
        self._work_on = work_on

    def _has_work_left(self, job: Token) -> bool:
        """One that ends at this very instant is left to end."""
        return job.phase == "paused" or (job.phase == "serving" and job.ends_at > self._run.env.now)

    def victims(self, pool: Pool, station: Station, priority: int, is_planning: bool) -> Iterator[Holding]:
        """Yield the holdings that a job of this priority can take in order to start at a station."""
        is_preemptive = pool.resource.preemption is not None
        for holding in pool.least_urgent_first() if is_preemptive or station.step.preemption else ():
            token = holding.token
            if holding.rank[0] <= priority:
                return
            if holding.is_kept:
                # Those who wait at the same station may be about to start in the same batch.
                is_beside = token.job.phase == "starting" or (
                    is_planning and token.job.phase == "waiting" and token.station is station
                )
                # If an item as urgent could stop its work, the two would displace each other for ever.
                is_as_urgent = self._has_work_left(token.job) and token.job.priority <= priority
                can_lose_it = is_preemptive and not (is_beside or is_as_urgent or token is self._run.entering)
            else:
                can_lose_it = self._has_work_left(token) and (is_preemptive or token.station is station)
            if can_lose_it and not holding.has_failed:
                yield holding

    def displace_until_free(self, pool: Pool, units: int, station: Station, priority: int) -> None:
        """Take units from the least urgent until this many are free."""
        restarts = (pool.resource.preemption or station.step.preemption) == "restart"
        while units and pool.free < units:
            if not (victim := next(self.victims(pool, station, priority, is_planning=False), None)):
                break
            self._take(victim, "displaced", restarts)

    def pause_work_off_shift(self, pool: Pool) -> None:
        """Stop the work that a pool no longer has units for, if it does not finish in overtime."""
        while pool.resource.pauses_off_shift and pool.free < 0:
            stoppable = (
                each for each in pool.least_urgent_first() if each.is_kept or self._has_work_left(each.token)
            )
            if not (victim := next(stoppable, None)):
                break
            self._take(victim, "displaced", restarts=False)

    def take_all_units(self, pool: Pool) -> None:
        """Take back every unit of a pool that has crashed.

        Each job goes to the head, so the latest goes first.
        """
        for holding in sorted(pool.holdings, key=lambda holding: -holding.rank[1]):
            if holding in pool.holdings:
                self._take(
                    holding, "displaced" if holding.is_kept else "crashed", restarts=not holding.is_kept
                )
        for station in self._run.stations:
            for blocked in [each for each in station.blocked if each.item.job.phase != "finished"]:
                station.blocked.remove(blocked)

    def _take(self, holding: Holding, entry: Entry, restarts: bool) -> None:
        """A unit that was kept is owed to its item, and any work goes back to the queue."""
        job = holding.token.job
        if holding.is_kept:
            holdings.owe(self._run, holding)
        if not holding.is_kept or self._has_work_left(job):
            self._send_back(job, entry, restarts)
        self.follow_holdings(job)

    def _send_back(self, job: Token, entry: Entry, restarts: bool) -> None:
        run, station = self._run, job.station
        self._stop_work(job)
        holdings.free_needs(run, job)
        if restarts:
            job.remaining = job.duration
        priority = job.priority
        if entry == "crashed":
            priority = min(priority, REPAIR_PRIORITY + 1)
            run.log_for_each(station.step.interrupted_event, job)
        elif station.step.stop_events:
            run.log_for_each(station.step.stop_events.preempted, job)
        station.in_service -= len(job.items)
        wait(run, station, job, Turn(priority, -inf, -next(run.serials)), entry)

    def _stop_work(self, job: Token) -> None:
        job.ticket += 1
        if job.phase == "serving":
            job.remaining = job.ends_at - self._run.env.now

    def give_back_owed(self, priority: float) -> bool:
        """Give back the first holding that is owed and free, if it is at least this urgent.

        Return whether it did.
        """

        def is_due(holding: Holding) -> bool:
            # What was lent to a repair is of no use until that is done.
            is_of_use = not any(each.has_failed for each in holding.token.job.all_holdings())
            return holding.rank[0] <= priority and holding.pool.free >= holding.units and is_of_use

        first = min(filter(is_due, self._run.owed), key=lambda holding: holding.rank, default=None)
        if first:
            token, units = first.token, first.units
            holdings.free(self._run, first)
            holdings.take(self._run, token, first.pool, units, first.is_kept, first.rank[0])
            self.follow_holdings(token.job)
        return first is not None

    def follow_holdings(self, job: Token) -> None:
        """After a change to what a job holds, pause or resume its work, or let it out of line or back in."""
        if job.phase == "elsewhere":
            return
        run, station, is_held_up = self._run, job.station, job.is_held_up()
        events = station.step.stop_events
        if job.phase == "waiting":
            if is_held_up:
                station.step_out_of_line(job)
            elif not job.stamp:
                station.step_into_line(job, next(run.serials))
            run.to_try[station] = None
        elif job.phase == "serving" and is_held_up and self._has_work_left(job):
            self._stop_work(job)
            job.phase = "paused"
            run.log_for_each(events.paused if events else None, job)
        elif job.phase == "paused" and not is_held_up:
            run.log_for_each(events.resumed if events else None, job)
            self._work_on(job)
