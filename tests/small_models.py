"""Short ways to write the models that test the process language."""

from tests.helpers import model_from, toml


def exponential(mean):
    return {"exponential": mean}


def fixed(time):
    return {"fixed": time}


def source(to, name="door", **keys):
    return {"name": name, "next": to, **keys}


def station(name, service, to="out", **keys):
    """Return a station. It has one server, unless it has `servers`, `needs` or `seize`."""
    servers = {} if keys.keys() & {"needs", "seize"} else {"servers": 1}
    return {"name": name, **servers, "service": service, "next": to, **keys}


def delay(name, service, to="out", **keys):
    return station(name, service, to, servers="unlimited", **keys)


def resource(name, units, **keys):
    return {"name": name, "units": units, **keys}


def model_text(sources, *stations, horizon=100, **keys):
    """Return a model with the exits `out` and `gone`. A lone source or resource needs no list."""
    data = {"horizon": horizon, "exit": [{"name": "out"}, {"name": "gone"}], **keys}
    data |= {"source": sources, "station": list(stations)}
    for key in ("source", "resource"):
        if isinstance(data.get(key), dict):
            data[key] = [data[key]]
    return toml({key: value for key, value in data.items() if value != []})


def model(sources, *stations, **keys):
    return model_from(model_text(sources, *stations, **keys))
