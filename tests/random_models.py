"""Random models. Most have whole-number times, so that many events share an instant."""

from hypothesis import strategies as st

from simreel.engines.support import OPTIONAL
from simreel.portable.plan import Plan
from tests.helpers import model_from, toml

seeds = st.sampled_from([0, 999_999_999]) | st.integers(0, 999_999_999)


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


def times(least, refused):
    fixed = st.sampled_from([{"fixed": t} for t in (1, 2, 0, 3, 0.5, 1 / 128) if t >= least])
    other = [{"empirical": [0, 1, 2]}, {"uniform": [2, 2]}, {"gamma": [1, 0]}, *CONTINUOUS]
    return st.one_of(fixed, fixed, st.sampled_from([it for it in other if not set(it) & set(refused)]))


def continuous_times(least, refused):
    return st.sampled_from(CONTINUOUS)


@st.composite
def routes(draw, origin, anywhere, onward):
    """Some routes to any place, and a last one towards an exit."""
    shares = draw(st.lists(st.sampled_from([0.25, 0.3, 0, 0.1]), max_size=2))
    chosen = [{"to": draw(st.sampled_from(anywhere)), "p": p} for p in shares]
    chosen.append({"to": draw(st.sampled_from(onward))})
    for index, route in enumerate(chosen):
        if draw(st.booleans()):
            route["event"] = f"{origin}-way{index}"
    return chosen


@st.composite
def model_data(draw, refused=OPTIONAL, times=times):
    """By default only plain stations; `refused` names what to leave out."""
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
    # Stations that only other stations' servers feed may block instead of overflowing.
    unable_to_wait = {route["to"] for it in data["source"] for route in it["next"]}
    for it in data["station"]:
        unable_to_wait.add(it.get("on_timeout"))
        if it["name"] in unable_to_wait:
            unable_to_wait |= {it.get("when_full"), it.get("on_max_visits")}
        elif pick(True, True, False):
            it.pop("when_full", None)
    return data | ({"streams": "keyed"} if wants("streams") else {})


def models(refused=OPTIONAL, times=times, **keys):
    return model_data(refused, times).map(lambda data: model_from(toml(data | keys)))


@st.composite
def acted_upon(draw, models):
    """A model, and actions on it. Most are at whole times, among other events."""
    model = draw(models)
    plan = Plan(model.spec())

    def one_of(values):
        return st.sampled_from(list(values))

    routes = [(origin, to) for origin, ends in plan.destinations().items() for to in ends]
    deeds = [
        st.tuples(st.just("publish"), one_of(it.name for it in plan.sources), st.integers(1, 6)),
        one_of(("bind", *route) for route in routes),
        one_of(("unbind", *route, place) for route in routes for place in plan.exits),
    ]
    if limited := [name for name, it in plan.stations.items() if it.servers is not None]:
        deeds += [st.tuples(one_of(["crash", "restore"]), one_of(limited))] * 3
        deeds.append(st.tuples(st.just("set_servers"), one_of(limited), st.integers(0, 3)))
    instants = one_of(t for t in (*range(0, 24, 2), 3, 5, 7.25, 11.000001) if t < plan.horizon)
    drawn = draw(st.lists(st.tuples(instants, st.one_of(deeds)), min_size=2, max_size=10))
    actions = [{"at": at, "action": name, "args": args} for at, (name, *args) in drawn]
    return model, sorted(actions, key=lambda action: action["at"])
