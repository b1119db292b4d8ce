"""What each engine supports. A model that uses anything else is refused by name, so nothing is ever ignored.

The names are those in `Program.features`. The kernel needs no list, since it runs whatever it compiles.
"""

from simreel.portable.program import Move, Program

_BASIC_DISTRIBUTIONS = frozenset(
    {"fixed", "exponential", "uniform", "triangular", "normal", "lognormal", "gamma", "empirical"}
)

TS = _BASIC_DISTRIBUTIONS | {"weibull"}
SIMSCRIPT = _BASIC_DISTRIBUTIONS | {"priority"}
CIW = _BASIC_DISTRIBUTIONS | {"weibull", "by_source", "priority", "rates", "patience", "queue_limit"}
SALABIM = _BASIC_DISTRIBUTIONS | {
    "weibull",
    "by_source",
    "priority",
    "rates",
    "patience",
    "max_visits",
    "streams",
}
_PROCESS_LANGUAGE = frozenset(
    {"resource", "needs", "seize", "release", "preempt", "off_shift", "failures", "on_crash"}
    | {"classes", "by_class", "station priority", "order", "wait_until"}
    | {"state expressions", "variables", "set", "on_start", "on_end"}
    | {"when", "shortest", "fork", "join", "batch", "lost"}
    | {"at", "initial", "first", "until", "limit", "group", "stop", "spread"}
)
SIMPY = SALABIM | {"queue_limit", "shifts", "actions"} | _PROCESS_LANGUAGE


def beyond_ciw(program: Program) -> str | None:
    """Return what Ciw cannot do in a program whose features it supports, if there is anything.

    Ciw counts a customer against the queue that it is leaving, and would block it on itself for ever.
    """

    def reaches(move: Move | None, step: int) -> bool:
        if move is None or move.step is None:
            return False
        return move.step == step or reaches(program.steps[move.step].balking, step)

    for index, step in enumerate(program.steps):
        moves = [route.to for work in step.work for route in work.routes.options]
        if step.reneging:
            moves.append(step.reneging.leave)
        if step.queue_limit is not None and any(reaches(move, index) for move in moves):
            return f"`queue_limit` on `{step.name}`, which leads back to itself"
    return None if program.steps else "a model with no station"
