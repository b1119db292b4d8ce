"""What a heading's words suggest that its column holds."""

import re
from collections.abc import Mapping
from functools import lru_cache

from simreel.tables.durations import UNIT_WORDS
from simreel.tables.table import words

_WHEN = "( (time stamp|date time|time|date|at|on|ts|dt))?"
_ID = "(id|no|nr|num|number|key|ref|name)"
_WORK = (
    "case|entity|trace|item|order|ticket|job|(process )?instance|issue|incident|call|visit|encounter"
    "|admission|request|claim|application|specimen|sample|accession"
)
_PERSON = "patient|customer|client"
A_PERSON = f"({_PERSON})( {_ID})?"
_STARTS = "start|started|begin|began|inicio|início|début|debut|beginn|anfang|inizio|начало|in(?= ?time)"
_ENDS = (
    "end|ended|complete|completed|completion|finish|finished|stop"
    "|fin|ende|einde?|fim|término|fine|конец|окончание|out(?= ?time)"
)
AN_ID = rf".+\s{_ID}"
_SEEN = "(seen|served)( by (doctor|nurse|physician|provider|clinician))?"
ANSWERED = f"(.* )?(answer|answered|{_SEEN}|service ({_STARTS})){_WHEN}"
CREATED = f"created{_WHEN}"
RESOLVED = f"(date |time )?(resolved|solved|resolution){_WHEN}"
CLOSED = f"(date |time )?closed?{_WHEN}"
A_PLACE = f"(work (center|centre|station)|department|dept|machine|bench|procedure)( {_ID})?"
"""Such a column is the activity if a case has several rows. Otherwise it only describes the case."""
JOINS_A_QUEUE = f"(enabled?|queued|scheduled){_WHEN}"
PATTERNS: dict[str, tuple[str, ...]] = {
    "run": ("run( (number|id|no))?|replication( number)?|trial|iteration",),
    "scenario": ("scenario",),
    "case": (
        "case concept name",
        "case (id|key)|id case",
        "entity id",
        f"(case|trace) {_ID}|case",
        f"({_WORK}) {_ID}|lab (no|nr|number)",
        f"(case|entity|trace|item|{_PERSON}|ticket|job|(process )?instance|issue|incident)( {_ID})?",
        f"({_ID} )?(fall|vorgang|caso|cas|dossier|zaak|случай|заявка)( ({_ID}|nummer))?",
        "order",
        "(?!.*(resource|event|activity|user|run|row|server|agent|staff)).+ id",
        "id|name",
        f"(visit|encounter|lot|work order|specimen|sample|accession)( {_ID})?",
        r"(?!.*(resource|event|activity|user|run|row)).+\bid\b.+",
    ),
    "activity": (
        "concept name|activity( (name|en|de))?|event( name)?",
        "(task|step|station|stage|action|activity)( (name|id))?",
        "operation|process step|aktivität|tätigkeit|actividad|activité|activiteit"
        "|attività|atividade|операция|действие",
    ),
    "lifecycle": ("life cycle( (transition|id))?|transition|event type",),
    "case_end": (f"case (end|ended|closed?|completed?|finish|finished|resolved){_WHEN}",),
    "queued": (
        JOINS_A_QUEUE,
        f"(queue|wait|waiting)( (entry|enter|entered|join|joined|in|start|started|begins?)){_WHEN}",
        f"(time )?(of )?(arrival|arrived?|enqueued?|ready|entry|entered|joined"
        f"|requested|submitted|received|created){_WHEN}",
        f"(date |time )?(opened|submit|(check|checked) in|ticket issued){_WHEN}",
    ),
    "start": (
        f"actual ({_STARTS}){_WHEN}",
        f"(time )?({_STARTS}){_WHEN}",
        ANSWERED,
        r".*\b(start|started|begins?)\b.*",
        f"(time )?called( in)?{_WHEN}",
    ),
    "end": (
        f"actual ({_ENDS}){_WHEN}",
        f"(time )?({_ENDS}){_WHEN}",
        r".*\b(end|ends|ended|complete|completed|finish|finished)\b.*",
        f"(time )?(departure|departed|exit(?= ?time)|left|closed|resolved|done){_WHEN}",
        f"(date |time )?(solved|resolved|closed|discharged?|(check|checked) out){_WHEN}",
    ),
    "duration": (
        "(activity |task |service |step )?(duration|dauer|durée|duración)"
        "|(service|processing|process|handling|handle|activity|work|talk) (time|length)",
    ),
    "wait": (
        "(wait|waiting|queue|queuing|queueing) (time|duration)|queued duration|wait( length)?"
        "|((wait|waiting) )?time in queue",
    ),
    "time": (
        "time|sim time|t",
        "(time )?time stamp|date time|event time|ts",
        "date",
        "(?!time unit|.*(service|wait|process|cycle|duration)).*(time|date).*",
    ),
    "resource": (
        "org resource|resource( (id|name))?",
        "(performer|performed by|originator|operator|worker|agent|employee|staff|server|user"
        "|handler|handled by|done by|clerk|technician|officer"
        "|assignee|ejecutor|ressource|recurso)( (id|name))?",
    ),
    "order": (
        "sorting|sort( (key|order|index))?|seq|sequence( (no|nr|number))?|order|position"
        "|(activity|event|step) (order|no|nr|number)",
    ),
    **{name: (name.replace("_", " "),) for name in ("source", "exit", "servers", "time_unit", "horizon")},
}
"""Each role has patterns for a heading's words in lower case, the likeliest first. A space is optional."""
_PLANNED = re.compile(
    r"\b(plan|planned|due|target|expected|estimated|est|baseline|forecast"
    r"|promised|deadline|scheduled|booked(?! (in|out)\b)|sla)\b"
)
_BOOKKEEPING = re.compile(
    r"\b(updated?|modified|edited|exported|extracted|refreshed|synced|sys created"
    r"|last (changed?|activity|touched|viewed)|geändert|aktualisiert|modifié|actualizado|atualizado)\b"
)
_OF_THE_CASE = ("case", "case_end")


def plain(heading: str) -> str:
    """Return a heading, or any other name, in lower case and with only its letters and digits."""
    return re.sub(r"[\W_]", "", heading.casefold())


def unit_in(heading: str) -> str | None:
    """Return the time unit that ends a heading such as `start (s)`, or None if none does."""
    ending = words(heading)
    return next(
        (unit for unit, pattern in UNIT_WORDS.items() if re.search(f" (?!day$)({pattern})$", ending)), None
    )


def is_a_plan(heading: str) -> bool:
    """Return whether a heading is that of a time which was meant, and not of one that happened."""
    return bool(_PLANNED.search(words(heading)))


def is_bookkeeping(heading: str) -> bool:
    """Return whether a heading says when a record was touched, or is one of pm4py's working columns."""
    return heading.startswith("@@") or bool(_BOOKKEEPING.search(words(heading)))


def subject(heading: str) -> str:
    """Return a heading's words, without its unit or a remark in brackets."""
    text = words(re.sub(r"[(\[].*[)\]]$", "", heading))
    return re.sub(r"( in)? \w+$", "", text) if unit_in(text) else text


def matches(pattern: str, heading: str) -> bool:
    """Return whether a heading's words are those of a pattern."""
    return bool(re.fullmatch(pattern.replace(" ", " ?"), subject(heading)))


@lru_cache(maxsize=4096)
def ranks(heading: str) -> Mapping[str, int]:
    """Return each role that a heading may have, with how far down that role's patterns it matches."""
    found: dict[str, int] = {}
    if heading.startswith("@@"):
        return found
    for role, patterns in PATTERNS.items():
        rank = next((rank for rank, pattern in enumerate(patterns) if matches(pattern, heading)), None)
        # In XES, a heading that starts with `case:` is about the whole case.
        if rank is not None and (role in _OF_THE_CASE or not heading.casefold().startswith("case:")):
            found[role] = rank + (
                len(patterns) if role in ("start", "end", "time") and is_a_plan(heading) else 0
            )
    return found


def candidates(role: str, headings: Mapping[int, str]) -> list[int]:
    """Return the columns whose headings suit a role best, in their order."""
    ranked = {index: ranks(heading)[role] for index, heading in headings.items() if role in ranks(heading)}
    return [index for index, rank in ranked.items() if rank == min(ranked.values())]


def header_score(cells: list[str], given: Mapping[str, str]) -> int:
    """Return how much a row looks like the header. A heading that the user has given counts the most."""
    given_headings = {heading.casefold() for heading in given.values()}
    named = [cell for cell in cells if cell and cell.casefold() in given_headings]
    headings = {index: cell for index, cell in enumerate(cells[:500]) if re.search(r"[^\W\d]", cell)}
    count = 2 * len(named)
    for role in PATTERNS:
        if found := candidates(role, headings):
            del headings[found[0]]
            count += 1
    return count
