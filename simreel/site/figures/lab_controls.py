"""What a lab lets its reader do."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from simreel.model import Model
from simreel.model.actions import ActionList, parse_actions
from simreel.portable.errors import InputError, no_such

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
    noun: str = "servers"
    """What `set_servers` sets: a station's servers, or a resource's units."""
    choices: Mapping[str, float] | None = None
    """The values that a menu offers, by their words."""


def default_controls(model: Model) -> str:
    """Return, as an author would write them, controls for every source and every limited pool."""
    actions = ActionList(model)
    controls = [f"publish {source} 10" for source in actions.sources]
    for station, servers in actions.servers.items():
        if servers is not None:
            controls += [f"crash {station}", f"set_servers {station} 0 {2 * servers + 2}"]
    return "; ".join(controls)


def read_controls(text: str, model: Model, trial: ActionList) -> Iterator[Control]:
    """Yield each control in a text. Raises InputError unless `trial` takes the furthest that it can go."""
    for action, args in parse_actions(text):
        if action not in _FORMS:
            raise no_such("control", action, _FORMS)
        if action == "set_param" and args and (choices := model.presentation.param_choices(str(args[0]))):
            yield _menu(args, choices, model, trial)
            continue
        if len(args) != len(_FORMS[action].split()):
            raise InputError(
                f"write this control as `{action} {_FORMS[action]}`", kind="bad_value", value=action
            )
        name = str(args[0])
        labels, shown = model.labels, model.presentation
        if action in ("crash", "unbind"):
            trial.add(0, action, args)
            names = [*map(str, args)]
            yield Control(action, names, " → ".join(labels[place] for place in names[:2]))
            continue
        for number in args[1:]:
            trial.add(0, action, [args[0], number])
        least, most = float(args[1]), float(args[-1])
        if least > most:
            raise InputError(
                f"`{action} {name}` must give its least value first", kind="bad_value", value=action
            )
        if action == "publish":
            yield Control(action, [name], labels[name], (1, max(most, _MOST_PUBLISHED)), most)
            continue
        is_param = action == "set_param"
        own = model.params[name] if is_param else trial.servers[name] or 0
        trial.add(0, action, [name, own])
        is_resource = any(resource["name"] == name for resource in model.form.get("resource", ()))
        noun = shown.servers.get(name) or (None if is_resource else shown.servers.get(""))
        span = min(own, least), max(own, most)
        yield Control(
            action,
            [name],
            _param_label(model, name) if is_param else labels[name],
            span,
            own,
            noun.many if noun else "units" if is_resource else "servers",
        )


def _menu(args: list[str | float], choices: Mapping[str, float], model: Model, trial: ActionList) -> Control:
    name = str(args[0])
    if len(args) > 1:
        message = f"`{name}` has choices, so write this control as `set_param {name}`"
        raise InputError(message, kind="bad_value", value=name)
    for value in (*choices.values(), model.params[name]):
        trial.add(0, "set_param", [name, value])
    return Control("set_param", [name], _param_label(model, name), value=model.params[name], choices=choices)


def _param_label(model: Model, name: str) -> str:
    """A form takes a parameter's own number, so its label says what that is in."""
    label, unit = model.presentation.param_label(name), model.presentation.params.get(name, {}).get("unit")
    return f"{label} ({'1 is 100%' if unit == '%' else unit})" if unit else label
