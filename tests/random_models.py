"""Random models. Most have whole-number times, so that many events share an instant."""

from typing import get_args

from hypothesis import strategies as st

from simreel.engines import ENGINES
from simreel.model.program import program_of
from simreel.portable.program import DistributionKind
from tests.helpers import model_from, toml

seeds = st.sampled_from([0, 999_999_999]) | st.integers(0, 999_999_999)

OPTIONAL_KEYS = (
    "by_source",
    "priority",
    "rates",
    "queue_limit",
    "patience",
    "max_visits",
    "shifts",
    "streams",
)
DISTRIBUTIONS = get_args(DistributionKind)
CONTINUOUS = [
    {"exponential": 0.7},
    {"exponential": 4},
    {"uniform": [0.5, 3]},
    {"triangular": [0, 1, 4]},
    {"normal": [1.5, 2]},
    {"lognormal": [2, 1.5]},
    {"gamma": [2, 1]},
    {"gamma": [1.5, 1.6]},
    {"weibull": [1.5, 2]},
]


def refused_by(engine):
    """Return the keys and the distributions that a model must leave out to run on an engine."""
    supported = ENGINES[engine].supports
    if supported is None:
        return set()
    return {*OPTIONAL_KEYS, *DISTRIBUTIONS} - supported


def times(least, refused):
    fixed = st.sampled_from([{"fixed": t} for t in (1, 2, 0, 3, 0.5, 1 / 128) if t >= least])
    other = [{"empirical": [0, 1, 2]}, {"uniform": [2, 2]}, {"gamma": [1, 0]}, *CONTINUOUS]
    allowed = [distribution for distribution in other if set(distribution).isdisjoint(refused)]
    return st.one_of(fixed, fixed, st.sampled_from(allowed))


def continuous_times(least, refused):
    return st.sampled_from(CONTINUOUS)


@st.composite
def routes(draw, origin, anywhere, onward):
    """Draw some routes to any place, and a last one towards an exit."""
    shares = draw(st.lists(st.sampled_from([0.25, 0.3, 0, 0.1]), max_size=2))
    chosen = [{"to": draw(st.sampled_from(anywhere)), "p": p} for p in shares]
    chosen.append({"to": draw(st.sampled_from(onward))})
    for index, route in enumerate(chosen):
        if draw(st.booleans()):
            route["event"] = f"{origin}-way{index}"
    return chosen


@st.composite
def model_data(draw, refused=OPTIONAL_KEYS, times=times):
    """Draw a model as a dict. `refused` names what to leave out, which by default is every optional key."""
    sources = [f"in{n}" for n in range(draw(st.integers(1, 3)))]
    stations = [f"s{n}" for n in range(draw(st.integers(1, 4)))]
    exits = [f"out{n}" for n in range(draw(st.integers(1, 2)))]

    def wants(feature):
        return feature not in refused and draw(st.integers(0, 2)) == 2

    def pick(*choices):
        return draw(st.sampled_from(choices))

    def source(name):
        table = {"name": name, "next": draw(routes(name, stations + exits, stations[:2]))}
        if wants("rates"):
            table["rates"] = {"step": pick(5, 0.5), "arrivals": pick([1], [0, 2, 0, 0.5])}
        else:
            table["every"] = draw(times(0.5, refused))
        return table | ({"priority": pick(1, -1, 2)} if wants("priority") else {})

    def station(name, onward):
        def work(prefix):
            return {
                "service": draw(times(0, refused)),
                "next": draw(routes(prefix, stations + exits, onward)),
            }

        table = {"name": name, "servers": pick(1, 2, "unlimited", 3), **work(name)}
        if wants("by_source"):
            table["by_source"] = {pick(*sources): work(f"{name}-own")}
        if wants("max_visits"):
            table |= {"max_visits": pick(1, 2), "on_max_visits": pick(*onward)}
        if table["servers"] == "unlimited":
            return table
        if wants("shifts"):
            table["servers"] = {"shifts": [[0, pick(2, 0)], [3, pick(0, 1)], [5, 1]]} | pick({"cycle": 8}, {})
        if wants("queue_limit") or wants("queue_limit"):
            table |= {"queue_limit": pick(0, 1, 3), "when_full": pick(*onward)}
        if wants("patience"):
            table |= {"patience": draw(times(0, refused)), "on_timeout": pick(*onward)}
        return table

    data = {
        "horizon": pick(40, 25.5, 60, 1),
        "source": [source(name) for name in sources],
        "station": [station(name, stations[index + 1 :] + exits) for index, name in enumerate(stations)],
        "exit": [{"name": name} for name in exits],
    }
    # Stations that only other stations' servers feed may block instead of making items balk.
    unable_to_wait = {route["to"] for table in data["source"] for route in table["next"]}
    for table in data["station"]:
        unable_to_wait.add(table.get("on_timeout"))
        if table["name"] in unable_to_wait:
            unable_to_wait |= {table.get("when_full"), table.get("on_max_visits")}
        elif pick(True, True, False):
            table.pop("when_full", None)
    return data | ({"streams": "keyed"} if wants("streams") else {})


def models(refused=OPTIONAL_KEYS, times=times, **keys):
    return model_data(refused, times).map(lambda data: model_from(toml(data | keys)))


@st.composite
def acted_upon(draw, models):
    """Draw a model, and actions on it. Most are at whole times, among other events."""
    model = draw(models)
    program = program_of(model.spec())
    exits = [place["name"] for place in model.form["exit"]]

    def one_of(values):
        return st.sampled_from(list(values))

    route_lists = [source.routes for source in program.sources]
    route_lists += [work.routes for step in program.steps for work in step.work]
    route_ends = dict.fromkeys(
        (program.places[routes.origin], program.places[route.to.place])
        for routes in route_lists
        for route in routes.options
    )
    kinds = [
        st.tuples(st.just("publish"), one_of(source.name for source in program.sources), st.integers(1, 6)),
        one_of(("bind", *ends) for ends in route_ends),
        one_of(("unbind", *ends, place) for ends in route_ends for place in exits),
    ]
    if limited := [resource.name for resource in program.resources if resource.units is not None]:
        kinds += [st.tuples(one_of(["crash", "restore"]), one_of(limited))] * 3
        kinds.append(st.tuples(st.just("set_servers"), one_of(limited), st.integers(0, 3)))
    instants = one_of(t for t in (*range(0, 24, 2), 3, 5, 7.25, 11.000001) if t < program.horizon)
    drawn = draw(st.lists(st.tuples(instants, st.one_of(kinds)), min_size=2, max_size=10))
    actions = [{"at": at, "action": name, "args": args} for at, (name, *args) in drawn]
    return model, sorted(actions, key=lambda action: action["at"])
