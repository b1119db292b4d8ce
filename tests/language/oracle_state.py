"""What the oracle knows at one point of a log, and what expressions are worth there."""

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from itertools import product

CLOSE = 4e-6
"""Written times are rounded, so two that are this close may be the same."""
UNKNOWN = math.nan
"""A value that a log does not tell, such as a draw."""
WAITING = ("queued", "displaced", "crashed")
ON_A_SERVER = ("serving", "paused", "blocked")


class Pool:
    """A resource, or a station's servers."""

    def __init__(self, table, units):
        self.table = table
        self.units = units
        self.is_logged = "units" in table or "batch" in table or "failures" in table
        self.held = Counter()
        """The units of each holder, which is an item's id or the place of a batch or a repair."""
        self.holder_of = {}
        self.failed = {}
        """When each unit that is down failed, and how long its repair takes."""
        self.working_since = {}

    @property
    def busy(self):
        return self.held.total()

    @property
    def failed_on_shift(self):
        return [unit for unit in self.failed if unit <= self.units]

    @property
    def free(self):
        return self.units - self.busy - sum(unit not in self.holder_of for unit in self.failed_on_shift)


@dataclass(eq=False)
class Job:
    """One service, of one item or of a batch."""

    members: list
    place: str
    priority: int
    holder: int | str
    needs: Counter = field(default_factory=Counter)
    duration: float = UNKNOWN
    has_finished: bool = False


@dataclass(eq=False)
class Token:
    """An item or a copy."""

    id: int
    source: str
    kind: str | None
    born: float
    copy: int = 0
    state: str = "new"
    place: str = ""
    since: float = 0
    attributes: dict = field(default_factory=dict)
    visits: Counter = field(default_factory=Counter)
    kept: Counter = field(default_factory=Counter)
    priority: int = 0
    turn: tuple = ()
    patience: float = math.inf
    job: Job | None = None
    work_left: list = field(default_factory=list)
    """There are several times when the log does not tell whether a service resumes or restarts."""
    ways: list = field(default_factory=list)
    """The ways that it may have chosen when its service ended."""
    parent: "Token | None" = None
    copies: list = field(default_factory=list)
    branch: str = ""
    can_reach: list = field(default_factory=list)
    lost_race_at: str | None = None
    has_completed_copy: bool = False

    def lineage(self):
        return [self, *(self.parent.lineage() if self.parent else [])]


def claims(written):
    """Return the resources to choose from and the units, if they are given, for each entry of a `needs`."""
    entries = [{"resource": entry} if isinstance(entry, str) else entry for entry in written or []]
    return [(entry.get("any") or [entry["resource"]], entry.get("units")) for entry in entries]


def choices(written, times=1):
    """Return each set of units that meets a `needs` or a `seize`, with the preferred first."""
    options = [[Counter({name: (units or 1) * times}) for name in names] for names, units in claims(written)]
    return [sum(picked, Counter()) for picked in product(*options)]


class _NotKnown(Exception):
    pass


class _Names:
    """Gives Python's own `eval` the names in an expression, and those after a dot."""

    def __init__(self, look_up):
        self._look_up = look_up

    def __getattr__(self, name):
        return _known(self._look_up(name))

    __getitem__ = __getattr__


def _known(value):
    if value != value:
        raise _NotKnown
    return value


@cache
def _compiled(text):
    return compile(text, "expression", "eval")


class State:
    def __init__(self, data, actions):
        self.data = data
        self.actions = actions
        self.now = 0
        self.is_at_rest = False
        self.sources = {table["name"]: table for table in data["source"]}
        self.stations = {table["name"]: table for table in data.get("station", [])}
        self.exits = {table["name"]: table for table in data.get("exit", [])}
        self.variables = dict(data.get("variables", {}))
        self.tokens = {}
        """The items and the copies that are in the system, by id and copy."""
        self.at = {name: [] for name in self.stations}
        tables = data.get("resource", []) + data.get("station", [])
        self.pools = {table["name"]: Pool(table, self._first_units(table)) for table in tables}

    def _first_units(self, table):
        units = table.get("units", table.get("servers", "unlimited"))
        if isinstance(units, dict):
            return units["shifts"][0][1]
        return math.inf if units == "unlimited" else self.data.get("params", {}).get(units, units)

    def put(self, token, state, place=None):
        if token.place in self.at and token in self.at[token.place]:
            self.at[token.place].remove(token)
        token.state, token.since, token.place = state, self.now, place or token.place
        if state in (*WAITING, *ON_A_SERVER, "gathered"):
            self.at[token.place].append(token)

    def those(self, place, *states):
        return [token for token in self.at[place] if token.state in states]

    def jobs(self, place):
        return list(dict.fromkeys(token.job for token in self.those(place, *ON_A_SERVER)))

    def setting(self, token, place, key):
        """Return a station's `service`, `next` or `priority` for one item."""
        station = self.stations[place]
        own = station.get("by_class", {}).get(token.kind, {})
        tables = [own, station.get("by_source", {}).get(token.source, {}), station]
        return next((table[key] for table in tables if key in table), None)

    def priority_at(self, token, place):
        own = self.setting(token, place, "priority")
        return self.sources[token.source].get("priority", 0) if own is None else own

    def parameter(self, name):
        value = self.data["params"][name]
        for action in self.actions:
            if action["action"] == "set_param" and action["args"][0] == name and action["at"] <= self.now:
                value = action["args"][1] if action["at"] < self.now or self.is_at_rest else UNKNOWN
        return value

    def value(self, written, token=None, now=None, older=0, hidden=()):
        """Return what a number, an expression or a distribution comes to, which may be UNKNOWN.

        `hidden` names the pools that the log shows in another state than the run saw.
        """
        if isinstance(written, dict):
            written = written.get("fixed", UNKNOWN)
        if not isinstance(written, str):
            return written
        now = self.now if now is None else now

        def of_item(name, token=token):
            if name == "age":
                return now - token.born + older
            if name == "beaten":
                return any(each.lost_race_at for each in token.lineage())
            return name in (token.source, token.kind) or token.attributes.get(name, 0)

        def of_batch(name):
            return sum(1 if name == "size" else of_item(name, member) for member in token.job.members)

        def pool(name):
            return _known(UNKNOWN if name in hidden else self.pools[name])

        names = {
            "min": min,
            "max": max,
            "abs": abs,
            "floor": math.floor,
            "ceil": math.ceil,
            "now": now,
            "item": _Names(of_item),
            "batch": _Names(of_batch),
            "queue": lambda name: len(self.those(name, *WAITING)),
            "busy": lambda name: pool(name).busy,
            "free": lambda name: max(0, pool(name).free),
            "up": lambda name: pool(name).units > len(pool(name).failed_on_shift),
        } | self.variables
        scope = _Names(lambda name: names[name] if name in names else self.parameter(name))
        try:
            return float(eval(_compiled(written), {}, scope))
        except (_NotKnown, ZeroDivisionError):
            return UNKNOWN

    def truths(self, condition, token, now=None, hidden=()):
        """Return whether a condition holds, as a set, which has both answers if the log cannot tell.

        Without `now`, it allows for the rounding of the present time.
        """
        reads_the_clock = isinstance(condition, str) and ("now" in condition or "age" in condition)
        shifts = (0, -CLOSE, CLOSE) if reads_the_clock else (0,)
        times = [self.now + shift for shift in shifts] if now is None else [now]
        values = [self.value(condition, token, t, 2 * older, hidden) for t in times for older in shifts]
        return {False, True} if any(map(math.isnan, values)) else {value != 0 for value in values}

    def assign(self, assignments, token):
        for key, written in (assignments or {}).items():
            # An attribute that comes from a rounded time could fall on either side of a later comparison.
            value = UNKNOWN if "now" in str(written) else self.value(written, token)
            (self.variables if key in self.variables else token.attributes)[key] = value

    def due(self, holder):
        """Return the units that an item, or the batches at a station, should hold in the logged pools."""
        if isinstance(holder, str):
            return sum((job.needs for job in self.jobs(holder)), Counter())
        due = Counter()
        for token in self.tokens[holder].values():
            due += token.kept
            if token.state in ON_A_SERVER and token.job.holder == holder:
                due += token.job.needs
        return Counter({name: units for name, units in due.items() if self.pools[name].is_logged})

    def lacks(self, holder):
        """Return the units that have been taken from a holder."""
        return self.due(holder) - Counter({name: pool.held[holder] for name, pool in self.pools.items()})

    def has_failed_unit(self, holder):
        return any(pool.holder_of.get(unit) == holder for pool in self.pools.values() for unit in pool.failed)

    def may_be_held_up(self, token):
        """Return whether it may lack a unit. The log does not tell which of an item's copies does."""
        members = token.job.members if token.job else [token]
        holders = {member.id for member in members if member.kept}
        if token.state in ON_A_SERVER:
            holders.add(token.job.holder)
        # What a batch has lent to a repair of its own station is still held at the same place.
        if token.state == "paused" and token.job.holder == token.place and self.pools[token.place].failed:
            return True
        return any(self.has_failed_unit(holder) or self.lacks(holder) for holder in holders)

    def bundles(self, place, items):
        """Return what a start may need and seize. `items` is how many start for the first time."""
        station = self.stations[place]
        seized = choices(station.get("seize") if items else None)
        return [
            (needs + Counter([place]), kept) for needs in choices(station.get("needs")) for kept in seized
        ]

    def can_get(self, place, items, extra):
        """Return whether all that a start needs is free, or among some `extra` units."""
        return any(
            all(
                needs[name] + kept[name] * items <= self.pools[name].free + extra[name]
                for name in needs + kept
            )
            for needs, kept in self.bundles(place, items)
        )
