"""Noticing times that an import has not used, and that may have changed its figures."""

import re

from simreel.log.importing.columns import TIME_ROLES, sample_of
from simreel.log.importing.findings import Findings
from simreel.log.importing.headings import is_a_plan, is_bookkeeping, ranks, subject
from simreel.log.importing.rows import Rows
from simreel.portable.errors import Problem
from simreel.portable.wording import listed
from simreel.tables.times import form_of

_SAYS_A_TIME = re.compile(
    r"\b(time|timestamp|duration|wait|waiting|start|started|end|ended|arrival|finish)\b"
)
_ADDS_NOTHING = re.compile(
    r"birth|\bdob\b|\b(loaded|extract\w*"
    r"|total|cycle|lead|throughput|system|time unit|inter ?arrival)\b"
)


def note_unused(rows: Rows, findings: Findings) -> None:
    """Say which columns are unused, and warn if any of those holds times."""
    table, used = rows.table, rows.columns
    unused = {
        index: heading for index, heading in enumerate(table.header) if heading and index not in used.values()
    }
    headings = [*unused.values(), *rows.left_out]
    if not headings or rows.layout == "simreel":
        return
    findings.guesses["unused"] = listed([f"`{heading}`" for heading in headings][:20])
    if rows.layout or "horizon" in used:
        return
    knows_services = used.keys() >= {"start", "end"} or "duration" in used or "lifecycle" in used
    counts_in_numbers = any(
        form_of(sample_of(rows.cells(role))) == "number" for role in used.keys() & TIME_ROLES
    )
    times = []
    for index, heading in unused.items():
        form, roles = form_of(sample_of(table.columns[index])), ranks(heading)
        is_named_so = _SAYS_A_TIME.search(subject(heading)) and (
            counts_in_numbers or roles.keys() & {"duration", "wait"}
        )
        is_time = form in ("date", "time of day") or (form and is_named_so)
        is_known = ("duration" in roles and knows_services) or ("wait" in roles and "queued" in used)
        is_copy = any(table.columns[index].equals(table.columns[other]) for other in used.values())
        adds_nothing = is_a_plan(heading) or is_bookkeeping(heading) or _ADDS_NOTHING.search(subject(heading))
        if is_time and not (is_known or is_copy or adds_nothing):
            times.append(heading)
    if times:
        names = listed([f"`{heading}`" for heading in times][:8])
        hint = (
            "if they matter, give one a role with --queued, --start, --end, --day, --duration or --case-end"
        )
        findings.warnings.append(
            Problem("unused_times", f"the times in {names} are not used", value=times[0], hint=hint)
        )
