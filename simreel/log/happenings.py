"""A log in the words of process mining: what each event ends, and then what it begins."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from simreel.log.catalog import Meaning
from simreel.log.fold import STANDING_EFFECTS, State, transitions
from simreel.log.reading import Log
from simreel.portable.spec import Json

_BEGINNINGS = {
    "queue": "schedule",
    "requeue": "schedule",
    "serve": "start",
    "exit": "depart",
    "gather": "gather",
    "fork": "fork",
    "merge": "merge",
    "finish": "finish",
    "pause": "pause",
}


class Happening(NamedTuple):
    """One thing that happens to an item or a copy."""

    item: int
    copy: int | None
    t: float
    what: str
    place: str
    is_lost: bool = False
    server: int | None = None
    """For a service, its server's number if the station numbers them."""
    batch: int | None = None
    """For a service in a batch, the batch's number in the run."""
    resources: tuple[str, ...] = ()
    """As work starts or resumes, the resources that it holds."""
    staff: int | None = None
    """Who does the work of an imported log, numbered from 1."""
    balked_at: str | None = None
    """The station that had no room, if that is why the item has come here."""


def happenings(log: Log) -> Iterator[Happening]:
    """Yield all that happens to a log's items, in order."""
    services = _Services(log)
    has_processes = log.header["schema"] > 1
    for event, meaning, ended in transitions(log):
        if meaning.effect in STANDING_EFFECTS:
            services.note(event, meaning)
            continue
        for what, place in _steps(meaning, ended, has_processes):
            happening = Happening(event["id"], event.get("copy"), event["t"], what, place, meaning.is_lost)
            if meaning.why == "full" and what in ("schedule", "depart"):
                happening = happening._replace(balked_at=meaning.at)
            if has_processes:
                happening = services.described(happening)
            elif what == "start" and "unit" in event:
                happening = happening._replace(staff=event["unit"])
            yield happening


def _steps(meaning: Meaning, ended: State | None, has_processes: bool) -> Iterator[tuple[str, str]]:
    """`displace` and `return` stop and resume work that loses its server; `pause` and `resume` keep it."""
    effect, place = meaning.effect, meaning.place
    state, left = ended or ("", "")
    crashing, abandoned = ("abort", ()) if has_processes else ("complete", ("preempt",))
    if effect == "preempt":
        yield "displace paused" if state == "pause" else "displace", place
    elif effect == "resume":
        yield "resume" if state == "pause" else "return", place
    elif state == "source":
        yield "arrive", left
    elif state in ("serve", "resume", "hold", "pause") and effect not in ("hold", "pause"):
        yield crashing if effect == "requeue" else "complete", left
    elif state in ("queue", "requeue", *abandoned) and (effect, place) != ("serve", left):
        yield "withdraw", left
    if effect in _BEGINNINGS:
        yield _BEGINNINGS[effect], place


class _Services:
    """The server, the batch and the resources of each service in a log of schema 2."""

    def __init__(self, log: Log) -> None:
        self._catalog = log.catalog
        self._kept = {index for station in log.catalog.stations.values() for index in station.seizes}
        self._held: dict[int | str, Counter[str]] = defaultdict(Counter)
        """The units that each item holds, and that the batches of each station do."""
        self._servers: dict[str, int] = {}
        self._new_batches: dict[str, int | None] = {}
        self._batch_count = 0
        self._open: dict[tuple[int, int | None], tuple[int | None, int | None]] = {}

    def note(self, event: Json, meaning: Meaning) -> None:
        if meaning.effect not in ("seize", "free"):
            return
        if meaning.place in self._catalog.resources:
            units = event.get("units", 1)
            held = self._held[event["id"] or event["at"]]
            held[meaning.place] += units if meaning.effect == "seize" else -units
        elif meaning.effect == "seize":
            self._servers[meaning.place] = event["unit"]
            self._new_batches[meaning.place] = None

    def described(self, happening: Happening) -> Happening:
        """Return a happening with what is known of its service."""
        key, what, place = (happening.item, happening.copy), happening.what, happening.place
        server, batch = self._open.get(key, (None, None))
        if what in ("start", "return"):
            server = self._servers.get(place)
            if batch is None and self._catalog.stations[place].batch_size:
                batch = self._new_batch(place)
            self._open[key] = server, batch
        elif what == "complete":
            del self._open[key]
        resources = self._resources(happening.item, place) if what in ("start", "return", "resume") else ()
        return happening._replace(server=server, batch=batch, resources=resources)

    def _new_batch(self, station: str) -> int | None:
        if self._new_batches.get(station) is None:
            self._batch_count += 1
            self._new_batches[station] = self._batch_count
        return self._new_batches[station]

    def _resources(self, item: int, name: str) -> tuple[str, ...]:
        """What a sibling copy needs at another station is left out."""
        station, indices = self._catalog.stations[name], self._catalog.indices
        held = self._held[item] + self._held[name] if station.batch_size else +self._held[item]
        return tuple(each for each in held if indices[each] in station.needs or indices[each] in self._kept)
