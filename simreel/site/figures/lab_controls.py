"""What a lab lets its reader do."""

from collections.abc import Iterator
from dataclasses import dataclass

from simreel.model import Model
from simreel.model.actions import Script, parse_actions
from simreel.portable.errors import InputError, suggest
from simreel.portable.plan import Plan

_FORMS = {
    "crash": "STATION",
    "set_servers": "STATION LEAST MOST",
    "set_param": "PARAMETER LEAST MOST",
    "publish": "SOURCE ITEMS",
    "unbind": "FROM TO EXIT",
}
_MOST_PUBLISHED = 1000


@dataclass(frozen=True)
class Control:
    """A switch, or with a `span` a form that takes a number."""

    action: str
    names: list[str]
    label: str
    span: tuple[float, float] | None = None
    value: float = 0


def default_controls(model: Model) -> str:
    plan = Plan(model.spec())
    limited = {name: it.servers for name, it in plan.stations.items() if it.servers is not None}
    stations = (f"crash {name}; set_servers {name} 0 {2 * servers + 2}" for name, servers in limited.items())
    return "; ".join([*(f"publish {source.name} 10" for source in plan.sources), *stations])


def read_controls(text: str, model: Model, trial: Script) -> Iterator[Control]:
    """`trial` takes the furthest that each control can go, which checks it."""
    for action, args in parse_actions(text):
        if action not in _FORMS:
            raise InputError(f"there is no control `{action}`{suggest(action, _FORMS)}")
        if len(args) != len(_FORMS[action].split()):
            raise InputError(f"write this control as `{action} {_FORMS[action]}`")
        name, labels = str(args[0]), model.labels
        if action in ("crash", "unbind"):
            trial.add(0, action, args)
            names = [*map(str, args)]
            yield Control(action, names, " → ".join(labels[it] for it in names[:2]))
            continue
        for number in args[1:]:
            trial.add(0, action, [args[0], number])
        least, most = float(args[1]), float(args[-1])
        if least > most:
            raise InputError(f"`{action} {name}` must give its least value first")
        if action == "publish":
            yield Control(action, [name], labels[name], (1, max(most, _MOST_PUBLISHED)), most)
            continue
        is_param = action == "set_param"
        own = model.params[name] if is_param else trial.plan.stations[name].servers or 0
        trial.add(0, action, [name, own])
        yield Control(
            action, [name], name if is_param else labels[name], (min(own, least), max(own, most)), own
        )
