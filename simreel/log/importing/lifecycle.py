"""Finding visits in a process-mining log whose rows are transitions, such as `start` and `complete`."""

from collections.abc import Iterable, Iterator

from simreel.log.importing.visits import Case, Mark, Phase, visits_from
from simreel.portable.errors import suggestion
from simreel.tables.reading import Table

_TRANSITIONS = {
    Phase.QUEUE: ("schedule", "scheduled", "enqueue", "queued", "enabled", "ready"),
    Phase.START: ("start", "started", "begin", "resume"),
    Phase.END: ("complete", "completed", "end", "ended", "finish", "finished", "suspend", ""),
    Phase.ABORT: (
        "withdraw",
        "ateabort",
        "piabort",
        "abort",
        "aborted",
        "cancel",
        "cancelled",
        "autoskip",
        "manualskip",
    ),
}
_PHASES = {transition: phase for phase, transitions in _TRANSITIONS.items() for transition in transitions}
_IGNORED = ("assign", "reassign", "unknown")


def find_visits(cases: Iterable[Case], table: Table) -> None:
    """Set each case's visits from its rows. A row with no transition is an activity that took no time.

    Raises InputError for an unknown transition.
    """
    for case in cases:
        case.visits = visits_from(_marks(case, table))


def _marks(case: Case, table: Table) -> Iterator[Mark]:
    for row in case.rows:
        if row.transition in _PHASES:
            yield Mark(row.activity, row.t, _PHASES[row.transition])
        elif row.transition not in _IGNORED:
            message = f"`{row.transition}` is no transition (--lifecycle none ignores them)"
            hint = suggestion(row.transition, ["schedule", "start", "complete", "withdraw"])
            raise table.error(row.number, message, kind="unknown_name", value=row.transition, hint=hint)
