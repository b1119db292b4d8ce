"""Who starts next. A job gets all that it needs at once, or nothing.

An event only notes the stations at which something has changed. Units are granted when it is over, so that an
item which has just freed a nurse takes its turn for her behind those who were waiting.
"""

from collections.abc import Callable
from math import inf

from simreel.portable.engines.process_language import holdings
from simreel.portable.engines.process_language.interruptions import Interruptions
from simreel.portable.engines.process_language.run_state import RunState
from simreel.portable.engines.process_language.state import Station, Token, Turn
from simreel.portable.engines.process_language.values import Site, Values, to_six_decimals
from simreel.portable.program import Claim

Bundle = list[Claim]


class Granting:
    """`finish` is called with each job whose service is over."""

    def __init__(self, run: RunState, values: Values, finish: Callable[[Token], None]) -> None:
        self._run = run
        self._values = values
        self._finish = finish
        self.interruptions = Interruptions(run, self._work_on)
        self.conditional = dict.fromkeys(station for station in run.stations if station.step.wait_until)

    def grant(self) -> None:
        """Start jobs and give back owed units, by priority and then by turn, for as long as any can be."""
        run = self._run
        while run.to_try or run.owed or self.conditional:
            able = []
            for station in run.to_try | self.conditional:
                if (job := station.head()) and (bundle := self._plan_for_head(station, job)) is not None:
                    able.append((job.turn.priority, job.turn.joined, job, bundle))
            run.to_try = {job.station: None for _, _, job, _ in able}
            first = min(able, default=None)
            if run.owed and self.interruptions.give_back_owed(first[0] if first else inf):
                continue
            if not first:
                return
            self._start(*first[2:])

    def _plan_for_head(self, station: Station, job: Token) -> Bundle | None:
        if job.entry != "fresh":
            return self._bundle_for(station, job.priority, 0)
        items = self._items_to_start(station, station.fresh, station.overdue > 0)
        return (
            self._bundle_for(station, job.priority, items)
            if items and self._is_allowed(station, job)
            else None
        )

    def _items_to_start(self, station: Station, fresh: int, is_overdue: bool) -> int:
        """Return how many of `fresh` waiting items a service would take, or 0 if it must wait for more."""
        if not (batch := station.step.batch):
            return 1
        return min(fresh, batch.size) if fresh >= batch.size or is_overdue else 0

    def _is_allowed(self, station: Station, item: Token) -> bool:
        condition = station.step.wait_until
        return not condition or bool(
            self._values.evaluate(condition, Site(item, station.step.place, "wait_until"))
        )

    def _bundle_for(self, station: Station, priority: int, items: int) -> Bundle | None:
        """Return the first bundle that is free or, if none is, that can be taken from the less urgent.

        `items` is how many have yet to take what the station seizes.
        """
        run = self._run

        def lacking(claim: Claim) -> float:
            units = claim.needed + claim.seized * items
            return units and units - run.free_units(run.pools[claim.resource])

        def can_be_taken(claim: Claim) -> bool:
            victims = self.interruptions.victims(
                run.pools[claim.resource], station, priority, is_planning=True
            )
            return lacking(claim) <= 0 or lacking(claim) <= sum(holding.units for holding in victims)

        bundles = station.step.bundles
        for bundle in bundles:
            if all(lacking(claim) <= 0 for claim in bundle):
                return bundle
        return next((bundle for bundle in bundles if all(map(can_be_taken, bundle))), None)

    def turn_at(self, station: Station, item: Token) -> Turn:
        """Return the turn that an item would have if it joined a queue now."""
        step = station.step
        order = self._values.evaluate(step.order, Site(item, step.place, "order")) if step.order else 0
        return Turn(step.work[item.item_type].priority, to_six_decimals(order), next(self._run.serials))

    def has_room(self, station: Station, item: Token, is_leaving: bool) -> bool:
        """Return whether one more can wait at a station, or someone there could start as this came."""
        if station.step.queue_limit is None or station.waiting < station.step.queue_limit:
            return True
        self._run.entering, self._run.leaving = item, item if is_leaving else None
        can_start = self._could_start_with(station, item)
        self._run.entering = self._run.leaving = None
        return can_start

    def _could_start_with(self, station: Station, item: Token) -> bool:
        turn, head, batch = self.turn_at(station, item), station.head(), station.step.batch
        is_in_line = not any(each.is_kept and (each.is_owed or each.has_failed) for each in item.holdings)
        if head and not (is_in_line and turn < head.turn):
            if head.entry != "fresh":
                return self._bundle_for(station, head.priority, 0) is not None
            first, priority = head, head.priority
        elif is_in_line:
            first, priority = item, turn.priority
        else:
            return False
        is_overdue = station.overdue > 0 or (batch is not None and batch.max_wait == 0)
        items = self._items_to_start(station, station.fresh + is_in_line, is_overdue)
        return (
            bool(items)
            and self._is_allowed(station, first)
            and self._bundle_for(station, priority, items) is not None
        )

    def start_at_once(self, station: Station) -> None:
        """Start the job that `has_room` has just found able to, ahead of other stations' turns."""
        if job := station.head():
            items = self._items_to_start(station, station.fresh, True) if job.entry == "fresh" else 0
            if (bundle := self._bundle_for(station, job.priority, items)) is not None:
                self._start(job, bundle)

    def _start(self, first: Token, bundle: Bundle) -> None:
        run, station, entry, priority = self._run, first.station, first.entry, first.priority
        step = station.step
        if step.batch and entry == "fresh":
            job = self._form_batch(first, step.batch.size)
        else:
            job = first
            station.remove(job, "starting")
        seizing = job.items if entry == "fresh" else []
        for claim in bundle:
            units = claim.needed + claim.seized * len(seizing)
            self.interruptions.displace_until_free(run.pools[claim.resource], units, station, priority)
        for claim in bundle:
            holdings.take(run, job, run.pools[claim.resource], claim.needed, False, priority)
            for item in seizing if claim.seized else ():
                holdings.take(run, item, run.pools[claim.resource], claim.seized, True, priority)
        station.in_service += len(job.items)
        if entry == "displaced" and step.stop_events:
            run.log_for_each(step.stop_events.resumed, job)
        elif not step.repair:
            run.log_for_each(step.start_event, job)
        if entry == "fresh":
            self._values.assign_for_each(step.on_start, job, step.place)
            service, key = step.work[first.item_type].service, "down" if step.repair else "service"
            job.duration = job.remaining = self._values.draw(service, first, step.place, key)
        self._work_on(job)

    def _form_batch(self, first: Token, size: int) -> Token:
        station = first.station
        batch = Token(0, first.item_type, 0, self._run.env.now, [0.0] * len(first.attributes), {})
        batch.station, batch.phase, batch.priority = station, "starting", first.priority
        gone_back = []
        while len(batch.members) < size and station.fresh and (job := station.head()):
            if job.entry == "fresh":
                station.remove(job, "elsewhere")
                job.batch = batch
                batch.members.append(job)
            else:
                station.step_out_of_line(job)
                gone_back.append(job)
        for job in gone_back:
            station.step_into_line(job, next(self._run.serials))
        return batch

    def _work_on(self, job: Token) -> None:
        job.phase, job.ends_at = "serving", self._run.env.now + job.remaining
        self._run.call_unless_cancelled(job.ends_at, job, self._finish)
