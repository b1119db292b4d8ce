"""An item's way through a model: its routes, the queues that it joins, and the end of each service."""

from simreel.portable.engines.limits import follow_limits
from simreel.portable.engines.process_language import holdings
from simreel.portable.engines.process_language.failures import Failures
from simreel.portable.engines.process_language.forks import Forks
from simreel.portable.engines.process_language.granting import Granting
from simreel.portable.engines.process_language.interruptions import wait
from simreel.portable.engines.process_language.run_state import RunState
from simreel.portable.engines.process_language.state import BlockedItem, Station, Token
from simreel.portable.engines.process_language.values import Site, Values
from simreel.portable.program import Move, Route, Routes


class Moves:
    """It makes the parts that an item's way depends on."""

    def __init__(self, run: RunState, values: Values) -> None:
        self._run = run
        self._values = values
        self.granting = Granting(run, values, self._finish)
        self.failures = Failures(run, values, self.granting.interruptions)
        self._forks = Forks(run, values, self._send)
        self.steps = run.program.steps
        self.unbound: dict[tuple[int, int], Move | None] = {}
        """Where items go instead, by the two places of each route that has been unbound."""
        self._blocking = [
            each for each in run.stations if each.step.queue_limit is not None and not each.step.balking
        ]

    def take_route(self, routes: Routes, item: Token, has_finished: bool) -> None:
        """Send an item on from its source, or from the station where it finished, unless it is blocked."""
        run, origin = self._run, routes.origin
        run.leaving = item if has_finished else None
        route = self._choose(routes, item)
        wanted = min(route.shortest, key=self._items_at) if route.shortest else route.to
        run.leaving = None
        if route.fork:
            if has_finished:
                self._leave_server(item)
            for branch, copy in zip(
                route.fork.branches, self._forks.copies(route.fork, item, origin), strict=True
            ):
                self._send(self.unbound.get((origin, branch.to.place)) or branch.to, copy)
            return
        onward = self._divert(self.unbound.get((origin, wanted.place)) or wanted, item, has_finished)
        ahead = None if onward.step is None else run.stations[onward.step]
        if ahead in self._blocking and ahead and not self.granting.has_room(ahead, item, has_finished):
            assert item.station.step.blocked_event is not None
            run.log(item.station.step.blocked_event, item)
            ahead.blocked.append(BlockedItem(item, onward))
            return
        if has_finished:
            self._leave_server(item)
        self._move(onward, item, is_first=not has_finished)

    def _items_at(self, move: Move) -> int:
        station = self._run.station_at[move.place]
        return station.waiting + self._run.items_in_service(station)

    def _choose(self, routes: Routes, item: Token) -> Route:
        values, options, origin = self._values, routes.options, routes.origin
        for route in routes.conditional:
            if route.when and values.evaluate(route.when, Site(item, origin, "when")):
                return route
        if not options:
            raise values.fault(Site(item, origin, "when"), "is true on no route")
        if len(options) == 1 and not options[0].share:
            return options[0]
        draw = values.stream(origin, "next", item.stream_key, item.visits.get(origin, 0))()
        totals = (
            self._totals(options, Site(item, origin, "p"))
            if options[0].share
            else [each.cumulative for each in options]
        )
        return next(
            (route for route, total in zip(options, totals, strict=True) if total > draw), options[-1]
        )

    def _totals(self, options: list[Route], site: Site) -> list[float]:
        """Return the probability of each route and those before it, when they read the state."""
        totals = [0.0]
        for route in options:
            share = self._values.evaluate(route.share, site) if route.share else max(0.0, 1 - totals[-1])
            if not 0 <= share <= 1:
                raise self._values.fault(site, "is outside 0 to 1")
            totals.append(totals[-1] + share)
        if abs(totals[-1] - 1) > 1e-9:
            raise self._values.fault(site, "does not total 1")
        return totals[1:]

    def _divert(self, wanted: Move, item: Token, is_leaving: bool) -> Move:
        def has_room(step: int) -> bool:
            return self.granting.has_room(self._run.stations[step], item, is_leaving)

        return follow_limits(wanted, self.steps, item.visits, has_room)

    def _send(self, wanted: Move, item: Token) -> None:
        self._move(self._divert(wanted, item, is_leaving=False), item)

    def _move(self, move: Move, item: Token, is_first: bool = False) -> None:
        """Log a move and complete it: the item joins a queue, comes to a join or leaves."""
        run = self._run
        assert move.event is not None
        if move.step is not None:
            self._join_queue(run.stations[move.step], item, move.event, is_first)
        elif join := run.station_at.get(move.place):
            run.log(move.event, item, is_first)
            self._forks.gather(join, item)
        else:
            self._forks.end(item, move.event, not run.program.ends_in_loss[move.event], is_first)

    def _join_queue(self, station: Station, item: Token, event: int, is_first: bool) -> None:
        run, step = self._run, station.step
        if not step.work[item.item_type].is_given:
            raise self._values.fault(Site(item, step.place, "service"), "or `next` is not given")
        turn = self.granting.turn_at(station, item)
        run.log(event, item, is_first, turn.order if step.order else None)
        item.visits[step.place] = item.visits.get(step.place, 0) + 1
        item.priority = turn.priority
        wait(run, station, item, turn, "fresh")
        # It was let in beyond the limit only because someone can start at once.
        if step.queue_limit is not None and station.waiting > step.queue_limit:
            self.granting.start_at_once(station)
        if item.phase == "waiting" and step.reneging:
            patience = self._values.draw(step.reneging.patience, item, step.place, "patience")
            run.call_unless_cancelled(run.env.now + patience, item, self._renege)
        if item.phase == "waiting" and step.batch and step.batch.max_wait is not None:
            run.call_unless_cancelled(run.env.now + step.batch.max_wait, item, self._become_overdue)

    def _renege(self, item: Token) -> None:
        station = item.station
        assert station.step.reneging
        station.remove(item, "elsewhere")
        self._run.to_try[station] = None
        self._send(station.step.reneging.leave, item)

    def evacuate(self, station: Station) -> None:
        """Send on all that are in line at a station which has crashed, if it says where to."""
        for _ in range(station.waiting if station.step.on_crash else 0):
            if (item := station.head()) and station.step.on_crash:
                station.remove(item, "elsewhere")
                self._run.to_try[station] = None
                self._send(station.step.on_crash, item)

    def _become_overdue(self, item: Token) -> None:
        item.is_overdue = True
        item.station.overdue += bool(item.stamp)
        self._run.to_try[item.station] = None

    def _finish(self, job: Token) -> None:
        """Each item of a job frees what the station releases, and goes on if it can."""
        step = job.station.step
        job.phase = "finished"
        if step.repair:
            self._leave_server(job)
            self.failures.finish_repair(job)
            return
        self._values.assign_for_each(step.on_end, job, step.place)
        for item in [*job.items]:
            for release in step.releases:
                holdings.release(self._run, release, item)
            self.take_route(step.work[item.item_type].routes, item, has_finished=True)
            if step.batch:
                self.granting.grant()

    def _leave_server(self, item: Token) -> None:
        """The last item of a job frees what the job needed."""
        job = item.job
        item.station.in_service -= 1
        item.phase, item.batch = "elsewhere", None
        if job is not item:
            job.members.remove(item)
        if not job.members:
            holdings.free_needs(self._run, job)

    def admit_one_blocked(self) -> bool:
        """Let in the first blocked item that now has room, and return whether there was one."""
        for station in self._blocking:
            if station.blocked and self.granting.has_room(station, station.blocked[0].item, is_leaving=True):
                item, onward = station.blocked.popleft()
                self._leave_server(item)
                self._move(onward, item)
                return True
        return False
