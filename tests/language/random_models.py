"""Random models in the process language, and actions on them. A number always gives the same case.

Each model takes a random share of the features, so that some are crowded and others meet two features often.
Most times are whole numbers, so that many events share an instant.
"""

from dataclasses import dataclass
from functools import cached_property
from random import Random

from simreel.model.program import program_of
from simreel.portable.errors import InputError
from tests.helpers import model_from, toml
from tests.language.oracle_routes import ends_of, reachable, routes_of

FEATURES = (
    *("needs", "seize", "preempt", "failures", "repairers", "shifts", "order", "wait_until"),
    *("assignments", "batch", "fork", "when", "state", "shortest", "timetable", "ending", "group"),
    *("classes", "priority", "by_source", "queue_limit", "patience", "max_visits", "rates", "loops"),
    *("chance", "actions", "params", "tenths", "faults"),
)
PARAMS = {"staff": 2, "work": 2, "share": 0.25}
CLASSES = ("red", "blue")
CONTINUOUS = (
    {"exponential": 2},
    {"uniform": [0.5, 3]},
    {"triangular": [0, 1, 4]},
    {"normal": [1.5, 2]},
    {"lognormal": [2, 1.5]},
    {"gamma": [1.5, 1.6]},
    {"weibull": [1.5, 2]},
)


@dataclass
class Case:
    """A model as a dict, with the seed and the actions of one run."""

    data: dict
    seed: int
    actions: list

    @cached_property
    def spec(self):
        return model_from(toml(self.data)).spec(self.seed, self.actions)

    def __str__(self):
        return f"{toml(self.data)}seed {self.seed}, actions {self.actions}"


def random_case(number):
    """A few drafts are refused, such as one whose station needs more than there is, and are drawn again."""
    random = Random(number)
    for _ in range(20):
        maker = _Maker(random)
        data = maker.model()
        case = Case(data, random.randrange(10**9), maker.actions(data))
        try:
            program_of(case.spec)
        except InputError as error:
            refusal = error
        else:
            return case
    raise refusal


class _Maker:
    def __init__(self, random):
        self.random = random
        density = self.pick(0.25, 0.4, 0.6, 0.9)
        self.features = {feature for feature in FEATURES if self.chance(density)}
        self.sources = self.names("in", 1, 3)
        self.stations = self.names("s", 3, 6) if "fork" in self.features else self.names("s", 1, 4)
        self.resources = self.names("r", 1, 3)
        self.exits = self.names("out", 1, 2)
        self.classes = CLASSES if "classes" in self.features else ()
        self.sizes = {name: self.pick(1, 1, 2, 3, "unlimited") for name in self.stations}
        self.sizes |= {name: self.pick(*(1, 2, 2, 3, 4) * 3, 0, "unlimited") for name in self.resources}
        self.limited = [name for name, size in self.sizes.items() if size != "unlimited"]

    def chance(self, p):
        return self.random.random() < p

    def pick(self, *choices):
        return self.random.choice(choices)

    def some(self, choices, least, most):
        return self.random.sample(choices, min(len(choices), self.random.randint(least, most)))

    def wants(self, feature, p=0.4):
        return feature in self.features and self.chance(p)

    def names(self, prefix, least, most):
        return [f"{prefix}{n}" for n in range(self.random.randint(least, most))]

    def model(self):
        data = {
            "horizon": self.pick(30, 40, 25.5, 60),
            "params": PARAMS,
            "variables": {"stock": self.pick(0, 3), "flag": 1},
            "resource": [self.pool(name, "units") for name in self.resources],
            "source": [self.source(name) for name in self.sources],
            "station": [self.station(index) for index in range(len(self.stations))],
            "exit": [{"name": name} for name in self.exits],
        }
        if len(self.exits) > 1 and self.chance(0.5):
            data["exit"][1]["lost"] = True
        self.add_joins_and_releases(data)
        self.let_some_block(data)
        return data | ({"stop": "empty"} if self.wants("ending", 0.7) else {})

    def time(self, *whole):
        if self.wants("chance", 0.3):
            return self.pick(*CONTINUOUS)
        if self.wants("tenths", 0.2):
            return {"fixed": self.pick(0.7, 1.1, 2.3)}
        if self.chance(0.15):
            return {"empirical": list(whole)}
        return {"fixed": "work" if self.wants("params", 0.2) else self.pick(*whole)}

    def service(self, is_batch=False):
        if is_batch and self.chance(0.3):
            return {"fixed": self.pick("batch.size", "1 + abs(batch.weight)")}
        if self.wants("faults", 0.03):
            return self.pick({"fixed": "2 + stock"}, {"uniform": ["flag", "item.weight"]})
        if self.wants("state", 0.3):
            count = f"min(4, abs({self.reading()}))"
            return self.pick({"fixed": count}, {"fixed": f"1 + {count}"}, {"uniform": [0, f"1 + {count}"]})
        return self.time(0, 1, 1, 2, 2, 3, 5, 0.5)

    def reading(self, has_item=True):
        pool = self.pick(*self.stations, *self.resources)
        readings = ["stock", "flag", f"queue('{self.pick(*self.stations)}')", f"busy('{pool}')"]
        if pool in self.limited:
            readings += [f"free('{pool}')", f"up('{pool}')"]
        if has_item:
            readings += ["item.weight", "item.weight", f"item.{self.pick(*self.sources, *self.classes)}"]
            readings += ["item.beaten"] * ("fork" in self.features)
        if self.wants("faults", 0.03):
            return self.pick("2 / stock", "floor(3 % (stock - 1))", "ceil(stock / 2) // flag")
        return self.pick(*readings)

    def condition(self):
        if self.chance(0.2):
            return f"({self.condition()}) {self.pick('and', 'or', 'or not')} ({self.condition()})"
        if self.chance(0.3):
            return self.pick(
                *("now >= 7", "now % 6 < 2", "now % 5 >= 3", "item.age >= 3", "item.age < 4", "now // 4 % 2"),
                *(
                    "now % 4 == 0",
                    "now > 5",
                    "floor(now / 3) % 2",
                    "ceil(item.age) % 3 == 2",
                    "min(now, 9) > 8 - flag",
                    "2 * item.age >= 3 + item.weight",
                    "abs(now - 12) <= 3",
                ),
            )
        return f"{self.reading()} {self.pick('> 0', '> 0', '< 2', '<= 1', '== 0', '!= 1', '>= 1')}"

    def assignments(self):
        choices = {
            "stock": self.pick("stock + 1", "stock - 1", "max(0, stock - item.weight)", "(stock + 1) % 4"),
            "flag": self.pick("not flag", 0, 1, "item.weight > 1"),
            "weight": self.pick("item.weight + 1", 2, "stock % 3", {"empirical": [-1, 0, 1, 2]}),
        }
        return {key: choices[key] for key in self.some(list(choices), 1, 2)}

    def claims(self, resources=None):
        resources = resources or self.resources

        def claim():
            names = self.some(resources, 2, 3) if self.chance(0.3) else [self.pick(*resources)]
            units = (
                {"units": 2} if all(self.sizes[n] not in (0, 1) for n in names) and self.chance(0.3) else {}
            )
            if len(names) > 1:
                return {"any": names} | units
            return {"resource": names[0]} | units if units else names[0]

        return [claim() for _ in range(self.pick(1, 1, 1, 2))]

    def pool(self, name, key):
        """Return the keys that a resource and a station's servers have in common."""
        table = {"name": name, key: self.sizes[name]}
        if name not in self.limited:
            return table
        if self.wants("params", 0.2):
            table[key] = "staff"
        if self.wants("shifts"):
            shifts = [[0, self.pick(2, 0, 1)], [3, self.pick(0, 1, 3)], [5, self.pick(1, 2)]]
            table[key] = {"shifts": shifts} | self.pick({"cycle": 8}, {"cycle": 8}, {})
        if self.wants("preempt", 0.6):
            table["preempt"] = self.pick("resume", "restart")
        if isinstance(table[key], dict) and self.chance(0.6):
            table["off_shift"] = "pause"
        if self.wants("failures"):
            table["failures"] = {"up": self.time(3, 4, 7, 10), "down": self.time(0, 1, 2, 3)}
            if self.wants("repairers", 0.7):
                table["failures"]["needs"] = self.claims()
        return table

    def routes(self, onward, is_source=False):
        """Return some routes, of which the last leads towards an exit."""
        anywhere = self.stations + self.exits if "loops" in self.features else onward
        near = onward[:3]

        def route(places):
            stations = [place for place in places if place in self.stations]
            if len(places) > 1 and self.wants("fork", 0.4):
                # A fork that leads back makes ever more copies, so that is kept rare.
                branches = places if self.chance(0.15) else onward[:4]
                if len(branches) > 1:
                    return {"fork": self.some(branches, 2, 3)}
            if len(stations) > 1 and self.wants("shortest", 0.3):
                return {"shortest": self.some(stations, 2, 3)}
            return {"to": self.pick(*places)}

        chosen = [route(anywhere) | {"when": self.condition()} for _ in range(2) if self.wants("when", 0.25)]
        for _ in range(self.pick(0, 0, 0, 1, 2)):
            p = f"0.3 if {self.condition()} else 0" if self.wants("state") else 0.3
            chosen.append(route(anywhere) | {"p": "share" if self.wants("params") else p})
        return [*chosen, route(self.stations[:2] if is_source else near)]

    def source(self, name):
        table = {"name": name, "next": self.routes(self.stations + self.exits, is_source=True)}
        if self.wants("timetable"):
            times = sorted(self.random.choices(range(20), k=self.pick(1, 4, 9)))
            table |= self.pick({"at": times}, {"initial": self.pick(1, 3, 5)})
        else:
            if self.wants("rates"):
                table["rates"] = {"step": 5, "arrivals": [0, 4, 1]} | self.pick(
                    {}, {"scale": 0.5}, {"spread": 0}, {"spread": 0.4}, {"spread": 1.5}
                )
            elif self.wants("state", 0.2):
                table["every"] = {"fixed": f"2 + min(2, abs({self.reading(has_item=False)}))"}
            else:
                table["every"] = self.time(1, 2, 3, 4, 6)
            if "every" in table and self.wants("timetable"):
                table["first"] = self.pick(0, 0, 5)
            if self.wants("ending", 0.9):
                table |= self.pick({"until": 12}, {"limit": 5}, {"until": 9, "limit": 3})
        if "initial" not in table and self.wants("group"):
            table["group"] = self.pick(2, 3, {"uniform": [0, 3]})
        if self.wants("priority", 0.7) or self.wants("preempt", 0.7):
            table["priority"] = self.pick(-1, 1, 2)
        if self.classes and (name == "in0" or self.chance(0.5)):
            table["classes"] = {"red": 0.4, "blue": 0.6}
        if name == "in0" or self.wants("assignments"):
            table["set"] = {"weight": self.pick(1, 2, "now % 3", {"empirical": [0, 1, 2]})}
        return table

    def station(self, index):
        onward = self.stations[index + 1 :] + self.exits
        table = self.pool(self.stations[index], "servers")
        if is_batch := self.wants("batch"):
            table["batch"] = {"size": self.pick(2, 2, 3, 1)} | self.pick({}, {"max_wait": self.pick(0, 1, 3)})
        table |= {"service": self.service(is_batch), "next": self.routes(onward)}

        def own_work():
            work = {"service": self.service(), "next": self.routes(onward), "priority": self.pick(-2, 0, 3)}
            return {key: work[key] for key in self.some(list(work), 1, 2)}

        optional = {
            "needs": self.wants("needs", 0.7) and self.claims(),
            "seize": self.wants("seize", 0.35) and self.claims(),
            "priority": self.wants("priority", 0.25) and self.pick(-1, 1),
            "order": self.wants("order") and self.pick("-now", "item.weight", "-item.age", self.reading()),
            "wait_until": self.wants("wait_until") and self.condition(),
            "on_start": self.wants("assignments") and self.assignments(),
            "on_end": self.wants("assignments") and self.assignments(),
            "by_source": self.wants("by_source") and {self.pick(*self.sources): own_work()},
            "by_class": self.wants("classes") and {self.pick(*CLASSES): own_work()},
        }
        table |= {key: value for key, value in optional.items() if value}
        if self.wants("max_visits"):
            table |= {"max_visits": self.pick(1, 2), "on_max_visits": self.pick(*onward)}
        if table["name"] not in self.limited and table.keys().isdisjoint(
            {"needs", "seize", "wait_until", "batch"}
        ):
            table.pop("order", None)
            return table
        if self.wants("queue_limit", 0.6):
            least = table["batch"]["size"] - 1 if is_batch and "max_wait" not in table["batch"] else 0
            table |= {"queue_limit": least + self.pick(0, 0, 1, 3), "when_full": self.pick(*onward)}
        if self.wants("patience"):
            table |= {"patience": self.time(0, 1, 2, 4), "on_timeout": self.pick(*onward)}
        return table

    def add_joins_and_releases(self, data):
        """Each makes sense only where several copies, or an item that keeps a unit, can come."""
        places = data["source"] + data["station"]
        forks = [way["fork"] for table in places for way in routes_of(table) if "fork" in way]
        stations = {table["name"]: table for table in data["station"]}
        reach = {name: reachable(stations, name) for name in self.stations + self.exits}
        for table in data["station"]:
            name = table["name"]
            if any(sum(name in reach[end] for end in fork) > 1 for fork in forks) and self.chance(0.55):
                table["join"] = self.pick("all", "all", "first")
            before = [other for other in data["station"] if name in reach[other["name"]]]
            seized = toml({"seized": [other.get("seize", []) for other in before]})
            if (kept := [each for each in self.resources if each in seized]) and self.chance(0.5):
                table["release"] = self.claims(kept)

    def let_some_block(self, data):
        """A station that only other stations' servers feed may block instead of making items balk."""
        cannot_wait = {end for table in data["source"] for way in routes_of(table) for end in ends_of(way)}
        for table in data["station"]:
            cannot_wait.update(end for way in routes_of(table) for end in way.get("fork", []))
            cannot_wait |= {table.get("on_timeout"), table["name"] if "join" in table else None}
        for table in data["station"]:
            if table["name"] in cannot_wait:
                cannot_wait |= {table.get("when_full"), table.get("on_max_visits")}
            elif self.chance(0.8):
                table.pop("when_full", None)

    def actions(self, data):
        if "actions" not in self.features:
            return []
        pools = self.limited
        places = data["source"] + data["station"]
        ways = [(table["name"], end) for table in places for way in routes_of(table) for end in ends_of(way)]
        used = [name for name in PARAMS if f'"{name}"' in toml(data | {"params": {}})]
        actions = []
        for _ in range(self.random.randint(1, 6)):
            at = self.pick(*range(22), 7.25, 11.000001)
            later = at + self.pick(0, 1, 3)
            kind = self.pick("crash", "crash", "set_servers", "set_param", "publish", "unbind")
            if kind == "crash" and pools:
                pool = self.pick(*pools)
                actions += [(at, kind, pool), (later, "restore", pool)][: self.pick(1, 2, 2, 2)]
            elif kind == "set_servers" and pools:
                actions.append((at, kind, self.pick(*pools), self.pick(0, 1, 2, 3)))
            elif kind == "set_param" and used:
                name = self.pick(*used)
                actions.append((at, kind, name, self.pick(0, 0.4) if name == "share" else self.pick(1, 3)))
            elif kind == "unbind":
                way = self.pick(*ways)
                actions += [(at, kind, *way, self.pick(*self.exits)), (later, "bind", *way)][
                    : self.pick(1, 2)
                ]
            else:
                actions.append((at, "publish", self.pick(*self.sources), self.pick(1, 2, 4)))
        actions.sort(key=lambda action: action[0])
        return [{"at": at, "action": name, "args": args} for at, name, *args in actions]
