"""The made-up office behind the showcase's table. `python -m tools.permit_office` writes that again.

It is in plain SimPy, and has the untidiness that a model leaves out: people come in late, take a moment
between cases and are sometimes away, and the clock is read to the minute.
"""

import csv
import io
import random
from collections.abc import Generator, Mapping
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any

import simpy

Process = Generator[simpy.Event, Any, None]

TABLE = Path(__file__).parent.parent / "site_src" / "static" / "permits.csv"
STAFF = {"Clerk": 2, "Inspector": 3, "Engineer": 2, "Officer": 2}
_DAY = 1440
_OPENS, _CLOSES = 9 * 60, 17 * 60
_FIRST_MONDAY = datetime(2026, 1, 5)
_ARRIVALS_AN_HOUR = (1.6, 1.6, 1.3, 0.8, 1.0, 1.0, 0.7, 0.4)
_WORK = {
    "Check papers": ("Clerk", 35, 15),
    "Ask for more": ("Clerk", 12, 5),
    "Site visit": ("Inspector", 145, 45),
    "Structural review": ("Engineer", 65, 35),
    "Decide": ("Officer", 55, 25),
    "Issue permit": ("Clerk", 15, 5),
    "Send refusal": ("Clerk", 20, 5),
}
"""Who does each activity, and the mean and the standard deviation of its minutes."""


def _next_opening(time: float) -> float:
    """Return a time, or the next one at which the office is open."""
    day, minute = divmod(time, _DAY)
    day += minute >= _CLOSES
    day += 7 - day % 7 if day % 7 > 4 else 0
    return max(time, day * _DAY + _OPENS)


class Office:
    """One run. Its `rows` are the finished activities, and its `stays` the minutes that whole cases took."""

    def __init__(self, seed: int, weeks: int, staff: Mapping[str, int] = STAFF) -> None:
        self._env, self._random = simpy.Environment(), random.Random(seed)
        self._trays = {role: simpy.Store(self._env) for role in staff}
        self.rows: list[tuple[str, str, float, float, str]] = []
        self.stays: list[float] = []
        for role, size in staff.items():
            for number in range(1, size + 1):
                self._env.process(self._person(role, f"{role} {number}"))
        self._env.process(self._counter())
        self._env.run(until=(7 * weeks - 2) * _DAY)

    def _until(self, time: float) -> simpy.Event:
        return self._env.timeout(time - self._env.now)

    def _counter(self) -> Process:
        busiest, numbers = max(_ARRIVALS_AN_HOUR), count(1001)
        while True:
            yield self._env.timeout(self._random.expovariate(busiest / 60))
            now = self._env.now
            if _next_opening(now) == now:
                rate = _ARRIVALS_AN_HOUR[int(now % _DAY - _OPENS) // 60]
                if self._random.random() < rate / busiest:
                    self._env.process(self._application(f"P{next(numbers)}"))

    def _application(self, case: str) -> Process:
        arrival = self._env.now
        self.rows.append((case, "Received", arrival, arrival, ""))
        yield self._hand_in(case, "Check papers")
        while self._random.random() < 0.25:
            yield self._hand_in(case, "Ask for more")
            yield self._env.timeout(self._random.gammavariate(3, _DAY))
            yield self._hand_in(case, "Check papers")
        yield self._hand_in(case, "Site visit") & self._hand_in(case, "Structural review")
        yield self._hand_in(case, "Decide")
        yield self._hand_in(case, "Issue permit" if self._random.random() < 0.8 else "Send refusal")
        self.stays.append(self._env.now - arrival)

    def _hand_in(self, case: str, activity: str) -> simpy.Event:
        done = self._env.event()
        self._trays[_WORK[activity][0]].put((case, activity, done))
        return done

    def _person(self, role: str, name: str) -> Process:
        env, draw = self._env, self._random
        while True:
            if (opening := _next_opening(env.now)) > env.now:
                yield self._until(
                    opening + (_CLOSES - _OPENS if draw.random() < 0.01 else draw.uniform(0, 8))
                )
                continue
            with self._trays[role].get() as next_case:
                yield next_case | self._until(env.now // _DAY * _DAY + _CLOSES)
                if not next_case.triggered:
                    continue
            assert next_case.value
            (case, activity, done), start = next_case.value, env.now
            _, mean, deviation = _WORK[activity]
            left = draw.gammavariate((mean / deviation) ** 2, deviation**2 / mean)
            while left > (today := _CLOSES - env.now % _DAY):
                left -= today
                yield self._until(_next_opening(env.now // _DAY * _DAY + _CLOSES))
            yield env.timeout(left)
            self.rows.append((case, activity, start, env.now, name))
            done.succeed()
            yield env.timeout(draw.uniform(0.5, 3))

    def table(self) -> str:
        """Return its rows as CSV, in the order of their starts."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["Case", "Activity", "Start", "End", "Staff"])
        for case, activity, *times, name in sorted(self.rows, key=lambda row: row[2]):
            moments = (_FIRST_MONDAY + timedelta(minutes=round(time)) for time in times)
            writer.writerow([case, activity, *(f"{moment:%Y-%m-%d %H:%M}" for moment in moments), name])
        return text.getvalue()


if __name__ == "__main__":
    TABLE.write_text(Office(seed=1, weeks=20).table(), newline="")
