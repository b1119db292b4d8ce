"""From a journal to a recorder's records, with hindsight. docs/scripts.md gives the rules."""

from collections.abc import Collection
from typing import NamedTuple

from simreel.portable.errors import Problem
from simreel.portable.garbage_collector import collector_paused
from simreel.portable.trace.journal import Journal
from simreel.portable.trace.reading.arrivals import find_bookings, items_by_kind, repeat_visit_warnings
from simreel.portable.trace.reading.balking import find_balks
from simreel.portable.trace.reading.choices import drop_alternatives
from simreel.portable.trace.reading.container_lines import find_container_buffers
from simreel.portable.trace.reading.downtime import check_downtime_names, downtime_suggestions
from simreel.portable.trace.reading.early_requests import delay_early_requests
from simreel.portable.trace.reading.forks import join_forks
from simreel.portable.trace.reading.handoffs import find_handoffs
from simreel.portable.trace.reading.moves import Findings
from simreel.portable.trace.reading.roles import find_roles
from simreel.portable.trace.reading.rounds import split_into_visits
from simreel.portable.trace.reading.store_moves import StoreReader
from simreel.portable.trace.reading.supplies import delay_endless_supplies
from simreel.portable.trace.reading.turnarounds import mark_turnarounds
from simreel.portable.trace.recorder import Recorder


class Recording(NamedTuple):
    """What was recorded of a run, and warnings about what was not."""

    recorder: Recorder
    warnings: list[Problem]
    differs_from_first_tracer: bool = False


@collector_paused()
def read_journal(journal: Journal, downtime: Collection[str]) -> Recording:
    """Return what a journal means. Raises InputError if a name in `downtime` is that of no process."""
    if journal.own_records:
        check_downtime_names(downtime, [])
        return Recording(journal.own_records(), [], differs_from_first_tracer=True)
    join_forks(journal)
    roles = find_roles(journal)
    if container_buffers := find_container_buffers(journal, roles):
        roles = find_roles(journal, container_buffers)
    drop_alternatives(journal, roles)
    if delay_early_requests(journal, roles):
        roles = find_roles(journal)
    freeing_kinds = mark_turnarounds(journal, roles)
    check_downtime_names(downtime, journal.actors, freeing_kinds)
    delay_endless_supplies(journal, roles)
    split_into_visits(journal, roles)
    # Balks are known by the indexes of their entries, so they are found once those are settled.
    balks = find_balks(journal, roles)
    items = items_by_kind(journal)
    findings = Findings(roles, find_handoffs(journal), balks, find_bookings(journal, items), freeing_kinds)
    reader = StoreReader(journal, findings)
    horizon = journal.now() or 1
    recorder = reader.read()
    recorder.horizon = horizon
    users = reader.users_by_kind()
    suggestions = list(downtime_suggestions(journal, users))
    suspects = {suggestion.value for suggestion in suggestions}
    warnings = [
        *journal.warnings,
        *reader.warnings(),
        *suggestions,
        *(warning for warning in repeat_visit_warnings(items, users) if warning.value not in suspects),
    ]
    return Recording(recorder, warnings, journal.differs_from_first_tracer)
