"""Random models. Most have whole-number times, so that many events share an instant."""

from hypothesis import strategies as st

from tests.helpers import model_from, toml

seeds = st.sampled_from([0, 999_999_999]) | st.integers(0, 999_999_999)


def times(least):
    fixed = st.sampled_from([t for t in (1, 2, 0, 3, 0.5, 1 / 128) if t >= least]).map(lambda t: {"fixed": t})
    return st.one_of(fixed, fixed, st.sampled_from([0.7, 1.5, 4]).map(lambda mean: {"exponential": mean}))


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
def model_data(draw, times=times):
    stations = [f"s{n}" for n in range(draw(st.integers(1, 4)))]
    exits = [f"out{n}" for n in range(draw(st.integers(1, 2)))]
    return {
        "horizon": draw(st.sampled_from([40, 25.5, 60, 1])),
        "source": [
            {"name": name, "every": draw(times(0.5)), "next": draw(routes(name, stations + exits, stations))}
            for name in (f"in{n}" for n in range(draw(st.integers(1, 3))))
        ],
        "station": [
            {
                "name": name,
                "servers": draw(st.sampled_from([1, 2, "unlimited", 3])),
                "service": draw(times(0)),
                "next": draw(routes(name, stations + exits, stations[index + 1 :] + exits)),
            }
            for index, name in enumerate(stations)
        ],
        "exit": [{"name": name} for name in exits],
    }


def models(data=None):
    return (model_data() if data is None else data).map(lambda it: model_from(toml(it)))
