"""Expressions, draws and assignments during a run."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from simreel.portable import arithmetic
from simreel.portable.arithmetic import Undefined
from simreel.portable.canonical import json_text, time_text
from simreel.portable.engines import maths
from simreel.portable.engines.process_language.run_state import RunState
from simreel.portable.engines.process_language.state import Token
from simreel.portable.engines.sampling import Uniform, sample_of, standard_normal
from simreel.portable.engines.streams import fold, purpose_key, splitmix
from simreel.portable.errors import RunError
from simreel.portable.program import Assignment, Distribution, Expression

_BY_MEAN_AND_SD = ("normal", "lognormal", "gamma")


class Site(NamedTuple):
    """Where a value is worked out: for whom, at which place and under which key."""

    token: Token | None
    place: int
    key: str


def to_six_decimals(value: float) -> float:
    """Return a variable or an order as the log writes it."""
    return arithmetic.floor(value * 1e6 + 0.5) / 1e6 if abs(value) < 1e9 else value


class Values:
    """Each method raises RunError for a value that makes no sense."""

    def __init__(self, run: RunState) -> None:
        self._run = run
        self._purposes: dict[tuple[int, str], int] = {}
        types = run.program.item_types
        self._of_run: dict[str, Callable[[int], float]] = {
            "now": lambda _: run.env.now,
            "variable": run.variables.__getitem__,
            "queue": lambda step: run.stations[step].waiting,
            "busy": run.busy_units,
            "free": lambda pool: max(0, run.free_units(run.pools[pool])),
            "up": lambda pool: run.pools[pool].has_working_unit,
        }
        self._of_item: dict[str, Callable[[Token, int], float]] = {
            "age": lambda token, _: run.env.now - token.arrival,
            "beaten": lambda token, _: any(each.family.ends_at for each in token.ancestry()),
            "attribute": lambda token, index: token.attributes[index],
            "of_class": lambda token, index: types[token.item_type].class_index == index,
            "of_source": lambda token, index: types[token.item_type].source == index,
            "batch_total": lambda token, index: token.job.totals[index],
        }

    def fault(self, site: Site, phrase: str) -> RunError:
        """Return the error that stops the run."""
        subject = f" for item {site.token.id}" if site.token and site.token.id else ""
        message = f"`{site.key}` {phrase}{subject} at time {time_text(self._run.env.now)}"
        return RunError(
            message, kind="bad_value", within=self._run.program.places[site.place], value=site.key
        )

    def value(self, expression: Expression, token: Token | None) -> float:
        """Return the value of an expression. Raises Undefined."""
        operation, args = expression.operation, expression.args
        if args:
            return arithmetic.apply(operation, len(args), lambda position: self.value(args[position], token))
        if operation == "number":
            return float(expression.number)
        if token and operation in self._of_item:
            return float(self._of_item[operation](token, expression.index))
        return float(self._of_run[operation](expression.index))

    def evaluate(self, expression: Expression, site: Site) -> float:
        """Return the value of an expression."""
        try:
            return self.value(expression, site.token)
        except Undefined as error:
            raise self.fault(site, str(error)) from None

    def stream(self, place: int, what: str, item_key: int, visit: int) -> Uniform:
        """Return the stream for one purpose, one item and one visit. docs/engines.md says how it is made."""
        if (place, what) not in self._purposes:
            self._purposes[place, what] = fold(
                purpose_key(self._run.program.places[place], what), self._run.seed
            )
        return splitmix(fold(fold(self._purposes[place, what], item_key), visit))

    def draw(self, distribution: Distribution, token: Token, place: int, key: str) -> float:
        """Return a draw for an item at a place, from its own stream for that visit."""
        return self.draw_from(
            distribution, token.stream_key, token.visits.get(place, 0), Site(token, place, key)
        )

    def draw_from(self, distribution: Distribution, item_key: int, visit: int, site: Site) -> float:
        """Return a draw from the stream whose purpose is the site's key."""
        kind: str = distribution.kind
        args: Sequence[float] = distribution.args
        if distribution.expressions:
            args = [self.evaluate(expression, site) for expression in distribution.expressions]
            kind, args = self._suitable(kind, args, distribution.is_signed, site)
        if kind == "fixed":
            return float(args[0])
        stream = self.stream(site.place, site.key, item_key, visit)
        if kind == "normal" and distribution.is_signed:
            return args[0] + args[1] * standard_normal(stream, maths.OWN)
        return float(sample_of(kind, args, stream, maths.OWN))

    def _suitable(self, kind: str, args: list[float], is_signed: bool, site: Site) -> tuple[str, list[float]]:
        """Return a distribution whose arguments are newly worked out, or the fixed time that it comes to."""
        if not is_signed and min(args) < 0:
            raise self.fault(site, "is negative")
        if kind == "normal" and is_signed:
            suits = args[1] >= 0
        elif kind in ("exponential", *_BY_MEAN_AND_SD):
            suits = not any(args) or (args[0] > 0 and args[-1] >= 0)
            if suits and args[-1] <= args[0] * 1e-9:
                return "fixed", args[:1]
        elif kind == "weibull":
            suits = min(args) > 0
        else:
            suits = kind not in ("uniform", "triangular") or args == sorted(args)
        if not suits:
            raise self.fault(site, f"has the arguments {json_text(args).decode()}, which do not suit it,")
        return kind, args

    def assign(self, assignments: Sequence[Assignment], token: Token, place: int) -> None:
        """Make some assignments for an item, in order."""
        for assignment in assignments:
            try:
                value = arithmetic.within_range(self.draw(assignment.value, token, place, assignment.key))
            except Undefined as error:
                raise self.fault(Site(token, place, assignment.key), str(error)) from None
            if not assignment.sets_variable:
                token.attributes[assignment.index] = value
            elif self._run.variables[assignment.index] != value:
                self._run.variables[assignment.index] = value
                self.log_level(assignment.index)

    def assign_for_each(self, assignments: Sequence[Assignment], job: Token, place: int) -> None:
        """Make some assignments for each item of a job.

        A batch's totals are taken before them, and again after.
        """
        if assignments:
            self._total(job)
            for item in job.items:
                self.assign(assignments, item, place)
        self._total(job)

    def _total(self, job: Token) -> None:
        if job.members:
            job.totals = [0.0] * len(self._run.program.batch_terms)
            for index, term in enumerate(self._run.program.batch_terms):
                for member in job.members:  # `sum` rounds in another way since Python 3.12.
                    job.totals[index] += self.value(term, member)

    def log_level(self, variable: int) -> None:
        """Log a variable's present value."""
        value = to_six_decimals(self._run.variables[variable])
        self._run.log_event(self._run.program.variables[variable].level_event, further={"value": value})
