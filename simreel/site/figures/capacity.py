"""`::: capacity`: the closed form as one parameter moves."""

import math

from pydantic import Field

from simreel.model import ClosedForm, Model, closed_form
from simreel.portable import wording
from simreel.portable.errors import InputError
from simreel.portable.plan import Plan
from simreel.portable.spec import Json
from simreel.site.context import Site
from simreel.site.figures.axis import Axis, round_step
from simreel.site.figures.base import Drawing, Figure
from simreel.site.pages.markdown_twin import table
from simreel.site.runs.results import Results

_MOST_STOPS = 201


class Capacity(Figure):
    param: str
    min: float
    max: float
    step: float | None = Field(default=None, gt=0)
    """By default 1 when the model needs whole numbers, and else about a twentieth of the range."""

    def draw(self, results: Results, site: Site) -> Drawing:
        model = results.model
        key = ["capacity", self.model_dump(), model.spec().header()]
        stored = site.fetch_json(
            key, lambda: [(at, it.model_dump()) for at, it in self._solve(model).items()]
        )
        solved = {at: ClosedForm.model_validate(it) for at, it in stored}
        own = model.params[self.param]
        limited = [name for name, it in Plan(model.spec()).stations.items() if it.servers is not None]
        lowest_limits = (min(_capacities(it), default=0) for it in solved.values())
        highest_flow = max(max(it.arrivals for it in solved.values()), *lowest_limits)
        highest_limit = max((limit for it in solved.values() for limit in _capacities(it)), default=0)
        # A station with far more capacity than matters runs off the top.
        y = Axis.around([0, highest_flow * 1.05, min(highest_limit, 2 * highest_flow)], 5)
        x = Axis(self.min, self.max, round_step(self.max - self.min, 6))

        def line(values: list[float | None]) -> str:
            points = zip(solved, values, strict=True)
            return " ".join(f"{x.at(at)},{y.down(min(v, 9 * y.high))}" for at, v in points if v is not None)

        stops = [
            {"value": wording.exact(value), "x": x.at(value), "y": y.down(it.throughput)}
            | _words(it, model, limited)
            for value, it in solved.items()
        ]
        rows = ([str(it["value"]), str(it["summary"])] for it in stops[:: math.ceil(len(stops) / 10)])
        caveat = results.closed_form.caveat or "The closed form."
        still = {
            "param": self.param,
            "x": x,
            "y": y,
            "lines": {name: line([it.stations[name].capacity for it in solved.values()]) for name in limited},
            "arrivals": line([it.arrivals for it in solved.values()]),
            "throughput": line([it.throughput for it in solved.values()]),
            "stops": stops,
            "start": min(enumerate(solved), key=lambda stop: abs(stop[1] - own))[0],
        }
        return Drawing(still, {"stops": stops}, f"{caveat}\n\n{table([self.param, 'Result'], rows)}")

    def _solve(self, model: Model) -> dict[float, ClosedForm]:
        if self.min >= self.max:
            raise InputError("`min` must be below `max`")
        try:
            return self._solve_by(model, self.step or round_step(self.max - self.min, 30))
        except InputError:
            if self.step:
                raise
            return self._solve_by(model, 1)

    def _solve_by(self, model: Model, step: float) -> dict[float, ClosedForm]:
        count = (self.max - self.min) / step + 1e-9
        if count >= _MOST_STOPS:
            raise InputError(f"the slider would have more than {_MOST_STOPS} stops; use a larger `step`")
        values = {float(f"{self.min + n * step:.12g}") for n in range(math.floor(count) + 1)} | {self.max}
        if self.min <= (own := model.params.get(self.param, self.min)) <= self.max:
            values.add(own)
        return {value: closed_form(model.with_params({self.param: value}).spec()) for value in sorted(values)}


def _capacities(solved: ClosedForm) -> list[float]:
    return [it.capacity for it in solved.stations.values() if it.capacity is not None]


def _words(solved: ClosedForm, model: Model, limited: list[str]) -> Json:
    names = wording.listed(model.labels[name] for name in solved.constraint)
    if not solved.constraint:
        constraint = "No station limits the flow."
    elif len(solved.constraint) > 1:
        constraint = f"The constraint is a tie: {names}."
    else:
        constraint = f"The constraint is {names}."
    rates = f"{wording.rate(solved.throughput, 1)} {wording.per(solved.per)}"
    stations = [
        {
            "visits": "∞" if (it := solved.stations[name]).visits is None else wording.decimal(it.visits, 2),
            "capacity": "∞" if it.capacity is None else wording.rate(it.capacity, 1),
            "load": "∞" if it.load is None else wording.percent(it.load, 0),
            "constraint": name in solved.constraint,
        }
        for name in limited
    ]
    summary = f"{constraint} Throughput is {rates}, of {wording.rate(solved.arrivals, 1)} arriving."
    return {"summary": summary, "stations": stations}
