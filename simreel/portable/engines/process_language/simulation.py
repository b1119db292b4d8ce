"""A whole run: its sources, its shifts and its actions."""

from collections import Counter
from collections.abc import Generator
from functools import partial
from itertools import accumulate, count
from math import inf, nextafter
from typing import Any, assert_never

import simpy

from simreel.portable import arithmetic
from simreel.portable.canonical import LogWriter
from simreel.portable.engines import maths
from simreel.portable.engines.process_language import holdings, next_change
from simreel.portable.engines.process_language.moves import Moves
from simreel.portable.engines.process_language.run_state import RunState
from simreel.portable.engines.process_language.state import Pool, Station, Token
from simreel.portable.engines.process_language.values import Site, Values
from simreel.portable.engines.sampling import RateClock
from simreel.portable.engines.streams import FIRST_PUBLISHED, fold, purpose_key
from simreel.portable.errors import RunError
from simreel.portable.program import Change, Program, Shifts

Process = Generator[simpy.Event, Any, None]

_MOST_IN_A_GROUP = 100_000


class Simulation:
    """A program set up in an environment, at time 0."""

    def __init__(self, program: Program, seed: int, log: LogWriter) -> None:
        self._program = program
        self._run = RunState(program, seed, log)
        self._env = self._run.env
        self._values = Values(self._run)
        self._moves = Moves(self._run, self._values)
        self._granting = self._moves.granting
        self._ids = count(1)
        self._error: RunError | None = None
        self._published = Counter[int]()
        self._open_sources = len(program.sources)
        self._watching_the_clock = [
            station
            for station in self._granting.conditional
            if station.step.wait_until and next_change.reads_the_clock(station.step.wait_until)
        ]

    def run(self) -> None:
        """Run to the horizon or, if the model stops then, until it is empty. Raises RunError."""
        self._begin()
        for action in self._program.actions:
            for change in action.changes:
                # An action waits until nothing else is left to happen at its instant.
                if self._run_through(action.at):
                    return
                self._env.move_to(action.at)
                self._apply(change)
                if self._settle():
                    return
        self._run_through(nextafter(self._program.horizon, 0))

    def _begin(self) -> None:
        env = self._env
        for pool in self._run.pools:
            if shifts := pool.resource.shifts:
                env.process(self._keeping_its_error(self._shifts(pool, shifts, env.timeout(0))))
        for variable in range(len(self._program.variables)):
            self._values.log_level(variable)
        for pool in self._run.pools:
            self._moves.failures.start_new_units(pool)
        for source in range(len(self._program.sources)):
            env.process(self._keeping_its_error(self._arrivals(source)))

    def _keeping_its_error(self, process: Process) -> Process:
        """SimPy would raise a process's error only after the other events of its instant."""
        try:
            yield from process
        except RunError as error:
            self._error = error

    def _run_through(self, time: float) -> bool:
        """Return whether the run has stopped."""
        env = self._env
        while env.peek() <= time:
            self._run.step_was_cancelled = False
            env.step()
            if self._error:
                raise self._error
            if not self._run.step_was_cancelled and self._settle():
                return True
        return False

    def _settle(self) -> bool:
        """Do all that has become possible at this instant, and return whether the run has stopped."""
        self._granting.grant()
        while self._moves.admit_one_blocked():
            self._granting.grant()
        for station in self._watching_the_clock:
            self._plan_look(station)
        if self._program.end_event is None or self._open_sources or self._run.present:
            return False
        self._run.log_event(self._program.end_event)
        return True

    def _plan_look(self, station: Station) -> None:
        """Put on the calendar the next time at which a station's condition may change."""
        item = station.head() or (station.blocked[0].item if station.blocked else None)
        if item and station.step.wait_until:
            read = partial(self._values.value, token=item)
            time = next_change.next_look(station.step.wait_until, read, self._env.now)
            if time < min(station.look_at, self._program.horizon):
                station.look_at = time
                self._env.call_at(time, partial(self._look_again, station))

    def _look_again(self, station: Station) -> None:
        self._run.count_silent_step()
        if station.look_at <= self._env.now:
            station.look_at = inf

    def _arrivals(self, index: int) -> Process:
        env, source = self._env, self._run.sources[index]
        key = purpose_key(source.name, "every")
        until = inf if source.until is None else source.until
        limit = inf if source.limit is None else source.limit
        clock = RateClock(source.arrivals.rates, maths.OWN) if source.arrivals.kind == "rates" else None
        made = 0
        for number in count(1):
            # An action may have changed the source since its last arrival.
            arrivals = self._run.sources[index].arrivals
            if made >= limit:
                time = inf
            elif number == 1 and source.first is not None:
                time = float(source.first)
            elif arrivals.kind == "timetable":
                time = float(arrivals.times[number - 1]) if number <= len(arrivals.times) else inf
            elif arrivals.kind == "every":
                time = env.now + self._values.draw_from(
                    arrivals.gap, fold(key, number), 0, Site(None, index, "every")
                )
            else:
                assert clock
                time = max(
                    env.now, clock.next_time(self._values.stream(index, "every", fold(key, number), 0))
                )
            if time >= until:
                break
            comes_with_the_last = (
                arrivals.kind == "timetable" and number > 1 and time == env.now and not source.group
            )
            if not comes_with_the_last:
                yield env.timeout_at(time)
            size = int(min(self._group_size(index, fold(key, number)), limit - made))
            if not size:
                self._run.count_silent_step()
            for item_number in range(made + 1, made + size + 1):
                self._make_item(index, item_number)
            made += size
        yield env.timeout_at(env.now if time == inf else max(until, env.now))
        self._open_sources -= 1

    def _group_size(self, index: int, arrival_key: int) -> float:
        if not (group := self._run.sources[index].group):
            return 1
        site = Site(None, index, "group")
        size = arithmetic.floor(self._values.draw_from(group, arrival_key, 0, site) + 0.5)
        if not size <= _MOST_IN_A_GROUP:
            raise self._values.fault(site, f"is over {_MOST_IN_A_GROUP:,}")
        return size

    def _make_item(self, index: int, number: int) -> None:
        source = self._run.sources[index]
        key = fold(purpose_key(source.name, "every"), number)
        item_type = source.first_item_type
        if len(source.shares) > 1:
            draw = self._values.stream(index, "classes", key, 0)()
            item_type += sum(total <= draw for total in accumulate(source.shares[:-1]))
        item = Token(
            next(self._ids), item_type, key, self._env.now, [0.0] * len(self._program.attributes), {}
        )
        self._run.present += 1
        self._values.assign(source.set, item, index)
        self._moves.take_route(source.routes, item, has_finished=False)
        self._granting.grant()

    def _shifts(self, pool: Pool, shifts: Shifts, first: simpy.Timeout) -> Process:
        yield first
        for number in count():
            cycles, position = divmod(number + 1, len(shifts.changes))
            start = cycles * (shifts.cycle or 0) + shifts.changes[position].start
            # The next shift goes on the calendar before any work that this one starts.
            upcoming = self._env.timeout_at(max(start, self._env.now)) if shifts.cycle or not cycles else None
            self._plan_units(pool, shifts.capacity_event, shifts.changes[position - 1].units)
            if not upcoming:
                return
            yield upcoming

    def _plan_units(self, pool: Pool, capacity_event: int, units: int) -> None:
        """Give a pool these units now or, if it is down, when it is restored."""
        pool.planned_units = units
        if not pool.is_down:
            self._set_units(pool, capacity_event, units)
            self._granting.interruptions.pause_work_off_shift(pool)
            holdings.offer(self._run, pool)

    def _set_units(self, pool: Pool, capacity_event: int, units: int) -> None:
        pool.units = units
        self._run.log_event(capacity_event, further={"value": units})
        self._moves.failures.start_new_units(pool)

    def _apply(self, change: Change) -> None:
        run = self._run
        if change.kind == "set_param":
            run.sources, self._moves.steps = change.sources, change.steps
            for station, step in zip(run.stations, change.steps, strict=True):
                station.step = step
        elif change.kind == "publish":
            for _ in range(change.count):
                self._published[change.source] += 1
                self._make_item(change.source, FIRST_PUBLISHED + self._published[change.source])
        elif change.kind == "reroute":
            self._moves.unbound[change.origin, change.destination] = change.instead
        elif change.kind == "set_units":
            self._plan_units(run.pools[change.resource], change.capacity_event, change.units)
        elif change.kind == "crash":
            if not (pool := run.pools[change.resource]).is_down:
                pool.is_down = True
                self._set_units(pool, change.capacity_event, 0)
                self._granting.interruptions.take_all_units(pool)
                for station in run.stations:
                    if station.step.resource == change.resource and not station.step.repair:
                        self._moves.evacuate(station)
        elif change.kind == "restore":
            if (pool := run.pools[change.resource]).is_down:
                pool.is_down = False
                self._plan_units(pool, change.capacity_event, pool.planned_units)
        else:
            assert_never(change)
