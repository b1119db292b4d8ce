"""Actions, applied to a SimPy run from outside, between its steps."""

from collections import Counter
from dataclasses import replace

from simreel.portable.engines.simpy_rich import Run
from simreel.portable.plan import Plan, Route
from simreel.portable.spec import Spec

_FIRST_PUBLISHED = 1 << 40
"""Published items are numbered from here for keyed streams, so that a source's own keep their luck."""


def play(spec: Spec, run: Run) -> None:
    """Run up to the last action and apply each, once nothing else is left to happen at its instant."""
    env, published = run.env, Counter[str]()
    for action in spec.actions:
        env.timeout(action["at"])  # Made at time 0, it brings the clock to exactly that time.
    for action in spec.actions:
        while env.peek() <= action["at"]:
            env.step()
        match action["action"], *action["args"]:
            case "crash", station:
                run.stations[station].crash()
            case "restore", station:
                run.stations[station].restore()
            case "set_servers", station, servers:
                run.stations[station].staff(int(servers))
            case "set_param", name, value:
                spec = replace(spec, params={**spec.params, name: value})
                run.become(Plan(spec))
                for form in spec.model.get("station", []):
                    if form["servers"] == name:
                        run.stations[form["name"]].staff(int(value))
            case "publish", source, items:
                for _ in range(int(items)):
                    published[source] += 1
                    run.admit(source, _FIRST_PUBLISHED + published[source])
            case "bind", origin, to:
                run.unbound.pop((origin, to), None)
            case "unbind", origin, to, place:
                run.unbound[origin, to] = Route(place, 1, f"{origin}_unbound_to_{place}")
