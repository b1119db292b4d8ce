"""A run's clock, its state and its log, which every other part works on."""

from collections.abc import Callable
from itertools import count

import simpy

from simreel.portable.canonical import LogWriter
from simreel.portable.engines.process_language.state import Holding, Pool, Station, Token
from simreel.portable.errors import too_many_events
from simreel.portable.program import Program
from simreel.portable.spec import Json


class Environment(simpy.Environment):
    """SimPy adds a delay to the present time, which need not give a later time back to its last bit."""

    def timeout_at(self, time: float) -> simpy.Timeout:
        """Return a timeout that is due at exactly this time."""
        now, self._now = self._now, time
        timeout = self.timeout(0)
        self._now = now
        return timeout

    def call_at(self, time: float, callback: Callable[[], None]) -> None:
        """Call a function at this time."""
        self.timeout_at(time).callbacks.append(lambda _: callback())

    def move_to(self, time: float) -> None:
        """Set the clock to a time before which nothing is due."""
        self._now = time


class RunState:
    """The clock, the stations, the pools and the variables, which every part of a run shares."""

    def __init__(self, program: Program, seed: int, log: LogWriter) -> None:
        self.program = program
        self.seed = seed
        self.env = Environment(0.0)
        self._log = log
        self._silent_steps = 0
        self.sources = program.sources
        self.variables = [float(variable.initial) for variable in program.variables]
        self.stations = [Station(index, step) for index, step in enumerate(program.steps)]
        self.station_at = {
            station.step.place: station for station in self.stations if not station.step.repair
        }
        self.pools = [Pool(resource) for resource in program.resources]
        for pool in self.pools:
            pool.stations = [self.stations[step] for step in pool.resource.steps]
        self.serials = count(1)
        """They give each turn in a queue, and each holding, its order."""
        self.to_try: dict[Station, None] = {}
        """The stations at which someone may now be able to start."""
        self.owed: list[Holding] = []
        self.leaving: Token | None = None
        """An item that has finished, and whose server and needs count as free while its way on is chosen."""
        self.entering: Token | None = None
        """An item for which room in a full queue is being sought. Its own units cannot be taken for it."""
        self.present = 0
        """How many items and copies there are."""
        self.step_was_cancelled = False
        """Whether the latest event had been cancelled. It then gives no one a chance to start."""

    def call_unless_cancelled(self, time: float, token: Token, callback: Callable[[Token], None]) -> None:
        """Call a function with a token at this time, unless its ticket has changed by then."""
        ticket = token.ticket

        def call() -> None:
            if token.ticket == ticket:
                callback(token)
            else:
                self.step_was_cancelled = True

        self.env.call_at(time, call)

    def log_event(self, event: int, item: int = 0, further: Json | None = None) -> None:
        """Log an event of the program's, now."""
        self._log.emit(item, self.env.now, self.program.events[event], further or None)

    def log(self, event: int, token: Token, is_first: bool = False, order: float | None = None) -> None:
        """Log an event of an item or a copy."""
        further: Json = {"copy": token.family.copy} if token.family.copy else {}
        if order is not None:
            further["order"] = order
        if is_first:
            item_type = self.program.item_types[token.item_type]
            if len(self.sources) > 1:
                further["source"] = self.sources[item_type.source].name
            if item_type.class_index is not None:
                further["class"] = self.program.classes[item_type.class_index]
        self.log_event(event, token.id, further)

    def log_for_each(self, event: int | None, job: Token) -> None:
        """Log an event, if there is one, for each item of a job."""
        if event is not None:
            for item in job.items:
                self.log(event, item)

    def count_silent_step(self) -> None:
        """Count a step that logs nothing. Raises RunError once there are more than a run may have events."""
        self._silent_steps += 1
        if self._silent_steps > (most := self._log.limits.max_events):
            raise too_many_events(most)

    def free_units(self, pool: Pool) -> float:
        """Return the units that could be taken now, or as soon as an item that is leaving has left."""
        if self.leaving is None:
            return pool.free
        usable = (
            each
            for each in self._held_by_leaver(pool)
            if not (each.unit and each.has_failed and each.unit.number <= pool.units)
        )
        return pool.free + sum(holding.units for holding in usable)

    def busy_units(self, resource: int) -> int:
        """Return the units in use, without those of an item that is leaving."""
        station = self.station_at.get(self.pools[resource].resource.place)
        if station and not station.step.batch:
            return self.items_in_service(station)
        pool = self.pools[resource]
        return pool.busy - sum(holding.units for holding in self._held_by_leaver(pool))

    def items_in_service(self, station: Station) -> int:
        """Return how many items are on a station's servers, without one that is leaving."""
        return station.in_service - (self.leaving is not None and self.leaving.station is station)

    def _held_by_leaver(self, pool: Pool) -> list[Holding]:
        if self.leaving is None or len(self.leaving.job.items) > 1:
            return []
        holdings = self.leaving.job.holdings
        return [each for each in holdings if each.pool is pool and not (each.is_kept or each.is_owed)]
